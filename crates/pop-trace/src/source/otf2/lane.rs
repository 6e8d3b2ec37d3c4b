//! The reader's lane, with format-neutral events.

use super::translator::Translator;
use crate::source::{Event, Lane, RegionId, RegionKey, Ticks};
use crate::store::NONE;

pub(super) struct Otf2Lane<'a, 'r, 't> {
    pub events: otf2_lite::Lane<'r>,
    pub translator: &'a mut Translator<'t>,
}

impl Lane for Otf2Lane<'_, '_, '_> {
    #[inline(always)]
    fn time(&self) -> Ticks {
        self.events.time()
    }

    #[inline(always)]
    fn end_after(&mut self, time: Ticks) {
        self.events.end_after(time);
    }

    #[inline(always)]
    fn advance(&mut self) -> bool {
        self.events.advance()
    }

    #[inline(always)]
    fn take_enter<T>(&mut self, accept: impl FnOnce(RegionKey) -> Option<T>) -> Option<T> {
        self.events.take_enter(
            #[inline(always)]
            |key| accept(key.bits()),
        )
    }

    #[inline(always)]
    fn take_leaves(&mut self, mut accept: impl FnMut(RegionKey, Ticks) -> bool) {
        self.events.take_leaves(
            #[inline(always)]
            |key, enter, leave| accept(key.bits(), leave.wrapping_sub(enter)),
        );
    }

    #[inline(always)]
    fn entered_region(&self) -> Option<(RegionKey, RegionId)> {
        let key = { self.events }.take_enter(Some)?;
        let region = self.translator.region(self.events.region(key));
        (region.0 != NONE).then_some((key.bits(), region))
    }

    #[inline(always)]
    fn take_leave(&mut self, key: RegionKey) -> bool {
        self.events.take_leave(key)
    }

    #[inline(always)]
    fn take_mpi(&mut self, mut take: impl FnMut(Event)) -> bool {
        self.events.take_mpi(
            #[inline(always)]
            |event| {
                if let Some(event) = self.translator.mpi(event) {
                    take(event);
                }
            },
        )
    }
}
