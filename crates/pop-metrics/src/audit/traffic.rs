//! The messages and waits in a trace: their sizes, their partners and their course over time.

use compile_once::{SortedMap, vec_of};
use pop_trace::observe::KeyedSum;
use serde::Serialize;

use super::traced::{Traced, range_label};

/// Point-to-point messages, and the waiting in all MPI calls. They are those of all ranks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Traffic {
    /// The messages by size, the smallest first.
    pub sizes: Vec<SizeClass>,
    /// The ranks, or ranges of ranks, that the matrices are by.
    pub groups: Vec<String>,
    /// How many ranks each of them holds.
    pub ranks_in_group: Vec<usize>,
    /// The bytes, row by row, with a row for each sender and a column for each receiver.
    pub bytes: Vec<f64>,
    /// The number of messages, likewise.
    pub messages: Vec<f64>,
    /// The seconds of waiting, with a row for those who wait and a column for those who are late.
    pub waits: Vec<f64>,
    /// When each stretch begins and the last one ends, in seconds from the first event.
    pub edges: Vec<f64>,
    /// In each stretch, the share of a rank's time that it is in MPI, on average.
    pub mpi_share: Vec<f64>,
    /// Likewise, the share that it waits there.
    pub waiting_share: Vec<f64>,
    /// In each stretch, the bytes that all ranks send per second.
    pub bytes_per_second: Vec<f64>,
}

/// The messages from some size up to just under twice that.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SizeClass {
    /// The least size in bytes: zero, or a power of two.
    pub from: u64,
    /// The number of messages.
    pub messages: u64,
    /// Their bytes.
    pub bytes: f64,
}

impl Traffic {
    pub(super) fn of(traced: &Traced) -> Self {
        let overview = traced.overview;
        let ranks = &traced.view.reducer.team.processes;
        let chunks = || ranks.chunks(overview.processes_per_group);
        let groups = vec_of(chunks().map(|it| range_label(it[0].rank, it[it.len() - 1].rank)));
        let matrix = |tallies: &[KeyedSum<(u32, u32)>], value: fn(&KeyedSum<(u32, u32)>) -> f64| {
            let mut matrix = vec![0.0; groups.len() * groups.len()];
            for tally in traced.within(tallies) {
                let (row, column) = (tally.key.0 as usize, tally.key.1 as usize);
                if row.max(column) < groups.len() {
                    matrix[row * groups.len() + column] += value(tally);
                }
            }
            matrix
        };
        let mut sizes = SortedMap::new();
        for tally in traced.within(&overview.messages_by_size) {
            let empty = SizeClass {
                from: tally.key,
                messages: 0,
                bytes: 0.0,
            };
            let class = sizes.entry(tally.key).or_insert(empty);
            class.messages += tally.count;
            class.bytes += tally.amount;
        }
        let per_rank = |tally: &KeyedSum<u32>| (tally.key, tally.amount / ranks.len() as f64);
        let threads = overview.threads.iter();
        let cells = threads.flat_map(|thread| traced.within(&thread.time_by_bin));
        let in_mpi = cells.filter(|cell| traced.view.class(cell.cnode.index()).is_mpi());
        let sent = traced.within(&overview.messages_by_bin);
        Self {
            sizes: vec_of(sizes.into_values()),
            bytes: matrix(&overview.messages_by_pair, |it| it.amount),
            messages: matrix(&overview.messages_by_pair, |it| it.count as f64),
            waits: matrix(&overview.waits_by_pair, |it| it.amount),
            groups,
            ranks_in_group: vec_of(chunks().map(<[_]>::len)),
            edges: traced.edges(),
            mpi_share: traced.rates(in_mpi.map(per_rank)),
            waiting_share: traced.rates(traced.within(&overview.waits_by_bin).map(per_rank)),
            bytes_per_second: traced.rates(sent.map(|it| (it.key, it.amount))),
        }
    }
}
