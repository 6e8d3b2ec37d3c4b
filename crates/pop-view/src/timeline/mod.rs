//! The timeline's routes, and its files of the page. Times are seconds from the first event.

mod outline;
mod overlays;
mod picking;
mod pictures;
mod row;
mod totals;

use std::ops::Range;

use compile_once::Order;
use cube_io::LocationId;
use pop_metrics::computation::{BurstLayers, RunPhases};
use pop_trace::observe::Layer;
use serde::Deserialize;

use crate::call::{Call, Route};
use crate::error::{ErrorKind, Result};
use crate::indexed::Indexed;
use crate::page::{File, files};

pub(crate) const ROUTES: &[Route] = &[
    ("timeline/outline", outline::outline),
    ("timeline/rows", pictures::rows),
    ("timeline/stack", pictures::stack),
    ("timeline/strip", pictures::strip),
    ("timeline/messages", overlays::messages),
    ("timeline/critical-path", overlays::critical_path),
    ("timeline/totals", totals::totals),
    ("timeline/matrix", totals::matrix),
    ("timeline/bursts", totals::bursts),
    ("timeline/calls", picking::calls),
    ("timeline/waits", picking::worst_waits),
];

pub(crate) const FILES: &[File] = files![
    "timeline/bars.js",
    "timeline/chart.js",
    "timeline/colors.js",
    "timeline/controls.js",
    "timeline/details.js",
    "timeline/feeds.js",
    "timeline/gestures.js",
    "timeline/histogram.js",
    "timeline/keys.js",
    "timeline/legend.js",
    "timeline/matrix.js",
    "timeline/ruler.js",
    "timeline/stack.js",
    "timeline/state.js",
    "timeline/timeline.css",
    "timeline/view.js",
    "timeline/waits.js",
];

/// The locations whose results are in memory at once, to be added up.
const AT_ONCE: usize = 64;

/// The run that a question is about, and the stretch of it. Without one, that is all of it.
#[derive(Deserialize)]
struct Stretch {
    run: usize,
    #[serde(default)]
    from: f64,
    to: Option<f64>,
}

/// Its trace, which is indexed when the first question comes, and the stretch's ticks.
fn open(call: &Call) -> Result<(&Indexed, Range<u64>)> {
    let Stretch { run, from, to } = call.arguments()?;
    if to.is_some_and(|to| to <= from) {
        return Err(ErrorKind::BadRequest.because("the stretch must end after it starts"));
    }
    let trace = call.session.timeline(run)?;
    let whole = trace.whole();
    let start = trace.time(from).clamp(whole.start, whole.end - 1);
    let end = (to.map(|it| trace.time(it))).filter(|&it| it < trace.index().ticks.end);
    Ok((trace, start..end.unwrap_or(whole.end).max(start + 1)))
}

/// The locations that a sum is over, in order. Without any in the question, those of all rows.
fn chosen(call: &Call, trace: &Indexed) -> Result<Vec<LocationId>> {
    #[derive(Deserialize)]
    struct Chosen {
        locations: Option<Vec<LocationId>>,
    }
    let Chosen { locations } = call.arguments()?;
    let mut locations = locations.unwrap_or_else(|| trace.rows.clone());
    locations.order();
    Ok(locations)
}

fn bursts<'a>(call: &Call, trace: &'a Indexed) -> Result<&'a BurstLayers> {
    (call.session).once(&trace.bursts, || Ok(trace.timeline.bursts()?))
}

fn ipc<'a>(call: &Call, trace: &'a Indexed) -> Result<&'a Layer> {
    Ok(bursts(call, trace)?.ipc.as_ref().map_err(Clone::clone)?)
}

fn phases<'a>(call: &Call, trace: &'a Indexed) -> Result<&'a (Layer, RunPhases)> {
    let find = || Ok(trace.timeline.phases(&Default::default())?);
    call.session.once(&trace.phases, find)
}
