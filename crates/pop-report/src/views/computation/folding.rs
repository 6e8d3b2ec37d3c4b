//! The rates along a folded region.

use pop_metrics::computation::{Folding, SampledLine, Segment};

use super::{
    amount_cell, count_cell, ipc_cell, name_cell, only_line, share_cell, shown, time_cell,
};
use crate::document::Document;
use crate::figure::{Axis, Color, Figure, Plot};
use crate::table::{Cell, Quantity, Table};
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
    let mut document = Document::default();
    document.heading(format!("Folded: {subject}"));
    document.line(format!(
        "{} in {} of {} each. Instances left out for their length: {}.",
        counted(result.samples, "sample"),
        counted(result.instances, "instance"),
        seconds(result.mean_duration.unwrap_or_default()),
        count(result.outliers)
    ));
    let numbered = || (1..).zip(&result.segments);
    let titles = numbered().map(|(number, _)| format!("Segment {number}"));
    let mut table = Table::new([String::new()].into_iter().chain(titles));
    let mut row = |title: &str, cell: &dyn Fn(&Segment) -> Cell| {
        table.row(
            [Cell::text(title)]
                .into_iter()
                .chain(result.segments.iter().map(cell)),
        );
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

    if result
        .segments
        .iter()
        .all(|segment| segment.lines.is_empty())
    {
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
    let file = line
        .file
        .as_deref()
        .and_then(|file| file.rsplit('/').next());
    let parts = file
        .map(String::from)
        .into_iter()
        .chain(line.line.map(|line| line.to_string()));
    parts.collect::<Vec<_>>().join(":")
}

/// One row for each segment, with each counter's events per second.
pub fn folding_data(result: &Folding) -> Table {
    let names = || result.counters.iter().map(|counter| counter.name.as_str());
    let mut table = Table::new(
        ["from", "to", "time", "samples", "mips", "ipc"]
            .into_iter()
            .chain(names()),
    );
    for it in &result.segments {
        let own = [it.from, it.to, it.time, it.samples as f64]
            .map(Some)
            .into_iter()
            .chain([it.mips, it.ipc]);
        table.row(
            own.chain(names().map(|name| it.rates.get(name).copied()))
                .map(Cell::optional),
        );
    }
    table
}

/// For each counter, the samples with their curve, and its slope.
pub fn folding_figures(result: &Folding) -> Vec<Figure> {
    let along = || Axis::new("Time in the instance", Quantity::Share);
    let mut figures = Vec::new();
    for (number, counter) in (1..).zip(&result.counters) {
        let name = &counter.name;
        let plot = Plot::new(along(), Axis::new("Counted so far", Quantity::Share))
            .points("Samples", counter.points.iter().copied())
            .color(Color::Rest)
            .line("Fit", counter.curve.iter().copied())
            .color(Color::Series(0));
        figures.push(
            Figure::new(format!("folded-{number}"), format!("{name}, folded"), plot).narrow(),
        );
        let steps = result.segments.iter().filter_map(|it| {
            it.rates
                .get(name)
                .map(|&rate| [(it.from, rate), (it.to, rate)])
        });
        let plot = Plot::new(along(), Axis::new("Per second", Quantity::Count))
            .curve(name, steps.flatten());
        figures.push(
            Figure::new(format!("rate-{number}"), format!("{name} per second"), plot).narrow(),
        );
    }
    figures
}
