//! The rows of the threads, of one thread's call stack, and of all threads together.

use std::ops::RangeInclusive;

use compile_once::{Order, vec_of};
use cube_io::{CnodeId, LocationId};
use pop_trace::observe::{Cell, Columns, Grid, Layer};
use serde::Deserialize;

use super::row::{Picture, Row, columns};
use crate::call::{Call, Reply};
use crate::error::{ErrorKind, Result};
use crate::indexed::{ACTIVITIES, Indexed, set_apart};

/// A deeper call stack is cut off in the picture. A picked call lists all of it.
const MOST_DEPTHS: usize = 256;

#[derive(Deserialize)]
struct Rows {
    locations: Vec<LocationId>,
    color: Color,
}

/// What the categories of a row are.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Color {
    /// Each activity has its share of a column.
    Activity,
    /// The region with the most time has all of it.
    Function,
    /// The class of the bursts' lengths that is the median by time.
    Length,
    /// Likewise their IPC.
    Ipc,
    /// Each cluster has its share.
    Phase,
    /// The bursts in these classes of lengths, as category 0.
    Lengths(RangeInclusive<u32>),
    /// The call paths that these patterns name with their callees, as category 0.
    Paths(Vec<String>),
}

pub(super) fn rows(call: &Call) -> Result<Reply> {
    let (trace, ticks) = super::open(call)?;
    let (Rows { locations, color }, columns) = (call.arguments()?, columns(call, ticks)?);
    let of_layer = |layer: &Layer, category: &(dyn Fn(u32) -> Option<u32> + Sync)| {
        let row = |it| {
            Ok(Row::of(
                &mut layer.cells(it, columns, category)?,
                columns,
                median,
            ))
        };
        trace.map(&locations, &row)
    };
    let rows = match color {
        Color::Activity => trace.map(&locations, &|it| by_activity(trace, it, columns)),
        Color::Function => trace.map(&locations, &|it| by_function(trace, it, columns)),
        Color::Length => of_layer(&super::bursts(call, trace)?.lengths, &Some),
        Color::Ipc => of_layer(super::ipc(call, trace)?, &Some),
        Color::Lengths(classes) => of_layer(&super::bursts(call, trace)?.lengths, &|class| {
            classes.contains(&class).then_some(0)
        }),
        Color::Paths(patterns) => {
            let is_named = trace.timeline.call_paths(&patterns)?;
            of_layer(&trace.index().calls, &|it| {
                is_named[it as usize].then_some(0)
            })
        }
        Color::Phase => {
            let layer = &super::phases(call, trace)?.0;
            trace.map(&locations, &|it| by_share(layer, it, columns))
        }
    };
    Reply::json(&Picture::new(trace, columns, rows?))
}

fn median(cells: &mut [Cell]) -> u32 {
    cells.order_by_key(|it| it.category);
    let (half, mut sum) = (cells.iter().map(|it| it.ticks).sum::<u64>() / 2, 0);
    let reaches = |cell: &&Cell| {
        sum += cell.ticks;
        sum > half
    };
    cells.iter().find(reaches).map_or(0, |it| it.category)
}

pub(super) fn by_share(layer: &Layer, location: LocationId, columns: Columns) -> Result<Row> {
    let mut row = Row::new(columns.width() as f64);
    let mut cells = layer.cells(location, columns, &Some)?;
    for cells in cells.chunk_by_mut(|a, b| a.column == b.column) {
        cells.order_by_key(|it| it.category);
        let parts = vec_of(cells.iter().map(|it| (it.category, it.ticks)));
        row.push(cells[0].column, None, &parts);
    }
    Ok(row)
}

fn by_function(trace: &Indexed, location: LocationId, columns: Columns) -> Result<Row> {
    let (calls, mut row) = (&trace.index().calls, Row::new(columns.width() as f64));
    let cells = calls.cells(location, columns, &|cnode| Some(trace.region_of(cnode)))?;
    for cells in cells.chunk_by(|a, b| a.column == b.column) {
        let (mut ticks, mut largest) = (0, &cells[0]);
        for cell in cells {
            ticks += cell.ticks;
            if cell.ticks > largest.ticks {
                largest = cell;
            }
        }
        let only = (cells.len() == 1).then_some(largest.category);
        row.push(largest.column, only, &[(largest.category, ticks)]);
    }
    Ok(row)
}

