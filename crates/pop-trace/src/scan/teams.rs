//! The scanner's part for threads: forks, teams, barriers and locks.

use super::forks::{ForkFinder, Forks};
use super::kind::Kind;
use super::records::{Barrier, LockUse, Membership, MpiMark};
use super::scanner::Scanner;
use super::tasks::Running;
use super::tree::{Anchor, NodeId, TOP};
use crate::DiagnosticKind as Fault;
use crate::source::{Lock, RegionId, TeamId, Ticks};
use crate::store::NONE;

#[derive(Debug)]
pub(super) struct Teams<'a> {
    known_forks: ForkFinder<'a>,
    /// Accelerators' regions may carry OpenMP's roles, but they form no teams.
    is_thread: bool,
    fork: Option<Ticks>,
    open: Vec<OpenTeam>,
    /// The team that this thread led last, until its join.
    joining: Option<u32>,
    /// The time in MPI of the latest [`MpiMark`].
    marked: Ticks,
}

#[derive(Debug)]
struct OpenTeam {
    index: u32,
    /// Kept here while it changes, and logged at the end.
    membership: Membership,
    /// Where the thread stood before.
    resume: NodeId,
    interrupted: Option<Running>,
    /// No event began this team, so its parallel region ends it.
    is_implied: bool,
    tasks_before_barrier: Ticks,
    /// The time in MPI and the number of MPI calls when it began.
    mpi_before: (Ticks, u32),
}

impl<'a> Teams<'a> {
    pub fn new(forks: &'a Forks, is_thread: bool) -> Self {
        Self {
            known_forks: forks.finder(),
            is_thread,
            fork: None,
            open: Vec::new(),
            joining: None,
            marked: 0,
        }
    }
}

impl Scanner<'_> {
    pub(super) fn fork(&mut self) {
        self.teams.fork = Some(self.clock.now);
        self.charge(self.current, self.clock.now);
    }

    fn mpi_so_far(&self) -> (Ticks, u32) {
        let records = &self.thread.records;
        (
            self.mpi.time,
            records.calls.len() - records.team_calls.len(),
        )
    }

    pub(super) fn has_called_mpi_in_teams(&self) -> bool {
        let outermost = self.teams.open.first();
        self.thread.calls_mpi_in_teams
            || outermost.is_some_and(|team| team.mpi_before != self.mpi_so_far())
    }

    fn mark_mpi_time(&mut self, time: Ticks) {
        let mpi = self.mpi.time;
        if std::mem::replace(&mut self.teams.marked, mpi) != mpi {
            self.thread.records.mpi_marks.push(MpiMark { time, mpi });
        }
    }

    pub(super) fn begin_team(&mut self, team: TeamId) {
        let (now, resume) = (self.clock.now, self.current);
        let fork = self.teams.fork.take();
        if fork.is_none() {
            let known = self.teams.known_forks.next(team, now);
            let anchor = known.map_or(Anchor::Team(team), |fork| Anchor::Path(fork.path));
            self.current = self.thread.tree.anchor(anchor);
            if let Some(timeline) = &mut self.timeline {
                timeline.discard(&mut self.thread.records);
            }
        }
        let membership = Membership {
            begin: fork.unwrap_or(now),
            enter: now,
            leave: now,
            end: now,
            team: team.0,
            site: self.current,
            node: NONE,
            call: NONE,
            barriers: 0,
            leads: fork.is_some().into(),
            depth: self.teams.open.len() as u16,
            calls: [self.thread.records.calls.len(); 2],
            leader: [NONE; 2],
            first_barrier: 0,
        };
        self.mark_mpi_time(membership.begin);
        if let Some(timeline) = &mut self.timeline {
            timeline.skip_to_next_region();
        }
        self.teams.open.push(OpenTeam {
            index: self.thread.records.memberships.push(membership),
            membership,
            resume,
            interrupted: self.tasks.running.take(),
            is_implied: false,
            tasks_before_barrier: 0,
            mpi_before: self.mpi_so_far(),
        });
    }

    /// Ends the innermost team, if there is one.
    pub(super) fn end_team(&mut self) -> bool {
        let Some(site) = self.teams.open.last_mut().map(|team| {
            team.is_implied = false;
            team.membership.site
        }) else {
            return false;
        };
        self.complete_task(Some(Fault::BadNesting));
        self.close_up_to(site, Some(Fault::BadNesting));
        self.thread.calls_mpi_in_teams = self.has_called_mpi_in_teams();
        self.mark_mpi_time(self.clock.now);
        let Some(mut team) = self.teams.open.pop() else {
            return false;
        };
        team.membership.end = self.clock.now;
        team.membership.calls[1] = self.thread.records.calls.len();
        *self.thread.records.memberships.get_mut(team.index) = team.membership;
        self.tasks.running = team.interrupted;
        match team.membership.leads {
            0 => self.current = team.resume,
            _ => self.teams.joining = Some(team.index),
        }
        true
    }

    pub(super) fn join(&mut self) {
        let Some(index) = self.teams.joining.take() else {
            return;
        };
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

    /// Begins a team for a parallel region that was entered without fork or team events.
    #[cold]
    fn imply_team(&mut self, parent: NodeId, region: RegionId) -> bool {
        let leads = self.is_master;
        let is_outermost = self.teams.open.is_empty() && self.teams.is_thread;
        // A parallel region outside the first thread that has a caller is another thread's own.
        if !is_outermost || !(leads || parent == TOP) {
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
            team.membership.leave = self.clock.now;
            if team.is_implied {
                self.end_team();
            }
        }
    }

    pub(super) fn enter_barrier(&mut self) {
        if let Some(team) = self.teams.open.last_mut() {
            team.tasks_before_barrier = self.tasks.time;
        }
    }

    #[inline(never)]
    pub(super) fn leave_barrier(&mut self) {
        let (node, enter) = (self.current, self.thread.tree[self.current].entered);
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
            node,
            membership: team.index,
            ordinal: team.membership.barriers,
            call: self.thread.records.calls.len(),
        };
        team.membership.barriers += 1;
        if self.timeline.is_some() {
            self.log_team_call(node, enter);
        }
        self.mark_mpi_time(barrier.leave);
        self.thread.records.barriers.push(barrier);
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
