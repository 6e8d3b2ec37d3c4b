//! From sums to the per-thread times of the models, with the reason for each gap.

use compile_once::vec_of;
use cube_io::{Message, Remedy, Row, Scope, message};

use super::{Part, Process, Reducer, Sums, Team};
use crate::error::{ErrorKind, Result};
use crate::model::{Counter, Counters, Gaps, MpiTimes, ProcessTimes, RunTimes, ThreadTimes};
use crate::query::Ideal;

const TICKS: &str = "a tuple profile counts the ticks of a timer of unknown rate; measure with \
                     SCOREP_PROFILING_FORMAT=cube4";
pub(crate) const CONDENSED: &str = "the profile is condensed and has no values for single threads; measure with \
                         SCOREP_PROFILING_FORMAT=cube4";
const NO_PARALLEL_REGIONS: &str = "threads work outside OpenMP parallel regions, as POSIX threads do, so \
                                   processes and threads cannot be told apart";
const NO_OFFLOAD_CALLS: &str = "no call of an accelerator's runtime was recorded; add `runtime` to \
                                SCOREP_CUDA_ENABLE, or `api` to SCOREP_HIP_ENABLE or SCOREP_OPENCL_ENABLE";
const NO_OFFLOAD_EVENTS: &str = "the trace has no call of an accelerator's runtime";

/// Workers may do this share of the useful work outside parallel regions, as they start up.
const STRAY_WORK: f64 = 0.01;

impl Reducer {
    /// `all_paths` tells whether `sums` covers the whole call tree.
    pub fn times(
        &self,
        sums: &Sums,
        team: &Team,
        ideal: Ideal,
        all_paths: bool,
    ) -> Result<RunTimes> {
        if let Some(timers) = &self.timers {
            return super::timers::of_team(timers, sums, team);
        }
        let waits = |column| sums.waits(column, false) + sums.waits(column, true);
        let waits: f64 = team.masters().map(waits).sum();
        if !(sums.total(team, Part::ALL) + waits).is_finite() {
            return Err(ErrorKind::Profile.because("some of its times are not finite numbers"));
        }
        let has_waits = !self.metrics.waits(ideal).is_empty();
        let of_process = |process| self.process_times(sums, process, has_waits);
        let no_calls = self.paths.by_tracer(NO_OFFLOAD_CALLS, NO_OFFLOAD_EVENTS);
        let mut times = RunTimes {
            processes: vec_of(team.processes.iter().map(of_process)),
            gaps: Gaps {
                parallel_regions: self.works_outside_regions(sums, team).then(|| {
                    Message::from(NO_PARALLEL_REGIONS).remedy(Remedy::MultiplicativeModel)
                }),
                seconds: self.profile.counts_ticks().then(|| TICKS.into()),
                waits: Some(self.why_no_waits(ideal)),
                offload: (!self.paths.has_offload_calls).then(|| no_calls.into()),
                ..Gaps::default()
            },
        };
        self.add_counter_gaps(&mut times.gaps, sums, team);
        for counter in Counter::ALL {
            if times.gaps.counters[counter as usize].is_some() {
                let threads = times.processes.iter_mut().flat_map(|it| &mut it.threads);
                threads.for_each(|thread| *thread.counters.of(counter) = None);
            }
        }
        // A trace that was filtered down to its states has lost its MPI calls, not done without.
        let lacks_calls = self.paths.from_paraver && self.metrics.waits(Ideal::Waits).is_empty();
        let has_no_mpi = |it: &ProcessTimes| it.mpi.is_some_and(|mpi| mpi.total == 0.0);
        if lacks_calls && times.processes.iter().all(has_no_mpi) {
            times.processes.iter_mut().for_each(|it| it.mpi = None);
        }
        self.limit_waits(&mut times, sums, team, ideal);
        if team.is_condensed() {
            self.uncondense(&mut times, team, all_paths)?;
        }
        Ok(times)
    }

