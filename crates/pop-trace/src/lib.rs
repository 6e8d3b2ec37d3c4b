#![doc = include_str!("../README.md")]

mod analysis;
mod bursts;
mod causes;
mod clock_correction;
mod convert;
mod devices;
mod diagnostics;
mod distributed;
mod error;
mod exchange;
mod folding;
mod follow;
pub mod network;
mod options;
mod overview;
mod replay;
mod report;
mod run;
mod scan;
mod source;
mod store;
mod study;
mod tasks;
mod trace;
mod waits;

pub use analysis::{Analysis, analyze};
pub use convert::{Conversion, ConvertOptions, Marks, TraceFormat, convert};
pub use diagnostics::{Diagnostic, DiagnosticKind};
pub use distributed::{Ranks, serve};
pub use error::{Error, Result};
pub use exchange::Cluster;
pub use options::{IdealNetwork, Options};
pub use trace::Trace;

// Raw material for `pop-metrics`, which takes exactly this version. It is no part of the API.
#[doc(hidden)]
pub use {
    bursts::{Sample, Site, SourceLine, Stretches, ThreadStretches, bursts},
    folding::instances,
    overview::{Overview, Tally, ThreadOverview},
    study::{Study, study, traffic},
    tasks::task_lengths,
};
