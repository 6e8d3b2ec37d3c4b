//! Messages and waits, added up from the matched records.

use std::hash::Hash;

use compile_once::{Order, parallel, vec_of};
use cube_io::{CnodeId, LocationId};
use rustc_hash::FxHashMap;

use super::bins::{Grid, pieces};
use super::{KeyedSum, Overview};
use crate::scan::records::Signal;
use crate::scan::{Kind, MpiCall, Process, Settings, Thread};
use crate::store::NONE;

/// A count and its bytes or ticks, by call path and key. Whole numbers add up in any order.
#[derive(Default)]
struct Sums<K>(FxHashMap<(u32, K), (u64, u128)>);

impl<K: Copy + Hash + Ord> Sums<K> {
    fn add(&mut self, path: u32, key: K, amount: u64) {
        let sum = self.0.entry((path, key)).or_default();
        *sum = (sum.0 + 1, sum.1 + u128::from(amount));
    }

    fn with(mut self, other: Self) -> Self {
        for (key, (count, amount)) in other.0 {
            let sum = self.0.entry(key).or_default();
            *sum = (sum.0 + count, sum.1 + amount);
        }
        self
    }

    fn into_tallies(self, per_unit: f64) -> Vec<KeyedSum<K>> {
        let mut sums = vec_of(self.0.into_iter().filter(|sum| sum.0.0 != NONE));
        sums.order();
        let tally = |((path, key), (count, amount)): ((u32, K), (u64, u128))| KeyedSum {
            cnode: CnodeId(path),
            key,
            count,
            amount: amount as f64 / per_unit,
        };
        vec_of(sums.into_iter().map(tally))
    }
}

#[derive(Default)]
struct Traffic {
    messages_by_pair: Sums<(u32, u32)>,
    messages_by_size: Sums<u64>,
    messages_by_bin: Sums<u32>,
    waits_by_pair: Sums<(u32, u32)>,
    waits_by_bin: Sums<u32>,
}

/// Fills in the messages and the waits of `overview`.
pub(super) fn collect(
    processes: &mut [Process],
    grid: Grid,
    settings: &Settings,
    overview: &mut Overview,
) {
    let per_group = overview.processes_per_group as u32;
    let share = processes
        .len()
        .div_ceil(rayon::current_num_threads())
        .max(1);
    let parts = parallel::map(processes.chunks_mut(share), |processes| {
        let mut traffic = Traffic::default();
        for process in processes {
            let own = process.id.0 / per_group;
            let pair = |other: u32| (own, other / per_group);
            for thread in &mut process.threads {
                traffic.add(thread, pair, grid, settings);
            }
            process.park();
        }
        traffic
    });
    let traffic = parts.into_iter().fold(Traffic::default(), |a, b| Traffic {
        messages_by_pair: a.messages_by_pair.with(b.messages_by_pair),
        messages_by_size: a.messages_by_size.with(b.messages_by_size),
        messages_by_bin: a.messages_by_bin.with(b.messages_by_bin),
        waits_by_pair: a.waits_by_pair.with(b.waits_by_pair),
        waits_by_bin: a.waits_by_bin.with(b.waits_by_bin),
    });
    let second = settings.layout.ticks_per_second as f64;
    overview.messages_by_pair = traffic.messages_by_pair.into_tallies(1.0);
    overview.messages_by_size = traffic.messages_by_size.into_tallies(1.0);
    overview.messages_by_bin = traffic.messages_by_bin.into_tallies(1.0);
    overview.waits_by_pair = traffic.waits_by_pair.into_tallies(second);
    overview.waits_by_bin = traffic.waits_by_bin.into_tallies(second);
}

impl Traffic {
    fn add(
        &mut self,
        thread: &mut Thread,
        pair: impl Fn(u32) -> (u32, u32),
        grid: Grid,
        settings: &Settings,
    ) {
        let records = &mut thread.records;
        for send in records.sends.iter() {
            let has_peer = (send.peer as usize) < settings.layout.processes.len()
                && Signal::of(send.tag).is_none();
            if has_peer && send.call < records.calls.len() && settings.window.held(send.time) {
                let path = thread.severities.paths[records.calls.get(send.call).node as usize];
                let size = send.bytes.checked_ilog2().map_or(0, |power| 1 << power);
                self.messages_by_pair.add(path, pair(send.peer), send.bytes);
                self.messages_by_size.add(path, size, send.bytes);
                self.messages_by_bin
                    .add(path, grid.bin(send.time), send.bytes);
            }
        }
        let calls = records.calls.iter();
        for call in calls.filter(|call| call.wait != NONE && call.node != NONE) {
            let wait = records.waits.at(call.wait).longest(&call);
            let is_mpi =
                matches!(thread.tree[call.node].kind, Kind::Mpi(kind) if kind != MpiCall::Init);
            if is_mpi && wait.ticks > 0 && wait.delayer != NONE {
                let path = thread.severities.paths[call.node as usize];
                let delayer = settings.layout.process_of(LocationId(wait.delayer));
                self.waits_by_pair.add(path, pair(delayer.0), wait.ticks);
                let end = call.enter.saturating_add(wait.ticks).min(call.leave);
                for (start, ticks) in pieces(call.enter, end, grid.shift) {
                    self.waits_by_bin.add(path, grid.bin(start), ticks);
                }
            }
        }
    }
}
