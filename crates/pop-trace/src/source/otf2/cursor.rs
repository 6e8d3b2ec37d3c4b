//! The reader's fast cursor, with format-neutral events.

use super::translator::Translator;
use crate::source::{CounterId, Event, EventSink, RegionId, TeamId, Ticks};

/// Stands for a region on one location. It is never zero, and its upper half tends to be small.
pub(crate) type RegionKey = u32;

/// Room for the values of one metric.
pub(crate) type Values = [u64; 24];

/// Those of the [`Event`]s that concern teams. It fits into registers.
#[derive(Clone, Copy)]
pub(crate) enum TeamEvent {
    Fork,
    Join,
    Begin(TeamId),
    End,
}

impl From<TeamEvent> for Event {
    fn from(event: TeamEvent) -> Self {
        match event {
            TeamEvent::Fork => Self::Fork,
            TeamEvent::Join => Self::Join,
            TeamEvent::Begin(team) => Self::TeamBegin(team),
            TeamEvent::End => Self::TeamEnd,
        }
    }
}

/// A location's next events, as far as they are in memory and of a common kind. A sink takes those
/// that it expects, and has the others pushed. [`otf2_lite::FastCursor`] describes the methods.
pub(crate) struct FastCursor<'c, 'r, 't> {
    pub events: otf2_lite::FastCursor<'r>,
    pub(super) translator: &'c mut Translator<'t>,
}

impl<'r, 't> FastCursor<'_, 'r, 't> {
    /// Pushes the next event, or else returns `false`.
    #[inline(never)]
    pub fn push_next(&mut self, sink: &mut dyn EventSink) -> bool {
        let Some(time) = self.advance() else {
            return false;
        };
        (self.events).take(|event| self.translator.event(time, event, sink))
    }

    /// Pushes enters, leaves and MPI's events up to a pause, with the decoder compiled around the
    /// sink. Of metrics and teams it gets only the time.
    #[inline(always)]
    pub fn push_mpi(&mut self, sink: &mut impl EventSink) {
        let mut values = Values::default();
        while !sink.wants_pause()
            && let Some(time) = self.advance()
        {
            let is_region = self.events.take_region(
                #[inline(always)]
                |event| match self.translator.enter_or_leave(event) {
                    Some(event) => sink.event(time, event),
                    None => self.translator.fail_at_region(event),
                },
            );
            if is_region {
                continue;
            }
            let is_mpi = self.take_mpi(
                #[inline(always)]
                |event| sink.event(time, event),
            );
            if is_mpi || self.events.skip_failed_test() {
                continue;
            } else if self.take_readings(&mut values).is_some() || self.take_team().is_some() {
                sink.readings(time, &[], &[]);
            } else if !self.push_next(sink) {
                break;
            }
        }
    }

    /// A cursor can only be in registers as long as no other function is given its address.
    #[inline(always)]
    pub fn copy(&mut self) -> FastCursor<'_, 'r, 't> {
        let (events, translator) = (self.events, &mut *self.translator);
        FastCursor { events, translator }
    }

    #[inline(always)]
    pub fn time(&self) -> Ticks {
        self.events.time()
    }

    /// The time of the next event.
    #[inline(always)]
    pub fn advance(&mut self) -> Option<Ticks> {
        self.events.advance().then(|| self.events.time())
    }

    #[inline(always)]
    pub fn limit(&mut self, ticks: Ticks) {
        self.events.limit(ticks);
    }

    #[inline(always)]
    pub fn advance_within_limit(&mut self) -> bool {
        self.events.advance_within_limit()
    }

    /// Takes the next event if it is an enter that `accept` has an answer to.
    #[inline(always)]
    pub fn take_enter<T>(&mut self, accept: impl FnOnce(RegionKey) -> Option<T>) -> Option<T> {
        let (key, after) = self.events.peek_enter()?;
        let answer = accept(key.bits())?;
        self.events.catch_up(&after);
        Some(answer)
    }

    /// Takes the leave of a region that has just been entered, if that is next and within the limit.
    #[inline(always)]
    pub fn take_next_leave(&mut self, key: RegionKey) -> bool {
        let mut ahead = self.events;
        let is_next = ahead.advance_within_limit() && ahead.take_leave(key);
        if is_next {
            self.events.catch_up(&ahead);
        }
        is_next
    }

    /// The next event's region, if it is an enter.
    pub fn entered_region(&self) -> Option<(RegionKey, RegionId)> {
        let (key, _) = self.events.peek_enter()?;
        Some((key.bits(), self.translator.region(self.events.region(key))?))
    }

    #[inline(always)]
    pub fn take_leave(&mut self, key: RegionKey) -> bool {
        self.events.take_leave(key)
    }

    #[inline(always)]
    pub fn may_be_at_call(&self) -> bool {
        self.events.may_be_at_call()
    }

    #[inline(always)]
    pub fn take_calls(
        &mut self,
        mut accept: impl FnMut(RegionKey, Option<Ticks>, Option<Ticks>) -> bool,
    ) {
        self.events.take_calls(
            #[inline(always)]
            |key, enter, leave| accept(key.bits(), enter, leave),
        );
    }

    /// Counts the failed tests that follow in a row, each with its leave and, less than `gap` later,
    /// the enter of the next. Takes them if there are `least`.
    #[inline(always)]
    pub fn take_tests(&mut self, key: RegionKey, least: u32, gap: Ticks) -> u32 {
        let (mut ahead, mut taken, mut count) = (self.events, self.events, 0);
        while ahead.advance_within_limit()
            && (!ahead.skip_failed_test() || ahead.advance_within_limit())
            && let left = ahead.time()
            && ahead.take_leave(key)
            && ahead.advance_within_limit()
            && ahead.take_enter().is_some_and(|it| it.bits() == key)
            && ahead.time() - left < gap
        {
            (taken, count) = (ahead, count + 1);
        }
        if count < least {
            return 0;
        }
        self.events = taken;
        count
    }

    #[inline(always)]
    pub fn take_team(&mut self) -> Option<TeamEvent> {
        let mut taken = None;
        // The end of a team closes the frames that sampling has left open.
        if !self.translator.has_frames() {
            self.events.take_team(
                #[inline(always)]
                |event| taken = self.translator.team(event),
            );
        }
        taken
    }

    #[inline(always)]
    pub fn take_mpi(&mut self, mut take: impl FnMut(Event)) -> bool {
        self.events.take_mpi(
            #[inline(always)]
            |event| {
                if let Some(event) = self.translator.mpi(event) {
                    take(event);
                }
            },
        )
    }

    /// Takes the next event if it holds readings of counters.
    #[inline(always)]
    pub fn take_readings<'v>(
        &mut self,
        values: &'v mut Values,
    ) -> Option<(&'t [CounterId], &'v [u64])> {
        let counters = self.events.take_metric(
            values,
            #[inline(always)]
            |metric, count| {
                self.translator
                    .counters_of(metric)
                    .filter(|it| it.len() == count)
            },
        )?;
        Some((counters, values.get(..counters.len())?))
    }
}
