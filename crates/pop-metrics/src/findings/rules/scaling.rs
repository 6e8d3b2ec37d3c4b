//! Computation that takes longer than the same work did in the reference run.

use std::collections::HashMap;

use cube_io::CnodeId;

use crate::error::Result;
use crate::findings::ledger::Ledger;
use crate::findings::survey::Survey;
use crate::findings::{FindingKind, remedies};
use crate::series::Loops;
use crate::words::{list, percent, time};
use crate::{Assessment, Focus, Key, Scaling};

/// A factor is named if it has this share of the loss.
const NOTABLE: f64 = 0.2;

/// A run of a series, with the run that it is measured against.
pub(crate) struct Pair<'a> {
    pub run: &'a Assessment,
    pub reference: &'a Assessment,
    pub reference_survey: &'a Survey<'a>,
    pub scaling: Scaling,
    /// Whether the user said how the series scales.
    pub is_stated: bool,
}

/// Returns the IPC scaling that it booked, or 1.
pub(crate) fn book(
    survey: &Survey<'_>,
    pair: &Pair<'_>,
    focus: &Focus,
    ledger: &mut Ledger,
) -> Result<f64> {
    let (run, reference) = (&pair.run.metrics, &pair.reference.metrics);
    let size = pair.run.threads as f64 / pair.reference.threads as f64;
    let Some(mut efficiency) = run.get(Key::ComputationScaling).filter(|_| size != 1.0) else {
        return Ok(1.0);
    };
    let mut factors = [
        Key::IpcScaling,
        Key::FrequencyScaling,
        Key::InstructionScaling,
    ]
    .map(|key| (key, run.get(key).unwrap_or(1.0)));
    let mut caveat = None;
    let is_per_iteration = run.get(Key::Iterations).is_some();
    let loops = |survey: &Survey<'_>| Loops::of(survey.reducer, focus);
    let is_comparable =
        is_per_iteration || (loops(pair.reference_survey)?.difference(&loops(survey)?)).is_none();
    let is_guessed = !pair.is_stated && run.get(Key::InstructionScaling).is_none();
    if !is_comparable {
        factors[2].1 = 1.0;
        efficiency = factors[0].1 * factors[1].1;
        caveat = Some("The runs did different numbers of iterations, so only the rates compare.");
    } else if is_guessed && pair.scaling == Scaling::Strong && efficiency < size.powf(-0.75) {
        efficiency *= size;
        caveat = Some(
            "The useful time grows with the number of threads, so the problem is taken to grow \
             too. If it does not, say so with --scaling strong.",
        );
    }
    let lost = survey.useful * (1.0 - efficiency);
    if lost < FindingKind::ComputationScaling.least_share() * survey.runtime {
        return Ok(1.0);
    }
    let growth = growth_by_path(survey, pair.reference_survey, efficiency);
    ledger.share_out(FindingKind::ComputationScaling, &growth, lost);

    let loss = ledger.of(FindingKind::ComputationScaling);
    let base = &pair.reference.label;
    // Only the call paths that grew would shrink.
    let grown: f64 = loss.by_path.keys().map(|&id| survey[id].per_thread).sum();
    loss.speedup = (grown > lost).then(|| grown / (grown - lost));
    loss.evidence.push(format!(
        "A thread computes for {}. At the rate of the {base} run it would need {}, which is {}.",
        time(survey.useful),
        time(survey.useful * efficiency),
        percent(efficiency)
    ));
    let weight = |factor: f64| -factor.min(1.0).ln();
    let all: f64 = factors.iter().map(|&(_, factor)| weight(factor)).sum();
    let mut causes = Vec::new();
    for (key, factor) in factors.into_iter().filter(|&(_, factor)| factor < 0.99) {
        let change = |key| Some((reference.get(key)?, run.get(key)?));
        let (cause, evidence) = match (key, change(Key::Ipc), change(Key::FrequencyGhz)) {
            (Key::IpcScaling, Some((before, after)), _) => (
                "falling IPC",
                format!("Instructions per cycle (IPC) fall from {before:.2} to {after:.2}."),
            ),
            (Key::FrequencyScaling, _, Some((before, after))) => (
                "falling clock frequency",
                format!("The clock frequency falls from {before:.2} GHz to {after:.2} GHz."),
            ),
            _ => (
                "more instructions",
                format!(
                    "The same work takes {} more instructions.",
                    percent(1.0 / factor - 1.0)
                ),
            ),
        };
        loss.evidence.push(evidence);
        if weight(factor) >= NOTABLE * all {
            causes.push(cause.to_owned());
            for action in remedies::for_scaling(key) {
                loss.advise(action, format!("{cause} explains much of the loss"));
            }
        }
    }
    if causes.is_empty() {
        loss.advise(
            "Count instructions and cycles, to tell added work from slower cores.",
            "the useful time grows, and no counter says why",
        );
    }
    loss.evidence.extend(caveat.map(String::from));
    let slower = percent(1.0 / efficiency - 1.0);
    loss.title = Some(match causes.is_empty() {
        true => format!("Computation scaling: the same work takes {slower} longer than on {base}"),
        false => format!(
            "Computation scaling: {} from {base} to {}",
            list(&causes),
            pair.run.label
        ),
    });
    Ok(run.get(Key::IpcScaling).unwrap_or(1.0).min(1.0))
}

/// By how much each call path's time exceeds its time at the reference run's rate.
fn growth_by_path(
    survey: &Survey<'_>,
    reference: &Survey<'_>,
    efficiency: f64,
) -> Vec<(CnodeId, f64)> {
    let (before, now) = (useful_by_region(reference), useful_by_region(survey));
    let expected = survey.useful * efficiency / reference.useful;
    let growth = |&id: &CnodeId| {
        let name = survey.definitions().region_of(id).name.as_str();
        let now = now.get(name).filter(|&&now| now > 0.0)?;
        let grown = 1.0 - expected * before.get(name).unwrap_or(&0.0) / now;
        Some((id, survey[id].per_thread * grown.max(0.0)))
    };
    survey.paths.iter().filter_map(growth).collect()
}

fn useful_by_region<'a>(survey: &Survey<'a>) -> HashMap<&'a str, f64> {
    let mut times = HashMap::new();
    for &id in survey
        .paths
        .iter()
        .filter(|&&id| survey.path(id).class.is_useful())
    {
        let name = survey.definitions().region_of(id).name.as_str();
        *times.entry(name).or_default() += survey[id].per_thread;
    }
    times
}
