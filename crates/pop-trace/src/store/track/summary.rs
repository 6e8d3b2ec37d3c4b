//! What a block says of its spans: exact totals by key, and their time in a few bins.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{Block, Columns, Span};

const BIN_BITS: u32 = 6;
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

    /// Orders them by group and then by key, and returns them as words.
    pub fn finish(&mut self, groups: &[u32]) -> Vec<u32> {
        (self.all).sort_unstable_by_key(|it| (groups.get(it.key as usize), it.key));
        let mut stored = Vec::with_capacity(self.all.len());
        for (place, it) in (1..).zip(&self.all) {
            self.places[it.key as usize] = place;
            stored.push(Stored(it.key, [it.count, it.ticks, it.longest, it.bytes]));
        }
        bytemuck::cast_slice(&stored).to_vec()
    }
}

/// The time of each key in each bin of a block that is being written.
pub(super) struct Bins<'a> {
    pub columns: Columns,
    totals: &'a Totals,
    /// By bin, then by the key's place.
    ticks: Vec<u64>,
}

impl<'a> Bins<'a> {
    /// The totals must be finished.
    pub fn new(ticks: Range<u64>, totals: &'a Totals) -> Self {
        let columns = Columns::covering(ticks, 1 << BIN_BITS);
        Self {
            ticks: vec![0; columns.count() * totals.all.len()],
            columns,
            totals,
        }
    }

    /// Adds ticks to the bin that holds a time.
    #[inline(always)]
    pub fn add(&mut self, time: u64, key: u32, ticks: u64) {
        let place = self.totals.places[key as usize] as usize - 1;
        let sum = &mut self.ticks[self.columns.of(time) * self.totals.all.len() + place];
        *sum = sum.saturating_add(ticks);
    }

    #[inline(always)]
    pub fn add_span(&mut self, span: &Span) {
        for (time, ticks) in self.columns.pieces(span.ticks.clone()) {
            self.add(time, span.key, ticks);
        }
    }

    /// Two words for each key in each bin. Lumps keep a group's time exact, and go by the key that
    /// has most of them.
    pub fn finish(&self, groups: &[u32]) -> Vec<u32> {
        let (mut words, unit) = (Vec::new(), unit_bits(self.columns.shift));
        let (keys, mut present) = (&self.totals.all, Vec::new());
        for (bin, sums) in (0..).zip(self.ticks.chunks(keys.len().max(1))) {
            let mut write = |key: u32, ticks: u64| {
                let ticks = u32::try_from(ticks >> unit).unwrap_or(u32::MAX);
                words.extend([bin << KEY_BITS | key, ticks]);
            };
            present.clear();
            let all = keys.iter().zip(sums);
            present.extend(all.filter_map(|(it, &sum)| (sum > 0).then_some((it.key, sum))));
            let least = match present.len() as u64 > FEW {
                true => present.iter().map(|it| it.1 / FEW).sum(),
                false => 0,
            };
            for group in present.chunk_by(|a, b| groups[a.0 as usize] == groups[b.0 as usize]) {
                let (mut lump, mut largest) = (0, (0, 0));
                for &(key, ticks) in group {
                    if ticks >= least {
                        write(key, ticks);
                        continue;
                    }
                    (lump, largest) = (lump + ticks, largest.max((ticks, key)));
                    if lump >= least {
                        write(largest.1, lump);
                        (lump, largest) = (0, (0, 0));
                    }
                }
                if lump > 0 {
                    write(largest.1, lump);
                }
            }
        }
        words
    }
}

/// Very wide bins count in units of several ticks, so that a word holds them.
fn unit_bits(shift: u32) -> u32 {
    shift.saturating_sub(u32::BITS - 1)
}

/// The start of the bin, the key and the ticks of each entry in a block's bins.
#[inline(always)]
pub(super) fn read_bins(block: &Block, words: &[u32]) -> impl Iterator<Item = (u64, u32, u64)> {
    let shift = u32::from(block.shift);
    let (first, unit) = (block.from >> shift, unit_bits(shift));
    words.as_chunks().0.iter().map(move |&[head, ticks]| {
        let start = (first + u64::from(head >> KEY_BITS)) << shift;
        (start, head % (1 << KEY_BITS), u64::from(ticks) << unit)
    })
}
