//! How fast the computation itself runs.

use compile_once::{Order, vec_of};
use cube_io::{HardwareEvent, MetricId};
use serde::Serialize;

use super::over_time::Bursts;
use super::part::Part;
use super::view::{Code, View, largest, ratio};
use crate::assessment::Assessment;
use crate::error::Result;
use crate::model::Key;
use crate::reduce::{Counts, Term, is_counter};
use crate::resources::LAST_CACHE_MISSES;

const HOT_REGIONS: usize = 10;
const CACHE_LINE: f64 = 64.0;

/// A cache, with the counters that tell its misses and those that tell its accesses, best first.
type Cache = (
    &'static str,
    &'static [&'static str],
    &'static [&'static str],
);
const CACHES: [Cache; 3] = [
    (
        "L1",
        &["PAPI_L1_DCM", "L1-dcache-load-misses"],
        &["PAPI_L1_DCA", "PAPI_LST_INS", "L1-dcache-loads"],
    ),
    (
        "L2",
        &["PAPI_L2_DCM", "PAPI_L2_TCM"],
        &["PAPI_L2_DCA", "PAPI_L2_TCA", "PAPI_L1_DCM", "PAPI_L1_TCM"],
    ),
    (
        "L3",
        LAST_CACHE_MISSES,
        &[
            "PAPI_L3_TCA",
            "PAPI_L3_DCA",
            "LLC-loads",
            "cache-references",
            "PAPI_L2_TCM",
            "PAPI_L2_DCM",
        ],
    ),
];

/// The serial performance. Lists by run are in the order of the series.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Serial {
    /// The regions with most useful time in the largest run.
    pub regions: Vec<HotRegion>,
    /// The lengths of the computations of the largest run.
    pub bursts: Part<Bursts>,
    /// Each cache whose misses were counted.
    pub caches: Part<Vec<CacheMisses>>,
    /// By run, a cache line of 64 bytes for each miss of the last cache, per second of runtime.
    pub memory_bandwidth: Vec<Option<f64>>,
}

/// A region's own code, summed over all threads.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct HotRegion {
    /// The region.
    #[serde(flatten)]
    pub code: Code,
    /// Its useful time in the largest run, in seconds.
    pub time: f64,
    /// That as a share of all useful time.
    pub share: f64,
    /// Its instructions in the largest run.
    pub instructions: Option<f64>,
    /// Its instructions per cycle, by run.
    pub ipc: Vec<Option<f64>>,
}

/// The misses of one cache during useful time.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CacheMisses {
    /// `L1`, `L2` or `L3`.
    pub cache: String,
    /// The counter of its misses.
    pub misses: String,
    /// The counter that is taken for its accesses.
    pub accesses: Option<String>,
    /// Misses over accesses, by run.
    pub miss_ratio: Vec<Option<f64>>,
    /// Misses per thousand instructions, by run.
    pub per_thousand_instructions: Vec<Option<f64>>,
    /// Misses per second of useful time, by run.
    pub per_second: Vec<Option<f64>>,
}

impl Serial {
    pub(super) fn of(views: &[View], runs: &[Assessment], bursts: Part<Bursts>) -> Result<Self> {
        let (mut caches, mut memory_bandwidth) = (Vec::new(), vec![None; runs.len()]);
        let counts: Vec<_> = Result::from_iter(views.iter().map(useful_counts))?;
        let by_run = |value: &dyn Fn(usize) -> Option<f64>| (0..runs.len()).map(value).collect();
        for (cache, misses, accesses) in CACHES {
            let Some((name, misses)) = first_counted(views, &counts, misses) else {
                continue;
            };
            let (below, accesses) = first_counted(views, &counts, accesses).unzip();
            let per_event = |run: usize, event| counts[run].ratio(misses[run]?, event?).ok();
            let per_second = |run: usize, time: Key| {
                let misses = counts[run].at_full_time(misses[run]?).ok()?;
                ratio(misses, runs[run].metrics.get(time)?)
            };
            if cache == "L3" {
                memory_bandwidth = by_run(&|run| Some(CACHE_LINE * per_second(run, Key::Runtime)?));
            }
            let instructions = |run: usize| views[run].reducer.counters.model[0];
            caches.push(CacheMisses {
                cache: cache.into(),
                misses: name.into(),
                accesses: below.map(Into::into),
                miss_ratio: by_run(&|run| per_event(run, accesses.as_ref()?[run])),
                per_thousand_instructions: by_run(&|run| {
                    Some(1000.0 * per_event(run, instructions(run))?)
                }),
                per_second: by_run(&|run| per_second(run, Key::UsefulTime)),
            });
        }
        let no_caches = "no cache misses were counted; add a run with the counters \
                         PAPI_L1_DCM, PAPI_L2_DCM and PAPI_L3_TCM";
        Ok(Self {
            regions: hot_regions(views)?,
            bursts,
            caches: Part::or(Some(caches).filter(|it| !it.is_empty()), no_caches),
            memory_bandwidth,
        })
    }
}

