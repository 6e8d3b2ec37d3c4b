//! Where the scan of a location stops for a while, and what of its records is final there.
//!
//! A master *pauses* once it has logged enough for a round. A worker *stalls* before a team whose
//! fork has not been read. Events that still come are held, so a source may stop a little late.

use std::collections::VecDeque;

use compile_once::vec_of;

use super::kind::Kind;
use super::records::Records;
use super::requests::{Request, Started};
use super::{Assumption, Observed, Scanner, TOP, Thread};
use crate::source::{Ending, Event, EventSink, RegionId, TeamId, Ticks};
use crate::store::NONE;

/// A pause is put off by up to so many records while requests are open.
const SLACK: u64 = 64;
/// A request that has been open for so many calls is matched after those that follow it.
const OLD: u32 = 768;

/// How far a thread's records are final, as a place in each log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Frontier {
    /// No record that is yet to be logged is earlier.
    pub time: Ticks,
    pub calls: u32,
    pub kept: u32,
    pub sends: u32,
    pub receives: u32,
    pub collectives: u32,
    pub memberships: u32,
    pub barriers: u32,
    pub locks: u32,
    /// The first call that an open request refers to.
    pub open_call: u32,
    /// The first receive in the order of posting that is open, and when it was posted.
    pub open_posting: (u32, Ticks),
}

impl Frontier {
    fn after(records: &Records, time: Ticks) -> Self {
        Self {
            time,
            calls: records.calls.len(),
            kept: records.kept.len(),
            sends: records.sends.len(),
            receives: records.receives.len(),
            collectives: records.collectives.len(),
            memberships: records.memberships.len(),
            barriers: records.barriers.len(),
            locks: records.locks.len(),
            open_call: records.calls.len(),
            open_posting: (u32::MAX, time),
        }
    }
}

/// What the matching has yet to hear of requests that were set aside, as they stay open for long.
#[derive(Debug, Default)]
pub(crate) struct OldRequests {
    /// The place of each receive in the order of posting, and the call that posts it.
    pub receives: Vec<[u32; 2]>,
    /// The sends before this one may be under way. Those of them that have ended since, each with
    /// the call that completed it unless it was cancelled.
    final_sends: u32,
    pub ended_sends: Vec<(u32, Option<u32>)>,
}

impl Thread {
    /// Completes a send in a call, or cancels it.
    #[inline(always)]
    pub(super) fn end_send(&mut self, index: u32, call: Option<u32>) {
        if index < self.old_requests.final_sends {
            return self.old_requests.ended_sends.push((index, call));
        }
        let send = self.records.sends.get_mut(index);
        match call {
            Some(call) => send.done = call,
            None => send.peer = NONE,
        }
    }

    pub fn frontier(&self) -> Frontier {
        (self.paused_at).unwrap_or_else(|| Frontier::after(&self.records, Ticks::MAX))
    }
}

/// What has come while a worker stalls.
#[derive(Debug, Default)]
pub(super) struct Held {
    events: VecDeque<(Ticks, Event)>,
    pub ending: Option<Ending>,
}

impl Scanner<'_> {
    /// Asks for a pause at the next multiple of so many records. Processes that make the same calls
    /// then stop at the same one, and leave nothing open.
    pub fn pause_after(&mut self, records: u64) {
        let rest = records - self.load() % records;
        self.limit = self.load() + rest;
        self.pause_at = match self.teams.is_worker {
            true => u32::MAX,
            false => (self.thread.records.calls.len()).saturating_add(rest as u32),
        };
    }

    #[inline(always)]
    pub(super) fn count_team_record(&mut self) {
        self.pause_at = self.pause_at.saturating_sub(1);
    }

    #[inline]
    fn load(&self) -> u64 {
        let it = &self.thread.records;
        let (teams, locks) = (it.memberships.len(), it.locks.len());
        [it.calls.len(), teams, it.barriers.len(), locks]
            .map(u64::from)
            .iter()
            .sum()
    }

    #[inline(always)]
    pub fn wants_pause(&self) -> bool {
        self.teams.is_stalled
            || (self.thread.records.calls.len() >= self.pause_at && self.may_pause())
    }

    #[inline(never)]
    fn may_pause(&self) -> bool {
        let beyond = self.load().checked_sub(self.limit);
        let is_due = |beyond| beyond >= SLACK || self.mpi.requests.is_empty();
        !self.teams.is_worker && self.is_at_rest() && beyond.is_some_and(is_due)
    }

    fn is_at_rest(&self) -> bool {
        self.mpi.is_at_rest() && self.teams.is_at_rest(&self.thread.records)
    }

    /// Whether its frontier is after all its records, and nothing to come refers to them.
    pub fn can_forget_records(&self) -> bool {
        let (frontier, requests) = (self.thread.frontier(), &self.mpi.requests);
        frontier == Frontier::after(&self.thread.records, frontier.time)
            && (requests.is_empty() && requests.old.is_empty())
            && (self.mpi.is_at_rest() && self.teams.are_over())
            && !self.thread.has_finalized
    }

    /// Begins its logs anew, before a window. The matching must not have seen them.
    pub fn forget_records(&mut self) {
        let thread = &mut self.thread;
        // The workers' forks still name their masters' memberships.
        let memberships = thread.records.memberships.len();
        thread.records.restart();
        thread.records.memberships.restart_at(memberships);
        thread.old_requests = OldRequests::default();
        (thread.paused_at.iter_mut())
            .for_each(|it| *it = Frontier::after(&thread.records, it.time));
        self.mpi.requests.posted = 0;
        (self.timeline.iter_mut()).for_each(|it| it.restart());
    }

    /// The time that an event would have here.
    fn time_of(&self, time: Ticks) -> Ticks {
        let time = self.clock.clamp(time);
        self.clock.first.map_or(time, |_| time.max(self.clock.now))
    }

    /// Whether the event joins a team whose fork may yet be read.
    #[inline(always)]
    fn lacks_fork(&mut self, time: Ticks, event: Event) -> bool {
        let team = match event {
            Event::TeamBegin(team) => team,
            Event::Enter(region) if self.joins_implied_team(region) => TeamId::ANY,
            _ => return false,
        };
        self.teams.must_wait(team, self.time_of(time))
    }

    #[inline(never)]
    fn joins_implied_team(&self, region: RegionId) -> bool {
        self.may_join_implied_team(self.current)
            && Kind::of(region, Kind::Anchor, self.layout) == Kind::Parallel
    }
}

