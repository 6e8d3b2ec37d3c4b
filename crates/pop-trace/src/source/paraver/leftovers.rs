//! The time that a trace records without saying enough to book it.

use compile_once::{SortedMap, vec_of};
use cube_io::{Message, message};
use pop_feedback::numbers;

use super::Paraver;
use super::notes::Notes;
use crate::source::Ticks;

/// Time is mentioned from this share of the time that could hold it.
const NOTABLE: f64 = 0.01;

#[derive(Clone, Debug, Default)]
pub(super) struct Leftovers {
    /// By state, the time that no known event accounts for.
    pub states: SortedMap<u32, Ticks>,
    /// The time between bursts that has no statistics.
    pub gaps: Ticks,
    /// The time of failed tests and probes that lies before other records.
    pub polling: Ticks,
}

impl Paraver {
    /// A message for each kind of which there is much.
    pub(super) fn leftovers(&self, threads: &[Notes]) -> Vec<Message> {
        let threads = vec_of(threads.iter().map(|notes| &notes.leftovers));
        let sum = |ticks: &dyn Fn(&Leftovers) -> Ticks| -> f64 {
            threads.iter().map(|thread| ticks(thread) as f64).sum()
        };
        let percent = |ticks: f64, among: usize| {
            let share = ticks / (self.end - self.origin) as f64 / among as f64;
            (share >= NOTABLE).then(|| (share, numbers::percent(share, 1)))
        };
        let (ranks, mut found) = (self.layout.processes.len(), Vec::new());
        if let count @ 1.. = self.survey.backward_states {
            found.push(message!(
                "states that end before they begin: {count}; they are left out"; count
            ));
        }
        if let Some((share, part)) = percent(sum(&|thread| thread.gaps), ranks) {
            found.push(message!(
                "for {part} of the ranks' time, between bursts, the trace has no event labelled \
                 \"Elapsed time in MPI\", so short computations there do not count as useful; keep \
                 the .pcf, and set mpi-statistics=\"yes\" in Extrae's <burst>";
                share
            ));
        }
        if let Some((share, part)) = percent(sum(&|thread| thread.polling), ranks) {
            found.push(message!(
                "failed tests and probes take {part} of the ranks' time between other records, \
                 where the trace does not say when; that time counts as useful";
                share
            ));
        }
        let mut states = SortedMap::<u32, f64>::new();
        for (&state, &ticks) in threads.iter().flat_map(|thread| &thread.states) {
            *states.entry(state).or_default() += ticks as f64;
        }
        for (state, ticks) in states {
            if let Some((share, part)) = percent(ticks, threads.len()) {
                found.push(message!(
                    "{part} of the threads' time is in the state `{}`, and no known event says \
                     why; it does not count as useful",
                    self.regions().state_name(state);
                    share, state = u64::from(state)
                ));
            }
        }
        found
    }
}
