//! How each phase scales across a series.

use pop_metrics::computation::{Phases, RunPhases, Track, TrackPoint};

use super::{efficiency, ipc, layout, main_tracks, tail};
use crate::document::Document;
use crate::table::{Cell, Table, Tone};
use crate::text::{seconds, shorten};
use crate::views::computation::{count_cell, ipc_cell, share_cell, shown, time_cell};

/// A phase's first and last appearance.
fn ends<'a>(track: &'a Track, phases: &'a Phases) -> Option<[(&'a TrackPoint, &'a RunPhases); 2]> {
    let mut found = track
        .runs
        .iter()
        .zip(&phases.runs)
        .filter_map(|(it, run)| Some((it.as_ref()?, run)));
    Some([found.next()?, found.next_back()?])
}

pub(super) fn tracks(document: &mut Document, phases: &Phases) {
    document.heading("Phases across the series");
    if let Some(reason) = &phases.scaling_reason {
        document.line(reason.to_string());
    }
    let mut table = Table::new(
        [String::new()]
            .into_iter()
            .chain(phases.runs.iter().map(layout)),
    );
    for track in main_tracks(phases) {
        let mut row = |title: Cell, cell: &dyn Fn(&TrackPoint) -> Cell| {
            let cells = track
                .runs
                .iter()
                .map(|point| point.as_ref().map_or(Cell::number("-").exactly(""), cell));
            table.row([title].into_iter().chain(cells));
        };
        let ids = |it: &TrackPoint| {
            it.clusters
                .iter()
                .map(usize::to_string)
                .collect::<Vec<_>>()
                .join(",")
        };
        row(
            Cell::text(format!("Phase {}: clusters", track.id)).tone(Tone::Strong),
            &|it| Cell::number(shorten(&ids(it), 14)).exactly(ids(it)),
        );
        row(Cell::text("Bursts").indent(1), &|it| count_cell(it.bursts));
        row(Cell::text("Share").indent(1), &|it| share_cell(it.share));
        let is_scaled = track.lost_time.is_some();
        match is_scaled {
            true => row(Cell::text("Computation scaling").indent(1), &|it| {
                efficiency(it.computation_scaling)
            }),
            false => row(Cell::text("Time, all threads").indent(1), &|it| {
                time_cell(it.time)
            }),
        }
        if track.runs.iter().flatten().any(|point| point.ipc.is_some()) {
            if is_scaled {
                row(Cell::text("Instruction scaling").indent(1), &|it| {
                    efficiency(it.instruction_scaling)
                });
            }
            row(Cell::text("IPC").indent(1), &|it| shown(it.ipc, ipc_cell));
        }
    }
    document.table(table);
    for track in main_tracks(phases).filter(|track| track.loses_ipc) {
        let Some([(first, from), (last, to)]) = ends(track, phases) else {
            continue;
        };
        let place = last
            .clusters
            .first()
            .and_then(|id| to.clusters.get(id - 1)?.places.first());
        let place = place.map_or(String::new(), |it| match it.within.is_empty() {
            true => format!(" (before {})", tail(&it.before, 2, 70)),
            false => format!(" (in {})", tail(&it.within, 1, 70)),
        });
        let [before, after] = [first, last].map(|point| ipc(point.ipc.unwrap_or_default()));
        let (id, from, to) = (track.id, layout(from), layout(to));
        document.line(format!(
            "Phase {id} loses IPC: from {before} at {from} to {after} at {to}{place}."
        ));
    }
    let worst = main_tracks(phases).filter_map(|track| Some((track, track.lost_time?)));
    let worst = worst.max_by(|a, b| a.1.total_cmp(&b.1));
    match worst.and_then(|(track, lost)| Some((track, lost, ends(track, phases)?[1]))) {
        Some((track, lost, (last, run))) if last.computation_scaling < Some(0.99) => {
            document.line(format!(
                "Phase {} loses most time: {} on each thread of {}, beyond ideal scaling.",
                track.id,
                seconds(lost),
                layout(run)
            ))
        }
        _ => {}
    }
}
