//! What to try, and why.

use cube_io::Message;

/// An action, in one or more sentences, with the observation that allows it as a clause.
pub(super) fn remedy(action: &str, evidence: impl AsRef<str>) -> Message {
    format!("{action} Evidence: {}.", evidence.as_ref()).into()
}
