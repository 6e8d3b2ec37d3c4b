//! The error of this crate.

pop_feedback::define_error!();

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

impl Error {
    /// Names the input, unless a closer one is already named.
    pub(crate) fn at(self, input: impl AsRef<std::path::Path>) -> Self {
        self.in_path(input)
    }

    /// The same failure, as one of another kind. To cancel stays what it is.
    pub(crate) fn counted_as(mut self, kind: ErrorKind) -> Self {
        if self.0.kind != ErrorKind::Cancelled {
            self.0.kind = kind;
        }
        self
    }
}

/// What a result holds, where a failure only means to do without. To cancel must not change results.
pub(crate) fn optional<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
        result => Ok(result.ok()),
    }
}

#[cfg(feature = "profile")]
impl From<cube_io::Error> for Error {
    fn from(error: cube_io::Error) -> Self {
        let kind = match error.kind() {
            cube_io::ErrorKind::Cancelled => ErrorKind::Cancelled,
            _ => ErrorKind::Profile,
        };
        let mut converted = kind.because(error.message());
        (converted.0.path, converted.0.io_kind) = (error.path().map(Into::into), error.io_kind());
        converted
    }
}

#[cfg(feature = "trace")]
impl From<pop_trace::Error> for Error {
    fn from(error: pop_trace::Error) -> Self {
        let kind = match error.kind() {
            pop_trace::ErrorKind::Cancelled => ErrorKind::Cancelled,
            pop_trace::ErrorKind::Incomplete => ErrorKind::Incomplete,
            _ => ErrorKind::Trace,
        };
        let mut converted = kind.because(error.message());
        (converted.0.path, converted.0.io_kind) = (error.path().map(Into::into), error.io_kind());
        converted
    }
}
