//! The efficiency table of one or more runs.

use compile_once::{Order, distinct, vec_of};
use pop_metrics::{Assessment, Key, Projection, Scaling, Series};

use crate::document::{Document, Role};
use crate::table::{Cell, Columns, Table};
use crate::text::{percent, run_label, seconds};
use crate::views::baseline::{change, changed_regions};
use crate::views::resources;
use crate::views::values::{Footnotes, efficiency_tree, exact};

/// The indented tree of efficiencies, with a column for each run.
pub fn series(series: &Series) -> Document {
    let mut document = Document::headed(title(series));
    if let [run] = &series.runs[..] {
        document.line(format!("Run: {}", run.input));
        merged_runs(run).for_each(|line| document.line(line));
    }
    if let Some(baseline) = &series.baseline {
        document.line(format!("Baseline: {}", baseline.input));
    }
    for focus in focuses(series) {
        document.line(format!("Focus: {focus}"));
    }
    if let Some(reason) = &series.scaling_reason {
        document.line(reason.to_string());
    }
    for run in all_runs(series).filter(|run| run.partial) {
        document.line(format!(
            "PARTIAL: {} did not end; its metrics describe the recorded part",
            run.label
        ));
    }
    let mut footnotes = Footnotes::default();
    document.table(table(series, &mut footnotes));
    footnotes.add_to(&mut document, Role::Plain);
    for run in &series.runs {
        if let Some(comparison) = &run.comparison {
            changed_regions(&mut document, run, comparison);
        }
    }
    resources::add_tables(&mut document, series);
    crate::views::projection::write(&mut document, series);
    crate::views::findings::add_top(&mut document, series);
    document.with_data(series_data(series))
}

fn all_runs(series: &Series) -> impl Iterator<Item = &Assessment> {
    series.baseline.iter().chain(&series.runs)
}

fn has(series: &Series, key: Key) -> bool {
    series.runs.iter().any(|it| it.metrics.value(key).is_some())
}

/// One row for each run, with the JSON keys as columns and every digit. Each projection adds three,
/// which a further column `basis` tells from the runs.
pub fn series_data(series: &Series) -> Table {
    let keys = vec_of(Key::ALL.iter().copied().filter(|&key| has(series, key)));
    let scaling = match series.scaling {
        Scaling::Unknown => "",
        scaling => scaling.name(),
    };
    let mut table = Columns::of(all_runs(series))
        .text("input", |run| &run.input)
        .text("label", |run| &run.label)
        .number("processes", |run| run.processes)
        .number("threads", |run| run.threads)
        .text("model", |run| run.model.name())
        .text("ideal", |run| run.ideal.name())
        .text("scaling", |_| scaling)
        .text("focus", |run| run.focus.as_deref().unwrap_or_default())
        .optional("focus_share", |run| run.focus_share)
        .text("partial", |run| run.partial.to_string())
        .each(keys.iter().map(|key| key.name()), |run, at| {
            exact(run.metrics.value(keys[at]))
        })
        .column_if(!series.projections.is_empty(), "basis", |_| {
            Cell::text("measured")
        })
        .table();
    for projection in &series.projections {
        let Projection {
            threads,
            metrics,
            range,
            ..
        } = projection;
        for (basis, end) in [
            ("projected", None),
            ("projected_low", Some(0)),
            ("projected_high", Some(1)),
        ] {
            let value =
                |key: &Key| end.map_or(metrics.get(*key), |end: usize| Some(range.get(key)?[end]));
            let focus = focuses(series).pop().unwrap_or_default();
            table.row(["", &format!("{threads} ({basis})"), ""].map(Cell::text));
            table.append([Cell::number(threads)]);
            table.append([series.model.name(), "", scaling, focus, "", ""].map(Cell::text));
            table.append(keys.iter().map(value).map(Cell::optional));
            table.append([Cell::text(basis)]);
        }
    }
    table
}

fn title(series: &Series) -> String {
    let ideals = distinct(series.runs.iter().map(|run| run.ideal.name()));
    let (model, ideals) = (series.model, ideals.join(" and "));
    let mut title = format!("POP metrics: {model} model, ideal network by {ideals}");
    if series.runs.len() > 1 {
        let reference = &series.runs[series.reference].label;
        title += &match series.scaling {
            Scaling::Versions => format!(", versions against {reference}"),
            Scaling::Given => format!(", scaling by given work from {reference}"),
            Scaling::Unknown => ", scaling unknown".into(),
            scaling => format!(", {scaling} scaling from {reference}"),
        };
    }
    title
}

