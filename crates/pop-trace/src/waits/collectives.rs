//! Brings the members of each collective together, and takes the verdicts back to them.

use rustc_hash::FxHashMap;

use super::case::judge;
use super::segment::Segment;
use super::verdict::{Arrival, Verdict};
use super::{PENDING, Wait, in_time_order};
use crate::DiagnosticKind as Fault;
use crate::exchange::{Address, Outbox, Parcel};
use crate::replay::Plan;
use crate::report::{Ledger, Metric};
use crate::scan::records::{Attendance, waits_as};
use crate::scan::{MpiCall, Settings, Thread, WindowCall};
use crate::source::{CommId, Communicator, Operation, ProcessId};
use crate::store::{Batch, Log, NONE, Queue, SmallMap, Store};

/// The members of a communicator take turns at judging this many of its collectives.
const TURN: u32 = 256;
/// Arrivals that are judged together, which stay in the cache.
const AT_ONCE: usize = 4096;

/// Numbers a process's collectives, and sends each to its judge.
#[derive(Debug)]
pub(super) struct Announcer {
    id: ProcessId,
    /// By communicator: how many there were, and whose turn it is, unless this is no member.
    counts: SmallMap<(u32, Option<ProcessId>)>,
    outbox: Outbox<Arrival>,
}

impl Announcer {
    pub fn new(id: ProcessId, store: &Store) -> Self {
        Self {
            id,
            counts: SmallMap::default(),
            outbox: Outbox::new(id, store),
        }
    }

    pub fn announce(
        &mut self,
        threads: &mut [Thread],
        segment: &Segment,
        parcels: &mut Vec<Parcel<Arrival>>,
        settings: &Settings,
    ) {
        in_time_order(
            threads,
            |number, thread| segment.range(number, thread, |marks| marks.attendances),
            |_, thread, index| thread.records.attendances.at(index).begin,
            |_, thread, mut rest| {
                while !rest.is_empty() {
                    let attendances = thread.records.attendances.piece_mut(rest.clone());
                    rest.start +=
                        self.announce_run(attendances, rest.start, &mut thread.ledger, settings);
                }
                true
            },
        );
        self.outbox.take(parcels);
    }

