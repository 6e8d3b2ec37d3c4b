//! What becomes of the synchronisation records of a scan.

use crate::scan::Assumption;
use crate::{IdealNetwork, Options};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    /// Only the observers count.
    Discard,
    /// They give the wait states, and are freed as soon as the root causes allow.
    Match,
    /// Likewise, but MPI's records and the teams' members are still there afterwards.
    MatchAndKeep,
}

impl Usage {
    /// As bits. What an analysis has no use for must not make it begin again.
    pub(super) fn unused_assumptions(self, options: &Options) -> u8 {
        let matches = self != Self::Discard;
        // By Dimemas's rules a replay can come to a deadlock, also outside the window.
        let wants_all = self != Self::Match
            || options.ideal == Some(IdealNetwork::Dimemas)
            || (options.journal.is_some() || options.critical_path.is_some());
        let used = [
            (Assumption::NoMpiInTeams, matches && options.ideal.is_some()),
            (
                Assumption::OnlyMastersSynchronise,
                matches && options.root_causes,
            ),
            (Assumption::OldRequestsCanWait, self != Self::MatchAndKeep),
            (Assumption::NoneLostOutsideWindow, !wants_all),
        ];
        used.iter().filter(|it| !it.1).map(|it| it.0 as u8).sum()
    }
}
