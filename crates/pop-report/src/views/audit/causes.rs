//! Section 8, continued: the delay costs and the critical path.

use pop_metrics::audit::Communication;

use super::cells;
use super::words::code;
use crate::document::Document;
use crate::table::{Cell, Quantity, Table};
use crate::text::{percent, seconds};

pub(super) fn write(out: &mut Document, communication: &Communication, runtime: Option<f64>) {
    out.heading("What causes the waiting?");
    let worst = |(rank, share): (u64, f64)| [Cell::number(rank), Quantity::Share.cell(share)];
    let time = |seconds: f64| Quantity::Seconds.cell(seconds);
    if let Some(delays) = out.available("The table of delay costs", &communication.delays) {
        let header = [
            "Call path",
            "MPI, direct",
            "MPI, indirect",
            "Threads",
            "Worst rank",
            "Its part",
            "Source",
        ];
        let mut table = Table::titled("delay-costs", "Delay costs", header).caption(
            "A delay is work that one rank or thread does while others are ready. Its cost is the waiting that it causes, \
             summed over all who wait: directly in MPI, in further waits that follow, and in threads that idle or wait at barriers.",
        );
        let has_threads = delays.iter().any(|delay| delay.threads > 0.0);
        for delay in delays {
            let threads = if has_threads {
                time(delay.threads)
            } else {
                Cell::default()
            };
            let costs = [
                cells::code(&delay.code),
                time(delay.short_term),
                time(delay.long_term),
                threads,
            ];
            table.row(
                costs
                    .into_iter()
                    .chain(worst(delay.worst_rank))
                    .chain([cells::source(&delay.code)]),
            );
        }
        out.line(match delays.first() {
            Some(top) => format!(
                "Delays in {} cost most: {} of waiting, summed over all threads.",
                code(&top.code.name),
                seconds(top.short_term + top.long_term + top.threads)
            ),
            None => "No delay here makes anyone wait.".into(),
        });
        out.table_if_any(table.without_empty_columns());
    }
    if let Some(steps) = out.available("The critical path", &communication.critical_path) {
        let header = [
            "Call path",
            "On the path",
            "Share",
            "Mean thread",
            "Excess",
            "Main rank",
            "Its part",
        ];
        let mut table = Table::titled("critical-path", "Critical path", header).caption(
            "The critical path is the chain of work, across ranks and threads, that sets the runtime: only what lies on it can \
             shorten the run. The excess over the mean thread's time is what sharing that work evenly could save at most.",
        );
        // A mean over all of the region cannot be set against a path through a part of it.
        let length = steps.first().map_or(0.0, |step| step.time / step.share);
        let is_whole = runtime.is_none_or(|runtime| length > 0.9 * runtime);
        let if_whole = |seconds: f64| {
            if is_whole {
                time(seconds)
            } else {
                Cell::default()
            }
        };
        for step in steps {
            let excess = if_whole((step.time - step.mean_time).max(0.0));
            let times = [
                cells::code(&step.code),
                time(step.time),
                Cell::bar(step.share),
                if_whole(step.mean_time),
                excess,
            ];
            table.row(times.into_iter().chain(worst(step.worst_rank)));
        }
        if let Some(top) = steps.first() {
            out.line(format!("The critical path spends {} in this region, and {} of that in {}.{}", seconds(length), percent(top.share), code(&top.code.name),
 if is_whole { "" } else { " That is less than the runtime, as the path is followed only from MPI_Init to MPI_Finalize, and may pass the region by." }));
        }
        out.table_if_any(table.without_empty_columns());
    }
}
