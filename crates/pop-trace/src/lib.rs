#![doc = include_str!("../README.md")]

mod analysis;
mod analyze;
mod causes;
mod clock_correction;
mod convert;
mod diagnostics;
mod error;
mod exchange;
pub mod network;
mod observe;
mod options;
mod profile;
mod replay;
mod run;
mod scan;
mod source;
mod store;
mod study;
mod waits;

pub use analysis::Analysis;
pub use analyze::{analyze, serve};
pub use convert::{Conversion, ConvertOptions, Marks, TraceFormat, convert};
pub use diagnostics::{Diagnostic, DiagnosticKind};
pub use error::{Error, Result};
pub use exchange::{Cluster, Ranks};
pub use options::{IdealNetwork, Options};
pub use source::Trace;

// Raw material for `pop-metrics`, which takes exactly this version. It is no part of the API.
#[doc(hidden)]
pub use {
    observe::bursts::{Sample, Site, SourceLine, Stretches, ThreadStretches, bursts},
    observe::folding::instances,
    observe::overview::{KeyedSum as Tally, Overview, ThreadOverview},
    observe::tasks::task_lengths,
    study::{Study, study, traffic},
};
