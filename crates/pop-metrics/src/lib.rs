#![doc = include_str!("../README.md")]

mod assessment;
#[cfg(feature = "trace")]
pub mod audit;
mod check;
mod devices;
mod error;
mod findings;
#[cfg(feature = "trace")]
mod folding;
mod input;
mod lcpi;
mod main_phase;
mod measurement;
mod model;
mod names;
#[cfg(feature = "trace")]
mod phases;
#[cfg(feature = "trace")]
mod predict;
mod query;
mod reduce;
mod regions;
mod series;
mod square;
mod symbols;
pub mod tables;
mod tasks;
mod warning;
mod words;

pub use assessment::Assessment;
pub use check::Check;
/// The crate whose [`Profile`](cube_io::Profile) a [`Measurement`] holds.
pub use cube_io;
pub use devices::{DeviceTimes, Devices, Direction, Kernel, Transfers};
pub use error::{Error, ErrorKind, Result};
pub use findings::{
    FactorLoss, FactorStake, Finding, FindingKind, FindingOptions, Findings, Losses, NotMeasured,
    Outside, Place, RunFindings,
};
#[cfg(feature = "trace")]
pub use folding::{FoldOptions, FoldedCounter, Folding, SampledLine, Segment};
pub use input::{FileKind, Input};
pub use lcpi::{
    Category, CategoryPart, CounterPlan, CounterRun, Lcpi, LcpiOptions, Machine, Rating, Remedy,
    Section,
};
pub use main_phase::MainPhase;
pub use measurement::{Loader, Measurement, Source};
pub use model::{
    Counters, GOOD_EFFICIENCY, Key, Metrics, Model, MpiTimes, ProcessTimes, RunTimes, ThreadTimes,
    Unit, Value,
};
#[cfg(feature = "trace")]
pub use phases::{
    Burst, BurstPlace, Bursts, Cluster, Clustering, CounterSum, Dot, Features, Lane, Period,
    PhaseOptions, Phases, RunPhases, Track, TrackPoint,
};
/// Scenarios for a [`Replayer`].
#[cfg(feature = "trace")]
pub use pop_trace::network;
#[cfg(feature = "trace")]
pub use predict::{Forecast, Replayer};
pub use query::{Focus, Ideal, Query};
pub use regions::{RegionAssessment, Regions};
pub use series::{Comparison, RegionChange, Scaling, Series, SeriesOptions};
pub use square::{Combine, SanityCheck, Square, Squared};
pub use symbols::{abridged, demangled};
pub use tasks::{Granularity, LengthClass, TaskConstruct, TaskFinding, Tasks};
pub use warning::{Severity, Warning, WarningKind};

/// The version of every serialised result. Keys are added without changing it.
const SCHEMA: u32 = 1;
