//! Records sent in bulk from one process to another, between two steps of the analysis.

use bytemuck::Pod;
use compile_once::vec_of;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Exchange, HAS_CLUSTERS, route};
use crate::Result;
use crate::source::ProcessId;
use crate::store::{Batch, ByPartner, Log, Store};

/// What one rank sends in one round, so that no rank holds another's records twice.
const BYTES_PER_ROUND: usize = 4 << 20;

/// Addresses that an outbox keeps room for although it has nothing to send them.
const IDLE_ADDRESSES: usize = 4;

/// Where a packet goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Address {
    pub to: u32,
    /// Keeps apart the packets between two processes, for instance by communicator.
    pub channel: u32,
    pub from: u32,
}

/// Records in the order in which they were sent.
#[derive(Debug)]
pub(crate) struct Packet<T> {
    pub address: Address,
    pub records: Batch<T>,
}

/// The packets that one process is filling.
#[derive(Debug)]
pub(crate) struct Outbox<T> {
    from: u32,
    store: Store,
    /// By channel and receiver.
    packets: ByPartner<Log<T>>,
}

impl<T: Pod> Outbox<T> {
    pub fn new(from: ProcessId, store: &Store) -> Self {
        Self {
            from: from.0,
            store: store.clone(),
            packets: ByPartner::default(),
        }
    }

    #[inline(always)]
    pub fn send(&mut self, to: u32, record: T) {
        self.open(to, 0).push(record);
    }

    /// The records for an address.
    #[inline(always)]
    pub fn open(&mut self, to: u32, channel: u32) -> &mut Log<T> {
        let (key, store) = (u64::from(channel) << 32 | u64::from(to), &self.store);
        self.packets.entry(key, move || Log::new(store))
    }

    /// Moves the packets to a list. The next ones to the same addresses start with room for as
    /// much.
    pub fn take(&mut self, packets: &mut Vec<Packet<T>>) {
        let before = packets.len();
        for &mut (key, ref mut log) in &mut self.packets.values {
            if log.is_empty() {
                continue;
            }
            let address = Address {
                to: key as u32,
                channel: (key >> 32) as u32,
                from: self.from,
            };
            let records = log.take_batch();
            packets.push(Packet { address, records });
        }
        if self.packets.values.len() > 2 * (packets.len() - before) + IDLE_ADDRESSES {
            self.packets = ByPartner::default();
        }
    }

    pub fn close(mut self) -> Vec<Packet<T>> {
        let mut packets = Vec::new();
        self.take(&mut packets);
        packets
    }
}

/// Part of a packet on its way to another rank.
#[derive(Debug, Serialize, Deserialize)]
struct Piece {
    address: Address,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

impl Exchange<'_> {
    /// Takes each own process's outgoing packets, and returns its incoming ones, in no order.
    pub fn deliver<T: Pod>(&self, mut sent: Vec<Vec<Packet<T>>>) -> Result<Vec<Vec<Packet<T>>>> {
        self.swap(&mut sent, |packets| packets)?;
        Ok(sent)
    }

    /// Likewise, where each process keeps both kinds in one place.
    pub fn swap<P, T: Pod>(
        &self,
        processes: &mut [P],
        packets: impl Fn(&mut P) -> &mut Vec<Packet<T>>,
    ) -> Result<()> {
        let own = self.own_processes();
        let mut all = Vec::with_capacity(processes.iter_mut().map(|it| packets(it).len()).sum());
        (processes.iter_mut()).for_each(|process| all.append(packets(process)));
        if HAS_CLUSTERS && self.cluster.is_some() {
            let leaving = all.extract_if(.., |packet| !own.contains(&packet.address.to));
            let arrived = self.ship(leaving.collect())?;
            all.extend(arrived);
        }
        for packet in all {
            packets(&mut processes[(packet.address.to - own.start) as usize]).push(packet);
        }
        self.agree(Ok(()))
    }

    fn ship<T: Pod>(&self, mut leaving: Vec<Packet<T>>) -> Result<Vec<Packet<T>>> {
        let (mut arrived, mut places) = (Vec::new(), FxHashMap::default());
        loop {
            let mut pieces = vec_of((0..self.ranks()).map(|_| Vec::new()));
            let mut shipped = 0;
            while let (Some(packet), ..BYTES_PER_ROUND) = (leaving.last_mut(), shipped) {
                let Some(page) = packet.records.take_page() else {
                    leaving.pop();
                    continue;
                };
                let (address, bytes) = (packet.address, bytemuck::cast_slice(&page).to_vec());
                shipped += bytes.len();
                pieces[self.owner_of(address.to)].push(Piece { address, bytes });
            }
            let with_status = |pieces| (pieces, leaving.is_empty());
            let incoming = route(self.cluster, vec_of(pieces.into_iter().map(with_status)))?;
            for Piece { address, bytes } in incoming.iter().flat_map(|(pieces, _)| pieces) {
                let place = *places.entry(*address).or_insert(arrived.len());
                if place == arrived.len() {
                    arrived.push((*address, Log::new(&self.store)));
                }
                let log = &mut arrived[place].1;
                for record in bytes.chunks_exact(size_of::<T>()) {
                    log.push(bytemuck::pod_read_unaligned(record));
                }
                log.park();
            }
            if incoming.iter().all(|(_, is_done)| *is_done) {
                let packet = |(address, log): (_, Log<T>)| Packet {
                    address,
                    records: log.into(),
                };
                return Ok(vec_of(arrived.into_iter().map(packet)));
            }
        }
    }
}