/// What was averaged, and which counters other runs gave.
fn merged_runs(run: &Assessment) -> impl Iterator<Item = String> {
    let timed = run.sources.iter().filter(|source| source.gives_times);
    let mut runtimes = vec_of(timed.filter_map(|source| source.runtime));
    runtimes.order_by(f64::total_cmp);
    let ends = runtimes.first().zip(runtimes.last());
    let times = run
        .runtime_spread
        .zip(ends)
        .map(|(spread, (&least, &most))| {
            let (runs, least, most) = (runtimes.len(), seconds(least), seconds(most));
            let spread = percent(spread);
            format!(
                "Times: the mean of {runs} runs, which took {least} to {most} (spread {spread})"
            )
        });
    let counters = run.sources.iter().flat_map(|source| &source.counters);
    let counters = distinct(counters.map(String::as_str));
    let counters = (!counters.is_empty()).then(|| format!("Counters: {}", counters.join(", ")));
    times.into_iter().chain(counters)
}

fn focuses(series: &Series) -> Vec<&str> {
    let mut focuses = vec_of(series.runs.iter().filter_map(|run| run.focus.as_deref()));
    focuses.dedup();
    focuses
}

fn table(series: &Series, footnotes: &mut Footnotes) -> Table {
    let mut table = Table::new([""]);
    for run in all_runs(series) {
        table.header.push(run_label(&run.label));
        table
            .header
            .extend(run.comparison.as_ref().map(|_| "Change".into()));
    }
    let mut row = |title: Cell, cell: &mut dyn FnMut(&Assessment) -> [Cell; 2]| {
        table.row([title]);
        for run in all_runs(series) {
            table.append(cell(run).into_iter().take(1 + run.comparison.iter().len()));
        }
    };
    let groups = groups(series).into_iter().chain(resources::groups(series));
    for (position, group) in groups.enumerate() {
        if position > 0 && !group.is_empty() {
            row(Cell::default(), &mut |_| Default::default());
        }
        for (depth, key, title) in group {
            row(Cell::text(title).indent(depth), &mut |run| {
                let value = footnotes.cell(key, run.metrics.value(key));
                [value, change(run, key)]
            });
            if key == Key::Runtime && !focuses(series).is_empty() {
                row(Cell::text("Share of the whole run").indent(1), &mut |run| {
                    let share = run.focus_share.map_or("n/a".into(), percent);
                    [Cell::number(share), Cell::default()]
                });
            }
        }
    }
    table
}

/// The rows in groups, each with its depth and title.
pub(crate) fn groups(series: &Series) -> Vec<Vec<(usize, Key, String)>> {
    use Key::*;
    let present = |key| has(series, key);
    let known = |key| series.runs.iter().any(|run| run.metrics.get(key).is_some());
    let row = |depth, key: Key| (depth, key, key.title().to_owned());

    let times = [Runtime, IdealRuntime, UsefulTime, Iterations, Speedup];
    let times = times.into_iter().filter(|&key| present(key));

    let model = series.model.tree();
    let efficiencies = efficiency_tree(series);
    let hybrid = (model.iter())
        .filter(|row| efficiencies.iter().all(|it| it.1 != row.1))
        .map(|&(depth, key)| (depth, key, format!("Hybrid {}", key.title().to_lowercase())));
    let hybrid = vec_of(hybrid);

    let polling = Some(ParallelEfficiencyWithoutPolling).filter(|&key| present(key));
    let polling = polling.map(|key| row(0, key));

    // Without counters, the row of IPC says for all of them what to measure.
    let counters = [
        Ipc,
        FrequencyGhz,
        StalledCycles,
        UsefulInstructions,
        UsefulCycles,
    ];
    let counters = counters
        .into_iter()
        .filter(|&key| known(key) || key == Ipc || known(Ipc));
    let devices = crate::views::computation::DEVICE_EFFICIENCIES
        .into_iter()
        .filter(|&(_, key)| present(key) && model.iter().all(|row| row.1 != key));
    vec![
        vec_of(times.map(|key| row(0, key))),
        efficiencies,
        polling.into_iter().collect(),
        hybrid,
        vec_of(devices.map(|(depth, key)| row(depth, key))),
        vec_of(counters.map(|key| row(0, key))),
    ]
}
