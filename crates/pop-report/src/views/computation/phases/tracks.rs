//! How each phase scales across a series.

use compile_once::vec_of;
use pop_metrics::computation::{Phases, RunPhases, Track, TrackPoint};

use super::{efficiency, ipc, main_tracks, tail};
use crate::document::Document;
use crate::table::{Cell, Table, Tone};
use crate::text::{seconds, shorten};
use crate::views::computation::{count_cell, ipc_cell, share_cell, shown, time_cell};

/// A phase's first and last appearance.
fn ends<'a>(track: &'a Track, phases: &'a Phases) -> Option<[(&'a TrackPoint, &'a RunPhases); 2]> {
    let points = track.runs.iter().zip(&phases.runs);
    let mut found = points.filter_map(|(it, run)| Some((it.as_ref()?, run)));
    Some([found.next()?, found.next_back()?])
}

pub(super) fn tracks(document: &mut Document, phases: &Phases) {
    document.heading("Phases across the series");
    if let Some(reason) = &phases.scaling_reason {
        document.line(reason.to_string());
    }
    let mut table = Table::new([""]).and(phases.runs.iter().map(|run| &run.layout));
    for track in main_tracks(phases) {
        let cells = |cell: fn(&TrackPoint) -> Cell| {
            let absent = || Cell::number("-").exactly("");
            vec_of(
                track
                    .runs
                    .iter()
                    .map(|it| it.as_ref().map_or_else(absent, cell)),
            )
        };
        let ids = cells(|it| {
            let ids = vec_of(it.clusters.iter().map(usize::to_string)).join(",");
            Cell::number(shorten(&ids, 14)).exactly(ids)
        });
        let title = Cell::text(format!("Phase {}: clusters", track.id));
        table.titled_row(title.tone(Tone::Strong), ids);
        let mut row = |title: &str, cell: fn(&TrackPoint) -> Cell| {
            table.titled_row(Cell::text(title).indent(1), cells(cell))
        };
        row("Bursts", |it| count_cell(it.bursts));
        row("Share", |it| share_cell(it.share));
        let is_scaled = track.lost_time.is_some();
        match is_scaled {
            true => row("Computation scaling", |it| {
                efficiency(it.computation_scaling)
            }),
            false => row("Time, all threads", |it| time_cell(it.time)),
        }
        if track.runs.iter().flatten().any(|point| point.ipc.is_some()) {
            if is_scaled {
                row("Instruction scaling", |it| {
                    efficiency(it.instruction_scaling)
                });
            }
            row("IPC", |it| shown(it.ipc, ipc_cell));
        }
    }
    document.table(table);
    for track in main_tracks(phases).filter(|track| track.loses_ipc) {
        let Some([(first, from), (last, to)]) = ends(track, phases) else {
            continue;
        };
        let first_id = last.clusters.first();
        let place = first_id.and_then(|id| to.clusters.get(id - 1)?.places.first());
        let place = place.map_or(String::new(), |it| match it.within.is_empty() {
            true => format!(" (before {})", tail(&it.before, 2, 70)),
            false => format!(" (in {})", tail(&it.within, 1, 70)),
        });
        let [before, after] = [first, last].map(|point| ipc(point.ipc.unwrap_or_default()));
        let (id, from, to) = (track.id, &from.layout, &to.layout);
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
                run.layout
            ))
        }
        _ => {}
    }
}