fn counter(view: &View, name: &str) -> Option<MetricId> {
    let mut metrics = view.metrics(&[name]).into_iter();
    metrics.find(|&metric| is_counter(&view.definitions()[metric]))
}

fn useful_terms<'a>(view: &'a View) -> impl Iterator<Item = Term> + 'a {
    let terms = view.terms.iter().copied();
    terms.filter(|term| view.class(term.counts_as.index()).is_useful())
}

/// The counts of the caches and the instructions during useful time.
fn useful_counts<'a>(view: &'a View) -> Result<Counts<'a>> {
    let names = CACHES
        .iter()
        .flat_map(|cache| cache.1.iter().chain(cache.2));
    let mut counters = vec_of(names.filter_map(|name| counter(view, name)));
    if !counters.is_empty() {
        counters.extend(view.reducer.counters.model[0]);
    }
    counters.order();
    counters.dedup();
    let counts = view.reducer.path_counts(&counters, &view.team)?;
    Ok(counts.of(&vec_of(useful_terms(view))))
}

/// The first of these counters that any run has counts of, with its metric in the runs that do.
fn first_counted(
    views: &[View],
    counts: &[Counts],
    names: &[&'static str],
) -> Option<(&'static str, Vec<Option<MetricId>>)> {
    names.iter().find_map(|&name| {
        let counted = |(view, counts): (&View, &Counts)| {
            counter(view, name).filter(|&id| counts.measured(id).is_ok_and(|count| count > 0.0))
        };
        let metrics = vec_of(views.iter().zip(counts).map(counted));
        let is_counted = metrics.iter().any(Option::is_some);
        is_counted.then_some((name, metrics))
    })
}

fn hot_regions(views: &[View]) -> Result<Vec<HotRegion>> {
    let Some(last) = views.last() else {
        return Ok(Vec::new());
    };
    let times = last.by_region(&last.useful_times()?);
    let whole: f64 = times.iter().sum();
    let new = |region: usize| HotRegion {
        code: last.region(region),
        time: times[region],
        share: times[region] / whole,
        instructions: None,
        ipc: Vec::new(),
    };
    let mut regions = vec_of(largest(&times, HOT_REGIONS).into_iter().map(new));
    for view in views {
        let [instructions, cycles, _] = view.reducer.counters.model;
        let counters = vec_of(instructions.into_iter().chain(cycles));
        let counts = view.reducer.path_counts(&counters, &view.team)?;
        let codes = vec_of((0..view.definitions().regions.len()).map(|it| view.region(it)));
        for hot in &mut regions {
            let is_hot = |term: &Term| {
                let code = &codes[view.definitions()[term.counts_as].region.index()];
                (&code.name, &code.file) == (&hot.code.name, &hot.code.file)
            };
            let counts = counts.of(&vec_of(useful_terms(view).filter(is_hot)));
            let total = instructions.and_then(|id| counts.total(id).ok());
            let ipc = (instructions.zip(cycles)).and_then(|(a, b)| counts.ratio(a, b).ok());
            hot.instructions = total.filter(|&count| count > 0.0);
            (hot.ipc).push(ipc.filter(|&ipc| ipc > 0.0 && ipc <= HardwareEvent::HIGHEST_IPC));
        }
    }
    Ok(regions)
}
