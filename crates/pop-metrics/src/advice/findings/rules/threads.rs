//! The time that threads queue or wait within their process.

use compile_once::{SortedMap, vec_of};
use cube_io::{CnodeId, OpenMpKind, RegionClass};

use super::processes;
use crate::advice::findings::lost_time::{Cause, LossPart, LostTime, capped, scaled, total};
use crate::advice::findings::survey::{Survey, Work};
use crate::error::Result;
use crate::finding::FindingKind;

/// A barrier that takes less than this, in seconds, is the runtime's own cost and no waiting.
const BARRIER_COST: f64 = 2e-5;

/// Returns the causes of what the threads of the busiest process lose beyond the others'. That
/// makes it longer, so the other ranks wait for it too.
pub(crate) fn find(survey: &Survey<'_>, lost_time: &mut LostTime) -> Result<Vec<Cause>> {
    if survey.counts_as_work == Work::Useful {
        return Ok(Vec::new());
    }
    let (mut causes, mut on_busiest) = (Vec::new(), Vec::new());
    for &id in &survey.paths {
        if let Some(kind) = survey.loss_without_team(id)
            && survey.is_work(id)
            && !survey.is_threaded(id)
        {
            causes.push(Cause::new(kind, id, survey[id].per_master));
        }
    }
    for (region, paths) in parallel_regions(survey) {
        let mut own = of_region(survey, region, &paths)?;
        causes.extend(&own);
        own.retain(|cause| !cause.path.is_some_and(|id| survey.class(id).is_mpi()));
        on_busiest.extend(scaled(own, surplus(survey, &paths)));
    }
    let is_mpi = |cause: &Cause| cause.kind == FindingKind::Communication;
    let (in_mpi, mut causes): (Vec<_>, Vec<_>) = causes.into_iter().partition(is_mpi);
    causes.extend(processes::in_teams(survey, in_mpi));

    // The table counts a thread's own time in such a call as offloading, and its idle workers not.
    let offloads = |cause: &Cause| cause.path.is_some_and(|id| survey.class(id).is_offload());
    let (calls, mut causes): (Vec<_>, Vec<_>) = causes.into_iter().partition(offloads);
    let beyond = total(&calls) * (1.0 - lost_time.attribute(LossPart::Offload, calls.clone()));
    causes.extend(scaled(calls, beyond));
    lost_time.attribute(LossPart::Teams, causes);
    Ok(on_busiest)
}

/// The call paths of each outermost parallel region, with the tasks that ran in it.
fn parallel_regions(survey: &Survey<'_>) -> SortedMap<Option<CnodeId>, Vec<CnodeId>> {
    let definitions = survey.definitions();
    let mut outermost: Vec<Option<CnodeId>> = vec![None; definitions.cnodes.len()];
    if !survey.has_free_threads {
        for id in definitions.cnode_ids() {
            let above = definitions[id].parent.and_then(|up| outermost[up.index()]);
            outermost[id.index()] = above.or(survey.path(id).in_parallel.then_some(id));
        }
    }
    let stubs = survey.reducer.paths.stubs.iter().rev();
    let ran_in: SortedMap<CnodeId, Option<CnodeId>> = stubs
        .filter(|&&stub| survey.path(stub).task.is_none())
        .filter_map(|&stub| Some((survey.path(stub).stub_of?, outermost[stub.index()])))
        .collect();
    let any_with_tasks = ran_in.values().copied().min().flatten();
    let mut regions = SortedMap::<_, Vec<_>>::new();
    for &id in survey.paths.iter().filter(|&&id| survey.is_threaded(id)) {
        let region = match survey.path(id).task {
            // Tasks that only other tasks started have no stub in a region.
            Some(task) => ran_in.get(&task).copied().unwrap_or(any_with_tasks),
            None => outermost[id.index()],
        };
        regions.entry(region).or_default().push(id);
    }
    regions
}

/// How much more the threads of the busiest process lose in a region than those of the mean one.
fn surplus(survey: &Survey<'_>, paths: &[CnodeId]) -> f64 {
    let sum = |part: &dyn Fn(CnodeId) -> f64| paths.iter().map(|&id| part(id)).sum::<f64>();
    let useful = sum(&|id| match survey.class(id).is_useful() {
        true => survey[id].on_busiest - survey[id].per_process,
        false => 0.0,
    });
    let elapsed = sum(&|id| match survey.class(id).is_mpi() {
        true => 0.0,
        false => {
            let cost = &survey[id];
            cost.busiest_master + cost.busiest_management - cost.per_master - cost.management
        }
    });
    match survey.has_free_threads {
        true => survey.most_work - survey.work - useful,
        false => elapsed - useful,
    }
}

