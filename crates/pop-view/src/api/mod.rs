//! The library calls behind the page, as JSON.

mod command;
mod judgement;
mod runs;
mod trees;

use std::sync::Arc;

use pop_metrics::{Key, Model, Unit, units};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::call::{Call, Reply, Route};
use crate::error::Result;
use crate::session::{Loaded, Run};

pub(crate) const ROUTES: &[Route] = &[
    ("session", session),
    ("progress", progress),
    ("metrics", judgement::metrics),
    ("findings", judgement::findings),
    ("check", judgement::check),
    ("scaling", runs::scaling),
    ("difference", runs::difference),
    ("trees/metrics", trees::metrics),
    ("trees/outline", trees::outline),
    ("trees/totals", trees::totals),
    ("trees/call-paths", trees::call_paths),
    ("trees/regions", trees::regions),
    ("trees/system", trees::system),
    ("trees/source", trees::source),
];

/// The run that a question is about, or a stretch of it.
#[derive(Deserialize)]
struct Subject {
    run: usize,
    /// As for `--window`.
    window: Option<String>,
}

impl Subject {
    fn load(&self, call: &Call) -> Result<Arc<Loaded>> {
        match &self.window {
            None => call.session.whole(self.run),
            Some(window) => (call.session).window(self.run, units::window(window)?, call.loader()),
        }
    }
}

/// What is known before anything is loaded.
fn session(call: &Call) -> Result<Reply> {
    let session = &call.session;
    let mut labels = session.options.series.labels.iter();
    let run = |run: &Run| {
        json!({
            "input": run.path.to_string_lossy(),
            "label": if run.is_baseline { None } else { labels.next() },
            "has_trace": !run.input.traces.is_empty(),
            "is_baseline": run.is_baseline,
        })
    };
    let key = |key: &Key| {
        let is_efficiency = key.unit() == Unit::Efficiency;
        let about =
            json!({"title": key.title(), "meaning": key.meaning(), "is_efficiency": is_efficiency});
        (key.name().to_owned(), about)
    };
    Reply::json(&json!({
        "runs": Value::from_iter(session.runs.iter().map(run)),
        "has_source": session.sources.is_some(),
        "keys": Map::from_iter(Key::ALL.iter().map(key)),
        "models": Model::ALL,
    }))
}

fn progress(call: &Call) -> Result<Reply> {
    Reply::json(&call.session.status.stage())
}
