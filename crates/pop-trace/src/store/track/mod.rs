//! The spans of one location's time, at several resolutions.
//!
//! ```text
//! height 1   |---------------- 64 bins, totals ----------------|
//! height 0   |- 64 bins, totals -|- 64 bins, totals -| ... 8 of them
//!            |  16 KB of spans   |  16 KB of spans   |
//! ```
//!
//! A query opens a block only if the block's summary is too coarse for it, so it reads about as
//! much as it returns. Blocks go to the spill file once the store is full, and a parent holds the
//! list of its children, so only a few roots must stay in memory.

mod cells;
mod grid;
mod queries;
mod records;
mod summary;
mod writer;

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use compile_once::Order;

pub use self::cells::{Cell, Columns};
pub use self::grid::Grid;
pub(crate) use self::queries::longest;
pub(crate) use self::records::Shape;
pub use self::records::Span;
pub use self::summary::Total;
pub(crate) use self::writer::TrackWriter;
use super::Store;
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct Track {
    /// The blocks without a parent, in the order of writing.
    roots: Vec<Block>,
    resident: Vec<Box<[u32]>>,
    shape: Shape,
    /// By key. A summary may give a key's time to another of its group.
    groups: Vec<u32>,
    store: Store,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Block {
    /// The earliest start and the latest end of its spans, which need not come in order.
    from: u64,
    to: u64,
    /// Its offset in the spill file, or its number among the resident ones.
    place: u64,
    /// Where each [`Part`] ends, in words.
    ends: [u32; 3],
    /// Its bins are `1 << shift` ticks wide, and start at multiples of that.
    shift: u8,
    height: u8,
    is_spilled: u16,
}

#[derive(Clone, Copy)]
enum Part {
    /// Spans at height 0, and else blocks.
    Content,
    Bins,
    Totals,
}

impl Block {
    fn may_touch(&self, ticks: &Range<u64>) -> bool {
        self.from < ticks.end && self.to >= ticks.start
    }
}

impl Track {
    /// The number of keys that were given a group.
    pub fn keys(&self) -> usize {
        self.groups.len()
    }

    /// Stores the parts of a block, and notes in it where they are.
    fn put(&mut self, block: &mut Block, parts: [&[u32]; 3]) {
        let words = parts.concat().into_boxed_slice();
        let [content, bins, totals] = parts.map(|part| part.len() as u32);
        block.ends = [content, content + bins, content + bins + totals];
        if self.store.is_full() {
            block.is_spilled = 1;
            match self.store.0.file.write(bytemuck::cast_slice(&words)) {
                Ok(slot) => block.place = slot.offset,
                Err(error) => {
                    block.ends = [0; 3];
                    self.store.fail(error);
                }
            }
        } else {
            block.place = self.resident.len() as u64;
            self.store.charge(size_of_val(&*words));
            self.resident.push(words);
        }
    }

    fn read(&self, block: &Block, part: Part) -> Result<Cow<'_, [u32]>> {
        let [content, bins, totals] = block.ends;
        let bounds = [0, content, bins, totals].map(|it| it as usize);
        let range = bounds[part as usize]..bounds[part as usize + 1];
        if block.is_spilled == 0 {
            return Ok(Cow::Borrowed(&self.resident[block.place as usize][range]));
        }
        let mut words = vec![0; range.len()];
        let offset = block.place + (range.start * size_of::<u32>()) as u64;
        let bytes = bytemuck::cast_slice_mut(&mut words);
        (self.store.0.file.read_at(offset, bytes)).map_err(Error::spill)?;
        Ok(Cow::Owned(words))
    }

    fn children(&self, block: &Block) -> Result<Vec<Block>> {
        Ok(bytemuck::cast_slice(&self.read(block, Part::Content)?).to_vec())
    }

    /// Visits the roots, and the children of each parent for which `opens` says so. Those nearest
    /// to a time come first.
    fn descend(&self, near: u64, opens: &mut dyn FnMut(&Block) -> Result<bool>) -> Result<()> {
        let distance = |it: &Block| (it.from.saturating_sub(near)).max(near.saturating_sub(it.to));
        let (mut pending, mut new) = (Vec::new(), self.roots.clone());
        loop {
            new.order_by_key(distance);
            pending.extend(new.drain(..).rev());
            let Some(block) = pending.pop() else {
                return Ok(());
            };
            if opens(&block)? && block.height > 0 {
                new = self.children(&block)?;
            }
        }
    }
}

impl Drop for Track {
    fn drop(&mut self) {
        let sizes = self.resident.iter().map(|words| size_of_val(&**words));
        self.store.refund(sizes.sum());
    }
}
