//! The rates along a folded region.

use compile_once::vec_of;
use pop_metrics::computation::{Folding, SampledLine, Segment};

use super::{
    amount_cell, count_cell, ipc_cell, name_cell, only_line, share_cell, shown, time_cell,
};
use crate::document::Document;
use crate::figure::{Axis, Color, Figure, Plot};
use crate::table::Quantity::{Count, Share};
use crate::table::{Cell, Columns, Table};
use crate::text::{count, counted, region_name, seconds};

/// The segments with their rates, and the lines that were sampled in each.
pub fn folding(result: &Folding) -> Document {
    folding_text(result)
        .with_figures(folding_figures(result))
        .with_data(folding_data(result))
}

pub(crate) fn folding_text(result: &Folding) -> Document {
    let subject = format!("{} in {}", region_name(&result.target, 80), result.input);
    if let Some(missing) = &result.missing {
        return only_line(&subject, missing);
    }
    let mut document = Document::headed(format!("Folded: {subject}"));
    document.line(format!(
        "{} in {} of {} each. Instances left out for their length: {}.",
        counted(result.samples, "sample"),
        counted(result.instances, "instance"),
        seconds(result.mean_duration.unwrap_or_default()),
        count(result.outliers)
    ));
    let numbered = || (1..).zip(&result.segments);
    let titles = numbered().map(|(number, _)| format!("Segment {number}"));
    let mut table = Table::new([""]).and(titles);
    let mut row = |title: &str, cell: &dyn Fn(&Segment) -> Cell| {
        table.titled_row(Cell::text(title), result.segments.iter().map(cell));
    };
    row("From", &|it| share_cell(it.from));
    row("To", &|it| share_cell(it.to));
    row("Time", &|it| time_cell(it.time));
    row("Samples", &|it| count_cell(it.samples));
    row("MIPS", &|it| shown(it.mips, amount_cell));
    row("IPC", &|it| shown(it.ipc, ipc_cell));
    for counter in &result.counters {
        row(&format!("{} per second", counter.name), &|it| {
            shown(it.rates.get(&counter.name).copied(), amount_cell)
        });
    }
    document.table(table);

    if result.segments.iter().all(|it| it.lines.is_empty()) {
        document.line("The samples name no source lines; record their call stacks too.");
        return document;
    }
    let mut table = Table::new(["Segment", "Samples", "Function", "Line"]);
    for (number, segment) in numbered() {
        for line in &segment.lines {
            table.row([
                Cell::number(number),
                share_cell(line.share),
                name_cell(&line.function, 60),
                Cell::text(position(line)),
            ]);
        }
    }
    document.table(table);
    document
}

fn position(line: &SampledLine) -> String {
    let file = line.file.as_deref().and_then(|it| it.rsplit('/').next());
    let parts = [file.map(String::from), line.line.map(|it| it.to_string())];
    vec_of(parts.into_iter().flatten()).join(":")
}

/// One row for each segment, with each counter's events per second.
pub fn folding_data(result: &Folding) -> Table {
    let names = vec_of(result.counters.iter().map(|counter| &counter.name));
    Columns::of(&result.segments)
        .number("from", |it| it.from)
        .number("to", |it| it.to)
        .number("time", |it| it.time)
        .number("samples", |it| it.samples)
        .optional("mips", |it| it.mips)
        .optional("ipc", |it| it.ipc)
        .each(&names, |it, at| Cell::optional(it.rates.get(names[at])))
        .table()
}

/// For each counter, the samples with their curve, and its slope.
pub fn folding_figures(result: &Folding) -> Vec<Figure> {
    let along = || Axis::new("Time in the instance", Share);
    let mut figures = Vec::new();
    for (number, counter) in (1..).zip(&result.counters) {
        let name = &counter.name;
        let plot = Plot::new(along(), Axis::new("Counted so far", Share))
            .points("Samples", counter.points.iter().copied())
            .color(Color::Rest)
            .line("Fit", counter.curve.iter().copied())
            .color(Color::Series(0));
        let title = format!("{name}, folded");
        figures.push(Figure::narrow(&format!("folded-{number}"), &title, plot));
        let step = |it: &Segment| it.rates.get(name).map(|&y| [(it.from, y), (it.to, y)]);
        let steps = result.segments.iter().filter_map(step);
        let plot = Plot::new(along(), Axis::new("Per second", Count)).curve(name, steps.flatten());
        let title = format!("{name} per second");
        figures.push(Figure::narrow(&format!("rate-{number}"), &title, plot));
    }
    figures
}
