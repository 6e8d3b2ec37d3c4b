//! Brings the members of each collective together, and takes the results back to them.

use std::ops::Range;

use compile_once::vec_of;
use rustc_hash::FxHashMap;

use super::case::evaluate_collectives;
use super::collective_result::{Arrival, CollectiveResult};
use super::number_of;
use super::time_order::TimeOrder;
use crate::DiagnosticKind as Fault;
use crate::exchange::{Address, Outbox, Packet};
use crate::scan::records::{CollectiveRecord, waits_as};
use crate::scan::{Metric, MpiCall, Settings, Severities, Thread, Wait, WindowCall};
use crate::source::{CommId, Communicator, Operation, ProcessId};
use crate::store::{Batch, Log, NONE, Pending, Queue, Store};
use crate::waits::plan::Plan;

/// Marks a collective whose answer has not come yet.
const PENDING: u32 = NONE - 1;
/// The members of a communicator take turns at coordinating this many of its collectives.
const TURN: u32 = 256;
/// Arrivals that are evaluated together, which stay in the cache.
const AT_ONCE: usize = 4096;

/// Numbers a process's collectives, and sends each to its coordinator.
#[derive(Debug)]
pub(super) struct Announcer {
    id: ProcessId,
    /// By communicator: how many there were, and whose turn it is, unless this is no member.
    counts: Pending<(u32, Option<ProcessId>)>,
    outbox: Outbox<Arrival>,
    /// By thread: its collectives from the first without an answer to the first not announced.
    open: Vec<Range<u32>>,
}

impl Announcer {
    pub fn new(id: ProcessId, threads: usize, store: &Store) -> Self {
        Self {
            id,
            counts: Pending::default(),
            outbox: Outbox::new(id, store),
            open: vec![0..0; threads],
        }
    }

    pub fn announce(
        &mut self,
        threads: &mut [&mut Thread],
        packets: &mut Vec<Packet<Arrival>>,
        settings: &Settings,
    ) {
        let rest = |(thread, open): (&mut &mut Thread, &Range<u32>)| {
            let (end, log) = (thread.frontier(), &mut thread.records.collectives);
            let next = log.try_at(end.collectives).map(|it| it.begin);
            (open.end..end.collectives, next.unwrap_or(end.time))
        };
        let mut order = TimeOrder::new(threads.iter_mut().zip(&self.open).map(rest));
        while let Some((number, mut rest)) =
            order.next(|number, index| threads[number].records.collectives.at(index).begin)
        {
            let Thread {
                records,
                severities,
                ..
            } = &mut *threads[number];
            self.open[number].end = rest.end;
            while !rest.is_empty() {
                let collectives = records.collectives.piece_mut(rest.clone());
                rest.start += self.announce_run(collectives, rest.start, severities, settings);
            }
        }
        self.outbox.take(packets);
    }

    /// How many of a thread's first collectives have their answers.
    pub fn answered(&mut self, number: usize, thread: &mut Thread) -> u32 {
        let open = &mut self.open[number];
        open.start =
            (thread.records.collectives).skip_while(open.clone(), |it| it.instance != PENDING);
        open.start
    }

    /// Announces the first collective records, as many as have one coordinator, and returns their
    /// number.
    #[inline(always)]
    fn announce_run(
        &mut self,
        collectives: &mut [CollectiveRecord],
        first: u32,
        severities: &mut Severities,
        settings: &Settings,
    ) -> u32 {
        let CollectiveRecord { comm: id, call, .. } = collectives[0];
        if call == NONE {
            return 1;
        }
        let (count, coordinator) = self.counts.entry(id.into());
        if *count % TURN == 0 {
            // Starting each communicator at another member spreads the work.
            let turn = (*count / TURN).wrapping_add(id) as usize;
            match settings.layout.comm(CommId(id)) {
                Some(comm) if comm.members().is_empty() => {}
                Some(comm) if comm.place_of(self.id).is_some() => {
                    *coordinator = Some(comm.members()[turn % comm.members().len()]);
                }
                _ => severities.later_faults.note(Fault::UnmatchedCollectives),
            }
        }
        let Some(coordinator) = *coordinator else {
            return 1;
        };
        let (arrivals, mut taken) = (self.outbox.open(coordinator.0, id), 0);
        let turn = collectives.iter_mut().take((TURN - *count % TURN) as usize);
        for own in turn.take_while(|own| own.comm == id && own.call != NONE) {
            own.instance = PENDING;
            arrivals.push_with(
                #[inline(always)]
                || Arrival {
                    begin: own.begin,
                    end: own.end,
                    instance: *count + taken,
                    root: own.root,
                    location: severities.location.0,
                    collective_record: first + taken,
                    call: own.post,
                    operation: own.operation,
                    sends: (own.sent > 0).into(),
                    receives: (own.received > 0).into(),
                    is_blocking: (own.post == own.call).into(),
                },
            );
            taken += 1;
        }
        *count += taken;
        taken
    }
}

