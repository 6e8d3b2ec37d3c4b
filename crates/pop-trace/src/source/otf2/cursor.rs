//! The reader's fast cursor, with format-neutral events.

use super::translator::Translator;
use crate::source::{CounterId, Event, EventSink, RegionId, Ticks};

/// Stands for a region on one location. It is never zero, and its upper half tends to be small.
pub(crate) type RegionKey = u32;

/// Room for the values of one metric.
pub(crate) type Values = [u64; 24];

/// A location's next events, as far as they are in memory and of a common kind. A sink takes those
/// that it expects, and has the others pushed. [`otf2_lite::FastCursor`] describes the methods.
pub(crate) struct FastCursor<'c, 'r, 't> {
    pub(super) events: &'c mut otf2_lite::FastCursor<'r>,
    pub(super) translator: &'c mut Translator<'t>,
}

impl<'r, 't> FastCursor<'_, 'r, 't> {
    #[inline(always)]
    pub fn reborrow(&mut self) -> FastCursor<'_, 'r, 't> {
        FastCursor {
            events: self.events,
            translator: self.translator,
        }
    }

    /// Pushes the next event, or else returns `false`.
    #[inline(never)]
    pub fn push_next(mut self, sink: &mut dyn EventSink) -> bool {
        let Some(time) = self.advance() else {
            return false;
        };
        (self.events).take(|event| self.translator.event(time, event, sink))
    }

    /// Pushes events up to a pause, with the decoder compiled around the sink. Of a metric it gets only
    /// the time.
    #[inline(always)]
    pub fn push_without_counters(self, sink: &mut impl EventSink) {
        let (mut events, mut values) = (*self.events, Values::default());
        while !sink.wants_pause() && events.advance() {
            let time = events.time();
            let is_taken = events.take(
                #[inline(always)]
                |event| _ = self.translator.common(time, event, sink),
            );
            if is_taken {
                continue;
            } else if events.take_metric(&mut values, |_, _| Some(())).is_none() {
                break;
            }
            sink.readings(time, &[], &[]);
        }
        *self.events = events;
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
    pub fn take_enter<T>(&mut self, accept: impl FnOnce(RegionKey) -> Option<T>) -> Option<T> {
        self.events.take_enter(
            #[inline(always)]
            |key| accept(key.bits()),
        )
    }

    /// The next event's region, if it is an enter.
    #[inline(always)]
    pub fn entered_region(&self) -> Option<(RegionKey, RegionId)> {
        let key = { *self.events }.take_enter(Some)?;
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
        last: Ticks,
        mut accept: impl FnMut(RegionKey, Option<Ticks>, Option<Ticks>) -> bool,
    ) {
        self.events.take_calls(
            last,
            #[inline(always)]
            |key, enter, leave| accept(key.bits(), enter, leave),
        );
    }

    /// Counts the failed tests that follow in a row, each with its leave and the enter of the next,
    /// as long as `goes_on` agrees to those two times. Takes them if there are `least`.
    #[inline(always)]
    pub fn take_tests(
        &mut self,
        key: RegionKey,
        least: u32,
        mut goes_on: impl FnMut(Ticks, Ticks) -> bool,
    ) -> u32 {
        let (mut ahead, mut taken, mut count) = (*self.events, *self.events, 0);
        while ahead.advance()
            && (!ahead.skip_failed_test() || ahead.advance())
            && let left = ahead.time()
            && ahead.take_leave(key)
            && ahead.advance()
            && ahead
                .take_enter(|it| (it.bits() == key).then_some(()))
                .is_some()
            && goes_on(left, ahead.time())
        {
            (taken, count) = (ahead, count + 1);
        }
        if count < least {
            return 0;
        }
        *self.events = taken;
        count
    }

    /// Pushes the next event if it is one of a team.
    #[inline(always)]
    pub fn take_team(&mut self, time: Ticks, sink: &mut impl EventSink) -> bool {
        self.events.take_team(
            #[inline(always)]
            |event| {
                if let Some(event) = self.translator.threading(event, time, sink) {
                    sink.event(time, event);
                }
            },
        )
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
