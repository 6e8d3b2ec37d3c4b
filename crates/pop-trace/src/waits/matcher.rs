//! One process's part in the matching: it sends, answers and closes, with deliveries in between.

use compile_once::vec_of;

use super::balance::Balance;
use super::channels::Envelope;
use super::collective_result::{Arrival, CollectiveResult};
use super::collectives::{Announcer, Coordinator, take_results};
use super::lateness::{LateSender, take_late_senders};
use super::locks::Locks;
use super::plan::{self, Plan, Replays};
use super::receiving::Receiving;
use super::replies::{Acknowledgement, Replies};
use super::segment::{Closed, Matched, Segments};
use super::sending::Sending;
use super::teams::Meetings;
use crate::exchange::{Outbox, Packet};
use crate::scan::{Assumption, Settings, Thread};
use crate::source::{ProcessId, Ticks};
use crate::store::Log;

/// Neighbours in a list are in use on different threads, so they must not share a cache line.
#[repr(align(128))]
pub(crate) struct Matcher {
    id: ProcessId,
    /// By thread.
    segments: Vec<Segments>,
    /// Likewise, if there is a replay.
    pub plans: Vec<Plan>,
    pub(super) packets: Packets,
    meetings: Meetings,
    locks: Locks,
    sending: Sending,
    announcer: Announcer,
    receiving: Receiving,
    acknowledgements: Outbox<Acknowledgement>,
    late_senders: Log<LateSender>,
    coordinator: Coordinator,
    /// Its part of the checksum, if a window ends before the trace.
    pub(super) balance: Balance,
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
    pub(super) fn new(id: ProcessId, replays: Option<Replays>, settings: &Settings) -> Self {
        let threads = settings.layout.processes[id.0 as usize].locations.len();
        let store = &settings.store;
        let plan = |_| Some(Plan::new(replays?, store));
        Self {
            id,
            segments: vec_of((0..threads).map(|_| Segments::default())),
            plans: vec_of((0..threads).filter_map(plan)),
            packets: Packets::default(),
            meetings: Meetings::new(store),
            locks: Locks::default(),
            sending: Sending::new(id, threads, replays.map(|it| it.rules), store),
            announcer: Announcer::new(id, threads, store),
            receiving: Receiving::new(threads, store),
            acknowledgements: Outbox::new(id, store),
            late_senders: Log::new(store),
            coordinator: Coordinator::default(),
            balance: Balance::default(),
        }
    }

    /// By thread.
    pub fn closed(&self) -> impl Iterator<Item = Closed> {
        self.segments.iter().map(|it| it.closed)
    }

    /// Whether all calls that begin before `time` are closed, and leave no request for later.
    pub fn is_closed_until(&self, time: Ticks) -> bool {
        self.closed().all(|it| it.time >= time)
            && !self.sending.has_old()
            && !self.receiving.has_old()
    }

    /// Frees the records up to the threads' frontiers without matching them.
    pub fn discard(&mut self, threads: &mut [&mut Thread], settings: &Settings) {
        self.add_to_balance(threads, settings);
        self.check_teams(threads, settings);
        for (number, (thread, segments)) in threads.iter_mut().zip(&mut self.segments).enumerate() {
            // It would join the replay with a clock of its own.
            if number > 0 && !self.plans.is_empty() && thread.records.has_mpi_calls() {
                (settings.assumptions).refute(Assumption::NoneLostOutsideWindow);
            }
            segments.skip(thread);
        }
    }

    /// Must precede any freeing of teams that are not settled.
    pub fn check_teams(&mut self, threads: &mut [&mut Thread], settings: &Settings) {
        self.meetings.check(threads, settings);
    }

    fn add_to_balance(&mut self, threads: &mut [&mut Thread], settings: &Settings) {
        if !settings.assumptions.has(Assumption::NoneLostOutsideWindow)
            || settings.window.to == Ticks::MAX
        {
            return;
        }
        for (thread, segments) in threads.iter_mut().zip(&self.segments) {
            let new = [&segments.latest, &thread.frontier()];
            (self.balance).add(&mut thread.records, new, self.id, settings.layout);
        }
    }

