//! Doubts about a measurement or a result.

pub use cube_io::{Severity, Warning, WarningKind};

pub(crate) fn as_messages<S: serde::Serializer>(
    warnings: &[Warning],
    to: S,
) -> Result<S::Ok, S::Error> {
    Warning::as_messages(warnings, to)
}
