//! From a trace to a profile.

use std::path::Path;

use cube_io::Profile;
use pop_trace::{Diagnostic, DiagnosticKind, IdealNetwork, Options, Trace};

use super::Loader;
use crate::error::{Error, Result};
use crate::query::Ideal;
use crate::warning;
use crate::warning::{Warning, WarningKind};

impl Loader {
    /// The analysis of a trace, with what is doubtful about it among its attributes.
    pub(super) fn analyze(&self, path: &Path) -> Result<Profile> {
        let analysis =
            Trace::open(path).and_then(|trace| pop_trace::analyze(&trace, &self.trace_options()));
        Self::profile_of(analysis, path)
    }

    pub(crate) fn profile_of(
        analysis: pop_trace::Result<pop_trace::Analysis>,
        path: &Path,
    ) -> Result<Profile> {
        let analysis = analysis.map_err(|error| Error::from(error).at(path))?;
        let warnings: Vec<Warning> = analysis.diagnostics.iter().map(to_warning).collect();
        Ok(warning::store(analysis.profile, &warnings).with_name(&path.display().to_string()))
    }

    pub(crate) fn trace_options(&self) -> Options {
        let mut options = Options::default();
        options.root_causes = self.root_causes;
        options.ideal = match self.ideal.unwrap_or(Ideal::Replay) {
            Ideal::Waits => None,
            Ideal::Replay => Some(IdealNetwork::Replay),
            Ideal::Dimemas => Some(IdealNetwork::Dimemas),
        };
        options.window = self.window.clone();
        options.measurement_on_only = self.measurement_on_only;
        options.partial = self.partial;
        options.time_correct = self.time_correct;
        options.memory = self.memory;
        options.ranks = self.ranks.clone();
        options.progress = self.progress.clone();
        options
    }
}

pub(crate) fn to_warning(diagnostic: &Diagnostic) -> Warning {
    use DiagnosticKind::*;
    let message = diagnostic.message.as_str();
    match diagnostic.kind {
        MissingEvents | TruncatedEvents => WarningKind::Incomplete.serious(message),
        TimeBackwards | ClockViolations => WarningKind::Clocks.serious(message),
        ClocksCorrected => WarningKind::Clocks.caution(message),
        BadNesting | UnclosedRegions => WarningKind::Nesting.serious(message),
        UnmatchedSends | UnmatchedReceives | UnmatchedCollectives | UnrecordedCalls => {
            WarningKind::Messages.serious(message)
        }
        CounterWrapped => WarningKind::Counters.serious(message),
        // How much flushes matter is judged from their time.
        Flushes => WarningKind::Flushes.caution(message),
        _ => WarningKind::Trace.caution(message),
    }
}
