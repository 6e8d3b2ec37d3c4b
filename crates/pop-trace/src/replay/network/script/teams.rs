//! Tells each stop of a team who else takes part in it.

use bytemuck::{Pod, Zeroable};

use super::{Script, StopKind};
use crate::scan::Process;
use crate::store::{Log, NONE, Store};

/// One instance of a team.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Team {
    size: u32,
    /// The barriers that all members pass.
    barriers: u32,
    first_segment: u32,
}

/// The number of each membership's team, or `NONE`.
type Members = Vec<Log<u32>>;

pub(crate) fn connect_teams(process: &mut Process, scripts: &mut [Script], store: &Store) {
    let (mut teams, mut members) = find_teams(process, store);
    for (script, members) in scripts.iter().zip(&mut members) {
        let kinds =
            (script.stops.iter().map(|stop| stop.kind())).filter(|&it| it != StopKind::Call);
        for (kind, meeting) in kinds.zip(script.meetings.iter()) {
            if kind == StopKind::Retire && members.get(meeting.segment) != NONE {
                let team = teams.get_mut(members.get(meeting.segment));
                (team.size, team.barriers) = (team.size + 1, team.barriers.min(meeting.size));
            }
        }
    }
    let mut segments = 0;
    for index in 0..teams.len() {
        let team = teams.get_mut(index);
        team.first_segment = segments;
        segments += if team.size > 0 { team.barriers + 1 } else { 0 };
    }
    let mut are_fixed = !process.threads.iter().any(|it| it.calls_mpi_in_teams);
    let threads = process.threads.iter_mut().zip(members);
    for (number, (script, (thread, mut members))) in scripts.iter_mut().zip(threads).enumerate() {
        let records = &mut thread.records;
        let mut collectives = (records.collectives.iter().map(|own| own.post)).peekable();
        // Each open team, with the segment that it is in.
        let mut open: Vec<Option<(Team, u32)>> = Vec::new();
        let (mut calls, mut meetings, mut epoch) = (0, 0, 0);
        for index in 0..script.stops.len() {
            let stop = script.stops.get_mut(index);
            are_fixed &= number == 0 || stop.in_team() || stop.useful == 0;
            stop.phase = (open.last()).map_or(epoch, |team| team.map_or(NONE, |team| team.1));
            if stop.kind() == StopKind::Call {
                let call = script.calls.get(calls).number;
                while collectives.next_if(|&post| post <= call).is_some() {
                    epoch += 1;
                }
                calls += 1;
                continue;
            }
            let meeting = script.meetings.get_mut(meetings);
            meetings += 1;
            let (kind, team) = match stop.kind() {
                StopKind::Start => {
                    let own = records.members.get(meeting.segment);
                    let number = members.get(meeting.segment);
                    let team = (number != NONE).then(|| teams.get(number));
                    script.is_worker |= own.leads == 0;
                    meeting.enter = own.begin;
                    open.push(team.map(|team| (team, team.first_segment)));
                    let kind = [StopKind::Start, StopKind::Fork][own.leads as usize];
                    (kind, open[open.len() - 1])
                }
                StopKind::Barrier => {
                    let is_shared =
                        |it: &&mut (Team, u32)| it.1 < it.0.first_segment + it.0.barriers;
                    let team = open.last_mut().and_then(Option::as_mut).filter(is_shared);
                    let ended = team.as_deref().copied();
                    team.into_iter().for_each(|team| team.1 += 1);
                    (StopKind::Barrier, ended)
                }
                StopKind::Retire => {
                    let own = records.members.get(meeting.segment);
                    meeting.leave = meeting.leave.max(own.end);
                    epoch += 1;
                    let kind = [StopKind::Retire, StopKind::Join][own.leads as usize];
                    (kind, open.pop().flatten())
                }
                kind => (kind, None),
            };
            stop.kind = team.map_or(StopKind::Alone, |_| kind) as u8;
            (meeting.segment, meeting.size) = team.map_or((NONE, 0), |it| (it.1, it.0.size));
        }
        are_fixed &= script.is_worker == (number > 0) && (number == 0 || script.calls.is_empty());
        script.park();
    }
    scripts
        .iter_mut()
        .for_each(|it| it.has_fixed_teams = are_fixed);
    process.park();
}

fn find_teams(process: &mut Process, store: &Store) -> (Log<Team>, Members) {
    let (mut teams, mut members) = (Log::new(store), Members::new());
    let empty = Team {
        barriers: u32::MAX,
        ..Team::zeroed()
    };
    for thread in &process.threads {
        let mut numbers = Log::new(store);
        for own in thread.records.members.iter() {
            numbers.push(if own.leads == 1 {
                teams.push(empty)
            } else {
                NONE
            });
        }
        members.push(numbers);
    }
    for thread in 0..members.len() {
        let mut previous = [NONE; 2];
        for index in 0..members[thread].len() {
            let own = process.threads[thread].records.members.get(index);
            let [master, led] = own.leader;
            if own.leads == 0
                && let is_repeated = std::mem::replace(&mut previous, own.leader) == own.leader
                && let Some(leader) = process.threads.get_mut(master as usize)
                && own.is_part_of(leader.records.members.get(led), is_repeated)
            {
                *members[thread].get_mut(index) = members[master as usize].get(led);
            }
        }
    }
    (teams, members)
}
