//! The waits within an OpenMP team.
//!
//! ```text
//! master   fork |== parallel ======[ barrier ]==| join
//! worker      ....|== parallel ==[ wait      ]=|.....
//!             management                        management
//! ```

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::number_of;
use crate::DiagnosticKind as Fault;
use crate::scan::records::Membership;
use crate::scan::{Assumption, Kind, Metric, Settings, Thread, Wait};
use crate::source::{TeamId, Ticks};
use crate::store::{Log, NONE, Store};

/// Who came last to one barrier, or first to one parallel region.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Meeting {
    time: Ticks,
    /// The last to have no more tasks to run: when, and its location and call. At a start, those
    /// of the master, and `ready` is the largest useful time of those present.
    ready: Ticks,
    delayer: [u32; 2],
    present: u32,
    /// With a timeline: how many of the others have waited.
    waiters: u32,
}

/// Those of a process. Each instance of a team has one for its start, then one for each barrier and
/// one for its end.
pub(super) struct Meetings(Log<Meeting>);

/// A master's membership, unless that has been settled before.
#[inline(always)]
fn leader_of(master: &mut Thread, index: u32) -> Option<&Membership> {
    let log = &mut master.records.memberships;
    (index >= log.first()).then(|| log.at(index))
}

/// A thread's memberships up to its frontier.
pub(super) fn memberships(thread: &Thread) -> Range<u32> {
    thread.records.memberships.first()..thread.frontier().memberships
}

/// Likewise its barriers.
pub(super) fn barriers(thread: &Thread) -> Range<u32> {
    thread.records.barriers.first()..thread.frontier().barriers
}

impl Meetings {
    pub fn new(store: &Store) -> Self {
        Self(Log::rolling(store))
    }

    /// Books the teams up to the threads' frontiers, and returns the numbers of their meetings.
    pub fn settle(&mut self, threads: &mut [&mut Thread], settings: &Settings) -> Range<u32> {
        self.add_all_led(threads);
        for number in 0..threads.len() {
            self.join_all(threads, number, true, settings);
            self.arrive_at_barriers(threads[number]);
        }
        for thread in &mut *threads {
            self.book_barriers(thread);
            if thread.records.has_timeline() {
                self.attach_forks(thread);
            }
        }
        let settled = self.0.first()..self.0.len();
        if settings.root_causes {
            self.0
                .for_each_in(settled.clone(), |_, meeting| meeting.tell_delayer(threads));
        }
        self.0.discard_before(settled.end);
        settled
    }

    /// Only checks that those teams are whole, as the call paths of their workers rest on that.
    pub fn check(&mut self, threads: &mut [&mut Thread], settings: &Settings) {
        self.add_all_led(threads);
        (0..threads.len()).for_each(|number| self.join_all(threads, number, false, settings));
        self.0.discard_before(self.0.len());
    }

    pub fn park(&mut self) {
        self.0.park();
    }

    fn add_all_led(&mut self, threads: &mut [&mut Thread]) {
        for (number, thread) in (0..).zip(threads).filter(|it| it.1.has_led) {
            self.add_led(number, thread);
        }
    }

    fn add_led(&mut self, number: u32, thread: &mut Thread) {
        for index in memberships(thread) {
            if thread.records.memberships.at(index).leads == 0 {
                continue;
            }
            let own = thread.records.memberships.get_mut(index);
            let start = self.0.push(Meeting {
                time: Ticks::MAX,
                delayer: [thread.severities.location.0, own.call],
                ..Meeting::zeroed()
            });
            (own.leader, own.first_barrier) = ([number, index], start + 1);
            (self.0).fill_up(Meeting::zeroed(), (start + 2).saturating_add(own.barriers));
        }
    }

