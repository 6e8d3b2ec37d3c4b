//! Lets further analyses follow the scan, so that none needs a call stack of its own.

use super::pause::Held;
use super::polling::{Polling, Taken};
use super::records::Records;
use super::scanner::Scanner;
use super::{LocalTree, NodeId};
use crate::source::{
    Correction, CounterId, Ending, Event, EventSink, FastCursor, Layout, RegionId, Ticks,
};

/// Follows the scan of one location.
pub(crate) trait Observer: Send {
    fn observe(&mut self, step: &Transition);
}

/// The scan that nobody follows.
impl Observer for () {
    fn observe(&mut self, _: &Transition) {}
}

/// An event, with the time since the previous one. Times are within the window and never go back.
///
/// After the scan, the location's `severities.paths` turns a node into a call node of the profile.
#[derive(Debug)]
pub(crate) struct Transition<'a> {
    pub from: Ticks,
    pub to: Ticks,
    /// The call path that was open from `from` to `to`.
    pub during: NodeId,
    /// What happened at `to`. A flush is also told as an enter and a leave of its region.
    pub event: Event,
    /// The call path that is open now.
    pub after: NodeId,
    pub is_in_window: bool,
    pub tree: &'a LocalTree,
    /// What has been logged so far, this event included.
    pub records: &'a Records,
}

/// The scan of one location, with what its events pass before and after.
pub(crate) struct Observed<'a, O: ?Sized> {
    pub scanner: Scanner<'a>,
    pub(super) correction: Option<Correction<'a>>,
    pub(super) polling: Polling,
    pub(super) is_observed: bool,
    pub(super) held: Held,
    pub observer: O,
}

/// The scan is compiled only for this one, whatever follows it.
pub(super) type AnyObserved<'a, 'o> = Observed<'a, dyn Observer + 'o>;

impl<'a, O: Observer> Observed<'a, O> {
    pub fn new(scanner: Scanner<'a>, correction: Option<Correction<'a>>, observer: O) -> Self {
        Self {
            is_observed: size_of::<O>() > 0 || scanner.thread.journal.is_some(),
            scanner,
            correction,
            polling: Polling::default(),
            held: Held::default(),
            observer,
        }
    }

    pub(super) fn any(&mut self) -> &mut AnyObserved<'a, '_> {
        self
    }
}

impl AnyObserved<'_, '_> {
    #[inline(always)]
    pub(super) fn corrected(&mut self, time: Ticks) -> Ticks {
        match &mut self.correction {
            Some(correction) => correction.apply(time),
            None => time,
        }
    }

    /// Takes readings whose time is corrected.
    #[inline(always)]
    pub(super) fn take_readings(&mut self, time: Ticks, counters: &[CounterId], values: &[u64]) {
        let Scanner { clock, mpi, .. } = &self.scanner;
        let is_diverted = self.is_observed | mpi.is_testing | self.is_stalled();
        if !is_diverted && clock.now <= time && time <= clock.alarm {
            self.scanner.pass_time(time);
            return self.scanner.read_counters(counters, values);
        }
        for (&counter, &bits) in counters.iter().zip(values) {
            self.take_with_care(time, Event::Counter { counter, bits });
        }
    }

    /// Takes any event whose time is corrected.
    #[inline]
    pub(super) fn take_with_care(&mut self, time: Ticks, event: Event) {
        if !(self.scanner.mpi.is_testing && self.poll(time, event) || self.holds(time, event)) {
            self.scan(time, event);
        }
    }

    #[inline(never)]
    fn scan(&mut self, time: Ticks, event: Event) {
        let (mut from, during) = (self.scanner.clock.now, self.scanner.current);
        self.scanner.event(time, event);
        if !self.is_observed {
            return;
        }
        if let Some((node, stop)) = self.scanner.booked_flush {
            self.tell_flush((from, stop), during, node);
            from = stop;
        }
        self.tell(
            (from, self.scanner.clock.now),
            during,
            event,
            self.scanner.current,
        );
    }

