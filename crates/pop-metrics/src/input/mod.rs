//! Finding the measurement files that a path stands for.

mod directory;
mod kind;

use std::path::{Path, PathBuf};

use compile_once::vec_of;

pub use kind::FileKind;

use crate::error::{ErrorKind, Result};
use crate::warning::Warning;

/// The files of one experiment: one program in one configuration, measured once or several times.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Input {
    /// OTF2 anchors and Paraver traces. Several are repetitions.
    pub traces: Vec<PathBuf>,
    /// Cube files: profiles, and analyses of traces that are not in `traces`.
    pub profiles: Vec<PathBuf>,
    /// What a directory lacks, or holds in vain.
    pub warnings: Vec<Warning>,
}

impl Input {
    /// How to name the trace that its profiles cannot stand in for.
    #[cfg(feature = "trace")]
    pub(crate) fn missing_trace(&self) -> &'static str {
        let profile = self.profiles.first().map(cube_io::Profile::open);
        let is_analysis =
            |it: &cube_io::Profile| crate::reduce::Wanted::find(it.definitions()).is_analysis;
        match profile {
            Some(Ok(profile)) if crate::reduce::Paths::of(&profile).from_paraver => {
                "the Paraver trace that it was made from"
            }
            Some(Ok(profile)) if is_analysis(&profile) => {
                "a trace: the one that it is the analysis of"
            }
            _ => "a trace, measured with SCOREP_ENABLE_TRACING=true",
        }
    }

    /// Finds what a file or a Score-P or Scalasca experiment directory holds.
    ///
    /// A directory means the best that it holds: the traces, else their analyses, and the profiles.
    ///
    /// # Errors
    ///
    /// If `path` cannot be read, or holds no measurement or several unrelated ones.
    pub fn find(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path.is_dir() {
            return directory::search(path).map_err(|error| error.at(path));
        }
        let mut input = Self::default();
        match FileKind::of(path)? {
            FileKind::Cube => input.profiles.push(path.into()),
            FileKind::Otf2 | FileKind::Paraver => input.traces.push(path.into()),
        }
        Ok(input)
    }

    /// The one trace that `path` is or holds.
    ///
    /// # Errors
    ///
    /// As for [`find`](Self::find), and if there is none or there are several.
    pub fn only_trace(path: impl AsRef<Path>) -> Result<PathBuf> {
        let error = match &Self::find(&path)?.traces[..] {
            [trace] => return Ok(trace.clone()),
            [] => ErrorKind::BadQuery.because("this needs a trace, and a profile has no events"),
            traces => {
                let names =
                    String::from_iter(traces.iter().map(|it| format!("\n{}", it.display())));
                ErrorKind::Ambiguous.because(format!("name one of its traces:{names}"))
            }
        };
        Err(error.at(path))
    }

    /// The traces, then the profiles.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.traces.iter().chain(&self.profiles).map(|it| &**it)
    }

    /// Adds the files of `other` that are not yet here, so that none weighs double in a mean.
    pub(crate) fn extend(&mut self, other: Self) {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        let known = vec_of(self.files().map(real));
        let is_new = |path: &PathBuf| !known.contains(&real(path));
        self.traces.extend(other.traces.into_iter().filter(is_new));
        self.profiles
            .extend(other.profiles.into_iter().filter(is_new));
        self.warnings.extend(other.warnings);
    }
}
