//! How spans are written as words.
//!
//! Each begins where the one before it ends. A gap, which may go backwards, is a span with code 0.
//!
//! ```text
//! short   0 | code: 11 bits | length: 20 bits
//! long    1 | code: 31 bits      length: 2 words
//! ```
//!
//! The code is the key plus one. The partner and the bytes follow, if the track has them.

use std::ops::Range;

use cube_io::LocationId;

use crate::store::NONE;

const LONG: u32 = 1 << 31;
const LENGTH_BITS: u32 = 20;
pub(super) const GAP: u32 = 0;
/// The most words of a span with its gap.
pub(super) const LONGEST_RECORD: usize = 9;

/// A stretch of one location's time, or an instant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// When it is, on the corrected clocks.
    pub ticks: Range<u64>,
    /// What it is. Each layer says what its keys mean.
    pub key: u32,
    /// The other location that it concerns, in the layers that have one.
    pub partner: Option<LocationId>,
    /// Its size, in the layers that have one.
    pub bytes: u64,
}

/// What a track keeps beside times and keys.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub has_partner: bool,
    pub has_bytes: bool,
    /// Whether it is summarised by time, and not only by key.
    pub has_bins: bool,
}

impl Shape {
    pub const PLAIN: Self = Self {
        has_partner: false,
        has_bytes: false,
        has_bins: true,
    };

    #[inline(always)]
    pub(super) fn write_details(self, words: &mut Vec<u32>, partner: u32, bytes: u64) {
        if self.has_partner {
            words.push(partner);
        }
        if self.has_bytes {
            words.extend([bytes as u32, (bytes >> 32) as u32]);
        }
    }

    /// Visits the spans in some words.
    #[inline(always)]
    pub(super) fn for_each(self, words: &[u32], mut visit: impl FnMut(Span)) {
        let details = usize::from(self.has_partner) + 2 * usize::from(self.has_bytes);
        let (mut at, mut now) = (0, 0_u64);
        while at < words.len() {
            let head = words[at];
            let (mut code, mut length) = (head >> LENGTH_BITS, (head % (1 << LENGTH_BITS)).into());
            if head & LONG != 0 {
                (code, length) = (head & !LONG, wide(words, at + 1));
                at += 2;
            }
            let ticks = now..now.wrapping_add(length);
            (at, now) = (at + 1, ticks.end);
            if code == GAP {
                continue;
            }
            let (mut partner, mut bytes) = (None, 0);
            if details > 0 {
                if self.has_partner && words[at] != NONE {
                    partner = Some(LocationId(words[at]));
                }
                at += details;
                if self.has_bytes {
                    bytes = wide(words, at - 2);
                }
            }
            visit(Span {
                ticks,
                key: code - 1,
                partner,
                bytes,
            });
        }
    }
}

#[inline(always)]
fn wide(words: &[u32], at: usize) -> u64 {
    u64::from(words[at + 1]) << 32 | u64::from(words[at])
}

#[inline(always)]
pub(super) fn write(words: &mut Vec<u32>, code: u32, length: u64) {
    match code < LONG >> LENGTH_BITS && length < 1 << LENGTH_BITS {
        true => words.push(code << LENGTH_BITS | length as u32),
        false => words.extend([LONG | code, length as u32, (length >> 32) as u32]),
    }
}

impl Span {
    /// Its length in ticks.
    #[inline(always)]
    pub fn length(&self) -> u64 {
        self.ticks.end - self.ticks.start
    }

    /// Whether it has time in a stretch, or is an instant of that.
    #[inline(always)]
    pub(super) fn touches(&self, ticks: &Range<u64>) -> bool {
        self.ticks.start < ticks.end
            && (self.ticks.end > ticks.start || self.ticks.start >= ticks.start)
    }
}
