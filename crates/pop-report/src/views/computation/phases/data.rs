//! The clusters as data.

use std::collections::BTreeSet;

use pop_metrics::computation::{Bursts, Phases, Track};

use super::{counter_names, per_burst};
use crate::table::{Cell, Table};

/// One row for each cluster of each run, with the counts of a mean burst.
pub fn phases_data(phases: &Phases) -> Table {
    let names: BTreeSet<_> = phases
        .runs
        .iter()
        .flat_map(|run| counter_names(&run.clusters))
        .collect();
    let titles = "input,cluster,phase,bursts,time,share,instructions,ipc,time_balance,instruction_balance,ipc_balance";
    let mut table = Table::new(titles.split(',').chain(names.iter().copied()));
    let totals = |part: &Bursts| {
        let [time, share] = [part.time, part.share].map(Cell::number);
        [
            Cell::number(part.bursts),
            time,
            share,
            Cell::optional(part.instructions),
            Cell::optional(part.ipc),
        ]
    };
    for (position, run) in phases.runs.iter().enumerate() {
        for it in &run.clusters {
            let holds = |track: &&Track| {
                track.runs[position]
                    .iter()
                    .any(|point| point.clusters.contains(&it.id))
            };
            let phase = phases.tracks.iter().find(holds).map(|track| track.id);
            let balances = [
                Some(it.time_balance),
                it.instruction_balance,
                it.ipc_balance,
            ];
            let more = balances
                .into_iter()
                .chain(names.iter().map(|name| per_burst(it, name)))
                .map(Cell::optional);
            let about = [
                Cell::text(&run.input),
                Cell::number(it.id),
                Cell::optional(phase),
            ];
            table.row(about.into_iter().chain(totals(&it.part)).chain(more));
        }
        for (name, part) in [("noise", &run.noise), ("short", &run.short)] {
            let about = [Cell::text(&run.input), Cell::text(name), Cell::default()];
            let blanks = std::iter::repeat_n(Cell::default(), 3 + names.len());
            table.row(about.into_iter().chain(totals(part)).chain(blanks));
        }
    }
    table
}