/// The causes of the time in which the threads of a process do not compute during a region.
fn of_region(
    survey: &Survey<'_>,
    region: Option<CnodeId>,
    paths: &[CnodeId],
) -> Result<Vec<Cause>> {
    use FindingKind::*;
    let alone = one_thread_paths(survey, paths);
    // `own` is the threads' own time in calls, and `awaited` what the others may wait for.
    let (mut own, mut awaited) = (Vec::new(), Vec::new());
    let mut lost = 0.0;
    for &id in paths {
        let cost = &survey[id];
        if survey.is_work(id) {
            lost += cost.per_master + cost.management;
        } else if cost.per_master > 0.0 {
            // The master's MPI call is the whole process's, with the workers' wait for it.
            continue;
        }
        own.push(Cause::new(OpenmpOverhead, id, cost.management));
        let kind = match survey.class(id) {
            RegionClass::Useful(_) => {
                lost -= cost.per_thread;
                let (kind, seconds) = match alone[&id] {
                    true => {
                        let others = survey.threads() / survey.processes() - 1.0;
                        (SerialSection, others * cost.per_thread)
                    }
                    false if survey.task(id).is_some() => (TaskGranularity, cost.thread_excess),
                    false => (ThreadImbalance, cost.thread_excess),
                };
                let kind = survey.loss_in_itself(id).unwrap_or(kind);
                awaited.push(Cause::new(kind, id, seconds));
                continue;
            }
            _ if survey.is_lock(id) => LockContention,
            RegionClass::OpenMp(OpenMpKind::Management | OpenMpKind::Flush) => OpenmpOverhead,
            _ if survey.is_communication(id) => Communication,
            _ => match survey.loss_in_itself(id) {
                Some(kind) if !survey.is_idle_state(id) => kind,
                _ => continue,
            },
        };
        own.push(Cause::new(kind, id, cost.per_thread));
        if !matches!(kind, LockContention | OpenmpOverhead) {
            awaited.push(Cause::new(kind, id, cost.thread_excess));
        }
    }
    if survey.has_free_threads {
        lost = survey.work - survey.useful;
    }
    let mut waiting = lost - total(&own);
    // A focus inside a region need not hold the barrier at which the others wait.
    if region.is_some_and(|region| !survey.contains(region)) {
        waiting = waiting.max(total(&awaited));
    }
    let awaited = capped(awaited, waiting);
    waiting -= total(&awaited);

    // Those that get a lock first wait for the last at the next barrier, about as long again.
    let mut locks = own.clone();
    locks.retain(|cause| cause.kind == LockContention);
    let locks = capped(locks, waiting);
    waiting -= total(&locks);
    let rest = scaled(with_even_totals(survey, paths, waiting)?, waiting);
    Ok([own, awaited, locks, rest].concat())
}

/// For each of `paths`, whether it lies in a `single` or `master` construct, and not in a task.
pub(crate) fn one_thread_paths(survey: &Survey<'_>, paths: &[CnodeId]) -> SortedMap<CnodeId, bool> {
    let definitions = survey.definitions();
    let mut alone = SortedMap::new();
    for &id in paths {
        let above = definitions[id]
            .parent
            .and_then(|up| alone.get(&up).copied());
        let is_alone = above == Some(true) || definitions.region_of(id).is_for_one_thread();
        alone.insert(id, is_alone && survey.task(id) != Some(id));
    }
    alone
}

/// The likely causes of waiting that the threads' totals do not explain, in their proportions:
/// too few tasks, the barriers' own cost, or an imbalance that changes from pass to pass.
fn with_even_totals(survey: &Survey<'_>, paths: &[CnodeId], waiting: f64) -> Result<Vec<Cause>> {
    let those = |test: &dyn Fn(CnodeId) -> bool| -> Vec<CnodeId> {
        let has_time = |id: CnodeId| survey[id].per_thread > 0.0;
        vec_of(paths.iter().copied().filter(|&id| has_time(id) && test(id)))
    };
    let by_time = |kind, paths: Vec<CnodeId>| -> Vec<Cause> {
        let cause = |id| Cause::new(kind, id, survey[id].per_thread);
        vec_of(paths.into_iter().map(cause))
    };
    let tasks = those(&|id| survey.task(id).is_some() && survey.class(id).is_useful());
    let barriers = those(&|id| survey.is_team_barrier(id));
    if !tasks.is_empty() {
        return Ok(by_time(FindingKind::TaskGranularity, tasks));
    } else if barriers.is_empty() {
        let work = those(&|id| survey.class(id).is_useful());
        return Ok(by_time(FindingKind::ThreadImbalance, work));
    }
    let visits = match waiting > 1e-4 * survey.runtime {
        true => survey.visits(&barriers)?.total / survey.threads(),
        false => 0.0,
    };
    let kind = match waiting < BARRIER_COST * visits {
        true => FindingKind::OpenmpOverhead,
        false => FindingKind::ThreadImbalance,
    };
    let at_construct = |&id: &CnodeId| {
        let construct = survey.ancestors(id).find(|&id| !survey.is_team_barrier(id));
        Cause::new(kind, construct, survey[id].per_thread)
    };
    Ok(vec_of(barriers.iter().map(at_construct)))
}
