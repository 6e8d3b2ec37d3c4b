//! Single calls and single waits.

use std::ops::Range;

use compile_once::vec_of;
use cube_io::LocationId;
use pop_metrics::computation::BurstLayers;
use pop_metrics::words::RegionLabel;
use pop_trace::observe::{Frame, Layer, Span, TransferKind};
use serde::{Deserialize, Serialize};

use super::pictures::Thread;
use crate::call::{Call, Reply};
use crate::error::Result;
use crate::indexed::{Activity, Indexed};

/// Of the messages of one call, and of the worst waits.
const MOST_LISTED: usize = 1000;

#[derive(Deserialize)]
struct Place {
    at: f64,
    /// Of the call among those that are open. Without one, the innermost.
    depth: Option<usize>,
}

#[derive(Serialize)]
struct Picked {
    /// The region of each open call with its times, the outermost first.
    stack: Vec<(u32, [f64; 2])>,
    call: Option<Described>,
    /// The copy or the burst that goes on, whatever the call.
    copy: Option<Moved>,
    burst: Option<Burst>,
    /// A time in what the location does before and after, if it does anything.
    neighbours: [Option<f64>; 2],
}

#[derive(Serialize)]
struct Described {
    depth: usize,
    #[serde(flatten)]
    label: RegionLabel,
    /// As a pattern for `--region`.
    path: String,
    /// All waiting in it and in its callees, by the metric's title.
    waiting: Vec<(&'static str, f64)>,
    /// What it does itself. Each is `null` if there are too many.
    waits: Option<Vec<Wait>>,
    sent: Option<Vec<Moved>>,
    received: Option<Vec<Moved>>,
    transfers: Option<Vec<Moved>>,
}

#[derive(Serialize)]
struct Wait {
    metric: &'static str,
    title: &'static str,
    region: u32,
    path: String,
    location: LocationId,
    times: [f64; 2],
    seconds: f64,
    delayer: Option<LocationId>,
}

#[derive(Serialize)]
struct Moved {
    /// `null` for a message.
    kind: Option<TransferKind>,
    /// The receiver, the sender or the root.
    rank: Option<u32>,
    bytes: u64,
    times: [f64; 2],
}

#[derive(Serialize)]
struct Burst {
    seconds: f64,
    ipc: Option<f64>,
    /// If the phases have been found. 0 stands for none of them.
    phase: Option<u32>,
}

/// What one location does at one time.
pub(super) fn calls(call: &Call) -> Result<Reply> {
    let (trace, _) = super::open(call)?;
    let (location, Place { at, depth }) = (Thread::of(call, trace)?, call.arguments()?);
    let (index, time) = (trace.index(), trace.time(at));
    let stack = index.stack(location, time)?;
    let depth = (stack.len().checked_sub(1)).map(|last| depth.map_or(last, |it| it.min(last)));
    let described = depth.map(|it| describe(trace, location, &stack[it], it));
    let frame = |it: &Frame| (trace.region_of(it.cnode.0), trace.moments(&it.ticks));
    Reply::json(&Picked {
        stack: vec_of(stack.iter().map(frame)),
        call: described.transpose()?,
        copy: (index.transfers.at(location, time)?).map(|it| transfer(trace, &it)),
        burst: burst(trace, location, time)?,
        neighbours: neighbours(trace, location, time)?.map(|it| Some(trace.moment(it?))),
    })
}

/// The last tick with an open call before the stretch that holds `time`, and the first after it.
fn neighbours(trace: &Indexed, location: LocationId, time: u64) -> Result<[Option<u64>; 2]> {
    let (calls, whole) = (&trace.index().calls, trace.whole());
    let own = calls.at(location, time)?.map_or(time..time, |it| it.ticks);
    // The shortest distance up to `most` whose stretch has any calls.
    let nearest = |most: u64, stretch: &dyn Fn(u64) -> Range<u64>| {
        let (mut empty, mut busy) = (0, most + 1);
        while empty + 1 < busy {
            let middle = u64::midpoint(empty, busy);
            match (calls.totals(location, stretch(middle))?.iter()).any(|it| it.ticks > 0) {
                true => busy = middle,
                false => empty = middle,
            }
        }
        Result::<_>::Ok((busy <= most).then_some(busy))
    };
    let before = nearest(own.start.saturating_sub(whole.start), &|it| {
        own.start - it..own.start
    })?;
    let after = nearest(whole.end.saturating_sub(own.end), &|it| {
        own.end..own.end + it
    })?;
    Ok([
        before.map(|it| own.start - it),
        after.map(|it| own.end + it - 1),
    ])
}

fn describe(
    trace: &Indexed,
    location: LocationId,
    &Frame {
        cnode, ref ticks, ..
    }: &Frame,
    depth: usize,
) -> Result<Described> {
    let index = trace.index();
    let mut waiting = Vec::<(&str, f64)>::new();
    for total in index.waits.totals(location, ticks.clone())? {
        let title = index.wait_states[total.key as usize].title;
        match waiting.iter_mut().find(|it| it.0 == title) {
            Some((_, sum)) => *sum += trace.seconds(total.ticks),
            None => waiting.push((title, trace.seconds(total.ticks))),
        }
    }
    let mut described = Described {
        depth,
        label: RegionLabel::of(index.definitions.region_of(cnode)),
        path: format!("/{}", index.definitions.call_path(cnode)),
        waiting,
        waits: Some(Vec::new()),
        sent: Some(Vec::new()),
        received: Some(Vec::new()),
        transfers: Some(Vec::new()),
    };
    // What the program's own functions hold is their callees'.
    if trace.activity_of(cnode.0) == Activity::Computation {
        return Ok(described);
    }
    // Where two such calls touch, a send at that instant is the later one's, and a receive or the
    // end of a transfer the earlier one's.
    let is_rival = |time| {
        let other = index.calls.at(location, time)?;
        Result::<_>::Ok(
            other.is_some_and(|it| trace.activity_of(it.key) == trace.activity_of(cnode.0)),
        )
    };
    let sending = ticks.start..ticks.end + u64::from(!is_rival(ticks.end)?);
    let ending = ticks.start + u64::from(is_rival(ticks.start.wrapping_sub(1))?)..ticks.end + 1;
    let ending_in = |layer: &Layer, times: &Range<u64>| {
        let around = times.start.saturating_sub(1)..times.end;
        layer.spans(location, around, MOST_LISTED, &|it| {
            times.contains(&it.ticks.end)
        })
    };
    let list = |spans: Option<Vec<Span>>, describe: &dyn Fn(&Span) -> Moved| {
        spans.map(|spans| spans.iter().map(describe).collect())
    };
    let send = |it: &Span| Moved {
        rank: trace.ranks.get(it.key as usize).copied(),
        ..moved(trace, it)
    };
    described.sent = list(ending_in(&index.sends, &sending)?, &send);
    described.received = list(ending_in(&index.messages, &ending)?, &|it| moved(trace, it));
    described.transfers = list(ending_in(&index.transfers, &ending)?, &|it| {
        transfer(trace, it)
    });

    let waits = index.worst_waits(ticks.clone(), MOST_LISTED, &|at, state| {
        at == location && state.cnode == cnode
    })?;
    described.waits = Some(vec_of(waits.iter().map(|it| wait(trace, it))));
    Ok(described)
}

fn moved(trace: &Indexed, span: &Span) -> Moved {
    Moved {
        kind: None,
        rank: (span.partner).map(|it| trace.ranks[trace.index().rank_of(it) as usize]),
        bytes: span.bytes,
        times: trace.moments(&span.ticks),
    }
}

fn transfer(trace: &Indexed, span: &Span) -> Moved {
    Moved {
        kind: TransferKind::ALL.get(span.key as usize).copied(),
        ..moved(trace, span)
    }
}

fn wait(trace: &Indexed, it: &pop_trace::observe::WaitInstance) -> Wait {
    Wait {
        metric: it.state.metric,
        title: it.state.title,
        region: trace.region_of(it.state.cnode.0),
        path: format!("/{}", trace.index().definitions.call_path(it.state.cnode)),
        location: it.location,
        times: trace.moments(&it.ticks),
        seconds: trace.seconds(it.ticks.end - it.ticks.start),
        delayer: it.delayer,
    }
}

/// From the layers that are there already: a click must not read the trace again.
fn burst(trace: &Indexed, location: LocationId, time: u64) -> Result<Option<Burst>> {
    let Some(Ok(bursts)) = trace.bursts.get() else {
        return Ok(None);
    };
    let key = |layer: Option<&Layer>| match layer {
        Some(layer) => Result::<_>::Ok(layer.at(location, time)?.map(|it| it.key)),
        None => Ok(None),
    };
    let ipc = key(bursts.ipc.as_ref().ok())?.map(|it| f64::from(it) * BurstLayers::IPC_STEP);
    let phase = key(trace.phases.get().and_then(|it| Some(&it.as_ref().ok()?.0)))?;
    Ok(bursts.lengths.at(location, time)?.map(|it| Burst {
        seconds: trace.seconds(it.length()),
        ipc,
        phase,
    }))
}

/// Each list that is empty leaves out nothing.
#[derive(Deserialize)]
struct Wanted {
    count: usize,
    #[serde(default)]
    metrics: Vec<String>,
    #[serde(default)]
    paths: Vec<String>,
}

#[derive(Serialize)]
struct Worst {
    /// How many such waits there are, and their seconds.
    count: u64,
    seconds: f64,
    waits: Vec<Wait>,
}

pub(super) fn worst_waits(call: &Call) -> Result<Reply> {
    let ((trace, ticks), wanted) = (super::open(call)?, call.arguments::<Wanted>()?);
    let (index, in_paths) = (trace.index(), trace.timeline.call_paths(&wanted.paths)?);
    let locations = super::chosen(call, trace)?;
    let has = |state: &pop_trace::observe::WaitState| {
        (wanted.metrics.is_empty() || wanted.metrics.iter().any(|it| it == state.metric))
            && (wanted.paths.is_empty() || in_paths[state.cnode.index()])
    };
    let totals = trace.map(&locations, &|it| {
        Ok(index.waits.totals(it, ticks.clone())?)
    })?;
    let totals = (totals.iter().flatten()).filter(|it| has(&index.wait_states[it.key as usize]));
    let waits = index.worst_waits(ticks, wanted.count.min(MOST_LISTED), &|location, state| {
        has(state) && locations.binary_search(&location).is_ok()
    })?;
    Reply::json(&Worst {
        count: totals.clone().map(|it| it.count).sum(),
        seconds: totals.fold(0.0, |sum, it| sum + trace.seconds(it.ticks)),
        waits: vec_of(waits.iter().map(|it| wait(trace, it))),
    })
}
