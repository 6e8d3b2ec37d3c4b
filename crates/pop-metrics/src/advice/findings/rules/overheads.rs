//! Useful time that is a loss all the same: POSIX file I/O, and recording tiny functions.

use cube_io::CnodeId;

use crate::advice::findings::severities::Severities;
use crate::advice::findings::survey::Survey;
use crate::check::tiny_functions::{COST_PER_VISIT, Calls, TINY, tiny_functions};
use crate::error::Result;
use crate::finding::FindingKind;
use crate::reduce::{Part, is_counter};
use crate::warning::WarningKind;
use crate::words::{counted, percent, time};

/// The most that recording a visit takes, in seconds, without hardware counters and with them.
const MOST_PER_VISIT: [f64; 2] = [2.5e-7, 1e-6];

/// Runs with and without a filter have shown the overhead to be this many times its lower bound.
const UNDERESTIMATE: f64 = 2.0;

pub(crate) fn find_files(survey: &Survey<'_>, severities: &mut Severities) {
    for id in survey.paths_where(|id| survey.class(id).is_useful()) {
        if let Some(kind) = survey.loss_in_itself(id) {
            severities.add_useful(kind, Some(id), survey[id].per_thread);
        }
    }
}

/// Adds the least that recording tiny functions takes. Returns the most that the measurement may
/// take, with the flushes that `severities` already holds.
pub(crate) fn find_measurement(survey: &Survey<'_>, severities: &mut Severities) -> Result<f64> {
    let kind = FindingKind::MeasurementOverhead;
    let flushes = severities.of(kind).total;
    let mut warnings = survey.measurement.check_values()?.iter();
    let has_tiny_functions = warnings.any(|it| it.kind == WarningKind::TinyFunctions);
    let visits = survey.reducer.metrics.visits.filter(|_| has_tiny_functions);
    let Some(visits) = survey.totals(visits)? else {
        return Ok(flushes);
    };
    let definitions = survey.definitions();
    let calls = |id: CnodeId| Calls {
        visits: visits[id.index()] / survey.threads(),
        time: survey[id].per_thread,
    };
    let visits = |id: &CnodeId| calls(*id).visits;
    let functions = survey
        .paths_where(|id| survey.path(id).part == Part::Computation && survey.is_function(id));
    let has_counters = definitions.metrics.iter().any(is_counter);
    let mut most_per_visit = MOST_PER_VISIT[usize::from(has_counters)];
    let all_calls: f64 = survey.paths.iter().map(visits).sum();
    let mut tiny_calls = 0.0;
    for (own, paths) in tiny_functions(definitions, &functions, &calls) {
        for &id in &paths {
            severities.add_useful(kind, Some(id), calls(id).least_cost());
        }
        tiny_calls += own.visits;
        // Half of a visit's cost falls into the function and half into its caller, and neither can
        // hold more of it than its own time.
        if own.visits >= 0.01 * all_calls {
            let profile = &survey.reducer.profile;
            let callees = paths.iter().flat_map(|&id| profile.children(id));
            let halves = own.visits + callees.map(visits).sum::<f64>();
            most_per_visit = most_per_visit.min(2.0 * own.time / halves);
        }
    }
    let loss = severities.of(kind);
    let least = loss.in_useful_time;
    let most = (tiny_calls * most_per_visit)
        .max(UNDERESTIMATE * least)
        .min(survey.useful);
    if least > 0.1 * flushes {
        let share = |seconds: f64| percent(seconds / survey.runtime);
        let up_to = match share(most) == share(least) {
            true => String::new(),
            false if most > 0.95 * survey.runtime => ", and may well take nearly all".into(),
            false => format!(", and may well take {}", share(most)),
        };
        loss.title = Some("Measurement overhead (a lower bound)".into());
        loss.evidence.push(format!(
            "{} makes {} of functions that take under {} each. Recording them takes at least {} of \
             the time here{up_to}.",
            survey.a_thread(),
            counted(tiny_calls, "call"),
            time(TINY),
            share(least)
        ));
        loss.refer(
            cube_io::Remedy::Score,
            "Filter these functions and measure again.",
            format!(
                "recording a call takes {} or more, which is much for functions this short",
                time(COST_PER_VISIT)
            ),
        );
    }
    Ok(flushes + most)
}
