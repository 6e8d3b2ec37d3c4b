//! The end of a replay: the threads' times, or who is blocked in what.

use compile_once::vec_of;
use cube_io::CnodeId;

use super::Engine;
use super::player::Player;
use crate::Result;
use crate::replay::network::script::StopKind;
use crate::replay::network::{Network, PredictedProcess, PredictedThread, Prediction};
use crate::store::NONE;

/// Blocked threads that a message names.
const NAMED: usize = 8;

/// Whether a thread's own clock can decide when the run ends. The others end with their master.
fn leads<const N: usize>(thread: usize, player: &Player<N>) -> bool {
    thread == 0 || !(player.script.is_worker || player.script.calls.is_empty())
}

impl<const N: usize> Engine<'_, N> {
    pub(super) fn outcome(&self, case: usize, notes: Vec<String>) -> Result<Prediction> {
        if self.players.iter().any(|player| player.is_blocked) {
            return Err(self.recording.refuse(self.describe_deadlock()));
        }
        let padded_end = self.padded_end(case);
        let process = |threads: &std::ops::Range<usize>| {
            let players = &self.players[threads.clone()];
            let master = players
                .first()
                .map_or(0.0, |master| self.elapsed(case, master));
            let thread = |(number, player): (usize, &Player<N>)| {
                let elapsed = match player.script.is_worker {
                    true => (player.times.in_parallel.0[case] + player.times.serial_useful.0[case])
                        .min(master),
                    false if leads(number, player) => self.elapsed(case, player),
                    false => self.elapsed(case, player).min(master),
                };
                self.in_seconds(case, player, padded_end.unwrap_or(elapsed))
            };
            PredictedProcess {
                threads: vec_of(players.iter().enumerate().map(thread)),
            }
        };
        let processes = vec_of(self.recording.processes.iter().map(process));
        let threads = processes.iter().flat_map(|process| &process.threads);
        Ok(Prediction {
            runtime: threads.map(|thread| thread.elapsed).fold(0.0, f64::max),
            processes,
            notes,
        })
    }

    fn elapsed(&self, case: usize, player: &Player<N>) -> f64 {
        let first = player.script.first.saturating_sub(self.recording.origin);
        player.clock.0[case] - (first + player.script.untimed) as f64
    }

    /// In Paraver, every thread lasts until the end of the trace.
    fn padded_end(&self, case: usize) -> Option<f64> {
        let threads = (self.recording.processes.iter())
            .flat_map(|threads| self.players[threads.clone()].iter().enumerate());
        let leading = threads.filter_map(|(number, it)| leads(number, it).then_some(it));
        let tail = (leading.clone().filter_map(|it| it.script.padding)).min()?;
        let end = leading.map(|it| self.elapsed(case, it)).fold(0.0, f64::max);
        Some(match self.network {
            Network::Measured => end + tail as f64,
            _ => end,
        })
    }

    fn in_seconds(&self, case: usize, player: &Player<N>, elapsed: f64) -> PredictedThread {
        let (times, [serial_io, parallel_io]) = (&player.times, player.script.file_io);
        let elapsed = elapsed.max(times.useful.0[case]);
        let seconds = |ticks: f64| ticks.min(elapsed) / self.recording.ticks_per_second;
        PredictedThread {
            elapsed: seconds(elapsed),
            useful: seconds(times.useful.0[case]),
            serial_useful: seconds(times.serial_useful.0[case]),
            in_parallel: seconds(times.in_parallel.0[case]),
            mpi: seconds(times.mpi.0[case] + (serial_io + parallel_io) as f64),
            mpi_in_parallel: seconds(times.mpi_in_parallel.0[case] + parallel_io as f64),
        }
    }

    fn describe_deadlock(&self) -> String {
        let blocked = (self.players.iter().enumerate())
            .filter(|(_, player)| player.is_blocked)
            .map(|(location, player)| (location, player, player.visit));
        // Threads that wait for their team are blocked only because others wait in MPI.
        let is_in_mpi = |kind| kind == StopKind::Call;
        let any_in_mpi = blocked.clone().any(|it| is_in_mpi(it.2.stop.kind()));
        let mut blocked = blocked.filter(|it| is_in_mpi(it.2.stop.kind()) == any_in_mpi);
        let definitions = self.recording.analysis.profile.definitions();
        let mut names = Vec::new();
        for (location, player, visit) in blocked.by_ref().take(NAMED) {
            let rank = player.script.process;
            let thread = match location - self.recording.processes[rank as usize].start {
                0 => String::new(),
                thread => format!(", thread {thread}"),
            };
            let path = player.script.paths.get(visit.node as usize);
            let place = match path.filter(|&&path| path != NONE) {
                Some(&path) => &definitions.region_of(CnodeId(path)).name,
                None if any_in_mpi => "no region",
                None => "its team",
            };
            let seconds = visit.enter / self.recording.ticks_per_second;
            names.push(format!("rank {rank}{thread} in {place} at {seconds:.6} s"));
        }
        names.extend(match blocked.count() {
            0 => None,
            more => Some(format!("{more} more")),
        });
        let advice = match self.network {
            Network::Model(_) => {
                "; on the model network every collective is a barrier, and a blocking send from \
                 the eager limit on waits for its receive"
            }
            _ => "",
        };
        let names = names.join(", ");
        format!("the replay cannot advance, as these wait for each other: {names}{advice}")
    }
}
