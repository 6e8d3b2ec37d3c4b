//! Lock contention: a thread waits from asking for a lock until its previous holder releases it.

use rustc_hash::FxHashMap;

use super::in_time_order;
use crate::scan::records::LockUse;
use crate::scan::{Kind, Process, Thread, Wait};
use crate::store::NONE;

#[derive(Debug, Default)]
struct LockState {
    /// The latest release, with its location.
    release: Option<(u32, LockUse)>,
    /// An acquisition that was recorded before the release that allowed it, likewise.
    early: Option<(u32, LockUse)>,
}

pub(super) fn settle(process: &mut Process) {
    let mut locks: FxHashMap<u64, LockState> = FxHashMap::default();
    let mut late = Vec::new();
    in_time_order(
        &mut process.threads,
        |_, thread| 0..thread.records.locks.len(),
        |_, thread, index| thread.records.locks.get(index).time,
        |_, thread, run| {
            for index in run {
                let event = thread.records.locks.get(index);
                let own = (thread.severities.location.0, event);
                let lock = locks.entry(event.lock).or_default();
                let follows =
                    |release: &LockUse, acquire: &LockUse| release.order == acquire.order - 1;
                if event.node == NONE {
                    let early = lock.early.take_if(|(_, acquire)| follows(&event, acquire));
                    late.extend(early.map(|(location, acquire)| (location, acquire, own)));
                    lock.release = Some(own);
                } else if let Some(release) =
                    lock.release.filter(|(_, release)| follows(release, &event))
                {
                    book(thread, event, release);
                } else {
                    lock.early = Some(own);
                }
            }
            true
        },
    );
    for (location, acquire, release) in late {
        book(process.thread(location), acquire, release);
    }
    (process.threads.iter_mut()).for_each(|thread| thread.records.locks.clear());
}

fn book(thread: &mut Thread, acquire: LockUse, (holder, release): (u32, LockUse)) {
    if let Kind::Lock(metric) = thread.tree[acquire.node].kind {
        let until = { release.time }.min(acquire.time);
        let ticks = until.saturating_sub(acquire.enter);
        thread.severities.add(metric, acquire.node, ticks);
        let is_followed = acquire.call != NONE && release.call != NONE;
        if is_followed && ticks > 0 && holder != thread.severities.location.0 {
            let call = thread.records.calls.get(acquire.call);
            let wait = Wait::for_start(metric, ticks, [holder, release.call], until, &call);
            thread.attach(acquire.call, &wait);
        }
    }
}
