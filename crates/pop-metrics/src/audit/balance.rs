//! Who has more work than the others, and in which code.

use compile_once::{SortedMap, vec_of};
use cube_io::{RegionClass, Scope};
use serde::Serialize;

use super::over_time::LoadOverTime;
use super::part::Part;
use super::spread::Spread;
use super::view::{Code, View, largest, mean, ratio};
use crate::error::Result;
use crate::model::{ProcessTimes, RunTimes};
use crate::query::Ideal;
use crate::reduce::Term;

const EXAMINED_REGIONS: usize = 24;
const LISTED_REGIONS: usize = 8;

/// The load balance of one run. Times are in seconds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Balance {
    /// Each rank.
    pub ranks: Vec<RankLoad>,
    /// Their working times.
    pub across_ranks: Spread,
    /// Their instructions, if counted.
    pub instructions: Option<Spread>,
    /// Their IPC, if counted.
    pub ipc: Option<Spread>,
    /// For each thread number, its useful time averaged over the ranks that have it.
    pub threads: Vec<f64>,
    /// Each node, with the mean working time of its ranks.
    pub nodes: Vec<(String, f64)>,
    /// Those times, by their places in `nodes`.
    pub across_nodes: Spread,
    /// The regions that are most uneven.
    pub regions: Vec<RegionBalance>,
    /// How the load changes during the run.
    pub over_time: Part<LoadOverTime>,
}

/// Where one rank's time goes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RankLoad {
    /// The rank.
    pub rank: u64,
    /// Its working time: its master's serial computation and time in parallel regions, without
    /// MPI. Where threads work outside parallel regions, its busiest thread's useful time.
    pub working: f64,
    /// The part of that in parallel regions.
    pub parallel: f64,
    /// Its master's time in MPI.
    pub mpi: f64,
    /// The useful instructions of all its threads, if counted.
    pub instructions: Option<f64>,
    /// Those per useful cycle.
    pub ipc: Option<f64>,
}

/// How the useful time in one region's own code is spread.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RegionBalance {
    /// The region.
    #[serde(flatten)]
    pub code: Code,
    /// The time of each rank's busiest thread.
    pub across_ranks: Spread,
    /// How much longer a rank's busiest thread takes than its mean one, on average. None for
    /// code that only masters run.
    pub within_ranks: Option<f64>,
    /// The mean instructions of a rank over the most.
    pub instruction_balance: Option<f64>,
    /// The IPC of the ranks that run it.
    pub ipc: Option<Spread>,
}

impl RankLoad {
    fn of(process: &ProcessTimes, run: &RunTimes) -> Self {
        let split = process.serial_useful.zip(process.in_parallel);
        let (serial, parallel) = match split.filter(|_| run.gaps.parallel_regions.is_none()) {
            Some((serial, parallel)) => {
                (serial, (parallel - process.mpi_in_parallel.total).max(0.0))
            }
            None => (busiest_thread(process), 0.0),
        };
        let counters = || process.threads.iter().map(|thread| thread.counters);
        let [instructions, cycles]: [Option<f64>; 2] = [
            counters().map(|it| Some(it.instructions? as f64)).sum(),
            counters().map(|it| Some(it.cycles? as f64)).sum(),
        ];
        let [no_instructions, no_cycles, _] = &run.gaps.counters;
        let instructions = instructions.filter(|_| no_instructions.is_none());
        let cycles = cycles.filter(|_| no_cycles.is_none());
        Self {
            rank: process.rank,
            working: serial + parallel,
            parallel,
            mpi: process.mpi.map_or(0.0, |mpi| mpi.total),
            instructions,
            ipc: instructions.and_then(|it| ratio(it, cycles?)),
        }
    }
}

fn loads(run: &RunTimes) -> Vec<RankLoad> {
    vec_of(run.processes.iter().map(|it| RankLoad::of(it, run)))
}

fn busiest_thread(process: &ProcessTimes) -> f64 {
    let useful = process.threads.iter().map(|it| it.useful);
    useful.fold(0.0, f64::max)
}

/// The spread over the ranks that have a value, if any is above zero.
fn spread(ranks: &[RankLoad], value: fn(&RankLoad) -> Option<f64>) -> Option<Spread> {
    let values = ranks.iter().filter_map(|it| Some((it.rank, value(it)?)));
    Some(Spread::of(values)).filter(|spread| spread.max > 0.0)
}

