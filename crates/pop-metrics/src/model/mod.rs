//! From per-thread times to efficiencies. Every formula of the toolkit is in this folder.

mod beside;
mod counters;
mod formulas;
mod key;
mod known;
mod metrics;
mod quantities;
mod times;

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

pub(crate) use beside::{IoTimes, OpenmpTimes};
pub(crate) use counters::Counter;
pub use counters::Counters;
pub use key::{Key, Unit};
pub(crate) use known::{Known, Reason};
pub use metrics::{Metrics, Value};
#[cfg(feature = "trace")]
pub(crate) use quantities::Quantities;
pub(crate) use times::Gaps;
pub use times::{MpiTimes, ProcessTimes, RunTimes, ThreadTimes};

use crate::error::Error;

/// POP's guide: an efficiency below this needs a closer look.
pub const GOOD_EFFICIENCY: f64 = 0.8;

/// A way to split parallel efficiency into factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Model {
    /// POP's original model, in which every thread counts like a process.
    Standard,
    /// Processes and threads apart. A parent's loss is the sum of its children's losses.
    Additive,
    /// MPI times OpenMP, as in BasicAnalysis and in Cube's "BSC hybrid" analysis.
    Multiplicative,
    /// Processes times threads. PyPOP and Cube call this one multiplicative.
    ProcessThread,
    /// MPI times OpenMP times offloading to accelerators, as in TALP.
    Offload,
}

impl Model {
    /// Every model.
    pub const ALL: &[Self] = &[
        Self::Standard,
        Self::Additive,
        Self::Multiplicative,
        Self::ProcessThread,
        Self::Offload,
    ];

    /// The default: `Offload` with devices, else `Standard` with one thread per process, else
    /// `Additive`.
    pub(crate) fn default_for(processes: usize, threads: usize, has_devices: bool) -> Self {
        if has_devices {
            Self::Offload
        } else if threads > processes {
            Self::Additive
        } else {
            Self::Standard
        }
    }

    /// The name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::Additive => "additive",
            Self::Multiplicative => "multiplicative",
            Self::ProcessThread => "process-thread",
            Self::Offload => "offload",
        }
    }

    /// The efficiencies as a tree in pre-order, each with its depth.
    ///
    /// The multiplicative model splits parallel efficiency in two ways. Its second split, into
    /// the hybrid load balance and communication efficiency, follows the tree at depth 0.
    pub fn tree(self) -> &'static [(usize, Key)] {
        use Key::*;
        match self {
            Self::Standard => &[
                (0, ParallelEfficiency),
                (1, LoadBalance),
                (1, CommunicationEfficiency),
                (2, SerialisationEfficiency),
                (2, TransferEfficiency),
            ],
            Self::Additive | Self::ProcessThread => &[
                (0, ParallelEfficiency),
                (1, ProcessEfficiency),
                (2, LoadBalance),
                (2, CommunicationEfficiency),
                (3, SerialisationEfficiency),
                (3, TransferEfficiency),
                (1, ThreadEfficiency),
                (2, AmdahlEfficiency),
                (2, OpenmpRegionEfficiency),
            ],
            Self::Multiplicative => &[
                (0, ParallelEfficiency),
                (1, MpiParallelEfficiency),
                (2, MpiLoadBalance),
                (2, MpiCommunicationEfficiency),
                (3, MpiSerialisationEfficiency),
                (3, MpiTransferEfficiency),
                (1, OpenmpParallelEfficiency),
                (2, OpenmpLoadBalance),
                (2, OpenmpCommunicationEfficiency),
                (0, LoadBalance),
                (0, CommunicationEfficiency),
            ],
            Self::Offload => &[
                (0, ParallelEfficiency),
                (1, MpiParallelEfficiency),
                (2, MpiLoadBalance),
                (2, MpiCommunicationEfficiency),
                (3, MpiSerialisationEfficiency),
                (3, MpiTransferEfficiency),
                (1, OpenmpParallelEfficiency),
                (1, DeviceOffloadEfficiency),
            ],
        }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Model {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        crate::words::names::parse("model", name, Self::ALL, |model| model.name())
    }
}
