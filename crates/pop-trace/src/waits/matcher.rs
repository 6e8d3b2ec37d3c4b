//! One process's part in the matching: it sends, answers and closes, with deliveries in between.

use std::collections::VecDeque;

use bytemuck::Pod;

use super::channels::Envelope;
use super::collective_result::{Arrival, CollectiveResult};
use super::collectives::{Announcer, Coordinator, take_results};
use super::lateness::{LateSender, take_late_senders};
use super::receiving::Receiving;
use super::replies::{Acknowledgement, Replies};
use super::segment::{Closed, Marks, Segment};
use super::sending::{post, take_acknowledgements};
use crate::IdealNetwork;
use crate::exchange::{Outbox, Packet};
use crate::scan::records::Records;
use crate::scan::{Settings, Thread};
use crate::source::ProcessId;
use crate::store::{Batch, Log};
use crate::waits::plan::{Plan, ReplayStep};

/// Neighbours in a list are in use on different threads, so they must not share a cache line.
#[repr(align(128))]
pub(crate) struct Matcher {
    id: ProcessId,
    /// The open segments, oldest first.
    segments: VecDeque<Segment>,
    /// Where the last segment ends.
    sent: Marks,
    closed: Closed,
    /// How many of its sends and collectives have had no answer yet.
    unanswered: u64,
    /// Whether closed segments are freed.
    discards: bool,
    pub(super) packets: Packets,
    envelopes: Outbox<Envelope>,
    acknowledgements: Outbox<Acknowledgement>,
    late_senders: Log<LateSender>,
    announcer: Announcer,
    receiving: Receiving,
    coordinator: Coordinator,
    /// By thread, if there is a replay. In rounds only the master has one.
    pub(super) plans: Vec<Plan>,
}

/// Before their delivery those that a process has sent, and after it those that it has got.
#[derive(Default)]
pub(super) struct Packets {
    pub envelopes: Vec<Packet<Envelope>>,
    pub arrivals: Vec<Packet<Arrival>>,
    pub acknowledgements: Vec<Packet<Acknowledgement>>,
    pub results: Vec<Packet<CollectiveResult>>,
}

impl Matcher {
    pub(super) fn new(
        id: ProcessId,
        rules: Option<IdealNetwork>,
        discards: bool,
        settings: &Settings,
    ) -> Self {
        let (store, locations) = (
            &settings.store,
            &settings.layout.processes[id.0 as usize].locations,
        );
        let plans = |rules| {
            locations
                .clone()
                .map(move |_| Plan::new(rules, discards, store))
        };
        Self {
            id,
            segments: VecDeque::new(),
            sent: Marks::default(),
            closed: Closed::default(),
            unanswered: 0,
            discards,
            packets: Packets::default(),
            envelopes: Outbox::new(id, store),
            acknowledgements: Outbox::new(id, store),
            late_senders: Log::new(store),
            announcer: Announcer::new(id, store),
            receiving: Receiving::default(),
            coordinator: Coordinator::default(),
            plans: (rules.into_iter().flat_map(plans))
                .take(if discards { 1 } else { usize::MAX })
                .collect(),
        }
    }

    pub fn closed(&self) -> Closed {
        self.closed
    }

    /// The replay's steps in the segments that were closed since the last call.
    pub fn take_steps(&mut self) -> Batch<ReplayStep> {
        self.plans
            .first_mut()
            .map(Plan::take_steps)
            .unwrap_or_default()
    }

    /// Makes a segment of the new records, and sends it.
    pub fn send(&mut self, threads: &mut [Thread], settings: &Settings) {
        let to = Marks::at_end(&threads[0].records);
        if to.calls == self.sent.calls && threads.len() == 1 {
            return;
        }
        let from = Marks {
            waits: to.waits,
            ..std::mem::replace(&mut self.sent, to)
        };
        let segment = Segment {
            from,
            to,
            done: from,
            is_received: false,
        };
        let rules = self.plans.first().map(|plan| plan.rules);
        for (number, (plan, thread)) in self.plans.iter_mut().zip(&mut *threads).enumerate() {
            plan.begin(segment.on(number, thread), &mut thread.records);
        }
        let sends = |number, thread: &Thread| segment.range(number, thread, |marks| marks.sends);
        post(&mut self.envelopes, threads, sends, rules, true, settings);
        self.envelopes.take(&mut self.packets.envelopes);
        (self.announcer).announce(threads, &segment, &mut self.packets.arrivals, settings);
        self.unanswered += count(&self.packets.envelopes) + count(&self.packets.arrivals);
        self.segments.push_back(segment);
        self.park(threads, settings);
    }

