//! Global synchronisation points: collectives at which the root causes can be settled in parts.
//!
//! At such a point all processes are in the same collective and wait for the same last one, and no
//! earlier wait ends after it. So the critical path and all delay costs pass through that process,
//! and what lies before the point needs nothing from what lies after it. The workers are between
//! two teams meanwhile. In a run of one process, the last barrier of a team is such a point.

use serde::{Deserialize, Serialize};

use super::history::History;
use super::points::Writer;
use crate::Result;
use crate::exchange::Exchange;
use crate::scan::Metric;
use crate::source::Ticks;

/// The processes' histories end at about the same time, so a few candidates of each are enough.
const CANDIDATES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct GlobalSync {
    /// When the delaying rank came.
    pub time: Ticks,
    /// Its location and call.
    pub delayer: [u32; 2],
}

/// The latest collectives that are global synchronisation points as far as one process can tell,
/// with their points.
#[derive(Debug, Default)]
pub(super) struct Candidates {
    latest: [Option<(GlobalSync, u32)>; CANDIDATES],
    count: usize,
}

impl Candidates {
    #[inline]
    pub fn add(&mut self, global_sync: GlobalSync, point: u32) {
        self.latest[self.count % CANDIDATES] = Some((global_sync, point));
        self.count += 1;
    }

    fn iter(&self) -> impl Iterator<Item = (GlobalSync, u32)> {
        self.latest.into_iter().flatten()
    }

    fn point_of(&self, global_sync: GlobalSync) -> Option<u32> {
        self.iter().find(|it| it.0 == global_sync).map(|it| it.1)
    }
}

/// Finds a late global synchronisation point, and makes the histories of all processes due up to it.
pub(super) fn find(
    processes: &mut [Vec<Writer>],
    exchange: &Exchange,
) -> Result<Option<GlobalSync>> {
    let latest = |writers: &Vec<Writer>| writers[0].history.candidates.iter().map(|it| it.0).max();
    let proposals = exchange.share(processes.iter().map(latest).min())?;
    let Some(Some(global_sync)) = proposals.into_iter().flatten().min() else {
        return Ok(None);
    };
    let point_in = |writers: &mut Vec<Writer>| {
        let point = writers[0].history.candidates.point_of(global_sync)?;
        let call = writers[0].history.points.at(point).call;
        (writers[1..].iter().all(|worker| worker.reached > call)).then_some((point, call))
    };
    let points: Option<Vec<_>> = processes.iter_mut().map(point_in).collect();
    if exchange.any(points.is_none())? {
        return Ok(None);
    }
    for (writers, (point, call)) in processes.iter_mut().zip(points.unwrap_or_default()) {
        let master = &mut writers[0].history;
        (master.due, master.candidates) = (point, Candidates::default());
        let fork = [master.location, call];
        (writers[1..].iter_mut()).for_each(|worker| make_due_before(&mut worker.history, fork));
    }
    Ok(Some(global_sync))
}

/// Makes a worker's history due up to the first team that its master forks after this call.
fn make_due_before(worker: &mut History, [master, call]: [u32; 2]) {
    worker.due = worker.points.len().saturating_sub(1);
    for index in (worker.settled + 1..worker.points.len()).rev() {
        let point = worker.points.at(index);
        if point.metric() == Metric::Fork && point.partner == master {
            if point.partner_call < call {
                break;
            }
            worker.due = index - 1;
        }
    }
}
