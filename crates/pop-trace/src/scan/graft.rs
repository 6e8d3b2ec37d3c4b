//! Joins the local call trees of a process's threads into one.

use super::forks::{Fork, Forks};
use super::kind::Kind;
use super::tree::{Anchor, TOP};
use super::{NodeId, PathTree, Thread};
use crate::DiagnosticKind as Fault;
use crate::source::TeamId;
use crate::store::{NONE, Store};

/// A process whose threads are being scanned.
#[derive(Debug)]
pub(crate) struct Grafting {
    pub threads: Vec<State>,
    pub forks: Forks,
    pub paths: PathTree,
    /// The path of the program's root, or `NONE`.
    program: u32,
}

#[derive(Debug)]
pub(crate) enum State {
    ToScan,
    Scanned(Box<Thread>),
    Grafted(Box<Thread>),
}

impl Grafting {
    pub fn new(threads: usize) -> Self {
        Self {
            threads: (0..threads).map(|_| State::ToScan).collect(),
            forks: Forks::default(),
            paths: PathTree::default(),
            program: NONE,
        }
    }

    /// Grafts every scanned thread whose masters are grafted. One that was scanned in the hope
    /// that a team is always forked at one place, and was wrong, is marked to be scanned again.
    pub fn advance(&mut self, store: &Store) {
        // Once nothing else can move, the forks that are still unknown will stay so.
        let mut without_forks = false;
        loop {
            let mut moved = false;
            for index in 0..self.threads.len() {
                if self.try_thread(index, without_forks && !moved, store) {
                    moved = true;
                }
            }
            let waiting = |state: &State| matches!(state, State::Scanned(_));
            let to_scan = |state: &State| matches!(state, State::ToScan);
            let is_stuck = !moved && self.threads.iter().any(to_scan);
            if is_stuck || !self.threads.iter().any(waiting) {
                return;
            }
            without_forks = !moved;
        }
    }

    fn try_thread(&mut self, index: usize, without_forks: bool, store: &Store) -> bool {
        let is_known = |anchor: &Anchor| match anchor {
            Anchor::Team(team) => self.forks.knows(*team),
            _ => true,
        };
        let is_ready = match &self.threads[index] {
            State::Scanned(thread) => without_forks || thread.tree.anchors.keys().all(is_known),
            _ => false,
        };
        if is_ready
            && let State::Scanned(mut thread) =
                std::mem::replace(&mut self.threads[index], State::ToScan)
            && let Some(sites) = self.find_sites(&mut thread)
        {
            self.graft(&mut thread, sites);
            self.publish_forks(index as u32, &mut thread, store);
            thread.records.park();
            self.threads[index] = State::Grafted(thread);
        }
        is_ready
    }

    /// The path of each anchor node, by node, unless an anchor stands for several.
    fn find_sites(&self, thread: &mut Thread) -> Option<Vec<Option<u32>>> {
        let mut sites = vec![None; thread.tree.nodes.len()];
        let mut finder = self.forks.finder();
        for index in 0..thread.records.memberships.len() {
            let membership = thread.records.memberships.get_mut(index);
            if membership.leads == 1 {
                continue;
            }
            let Some(fork) = finder.next(TeamId(membership.team), membership.begin) else {
                let place = (membership.begin, membership.node);
                thread
                    .severities
                    .faults
                    .note_at(Fault::UnmatchedTeams, 0, place);
                continue;
            };
            membership.leader = [fork.thread, fork.membership];
            if *sites[membership.site as usize].get_or_insert(fork.path) != { fork.path } {
                return None;
            }
        }
        Some(sites)
    }

    fn graft(&mut self, thread: &mut Thread, sites: Vec<Option<u32>>) {
        // A node without values is a wrong guess at where a worker's parallel region belongs.
        let is_unused = |id: NodeId| {
            let node = &thread.tree[id];
            node.kind == Kind::Parallel && node.parent == TOP && node.visits == 0 && node.time == 0
        };
        let mut paths: Vec<u32> = Vec::with_capacity(sites.len());
        let mut has_children = vec![false; sites.len()];
        (thread.tree.nodes.iter()).for_each(|node| has_children[node.parent as usize] = true);
        for ((id, node), site) in (0..).zip(&thread.tree.nodes).zip(sites) {
            let path = match node.kind {
                _ if id == TOP || (is_unused(id) && !has_children[id as usize]) => NONE,
                Kind::Anchor => site.unwrap_or(self.program),
                _ => self.paths.child(paths[node.parent as usize], node.region),
            };
            if node.kind == Kind::Program && self.program == NONE {
                self.program = path;
            }
            paths.push(path);
        }
        thread.severities.paths = paths;
    }

    fn publish_forks(&mut self, index: u32, thread: &mut Thread, store: &Store) {
        let led = thread.records.memberships.indexed();
        for (number, membership) in led.filter(|(_, membership)| membership.leads == 1) {
            let fork = Fork {
                time: membership.begin,
                path: thread.severities.paths[membership.site as usize],
                thread: index,
                membership: number,
            };
            self.forks.add(TeamId(membership.team), fork, store);
        }
    }
}
