//! The forward pass of the controlled logical clock: in causal order, a receive that comes before
//! its send jumps to it, and the events after it follow.
//!
//! ```text
//! sender     ----------S------------
//! receiver   -----R---x----        before
//!            ----------R---x----   after
//! ```
//!
//! A point's new time depends only on those that it waits for, so the order of turns has no effect.

use std::collections::VecDeque;

use compile_once::vec_of;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::backward::{Backward, share};
use super::collectives::coordinator_of;
use super::point::{Point, PointKind};
use super::points::Points;
use crate::Result;
use crate::exchange::Exchange;
use crate::source::{CommId, Layout, ProcessId, Ticks};
use crate::store::{Log, NONE, Pending};
use crate::waits::plan::{Gathering, Rule};

/// The share of its pace that a clock gives up after a jump, until it is back on time.
const SLOPE: f64 = 1e-5;
/// Points that the slowest process passes in one step. Its sends pile up until the receivers have
/// theirs.
const STEP: u32 = 256;

/// What a pass is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Aim {
    /// Clocks keep their jumps, and a message to another process takes at least `latency`.
    Offsets { latency: Ticks },
    /// Likewise without a latency, but only until each clock has its [`early`](Clock::early) shift.
    EarlyOffsets,
    /// Clocks return to their offsets, and jumps are spread backwards.
    Amortisation,
}

/// That of one process.
#[derive(Debug, Default)]
pub(super) struct Clock {
    next: u32,
    /// The shift that it falls back to.
    offset: Ticks,
    /// The time and the shift of its latest jump.
    jump: (Ticks, Ticks),
    pub has_jumped: bool,
    /// Its shift after a sixteenth of its points. Drift has not come far by then, but the offsets
    /// have shown.
    pub early: Ticks,
    /// The points up to there.
    early_points: u32,
    is_blocked: bool,
    /// Whether it goes on without what it waits for.
    is_forced: bool,
    /// For its receives: when the send was, and which point of the sender.
    sent: Pending<(Ticks, u32)>,
    /// For its collectives: when those had begun that it needs.
    ready: FxHashMap<[u32; 2], Ticks>,
    pub backward: Option<Backward>,
}

impl Clock {
    /// Its shift after a pass in search of offsets.
    pub fn shift(&self) -> Ticks {
        self.jump.1.max(self.offset)
    }

    #[inline(always)]
    fn read(&self, time: Ticks, slope: f64) -> Ticks {
        let fall = match self.has_jumped {
            true => share(time - self.jump.0, slope),
            false => 0,
        };
        time.saturating_add(self.jump.1.saturating_sub(fall).max(self.offset))
    }

    /// Passes a point that it reads as `time`, and returns its index.
    #[inline(always)]
    fn advance(&mut self, point: &Point, time: Ticks, moved: Ticks, is_awaited: bool) -> u32 {
        let shift = moved - point.time;
        if moved > time {
            (self.jump, self.has_jumped) = ((point.time, shift), true);
        }
        if let Some(backward) = &mut self.backward {
            backward.push(point.time, shift, is_awaited);
        }
        (self.next, self.is_forced) = (self.next + 1, false);
        if self.next == self.early_points {
            self.early = shift;
        }
        self.next - 1
    }
}

/// What one process tells another.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Note {
    /// A message, with the time and the index of its send.
    Sent(u64, Ticks, u32),
    /// The index of a point, and the latest that it may become.
    Limit(u32, Ticks),
    /// A collective, and when those had begun that the process needs.
    Ready([u32; 2], Ticks),
    /// To the coordinator of a collective.
    Member(Member),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Member {
    key: [u32; 2],
    process: u32,
    time: Ticks,
    waits: bool,
    /// The point and the code of its rule, unless this is the end.
    begin: Option<(u32, u32)>,
}

#[derive(Debug, Default)]
struct Collective {
    gathering: Gathering,
    /// The process and the point of each begin.
    begins: Vec<(u32, u32)>,
    ended: usize,
    earliest_end: Option<Ticks>,
}

/// How the clocks of a rank stand between two steps.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Standing {
    /// The least time that a clock which can run would come to in a step.
    horizon: Option<Ticks>,
    /// The time and the process of the earliest that is blocked.
    blocked: Option<(Ticks, u32)>,
    lacks_early: bool,
}

