//! Cleans one location's events and cuts them to the window.

use std::ops::RangeInclusive;

use compile_once::vec_of;
use rustc_hash::{FxHashMap, FxHashSet};

use super::recorded::{Recorded, Stored};
use super::{DeviceCopy, Exchange, Track, What};
use crate::convert::pairing::{Channel, Part, RECEIVER, SENDER};
use crate::source::{Collective, Ending, Event, EventSink, Message, RegionId, TaskId, Ticks};

/// How far up the stack a leave looks for its enter, so that bad input cannot make this quadratic.
const SEARCHED_FRAMES: usize = 1000;

/// The regions that stand for events which are not regions.
#[derive(Clone, Copy)]
pub(super) struct Artificial {
    pub flush: RegionId,
    pub measurement_off: RegionId,
}

pub(super) struct Recorder {
    pub track: Track,
    /// For each of the track's exchanges.
    pub parts: Vec<Part>,
    pub regions: FxHashSet<RegionId>,
    pub counters: FxHashSet<u32>,
    pub repairs: u64,
    pub samples: u64,
    pub is_damaged: bool,
    process: u32,
    artificial: Artificial,
    window: RangeInclusive<Ticks>,
    phase: Phase,
    now: Ticks,
    /// Open regions, with the times of their enters.
    stack: Vec<(RegionId, Ticks)>,
    /// The explicit task that runs, and the depth at which its regions start.
    task: Option<(TaskId, usize)>,
    suspended: FxHashMap<TaskId, Vec<RegionId>>,
    /// A flush waits until the events of its own instant have passed.
    flush_until: Option<Ticks>,
    /// Started receives: their order, and the end of the call that posted them.
    posts: FxHashMap<u64, ((Ticks, u64), Ticks)>,
    just_posted: Vec<u64>,
    /// Started collectives, by request; `None` is the blocking one.
    pending: FxHashMap<Option<u64>, u32>,
    /// The id and the index of each copy that has begun.
    open_copies: Vec<(u64, u32)>,
    serial: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Before,
    Inside,
    After,
}

impl EventSink for Recorder {
    fn event(&mut self, time: Ticks, event: Event) {
        self.advance(time);
        match event {
            Event::Enter(region) => self.enter(region),
            Event::Leave(region) => self.leave(region),
            Event::Measurement(on) => {
                let off = self.artificial.measurement_off;
                match (on, self.stack.last().is_some_and(|frame| frame.0 == off)) {
                    (true, true) => self.leave(off),
                    (false, false) => self.enter(off),
                    _ => {}
                }
            }
            Event::Flush { stop } => self.flush_until = Some(stop),
            Event::TaskSwitch(task) => self.switch_task(task),
            Event::TaskComplete => _ = self.stop_task(),
            Event::Counter { counter, bits } => {
                self.counters.insert(counter.0);
                self.put(Recorded::Counter(counter, bits));
            }
            Event::CopyBegin {
                id,
                direction,
                bytes,
            } => {
                // Copies that never end must not pile up.
                self.end_copies(|open| open == id);
                if self.open_copies.len() == SEARCHED_FRAMES {
                    self.end_copies(|_| true);
                }
                let index = self.track.copies.len() as u32;
                self.track.copies.push(DeviceCopy { direction, bytes });
                self.open_copies.push((id, index));
                self.put(Recorded::BeginCopy(index));
            }
            Event::CopyEnd { id } => self.end_copies(|open| open == id),
            Event::Fork => self.put(Recorded::Fork),
            Event::Join => self.put(Recorded::Join),
            Event::Finish => self.put(Recorded::Finish),
            Event::Sample { .. } => self.samples += 1,
            other => self.communicate(other),
        }
    }

    fn end(&mut self, ending: Ending) {
        self.advance(self.flush_until.unwrap_or(0).max(self.now));
        self.is_damaged = ending.missing || ending.truncated;
        self.repairs += self.stack.len() as u64;
        self.end_copies(|_| true);
        self.unwind(0);
        self.track.steps.park();
    }
}

impl Recorder {
    pub fn new(
        track: Track,
        process: u32,
        window: RangeInclusive<Ticks>,
        artificial: Artificial,
    ) -> Self {
        Self {
            track,
            parts: Vec::new(),
            regions: FxHashSet::default(),
            counters: FxHashSet::default(),
            repairs: 0,
            samples: 0,
            is_damaged: false,
            process,
            artificial,
            window,
            phase: Phase::Before,
            now: 0,
            stack: Vec::new(),
            task: None,
            suspended: FxHashMap::default(),
            flush_until: None,
            posts: FxHashMap::default(),
            just_posted: Vec::new(),
            pending: FxHashMap::default(),
            open_copies: Vec::new(),
            serial: 0,
        }
    }

    fn put(&mut self, step: Recorded) {
        if self.phase == Phase::Inside {
            if let Recorded::Enter(region) = step {
                self.regions.insert(region);
            }
            self.track.span = Some((self.track.span.map_or(self.now, |span| span.0), self.now));
            self.track.steps.push(Stored::new(self.now, step));
        }
    }

