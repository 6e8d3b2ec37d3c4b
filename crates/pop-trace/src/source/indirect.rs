//! One type for all sinks that are not worth a decoder of their own.

use super::{CounterId, Ending, Event, EventSink, LocationId, Pause, RegionId, Ticks};

/// Any sink, behind a pointer.
pub(crate) struct Indirect<'a>(&'a mut dyn AnySink);

/// What of [`EventSink`] can stand behind a pointer.
trait AnySink: Send {
    fn take_event(&mut self, time: Ticks, event: Event);
    /// The commonest events travel in registers, and need no second match.
    fn take_enter(&mut self, time: Ticks, region: RegionId);
    fn take_leave(&mut self, time: Ticks, region: RegionId);
    fn take_counter(&mut self, time: Ticks, counter: CounterId, bits: u64);
    fn take_end(&mut self, ending: Ending);
    fn wish(&self) -> Pause;
    fn takes_callers(&self) -> bool;
}

impl<S: EventSink> AnySink for S {
    fn take_event(&mut self, time: Ticks, event: Event) {
        self.event(time, event);
    }

    fn take_enter(&mut self, time: Ticks, region: RegionId) {
        self.event(time, Event::Enter(region));
    }

    fn take_leave(&mut self, time: Ticks, region: RegionId) {
        self.event(time, Event::Leave(region));
    }

    fn take_counter(&mut self, time: Ticks, counter: CounterId, bits: u64) {
        self.event(time, Event::Counter { counter, bits });
    }

    fn take_end(&mut self, ending: Ending) {
        self.end(ending);
    }

    fn wish(&self) -> Pause {
        self.pause()
    }

    fn takes_callers(&self) -> bool {
        self.wants_callers()
    }
}

impl<'a> Indirect<'a> {
    pub fn new(sink: &'a mut impl EventSink) -> Self {
        Self(sink)
    }

    pub fn all<S: EventSink>(sinks: &'a mut [(LocationId, S)]) -> Vec<(LocationId, Self)> {
        sinks
            .iter_mut()
            .map(|(location, sink)| (*location, Self(sink)))
            .collect()
    }
}

impl EventSink for Indirect<'_> {
    const IS_INLINED: bool = true;

    #[inline(always)]
    fn event(&mut self, time: Ticks, event: Event) {
        match event {
            Event::Enter(region) => self.0.take_enter(time, region),
            Event::Leave(region) => self.0.take_leave(time, region),
            Event::Counter { counter, bits } => self.0.take_counter(time, counter, bits),
            _ => self.0.take_event(time, event),
        }
    }

    fn end(&mut self, ending: Ending) {
        self.0.take_end(ending);
    }

    fn pause(&self) -> Pause {
        self.0.wish()
    }

    fn wants_callers(&self) -> bool {
        self.0.takes_callers()
    }
}
