//! Lets further analyses follow the scan, so that none needs a call stack of its own.

use super::pause::Held;
use super::polling::Polling;
use super::records::Records;
use super::scanner::Scanner;
use super::{LocalTree, NodeId};
use crate::source::{CounterId, Ending, Event, EventSink, Lane, Pause, RegionId, Ticks};

/// Follows the scan of one location.
pub(crate) trait Observer: Send {
    /// As [`EventSink::IS_INLINED`].
    const IS_INLINED: bool = false;

    fn observe(&mut self, step: &Transition);
}

/// The scan that nobody follows.
impl Observer for () {
    const IS_INLINED: bool = true;

    #[inline(always)]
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

pub(crate) struct Observed<'a, O> {
    pub scanner: Scanner<'a>,
    pub observer: O,
    /// Boxed, as it is taken out for each event of a run.
    polling: Option<Box<Polling>>,
    pub(super) held: Held,
}

impl<'a, O: Observer> Observed<'a, O> {
    pub fn new(scanner: Scanner<'a>, observer: O) -> Self {
        Self {
            scanner,
            observer,
            polling: None,
            held: Held::default(),
        }
    }

    #[inline(always)]
    fn scan(&mut self, time: Ticks, event: Event) {
        let (mut from, during) = (self.scanner.clock.now, self.scanner.current);
        self.scanner.event(time, event);
        if size_of::<O>() == 0 {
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

    /// Offers the next event, if there is one, to a run of tests. Returns whether that took it.
    #[inline(never)]
    fn poll(&mut self, next: Option<(Ticks, Event)>) -> bool {
        let (mut polling, layout) = (self.polling.take().unwrap_or_default(), self.scanner.layout);
        let test = self.scanner.thread.tree[self.scanner.current].region;
        polling.begin(self.scanner.clock.latest(), test, layout);
        let emit = &mut |time, event| self.scan(time, event);
        let is_taken = next.is_some_and(|(time, event)| polling.take(time, event, layout, emit));
        if !is_taken {
            polling.end(emit);
        }
        (self.polling, self.scanner.mpi.is_testing) = (Some(polling), is_taken);
        is_taken
    }

    #[inline(always)]
    fn tell(&mut self, (from, to): (Ticks, Ticks), during: NodeId, event: Event, after: NodeId) {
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

    #[cold]
    fn tell_flush(&mut self, (from, stop): (Ticks, Ticks), during: NodeId, node: NodeId) {
        self.scanner.booked_flush = None;
        let region = self.scanner.thread.tree[node].region;
        self.tell((from, from), during, Event::Enter(region), node);
        self.tell((from, stop), node, Event::Leave(region), during);
    }
}

impl<O: Observer> EventSink for Observed<'_, O> {
    const IS_INLINED: bool = O::IS_INLINED;
    const RACES: bool = size_of::<O>() == 0;

    #[inline(always)]
    fn race<L: Lane>(&mut self, lane: L) -> L {
        match self.is_stalled() {
            true => lane,
            false => self.scanner.race(lane),
        }
    }

    #[inline(always)]
    fn wants_callers(&self) -> bool {
        size_of::<O>() > 0
    }

    #[inline(always)]
    fn event(&mut self, time: Ticks, event: Event) {
        let is_polled = self.scanner.mpi.is_testing && self.poll(Some((time, event)));
        if !is_polled && !self.holds(time, event) {
            self.scan(time, event);
        }
    }

    #[inline(always)]
    fn leaf(&mut self, enter: Ticks, leave: Ticks, region: RegionId) -> bool {
        let (from, parent) = (self.scanner.clock.now, self.scanner.current);
        let is_busy = self.scanner.mpi.is_testing || self.is_stalled();
        let is_taken = !is_busy && self.scanner.leaf(enter, leave, region);
        if is_taken && size_of::<O>() > 0 {
            let child = (self.scanner.thread.tree).child(parent, region, self.scanner.layout);
            self.tell((from, enter), parent, Event::Enter(region), child);
            self.tell((enter, leave), child, Event::Leave(region), parent);
        }
        is_taken
    }

    #[inline(always)]
    fn readings(&mut self, time: Ticks, mut readings: impl Iterator<Item = (CounterId, u64)>) {
        while let Some((counter, bits)) = readings.next() {
            self.event(time, Event::Counter { counter, bits });
            // The clock has no more to do at this time.
            let clock = &self.scanner.clock;
            if size_of::<O>() == 0
                && clock.now == time
                && time <= clock.alarm
                && !self.scanner.mpi.is_testing
                && !self.is_stalled()
            {
                return self.scanner.read_counters(readings);
            }
        }
    }

    fn end(&mut self, ending: Ending) {
        if self.is_stalled() {
            return self.held.ending = Some(ending);
        }
        if self.scanner.mpi.is_testing {
            self.poll(None);
        }
        self.scanner.end(ending);
    }

    fn pause(&self) -> Pause {
        self.scanner.pause()
    }
}
