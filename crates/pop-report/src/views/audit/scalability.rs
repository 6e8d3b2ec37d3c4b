//! Section 4: how the runtime follows the number of threads.

use compile_once::vec_of;
use pop_metrics::audit::{Audit, RegionAudit};
use pop_metrics::inspect::RunTable;
use pop_metrics::{Assessment, GOOD_EFFICIENCY, Key, Scaling, Series};

use super::cells;
use super::words::{growth, is_scaled, label, largest, scaling_efficiency};
use crate::document::{Document, Weight};
use crate::figure::{Axis, Figure, Plot};
use crate::table::Quantity::{Count, Number, Seconds, Share};
use crate::table::{Cell, Columns, Table, Tone};
use crate::text::{percent, run_label, seconds};
use crate::views::baseline::changed_regions;
use crate::views::tables::run_table_caption;

const SHOWN_REGIONS: usize = 12;

pub(super) fn write(out: &mut Document, _: &Audit, region: &RegionAudit) {
    scaling(out, &region.series);
    if let (Some(times), true) = (&region.region_times, is_scaled(&region.series)) {
        out.table_if_any(region_times(times));
    }
}

/// The verdict on a series' scaling and its charts. It is empty unless the scaling is known.
pub fn scaling_charts(series: &Series) -> Document {
    let mut out = Document {
        marks_names: true,
        ..Document::default()
    };
    if is_scaled(series) && !matches!(series.scaling, Scaling::Versions | Scaling::Unknown) {
        verdict(&mut out, series);
        charts(&mut out, series);
    }
    out
}

fn region_times(times: &RunTable) -> Table {
    let mut table = Columns::of(times.rows.iter().take(SHOWN_REGIONS))
        .column("Region", |row| cells::name(&row.name))
        .each(times.runs.iter().map(|it| run_label(it)), |row, run| {
            Seconds.cell(row.values[run])
        })
        .titled("region-times", "Time of each region across the series")
        .caption(run_table_caption(times));
    let totals = times.totals.iter().map(|&it| Seconds.cell(it));
    table.titled_row(Cell::text("All regions").tone(Tone::Strong), totals);
    table
}

fn scaling(out: &mut Document, series: &Series) {
    if let Some(reason) = &series.scaling_reason {
        out.line(reason.to_string());
    }
    if series.scaling == Scaling::Versions {
        return versions(out, series);
    } else if !is_scaled(series) {
        let reason =
            "it needs runs on different numbers of cores; measure the same case on at least two";
        return out.missing("Scalability", reason);
    } else if series.scaling == Scaling::Unknown {
        let title = "The runs do not show whether the problem grows, so their scaling is unknown";
        let reason = series.scaling_reason.iter().map(ToString::to_string);
        out.slide(Weight::Essential, title)
            .show("runtimes")
            .points(reason);
        return runtimes(out, series, "The runtimes as they were measured.");
    }
    verdict(out, series);
    charts(out, series);
    let ideal = match series.scaling {
        Scaling::Strong => {
            "Every run solves the same problem, so ideally twice the threads take half the time"
        }
        Scaling::Weak => "The problem grows with the threads, so ideally they take the same time",
        _ => "Ideally the time grows with the problem and falls with the threads",
    };
    let iterations = largest(series).metrics.get(Key::Iterations);
    let per = iterations.map_or("", |_| " for an iteration");
    let has_work = series.work.iter().any(|&work| work != Some(1.0));
    let work = match has_work {
        true => format!(
            " Work is relative to {}, and speedup is that of the work done per second.",
            label(&series.runs[series.reference])
        ),
        false => String::new(),
    };
    let table = runtime_columns(series)
        .rounded("Work", Number, |it| series.work[it.1].filter(|_| has_work))
        .rounded("Speedup", Number, |it| it.0.metrics.get(Key::Speedup))
        .rounded("Ideal speedup", Number, |it| growth(series, it.0))
        .column("Scaling efficiency", |it| {
            let efficiency = scaling_efficiency(series, it.0);
            Share
                .cell(efficiency)
                .tone(Tone::rating(efficiency, GOOD_EFFICIENCY))
        })
        .titled("scaling", "Scaling")
        .caption(format!("{ideal}{per}.{work}"));
    out.table_if_any(table.without_empty_columns());
}

fn versions(out: &mut Document, series: &Series) {
    let reference = label(&series.runs[series.reference]);
    let caption = format!("A speedup is the runtime of {reference} over the run's own.");
    let timed = series
        .runs
        .iter()
        .filter_map(|run| Some((run, run.metrics.get(Key::Runtime)?)));
    if let Some((run, time)) = timed.min_by(|a, b| a.1.total_cmp(&b.1)) {
        let (versions, run, time) = (series.runs.len(), label(run), seconds(time));
        let title = format!("Of the {versions} versions, {run} is fastest, with {time}");
        out.slide(Weight::Essential, title)
            .show("runtimes")
            .point(&caption);
    }
    runtimes(out, series, &caption);
    for (number, run) in (1..).zip(&series.runs) {
        if let (Some(comparison), None) = (&run.comparison, &series.baseline) {
            let mut document = Document::default();
            changed_regions(&mut document, run, comparison);
            out.embed(&format!("version-{number}"), document);
        }
    }
}

