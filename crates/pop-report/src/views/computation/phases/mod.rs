//! The clusters of a run, and the phases of a series.

mod data;
mod figures;
mod tracks;

use compile_once::{distinct, vec_of};
use pop_metrics::GOOD_EFFICIENCY;
use pop_metrics::computation::{Bursts, Cluster, Features, Phases, RunPhases, Track};
use pop_metrics::words::demangled;

pub use data::phases_data;
pub use figures::phases_figures;

use super::{amount_cell, count_cell, ipc_cell, share_cell, shown, time_cell};
use crate::document::Document;
use crate::table::{Cell, Columns, Table, Tone};
use crate::text::{counted, last_steps, percent, seconds, shorten};

/// Tables and figures show at most this many clusters, each of at least this share of the time.
const SHOWN: (usize, f64) = (12, 0.005);

fn main_clusters(run: &RunPhases) -> &[Cluster] {
    let first = run.clusters.iter().take(SHOWN.0);
    &run.clusters[..first.filter(|it| it.part.share >= SHOWN.1).count()]
}

fn main_tracks(phases: &Phases) -> impl Iterator<Item = &Track> {
    let is_large = |it: &&Track| it.runs.iter().flatten().any(|it| it.share >= 2.0 * SHOWN.1);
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
    document.heading(format!("Phases of {} ({})", run.input, run.layout));
    let by = match run.features {
        Features::Counters => "instructions and IPC",
        _ => "duration and calls",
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
    let repeats = run.period.as_ref().map(|period| {
        let pattern = vec_of(period.pattern.iter().map(usize::to_string)).join(" ");
        let (times, each) = (
            counted(period.iterations, "iteration"),
            seconds(period.time),
        );
        let pattern = shorten(&pattern, 60);
        format!("{times} of {each}, each with the clusters {pattern}.")
    });
    document.line(repeats.unwrap_or("No sequence of clusters repeats.".into()));

    let has_counters = run.useful.instructions.is_some();
    let of_counters = |titles: [&'static str; 2]| titles.into_iter().filter(move |_| has_counters);
    let mut table = Table::new(["Cluster", "Bursts", "Time", "Share"])
        .and(of_counters(["Instructions", "IPC"]))
        .and(["Balance"])
        .and(of_counters(["of instr.", "of IPC"]));
    let mut row = |title: String, part: &Bursts, balances: &[Option<f64>]| {
        table.row([Cell::text(title), count_cell(part.bursts)]);
        table.append([time_cell(part.time), share_cell(part.share)]);
        if has_counters {
            let instructions = shown(part.instructions, |count| amount_cell(count as f64));
            table.append([instructions, shown(part.ipc, ipc_cell)]);
        }
        let balances = balances.iter().take(if has_counters { 3 } else { 1 });
        table.append(balances.copied().map(efficiency));
    };
    let (main, rest) = run.clusters.split_at(main_clusters(run).len());
    for it in main {
        row(it.id.to_string(), &it.part, &balances(it));
    }
    let parts = rest.iter().map(|it| it.part.clone());
    if let Some(sum) = parts.reduce(|a, b| a.plus(&b)) {
        row(format!("{} more", rest.len()), &sum, &[]);
    }
    row("Noise".into(), &run.noise, &[]);
    if run.min_duration > 0.0 {
        let title = format!("Under {}", seconds(run.min_duration));
        row(title, &run.short, &[]);
    }
    row("All useful".into(), &run.useful, &[]);
    document.table(table);
}

fn balances(cluster: &Cluster) -> [Option<f64>; 3] {
    let time = Some(cluster.time_balance);
    [time, cluster.instruction_balance, cluster.ipc_balance]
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
        let first = cluster.places.iter().enumerate().take(3);
        let main = first.filter(|(at, it)| *at == 0 || it.share >= 0.1);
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

fn counter_names(clusters: &[Cluster]) -> Vec<&str> {
    let counters = clusters.iter().flat_map(|it| &it.counters);
    distinct(counters.map(|it| it.name.as_str()))
}

fn per_burst(cluster: &Cluster, name: &str) -> Option<f64> {
    let counter = cluster.counters.iter().find(|it| it.name == name)?;
    Some(counter.per_burst)
}

fn counters(document: &mut Document, run: &RunPhases) {
    let clusters = main_clusters(run);
    let names = counter_names(clusters);
    let mean = |name: &str, at: usize| shown(per_burst(&clusters[at], name), amount_cell);
    let table = Columns::of(names.iter().copied())
        .text("Cluster", |name| name)
        .each(clusters.iter().map(|it| it.id.to_string()), mean)
        .table();
    if !names.is_empty() {
        document.heading("Counts of a mean burst");
        document.table(table);
    }
}
