//! A thread's events so far, and how many of them may go to its sink.

use super::buffer::Buffer;
use crate::source::{CounterId, Event, RegionId, Ticks};

pub(super) struct Output {
    pub events: Buffer,
    pub now: Ticks,
    /// The time of the latest event. The next may have any time from then on.
    pub latest: Ticks,
    /// A master opens a parallel region before the trace says which. This is the number of that
    /// `Enter`, which waits for the name.
    unnamed: Option<u64>,
    /// The readings since then, but for the first of each line.
    further_readings: u64,
    /// The number of the event that began the latest MPI call or team outside all others.
    latest_rest: u64,
    pub leads_team: bool,
}

impl Output {
    /// The name comes within a few events, or never.
    const MOST_HELD: u64 = 256;

    pub fn new(now: Ticks) -> Self {
        Self {
            events: Buffer::default(),
            now,
            latest: now,
            unnamed: None,
            further_readings: 0,
            latest_rest: 0,
            leads_team: false,
        }
    }

    #[inline(always)]
    pub fn emit(&mut self, event: Event) {
        self.latest = self.now;
        self.events.add(self.now, event);
    }

    /// Emits the values of the first of `pairs`, one for each counter.
    #[inline(always)]
    pub fn emit_readings(&mut self, counters: &[CounterId], pairs: &[(u64, u64)]) {
        self.latest = self.now;
        self.further_readings += counters.len() as u64 - 1;
        self.events.add_readings(self.now, counters, pairs);
    }

    /// Precedes an MPI call or a fork.
    #[inline]
    pub fn end_rest(&mut self) {
        if !self.leads_team {
            self.latest_rest = self.events.end();
        }
    }

    /// A worker must not come to a team a round later than its master.
    pub fn join_team(&mut self) {
        self.latest_rest = 0;
    }

    pub fn enter_unnamed(&mut self, region: RegionId) {
        (self.unnamed, self.further_readings) = (Some(self.events.end()), 0);
        self.emit(Event::Enter(region));
    }

    fn awaits_name(&self) -> Option<u64> {
        let count = self.events.end() + self.further_readings;
        (self.unnamed).filter(|enter| count - enter <= Self::MOST_HELD)
    }

    /// Replaces the unnamed region. False if there is none, or it is too late.
    pub fn name(&mut self, region: RegionId) -> bool {
        let enter = self.awaits_name();
        self.unnamed = None;
        (enter.map(|enter| self.events.rename(enter, region))).is_some()
    }

    pub fn give_up_name(&mut self) {
        self.unnamed = None;
    }

    /// The number of the first event that must wait for more of the file.
    ///
    /// Records are only freed where a thread is at rest, so an open call or team waits too, but
    /// for no more than one round.
    pub fn ready(&self, is_in_call: bool) -> u64 {
        let waits = (is_in_call || self.leads_team) && self.latest_rest > self.events.passed();
        let end = match waits {
            true => self.latest_rest,
            false => self.events.end(),
        };
        self.awaits_name().map_or(end, |enter| enter.min(end))
    }
}
