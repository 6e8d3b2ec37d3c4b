//! Per-thread times: all that the models need to know of a run.

use compile_once::vec_of;
use pop_feedback::Message;
use serde::Serialize;

use super::quantities::Quantities;
use super::{Counters, Key, Known, Metrics, Model, Unit, Value, counters, formulas};
use crate::error::{ErrorKind, Result};

/// The times of every thread of a run, in seconds, from a measurement or from timers of your own.
///
/// ```
/// use pop_metrics::{Key, Model, ProcessTimes, RunTimes, ThreadTimes};
///
/// // Two ranks run for 10 s. One computes for 8 s, the other for 4 s.
/// let ranks = [8.0, 4.0].map(|useful| ProcessTimes::new([ThreadTimes::new(10.0, useful)]));
/// let metrics = RunTimes::new(ranks).metrics(Model::Standard)?;
/// assert_eq!(metrics.get(Key::LoadBalance), Some(0.75));
/// assert_eq!(metrics.get(Key::CommunicationEfficiency), Some(0.8));
/// # Ok::<(), pop_metrics::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RunTimes {
    /// The processes, in the order of their ranks.
    pub processes: Vec<ProcessTimes>,
    #[serde(skip)]
    pub(crate) gaps: Gaps,
}

/// Why a measurement cannot give some of the times.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Gaps {
    pub elapsed: Option<String>,
    /// The times are in another unit, so only their ratios hold.
    pub seconds: Option<String>,
    pub single_threads: Option<String>,
    pub parallel_regions: Option<Message>,
    pub waits: Option<Message>,
    pub offload: Option<String>,
    /// In the order of `Counter::ALL`.
    pub counters: [Option<String>; 3],
    /// IPC, frequency and stalled cycles, where the threads' counts are not of the same intervals.
    pub counter_ratios: Option<[super::Value; 3]>,
    /// A count that shows as impossible only in this focus.
    pub impossible_count: Option<String>,
}

/// The times of one process. Whatever is `None` makes the metrics that need it unavailable.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ProcessTimes {
    /// The MPI rank. The models do not use it.
    pub rank: u64,
    /// The threads, the master first.
    pub threads: Vec<ThreadTimes>,
    /// The master's useful time outside parallel regions.
    pub serial_useful: Option<f64>,
    /// The master's elapsed time in parallel regions, whatever it did there.
    pub in_parallel: Option<f64>,
    /// The master's time in MPI.
    pub mpi: Option<MpiTimes>,
    /// The part of `mpi` that lies inside parallel regions.
    pub mpi_in_parallel: MpiTimes,
    /// The time of all its threads in calls that feed and await accelerators.
    pub offload: Option<f64>,
    /// H less the master's time outside MPI for each thread. Flushes make it negative.
    #[serde(skip)]
    pub(crate) host_time_excess: f64,
}

/// The times of one thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ThreadTimes {
    /// All of its time, without the time that a worker idles between parallel regions.
    pub elapsed: f64,
    /// Its time in computation: not in MPI, in other runtimes or in the measurement system.
    pub useful: f64,
    /// What it counted during its useful time.
    pub counters: Counters,
}

/// A master thread's time in MPI.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MpiTimes {
    /// All of it.
    pub total: f64,
    /// The waiting that would remain on a network that takes no time.
    pub waiting: Option<f64>,
    /// The time in MPI file I/O, which no network would shorten.
    pub file_io: f64,
}

impl ThreadTimes {
    /// A thread without counters.
    pub fn new(elapsed: f64, useful: f64) -> Self {
        Self {
            elapsed,
            useful,
            counters: Counters::default(),
        }
    }

    /// Adds what the thread counted while it computed.
    #[must_use]
    pub fn with_counters(self, counters: Counters) -> Self {
        Self { counters, ..self }
    }
}

impl ProcessTimes {
    /// A process with these threads, the master first. A single thread is taken to be serial.
    pub fn new(threads: impl IntoIterator<Item = ThreadTimes>) -> Self {
        let process = Self {
            threads: vec_of(threads),
            ..Self::default()
        };
        match process.threads[..] {
            [only] => process.with_parallel_regions(0.0, only.useful),
            _ => process,
        }
    }

    /// Adds the master's time in parallel regions, and its useful time outside them.
    #[must_use]
    pub fn with_parallel_regions(mut self, in_parallel: f64, serial_useful: f64) -> Self {
        (self.in_parallel, self.serial_useful) = (Some(in_parallel), Some(serial_useful));
        self
    }

    /// Adds the master's time in MPI and, if known, the part that is waiting for other processes.
    #[must_use]
    pub fn with_mpi(mut self, total: f64, waiting: Option<f64>) -> Self {
        self.mpi = Some(MpiTimes {
            total,
            waiting,
            file_io: 0.0,
        });
        self
    }

