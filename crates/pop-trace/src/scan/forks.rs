//! Where and when each team of a process was forked, so that its workers can find their place.

use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;

use super::NodeId;
use super::records::Membership;
use crate::source::{TeamId, Ticks};
use crate::store::{Log, Store};

/// Forks that a worker copies at once.
const AHEAD: u32 = 256;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(super) struct Fork {
    time: Ticks,
    /// The master's number in its process, its call path and its membership.
    pub thread: u32,
    pub site: NodeId,
    pub membership: u32,
}

/// The forks that have been read, shared by the threads of a process.
#[derive(Clone, Debug, Default)]
pub(crate) struct Forks(Arc<RwLock<Table>>);

#[derive(Debug, Default)]
struct Table {
    teams: FxHashMap<TeamId, Team>,
    /// The forks of [`TeamId::ANY`] before this time are all there.
    complete_until: Ticks,
    /// How often the workers have used up all forks.
    generation: u32,
}

#[derive(Debug)]
struct Team {
    master: u32,
    forks: Log<Fork>,
    generation: u32,
}

impl Forks {
    fn read(&self) -> RwLockReadGuard<'_, Table> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Table> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds the teams that a thread leads in a range of its memberships.
    pub fn add(&self, thread: u32, log: &Log<Membership>, range: Range<u32>, store: &Store) {
        let table = &mut *self.write();
        let all = range.clone().zip(log.range(range));
        for (membership, own) in all.filter(|(_, own)| own.leads == 1) {
            let team = table.teams.entry(TeamId(own.team)).or_insert_with(|| Team {
                master: thread,
                forks: Log::new(store),
                generation: table.generation,
            });
            // A worker that has fallen behind finds the one that is left, and so gives itself away.
            if std::mem::replace(&mut team.generation, table.generation) < table.generation {
                team.forks.discard_before(team.forks.len() - 1);
            }
            // A team has one master. Threads that each fork a team of one may share its id.
            if team.master == thread {
                team.forks.push(Fork {
                    time: own.begin,
                    thread,
                    site: own.site,
                    membership,
                });
            }
        }
    }

    /// Says how far the first thread has been read.
    pub fn complete_until(&self, time: Ticks) {
        self.write().complete_until = time;
    }

    /// Says that no worker needs those so far.
    pub fn discard(&self) {
        self.write().generation += 1;
    }

    pub(super) fn finder(&self) -> ForkFinder {
        ForkFinder {
            forks: self.clone(),
            leader: None,
            team: TeamId::ANY,
            cursor: Cursor::default(),
            others: FxHashMap::default(),
            latest: None,
        }
    }
}

/// Pairs one worker's memberships, in order, with the forks.
#[derive(Debug)]
pub(super) struct ForkFinder {
    forks: Forks,
    /// The number of its thread, once that has led a team. It cannot be its own worker.
    pub leader: Option<u32>,
    /// The team that it asked for last.
    team: TeamId,
    cursor: Cursor,
    others: FxHashMap<TeamId, Cursor>,
    /// Of [`TeamId::ANY`].
    latest: Option<Fork>,
}

/// The next forks of a team, the first last, and the index after them.
type Cursor = (Vec<Fork>, u32);

impl ForkFinder {
    /// Whether forks that are read later cannot change what [`next`](Self::next) gives.
    #[inline(always)]
    pub fn has(&mut self, team: TeamId, time: Ticks) -> bool {
        match team {
            TeamId::ANY => time < self.forks.read().complete_until,
            _ => !self.ahead(team).is_empty(),
        }
    }

    /// The fork of the team that the worker joins next, at `time`.
    #[inline(always)]
    pub fn next(&mut self, team: TeamId, time: Ticks) -> Option<Fork> {
        if team != TeamId::ANY {
            return self.ahead(team).pop();
        }
        self.latest_before(time)
    }

    #[inline(never)]
    fn latest_before(&mut self, time: Ticks) -> Option<Fork> {
        while self
            .ahead(TeamId::ANY)
            .last()
            .is_some_and(|it| it.time <= time)
        {
            self.latest = self.ahead(TeamId::ANY).pop();
        }
        self.latest
    }

    #[inline(always)]
    fn ahead(&mut self, team: TeamId) -> &mut Vec<Fork> {
        if team != self.team || self.cursor.0.is_empty() {
            self.fetch(team);
        }
        &mut self.cursor.0
    }

    #[inline(never)]
    fn fetch(&mut self, team: TeamId) {
        if team != self.team {
            let cursor = self.others.remove(&team).unwrap_or_default();
            let other = std::mem::replace(&mut self.cursor, cursor);
            self.others
                .insert(std::mem::replace(&mut self.team, team), other);
        }
        let (ahead, end) = &mut self.cursor;
        if ahead.is_empty()
            && let Some(Team { master, forks, .. }) = self.forks.read().teams.get(&team)
            && Some(*master) != self.leader
        {
            let start = forks.first().max(*end);
            *end = forks.len().min(start + AHEAD);
            (forks.range(start..*end)).for_each(|fork| ahead.push(fork));
            ahead.reverse();
        }
    }
}
