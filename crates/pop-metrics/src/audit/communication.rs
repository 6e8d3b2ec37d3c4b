//! The time in MPI, and what causes the waiting in it.

use compile_once::vec_of;
use cube_io::{MetricId, RegionClass};
use serde::Serialize;

use super::part::{Part, no_trace};
use super::traffic::Traffic;
use super::view::{Code, View, largest};
use crate::error::Result;
use crate::query::Ideal;
use crate::reduce::Term;

const LISTED: usize = 10;
/// The waits in MPI that Cube's Advisor leaves out.
const FURTHER_WAITS: &[&str] = &[
    "mpi_wait_probe",
    "mpi_wait_nonblocking_collective",
    "mpi_wait_nxn_irregular",
    "mpi_wait_neighbourhood",
    "mpi_rma_wait_at_create",
    "mpi_rma_wait_at_free",
    "mpi_rma_wait_at_fence",
    "mpi_rma_early_wait",
    "mpi_rma_sync_late_post",
    "mpi_rma_comm_late_post",
    "mpi_rma_sync_lock_competition",
    "mpi_rma_comm_lock_competition",
    // The wait at a fence, as stored analyses of format version 1 call it.
    "mpi_wait_window_fence",
];
const MPI_DELAYS: &[&str] = &[
    "latesender",
    "latereceiver",
    "barrier",
    "n2n",
    "12n",
    "n21",
    "probe",
    "other_collective",
    "rma",
    "finalize",
];
const THREAD_DELAYS: &[&str] = &["ompbarrier", "ompidle"];

/// The communication of one run. Times are in seconds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Communication {
    /// All MPI calls together.
    pub total: MpiUse,
    /// The MPI calls that take most time.
    pub calls: Vec<(Code, MpiUse)>,
    /// The call paths of MPI calls that take most time.
    pub paths: Vec<(Code, MpiUse)>,
    /// The messages, and who waits for whom.
    pub traffic: Part<Traffic>,
    /// The call paths that cause most waiting.
    pub delays: Part<Vec<Delay>>,
    /// The call paths with most time on the critical path.
    pub critical_path: Part<Vec<CriticalStep>>,
}

/// What some MPI calls cost and move.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MpiUse {
    /// Their time on a rank, on average.
    pub time: f64,
    /// The part of that in which a partner had not yet come. Only a trace tells it.
    pub waiting: Option<f64>,
    /// The calls on all ranks.
    pub calls: Option<f64>,
    /// The bytes that all ranks sent in them.
    pub sent: Option<f64>,
    /// The bytes that all ranks received in them.
    pub received: Option<f64>,
}

/// The waiting, summed over all threads, that one call path's extra work causes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Delay {
    /// The call path.
    #[serde(flatten)]
    pub code: Code,
    /// The waiting in MPI that it causes directly.
    pub short_term: f64,
    /// The waiting in MPI that those waits cause in turn.
    pub long_term: f64,
    /// The time that it makes threads idle, or wait in OpenMP barriers.
    pub threads: f64,
    /// The rank that causes most of the three, with its share.
    pub worst_rank: (u64, f64),
}

/// A call path on the chain of work that sets the runtime.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CriticalStep {
    /// The call path.
    #[serde(flatten)]
    pub code: Code,
    /// Its own time on the critical path.
    pub time: f64,
    /// That as a share of the critical path within the focus.
    pub share: f64,
    /// Its own time on a thread, on average.
    pub mean_time: f64,
    /// The rank that holds most of `time`, with its share.
    pub worst_rank: (u64, f64),
}

