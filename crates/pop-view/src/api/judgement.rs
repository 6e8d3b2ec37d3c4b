//! The efficiencies of a selection, the findings, and whether to trust the measurement.

use std::slice;

use compile_once::vec_of;
use pop_metrics::{FindingOptions, Findings, Series, SeriesOptions, units};
use pop_report::region_name;
use serde::Deserialize;
use serde_json::json;

use super::{Subject, command, runs};
use crate::call::{Call, Reply};
use crate::error::{ErrorKind, Result};

/// Of a region on a button.
const LONGEST_NAME: usize = 36;

/// What is given replaces its like among the viewer's options.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Narrowing {
    regions: Vec<String>,
    ranks: Option<String>,
    model: Option<String>,
    skip_init: bool,
}

pub(super) fn metrics(call: &Call) -> Result<Reply> {
    let (subject, given): (Subject, Narrowing) = (call.arguments()?, call.arguments()?);
    let options = &call.session.options;
    let mut query = options.query.clone();
    if !given.regions.is_empty() {
        query.focus.regions = given.regions;
    }
    if let Some(ranks) = given.ranks {
        let range = |text| units::ranks(text).map(|it| (*it.start()).into()..=(*it.end()).into());
        query.focus.ranks = Result::from_iter(ranks.split(',').map(range))?;
    }
    query.model = (given.model.map(|it| it.parse()).transpose()?).or(query.model);
    query.focus.skip_init |= given.skip_init;

    let run = &subject.load(call)?.measurement;
    let series = Series::new(slice::from_ref(run), &query, &SeriesOptions::default())?;
    let (input, window) = (
        &call.session.run(subject.run)?.path,
        subject.window.as_deref(),
    );
    Reply::json(&json!({
        "run": series.runs[0],
        "warnings": series.runs[0].warnings,
        "html": pop_report::series(&series).to_html_fragment(),
        "command": command::metrics(input, &query, options, window),
    }))
}

#[derive(Deserialize)]
struct Search {
    run: usize,
    /// Whether to replay the trace for the gains, which takes as long as its analysis or longer.
    #[serde(default)]
    predict: bool,
}

/// A run of a series is searched as part of it, as some findings compare it with the reference.
pub(super) fn findings(call: &Call) -> Result<Reply> {
    let (session, Search { run, predict }) = (&call.session, call.arguments()?);
    let measurement = &session.whole(run)?.measurement;
    let search = |runs: &[_], relation: &SeriesOptions| {
        let (query, options) = (&session.options.query, FindingOptions::default());
        Ok(Findings::new(runs, query, relation, &options)?)
    };
    let of_series = || search(&runs::inputs(session)?, &session.options.series);
    let is_own = |it: &&pop_metrics::RunFindings| it.input == measurement.name();
    let all = match session.findings.get_or_init(of_series) {
        Ok(all) if all.runs.iter().any(|it| is_own(&it)) => all,
        Err(error) if session.runs.len() == 1 => return Err(error.clone()),
        // The baseline is no part of the series, and another run may be damaged.
        _ => &search(slice::from_ref(measurement), &SeriesOptions::default())?,
    };
    let missing = || ErrorKind::Measurement.because("the run was not searched");
    let mut found = all.runs.iter().find(is_own).ok_or_else(missing)?.clone();
    let mut no_gains = None;
    if let Some(trace) = measurement.input().traces.first().filter(|_| predict) {
        let replayer = call.loader().replayer(trace);
        let predicted = replayer.and_then(|replayer| found.predict(measurement, &replayer));
        no_gains = predicted.err().map(|error| error.to_string());
    }
    let outside = found.outside.iter().flat_map(|it| &it.findings);
    let places = found
        .findings
        .iter()
        .chain(outside)
        .flat_map(|it| &it.places);
    let short_names = places.map(|it| (&it.name, region_name(&it.readable_name, LONGEST_NAME)));
    Reply::json(&json!({
        "focus": all.focus,
        "short_names": vec_of(short_names),
        "run": found,
        "no_gains": no_gains,
        "html": pop_report::losses(&found).to_html_fragment(),
    }))
}

pub(super) fn check(call: &Call) -> Result<Reply> {
    let subject: Subject = call.arguments()?;
    Reply::json(&subject.load(call)?.measurement.check()?)
}
