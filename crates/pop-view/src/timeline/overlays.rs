//! What is drawn over the rows: the messages and the critical path.

use compile_once::Order;
use cube_io::LocationId;
use pop_trace::observe::Span;
use serde::{Deserialize, Serialize};

use super::pictures::by_share;
use super::row::{Picture, columns};
use crate::call::{Call, Reply};
use crate::error::{ErrorKind, Result};

/// More lines than this hide the rows, and can no longer be followed.
const MOST_LINES: usize = 1200;

#[derive(Deserialize)]
struct Shown {
    locations: Vec<LocationId>,
}

/// The sender and its time, the receiver and its time, and the bytes of each message from or to a
/// location that is shown. `null` if they are too many.
pub(super) fn messages(call: &Call) -> Result<Reply> {
    let ((trace, ticks), Shown { locations }) = (super::open(call)?, call.arguments()?);
    let mut is_shown = vec![false; trace.index().definitions.locations.len()];
    for location in locations {
        let missing = || ErrorKind::BadRequest.because("there is no such thread");
        *is_shown.get_mut(location.index()).ok_or_else(missing)? = true;
    }
    // Those that are shown come first, as they soonest prove to have too many.
    let (mut receivers, mut found) = (trace.rows.clone(), Vec::new());
    receivers.order_by_key(|it| !is_shown[it.index()]);
    for receiver in receivers {
        let is_wanted = |it: &Span| {
            is_shown[receiver.index()] || it.partner.is_some_and(|it| is_shown[it.index()])
        };
        let (layer, room) = (&trace.index().messages, MOST_LINES - found.len());
        let Some(spans) = layer.spans(receiver, ticks.clone(), room, &is_wanted)? else {
            return Reply::json(&());
        };
        found.extend(spans.iter().map(|it| {
            let [sent, received] = trace.moments(&it.ticks);
            (it.partner, sent, receiver, received, it.bytes)
        }));
    }
    Reply::json(&found)
}

#[derive(Serialize)]
struct CriticalPath {
    /// The share of each column that a location has of it.
    shares: Picture,
    /// The start, the end and the location of each stretch, in order, unless they are too many.
    stretches: Option<Vec<(f64, f64, LocationId)>>,
}

pub(super) fn critical_path(call: &Call) -> Result<Reply> {
    let ((trace, ticks), Shown { locations }) = (super::open(call)?, call.arguments()?);
    let find = || Ok(trace.timeline.critical_path()?);
    let layer = call.session.once(&trace.critical_path, find)?;
    let columns = columns(call, ticks.clone())?;
    let rows = trace.map(&locations, &|it| by_share(layer, it, columns))?;

    let list = || {
        let mut found = Vec::new();
        for &location in &trace.rows {
            let room = MOST_LINES / 4 - found.len();
            let Some(spans) = layer.spans(location, ticks.clone(), room, &|_| true)? else {
                return Result::<_>::Ok(None);
            };
            let times = spans.iter().map(|it| trace.moments(&it.ticks));
            found.extend(times.map(|[from, to]| (from, to, location)));
        }
        found.order_by(|a, b| a.0.total_cmp(&b.0));
        Ok(Some(found))
    };
    Reply::json(&CriticalPath {
        shares: Picture::new(trace, columns, rows),
        stretches: list()?,
    })
}
