//! OpenMP tasks by construct.

use pop_feedback::numbers::{Rounding, duration};
use pop_metrics::computation::{LengthClass, TaskConstruct, Tasks};

use super::{count_cell, name_cell, only_line, shown, time_cell};
use crate::document::Document;
use crate::figure::{Axis, Bars, Figure};
use crate::table::{Cell, Quantity, Table};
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
    let mut document = Document::default();
    document.heading(format!(
        "{} in {}",
        counted(result.count, "task"),
        result.input
    ));
    let mut table = Table::new([
        "Construct",
        "Tasks",
        "Working",
        "Mean length",
        "Creating",
        "Waiting",
    ]);
    for construct in &result.constructs {
        table.row([
            name_cell(&construct.name, 60),
            count_cell(construct.count),
            time_cell(construct.time),
            time_cell(construct.mean_length),
            shown(construct.creating, time_cell),
            time_cell(construct.waiting),
        ]);
    }
    document.table(table);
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
        let mut table = Table::new(["From", "Below", "Tasks", ""]);
        for class in histogram {
            let bar = "#".repeat((class.count as f64 / most * BAR_WIDTH).ceil() as usize);
            let [from, to] = [class.from, class.to]
                .map(|time| Cell::number(length(time)).measuring(Quantity::Seconds, time));
            table.row([
                from,
                to,
                count_cell(class.count),
                Cell::text(bar).exactly(""),
            ]);
        }
        document.table(table);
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
    let mut table = Table::new([
        "construct",
        "count",
        "time",
        "mean_length",
        "creating",
        "waiting",
    ]);
    for it in &result.constructs {
        let [time, mean, waiting] = [it.time, it.mean_length, it.waiting].map(Cell::number);
        table.row([
            Cell::text(&it.name),
            Cell::number(it.count),
            time,
            mean,
            Cell::optional(it.creating),
            waiting,
        ]);
    }
    table
}

/// One histogram of the main constructs' lengths, if they are known.
pub fn tasks_figures(result: &Tasks) -> Vec<Figure> {
    let mut starts: Vec<f64> = histograms(result)
        .flat_map(|it| it.1)
        .map(|class| class.from)
        .collect();
    starts.sort_by(f64::total_cmp);
    starts.dedup();
    let labels = starts.iter().map(|&start| length(start));
    let mut bars = Bars::new(
        "Length, at least",
        labels,
        Axis::new("Tasks", Quantity::Count),
    );
    for (construct, histogram) in histograms(result) {
        let tasks = |&start: &f64| {
            histogram
                .iter()
                .find(|it| it.from == start)
                .map_or(0.0, |it| it.count as f64)
        };
        bars = bars.series(region_name(&construct.name, 40), starts.iter().map(tasks));
    }
    Vec::from_iter(
        (!starts.is_empty()).then(|| Figure::new("task-lengths", "Lengths of tasks", bars)),
    )
}