/// Each column's time by activity, for [`set_apart`], and its call path if it has only one.
fn activities(
    trace: &Indexed,
    location: LocationId,
    columns: Columns,
) -> Result<(Grid, Vec<Option<u32>>)> {
    let (mut grid, mut cnodes) = (Grid::new(columns, ACTIVITIES), None);
    for (layer, activity) in trace.layers() {
        let only = layer.add_to(
            location,
            &mut grid,
            &|key| Some(activity(trace, key) as u32),
        )?;
        cnodes.get_or_insert(only);
    }
    Ok((grid, cnodes.unwrap_or_default()))
}

fn by_activity(trace: &Indexed, location: LocationId, columns: Columns) -> Result<Row> {
    let (grid, cnodes) = activities(trace, location, columns)?;
    let mut row = Row::new(columns.width() as f64);
    for (column, cnode) in cnodes.iter().enumerate() {
        let sums = set_apart(grid.column(column), columns.width());
        row.push_all(column as u32, cnode.map(|it| trace.region_of(it)), &sums);
    }
    Ok(row)
}

/// One row with the activities of all chosen threads and streams.
pub(super) fn strip(call: &Call) -> Result<Reply> {
    let (trace, ticks) = super::open(call)?;
    let (columns, chosen) = (columns(call, ticks)?, super::chosen(call, trace)?);
    let mut all = vec![[0_u64; ACTIVITIES]; columns.count()];
    for locations in chosen.chunks(super::AT_ONCE) {
        for (grid, _) in trace.map(locations, &|it| activities(trace, it, columns))? {
            for (column, sums) in all.iter_mut().enumerate() {
                let own = set_apart(grid.column(column), columns.width());
                (sums.iter_mut().zip(&own)).for_each(|(sum, it)| *sum = sum.saturating_add(*it));
            }
        }
    }
    let mut row = Row::new(columns.width() as f64 * chosen.len() as f64);
    ((0..).zip(&all)).for_each(|(column, sums)| row.push_all(column, None, sums));
    Reply::json(&Picture::new(trace, columns, vec![row]))
}

#[derive(Deserialize)]
pub(super) struct Thread {
    location: LocationId,
}

impl Thread {
    pub fn of(call: &Call, trace: &Indexed) -> Result<LocationId> {
        let Self { location } = call.arguments()?;
        match trace.rows.binary_search(&location) {
            Ok(_) => Ok(location),
            Err(_) => Err(ErrorKind::BadRequest.because("there is no such thread")),
        }
    }
}

/// A row for each depth of one location's calls, by the region that is open there most.
pub(super) fn stack(call: &Call) -> Result<Reply> {
    let (trace, ticks) = super::open(call)?;
    let (location, columns) = (Thread::of(call, trace)?, columns(call, ticks)?);
    let (index, own) = (trace.index(), trace.index().cnodes_of(location));
    // By place among its own call paths, where callers come first.
    let place = |cnode: CnodeId| own.binary_search(&cnode).ok();
    let caller = |&it: &CnodeId| index.definitions[it].parent.and_then(place);
    let (callers, mut depths) = (vec_of(own.iter().map(caller)), Vec::<usize>::new());
    for caller in &callers {
        depths.push(caller.map_or(0, |it| depths[it] + 1));
    }
    let count = depths.iter().max().map_or(0, |it| it + 1).min(MOST_DEPTHS);
    let mut rows = vec_of((0..count).map(|_| Row::new(columns.width() as f64)));

    let cells = (index.calls).cells(location, columns, &|it| Some(place(CnodeId(it))? as u32))?;
    let (mut inclusive, mut open) = (vec![0; own.len()], Vec::new());
    // By depth: the time of all call paths in the column, and of the largest with its place.
    let mut sums = vec![(0, 0, 0); count];
    for cells in cells.chunk_by(|a, b| a.column == b.column) {
        for cell in cells {
            let mut next = Some(cell.category as usize);
            while let Some(place) = next {
                if inclusive[place] == 0 {
                    open.push(place);
                }
                (inclusive[place], next) = (inclusive[place] + cell.ticks, callers[place]);
            }
        }
        while let Some(place) = open.pop() {
            let ticks = std::mem::take(&mut inclusive[place]);
            if let Some((all, most, largest)) = sums.get_mut(depths[place]) {
                *all += ticks;
                if ticks > *most {
                    (*most, *largest) = (ticks, place);
                }
            }
        }
        for (row, sum) in rows.iter_mut().zip(&mut sums).take_while(|it| it.1.0 > 0) {
            let (all, most, largest) = std::mem::take(sum);
            let region = trace.region_of(own[largest].0);
            row.push(
                cells[0].column,
                (most == all).then_some(region),
                &[(region, all)],
            );
        }
    }
    Reply::json(&Picture::new(trace, columns, rows))
}
