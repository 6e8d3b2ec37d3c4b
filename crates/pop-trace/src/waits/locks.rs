//! Lock contention: a thread waits from asking for a lock until its previous holder releases it.

use rustc_hash::FxHashMap;

use super::number_of;
use super::segment::Segments;
use super::time_order::TimeOrder;
use crate::scan::records::LockUse;
use crate::scan::{Assumption, Kind, Settings, Thread, Wait};
use crate::store::NONE;

/// With its location.
type Use = (u32, LockUse);

#[derive(Debug, Default)]
struct LockState {
    /// The latest release.
    release: Option<Use>,
    /// An acquisition that was recorded before the release that allowed it.
    early: Option<Use>,
}

/// The locks of a process.
#[derive(Debug, Default)]
pub(super) struct Locks(FxHashMap<u64, LockState>);

impl Locks {
    /// Books and frees their uses up to the threads' frontiers.
    pub fn settle(
        &mut self,
        threads: &mut [&mut Thread],
        segments: &[Segments],
        settings: &Settings,
    ) {
        let rest = |thread: &&mut Thread| {
            let end = thread.frontier();
            (thread.records.locks.first()..end.locks, end.time)
        };
        let mut order = TimeOrder::new(threads.iter().map(rest));
        while let Some((number, run)) =
            order.next(|number, index| threads[number].records.locks.get(index).time)
        {
            for index in run.clone() {
                let thread = &mut threads[number];
                let own = thread.records.locks.get(index);
                let own = (thread.severities.location.0, own);
                if let Some(((waiter, mut acquire), release)) = self.take(own) {
                    let waiter = number_of(threads, waiter);
                    if acquire.call < segments[waiter].closed.calls {
                        (settings.assumptions).refute(Assumption::OnlyMastersSynchronise);
                    }
                    if acquire.call < threads[waiter].records.calls.first() {
                        acquire.call = NONE;
                    }
                    book(threads[waiter], acquire, release);
                }
            }
            threads[number].records.locks.discard_before(run.end);
        }
    }

    /// Returns the acquisition and the release before it, once both have come.
    fn take(&mut self, own: Use) -> Option<(Use, Use)> {
        let lock = self.0.entry(own.1.lock).or_default();
        let follows = |release: &Use, acquire: &Use| release.1.order == acquire.1.order - 1;
        if own.1.node == NONE {
            lock.release = Some(own);
            return Some((lock.early.take_if(|early| follows(&own, early))?, own));
        }
        let release = lock.release.filter(|release| follows(release, &own));
        if release.is_none() {
            lock.early = Some(own);
        }
        Some((own, release?))
    }
}

fn book(thread: &mut Thread, acquire: LockUse, (holder, release): Use) {
    if let Kind::Lock(metric) = thread.tree[acquire.node].kind {
        let until = { release.time }.min(acquire.time);
        let ticks = until.saturating_sub(acquire.enter);
        thread.severities.add(metric, acquire.node, ticks);
        thread.note_wait(metric, acquire.node, acquire.enter..until, holder);
        let is_followed = acquire.call != NONE && release.call != NONE;
        if is_followed && ticks > 0 && holder != thread.severities.location.0 {
            let call = thread.records.calls.get(acquire.call);
            let wait = Wait::for_start(metric, ticks, [holder, release.call], until, &call);
            thread.attach(acquire.call, &wait);
        }
    }
}
