//! Corrects the clocks of a trace, so that no message is received before it was sent.
//!
//! An analysis stops at its first violation and leads here. A light reading then pairs the
//! synchronisations into *points*, which say what must precede what. From those, each process gets
//! a monotone, piecewise linear map of its times, which all its threads share. The analysis starts
//! again through those maps.
//!
//! A constant offset changes no duration, so that is tried first. What offsets cannot mend, such as
//! drift, is left to a controlled logical clock with forward and backward amortisation.
//!
//! ```text
//! recorder ─► records ─► reader ─► messages, collectives ─► points ─► forward ─► backward ─► map
//! ```

mod backward;
mod collectives;
mod corrected;
mod extent;
mod forward;
mod latency;
mod map;
mod messages;
mod pairing;
mod point;
mod points;
mod reader;
mod recorder;
mod records;
mod search;

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use compile_once::vec_of;
pub(crate) use corrected::{Clocks, Corrected};
use cube_io::message;
use map::ClockMap;
use pairing::{Counts, Pairing};
use points::Points;
use reader::Thread;
use recorder::{Recorder, Role};
use search::Search;

use crate::exchange::{Cluster, Exchange, agree};
use crate::source::{Layout, LocationId, Reading, RegionId, Source, Ticks};
use crate::store::{Store, default_memory};
use crate::{Diagnostic, DiagnosticKind, Options, Result};

/// The memory that a location takes while all are read in rounds.
const LOCATION_BYTES: u64 = 256 << 10;

/// Makes a pass over a source. If that stops at a violation, it is made on the corrected source.
pub(crate) fn with_clocks<T>(
    source: &dyn Source,
    options: &Options,
    cluster: Option<&dyn Cluster>,
    pass: impl Fn(&Corrected, &Options) -> Result<T>,
) -> Result<T> {
    let (mut first, violation) = (options.clone(), Arc::new(OnceLock::new()));
    first.violation = options.time_correct.then(|| violation.clone());
    let clocks = None;
    let result = pass(&Corrected { source, clocks }, &first);
    if violation.get().is_none() {
        return result;
    }
    let source = correct_in_pool(source, options, cluster)?;
    let result = pass(&source, options);
    // A map that could not be read back has spoilt it.
    let checked = source.clocks.map_or(Ok(()), |it| it.check());
    agree(cluster, checked.and(result))
}

/// From within the pool, a round wakes no sleeping thread.
fn correct_in_pool<'a>(
    source: &'a dyn Source,
    options: &Options,
    cluster: Option<&dyn Cluster>,
) -> Result<Corrected<'a>> {
    rayon::scope(|_| correct(source, options, cluster))
}

/// The source with corrected clocks. Each rank has the maps of its own processes.
fn correct<'a>(
    source: &'a dyn Source,
    options: &Options,
    cluster: Option<&dyn Cluster>,
) -> Result<Corrected<'a>> {
    let layout = source.layout();
    let store = Store::within(options.memory.unwrap_or_else(default_memory));
    let exchange = Exchange::new(cluster, layout, &store);
    let own = exchange.own_processes();
    let own = own.start as usize..own.end as usize;
    let locations = (layout.processes[own.clone()].iter()).flat_map(|it| it.locations.clone());
    let locations = vec_of(locations.map(LocationId));
    let has_room = locations.len() as u64 * LOCATION_BYTES <= store.budget() / 2;
    let has_feeds = source.feed(LocationId(0)).is_some();
    let streams = has_feeds && exchange.all(has_room)?;

    let roles = vec_of((layout.regions.declared()).map(|id| Role::of(RegionId(id), layout)));
    let recorder = |location| Recorder::new(layout.process_of(location), layout, &roles, &store);
    let open = |location| Thread::new(location, recorder(location), source.feed(location));
    let pair = || {
        let reading = Reading::new(options.partial, &options.progress);
        let threads = if streams {
            vec_of(locations.iter().copied().map(open))
        } else {
            let mut sinks = vec_of(locations.iter().map(|&it| (it, recorder(it))));
            exchange.agree(source.read(&mut sinks, &reading))?;
            let whole = |(location, recorder)| Thread::new(location, recorder, None);
            vec_of(sinks.into_iter().map(whole))
        };
        Ok(Pairing::new(
            threads,
            &open,
            reading,
            (layout, &exchange, &store),
        ))
    };
    let (mut points, survey) = Points::survey(&pair, streams, &exchange, &store)?;
    let counts = exchange.share(survey.counts)?;
    let violations = counts.iter().map(|it| it.violations).sum();
    if violations > 0 {
        // After a lost record, receives pair with later sends, which looks like clocks that drift
        // far. A trace that is cut off lacks only its last records.
        let any = |of: fn(&Counts) -> u32| counts.iter().any(|it| of(it) > 0);
        let may_drift = !any(|it| it.unpaired) || any(|it| it.damaged);
        let search = Search {
            points: &mut points,
            layout,
            exchange: &exchange,
        };
        search.find_maps(survey.channels, may_drift)?;
    }
    let mut maps = vec_of(layout.processes.iter().map(|_| Vec::new()));
    maps.splice(own.clone(), points.maps);
    let moved =
        |index: usize, time| map::apply(&mut map::cursors(&maps[own.start + index]), time).0;
    let span = extent::corrected_span(&survey.extents, moved, &exchange)?;
    let note = exchange.agree(describe(violations, &maps, layout, &exchange))?;
    let store = store.clone();
    let clocks = Some(Arc::new(Clocks {
        maps,
        span,
        note,
        store,
    }));
    Ok(Corrected { source, clocks })
}

/// `None` if no clock was moved.
fn describe(
    violations: u64,
    maps: &[Vec<ClockMap>],
    layout: &Layout,
    exchange: &Exchange,
) -> Result<Option<Diagnostic>> {
    let most = |of: fn(&ClockMap) -> Ticks| {
        let sum = |maps: &Vec<ClockMap>| maps.iter().map(of).fold(0, Ticks::saturating_add);
        let own = maps.iter().map(sum).zip((0_u32..).map(Reverse)).max();
        let most = exchange.share(own)?.into_iter().flatten().max();
        let most = most.filter(|it| it.0 > 0);
        Ok::<_, crate::Error>(most.map(|(ticks, rank)| (layout.seconds(ticks as f64), rank.0)))
    };
    let in_words = |(seconds, rank): (f64, u32)| match seconds {
        ..1e-3 => format!("{:.3} us (rank {rank})", seconds * 1e6),
        ..1.0 => format!("{:.3} ms (rank {rank})", seconds * 1e3),
        _ => format!("{seconds:.3} s (rank {rank})"),
    };
    let Some(shift) = most(|map| map.most)? else {
        return Ok(None);
    };
    let durations = match most(|map| map.most - map.least)? {
        Some(stretch) => format!("durations changed by up to {}", in_words(stretch)),
        None => "no duration changed".into(),
    };
    let moved = in_words(shift);
    let message = message!(
        "the clocks were corrected, as they contradicted {violations} of the messages and \
         collective calls: events moved by up to {moved}, and {durations}";
        count = violations, shift = shift.0
    );
    Ok(Some(Diagnostic {
        count: violations,
        ..Diagnostic::new(DiagnosticKind::ClocksCorrected, message)
    }))
}
