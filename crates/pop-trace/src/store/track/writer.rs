//! Writes a track as its spans come.

use std::ops::Range;

use bytemuck::Zeroable;

use super::records::{self, GAP, LONGEST_RECORD};
use super::summary::{Bins, Totals, read_bins, read_totals};
use super::{Block, Part, Shape, Track};
use crate::Result;
use crate::store::Store;

/// The words of spans in a block. With 64 bins, a query then decodes at most 64 for each column.
const BLOCK_WORDS: usize = 4096;
const CHILDREN: usize = 8;

#[derive(Debug)]
pub(crate) struct TrackWriter {
    /// The spans that are in no block yet, and the end of the last.
    words: Vec<u32>,
    end: u64,
    track: Track,
}

impl TrackWriter {
    /// The most memory that one takes beside its store.
    pub const BYTES: u64 = (BLOCK_WORDS * size_of::<u32>()) as u64;

    pub fn new(shape: Shape, store: &Store) -> Self {
        Self {
            words: Vec::new(),
            end: 0,
            track: Track {
                roots: Vec::new(),
                resident: Vec::new(),
                shape,
                groups: Vec::new(),
                store: store.clone(),
            },
        }
    }

    /// The number of keys that have a group.
    #[inline(always)]
    pub fn keys(&self) -> u32 {
        self.track.groups.len() as u32
    }

    /// Gives the next key its group. With bins, a key must have one before it is used.
    pub fn add_key(&mut self, group: u32) -> u32 {
        self.track.groups.push(group);
        self.keys() - 1
    }

    /// Adds a span to a [plain](Shape::PLAIN) track.
    #[inline(always)]
    pub fn add(&mut self, ticks: Range<u64>, key: u32) {
        self.begin_span(ticks, key);
    }

    /// Adds a span with a location, or `NONE`, and bytes. The shape says which of them are kept.
    #[inline]
    pub fn add_with(&mut self, ticks: Range<u64>, key: u32, partner: u32, bytes: u64) {
        self.begin_span(ticks, key);
        (self.track.shape).write_details(&mut self.words, partner, bytes);
    }

    #[inline(always)]
    fn begin_span(&mut self, Range { start, end }: Range<u64>, key: u32) {
        if self.words.len() + LONGEST_RECORD > BLOCK_WORDS {
            self.end_block();
        }
        if start != self.end {
            records::write(&mut self.words, GAP, start.wrapping_sub(self.end));
        }
        // Faulty clocks can end a message before it begins.
        self.end = end.max(start);
        records::write(&mut self.words, key + 1, self.end - start);
    }

    /// Forgets all spans.
    pub fn clear(&mut self) {
        self.words.clear();
        self.track.roots.clear();
        self.end = 0;
    }

    /// [`Store::check`] tells whether all could be written.
    pub fn finish(mut self) -> Track {
        if !self.words.is_empty() {
            self.end_block();
        }
        self.track
    }

    #[inline(never)]
    fn end_block(&mut self) {
        self.track.add_leaf(&self.words);
        self.words.clear();
        self.end = 0;
        while let Some(children) = self.track.roots.last_chunk::<CHILDREN>().copied()
            && children[0].height == children[CHILDREN - 1].height
        {
            if let Err(error) = self.track.add_parent(&children) {
                return self.track.store.fail(std::io::Error::other(error));
            }
        }
    }
}

impl Track {
    fn add_leaf(&mut self, words: &[u32]) {
        let (shape, mut totals) = (self.shape, Totals::default());
        let (mut from, mut to) = (u64::MAX, 0);
        shape.for_each(
            words,
            #[inline(always)]
            |span| {
                (from, to) = (from.min(span.ticks.start), to.max(span.ticks.end));
                totals.add_span(&span, span.length());
            },
        );
        let by_key = totals.finish(&self.groups);
        let bins = shape.has_bins.then(|| {
            let mut bins = Bins::new(from..to, &totals);
            shape.for_each(
                words,
                #[inline(always)]
                |span| bins.add_span(&span),
            );
            bins
        });
        self.add_root(from..to, 0, words, bins, &by_key);
    }

    /// Replaces the last roots.
    fn add_parent(&mut self, children: &[Block; CHILDREN]) -> Result<()> {
        let (mut totals, mut from, mut to) = (Totals::default(), u64::MAX, 0);
        for child in children {
            (from, to) = (from.min(child.from), to.max(child.to));
            read_totals(&self.read(child, Part::Totals)?).for_each(|it| totals.add(it));
        }
        let by_key = totals.finish(&self.groups);
        let mut bins = self.shape.has_bins.then(|| Bins::new(from..to, &totals));
        if let Some(bins) = &mut bins {
            for child in children {
                for (time, key, ticks) in read_bins(child, &self.read(child, Part::Bins)?) {
                    bins.add(time, key, ticks);
                }
            }
        }
        self.roots.truncate(self.roots.len() - CHILDREN);
        let (height, content) = (children[0].height + 1, bytemuck::cast_slice(children));
        self.add_root(from..to, height, content, bins, &by_key);
        Ok(())
    }

    fn add_root(
        &mut self,
        ticks: Range<u64>,
        height: u8,
        content: &[u32],
        bins: Option<Bins>,
        totals: &[u32],
    ) {
        let mut block = Block {
            from: ticks.start,
            to: ticks.end,
            shift: bins.as_ref().map_or(u8::MAX, |it| it.columns.shift as u8),
            height,
            ..Block::zeroed()
        };
        let bins = bins.map(|it| it.finish(&self.groups)).unwrap_or_default();
        self.put(&mut block, [content, &bins, totals]);
        self.roots.push(block);
    }
}
