//! MPI calls that the builder does not have, with the events that Score-P writes for them.

use otf2_lite::definition::{CartDimension, CartTopology, Group, RmaWin};
use otf2_lite::{
    CartDimensionRef, CollectiveOp, CommRef, Event, GroupRef, GroupType, LockType, Paradigm,
    RmaWinRef, Timeline, TraceBuilder,
};

const WINDOW: RmaWinRef = RmaWinRef(0);
/// The ids of the groups of one rank start here, above the builder's own.
const GROUPS: u32 = 1000;

/// Defines a window on all ranks, and a group for each rank.
pub fn define_window(trace: &mut TraceBuilder, ranks: u32) {
    let mut window = RmaWin::default();
    (window.id, window.comm, window.name) = (WINDOW, TraceBuilder::WORLD, trace.string("window"));
    trace.define(window);
    for rank in 0..ranks {
        let mut group = Group::default();
        (group.id, group.members) = (GroupRef(GROUPS + rank), vec![rank.into()]);
        (group.group_type, group.paradigm) = (GroupType::COMM_GROUP, Paradigm::MPI);
        trace.define(group);
    }
}

/// Defines a communicator of all ranks in a grid of these sizes, each periodic or not.
pub fn define_grid(trace: &mut TraceBuilder, grid: &[(u32, bool)]) -> CommRef {
    let mut topology = CartTopology::default();
    let ranks = Vec::from_iter(0..grid.iter().map(|it| it.0).product());
    topology.communicator = trace.communicator(&ranks);
    for (id, &(size, is_periodic)) in (0..).zip(grid) {
        let mut dimension = CartDimension::default();
        (dimension.id, dimension.size) = (CartDimensionRef(id), size);
        dimension.cart_periodicity = is_periodic.into();
        topology.cart_dimensions.push(dimension.id);
        trace.define(dimension);
    }
    let comm = topology.communicator;
    trace.define(topology);
    comm
}

/// A call's start and end.
pub type Span = (u64, u64);

pub trait Calls {
    /// A call with one event, at its end.
    fn call(&mut self, name: &str, span: Span, event: Event) -> &mut Self;

    fn fence(&mut self, span: Span) -> &mut Self {
        self.on_window("MPI_Win_fence", span, CollectiveOp::BARRIER)
    }

    fn on_window(&mut self, name: &str, span: Span, collective_op: CollectiveOp) -> &mut Self {
        let end = Event::RmaCollectiveEnd {
            collective_op,
            sync_level: 3,
            win: WINDOW,
            root: u32::MAX,
            bytes_sent: 0,
            bytes_received: 0,
        };
        self.call(name, span, end)
    }

    /// `MPI_Win_post`, `start`, `complete` or `wait`.
    fn sync(&mut self, verb: &str, span: Span, peer: u32) -> &mut Self {
        let event = Event::RmaGroupSync {
            sync_level: 1,
            win: WINDOW,
            group: GroupRef(GROUPS + peer),
        };
        self.call(&format!("MPI_Win_{verb}"), span, event)
    }

    fn lock(&mut self, span: Span, remote: u32, lock_type: LockType) -> &mut Self {
        let event = Event::RmaRequestLock {
            win: WINDOW,
            remote,
            lock_id: 0,
            lock_type,
        };
        self.call("MPI_Win_lock", span, event)
    }

    /// Asks for OpenMP's only lock, and holds it for `name` from the end of `span` to `release`.
    fn hold(&mut self, span: Span, name: &str, release: u64, order: u32) -> &mut Self {
        let (model, lock_id, acquisition_order) = (Paradigm::OPENMP, 0, order);
        let acquired = Event::ThreadAcquireLock {
            model,
            lock_id,
            acquisition_order,
        };
        let released = Event::ThreadReleaseLock {
            model,
            lock_id,
            acquisition_order,
        };
        self.call("omp_set_lock", span, acquired)
            .call(name, (span.1, release), released)
    }

    fn unlock(&mut self, span: Span, remote: u32) -> &mut Self {
        let event = Event::RmaReleaseLock {
            win: WINDOW,
            remote,
            lock_id: 0,
        };
        self.call("MPI_Win_unlock", span, event)
    }

    fn neighbours(&mut self, span: Span, communicator: CommRef) -> &mut Self {
        let end = Event::MpiCollectiveEnd {
            collective_op: CollectiveOp::ALLTOALL,
            communicator,
            root: u32::MAX,
            size_sent: 16,
            size_received: 16,
        };
        self.call("MPI_Neighbor_alltoall", span, end)
    }

    fn start_collective(&mut self, name: &str, span: Span) -> &mut Self {
        self.call(
            name,
            span,
            Event::NonBlockingCollectiveRequest { request_id: 77 },
        )
    }

    fn complete_collective(&mut self, span: Span, communicator: CommRef) -> &mut Self {
        let complete = Event::NonBlockingCollectiveComplete {
            collective_op: CollectiveOp::ALLTOALL,
            communicator,
            root: u32::MAX,
            size_sent: 8,
            size_received: 8,
            request_id: 77,
        };
        self.call("MPI_Wait", span, complete)
    }

    /// A test in which the receive with request 1 completes.
    fn last_test(&mut self, span: Span, sender: u32) -> &mut Self {
        let complete = Event::MpiIrecv {
            sender,
            communicator: TraceBuilder::WORLD,
            msg_tag: 0,
            msg_length: 8,
            request_id: 1,
        };
        self.call("MPI_Test", span, complete)
    }
}

impl Calls for Timeline<'_> {
    fn call(&mut self, name: &str, (from, to): Span, event: Event) -> &mut Self {
        self.enter(from, name).event(to, event).leave(to)
    }
}
