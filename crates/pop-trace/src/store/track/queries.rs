//! The exact answers of a track: totals, single spans, and the longest of many.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use compile_once::{Order, vec_of};

use super::summary::{Totals, read_totals};
use super::{Block, Part, Span, Total, Track};
use crate::Result;

impl Track {
    #[inline(never)]
    fn for_each_in_leaf(&self, block: &Block, visit: &mut dyn FnMut(Span)) -> Result<()> {
        if block.height == 0 {
            (self.shape).for_each(&self.read(block, Part::Content)?, visit);
        }
        Ok(())
    }

    /// By what `rename` makes of the keys, in their order. It may leave keys out.
    pub fn totals(
        &self,
        ticks: &Range<u64>,
        rename: &dyn Fn(u32) -> Option<u32>,
    ) -> Result<Vec<Total>> {
        let mut own = Totals::default();
        self.descend(0, &mut |block| {
            if block.from >= ticks.start && block.to < ticks.end {
                read_totals(&self.read(block, Part::Totals)?).for_each(|it| own.add(it));
                return Ok(false);
            }
            if block.may_touch(ticks) && block.height == 0 {
                self.shape.for_each(
                    &self.read(block, Part::Content)?,
                    #[inline(always)]
                    |span| {
                        if span.touches(ticks) {
                            let start = span.ticks.start.max(ticks.start);
                            let end = span.ticks.end.min(ticks.end);
                            own.add_span(&span, end.saturating_sub(start));
                        }
                    },
                );
            }
            Ok(block.may_touch(ticks))
        })?;
        let mut renamed = Totals::default();
        for total in own.all {
            (rename(total.key).into_iter()).for_each(|key| renamed.add(Total { key, ..total }));
        }
        renamed.all.order_by_key(|it| it.key);
        Ok(renamed.all)
    }

    /// The spans that touch a stretch and that `keep` returns, by their start. `None` if they are
    /// more than `most`.
    pub fn spans(
        &self,
        ticks: &Range<u64>,
        most: usize,
        keep: &dyn Fn(Span) -> Option<Span>,
    ) -> Result<Option<Vec<Span>>> {
        let mut found = Vec::new();
        self.descend(0, &mut |block| {
            let opens = block.may_touch(ticks) && found.len() <= most;
            if opens {
                self.for_each_in_leaf(block, &mut |span| {
                    found.extend(span.touches(ticks).then_some(span).and_then(keep));
                })?;
            }
            Ok(opens)
        })?;
        found.order_by_key(|it| it.ticks.start);
        Ok((found.len() <= most).then_some(found))
    }

    /// The stretch around a time that no span interrupts whose key `is_outside`.
    pub fn extent(&self, time: u64, is_outside: &dyn Fn(u32) -> bool) -> Result<Range<u64>> {
        let first = self.roots.iter().map(|it| it.from).min();
        let last = self.roots.iter().map(|it| it.to).max();
        let mut found = first.unwrap_or(time)..last.unwrap_or(time);
        self.descend(time, &mut |block| {
            let opens = (block.to > found.start && block.from < found.end)
                && read_totals(&self.read(block, Part::Totals)?).any(|it| is_outside(it.key));
            if opens {
                self.for_each_in_leaf(block, &mut |span| match is_outside(span.key) {
                    true if span.ticks.end <= time => found.start = found.start.max(span.ticks.end),
                    true => found.end = found.end.min(span.ticks.start),
                    false => {}
                })?;
            }
            Ok(opens)
        })?;
        Ok(found)
    }
}

/// The `count` longest spans that touch a stretch, each with its track's number. Of equally long
/// ones the earlier track and the earlier span come first, so the order of writing plays no part.
///
/// A block's totals say how long its longest is, so only a few are opened.
pub(crate) fn longest(
    tracks: &[Track],
    ticks: &Range<u64>,
    count: usize,
    is_wanted: &dyn Fn(usize, u32) -> bool,
) -> Result<Vec<(usize, Span)>> {
    enum Candidate {
        Block(Block),
        Span(Span),
    }
    // The length, the track, the start, the key (none for a block) and the place in `candidates`.
    let mut heap = BinaryHeap::<(u64, Reverse<(usize, u64, Option<u32>)>, usize)>::new();
    let (mut candidates, mut found) = (Vec::new(), Vec::new());
    let roots = tracks.iter().enumerate();
    let mut blocks = vec_of(roots.map(|(number, track)| (number, track.roots.clone())));
    while found.len() < count {
        for (number, blocks) in blocks.drain(..) {
            for block in blocks.into_iter().filter(|it| it.may_touch(ticks)) {
                let words = tracks[number].read(&block, Part::Totals)?;
                let wanted = read_totals(&words).filter(|it| is_wanted(number, it.key));
                if let Some(length) = wanted.map(|it| it.longest).max() {
                    let place = Reverse((number, block.from, None));
                    heap.push((length, place, candidates.len()));
                    candidates.push(Candidate::Block(block));
                }
            }
        }
        let Some((_, Reverse((number, ..)), place)) = heap.pop() else {
            break;
        };
        match candidates[place] {
            Candidate::Span(ref span) => found.push((number, span.clone())),
            Candidate::Block(block) if block.height > 0 => {
                blocks.push((number, tracks[number].children(&block)?));
            }
            Candidate::Block(block) => tracks[number].for_each_in_leaf(&block, &mut |span| {
                if span.touches(ticks) && is_wanted(number, span.key) {
                    let place = Reverse((number, span.ticks.start, Some(span.key)));
                    heap.push((span.length(), place, candidates.len()));
                    candidates.push(Candidate::Span(span));
                }
            })?,
        }
    }
    Ok(found)
}
