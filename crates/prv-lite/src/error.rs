use std::path::{Path, PathBuf};
use std::{fmt, io};

/// The result of reading or writing a trace.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, in which file and on which line.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    path: PathBuf,
    line: Option<u64>,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file does not start with a Paraver header.
    #[error("not a Paraver trace: it does not start with #Paraver")]
    NotParaver,
    /// The file ends within a line, or within its compressed data.
    #[error("the file is truncated: its last line is cut off")]
    Truncated,
    /// A line breaks the rules of the format.
    #[error("{0}")]
    Malformed(&'static str),
    /// The input is larger than one of the [`Limits`](crate::Limits).
    #[error("the input exceeds the limit `{setting}` of {limit}")]
    Limit {
        /// The field of [`Limits`](crate::Limits) to raise.
        setting: &'static str,
        /// Its value.
        limit: u64,
    },
    /// The progress callback asked to stop.
    #[error("cancelled")]
    Cancelled,
    /// The operating system reported an error, or compressed data is damaged.
    #[error("{0}")]
    Io(io::Error),
}

impl From<io::Error> for ErrorKind {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Truncated,
            _ => Self::Io(error),
        }
    }
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: impl Into<ErrorKind>, path: &Path) -> Self {
        Self(Box::new(Details {
            kind: kind.into(),
            path: path.into(),
            line: None,
        }))
    }

    pub(crate) fn on_line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The file concerned. There is always one.
    pub fn path(&self) -> Option<&Path> {
        Some(&self.0.path)
    }

    /// The line in that file, counted from 1, where one applies.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// Whether the file merely ends early: every record delivered before this error is sound.
    pub fn is_incomplete(&self) -> bool {
        matches!(self.0.kind, ErrorKind::Truncated)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.0.path.display())?;
        if let Some(line) = self.0.line {
            write!(f, "line {line}: ")?;
        }
        self.0.kind.fmt(f)
    }
}

impl std::error::Error for Error {}
