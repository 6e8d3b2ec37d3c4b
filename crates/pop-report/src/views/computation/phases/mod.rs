//! The clusters of a run, and the phases of a series.

mod data;
mod figures;
mod tracks;

use std::collections::BTreeSet;

use pop_metrics::GOOD_EFFICIENCY;
use pop_metrics::computation::{Bursts, Cluster, Features, Phases, RunPhases, Track};
use pop_metrics::words::demangled;

pub use data::phases_data;
pub use figures::phases_figures;

use super::{amount_cell, count_cell, ipc_cell, share_cell, shown, time_cell};
use crate::document::Document;
use crate::table::{Cell, Table, Tone};
use crate::text::{counted, last_steps, percent, seconds, shorten};

/// Tables and figures show at most this many clusters, each of at least this share of the time.
const SHOWN: (usize, f64) = (12, 0.005);

fn main_clusters(run: &RunPhases) -> &[Cluster] {
    let large = run
        .clusters
        .iter()
        .take(SHOWN.0)
        .filter(|it| it.part.share >= SHOWN.1);
    &run.clusters[..large.count()]
}

fn main_tracks(phases: &Phases) -> impl Iterator<Item = &Track> {
    let is_large = |track: &&Track| {
        track
            .runs
            .iter()
            .flatten()
            .any(|it| it.share >= 2.0 * SHOWN.1)
    };
    phases.tracks.iter().filter(is_large).take(SHOWN.0)
}

/// The clusters of each run, and for a series how each phase scales.
pub fn phases(phases: &Phases) -> Document {
    phases_text(phases)
        .with_figures(phases_figures(phases))
        .with_data(phases_data(phases))
}

pub(crate) fn phases_text(phases: &Phases) -> Document {
    let mut document = Document::default();
    for (position, run) in phases.runs.iter().enumerate() {
        clusters(&mut document, run);
        // A series would repeat these for every run.
        if position + 1 == phases.runs.len() {
            places(&mut document, run);
            counters(&mut document, run);
        }
    }
    if !phases.tracks.is_empty() {
        tracks::tracks(&mut document, phases);
    }
    document
}

fn ipc(value: f64) -> String {
    format!("{value:.2}")
}

fn efficiency(value: Option<f64>) -> Cell {
    match value {
        Some(poor @ ..GOOD_EFFICIENCY) => share_cell(poor).tone(Tone::Poor),
        other => shown(other, share_cell),
    }
}

fn clusters(document: &mut Document, run: &RunPhases) {
    document.heading(format!("Phases of {} ({})", run.input, layout(run)));
    let by = if run.features == Features::Counters {
        "instructions and IPC"
    } else {
        "duration and calls"
    };
    document.line(format!(
        "Clusters by {by}: {}, with {} of the useful time (epsilon {:.3}, {} points).",
        run.clusters.len(),
        percent(run.clustered_share),
        run.epsilon,
        run.min_points
    ));
    run.missing
        .iter()
        .for_each(|missing| document.line(format!("Note: {missing}.")));
    if let Some(score) = run.sequence_score {
        document.line(format!(
            "The ranks follow the same sequence to {}.",
            percent(score)
        ));
    }
    document.line(run.period.as_ref().map_or(
        "No sequence of clusters repeats.".into(),
        |period| {
            let pattern: Vec<_> = period.pattern.iter().map(usize::to_string).collect();
            let (times, pattern) = (counted(period.iterations, "iteration"), pattern.join(" "));
            format!(
                "{times} of {}, each with the clusters {}.",
                seconds(period.time),
                shorten(&pattern, 60)
            )
        },
    ));

    let has_counters = run.useful.instructions.is_some();
    let titles = [
        "Cluster",
        "Bursts",
        "Time",
        "Share",
        "Instructions",
        "IPC",
        "Balance",
        "of instr.",
        "of IPC",
    ];
    let is_shown = |column: usize| has_counters || matches!(column, 0..4 | 6);
    let mut table = Table::new(
        (0..titles.len())
            .filter(|&it| is_shown(it))
            .map(|column| titles[column]),
    );
    let mut row = |title: String, part: &Bursts, balances: &[Option<f64>]| {
        let cells = [
            Cell::text(title),
            count_cell(part.bursts),
            time_cell(part.time),
            share_cell(part.share),
            shown(part.instructions, |count| amount_cell(count as f64)),
            shown(part.ipc, ipc_cell),
        ];
        let cells = cells
            .into_iter()
            .chain(balances.iter().copied().map(efficiency));
        table.row(
            cells
                .enumerate()
                .filter(|(column, _)| is_shown(*column))
                .map(|(_, cell)| cell),
        );
    };
    let (main, rest) = run.clusters.split_at(main_clusters(run).len());
    for it in main {
        row(
            it.id.to_string(),
            &it.part,
            &[
                Some(it.time_balance),
                it.instruction_balance,
                it.ipc_balance,
            ],
        );
    }
    if let Some(sum) = rest
        .iter()
        .map(|it| it.part.clone())
        .reduce(|a, b| a.plus(&b))
    {
        row(format!("{} more", rest.len()), &sum, &[]);
    }
    row("Noise".into(), &run.noise, &[]);
    if run.min_duration > 0.0 {
        row(
            format!("Under {}", seconds(run.min_duration)),
            &run.short,
            &[],
        );
    }
    row("All useful".into(), &run.useful, &[]);
    document.table(table);
}

fn layout(run: &RunPhases) -> String {
    run.layout.clone()
}

/// The last `names` steps of a call path, as far as they fit.
fn tail(path: &str, names: usize, limit: usize) -> String {
    match path.is_empty() {
        true => "-".into(),
        false => last_steps(path, names, limit),
    }
}

fn places(document: &mut Document, run: &RunPhases) {
    let mut table = Table::new(["Cluster", "Of it", "Mostly in", "After", "Before"]);
    for cluster in main_clusters(run) {
        let main = cluster
            .places
            .iter()
            .enumerate()
            .take(3)
            .filter(|(at, it)| *at == 0 || it.share >= 0.1);
        let id = cluster.id.to_string();
        for (at, place) in main {
            table.row([
                Cell::text(if at == 0 { &id } else { "" }).exactly(&id),
                share_cell(place.share),
                Cell::text(tail(&place.within, 1, 36)).exactly(demangled(&place.within)),
                Cell::text(tail(&place.after, 2, 52)).exactly(demangled(&place.after)),
                Cell::text(tail(&place.before, 2, 52)).exactly(demangled(&place.before)),
            ]);
        }
    }
    if !main_clusters(run).is_empty() {
        document.heading("Where the clusters lie");
        document.table(table);
    }
}

fn counter_names(clusters: &[Cluster]) -> BTreeSet<&str> {
    clusters
        .iter()
        .flat_map(|it| &it.counters)
        .map(|it| it.name.as_str())
        .collect()
}

fn per_burst(cluster: &Cluster, name: &str) -> Option<f64> {
    cluster
        .counters
        .iter()
        .find(|it| it.name == name)
        .map(|it| it.per_burst)
}

fn counters(document: &mut Document, run: &RunPhases) {
    let clusters = main_clusters(run);
    let names = counter_names(clusters);
    let mut table = Table::new(
        ["Cluster".into()]
            .into_iter()
            .chain(clusters.iter().map(|it| it.id.to_string())),
    );
    for name in &names {
        let means = clusters
            .iter()
            .map(|cluster| shown(per_burst(cluster, name), amount_cell));
        table.row([Cell::text(*name)].into_iter().chain(means));
    }
    if !names.is_empty() {
        document.heading("Counts of a mean burst");
        document.table(table);
    }
}
