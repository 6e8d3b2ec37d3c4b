//! What to try: the parts of [`Findings`](crate::Findings) and of [`Lcpi`](crate::Lcpi).

pub(crate) mod findings;
pub(crate) mod lcpi;

pub use crate::finding::{
    FactorLoss, FactorStake, Finding, FindingKind, Losses, NotMeasured, Outside, Place,
    UntimedFinding,
};
pub use lcpi::{Category, CategoryPart, CounterRun, MemoryRun, Rating, Remedy, Section};
