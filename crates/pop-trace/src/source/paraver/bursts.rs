//! Burst mode, in which only long computations have states.
//!
//! The end of each gap between them says how much of it was MPI's or OpenMP's. The gap gets states
//! of those lengths, and its counts are shared out by time.
//!
//! ```text
//! trace    | running |                              | running |
//! states   | running | short computations |   MPI   | running |
//! ```

use compile_once::vec_of;
use prv_lite::{Item, State};

use super::codes::*;
use super::regions::Key;
use super::stretch::events;
use super::thread::Thread;
use super::types::Meaning;
use crate::source::Ticks;

/// How many instants may wait for the end of their gap.
const MOST_WAITING: usize = 4096;

#[derive(Debug, Default)]
pub(super) struct Gap {
    pub is_in_burst_mode: bool,
    /// The events inside it, such as the program's own.
    waiting: Vec<(Ticks, Vec<(u64, u64)>)>,
}

impl Gap {
    /// Whether instants wait for its end.
    pub fn is_open(&self) -> bool {
        !self.waiting.is_empty()
    }
}

/// States, each with its time in a gap. The first takes what the others leave.
type Parts = Vec<(u32, Ticks)>;

fn share(amount: u64, part: Ticks, whole: Ticks) -> u64 {
    (u128::from(amount) * u128::from(part) / u128::from(whole)) as u64
}

/// Takes the counts of `part` out of the readings that end an interval of length `whole`.
pub(super) fn split_counts(pairs: &mut [(u64, u64)], part: Ticks, whole: Ticks) -> Vec<(u64, u64)> {
    let of_this_set = pairs.iter_mut().take_while(|pair| pair.0 != COUNTER_SET);
    let split = |(of_type, count): &mut (u64, u64)| {
        let taken = share(*count, part, whole);
        *count -= taken;
        (*of_type, taken)
    };
    vec_of(of_this_set.filter(|pair| is_counter(pair.0)).map(split))
}

impl Thread<'_> {
    #[inline(never)]
    pub fn instant_in_burst_mode(&mut self, time: Ticks, items: &[Item<'_>]) {
        if time <= self.gap_begin() {
            return self.take(time, items);
        }
        let time_in = |(of_type, value)| match self.source.types.get(of_type) {
            Some(Meaning::TimeIn(state)) => Some((state, value)),
            _ => None,
        };
        let summary: Parts = vec_of(events(items).filter_map(time_in));
        let mut others = items.to_vec();
        others.retain(|item| !matches!(item, Item::Events(_)));
        self.gap.waiting.push((time, vec_of(events(items))));
        if !summary.is_empty() || !others.is_empty() || self.gap.waiting.len() > MOST_WAITING {
            self.fill_gap(summary, others);
        }
    }

    /// Takes the waiting instants, the last of which also has `others`.
    pub fn fill_gap(&mut self, summary: Parts, others: Vec<Item<'_>>) {
        let waiting = std::mem::take(&mut self.gap.waiting);
        let (Some(&(end, _)), begin) = (waiting.last(), self.gap_begin()) else {
            return;
        };
        let (parts, mut from) = (self.parts_of_gap(summary, end - begin), begin);
        for (until, mut pairs) in waiting {
            let so_far = |amount, time| share(amount, time - begin, end - begin);
            let in_piece =
                |&(state, all): &(u32, Ticks)| (state, so_far(all, until) - so_far(all, from));
            self.fill_piece(from, until, vec_of(parts.iter().map(in_piece)), &mut pairs);
            let mut items = vec![Item::Events(&pairs)];
            items.extend(others.iter().filter(|_| until == end));
            self.take(until, &items);
            from = until;
        }
    }

    fn parts_of_gap(&mut self, mut summary: Parts, length: Ticks) -> Parts {
        let has_mpi = self.regions.layout.processes.len() > 1 || self.notes.has_calls;
        let rest = match (self.id.thread, summary.is_empty()) {
            (2.., _) => IDLE,
            (_, false) => SHORT_COMPUTATIONS,
            (_, true) if self.phases.open == Some(Key::StartUp) => RUNNING,
            (_, true) => {
                self.notes.leftovers.gaps += length;
                if has_mpi { MPI_BETWEEN_BURSTS } else { IDLE }
            }
        };
        summary.retain(|&(state, _)| state != rest);
        summary.insert(0, (rest, 0));
        let mut left = length;
        for (_, ticks) in &mut summary {
            *ticks = left.min(*ticks);
            left -= *ticks;
        }
        summary
    }

    /// Lays states from `begin` to `end`, and takes the counts of all but the last out of `pairs`.
    fn fill_piece(
        &mut self,
        mut begin: Ticks,
        end: Ticks,
        mut parts: Parts,
        pairs: &mut [(u64, u64)],
    ) {
        let others: Ticks = parts.iter().map(|part| part.1).sum();
        parts[0].1 = (end - begin).saturating_sub(others);
        let mut readings = Vec::new();
        for (state, ticks) in parts {
            let ticks = ticks.min(end - begin);
            if ticks == 0 {
                continue;
            }
            let state = State {
                cpu: 0,
                thread: self.id,
                begin,
                end: begin + ticks,
                state,
            };
            self.end_idling();
            self.take(begin, &[Item::Events(&readings), Item::State(&state)]);
            if state.end < end {
                readings = split_counts(pairs, ticks, end - begin);
            }
            begin = state.end;
        }
    }
}
