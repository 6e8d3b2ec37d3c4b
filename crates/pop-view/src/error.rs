//! The error of this crate.

pop_feedback::define_error!();

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A port or a file cannot be used.
    Io,
    /// An input is no measurement, is damaged, or cannot give what was asked for.
    Measurement,
    /// The page asked for what does not exist.
    BadRequest,
    /// Nobody waits for the result any more.
    Cancelled,
}

macro_rules! from_libraries {
    ($($library:ident)*) => {$(
        impl From<$library::Error> for Error {
            fn from(error: $library::Error) -> Self {
                let kind = match error.kind() {
                    $library::ErrorKind::Cancelled => ErrorKind::Cancelled,
                    _ => ErrorKind::Measurement,
                };
                let mut converted = kind.because(error.message());
                converted.0.path = error.path().map(Into::into);
                converted.0.io_kind = error.io_kind();
                converted
            }
        }
    )*};
}
from_libraries!(cube_io pop_metrics pop_trace);

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        ErrorKind::BadRequest.because(error.to_string())
    }
}
