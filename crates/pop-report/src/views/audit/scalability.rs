//! Section 4: how the runtime follows the number of threads.

use pop_metrics::audit::{Audit, RegionAudit};
use pop_metrics::inspect::RunTable;
use pop_metrics::{Assessment, GOOD_EFFICIENCY, Key, Scaling, Series};

use super::cells;
use super::words::{growth, is_scaled, label, largest, scaling_efficiency};
use crate::document::{Document, Role};
use crate::figure::{Axis, Figure, Plot};
use crate::table::{Cell, Quantity, Table, Tone};
use crate::text::{percent, run_label};
use crate::views::baseline::changed_regions;
use crate::views::tables::run_table_caption;

const SHOWN_REGIONS: usize = 12;

pub(super) fn write(out: &mut Document, _: &Audit, region: &RegionAudit) {
    scaling(out, &region.series);
    if let Some(times) = region
        .region_times
        .as_ref()
        .filter(|_| is_scaled(&region.series))
    {
        out.table_if_any(region_times(times));
    }
}

fn region_times(times: &RunTable) -> Table {
    let header = ["Region".into()]
        .into_iter()
        .chain(times.runs.iter().map(|it| run_label(it)));
    let mut table = Table::titled(
        "region-times",
        "Time of each region across the series",
        header,
    )
    .caption(run_table_caption(times));
    for row in times.rows.iter().take(SHOWN_REGIONS) {
        let values = row.values.iter().map(|&it| Quantity::Seconds.cell(it));
        table.row([cells::name(&row.name)].into_iter().chain(values));
    }
    let totals = times.totals.iter().map(|&it| Quantity::Seconds.cell(it));
    table.row(
        [Cell::text("All regions").tone(Tone::Strong)]
            .into_iter()
            .chain(totals),
    );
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
        return runtimes(out, series, "The runtimes as they were measured.");
    }
    verdict(out, series);
    charts(out, series);
    let header = [
        "Run",
        "Threads",
        "Runtime",
        "Work",
        "Speedup",
        "Ideal speedup",
        "Scaling efficiency",
    ];
    let ideal = match series.scaling {
        Scaling::Strong => {
            "Every run solves the same problem, so ideally twice the threads take half the time"
        }
        Scaling::Weak => "The problem grows with the threads, so ideally they take the same time",
        _ => "Ideally the time grows with the problem and falls with the threads",
    };
    let is_per_iteration = largest(series).metrics.get(Key::Iterations).is_some();
    let per = if is_per_iteration {
        " for an iteration"
    } else {
        ""
    };
    let has_work = series.work.iter().any(|&work| work != Some(1.0));
    let work = match has_work {
        true => format!(
            " Work is relative to {}, and speedup is that of the work done per second.",
            label(&series.runs[series.reference])
        ),
        false => String::new(),
    };
    let mut table =
        Table::titled("scaling", "Scaling", header).caption(format!("{ideal}{per}.{work}"));
    for (run, work) in series.runs.iter().zip(&series.work) {
        let efficiency = scaling_efficiency(series, run);
        let tone = efficiency.map(|it| {
            if it < GOOD_EFFICIENCY {
                Tone::Poor
            } else {
                Tone::Good
            }
        });
        table.row([
            cells::name(&run.label).tone(Tone::Strong),
            Quantity::Count.cell(run.threads as f64),
            Quantity::Seconds.cell(run.metrics.get(Key::Runtime)),
            Quantity::Number.cell(work.filter(|_| has_work)),
            Quantity::Number.cell(run.metrics.get(Key::Speedup)),
            Quantity::Number.cell(growth(series, run)),
            Quantity::Share
                .cell(efficiency)
                .tone(tone.unwrap_or(Tone::Faint)),
        ]);
    }
    out.table_if_any(table.without_empty_columns());
}

fn versions(out: &mut Document, series: &Series) {
    let reference = &series.runs[series.reference];
    let caption = format!(
        "A speedup is the runtime of {} over the run's own.",
        label(reference)
    );
    runtimes(out, series, &caption);
    for (number, run) in (1..)
        .zip(&series.runs)
        .filter(|_| series.baseline.is_none())
    {
        if let Some(comparison) = &run.comparison {
            let mut document = Document::default();
            changed_regions(&mut document, run, comparison);
            out.embed(&format!("version-{number}"), document);
        }
    }
}

