//! What each call path of a focus costs, and how evenly: all that the rules look at.

use compile_once::vec_of;
use cube_io::{CnodeId, Definitions, MetricId, Row, Scope};

use crate::assessment::Assessment;
use crate::error::Result;
use crate::measurement::Measurement;
use crate::model::{Counter, Key, Model};
use crate::query::Query;
use crate::reduce::{Part, Path, Process, Reducer, Sums, Team, Term};

/// A focus of one run.
pub(super) struct Survey<'a> {
    pub measurement: &'a Measurement,
    pub reducer: &'a Reducer,
    pub query: Query,
    pub team: Team,
    /// The efficiency table whose loss the findings split.
    pub table: Assessment,
    /// The call paths of the focus, parents first.
    pub paths: Vec<CnodeId>,
    pub runtime: f64,
    /// The table's runtime on an ideal network, if the waits are known.
    pub ideal_runtime: Option<f64>,
    /// What that network would save, in parallel regions too.
    pub network_time: Option<f64>,
    /// The mean useful time of a thread.
    pub useful: f64,
    pub counts_as_work: Work,
    /// The work of a process: its mean, and its largest value.
    pub work: f64,
    pub most_work: f64,
    /// The longest time that a master spends in MPI.
    pub most_in_mpi: f64,
    /// Whether threads work outside parallel regions, as POSIX threads do.
    pub has_free_threads: bool,
    in_focus: Vec<bool>,
    costs: Vec<Cost>,
}

/// What a model takes for the work of a process, when it compares processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Work {
    Useful,
    /// The master's useful time, and all its time in parallel regions.
    UsefulOrInTeam,
    OutsideMpi,
}

/// The own time of one call path. Means over processes are weighted by their threads, so that
/// each is a part of the runtime. The busiest process is the one with the most work.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    /// The mean over all threads.
    pub per_thread: f64,
    /// The master threads' mean, least and most, and the busiest process's.
    pub per_master: f64,
    pub least_master: f64,
    pub most_master: f64,
    pub busiest_master: f64,
    /// The mean over processes of the longest thread's time less the mean thread's.
    pub thread_excess: f64,
    /// How long it keeps a process busy: the mean, the most, and on the busiest process.
    pub per_process: f64,
    pub most: f64,
    pub on_busiest: f64,
    /// The share that the process with the most has of all processes' time.
    pub concentration: f64,
    /// The masters' time in forking and joining, which the other fields do not hold: the mean,
    /// and on the busiest process.
    pub management: f64,
    pub busiest_management: f64,
}

impl<'a> Survey<'a> {
    /// `None` if the focus has no time.
    pub fn new(measurement: &'a Measurement, query: &Query) -> Result<Option<Self>> {
        let reducer = measurement.reducer();
        let team = reducer.team.restricted(&query.focus.ranks)?;
        let terms = reducer.select(&query.focus)?;
        let ideal = measurement.ideal_for(query);
        let sums = reducer.wait_sums(&terms, ideal)?;
        let times = reducer.times(&sums, &team, ideal, false)?;
        let runtime = sums.longest(&team, Part::ALL);
        if runtime < 1e-12 {
            return Ok(None);
        }
        let definitions = reducer.definitions();
        let chosen = terms.iter().filter(|term| term.cnode == term.counts_as);
        let in_focus = reducer.flags(chosen.map(|term| term.cnode));
        let paths = vec_of(definitions.cnode_ids().filter(|id| in_focus[id.index()]));
        let starts_in_team = |&id: &CnodeId| {
            let is_cut_off = |up: CnodeId| reducer.paths[up].in_parallel && !in_focus[up.index()];
            reducer.paths[id].task.is_none() && definitions[id].parent.is_some_and(is_cut_off)
        };
        let has_free_threads = times.gaps.parallel_regions.is_some();
        // Where threads need not wait for each other in the focus, a process takes as long as its
        // longest thread and not as its master.
        let has_open_teams = has_free_threads
            || paths.iter().any(starts_in_team)
            || paths.iter().all(|&id| reducer.paths[id].task.is_some());

        let table = measurement.assess(query)?;
        let counts_as_work = match table.model {
            _ if has_open_teams => Work::OutsideMpi,
            Model::Additive | Model::ProcessThread => Work::UsefulOrInTeam,
            Model::Standard if team.threads() == team.processes.len() => Work::Useful,
            _ => Work::OutsideMpi,
        };
        let work = vec_of(
            (team.processes.iter())
                .map(|process| counts_as_work.of(&sums, process, has_open_teams)),
        );
        let busiest = (0..work.len()).max_by(|&a, &b| work[a].total_cmp(&work[b]));
        let weighted = (team.processes.iter().zip(&work)).map(|(p, time)| p.threads as f64 * time);
        let threads = team.threads() as f64;
        let all_ideal = (times.unchecked_metrics(Model::Multiplicative)).get(Key::IdealRuntime);
        let in_mpi = team.masters().map(|at| sums.time(at, Part::MPI));
        let mut survey = Self {
            measurement,
            reducer,
            query: query.clone(),
            paths,
            runtime,
            ideal_runtime: table.metrics.get(Key::IdealRuntime),
            network_time: all_ideal.map(|ideal| (runtime - ideal).max(0.0)),
            table,
            useful: sums.total(&team, Part::USEFUL) / threads,
            counts_as_work,
            work: weighted.sum::<f64>() / threads,
            most_work: work.iter().copied().fold(0.0, f64::max),
            most_in_mpi: in_mpi.fold(0.0, f64::max),
            has_free_threads,
            team,
            in_focus,
            costs: Vec::new(),
        };
        survey.costs = survey.read_costs(&terms, busiest.unwrap_or(0))?;
        Ok(Some(survey))
    }

