//! The scanner's way through a [`Lane`], which takes plain functions and ordinary MPI calls.
//!
//! A lane lies inside the window, and before whatever else would need the clock's attention.

use super::Thread;
use super::calls::Site;
use super::records::Records;
use super::scanner::Scanner;
use super::shortcuts::{Shortcut, Shortcuts};
use super::timeline::Timeline;
use super::tree::NodeId;
use crate::source::{Lane, RegionId, RegionKey, Ticks};

/// The open function, whose time is booked only when another is opened.
struct Frame {
    node: NodeId,
    /// When its unbooked time would have begun if its callees had taken none.
    since: Ticks,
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
        let is_busy = self.mpi.call_entered().is_some() || self.mpi.unrecorded.is_suspected();
        if !is_in_step || is_busy || !(now..=alarm).contains(&lane.time()) {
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
            let (now, parent, known) = (lane.time(), frame.node, &mut *shortcuts);
            let entered = lane.take_enter(
                #[inline(always)]
                move |key| {
                    let shortcut = known.candidate(parent, key);
                    let is_call = shortcut.is_mpi_call(parent, key);
                    (is_call || shortcut.is_function(parent, key))
                        .then_some((key, is_call, shortcut))
                },
            );
            let Some((key, is_call, shortcut)) = entered else {
                let node = &self.thread.tree[parent];
                if node.kind.is_plain() && lane.take_leave(node.key) {
                    self.clock.now = now;
                    frame.turn_to(node.parent, now, &mut self.thread, timeline);
                } else if !self.learn_child(parent, lane.entered_region(), shortcuts) {
                    break;
                }
                continue;
            };
            shortcut.visits += 1;
            self.clock.now = now;
            if is_call {
                let site = Site {
                    call: self.thread.records.calls.len(),
                    node: shortcut.child,
                    entered: now,
                };
                let (has_ended, has_record) = self.race_through_call(key, site, &mut lane);
                if !has_ended {
                    frame.turn_to(frame.node, now, &mut self.thread, timeline);
                    self.leave_call_open(site, has_record, timeline.get());
                    return lane;
                }
                self.end_raced_call(site, has_record, shortcut, &mut frame, timeline);
                if site.call + 1 >= self.pause_at && self.wants_pause() {
                    break;
                }
            } else if lane.advance() && lane.take_leave(key) {
                frame.add_callee(shortcut, lane.time() - now);
                timeline.add(shortcut.child, lane.time() - now, &mut self.thread.records);
                frame.take_leaves(&mut lane, shortcuts, timeline, &mut self.thread.records);
                self.clock.now = lane.time();
            } else {
                self.thread.tree[shortcut.child].entered = now;
                frame.turn_to(shortcut.child, now, &mut self.thread, timeline);
            }
        }
        self.current = frame.node;
        frame.turn_to(frame.node, self.clock.now, &mut self.thread, timeline);
        lane
    }

    /// Takes the events of an MPI call. Returns whether it has ended, and whether it needs a
    /// record.
    #[inline(always)]
    fn race_through_call(
        &mut self,
        key: RegionKey,
        site: Site,
        lane: &mut impl Lane,
    ) -> (bool, bool) {
        let mut has_record = false;
        while lane.advance() {
            let now = lane.time();
            if lane.take_leave(key) {
                self.clock.now = now;
                return (true, has_record);
            }
            let is_taken = lane.take_mpi(
                #[inline(always)]
                |event| {
                    self.clock.now = now;
                    self.mpi_event(
                        event,
                        now,
                        (site.node, 1),
                        #[inline(always)]
                        |_| {
                            has_record = true;
                            site
                        },
                    );
                },
            );
            if !is_taken {
                break;
            }
        }
        (false, has_record)
    }

    /// A call's record is made at its end, when all of it is known.
    #[inline(always)]
    fn end_raced_call(
        &mut self,
        Site { node, entered, .. }: Site,
        has_record: bool,
        shortcut: &mut Shortcut,
        frame: &mut Frame,
        timeline: &mut impl MaybeTimeline,
    ) {
        let (length, work) = (self.clock.now - entered, self.mpi.work_until(entered));
        if timeline.get().is_some() && frame.since < entered {
            frame.turn_to(frame.node, entered, &mut self.thread, timeline);
        }
        frame.add_callee(shortcut, length);
        self.mpi.time += length;
        if !has_record {
            if length > self.mpi.unrecorded.noticeable {
                self.look_for_records(self.thread.tree.mpi_call(node), node, length, false);
            }
            return timeline.add(node, length, &mut self.thread.records);
        }
        if let Some(timeline) = timeline.get() {
            timeline.cut(node, length, &mut self.thread.records);
        }
        self.push_call(node, entered, work);
    }

    #[cold]
    #[inline(never)]
    fn leave_call_open(&mut self, site: Site, has_record: bool, timeline: Option<&mut Timeline>) {
        if has_record && let Some(timeline) = timeline {
            timeline.cut(site.node, 0, &mut self.thread.records);
        }
        let work = self.mpi.work_until(site.entered);
        let call = has_record.then(|| self.push_call(site.node, site.entered, work));
        self.resume_call(site.node, site.entered, call);
    }

    /// Makes a shortcut for an enter, if it can have one.
    #[cold]
    fn learn_child(
        &mut self,
        parent: NodeId,
        enter: Option<(RegionKey, RegionId)>,
        shortcuts: &mut Shortcuts,
    ) -> bool {
        enter.is_some_and(|(key, region)| {
            let child = self.thread.tree.child(parent, region, self.layout);
            shortcuts.add(key, child, &mut self.thread.tree.nodes)
        })
    }
}

impl Frame {
    /// Books a visit that has ended, and had no callees itself.
    #[inline(always)]
    fn add_callee(&mut self, callee: &mut Shortcut, ticks: Ticks) {
        callee.time += ticks;
        self.since += ticks;
    }

    /// Takes such visits as long as they follow each other.
    #[inline(always)]
    fn take_leaves(
        &mut self,
        lane: &mut impl Lane,
        shortcuts: &mut Shortcuts,
        timeline: &mut impl MaybeTimeline,
        records: &mut Records,
    ) {
        lane.take_leaves(
            #[inline(always)]
            |key, ticks| {
                let callee = shortcuts.candidate(self.node, key);
                let is_known = callee.is_function(self.node, key);
                if is_known {
                    callee.visits += 1;
                    self.add_callee(callee, ticks);
                    timeline.add(callee.child, ticks, records);
                }
                is_known
            },
        );
    }

    /// Books the time up to `now`, from when on another function is open.
    #[inline(always)]
    fn turn_to(
        &mut self,
        next: NodeId,
        now: Ticks,
        thread: &mut Thread,
        timeline: &mut impl MaybeTimeline,
    ) {
        let (node, ticks) = (&mut thread.tree[self.node], now - self.since);
        node.time = node.time.wrapping_add(ticks);
        timeline.add(self.node, ticks, &mut thread.records);
        (self.node, self.since) = (next, now);
    }
}
