//! From a trace to a profile.

use std::fmt::Display;
use std::path::Path;

use compile_once::vec_of;
use cube_io::Profile;
use pop_trace::{Diagnostic, IdealNetwork, Options, Trace};

use super::Loader;
use crate::error::{Error, Result};
use crate::query::Ideal;

impl Loader {
    /// The analysis of a trace, with what is doubtful about it among its attributes.
    pub(crate) fn analyze(&self, path: &Path) -> Result<Profile> {
        Ok(Self::profile_of(
            self.read_trace(path, pop_trace::analyze)?,
            path,
        ))
    }

    /// Opens a trace and reads it with this loader's settings, unless its memory cannot suffice.
    pub(crate) fn read_trace<T>(
        &self,
        path: &Path,
        read: impl FnOnce(&Trace, &Options) -> pop_trace::Result<T>,
    ) -> Result<T> {
        read(&self.open_trace(path)?, &self.trace_options())
            .map_err(|error| Error::from(error).at(path))
    }

    pub(crate) fn open_trace(&self, path: &Path) -> Result<Trace> {
        let check = |trace: Trace| {
            (self.memory).map_or(Ok(()), |memory| trace.check_memory(memory))?;
            Ok(trace)
        };
        (Trace::open_with(path, &self.progress).and_then(check))
            .map_err(|error| Error::from(error).at(path))
    }

    /// Refuses to go on if so many bytes, which cannot go to a file, do not fit beside the rest.
    pub(crate) fn afford(&self, bytes: u64, purpose: impl Display) -> Result<()> {
        let memory = self.memory.unwrap_or_else(pop_trace::default_memory);
        Ok(pop_trace::check_memory(2 * bytes, memory, purpose)?)
    }

    pub(crate) fn profile_of(analysis: pop_trace::Analysis, path: &Path) -> Profile {
        let warnings = analysis.diagnostics.iter().map(Diagnostic::warning);
        let profile = analysis
            .profile
            .annotated(|it| it.warnings = vec_of(warnings));
        profile.with_name(&path.display().to_string())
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