    pub fn processes(&self) -> f64 {
        self.team.processes.len() as f64
    }

    pub fn threads(&self) -> f64 {
        self.team.threads() as f64
    }

    pub fn definitions(&self) -> &'a Definitions {
        self.reducer.definitions()
    }

    pub fn path(&self, id: CnodeId) -> &'a Path {
        &self.reducer.paths[id]
    }

    pub fn contains(&self, id: CnodeId) -> bool {
        self.in_focus[id.index()]
    }

    /// The call paths of the focus that pass `test`, parents first.
    pub fn paths_where(&self, test: impl Fn(CnodeId) -> bool) -> Vec<CnodeId> {
        vec_of(self.paths.iter().copied().filter(|&id| test(id)))
    }

    /// The mean time of a thread in `paths`.
    pub fn per_thread(&self, paths: &[CnodeId]) -> f64 {
        paths.iter().map(|&id| self[id].per_thread).sum()
    }

    /// Whether all threads of a process run this call path, and not only the master.
    pub fn is_threaded(&self, id: CnodeId) -> bool {
        self.has_free_threads || self.path(id).in_parallel
    }

    /// For each call path, the sum of the metrics over all threads of the focus. `None` without
    /// any metric.
    pub fn totals(&self, metrics: impl IntoIterator<Item = MetricId>) -> Result<Option<Vec<f64>>> {
        let mut totals = None;
        for metric in metrics {
            let totals = totals.get_or_insert_with(|| vec![0.0; self.in_focus.len()]);
            let profile = &self.reducer.profile;
            profile.for_each_exclusive_f64(metric, |id, row| {
                if self.contains(id) {
                    totals[id.index()] += self.team.sum(row);
                }
            })?;
        }
        Ok(totals)
    }

    /// The count of `metric` in `paths`, by column.
    pub fn counts(&self, metric: MetricId, paths: &[CnodeId]) -> Result<Vec<f64>> {
        let counts = self.reducer.by_column::<i64>(metric, &own(paths))?;
        Ok(vec_of(counts.into_iter().map(|count| count as f64)))
    }

    /// The count of `metric` in `paths`, over all threads of the focus.
    pub fn count(&self, metric: MetricId, paths: &[CnodeId]) -> Result<f64> {
        Ok(self.team.sum(&self.counts(metric, paths)?))
    }

    /// The same for all of these metrics that the profile has.
    pub fn count_named(&self, names: &[&str], paths: &[CnodeId]) -> Result<f64> {
        let find = |name: &&str| self.definitions().find_metric(name);
        let metrics = names.iter().filter_map(find);
        metrics.map(|metric| self.count(metric, paths)).sum()
    }

    /// The visits of `paths`, which are 0 if the measurement has none.
    pub fn visits(&self, paths: &[CnodeId]) -> Result<Visits> {
        let Some(metric) = self.reducer.metrics.visits else {
            return Ok(Visits::default());
        };
        let counts = self.counts(metric, paths)?;
        let counts = self.team.columns().map(|at| counts[at]);
        Ok(Visits {
            total: counts.clone().sum(),
            most: counts.fold(0.0, f64::max),
        })
    }

    /// A counter that the table trusts.
    pub fn counter(&self, counter: Counter) -> Option<MetricId> {
        let key = match counter {
            Counter::Instructions => Key::UsefulInstructions,
            Counter::Cycles => Key::UsefulCycles,
            Counter::Stalls => Key::StalledCycles,
        };
        self.table.metrics.get(key).filter(|&value| value > 0.0)?;
        self.reducer.metrics.counters[counter as usize]
    }

    /// One pass over the times.
    fn read_costs(&self, terms: &[Term], busiest: usize) -> Result<Vec<Cost>> {
        let (reducer, time) = (self.reducer, self.reducer.time()?);
        let mut credits = terms.to_vec();
        credits.retain(|term| term.cnode != term.counts_as);
        let mut costs = vec![Cost::default(); self.in_focus.len()];
        let (mut other, mut buffers) = (Row::new(), [Vec::new(), Vec::new()]);
        let mut corrected = Vec::new();
        let summarise = |id: CnodeId, row: &Row| -> Result<()> {
            if !self.contains(id) {
                return Ok(());
            }
            let [own, part] = &mut buffers;
            let row = row.to_f64(own);
            corrected.clear();
            let mut subtract = |metric: Option<MetricId>| -> Result<Cost> {
                let Some(metric) = metric else {
                    return Ok(Cost::default());
                };
                if !(reducer.profile).read_row(metric, id, Scope::Exclusive, &mut other)? {
                    return Ok(Cost::default());
                }
                let part = other.to_f64(part);
                if corrected.is_empty() {
                    corrected.extend_from_slice(row);
                }
                corrected.iter_mut().zip(part).for_each(|(a, b)| *a -= b);
                Ok(Cost::of(part, &self.team, false, busiest))
            };
            subtract(reducer.metrics.idle)?;
            let is_useful = self.path(id).class.is_useful();
            let management = subtract(reducer.metrics.management.filter(|_| is_useful))?;
            // Only what holds `TASKS`, a root or nearly, is owed the time of tasks.
            let holds_tasks =
                |&child: &CnodeId| self.definitions().region_of(child).is_tasks_root();
            if !credits.is_empty() && reducer.profile.children(id).iter().any(holds_tasks) {
                let owed = reducer.add_up::<f64>(time, &credits, &|to| (to == id).then_some(0))?;
                if corrected.is_empty() {
                    corrected.extend_from_slice(row);
                }
                (corrected.iter_mut().enumerate()).for_each(|(at, sum)| *sum += owed.get(0, at));
            }
            let row = match corrected.is_empty() {
                true => row,
                false => &corrected,
            };
            costs[id.index()] = Cost {
                management: management.per_master,
                busiest_management: management.busiest_master,
                ..Cost::of(row, &self.team, self.is_threaded(id), busiest)
            };
            Ok(())
        };
        (reducer.profile).for_each_row(time, Scope::Exclusive, summarise)?;
        Ok(costs)
    }
}

