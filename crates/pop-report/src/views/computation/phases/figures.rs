//! The scatter plot and the timeline of a run's clusters, and the phases along a series.

use pop_metrics::computation::{Features, Phases, RunPhases, TrackPoint};

use super::{layout, main_clusters, main_tracks};
use crate::figure::{Axis, Color, Figure, Plot, Timeline};
use crate::table::Quantity;

/// The scatter plot and the timeline of the largest run, and for a series how each phase scales.
pub fn phases_figures(phases: &Phases) -> Vec<Figure> {
    let mut figures = Vec::from_iter(
        phases
            .runs
            .last()
            .into_iter()
            .flat_map(|run| [scatter(run), timeline(run)]),
    );
    let scaling = Axis::new("Computation scaling", Quantity::Share);
    figures.extend(
        along_series(phases, scaling, |point| point.computation_scaling)
            .map(|plot| Figure::new("phase-scaling", "How each phase scales", plot).narrow()),
    );
    let ipc = along_series(phases, Axis::new("IPC", Quantity::Number), |point| {
        point.ipc
    });
    figures
        .extend(ipc.map(|plot| Figure::new("phase-ipc", "The IPC of each phase", plot).narrow()));
    figures
}

/// The main clusters, and last all other bursts.
fn categories(run: &RunPhases) -> impl Iterator<Item = (String, Color)> {
    let main = main_clusters(run)
        .iter()
        .map(|it| (format!("Cluster {}", it.id), Color::Series(it.id - 1)));
    main.chain([("Other bursts".into(), Color::Rest)])
}

fn category_of(run: &RunPhases) -> impl Fn(usize) -> usize {
    let main = main_clusters(run).len();
    move |id| id.wrapping_sub(1).min(main)
}

fn scatter(run: &RunPhases) -> Figure {
    let (x, y) = match run.features {
        Features::Counters => (
            Axis::new("IPC", Quantity::Number),
            Axis::new("Instructions", Quantity::Count),
        ),
        _ => (
            Axis::new("Start", Quantity::Seconds),
            Axis::new("Duration", Quantity::Seconds),
        ),
    };
    let (mut plot, category_of) = (Plot::new(x, y.log()), category_of(run));
    for (category, (name, color)) in categories(run).enumerate() {
        let dots = run
            .dots
            .iter()
            .filter(|dot| category_of(dot.cluster.unwrap_or(0)) == category);
        plot = plot
            .points(name, dots.map(|dot| (dot.x, dot.y)))
            .color(color);
    }
    Figure::new(
        "clusters",
        format!("Computation bursts of {}", layout(run)),
        plot,
    )
    .caption("Each dot is a burst between two runtime calls. Large clusters show a sample.")
}

fn timeline(run: &RunPhases) -> Figure {
    let (mut timeline, category_of) = (
        Timeline::new(0.0..run.runtime, categories(run)),
        category_of(run),
    );
    for lane in &run.lanes {
        let at = |slice: usize| slice as f64 / lane.slices.len() as f64 * run.runtime;
        let spans = lane.slices.iter().enumerate();
        let spans =
            spans.filter_map(|(slice, &id)| Some((at(slice)..at(slice + 1), category_of(id?))));
        let label = match run.threads > run.processes {
            true => format!("{}.{}", lane.rank, lane.thread),
            false => lane.rank.to_string(),
        };
        timeline = timeline.spans(label, spans);
    }
    Figure::new(
        "cluster-timeline",
        format!("Clusters of {} in time", layout(run)),
        timeline,
    )
    .caption("Each row is a rank or thread. Gaps are runtime calls and idle time.")
}

fn along_series(
    phases: &Phases,
    axis: Axis,
    value: fn(&TrackPoint) -> Option<f64>,
) -> Option<Plot> {
    let threads = || phases.runs.iter().map(|run| run.threads as f64);
    let mut plot = Plot::new(
        Axis::new("Threads", Quantity::Count).log().ticks(threads()),
        axis,
    );
    let mut has_lines = false;
    for track in main_tracks(phases) {
        let points = threads()
            .zip(&track.runs)
            .filter_map(|(x, point)| Some((x, value(point.as_ref()?)?)));
        let points: Vec<_> = points.collect();
        if points.len() > 1 {
            (plot, has_lines) = (plot.line(format!("Phase {}", track.id), points), true);
        }
    }
    has_lines.then_some(plot)
}