impl Balance {
    pub(super) fn of(view: &View, over_time: Part<LoadOverTime>) -> Result<Part<Self>> {
        let run = times_in(view, &view.terms)?;
        if let Some(reason) = &run.gaps.single_threads {
            return Ok(Part::unavailable(reason));
        } else if view.threads.len() == 1 {
            let reason = "the run has a single thread; measure a parallel run";
            return Ok(Part::unavailable(reason));
        }
        let ranks = loads(&run);
        let definitions = view.definitions();
        let mut by_node = SortedMap::<_, Vec<f64>>::new();
        for (master, rank) in view.team.masters().zip(&ranks) {
            let node = definitions[definitions.locations[master].group].node;
            by_node.entry(node.index()).or_default().push(rank.working);
        }
        let nodes = vec_of(
            (by_node.into_iter())
                .map(|(node, times)| (definitions.system_nodes[node].name.clone(), mean(times))),
        );
        let mut by_thread: Vec<Vec<f64>> = Vec::new();
        let processes = run.processes.iter();
        for (number, thread) in processes.flat_map(|it| it.threads.iter().enumerate()) {
            by_thread.resize(by_thread.len().max(number + 1), Vec::new());
            by_thread[number].push(thread.useful);
        }
        Ok(Part::known(Self {
            across_ranks: Spread::of(ranks.iter().map(|it| (it.rank, it.working))),
            instructions: spread(&ranks, |it| it.instructions),
            ipc: spread(&ranks, |it| it.ipc),
            ranks,
            threads: vec_of(by_thread.into_iter().map(mean)),
            across_nodes: Spread::of((0..).zip(nodes.iter().map(|node| node.1))),
            nodes,
            regions: uneven_regions(view)?,
            over_time,
        }))
    }
}

fn times_in(view: &View, terms: &[Term]) -> Result<RunTimes> {
    let sums = view.reducer.sums(terms, Ideal::Replay)?;
    view.reducer.times(&sums, &view.team, Ideal::Replay, false)
}

fn uneven_regions(view: &View) -> Result<Vec<RegionBalance>> {
    // The longest time of any thread also finds what only one rank of thousands runs.
    let longest = |row: &[f64]| view.threads.iter().map(|&it| row[it]).fold(0.0, f64::max);
    let reducer = view.reducer;
    let on_any = reducer.per_path(reducer.time()?, Scope::Exclusive, longest)?;
    let mut in_focus = vec![0.0; on_any.len()];
    for path in view.terms.iter().map(|term| term.counts_as.index()) {
        in_focus[path] = on_any[path];
    }
    let bounds = view.by_region(&view.only(RegionClass::is_useful, in_focus));
    let regions_of_paths = view.regions_of_paths();
    let mut regions = Vec::new();
    for region in largest(&bounds, EXAMINED_REGIONS) {
        let is_own = |term: &Term| regions_of_paths[term.counts_as.index()] == region;
        let terms = vec_of(view.terms.iter().copied().filter(is_own));
        let run = times_in(view, &terms)?;
        let (processes, ranks) = (&run.processes, loads(&run));
        let mut workers = processes.iter().flat_map(|it| &it.threads[1..]);
        let is_shared = workers.any(|it| it.useful > 1e-9);
        let excess =
            |it: &ProcessTimes| busiest_thread(it) - mean(it.threads.iter().map(|it| it.useful));
        // A rank that only passes through has an IPC that means nothing.
        let longest = ranks.iter().map(|it| it.working).fold(0.0, f64::max);
        let mut main_ranks = ranks.clone();
        main_ranks.retain(|it| it.working > longest / 10.0);
        regions.push(RegionBalance {
            code: view.region(region),
            across_ranks: Spread::of(processes.iter().map(|it| (it.rank, busiest_thread(it)))),
            within_ranks: is_shared.then(|| mean(processes.iter().map(excess))),
            instruction_balance: spread(&ranks, |it| it.instructions).map(|it| it.balance),
            ipc: spread(&main_ranks, |it| it.ipc),
        });
    }
    let loss = |it: &RegionBalance| {
        it.across_ranks.max - it.across_ranks.mean + it.within_ranks.unwrap_or(0.0)
    };
    let losses = vec_of(regions.iter().map(loss));
    let least = regions.iter().map(|it| it.across_ranks.max).sum::<f64>() / 1000.0;
    let listed = largest(&losses, LISTED_REGIONS).into_iter();
    let listed = listed.filter(|&it| losses[it] > least);
    Ok(vec_of(listed.map(|place| regions[place].clone())))
}
