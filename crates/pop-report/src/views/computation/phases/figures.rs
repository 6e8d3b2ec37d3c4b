//! The scatter plot and the timeline of a run's clusters, and the phases along a series.

use compile_once::vec_of;
use pop_metrics::computation::{Dot, Features, Phases, RunPhases, TrackPoint};

use super::{main_clusters, main_tracks};
use crate::figure::{Axis, Color, Figure, Plot, Timeline};
use crate::table::Quantity::{Count, Number, Seconds, Share};

/// The scatter plot and the timeline of the largest run, and for a series how each phase scales.
pub fn phases_figures(phases: &Phases) -> Vec<Figure> {
    let largest = phases.runs.last().into_iter();
    let mut figures = vec_of(largest.flat_map(|run| [scatter(run), timeline(run)]));
    let axis = Axis::new("Computation scaling", Share);
    let scaling = along_series(phases, axis, |point| point.computation_scaling);
    figures.extend(scaling.map(|it| Figure::narrow("phase-scaling", "How each phase scales", it)));
    let ipc = along_series(phases, Axis::new("IPC", Number), |point| point.ipc);
    figures.extend(ipc.map(|it| Figure::narrow("phase-ipc", "The IPC of each phase", it)));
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
        Features::Counters => (Axis::new("IPC", Number), Axis::new("Instructions", Count)),
        _ => (Axis::new("Start", Seconds), Axis::new("Duration", Seconds)),
    };
    let (mut plot, category_of) = (Plot::new(x, y.log()), category_of(run));
    for (category, (name, color)) in categories(run).enumerate() {
        let is_own = |dot: &&Dot| category_of(dot.cluster.unwrap_or(0)) == category;
        let dots = run.dots.iter().filter(is_own).map(|dot| (dot.x, dot.y));
        plot = plot.points(&name, dots).color(color);
    }
    let title = format!("Computation bursts of {}", run.layout);
    Figure::new("clusters", title, plot)
        .caption("Each dot is a burst between two runtime calls. Large clusters show a sample.")
}

fn timeline(run: &RunPhases) -> Figure {
    let mut timeline = Timeline::new(0.0..run.runtime, categories(run));
    let category_of = category_of(run);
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
    let title = format!("Clusters of {} in time", run.layout);
    Figure::new("cluster-timeline", title, timeline)
        .caption("Each row is a rank or thread. Gaps are runtime calls and idle time.")
}

fn along_series(
    phases: &Phases,
    axis: Axis,
    value: fn(&TrackPoint) -> Option<f64>,
) -> Option<Plot> {
    let threads = || phases.runs.iter().map(|run| run.threads as f64);
    let mut plot = Plot::new(Axis::new("Threads", Count).log().ticks(threads()), axis);
    let mut has_lines = false;
    for track in main_tracks(phases) {
        let points = threads()
            .zip(&track.runs)
            .filter_map(|(x, point)| Some((x, value(point.as_ref()?)?)));
        let points = vec_of(points);
        if points.len() > 1 {
            (plot, has_lines) = (plot.line(&format!("Phase {}", track.id), points), true);
        }
    }
    has_lines.then_some(plot)
}
