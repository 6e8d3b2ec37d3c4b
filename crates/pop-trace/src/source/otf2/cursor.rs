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
        self.events.take(
            #[inline(always)]
            |event| _ = self.translator.common(time, event, sink),
        )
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
            } else if events.take_metric(&mut values).is_none() {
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
    pub fn skip_failed_test(&mut self) -> bool {
        self.events.skip_failed_test()
    }

    #[inline(always)]
    pub fn may_be_at_leaf(&self) -> bool {
        self.events.may_be_at_leaf()
    }

    #[inline(always)]
    pub fn take_leaves(&mut self, mut accept: impl FnMut(RegionKey, Ticks, Ticks) -> bool) {
        self.events.take_leaves(
            #[inline(always)]
            |key, enter, leave| accept(key.bits(), enter, leave),
        );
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
        let mut after = *self.events;
        let (metric, values) = after.take_metric(values)?;
        let counters = self
            .translator
            .counters_of(metric)
            .filter(|it| it.len() == values.len())?;
        *self.events = after;
        Some((counters, values))
    }
}
