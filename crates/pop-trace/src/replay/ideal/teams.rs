//! The steps of threads whose teams have MPI calls in them.
//!
//! A barrier or a join ends as long after the last arrival as it did in the trace, and a worker
//! starts as long after the fork. So the runtime's own costs are kept, and only the waiting
//! changes.

use bytemuck::{Pod, Zeroable};

use crate::scan::records::{Membership, Records};
use crate::scan::{NodeId, TOP, Thread};
use crate::source::Ticks;
use crate::store::{Log, NONE, Store};
use crate::waits::plan::{Action, Plan, ReplayStep};

/// What a replay does with parallel regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Teams {
    Replayed,
    /// They keep their length, as the additive and process-thread models want.
    Kept,
}

/// The kinds of [`Point`].
const FORK: u8 = 0;
const BARRIER: u8 = 1;
const JOIN: u8 = 2;

/// A place where a thread meets its team.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Point {
    arrival: Ticks,
    /// The thread's time in MPI and its calls so far.
    mpi: Ticks,
    calls: u32,
    /// Numbered through the process. `NONE` if the others are not known.
    meeting: u32,
    node: NodeId,
    depth: u16,
    kind: u8,
    leads: u8,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Meeting {
    last_arrival: Ticks,
    size: u64,
}

/// Writes all steps of a process that was matched in one go.
pub(super) fn write_steps(threads: &mut [Thread], plans: &mut [Plan], teams: Teams, store: &Store) {
    let mut meetings = Log::new(store);
    let points: Vec<_> = threads
        .iter()
        .map(|thread| points_of(&thread.records, threads, store))
        .collect();
    for point in points
        .iter()
        .flat_map(Log::iter)
        .filter(|it| it.meeting != NONE)
    {
        meetings.fill_up(Meeting::zeroed(), point.meeting + 1);
        let meeting = meetings.get_mut(point.meeting);
        (meeting.last_arrival, meeting.size) =
            (meeting.last_arrival.max(point.arrival), meeting.size + 1);
    }
    for ((thread, plan), points) in threads.iter_mut().zip(plans).zip(points) {
        let (calls, mut kept) = (&mut thread.records.calls, None);
        plan.written = 0;
        for point in points.iter() {
            plan.write(calls, point.calls, kept);
            if teams == Teams::Kept && point.kind == FORK && point.depth == 0 {
                kept = Some(point.mpi);
            }
            if point.meeting != NONE && (kept.is_none() || point.kind == FORK) {
                let time = point.arrival.wrapping_sub(kept.unwrap_or(point.mpi));
                meet(&point, meetings.get(point.meeting), time, &mut plan.steps);
            }
            if let Some(mpi) = kept.take_if(|_| point.kind == JOIN && point.depth == 0) {
                plan.steps.push(shift(TOP, point.mpi.wrapping_sub(mpi)));
            }
        }
        plan.write(calls, calls.len(), None);
        plan.park();
        thread.records.park();
    }
}

fn meet(point: &Point, meeting: Meeting, time: Ticks, steps: &mut Log<ReplayStep>) {
    let comes = ReplayStep::new(Action::MEET, time, [point.meeting, meeting.size as u32]);
    let waits = |node| ReplayStep {
        call: ReplayStep::TEAM,
        node,
        needs: 1,
        ..comes
    };
    match (point.kind, point.leads) {
        (FORK, 1) | (JOIN, 0) => _ = steps.push(comes),
        (FORK, 0) => steps.extend(&[ReplayStep::new(Action::IDLE, time, [0; 2]), waits(TOP)]),
        _ => {
            let measured_wait = meeting.last_arrival - point.arrival;
            steps.extend(&[
                waits(point.node),
                shift(point.node, measured_wait.wrapping_neg()),
            ]);
        }
    }
}

fn shift(node: NodeId, ticks: Ticks) -> ReplayStep {
    ReplayStep {
        node,
        ..ReplayStep::new(Action::SHIFT, 0, ReplayStep::split(ticks))
    }
}

/// A thread's points, in its order.
fn points_of(records: &Records, threads: &[Thread], store: &Store) -> Log<Point> {
    let (mut points, mut barriers) = (Log::new(store), records.barriers.iter());
    // The open teams: the index of each membership, the membership, and its fork.
    let mut open: Vec<(u32, Membership, Point)> = Vec::new();
    let mut previous = [NONE; 2];
    for next in records.memberships.indexed().map(Some).chain([None]) {
        while let Some(&(index, own, fork)) = open.last() {
            let inner = next.filter(|(_, next)| next.depth > own.depth);
            let meeting = |ordinal| match fork.meeting != NONE && ordinal <= own.barriers {
                true => own.first_barrier + ordinal,
                false => NONE,
            };
            while let Some(barrier) = barriers.next_if(|it| {
                it.membership == index && inner.is_none_or(|(_, inner)| it.leave <= inner.begin)
            }) {
                let point = Point {
                    kind: BARRIER,
                    meeting: meeting(if barrier.ordinal < own.barriers {
                        barrier.ordinal
                    } else {
                        NONE
                    }),
                    arrival: (barrier.enter + barrier.tasks).min(barrier.leave),
                    mpi: barrier.mpi,
                    calls: barrier.call,
                    node: barrier.node,
                    ..fork
                };
                points.push(point);
            }
            if inner.is_some() {
                break;
            }
            let has_region = own.node != NONE;
            let join = Point {
                kind: JOIN,
                meeting: meeting(own.barriers),
                arrival: if has_region { own.leave } else { own.end },
                mpi: own.mpi[1],
                calls: own.calls[1],
                node: if has_region { own.node } else { own.site },
                ..fork
            };
            points.push(join);
            open.pop();
        }
        let Some((index, own)) = next else {
            break;
        };
        let [thread, led] = own.leader;
        let leader = threads
            .get(thread as usize)
            .and_then(|it| it.records.memberships.range(led..led + 1).next());
        let is_repeated =
            own.leads == 0 && std::mem::replace(&mut previous, own.leader) == own.leader;
        let leader = leader.filter(|leader| own.is_part_of(leader, is_repeated));
        let fork = Point {
            kind: FORK,
            meeting: leader.map_or(NONE, |_| own.first_barrier - 1),
            arrival: leader.map_or(own.begin, |leader| leader.begin),
            calls: own.calls[0],
            mpi: own.mpi[0],
            node: TOP,
            leads: own.leads,
            depth: own.depth,
        };
        points.push(fork);
        open.push((index, own, fork));
    }
    points
}