impl Communication {
    pub(super) fn of(view: &View, traffic: Part<Traffic>) -> Result<Part<Self>> {
        let times = view.times(&view.threads)?;
        let in_mpi = view.only(RegionClass::is_mpi, times.clone());
        if largest(&in_mpi, 1).is_empty() {
            let reason = "no MPI call was recorded here; if the program uses MPI, measure it with the tool's MPI support";
            return Ok(Part::unavailable(reason));
        }
        let known = &view.reducer.metrics;
        let waits = [known.waits(Ideal::Waits), &view.metrics(FURTHER_WAITS)].concat();
        // A trace's analysis keeps messages and collectives apart, and a profile does not.
        let (sent, received): (&[&str], &[&str]) = match view.metrics(&["bytes_rcvd"]).is_empty() {
            false => (
                &["bytes_sent", "bytes_cout", "bytes_put"],
                &["bytes_rcvd", "bytes_cin", "bytes_get"],
            ),
            true => (&["bytes_sent"], &["bytes_received"]),
        };
        let mut columns = vec![Some(in_mpi)];
        let visits = Vec::from_iter(known.visits);
        for metrics in [waits, visits, view.metrics(sent), view.metrics(received)] {
            let totals = view.only(RegionClass::is_mpi, view.totals(&metrics, &view.threads)?);
            columns.push((!metrics.is_empty()).then_some(totals));
        }
        let regroup = |group: &dyn Fn(&[f64]) -> Vec<f64>| -> Vec<_> {
            vec_of(columns.iter().map(|it| it.as_deref().map(group)))
        };
        let ranks = view.team.processes.len() as f64;
        let row = |columns: &[Option<Vec<f64>>], place: usize| {
            let value = |column: usize| columns[column].as_ref().map(|values| values[place]);
            MpiUse {
                time: value(0).unwrap_or(0.0) / ranks,
                waiting: value(1).map(|waiting| waiting / ranks),
                calls: value(2),
                sent: value(3),
                received: value(4),
            }
        };
        let list = |columns: &[Option<Vec<f64>>], code: &dyn Fn(usize) -> Code| {
            let places = largest(columns[0].as_deref().unwrap_or_default(), LISTED).into_iter();
            vec_of(places.map(|it| (code(it), row(columns, it))))
        };
        let by_region = regroup(&|values| view.by_region(values));
        Ok(Part::known(Self {
            total: row(&regroup(&|values| vec![values.iter().sum()]), 0),
            calls: list(&by_region, &|region| view.region(region)),
            paths: list(&columns, &|path| view.path(path)),
            traffic,
            delays: delays(view)?,
            critical_path: critical_path(view, &times)?,
        }))
    }
}

fn delays(view: &View) -> Result<Part<Vec<Delay>>> {
    let named = |kinds: &[&str], suffix: &str| -> Vec<MetricId> {
        let names = kinds.iter().map(|kind| format!("delay_{kind}{suffix}"));
        vec_of(names.flat_map(|name| view.metrics(&[&name])))
    };
    let of_threads = [named(THREAD_DELAYS, ""), named(THREAD_DELAYS, "_longterm")].concat();
    let [direct, indirect] = ["", "_longterm"].map(|suffix| named(MPI_DELAYS, suffix));
    let metrics = [direct, indirect, of_threads];
    if metrics[0].is_empty() {
        return Ok(Part::unavailable(no_trace(view.reducer)));
    }
    let [short_term, long_term, threads] =
        metrics.each_ref().map(|it| view.totals(it, &view.threads));
    let (short_term, long_term, threads) = (short_term?, long_term?, threads?);
    let all = vec_of((0..threads.len()).map(|it| short_term[it] + long_term[it] + threads[it]));
    let delay = |path: usize| {
        Ok(Delay {
            code: view.path(path),
            short_term: short_term[path],
            long_term: long_term[path],
            threads: threads[path],
            worst_rank: worst_rank(view, &metrics.concat(), path)?,
        })
    };
    let delays: Result<_> = largest(&all, LISTED).into_iter().map(delay).collect();
    delays.map(Part::known)
}

fn critical_path(view: &View, own_times: &[f64]) -> Result<Part<Vec<CriticalStep>>> {
    let metrics = view.metrics(&["critical_path"]);
    if metrics.is_empty() {
        return Ok(Part::unavailable(no_trace(view.reducer)));
    }
    let times = view.totals(&metrics, &view.threads)?;
    let whole: f64 = times.iter().sum();
    let step = |path: usize| {
        Ok(CriticalStep {
            code: view.path(path),
            time: times[path],
            share: times[path] / whole,
            mean_time: own_times[path] / view.threads.len() as f64,
            worst_rank: worst_rank(view, &metrics, path)?,
        })
    };
    let steps: Result<_> = largest(&times, LISTED).into_iter().map(step).collect();
    steps.map(Part::known)
}

fn worst_rank(view: &View, metrics: &[MetricId], path: usize) -> Result<(u64, f64)> {
    let is_own = |term: &Term| term.counts_as.index() == path;
    let terms = vec_of(view.terms.iter().copied().filter(is_own));
    let mut by_rank = vec![0.0; view.team.processes.len()];
    for &metric in metrics {
        let sums = view.reducer.by_column::<f64>(metric, &terms)?;
        for (sum, process) in by_rank.iter_mut().zip(&view.team.processes) {
            *sum += process.sum(&sums);
        }
    }
    let worst = largest(&by_rank, 1).first().copied().unwrap_or(0);
    let share = by_rank[worst] / by_rank.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    Ok((view.team.processes[worst].rank, share))
}
