//! What an analysis takes for granted in order to free records early. If the trace shows
//! otherwise, it begins again without that.

#![allow(dead_code)]

use std::sync::atomic::{AtomicU8, Ordering};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Assumption {
    /// Threads that have all left their teams add nothing to those, and no window is locked
    /// exclusively. Without this one there are no rounds, and no other.
    Rounds = 1,
    /// No team has MPI calls in it, so a replay can leave the teams out.
    NoMpiInTeams = 2,
    /// Workers only work in their masters' teams, so no cause passes a collective through them.
    OnlyMastersSynchronise = 4,
    /// A request that stays open for long can be matched after those that follow it.
    OldRequestsCanWait = 8,
}

/// A set of assumptions, and those of them that have proved wrong.
#[derive(Debug, Default)]
pub(crate) struct Assumptions {
    made: u8,
    refuted: AtomicU8,
}

impl Assumptions {
    pub fn new(made: impl IntoIterator<Item = Assumption>) -> Self {
        Self {
            made: made.into_iter().fold(0, |set, it| set | it as u8),
            ..Self::default()
        }
    }

    #[inline]
    pub fn has(&self, assumption: Assumption) -> bool {
        self.made & assumption as u8 != 0
    }

    #[cold]
    pub fn refute(&self, assumption: Assumption) {
        (self.refuted).fetch_or(self.made & assumption as u8, Ordering::Relaxed);
    }

    /// The wrong ones, as bits.
    pub fn refuted(&self) -> u8 {
        self.refuted.load(Ordering::Relaxed)
    }

    pub fn without(&self, refuted: u8) -> Self {
        let made = match refuted & Assumption::Rounds as u8 {
            0 => self.made & !refuted,
            _ => 0,
        };
        Self {
            made,
            ..Self::default()
        }
    }
}
