//! One CPU thread's records as events.
//!
//! Events open and close regions, but only the state says whether time is useful. Where the two
//! disagree, a region for the state is laid on top:
//!
//! ```text
//! state     | running | I/O | running | collective | running |  no state
//! events    |-------- user function --|- MPI_Bcast |         |
//! on top              | I/O |                                |  Idle
//! ```

use prv_lite::{Item, State, ThreadId, ThreadSink};

use super::bursts::Gap;
use super::codes::*;
use super::counters::Counters;
use super::files::Descriptors;
use super::messages::Mpi;
use super::notes::Notes;
use super::output::Output;
use super::phases::ThreadPhases;
use super::regions::{Key, Known, Regions};
use super::stack::{Frame, named};
use super::stretch::Stretch;
use super::{Paraver, calls};
use crate::source::{CounterId, Ending, Event, Ticks};

pub(super) struct Thread<'a> {
    pub source: &'a Paraver,
    pub id: ThreadId,
    pub out: Output,
    pub wants_callers: bool,
    pub regions: Regions<'a>,
    pub frames: Vec<Frame>,
    /// When the latest event came that accounts for the state which begins with it.
    pub latest_entry: Option<Ticks>,
    /// The parallel region whose outlined function ended last.
    pub latest_team: Option<Known>,
    pub phases: ThreadPhases,
    pub stretch: Stretch,
    pub gap: Gap,
    /// The region for the state, above all frames, and the state for which it may stay.
    overlay: Option<(Option<u32>, Known)>,
    pub mpi: Mpi,
    pub descriptors: Descriptors,
    pub notes: Notes,
    state: u32,
    state_end: Ticks,
    has_paused: bool,
    counters: Counters,
    /// What the current instant has left to do once its counter readings are out.
    steps: Vec<StackChange>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum StackChange {
    Event(u64, u64),
    /// A further reading at one time. It describes no interval, so it must not count as useful.
    Reading(CounterId, u64),
}

impl<'a> Thread<'a> {
    pub fn new(source: &'a Paraver, id: ThreadId, wants_callers: bool) -> Self {
        let mut thread = Self {
            source,
            id,
            out: Output::new(source.origin),
            wants_callers,
            regions: source.regions(),
            frames: Vec::new(),
            latest_entry: None,
            latest_team: None,
            phases: source.phases.of(id),
            stretch: Stretch::default(),
            gap: Gap::default(),
            overlay: None,
            mpi: Mpi::default(),
            descriptors: Descriptors::default(),
            notes: Notes::default(),
            state: IDLE,
            state_end: Ticks::MAX,
            has_paused: false,
            counters: Counters::default(),
            steps: Vec::new(),
        };
        let program = thread.regions.get(Key::Program).id;
        thread.out.emit(Event::Enter(program));
        thread.mark_phase(Event::Enter);
        thread
    }

    #[inline]
    fn advance(&mut self, time: Ticks) {
        while self.phases.next < time {
            self.move_to(self.phases.next.max(self.out.now));
            self.end_phase();
            self.show_state();
        }
        self.move_to(time);
    }

    /// Moves to `time`, through the gap if the state ends before.
    #[inline]
    fn move_to(&mut self, time: Ticks) {
        if self.out.now == self.source.origin && time > self.out.now {
            self.show_state();
        }
        if self.state_end < time {
            (self.out.now, self.state, self.state_end) = (self.state_end, IDLE, Ticks::MAX);
            self.show_state();
        }
        if self.state_end == time {
            (self.state, self.state_end) = (IDLE, Ticks::MAX);
        }
        self.out.now = time;
    }

    #[inline]
    fn begin_state(&mut self, state: &State) {
        if state.end > state.begin {
            self.notes.has_pauses |= self.has_paused;
            self.notes.overlaps += u64::from(self.state_end != Ticks::MAX);
            (self.state, self.state_end) = (state.state, state.end);
            // Two calls in a row, known only by their states, must stay two.
            if let Some((shown, region)) = &mut self.overlay
                && region.call.is_some()
            {
                *shown = None;
            }
        }
    }

