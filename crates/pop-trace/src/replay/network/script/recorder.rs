//! Follows the scan of one location, and sums its time from stop to stop.

use std::ops::Range;

use cube_io::{LocationKind, RegionClass};

use super::{Call, Meeting, Script, Stop, StopKind, Work};
use crate::Options;
use crate::scan::{Kind, LocalTree, MpiCall, NodeId, Observer, Thread, Transition};
use crate::source::{Event, Layout, LocationId, Ticks};
use crate::store::{NONE, Store};

/// What a replay does with a call path's own time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Useful,
    Mpi,
    FileIo,
    Untimed,
    /// Kept as it is, like a flush.
    Fixed,
    /// Likewise, except at the end of a team, where it is waiting for the others.
    Idle,
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    ticks: Ticks,
    /// The node's visits when its time was last written out.
    visits: u64,
    class: Class,
    is_touched: bool,
    is_parallel: bool,
    is_in_mpi: bool,
}

#[derive(Clone, Copy, Debug)]
struct OpenTeam {
    membership: u32,
    barriers: u32,
    /// The parallel region, if no event ends the team.
    ends_with: NodeId,
    was_forked: bool,
}

pub(crate) struct Recorder<'a> {
    script: Script,
    layout: &'a Layout,
    is_cpu: bool,
    drops_measurement_off: bool,
    /// By node.
    slots: Vec<Slot>,
    touched: Vec<NodeId>,
    /// The innermost region that has been open since the last stop. Time is written out when it
    /// ends, which keeps the end of one visit apart from the start of the next.
    spanning: NodeId,
    useful: Ticks,
    mpi: Ticks,
    first: Option<Ticks>,
    now: Ticks,
    busy_until: Ticks,
    finish: Option<Ticks>,
    teams: Vec<OpenTeam>,
    /// Between a fork and its parallel region, or between that and the join: not the caller's time.
    is_in_gap: bool,
    /// The calls, memberships and barriers that have their stops.
    seen: [u32; 3],
}

impl Observer for Recorder<'_> {
    #[inline(always)]
    fn observe(&mut self, step: &Transition) {
        if self.slots.len() <= step.during as usize {
            self.add_slots(step.tree);
        }
        self.first.get_or_insert(step.to);
        let from = if self.is_in_gap { step.to } else { step.from };
        self.add_time(step.during, from..step.to);
        let slot = &self.slots[step.during as usize];
        let is_ordinary = match step.event {
            Event::Enter(_) => !self.is_in_gap,
            Event::Leave(_) => !slot.is_parallel && step.during != self.spanning,
            _ => false,
        };
        if !is_ordinary || lengths(step) != self.seen {
            self.take_part(step);
        }
    }
}

#[inline(always)]
fn lengths(step: &Transition) -> [u32; 3] {
    let records = step.records;
    [
        records.calls.len() - records.team_calls.len(),
        records.memberships.len(),
        records.barriers.len(),
    ]
}

impl<'a> Recorder<'a> {
    pub fn new(location: LocationId, layout: &'a Layout, options: &Options, store: &Store) -> Self {
        Self {
            script: Script::new(layout.process_of(location).0, store),
            layout,
            is_cpu: layout.system[location].kind == LocationKind::Thread,
            drops_measurement_off: options.measurement_on_only,
            slots: Vec::new(),
            touched: Vec::new(),
            spanning: NONE,
            useful: 0,
            mpi: 0,
            first: None,
            now: 0,
            busy_until: 0,
            finish: None,
            teams: Vec::new(),
            is_in_gap: false,
            seen: [0; 3],
        }
    }

    #[inline(always)]
    pub fn add_time(&mut self, node: NodeId, time: Range<Ticks>) {
        let slot = &mut self.slots[node as usize];
        slot.ticks += time.end - time.start;
        self.now = time.end;
        if !time.is_empty() && !matches!(slot.class, Class::Idle | Class::Untimed) {
            self.busy_until = time.end;
        }
        if !std::mem::replace(&mut slot.is_touched, true) {
            self.touched.push(node);
        }
    }

    /// Whether the time from now on is that of the call path that is open.
    pub fn counts_time(&self) -> bool {
        !self.is_in_gap
    }

    /// The one plain function whose end it must see.
    pub fn spanning(&self) -> NodeId {
        self.spanning
    }

    #[cold]
    pub fn add_slots(&mut self, tree: &LocalTree) {
        for node in &tree.nodes[self.slots.len()..] {
            let parent = self.slots.get(node.parent as usize);
            let is_nested = parent.is_some_and(|parent| parent.is_in_mpi);
            let is_off = self.drops_measurement_off && node.region == self.layout.measurement_off;
            let class = match node.kind {
                kind if kind.is_timeless() || is_off => Class::Untimed,
                Kind::Mpi(MpiCall::FileIo) => Class::FileIo,
                Kind::Mpi(_) if !is_nested => Class::Mpi,
                _ => match self.layout.region(node.region).class() {
                    RegionClass::Useful(_) if self.is_cpu => Class::Useful,
                    RegionClass::OpenMp(_) | RegionClass::NotRunning => Class::Idle,
                    _ => Class::Fixed,
                },
            };
            self.slots.push(Slot {
                ticks: 0,
                visits: 0,
                class,
                is_touched: false,
                is_parallel: node.kind == Kind::Parallel,
                is_in_mpi: is_nested || matches!(node.kind, Kind::Mpi(_)),
            });
        }
    }