    /// Evaluates the collectives and receives the messages that have come.
    pub fn answer(&mut self, threads: &mut [Thread], is_last: bool, settings: &Settings) {
        let Packets {
            envelopes,
            arrivals,
            results,
            ..
        } = &mut self.packets;
        (self.coordinator).coordinator(self.id, arrivals.drain(..), results, is_last, settings);
        for Packet { address, records } in envelopes.drain(..) {
            (self.receiving.channels).add(address.from, records, &settings.store);
        }
        let mut replies = Replies {
            acknowledgements: &mut self.acknowledgements,
            late_senders: &mut self.late_senders,
            plans: &mut self.plans,
            is_last,
            settings,
        };
        let open = self.segments.partition_point(|segment| segment.is_received);
        let count = self.segments.len() - open;
        for (later, segment) in (0..count).rev().zip(self.segments.range_mut(open..)) {
            let threads = of_segment(threads, later);
            if !self.receiving.receive(threads, segment, &mut replies) {
                break;
            }
        }
        if is_last {
            self.receiving.return_leftovers(&mut replies);
        }
        self.park(threads, settings);
        self.late_senders.park();
        self.acknowledgements
            .take(&mut self.packets.acknowledgements);
    }

    pub(super) fn take_answers(&mut self, threads: &mut [Thread], settings: &Settings) {
        let Packets {
            acknowledgements,
            results,
            ..
        } = &mut self.packets;
        take_late_senders(threads, &mut self.late_senders);
        self.unanswered -=
            take_acknowledgements(threads, acknowledgements.drain(..), &mut self.plans);
        self.unanswered -= count(results);
        take_results(threads, results.drain(..), &mut self.plans, settings);
    }

    /// Books the segments that have all their answers. In rounds, it writes their steps for the
    /// replay and frees them.
    pub fn close(&mut self, threads: &mut [Thread], is_last: bool, settings: &Settings) {
        self.take_answers(threads, settings);
        while let Some(segment) = self.segments.front_mut()
            && (is_last
                || segment.is_received
                    && (self.unanswered == 0
                        || segment.has_all_answers(&threads[0].records, settings)))
            && let Some(segment) = self.segments.pop_front()
        {
            if self.discards {
                if let Some(plan) = self.plans.first_mut() {
                    plan.write_segment(&mut threads[0].records.calls, segment.to.calls);
                }
                self.discard(&mut threads[0].records, segment.to, settings);
            }
        }
        self.park(threads, settings);
    }

    fn discard(&mut self, records: &mut Records, end: Marks, settings: &Settings) {
        records.kept.discard_before(end.kept);
        records.sends.discard_before(end.sends);
        records.receives.discard_before(end.receives);
        records.collectives.discard_before(end.collectives);
        // A segment's waits are found after it was made.
        let next = self.segments.front().map(|segment| segment.from.waits);
        self.closed = Closed {
            calls: end.calls,
            waits: next.unwrap_or(records.waits.len()),
        };
        if !settings.root_causes {
            records.waits.discard_before(self.closed.waits);
            records.calls.discard_before(end.calls);
        }
    }

    fn park(&mut self, threads: &mut [Thread], settings: &Settings) {
        if settings.store.is_full() {
            threads.iter_mut().for_each(|thread| thread.records.park());
            self.plans.iter_mut().for_each(Plan::park);
        }
    }
}

fn count<T: Pod>(packets: &[Packet<T>]) -> u64 {
    packets.iter().map(|it| u64::from(it.records.len())).sum()
}

/// The threads that a segment covers, if `later` ones follow it.
fn of_segment(threads: &mut [Thread], later: usize) -> &mut [Thread] {
    let count = if later == 0 { threads.len() } else { 1 };
    &mut threads[..count]
}
