//! Global synchronisation points: collectives at which the root causes can be settled in parts.
//!
//! At such a point all processes are in the same collective and wait for the same last one, and no
//! earlier wait ends after it. So the critical path and all delay costs pass through that process,
//! and what lies before the point needs nothing from what lies after it.

use serde::{Deserialize, Serialize};

use super::history::History;
use crate::Result;
use crate::exchange::Exchange;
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

/// Finds a late global synchronisation point in the masters' histories, and makes them due up to
/// it.
pub(super) fn find(
    masters: &mut [&mut History],
    exchange: &Exchange,
) -> Result<Option<GlobalSync>> {
    let latest = |master: &&mut History| master.candidates.iter().map(|it| it.0).max();
    let proposals = exchange.share(masters.iter().map(latest).min())?;
    let Some(Some(global_sync)) = proposals.into_iter().flatten().min() else {
        return Ok(None);
    };
    let points = (masters.iter()).map(|master| master.candidates.point_of(global_sync));
    let points: Option<Vec<_>> = points.collect();
    if exchange.share(points.is_some())?.contains(&false) {
        return Ok(None);
    }
    for (master, point) in masters.iter_mut().zip(points.unwrap_or_default()) {
        (master.due, master.candidates) = (point, Candidates::default());
    }
    Ok(Some(global_sync))
}