/// A row for each run with its position.
fn runtime_columns(series: &Series) -> Columns<(&Assessment, usize)> {
    Columns::of(series.runs.iter().zip(0..))
        .column("Run", |it| cells::name(&it.0.label).tone(Tone::Strong))
        .rounded("Threads", Count, |it| it.0.threads as f64)
        .rounded("Runtime", Seconds, |it| it.0.metrics.get(Key::Runtime))
}

fn runtimes(out: &mut Document, series: &Series, caption: &str) {
    let table = runtime_columns(series)
        .rounded("Speedup", Number, |it| it.0.metrics.get(Key::Speedup))
        .titled("runtimes", "Runtimes")
        .caption(caption);
    out.table_if_any(table.without_empty_columns());
}

fn verdict(out: &mut Document, series: &Series) {
    let (reference, last) = (&series.runs[series.reference], largest(series));
    let speedup = last.metrics.get(Key::Speedup);
    let Some((speedup, efficiency)) = speedup.zip(scaling_efficiency(series, last)) else {
        return;
    };
    let is_poor =
        |run: &&Assessment| scaling_efficiency(series, run).is_some_and(|it| it < GOOD_EFFICIENCY);
    let limit = match series.runs.iter().find(is_poor) {
        Some(run) => format!(
            "It first falls below 80%, the usual limit of good scaling, at {}.",
            label(run)
        ),
        None => "Every run stays above 80%, the usual limit of good scaling.".into(),
    };
    let (from, to) = (label(reference), label(last));
    let (ideal, share) = (Number.brief(growth(series, last)), percent(efficiency));
    let title = format!("From {from} to {to}, the speedup is {speedup:.2} of an ideal {ideal}");
    let first = match series.scaling {
        Scaling::Strong => "speedup",
        _ => "runtime",
    };
    (out.slide(Weight::Essential, title)
        .show(first)
        .show("efficiency"))
    .point(format!(
        "The scaling efficiency of {to} is {share}. {limit}"
    ))
    .points(series.scaling_reason.iter().map(ToString::to_string));
    out.conclusion(format!(
        "From {from} to {to} the speedup is {speedup:.2} of an ideal {ideal}, a scaling efficiency of {share}. {limit}"
    ));
}

fn charts(out: &mut Document, series: &Series) {
    let name = "Measured";
    let points = |value: &dyn Fn(&Assessment) -> Option<f64>| -> Vec<(f64, f64)> {
        let point = |run: &Assessment| Some((run.threads as f64, value(run)?));
        vec_of(series.runs.iter().filter_map(point))
    };
    let metric = |key| points(&|run| run.metrics.get(key));
    let threads = Axis::new("Threads in all", Count).log();
    let threads = threads.ticks(series.runs.iter().map(|run| run.threads as f64));
    let with_guides = |axis: Axis, at: &dyn Fn(&Assessment, f64) -> Option<f64>| {
        Plot::new(threads.clone(), axis)
            .guide("Ideal", points(&|run| at(run, 1.0)))
            .guide("80% of ideal", points(&|run| at(run, GOOD_EFFICIENCY)))
    };
    let runtime_at = |run: &Assessment, efficiency: f64| {
        Some(run.metrics.get(Key::Runtime)? * scaling_efficiency(series, run)? / efficiency)
    };
    let runtime = Axis::new("Runtime", Seconds);
    let is_weak = series.scaling == Scaling::Weak;
    let runtime = if is_weak { runtime } else { runtime.log() };
    let runtime = with_guides(runtime, &runtime_at).line(name, metric(Key::Runtime));
    let speedup = Axis::new("Speedup", Number)
        .log()
        .ticks(series.runs.iter().map(|run| growth(series, run)));
    let speedup = with_guides(speedup, &|run, share| Some(share * growth(series, run)))
        .line(name, metric(Key::Speedup));
    let shares = with_guides(Axis::new("Efficiency", Share), &|_, share| Some(share));
    let efficiency = shares.line(name, points(&|run| scaling_efficiency(series, run)));
    let factors = [
        Key::ParallelEfficiency,
        Key::ComputationScaling,
        Key::GlobalEfficiency,
    ]
    .into_iter();
    let plot = Plot::new(threads.clone(), Axis::new("Efficiency", Share));
    let factors = factors.fold(plot, |plot, key| plot.line(key.title(), metric(key)));
    let factors = factors.guide("80%", points(&|_| Some(GOOD_EFFICIENCY)));
    out.figure(Figure::narrow("runtime", "Runtime", runtime));
    out.figure(Figure::narrow("speedup", "Speedup", speedup));
    let title = "Scaling efficiency: speedup over ideal";
    out.figure(Figure::narrow("efficiency", title, efficiency));
    let title = "Global efficiency and its two factors";
    out.figure(Figure::narrow("factors", title, factors));
}