impl Observed<'_> {
    /// Keeps an event for later if the worker must stall.
    #[inline(always)]
    pub(super) fn holds(&mut self, time: Ticks, event: Event) -> bool {
        let may_join = matches!(event, Event::TeamBegin(_)) || self.scanner.current == TOP;
        let holds = self.is_stalled() || (may_join && self.scanner.lacks_fork(time, event));
        if holds {
            self.hold(time, event);
        }
        holds
    }

    #[cold]
    fn hold(&mut self, time: Ticks, event: Event) {
        let scanner = &mut self.scanner;
        // Joining does this too, but by then the root causes may have taken the timeline.
        if !std::mem::replace(&mut scanner.teams.is_stalled, true)
            && let Some(timeline) = &mut scanner.timeline
        {
            timeline.discard(&mut scanner.thread.records);
        }
        self.held.events.push_back((time, event));
    }

    #[inline(always)]
    pub fn is_stalled(&self) -> bool {
        self.scanner.teams.is_stalled
    }

    /// Whether the fork that it has stalled for has come.
    pub fn can_resume(&mut self) -> bool {
        let next = self.held.events.front();
        self.scanner.find_continuation()
            && next.is_none_or(|&(time, event)| !self.scanner.lacks_fork(time, event))
    }

    /// Lets it go on without that fork.
    pub fn give_up_fork(&mut self) {
        self.scanner.teams.gives_up = true;
    }

    /// Follows [`can_resume`](Self::can_resume). It may stall again.
    pub fn resume(&mut self) {
        self.scanner.teams.is_stalled = false;
        let mut events = std::mem::take(&mut self.held.events);
        while !self.is_stalled()
            && let Some((time, event)) = events.pop_front()
        {
            self.take_with_care(time, event);
        }
        (self.held.events.drain(..)).for_each(|first| events.push_front(first));
        self.held.events = events;
        if let Some(ending) = self.held.ending.take() {
            self.end(ending);
        }
    }

    /// How many of its memberships others may join.
    pub fn memberships(&self) -> u32 {
        let scanner = &self.scanner;
        let is_between = !self.is_stalled() && scanner.teams.has_just_continued();
        scanner.thread.records.memberships.len() - u32::from(is_between)
    }

    /// The time that it has come to, without a fork that has no team yet.
    pub fn time(&self) -> Ticks {
        let scanner = &self.scanner;
        let next = self.held.events.front().map_or(0, |next| next.0);
        scanner.teams.fork.unwrap_or_else(|| scanner.time_of(next))
    }

    /// Whether it has stopped where it can have a frontier.
    pub fn is_at_rest(&self) -> bool {
        self.scanner.is_at_rest()
    }

    /// Moves the frontier of a thread that is at rest.
    pub fn mark_frontier(&mut self) {
        let mut frontier = Frontier::after(&self.scanner.thread.records, self.time());
        let scanner = &mut self.scanner;
        frontier.memberships -= u32::from(scanner.teams.has_just_continued());
        let has_old = (scanner.settings.assumptions).has(Assumption::OldRequestsCanWait);
        let young = if has_old {
            frontier.calls.saturating_sub(OLD)
        } else {
            0
        };
        let (thread, requests) = (&mut scanner.thread, &mut scanner.mpi.requests);
        for (id, request) in vec_of(requests.pending.iter()) {
            if !thread.hold_back(&mut frontier, request, young) {
                requests.pending.remove(id);
                requests.old.insert(id, request);
            }
        }
        thread.old_requests.final_sends = frontier.sends;
        thread.paused_at = Some(frontier);
    }
}

impl Thread {
    /// Moves a frontier back before an open request. Returns `false` if that is set aside instead.
    fn hold_back(&mut self, frontier: &mut Frontier, request: Request, young: u32) -> bool {
        let (records, posting) = (&mut self.records, request.posting);
        let call = match request.started {
            Started::Send => {
                let send = records.sends.get(posting.post);
                let kind = self.tree.mpi_call(records.calls.at(send.call).node);
                if send.call < young && !send.is_large() && !kind.is_synchronous() {
                    return false;
                }
                frontier.sends = frontier.sends.min(posting.post);
                send.call
            }
            Started::Collective => {
                frontier.collectives = frontier.collectives.min(posting.post);
                records.collectives.at(posting.post).post
            }
            Started::Receive if posting.post < young && posting.probe == NONE => {
                (self.old_requests.receives).push([posting.order, posting.post]);
                return false;
            }
            Started::Receive => {
                let first = (posting.order, posting.posted);
                frontier.open_posting = frontier.open_posting.min(first);
                posting.post.min(posting.probe)
            }
        };
        frontier.open_call = frontier.open_call.min(call);
        true
    }
}
