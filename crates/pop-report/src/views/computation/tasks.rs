//! OpenMP tasks by construct.

use compile_once::{Order, vec_of};
use pop_feedback::numbers::{Rounding, duration};
use pop_metrics::computation::{LengthClass, TaskConstruct, Tasks};

use super::{count_cell, name_cell, only_line};
use crate::document::Document;
use crate::figure::{Axis, Bars, Figure};
use crate::table::Quantity::{Count, Seconds};
use crate::table::{Cell, Columns, Table};
use crate::text::{counted, region_name, seconds};

/// The constructs whose histograms are shown.
const SHOWN_HISTOGRAMS: usize = 6;
const BAR_WIDTH: f64 = 30.0;

/// A table of the constructs, the findings, and the histograms of the main constructs.
pub fn tasks(result: &Tasks) -> Document {
    tasks_text(result)
        .with_figures(tasks_figures(result))
        .with_data(tasks_data(result))
}

fn tasks_text(result: &Tasks) -> Document {
    if let Some(missing) = &result.missing {
        return only_line(&result.input, missing);
    }
    let tasks = counted(result.count, "task");
    let mut document = Document::headed(format!("{tasks} in {}", result.input));
    let columns = Columns::of(&result.constructs)
        .column("Construct", |it| name_cell(&it.name, 60))
        .column("Tasks", |it| count_cell(it.count))
        .rounded("Working", Seconds, |it| it.time)
        .rounded("Mean length", Seconds, |it| it.mean_length)
        .rounded("Creating", Seconds, |it| it.creating)
        .rounded("Waiting", Seconds, |it| it.waiting);
    document.table(columns.table());
    let outside = seconds(result.waiting_outside_tasks);
    document.line(format!(
        "Times are those of all threads. Waiting outside any task: {outside}."
    ));
    for finding in &result.findings {
        let (message, lost) = (&finding.message, seconds(finding.lost_time));
        document.line(format!(
            "Finding: {message}, which costs {lost} on each thread. Advice: {}.",
            finding.advice
        ));
    }
    for (construct, histogram) in histograms(result) {
        document.heading(format!("Lengths of {}", region_name(&construct.name, 60)));
        let most = histogram.iter().map(|class| class.count).max().unwrap_or(1) as f64;
        let end = |time: f64| Cell::number(length(time)).measuring(Seconds, time);
        let bar = |count: u64| "#".repeat((count as f64 / most * BAR_WIDTH).ceil() as usize);
        let columns = Columns::of(histogram)
            .column("From", |it| end(it.from))
            .column("Below", |it| end(it.to))
            .column("Tasks", |it| count_cell(it.count))
            .column("", |it| Cell::text(bar(it.count)).exactly(""));
        document.table(columns.table());
    }
    if histograms(result).next().is_none() {
        document.line("For histograms of the lengths, give a trace of the run.");
    }
    document
}

fn length(time: f64) -> String {
    duration(time, Rounding::Coarse)
}

fn histograms(result: &Tasks) -> impl Iterator<Item = (&TaskConstruct, &[LengthClass])> {
    let constructs = result.constructs.iter().take(SHOWN_HISTOGRAMS);
    constructs.filter_map(|construct| Some((construct, construct.histogram.as_deref()?)))
}

/// One row for each construct.
pub fn tasks_data(result: &Tasks) -> Table {
    Columns::of(&result.constructs)
        .text("construct", |it| &it.name)
        .number("count", |it| it.count)
        .number("time", |it| it.time)
        .number("mean_length", |it| it.mean_length)
        .optional("creating", |it| it.creating)
        .number("waiting", |it| it.waiting)
        .table()
}

/// One histogram of the main constructs' lengths, if they are known.
pub fn tasks_figures(result: &Tasks) -> Vec<Figure> {
    let mut starts = vec_of(histograms(result).flat_map(|it| it.1).map(|it| it.from));
    starts.order_by(f64::total_cmp);
    starts.dedup();
    let labels = starts.iter().map(|&start| length(start));
    let mut bars = Bars::new("Length, at least", labels, Axis::new("Tasks", Count));
    for (construct, histogram) in histograms(result) {
        let tasks = |&start: &f64| {
            let class = histogram.iter().find(|it| it.from == start);
            class.map_or(0.0, |it| it.count as f64)
        };
        bars = bars.series(region_name(&construct.name, 40), starts.iter().map(tasks));
    }
    Vec::from_iter(
        (!starts.is_empty()).then(|| Figure::new("task-lengths", "Lengths of tasks", bars)),
    )
}
