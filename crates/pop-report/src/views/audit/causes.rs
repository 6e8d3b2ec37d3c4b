//! Section 8, continued: the delay costs and the critical path.

use pop_metrics::audit::Communication;

use super::cells;
use super::words::code;
use crate::document::{Document, Weight};
use crate::table::Quantity::{Seconds, Share};
use crate::table::{Cell, Columns};
use crate::text::{percent, seconds};

/// Waiting in MPI for this share of the runtime is a problem.
const MUCH_WAITING: f64 = 0.05;

pub(super) fn write(out: &mut Document, communication: &Communication, runtime: Option<f64>) {
    out.heading("What causes the waiting?");
    let time_if = |is_shown: bool, time: f64| match is_shown {
        true => Seconds.cell(time),
        false => Cell::default(),
    };
    if let Some(delays) = out.available("The table of delay costs", &communication.delays) {
        let caption = "A delay is work that one rank or thread does while others are ready. Its cost is the waiting that it causes, \
             summed over all who wait: directly in MPI, in further waits that follow, and in threads that idle or wait at barriers.";
        let has_threads = delays.iter().any(|delay| delay.threads > 0.0);
        let table = Columns::of(delays)
            .column("Call path", |it| cells::code(&it.code))
            .rounded("MPI, direct", Seconds, |it| it.short_term)
            .rounded("MPI, indirect", Seconds, |it| it.long_term)
            .column("Threads", |it| time_if(has_threads, it.threads))
            .number("Worst rank", |it| it.worst_rank.0)
            .rounded("Its part", Share, |it| it.worst_rank.1)
            .detail()
            .column("Source", |it| cells::source(&it.code))
            .detail()
            .titled("delay-costs", "Delay costs")
            .caption(caption);
        if let Some(top) = delays.first() {
            let waiting = communication.total.waiting.zip(runtime);
            let is_poor = waiting.is_some_and(|(waiting, all)| waiting > MUCH_WAITING * all);
            let title = format!("Delays in {} cause the most waiting", code(&top.code.name));
            (out.slide(Weight::Spare.unless_poor(is_poor), title).show_top("delay-costs"))
                .point("A delay is work that one rank or thread does while others are ready. Its cost is the waiting that it causes, summed over all who wait.");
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
        let caption = "The critical path is the chain of work, across ranks and threads, that sets the runtime: only what lies on it can \
             shorten the run. The excess over the mean thread's time is what sharing that work evenly could save at most.";
        // A mean over all of the region cannot be set against a path through a part of it.
        let length = steps.first().map_or(0.0, |step| step.time / step.share);
        let is_whole = runtime.is_none_or(|runtime| length > 0.9 * runtime);
        let table = Columns::of(steps)
            .column("Call path", |it| cells::code(&it.code))
            .rounded("On the path", Seconds, |it| it.time)
            .column("Share", |it| Cell::bar(it.share))
            .column("Mean thread", |it| time_if(is_whole, it.mean_time))
            .column("Excess", |it| {
                time_if(is_whole, (it.time - it.mean_time).max(0.0))
            })
            .number("Main rank", |it| it.worst_rank.0)
            .rounded("Its part", Share, |it| it.worst_rank.1)
            .titled("critical-path", "Critical path")
            .caption(caption);
        if let Some(top) = steps.first() {
            out.line(format!("The critical path spends {} in this region, and {} of that in {}.{}", seconds(length), percent(top.share), code(&top.code.name),
 if is_whole { "" } else { " That is less than the runtime, as the path is followed only from MPI_Init to MPI_Finalize, and may pass the region by." }));
        }
        out.table_if_any(table.without_empty_columns());
    }
}