struct Pass<'a> {
    layout: &'a Layout,
    slope: f64,
    latency: Ticks,
    /// The process of the first clock.
    first: u32,
    clocks: Vec<Clock>,
    runnable: VecDeque<usize>,
    collectives: FxHashMap<[u32; 2], Collective>,
    /// For the processes of other ranks.
    leaving: Vec<(u32, (u32, Note))>,
}

/// Runs the clocks of this rank's processes, each from its offset.
pub(super) fn run(
    points: &mut Points,
    offsets: &[Ticks],
    aim: Aim,
    layout: &Layout,
    exchange: &Exchange,
) -> Result<Vec<Clock>> {
    let clock = |(&offset, &count): (&Ticks, &u32)| Clock {
        offset,
        early_points: count.min((count / 16).max(4) + 1),
        backward: (aim == Aim::Amortisation).then(|| Backward::new(points.store)),
        ..Clock::default()
    };
    let mut pass = Pass {
        layout,
        slope: if aim == Aim::Amortisation { SLOPE } else { 0.0 },
        latency: match aim {
            Aim::Offsets { latency } => latency,
            _ => 0,
        },
        first: exchange.own_processes().start,
        clocks: vec_of(offsets.iter().zip(&points.counts).map(clock)),
        runnable: VecDeque::new(),
        collectives: FxHashMap::default(),
        leaving: Vec::new(),
    };
    let mut supply = points.supply()?;
    loop {
        let all = exchange.share(exchange.agree(Ok(pass.standing(supply.logs)))?)?;
        if aim == Aim::EarlyOffsets && !all.iter().any(|it| it.lacks_early) {
            return Ok(pass.clocks);
        } else if let Some(horizon) = all.iter().filter_map(|it| it.horizon).min() {
            pass.step(supply.logs, horizon, exchange)?;
        } else if !supply.read_on(pass.clocks.iter().map(|clock| clock.next))? {
            // No clocks can satisfy a circle. The analysis reports the violations that remain.
            let Some((_, id)) = all.iter().filter_map(|it| it.blocked).min() else {
                return Ok(pass.clocks);
            };
            if let Some(clock) = pass.clocks.get_mut(id.wrapping_sub(pass.first) as usize) {
                (clock.is_forced, clock.is_blocked) = (true, false);
            }
        }
    }
}

