//! What to try, and why.

use cube_io::Message;

/// An action cannot be given without the observation that allows it.
#[derive(Clone, Debug)]
pub(super) struct Remedy {
    /// One or more sentences.
    pub action: &'static str,
    /// A clause.
    evidence: String,
    /// The analysis of ours that helps with it.
    pub tool: Option<cube_io::Remedy>,
}

impl Remedy {
    pub fn new(action: &'static str, evidence: impl Into<String>) -> Self {
        Self {
            action,
            evidence: evidence.into(),
            tool: None,
        }
    }

    pub fn message(&self) -> Message {
        let mut message = Message::from(format!("{} Evidence: {}.", self.action, self.evidence));
        message.remedy = self.tool;
        message
    }
}
