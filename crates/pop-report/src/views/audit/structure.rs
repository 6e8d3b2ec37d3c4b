//! Section 2: the call tree and the timeline.

use pop_metrics::audit::{Activities, Activity, Audit};

use super::cells;
use super::words::{label, largest};
use crate::document::{Document, Role};
use crate::figure::{Color, Figure, Timeline};
use crate::table::{Cell, Quantity, Table};
use crate::text::seconds;

pub(super) fn write(out: &mut Document, audit: &Audit) {
    let run = label(largest(&audit.whole));
    let header = [
        "Call path",
        "Time",
        "Share",
        "Own code",
        "In MPI",
        "Visits",
        "Source",
    ];
    let is_condensed = audit.regions[0]
        .raw_times
        .last()
        .is_some_and(|raw| raw.max_useful.is_none());
    let whose = if is_condensed {
        "threads together, as the profile is condensed"
    } else {
        "master thread"
    };
    let mut tree = Table::titled("call-tree", format!("Call tree of {run}"), header).caption(format!(
        "Call paths with at least 1% of the time, each with all that it calls. Values are those of a \
         rank's {whose}, on average, and all shares are of the whole run."
    ));
    for node in &audit.call_tree {
        let gap = if node.follows_gap { "\u{2026} " } else { "" };
        let mut code = cells::name(&node.code.name).indent(node.depth);
        code.text.insert_str(0, gap);
        tree.row([
            code,
            Quantity::Seconds.cell(node.time),
            Cell::bar(node.share),
            Quantity::Share.cell(node.own_share),
            Quantity::Share.cell(node.mpi_share),
            Quantity::Count.cell(node.visits.map(f64::ceil)),
            cells::source(&node.code),
        ]);
    }
    let mut callers: Vec<&str> = Vec::new();
    let paths = audit.call_tree.iter().map(|node| {
        callers.truncate(node.depth);
        callers.push(&node.code.name);
        Cell::text(callers.join("/"))
    });
    tree.add_data_column("Listed callers and name", paths);
    out.table_if_any(tree.without_empty_columns());
    if audit
        .call_tree
        .iter()
        .all(|node| node.depth == 0 || node.mpi_share >= node.share)
    {
        out.paragraph(Role::Aside, "The measurement names no function that holds time, so the report can say little about places in the code; instrument the main functions to get them.");
    }
    if let Some(activities) = out.available("The timeline", &audit.timeline) {
        out.figure(timeline(activities, &run));
    }
}

fn timeline(activities: &Activities, run: &str) -> Figure {
    let names_regions = matches!(activities.activities.first(), Some(Activity::Region(_)));
    let categories =
        activities
            .activities
            .iter()
            .enumerate()
            .map(|(place, activity)| match activity {
                Activity::Region(name) => (name.as_str(), Color::Computation(place)),
                Activity::Computation if names_regions => {
                    ("Other computation", Color::Computation(5))
                }
                Activity::Computation => ("Computation", Color::Computation(0)),
                Activity::Mpi => ("MPI", Color::Mpi),
                Activity::Threading => ("Thread synchronisation", Color::Runtime),
                Activity::Idle => ("Idle", Color::Idle),
                _ => ("Other runtimes, tracing", Color::Rest),
            });
    let mut timeline = Timeline::new(activities.seconds.clone(), categories);
    for (label, shares) in activities.labels.iter().zip(&activities.shares) {
        timeline = timeline.shares(format!("Rank {label}"), shares.clone());
    }
    let rows = match activities.threads_per_row {
        1 if activities.rows_are_threads => "Each row is a thread, named rank.thread".into(),
        1 => "Each row is a rank".into(),
        threads => format!("Each row stands for up to {threads} threads"),
    };
    let bin = seconds((activities.seconds.end - activities.seconds.start) / activities.bins as f64);
    Figure::new("timeline", format!("Timeline of {run}"), timeline).caption(format!(
        "{rows}. Blue and green are useful work. Time is in bins of {bin}, and a bin with several \
         activities is split by their shares. In a browser, drag across the rows to zoom, and \
         double-click to go back."
    ))
}
