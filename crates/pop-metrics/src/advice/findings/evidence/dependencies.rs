//! Why ranks wait for each other although their totals of work are even.

use compile_once::{SortedMap, descending, vec_of};
use cube_io::{CnodeId, MpiKind, RegionClass};

use super::{Case, Evidence, ranks, threads};
use crate::advice::findings::lost_time::LossPart;
use crate::advice::findings::survey::own;
use crate::error::Result;
use crate::finding::FindingKind;
use crate::words::{counted, list, percent, time};

/// A sort of call is a cause if it holds this share of the waiting.
const NOTABLE: f64 = 0.25;

pub(super) fn serialisation(case: &Case<'_>, out: &mut Evidence) -> Result<()> {
    let survey = case.survey;
    let waiting = survey.waiting()?;
    let calls = survey.paths_where(|id| survey.is_communication(id) && waiting[id.index()] > 0.0);
    let calls = descending(calls, |id| waiting[id.index()]);
    where_it_shows(case, out, &calls, &waiting);

    if through_threads(case, out)? {
        out.title = Some("Serialisation: ranks wait for uneven threads");
        out.replayed_as = Some(FindingKind::ThreadImbalance);
        threads::imbalance(case, out)?;
    } else if case.sum(|cost| cost.excess()) >= 0.7 * case.site.seconds {
        out.title = Some("Serialisation: the slowest rank differs between the phases, as");
        out.replayed_as = Some(FindingKind::LoadImbalance);
        ranks::imbalance(case, out)?;
        out.say(
            "The ranks' totals hide this, as others are slow elsewhere; but all wait at the end of \
             each phase.",
        );
    } else {
        by_calls(case, out, &calls, &waiting)?;
    }
    if survey.ideal_runtime.is_none() {
        out.say("The measurement cannot tell waiting from transfer, so this is an estimate.");
        super::mpi::ask_for_a_trace(case, out);
    }
    Ok(())
}

fn where_it_shows(case: &Case<'_>, out: &mut Evidence, calls: &[CnodeId], waiting: &[f64]) {
    let survey = case.survey;
    let mut by_label = SortedMap::<String, (f64, f64)>::new();
    for &id in calls {
        let (waits, spends) = by_label.entry(survey.label(id)).or_default();
        *waits += waiting[id.index()];
        *spends += survey[id].per_master;
    }
    let longest = descending(by_label, |it| it.1.0);
    let Some(&(_, (most, _))) = longest.first() else {
        return;
    };
    let parts = longest.iter().take(3).filter(|it| it.1.0 >= 0.2 * most);
    let parts = parts.map(|(label, (_, spends))| format!("{} in {label}", time(*spends)));
    out.say(format!(
        "The waiting shows elsewhere than its cause: on average a rank spends {}.",
        list(&vec_of(parts))
    ));
}

/// Whether a rank is late because its team waits for one thread.
fn through_threads(case: &Case<'_>, out: &mut Evidence) -> Result<bool> {
    let survey = case.survey;
    if !survey.path(case.worst()).in_parallel || survey.threads() == survey.processes() {
        return Ok(false);
    }
    let (mut on_all, mut on_masters) = (0.0, 0.0);
    let terms = own(&case.site.members);
    for metric in survey.delay_costs() {
        let costs = survey.reducer.by_column::<f64>(metric, &terms)?;
        on_all += survey.team.sum(&costs);
        on_masters += survey.team.masters().map(|at| costs[at]).sum::<f64>();
    }
    if on_all - on_masters > 0.5 * on_all {
        out.say(format!(
            "The delay costs lead through barriers to single threads in {}: their teams wait for \
             them, and other ranks for those teams.",
            case.subject
        ));
        return Ok(true);
    }
    // A slow master does not wait at the barrier, so its delay costs do not lead through it.
    let callers = survey.ancestors(case.worst());
    let nearby = vec_of(callers.take_while(|&id| survey.path(id).in_parallel));
    let in_team = case.lost_time.attributed.iter().filter(|(part, cause)| {
        (*part, cause.kind) == (LossPart::Teams, FindingKind::ThreadImbalance)
            && cause.path.is_some_and(|id| nearby.contains(&id))
    });
    let in_team: f64 = in_team.map(|(_, cause)| cause.seconds).sum();
    let is_cause =
        in_team >= 0.5 * case.site.seconds && case.sum(|it| it.excess()) < 0.5 * case.site.seconds;
    if is_cause {
        out.say(format!(
            "The ranks have as much to do in {}, but a thread waits {} there for others of its team.",
            case.subject,
            time(in_team)
        ));
    }
    Ok(is_cause)
}

/// Messages mean that work passes from rank to rank, and collectives that the slowest one changes.
fn by_calls(case: &Case<'_>, out: &mut Evidence, calls: &[CnodeId], waiting: &[f64]) -> Result<()> {
    use MpiKind::{Barrier, Collective, PointToPoint, RequestWait};
    let survey = case.survey;
    let sum = |calls: &[CnodeId]| calls.iter().map(|id| waiting[id.index()]).sum::<f64>();
    let notable = |kinds: &[MpiKind]| {
        let mut some = calls.to_vec();
        some.retain(|&id| matches!(survey.class(id), RegionClass::Mpi(it) if kinds.contains(&it)));
        let share = sum(&some) / sum(calls);
        (share >= NOTABLE).then(|| (some[0], percent(share)))
    };
    let messages = notable(&[PointToPoint, RequestWait]);
    if let Some((_, share)) = &messages {
        out.advise(
            "Send results as soon as they exist and wait for them as late as possible. If the work \
             must pass from rank to rank, cut it into smaller pieces, so that the next can start sooner.",
            format!("{share} of the waiting is for messages"),
        );
    }
    if let Some((call, share)) = notable(&[Barrier, Collective]) {
        let times = survey.visits(&[call])?.most;
        if times > 1.0 {
            let (label, times) = (survey.label(call), counted(times, "time"));
            out.advise(
                "Synchronise all ranks less often, so that those that are early can go on.",
                format!("{share} of the waiting is in collectives, and {label} runs {times}"),
            );
        }
        if times > 1.0 && messages.is_none() {
            out.advise(
                "Pin the ranks to cores of their own, and look for work that moves between them.",
                "the totals are even, so the rank that comes last changes from step to step",
            );
        }
    }
    Ok(())
}

pub(super) fn root_causes(case: &Case<'_>, out: &mut Evidence) -> Result<()> {
    let (survey, site, subject) = (case.survey, &case.site, &case.subject);
    let at_site = |all: Vec<f64>| site.members.iter().map(|id| all[id.index()]).sum::<f64>();
    let caused = survey.totals(survey.delay_costs())?.map(at_site);
    if let Some(caused) = caused.filter(|&caused| caused >= 0.1 * site.seconds) {
        out.say(format!(
            "The trace shows that delays in {subject} cause {} of waiting, summed over the ranks.",
            time(caused)
        ));
    }
    let critical = survey.totals(survey.definitions().find_metric("critical_path"))?;
    if let Some(critical) = critical.map(at_site).filter(|&it| it >= site.seconds) {
        out.say(format!(
            "It takes {} of the critical path, the chain of work that sets the runtime.",
            time(critical)
        ));
    }
    Ok(())
}
