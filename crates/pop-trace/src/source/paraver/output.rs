//! The way to a sink, with room to name a parallel region after the fact.

use crate::source::{CounterId, Event, EventSink, RegionId, Ticks};

/// A master opens a parallel region before the trace says which. Its events wait here until then.
pub(super) struct Output<'a> {
    pub sink: &'a mut dyn EventSink,
    pub now: Ticks,
    /// The time of the latest event. The next may have any time from then on.
    pub latest: Ticks,
    /// If not empty, it starts with the `Enter` of the unnamed region.
    held: Vec<(Ticks, Event)>,
    readings: (Vec<CounterId>, Vec<u64>),
}

impl<'a> Output<'a> {
    /// The name comes within a few events, or never.
    const MOST_HELD: usize = 256;

    pub fn new(sink: &'a mut dyn EventSink, now: Ticks) -> Self {
        Self {
            sink,
            now,
            latest: now,
            held: Vec::new(),
            readings: Default::default(),
        }
    }

    #[inline]
    pub fn emit(&mut self, event: Event) {
        self.latest = self.now;
        match self.held.is_empty() {
            true => self.sink.event(self.now, event),
            false => self.hold(event),
        }
    }

    #[inline(always)]
    pub fn emit_readings(&mut self, readings: impl Iterator<Item = (CounterId, u64)>) {
        self.latest = self.now;
        if !self.held.is_empty() {
            return readings
                .for_each(|(counter, bits)| self.emit(Event::Counter { counter, bits }));
        }
        self.readings.0.clear();
        self.readings.1.clear();
        self.readings.extend(readings);
        self.sink
            .readings(self.now, &self.readings.0, &self.readings.1);
    }

    #[inline(never)]
    fn hold(&mut self, event: Event) {
        self.held.push((self.now, event));
        if self.held.len() > Self::MOST_HELD {
            self.release();
        }
    }

    pub fn enter_unnamed(&mut self, region: RegionId) {
        self.release();
        self.latest = self.now;
        self.hold(Event::Enter(region));
    }

    /// Replaces the unnamed region. False if there is none, or it has gone to the sink.
    pub fn name(&mut self, region: RegionId) -> bool {
        let Some((_, enter)) = self.held.first_mut() else {
            return false;
        };
        *enter = Event::Enter(region);
        self.release();
        true
    }

    #[inline(never)]
    pub fn release(&mut self) {
        for (time, event) in self.held.drain(..) {
            self.sink.event(time, event);
        }
    }
}
