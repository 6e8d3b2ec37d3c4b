//! How much a focus and the rest of its run lose.

use serde::Serialize;

use super::{Finding, FindingKind};
use crate::model::Key;

/// What a focus loses by its efficiency table, and what became of that. All are seconds of the
/// runtime, and `lost` is the sum of the four that follow it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Losses {
    /// The runtime of the focus.
    pub runtime: f64,
    /// The runtime less the mean useful time.
    pub lost: f64,
    /// The part that the findings hold.
    pub explained: f64,
    /// The part whose causes are known, but are not among the findings.
    pub unlisted: f64,
    /// The part in which hosts wait for devices that compute, which is no fault.
    pub busy_devices: f64,
    /// The part for which no cause was found.
    pub unexplained: f64,
    /// The loss by the innermost factors of the table that are known.
    pub factors: Vec<FactorLoss>,
    /// Whether the measurement may take so much of the time that no other finding is given.
    pub distorted: bool,
    /// Whether loops that seem to poll count as waiting here, unlike in the table's own factors.
    pub without_polling: bool,
    /// The largest of the causes in `unlisted`.
    pub largest_unlisted: Option<FindingKind>,
    /// What a lack of findings does not vouch for.
    pub not_measured: Vec<NotMeasured>,
}

/// A sort of fault that a measurement cannot show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NotMeasured {
    /// The focus has one thread.
    Parallelism,
    /// There are several ranks, but no call in which they communicate.
    Communication,
    /// There are no sound counts of instructions and cycles.
    Counters,
}

/// The loss in one factor of the efficiency table.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FactorLoss {
    /// The factor.
    pub metric: Key,
    /// Its value in the table.
    pub efficiency: f64,
    /// The seconds of the runtime that it stands for.
    pub lost: f64,
    /// The part of them that the findings hold.
    pub explained: f64,
}

/// The call paths of a run that its focus leaves out, on the same ranks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outside {
    /// Their runtime in seconds.
    pub runtime: f64,
    /// That as a share of the whole run's, if it is known.
    pub share_of_run: Option<f64>,
    /// Whether some threads are in them while others are in the focus, so that the two shares add up
    /// to more than the whole run.
    pub overlaps: bool,
    /// Their runtime less their mean useful time.
    pub lost: f64,
    /// The largest loss there, and others that take much of the whole run.
    pub findings: Vec<Finding>,
}
