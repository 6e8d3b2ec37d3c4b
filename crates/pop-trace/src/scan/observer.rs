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

    /// The scan is faster where this is `false`.
    fn is_active(&self) -> bool {
        true
    }
}

/// The scan that nobody follows.
impl Observer for () {
    fn observe(&mut self, _: &Transition) {}

    fn is_active(&self) -> bool {
        false
    }
}

/// For observers that only some locations have.
impl<O: Observer> Observer for Option<Box<O>> {
    fn observe(&mut self, step: &Transition) {
        if let Some(observer) = self {
            observer.observe(step);
        }
    }

    fn is_active(&self) -> bool {
        self.is_some()
    }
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
pub(crate) struct Observed<'a> {
    pub scanner: Scanner<'a>,
    pub(super) correction: Correction<'a>,
    pub(super) polling: Polling,
    pub(super) held: Held,
    /// Whether it has an observer or a journal.
    pub(super) is_observed: bool,
    observer: Option<&'a mut dyn Observer>,
}

impl<'a> Observed<'a> {
    pub fn new(
        scanner: Scanner<'a>,
        correction: Correction<'a>,
        observer: &'a mut dyn Observer,
    ) -> Self {
        Self {
            is_observed: observer.is_active() || scanner.thread.journal.is_some(),
            scanner,
            correction,
            polling: Polling::default(),
            held: Held::default(),
            observer: observer.is_active().then_some(observer),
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
        let Some(observer) = &mut self.observer else {
            return;
        };
        observer.observe(&Transition {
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
    #[inline(always)]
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

impl EventSink for Observed<'_> {
    fn wants_callers(&self) -> bool {
        self.observer.is_some()
    }

    fn event(&mut self, time: Ticks, mut event: Event) {
        let corrected = self.correction.apply(time);
        if let Event::Flush { stop } = &mut event {
            *stop = stop.saturating_add(corrected.saturating_sub(time));
        }
        self.take_with_care(corrected, event);
    }

    fn readings(&mut self, time: Ticks, counters: &[CounterId], values: &[u64]) {
        let time = self.correction.apply(time);
        let is_diverted = self.is_observed | self.scanner.mpi.is_testing | self.is_stalled();
        if !is_diverted && self.scanner.clock.is_ordinary(time) {
            let now = self.scanner.clock.expect(time);
            self.scanner.pass_time(now);
            return self.scanner.read_counters(counters, values);
        }
        for (&counter, &bits) in counters.iter().zip(values) {
            self.take_with_care(time, Event::Counter { counter, bits });
        }
    }

    fn pull(&mut self, cursor: &mut FastCursor) {
        self.take_from(cursor);
    }

    fn end(&mut self, ending: Ending) {
        if self.is_stalled() {
            return self.held.ending = Some(ending);
        }
        self.end_polling();
        self.scanner.end(ending);
    }

    fn wants_pause(&self) -> bool {
        self.scanner.wants_pause()
    }
}
