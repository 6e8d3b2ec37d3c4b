//! The regions that a thread's events open and close. A value above 0 opens, and 0 closes.

use super::codes::*;
use super::regions::{Key, Known, Named};
use super::thread::{StackChange, Thread};
use super::types::Meaning;
use crate::source::{Event, RegionId, TeamId};

/// How far an event looks for its partner, so that bad input cannot make this quadratic.
pub(super) const SEARCHED: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    /// The event type whose 0 closes it.
    pub of_type: u64,
    pub region: Known,
    pub kind: Kind,
    /// The place of the call, which is open just as long.
    site: Option<RegionId>,
}

impl Frame {
    pub fn new(of_type: u64, region: Known, kind: Kind) -> Self {
        Self {
            of_type,
            region,
            kind,
            site: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Plain,
    /// No region: it only takes the 0 that would otherwise close another.
    Silent,
    /// A parallel region that this thread forks.
    Leading,
    /// One that it joins.
    Joining,
    TracingOff,
}

impl Kind {
    pub fn is_team(self) -> bool {
        matches!(self, Self::Leading | Self::Joining)
    }
}

pub(super) fn events(steps: &[StackChange]) -> impl Iterator<Item = (u64, u64)> {
    steps.iter().take(SEARCHED).filter_map(|step| match *step {
        StackChange::Event(of_type, value) => Some((of_type, value)),
        StackChange::Reading(..) => None,
    })
}

/// A function with the source line that follows it.
pub(super) fn named(of_type: u64, value: u64, following: &[StackChange]) -> Named {
    let line = events(following).find(|event| event.0 == line_type(of_type));
    Named {
        of_type,
        value,
        line: line.map_or(0, |event| event.1),
    }
}

impl Thread<'_> {
    #[inline]
    pub fn event(&mut self, of_type: u64, value: u64, following: &[StackChange]) {
        match of_type {
            MPI_POINT_TO_POINT..=MPI_IO => self.mpi_event(of_type, value),
            COLLECTIVE_SENT..=COLLECTIVE_COMMUNICATOR => self.mpi.describe(of_type, value),
            _ => self.other_event(of_type, value, following),
        }
    }

    #[inline]
    fn mpi_event(&mut self, of_type: u64, value: u64) {
        let call = Named::without_line(of_type, value);
        if self.mpi.passed.is_some() && self.mpi.has_passed(call) {
            self.mpi.entries_ahead -= 1;
            return;
        }
        self.close(of_type);
        self.mpi.entries_ahead -= u32::from(value > 0);
        if self.out.now == self.phases.next && of_type == MPI_OTHER {
            self.end_phase_at_call(value);
        }
        if value > 0 {
            if of_type == MPI_POINT_TO_POINT && self.innermost_type() == Some(MPI_COLLECTIVE) {
                self.dissolve_collective();
            }
            self.open_call(of_type, Key::Event(call));
            self.mpi.latest = call;
        }
    }

    /// Early tracers show the messages that a collective is made of, and those have the waits.
    /// They end the collective with its own value again.
    #[cold]
    fn dissolve_collective(&mut self) {
        self.mpi.forget_call();
        self.close(MPI_COLLECTIVE);
        self.mpi.passed = Some(self.mpi.latest).filter(|it| it.of_type == MPI_COLLECTIVE);
    }

    #[inline(never)]
    fn other_event(&mut self, of_type: u64, value: u64, following: &[StackChange]) {
        let types = &self.source.types;
        let is_call = |(of_type, _)| types.get(of_type) == Some(Meaning::Call("pthread"));
        match (of_type, value) {
            // With `pthread_create`, it names what the new thread will run.
            (PTHREAD_FUNCTION, 1..) if events(following).any(is_call) => self.open_silent(of_type),
            (USER_FUNCTION | PTHREAD_FUNCTION, 1..) => {
                self.open_event(named(of_type, value, following));
            }
            (FLUSH, 1..) => {
                self.close(of_type);
                self.open_event(Named::without_line(of_type, 1));
            }
            (TRACING, 0) if self.position_of(TRACING).is_none() => {
                let region = Known::plain(self.regions.layout.measurement_off, false);
                self.open(Frame::new(of_type, region, Kind::TracingOff));
            }
            (TRACING, 0) => {}
            (TRACER_START, 1..) => self.latest_entry = Some(self.out.now),
            (TRACING_MODE, _) => {
                self.gap.is_in_burst_mode = value == BURST_MODE;
                self.notes.has_bursts |= value == BURST_MODE;
            }
            (USER_FUNCTION | PTHREAD_FUNCTION | FLUSH | TRACING, _) => _ = self.close(of_type),
            _ if self.openmp_event(of_type, value, following) => {}
            _ => self.labelled_event(of_type, value, following),
        }
    }

    fn labelled_event(&mut self, of_type: u64, value: u64, following: &[StackChange]) {
        match self.source.types.get(of_type) {
            Some(meaning @ (Meaning::Call(_) | Meaning::FileCall)) => {
                // Only OpenACC's constructs nest.
                if value == 0 || meaning != Meaning::Call("openacc") {
                    self.close(of_type);
                }
                // What MPI calls is MPI's time. CUDA's calls within OpenACC's are told apart.
                if value > 0 && !self.mpi.is_in_call() {
                    self.open_call(of_type, Key::Event(Named::without_line(of_type, value)));
                    if meaning == Meaning::FileCall {
                        self.name_file(following, IO_CLOSE.contains(&value));
                    }
                }
            }
            Some(Meaning::Bytes) => {
                let innermost = self.frames.last_mut();
                if let Some(kind) = innermost.and_then(|frame| frame.region.transfer.take()) {
                    self.out.emit(Event::Transfer { kind, bytes: value });
                }
            }
            Some(Meaning::Misses) if value == 0 => self.stretch.note_miss(of_type, self.out.now),
            _ => {}
        }
    }

    #[inline]
    pub fn open_call(&mut self, of_type: u64, key: Key) {
        let frame = Frame::new(of_type, self.regions.get(key), Kind::Plain);
        let site = self.stretch.site.take();
        self.open(Frame { site, ..frame });
    }

    pub fn open_event(&mut self, event: Named) {
        let region = self.regions.get(Key::Event(event));
        self.open(Frame::new(event.of_type, region, Kind::Plain));
    }

    pub fn open_silent(&mut self, of_type: u64) {
        let region = Known::plain(
            self.regions.layout.measurement_off,
            self.is_in_useful_frame(),
        );
        self.frames.push(Frame::new(of_type, region, Kind::Silent));
    }

    pub fn begin_team(&mut self, kind: Kind) {
        if kind == Kind::Leading {
            self.out.end_rest();
            self.out.leads_team = true;
            self.out.emit(Event::Fork);
        } else {
            self.out.join_team();
        }
        self.out.emit(Event::TeamBegin(TeamId::ANY));
    }

    #[inline]
    pub fn open(&mut self, frame: Frame) {
        self.clear_overlay();
        self.stretch.note_edge(frame.region);
        if let Some(site) = frame.site {
            self.out.emit(Event::Enter(site));
        }
        match frame.kind {
            Kind::Plain => self.enter(frame.region),
            Kind::Silent => {}
            Kind::TracingOff => self.out.emit(Event::Measurement(false)),
            Kind::Leading | Kind::Joining => {
                self.begin_team(frame.kind);
                self.enter(frame.region);
            }
        }
        self.frames.push(frame);
        self.latest_entry = Some(self.out.now);
    }

    #[inline]
    fn close_innermost(&mut self) {
        let Some(frame) = self.frames.pop() else {
            return;
        };
        self.stretch.note_edge(frame.region);
        match frame.kind {
            Kind::Plain => self.leave(frame.region),
            Kind::Silent => {}
            Kind::TracingOff => self.out.emit(Event::Measurement(true)),
            Kind::Leading | Kind::Joining => {
                self.out.give_up_name();
                self.leave(frame.region);
                self.out.emit(Event::TeamEnd);
                if frame.kind == Kind::Leading {
                    self.out.emit(Event::Join);
                    self.out.leads_team = false;
                }
            }
        }
        if let Some(site) = frame.site {
            self.out.emit(Event::Leave(site));
        }
    }

    pub fn innermost_type(&self) -> Option<u64> {
        self.frames.last().map(|frame| frame.of_type)
    }

    #[inline]
    pub fn is_in_useful_frame(&self) -> bool {
        (self.frames.last()).is_none_or(|frame| frame.region.is_useful)
    }

    /// How many frames lie above the innermost of this type.
    #[inline]
    pub fn position_of(&self, of_type: u64) -> Option<usize> {
        let mut recent = self.frames.iter().rev().take(SEARCHED);
        recent.position(|frame| frame.of_type == of_type)
    }

    /// False if nothing of this type is open, as at the start of a cut trace.
    #[inline]
    pub fn close(&mut self, of_type: u64) -> bool {
        let Some(above) = self.position_of(of_type) else {
            return false;
        };
        self.clear_overlay();
        if above == 0 {
            self.close_innermost();
        } else {
            // Event types need not nest, so what lies above is left and entered again.
            let interrupted = self.interrupt(above);
            self.close_innermost();
            self.resume(interrupted);
        }
        true
    }

    /// Leaves the innermost frames and returns them, the outermost first.
    #[cold]
    pub fn interrupt(&mut self, count: usize) -> Vec<Frame> {
        self.clear_overlay();
        let interrupted = self.frames[self.frames.len() - count..].to_vec();
        for frame in interrupted.iter().rev() {
            if frame.kind == Kind::TracingOff {
                // Switching it back on would move the edges of the measured stretch.
                self.frames.pop();
                self.leave(frame.region);
            } else {
                self.close_innermost();
            }
        }
        interrupted
    }

    #[cold]
    pub fn resume(&mut self, interrupted: Vec<Frame>) {
        for mut frame in interrupted {
            // A collective that was left has been counted.
            frame.region.call = None;
            if frame.kind == Kind::TracingOff {
                self.enter(frame.region);
                self.frames.push(frame);
            } else {
                self.open(frame);
            }
        }
    }
}
