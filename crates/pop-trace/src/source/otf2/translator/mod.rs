//! One location's OTF2 events as format-neutral ones.

mod threads;
mod transfers;
mod windows;

use otf2_lite::{CollectiveOp, CommRef, Event as Otf2, MetricRef, RegionRef, Value};
use rustc_hash::FxHashMap;

use super::Otf2Source;
use super::contexts::Frames;
use super::copies::Copies;
use super::dictionary::Dictionary;
use crate::source::{
    Collective, CommId, CounterId, Event, EventSink, LocationId, Message, Operation, ProcessId,
    RegionId, Ticks, Transfer,
};

/// The root of a collective on an inter-communicator calls itself this.
const ROOT_IS_SELF: u32 = u32::MAX - 1;

pub(super) struct Translator<'a> {
    source: &'a Otf2Source,
    dictionary: &'a Dictionary,
    /// Copied from the dictionary, as every enter and leave needs it.
    unchanged_regions: u32,
    process: ProcessId,
    /// The first reference to something that is not defined.
    pub failure: Option<String>,
    /// The communicator used last, with the processes that its ranks mean.
    last_comm: (u64, CommId, &'a [ProcessId]),
    /// Likewise the metric, with the counter of each of its values.
    last_metric: (MetricRef, Option<&'a [CounterId]>),
    program: Option<RegionId>,
    frames: Frames,
    copies: Option<Copies<'a>>,
    /// The time of the latest calling context.
    unwound: Ticks,
    /// For each open team, whether this thread forked it.
    teams: Vec<bool>,
    has_forked: bool,
    /// Messages that a matching probe took, by its id or by the request that receives them.
    probed: FxHashMap<u64, Message>,
    receiving: FxHashMap<u64, Message>,
    /// Open file operations by handle and matching id.
    transfers: FxHashMap<(u32, u64), Transfer>,
    /// Open OMPT regions that carry a team's id: the region, the id, and whether it is the fork.
    ompt: Vec<(RegionRef, u64, bool)>,
}

impl<'a> Translator<'a> {
    pub fn new(source: &'a Otf2Source, location: LocationId) -> Self {
        Self {
            source,
            dictionary: &source.dictionary,
            unchanged_regions: source.dictionary.unchanged_regions,
            process: source.layout.process_of(location),
            failure: None,
            last_comm: (u64::MAX, CommId::UNKNOWN, &[]),
            last_metric: (MetricRef::UNDEFINED, None),
            program: None,
            frames: Frames::default(),
            copies: Copies::new(source.archive.definitions(), source.location_ref(location)),
            unwound: 0,
            teams: Vec::new(),
            has_forked: false,
            probed: FxHashMap::default(),
            receiving: FxHashMap::default(),
            transfers: FxHashMap::default(),
            ompt: Vec::new(),
        }
    }

    #[inline(never)]
    pub fn event(&mut self, time: Ticks, event: Otf2, sink: &mut dyn EventSink) {
        let common = match event {
            Otf2::Metric { metric, values } => return self.metric(time, metric, values, sink),
            Otf2::MpiRequestTest { .. } => return,
            Otf2::Enter { .. } | Otf2::Leave { .. } => match self.enter_or_leave(event) {
                None => return self.fail_at_region(event),
                known => known,
            },
            Otf2::ThreadTeamEnd { .. } if self.teams.last() == Some(&false) => {
                self.frames.leave_all(|event| sink.event(time, event));
                self.team(event).map(Event::from)
            }
            _ => (self.mpi(event))
                .or_else(|| self.team(event).map(Event::from))
                .or_else(|| threads::lock_or_task(event)),
        };
        match common {
            Some(event) => sink.event(time, event),
            None => self.rare(time, event, &mut |event| sink.event(time, event)),
        }
    }

    #[inline(always)]
    pub fn enter_or_leave(&self, event: Otf2) -> Option<Event> {
        match event {
            Otf2::Enter { region } => self.region(region).map(Event::Enter),
            Otf2::Leave { region } => self.region(region).map(Event::Leave),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn fail_at_region(&mut self, event: Otf2) {
        if let Otf2::Enter { region } | Otf2::Leave { region } = event {
            self.fail("region", region.0);
        }
    }

    #[inline(always)]
    pub fn has_frames(&self) -> bool {
        !self.frames.is_empty()
    }

    #[inline(always)]
    pub fn region(&self, id: RegionRef) -> Option<RegionId> {
        match id.0 < self.unchanged_regions {
            true => Some(RegionId(id.0)),
            false => self.dictionary.region(id),
        }
    }

    /// Closes the frames that sampling left open.
    pub fn finish(&mut self, sink: &mut dyn EventSink) {
        self.frames
            .leave_all(|event| sink.event(self.unwound, event));
    }

    #[cold]
    fn fail(&mut self, kind: &str, id: u32) {
        let message = || format!("an event names {kind} {id}, which the trace does not define");
        self.failure.get_or_insert_with(message);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn mpi(&mut self, event: Otf2) -> Option<Event> {
        Some(match event {
            Otf2::MpiSend {
                receiver,
                communicator,
                msg_tag,
                msg_length,
            } => Event::Send(self.message(receiver, communicator, msg_tag, msg_length, None)),
            Otf2::MpiIsend {
                receiver,
                communicator,
                msg_tag,
                msg_length,
                request_id,
            } => {
                let request = Some(request_id);
                Event::Send(self.message(receiver, communicator, msg_tag, msg_length, request))
            }
            Otf2::MpiRecv {
                sender,
                communicator,
                msg_tag,
                msg_length,
            } => Event::Receive(self.message(sender, communicator, msg_tag, msg_length, None)),
            Otf2::MpiIrecv {
                sender,
                communicator,
                msg_tag,
                msg_length,
                request_id,
            } => {
                let request = Some(request_id);
                Event::Receive(self.message(sender, communicator, msg_tag, msg_length, request))
            }
            Otf2::MpiIsendComplete { request_id: id } => Event::SendComplete { request: id },
            Otf2::MpiIrecvRequest { request_id: id } => Event::PostReceive { request: id },
            Otf2::MpiCollectiveBegin => Event::CollectiveBegin,
            Otf2::MpiCollectiveEnd {
                collective_op,
                communicator,
                root,
                size_sent,
                size_received,
            } => {
                let sizes = (size_sent, size_received);
                Event::CollectiveEnd(self.collective(collective_op, communicator, root, sizes))
            }
            _ => return None,
        })
    }

    fn metric(
        &mut self,
        time: Ticks,
        metric: MetricRef,
        values: &[Value],
        sink: &mut dyn EventSink,
    ) {
        let Some(counters) = self.dictionary.metrics.get(&metric) else {
            return self.fail("metric", metric.0);
        };
        for (&counter, value) in counters.iter().zip(values) {
            if counter != CounterId::UNKNOWN {
                let bits = value.bits();
                sink.event(time, Event::Counter { counter, bits });
            }
        }
    }

    /// The counters of a metric's values, if it has some and all are known.
    #[inline(always)]
    pub fn counters_of(&mut self, metric: MetricRef) -> Option<&'a [CounterId]> {
        if self.last_metric.0 != metric {
            self.change_metric(metric);
        }
        self.last_metric.1
    }

    #[inline(never)]
    fn change_metric(&mut self, metric: MetricRef) {
        let counters = self.dictionary.metrics.get(&metric).map(Vec::as_slice);
        let are_known = |it: &&[_]| !it.is_empty() && !it.contains(&CounterId::UNKNOWN);
        self.last_metric = (metric, counters.filter(are_known));
    }

    /// The processes that the ranks of a communicator mean here.
    #[inline(always)]
    fn ranks(&mut self, given: CommRef) -> (CommId, &'a [ProcessId]) {
        match self.last_comm {
            (last, comm, peers) if last == u64::from(given.0) => (comm, peers),
            _ => self.look_up(given),
        }
    }

    #[cold]
    fn look_up(&mut self, given: CommRef) -> (CommId, &'a [ProcessId]) {
        let layout = &self.source.layout;
        let Some(ranks) = self.dictionary.comms.get(&given) else {
            return (CommId::UNKNOWN, &[]);
        };
        let (comm, world) = (&layout.comms[ranks.comm.0 as usize], &layout.world);
        let peers = match (comm.place_of(self.process), world.place_of(self.process)) {
            (_, Some(own)) if comm.members().is_empty() => &world.members()[own as usize..][..1],
            _ if ranks.are_global => world.members(),
            (Some(own), _) => {
                let places = comm.partners_of(own);
                &comm.members()[places.start as usize..places.end as usize]
            }
            (None, _) => &[],
        };
        self.last_comm = (given.0.into(), ranks.comm, peers);
        (ranks.comm, peers)
    }

    #[inline(always)]
    fn message(
        &mut self,
        rank: u32,
        comm: CommRef,
        tag: u32,
        bytes: u64,
        request: Option<u64>,
    ) -> Message {
        let (comm, peers) = self.ranks(comm);
        Message {
            peer: peer(peers, rank),
            comm,
            tag,
            bytes,
            request,
        }
    }

    #[inline(always)]
    fn collective(
        &mut self,
        op: CollectiveOp,
        comm: CommRef,
        root: u32,
        sizes: (u64, u64),
    ) -> Collective {
        let (comm, peers) = self.ranks(comm);
        Collective {
            operation: operation(op),
            comm,
            root: match root {
                ROOT_IS_SELF => self.process,
                rank => peer(peers, rank),
            },
            sent: sizes.0,
            received: sizes.1,
        }
    }
}

#[inline(always)]
fn peer(peers: &[ProcessId], rank: u32) -> ProcessId {
    *peers.get(rank as usize).unwrap_or(&ProcessId::UNKNOWN)
}

fn operation(op: CollectiveOp) -> Operation {
    use CollectiveOp as Op;
    match op {
        Op::BARRIER => Operation::Barrier,
        Op::BCAST => Operation::Broadcast,
        Op::GATHER | Op::GATHERV => Operation::Gather,
        Op::SCATTER | Op::SCATTERV => Operation::Scatter,
        Op::ALLGATHER | Op::ALLGATHERV => Operation::Allgather,
        Op::ALLTOALL => Operation::Alltoall,
        Op::ALLTOALLV | Op::ALLTOALLW => Operation::AlltoallIrregular,
        Op::ALLREDUCE => Operation::Allreduce,
        Op::REDUCE => Operation::Reduce,
        Op::REDUCE_SCATTER | Op::REDUCE_SCATTER_BLOCK => Operation::ReduceScatter,
        Op::SCAN | Op::EXSCAN => Operation::Scan,
        Op::CREATE_HANDLE | Op::CREATE_HANDLE_AND_ALLOCATE => Operation::CreateHandle,
        _ => Operation::Other,
    }
}
