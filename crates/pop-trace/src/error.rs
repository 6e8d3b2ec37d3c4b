//! What can go wrong with a trace.

use std::io;
use std::path::{Path, PathBuf};

use cube_io::{Message, Remedy, message};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

cube_io::define_error!();

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused to read or write.
    Io,
    /// A file is damaged, or is no trace.
    Malformed,
    /// Events are missing or cut off, so that [`Options::partial`](crate::Options::partial) would
    /// get further.
    Incomplete,
    /// A file is past a limit of its reader.
    Limit,
    /// The trace does not allow what was asked for.
    Invalid,
    /// The ranks of a distributed analysis cannot work together.
    Cluster,
    /// The progress callback asked to stop.
    Cancelled,
}

impl Error {
    pub(crate) fn invalid(path: impl AsRef<Path>, message: impl ToString) -> Self {
        (ErrorKind::Invalid.because(message.to_string())).in_path(path)
    }

    pub(crate) fn io(path: impl AsRef<Path>, cause: io::Error) -> Self {
        Self::from(cause).in_path(path)
    }

    /// For records that could not go to a temporary file.
    pub(crate) fn spill(cause: io::Error) -> Self {
        let mut error = Self::io(std::env::temp_dir(), cause);
        error.0.message = (error.0.message).about("cannot keep records in a temporary file");
        error
    }

    /// For events that a reader found missing or cut off.
    pub(crate) fn incomplete(cause: impl Into<Self>) -> Self {
        let mut error = cause.into();
        error.0.kind = ErrorKind::Incomplete;
        error.0.message.fact += "; the run may have been killed";
        error.0.message.remedy = Some(Remedy::Partial);
        error
    }
}

impl From<otf2_lite::Error> for Error {
    #[cold]
    fn from(error: otf2_lite::Error) -> Self {
        use otf2_lite::ErrorKind::*;
        let cause = error.kind();
        let message = match error.offset() {
            Some(offset) => message!("{cause} (at byte {offset})"; offset),
            None => message!("{cause}"),
        };
        let mut converted = match *cause {
            Io(ref cause) => of_system(cause.kind(), message),
            Missing => of_system(io::ErrorKind::NotFound, message),
            Limit { setting, limit, .. } => past_limit(message, setting, limit),
            Unwritable(_) => ErrorKind::Invalid.because(message),
            _ => ErrorKind::Malformed.because(message),
        };
        converted.0.path = error.path().map(Into::into);
        converted
    }
}

impl From<prv_lite::Error> for Error {
    #[cold]
    fn from(error: prv_lite::Error) -> Self {
        use prv_lite::ErrorKind::*;
        let cause = error.kind();
        let message = match error.line() {
            Some(line) => message!("line {line}: {cause}"; line),
            None => message!("{cause}"),
        };
        let mut converted = match *cause {
            Cancelled => return cube_io::Cancelled.into(),
            Io(ref cause) => of_system(cause.kind(), message),
            Limit { setting, limit } => past_limit(message, setting, limit),
            _ => ErrorKind::Malformed.because(message),
        };
        converted.0.path = error.path().map(Into::into);
        converted
    }
}

fn of_system(kind: io::ErrorKind, message: Message) -> Error {
    let mut error = ErrorKind::Io.because(message);
    error.0.io_kind = Some(kind);
    error
}

fn past_limit(message: Message, setting: &str, limit: u64) -> Error {
    ErrorKind::Limit.because(message.with("setting", setting).with("limit", limit))
}

/// A failure on one rank of a distributed analysis is passed to all.
impl Serialize for Error {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let path = self.path().map(Path::to_string_lossy);
        (self.kind(), path, self.message()).serialize(to)
    }
}

impl<'de> Deserialize<'de> for Error {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (kind, path, message) = <(ErrorKind, Option<PathBuf>, Message)>::deserialize(from)?;
        let mut error = kind.because(message);
        error.0.path = path;
        Ok(error)
    }
}
