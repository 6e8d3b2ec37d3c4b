//! The means and maxima over threads and processes that the formulas are made of.

use super::{Known, MpiTimes, ProcessTimes, Reason, RunTimes};

const NO_MPI_TIME: &str = "the time in MPI is not known; measure the MPI calls";
const NO_WAITS: &str = "the waiting time in MPI was not given";
const NO_REGIONS: &str = "the time in parallel regions was not given";
const NO_OFFLOAD: &str = "the time in accelerators' calls was not given";

/// A quantity over processes. The mean weighs each process by its threads.
#[derive(Clone, Copy)]
pub(crate) struct Spread<'a> {
    pub mean: Known<'a>,
    pub max: Known<'a>,
}

pub(crate) struct Quantities<'a> {
    /// R: the largest elapsed time.
    pub runtime: Known<'a>,
    /// The sum of U.
    pub useful_time: Known<'a>,
    /// U, over all threads.
    pub useful: Spread<'a>,
    /// N = E - M: the master's time outside MPI.
    pub outside_mpi: Spread<'a>,
    /// O + S: the master's time in parallel regions and its serial computation.
    pub busy: Spread<'a>,
    /// The sum of (t - 1) S over T: a thread's mean time idle during serial computation.
    pub idle_while_serial: Known<'a>,
    /// avg G: a thread's time in calls that feed and await accelerators.
    pub in_offload_calls: Known<'a>,
    /// avg H: a thread's time in those calls, in computation and in its threading runtime.
    pub host_time: Known<'a>,
    /// Why G is 0 although the hosts may have made such calls.
    pub unrecorded_offload: Option<&'a str>,
    /// I = Max(E - M + W + F).
    pub ideal_runtime: Known<'a>,
    /// The same, with MPI inside parallel regions left as it is.
    pub ideal_runtime_of_processes: Known<'a>,
}

impl<'a> Quantities<'a> {
    pub fn of(run: &'a RunTimes) -> Self {
        let gaps = &run.gaps;
        let threads = Known::new(run.threads().count() as f64);
        let largest =
            |values: &mut dyn Iterator<Item = f64>| Known::new(values.fold(0.0, f64::max));
        let runtime =
            largest(&mut run.threads().map(|t| t.elapsed)).unless(gaps.elapsed.as_deref());
        let useful_time = Known::new(run.threads().map(|t| t.useful).sum());
        let max_useful = largest(&mut run.threads().map(|t| t.useful));

        let split = |value: Option<f64>| {
            Known::given(value, NO_REGIONS)
                .unless(gaps.parallel_regions.as_ref())
                .unless(gaps.single_threads.as_deref())
        };
        let idle = spread(run, |p| {
            let team = p.threads.len() as f64;
            split(p.serial_useful) * Known::new((team - 1.0) / team)
        });
        let outside_mpi = |p: &ProcessTimes| {
            let elapsed = Known::new(p.threads.first().map_or(0.0, |master| master.elapsed));
            let in_mpi = Known::given(p.mpi.map(|mpi| mpi.total), NO_MPI_TIME);
            (elapsed - in_mpi).unless(gaps.elapsed.as_deref())
        };
        // W + F: what is left of the time in MPI on an ideal network.
        let left = |mpi: MpiTimes| {
            let none = (mpi.total == 0.0).then_some(0.0);
            let why = gaps
                .waits
                .as_ref()
                .map_or(Reason::Fact(NO_WAITS), Reason::Message);
            Known::given(mpi.waiting.or(none), why) + Known::new(mpi.file_io)
        };
        let ideal = |p: &ProcessTimes| outside_mpi(p) + left(p.mpi.unwrap_or_default());
        let saved_in_parallel =
            |p: &ProcessTimes| Known::new(p.mpi_in_parallel.total) - left(p.mpi_in_parallel);
        // Without MPI the network changes nothing, even where a worker outlasts its master.
        let has_mpi = run.processes.iter().any(|p| {
            p.mpi
                .is_none_or(|mpi| mpi.total != 0.0 || mpi.waiting.is_some_and(|it| it != 0.0))
        });
        let or_runtime = |ideal: Spread<'a>| if has_mpi { ideal.max } else { runtime };

        let per_thread = |p: &ProcessTimes, time| time / Known::new(p.threads.len() as f64);
        let calls = spread(run, |p| per_thread(p, Known::given(p.offload, NO_OFFLOAD)));
        let host_time = spread(run, |p| {
            let master = p.threads.first().map_or(0.0, |master| master.elapsed);
            let outside_mpi = master - p.mpi.unwrap_or_default().total;
            Known::new(outside_mpi) + per_thread(p, Known::new(p.host_time_excess))
        });

        Self {
            in_offload_calls: calls.mean,
            host_time: host_time.mean.unless(gaps.single_threads.as_deref()),
            unrecorded_offload: gaps.offload.as_deref(),
            runtime,
            useful_time,
            useful: Spread {
                mean: useful_time / threads,
                max: max_useful.unless(gaps.single_threads.as_deref()),
            },
            outside_mpi: spread(run, outside_mpi),
            busy: spread(run, |p| split(p.in_parallel) + split(p.serial_useful)),
            idle_while_serial: idle.mean,
            ideal_runtime: or_runtime(spread(run, ideal)),
            ideal_runtime_of_processes: or_runtime(spread(run, |p| {
                ideal(p) + saved_in_parallel(p)
            })),
        }
    }
}

fn spread<'a>(run: &RunTimes, quantity: impl Fn(&ProcessTimes) -> Known<'a>) -> Spread<'a> {
    let (mut sum, mut max, mut threads) = (0.0, 0.0, 0.0);
    for process in &run.processes {
        let known = quantity(process);
        let Ok(value) = known.0 else {
            return Spread {
                mean: known,
                max: known,
            };
        };
        sum += value * process.threads.len() as f64;
        threads += process.threads.len() as f64;
        max = value.max(max);
    }
    Spread {
        mean: Known::new(sum / threads),
        max: Known::new(max),
    }
}
