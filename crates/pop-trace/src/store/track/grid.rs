//! A track's time in the columns of a picture, for a few categories that every column may have.

use compile_once::vec_of;

use super::cells::Sink;
use super::{Columns, Track};
use crate::Result;

/// The ticks of a few categories in each column. Several layers can add to one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid {
    columns: Columns,
    /// The places of a column: its categories, and one for what is left out.
    stride: usize,
    ticks: Vec<u64>,
}

impl Grid {
    /// One without any time.
    pub fn new(columns: Columns, categories: usize) -> Self {
        Self {
            columns,
            stride: categories + 1,
            ticks: vec![0; columns.count() * (categories + 1)],
        }
    }

    /// The ticks of one column, by category.
    ///
    /// # Panics
    ///
    /// If there is no such column.
    #[inline(always)]
    pub fn column(&self, column: usize) -> &[u64] {
        &self.ticks[column * self.stride..(column + 1) * self.stride - 1]
    }
}

struct Adder<'a> {
    columns: Columns,
    stride: usize,
    ticks: &'a mut [u64],
    /// By key: its place in a column, and what it adds to `seen`.
    keys: &'a [(u32, [u32; 2])],
    /// By column: the bits that any of its names has, and those that any lacks. Unlike a comparison,
    /// this takes no branch.
    seen: &'a mut [[u32; 2]],
}

impl Sink for Adder<'_> {
    #[inline(always)]
    fn add_at(&mut self, time: u64, key: u32, ticks: u64) {
        let ((place, bits), column) = (self.keys[key as usize], self.columns.of(time));
        let sum = &mut self.ticks[column * self.stride + place as usize];
        *sum = sum.wrapping_add(ticks);
        let seen = &mut self.seen[column];
        *seen = [seen[0] | bits[0], seen[1] | bits[1]];
    }
}

impl Track {
    /// Adds to a grid. `keys` has for each key its category, and a name. Returns for each column the
    /// name that all of its time has, if there is one.
    pub fn add_to(&self, grid: &mut Grid, keys: &[Option<(u32, u32)>]) -> Result<Vec<Option<u32>>> {
        let (columns, left_out) = (grid.columns, grid.stride as u32 - 1);
        let place = |key: &Option<(u32, u32)>| match *key {
            Some((category, name)) if category < left_out => (category, [name, !name]),
            _ => (left_out, [0; 2]),
        };
        let mut seen = vec![[0; 2]; columns.count()];
        let mut adder = Adder {
            columns,
            stride: grid.stride,
            ticks: &mut grid.ticks,
            keys: &vec_of(keys.iter().map(place)),
            seen: &mut seen,
        };
        self.pour(columns, &mut adder)?;
        let only = |&[set, clear]: &[u32; 2]| (set == !clear).then_some(set);
        Ok(vec_of(seen.iter().map(only)))
    }
}
