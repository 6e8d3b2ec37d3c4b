//! Runs state machines that depend on each other step by step, such as the processes of a replay.
//!
//! What a machine computes depends only on the notes that it waits for, never on the order in which
//! machines run, so the result is the same however they are spread over ranks.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{Exchange, Wire, route};
use crate::Result;

/// Notes to send, each with the address of a machine.
pub(crate) type Notes<N> = Vec<(u32, N)>;

/// Walks through its records in order of a time that grows, and stops where it needs a note.
pub(crate) trait Machine {
    type Note: Wire;
    /// Scratch space that the machines of a rank share.
    type Shared;

    /// How many addresses it has. Only a rank's sole machine may have other than one.
    fn addresses(&self) -> usize {
        1
    }

    /// Goes on until it is done, needs a note, or comes to a time after `horizon`.
    fn run(&mut self, horizon: u64, shared: &mut Self::Shared, notes: &mut Notes<Self::Note>);

    /// Takes a note, and says whether it can run again.
    fn accept(&mut self, note: Self::Note, notes: &mut Notes<Self::Note>) -> bool;

    fn standing(&mut self) -> Standing;
}

/// Why a machine is not running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Standing {
    /// It asks for this horizon, a few hundred steps ahead. The least request is granted, which
    /// bounds the notes under way.
    AtHorizon(u64),
    /// It needs a note, at this time.
    Blocked(u64),
    Done,
}

impl Standing {
    /// How many steps ahead a machine asks for.
    pub const STEPS: u32 = 256;
}

impl Exchange<'_> {
    /// Runs this rank's machines, whose addresses count up from `first`, until all ranks are done.
    /// If they wait for each other in a circle, returns the address of the earliest to block.
    pub fn run<M: Machine>(
        &self,
        machines: &mut [M],
        first: u32,
        process_of: impl Fn(u32) -> u32,
        shared: &mut M::Shared,
    ) -> Result<Option<u32>> {
        let mut post = Post {
            first,
            addresses: machines.iter().map(M::addresses).sum(),
            runnable: VecDeque::new(),
            is_queued: vec![false; machines.len()],
            notes: Vec::new(),
            leaving: Vec::new(),
        };
        loop {
            let standings: Vec<_> = machines.iter_mut().map(M::standing).collect();
            let earliest = standings.iter().copied().zip(first..=u32::MAX).min();
            let horizon = match self.share(earliest)?.into_iter().flatten().min() {
                Some((Standing::AtHorizon(horizon), _)) => horizon,
                Some((Standing::Blocked(_), address)) => return Ok(Some(address)),
                _ => return Ok(None),
            };
            for (index, standing) in standings.into_iter().enumerate() {
                if let Standing::AtHorizon(_) = standing {
                    post.wake(index);
                }
            }
            loop {
                while let Some(index) = post.runnable.pop_front() {
                    post.is_queued[index] = false;
                    machines[index].run(horizon, shared, &mut post.notes);
                    post.deliver(machines);
                }
                if !self.swap_notes(&mut post, &process_of)? {
                    break;
                }
                post.deliver(machines);
            }
        }
    }

    /// Returns whether any rank had a note for another.
    fn swap_notes<N: Wire>(
        &self,
        post: &mut Post<N>,
        process_of: impl Fn(u32) -> u32,
    ) -> Result<bool> {
        let any = !post.leaving.is_empty();
        let mut outgoing: Vec<_> = (0..self.ranks()).map(|_| (any, Vec::new())).collect();
        for note in post.leaving.drain(..) {
            outgoing[self.owner_of(process_of(note.0))].1.push(note);
        }
        let incoming = route(self.cluster, outgoing)?;
        let any = incoming.iter().any(|(any, _)| *any);
        (post.notes).extend(incoming.into_iter().flat_map(|(_, notes)| notes));
        Ok(any)
    }
}

struct Post<N> {
    first: u32,
    addresses: usize,
    runnable: VecDeque<usize>,
    is_queued: Vec<bool>,
    notes: Notes<N>,
    /// For machines on other ranks.
    leaving: Notes<N>,
}

impl<N> Post<N> {
    #[inline]
    fn wake(&mut self, index: usize) {
        if !std::mem::replace(&mut self.is_queued[index], true) {
            self.runnable.push_back(index);
        }
    }

    #[inline(always)]
    fn deliver<M: Machine<Note = N>>(&mut self, machines: &mut [M]) {
        while let Some((address, note)) = self.notes.pop() {
            let index = address.wrapping_sub(self.first) as usize;
            if index >= self.addresses {
                self.leaving.push((address, note));
                continue;
            }
            let index = index.min(machines.len() - 1);
            if machines[index].accept(note, &mut self.notes) {
                self.wake(index);
            }
        }
    }
}
