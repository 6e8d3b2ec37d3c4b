//! The scanner's way through a [`Lane`], which takes plain functions and ordinary MPI calls.
//!
//! A lane lies inside the window, and before whatever else would need the clock's attention.

use super::kind::{Kind, MpiCall};
use super::messages::Site;
use super::records::Records;
use super::scanner::Scanner;
use super::shortcuts::Shortcuts;
use super::timeline::Timeline;
use super::tree::{Node, NodeId};
use crate::source::{Lane, RegionId, RegionKey, Ticks};

/// The open function, whose time is booked only when another is opened.
struct Frame {
    node: NodeId,
    /// When its unbooked time would have begun if its callees had taken none.
    since: Ticks,
}

/// An MPI call that has just been entered.
struct Entered {
    node: NodeId,
    kind: MpiCall,
    key: RegionKey,
}

/// A timeline, or none, as a type, so that each has code of its own.
trait MaybeTimeline {
    fn get(&mut self) -> Option<&mut Timeline>;

    #[inline(always)]
    fn add(&mut self, node: NodeId, ticks: Ticks, records: &mut Records) {
        if let Some(timeline) = self.get() {
            timeline.add(node, ticks, records);
        }
    }
}

impl MaybeTimeline for () {
    #[inline(always)]
    fn get(&mut self) -> Option<&mut Timeline> {
        None
    }
}

impl MaybeTimeline for Timeline {
    #[inline(always)]
    fn get(&mut self) -> Option<&mut Timeline> {
        Some(self)
    }
}

