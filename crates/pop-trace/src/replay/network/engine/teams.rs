//! The forks, barriers and joins of OpenMP teams.
//!
//! Each thread goes on as long after the last arrival as it did in the trace, so the runtime's own
//! costs are kept, and only the waiting follows the changes.

use rustc_hash::FxHashMap;

use super::{Engine, Moment};
use crate::replay::network::script::StopKind;

/// The meetings under way, by process, segment, and whether they start it.
pub(super) type Meetings<const N: usize> = FxHashMap<(u32, u32, bool), Meeting<N>>;

#[derive(Debug, Default)]
pub(super) struct Meeting<const N: usize> {
    present: u32,
    /// The latest arrival; at a fork, the master's.
    time: Option<Moment<N>>,
    /// The latest of those that wait.
    waiting: Option<u32>,
}

impl<const N: usize> Engine<'_, N> {
    pub(super) fn meet_team(&mut self, id: u32) {
        use StopKind::*;
        let player = &mut self.players[id as usize];
        let visit = player.visit;
        let kind = visit.stop.kind();
        let is_fork = matches!(kind, Fork | Start);
        let key = (player.script.process, visit.number, is_fork);
        let meeting = self.meetings.entry(key).or_default();
        meeting.present += 1;
        if kind != Start {
            meeting.time = Some(player.start().max(meeting.time.unwrap_or_default()));
        }
        if matches!(kind, Start | Barrier | Join) {
            player.waits_behind = meeting.waiting.replace(id);
        }
        let is_complete = meeting.present >= visit.team_size;
        let Some(time) = meeting.time.filter(|_| is_fork || is_complete) else {
            return;
        };
        let mut waiting = meeting.waiting.take();
        if is_complete {
            self.meetings.remove(&key);
        }
        while let Some(member) = waiting {
            waiting = self.players[member as usize].waits_behind;
            self.players[member as usize].release = Some(time);
            if member != id {
                self.wake(member, time.predicted.first());
            }
        }
    }
}
