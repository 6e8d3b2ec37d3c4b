//! Cuts a thread's useful time into bursts.
//!
//! A burst ends at a runtime call, at the edge of a parallel region and at a task switch. The
//! program's own functions do not end it.

use std::ops::Range;

use cube_io::RegionClass;

use super::Recorder;
use super::naming::{CALLERS, Edge, LocalSite};
use crate::Options;
use crate::observe::ByNode;
use crate::scan::{Kind, NodeId, Observer, Transition};
use crate::source::{Event, Layout, Ticks};
use crate::store::{NONE, Store};

pub(crate) struct BurstObserver<'a> {
    recorder: Recorder<'a>,
    drops_measurement_off: bool,
    is_useful: ByNode<bool>,
    /// The end of the open burst's latest useful time.
    end: Ticks,
    /// From a fork to its parallel region, time is the runtime's but counts are still the burst's.
    is_forking: bool,
    /// The open burst's time by call path, and the paths that have some.
    times: Vec<Ticks>,
    touched: Vec<NodeId>,
    first_call: NodeId,
    opening: Edge,
    /// The callers that were announced for the next call.
    callers: [u32; CALLERS],
}

impl Observer for BurstObserver<'_> {
    #[inline]
    fn observe(&mut self, step: &Transition) {
        let layout = self.recorder.layout;
        self.is_useful.update(step, |node, region| {
            region.is_some_and(|region| match layout.region(region).class() {
                _ if self.drops_measurement_off && region == layout.measurement_off => false,
                // The scanner knows whether a name such as `MPI_Setup` is the program's own.
                RegionClass::Mpi(_) => !matches!(step.tree[node].kind, Kind::Mpi(_)),
                class => class.is_useful(),
            })
        });
        let is_useful = self.is_useful.get(step.during);
        if is_useful && step.from < step.to && !self.is_forking {
            self.add_time(step.during, step.from..step.to);
        }
        self.recorder.watch(step);
        match step.event {
            Event::Enter(_) => {
                if !self.is_useful.get(step.after) || step.tree[step.after].kind == Kind::Parallel {
                    self.cut(step.after);
                } else if self.first_call == NONE {
                    self.first_call = step.after;
                }
            }
            Event::Leave(_) if step.tree[step.during].kind == Kind::Parallel => {
                self.cut(step.during)
            }
            Event::Leave(_) if is_useful && !self.is_useful.get(step.after) => self.cut(step.after),
            Event::Leave(_) if !is_useful && self.opening.node != step.during => {
                self.opening = Edge::at(step.during);
            }
            Event::Counter { counter, bits } => {
                (self.recorder).read(counter, bits, step.to, is_useful && step.is_in_window);
            }
            Event::Caller(region) => {
                if let Some(free) = self.callers.iter_mut().find(|caller| **caller == NONE) {
                    *free = region.0;
                }
            }
            Event::Fork => self.is_forking = true,
            Event::Join => self.forget_time(),
            Event::TaskSwitch(_) | Event::TaskComplete | Event::Measurement(_) => {
                self.cut(step.during)
            }
            Event::TeamBegin(_) if !self.is_forking => self.cut(step.during),
            _ => {}
        }
    }
}

impl<'a> BurstObserver<'a> {
    pub fn new(layout: &'a Layout, with_samples: bool, options: &Options, store: &Store) -> Self {
        Self {
            recorder: Recorder::new(layout, with_samples, store),
            drops_measurement_off: options.measurement_on_only,
            is_useful: ByNode::default(),
            end: 0,
            is_forking: false,
            times: Vec::new(),
            touched: Vec::new(),
            first_call: NONE,
            opening: Edge::NONE,
            callers: [NONE; CALLERS],
        }
    }

    /// Whether calls of the program's own functions would only make the open burst longer.
    pub fn only_adds_time_from(&self, now: Ticks) -> bool {
        let is_open = self.recorder.begin.is_some() && self.end == now;
        is_open && self.first_call != NONE && !self.is_forking
    }

    /// Takes a step in such a stretch, whose time will come through [`add_time`](Self::add_time).
    #[inline(always)]
    pub fn pass(&mut self, step: &Transition) {
        self.recorder.watch(step);
        if let Event::Counter { counter, bits } = step.event {
            (self.recorder).read(counter, bits, step.to, step.is_in_window);
        }
    }

    /// Takes useful time, which must not be empty.
    #[inline(always)]
    pub fn add_time(&mut self, node: NodeId, time: Range<Ticks>) {
        if self.recorder.begin.is_some() && self.end != time.start {
            self.cut(NONE);
        }
        self.recorder.begin.get_or_insert(time.start);
        self.end = time.end;
        let index = node as usize;
        if self.times.len() <= index {
            self.times.resize(index + 1, 0);
        }
        if self.times[index] == 0 {
            self.touched.push(node);
        }
        self.times[index] += time.end - time.start;
    }

    pub fn finish(mut self) -> Recorder<'a> {
        self.cut(NONE);
        self.recorder
    }

    /// The time from a parallel region to its join is the runtime's.
    fn forget_time(&mut self) {
        self.recorder.begin = None;
        self.touched
            .drain(..)
            .for_each(|node| self.times[node as usize] = 0);
    }

    /// Ends the open burst at the call or construct `node`.
    fn cut(&mut self, node: NodeId) {
        let closing = Edge {
            node,
            callers: std::mem::replace(&mut self.callers, [NONE; CALLERS]),
        };
        if let Some(begin) = self.recorder.begin {
            let time = |node: &&NodeId| self.times[**node as usize];
            let site = LocalSite {
                within: *self.touched.iter().max_by_key(time).unwrap_or(&NONE),
                first_call: self.first_call,
                edges: [self.opening, closing],
            };
            self.recorder.close(begin, self.end, site);
            self.forget_time();
        } else {
            self.recorder.discard();
        }
        (self.opening, self.first_call, self.is_forking) = (closing, NONE, false);
    }
}
