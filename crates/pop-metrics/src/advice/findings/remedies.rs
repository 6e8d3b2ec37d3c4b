//! What to try, and why.

use cube_io::{Message, message};

/// An action, in one or more sentences, with the observation that allows it as a clause. The
/// figure `action` is the action alone.
pub(super) fn remedy(action: &str, evidence: impl AsRef<str>) -> Message {
    message!("{action} Evidence: {}.", evidence.as_ref(); action)
}
