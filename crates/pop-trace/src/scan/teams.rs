//! The scanner's part for threads: forks, teams, barriers and locks.

use super::Assumption;
use super::forks::{ForkFinder, Forks};
use super::kind::Kind;
use super::not_useful::NotUseful;
use super::open_teams::{OpenTeam, OpenTeams};
use super::records::{Barrier, LockUse, Membership, Records};
use super::scanner::Scanner;
use super::tree::{Anchor, NodeId, TOP};
use crate::DiagnosticKind as Fault;
use crate::source::{Lock, RegionId, TeamId, Ticks};
use crate::store::NONE;

/// The barriers in each part of a long team.
const BARRIERS_IN_PART: u32 = 64;

#[derive(Debug)]
pub(super) struct Teams {
    forks: ForkFinder,
    /// That of the latest team that it worked in, with its anchor.
    latest_site: ([u32; 2], NodeId),
    /// Accelerators' regions may carry OpenMP's roles, but they form no teams.
    is_thread: bool,
    /// Whether it has worked in another thread's team.
    pub is_worker: bool,
    /// Whether it stalls as a fork is not known, and whether it is to go on without the next one.
    pub is_stalled: bool,
    pub gives_up: bool,
    /// The membership that goes on with a long team, until its master's is found.
    continuation: Option<u32>,
    pub fork: Option<Ticks>,
    open: OpenTeams,
    /// The team that this thread led last, until its join, and the number of calls at its end.
    joining: Option<(u32, u32)>,
    not_useful: NotUseful,
}

impl Teams {
    pub fn new(forks: &Forks, is_thread: bool) -> Self {
        Self {
            forks: forks.finder(),
            latest_site: ([NONE; 2], NONE),
            is_thread,
            is_worker: false,
            is_stalled: false,
            gives_up: false,
            continuation: None,
            fork: None,
            open: OpenTeams::default(),
            joining: None,
            not_useful: NotUseful::default(),
        }
    }

    /// Whether the thread cannot yet begin to work in a team.
    #[inline(always)]
    pub fn must_wait(&mut self, team: TeamId, time: Ticks) -> bool {
        self.fork.is_none() && !self.gives_up && !self.forks.has(team, time)
    }

    /// Whether it is in one team, and has done nothing with that since a part of it ended.
    pub fn has_just_continued(&self) -> bool {
        self.open.depth() == 1 && self.open.last().is_some_and(|team| team.is_fresh)
    }

    /// Whether all that it has forked or been in have ended.
    pub fn are_over(&self) -> bool {
        self.open.is_empty() && self.joining.is_none()
    }

    /// Whether its other memberships are final. Some formats have no joins.
    pub fn is_at_rest(&self, records: &Records) -> bool {
        (self.open.is_empty() || self.has_just_continued())
            && (self.joining).is_none_or(|(_, calls)| calls < records.calls.len())
    }
}

