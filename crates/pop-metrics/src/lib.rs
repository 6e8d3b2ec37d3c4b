#![doc = include_str!("../README.md")]
#![cfg_attr(
    not(feature = "profile"),
    allow(
        dead_code,
        unused_imports,
        reason = "the readers use more of `model` and `words`"
    )
)]

#[cfg(feature = "profile")]
pub mod advice;
#[cfg(feature = "profile")]
mod assessment;
#[cfg(feature = "trace")]
pub mod audit;
#[cfg(feature = "profile")]
pub mod check;
#[cfg(feature = "profile")]
pub mod computation;
#[cfg(feature = "profile")]
pub mod devices;
mod error;
#[cfg(feature = "profile")]
mod finding;
#[cfg(feature = "profile")]
pub mod input;
#[cfg(feature = "profile")]
pub mod inspect;
#[cfg(feature = "profile")]
mod measurement;
mod model;
#[cfg(feature = "profile")]
mod parallel;
#[cfg(feature = "trace")]
pub mod predict;
#[cfg(feature = "profile")]
mod query;
#[cfg(feature = "profile")]
mod reduce;
#[cfg(feature = "profile")]
pub mod regions;
#[cfg(feature = "profile")]
pub mod resources;
#[cfg(feature = "profile")]
mod series;
#[cfg(feature = "profile")]
pub mod square;
#[cfg(feature = "profile")]
mod threshold;
#[cfg(feature = "profile")]
pub mod units;
#[cfg(feature = "profile")]
mod warning;
pub mod words;

#[cfg(feature = "profile")]
pub use advice::findings::{FindingOptions, Findings, RunFindings};
#[cfg(feature = "profile")]
pub use advice::lcpi::{CounterPlan, Lcpi, LcpiOptions, Machine};
#[cfg(feature = "profile")]
pub use assessment::{Assessment, Comparison, RegionChange};
#[cfg(feature = "trace")]
pub use computation::{folding::FoldOptions, phases::PhaseOptions};
/// The crate whose [`Profile`](cube_io::Profile) a [`Measurement`] holds.
#[cfg(feature = "profile")]
pub use cube_io;
pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "profile")]
pub use measurement::{Loader, Measurement, Source};
pub use model::{
    Counters, GOOD_EFFICIENCY, Key, Metrics, Model, MpiTimes, ProcessTimes, RunTimes, ThreadTimes,
    Unit, Value,
};
pub use pop_feedback::{Message, Progress, Remedy, Wording};
#[cfg(feature = "profile")]
pub use query::{Focus, Ideal, Query};
#[cfg(feature = "profile")]
pub use series::main_phase::MainPhase;
#[cfg(feature = "profile")]
pub use series::{Curve, Projection, ProjectionFit, Scaling, Series, SeriesOptions};
#[cfg(feature = "profile")]
pub use threshold::{Shortfall, Threshold};
#[cfg(feature = "profile")]
pub use warning::{Severity, Warning, WarningKind};

/// The version of every serialised result. Keys are added without changing it.
const SCHEMA: u32 = 1;
