//! The library calls behind the page, as JSON.

use serde_json::{Value, json};

use crate::call::{Call, Reply, Route};
use crate::error::Result;
use crate::session::Run;

pub(crate) const ROUTES: &[Route] = &[("session", session), ("progress", progress)];

/// What is known before anything is loaded.
fn session(call: &Call) -> Result<Reply> {
    let run = |run: &Run| {
        json!({
            "input": run.path.to_string_lossy(),
            "has_trace": !run.input.traces.is_empty(),
            "is_baseline": run.is_baseline,
        })
    };
    Reply::json(&json!({
        "runs": Value::from_iter(call.session.runs.iter().map(run)),
        "has_source": call.session.options.source.is_some(),
    }))
}

fn progress(call: &Call) -> Result<Reply> {
    Reply::json(&call.session.activity.stage())
}
