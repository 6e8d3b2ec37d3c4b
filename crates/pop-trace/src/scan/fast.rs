//! The fast path: the scan asks OTF2's fast cursor for the events that it expects, and finds their
//! call paths by the location's own ids. It lies inside the window, and before whatever else
//! would need the clock's attention. All other events are pushed.

use super::calls::Site;
use super::observer::AnyObserved;
use super::records::Records;
use super::scanner::Scanner;
use super::tree::{NodeId, TOP};
use crate::source::{Event, EventSink, FastCursor, RegionKey, Ticks, Values};

/// What became of the next event.
enum Taken {
    No,
    Yes,
    /// It may have added a record, after which the scan may want a pause.
    Logged,
}

impl AnyObserved<'_, '_> {
    #[inline(never)]
    pub(super) fn take_from(&mut self, mut cursor: FastCursor) {
        let mut values = Values::default();
        loop {
            let taken = match self.next_time(&mut cursor) {
                Some(now) if self.scanner.mpi.is_testing => self.take_test(now, cursor.reborrow()),
                Some(now) => self.take_expected(now, &mut cursor, &mut values),
                None => Taken::No,
            };
            let goes_on = match taken {
                Taken::Yes => true,
                Taken::No if !cursor.reborrow().push_next(&mut Pushed(self)) => false,
                _ => !self.scanner.wants_pause(),
            };
            if !goes_on {
                return;
            }
        }
    }

    /// The time of the next event, if that needs no attention.
    #[inline(always)]
    fn next_time(&mut self, cursor: &mut FastCursor) -> Option<Ticks> {
        let time = self.corrected(cursor.advance()?);
        (self.scanner.clock.now <= time && time <= self.scanner.clock.alarm).then_some(time)
    }

    #[inline(always)]
    fn take_expected(&mut self, now: Ticks, cursor: &mut FastCursor, values: &mut Values) -> Taken {
        let scanner = &mut self.scanner;
        let (from, during) = (scanner.clock.now, scanner.current);
        let tree = &mut scanner.thread.tree;
        let entered = cursor.take_enter(
            #[inline(always)]
            |key| {
                let mut children = tree.keyed_children(during);
                let (child, node) = children.get_mut(key)?;
                (node.visits, node.entered) = (node.visits + 1, now);
                Some((key, child, node.kind))
            },
        );
        if let Some((key, child, kind)) = entered {
            scanner.pass_time(now);
            scanner.charge(during, now);
            if kind.is_plain() {
                scanner.current = child;
            } else if kind.is_ordinary() && scanner.mpi.is_idle() && !self.is_observed {
                return self.take_call(key, child, cursor);
            } else {
                scanner.current = child;
                scanner.enter_special(kind);
            }
            if self.is_observed {
                self.tell_region(from, during, Event::Enter, child);
            }
            return Taken::Yes;
        }
        let node = &tree[during];
        if cursor.take_leave(node.key) {
            let (is_plain, parent) = (node.kind.is_plain(), node.parent);
            scanner.pass_time(now);
            if is_plain {
                scanner.charge(during, now);
                scanner.current = parent;
            } else {
                scanner.leave();
            }
            if self.is_observed {
                self.tell_region(from, during, Event::Leave, during);
            } else if !is_plain {
                return Taken::Logged;
            } else if cursor.may_be_at_leaf() && self.correction.is_none() {
                self.scanner.take_leaves(cursor.reborrow());
            }
            return if is_plain { Taken::Yes } else { Taken::Logged };
        }
        if let Some((counters, values)) = cursor.take_readings(values) {
            self.take_readings(now, counters, values);
            return Taken::Yes;
        }
        // At the top, a worker may have to wait for its team before it enters anything.
        match cursor.entered_region() {
            Some((key, region)) if during != TOP => {
                let child = tree.child(during, region, scanner.layout);
                if tree.give_key(child, key) {
                    Taken::Yes
                } else {
                    Taken::No
                }
            }
            _ => Taken::No,
        }
    }

