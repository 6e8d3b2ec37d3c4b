//! The last step for the waits on an ideal network: they are dropped if too many calls lack records,
//! and limited to the time that the focus has for them.

use cube_io::Region;

use super::{Reducer, Sums, Team};
use crate::model::RunTimes;
use crate::query::Ideal;

impl Reducer {
    pub(super) fn limit_waits(&self, times: &mut RunTimes, sums: &Sums, team: &Team, ideal: Ideal) {
        let runtime = times.threads().map(|it| it.elapsed).fold(0.0, f64::max);
        let unrecorded = team.columns().map(|column| sums.unrecorded(column));
        let unrecorded = unrecorded.fold(0.0, f64::max);
        if unrecorded > runtime / Region::UNRECORDED_PART as f64 {
            return times.forget_waits(cube_io::message!(
                "a thread spends {:.1} % of the runtime in MPI calls of which the trace does not say \
                 whom they waited for, so waiting cannot be told from transfer",
                100.0 * unrecorded / runtime
            ));
        }
        let both = times.processes.iter_mut().zip(team.masters());
        for (process, master) in both.filter(|_| ideal != Ideal::Waits) {
            let (Some(all), parallel) = (&mut process.mpi, &mut process.mpi_in_parallel) else {
                continue;
            };
            let (Some(waiting), Some(inside)) = (all.waiting, parallel.waiting) else {
                continue;
            };
            let outside = match self.metrics.waits_between_teams {
                Some(_) => sums.waits_between_teams(master),
                None => waiting - inside,
            };
            // A replay can move waiting into the focus from outside, but no network makes it longer.
            let spare = match ideal {
                Ideal::Replay => runtime - process.threads[0].elapsed + all.total - all.file_io,
                _ => f64::INFINITY,
            };
            let outside = outside.min(spare - (parallel.total - parallel.file_io));
            all.waiting = Some(waiting.min(spare));
            parallel.waiting = Some(waiting.min(spare) - outside);
        }
    }
}
