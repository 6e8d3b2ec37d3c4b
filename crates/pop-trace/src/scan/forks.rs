//! Where and when each team of a process was forked, so that its workers can find their place.

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;

use crate::source::{TeamId, Ticks};
use crate::store::{Log, Reader, Store};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Fork {
    pub time: Ticks,
    /// In the process's call tree.
    pub path: u32,
    pub thread: u32,
    pub membership: u32,
}

/// The forks of the threads whose call paths are settled, by team.
#[derive(Debug, Default)]
pub(crate) struct Forks(FxHashMap<TeamId, (u32, Log<Fork>)>);

impl Forks {
    /// A team has one master. Threads that each fork a team of one may share its id.
    pub fn add(&mut self, team: TeamId, fork: Fork, store: &Store) {
        let new = || (fork.thread, Log::new(store));
        let (master, log) = self.0.entry(team).or_insert_with(new);
        if *master == fork.thread {
            log.push(fork);
        }
    }

    pub fn knows(&self, team: TeamId) -> bool {
        self.0.contains_key(&team)
    }

    pub fn finder(&self) -> ForkFinder<'_> {
        ForkFinder {
            forks: self,
            cursors: FxHashMap::default(),
            latest: None,
        }
    }
}

/// Pairs one worker's memberships, in order, with the forks.
#[derive(Debug)]
pub(crate) struct ForkFinder<'a> {
    forks: &'a Forks,
    cursors: FxHashMap<TeamId, Reader<'a, Fork>>,
    /// Of [`TeamId::ANY`].
    latest: Option<Fork>,
}

impl ForkFinder<'_> {
    /// The fork of the team that the worker joins next, at `time`.
    pub fn next(&mut self, team: TeamId, time: Ticks) -> Option<Fork> {
        let (_, log) = self.forks.0.get(&team)?;
        let cursor = (self.cursors.entry(team)).or_insert_with(|| log.iter());
        if team != TeamId::ANY {
            return cursor.next();
        }
        while let Some(fork) = cursor.next_if(|fork| fork.time <= time) {
            self.latest = Some(fork);
        }
        self.latest
    }
}
