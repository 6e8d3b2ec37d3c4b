//! The result of an analysis.

use cube_io::Profile;

use crate::Diagnostic;

/// What [`analyze`](crate::analyze()) finds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Analysis {
    /// Time, visits, wait states and counters by call path and thread, in the flat form of
    /// Scalasca's `scout.cubex`.
    pub profile: Profile,
    /// What is doubtful about the trace, the gravest first.
    pub diagnostics: Vec<Diagnostic>,
}
