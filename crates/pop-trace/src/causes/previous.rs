//! When a thread last synchronised with another process.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::inheritance::{LOCK, kind_of};
use crate::source::{CommId, Layout, ProcessId};
use crate::store::Pending;

/// The latest points so far.
#[derive(Debug, Default)]
pub(super) struct Previous {
    /// That involves one process in particular.
    processes: Pending<u32>,
    /// That hands a lock to or from one thread of its own process.
    threads: FxHashMap<u32, u32>,
    /// The start of a parallel region or a barrier in one.
    in_team: Option<u32>,
    /// That involves a whole communicator, with the communicator.
    meeting: Option<(u32, u32)>,
    /// Likewise on each of the other communicators, by point and by communicator.
    older_meetings: BTreeMap<u32, u32>,
    older_points: FxHashMap<u32, u32>,
    /// On a communicator with all processes, and on one with only some.
    with_all: u32,
    with_some: u32,
}

impl Previous {
    #[inline(always)]
    pub fn involve(&mut self, process: u32, point: u32) {
        *self.processes.entry(process.into()) = point;
    }

    /// Returns the team's previous point. A barrier without a fork reaches back to a collective.
    #[inline]
    pub fn meet_team(&mut self, point: u32) -> u32 {
        let meeting = self.meeting.map_or(0, |meeting| meeting.0);
        self.in_team.replace(point).unwrap_or(meeting)
    }

    #[inline]
    pub fn meet(&mut self, comm: u32, has_all: bool, point: u32) {
        match has_all {
            true => self.with_all = point,
            false => self.with_some = point,
        }
        if let Some((old_point, old_comm)) = self.meeting.replace((point, comm))
            && old_comm != comm
        {
            if let Some(outdated) = self.older_points.insert(old_comm, old_point) {
                self.older_meetings.remove(&outdated);
            }
            self.older_meetings.insert(old_point, old_comm);
        }
    }

    /// Involves the other end of a pairwise wait with this metric, and returns the previous point
    /// that did.
    #[inline(always)]
    pub fn meet_partner(
        &mut self,
        metric: u8,
        [location, process]: [u32; 2],
        point: u32,
        layout: &Layout,
    ) -> u32 {
        if kind_of(metric) == Some(LOCK) {
            let direct = std::mem::replace(self.threads.entry(location).or_default(), point);
            return direct.max(self.in_team.unwrap_or(0));
        }
        let direct = std::mem::replace(self.processes.entry(process.into()), point);
        self.latest_since(direct, process, layout)
    }

    #[inline(always)]
    pub fn involving(&self, process: u32, layout: &Layout) -> u32 {
        let direct = self.processes.get(process.into()).unwrap_or(0);
        self.latest_since(direct, process, layout)
    }

    /// The later of a point and the latest meeting with a process.
    #[inline(always)]
    fn latest_since(&self, direct: u32, process: u32, layout: &Layout) -> u32 {
        let direct = direct.max(self.with_all);
        match self.with_some > direct {
            true => self.search_meetings(process, direct, layout),
            false => direct,
        }
    }

    #[inline(never)]
    fn search_meetings(&self, process: u32, direct: u32, layout: &Layout) -> u32 {
        let decides = |&(point, comm): &(u32, u32)| {
            let comm = layout.comm(CommId(comm));
            point <= direct || comm.is_some_and(|it| it.place_of(ProcessId(process)).is_some())
        };
        let older = || {
            (self.older_meetings.iter().rev())
                .map(|(&point, &comm)| (point, comm))
                .find(decides)
        };
        let meeting = self.meeting.filter(decides).or_else(older);
        meeting.map_or(direct, |(point, _)| point.max(direct))
    }
}
