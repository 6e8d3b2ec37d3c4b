//! Time in the runtimes of threads and accelerators, and in the measurement system.

use cube_io::{OpenMpKind, RegionClass, Runtime};

use super::{Case, Evidence};
use crate::advice::findings::rules::devices::Purpose;
use crate::advice::findings::rules::serial::FORK_COST;
use crate::error::Result;
use crate::words::{counted, time};

/// A task shorter than this, in seconds, is not worth creating and scheduling.
const SMALL_TASK: f64 = 5e-5;

/// Taking a lock that is free needs less than this, in seconds.
const FREE_LOCK: f64 = 1e-6;

pub(super) fn locks(case: &Case<'_>, out: &mut Evidence) -> Result<()> {
    let survey = case.survey;
    let visits = case.time_in_calls(out)?.total / survey.threads();
    let queueing = case.sum(|cost| cost.per_thread);
    if case.site.seconds > 1.2 * queueing {
        out.say("Those that get through first then wait for the last, which is counted too.");
    }
    let turn = time(queueing / visits.max(1.0));
    let each = format!("a thread waits {turn} for each turn");
    if survey.class(case.worst()) == RegionClass::OpenMp(OpenMpKind::Ordered) {
        out.advise(
            "Move all that needs no order out of the `ordered` block.",
            each,
        );
        return Ok(());
    }
    if queueing >= FREE_LOCK * visits {
        out.advise(
            "Hold the lock only for the update itself, or use one lock for each part of the data.",
            each,
        );
    }
    if let Some(repetitions) = case.repetitions()? {
        out.advise(
            "Let each thread collect its own result, and combine them once.",
            repetitions,
        );
    }
    Ok(())
}

pub(super) fn openmp(case: &Case<'_>, out: &mut Evidence) -> Result<()> {
    let (survey, worst) = (case.survey, case.worst());
    // A function holds the forks of its parallel regions.
    let forks = survey.forks(worst);
    let passes = match forks.is_empty() || survey.path(worst).in_parallel {
        true => survey.visits(&[worst])?.most,
        false => survey.visits(&forks)?.most,
    };
    let lost = case.loss.by_path.get(&worst);
    let each = lost.map_or(0.0, |lost| lost / passes);
    if passes == 0.0 {
        return Ok(());
    }
    let (times, label) = (counted(passes, "time"), survey.label(worst));
    let cost = time(each);
    out.say(format!(
        "A thread starts, stops or synchronises {times} in {label}, and loses {cost} each time."
    ));
    if survey.threads() == survey.processes() {
        out.advise(
            "Build without OpenMP for runs like this one.",
            "each rank has one thread",
        );
    } else if each > FORK_COST {
        out.advise(
            "Give every thread a core of its own (OMP_PROC_BIND=true, OMP_PLACES=cores), and keep \
             them awake (OMP_WAIT_POLICY=active).",
            format!("{cost} is far more than a runtime needs with running threads"),
        );
    }
    if passes > 2.0 {
        out.advise(
            "Open one parallel region around several loops, or parallelise a loop further out.",
            format!("the cost is paid {times}"),
        );
    }
    Ok(())
}

pub(super) fn tasks(case: &Case<'_>, out: &mut Evidence) -> Result<()> {
    let survey = case.survey;
    let task = survey.task(case.worst()).unwrap_or(case.site.head);
    let tasks = survey.visits(&[task])?.total;
    let mut inside = survey.with_callees(&[task]);
    inside.retain(|&id| survey.class(id).is_useful() && survey.task(id) == Some(task));
    let length = survey.per_thread(&inside) * survey.threads() / tasks;
    if tasks == 0.0 {
        return Ok(());
    }
    let (tasks, label, each) = (counted(tasks, "task"), survey.label(task), time(length));
    out.say(format!(
        "All threads together run {tasks} of {label}, which compute for {each} each."
    ));
    match length < SMALL_TASK {
        true => out.advise(
            "Merge the tasks: stop creating them below a size, with `final` or `grainsize`.",
            format!("a task of {each} costs about as much to manage as to run"),
        ),
        false => out.advise(
            "Have more tasks ready at a time: split the long ones, create them earlier, and order \
             them with `depend` instead of `taskwait`.",
            "threads wait although the tasks are long enough to be worth managing",
        ),
    }
    Ok(())
}

