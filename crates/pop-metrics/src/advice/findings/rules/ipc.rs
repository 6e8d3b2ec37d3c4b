//! Hot code that completes less than one instruction per cycle.

use compile_once::{SortedMap, descending};
use cube_io::CnodeId;

use crate::advice::findings::severities::Severities;
use crate::advice::findings::survey::Survey;
use crate::error::Result;
use crate::finding::FindingKind;
use crate::model::Counter;
use crate::reduce::Part;
use crate::words::percent;

/// POP's guide calls an IPC above this good.
const GOOD_IPC: f64 = 1.0;
/// Only regions with this share of the useful time are looked at, so there are few.
const HOT: f64 = 0.05;
/// From this share of stalled cycles, memory is the likely cause.
const STALLED: f64 = 0.3;
/// A region's call paths beyond this many, the shortest ones, are taken to have the others' IPC.
const SAMPLED_PATHS: usize = 16;

/// `ipc_scaling` is the part of a low IPC that is already reported as computation scaling.
pub(crate) fn find(
    survey: &Survey<'_>,
    ipc_scaling: f64,
    severities: &mut Severities,
) -> Result<()> {
    let counters = [Counter::Instructions, Counter::Cycles].map(|it| survey.counter(it));
    let [Some(instructions), Some(cycles)] = counters else {
        return Ok(());
    };
    let mut regions = SortedMap::<_, Vec<CnodeId>>::new();
    for &id in &survey.paths {
        if survey.path(id).part == Part::Computation && survey.loss_in_itself(id).is_none() {
            let region = survey.definitions()[id].region;
            regions.entry(region).or_default().push(id);
        }
    }
    let mut hot = descending(regions.into_values(), |paths| survey.per_thread(paths));
    hot.retain(|paths| survey.per_thread(paths) >= HOT * survey.useful);

    let mut slow_time = 0.0;
    let mut most_stalled: Option<(f64, String)> = None;
    for paths in hot {
        let ipc_of = |paths: &[CnodeId]| -> Result<f64> {
            Ok(survey.count(instructions, paths)? / survey.count(cycles, paths)?)
        };
        let paths = descending(paths, |&id| survey[id].per_thread);
        let is_low = |ipc: f64| ipc > 0.0 && ipc < GOOD_IPC * ipc_scaling;
        if !is_low(ipc_of(&paths[..paths.len().min(SAMPLED_PATHS)])?) {
            continue;
        }
        let ipc = ipc_of(&paths)?;
        if !is_low(ipc) {
            continue;
        }
        for &id in &paths {
            let lost = survey[id].per_thread * (ipc_scaling - ipc / GOOD_IPC);
            severities.add_useful(FindingKind::LowIpc, Some(id), lost);
        }
        slow_time += survey.per_thread(&paths);
        let label = match survey.is_a_place(paths[0]) {
            true => survey.label(paths[0]),
            false => "code without a name".into(),
        };
        let mut evidence = format!("The IPC of {label} is {ipc:.2}");
        if let Some(stalls) = survey.counter(Counter::Stalls) {
            let stalled = survey.count(stalls, &paths)? / survey.count(cycles, &paths)?;
            evidence += &format!(", and {} of its cycles are stalled", percent(stalled));
            if stalled > most_stalled.as_ref().map_or(STALLED, |(most, _)| *most) {
                most_stalled = Some((stalled, label));
            }
        }
        let loss = severities.of(FindingKind::LowIpc);
        loss.evidence.push(evidence + ".");
        loss.speedup = Some(slow_time / (slow_time - loss.total));
    }
    if slow_time > 0.0 {
        let loss = severities.of(FindingKind::LowIpc);
        loss.evidence.truncate(3);
        loss.evidence.push(format!(
            "The time at stake is what an IPC of {GOOD_IPC} would save."
        ));
        loss.refer(
            cube_io::Remedy::Lcpi,
            "Find out whether memory, branches or arithmetic hold it back.",
            "the IPC alone does not tell them apart",
        );
        if let Some((stalled, label)) = most_stalled {
            loss.advise(
                "Walk through arrays in the order in which they are stored, and block loops so \
                 that data is used again while it is in the cache.",
                format!(
                    "{} of the cycles in {label} are stalled, which mostly means waiting for memory",
                    percent(stalled)
                ),
            );
        }
    }
    Ok(())
}