impl Scanner<'_> {
    #[inline(always)]
    pub fn race<L: Lane>(&mut self, mut lane: L) -> L {
        let (now, alarm) = (self.clock.now, self.clock.alarm);
        let is_in_step = self.timeline.as_ref().is_none_or(|it| it.since == now);
        if !is_in_step || self.mpi.call_entered().is_some() || !(now..=alarm).contains(&lane.time())
        {
            return lane;
        }
        lane.end_after(alarm);
        let mut shortcuts = self.shortcuts.take().unwrap_or_default();
        if let Some(mut timeline) = self.timeline.take() {
            lane = self.race_with(lane, &mut shortcuts, &mut timeline);
            timeline.since = self.mpi.call_entered().unwrap_or(self.clock.now);
            self.timeline = Some(timeline);
        } else {
            lane = self.race_with(lane, &mut shortcuts, &mut ());
        }
        self.shortcuts = Some(shortcuts);
        lane
    }

    #[inline(never)]
    fn race_with<L: Lane>(
        &mut self,
        lane: L,
        shortcuts: &mut Shortcuts,
        timeline: &mut impl MaybeTimeline,
    ) -> L {
        // A copy of its own can stay in registers.
        let mut lane = lane;
        let mut frame = Frame {
            node: self.current,
            since: self.clock.now,
        };
        while lane.advance() {
            let (nodes, records) = (&mut self.thread.tree.nodes[..], &mut self.thread.records);
            let now = lane.time();
            let entered = lane.take_enter(
                #[inline(always)]
                |key| {
                    let child = shortcuts.child(frame.node, key)?;
                    nodes[child as usize]
                        .kind
                        .is_ordinary()
                        .then_some((key, child))
                },
            );
            let Some((key, child)) = entered else {
                let &Node {
                    kind, key, parent, ..
                } = &nodes[frame.node as usize];
                if kind.is_plain() && lane.take_leave(key) {
                    self.clock.now = now;
                    frame.turn_to(parent, now, nodes, timeline, records);
                } else if !self.learn_child(frame.node, lane.entered_region(), shortcuts) {
                    break;
                }
                continue;
            };
            let node = &mut nodes[child as usize];
            node.visits += 1;
            self.clock.now = now;
            if let Kind::Mpi(kind) = node.kind {
                let call = Entered {
                    node: child,
                    kind,
                    key,
                };
                if self.race_through_call(call, &mut frame, &mut lane, timeline) {
                    continue;
                }
                break;
            }
            if !(lane.advance() && lane.take_leave(key)) {
                node.entered = now;
                frame.turn_to(child, now, nodes, timeline, records);
                continue;
            }
            frame.add_callee(node, lane.time() - now);
            timeline.add(child, lane.time() - now, records);
            lane.take_leaves(
                #[inline(always)]
                |key, ticks| {
                    let Some(child) = shortcuts.child(frame.node, key) else {
                        return false;
                    };
                    let Some(node) = nodes
                        .get_mut(child as usize)
                        .filter(|it| it.kind.is_plain())
                    else {
                        return false;
                    };
                    node.visits += 1;
                    frame.add_callee(node, ticks);
                    timeline.add(child, ticks, records);
                    true
                },
            );
            self.clock.now = lane.time();
        }
        if self.mpi.call_entered().is_none() {
            self.current = frame.node;
            frame.turn_to(
                frame.node,
                self.clock.now,
                &mut self.thread.tree.nodes,
                timeline,
                &mut self.thread.records,
            );
        }
        lane
    }

    /// Returns whether the call has ended, and no pause is due.
    #[inline(always)]
    fn race_through_call(
        &mut self,
        Entered { node, kind, key }: Entered,
        frame: &mut Frame,
        lane: &mut impl Lane,
        timeline: &mut impl MaybeTimeline,
    ) -> bool {
        let entered = self.clock.now;
        self.current = node;
        // Its record is made at the end, when all of it is known.
        let (call, mut has_record) = (self.thread.records.calls.len(), false);
        let has_ended = loop {
            if !lane.advance() {
                break false;
            }
            let now = lane.time();
            if lane.take_leave(key) {
                self.clock.now = now;
                break true;
            }
            let is_taken = lane.take_mpi(
                #[inline(always)]
                |event| {
                    self.clock.now = now;
                    self.mpi_event(
                        event,
                        now,
                        1,
                        #[inline(always)]
                        |_| {
                            has_record = true;
                            Site {
                                call,
                                node,
                                entered,
                            }
                        },
                    );
                },
            );
            if !is_taken {
                break false;
            }
        };
        if timeline.get().is_some() || !has_ended {
            frame.turn_to(
                frame.node,
                entered,
                &mut self.thread.tree.nodes,
                timeline,
                &mut self.thread.records,
            );
        }
        let length = self.clock.now - entered;
        let ticks = if has_ended { length } else { 0 };
        if has_record {
            (timeline.get().into_iter()).for_each(
                #[inline(always)]
                |it| it.cut(node, ticks, &mut self.thread.records),
            );
            self.push_call(node, entered, entered.saturating_sub(self.mpi.time));
        } else {
            timeline.add(node, ticks, &mut self.thread.records);
        }
        if !has_ended {
            self.resume_call(kind, entered, has_record.then_some(call));
            return false;
        }
        frame.add_callee(&mut self.thread.tree[node], length);
        self.mpi.time += length;
        call + 1 < self.pause_at || !self.wants_pause()
    }

    /// Makes a shortcut for an enter, unless there is one.
    #[cold]
    fn learn_child(
        &mut self,
        parent: NodeId,
        enter: Option<(RegionKey, RegionId)>,
        shortcuts: &mut Shortcuts,
    ) -> bool {
        let Some((key, region)) = enter.filter(|it| shortcuts.child(parent, it.0).is_none()) else {
            return false;
        };
        let child = self.thread.tree.child(parent, region, self.layout);
        self.thread.tree[child].key = key;
        shortcuts.set(parent, key, child);
        true
    }
}

impl Frame {
    /// Books a visit that has ended, and had no callees itself.
    #[inline(always)]
    fn add_callee(&mut self, node: &mut Node, ticks: Ticks) {
        node.time = node.time.wrapping_add(ticks);
        self.since += ticks;
    }

    /// Books the time up to `now`, from when on another function is open.
    #[inline(always)]
    fn turn_to(
        &mut self,
        next: NodeId,
        now: Ticks,
        nodes: &mut [Node],
        timeline: &mut impl MaybeTimeline,
        records: &mut Records,
    ) {
        let (node, ticks) = (&mut nodes[self.node as usize], now - self.since);
        node.time = node.time.wrapping_add(ticks);
        timeline.add(self.node, ticks, records);
        (self.node, self.since) = (next, now);
    }
}
