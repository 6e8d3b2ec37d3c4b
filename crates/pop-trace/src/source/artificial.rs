//! The regions that the scan adds to those of the trace.

use cube_io::Region;

use super::{Layout, RegionId};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Artificial {
    Flush,
    Tasks,
    Threads,
    Kernels,
    ProcessMetrics,
}

impl Artificial {
    /// The region as Score-P and Scalasca define it.
    pub fn region(self, layout: &Layout) -> RegionId {
        let (name, paradigm, file) = match self {
            Self::Flush => ("TRACE BUFFER FLUSH", "measurement", ""),
            Self::Tasks => ("TASKS", "openmp", ""),
            Self::Threads => ("THREADS", "pthread", "THREADS"),
            Self::Kernels => ("KERNELS", "user", "KERNELS"),
            Self::ProcessMetrics => ("PER PROCESS METRICS", "user", ""),
        };
        let mut region = Region::new(name, paradigm, "artificial");
        region.file = file.into();
        layout.intern_region(region)
    }
}