    pub fn is_in_sending_state(&self) -> bool {
        matches!(self.state, BLOCKING_SEND | IMMEDIATE_SEND | SEND_RECEIVE)
    }

    /// Whether the thread runs, in the innermost frame itself.
    #[inline]
    pub fn is_plainly_running(&self) -> bool {
        self.overlay.is_none() && self.is_in_useful_frame()
    }

    /// From when the thread has no state.
    pub fn gap_begin(&self) -> Ticks {
        match self.state {
            IDLE => self.out.now,
            _ => self.state_end,
        }
    }

    /// Lets another state replace a record of idling.
    pub fn end_idling(&mut self) {
        if self.state == IDLE {
            self.state_end = Ticks::MAX;
        }
    }

    /// Makes the innermost region useful exactly if the state is running.
    #[inline]
    fn show_state(&mut self) {
        if self.is_in_useful_frame() == (self.state == RUNNING) {
            self.clear_overlay();
        } else if self
            .overlay
            .is_none_or(|(shown, _)| shown != Some(self.state))
        {
            self.clear_overlay();
            self.lay_overlay();
        }
    }

    #[inline(never)]
    fn lay_overlay(&mut self) {
        let is_explained = self.latest_entry == Some(self.out.now);
        let is_bare = self.frames.is_empty() && self.id.thread == 1 && !is_explained;
        self.has_paused |=
            is_bare && self.state != NOT_CREATED && self.out.now > self.source.origin;
        let is_known = matches!(
            self.state,
            IDLE..=NOT_CREATED | FORK_JOIN | TRACING_DISABLED
        ) || calls::implied_by(self.state).is_some()
            || self.gap.is_in_burst_mode
            || is_explained;
        if !is_known {
            let length = self
                .state_end
                .min(self.source.end)
                .saturating_sub(self.out.now);
            let sum = self.notes.leftovers.states.entry(self.state).or_default();
            *sum = sum.saturating_add(length);
        }
        let region = self.regions.get(Key::State(self.state));
        self.overlay = Some((Some(self.state), region));
        self.enter(region);
    }

    #[inline]
    pub fn clear_overlay(&mut self) {
        if let Some((_, region)) = self.overlay.take() {
            self.leave(region);
        }
    }

    /// Sends out the readings that close the interval before, and keeps the rest as steps.
    #[inline]
    fn sort_events(&mut self, mut pairs: &[(u64, u64)], steps: &mut Vec<StackChange>) {
        while let Some(&(of_type, value)) = pairs.first() {
            if CALLERS.contains(&of_type) {
                let callers = pairs.iter().take_while(|pair| CALLERS.contains(&pair.0));
                pairs = &pairs[callers.count()..];
                continue;
            } else if is_counter(of_type) {
                let counters = self.counters.read_in_turn(pairs, self.out.now);
                if !counters.is_empty() {
                    self.out.emit_readings(counters, pairs);
                    pairs = &pairs[counters.len()..];
                    continue;
                }
                self.read_out_of_turn(of_type, value, steps);
            } else if of_type == COUNTER_SET {
                self.counters.choose_set(value);
            } else {
                let is_call = (MPI_POINT_TO_POINT..=MPI_IO).contains(&of_type) && value > 0;
                self.mpi.entries_ahead += u32::from(is_call);
                self.notes.has_calls |= is_call;
                steps.push(StackChange::Event(of_type, value));
            }
            pairs = &pairs[1..];
        }
    }

    #[inline(never)]
    fn read_out_of_turn(&mut self, of_type: u64, bits: u64, steps: &mut Vec<StackChange>) {
        let (now, origin) = (self.out.now, self.source.origin);
        match self.counters.read(of_type, now, origin, &self.regions) {
            (counter, true) => self.out.emit(Event::Counter { counter, bits }),
            (counter, false) if bits > 0 => steps.push(StackChange::Reading(counter, bits)),
            _ => {}
        }
    }

