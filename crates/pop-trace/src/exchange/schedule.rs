//! Runs a state machine on each rank, such as the threads of a replay, which depend on each other
//! step by step.
//!
//! What a thread computes depends only on the notes that it waits for, never on the order in which
//! threads run, so the result is the same however they are spread over ranks.

use compile_once::vec_of;
use serde::{Deserialize, Serialize};

use super::{Exchange, Wire, route};
use crate::Result;
use crate::source::{Layout, LocationId};

/// Notes for other ranks, each with the location that it goes to.
pub(crate) type Notes<N> = Vec<(u32, N)>;

/// Walks through its records in order of a time that grows, and stops where it needs a note.
pub(crate) trait Machine {
    type Note: Wire;

    /// Goes on until it is done, needs a note, or comes to a time after `horizon`. Returns
    /// the notes that it has written since the last run.
    fn run(&mut self, horizon: u64) -> Notes<Self::Note>;

    fn accept(&mut self, to: u32, note: Self::Note);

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

impl Exchange<'_> {
    /// Runs the machines until all are done. If they wait for each other in a circle, returns the
    /// rank of the earliest to block.
    pub fn run<M: Machine>(&self, machine: &mut M, layout: &Layout) -> Result<Option<usize>> {
        loop {
            let horizon = match self.share(machine.standing())?.into_iter().zip(0..).min() {
                Some((Standing::AtHorizon(horizon), _)) => horizon,
                Some((Standing::Blocked(_), rank)) => return Ok(Some(rank)),
                _ => return Ok(None),
            };
            while let Some(incoming) = self.swap_notes(machine.run(horizon), layout)? {
                for (to, note) in incoming {
                    machine.accept(to, note);
                }
            }
        }
    }

    /// Returns those for this rank, unless no rank had any.
    fn swap_notes<N: Wire>(&self, notes: Notes<N>, layout: &Layout) -> Result<Option<Notes<N>>> {
        let any = !notes.is_empty();
        let mut outgoing = vec_of((0..self.ranks()).map(|_| (any, Vec::new())));
        for note in notes {
            let process = layout.process_of(LocationId(note.0));
            outgoing[self.owner_of(process.0)].1.push(note);
        }
        let incoming = route(self.cluster, outgoing)?;
        let any = incoming.iter().any(|(any, _)| *any);
        Ok(any.then(|| vec_of(incoming.into_iter().flat_map(|(_, notes)| notes))))
    }
}
