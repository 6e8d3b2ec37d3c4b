//! The clusters as data.

use compile_once::distinct;
use pop_metrics::computation::{Bursts, Phases, Track};

use super::{balances, counter_names, per_burst};
use crate::table::{Cell, Table};

/// One row for each cluster of each run, with the counts of a mean burst.
pub fn phases_data(phases: &Phases) -> Table {
    let runs = phases.runs.iter();
    let names = distinct(runs.flat_map(|run| counter_names(&run.clusters)));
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
                let point = track.runs[position].as_ref();
                point.is_some_and(|point| point.clusters.contains(&it.id))
            };
            let phase = phases.tracks.iter().find(holds).map(|track| track.id);
            let numbers = [Some(it.id), phase].map(Cell::optional);
            table.titled_row(Cell::text(&run.input), numbers);
            table.append(totals(&it.part));
            table.append(balances(it).map(Cell::optional));
            table.append(names.iter().map(|name| Cell::optional(per_burst(it, name))));
        }
        for (name, part) in [("noise", &run.noise), ("short", &run.short)] {
            let about = [Cell::text(&run.input), Cell::text(name), Cell::default()];
            let blanks = std::iter::repeat_n(Cell::default(), 3 + names.len());
            table.row(about.into_iter().chain(totals(part)).chain(blanks));
        }
    }
    table
}
