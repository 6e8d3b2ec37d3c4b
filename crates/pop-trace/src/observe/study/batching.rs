//! Passes a study's observers sums of time in place of most events.
//!
//! While a thread only goes in and out of the program's own functions, the observers only add up
//! its time by call path. So that is done once for all, and they get the sums as one batch.

use crate::observe::bursts::BurstObserver;
use crate::observe::overview::TimelineBinner;
use crate::observe::{devices, is_thread};
use crate::replay::network::Recorder;
use crate::scan::{Kind, LocalTree, NodeId, Observer, Transition};
use crate::source::{Event, Layout, LocationId, Ticks};
use crate::store::NONE;

pub(super) struct Observers<'a> {
    pub binner: Option<TimelineBinner<'a>>,
    pub bursts: Option<BurstObserver<'a>>,
    pub recorder: Option<Recorder<'a>>,
    pub stream: devices::Stream<'a>,
}

#[derive(Clone, Copy)]
struct Slot {
    /// Its time in this batch.
    ticks: Ticks,
    /// If it is a plain function that computes, and its caller computes too: the caller.
    caller: NodeId,
    computes: bool,
}

pub(super) struct Batcher<'a> {
    /// By node.
    slots: Vec<Slot>,
    /// The nodes that have time in this batch, in the order in which they got it.
    touched: Vec<NodeId>,
    /// The time of the latest step that the observers saw.
    since: Ticks,
    /// The batch ends after this time, or with the end of this node's visit.
    until: Ticks,
    within: NodeId,
    /// The call path of the latest step.
    latest: NodeId,
    layout: &'a Layout,
    is_thread: bool,
    observers: Observers<'a>,
}

impl Observer for Batcher<'_> {
    #[inline(always)]
    fn observe(&mut self, step: &Transition) {
        self.latest = step.during;
        let is_call = |callee: NodeId, caller| {
            (self.slots.get(callee as usize)).is_some_and(|slot| slot.caller == caller)
        };
        let only_adds_time = match step.event {
            Event::Enter(_) => is_call(step.after, step.during),
            Event::Leave(_) => step.during != self.within && is_call(step.during, step.after),
            Event::Counter { .. } => true,
            _ => false,
        };
        if step.to <= self.until
            && only_adds_time
            && let Some(slot) = self.slots.get_mut(step.during as usize)
            && (slot.ticks > 0 || step.from < step.to)
        {
            if slot.ticks == 0 {
                self.touched.push(step.during);
            }
            slot.ticks += step.to - step.from;
            (self.observers.bursts.iter_mut()).for_each(|it| it.pass(step));
        } else {
            // The copy lets the step stay in registers on the way above.
            self.tell(&Transition { ..*step });
        }
    }
}

impl<'a> Batcher<'a> {
    pub fn new(location: LocationId, layout: &'a Layout, observers: Observers<'a>) -> Self {
        Self {
            slots: Vec::new(),
            touched: Vec::new(),
            since: 0,
            until: 0,
            within: NONE,
            latest: NONE,
            layout,
            is_thread: is_thread(layout, location),
            observers,
        }
    }

    #[inline(never)]
    fn tell(&mut self, step: &Transition) {
        self.end_batch();
        if self.slots.len() < step.tree.nodes.len() {
            self.add_slots(step.tree);
        }
        let observers = &mut self.observers;
        observers.stream.observe(step);
        let mut until = Ticks::MAX;
        if let Some(binner) = &mut observers.binner {
            binner.observe(step);
            until = binner.end_of_bin();
        }
        let mut can_batch = self.slots[step.after as usize].computes;
        if let Some(bursts) = &mut observers.bursts {
            bursts.observe(step);
            can_batch &= bursts.only_adds_time_from(step.to);
        }
        if let Some(recorder) = &mut observers.recorder {
            recorder.observe(step);
            can_batch &= recorder.counts_time();
            self.within = recorder.spanning();
        }
        self.since = step.to;
        self.until = if can_batch { until } else { 0 };
    }

    /// Tells the sums as if each call path had had its time in one piece.
    #[inline(always)]
    fn end_batch(&mut self) {
        let observers = &mut self.observers;
        for node in self.touched.drain(..) {
            let from = self.since;
            self.since += std::mem::take(&mut self.slots[node as usize].ticks);
            let time = from..self.since;
            (observers.binner.iter_mut()).for_each(|it| it.add_time(node, time.clone()));
            (observers.bursts.iter_mut()).for_each(|it| it.add_time(node, time.clone()));
            (observers.recorder.iter_mut()).for_each(|it| it.add_time(node, time.clone()));
        }
    }

    #[cold]
    fn add_slots(&mut self, tree: &LocalTree) {
        for node in &tree.nodes[self.slots.len()..] {
            let computes = self.is_thread
                && matches!(
                    node.kind,
                    Kind::Plain | Kind::File | Kind::Parallel | Kind::Task
                )
                && node.region != self.layout.measurement_off
                && self.layout.region(node.region).class().is_useful();
            let is_plain = computes && node.kind == Kind::Plain;
            let is_call = is_plain && self.slots[node.parent as usize].computes;
            self.slots.push(Slot {
                ticks: 0,
                caller: if is_call { node.parent } else { NONE },
                computes,
            });
        }
        (self.observers.recorder.iter_mut()).for_each(|recorder| recorder.add_slots(tree));
    }

    pub fn finish(mut self) -> Observers<'a> {
        if !self.touched.is_empty() {
            self.end_batch();
            let (node, now) = (self.latest, self.since);
            (self.observers.binner.iter_mut()).for_each(|it| it.add_time(node, now..now));
        }
        self.observers
    }
}
