//! The forks, barriers and joins of OpenMP teams.
//!
//! Each thread goes on as long after the last arrival as it did in the trace, so the runtime's own
//! costs are kept, and only the waiting follows the changes.

use super::{Engine, Moment};
use crate::replay::network::script::StopKind;

/// The meetings under way, by process. Each has one or two for each level of its teams.
pub(super) type Meetings<const N: usize> = Vec<Vec<Meeting<N>>>;

#[derive(Clone, Debug, Default)]
pub(super) struct Meeting<const N: usize> {
    /// Its segment, and whether it starts that.
    key: (u32, bool),
    present: u32,
    /// The latest arrival; at a fork, the master's.
    time: Option<Moment<N>>,
    /// The latest of those that wait.
    waiting: Option<u32>,
}

impl<const N: usize> Engine<'_, N> {
    #[inline(always)]
    pub(super) fn meet_team(&mut self, id: u32) {
        use StopKind::*;
        let player = &mut self.players[id as usize];
        let visit = player.visit;
        let kind = visit.stop.kind();
        let is_fork = matches!(kind, Fork | Start);
        let key = (visit.number, is_fork);
        let meetings = &mut self.meetings[player.script.process as usize];
        let place = meetings.iter().position(|it| it.key == key);
        let place = place.unwrap_or(meetings.len());
        if place == meetings.len() {
            meetings.push(Meeting {
                key,
                ..Meeting::default()
            });
        }
        let meeting = &mut meetings[place];
        meeting.present += 1;
        if kind != Start {
            meeting.time = Some(player.start().max(meeting.time.unwrap_or_default()));
        }
        if matches!(kind, Start | Barrier | Join) {
            player.waits_behind = meeting.waiting.replace(id);
        }
        let is_complete = meeting.present >= visit.team_size || player.skips_teams;
        let Some(time) = meeting.time.filter(|_| is_fork || is_complete) else {
            return;
        };
        let mut waiting = meeting.waiting.take();
        if is_complete {
            meetings.swap_remove(place);
        }
        while let Some(member) = waiting {
            waiting = self.players[member as usize].waits_behind;
            self.players[member as usize].release = Some(time);
            match self.lead {
                _ if member == id => {}
                0 => self.wake(member, time.predicted.first()),
                _ => self.released.push(member),
            }
        }
    }
}
