//! The metrics of a profile that the models read.

use compile_once::vec_of;
use cube_io::{Definitions, HardwareEvent, Metric, MetricId};

use crate::model::Counter;
use crate::query::Ideal;

/// The wait states that Cube's Advisor takes to remain on an ideal network.
const MEASURED_WAITS: &[&str] = &[
    "mpi_latesender",
    "mpi_latereceiver",
    "mpi_earlyreduce",
    "mpi_earlyscan",
    "mpi_latebroadcast",
    "mpi_wait_nxn",
    "mpi_barrier_wait",
    "mpi_finalize_wait",
];
/// Metrics that only the analysis of a trace without MPI gives.
const THREAD_WAITS: &[&str] = &[
    "omp_ibarrier_wait",
    "pthread_lock_contention_mutex_lock",
    "critical_path",
];

#[derive(Debug)]
pub(crate) struct Wanted {
    pub time: Option<MetricId>,
    pub visits: Option<MetricId>,
    /// The part of a post-processed `time` in which workers idle.
    pub idle: Option<MetricId>,
    /// The part of a parallel region's time that forks and joins it.
    pub management: Option<MetricId>,
    /// In a condensed profile, how many threads a location stands for.
    pub threads: Option<MetricId>,
    pub longest_visit: Option<MetricId>,
    /// In the order of `Counter::ALL`, without those that are wrong or unread in some useful time.
    pub counters: [Option<MetricId>; 3],
    /// Whether the profile comes from a trace.
    pub is_analysis: bool,
    /// Whether `time` is split into a tree of metrics, as for Cube's GUI.
    pub is_post_processed: bool,
    measured_waits: Vec<MetricId>,
    replay_waits: Option<MetricId>,
    dimemas_waits: Option<MetricId>,
    /// The waits of a replay in which parallel regions keep their length, if that is another one.
    pub waits_between_teams: Option<MetricId>,
    /// The time in MPI calls of which the trace does not say whom they waited for.
    pub unrecorded: Option<MetricId>,
}

impl Wanted {
    pub fn find(definitions: &Definitions) -> Self {
        let is_on = |&id: &MetricId| {
            let mut lineage = std::iter::successors(Some(id), |&metric| definitions[metric].parent);
            !lineage.any(|metric| definitions[metric].is_void())
        };
        let named = |name: &str| definitions.find_metric(name).filter(is_on);
        let ids = vec_of(definitions.metric_ids().filter(is_on));
        let in_any_case = |name: &&str| {
            let is_named = |id: &MetricId| definitions[*id].name.eq_ignore_ascii_case(name);
            ids.iter().copied().find(is_named)
        };
        let any_of = |names: &[&str]| names.iter().find_map(in_any_case);
        let counter = |counter: Counter| {
            let names = ids.iter().map(|&id| definitions[id].name.as_str());
            counter.event().find(names).map(|position| ids[position])
        };
        let measured_waits = vec_of(MEASURED_WAITS.iter().filter_map(|name| named(name)));
        let is_analysis =
            !measured_waits.is_empty() || THREAD_WAITS.iter().any(|name| named(name).is_some());
        let is_post_processed = named("execution").is_some();
        Self {
            time: named("time").or_else(|| any_of(&["time", "met_time"])),
            visits: named("visits").or_else(|| any_of(&["visits", "met_visits", "calls"])),
            idle: named("omp_idle_threads"),
            // Scalasca 1 made one up for plain profiles, from all of a parallel region's own time.
            management: named("omp_management").filter(|_| is_analysis || !is_post_processed),
            threads: named("num_threads"),
            longest_visit: named("max_time"),
            counters: Counter::ALL.map(counter),
            is_analysis,
            is_post_processed,
            measured_waits,
            replay_waits: named("ideal_wait_replay"),
            dimemas_waits: named("ideal_wait_dimemas"),
            waits_between_teams: named("ideal_wait_between_teams"),
            unrecorded: named("mpi_unrecorded"),
        }
    }

    /// The metrics whose sum is the waiting on an ideal network. None if it is not known.
    pub fn waits(&self, ideal: Ideal) -> &[MetricId] {
        match ideal {
            Ideal::Waits => &self.measured_waits,
            Ideal::Replay => self.replay_waits.as_slice(),
            Ideal::Dimemas => self.dimemas_waits.as_slice(),
        }
    }

    pub fn default_ideal(&self) -> Ideal {
        self.replay_waits.map_or(Ideal::Waits, |_| Ideal::Replay)
    }
}

/// Whether a metric is a hardware counter.
pub(crate) fn is_counter(metric: &Metric) -> bool {
    let looks_so = metric.unit == "#" || HardwareEvent::of(&metric.name) != HardwareEvent::Other;
    looks_so
        && metric.data_type.is_summed_number()
        && !metric.kind.is_derived()
        && !metric.is_void()
}
