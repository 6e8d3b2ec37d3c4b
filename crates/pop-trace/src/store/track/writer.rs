//! Writes a track as its spans come.

use std::ops::Range;

use bytemuck::Zeroable;

use super::cells::Sink;
use super::records::{self, GAP, LONGEST_RECORD};
use super::summary::{Summary, read_bins, read_totals};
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
    /// The earliest start among them, and the latest end before a gap.
    reach: (u64, u64),
    track: Track,
}

impl TrackWriter {
    /// The most memory that one takes beside its store.
    pub const BYTES: u64 = (BLOCK_WORDS * size_of::<u32>()) as u64;

    pub fn new(shape: Shape, store: &Store) -> Self {
        Self {
            words: Vec::new(),
            end: 0,
            reach: (u64::MAX, 0),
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
        if start != self.end || self.words.is_empty() {
            self.reach = (self.reach.0.min(start), self.reach.1.max(self.end));
            records::write(&mut self.words, GAP, start.wrapping_sub(self.end));
        }
        // Faulty clocks can end a message before it begins.
        self.end = end.max(start);
        records::write(&mut self.words, key + 1, self.end - start);
    }

    /// Forgets all spans.
    pub fn clear(&mut self) {
        self.track.roots.clear();
        self.begin_block();
    }

    fn begin_block(&mut self) {
        self.words.clear();
        (self.end, self.reach) = (0, (u64::MAX, 0));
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
        let (from, to) = self.reach;
        self.track.add_leaf(from..to.max(self.end), &self.words);
        self.begin_block();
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
    #[inline(never)]
    fn add_leaf(&mut self, ticks: Range<u64>, words: &[u32]) {
        let (shape, mut summary) = (self.shape, Summary::new(ticks.clone()));
        let columns = summary.columns;
        shape.for_each(
            words,
            #[inline(always)]
            |span| {
                summary.totals.add_span(&span, span.length());
                if shape.has_bins {
                    summary.add_span(&span, columns);
                }
            },
        );
        self.add_root(ticks, 0, words, summary);
    }

    /// Replaces the last roots.
    fn add_parent(&mut self, children: &[Block; CHILDREN]) -> Result<()> {
        let widen = |(from, to): (u64, u64), it: &Block| (from.min(it.from), to.max(it.to));
        let (from, to) = children.iter().fold((u64::MAX, 0), widen);
        let mut summary = Summary::new(from..to);
        for child in children {
            read_totals(&self.read(child, Part::Totals)?).for_each(|it| summary.totals.add(it));
            let add = |time, key, ticks| summary.add_at(time, key, ticks);
            read_bins(child, &self.read(child, Part::Bins)?, add);
        }
        self.roots.truncate(self.roots.len() - CHILDREN);
        let (height, content) = (children[0].height + 1, bytemuck::cast_slice(children));
        self.add_root(from..to, height, content, summary);
        Ok(())
    }

    fn add_root(&mut self, ticks: Range<u64>, height: u8, content: &[u32], summary: Summary) {
        let mut block = Block {
            from: ticks.start,
            to: ticks.end,
            shift: summary.columns.shift as u8,
            height,
            ..Block::zeroed()
        };
        let [bins, totals] = summary.finish(&self.groups);
        self.put(&mut block, [content, &bins, &totals]);
        self.roots.push(block);
    }
}
