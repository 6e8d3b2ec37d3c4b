//! The clusters of one trace.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use compile_once::vec_of;
use pop_trace::Marks;
use pop_trace::observe::{Stretches, bursts};
use serde::Serialize;

use super::labels::{Label, Labels};
use super::pictures::{self, Dot, Lane};
use super::sequence::{self, Period, Sequence};
use super::space::Space;
use super::summary::{Bursts, Cluster, summarise};
use super::{Features, PhaseOptions};
use crate::error::{ErrorKind, Result};
use crate::input::Input;
use crate::measurement::Loader;
use crate::warning::Warning;

const NO_COUNTERS: &str = "the trace has no instructions and cycles for most bursts; measure with \
    SCOREP_METRIC_PAPI=PAPI_TOT_INS,PAPI_TOT_CYC";
const NO_EXTRAE_COUNTERS: &str = "the trace has no instructions and cycles for most bursts; put \
    PAPI_TOT_INS,PAPI_TOT_CYC into each counter set in extrae.xml";

/// The phases of one run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RunPhases {
    /// The input as it was named.
    pub input: String,
    /// The number of processes.
    pub processes: usize,
    /// The number of CPU threads of all processes together.
    pub threads: usize,
    /// Ranks x threads, such as `4x2`, or `3x1-3` if the processes differ.
    pub layout: String,
    /// The seconds from the first event to the last.
    pub runtime: f64,
    /// What the bursts were clustered by.
    pub features: Features,
    /// If the trace lacks the counters, what to measure.
    pub missing: Option<String>,
    /// The radius of a neighbourhood, as a difference of natural logarithms.
    pub epsilon: f64,
    /// The bursts that make a neighbourhood dense.
    pub min_points: u64,
    /// The seconds below which a burst was left out.
    pub min_duration: f64,
    /// All bursts: the clusters, the noise and the short ones together.
    pub useful: Bursts,
    /// The share of the useful time that the clusters hold.
    pub clustered_share: f64,
    /// The clusters, the one with the most time first.
    pub clusters: Vec<Cluster>,
    /// The bursts that are like too few others.
    pub noise: Bursts,
    /// The bursts that were left out as too short.
    pub short: Bursts,
    /// 1 if all ranks go through the same clusters in the same order. `None` for one rank.
    pub sequence_score: Option<f64>,
    /// The main loop, if the clusters repeat.
    pub period: Option<Period>,
    /// Whether the trace has samples, so that a cluster can be folded.
    pub has_samples: bool,
    /// Doubts about the trace. They serialise as their messages.
    #[serde(serialize_with = "crate::warning::as_messages")]
    pub warnings: Vec<Warning>,
    /// A sample of the bursts, for a scatter plot.
    #[serde(skip)]
    pub dots: Vec<Dot>,
    /// The timelines of up to 64 threads.
    #[serde(skip)]
    pub lanes: Vec<Lane>,
}

/// Every burst of a trace with its cluster.
#[derive(Clone, Debug)]
pub struct Clustering {
    pub(crate) bursts: Arc<Stretches>,
    labels: Vec<Vec<Label>>,
    pub(crate) run: RunPhases,
}

/// One burst of a [`Clustering`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Burst {
    /// The rank of its process.
    pub rank: u32,
    /// The number of its thread in the process.
    pub thread: u32,
    /// When it runs, in the ticks of the trace's own clock.
    pub ticks: Range<u64>,
    /// Its cluster's id. `None` if it is noise or too short.
    pub cluster: Option<usize>,
}

impl Clustering {
    /// What the clusters add up to.
    pub fn summary(&self) -> &RunPhases {
        &self.run
    }

    /// The bursts, thread by thread in the order of time.
    pub fn bursts(&self) -> impl Iterator<Item = Burst> {
        let threads = self.bursts.threads.iter().zip(&self.labels);
        threads.flat_map(|(thread, labels)| {
            thread.iter().zip(labels).map(|(burst, &label)| Burst {
                rank: thread.rank,
                thread: thread.thread,
                ticks: burst.begin..burst.begin + burst.length,
                cluster: pictures::id_of(label),
            })
        })
    }

    /// The clustered bursts as regions named `Cluster N`, for [`pop_trace::convert`].
    pub fn marks(&self) -> Marks {
        let ids = self.run.clusters.iter().map(|it| it.id);
        let names = vec_of(ids.map(|id| format!("Cluster {id}")));
        let mut marks = Marks::default();
        for burst in self.bursts() {
            if let Some(id) = burst.cluster {
                marks.add(burst.rank, burst.thread, burst.ticks, &names[id - 1]);
            }
        }
        marks
    }

