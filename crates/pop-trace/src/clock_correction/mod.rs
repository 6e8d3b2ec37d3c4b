//! Corrects the clocks of a trace, so that no message is received before it was sent.
//!
//! Only an analysis that has met violations leads here. A scan then finds what must precede what.
//! From that, each process gets a monotone, piecewise linear map of its times, which all its
//! threads share. The analysis is repeated through those maps.
//!
//! A constant offset changes no duration, so that is tried first. What offsets cannot mend, such as
//! drift, is left to a controlled logical clock with forward and backward amortisation.

mod corrected;
mod extent;
mod forward;
mod latency;
mod map;
mod points;

use std::path::Path;

use cube_io::message;
use rayon::prelude::*;

pub(crate) use corrected::Corrected;
use extent::Extent;
use forward::Clocks;
use map::ClockMap;
use points::{Point, Points};

use crate::run::Run;
use crate::source::{Layout, Source, Ticks};
use crate::store::{Store, default_memory};
use crate::{Analysis, Diagnostic, DiagnosticKind, Options, Result};

/// The share of its pace that a clock gives up after a jump, until it is back on time.
const FORWARD_SLOPE: f64 = 1e-5;
/// The share by which the time before a jump is stretched, so as to spread the jump.
const BACKWARD_SLOPE: f64 = 0.01;
/// Passes in search of constant offsets. Each follows every chain of messages that runs forward.
const OFFSET_PASSES: usize = 8;
/// Events of one instant cannot be moved apart, so a correction can leave work for another.
const MOST_CORRECTIONS: usize = 8;

/// Takes the `result` of a pass over a source, and where its analysis is. If that has met clock
/// violations which are to be corrected, the pass is repeated on the corrected source.
macro_rules! with_clocks {
    (
        $result:expr, $analysis:expr, ($original:expr, $path:expr, $options:expr),
        |$source:ident| $again:expr
    ) => {
        $result.and_then(|result| {
            if !$crate::clock_correction::is_needed(&result, $analysis, $options) {
                return Ok(result);
            }
            drop(result);
            let $source = &$crate::clock_correction::correct($original, $path, $options)?;
            $again
        })
    };
}
pub(crate) use with_clocks;

pub(crate) fn is_needed<T>(result: &T, analysis: fn(&T) -> &Analysis, options: &Options) -> bool {
    options.time_correct && violations(analysis(result)) > 0
}

fn violations(analysis: &Analysis) -> u64 {
    let diagnostics = analysis.diagnostics.iter();
    let violations = diagnostics.filter(|it| it.kind == DiagnosticKind::ClockViolations);
    violations.map(|it| it.count).sum()
}

/// After a lost record, receives pair with later sends, which looks like clocks that drift far.
/// A trace that is cut off lacks only its last records.
fn may_be_mispaired(analysis: &Analysis) -> bool {
    use DiagnosticKind::*;
    let has = |kinds: [_; 2]| (analysis.diagnostics.iter()).any(|it| kinds.contains(&it.kind));
    has([UnmatchedReceives, UnmatchedCollectives]) && !has([MissingEvents, TruncatedEvents])
}

/// The source with corrected clocks.
pub(crate) fn correct<'a, S: Source>(
    source: &'a S,
    path: &Path,
    options: &Options,
) -> Result<Corrected<'a, S>> {
    // The scan and the points each get half of the memory.
    let memory = options.memory.unwrap_or_else(default_memory) / 2;
    let whole_trace = Options {
        partial: options.partial,
        memory: Some(memory),
        progress: options.progress.clone(),
        ..Options::default()
    };
    let store = Store::new(memory / 4 * 3);
    let (mut run, _) = Run::scan(source, path, &whole_trace, None, |_| ())?;
    let layout = source.layout();
    let (mut points, channels) = points::find(&mut run, &store)?;
    let extents: Vec<_> = (run.processes.iter().map(|it| Extent::of(it, layout))).collect();
    let analysis = run.report()?;
    let violations = analysis.as_ref().map_or(0, violations);
    let may_drift = !analysis.as_ref().is_some_and(may_be_mispaired);
    let latency = latency::latency(&channels, points.len());
    let maps = find_maps(&mut points, layout, latency, may_drift, &store);
    store.check()?;
    let note = describe(violations, &maps, layout);
    Ok(Corrected::new(source, maps, &extents, note, store))
}

