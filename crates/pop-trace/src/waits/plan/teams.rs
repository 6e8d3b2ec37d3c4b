//! The steps of threads whose teams have MPI calls in them.
//!
//! A barrier or a join ends as long after the last arrival as it did in the trace, and a worker
//! starts as long after the fork. So the runtime's own costs are kept, and only the waiting
//! changes.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use compile_once::vec_of;

use super::{Action, Plan, ReplayStep, Steps};
use crate::scan::records::Membership;
use crate::scan::{NodeId, TOP, Thread};
use crate::source::Ticks;
use crate::store::{Log, NONE, Store};
use crate::waits::teams::{barriers, memberships};

/// The kinds of [`Point`].
const FORK: u8 = 0;
const BARRIER: u8 = 1;
const JOIN: u8 = 2;

/// A place where a thread meets its team.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Point {
    arrival: Ticks,
    /// The thread's time in MPI and its calls so far.
    mpi: Ticks,
    pub calls: u32,
    /// Numbered through the process. `NONE` if the others are not known.
    meeting: u32,
    node: NodeId,
    depth: u16,
    kind: u8,
    leads: u8,
    all: Meeting,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Meeting {
    last_arrival: Ticks,
    size: u64,
}

/// Gives the plans that want them the teams that have just been settled, with these meetings.
pub(crate) fn add_teams(
    threads: &mut [&mut Thread],
    plans: &mut [Plan],
    numbers: Range<u32>,
    store: &Store,
) {
    if !plans.first().is_some_and(|plan| plan.replays.has_teams) {
        return;
    }
    let mut meetings = Log::new(store);
    meetings.fill_up(Meeting::zeroed(), numbers.len() as u32);
    let starts = vec_of(plans.iter().map(|plan| plan.points.len()));
    for (thread, plan) in threads.iter().zip(&mut *plans) {
        for_each_point(thread, threads, |point| {
            if point.meeting != NONE {
                let all = meetings.get_mut(point.meeting - numbers.start);
                (all.last_arrival, all.size) = (all.last_arrival.max(point.arrival), all.size + 1);
            }
            plan.points.push(point);
        });
    }
    for (plan, start) in plans.iter_mut().zip(starts) {
        for index in start..plan.points.len() {
            let point = plan.points.get_mut(index);
            if point.meeting != NONE {
                point.all = meetings.get(point.meeting - numbers.start);
            }
        }
    }
}

impl Steps {
    pub(super) fn add_point(&mut self, point: &Point) {
        if self.keeps_teams && point.kind == FORK && point.depth == 0 {
            self.kept = Some(point.mpi);
        }
        if point.meeting != NONE && (self.kept.is_none() || point.kind == FORK) {
            let time = point.arrival.wrapping_sub(self.kept.unwrap_or(point.mpi));
            meet(point, time, &mut self.log);
        }
        if let Some(mpi) = (self.kept).take_if(|_| point.kind == JOIN && point.depth == 0) {
            self.log.push(shift(TOP, point.mpi.wrapping_sub(mpi)));
        }
    }
}

fn meet(point: &Point, time: Ticks, steps: &mut Log<ReplayStep>) {
    let comes = ReplayStep::new(Action::MEET, time, [point.meeting, point.all.size as u32]);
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
            let measured_wait = point.all.last_arrival - point.arrival;
            steps.push(waits(point.node));
            steps.push(shift(point.node, measured_wait.wrapping_neg()));
        }
    }
}

fn shift(node: NodeId, ticks: Ticks) -> ReplayStep {
    ReplayStep {
        node,
        ..ReplayStep::new(Action::SHIFT, 0, ReplayStep::split(ticks))
    }
}

/// Visits a thread's points up to its frontier, in its order.
fn for_each_point(thread: &Thread, threads: &[&mut Thread], mut visit: impl FnMut(Point)) {
    let (records, range) = (&thread.records, memberships(thread));
    let mut barriers = records.barriers.range(barriers(thread));
    // The open teams: the index of each membership, the membership, and its fork.
    let mut open: Vec<(u32, Membership, Point)> = Vec::new();
    let mut previous = [NONE; 2];
    let all = range.clone().zip(records.memberships.range(range));
    for next in all.map(Some).chain([None]) {
        while let Some(&(index, own, fork)) = open.last() {
            let inner = next.filter(|(_, next)| next.depth > own.depth);
            let known =
                |meeting: Option<u32>| meeting.filter(|_| fork.meeting != NONE).unwrap_or(NONE);
            while let Some(barrier) = barriers.next_if(|it| {
                it.membership == index && inner.is_none_or(|(_, inner)| it.leave <= inner.begin)
            }) {
                visit(Point {
                    kind: BARRIER,
                    meeting: known(own.meeting(barrier.ordinal)),
                    arrival: (barrier.enter + barrier.tasks).min(barrier.leave),
                    mpi: barrier.mpi,
                    calls: barrier.call,
                    node: barrier.node,
                    ..fork
                });
            }
            if inner.is_some() {
                break;
            }
            let has_region = own.node != NONE;
            let join = Point {
                kind: JOIN,
                meeting: known(Some(own.first_barrier + own.barriers)),
                arrival: if has_region { own.leave } else { own.end },
                mpi: own.mpi[1],
                calls: own.calls[1],
                node: if has_region { own.node } else { own.site },
                ..fork
            };
            if own.part & Membership::GOES_ON == 0 {
                visit(join);
            }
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
        let leader = leader.filter(|leader| own.member().is_part_of(leader.member(), is_repeated));
        let fork = Point {
            kind: FORK,
            meeting: leader.map_or(NONE, |_| own.first_barrier - 1),
            arrival: leader.map_or(own.begin, |leader| leader.begin),
            calls: own.calls[0],
            mpi: own.mpi[0],
            node: TOP,
            leads: own.leads,
            depth: own.depth,
            all: Meeting::zeroed(),
        };
        if own.part & Membership::FOLLOWS == 0 {
            visit(fork);
        }
        open.push((index, own, fork));
    }
}