    fn advance(&mut self, time: Ticks) {
        self.repairs += u64::from(time < self.now);
        if time <= self.now && self.phase != Phase::Before {
            return;
        }
        if let Some(stop) = self.flush_until.take_if(|_| time > self.now) {
            self.enter(self.artificial.flush);
            self.advance(stop.clamp(self.now, time));
            self.leave(self.artificial.flush);
        }
        if self.phase == Phase::Before && time >= *self.window.start() {
            (self.phase, self.now) = (Phase::Inside, *self.window.start());
            (0..self.stack.len()).for_each(|depth| self.put(Recorded::Enter(self.stack[depth].0)));
            (0..self.open_copies.len())
                .for_each(|it| self.put(Recorded::BeginCopy(self.open_copies[it].1)));
        }
        if self.phase == Phase::Inside && time > *self.window.end() {
            self.now = *self.window.end();
            self.end_copies(|_| true);
            (0..self.stack.len())
                .rev()
                .for_each(|depth| self.put(Recorded::Leave(self.stack[depth].0)));
            self.phase = Phase::After;
        }
        self.now = self.now.max(time);
    }

    fn enter(&mut self, region: RegionId) {
        self.stack.push((region, self.now));
        self.put(Recorded::Enter(region));
    }

    fn leave(&mut self, region: RegionId) {
        for request in self.just_posted.drain(..) {
            if let Some(post) = self.posts.get_mut(&request) {
                post.1 = self.now;
            }
        }
        let base = self.task.map_or(0, |task| task.1);
        let mut recent = self.stack[base..].iter().rev().take(SEARCHED_FRAMES);
        let above = recent.position(|frame| frame.0 == region);
        self.repairs += u64::from(above != Some(0));
        if let Some(above) = above {
            self.unwind(self.stack.len() - above - 1);
        }
    }

    fn unwind(&mut self, depth: usize) {
        while self.stack.len() > depth {
            let (region, _) = self.stack.pop().expect("the stack is deeper");
            self.put(Recorded::Leave(region));
        }
    }

    fn end_copies(&mut self, is_meant: impl Fn(u64) -> bool) {
        while let Some(place) = self.open_copies.iter().rposition(|open| is_meant(open.0)) {
            let (_, index) = self.open_copies.remove(place);
            self.put(Recorded::EndCopy(index));
        }
    }

    /// Leaves the running task's regions and returns them.
    fn stop_task(&mut self) -> Option<(TaskId, Vec<RegionId>)> {
        let (task, base) = self.task.take()?;
        let regions = vec_of(self.stack[base..].iter().map(|frame| frame.0));
        self.unwind(base);
        Some((task, regions))
    }

    fn switch_task(&mut self, next: TaskId) {
        let stopped = self.stop_task();
        self.suspended.extend(stopped);
        if next.generation > 0 {
            self.task = Some((next, self.stack.len()));
            let regions = self.suspended.remove(&next).unwrap_or_default();
            regions.into_iter().for_each(|region| self.enter(region));
        }
    }

    fn order(&mut self) -> (Ticks, u64) {
        self.serial += 1;
        (self.now, self.serial)
    }

    fn add(&mut self, what: What, posted: Ticks, part: Part) -> u32 {
        self.parts.push(part);
        self.track.exchanges.push(Exchange {
            what,
            posted,
            time: self.now,
            partner: None,
        });
        self.parts.len() as u32 - 1
    }

    fn add_message(&mut self, message: Message, side: u64) -> u32 {
        let post = message.request.filter(|_| side == RECEIVER);
        let post = post.and_then(|request| self.posts.remove(&request));
        let entered = self.stack.last().map_or(self.now, |frame| frame.1);
        let (order, posted) = post.unwrap_or_else(|| (self.order(), entered));
        let ends = [self.process, message.peer.0];
        let part = Part {
            channel: Channel::of_message(side, ends, message.comm.0, message.tag),
            side,
            order,
            is_inside: self.phase == Phase::Inside,
        };
        let posted = posted.max(*self.window.start());
        self.add(What::Message(message), posted, part)
    }

    fn begin_collective(&mut self, request: Option<u64>) {
        let part = Part {
            channel: Channel::Collectives { comm: u32::MAX },
            side: self.process.into(),
            order: self.order(),
            is_inside: false,
        };
        let index = self.add(What::Unfinished, self.now, part);
        self.pending.insert(request, index);
        self.put(Recorded::BeginCollective(index));
    }

    fn end_collective(&mut self, request: Option<u64>, collective: Collective) {
        if !self.pending.contains_key(&request) {
            self.begin_collective(request);
        }
        let index = self.pending.remove(&request).expect("it has begun");
        let part = &mut self.parts[index as usize];
        part.channel = Channel::Collectives {
            comm: collective.comm.0,
        };
        part.is_inside = self.phase == Phase::Inside && self.window.contains(&part.order.0);
        self.track.exchanges[index as usize].what = What::Collective(collective, request);
        self.put(Recorded::EndCollective(index));
    }

    fn communicate(&mut self, event: Event) {
        match event {
            Event::Send(message) => {
                let index = self.add_message(message, SENDER);
                self.put(Recorded::Send(index));
            }
            Event::Receive(message) => {
                let index = self.add_message(message, RECEIVER);
                self.put(Recorded::Receive(index));
            }
            Event::PostReceive { request } => {
                let post = (self.order(), self.now);
                self.posts.insert(request, post);
                self.just_posted.push(request);
                self.put(Recorded::Post(request));
            }
            Event::SendComplete { request } => self.put(Recorded::CompleteSend(request)),
            Event::CollectiveBegin => self.begin_collective(None),
            Event::CollectiveEnd(collective) => self.end_collective(None, collective),
            Event::PostCollective { request } => self.begin_collective(Some(request)),
            Event::CompleteCollective {
                request,
                collective,
            } => self.end_collective(Some(request), collective),
            _ => {}
        }
    }
}
