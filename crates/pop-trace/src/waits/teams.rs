//! The waits within an OpenMP team.
//!
//! ```text
//! master   fork |== parallel ======[ barrier ]==| join
//! worker      ....|== parallel ==[ wait      ]=|.....
//!             management                        management
//! ```

use bytemuck::{Pod, Zeroable};

use crate::scan::records::Membership;
use crate::scan::{Kind, Metric, Process, Settings, Thread, Wait};
use crate::source::{TeamId, Ticks};
use crate::store::{Log, NONE};

/// Who came last to one barrier, or first to one parallel region.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Meeting {
    time: Ticks,
    /// The last to have no more tasks to run: when, and its location and call.
    ready: Ticks,
    delayer: [u32; 2],
    present: u32,
}

pub(super) fn settle(process: &mut Process, settings: &Settings) {
    let threads = &mut process.threads;
    // Each instance of a team has a meeting for its start, then one for each barrier and its end.
    let mut meetings = Log::<Meeting>::new(&settings.store);
    for (number, thread) in (0..).zip(threads.iter_mut()) {
        for index in 0..thread.records.memberships.len() {
            let membership = thread.records.memberships.get_mut(index);
            if membership.leads == 1 {
                membership.leader = [number, index];
                membership.first_barrier = meetings.push(Meeting::zeroed()) + 1;
                meetings.get_mut(membership.first_barrier - 1).time = Ticks::MAX;
                for _ in 0..=membership.barriers {
                    meetings.push(Meeting::zeroed());
                }
            }
        }
    }
    for number in 0..threads.len() {
        book_management(threads, number, &mut meetings);
        arrive_at_barriers(&mut threads[number], &mut meetings);
    }
    let first = threads[0].severities.location.0;
    for number in 0..threads.len() {
        book_barriers(&mut threads[number], &mut meetings);
        if settings.root_causes {
            attach_forks(threads, number, first, &mut meetings);
        }
    }
    // Only a team with MPI calls in it can change in a replay.
    if !threads.iter().any(|thread| thread.calls_mpi_in_teams) {
        threads
            .iter_mut()
            .for_each(|thread| thread.records.clear_teams());
    }
}

fn leader_of(threads: &mut [Thread], member: &Membership) -> Option<Membership> {
    let [thread, index] = member.leader;
    Some((threads.get_mut(thread as usize)?.records.memberships).get(index))
}

/// Books the gaps around each parallel region, and copies the master's barriers to the members.
fn book_management(threads: &mut [Thread], number: usize, meetings: &mut Log<Meeting>) {
    for index in 0..threads[number].records.memberships.len() {
        let member = threads[number].records.memberships.get(index);
        let leader = leader_of(threads, &member);
        let thread = &mut threads[number];
        let own = thread.records.memberships.get_mut(index);
        let Some(leader) = leader else {
            own.barriers = 0;
            let faults = &mut thread.severities.faults;
            faults.note_at(
                crate::DiagnosticKind::UnmatchedTeams,
                0,
                (member.begin, member.node),
            );
            continue;
        };
        (own.first_barrier, own.barriers) = (leader.first_barrier, leader.barriers);
        if member.node == NONE {
            continue;
        }
        let start = meetings.get_mut(leader.first_barrier - 1);
        start.time = member.enter.min(start.time);
        // Formats without named teams account for a worker's time between regions themselves.
        let has_gaps = member.leads == 1 || member.team != TeamId::ANY.0;
        let longest = if has_gaps {
            leader.end - leader.begin
        } else {
            0
        };
        let fork = member.enter.saturating_sub(leader.begin).min(longest);
        let join = leader.end.saturating_sub(member.leave).min(longest);
        thread.severities.add(Metric::Fork, member.node, fork);
        (thread.severities).add(Metric::Management, member.node, fork + join);
        if member.leads == 0 {
            thread
                .severities
                .add(Metric::Time, member.node, fork + join);
        }
        if member.call != NONE {
            thread.records.calls.get_mut(member.call).enter = member.enter - fork;
        }
    }
}

/// The meeting of a thread's barrier, unless the master has no such barrier.
fn meeting_of(thread: &mut Thread, membership: u32, ordinal: u32) -> Option<u32> {
    let member = thread.records.memberships.get(membership);
    (ordinal < member.barriers).then(|| member.first_barrier + ordinal)
}

fn arrive_at_barriers(thread: &mut Thread, meetings: &mut Log<Meeting>) {
    for index in 0..thread.records.barriers.len() {
        let barrier = thread.records.barriers.get(index);
        let Some(number) = meeting_of(thread, barrier.membership, barrier.ordinal) else {
            continue;
        };
        let meeting = meetings.get_mut(number);
        if meeting.present == 0 || barrier.ready > { meeting.ready } {
            meeting.ready = barrier.ready;
            meeting.delayer = [thread.severities.location.0, barrier.call];
        }
        meeting.time = barrier.enter.max(meeting.time);
        meeting.present += 1;
    }
}

fn book_barriers(thread: &mut Thread, meetings: &mut Log<Meeting>) {
    for index in 0..thread.records.barriers.len() {
        let barrier = thread.records.barriers.get(index);
        let number = meeting_of(thread, barrier.membership, barrier.ordinal);
        let (Some(number), Kind::Barrier(metric)) = (number, thread.tree[barrier.node].kind) else {
            continue;
        };
        let last = meetings.get(number);
        let delay = barrier.leave.min(last.time) - barrier.enter;
        let ticks = delay.saturating_sub(barrier.tasks);
        thread.severities.add(metric, barrier.node, ticks);
        if thread.records.has_timeline() {
            let is_last = { last.delayer } == [thread.severities.location.0, barrier.call];
            let idle = barrier.leave.min(last.ready) - barrier.ready;
            let wait = Wait {
                beyond: ticks,
                waiters: if is_last { last.present - 1 } else { 0 },
                ..Wait::new(metric, idle, last.delayer)
            };
            thread.attach(barrier.call, &wait);
        }
    }
}

/// Makes the start of each parallel region a synchronisation with the master.
fn attach_forks(threads: &mut [Thread], number: usize, first: u32, meetings: &mut Log<Meeting>) {
    for index in 0..threads[number].records.memberships.len() {
        let member = threads[number].records.memberships.get(index);
        if let Some(leader) = leader_of(threads, &member)
            && member.call != NONE
        {
            let earliest = meetings.get(leader.first_barrier - 1).time;
            let wait = Wait {
                completion: member.enter.wrapping_sub(earliest) as i64,
                ..Wait::new(Metric::Fork, 0, [first + member.leader[0], leader.call])
            };
            threads[number].attach(member.call, &wait);
        }
    }
}
