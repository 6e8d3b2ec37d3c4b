//! Time by bin and call path, before the length of the trace is known.
//!
//! Bins are a power of two wide and start at its multiples. So a thread can double their width as
//! it goes, and the bins of all threads fit into each other in the end.

use crate::scan::NodeId;
use crate::source::Ticks;

/// Many call paths never cost more resolution than this.
const FEWEST_BINS: u64 = 128;
/// Of all threads together.
const MOST_CELLS: usize = 1 << 21;
/// What those take, with room for growing. They must not depend on the memory, as results would.
pub(crate) const TIMELINE_BYTES: u64 = (MOST_CELLS * size_of::<Cell>() / 3 * 5) as u64;

/// How much is kept of each thread.
#[derive(Clone, Copy, Default)]
pub(super) struct Resolution {
    bins: u64,
    cells: usize,
}

impl Resolution {
    pub fn for_threads(threads: usize) -> Self {
        let share = |total: usize| total / threads.max(1);
        Self {
            bins: share(1 << 19).clamp(FEWEST_BINS as usize, 4096) as u64,
            cells: share(MOST_CELLS).max(1024),
        }
    }
}

/// The bins of the whole trace.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub shift: u32,
    first: u64,
    pub bins: usize,
}

impl Grid {
    pub fn new((from, to): (Ticks, Ticks), mut shift: u32, resolution: Resolution) -> Self {
        let last = to.saturating_sub(1).max(from);
        while (last >> shift) - (from >> shift) >= resolution.bins {
            shift += 1;
        }
        Self {
            shift,
            first: from >> shift,
            bins: ((last >> shift) - (from >> shift)) as usize + 1,
        }
    }

    pub fn start(self) -> Ticks {
        self.first << self.shift
    }

    pub fn end(self) -> i128 {
        i128::from(self.start()) + ((self.bins as i128) << self.shift)
    }

    pub fn bin(self, time: Ticks) -> u32 {
        let bin = (time >> self.shift).saturating_sub(self.first);
        bin.min(self.bins as u64 - 1) as u32
    }
}

/// The pieces of a stretch of time that lie in one bin each, by their start and length.
pub(super) fn pieces(
    mut from: Ticks,
    to: Ticks,
    shift: u32,
) -> impl Iterator<Item = (Ticks, Ticks)> {
    std::iter::from_fn(move || {
        let start = from;
        from = end_of_bin(start, shift).min(to);
        (start < from).then(|| (start, from - start))
    })
}

fn end_of_bin(time: Ticks, shift: u32) -> Ticks {
    (time | ((1 << shift) - 1)).saturating_add(1)
}

#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// The start of its bin.
    pub time: Ticks,
    pub node: NodeId,
    pub ticks: Ticks,
}

/// One thread's bins.
#[derive(Default)]
pub(super) struct Bins {
    pub shift: u32,
    resolution: Resolution,
    cells: Vec<Cell>,
    /// The bin that is being filled.
    pub open: std::ops::Range<Ticks>,
    /// Its time by node, and the nodes that have any.
    pending: Vec<Ticks>,
    touched: Vec<NodeId>,
}

impl Bins {
    pub fn new(resolution: Resolution) -> Self {
        Self {
            resolution,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn add(&mut self, node: NodeId, from: Ticks, to: Ticks) {
        match self.pending.get_mut(node as usize) {
            Some(sum) if to <= self.open.end => {
                if *sum == 0 && from < to {
                    self.touched.push(node);
                }
                *sum += to - from;
            }
            _ if from < to => self.add_across_bins(node, from, to),
            _ => {}
        }
    }

    #[inline(never)]
    fn add_across_bins(&mut self, node: NodeId, from: Ticks, to: Ticks) {
        if self.pending.len() <= node as usize {
            self.pending.resize(node as usize + 1, 0);
        }
        if to > self.open.end {
            self.make_room(from, to);
        }
        for (start, ticks) in pieces(from, to, self.shift) {
            if start >= self.open.end {
                self.close();
                self.open = start >> self.shift << self.shift..end_of_bin(start, self.shift);
            }
            if self.pending[node as usize] == 0 {
                self.touched.push(node);
            }
            self.pending[node as usize] += ticks;
        }
    }

    /// Widens the bins until they can hold all up to `to`.
    fn make_room(&mut self, from: Ticks, to: Ticks) {
        let opened = (!self.touched.is_empty()).then_some(self.open.start);
        let stored = self.cells.first().map(|it| it.time);
        let first = stored.or(opened).unwrap_or(from);
        let mut shift = Grid::new((first, to), self.shift, self.resolution).shift;
        if self.cells.len() > self.resolution.cells && (to - first) >> shift > FEWEST_BINS {
            shift += 1;
        }
        if shift > self.shift {
            self.widen(shift);
        }
    }

    fn close(&mut self) {
        // Doubling would waste as much again as all cells take.
        if self.cells.spare_capacity_mut().len() < self.touched.len() {
            (self.cells).reserve_exact(self.touched.len() + self.cells.len() / 4);
        }
        let (time, pending) = (self.open.start, &mut self.pending[..]);
        self.cells.extend(self.touched.iter().map(|&node| Cell {
            time,
            node,
            ticks: std::mem::take(&mut pending[node as usize]),
        }));
        self.touched.clear();
    }

    /// Merges the cells in place. The last bin stays open.
    fn widen(&mut self, shift: u32) {
        self.close();
        let cells = &mut self.cells[..];
        // By node: how many cells were kept up to and with its latest.
        let mut places = vec![0; self.pending.len()];
        let (mut open, mut first_open, mut kept) = (0..0, 0, 0);
        for index in 0..cells.len() {
            let mut cell = cells[index];
            if cell.time >= open.end {
                open = cell.time >> shift << shift..end_of_bin(cell.time, shift);
                first_open = kept;
            }
            let place = &mut places[cell.node as usize];
            if *place > first_open {
                cells[*place - 1].ticks += cell.ticks;
            } else {
                cell.time = open.start;
                cells[kept] = cell;
                kept += 1;
                *place = kept;
            }
        }
        (self.shift, self.open) = (shift, open);
        self.cells.truncate(kept);
        for cell in self.cells.drain(first_open..) {
            self.touched.push(cell.node);
            self.pending[cell.node as usize] = cell.ticks;
        }
    }

    /// The cells in bins of this width, in order of time.
    pub fn finish(mut self, shift: u32) -> Vec<Cell> {
        if shift != self.shift {
            self.widen(shift);
        }
        self.close();
        self.cells
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 32,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn widening_gives_what_counting_tick_by_tick_gives(
            start in 0u64..5000,
            stretches in prop::collection::vec((0u32..4, 0u64..60), 1..200),
        ) {
            let resolution = Resolution { bins: 16, cells: 1024 };
            let (mut bins, mut ticks, mut now) = (Bins::new(resolution), Vec::new(), start);
            for (node, length) in stretches {
                bins.add(node, now, now + length);
                ticks.extend((now..now + length).map(|time| (time, node)));
                now += length;
            }
            let grid = Grid::new((start, now), bins.shift, resolution);
            prop_assert!(grid.bins <= 16);
            let (mut expected, mut found) = ([[0; 4]; 16], [[0; 4]; 16]);
            for (time, node) in ticks {
                expected[grid.bin(time) as usize][node as usize] += 1;
            }
            for cell in bins.finish(grid.shift) {
                found[grid.bin(cell.time) as usize][cell.node as usize] = cell.ticks;
            }
            prop_assert_eq!(found, expected);
        }
    }
}
