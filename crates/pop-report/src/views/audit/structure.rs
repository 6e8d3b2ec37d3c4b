//! Section 2: the call tree and the timeline.

use compile_once::Order;
use pop_metrics::Key;
use pop_metrics::audit::{Activities, Activity, Audit, CallTreeNode};

use super::cells;
use super::words::{code, label, largest};
use crate::document::{Document, Weight};
use crate::figure::{Color, Figure, Timeline};
use crate::table::Quantity::{Count, Seconds, Share};
use crate::table::{Cell, Columns};
use crate::text::{percent, seconds};

/// The call paths on the slide, and how many of them are there for their own time.
const ON_THE_SLIDE: (usize, usize) = (11, 5);

pub(super) fn write(out: &mut Document, audit: &Audit) {
    let run = label(largest(&audit.whole));
    tree_slide(out, audit, &run);
    let times = audit.regions[0].raw_times.last();
    let whose = match times.is_some_and(|raw| raw.max_useful.is_none()) {
        true => "threads together, as the profile is condensed",
        false => "master thread",
    };
    let caption = format!(
        "Call paths with at least 1% of the time, each with all that it calls. Values are those of a \
         rank's {whose}, on average, and all shares are of the whole run."
    );
    let mut tree = Columns::of(&audit.call_tree)
        .column("Call path", |it| name(it, it.depth, it.follows_gap))
        .rounded("Time", Seconds, |it| it.time)
        .column("Share", |it| Cell::bar(it.share))
        .rounded("Own code", Share, |it| it.own_share)
        .rounded("In MPI", Share, |it| it.mpi_share)
        .rounded("Visits", Count, |it| it.visits.map(f64::ceil))
        .column("Source", |it| cells::source(&it.code))
        .titled("call-tree", format!("Call tree of {run}"))
        .caption(caption);
    let mut callers: Vec<&str> = Vec::new();
    let paths = audit.call_tree.iter().map(|node| {
        callers.truncate(node.depth);
        callers.push(&node.code.name);
        Cell::text(callers.join("/"))
    });
    tree.add_data_column("Listed callers and name", paths);
    out.table_if_any(tree.without_empty_columns());
    let mut nodes = audit.call_tree.iter();
    if nodes.all(|node| node.depth == 0 || node.mpi_share >= node.share) {
        out.aside("The measurement names no function that holds time, so the report can say little about places in the code; instrument the main functions to get them.");
    }
    if let Some(activities) = out.available("The timeline", &audit.timeline) {
        let title = match largest(&audit.whole).metrics.get(Key::ParallelEfficiency) {
            Some(share) => format!(
                "From start to end, the threads of {run} compute for {} of their time",
                percent(share)
            ),
            None => format!("The timeline shows what the threads of {run} do"),
        };
        out.slide(Weight::Essential, title).show("timeline");
        out.figure(timeline(activities, &run));
    }
}

/// The call paths with most time of their own, among the largest of the others.
fn tree_slide(out: &mut Document, audit: &Audit, run: &str) {
    let nodes = &audit.call_tree;
    let mut order = Vec::from_iter(0..nodes.len());
    order.order_by(|&a, &b| nodes[b].own_share.total_cmp(&nodes[a].own_share));
    let Some(top) = order.first().map(|&it| &nodes[it]) else {
        return;
    };
    order[ON_THE_SLIDE.1.min(nodes.len())..]
        .order_by(|&a, &b| nodes[b].share.total_cmp(&nodes[a].share));
    order.truncate(ON_THE_SLIDE.0);
    // Whether each caller of a node is shown.
    let (mut callers, mut rows) = (Vec::new(), Vec::new());
    for (position, node) in nodes.iter().enumerate() {
        callers.truncate(node.depth);
        let is_shown = order.contains(&position);
        if is_shown {
            let depth = callers.iter().filter(|&&is_shown| is_shown).count();
            rows.push((
                node,
                depth,
                node.follows_gap || callers.last() == Some(&false),
            ));
        }
        callers.push(is_shown);
    }
    let table = Columns::of(rows)
        .column("Call path", |(node, depth, follows_gap)| {
            name(node, depth, follows_gap)
        })
        .rounded("Time", Seconds, |it| it.0.time)
        .rounded("Share", Share, |it| it.0.share)
        .column("Own code", |it| Cell::bar(it.0.own_share))
        .table();
    let title = format!(
        "The costliest call path, to {}, takes {} of the run in its own code",
        code(&top.code.name),
        percent(top.own_share)
    );
    let weight = match audit.timeline.get() {
        Ok(_) => Weight::Context,
        Err(_) => Weight::Essential,
    };
    (out.slide(weight, title).table(table))
        .point(format!(
            "These are the largest call paths of {run}, on an average rank."
        ))
        .point("Time and share include all that a function calls. Own code leaves that out.");
}

fn name(node: &CallTreeNode, depth: usize, follows_gap: bool) -> Cell {
    let mut code = cells::name(&node.code.name).indent(depth);
    code.text
        .insert_str(0, if follows_gap { "\u{2026} " } else { "" });
    code
}

fn timeline(activities: &Activities, run: &str) -> Figure {
    let names_regions = matches!(activities.activities.first(), Some(Activity::Region(_)));
    let numbered = activities.activities.iter().enumerate();
    let categories = numbered.map(|(place, activity)| match activity {
        Activity::Region(name) => (name.as_str(), Color::Computation(place)),
        Activity::Computation if names_regions => ("Other computation", Color::Computation(5)),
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