/// The arrivals at the collectives that a process coordinates, until all members have come.
#[derive(Debug, Default)]
pub(super) struct Coordinator {
    /// By communicator, then by place.
    pending: FxHashMap<u32, Vec<Queue<Arrival>>>,
}

impl Coordinator {
    pub fn evaluate(
        &mut self,
        id: ProcessId,
        packets: impl Iterator<Item = Packet<Arrival>>,
        results: &mut Vec<Packet<CollectiveResult>>,
        is_last: bool,
        settings: &Settings,
    ) {
        let mut changed = Vec::new();
        for Packet { address, records } in packets {
            if let Some(comm) = settings.layout.comm(CommId(address.channel))
                && let Some(place) = comm.place_of(ProcessId(address.from))
            {
                let members = self.pending.entry(address.channel).or_default();
                members.resize_with(comm.members().len(), Queue::default);
                members[place as usize].append(records, &settings.store);
                changed.push(address.channel);
            }
        }
        if is_last {
            changed.extend(self.pending.keys());
        }
        changed.sort_unstable();
        changed.dedup();
        for channel in changed {
            if let Some(mut members) = self.pending.remove(&channel)
                && let Some(comm) = settings.layout.comm(CommId(channel))
            {
                let logs = evaluate_complete(comm, &mut members, is_last, &settings.store);
                for (member, mut records) in
                    comm.members().iter().zip(logs).filter(|it| it.1.len() > 0)
                {
                    if let Batch::Logged(log) = &mut records {
                        log.park();
                    }
                    let address = Address {
                        to: member.0,
                        channel,
                        from: id.0,
                    };
                    results.push(Packet { address, records });
                }
                if members.iter().any(|member| member.remaining() > 0) {
                    self.pending.insert(channel, members);
                }
            }
        }
    }
}

/// The results of each member, unless there are none.
fn evaluate_complete(
    comm: &Communicator,
    members: &mut [Queue<Arrival>],
    is_last: bool,
    store: &Store,
) -> Vec<Batch<CollectiveResult>> {
    let mut complete = members.iter().map(Queue::remaining).min().unwrap_or(0);
    if complete == 0 && !is_last {
        return Vec::new();
    }
    let is_brief = !is_last && !store.is_full();
    let new = |_| match is_brief {
        true => Batch::default(),
        false => Log::new(store).into(),
    };
    let mut logs = vec_of(members.iter().map(new));
    while complete > 0 {
        let mut arrivals = vec_of(members.iter_mut().map(Queue::at_hand));
        let most = arrivals.iter().map(|it| it.len()).min().unwrap_or(0);
        let count = most.min(AT_ONCE.div_ceil(arrivals.len()));
        arrivals.iter_mut().for_each(|it| *it = &it[..count]);
        let results = evaluate_collectives(comm, &arrivals);
        for ((log, member), results) in logs.iter_mut().zip(&mut *members).zip(results) {
            log.append(results);
            member.skip_at_hand(count);
        }
        complete -= count as u64;
    }
    for (log, arrivals) in logs.iter_mut().zip(members).filter(|_| is_last) {
        arrivals.for_each(|arrival| log.append(vec![CollectiveResult::unmatched(&arrival)]));
    }
    logs
}

#[inline(never)]
pub(super) fn take_results(
    threads: &mut [&mut Thread],
    packets: impl Iterator<Item = Packet<CollectiveResult>>,
    plans: &mut [Plan],
    settings: &Settings,
) {
    for packet in packets {
        packet.records.consume(
            #[inline(always)]
            |result| {
                let number = number_of(threads, result.location);
                book(threads[number], result, plans.get_mut(number), settings);
            },
        );
    }
}