    pub(crate) fn cluster_of(&self, thread: usize, burst: usize) -> Option<usize> {
        pictures::id_of(self.labels[thread][burst])
    }

    pub(crate) fn new(
        input: &Path,
        bursts: Stretches,
        options: &PhaseOptions,
        loader: &Loader,
    ) -> Result<Self> {
        // Each burst has a label, and a master's a copy. The search for the loop lists one thread's.
        let counts = bursts.threads.iter().map(|it| it.count() as u64);
        let (count, most) = (counts.clone().sum::<u64>(), counts.max().unwrap_or(0));
        loader.afford(
            4 * count + 32 * most,
            format_args!("clustering {count} bursts"),
        )?;
        let space = Space::new(&bursts, options.features, options.min_duration);
        let no_counters = no_counters(&bursts);
        let lacks_counters = space.counted_share <= 0.5;
        if space.useful_ticks == 0.0 {
            return Err(ErrorKind::Trace.because("no CPU thread has any useful time in it"));
        } else if space.features == Features::Counters && space.counted_share == 0.0 {
            return Err(ErrorKind::BadQuery.because(no_counters));
        }
        let labels = Labels::find(&space, options);
        let ranks = vec_of(bursts.threads.chunk_by(|a, b| a.rank == b.rank));
        let processes = ranks.len();
        let summary = summarise(&space, &labels, processes);
        let warnings = vec_of(
            bursts
                .diagnostics
                .iter()
                .map(pop_trace::Diagnostic::warning),
        );
        let all = Sequence::of_masters(&space, &labels.of);
        let shares = summary.clusters.iter().map(|it| it.part.share);
        let run = RunPhases {
            input: input.display().to_string(),
            processes,
            threads: bursts.threads.len(),
            layout: crate::reduce::layout(ranks.iter().map(|threads| threads.len())),
            runtime: space.seconds((bursts.span.1 - bursts.span.0) as f64),
            features: space.features,
            missing: lacks_counters.then(|| no_counters.into()),
            epsilon: labels.radius,
            min_points: labels.min_points,
            min_duration: space.seconds(space.least_ticks as f64),
            clustered_share: shares.fold(0.0, |sum, share| sum + share),
            sequence_score: sequence::alignment_score(&all, &summary.clusters),
            period: sequence::period(&all, &summary.clusters, &space, &labels.of),
            has_samples: bursts.has_samples,
            dots: pictures::dots(&space, &labels.of, labels.clusters),
            lanes: pictures::lanes(&space, &labels.of),
            useful: summary.useful,
            clusters: summary.clusters,
            noise: summary.noise,
            short: summary.short,
            warnings,
        };
        bursts.check()?;
        Ok(Self {
            bursts: bursts.into(),
            labels: labels.of,
            run,
        })
    }
}

impl Loader {
    /// Clusters the computation bursts of a trace, or of an experiment directory's first trace.
    ///
    /// # Errors
    ///
    /// If there is no trace, it cannot be read or has no useful time, or an option is impossible.
    pub fn cluster(&self, path: impl AsRef<Path>, options: &PhaseOptions) -> Result<Clustering> {
        self.cluster_with(path.as_ref(), options, false)
    }

    pub(crate) fn cluster_with(
        &self,
        path: &Path,
        options: &PhaseOptions,
        with_samples: bool,
    ) -> Result<Clustering> {
        options.check()?;
        let file = first_trace(path)?;
        let bursts =
            self.read_trace(&file, |trace, options| bursts(trace, options, with_samples))?;
        Clustering::new(path, bursts, options, self).map_err(|error| error.at(path))
    }
}

/// What to measure if the bursts lack instructions and cycles.
pub(crate) fn no_counters(bursts: &Stretches) -> &'static str {
    match bursts.from_paraver {
        true => NO_EXTRAE_COUNTERS,
        false => NO_COUNTERS,
    }
}

pub(crate) fn first_trace(path: &Path) -> Result<std::path::PathBuf> {
    let input = Input::find(path)?;
    input.traces.first().cloned().ok_or_else(|| {
        let cause = format!(
            "a profile has no time axis; this needs {}",
            input.missing_trace()
        );
        ErrorKind::BadQuery.because(cause).at(path)
    })
}
