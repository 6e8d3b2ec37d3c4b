#![doc = include_str!("../README.md")]

pub mod advice;
mod assessment;
#[cfg(feature = "trace")]
pub mod audit;
pub mod check;
pub mod computation;
pub mod devices;
mod error;
pub mod input;
pub mod inspect;
mod measurement;
mod model;
#[cfg(feature = "trace")]
pub mod predict;
mod query;
mod reduce;
pub mod regions;
mod series;
pub mod square;
mod warning;
pub mod words;

pub use advice::findings::{FindingOptions, Findings, RunFindings};
pub use advice::lcpi::{CounterPlan, Lcpi, LcpiOptions, Machine};
pub use assessment::Assessment;
#[cfg(feature = "trace")]
pub use computation::{folding::FoldOptions, phases::PhaseOptions};
/// The crate whose [`Profile`](cube_io::Profile) a [`Measurement`] holds.
pub use cube_io;
pub use error::{Error, ErrorKind, Result};
pub use measurement::{Loader, Measurement, Source};
pub use model::{
    Counters, GOOD_EFFICIENCY, Key, Metrics, Model, MpiTimes, ProcessTimes, RunTimes, ThreadTimes,
    Unit, Value,
};
pub use query::{Focus, Ideal, Query};
pub use series::main_phase::MainPhase;
pub use series::{Comparison, RegionChange, Scaling, Series, SeriesOptions};
pub use warning::{Severity, Warning, WarningKind};

/// The version of every serialised result. Keys are added without changing it.
const SCHEMA: u32 = 1;