fn runtimes(out: &mut Document, series: &Series, caption: &str) {
    let header = ["Run", "Threads", "Runtime", "Speedup"];
    let mut table = Table::titled("runtimes", "Runtimes", header).caption(caption);
    for run in &series.runs {
        table.row([
            cells::name(&run.label).tone(Tone::Strong),
            Quantity::Count.cell(run.threads as f64),
            Quantity::Seconds.cell(run.metrics.get(Key::Runtime)),
            Quantity::Number.cell(run.metrics.get(Key::Speedup)),
        ]);
    }
    out.table_if_any(table.without_empty_columns());
}

fn verdict(out: &mut Document, series: &Series) {
    let (reference, last) = (&series.runs[series.reference], largest(series));
    let (Some(speedup), Some(efficiency)) = (
        last.metrics.get(Key::Speedup),
        scaling_efficiency(series, last),
    ) else {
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
    out.paragraph(Role::Conclusion, format!(
        "From {} to {} the speedup is {speedup:.2} of an ideal {}, a scaling efficiency of {}. {limit}",
        label(reference), label(last), Quantity::Number.brief(growth(series, last)), percent(efficiency)
    ));
}

fn charts(out: &mut Document, series: &Series) {
    let name = "Measured";
    let points = |value: &dyn Fn(&Assessment) -> Option<f64>| -> Vec<(f64, f64)> {
        series
            .runs
            .iter()
            .filter_map(|run| Some((run.threads as f64, value(run)?)))
            .collect()
    };
    let metric = |key| points(&|run| run.metrics.get(key));
    let threads = Axis::new("Threads in all", Quantity::Count).log();
    let threads = threads.ticks(series.runs.iter().map(|run| run.threads as f64));
    let with_guides = |axis: Axis, at: &dyn Fn(&Assessment, f64) -> Option<f64>| {
        Plot::new(threads.clone(), axis)
            .guide("Ideal", points(&|run| at(run, 1.0)))
            .guide("80% of ideal", points(&|run| at(run, GOOD_EFFICIENCY)))
    };
    let runtime_at = |run: &Assessment, efficiency: f64| {
        Some(run.metrics.get(Key::Runtime)? * scaling_efficiency(series, run)? / efficiency)
    };
    let runtime = Axis::new("Runtime", Quantity::Seconds);
    let runtime = if series.scaling == Scaling::Weak {
        runtime
    } else {
        runtime.log()
    };
    let runtime = with_guides(runtime, &runtime_at).line(name, metric(Key::Runtime));
    let speedup = Axis::new("Speedup", Quantity::Number)
        .log()
        .ticks(series.runs.iter().map(|run| growth(series, run)));
    let speedup = with_guides(speedup, &|run, share| Some(share * growth(series, run)))
        .line(name, metric(Key::Speedup));
    let shares = with_guides(Axis::new("Efficiency", Quantity::Share), &|_, share| {
        Some(share)
    });
    let efficiency = shares.line(name, points(&|run| scaling_efficiency(series, run)));
    let factors = [
        Key::ParallelEfficiency,
        Key::ComputationScaling,
        Key::GlobalEfficiency,
    ]
    .into_iter();
    let plot = Plot::new(threads.clone(), Axis::new("Efficiency", Quantity::Share));
    let factors = factors.fold(plot, |plot, key| plot.line(key.title(), metric(key)));
    for (name, title, plot) in [
        ("runtime", "Runtime", runtime),
        ("speedup", "Speedup", speedup),
        (
            "efficiency",
            "Scaling efficiency: speedup over ideal",
            efficiency,
        ),
        (
            "factors",
            "Global efficiency and its two factors",
            factors.guide("80%", points(&|_| Some(GOOD_EFFICIENCY))),
        ),
    ] {
        out.figure(Figure::new(name, title, plot).narrow());
    }
}