    #[inline(never)]
    fn join_all(
        &mut self,
        threads: &mut [&mut Thread],
        number: usize,
        books: bool,
        settings: &Settings,
    ) {
        let (before, [thread, after @ ..]) = threads.split_at_mut(number) else {
            return;
        };
        for index in memberships(thread) {
            let own = thread.records.memberships.at(index);
            let [master, led] = own.leader;
            let leader = match (master as usize).checked_sub(number) {
                Some(0) => Some(own),
                None => leader_of(before[master as usize], led),
                Some(next) => after.get_mut(next - 1).and_then(|it| leader_of(it, led)),
            }
            .copied();
            let is_in_step = match &leader {
                Some(leader) => {
                    own.part == leader.part && (own.part == 0 || own.begin <= leader.end)
                }
                None => own.part == 0 && master == NONE,
            };
            if !is_in_step {
                settings.assumptions.refute(Assumption::Rounds);
            }
            if books {
                self.join(thread, index, (master, leader), settings);
            } else if leader.is_none() {
                settings
                    .assumptions
                    .refute(Assumption::NoneLostOutsideWindow);
            }
        }
    }

    /// Books the gaps around a parallel region, and copies the master's barriers to the member.
    #[inline(always)]
    fn join(
        &mut self,
        thread: &mut Thread,
        index: u32,
        (master, leader): (u32, Option<Membership>),
        settings: &Settings,
    ) {
        let (records, severities) = (&mut thread.records, &mut thread.severities);
        let own = records.memberships.get_mut(index);
        let is_inner = || own.depth > 0 && own.leads == 1;
        let is_meanwhile = |leader: Membership| own.begin <= leader.end && leader.begin <= own.end;
        let is_masters = || leader.is_some_and(is_meanwhile) && (master == 0 || is_inner());
        if settings.root_causes && (own.call == NONE || !is_masters()) {
            (settings.assumptions).refute(Assumption::OnlyMastersSynchronise);
        }
        let Some(leader) = leader else {
            (own.leader, own.barriers) = ([NONE; 2], 0);
            return (severities.later_faults).note_at(
                Fault::UnmatchedTeams,
                0,
                (own.begin, own.node),
            );
        };
        (own.first_barrier, own.barriers) = (leader.first_barrier, leader.barriers);
        if own.node == NONE || own.part & Membership::GOES_ON != 0 {
            return;
        }
        let start = self.0.get_mut(leader.first_barrier - 1);
        start.time = own.enter.min(start.time);
        // Formats without named teams account for a worker's time between regions themselves.
        let has_gaps = own.leads == 1 || own.team != TeamId::ANY.0;
        let longest = (leader.end - leader.begin) * u64::from(has_gaps);
        let fork = own.enter.saturating_sub(leader.begin).min(longest);
        let join = leader.end.saturating_sub(own.leave).min(longest);
        severities.add(Metric::Fork, own.node, fork);
        severities.add(Metric::Management, own.node, fork + join);
        if own.leads == 0 {
            severities.add(Metric::Time, own.node, fork + join);
        }
        if own.call != NONE {
            records.calls.get_mut(own.call).enter = own.enter - fork;
        }
        match has_gaps {
            true => severities.add(
                Metric::TeamImbalance,
                own.node,
                start.add_useful(own.useful, 0, 1),
            ),
            false => start.add_unnamed_worker(thread, index, leader.begin..leader.end),
        }
    }

    #[inline(never)]
    fn arrive_at_barriers(&mut self, thread: &mut Thread) {
        let (range, location) = (barriers(thread), thread.severities.location.0);
        let memberships = &mut thread.records.memberships;
        thread.records.barriers.for_each_in(
            range,
            #[inline(always)]
            |_, barrier| {
                let Some(number) = memberships.at(barrier.membership).meeting(barrier.ordinal)
                else {
                    return;
                };
                let meeting = self.0.get_mut(number);
                // Without a branch, as who comes last is unpredictable.
                let is_last = (meeting.present == 0) | (barrier.ready > { meeting.ready });
                meeting.delayer = [meeting.delayer, [location, barrier.call]][usize::from(is_last)];
                meeting.ready = barrier.ready.max(meeting.ready);
                meeting.time = barrier.enter.max(meeting.time);
                meeting.present += 1;
            },
        );
    }

