//! Turns the scan's moves through the call tree into visits.

use std::ops::Range;
use std::sync::Arc;

use cube_io::Region;

use super::Observer;
use super::counts::{Counts, Total};
use crate::observe::is_thread;
use crate::scan::{Kind, NodeId, TOP, Transition};
use crate::source::{Event, Layout, LocationId, Ticks};

/// A call path of one location. [`Observed::cnode`](super::Observed::cnode) names it in the profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallPath(NodeId);

impl CallPath {
    /// A small number, to keep sums by call path in a vector.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One call of a function, or one pass through any other region.
///
/// A task's visits end where it is suspended, and go on as new ones. A tight loop of `MPI_Test` is
/// one wait, as in the profile: the last test has all its time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Visit<'a> {
    /// Its name, its file and lines, and its [class](Region::class).
    pub region: &'a Region,
    /// Its call path.
    pub path: CallPath,
    /// How many visits of this location are open around it.
    pub depth: u32,
    /// From its enter to its leave.
    pub ticks: Range<u64>,
    /// The part of that which no visit inside it takes.
    pub own_ticks: u64,
    /// `false` if it was entered earlier: before the window, or before its task was suspended.
    pub is_entered: bool,
    /// `false` if it goes on: after the window, after the last event, or when its task resumes.
    pub is_left: bool,
    totals: &'a [Total],
    counts: &'a Counts<'a>,
}

impl Visit<'_> {
    /// What each counter counted from the enter to the leave, by name.
    ///
    /// A counter is left out unless it was read at both ends, ran in between, and gave possible
    /// counts. So is a level, such as the memory in use.
    pub fn counts(&self) -> impl Iterator<Item = (&str, f64)> {
        let is_whole = self.is_entered && self.is_left;
        let at_enter = if is_whole { self.totals } else { &[] };
        self.counts.since(at_enter, self.ticks.end)
    }
}

struct Frame {
    node: NodeId,
    enter: Ticks,
    own_ticks: Ticks,
    /// Of the visits inside it.
    depth: u32,
    is_entered: bool,
    /// Whether the running task begins with it.
    is_task_root: bool,
    /// Where its totals start.
    totals: usize,
}

/// The stack of one location.
pub(super) struct OpenVisits<'a> {
    layout: &'a Layout,
    drops_measurement_off: bool,
    /// By node. Anchors and headings have none, and are no visits.
    regions: Vec<Option<(Arc<Region>, Kind)>>,
    frames: Vec<Frame>,
    counts: Counts<'a>,
    /// The counters at the enter of each frame.
    totals: Vec<Total>,
    /// Up to when the own time has been told, and the time of the latest event.
    told: Ticks,
    now: Ticks,
    is_in_window: bool,
}

impl<'a> OpenVisits<'a> {
    pub fn new(layout: &'a Layout, location: LocationId, drops_measurement_off: bool) -> Self {
        Self {
            layout,
            drops_measurement_off,
            regions: Vec::new(),
            frames: Vec::new(),
            counts: Counts::new(layout, is_thread(layout, location)),
            totals: Vec::new(),
            told: 0,
            now: 0,
            is_in_window: false,
        }
    }

    pub fn follow(&mut self, step: &Transition, observer: &mut impl Observer) {
        self.counts.follow(step);
        (self.now, self.is_in_window) = (step.to, step.is_in_window);
        let switches_task = matches!(step.event, Event::TaskSwitch(_) | Event::TaskComplete);
        if step.after == step.during && !switches_task {
            return;
        }
        for node in &step.tree.nodes[self.regions.len()..] {
            let is_off = self.drops_measurement_off && node.region == self.layout.measurement_off;
            let is_visit = !node.kind.is_timeless() && !is_off;
            (self.regions).push(is_visit.then(|| (self.layout.region(node.region), node.kind)));
        }
        self.tell_own_time(observer);
        match step.event {
            Event::Enter(_) => self.open(step, true),
            Event::TaskSwitch(task) => {
                self.stop_task(observer);
                if task.generation > 0 {
                    let root = self.frames.len();
                    self.open(step, false);
                    (self.frames.get_mut(root).into_iter()).for_each(|it| it.is_task_root = true);
                }
            }
            Event::TaskComplete => self.stop_task(observer),
            _ => match self.frames.iter().rposition(|it| it.node == step.after) {
                Some(place) => self.close(place + 1, true, observer),
                None if step.after == TOP || matches!(step.event, Event::Leave(_)) => {
                    self.close(0, true, observer);
                }
                None => self.open(step, true),
            },
        }
    }

    /// Ends the visits that the trace leaves open.
    pub fn finish<O: Observer>(mut self, mut observer: O) -> O {
        self.tell_own_time(&mut observer);
        self.close(0, false, &mut observer);
        observer
    }

    fn tell_own_time(&mut self, observer: &mut impl Observer) {
        let ticks = std::mem::replace(&mut self.told, self.now)..self.now;
        if let Some(frame) = self.frames.last_mut()
            && let Some((region, _)) = &self.regions[frame.node as usize]
            && !ticks.is_empty()
        {
            frame.own_ticks += ticks.end - ticks.start;
            observer.own_time(CallPath(frame.node), region, ticks);
        }
    }

    /// Opens the call path that the step leads to. That is several regions if a task resumes.
    fn open(&mut self, step: &Transition, is_entered: bool) {
        let (first, mut node) = (self.frames.len(), step.after);
        let (caller, mut depth) = (self.frames.last()).map_or((TOP, 0), |it| (it.node, it.depth));
        let totals = self.totals.len();
        loop {
            self.frames.push(Frame {
                node,
                enter: self.now,
                own_ticks: 0,
                depth,
                is_entered: is_entered && self.is_in_window,
                is_task_root: false,
                totals,
            });
            let has_caller = !step.tree[node].kind.is_timeless();
            node = step.tree[node].parent;
            if !has_caller || node == caller {
                break;
            }
        }
        self.frames[first..].reverse();
        for frame in &mut self.frames[first..] {
            depth += u32::from(self.regions[frame.node as usize].is_some());
            frame.depth = depth;
        }
        self.totals.extend(self.counts.totals_at(self.now));
    }

    /// A team inside a task has tasks of its own, so the search ends at a parallel region.
    fn stop_task(&mut self, observer: &mut impl Observer) {
        let ends_search = |frame: &Frame| {
            frame.is_task_root
                || matches!(self.regions[frame.node as usize], Some((_, Kind::Parallel)))
        };
        let place = self.frames.iter().rposition(ends_search);
        if let Some(root) = place.filter(|&place| self.frames[place].is_task_root) {
            self.close(root, false, observer);
        }
    }

    /// Ends all frames but the first `kept`.
    fn close(&mut self, kept: usize, is_left: bool, observer: &mut impl Observer) {
        while self.frames.len() > kept
            && let Some(frame) = self.frames.pop()
        {
            let is_left = is_left && self.is_in_window;
            if let Some((region, _)) = &self.regions[frame.node as usize]
                && (frame.enter < self.now || frame.is_entered || is_left)
            {
                observer.visit(&Visit {
                    region,
                    path: CallPath(frame.node),
                    depth: frame.depth - 1,
                    ticks: frame.enter..self.now,
                    own_ticks: frame.own_ticks,
                    is_entered: frame.is_entered,
                    is_left,
                    totals: &self.totals[frame.totals..],
                    counts: &self.counts,
                });
            }
            self.totals.truncate(frame.totals);
        }
    }
}
