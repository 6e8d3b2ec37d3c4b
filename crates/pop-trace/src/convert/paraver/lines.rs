//! One thread's steps as states, events and messages, in order of time.

use bytemuck::{Pod, Zeroable};
use compile_once::vec_of;

use super::vocabulary::{Meaning, Vocabulary};
use crate::convert::recording::{Recorded, Recording, Track};
use crate::source::paraver::codes::*;
use crate::source::{CounterMode, Operation};
use crate::store::Log;

/// A state, one event or a message.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Line {
    /// In nanoseconds.
    pub time: u64,
    /// [`Self::STATE`], [`Self::MESSAGE`], or else the type of an event.
    pub kind: u32,
    /// Of a state, its number; of a message, its index in the track.
    pub id: u32,
    /// Of a state, its end; of an event, its value.
    pub value: u64,
}

impl Line {
    pub const STATE: u32 = 1;
    pub const MESSAGE: u32 = 3;

    pub fn new(time: u64, kind: u32, id: u32, value: u64) -> Self {
        Self {
            time,
            kind,
            id,
            value,
        }
    }
}

/// The value that opens a parallel region which is not a combined construct.
const PARALLEL_REGION: u64 = 3;
/// How far up the stack a call looks for others, so that bad input cannot make this quadratic.
const SEARCHED_FRAMES: usize = 32;

struct Lines<'a> {
    recording: &'a Recording<'a>,
    vocabulary: &'a Vocabulary,
    lines: Log<Line>,
    now: u64,
    stack: Vec<Meaning>,
    /// The state that is open, with the index of its line.
    state: Option<(u32, u32)>,
    /// For each open fork, the depth of the stack at which the thread only manages the team.
    forks: Vec<usize>,
    /// The lines of the fork's own readings, which take those made before the region begins.
    fork_readings: Option<std::ops::Range<u32>>,
    totals: Vec<Option<u64>>,
    /// Whether Score-P recorded the sizes of collectives.
    sizes_count_copies: bool,
    /// Whether the open collective call has named its communicator.
    has_partners: bool,
}

pub(super) fn of(recording: &Recording, vocabulary: &Vocabulary, track: &Track) -> Log<Line> {
    let mut lines = Lines {
        recording,
        vocabulary,
        lines: Log::new(&recording.store),
        now: 0,
        stack: Vec::new(),
        state: None,
        forks: Vec::new(),
        fork_readings: None,
        has_partners: false,
        totals: vec![None; vocabulary.counters.len()],
        sizes_count_copies: recording.layout.system.is_traced_by_score_p(),
    };
    for (time, step) in track.steps() {
        lines.advance(recording.nanoseconds(time));
        lines.step(step, track);
    }
    (0..lines.forks.len()).for_each(|_| lines.event(PARALLEL, 0));
    lines.close_state();
    lines.lines.park();
    lines.lines
}

