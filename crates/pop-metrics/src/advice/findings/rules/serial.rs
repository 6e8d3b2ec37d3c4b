//! The time that workers idle while the master is outside parallel regions.

use cube_io::CnodeId;

use crate::advice::findings::lost_time::{Cause, LossPart, LostTime};
use crate::advice::findings::severities::Severities;
use crate::advice::findings::survey::Survey;
use crate::error::Result;
use crate::finding::FindingKind;
use crate::words::time;

/// An OpenMP runtime needs up to this many seconds to fork and join a team.
pub(in crate::advice::findings) const FORK_COST: f64 = 1e-4;
/// It needs up to this many if threads sleep or must wait for a core.
const SLOW_FORK_COST: f64 = 5e-3;
/// A call path whose idle workers cost less than this share of the runtime is not looked into.
const NOTABLE: f64 = 1e-3;

pub(crate) fn find(
    survey: &Survey<'_>,
    lost_time: &mut LostTime,
    severities: &mut Severities,
) -> Result<()> {
    let mut causes = Vec::new();
    let mut longest_forking: Option<(f64, String)> = None;
    for &id in &survey.paths {
        let idle = survey.idle_workers(id);
        let kind = if let Some(kind) = survey.loss_in_itself(id) {
            kind
        } else if survey.is_on_one_rank(id) {
            FindingKind::OneRankWork
        } else if let Some(sentence) = forking(survey, id)? {
            if longest_forking.as_ref().is_none_or(|most| idle > most.0) {
                longest_forking = Some((idle, sentence));
            }
            FindingKind::OpenmpOverhead
        } else {
            FindingKind::SerialSection
        };
        causes.push(Cause::new(kind, id, idle));
    }
    lost_time.attribute(LossPart::SerialCode, causes);
    if let Some((_, sentence)) = longest_forking.filter(|it| it.0 > 10.0 * NOTABLE * survey.runtime)
    {
        let loss = severities.of(FindingKind::OpenmpOverhead);
        loss.evidence.push(sentence);
    }
    Ok(())
}

/// Why the own time of a function is taken for forking and joining its parallel regions, which a
/// profile books there.
fn forking(survey: &Survey<'_>, id: CnodeId) -> Result<Option<String>> {
    let idle = survey.idle_workers(id);
    if survey.reducer.metrics.management.is_some() || idle < NOTABLE * survey.runtime {
        return Ok(None);
    }
    let regions = survey.forks(id);
    let forks = survey.visits(&regions)?.total / survey.threads();
    let each = survey[id].per_master / forks;
    if forks == 0.0 || each > SLOW_FORK_COST {
        return Ok(None);
    }
    let inside = survey.with_callees(&regions);
    let sum = |part: &dyn Fn(CnodeId) -> f64| inside.iter().map(|&id| part(id)).sum::<f64>();
    let workers_lead = sum(&|id| survey[id].per_thread - survey[id].per_master);
    let in_barriers = sum(&|id| match survey.is_team_barrier(id) {
        true => survey[id].per_thread,
        false if survey.class(id).is_useful() => -survey[id].thread_excess,
        false => 0.0,
    });
    let why = if each <= FORK_COST {
        "that is what a runtime needs for it"
    } else if workers_lead >= 0.5 * idle {
        "the workers are in the region meanwhile"
    } else if (0.5..2.0).contains(&(in_barriers / survey[id].per_master)) {
        "every thread loses as much again in the region's barriers, although their work is even"
    } else {
        return Ok(None);
    };
    Ok(Some(format!(
        "A profile books forking and joining to the function around a parallel region. The master's \
         {} for each region in {} are taken for that, since {why}.",
        time(each),
        survey.label(id)
    )))
}
