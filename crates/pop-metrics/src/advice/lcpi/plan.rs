//! The counter runs that are still needed.

use compile_once::vec_of;
use serde::Serialize;

use super::formulas::{self, INSTRUCTIONS};
use super::{Category, counts};
use crate::SCHEMA;
use crate::measurement::Measurement;
use crate::model::Key;
use crate::query::Query;
use crate::resources::MemoryCounters;

/// PAPI has no presets for local and remote accesses to memory. These are libpfm's names.
const NUMA_EVENTS: [(&str, &str, [&str; 2]); 3] = [
    (
        "Intel Xeon since Skylake",
        "MEM_LOAD_L3_MISS_RETIRED",
        ["LOCAL_DRAM", "REMOTE_DRAM"],
    ),
    (
        "AMD Zen 3",
        "ANY_DATA_CACHE_FILLS_FROM_SYSTEM",
        ["MEM_IO_LCL", "MEM_IO_RMT"],
    ),
    (
        "AMD Zen 4",
        "ANY_DATA_CACHE_FILLS_FROM_SYSTEM",
        ["DRAM_IO_NEAR", "DRAM_IO_FAR"],
    ),
];

/// The runs to measure so that every [`Category`] is available.
///
/// ```
/// let plan = pop_metrics::CounterPlan::new(None, 4);
/// assert_eq!(plan.runs[0].counters[..2], ["PAPI_TOT_INS", "PAPI_TOT_CYC"]);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CounterPlan {
    /// The version of the serialised form.
    pub schema: u32,
    /// The counters that were measured already.
    pub measured: Vec<String>,
    /// The runs that are still needed.
    pub runs: Vec<CounterRun>,
    /// The further runs that the metrics of memory need.
    pub memory_runs: Vec<MemoryRun>,
}

/// A run for metrics of memory.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MemoryRun {
    /// The metrics that it is for.
    pub metrics: Vec<Key>,
    /// The processors that have its counters, if only some do.
    pub processor: Option<String>,
    /// What to count.
    #[serde(flatten)]
    pub run: CounterRun,
}

/// One run of a [`CounterPlan`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CounterRun {
    /// PAPI's names. Each run counts instructions too, to show whether the runs agree.
    pub counters: Vec<String>,
    /// Score-P's environment variables for it, each as `NAME=VALUE`. None if Extrae made the
    /// measurement.
    pub settings: Vec<String>,
    /// In that case, the counter set for `extrae.xml`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extrae_set: Option<String>,
}

impl CounterPlan {
    /// Plans runs of at most `per_run` counters, but at least two, for what `measured` lacks.
    pub fn new(measured: Option<&Measurement>, per_run: usize) -> Self {
        let present = measured.map_or_else(Default::default, |run| counts::present(run.reducer()));
        let mut wanted: Vec<&str> = Vec::new();
        let mut promised = present.clone();
        for &category in Category::ALL {
            let names = formulas::wanted(category, &promised);
            promised.extend(names.iter().map(|&name| (name.into(), 0.0)));
            wanted.extend(names);
        }
        let room = per_run.max(2) - 1;
        let mut groups: Vec<&[&str]> = wanted.chunks(room).collect();
        if groups.is_empty() && !present.contains_key(INSTRUCTIONS) {
            groups.push(&[]);
        }
        let is_extrae = measured.is_some_and(|run| run.reducer().paths.from_paraver);
        let run = |group: &[&str]| {
            let counters = [&[INSTRUCTIONS], group].concat();
            // The name differs for each set, so that a later plan does not overwrite this one.
            let last = counters[counters.len() - 1].trim_start_matches("PAPI_");
            let last = last.rsplit(':').next().unwrap_or(last);
            let (last, list) = (last.to_lowercase(), counters.join(","));
            let set = format!(r#"<set enabled="yes" domain="all">{list}</set>"#);
            let settings = vec![
                "SCOREP_ENABLE_PROFILING=true".into(),
                "SCOREP_ENABLE_TRACING=false".into(),
                format!("SCOREP_EXPERIMENT_DIRECTORY=scorep_lcpi_{last}"),
                format!("SCOREP_METRIC_PAPI={list}"),
            ];
            CounterRun {
                settings: if is_extrae { Vec::new() } else { settings },
                extrae_set: is_extrae.then_some(set),
                counters: vec_of(counters.into_iter().map(Into::into)),
            }
        };
        let has = measured
            .map(|run| MemoryCounters::find(run.reducer()))
            .unwrap_or_default();
        let whole = measured.and_then(|run| run.assess(&Query::default()).ok());
        let has_bandwidth = has.last_cache.is_some()
            || whole.is_some_and(|it| it.resources.memory_traffic.is_some());
        let mut presets = Vec::new();
        if has.first_cache.is_none() {
            presets
                .extend(["PAPI_L1_DCA", "PAPI_L1_DCM"].map(|name| (name, Key::AccessesPerL1Miss)));
        }
        presets.extend((!has_bandwidth).then_some(("PAPI_L3_TCM", Key::MemoryBandwidth)));
        presets.retain(|(name, _)| !promised.contains_key(*name));
        let of_presets = presets.chunks(room).map(|group| {
            let (names, mut metrics): (Vec<_>, Vec<_>) = group.iter().copied().unzip();
            metrics.dedup();
            MemoryRun {
                metrics,
                processor: None,
                run: run(&names),
            }
        });
        let mut memory_runs = vec_of(of_presets);
        for (processor, event, masks) in NUMA_EVENTS.into_iter().filter(|_| has.sides.is_none()) {
            let names = masks.map(|mask| format!("{event}:{mask}"));
            memory_runs.extend(
                names
                    .each_ref()
                    .map(String::as_str)
                    .chunks(room)
                    .map(|group| MemoryRun {
                        metrics: vec![Key::RemoteAccessShare],
                        processor: Some(processor.into()),
                        run: run(group),
                    }),
            );
        }
        Self {
            schema: SCHEMA,
            memory_runs,
            measured: present.into_keys().collect(),
            runs: vec_of(groups.into_iter().map(run)),
        }
    }
}