impl Pass<'_> {
    fn standing(&mut self, logs: &mut [Log<Point>]) -> Standing {
        let mut standing = Standing::default();
        for ((id, clock), log) in (self.first..).zip(&self.clocks).zip(logs) {
            standing.lacks_early |= clock.next < clock.early_points;
            if clock.next == log.len() {
                continue;
            }
            let ahead = match clock.is_blocked {
                true => 0,
                false => STEP.min(log.len() - 1 - clock.next),
            };
            let time = clock.read(log.at(clock.next + ahead).time, self.slope);
            match clock.is_blocked {
                true => standing.blocked = standing.blocked.into_iter().chain([(time, id)]).min(),
                false => standing.horizon = standing.horizon.into_iter().chain([time]).min(),
            }
        }
        standing
    }

    /// Takes all clocks as far as they get before the horizon.
    fn step(&mut self, logs: &mut [Log<Point>], horizon: Ticks, exchange: &Exchange) -> Result<()> {
        let can_run = |&own: &usize| !self.clocks[own].is_blocked;
        self.runnable.extend((0..self.clocks.len()).filter(can_run));
        loop {
            while let Some(own) = self.runnable.pop_front() {
                self.take_turn(own, &mut logs[own], horizon);
            }
            if exchange.all(self.leaving.is_empty())? {
                break;
            }
            for (to, note) in exchange.scatter(self.leaving.drain(..))? {
                self.tell(to, note);
            }
        }
        (self.clocks.iter_mut().flat_map(|it| &mut it.backward)).for_each(Backward::settle);
        Ok(())
    }

    fn take_turn(&mut self, own: usize, log: &mut Log<Point>, horizon: Ticks) {
        while self.clocks[own].next < log.len() {
            for point in log.piece(self.clocks[own].next..log.len()) {
                let time = self.clocks[own].read(point.time, self.slope);
                if time > horizon {
                    return;
                } else if self.pass(own, point, time).is_none() {
                    self.clocks[own].is_blocked = true;
                    return;
                }
            }
        }
    }

    /// Moves a point to `time`, or to that of those that it needs, unless they are yet to come.
    #[inline(always)]
    fn pass(&mut self, own: usize, point: &Point, time: Ticks) -> Option<()> {
        let (id, [peer, number]) = (self.first + own as u32, point.key);
        // The low bits tell apart senders that have sent equally many.
        let message = |sender: u32| u64::from(sender) << 32 | u64::from(number ^ sender << 1);
        let clock = &mut self.clocks[own];
        match point.kind() {
            PointKind::Send => {
                let index = clock.advance(point, time, time, peer != NONE);
                if peer != NONE {
                    self.tell(peer, Note::Sent(message(id), time, index));
                }
            }
            PointKind::Receive => match clock.sent.remove(message(peer)) {
                Some(&(sent, index)) => {
                    let latency = if peer == id { 0 } else { self.latency };
                    let moved = time.max(sent.saturating_add(latency));
                    clock.advance(point, time, moved, false);
                    if clock.backward.is_some() {
                        self.tell(peer, Note::Limit(index, moved));
                    }
                }
                None if clock.is_forced => _ = clock.advance(point, time, time, false),
                None => return None,
            },
            PointKind::Begin | PointKind::End => self.pass_collective(own, point, time)?,
        }
        Some(())
    }

    #[inline(never)]
    fn pass_collective(&mut self, own: usize, point: &Point, time: Ticks) -> Option<()> {
        let (clock, key) = (&mut self.clocks[own], point.key);
        let Some(((rule, waits), comm)) = point.rule().zip(self.layout.comm(CommId(key[0]))) else {
            clock.advance(point, time, time, false);
            return Some(());
        };
        let is_begin = matches!(point.kind(), PointKind::Begin);
        let moved = match waits && !is_begin {
            true => time.max(clock.ready.remove(&key).or(clock.is_forced.then_some(0))?),
            false => time,
        };
        let index = clock.advance(point, time, moved, is_begin);
        let member = Member {
            key,
            process: self.first + own as u32,
            time: moved,
            waits,
            begin: is_begin.then_some((index, rule.code())),
        };
        self.tell(coordinator_of(comm, key), Note::Member(member));
        Some(())
    }

    #[inline(always)]
    fn tell(&mut self, to: u32, note: Note) {
        let own = to.wrapping_sub(self.first) as usize;
        let Some(clock) = self.clocks.get_mut(own) else {
            return self.leaving.push((to, (to, note)));
        };
        match note {
            Note::Sent(message, time, index) => *clock.sent.place(message) = (time, index),
            Note::Ready(key, time) => _ = clock.ready.insert(key, time),
            Note::Limit(index, time) => {
                let backward = clock.backward.iter_mut();
                return backward.for_each(|it| it.limit(index, time));
            }
            Note::Member(member) => return self.coordinate(member),
        }
        if std::mem::take(&mut clock.is_blocked) {
            self.runnable.push_back(own);
        }
    }

    #[inline(never)]
    fn coordinate(&mut self, member: Member) {
        let (key, process, time) = (member.key, member.process, member.time);
        let comm = self.layout.comm(CommId(key[0]));
        let Some((comm, place)) = comm.zip(comm.and_then(|it| it.place_of(ProcessId(process))))
        else {
            return;
        };
        let (collective, members) = (self.collectives.entry(key).or_default(), comm.members());
        if let Some((index, rule)) = member.begin {
            if collective.begins.is_empty() {
                collective.gathering.reset(members.len());
            }
            collective.begins.push((process, index));
            let (mut released, arrival) = (Vec::new(), (time, if member.waits { 0 } else { NONE }));
            let release = |place: usize, _, time| released.push((members[place].0, time));
            (collective.gathering).arrive(comm, Rule::from_code(rule), place, arrival, release);
            return (released.into_iter())
                .for_each(|(to, time)| self.tell(to, Note::Ready(key, time)));
        }
        if member.waits {
            collective.earliest_end = Some(collective.earliest_end.map_or(time, |it| it.min(time)));
        }
        collective.ended += 1;
        if collective.ended == members.len()
            && let Some(collective) = self.collectives.remove(&key)
        {
            let time = collective.earliest_end.unwrap_or(Ticks::MAX);
            for (to, index) in collective.begins {
                self.tell(to, Note::Limit(index, time));
            }
        }
    }
}