/// The calls of an accelerator's runtime, or of another one.
pub(super) fn calls(case: &Case<'_>, out: &mut Evidence) -> Result<()> {
    let survey = case.survey;
    case.time_in_calls(out)?;
    if survey.class(case.worst()) == RegionClass::Runtime(Runtime::Unknown) {
        out.say("Its paradigm is not known, so it is not counted as useful; it may be the program's own work.");
    }
    let (mut advised, mut actions) = (Vec::new(), Vec::new());
    let worst = case.loss.worst_paths().into_iter();
    for (id, _) in worst.take_while(|it| it.1 >= 0.1 * case.site.seconds) {
        let Some(purpose) = survey.purpose(id).filter(|it| !advised.contains(it)) else {
            continue;
        };
        advised.push(purpose);
        let calls = survey.visits(&[id])?.most;
        // A few calls are the set-up of a few arrays, and no loop.
        let action = match (purpose, calls > 10.0) {
            (Purpose::Copying | Purpose::Mapping, true) => {
                "Keep the data on the device between kernels, or copy it asynchronously from pinned memory."
            }
            (Purpose::Copying, false) => {
                "Copy from pinned memory, in pieces that overlap with the first kernels."
            }
            (Purpose::Allocating, true) => {
                "Allocate once and use the memory again, or take it from a pool."
            }
            (Purpose::Filling, true) => {
                "Let the kernel that first writes the memory set it, or fill it asynchronously."
            }
            (Purpose::Allocating | Purpose::Filling, false) => {
                "Set the memory up on all devices at once, and only what the kernels need. The first calls also start the device, which a longer run does not repeat."
            }
            (Purpose::Launching, true) => {
                "Launch fewer and larger kernels, or replay them as a graph."
            }
            (Purpose::Waiting, true) => {
                "Queue several kernels before waiting, so that the device does not idle between them."
            }
            _ => continue,
        };
        if !actions.contains(&action) {
            actions.push(action);
            let (label, calls) = (survey.label(id), counted(calls, "call"));
            let seconds = time(survey[id].per_process);
            out.advise(action, format!("{label} takes {seconds} in {calls}"));
        }
    }
    Ok(())
}

pub(super) fn not_running(case: &Case<'_>, out: &mut Evidence) {
    let survey = case.survey;
    let (who, seconds) = match survey.is_threaded(case.worst()) {
        true => (survey.a_thread(), case.sum(|cost| cost.per_thread)),
        false => (survey.a_rank(), case.sum(|cost| cost.per_master)),
    };
    out.say(match survey.is_idle_state(case.worst()) {
        true => format!("{who} is idle or does not exist for {}.", time(seconds)),
        false => format!("{who} spends {} in {}.", time(seconds), case.subject),
    });
    out.advise(
        "Record the calls of the runtime that the program uses, to see what it waits for.",
        "the measurement holds only the state of the threads",
    );
}

pub(super) fn measurement(case: &Case<'_>, out: &mut Evidence) {
    let survey = case.survey;
    if case.loss.in_useful_time > 0.9 * case.loss.total {
        return;
    }
    let flushes = time(case.loss.total - case.loss.in_useful_time);
    out.say(format!(
        "Flushing the trace's buffers, and waiting for that, takes {flushes}."
    ));
    out.advise(
        match survey.reducer.paths.from_paraver {
            true => "Give Extrae a larger buffer or trace fewer steps, and measure again.",
            false => "Filter small functions, raise SCOREP_TOTAL_MEMORY or trace fewer steps, and measure again.",
        },
        "the buffers were written out during the run",
    );
}
