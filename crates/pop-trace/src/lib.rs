#![doc = include_str!("../README.md")]

mod analysis;
mod analyze;
mod causes;
mod clock_correction;
#[cfg(feature = "columns")]
pub mod columns;
mod convert;
mod diagnostics;
mod error;
mod exchange;
mod memory;
pub mod network;
pub mod observe;
mod options;
mod profile;
mod replay;
mod run;
mod scan;
mod source;
mod store;
mod waits;

pub use analysis::Analysis;
pub use analyze::analyze;
#[cfg(feature = "cluster")]
pub use analyze::serve;
pub use convert::{Conversion, ConvertOptions, Marks, TraceFormat, convert};
pub use diagnostics::{Diagnostic, DiagnosticKind};
pub use error::{Error, ErrorKind, Result};
pub use exchange::{Cluster, Ranks};
pub use memory::{LEAST_MEMORY, address_space_limit, check_memory, default_memory};
pub use options::{IdealNetwork, Options};
pub use source::Trace;
