//! One row of a picture, as the page gets it.

use std::ops::Range;

use compile_once::vec_of;
use pop_trace::observe::{Cell, Columns};
use serde::{Deserialize, Serialize};

use crate::call::Call;
use crate::error::Result;
use crate::indexed::Indexed;

/// A share is told in so many steps.
pub(super) const LEVELS: u32 = 32;
const MOST_COLUMNS: usize = 8192;

/// Runs of equal columns, as two strings of numbers. JSON's own would take twice the bytes, and
/// longer to write than the picture takes to find.
///
/// The first has each run's number of columns. The second has for each run
///
/// - the region that has all of its time plus one, or else 0;
/// - for each of its parts the category plus one, and the share less one;
/// - 0.
///
/// A number has five bits in each character, the lowest first. The last counts from `0`, and the
/// others from `]`.
pub(super) struct Row {
    lengths: Vec<u8>,
    runs: Vec<u8>,
    /// Where the last run starts, its number of columns, and the column after it.
    last: usize,
    length: u32,
    next: u32,
    levels_per_tick: f64,
}

/// A column that is being written.
struct Column {
    start: usize,
    ticks: u64,
    level: u32,
    category: u32,
}

#[inline(always)]
fn write(text: &mut Vec<u8>, mut number: u32) {
    while number >= 32 {
        text.push(b']' + (number % 32) as u8);
        number /= 32;
    }
    text.push(b'0' + number as u8);
}

impl Row {
    /// A column is full with so many ticks.
    pub fn new(full: f64) -> Self {
        Self {
            lengths: Vec::new(),
            runs: Vec::new(),
            last: 0,
            length: 0,
            next: 0,
            levels_per_tick: f64::from(LEVELS) / full,
        }
    }

    /// A row in which `choose` gives each column that has cells one category for all their time.
    pub fn of(cells: &mut [Cell], columns: Columns, choose: fn(&mut [Cell]) -> u32) -> Self {
        let mut row = Self::new(columns.width() as f64);
        for cells in cells.chunk_by_mut(|a, b| a.column == b.column) {
            let ticks = cells.iter().map(|it| it.ticks).sum();
            row.push(cells[0].column, None, &[(choose(cells), ticks)]);
        }
        row
    }

    /// Adds a column after all so far, with the ticks of some categories.
    pub fn push(&mut self, column: u32, region: Option<u32>, parts: &[(u32, u64)]) {
        let mut open = self.begin(column, region);
        for &(category, ticks) in parts {
            self.add(&mut open, category, ticks);
        }
        self.end(&open, 1);
    }

    /// Likewise with the ticks of each category.
    pub fn push_all(&mut self, column: u32, region: Option<u32>, ticks: &[u64]) {
        let (mut open, mut category) = (self.begin(column, region), 0);
        // This crate is built for size, which would make an iterator a call for each step.
        while category < ticks.len() {
            self.add(&mut open, category as u32, ticks[category]);
            category += 1;
        }
        self.end(&open, 1);
    }

    #[inline(always)]
    fn begin(&mut self, column: u32, region: Option<u32>) -> Column {
        if self.next < column {
            let gap = self.open(0);
            self.end(&gap, column - self.next);
        }
        self.open(region.map_or(0, |it| it + 1))
    }

    #[inline(always)]
    fn open(&mut self, region: u32) -> Column {
        let start = self.runs.len();
        write(&mut self.runs, region);
        Column {
            start,
            ticks: 0,
            level: 0,
            category: 0,
        }
    }

    #[inline(always)]
    fn add(&mut self, open: &mut Column, category: u32, ticks: u64) {
        if ticks > 0 {
            (open.ticks, open.category) = (open.ticks.saturating_add(ticks), category);
            let level = (open.ticks as f64 * self.levels_per_tick + 0.5) as u32;
            let level = if level < LEVELS { level } else { LEVELS };
            if level > open.level {
                write(&mut self.runs, category + 1);
                write(&mut self.runs, level - open.level - 1);
                open.level = level;
            }
        }
    }

    #[inline(always)]
    fn end(&mut self, open: &Column, columns: u32) {
        // Only an empty column may look empty.
        if open.ticks > 0 && open.level == 0 {
            write(&mut self.runs, open.category + 1);
            write(&mut self.runs, 0);
        }
        write(&mut self.runs, 0);
        if self.runs[self.last..open.start] == self.runs[open.start..] {
            self.runs.truncate(open.start);
        } else {
            if self.length > 0 {
                write(&mut self.lengths, self.length);
            }
            (self.last, self.length) = (open.start, 0);
        }
        (self.length, self.next) = (self.length + columns, self.next + columns);
    }

    fn into_strings(mut self) -> [String; 2] {
        if self.length > 0 {
            write(&mut self.lengths, self.length);
        }
        [self.lengths, self.runs].map(|it| String::from_utf8(it).unwrap_or_default())
    }
}

/// Rows with their place in time.
#[derive(Serialize)]
pub(super) struct Picture {
    /// When the first column begins and the last ends.
    span: [f64; 2],
    columns: usize,
    rows: Vec<[String; 2]>,
}

impl Picture {
    pub fn new(trace: &Indexed, columns: Columns, rows: Vec<Row>) -> Self {
        Self {
            span: trace.moments(&columns.ticks()),
            columns: columns.count(),
            rows: vec_of(rows.into_iter().map(Row::into_strings)),
        }
    }
}

/// Those of a stretch, for a page that has room for at most `columns`.
pub(super) fn columns(call: &Call, ticks: Range<u64>) -> Result<Columns> {
    #[derive(Deserialize)]
    struct Room {
        columns: usize,
    }
    let Room { columns } = call.arguments()?;
    Ok(Columns::covering(ticks, columns.min(MOST_COLUMNS)))
}

#[test]
fn equal_columns_make_a_run_and_a_short_part_still_shows() {
    let mut row = Row::new(320.0);
    row.push(2, Some(40), &[(1, 320)]);
    row.push(3, Some(40), &[(1, 319), (2, 1)]);
    row.push_all(4, None, &[80, 0, 160]);
    row.push(6, None, &[(3, 1)]);
    // 41 is 9 + 32 * 1. The shares 32, 8 and 16 are written less one, as `O`, `7` and `?`.
    let runs = ["00", "f12O0", "0173?0", "00", "0400"];
    assert_eq!(row.into_strings(), ["22111", &runs.concat()]);
}
