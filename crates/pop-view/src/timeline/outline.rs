//! What the page must know of a trace before it asks for a picture.

use std::cmp::Reverse;

use compile_once::{Order, vec_of};
use cube_io::{LocationId, LocationKind};
use pop_metrics::Severity;
use pop_metrics::words::{RegionLabel, abridged};
use pop_trace::observe::Overview;
use serde::Serialize;

use super::row::LEVELS;
use crate::call::{Call, Reply};
use crate::error::Result;

/// The characters of a name on a bar or in a legend.
const SHORT_NAME: usize = 48;

#[derive(Serialize)]
struct Outline<'a> {
    /// When it begins and ends.
    whole: [f64; 2],
    /// The seconds of one tick.
    tick: f64,
    /// What the shares in a row are parts of.
    levels: u32,
    rows: Vec<Row<'a>>,
    /// By process.
    ranks: &'a [u32],
    /// Each one's name, and the same in short.
    regions: Vec<(String, String)>,
    /// The regions that have time, the one with the most first.
    ranking: Vec<u32>,
    /// The name and the title of each metric that has waits.
    wait_states: Vec<(&'a str, &'a str)>,
    shows_waits: bool,
    /// The shortest length of each class of bursts.
    classes: Vec<f64>,
    /// What changes how the picture is to be read.
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Row<'a> {
    location: LocationId,
    rank: u32,
    /// Its number in the process, unless it is a stream.
    thread: Option<u32>,
    name: &'a str,
}

pub(super) fn outline(call: &Call) -> Result<Reply> {
    let (trace, whole) = super::open(call)?;
    let (index, definitions) = (trace.index(), &trace.index().definitions);
    let mut times = vec![0_u128; definitions.regions.len()];
    let totals = trace.map(&trace.rows, &|it| {
        Ok(index.calls.totals(it, whole.clone())?)
    })?;
    for total in totals.iter().flatten() {
        times[trace.region_of(total.key) as usize] += u128::from(total.ticks);
    }
    let mut ranking = vec_of((0..times.len() as u32).filter(|&it| times[it as usize] > 0));
    ranking.order_by_key(|&it| Reverse(times[it as usize]));

    let mut wait_states = Vec::new();
    for state in &index.wait_states {
        if !wait_states.contains(&(state.metric, state.title)) {
            wait_states.push((state.metric, state.title));
        }
    }
    let row = |&location: &LocationId| Row {
        location,
        rank: trace.ranks[index.rank_of(location) as usize],
        thread: (definitions[location].kind == LocationKind::Thread)
            .then_some(definitions[location].rank),
        name: &definitions[location].name,
    };
    let names = |region| {
        let name = RegionLabel::of(region).readable_name;
        let short = abridged(&name, SHORT_NAME).into_owned();
        (name, short)
    };
    let matters = |it: &&pop_trace::Diagnostic| {
        let warning = it.warning();
        warning.severity == Severity::Serious || warning.kind == pop_metrics::WarningKind::Clocks
    };
    let notes = index.diagnostics.iter().filter(matters);
    Reply::json(&Outline {
        whole: trace.moments(&index.ticks),
        tick: trace.seconds(1),
        levels: LEVELS,
        rows: vec_of(trace.rows.iter().map(row)),
        ranks: &trace.ranks,
        regions: vec_of(definitions.regions.iter().map(names)),
        ranking,
        wait_states,
        shows_waits: index.shows_waits,
        classes: Overview::burst_classes(),
        notes: vec_of(notes.map(|it| it.message.to_string())),
    })
}