    /// Adds the time of all its threads in calls that feed and await accelerators.
    #[must_use]
    pub fn with_offload(mut self, calls: f64) -> Self {
        self.offload = Some(calls);
        self
    }

    fn fault(&self) -> Option<&'static str> {
        let Some(master) = self.threads.first() else {
            return Some("has no thread");
        };
        let mpi = self.mpi.into_iter().chain([self.mpi_in_parallel]);
        let mpi = mpi.map(|mpi| mpi.total + mpi.waiting.unwrap_or(0.0) + mpi.file_io);
        if !mpi.sum::<f64>().is_finite() {
            return Some("has a time in MPI that is not a number");
        }
        let in_mpi = self.mpi.map(|mpi| mpi.total);
        let of_master = [self.serial_useful, self.in_parallel, in_mpi].into_iter();
        let of_master = of_master.flatten().map(|part| (part, master.elapsed));
        let of_all =
            (self.offload).map(|part| (part, self.threads.iter().map(|t| t.elapsed).sum()));
        let of_each = self.threads.iter().map(|t| (t.useful, t.elapsed));
        let mut parts = of_master.chain(of_each).chain(of_all);
        parts.find_map(|(part, whole)| {
            if !(part >= 0.0 && whole >= 0.0 && whole.is_finite()) {
                Some("has a time that is negative or not a number")
            } else if part > whole * (1.0 + 1e-6) + 1e-9 {
                Some("has a thread with a part of its time that is longer than its elapsed time")
            } else {
                None
            }
        })
    }
}

impl RunTimes {
    /// A run of these processes, which get the ranks 0, 1, and so on.
    pub fn new(processes: impl IntoIterator<Item = ProcessTimes>) -> Self {
        let ranked = (0..)
            .zip(processes)
            .map(|(rank, process)| ProcessTimes { rank, ..process });
        Self {
            processes: vec_of(ranked),
            gaps: Gaps::default(),
        }
    }

    /// The threads of all processes.
    pub fn threads(&self) -> impl Iterator<Item = &ThreadTimes> + Clone {
        self.processes.iter().flat_map(|process| &process.threads)
    }

    /// The metrics of `model`.
    ///
    /// # Errors
    ///
    /// If there is no thread, or a time is impossible, such as more useful than elapsed time.
    pub fn metrics(&self, model: Model) -> Result<Metrics> {
        if self.processes.is_empty() {
            return Err(ErrorKind::BadTimes.because("the run has no process"));
        }
        for process in &self.processes {
            if let Some(fault) = process.fault() {
                return Err(ErrorKind::BadTimes.because(format!("rank {} {fault}", process.rank)));
            }
        }
        Ok(self.unchecked_metrics(model))
    }

    /// Makes all that needs the waiting times unavailable.
    pub(crate) fn forget_waits(&mut self, reason: Message) {
        for process in &mut self.processes {
            (process.mpi.iter_mut()).for_each(|mpi| mpi.waiting = None);
            process.mpi_in_parallel.waiting = None;
        }
        self.gaps.waits = Some(reason);
    }

    /// What a run with devices gets beside any model.
    pub(crate) fn offload_efficiency(&self) -> Known<'_> {
        formulas::recorded_offload(&Quantities::of(self))
    }

    /// Takes over the calls to accelerators, which no replay changes.
    #[cfg(feature = "trace")]
    pub(crate) fn with_offload_of(mut self, measured: Self) -> Self {
        for (process, measured) in self.processes.iter_mut().zip(measured.processes) {
            process.offload = measured.offload;
            process.host_time_excess = measured.host_time_excess;
        }
        self.gaps.offload = measured.gaps.offload;
        self
    }

    /// For times from a measurement, whose faults are warnings of their own.
    pub(crate) fn unchecked_metrics(&self, model: Model) -> Metrics {
        let quantities = Quantities::of(self);
        let mut metrics = formulas::efficiencies(&quantities, model);
        let counts = self.threads().map(|thread| thread.counters);
        let useful_time = quantities.useful_time.positive(formulas::NO_USEFUL_TIME);
        counters::add_metrics(&mut metrics, counts, useful_time, &self.gaps);
        if let Some(reason) = &self.gaps.seconds {
            for &key in Key::ALL {
                let needs_seconds = key.unit() == Unit::Seconds || key == Key::FrequencyGhz;
                if needs_seconds && metrics.get(key).is_some() {
                    metrics.insert(key, Value::Unavailable(reason.into()));
                }
            }
        }
        metrics
    }
}
