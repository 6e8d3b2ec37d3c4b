//! Whether tasks are too small for their overhead, or too few for the threads.

use compile_once::{descending, vec_of};
use cube_io::CnodeId;
use serde::Serialize;

use super::TaskConstruct;
use super::sums::{Host, Sums};

/// Tasks are too small if creating them takes this share of the time that they work.
const COSTLY_CREATION: f64 = 0.1;
/// With fewer tasks for each thread, one more or less unbalances a team.
const ENOUGH_TASKS: f64 = 4.0;
/// Few tasks matter if threads idle for this share of the parallel region.
const MUCH_IDLING: f64 = 0.2;

/// What is wrong with the size of tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Granularity {
    /// Creating them costs much of what they do.
    TooSmall,
    /// Threads idle for want of them.
    TooFew,
}

/// A construct whose tasks have a poor size.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TaskFinding {
    /// What is wrong.
    pub kind: Granularity,
    /// The name of the construct.
    pub construct: String,
    /// The seconds that it costs, as a mean over all threads of the run.
    pub lost_time: f64,
    /// The evidence, in a sentence.
    pub message: String,
    /// What to try.
    pub advice: &'static str,
    /// The construct's call path, or for too few tasks that of the parallel region.
    #[serde(skip)]
    pub path: CnodeId,
}

pub(super) fn findings(sums: &Sums, threads: usize) -> Vec<TaskFinding> {
    let mut everywhere = vec![0.0; sums.constructs.len()];
    for (&task, time) in sums.hosts.values().flat_map(|host| &host.tasks) {
        everywhere[task] += time;
    }
    let small = sums.constructs.iter().filter_map(too_small);
    let few =
        (sums.hosts.iter()).filter_map(|(&path, host)| too_few(path, host, sums, &everywhere));
    let mut findings = vec_of(small.chain(few));
    for finding in &mut findings {
        finding.lost_time /= threads.max(1) as f64;
    }
    descending(findings, |it| it.lost_time)
}

fn too_small(construct: &TaskConstruct) -> Option<TaskFinding> {
    let is_costly = |&time: &f64| time > COSTLY_CREATION * construct.time;
    let creating = construct.creating.filter(is_costly)?;
    Some(TaskFinding {
        kind: Granularity::TooSmall,
        construct: construct.name.clone(),
        lost_time: creating,
        message: format!(
            "the {} tasks of {} are too small: each works for {:.2} us and takes {:.2} us to create",
            construct.count,
            construct.name,
            construct.mean_length * 1e6,
            creating / construct.count.max(1) as f64 * 1e6
        ),
        advice: "give each task more work: raise the grain size, or stop a recursion with `final` or `if`",
        path: construct.path,
    })
}

/// `everywhere` has each construct's time in all parallel regions.
fn too_few(path: CnodeId, host: &Host, sums: &Sums, everywhere: &[f64]) -> Option<TaskFinding> {
    let (mut count, mut idle, mut in_tasks) = (0.0, host.idle, 0.0);
    for (&task, &time) in host.tasks.iter().filter(|(_, time)| **time > 0.0) {
        // A construct that several regions use is shared out by its time in each.
        let (construct, share) = (&sums.constructs[task], time / everywhere[task]);
        count += construct.count as f64 * share;
        idle += construct.waiting * share;
        in_tasks += time;
    }
    let (&main, _) = host.tasks.iter().max_by(|a, b| a.1.total_cmp(b.1))?;
    let (per_thread, idle_share) = (count / host.visits, idle / host.time);
    let is_mostly_tasks = in_tasks > 0.5 * (host.time - host.idle);
    (is_mostly_tasks && per_thread < ENOUGH_TASKS && idle_share > MUCH_IDLING).then(|| TaskFinding {
        kind: Granularity::TooFew,
        construct: sums.constructs[main].name.clone(),
        lost_time: idle,
        message: format!(
            "{} has too few tasks: {per_thread:.2} for each thread, and its threads idle for {:.0}% of it",
            host.name,
            idle_share * 100.0
        ),
        advice: "split the work into more tasks, several for each thread, or use fewer threads",
        path,
    })
}