    /// Announces the first attendances, as many as have one judge, and returns their number.
    #[inline(always)]
    fn announce_run(
        &mut self,
        attendances: &mut [Attendance],
        first: u32,
        ledger: &mut Ledger,
        settings: &Settings,
    ) -> u32 {
        let Attendance { comm: id, call, .. } = attendances[0];
        if call == NONE {
            return 1;
        }
        let (count, judge) = self.counts.get_or(id.into(), || (0, None));
        if *count % TURN == 0 {
            // Starting each communicator at another member spreads the work.
            let turn = (*count / TURN).wrapping_add(id) as usize;
            match settings.layout.comm(CommId(id)) {
                Some(comm) if comm.members().is_empty() => {}
                Some(comm) if comm.place_of(self.id).is_some() => {
                    *judge = Some(comm.members()[turn % comm.members().len()]);
                }
                _ => ledger.faults.note(Fault::UnmatchedCollectives),
            }
        }
        let Some(judge) = *judge else {
            return 1;
        };
        let (arrivals, mut taken) = (self.outbox.open(judge.0, id), 0);
        let turn = attendances.iter_mut().take((TURN - *count % TURN) as usize);
        for own in turn.take_while(|own| own.comm == id && own.call != NONE) {
            own.instance = PENDING;
            arrivals.push_with(
                #[inline(always)]
                || Arrival {
                    begin: own.begin,
                    end: own.end,
                    instance: *count + taken,
                    root: own.root,
                    location: ledger.location.0,
                    attendance: first + taken,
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

/// The arrivals at the collectives that a process judges, until all members have come.
#[derive(Debug, Default)]
pub(super) struct Judge {
    /// By communicator, then by place.
    benches: FxHashMap<u32, Vec<Queue<Arrival>>>,
}

impl Judge {
    pub fn judge(
        &mut self,
        id: ProcessId,
        parcels: impl Iterator<Item = Parcel<Arrival>>,
        verdicts: &mut Vec<Parcel<Verdict>>,
        is_last: bool,
        settings: &Settings,
    ) {
        let mut changed = Vec::new();
        for Parcel { address, records } in parcels {
            if let Some(comm) = settings.layout.comm(CommId(address.channel))
                && let Some(place) = comm.place_of(ProcessId(address.from))
            {
                let bench = self.benches.entry(address.channel).or_default();
                bench.resize_with(comm.members().len(), Queue::default);
                bench[place as usize].append(records, &settings.store);
                changed.push(address.channel);
            }
        }
        if is_last {
            changed.extend(self.benches.keys());
        }
        changed.sort_unstable();
        changed.dedup();
        for channel in changed {
            if let Some(mut bench) = self.benches.remove(&channel)
                && let Some(comm) = settings.layout.comm(CommId(channel))
            {
                let logs = judge_bench(comm, &mut bench, is_last, &settings.store);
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
                    verdicts.push(Parcel { address, records });
                }
                if bench.iter().any(|member| member.remaining() > 0) {
                    self.benches.insert(channel, bench);
                }
            }
        }
    }
}

/// The verdicts of each member, unless there are none.
fn judge_bench(
    comm: &Communicator,
    bench: &mut [Queue<Arrival>],
    is_last: bool,
    store: &Store,
) -> Vec<Batch<Verdict>> {
    let mut complete = bench.iter().map(Queue::remaining).min().unwrap_or(0);
    if complete == 0 && !is_last {
        return Vec::new();
    }
    let is_brief = !is_last && !store.is_full();
    let new = |_| match is_brief {
        true => Batch::default(),
        false => Log::new(store).into(),
    };
    let mut logs: Vec<_> = bench.iter().map(new).collect();
    while complete > 0 {
        let mut arrivals: Vec<_> = bench.iter_mut().map(Queue::at_hand).collect();
        let most = arrivals.iter().map(|it| it.len()).min().unwrap_or(0);
        let count = most.min(AT_ONCE.div_ceil(arrivals.len()));
        arrivals.iter_mut().for_each(|it| *it = &it[..count]);
        let verdicts = judge(comm, &arrivals);
        for ((log, member), verdicts) in logs.iter_mut().zip(&mut *bench).zip(verdicts) {
            log.append(verdicts);
            member.skip_at_hand(count);
        }
        complete -= count as u64;
    }
    for (log, arrivals) in logs.iter_mut().zip(bench).filter(|_| is_last) {
        arrivals.for_each(|arrival| log.append(vec![Verdict::unmatched(&arrival)]));
    }
    logs
}

#[inline(never)]
pub(super) fn take_verdicts(
    threads: &mut [Thread],
    parcels: impl Iterator<Item = Parcel<Verdict>>,
    plans: &mut [Plan],
    settings: &Settings,
) {
    for parcel in parcels {
        parcel.records.consume(
            #[inline(always)]
            |verdict| {
                let number = Thread::number(threads, verdict.location);
                book(
                    &mut threads[number],
                    verdict,
                    plans.get_mut(number),
                    settings,
                );
            },
        );
    }
}

#[inline(always)]
fn book(thread: &mut Thread, verdict: &Verdict, plan: Option<&mut Plan>, settings: &Settings) {
    let own = thread.records.attendances.get_mut(verdict.attendance);
    (own.instance, own.root, own.depends) = (verdict.instance, verdict.root, verdict.depends);
    let own = *own;
    if verdict.instance == NONE {
        let call = thread.records.calls.get(own.call);
        if Operation::from_code(own.operation) != Operation::Other {
            (thread.ledger).add_unrecorded(call.node, call.enter, call.leave - call.enter);
        }
        return (thread.ledger.faults).note_at(
            Fault::UnmatchedCollectives,
            0,
            (own.begin, call.node),
        );
    }
    if let Some(plan) = plan {
        plan.attend(&own);
    }
    if verdict.takes_part == 0 {
        return;
    }
    let call = thread.records.calls.get(own.call);
    if verdict.last > own.end && verdict.depends == 1 {
        let (early, place) = (verdict.last - own.end, (own.end, call.node));
        (thread.ledger.faults).note_at(Fault::ClockViolations, early, place);
    }
    let waited_until = verdict.last.min(own.end);
    let (kind, causer) = (
        thread.tree.mpi_call(call.node),
        [verdict.causer, verdict.causer_call],
    );
    let came_in_time = verdict.last <= own.end;
    if own.post != own.call {
        let ticks = waited_until.saturating_sub(call.enter);
        if ticks > 0 && waits_as(kind, own.call, &mut thread.records.polls) != MpiCall::Test {
            let causer = if came_in_time { causer } else { [NONE; 2] };
            thread.attach(own.call, &Wait::non_blocking(ticks, causer));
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
    let afterwards = own.end.saturating_sub(verdict.first_end.max(waited_until));
    thread.ledger.add(wait, call.node, ticks);
    if let Some(completion) = completion.filter(|_| afterwards > 0) {
        thread.ledger.add(completion, call.node, afterwards);
    }
    if settings.root_causes && verdict.is_point == 1 {
        let wait = Wait {
            until: verdict.last,
            completion: afterwards as i64,
            comm: own.comm,
            waiters: verdict.waiters,
            ..Wait::new(wait, ticks, causer)
        };
        thread.attach(own.call, &wait);
    } else if settings.root_causes && ticks > 0 && came_in_time {
        thread.attach(
            own.call,
            &Wait::for_start(wait, ticks, causer, verdict.last, &call),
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
