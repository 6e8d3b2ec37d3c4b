//! What an analysis takes for granted in order to free records early. If the trace shows
//! otherwise, it begins again without that.

use std::sync::atomic::{AtomicU8, Ordering};

use crate::Result;
use crate::exchange::Exchange;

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
    /// All records have their partners, so those outside the window need no matching.
    NoneLostOutsideWindow = 16,
}

/// A set of assumptions, and those of them that have proved wrong.
#[derive(Debug)]
pub(crate) struct Assumptions {
    made: u8,
    refuted: AtomicU8,
}

impl Assumptions {
    /// All but a set of them, given as bits.
    pub fn without(refuted: u8) -> Self {
        let has_rounds = refuted & Assumption::Rounds as u8 == 0;
        Self {
            made: if has_rounds { !refuted } else { 0 },
            refuted: AtomicU8::new(0),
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

    /// Those that any rank has found wrong, as bits.
    pub fn refuted(&self, exchange: &Exchange) -> Result<u8> {
        let all = exchange.share(self.refuted.load(Ordering::Relaxed))?;
        Ok(all.into_iter().fold(0, |set, bits| set | bits))
    }
}