impl Lines<'_> {
    fn push(&mut self, kind: u32, id: u32, value: u64) -> u32 {
        self.lines.push(Line::new(self.now, kind, id, value))
    }

    fn event(&mut self, of_type: u64, value: u64) {
        self.push(of_type as u32, 0, value);
    }

    fn close_state(&mut self) {
        if let Some((_, line)) = self.state.take() {
            self.lines.get_mut(line).value = self.now;
        }
    }

    /// States are settled when time moves on, so that none has length 0.
    fn advance(&mut self, time: u64) {
        if time == self.now {
            return;
        }
        let wanted = match self.stack.last().map_or(IDLE, |innermost| innermost.state) {
            _ if self.forks.last() == Some(&self.stack.len()) => FORK_JOIN,
            state => state,
        };
        if self.state.map_or(IDLE, |(state, _)| state) != wanted {
            self.close_state();
            if wanted != IDLE {
                self.state = Some((wanted, self.push(Line::STATE, wanted, 0)));
            }
        }
        self.now = time;
    }

    fn step(&mut self, step: Recorded, track: &Track) {
        match step {
            Recorded::Enter(region) => {
                let mut meaning = self.vocabulary.regions[self.recording.region_number(region)];
                if meaning.state == RUNNING {
                    self.mark_offloading(false);
                } else if meaning.is_offload {
                    let mut open = self.offloading();
                    meaning.event.take_if(|own| open.any(|it| it.0 == own.0));
                }
                self.mark(meaning, true);
                self.stack.push(meaning);
                self.fork_readings = None;
            }
            Recorded::Leave(_) => {
                let depth = self.stack.len();
                if self.forks.pop_if(|fork| *fork == depth).is_some() {
                    self.event(PARALLEL, 0);
                }
                let meaning = self.stack.pop().expect("regions nest");
                self.mark(meaning, false);
                if meaning.state == RUNNING {
                    self.mark_offloading(true);
                }
            }
            Recorded::Fork => {
                let first = self.lines.len();
                for number in 0..self.totals.len() {
                    if let (Some(_), Some(of_type)) =
                        (self.totals[number], self.vocabulary.counters[number])
                    {
                        self.event(of_type, 0);
                    }
                }
                self.fork_readings = Some(first..self.lines.len());
                self.forks.push(self.stack.len());
                self.event(PARALLEL, PARALLEL_REGION);
            }
            Recorded::Join if self.forks.pop().is_some() => self.event(PARALLEL, 0),
            Recorded::Counter(counter, bits) => {
                self.reading(self.recording.counter_number(counter), bits)
            }
            Recorded::Send(index) if track.message(index).is_some() => {
                _ = self.push(Line::MESSAGE, index, 0)
            }
            Recorded::BeginCollective(index) => self.describe_collective(index, track),
            _ => {}
        }
    }

    /// The events of the calls to accelerators since the innermost computation, from the inside.
    fn offloading(&self) -> impl Iterator<Item = (u64, u64)> {
        let recent = self.stack.iter().rev().take(SEARCHED_FRAMES);
        let calls = recent.take_while(|it| it.state != RUNNING);
        calls.filter(|it| it.is_offload).filter_map(|it| it.event)
    }

    /// Such calls pause while the program computes inside them, as it does in a data construct.
    fn mark_offloading(&mut self, opens: bool) {
        let mut events = vec_of(self.offloading());
        if opens {
            events.reverse();
        }
        for (of_type, value) in events {
            self.event(of_type, if opens { value } else { 0 });
        }
    }

    fn mark(&mut self, meaning: Meaning, opens: bool) {
        if let Some((of_type, value)) = meaning.event {
            if of_type == MPI_COLLECTIVE && !std::mem::take(&mut self.has_partners) && !opens {
                self.event(COLLECTIVE_COMMUNICATOR, NO_COMMUNICATOR);
            }
            let value = if opens { value } else { 0 };
            self.event(of_type, value);
            if meaning.has_line {
                self.event(of_type + TO_SOURCE_LINE, value);
            }
            // Each MPI call has a state of its own, even after one of the same kind.
            if (MPI_POINT_TO_POINT..=MPI_IO).contains(&of_type) {
                self.close_state();
            }
        }
    }

    fn reading(&mut self, number: usize, bits: u64) {
        let Some(of_type) = self.vocabulary.counters[number] else {
            return;
        };
        let mode = self.recording.counters[number].mode;
        let increase = match (mode, self.totals[number].replace(bits)) {
            // As in Extrae, a counter that went down is left off the line.
            (CounterMode::Total, Some(previous)) if bits < previous => return,
            (CounterMode::Total, previous) => bits - previous.unwrap_or(bits),
            (CounterMode::NextIncrease, announced) => announced.unwrap_or(0),
            _ => bits,
        };
        // The first reading after a fork mostly counts the useful time before it.
        let mut at_fork = self.fork_readings.clone().into_iter().flatten();
        match at_fork.find(|&line| u64::from(self.lines.get(line).kind) == of_type) {
            Some(line) => {
                let value = &mut self.lines.get_mut(line).value;
                *value = value.saturating_add(increase);
            }
            None => self.event(of_type, increase),
        }
    }

    fn describe_collective(&mut self, index: u32, track: &Track) {
        let Some((collective, _)) = track.collective(index) else {
            return;
        };
        let layout = self.recording.layout;
        let is_handle = matches!(
            collective.operation,
            Operation::CreateHandle | Operation::Fence | Operation::Other
        );
        if let (Some(comm), false) = (layout.comms.get(collective.comm.0 as usize), is_handle) {
            let process = layout.process_of(track.location);
            let partners = comm
                .place_of(process)
                .map_or(1, |place| comm.partners_of(place).len());
            let has_neighbours = self.stack.last().is_some_and(|call| call.has_neighbours);
            let [sent, received] = match self.sizes_count_copies && !has_neighbours {
                true => super::mpi::sizes(&collective, partners as u64, collective.root == process),
                false => [collective.sent, collective.received],
            };
            self.event(COLLECTIVE_SENT, sent);
            self.event(COLLECTIVE_RECEIVED, received);
            let id = match comm.members() {
                [] => super::own_communicator(self.recording, track.rank),
                _ => super::communicator(collective.comm.0),
            };
            self.event(COLLECTIVE_COMMUNICATOR, id);
            self.has_partners = true;
            if collective.root == process {
                self.event(COLLECTIVE_IS_ROOT, 1);
            }
        }
    }
}