    /// Takes the records up to the threads' frontiers. It books the waits within the process, and
    /// sends off what concerns others.
    pub fn send(&mut self, threads: &mut [&mut Thread], settings: &Settings) {
        self.add_to_balance(threads, settings);
        for (number, (thread, segments)) in threads.iter_mut().zip(&mut self.segments).enumerate() {
            let (records, end) = (&thread.records, thread.frontier());
            if let Some(plan) = self.plans.get_mut(number) {
                plan.begin(records, &segments.latest, &end);
            }
            segments.add(end);
            if number > 0 && records.has_mpi_calls() {
                (settings.assumptions).refute(Assumption::OnlyMastersSynchronise);
            }
        }
        let meetings = self.meetings.settle(threads, settings);
        plan::add_teams(threads, &mut self.plans, meetings, &settings.store);
        for thread in &mut *threads {
            let (end, records) = (thread.frontier(), &mut thread.records);
            if settings.keeps_records {
                let settled = records.memberships.first()..end.memberships;
                (records.memberships)
                    .for_each_in(settled, |_, it| _ = records.members.push(it.member()));
            }
            records.memberships.discard_before(end.memberships);
            records.barriers.discard_before(end.barriers);
        }
        self.receiving.add(threads, &mut self.plans, settings);
        self.locks.settle(threads, &self.segments, settings);
        (self.sending).send(threads, &mut self.packets.envelopes, settings);
        (self.announcer).announce(threads, &mut self.packets.arrivals, settings);
        self.park(threads, settings);
    }

    /// Evaluates the collectives and receives the messages that have come.
    pub fn answer(&mut self, threads: &mut [&mut Thread], is_last: bool, settings: &Settings) {
        let (arrivals, results) = (&mut self.packets.arrivals, &mut self.packets.results);
        (self.coordinator).evaluate(self.id, arrivals.drain(..), results, is_last, settings);
        for Packet { address, records } in self.packets.envelopes.drain(..) {
            (self.receiving.channels).add(address.from, records, &settings.store);
        }
        let mut replies = Replies {
            acknowledgements: &mut self.acknowledgements,
            late_senders: &mut self.late_senders,
            plans: &mut self.plans,
            is_last,
            settings,
        };
        self.receiving.receive(threads, &mut replies);
        if is_last {
            self.receiving.return_leftovers(&mut replies);
        }
        self.late_senders.park();
        (self.acknowledgements).take(&mut self.packets.acknowledgements);
        self.park(threads, settings);
    }

    /// Takes the answers, and writes the replay's steps of the segments that have them all. In
    /// rounds, it frees those.
    pub fn close(&mut self, threads: &mut [&mut Thread], is_last: bool, settings: &Settings) {
        let (packets, plans) = (&mut self.packets, &mut self.plans);
        let waits = threads[0].records.waits.len();
        take_late_senders(threads, &mut self.late_senders);
        (self.sending).take(threads, packets.acknowledgements.drain(..), plans, settings);
        // A single process's root causes are settled team by team, unless it waits for messages.
        if settings.layout.processes.len() == 1 && threads[0].records.waits.len() > waits {
            (settings.assumptions).refute(Assumption::OnlyMastersSynchronise);
        }
        take_results(threads, packets.results.drain(..), plans, settings);
        for (number, (thread, segments)) in threads.iter_mut().zip(&mut self.segments).enumerate() {
            let matched = (!is_last).then(|| Matched {
                sends: (self.sending).answered(number, thread, plans.get_mut(number), settings),
                receives: self.receiving.done(number),
                collectives: self.announcer.answered(number, thread),
                locks: thread.records.locks.first(),
            });
            let Some(end) = segments.close(matched, thread) else {
                continue;
            };
            thread.note_closed(&end, settings);
            if let Some(plan) = plans.get_mut(number) {
                plan.write(&mut thread.records.calls, end.open_call);
            }
            if settings.assumptions.has(Assumption::Rounds) {
                segments.discard(&end, thread, settings);
            }
        }
        self.park(threads, settings);
    }

    fn park(&mut self, threads: &mut [&mut Thread], settings: &Settings) {
        let ended = threads.iter_mut().filter(|it| it.paused_at.is_none());
        ended.for_each(|thread| thread.records.shrink());
        if settings.store.is_full() {
            threads.iter_mut().for_each(|thread| thread.records.park());
            self.plans.iter_mut().for_each(Plan::park);
            self.meetings.park();
        }
    }
}
