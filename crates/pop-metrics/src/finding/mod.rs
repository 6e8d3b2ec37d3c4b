//! Findings as plain data, which an assessment can hold. `advice` makes them.

mod kind;
mod losses;
mod untimed;

use cube_io::{CnodeId, Message};
use serde::Serialize;

pub use kind::FindingKind;
pub use losses::{FactorLoss, Losses, NotMeasured, Outside};
pub use untimed::UntimedFinding;

use crate::model::Key;

/// One loss that is worth fixing, with its cause and what to try.
///
/// The texts are plain, with the names of regions between backticks. Times are seconds of the
/// runtime, and no second is at stake in two findings of a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What sort of fault it is.
    pub kind: FindingKind,
    /// The fault and its place, in one line.
    pub title: String,
    /// Why that costs time, for a reader who is no expert.
    pub explanation: String,
    /// What was measured that shows it, a sentence each.
    pub evidence: Vec<String>,
    /// The call paths that cause it, the worst first. There may be none.
    pub places: Vec<Place>,
    /// The ranks that the others wait for, the worst first, if a few stand out.
    pub ranks: Vec<u64>,
    /// The part of the measured runtime that is lost to it.
    pub time_at_stake: f64,
    /// `time_at_stake` as a share of the runtime of the focus, or of the rest for a finding there.
    pub share: f64,
    /// `time_at_stake` as a share of the runtime of the whole run, if that is known.
    pub share_of_run: Option<f64>,
    /// The factors of the efficiency table that hold `time_at_stake`, the largest part first.
    pub factors: Vec<FactorStake>,
    /// The rest of `time_at_stake`, which the table counts as useful and not as lost.
    pub in_useful_time: f64,
    /// How much shorter a replay of the trace is with this fault alone removed.
    pub predicted_gain: Option<f64>,
    /// What to try, the most promising first, each with the evidence for it. There may be none.
    pub remedies: Vec<Message>,
    #[serde(skip)]
    pub(crate) what_if: Option<WhatIf>,
}

impl Finding {
    /// The predicted gain, else the time at stake.
    pub fn gain(&self) -> f64 {
        self.predicted_gain.unwrap_or(self.time_at_stake)
    }

    /// Whether fixing it would shorten a real run, and not only the measurement.
    pub fn is_a_saving(&self) -> bool {
        self.kind != FindingKind::MeasurementOverhead
    }
}

/// The part of a [`Finding`] that shows in one factor of the efficiency table.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FactorStake {
    /// The factor.
    pub metric: Key,
    /// Its part of the finding's time at stake.
    pub time_at_stake: f64,
}

/// A place in the program that causes a [`Finding`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The name of its region.
    pub name: String,
    /// The same, demangled.
    pub readable_name: String,
    /// The names from the root, joined with `/`. Of several call paths, the one that loses most.
    pub path: String,
    /// Its source file, if known. For an MPI call, that of its caller.
    pub file: Option<String>,
    /// Its first line in that file, if known.
    pub line: Option<u32>,
    /// Its part of the finding's time at stake.
    pub time_at_stake: f64,
}

impl Place {
    /// The file's name without its folders, and the line: `heat.c:33`.
    pub fn position(&self) -> Option<String> {
        crate::words::position(self.file.as_deref(), self.line)
    }
}

/// What happens to the own useful time of some call paths.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WhatIf {
    pub paths: Vec<CnodeId>,
    pub improvement: Improvement,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Improvement {
    BalanceRanks,
    BalanceThreads,
    Speedup(f64),
}
