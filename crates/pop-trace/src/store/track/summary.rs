//! What a block says of its spans: exact totals by key, and their time in a few bins.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use compile_once::{Order, vec_of};

use super::cells::Sink;
use super::{Block, Columns, Span};

const BIN_BITS: u32 = 6;
/// The places of a key's bins. One more than needed keeps the keys from sharing their cache sets.
const STRIDE: usize = (1 << BIN_BITS) + 1;
const KEY_BITS: u32 = u32::BITS - BIN_BITS;
/// A bin with more keys than this lumps those together that have less than this part of its time.
const FEW: u64 = 12;

/// The spans of one key in some stretch of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Total {
    /// The key.
    pub key: u32,
    /// How many touch the stretch.
    pub count: u64,
    /// Their time inside it.
    pub ticks: u64,
    /// The most that one has of that.
    pub longest: u64,
    /// Their bytes.
    pub bytes: u64,
}

/// A [`Total`] as a block holds it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Stored(u32, [u64; 4]);

pub(super) fn read_totals(words: &[u32]) -> impl Iterator<Item = Total> {
    let all = bytemuck::cast_slice(words).iter();
    all.map(|&Stored(key, [count, ticks, longest, bytes])| Total {
        key,
        count,
        ticks,
        longest,
        bytes,
    })
}

/// Totals that are being added up.
#[derive(Default)]
pub(super) struct Totals {
    pub all: Vec<Total>,
    /// By key: its place among them, plus one.
    places: Vec<u32>,
}

impl Totals {
    /// Adds a span, of which so many ticks count.
    #[inline(always)]
    pub fn add_span(&mut self, span: &Span, ticks: u64) {
        self.add(Total {
            key: span.key,
            count: 1,
            ticks,
            longest: ticks,
            bytes: span.bytes,
        });
    }

    #[inline(always)]
    pub fn add(&mut self, more: Total) {
        let place = match self.places.get(more.key as usize) {
            Some(&place @ 1..) => place,
            _ => self.add_key(more.key),
        };
        let total = &mut self.all[place as usize - 1];
        total.count += more.count;
        total.ticks = total.ticks.saturating_add(more.ticks);
        total.longest = total.longest.max(more.longest);
        total.bytes = total.bytes.saturating_add(more.bytes);
    }

    #[cold]
    fn add_key(&mut self, key: u32) -> u32 {
        (self.places).resize(self.places.len().max(key as usize + 1), 0);
        self.all.push(Total {
            key,
            ..Total::default()
        });
        self.places[key as usize] = self.all.len() as u32;
        self.all.len() as u32
    }
}

/// That of a block which is being written.
pub(super) struct Summary {
    pub totals: Totals,
    pub columns: Columns,
    /// By the place of the key's total, then by bin.
    ticks: Vec<u64>,
}

impl Sink for Summary {
    /// The key must have a total.
    #[inline(always)]
    fn add_at(&mut self, time: u64, key: u32, ticks: u64) {
        let start = (self.totals.places[key as usize] as usize - 1) * STRIDE;
        let place = start + self.columns.of(time);
        if place >= self.ticks.len() {
            self.make_room();
        }
        let sum = &mut self.ticks[place];
        *sum = sum.saturating_add(ticks);
    }
}

impl Summary {
    pub fn new(ticks: Range<u64>) -> Self {
        Self {
            totals: Totals::default(),
            columns: Columns::covering(ticks, 1 << BIN_BITS),
            ticks: Vec::new(),
        }
    }

    #[cold]
    fn make_room(&mut self) {
        self.ticks.resize(self.totals.all.len() * STRIDE, 0);
    }

    /// The words of the bins, two for each key in each bin, and those of the totals.
    pub fn finish(mut self, groups: &[u32]) -> [Vec<u32>; 2] {
        let stored = |it: &Total| Stored(it.key, [it.count, it.ticks, it.longest, it.bytes]);
        let totals = vec_of(self.totals.all.iter().map(stored));
        let (mut words, totals) = (Vec::new(), bytemuck::cast_slice(&totals).to_vec());
        if self.ticks.is_empty() {
            return [words, totals];
        }
        self.make_room();
        let key = |(place, it): (usize, &Total)| (groups[it.key as usize], it.key, place * STRIDE);
        let mut keys = vec_of(self.totals.all.iter().enumerate().map(key));
        keys.order();
        let (mut present, unit) = (
            vec![Share::default(); keys.len()],
            unit_bits(self.columns.shift),
        );
        for bin in 0..self.columns.count() {
            let (mut count, mut sum) = (0, 0);
            // Without a branch, as this is unpredictable.
            for &(group, key, start) in &keys {
                let ticks = self.ticks[start + bin] >> unit;
                present[count] = Share { group, key, ticks };
                (count, sum) = (count + usize::from(ticks > 0), sum + ticks);
            }
            let least = if count as u64 > FEW { sum / FEW } else { 0 };
            write_bin(&mut words, bin as u32, &present[..count], least);
        }
        [words, totals]
    }
}

/// A key's time in one bin.
#[derive(Clone, Copy, Default)]
struct Share {
    group: u32,
    key: u32,
    ticks: u64,
}

/// Neighbours of one group that have less than `least` are lumped together until they have that
/// much. A lump goes by the key that has most of it.
fn write_bin(words: &mut Vec<u32>, bin: u32, shares: &[Share], least: u64) {
    let mut write = |key: u32, ticks: u64| {
        if ticks > 0 {
            words.push(bin << KEY_BITS | key);
            words.push(ticks.min(u32::MAX.into()) as u32);
        }
    };
    let (mut lump, mut largest) = (0, Share::default());
    for share in shares {
        if share.ticks >= least {
            write(share.key, share.ticks);
            continue;
        }
        if lump >= least || share.group != largest.group {
            write(largest.key, lump);
            (lump, largest.ticks) = (0, 0);
        }
        lump += share.ticks;
        largest = std::hint::select_unpredictable(share.ticks > largest.ticks, *share, largest);
    }
    write(largest.key, lump);
}

/// Very wide bins count in units of several ticks, so that a word holds them.
fn unit_bits(shift: u32) -> u32 {
    shift.saturating_sub(u32::BITS - 1)
}

/// Visits the start of the bin, the key and the ticks of each entry in a block's bins.
#[inline(always)]
pub(super) fn read_bins(block: &Block, words: &[u32], mut visit: impl FnMut(u64, u32, u64)) {
    let shift = u32::from(block.shift);
    let (first, unit) = (block.from >> shift, unit_bits(shift));
    for &[head, ticks] in words.as_chunks().0 {
        let start = (first + u64::from(head >> KEY_BITS)) << shift;
        visit(start, head % (1 << KEY_BITS), u64::from(ticks) << unit);
    }
}
