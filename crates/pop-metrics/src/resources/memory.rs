//! Why the IPC may be low: the bandwidth of memory, the use of cache lines, and remote accesses.

use compile_once::{distinct, vec_of};
use cube_io::{MetricId, Sensor, SensorKind};
use serde::Serialize;

use super::sensors::Reading;
use super::{Resources, Selection};
use crate::error::Result;
use crate::model::{Key, Known, Metrics};
use crate::reduce::{Counts, Part, Reducer, is_counter};

const CACHE_LINE: f64 = 64.0;

/// The best first.
pub(crate) const LAST_CACHE_MISSES: &[&str] = &[
    "PAPI_L3_TCM",
    "PAPI_L3_DCM",
    "LLC-load-misses",
    "cache-misses",
];

/// The accesses that add up to those of the first cache, and the misses of just those. The best first.
const FIRST_CACHE: [(&[&str], &str); 6] = [
    (&["PAPI_L1_DCA"], "PAPI_L1_DCM"),
    (&["PAPI_LST_INS"], "PAPI_L1_DCM"),
    (&["PAPI_LD_INS", "PAPI_SR_INS"], "PAPI_L1_DCM"),
    (&["PAPI_LD_INS"], "PAPI_L1_LDM"),
    (&["L1-dcache-loads"], "L1-dcache-load-misses"),
    (&["PAPI_L1_TCA"], "PAPI_L1_TCM"),
];

/// How the events of Intel and AMD tell a local access from a remote one.
const LOCAL_AND_REMOTE: [[&str; 2]; 3] = [["LOCAL", "REMOTE"], ["LCL", "RMT"], ["NEAR", "FAR"]];

/// What a memory bandwidth comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Traffic {
    /// What was counted.
    pub source: TrafficSource,
    /// The counters.
    pub counters: Vec<String>,
    /// The nodes that the bandwidth is the mean of.
    pub nodes: usize,
}

/// What was counted for a memory bandwidth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TrafficSource {
    /// The reads and writes of the memory controllers, whichever program caused them.
    MemoryControllers,
    /// Only their reads, or only their writes: a lower estimate.
    ReadsOrWrites,
    /// The misses of the last cache, which often lack prefetches and writes: a lower estimate.
    CacheMisses,
}

/// The counters of threads that these metrics are made of.
#[derive(Default)]
pub(crate) struct MemoryCounters {
    /// Its accesses, and their misses.
    pub first_cache: Option<(Vec<MetricId>, MetricId)>,
    /// Its misses.
    pub last_cache: Option<MetricId>,
    /// The local and the remote accesses to memory.
    pub sides: Option<[MetricId; 2]>,
}

impl MemoryCounters {
    pub fn find(reducer: &Reducer) -> Self {
        let definitions = reducer.definitions();
        let counters = vec_of(
            definitions
                .metric_ids()
                .filter(|&id| is_counter(&definitions[id])),
        );
        let named = |name: &str| {
            let is_named = |id: &MetricId| {
                let own = definitions[*id].name.trim_start_matches("perf::");
                (own.strip_suffix(":u").unwrap_or(own)).eq_ignore_ascii_case(name)
            };
            counters.iter().copied().find(is_named)
        };
        let last_cache = LAST_CACHE_MISSES.iter().find_map(|name| named(name));
        let first_cache = FIRST_CACHE.iter().find_map(|(accesses, misses)| {
            let accesses: Option<Vec<_>> = accesses.iter().map(|name| named(name)).collect();
            accesses.zip(named(misses))
        });
        let sides = counters.iter().find_map(|&local| {
            let name = definitions[local].name.to_ascii_uppercase();
            let is_of_memory = name.contains("DRAM") || name.contains("MEM_IO");
            let mut pairs = LOCAL_AND_REMOTE
                .iter()
                .filter(|it| is_of_memory && name.contains(it[0]));
            let other = name.trim_start_matches("PERF::").trim_end_matches(":U");
            Some([
                local,
                pairs.find_map(|it| named(&other.replace(it[0], it[1])))?,
            ])
        });
        Self {
            first_cache,
            last_cache,
            sides,
        }
    }
}

type Counted = Result<f64, String>;

fn known(value: &Counted) -> Known<'_> {
    Known(
        value
            .as_ref()
            .copied()
            .map_err(|reason| reason.as_str().into()),
    )
}

