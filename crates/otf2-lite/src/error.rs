use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

/// The result of reading or writing an archive.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, in which file and at which byte.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    path: PathBuf,
    offset: Option<u64>,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file of the archive does not exist.
    #[error("the file is missing")]
    Missing,
    /// A file ends before its end mark, as after a killed run or an interrupted copy.
    #[error("the file is truncated")]
    Truncated,
    /// The file is not an OTF2 anchor.
    #[error("not an OTF2 anchor file")]
    NotOtf2,
    /// The archive uses a feature that cannot be read.
    #[error("unsupported archive: {0}")]
    Unsupported(String),
    /// The bytes break the rules of the format.
    #[error("the file is damaged: {0}")]
    Malformed(&'static str),
    /// The input is larger than one of the [`Limits`](crate::Limits).
    #[error("{found} exceeds the limit `{setting}` of {limit}")]
    Limit {
        /// The field of [`Limits`](crate::Limits) to raise.
        setting: &'static str,
        /// Its value.
        limit: u64,
        /// What the input needs.
        found: u64,
    },
    /// The caller asked to write something that no valid archive can hold.
    #[error("cannot be written: {0}")]
    Unwritable(String),
    /// The operating system reported an error.
    #[error("{0}")]
    Io(io::Error),
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, path: &Path) -> Self {
        Self(Box::new(Details {
            kind,
            path: path.into(),
            offset: None,
        }))
    }

    #[cold]
    pub(crate) fn reading(error: io::Error, path: &Path) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::new(ErrorKind::Missing, path),
            _ => Self::new(ErrorKind::Io(error), path),
        }
    }

    pub(crate) fn at(mut self, offset: u64) -> Self {
        self.0.offset = Some(offset);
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

    /// The position in that file, where one applies.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// Whether data is absent rather than wrong: everything read before this error is sound.
    pub fn is_incomplete(&self) -> bool {
        matches!(self.0.kind, ErrorKind::Missing | ErrorKind::Truncated)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.0.path.display(), self.0.kind)?;
        match self.0.offset {
            Some(offset) => write!(f, " (at byte {offset})"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}
