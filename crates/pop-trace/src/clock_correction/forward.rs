//! The forward pass of the controlled logical clock: in causal order, a receive that comes before
//! its send jumps to it, and the events after it follow.
//!
//! ```text
//! sender     ----------S------------
//! receiver   -----R---x----        before
//!            ----------R---x----   after
//! ```

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::points::{Point, PointKind, Points};
use crate::source::{CommId, Communicator, Layout, ProcessId, Ticks};
use crate::store::NONE;
use crate::waits::plan::Gathering;

/// Points that a process passes in one turn. Its sends pile up until the receivers have theirs.
const POINTS_PER_TURN: usize = 256;

/// A process, and a point there.
type Place = (usize, u32);

#[derive(Clone, Copy, Debug, Default)]
struct Clock {
    next: u32,
    /// The shift that it falls back to.
    offset: Ticks,
    /// The time and the shift of its latest jump.
    jump: (Ticks, Ticks),
    is_blocked: bool,
    /// Whether it goes on without what it waits for.
    is_forced: bool,
}

#[derive(Debug)]
enum Message {
    Sent(Ticks, Place),
    AwaitedBy(usize),
}

#[derive(Debug, Default)]
struct Collective {
    gathering: Gathering,
    /// By place: when those had begun that the member needs.
    ready: Vec<Option<Ticks>>,
    begins: Vec<Place>,
    ended: usize,
    earliest_end: Option<Ticks>,
}

pub(super) struct Clocks<'a> {
    points: &'a mut [Points],
    layout: &'a Layout,
    slope: f64,
    latency: Ticks,
    clocks: Vec<Clock>,
    runnable: BinaryHeap<Reverse<(Ticks, usize)>>,
    messages: FxHashMap<[u32; 2], Message>,
    collectives: FxHashMap<[u32; 2], Collective>,
    has_jumped: bool,
}

impl<'a> Clocks<'a> {
    /// Sets the shift and the limit of every point. A process starts with its offset, and after a
    /// jump it returns to that at `slope`. A message to another process takes at least `latency`.
    /// Returns whether any clock jumped.
    pub fn run(
        points: &'a mut [Points],
        layout: &'a Layout,
        offsets: &[Ticks],
        slope: f64,
        latency: Ticks,
    ) -> bool {
        let clock = |&offset| Clock {
            offset,
            ..Clock::default()
        };
        let mut clocks = Self {
            runnable: (0..points.len()).map(|id| Reverse((0, id))).collect(),
            points,
            layout,
            slope,
            latency,
            clocks: offsets.iter().map(clock).collect(),
            messages: FxHashMap::default(),
            collectives: FxHashMap::default(),
            has_jumped: false,
        };
        let mut unfinished: Vec<_> = (0..offsets.len()).collect();
        while !unfinished.is_empty() {
            while let Some(Reverse((_, id))) = clocks.runnable.pop() {
                clocks.take_turn(id);
            }
            // No clocks can satisfy a circle. The analysis reports the violations that remain.
            unfinished.retain(|&id| clocks.clocks[id].is_blocked);
            for &id in &unfinished {
                clocks.clocks[id].is_forced = true;
                clocks.wake(id, 0);
            }
        }
        clocks.has_jumped
    }

    fn wake(&mut self, id: usize, time: Ticks) {
        if std::mem::take(&mut self.clocks[id].is_blocked) {
            self.runnable.push(Reverse((time, id)));
        }
    }

    fn take_turn(&mut self, id: usize) {
        let mut now = 0;
        for _ in 0..POINTS_PER_TURN {
            let clock = self.clocks[id];
            if clock.next == self.points[id].len() {
                return;
            }
            let point = self.points[id].get(clock.next);
            let fall = ((point.time - clock.jump.0) as f64 * self.slope) as Ticks;
            let shift = clock.jump.1.saturating_sub(fall).max(clock.offset);
            let own = point.time.saturating_add(shift);
            self.points[id].get_mut(clock.next).limit = Ticks::MAX;
            let Some(time) = self.pass((id, clock.next), &point, own) else {
                self.clocks[id].is_blocked = true;
                return;
            };
            now = time;
            self.points[id].get_mut(clock.next).shift = now - point.time;
            let clock = &mut self.clocks[id];
            (clock.next, clock.is_forced) = (clock.next + 1, false);
            if now > own {
                (clock.jump, self.has_jumped) = ((point.time, now - point.time), true);
            }
        }
        self.runnable.push(Reverse((now, id)));
    }

    /// The corrected time of a point, unless it must wait for others'.
    fn pass(&mut self, place: Place, point: &Point, own: Ticks) -> Option<Ticks> {
        let id = place.0;
        match point.kind() {
            PointKind::Send => {
                let sent = Message::Sent(own, place);
                if let Some(Message::AwaitedBy(receiver)) = self.messages.insert(point.key, sent) {
                    self.wake(receiver, own);
                }
                Some(own)
            }
            PointKind::Receive => match self.messages.remove(&point.key) {
                Some(Message::Sent(time, (sender, send))) => {
                    let time = time.saturating_add(if sender == id { 0 } else { self.latency });
                    self.points[sender].get_mut(send).limit = own.max(time);
                    Some(own.max(time))
                }
                _ if self.clocks[id].is_forced => Some(own),
                _ => {
                    self.messages.insert(point.key, Message::AwaitedBy(id));
                    None
                }
            },
            kind => {
                let comm = self.layout.comm(CommId(point.key[0]));
                let member = comm.and_then(|comm| comm.place_of(ProcessId(id as u32)));
                match (kind, comm.zip(member)) {
                    (PointKind::Begin, Some(member)) => self.begin(place, member, point, own),
                    (_, Some(member)) => return self.end(id, member, point, own),
                    _ => {}
                }
                Some(own)
            }
        }
    }

    fn begin(&mut self, place: Place, member: (&Communicator, u32), point: &Point, own: Ticks) {
        let (Some((rule, waits)), (comm, member)) = (point.rule(), member) else {
            return;
        };
        let collective = self.collectives.entry(point.key).or_default();
        if collective.begins.is_empty() {
            collective.gathering.reset(comm.members().len());
            collective.ready.resize(comm.members().len(), None);
        }
        collective.begins.push(place);
        let (mut released, arrival) = (Vec::new(), (own, if waits { 0 } else { NONE }));
        (collective.gathering).arrive(comm, rule, member, arrival, |member, _, time| {
            collective.ready[member] = Some(time);
            released.push((comm.members()[member].0 as usize, time));
        });
        (released.into_iter()).for_each(|(id, time)| self.wake(id, time));
    }

    fn end(
        &mut self,
        id: usize,
        (comm, member): (&Communicator, u32),
        point: &Point,
        mut own: Ticks,
    ) -> Option<Ticks> {
        let Some(((_, waits), collective)) = point.rule().zip(self.collectives.get_mut(&point.key))
        else {
            return Some(own);
        };
        if waits {
            let forced = self.clocks[id].is_forced.then_some(own);
            own = own.max(collective.ready[member as usize].or(forced)?);
            collective.earliest_end = Some(collective.earliest_end.map_or(own, |it| it.min(own)));
        }
        collective.ended += 1;
        if collective.ended == comm.members().len() {
            let limit = collective.earliest_end.unwrap_or(Ticks::MAX);
            for &(id, begin) in &collective.begins {
                self.points[id].get_mut(begin).limit = limit;
            }
            self.collectives.remove(&point.key);
        }
        Some(own)
    }
}