    /// Offers an event to a run of tests. Returns whether that took it.
    #[inline(never)]
    fn poll(&mut self, time: Ticks, event: Event) -> bool {
        let layout = self.scanner.layout;
        self.begin_polling();
        match self.polling.take(time, event, layout) {
            Taken::No => self.end_polling(),
            Taken::Held => {}
            Taken::Due => self.with_polling(|polling, layout, emit| polling.pass_on(layout, emit)),
        }
        self.scanner.mpi.is_testing
    }

    #[inline(always)]
    pub(super) fn begin_polling(&mut self) {
        let Scanner {
            clock,
            current,
            thread,
            layout,
            ..
        } = &self.scanner;
        (self.polling).begin(clock.latest(), thread.tree[*current].region, layout);
    }

    fn end_polling(&mut self) {
        self.with_polling(|polling, _, emit| polling.end(emit));
        self.scanner.mpi.is_testing = false;
    }

    #[inline(never)]
    fn with_polling(
        &mut self,
        work: impl FnOnce(&mut Polling, &Layout, &mut dyn FnMut(Ticks, Event)),
    ) {
        let (mut polling, layout) = (std::mem::take(&mut self.polling), self.scanner.layout);
        work(&mut polling, layout, &mut |time, event| {
            self.scan(time, event)
        });
        self.polling = polling;
    }

    #[inline(always)]
    fn tell(&mut self, (from, to): (Ticks, Ticks), during: NodeId, event: Event, after: NodeId) {
        let Scanner {
            clock,
            thread,
            layout,
            ..
        } = &mut self.scanner;
        // A scan with a journal has no other observer.
        if let Some(journal) = &mut thread.journal {
            journal.move_to((after, to), clock.counting == 1, &thread.tree, layout);
            return journal.take(event, to, clock.counting == 1, layout);
        }
        self.observer.observe(&Transition {
            from: from.min(to),
            to,
            during,
            event,
            after,
            is_in_window: self.scanner.clock.counting == 1,
            tree: &self.scanner.thread.tree,
            records: &self.scanner.thread.records,
        });
    }

    /// Tells of an enter or a leave of `node`, which has just been scanned.
    #[inline(never)]
    pub(super) fn tell_region(
        &mut self,
        from: Ticks,
        during: NodeId,
        event: fn(RegionId) -> Event,
        node: NodeId,
    ) {
        let Scanner {
            clock,
            current,
            thread,
            layout,
            ..
        } = &mut self.scanner;
        let (now, current) = (clock.now, *current);
        if let Some(journal) = &mut thread.journal {
            return journal.move_to((current, now), clock.counting == 1, &thread.tree, layout);
        }
        let event = event(thread.tree[node].region);
        self.tell((from, now), during, event, current);
    }

    #[cold]
    fn tell_flush(&mut self, (from, stop): (Ticks, Ticks), during: NodeId, node: NodeId) {
        self.scanner.booked_flush = None;
        let region = self.scanner.thread.tree[node].region;
        self.tell((from, from), during, Event::Enter(region), node);
        self.tell((from, stop), node, Event::Leave(region), during);
    }
}

impl<O: Observer> EventSink for Observed<'_, O> {
    fn wants_callers(&self) -> bool {
        size_of::<O>() > 0
    }

    fn event(&mut self, time: Ticks, mut event: Event) {
        let corrected = self.any().corrected(time);
        if let Event::Flush { stop } = &mut event {
            *stop = stop.saturating_add(corrected.saturating_sub(time));
        }
        self.any().take_with_care(corrected, event);
    }

    fn readings(&mut self, time: Ticks, counters: &[CounterId], values: &[u64]) {
        let time = self.any().corrected(time);
        self.any().take_readings(time, counters, values);
    }

    fn pull(&mut self, cursor: FastCursor) {
        self.any().take_from(cursor);
    }

    fn end(&mut self, ending: Ending) {
        if self.is_stalled() {
            return self.held.ending = Some(ending);
        }
        self.any().end_polling();
        self.scanner.end(ending);
    }

    fn wants_pause(&self) -> bool {
        self.scanner.wants_pause()
    }
}
