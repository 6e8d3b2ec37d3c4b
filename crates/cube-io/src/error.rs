use std::fmt;

use pop_feedback::{Figure, message};

pop_feedback::define_error!();

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused to read or write.
    Io,
    /// The input is some other kind of file.
    NotAProfile,
    /// The input is damaged or breaks the rules of its format.
    Malformed,
    /// The input is past one of the [`Limits`](crate::Limits).
    Limit,
    /// A CubePL formula cannot be parsed or evaluated.
    Formula,
    /// Profiles do not fit together.
    Mismatch,
    /// The caller asked for something that does not exist or cannot be done.
    Invalid,
    /// The [`Progress`](crate::Progress) callback asked to stop.
    Cancelled,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        kind.because(message.to_string())
    }

    pub(crate) fn malformed(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Malformed, message)
    }

    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn io(cause: std::io::Error) -> Self {
        cause.into()
    }

    pub(crate) fn limit(what: impl fmt::Display, setting: &str, limit: impl Into<Figure>) -> Self {
        let limit = limit.into();
        let cause = message!("{what} is past the limit {setting} = {limit}"; setting, limit);
        ErrorKind::Limit.because(cause)
    }

    /// Names the place inside the file. An error that already names a file is complete.
    pub(crate) fn at(mut self, place: impl fmt::Display) -> Self {
        if self.0.path.is_none() {
            self.0.message = self.0.message.about(place);
        }
        self
    }

    /// Names the file, unless a deeper layer has named one.
    pub(crate) fn in_file(self, file: impl fmt::Display) -> Self {
        self.in_path(file.to_string())
    }
}
