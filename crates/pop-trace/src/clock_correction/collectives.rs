//! Finds the other members of each collective of one process, and which of them it depends on.

use bytemuck::{Pod, Zeroable};
use compile_once::{Order, vec_of};
use rustc_hash::FxHashMap;

use super::point::{Point, PointKind, Sorter};
use super::records::Record;
use crate::IdealNetwork;
use crate::exchange::{Outbox, Packet};
use crate::scan::records::CollectiveRecord;
use crate::source::{Collective, CommId, Communicator, Layout, Operation, ProcessId};
use crate::store::{NONE, Store};
use crate::waits::plan::Rule;
use crate::waits::{Arrival, CollectiveResult, evaluate_collectives};

/// The members of a communicator take turns at coordinating so many of its collectives.
const TURN: u32 = 16;

/// The process that hears from all members of an instance.
pub(super) fn coordinator_of(comm: &Communicator, [id, instance]: [u32; 2]) -> u32 {
    comm.members()[(instance / TURN).wrapping_add(id) as usize % comm.members().len()].0
}

/// What a member does in a collective.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Part {
    operation: u8,
    sends: u8,
    receives: u8,
    padding: u8,
}

impl Part {
    /// The part as the tag of a record.
    pub fn tag(collective: Collective) -> u32 {
        bytemuck::cast(Self {
            operation: collective.operation as u8,
            sends: (collective.sent > 0).into(),
            receives: (collective.received > 0).into(),
            padding: 0,
        })
    }

    /// The analysis also lets a member depend on those that it seems to have waited for. With wrong
    /// clocks, only what the operation itself demands can be trusted.
    fn rule(self, result: &CollectiveResult, is_root: bool) -> Option<(Rule, bool)> {
        use Operation::*;
        let depends = match Operation::from_code(self.operation) {
            Barrier | CreateHandle | Init | Finalize => true,
            AlltoallIrregular | Fence | Other => false,
            Gather | Reduce => self.receives == 1 && is_root,
            _ => self.receives == 1 && result.depends == 1,
        };
        let own = CollectiveRecord {
            root: result.root,
            operation: self.operation,
            depends: depends.into(),
            ..CollectiveRecord::zeroed()
        };
        Rule::of(&own, IdealNetwork::Replay)
    }
}

pub(super) struct Collectives<'a> {
    id: ProcessId,
    layout: &'a Layout,
    /// How many it has been in, by communicator and in all.
    counts: FxHashMap<u32, u32>,
    count: u32,
    /// Its own by number, until their results come.
    announced: FxHashMap<u32, Record>,
    /// Those that it coordinates, by communicator and instance: the members so far, with places.
    incomplete: FxHashMap<[u32; 2], Vec<(u32, Arrival)>>,
    outboxes: (Outbox<Arrival>, Outbox<CollectiveResult>),
    /// Before their delivery those that it has sent, and after it those that it has got.
    pub arrivals: Vec<Packet<Arrival>>,
    pub results: Vec<Packet<CollectiveResult>>,
    pub violations: u64,
    pub lacks_partners: bool,
}

impl<'a> Collectives<'a> {
    pub fn new(id: ProcessId, layout: &'a Layout, store: &Store) -> Self {
        Self {
            id,
            layout,
            counts: FxHashMap::default(),
            count: 0,
            announced: FxHashMap::default(),
            incomplete: FxHashMap::default(),
            outboxes: (Outbox::new(id, store), Outbox::new(id, store)),
            arrivals: Vec::new(),
            results: Vec::new(),
            violations: 0,
            lacks_partners: false,
        }
    }

    pub fn announce(&mut self, records: &mut Vec<Record>, sorter: &mut Sorter) {
        for own in records.drain(..).filter(|it| !it.is_void()) {
            let (id, part) = (own.end.comm, bytemuck::cast::<_, Part>(own.end.tag));
            let comm = match self.layout.comm(CommId(id)) {
                Some(comm) if comm.members().is_empty() => continue,
                Some(comm) if comm.place_of(self.id).is_some() => comm,
                _ => {
                    self.lacks_partners = true;
                    continue;
                }
            };
            let instance = self.counts.entry(id).or_default();
            let arrivals = (self.outboxes.0).open(coordinator_of(comm, [id, *instance]), id);
            arrivals.push(Arrival {
                begin: own.start,
                end: own.end.time,
                instance: *instance,
                root: own.end.peer,
                location: self.id.0,
                collective_record: self.count,
                call: own.post,
                operation: part.operation,
                sends: part.sends,
                receives: part.receives,
                is_blocking: (own.post == own.end.call).into(),
            });
            sorter.hold(own.start);
            self.announced.insert(self.count, own);
            (*instance, self.count) = (instance.wrapping_add(1), self.count.wrapping_add(1));
        }
        self.outboxes.0.take(&mut self.arrivals);
    }

    /// Takes the results and the arrivals that have come.
    pub fn answer(&mut self, sorter: &mut Sorter) {
        for packet in std::mem::take(&mut self.results) {
            packet.records.consume(|result| self.take(result, sorter));
        }
        for Packet { address, records } in self.arrivals.drain(..) {
            let comm = self.layout.comm(CommId(address.channel));
            let place = comm.and_then(|comm| comm.place_of(ProcessId(address.from)));
            let Some((comm, place)) = comm.zip(place) else {
                continue;
            };
            records.consume(|&arrival| {
                let key = [address.channel, arrival.instance];
                let members = self.incomplete.entry(key).or_default();
                members.push((place, arrival));
                if members.len() == comm.members().len() {
                    members.order_by_key(|member| member.0);
                    let each = members.iter().map(|member| std::slice::from_ref(&member.1));
                    let results = evaluate_collectives(comm, &vec_of(each));
                    for result in results.into_iter().flatten() {
                        self.outboxes.1.send(result.location, result);
                    }
                    self.incomplete.remove(&key);
                }
            });
        }
        self.outboxes.1.take(&mut self.results);
    }

    fn take(&mut self, result: &CollectiveResult, sorter: &mut Sorter) {
        let number = result.collective_record;
        let Some(own) = self.announced.remove(&number) else {
            return;
        };
        let (start, end) = (own.start, own.end);
        sorter.let_go(start);
        if result.instance == NONE {
            self.lacks_partners = true;
            return;
        }
        self.violations += u64::from(result.is_violated(end.time));
        let place = (self.layout.comm(CommId(end.comm))).and_then(|comm| comm.place_of(self.id));
        let rule = bytemuck::cast::<_, Part>(end.tag).rule(result, place == Some(result.root));
        let key = [end.comm, result.instance];
        let point = |kind, time| Point::new(kind, time, key, rule);
        sorter.add(point(PointKind::Begin, start), own.post, number);
        sorter.add(point(PointKind::End, end.time), end.call, number);
    }
}