    #[inline(never)]
    fn book_empty_interval(&mut self, counter: CounterId, bits: u64) {
        let overlay = self.overlay.map(|(_, region)| region);
        let innermost = overlay.or(self.frames.last().map(|frame| frame.region));
        let cover = innermost.is_none_or(|region| region.is_useful);
        let cover = cover.then(|| self.regions.get(Key::State(OTHERS)).id);
        cover
            .into_iter()
            .for_each(|id| self.out.emit(Event::Enter(id)));
        self.out.emit(Event::Counter { counter, bits });
        cover
            .into_iter()
            .for_each(|id| self.out.emit(Event::Leave(id)));
    }

    /// Closes everything at the thread's last record, and pads it to the end of the trace.
    pub fn finish(&mut self, ending: Ending) -> Notes {
        self.fill_gap(Vec::new(), Vec::new());
        // What a killed run did after its last record is unknown, not idle.
        let end = match ending.truncated {
            true => self
                .source
                .survey
                .last_time
                .clamp(self.out.now, self.source.end),
            false => self.source.end,
        };
        if !matches!(self.state, IDLE | NOT_CREATED) {
            self.advance(self.state_end.min(end));
        }
        self.interrupt(self.frames.len());
        self.out.emit(Event::Finish);
        while self.phases.next < end {
            self.pad(self.phases.next);
            self.end_phase();
        }
        self.pad(end);
        self.mark_phase(Event::Leave);
        let program = self.regions.get(Key::Program).id;
        self.out.emit(Event::Leave(program));
        self.out.give_up_name();
        self.mpi.forget_call();
        self.notes
            .partial_counters
            .extend(self.counters.partly_measured());
        self.notes.lacks_labels = self.stretch.lacks_labels(self.regions.labels);
        std::mem::take(&mut self.notes)
    }

    fn pad(&mut self, until: Ticks) {
        if self.out.now < until {
            let ended = self.regions.get(Key::Ended).id;
            self.out.emit(Event::Enter(ended));
            self.out.now = until;
            self.out.emit(Event::Leave(ended));
        }
    }

    /// Translates the records of one time.
    pub fn take(&mut self, time: Ticks, items: &[Item<'_>]) {
        self.advance(time);
        let rest = self.explain_stretch(items);
        let mut steps = std::mem::take(&mut self.steps);
        for item in items {
            match *item {
                Item::State(state) => self.begin_state(state),
                Item::Events(pairs) => self.sort_events(pairs, &mut steps),
                Item::Sent(number, message) => self.note_send(number, message),
                Item::Received(number, message) => self.note_receive(number, message),
                _ => {}
            }
        }
        self.end_stretch(rest, time);
        let mut sampled = false;
        for (index, &step) in steps.iter().enumerate() {
            match step {
                StackChange::Event(of_type, value) if SAMPLED_FUNCTIONS.contains(&of_type) => {
                    if value > 0 && !std::mem::replace(&mut sampled, true) {
                        self.sample(named(of_type, value, &steps[index..]));
                    }
                }
                StackChange::Event(of_type, value) => self.event(of_type, value, &steps[index..]),
                StackChange::Reading(counter, bits) => self.book_empty_interval(counter, bits),
            }
        }
        steps.clear();
        self.steps = steps;
        self.show_state();
        self.settle_messages();
    }
}

impl ThreadSink for Thread<'_> {
    #[inline]
    fn instant(&mut self, time: Ticks, items: &[Item<'_>]) {
        match self.gap.is_in_burst_mode {
            _ if time > self.source.end || time < self.out.now => {}
            true => self.instant_in_burst_mode(time, items),
            false if self.stretch.is_sampled() => self.instant_after_sample(time, items),
            false => self.take(time, items),
        }
    }
}
