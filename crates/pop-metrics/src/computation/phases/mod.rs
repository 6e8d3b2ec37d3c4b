//! A program's phases, found by clustering the computation bursts between its runtime calls.

mod clustering;
mod dbscan;
mod imbalance;
mod labels;
mod pictures;
mod sequence;
mod sets;
mod space;
mod strays;
mod summary;
mod tracking;

use std::path::Path;

use compile_once::Order;
use cube_io::Message;
use serde::Serialize;

pub use clustering::{Burst, Clustering, RunPhases};
pub(crate) use clustering::{first_trace, no_counters};
pub use pictures::{Dot, Lane};
pub use sequence::Period;
pub(crate) use space::find_counter;
pub use summary::{BurstPlace, Bursts, Cluster, CounterSum};
pub use tracking::{Track, TrackPoint};

use crate::SCHEMA;
use crate::error::{ErrorKind, Result};
use crate::measurement::Loader;
use crate::series::{Decision, Scaling, SeriesOptions};

/// What makes bursts alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Features {
    /// Their instructions and their IPC.
    Counters,
    /// Their duration and the calls around them.
    Duration,
}

/// How bursts are clustered. Whatever is `None` is chosen from the trace.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PhaseOptions {
    /// What makes bursts alike.
    pub features: Option<Features>,
    /// DBSCAN's radius, from 0.001 to 2, as a difference of natural logarithms: 0.05 is about 5 %.
    /// If it is set, the result is that of DBSCAN alone, with no clusters rejoined or widened.
    pub epsilon: Option<f64>,
    /// The bursts that make a neighbourhood dense. If it is set, their time plays no part.
    pub min_points: Option<u64>,
    /// The seconds below which a burst is left out.
    pub min_duration: Option<f64>,
    /// Whether the work of a series grows with its threads.
    pub scaling: Option<Scaling>,
}

impl PhaseOptions {
    pub(super) fn check(&self) -> Result<()> {
        let (radii, durations) = (0.001..=2.0, 0.0..f64::INFINITY);
        let cause = if self.epsilon.is_some_and(|it| !radii.contains(&it)) {
            "epsilon must lie between 0.001 and 2; 0.05 joins bursts that differ by about 5%"
        } else if self.min_points == Some(0) {
            "a dense neighbourhood needs at least one point"
        } else if self.min_duration.is_some_and(|it| !durations.contains(&it)) {
            "the least duration must be a time of 0 or more"
        } else {
            return Ok(());
        };
        Err(ErrorKind::BadQuery.because(cause))
    }
}

/// The phases of one run or of a series. It serialises as `pop-cli phases --format json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Phases {
    /// The version of this layout.
    pub schema: u32,
    /// Whether the work grows with the threads.
    pub scaling: Scaling,
    /// As [`Series::scaling_reason`](crate::Series::scaling_reason).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scaling_reason: Option<Message>,
    /// The runs, ordered by their threads.
    pub runs: Vec<RunPhases>,
    /// The clusters followed from run to run. Empty for one run.
    pub tracks: Vec<Track>,
}

impl Loader {
    /// Clusters each trace, and follows the clusters from the smallest run to the largest.
    ///
    /// ```no_run
    /// let phases = pop_metrics::Loader::default().phases(&["a.prv", "b.prv"], &Default::default())?;
    /// for track in phases.tracks.iter().filter(|track| track.loses_ipc) {
    ///     println!("phase {} loses IPC", track.id);
    /// }
    /// # Ok::<(), pop_metrics::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`cluster`](Self::cluster).
    pub fn phases(&self, paths: &[impl AsRef<Path>], options: &PhaseOptions) -> Result<Phases> {
        // One at a time, so that only one run's bursts are in memory.
        let mut runs = Vec::new();
        for (position, path) in paths.iter().enumerate() {
            runs.push((position, self.cluster(path, options)?.run));
        }
        let series = SeriesOptions {
            scaling: options.scaling,
            ..SeriesOptions::default()
        };
        let decision = (paths.len() > 1).then(|| {
            let opened: Vec<_> = Result::from_iter(paths.iter().map(|it| self.open(it)))?;
            series.decision(&opened)
        });
        Ok(Phases::of(runs, decision.transpose()?.as_ref()))
    }
}

impl Phases {
    /// Each run comes with its position in the decision, which one run does not need.
    pub(crate) fn of(mut runs: Vec<(usize, RunPhases)>, decision: Option<&Decision>) -> Self {
        runs.order_by_key(|(_, run)| run.threads);
        let with_work = |(position, run)| (decision.and_then(|it| it.work(position)), run);
        let (work, runs): (Vec<_>, Vec<_>) = runs.into_iter().map(with_work).unzip();
        let tracks = if runs.len() > 1 {
            tracking::follow(&runs, &work)
        } else {
            Vec::new()
        };
        Self {
            schema: SCHEMA,
            scaling: decision.map_or(Scaling::Strong, |it| it.scaling),
            scaling_reason: decision.and_then(|it| it.reason.clone()),
            runs,
            tracks,
        }
    }
}
