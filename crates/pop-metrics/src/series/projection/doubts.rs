//! Why a projection may be further off than its range says.

use cube_io::{Message, Remedy, message};

use super::ProjectionFit;
use crate::assessment::Assessment;
use crate::measurement::Measurement;
use crate::series::{Scaling, Series};

/// The check is poor if it misses by more than this, or by this share of the measured value.
const POOR_MISS: (f64, f64) = (0.05, 0.1);
/// The multiple of the largest run's threads beyond which a projection is far from any run.
const FAR: usize = 8;

pub(super) fn doubts(series: &Series, runs: &[Measurement], fit: &ProjectionFit) -> Vec<Message> {
    let largest = &series.runs[series.runs.len() - 1];
    let mut doubts = Vec::new();
    let measured = largest.metrics.get(fit.metric);
    if let Some((measured, miss)) = measured.zip(fit.errors.get(&fit.metric))
        && miss.abs() > POOR_MISS.0.min(POOR_MISS.1 * measured)
    {
        doubts.push(message!(
            "the check misses {} by {:.1} percentage points, so the runs follow no clear trend",
            largest.label,
            miss.abs() * 100.0;
            error = *miss
        ));
    }
    let is_far = |threads: &usize| *threads > largest.threads.saturating_mul(FAR);
    if let Some(threads) = series.projections.iter().map(|it| it.threads).find(is_far) {
        doubts.push(message!(
            "{} threads are over {FAR} times the largest run, where losses can appear that no run shows",
            pop_feedback::numbers::count(threads as u64);
            threads = threads
        ));
    }
    if runs
        .iter()
        .all(|run| run.reducer().timers.is_none() && run.nodes() == 1)
    {
        doubts.push(message!(
            "all runs used one node, whose cores share its memory and power; further nodes bring their own, and a network"
        ));
    }
    let per_process = |run: &Assessment| run.threads as f64 / run.processes as f64;
    let differing = |size: &dyn Fn(&Assessment) -> f64| {
        (series.runs.iter()).find(|run| size(run) != size(largest))
    };
    if let Some(run) =
        differing(&per_process).filter(|_| differing(&|it| it.processes as f64).is_some())
    {
        doubts.push(message!(
            "{} and {} differ in their threads per rank, which the curves do not tell apart from more ranks",
            run.label,
            largest.label
        ));
    }
    match series.scaling {
        Scaling::Unknown => doubts.push(
            message!("the runs do not show whether the problem grows, so they may be no series")
                .remedy(Remedy::StateScaling),
        ),
        Scaling::Given => doubts.push(message!(
            "the problem is taken to go on growing as it does in the series"
        )),
        _ => {}
    }
    let partial = series.runs.iter().filter(|run| run.partial);
    doubts.extend(partial.map(|run| {
        message!(
            "{} did not end, and counts with its recorded part",
            run.label
        )
    }));
    doubts
}