    fn process_times(&self, sums: &Sums, process: &Process, has_waits: bool) -> ProcessTimes {
        let thread = |&column: &usize| {
            let mut counters = Counters::default();
            for (index, counter) in Counter::ALL.into_iter().enumerate() {
                *counters.of(counter) =
                    self.counters.model[index].map(|_| sums.count(index, column).max(0) as u64);
            }
            let [elapsed, useful] =
                [Part::ALL, Part::USEFUL].map(|parts| sums.time(column, parts).max(0.0));
            ThreadTimes::new(elapsed, useful).with_counters(counters)
        };
        let master = process.master();
        let mpi = |sides: &[bool]| {
            let time = |parts: &[Part]| -> f64 {
                let time = |&side: &bool| sums.time_where(master, parts, side);
                sides.iter().map(time).sum()
            };
            MpiTimes {
                total: time(Part::MPI),
                waiting: has_waits
                    .then(|| sides.iter().map(|&side| sums.waits(master, side)).sum()),
                file_io: time(&[Part::MpiFileIo]),
            }
        };
        let of_all = |parts: &[Part]| -> f64 {
            let columns = process.columns.iter();
            columns.map(|&column| sums.time(column, parts)).sum()
        };
        // As in TALP, a worker has the time of its master, idle or not.
        let host = [Part::USEFUL, &[Part::Threading, Part::Offload]].concat();
        let team = process.columns.len() as f64;
        let host_time = of_all(&host).max(team * sums.time(master, &host));
        let outside_mpi = sums.time(master, Part::ALL) - sums.time(master, Part::MPI);
        ProcessTimes {
            offload: Some(of_all(&[Part::Offload]).max(0.0)),
            host_time_excess: host_time - team * outside_mpi,
            rank: process.rank,
            threads: vec_of(process.columns.iter().map(thread)),
            serial_useful: Some(sums.time_where(master, Part::USEFUL, false).max(0.0)),
            in_parallel: Some(sums.time_where(master, Part::ALL, true).max(0.0)),
            mpi: Some(mpi(&[false, true])),
            mpi_in_parallel: mpi(&[true]),
        }
    }

    fn works_outside_regions(&self, sums: &Sums, team: &Team) -> bool {
        let workers = team.processes.iter().flat_map(|it| &it.columns[1..]);
        let outside = |&column: &usize| sums.time_where(column, Part::USEFUL, false);
        let stray: f64 = workers.map(outside).sum();
        let allowed = match self.paths.has_parallel_regions {
            true => STRAY_WORK,
            false => 1e-9,
        };
        stray > allowed * sums.total(team, Part::USEFUL).max(1e-9)
    }

    fn why_no_waits(&self, ideal: Ideal) -> Message {
        match self.metrics.is_analysis && ideal != Ideal::Waits {
            _ if self.paths.from_paraver && self.metrics.waits(Ideal::Waits).is_empty() => {
                "the trace lacks the single MPI calls; trace in Extrae's detail mode, and keep them when filtering".into()
            }
            true => message!("the input holds no `{ideal}` replay"; ideal = ideal.name()).remedy(Remedy::ReplayOrWaits),
            false if self.metrics.is_analysis => "this analysis holds no waiting times in MPI; give the trace itself".into(),
            false => "a profile has no waiting times; add a trace, measured with SCOREP_ENABLE_TRACING=true".into(),
        }
    }

    /// Where Score-P summed the threads of each process, totals are right and maxima unknown.
    /// The longest visit of the root still tells the master's elapsed time in the whole run.
    fn uncondense(&self, times: &mut RunTimes, team: &Team, all_paths: bool) -> Result<()> {
        let (mut row, mut buffer) = (Row::new(), Vec::new());
        if let (Some(metric), &[root], true) =
            (self.metrics.longest_visit, self.profile.roots(), all_paths)
        {
            self.profile
                .read_row(metric, root, Scope::Exclusive, &mut row)?;
        }
        let longest = row.to_f64(&mut buffer);
        times.gaps.single_threads = Some(CONDENSED.into());
        for (process, layout) in times.processes.iter_mut().zip(&team.processes) {
            let summed: f64 = process.threads.iter().map(|thread| thread.elapsed).sum();
            let plausible = summed / layout.threads as f64 * 0.999..=summed * 1.001;
            let elapsed = longest.get(layout.master()).copied();
            let elapsed = elapsed.filter(|time| plausible.contains(time));
            if elapsed.is_none() {
                times.gaps.elapsed = Some(CONDENSED.into());
            }
            let mut nothing = ThreadTimes::default();
            for counter in Counter::ALL {
                *nothing.counters.of(counter) = process.threads[0].counters.of(counter).map(|_| 0);
            }
            process.threads.resize(layout.threads, nothing);
            for thread in &mut process.threads {
                thread.elapsed = elapsed.unwrap_or(0.0);
            }
        }
        Ok(())
    }
}