impl Scanner<'_> {
    pub(super) fn fork(&mut self) {
        self.teams.fork = Some(self.clock.now);
        self.charge(self.current, self.clock.now);
    }

    fn mpi_calls(&self) -> u32 {
        self.thread.records.calls.len() - self.thread.records.team_calls.len()
    }

    /// Follows the innermost team's end, or that of a part.
    #[inline(always)]
    fn note_mpi_in_team(&mut self) {
        if let Some(team) = self.teams.open.last()
            && (team.membership.mpi[0], team.mpi_calls) != (self.mpi.time, self.mpi_calls())
        {
            self.thread.calls_mpi_in_teams = true;
            self.settings.assumptions.refute(Assumption::NoMpiInTeams);
        }
    }

    #[inline(always)]
    fn anchor_at(&mut self, site: [u32; 2]) -> NodeId {
        if self.teams.latest_site.0 != site {
            self.teams.latest_site = (site, self.thread.tree.anchor(Anchor::Site(site)));
        }
        self.teams.latest_site.1
    }

    pub(super) fn begin_team(&mut self, team: TeamId) {
        let (now, resume) = (self.clock.now, self.current);
        let (fork, mut leader) = (self.teams.fork.take(), [NONE; 2]);
        if fork.is_none() {
            self.current = match self.teams.forks.next(team, now) {
                Some(fork) => {
                    leader = [fork.thread, fork.membership];
                    self.anchor_at([fork.thread, fork.site])
                }
                None => self.thread.tree.anchor(Anchor::Team(team)),
            };
            (self.teams.is_worker, self.teams.gives_up) = (true, false);
            if let Some(timeline) = &mut self.timeline {
                timeline.discard(&mut self.thread.records);
            }
        } else if self.teams.forks.leader.is_none() {
            let own = self.thread.severities.location;
            let first = self.layout.master_of(self.layout.process_of(own));
            self.teams.forks.leader = Some(own.0 - first.0);
            self.thread.has_led = true;
        }
        if let Some(outer) = self.teams.open.last_mut() {
            outer.is_fresh = false;
        }
        let membership = Membership {
            begin: fork.unwrap_or(now),
            enter: now,
            leave: now,
            end: now,
            useful: 0,
            mpi: [self.mpi.time; 2],
            team: team.0,
            site: self.current,
            node: NONE,
            call: NONE,
            barriers: 0,
            leads: fork.is_some().into(),
            part: 0,
            depth: self.teams.open.depth() as u16,
            calls: [self.thread.records.calls.len(); 2],
            leader,
            first_barrier: 0,
        };
        if let Some(timeline) = &mut self.timeline {
            timeline.skip_to_next_region();
        }
        self.count_team_record();
        let mpi_calls = self.mpi_calls();
        let team = self.teams.open.push();
        *team = OpenTeam {
            index: 0,
            membership,
            resume,
            interrupted: self.tasks.running.take(),
            is_implied: false,
            is_fresh: false,
            tasks_before_barrier: 0,
            mpi_calls,
        };
        team.index = self.thread.records.memberships.push_with(
            #[inline(always)]
            || team.membership,
        );
    }

    /// Ends the innermost team, if there is one.
    pub(super) fn end_team(&mut self) -> bool {
        let Some(site) = self.teams.open.last_mut().map(|team| {
            team.is_implied = false;
            team.membership.site
        }) else {
            return false;
        };
        if self.current != site || self.tasks.running.is_some() {
            self.complete_task(Some(Fault::BadNesting));
            self.close_up_to(site, Some(Fault::BadNesting));
        }
        self.note_mpi_in_team();
        let Some(team) = self.teams.open.last_mut() else {
            return false;
        };
        (team.membership.end, team.membership.mpi[1]) = (self.clock.now, self.mpi.time);
        team.membership.calls[1] = self.thread.records.calls.len();
        *self.thread.records.memberships.get_mut(team.index) = team.membership;
        self.tasks.running = team.interrupted;
        match team.membership.leads {
            0 => self.current = team.resume,
            _ => self.teams.joining = Some((team.index, team.membership.calls[1])),
        }
        self.teams.open.pop();
        true
    }

    pub(super) fn join(&mut self) {
        let Some((index, _)) = self.teams.joining.take() else {
            return;
        };
        if index < self.thread.records.memberships.first() {
            return self.settings.assumptions.refute(Assumption::Rounds);
        }
        let now = self.clock.now;
        let membership = self.thread.records.memberships.get_mut(index);
        membership.end = now;
        let Membership { node, leave, .. } = *membership;
        if node != NONE {
            self.move_gap(node, now - leave);
            if let Some(timeline) = &mut self.timeline {
                timeline.charge(node, now, &mut self.thread.records);
                self.log_team_call(NONE, now);
            }
        }
    }

    fn log_team_call(&mut self, node: NodeId, enter: Ticks) -> u32 {
        let call = self.log_call_since(node, enter);
        self.thread.records.team_calls.push(call);
        call
    }

    /// The gaps around a parallel region belong to it, not to its caller.
    fn move_gap(&mut self, parallel: NodeId, gap: Ticks) {
        let caller = self.thread.tree[parallel].parent;
        self.thread.tree[caller].time = self.thread.tree[caller].time.wrapping_sub(gap);
        self.thread.tree[parallel].time = self.thread.tree[parallel].time.wrapping_add(gap);
    }

    #[inline(never)]
    pub(super) fn enter_parallel(&mut self, region: RegionId) {
        let parent = self.thread.tree[self.current].parent;
        let is_next = |team: &OpenTeam| team.membership.site == parent;
        if !self.teams.open.last().is_some_and(is_next) && !self.imply_team(parent, region) {
            return;
        }
        let (node, now) = (self.current, self.clock.now);
        let Some(team) = self.teams.open.last_mut() else {
            return;
        };
        if team.membership.node != NONE {
            return;
        }
        (team.membership.node, team.membership.enter) = (node, now);
        let Membership { begin, leads, .. } = team.membership;
        if leads == 1 {
            self.move_gap(node, now - begin);
        }
        if self.timeline.is_some() {
            let call = self.log_team_call(node, begin);
            (self.teams.open.last_mut().into_iter()).for_each(|team| team.membership.call = call);
        }
    }

    /// A parallel region outside the first thread that has a caller is another thread's own.
    pub(super) fn may_join_implied_team(&self, caller: NodeId) -> bool {
        !self.is_master && caller == TOP && self.teams.open.is_empty() && self.teams.is_thread
    }

    /// Begins a team for a parallel region that was entered without fork or team events.
    #[cold]
    fn imply_team(&mut self, parent: NodeId, region: RegionId) -> bool {
        let leads = self.is_master && self.teams.open.is_empty() && self.teams.is_thread;
        if !leads && !self.may_join_implied_team(parent) {
            return false;
        }
        self.thread.tree[self.current].visits -= self.clock.counting;
        self.current = parent;
        if leads && self.teams.fork.is_none() {
            self.teams.fork = Some(self.clock.now);
        }
        self.begin_team(TeamId::ANY);
        self.current = self.thread.tree.child(self.current, region, self.layout);
        let node = &mut self.thread.tree[self.current];
        node.visits += self.clock.counting;
        node.entered = self.clock.now;
        (self.teams.open.last_mut().into_iter()).for_each(|team| team.is_implied = true);
        true
    }

    #[inline(never)]
    pub(super) fn leave_parallel(&mut self, node: NodeId) {
        if let Some(team) = self.teams.open.last_mut()
            && team.membership.node == node
        {
            let (tree, own) = (&self.thread.tree, &mut team.membership);
            let mut gained = |top| self.teams.not_useful.gained(top, tree, self.layout);
            let lost = gained(node).saturating_add(self.tasks.heading.map_or(0, gained));
            own.leave = self.clock.now;
            own.useful = (own.leave - own.enter).saturating_sub(lost);
            if team.is_implied {
                self.end_team();
            }
        }
    }

    #[inline(always)]
    pub(super) fn enter_barrier(&mut self) {
        if let Some(team) = self.teams.open.last_mut() {
            team.tasks_before_barrier = self.tasks.time;
        }
    }

    #[inline(never)]
    pub(super) fn leave_barrier(&mut self, enter: Ticks) {
        let node = self.current;
        let Some(team) = self.teams.open.last_mut() else {
            return;
        };
        let tasks = self.tasks.time.saturating_sub(team.tasks_before_barrier);
        let last_task = self.timeline.as_ref().filter(|_| tasks > 0);
        let barrier = Barrier {
            enter,
            leave: self.clock.now,
            tasks,
            ready: last_task.map_or(enter, |it| it.since.clamp(enter, self.clock.now)),
            mpi: self.mpi.time,
            node,
            membership: team.index,
            ordinal: team.membership.barriers,
            call: self.thread.records.calls.len(),
        };
        (team.membership.barriers, team.is_fresh) = (barrier.ordinal + 1, false);
        self.thread.records.barriers.push(barrier);
        self.count_team_record();
        if self.timeline.is_some() {
            self.log_team_call(node, enter);
        } else if barrier.ordinal + 1 == BARRIERS_IN_PART {
            self.continue_team();
        }
    }

    /// Ends a part of the innermost team, so that its barriers can be settled while it goes on.
    #[cold]
    fn continue_team(&mut self) {
        self.note_mpi_in_team();
        let is_wanted =
            self.settings.assumptions.has(Assumption::Rounds) && !self.settings.keeps_records;
        let is_named = |team: &&mut OpenTeam| team.membership.team != TeamId::ANY.0;
        let Some(team) = (self.teams.open.last_mut()).filter(|it| is_wanted && is_named(it)) else {
            return;
        };
        let (own, log) = (&mut team.membership, &mut self.thread.records.memberships);
        *log.get_mut(team.index) = Membership {
            end: self.clock.now,
            part: own.part | Membership::GOES_ON,
            ..*own
        };
        (own.part, own.barriers, own.leader) = (Membership::FOLLOWS, 0, [NONE; 2]);
        (team.index, team.is_fresh) = (log.push(*own), true);
        if own.leads == 0 {
            self.teams.continuation = Some(team.index);
            self.teams.is_stalled = !self.find_continuation();
        }
    }

    /// Pairs a worker's new part of a team with its master's. Returns `false` if that must wait.
    pub(super) fn find_continuation(&mut self) -> bool {
        let Some(index) = self.teams.continuation else {
            return true;
        };
        let logged = self.thread.records.memberships.get_mut(index);
        let team = TeamId(logged.team);
        if self.teams.must_wait(team, 0) {
            return false;
        }
        if let Some(fork) = self.teams.forks.next(team, 0) {
            logged.leader = [fork.thread, fork.membership];
        }
        if let Some(open) = self.teams.open.last_mut().filter(|it| it.index == index) {
            open.membership.leader = logged.leader;
        }
        (self.teams.continuation, self.teams.gives_up) = (None, false);
        true
    }

    /// Logs an acquisition in `node`, or a release if that is `NONE`.
    pub(super) fn use_lock(&mut self, lock: Lock, node: NodeId) {
        if lock.order == 0 {
            return;
        }
        let (time, current) = (self.clock.now, &self.thread.tree[self.current]);
        let enter = match current.kind {
            Kind::Lock(_) if node != NONE => current.entered,
            _ => time,
        };
        let mut call = NONE;
        // A created thread's start and end are not followed, so a path through it would break off.
        if self.timeline.is_some()
            && !self.teams.open.is_empty()
            && self.mpi.call_entered().is_none()
        {
            if node == NONE {
                self.charge(self.current, time);
            }
            call = self.log_team_call(self.current, enter);
        }
        self.count_team_record();
        self.thread.records.locks.push(LockUse {
            time,
            enter,
            lock: lock.id,
            order: lock.order,
            node,
            call,
        });
    }
}
