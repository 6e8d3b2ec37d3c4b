//! A track's time in the columns of a picture.

use std::ops::Range;

use compile_once::{Order, vec_of};

use super::summary::read_bins;
use super::{Part, Span, Track};
use crate::Result;

/// Equal slices of time.
///
/// Their width is a power of two, and they start at its multiples. So the bins of an index fit
/// into them exactly, and a picture that moves sideways keeps its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Columns {
    first: u64,
    count: usize,
    pub(super) shift: u32,
}

impl Columns {
    /// The narrowest columns of which at most so many, but at least two, cover some ticks.
    pub fn covering(ticks: Range<u64>, most: usize) -> Self {
        let last = ticks.end.saturating_sub(1).max(ticks.start);
        let beyond_first = |shift: u32| (last >> shift) - (ticks.start >> shift);
        let mut shift = 0;
        while beyond_first(shift) >= most.max(2) as u64 {
            shift += 1;
        }
        Self {
            first: ticks.start >> shift,
            count: beyond_first(shift) as usize + 1,
            shift,
        }
    }

    /// How many there are.
    #[inline(always)]
    pub fn count(self) -> usize {
        self.count
    }

    /// The ticks of each.
    #[inline(always)]
    pub fn width(self) -> u64 {
        1 << self.shift
    }

    /// What they cover together.
    pub fn ticks(self) -> Range<u64> {
        let start = self.first << self.shift;
        start..start.saturating_add(self.width().saturating_mul(self.count as u64))
    }

    /// The column of a time that they cover.
    #[inline(always)]
    pub(super) fn of(self, time: u64) -> usize {
        ((time >> self.shift) - self.first) as usize
    }
}

/// What adds up time by column and key.
pub(super) trait Sink {
    /// Adds ticks to the column that holds a time.
    fn add_at(&mut self, time: u64, key: u32, ticks: u64);

    /// Adds what the columns cover of a span.
    #[inline(always)]
    fn add_span(&mut self, span: &Span, columns: Columns) {
        let Range { start, end } = span.ticks;
        let (first, last) = (start >> columns.shift, end >> columns.shift);
        let starts_inside = first.wrapping_sub(columns.first) < columns.count as u64;
        if starts_inside && first == last {
            if start < end {
                self.add_at(start, span.key, end - start);
            }
        } else if starts_inside || (first < columns.first && last >= columns.first) {
            self.add_across(start..end, span.key, &columns);
        }
    }

    #[inline(never)]
    fn add_across(&mut self, ticks: Range<u64>, key: u32, columns: &Columns) {
        let all = columns.ticks();
        let (mut start, end) = (ticks.start.max(all.start), ticks.end.min(all.end));
        while start < end {
            let next = (start | (columns.width() - 1)).saturating_add(1).min(end);
            self.add_at(start, key, next - start);
            start = next;
        }
    }
}

/// The time of one category in one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cell {
    /// The column, counted from 0.
    pub column: u32,
    /// What the caller has made of the keys.
    pub category: u32,
    /// Above zero.
    pub ticks: u64,
}

/// Adds up one column at a time.
struct Sums {
    columns: Columns,
    open: Range<u64>,
    /// By key: its category's place in `categories`. The first place takes what is left out.
    places: Vec<u32>,
    categories: Vec<u32>,
    /// By place: the ticks in the open column. `touched` lists those that have any.
    ticks: Vec<u64>,
    touched: Vec<u32>,
    cells: Vec<Cell>,
}

impl Sums {
    fn new(columns: Columns, by_key: &[Option<u32>]) -> Self {
        let mut categories = vec_of(by_key.iter().flatten().copied());
        categories.order();
        categories.dedup();
        let place = |category: u32| categories.partition_point(|&it| it <= category) as u32;
        Self {
            columns,
            open: 0..0,
            places: vec_of(by_key.iter().map(|it| it.map_or(0, place))),
            ticks: vec![0; categories.len() + 1],
            touched: Vec::new(),
            cells: Vec::new(),
            categories,
        }
    }

    #[inline(never)]
    fn close(&mut self) {
        for place in self.touched.drain(..) {
            let ticks = std::mem::take(&mut self.ticks[place as usize]);
            if place > 0 && ticks > 0 {
                self.cells.push(Cell {
                    column: self.columns.of(self.open.start) as u32,
                    category: self.categories[place as usize - 1],
                    ticks,
                });
            }
        }
    }

    fn finish(mut self) -> Vec<Cell> {
        self.close();
        // A column was opened again if the spans are not in order.
        if !self.cells.is_sorted_by_key(|it| it.column) {
            (self.cells).order_by_key(|it| (it.column, it.category));
            self.cells.dedup_by(|later, kept| {
                let is_same = (later.column, later.category) == (kept.column, kept.category);
                kept.ticks = kept.ticks.saturating_add(later.ticks * u64::from(is_same));
                is_same
            });
        }
        self.cells
    }
}

impl Sink for Sums {
    #[inline(always)]
    fn add_at(&mut self, time: u64, key: u32, ticks: u64) {
        if time < self.open.start || time >= self.open.end {
            self.close();
            let start = time >> self.columns.shift << self.columns.shift;
            self.open = start..start.saturating_add(self.columns.width());
        }
        let place = self.places[key as usize];
        let sum = &mut self.ticks[place as usize];
        if *sum == 0 {
            self.touched.push(place);
        }
        *sum = sum.saturating_add(ticks);
    }
}

impl Track {
    /// Column by column, each category once. `categories` are by key.
    pub fn cells(&self, columns: Columns, categories: &[Option<u32>]) -> Result<Vec<Cell>> {
        let mut sums = Sums::new(columns, categories);
        self.pour(columns, &mut sums)?;
        Ok(sums.finish())
    }

    /// Gives a sink all time in the columns, from the coarsest blocks whose bins fit into them.
    pub(super) fn pour(&self, columns: Columns, sink: &mut impl Sink) -> Result<()> {
        let all = columns.ticks();
        self.descend(0, &mut |block| {
            let fits = u32::from(block.shift) <= columns.shift;
            if !self.shape.has_bins || !block.may_touch(&all) {
                return Ok(false);
            }
            // Copies stay in registers.
            let (columns, Range { start, end }) = (columns, all.clone());
            if fits {
                read_bins(
                    block,
                    &self.read(block, Part::Bins)?,
                    #[inline(always)]
                    |time, key, ticks| {
                        if start <= time && time < end {
                            sink.add_at(time, key, ticks);
                        }
                    },
                );
            } else if block.height == 0 {
                self.shape.for_each(
                    &self.read(block, Part::Content)?,
                    #[inline(always)]
                    |span| sink.add_span(&span, columns),
                );
            }
            Ok(!fits)
        })
    }
}