    /// Takes the events of an ordinary MPI call that has just been entered. Its record is made at
    /// its end, when all of it is known.
    #[inline(always)]
    fn take_call(&mut self, key: RegionKey, node: NodeId, cursor: &mut FastCursor) -> Taken {
        let site = Site {
            call: self.scanner.thread.records.calls.len(),
            node,
            entered: self.scanner.clock.now,
        };
        let mut has_record = false;
        while let Some(now) = self.next_time(cursor) {
            let scanner = &mut self.scanner;
            if cursor.take_leave(key) {
                scanner.clock.now = now;
                scanner.book_whole_call(site, has_record);
                return Taken::Logged;
            }
            let is_taken = cursor.take_mpi(
                #[inline(always)]
                |event| {
                    scanner.clock.now = now;
                    scanner.mpi_event(
                        event,
                        now,
                        (node, 1),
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
        self.scanner.leave_call_open(site, has_record);
        Taken::Yes
    }

    /// Takes the leaves and enters of the open test, as long as they make a run.
    #[inline(never)]
    fn take_test(&mut self, mut now: Ticks, mut cursor: FastCursor) -> Taken {
        let test = &self.scanner.thread.tree[self.scanner.current];
        let (key, region, node) = (test.key, test.region, self.scanner.current);
        loop {
            if cursor.take_leave(key) {
                if !self.poll(now, Event::Leave(region)) {
                    self.take_with_care(now, Event::Leave(region));
                }
            } else if cursor.take_enter(|it| (it == key).then_some(())).is_some() {
                if !self.poll(now, Event::Enter(region)) {
                    self.take_with_care(now, Event::Enter(region));
                }
            } else if !cursor.skip_failed_test() {
                return Taken::No;
            }
            let goes_on = self.scanner.mpi.is_testing && self.scanner.current == node;
            match self.next_time(&mut cursor).filter(|_| goes_on) {
                Some(next) => now = next,
                None => return Taken::Logged,
            }
        }
    }
}

/// The way back to the scan for the events that are pushed.
struct Pushed<'s, 'a, 'o>(&'s mut AnyObserved<'a, 'o>);

impl EventSink for Pushed<'_, '_, '_> {
    fn event(&mut self, time: Ticks, event: Event) {
        let time = self.0.corrected(time);
        self.0.take_with_care(time, event);
    }
}

impl Scanner<'_> {
    /// Takes calls of functions that call nothing, as long as they follow each other.
    #[inline(always)]
    fn take_leaves(&mut self, cursor: FastCursor) {
        match self.timeline.take() {
            None => self.take_leaves_with(cursor, |_, _, _| {}),
            Some(mut timeline) => {
                self.take_leaves_with(
                    cursor,
                    #[inline(always)]
                    |node, ticks, records| timeline.add(node, ticks, records),
                );
                timeline.since = self.clock.now;
                self.timeline = Some(timeline);
            }
        }
    }

    #[inline(never)]
    fn take_leaves_with(
        &mut self,
        mut cursor: FastCursor,
        mut add_to_timeline: impl FnMut(NodeId, Ticks, &mut Records),
    ) {
        let (parent, alarm, records) = (self.current, self.clock.alarm, &mut self.thread.records);
        let mut children = self.thread.tree.keyed_children(parent);
        let mut in_children = 0;
        cursor.take_leaves(
            #[inline(always)]
            |key, enter, leave| match children.get_mut(key) {
                Some((child, node)) if node.kind.is_plain() && leave <= alarm => {
                    node.time = node.time.wrapping_add(leave - enter);
                    node.visits += 1;
                    in_children += leave - enter;
                    add_to_timeline(child, leave - enter, records);
                    true
                }
                _ => false,
            },
        );
        self.clock.now += in_children;
        add_to_timeline(parent, cursor.time() - self.clock.now, records);
        self.pass_time(cursor.time());
    }
}
