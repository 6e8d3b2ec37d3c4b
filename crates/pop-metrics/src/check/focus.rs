//! Doubts that follow from the times of a focus.

use cube_io::{Remedy, message};

use crate::error::Result;
use crate::model::{Key, Metrics, RunTimes};
use crate::query::Focus;
use crate::reduce::{Part, Reducer, Sums, Team};
use crate::warning::{Warning, WarningKind};

/// Above these shares of the runtime, the metrics describe the tool rather than the program.
const STARTUP_SHARE: f64 = 0.05;
const FLUSH_SHARE: f64 = 0.01;
const UNMEASURED_SHARE: f64 = 0.01;
/// Times that should not exceed others may do so by this share of the runtime.
const SLACK: f64 = 1e-3;

/// The longest time that a thread of the focus spends in what [`Focus::skip_init`] leaves out.
fn startup_time(reducer: &Reducer, focus: &Focus, sums: &Sums, team: &Team) -> Result<f64> {
    if !reducer.paths.from_paraver {
        return Ok(sums.longest(team, &[Part::MpiStartup]));
    }
    let mut terms = reducer.select(focus)?;
    terms.retain(|term| reducer.paths[term.cnode].is_startup);
    Ok(reducer.time_sums(&terms)?.longest(team, Part::ALL))
}

pub(crate) fn of_focus(
    reducer: &Reducer,
    focus: &Focus,
    sums: &Sums,
    team: &Team,
    times: &RunTimes,
    metrics: &Metrics,
) -> Result<Vec<Warning>> {
    // A tuple profile has its runtime only in ticks, as it has all times.
    let in_ticks = times.gaps.seconds.is_some() && times.gaps.elapsed.is_none();
    let runtime = metrics
        .get(Key::Runtime)
        .or_else(|| in_ticks.then(|| times.threads().map(|it| it.elapsed).fold(0.0, f64::max)))
        .unwrap_or_else(|| sums.longest(team, Part::ALL));
    let share_above = |part, limit: f64| {
        let share = sums.longest(team, &[part]) / runtime;
        (share > limit).then_some(share)
    };
    let mut warnings = Vec::new();
    let startup = startup_time(reducer, focus, sums, team)? / runtime;
    if startup > STARTUP_SHARE {
        let percent = startup * 100.0;
        let what = (reducer.paths).by_tracer("MPI_Init and MPI_Finalize", "start-up and shut-down");
        let message = message!("{what} take {percent:.1}% of the runtime"; share = startup);
        warnings.push(WarningKind::Startup.caution(message.remedy(Remedy::SkipStartup)));
    }
    if let Some(share) = share_above(Part::Flush, FLUSH_SHARE) {
        let message = message!(
            "trace buffer flushes take {:.1}% of the runtime, so the metrics describe the tracer",
            share * 100.0;
            share
        );
        let remedy = match reducer.paths.from_paraver {
            true => Remedy::MoreExtraeMemory,
            false => Remedy::MoreScorepMemory,
        };
        warnings.push(WarningKind::Flushes.serious(message.remedy(remedy)));
    }
    if let Some(share) = share_above(Part::Unmeasured, UNMEASURED_SHARE) {
        let message = message!(
            "the measurement was switched off for {:.1}% of the runtime, which counts as useful time",
            share * 100.0;
            share
        );
        warnings.push(WarningKind::Focus.caution(message.remedy(Remedy::SkipUnmeasured)));
    }
    let is_negative = |at, part| sums.time(at, &[part]) < -SLACK * runtime;
    let has_negative = |at| Part::ALL.iter().any(|&part| is_negative(at, part));
    if team.columns().any(has_negative) {
        warnings.push(WarningKind::Times.serious(
            "some threads have negative times, as in a difference of profiles or a damaged one",
        ));
    }
    if metrics.get(Key::IdealRuntime) > Some(runtime * (1.0 + SLACK)) {
        warnings.push(WarningKind::Focus.caution(
            "the ideal runtime exceeds the runtime: the clocks disagree, or on an ideal network \
             waiting moves into the focus from outside it",
        ));
    }
    let masters = team.masters().map(|column| sums.time(column, Part::ALL));
    let longest_master = masters.fold(0.0, f64::max);
    let of_threads = [Key::ThreadEfficiency, Key::OpenmpLoadBalance];
    let splits_threads = of_threads.iter().any(|&key| metrics.get(key).is_some());
    if splits_threads && !team.is_condensed() && longest_master < runtime * 0.99 {
        let message = message!(
            "workers spend longer in this focus than any master, so its split into processes and \
             threads misleads";
            runtime, longest_master
        );
        warnings.push(WarningKind::Focus.caution(message.remedy(Remedy::StandardModel)));
    }
    let impossible = times.gaps.impossible_count.as_deref();
    warnings.extend(impossible.map(super::counters::left_out));
    Ok(warnings)
}
