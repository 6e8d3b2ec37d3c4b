//! Records sent in bulk from one process to another, between two steps of the analysis.

use bytemuck::Pod;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Exchange, route};
use crate::Result;
use crate::source::ProcessId;
use crate::store::{Log, SmallMap, Store};

/// What one rank sends in one round, so that no rank holds another's records twice.
const BYTES_PER_ROUND: usize = 4 << 20;

/// Where a parcel goes. Parcels are delivered in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Address {
    pub to: u32,
    /// Keeps apart the parcels between two processes, for instance by communicator.
    pub channel: u32,
    pub from: u32,
}

/// Records in the order in which they were sent.
#[derive(Debug)]
pub(crate) struct Parcel<T> {
    pub address: Address,
    pub records: Log<T>,
}

/// The parcels that one process is filling.
#[derive(Debug)]
pub(crate) struct Outbox<T> {
    sender: (u32, Store),
    parcels: SmallMap<Parcel<T>>,
}

impl<T: Pod> Outbox<T> {
    pub fn new(from: ProcessId, store: &Store) -> Self {
        Self {
            sender: (from.0, store.clone()),
            parcels: SmallMap::default(),
        }
    }

    #[inline(always)]
    pub fn send(&mut self, to: u32, record: T) {
        self.open(to, 0).push(record);
    }

    /// The records for an address.
    #[inline(always)]
    pub fn open(&mut self, to: u32, channel: u32) -> &mut Log<T> {
        let (key, sender) = (u64::from(channel) << 32 | u64::from(to), &self.sender);
        // Whatever it captures is written down before each search, so that is one pointer.
        let new = move |key: u64| Parcel {
            address: Address {
                to: key as u32,
                channel: (key >> 32) as u32,
                from: sender.0,
            },
            records: Log::new(&sender.1),
        };
        &mut self.parcels.get_or(key, new).records
    }

    /// Takes out the parcels. The next ones to the same addresses start with room for as much.
    pub fn take(&mut self) -> Vec<Parcel<T>> {
        let filled = self.parcels.values().filter(|it| !it.records.is_empty());
        let take = |parcel: &mut Parcel<T>| {
            let next = Log::expecting(parcel.records.len(), &self.sender.1);
            let (address, mut records) =
                (parcel.address, std::mem::replace(&mut parcel.records, next));
            records.park();
            Parcel { address, records }
        };
        let parcels: Vec<_> = filled.map(take).collect();
        if self.parcels.len() > 2 * parcels.len() {
            self.parcels = SmallMap::default();
        }
        parcels
    }

    pub fn close(self) -> Vec<Parcel<T>> {
        let mut parcels: Vec<_> = self.parcels.into_values().collect();
        parcels.retain(|parcel| !parcel.records.is_empty());
        (parcels.iter_mut()).for_each(|parcel| parcel.records.park());
        parcels
    }
}

/// Part of a parcel on its way to another rank.
#[derive(Debug, Serialize, Deserialize)]
struct Piece {
    address: Address,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

impl Exchange<'_> {
    /// Takes each own process's outgoing parcels, and returns its incoming ones.
    pub fn deliver<T: Pod>(&self, sent: Vec<Vec<Parcel<T>>>) -> Result<Vec<Vec<Parcel<T>>>> {
        let own = self.own_processes();
        let mut inboxes: Vec<_> = own.clone().map(|_| Vec::new()).collect();
        let mut leaving = Vec::new();
        for parcel in sent.into_iter().flatten() {
            let inbox = inboxes.get_mut(parcel.address.to.wrapping_sub(own.start) as usize);
            inbox.unwrap_or(&mut leaving).push(parcel);
        }
        if self.cluster.is_some() {
            for parcel in self.ship(leaving)? {
                inboxes[(parcel.address.to - own.start) as usize].push(parcel);
            }
        }
        (inboxes.iter_mut()).for_each(|inbox| inbox.sort_unstable_by_key(|parcel| parcel.address));
        self.agree(Ok(inboxes))
    }

    /// Likewise, where each process keeps both kinds in one place.
    pub fn swap<P, T: Pod>(
        &self,
        processes: &mut [P],
        parcels: fn(&mut P) -> &mut Vec<Parcel<T>>,
    ) -> Result<()> {
        let sent = processes.iter_mut().map(|it| std::mem::take(parcels(it)));
        let arrived = self.deliver(sent.collect())?;
        (processes.iter_mut().zip(arrived)).for_each(|(it, arrived)| *parcels(it) = arrived);
        Ok(())
    }

    fn ship<T: Pod>(&self, mut leaving: Vec<Parcel<T>>) -> Result<Vec<Parcel<T>>> {
        let mut arrived: FxHashMap<Address, Log<T>> = FxHashMap::default();
        // How much of the last parcel has gone.
        let mut shipped = 0;
        loop {
            let mut pieces: Vec<Vec<Piece>> = (0..self.ranks()).map(|_| Vec::new()).collect();
            let mut room = BYTES_PER_ROUND / size_of::<T>();
            while let (Some(Parcel { address, records }), 1..) = (leaving.last_mut(), room) {
                let end = records.len().min(shipped + room as u32);
                let part: Vec<T> = (shipped..end).map(|index| records.get(index)).collect();
                let (address, bytes) = (*address, bytemuck::cast_slice(&part).to_vec());
                pieces[self.owner_of(address.to)].push(Piece { address, bytes });
                (room, shipped) = (room - part.len(), end);
                if end == records.len() {
                    leaving.pop();
                    shipped = 0;
                }
            }
            let with_status = |pieces| (pieces, leaving.is_empty());
            let incoming = route(self.cluster, pieces.into_iter().map(with_status).collect())?;
            for Piece { address, bytes } in incoming.iter().flat_map(|(pieces, _)| pieces) {
                let log = arrived.entry(*address);
                let log = log.or_insert_with(|| Log::new(&self.store));
                for record in bytes.chunks_exact(size_of::<T>()) {
                    log.push(bytemuck::pod_read_unaligned(record));
                }
                log.park();
            }
            if incoming.iter().all(|(_, is_done)| *is_done) {
                let parcel = |(address, records)| Parcel { address, records };
                return Ok(arrived.into_iter().map(parcel).collect());
            }
        }
    }
}