pub(super) fn add(
    focus: &Selection,
    readings: &[Reading],
    runtime: Known,
    metrics: &mut Metrics,
    found: &mut Resources,
) -> Result<()> {
    let reducer = focus.reducer;
    let MemoryCounters {
        first_cache: first,
        last_cache: last,
        sides,
    } = MemoryCounters::find(reducer);
    let mut wanted = vec_of(last.into_iter().chain(sides.into_iter().flatten()));
    wanted.extend(
        first
            .iter()
            .flat_map(|(accesses, misses)| accesses.iter().chain([misses])),
    );
    let mut useful = vec_of(focus.terms.iter().copied().filter(|_| !wanted.is_empty()));
    useful.retain(|term| reducer.paths[term.counts_as].class.is_useful());
    let counts = reducer.path_counts(&wanted, focus.team)?.of(&useful);

    let traffic = [
        of_controllers(readings),
        last.map(|id| of_misses(focus, &counts, id)),
    ];
    if let Some((bytes, traffic)) = traffic.into_iter().flatten().min_by_key(|it| it.0.is_err()) {
        let bandwidth = known(&bytes) / Known::new(traffic.nodes as f64) / runtime;
        let share = |peak| (Key::MemoryBandwidthShare, bandwidth / Known::new(peak));
        metrics.set([(Key::MemoryBandwidth, bandwidth)]);
        metrics.set(focus.query.peak_bandwidth.map(share));
        found.memory_traffic = bandwidth.0.is_ok().then_some(traffic);
    }
    if let Some((accesses, misses)) = first {
        let ratio: Counted = accesses.iter().map(|&id| counts.ratio(id, misses)).sum();
        let ratio = known(&ratio).positive("no access to the cache was counted");
        metrics.set([(Key::AccessesPerL1Miss, ratio)]);
    }
    if let Some([local, remote]) = sides {
        // Either may have counted nothing, and the other is then the divisor.
        let share = (counts
            .ratio(remote, local)
            .map(|ratio| ratio / (1.0 + ratio)))
        .or_else(|_| counts.ratio(local, remote).map(|ratio| 1.0 / (1.0 + ratio)));
        metrics.set([(Key::RemoteAccessShare, known(&share))]);
        let accesses: Counted = [local, remote]
            .map(|id| counts.at_full_time(id))
            .into_iter()
            .sum();
        let seconds = focus.sums.total(focus.team, Part::USEFUL);
        found.access_rate = accesses.ok().map(|accesses| accesses / seconds);
    }
    Ok(())
}

/// The bytes of all nodes that have such counters.
fn of_controllers(readings: &[Reading]) -> Option<(Counted, Traffic)> {
    let counts = |reading: &Reading, masks: &[&str]| {
        (Sensor::words(&reading.name).iter()).any(|word| masks.contains(&word.as_str()))
    };
    let mut all = vec_of(
        readings
            .iter()
            .filter(|it| it.kind == SensorKind::MemoryTraffic),
    );
    let has = |masks: &[&str]| all.iter().any(|it| counts(it, masks));
    let (has_both, has_sum) = (has(&["rd", "read"]) && has(&["wr", "write"]), has(&["all"]));
    all.retain(|it| counts(it, &["all"]) == (has_sum && !has_both));
    let names = distinct(all.iter().map(|it| it.name.clone()));
    let traffic = Traffic {
        source: match has_both || has_sum {
            true => TrafficSource::MemoryControllers,
            false => TrafficSource::ReadsOrWrites,
        },
        counters: names.into_iter().collect(),
        nodes: all.chunk_by(|a, b| a.node == b.node).count(),
    };
    let bytes = match all.iter().map(|it| it.amount.clone()).sum() {
        Ok(0.0) => Err("the memory controllers counted nothing in the focus".into()),
        bytes => bytes,
    };
    (!all.is_empty()).then_some((bytes, traffic))
}

fn of_misses(focus: &Selection, counts: &Counts, misses: MetricId) -> (Counted, Traffic) {
    let name = &focus.reducer.definitions()[misses].name;
    let bytes = counts
        .at_full_time(misses)
        .and_then(|count| match count > 0.0 {
            true => Ok(count * CACHE_LINE),
            false => Err(format!("{name} counted nothing")),
        });
    let traffic = Traffic {
        source: TrafficSource::CacheMisses,
        counters: vec![name.clone()],
        nodes: focus.distinct_nodes().len(),
    };
    (bytes, traffic)
}