    #[inline(never)]
    fn take_part(&mut self, step: &Transition) {
        let is_leave = matches!(step.event, Event::Leave(_));
        let [calls, memberships, barriers] = lengths(step);
        let team = self.teams.last().copied();
        let ends_team = team.is_some_and(|team| {
            matches!(step.event, Event::TeamEnd) || (is_leave && team.ends_with == step.during)
        });
        if ends_team || self.seen != lengths(step) || (is_leave && step.during == self.spanning) {
            self.write_out(step.tree);
            self.spanning = step.after;
        }
        self.add_calls(calls, step.is_in_window);
        for own in
            (step.records.barriers).range(std::mem::replace(&mut self.seen[2], barriers)..barriers)
        {
            self.add_meeting(
                StopKind::Barrier,
                self.now.min(own.enter + own.tasks),
                NONE,
                0,
            );
            (self.teams.last_mut().into_iter()).for_each(|team| team.barriers += 1);
        }
        if ends_team {
            self.end_team();
        }
        while self.seen[1] < memberships {
            self.add_meeting(StopKind::Start, self.now, self.seen[1], 0);
            let is_implied = !matches!(step.event, Event::TeamBegin(_));
            self.teams.push(OpenTeam {
                membership: self.seen[1],
                barriers: 0,
                ends_with: if is_implied { step.after } else { NONE },
                was_forked: self.is_in_gap,
            });
            self.seen[1] += 1;
        }
        match step.event {
            Event::Fork => self.is_in_gap = true,
            Event::Enter(_) | Event::Join => self.is_in_gap = false,
            Event::Leave(_) => {
                let is_parallel = self.slots[step.during as usize].is_parallel;
                self.is_in_gap = is_parallel && team.is_some_and(|team| team.was_forked);
            }
            Event::Finish => self.finish = Some(self.now),
            _ => {}
        }
    }

    fn write_out(&mut self, tree: &LocalTree) {
        for node in self.touched.drain(..) {
            let slot = &mut self.slots[node as usize];
            let ticks = std::mem::take(&mut slot.ticks);
            slot.is_touched = false;
            match slot.class {
                Class::Useful => {
                    let visits = tree[node].visits;
                    self.useful += ticks;
                    self.script.work.push(Work {
                        ticks,
                        node,
                        stop: self.script.stops.len(),
                        is_entered: (std::mem::replace(&mut slot.visits, visits) < visits).into(),
                    });
                }
                Class::Mpi => self.mpi += ticks,
                Class::FileIo => self.script.file_io[usize::from(!self.teams.is_empty())] += ticks,
                Class::Untimed => self.script.untimed += ticks,
                Class::Fixed | Class::Idle => {}
            }
        }
    }

    fn add_stop(&mut self, kind: StopKind, in_window: bool) {
        self.script.stops.push(Stop {
            useful: std::mem::take(&mut self.useful),
            phase: 0,
            kind: kind as u8,
            in_team: (!self.teams.is_empty()).into(),
            in_window: in_window.into(),
            padding: 0,
        });
    }

    fn add_calls(&mut self, calls: u32, in_window: bool) {
        for _ in std::mem::replace(&mut self.seen[0], calls)..calls {
            self.add_stop(StopKind::Call, in_window);
        }
    }

    fn add_meeting(&mut self, kind: StopKind, enter: Ticks, membership: u32, barriers: u32) {
        self.add_stop(kind, true);
        self.script.meetings.push(Meeting {
            enter,
            leave: self.now,
            mpi: self.mpi,
            segment: membership,
            size: barriers,
        });
    }

    fn end_team(&mut self) {
        if let Some(&team) = self.teams.last() {
            let done = self.busy_until;
            self.add_meeting(StopKind::Retire, done, team.membership, team.barriers);
            self.teams.pop();
        }
    }

    fn copy_calls(&mut self, thread: &Thread) {
        let (records, script) = (&thread.records, &mut self.script);
        let mut team_calls = records.team_calls.iter();
        for (number, call) in records.calls.indexed() {
            if team_calls.next_if(|&it| it == number).is_none() {
                script.calls.push(Call {
                    enter: call.enter,
                    leave: call.leave,
                    mpi: call.enter - call.work,
                    number,
                    node: call.node,
                });
            }
        }
        (records.kept.iter()).for_each(|kept| _ = script.kept.push(kept));
        (records.collectives.iter()).for_each(|own| _ = script.collectives.push(own));
    }

    /// Closes what the location left open. Teams and messages are yet to be connected.
    pub(crate) fn finish(mut self, thread: &Thread) -> Script {
        self.write_out(&thread.tree);
        if thread.records.has_mpi_calls() {
            self.copy_calls(thread);
        }
        self.add_calls(self.script.calls.len(), true);
        while !self.teams.is_empty() {
            self.end_team();
        }
        self.script.padding = self.finish.map(|finish| self.now - finish);
        self.now = self.finish.unwrap_or(self.now);
        self.add_meeting(StopKind::Alone, self.now, NONE, 0);
        self.script.first = self.first.unwrap_or(0);
        self.script.paths = thread.severities.paths.clone();
        self.script.park();
        self.script
    }
}
