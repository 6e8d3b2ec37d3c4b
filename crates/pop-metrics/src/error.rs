//! The error of this crate.

use std::path::{Path, PathBuf};
use std::{error, fmt};

/// The result of most functions of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no result. Its text names the file and the cause.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    path: Option<PathBuf>,
    cause: Box<dyn error::Error + Send + Sync>,
}

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or directory cannot be opened, read or written.
    Io,
    /// The input is not a measurement, or holds none.
    NotAMeasurement,
    /// A directory holds several measurements, of which one must be named.
    Ambiguous,
    /// A profile is damaged or cannot be used.
    Profile,
    /// A trace is damaged or cannot be used.
    Trace,
    /// A trace is cut off or lacks event files. [`Loader::partial`](crate::Loader::partial) accepts it.
    Incomplete,
    /// The progress callback asked to stop.
    Cancelled,
    /// Measurements that were to be merged are of different runs.
    Mismatch,
    /// A region, rank, run or name that was asked for does not exist.
    BadQuery,
    /// Times given by the caller are impossible.
    BadTimes,
}

impl ErrorKind {
    pub(crate) fn because(self, cause: impl Into<Box<dyn error::Error + Send + Sync>>) -> Error {
        Error(Box::new(Details {
            kind: self,
            path: None,
            cause: cause.into(),
        }))
    }
}

impl Error {
    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The input that the error is about, if it is about one.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// Names the input, unless a closer one is already named.
    pub(crate) fn at(mut self, path: impl AsRef<Path>) -> Self {
        self.0.path.get_or_insert_with(|| path.as_ref().into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = self.0.cause.to_string();
        match self.path().map(|path| path.display().to_string()) {
            // The readers name the file themselves.
            Some(path) if !cause.starts_with(&path) => write!(f, "{path}: {cause}"),
            _ => f.write_str(&cause),
        }
    }
}

impl error::Error for Error {
    fn source(&self) -> Option<&(dyn error::Error + 'static)> {
        Some(&*self.0.cause)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        ErrorKind::Io.because(error)
    }
}

#[cfg(feature = "profile")]
impl From<cube_io::Error> for Error {
    fn from(error: cube_io::Error) -> Self {
        match error.kind() {
            cube_io::ErrorKind::Cancelled => ErrorKind::Cancelled.because(error),
            _ => ErrorKind::Profile.because(error),
        }
    }
}

#[cfg(feature = "trace")]
impl From<pop_trace::Error> for Error {
    fn from(error: pop_trace::Error) -> Self {
        let kind = match &error {
            error if error.is_cancelled() => ErrorKind::Cancelled,
            error if error.is_incomplete() => ErrorKind::Incomplete,
            _ => ErrorKind::Trace,
        };
        kind.because(error)
    }
}
