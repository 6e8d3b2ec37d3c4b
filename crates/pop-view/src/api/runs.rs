//! Several runs side by side.

use pop_metrics::inspect::PairedTree;
use pop_metrics::{Focus, Measurement, Series};
use serde::Deserialize;
use serde_json::json;

use crate::call::{Call, Reply};
use crate::error::Result;
use crate::session::Session;

/// The runs of the series, which the baseline is no part of.
pub(super) fn inputs(session: &Session) -> Result<Vec<Measurement>> {
    let runs = (0..session.runs.len()).filter(|&run| !session.runs[run].is_baseline);
    (runs.map(|run| Ok(session.whole(run)?.measurement.clone()))).collect()
}

pub(super) fn scaling(call: &Call) -> Result<Reply> {
    let session = &call.session;
    let mut relation = session.options.series.clone();
    if session.run(0)?.is_baseline {
        relation.baseline = Some(session.whole(0)?.measurement.clone());
    }
    let series = Series::new(&inputs(session)?, &session.options.query, &relation)?;
    Reply::json(&json!({
        "warnings": series.warnings(),
        "html": pop_report::series(&series).to_html_fragment(),
        "charts": pop_report::scaling_charts(&series).to_html_fragment(),
    }))
}

#[derive(Deserialize)]
struct Pair {
    runs: [usize; 2],
    metric: Option<String>,
    over: Option<String>,
}

pub(super) fn difference(call: &Call) -> Result<Reply> {
    let Pair { runs, metric, over } = call.arguments()?;
    let (first, second) = (call.session.whole(runs[0])?, call.session.whole(runs[1])?);
    let (runs, over) = ([&first, &second], over.map(|it| it.parse()).transpose()?);
    let runs = runs.map(|it| &it.measurement);
    Reply::json(&PairedTree::new(
        runs,
        metric.as_deref(),
        over,
        &Focus::default(),
    )?)
}
