//! What to try, and why.

use std::fmt;

use crate::Key;

/// An action cannot be given without the observation that allows it.
#[derive(Clone, Debug)]
pub(super) struct Remedy {
    /// One or more sentences.
    pub action: &'static str,
    /// A clause.
    evidence: String,
}

impl Remedy {
    pub fn new(action: &'static str, evidence: impl Into<String>) -> Self {
        Self {
            action,
            evidence: evidence.into(),
        }
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} Evidence: {}.", self.action, self.evidence)
    }
}

/// For the factor of computation scaling that falls.
pub(super) fn for_scaling(factor: Key) -> &'static [&'static str] {
    match factor {
        Key::IpcScaling => &[
            "Cores of a node share caches and memory bandwidth. Run the same job on more nodes \
             with fewer cores each: if the IPC recovers, that is the cause.",
            "Then move less data: block loops for the cache, fuse loops over the same arrays, and \
             let each thread initialise the data that it will use.",
        ],
        Key::FrequencyScaling => &[
            "A processor lowers its clock as more of its cores work. Compare runs on full nodes, \
             or at a fixed frequency, before changing the code.",
            "Check that no two threads share a core: time without a core shows as a low frequency.",
        ],
        _ => &[
            "Look for work that every process repeats, and for halo cells and packing, which grow \
             as the subdomains shrink. Fewer ranks with more threads each reduce both.",
        ],
    }
}
