//! Findings on memory, on which a measurement can put no time.

use cube_io::Message;
use serde::Serialize;

use crate::model::Key;

/// A poor value of the memory metrics, with what to try. It claims no second of the runtime: what
/// it costs lies inside useful time, and is a part of any finding on low IPC.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct UntimedFinding {
    /// `memory_bandwidth`, `cache_line_use`, `remote_memory`, `memory_leak` or `uneven_heaps`.
    pub kind: &'static str,
    /// The fault in one line.
    pub title: String,
    /// Why it matters, for a reader who is no expert.
    pub explanation: String,
    /// The metric that shows it.
    pub metric: Key,
    /// What was measured, a sentence each.
    pub evidence: Vec<String>,
    /// What to try, each with the evidence for it.
    pub remedies: Vec<Message>,
}