/// For each process, the maps that are applied one after the other.
fn find_maps(
    points: &mut [Points],
    layout: &Layout,
    mut latency: Ticks,
    may_drift: bool,
    store: &Store,
) -> Vec<Vec<ClockMap>> {
    let mut maps: Vec<_> = points.iter().map(|_| Vec::new()).collect();
    for _ in 0..MOST_CORRECTIONS {
        let none = vec![0; points.len()];
        if !Clocks::run(points, layout, &none, 0.0, 0) {
            break;
        }
        // Drift has not come far after a sixteenth of the run, but the offsets have shown.
        let early = shifts_at(points, |count| (count / 16).max(4));
        let least = shifts_at(points, |count| count);
        // The least offsets would let the quickest message take no time, and so be short by that.
        let latency = std::mem::take(&mut latency);
        let has_offsets = (latency > 0 && find_offsets(points, layout, &least, latency))
            || find_offsets(points, layout, &least, 0);
        if !has_offsets && !may_drift {
            break;
        } else if !has_offsets {
            Clocks::run(points, layout, &early, FORWARD_SLOPE, 0);
            points.par_iter_mut().for_each(spread_jumps);
        }
        (points.par_iter_mut().zip(&mut maps))
            .for_each(|(points, maps)| maps.push(ClockMap::take_from(points, store)));
    }
    maps
}

/// Each process's shift at the point that `index` picks from their number, or at its last.
fn shifts_at(points: &mut [Points], index: impl Fn(u32) -> u32) -> Vec<Ticks> {
    let shift = |points: &mut Points| match points.len() {
        0 => 0,
        count => points.get(index(count).min(count - 1)).shift,
    };
    points.iter_mut().map(shift).collect()
}

/// Starts each pass with the shifts that the previous one ended with, until no clock jumps.
fn find_offsets(points: &mut [Points], layout: &Layout, least: &[Ticks], latency: Ticks) -> bool {
    let mut offsets = least.to_vec();
    (0..OFFSET_PASSES).any(|_| {
        let has_jumped = Clocks::run(points, layout, &offsets, 0.0, latency);
        offsets = shifts_at(points, |count| count);
        !has_jumped
    })
}

/// The backward amortisation. Receives only get later by it, so the senders' limits stay valid.
fn spread_jumps(points: &mut Points) {
    let mut next: Option<Point> = None;
    for index in (0..points.len()).rev() {
        let point = points.get_mut(index);
        if let Some(next) = next {
            let fall = ((next.time - point.time) as f64 * BACKWARD_SLOPE) as Ticks;
            let allowed = point.limit.saturating_sub(point.time);
            point.shift = (point.shift).max(next.shift.saturating_sub(fall).min(allowed));
        }
        next = Some(*point);
    }
}

/// `None` if no clock was moved.
fn describe(violations: u64, maps: &[Vec<ClockMap>], layout: &Layout) -> Option<Diagnostic> {
    let most = |of: fn(&ClockMap) -> Ticks| {
        let sum = |maps: &Vec<ClockMap>| maps.iter().map(of).fold(0, Ticks::saturating_add);
        let (rank, ticks) = (maps.iter().map(sum).enumerate().rev()).max_by_key(|it| it.1)?;
        let seconds = layout.seconds(ticks as f64);
        (ticks > 0).then(|| {
            (
                seconds,
                match seconds {
                    seconds if seconds < 1e-3 => format!("{:.3} us (rank {rank})", seconds * 1e6),
                    seconds if seconds < 1.0 => format!("{:.3} ms (rank {rank})", seconds * 1e3),
                    seconds => format!("{seconds:.3} s (rank {rank})"),
                },
            )
        })
    };
    let (shift_seconds, shift) = most(|map| map.most)?;
    let durations = match most(|map| map.most - map.least) {
        Some((_, stretch)) => format!("durations changed by up to {stretch}"),
        None => "no duration changed".into(),
    };
    let message = message!(
    "the clocks were corrected, as they contradicted {violations} of the messages and \
             collective calls: events moved by up to {shift}, and {durations}";
            count = violations, shift = shift_seconds
    );
    Some(Diagnostic {
        count: violations,
        ..Diagnostic::new(DiagnosticKind::ClocksCorrected, message)
    })
}