    #[inline(never)]
    fn book_barriers(&mut self, thread: &mut Thread) {
        let has_timeline = thread.records.has_timeline();
        for index in barriers(thread) {
            let barrier = thread.records.barriers.at(index);
            let member = thread.records.memberships.at(barrier.membership);
            let number = member.meeting(barrier.ordinal);
            let kind = thread.tree[barrier.node].kind;
            let (Some(number), Kind::Barrier(metric)) = (number, kind) else {
                continue;
            };
            let last = self.0.at(number);
            let delay = barrier.leave.min(last.time) - barrier.enter;
            let ticks = delay.saturating_sub(barrier.tasks);
            thread.severities.add(metric, barrier.node, ticks);
            if !has_timeline && thread.journal.is_none() {
                continue;
            }
            let (barrier, until) = (*barrier, barrier.enter + delay);
            thread.note_wait(metric, barrier.node, until - ticks..until, last.delayer[0]);
            if has_timeline {
                let is_last = { last.delayer } == [thread.severities.location.0, barrier.call];
                let idle = barrier.leave.min(last.ready) - barrier.ready;
                let wait = Wait {
                    beyond: ticks,
                    ..Wait::new(metric, idle, last.delayer)
                };
                self.0.get_mut(number).waiters += u32::from(!is_last && idle | ticks > 0);
                thread.attach(barrier.call, &wait);
            }
        }
    }

    /// Makes the start of each parallel region a synchronisation with the master.
    fn attach_forks(&mut self, thread: &mut Thread) {
        for index in memberships(thread) {
            let own = thread.records.memberships.at(index);
            if own.leader[0] != NONE && own.call != NONE {
                let (start, call) = (self.0.at(own.first_barrier - 1), own.call);
                let wait = Wait {
                    completion: own.enter.wrapping_sub(start.time) as i64,
                    ..Wait::new(Metric::Fork, 0, start.delayer)
                };
                thread.attach(call, &wait);
            }
        }
    }
}

impl Meeting {
    /// Tells the last to come to a barrier how many have waited for it.
    #[inline(always)]
    fn tell_delayer(&self, threads: &mut [&mut Thread]) {
        let [location, call] = self.delayer;
        if self.waiters > 0 {
            let records = &mut threads[number_of(threads, location)].records;
            records.waits.get_mut(records.calls.at(call).wait).waiters = self.waiters;
        }
    }

    /// Takes more useful time of a member that had some `before`, or of a `new` one. Returns by how
    /// much that changes the sum over all members of the largest time less their own.
    #[inline(always)]
    fn add_useful(&mut self, useful: Ticks, before: Ticks, new: u32) -> Ticks {
        let full = |it: &Self| Ticks::from(it.present).wrapping_mul(it.ready);
        let old = full(self);
        self.ready = before.saturating_add(useful).max(self.ready);
        self.present += new;
        full(self).wrapping_sub(old).wrapping_sub(useful)
    }

    /// Where a format names no teams, a worker is in the region only while it works, which may be
    /// in several pieces. Each piece's record is left with the useful time of all so far.
    #[inline(never)]
    fn add_unnamed_worker(&mut self, thread: &mut Thread, index: u32, team: Range<Ticks>) {
        let log = &mut thread.records.memberships;
        let previous = (index > log.first()).then(|| log.get(index - 1));
        let own = log.get_mut(index);
        if own.begin > team.end {
            return;
        }
        let previous = previous.filter(|it| it.leader == own.leader);
        let (before, new) = previous.map_or((0, 1), |it| (it.useful, 0));
        let imbalance = self.add_useful(own.useful, before, new);
        own.useful = own.useful.saturating_add(before);
        let whole = (team.end - team.start) * Ticks::from(new);
        let gaps = whole.wrapping_sub(own.leave - own.enter);
        (thread.severities).add(Metric::TeamImbalance, own.node, imbalance);
        thread.severities.add(Metric::TeamGaps, own.node, gaps);
    }
}

impl Membership {
    /// That of a barrier, unless the master has no such barrier.
    #[inline(always)]
    pub(super) fn meeting(&self, ordinal: u32) -> Option<u32> {
        (ordinal < self.barriers).then(|| self.first_barrier + ordinal)
    }
}
