//! What is doubtful about a trace, and how often.

use cube_io::{Message, Severity, Warning, WarningKind};
use serde::{Deserialize, Serialize};

/// One kind of fault in a trace, summed over all locations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What happened.
    pub kind: DiagnosticKind,
    /// How often.
    pub count: u64,
    /// The first place and what follows from it, in words and as figures.
    pub message: Message,
}

/// The faults that an analysis notices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DiagnosticKind {
    /// A location has no event file.
    MissingEvents,
    /// A location's events are cut off.
    TruncatedEvents,
    /// An event is older than the one before it.
    TimeBackwards,
    /// A region was left while another was open inside it, or was never entered.
    BadNesting,
    /// A region is still open at the end.
    UnclosedRegions,
    /// A send has no receive.
    UnmatchedSends,
    /// A receive has no send.
    UnmatchedReceives,
    /// A collective lacks members, or they disagree on what it is.
    UnmatchedCollectives,
    /// Much time lies in MPI calls of which the trace does not say whom they waited for.
    UnrecordedCalls,
    /// A worker joined a team whose fork is not in the trace.
    UnmatchedTeams,
    /// A message arrived before it was sent, or a collective ended before all had come.
    ClockViolations,
    /// There were such violations, and the clocks were moved until there were none.
    ClocksCorrected,
    /// A counter that only grows went down, or counted more than a thread can.
    CounterWrapped,
    /// The tracer wrote its buffer during the run.
    Flushes,
    /// Records of a newer format version were skipped.
    UnknownRecords,
    /// Something else that the format allows and the analysis must leave out or guess.
    Irregular,
    /// The replay was not possible, so its metric is left out.
    ReplayUnavailable,
    /// The critical path and delay costs were not possible or lack a part.
    RootCausesIncomplete,
}

impl Diagnostic {
    pub(crate) fn new(kind: DiagnosticKind, message: impl Into<Message>) -> Self {
        Self {
            kind,
            count: 1,
            message: message.into(),
        }
    }

    /// The same as a warning, which says how much it weighs.
    pub fn warning(&self) -> Warning {
        use {DiagnosticKind::*, Severity::*};
        let (kind, severity) = match self.kind {
            MissingEvents | TruncatedEvents => (WarningKind::Incomplete, Serious),
            TimeBackwards | ClockViolations => (WarningKind::Clocks, Serious),
            ClocksCorrected => (WarningKind::Clocks, Caution),
            BadNesting | UnclosedRegions => (WarningKind::Nesting, Serious),
            UnmatchedSends | UnmatchedReceives | UnmatchedCollectives | UnrecordedCalls => {
                (WarningKind::Messages, Serious)
            }
            CounterWrapped => (WarningKind::Counters, Serious),
            // How much flushes matter is judged from their time.
            Flushes => (WarningKind::Flushes, Caution),
            _ => (WarningKind::Trace, Caution),
        };
        kind.warning(severity, &self.message)
    }
}