#[inline(always)]
fn book(
    thread: &mut Thread,
    result: &CollectiveResult,
    plan: Option<&mut Plan>,
    settings: &Settings,
) {
    let own = thread.records.collectives.get_mut(result.collective_record);
    (own.instance, own.root, own.depends) = (result.instance, result.root, result.depends);
    let own = *own;
    if result.instance == NONE {
        let call = thread.records.calls.get(own.call);
        if Operation::from_code(own.operation) != Operation::Other {
            (thread.severities).add_unmatched(call.node, call.enter, call.leave - call.enter);
        }
        return (thread.severities.later_faults).note_at(
            Fault::UnmatchedCollectives,
            0,
            (own.begin, call.node),
        );
    }
    if let Some(plan) = plan {
        plan.take_part(&own);
    }
    if result.takes_part == 0 {
        return;
    }
    let call = thread.records.calls.get(own.call);
    if result.is_violated(own.end) {
        let (early, place) = (result.last - own.end, (own.end, call.node));
        (thread.severities.later_faults).note_at(Fault::ClockViolations, early, place);
    }
    let waited_until = result.last.min(own.end);
    let (kind, delayer) = (
        thread.tree.mpi_call(call.node),
        [result.delayer, result.delayer_call],
    );
    let came_in_time = result.last <= own.end;
    if own.post != own.call {
        let ticks = waited_until.saturating_sub(call.enter);
        if ticks > 0 && waits_as(kind, own.call, &mut thread.records.polls) != MpiCall::Test {
            let delayer = if came_in_time { delayer } else { [NONE; 2] };
            thread.attach(own.call, &Wait::non_blocking(ticks, delayer));
        }
        return;
    }
    let Some((wait, completion)) = metrics_of(Operation::from_code(own.operation), kind) else {
        return;
    };
    // Waiting for the others to start is no fault of the program.
    let ticks = match wait {
        Metric::InitCompletion => 0,
        _ => waited_until.saturating_sub(own.begin),
    };
    let afterwards = own.end.saturating_sub(result.first_end.max(waited_until));
    thread.severities.add(wait, call.node, ticks);
    thread.note_wait(
        wait,
        call.node,
        own.begin..own.begin + ticks,
        result.delayer,
    );
    if let Some(completion) = completion.filter(|_| afterwards > 0) {
        thread.severities.add(completion, call.node, afterwards);
    }
    if settings.root_causes && result.is_point == 1 {
        let wait = Wait {
            until: result.last,
            completion: afterwards as i64,
            comm: own.comm,
            waiters: result.waiters,
            ..Wait::new(wait, ticks, delayer)
        };
        thread.attach(own.call, &wait);
    } else if settings.root_causes && ticks > 0 && came_in_time {
        thread.attach(
            own.call,
            &Wait::for_start(wait, ticks, delayer, result.last, &call),
        );
    }
}

/// The metrics of the waiting in an operation, and of the time after the first member has left.
#[inline]
fn metrics_of(operation: Operation, call: MpiCall) -> Option<(Metric, Option<Metric>)> {
    use Operation::*;
    Some(match operation {
        Barrier => (Metric::BarrierWait, Some(Metric::BarrierCompletion)),
        Allgather | Alltoall | Allreduce | ReduceScatter => {
            (Metric::WaitNxN, Some(Metric::NxNCompletion))
        }
        Broadcast | Scatter => (Metric::LateBroadcast, None),
        Gather | Reduce => (Metric::EarlyReduce, None),
        Scan => (Metric::EarlyScan, None),
        AlltoallIrregular => (Metric::IrregularWait, None),
        CreateHandle if call == MpiCall::Window(WindowCall::Create) => (Metric::WindowCreate, None),
        Fence if call == MpiCall::Window(WindowCall::Free) => (Metric::WindowFree, None),
        Fence => (Metric::WindowFence, None),
        Init => (Metric::InitCompletion, Some(Metric::InitCompletion)),
        Finalize => (Metric::FinalizeWait, None),
        CreateHandle | Other => return None,
    })
}