impl std::ops::Index<CnodeId> for Survey<'_> {
    type Output = Cost;

    fn index(&self, id: CnodeId) -> &Cost {
        &self.costs[id.index()]
    }
}

impl Cost {
    fn of(row: &[f64], team: &Team, is_threaded: bool, busiest: usize) -> Self {
        let mut cost = Self {
            least_master: f64::INFINITY,
            ..Self::default()
        };
        let (all_threads, mut total) = (team.threads() as f64, 0.0);
        for (position, process) in team.processes.iter().enumerate() {
            let (master, threads) = (row[process.master()].max(0.0), process.threads as f64);
            let (mut sum, mut longest, mut busy) = (master, master, master);
            if is_threaded {
                for &column in &process.columns[1..] {
                    sum += row[column];
                    longest = longest.max(row[column]);
                }
                busy = sum / threads;
            }
            cost.per_thread += sum;
            cost.per_master += threads * master;
            cost.least_master = cost.least_master.min(master);
            cost.most_master = cost.most_master.max(master);
            cost.thread_excess += threads * longest - sum;
            cost.per_process += threads * busy;
            cost.most = cost.most.max(busy);
            total += busy;
            if position == busiest {
                (cost.on_busiest, cost.busiest_master) = (busy, master);
            }
        }
        cost.per_thread /= all_threads;
        cost.per_master /= all_threads;
        cost.thread_excess /= all_threads;
        cost.per_process /= all_threads;
        cost.concentration = if total > 0.0 { cost.most / total } else { 0.0 };
        cost
    }

    /// By how much the slowest process exceeds the mean.
    pub fn excess(&self) -> f64 {
        (self.most - self.per_process).max(0.0)
    }
}

impl Work {
    fn of(self, sums: &Sums, process: &Process, is_open: bool) -> f64 {
        let master = process.master();
        match self {
            Self::Useful => sums.time(master, Part::USEFUL),
            Self::UsefulOrInTeam => {
                sums.time_where(master, Part::ALL, true)
                    + sums.time_where(master, Part::USEFUL, false)
            }
            Self::OutsideMpi => {
                let threads = &process.columns[..if is_open { process.columns.len() } else { 1 }];
                let elapsed = threads.iter().map(|&at| sums.time(at, Part::ALL));
                elapsed.fold(0.0, f64::max) - sums.time(master, Part::MPI)
            }
        }
    }
}

/// How often some call paths are entered.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Visits {
    /// By all threads together.
    pub total: f64,
    /// By the thread that enters them most.
    pub most: f64,
}

pub(super) fn own(paths: &[CnodeId]) -> Vec<Term> {
    vec_of(paths.iter().copied().map(Term::own))
}
