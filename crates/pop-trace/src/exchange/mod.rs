//! How the processes of a trace tell each other things, on one machine or across the ranks of a
//! [`Cluster`]. Every rank must make the same calls in the same order.

mod packet;
mod ranks;
mod schedule;

use std::ops::Range;

use compile_once::vec_of;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use packet::{Address, Outbox, Packet};
pub use ranks::Ranks;
#[cfg(feature = "cluster")]
pub(crate) use ranks::broadcast;
pub(crate) use schedule::{Machine, Notes, Standing};

use crate::source::Layout;
use crate::store::Store;
use crate::{Error, ErrorKind, Result};

/// Ranks that analyse a trace together, such as those of an MPI job.
pub trait Cluster: Send + Sync {
    /// This rank, from 0.
    fn rank(&self) -> usize;

    /// The number of ranks.
    fn size(&self) -> usize;

    /// Sends `outgoing[r]` to each rank r, and returns what each rank sent to this one. All ranks
    /// call it together.
    fn all_to_all(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>>;
}

/// Without the feature there is none, so what travels between ranks need not be compiled.
const HAS_CLUSTERS: bool = cfg!(feature = "cluster");

/// A value that can travel between ranks.
pub(crate) trait Wire: Serialize + DeserializeOwned {}
impl<T: Serialize + DeserializeOwned> Wire for T {}

/// The ranks, with the processes of the trace dealt out to them in blocks.
pub(crate) struct Exchange<'a> {
    cluster: Option<&'a dyn Cluster>,
    /// The first process of each rank, then their number.
    starts: Vec<u32>,
    store: Store,
}

impl<'a> Exchange<'a> {
    pub fn new(cluster: Option<&'a dyn Cluster>, layout: &Layout, store: &Store) -> Self {
        let (ranks, processes) = (cluster.map_or(1, Cluster::size), layout.processes.len());
        let start = |rank: usize| (rank * processes).div_ceil(ranks) as u32;
        Self {
            cluster,
            starts: vec_of((0..=ranks).map(start)),
            store: store.clone(),
        }
    }

    pub fn rank(&self) -> usize {
        self.cluster.map_or(0, Cluster::rank)
    }

    fn ranks(&self) -> usize {
        self.starts.len() - 1
    }

    /// The processes that this rank analyses.
    pub fn own_processes(&self) -> Range<u32> {
        self.starts[self.rank()]..self.starts[self.rank() + 1]
    }

    fn owner_of(&self, process: u32) -> usize {
        self.starts.partition_point(|&start| start <= process) - 1
    }

    /// Every rank's value, on every rank.
    pub fn share<T: Wire + Clone>(&self, value: T) -> Result<Vec<T>> {
        route(self.cluster, vec![value; self.ranks()])
    }

    /// Whether it holds on any rank.
    pub fn any(&self, holds: bool) -> Result<bool> {
        Ok(self.share(holds)?.contains(&true))
    }

    /// Whether it holds on all ranks.
    pub fn all(&self, holds: bool) -> Result<bool> {
        Ok(!self.any(!holds)?)
    }

    /// Every rank's values, on rank 0 alone.
    pub fn gather<T: Wire>(&self, values: Vec<T>) -> Result<Vec<T>> {
        let mut outgoing = vec![values];
        outgoing.resize_with(self.ranks(), Vec::new);
        let incoming = route(self.cluster, outgoing)?;
        Ok(vec_of(incoming.into_iter().flatten()))
    }

    /// Sends each value to the rank that analyses the process beside it.
    pub fn scatter<T: Wire>(&self, values: impl Iterator<Item = (u32, T)>) -> Result<Vec<T>> {
        let mut outgoing = Vec::new();
        outgoing.resize_with(self.ranks(), Vec::new);
        values.for_each(|(process, value)| outgoing[self.owner_of(process)].push(value));
        let incoming = route(self.cluster, outgoing)?;
        Ok(vec_of(incoming.into_iter().flatten()))
    }

    /// Makes a failure on any rank, of a step or of the store, the failure of all.
    pub fn agree<T>(&self, result: Result<T>) -> Result<T> {
        agree(self.cluster, self.store.check().and(result))
    }
}

/// Sends a value to each rank, and returns one from each.
pub(crate) fn route<T: Wire>(cluster: Option<&dyn Cluster>, outgoing: Vec<T>) -> Result<Vec<T>> {
    let Some(cluster) = cluster else {
        return Ok(outgoing);
    };
    if !HAS_CLUSTERS {
        return Ok(outgoing);
    }
    // Plain loops, as this is compiled for many types.
    let (mut bytes, mut incoming) = (Vec::new(), Vec::new());
    for value in &outgoing {
        bytes.push(postcard::to_stdvec(value).map_err(garbled)?);
    }
    drop(outgoing);
    for bytes in cluster.all_to_all(bytes) {
        incoming.push(postcard::from_bytes(&bytes).map_err(garbled)?);
    }
    Ok(incoming)
}

fn garbled(error: postcard::Error) -> Error {
    ErrorKind::Cluster.because(format!("the ranks do not understand each other: {error}"))
}

/// Gives every rank the failure of the lowest rank that has one.
pub(crate) fn agree<T>(cluster: Option<&dyn Cluster>, result: Result<T>) -> Result<T> {
    let failure = result.as_ref().err().cloned();
    let failures = route(cluster, vec![failure; cluster.map_or(1, Cluster::size)])?;
    match (result, failures.into_iter().flatten().next()) {
        (Ok(_), Some(error)) => Err(error),
        (result, _) => result,
    }
}
