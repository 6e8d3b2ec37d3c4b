//! What to try, and why.

use std::fmt;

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
