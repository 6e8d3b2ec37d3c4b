//! The fast path: the scan asks OTF2's fast cursor for the events that it expects, and finds their
//! call paths by the location's own ids. It lies inside the window, and before whatever else
//! would need the clock's attention. All other events are pushed.

use super::calls::Site;
use super::clock::Clock;
use super::observer::AnyObserved;
use super::scanner::Scanner;
use super::tree::{LocalTree, NodeId, TOP};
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
                Some(_) if self.scanner.mpi.is_testing => self.take_tests(cursor.reborrow()),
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
                let (child, node) = tree.keyed_child(during, key)?;
                (node.visits, node.entered) = (node.visits + 1, now);
                Some((key, child, node.kind))
            },
        );
        let node = &mut tree[during];
        if let Some((key, child, kind)) = entered {
            (node.time, scanner.clock.now) = (node.time.wrapping_add(now - from), now);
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
            } else if kind.is_plain() {
                self.take_functions(cursor);
            }
            return Taken::Yes;
        }
        if cursor.take_leave(node.key) {
            let (is_plain, parent) = (node.kind.is_plain(), node.parent);
            (node.time, scanner.clock.now) = (node.time.wrapping_add(now - from), now);
            if is_plain {
                scanner.charge(during, now);
                scanner.current = parent;
            } else {
                scanner.leave();
            }
            if self.is_observed {
                self.tell_region(from, during, Event::Leave, during);
            }
            return if is_plain { Taken::Yes } else { Taken::Logged };
        }
        if let Some((counters, values)) = cursor.take_readings(values) {
            self.take_readings(now, counters, values);
            return Taken::Yes;
        }
        if cursor.take_team(cursor.time(), &mut TeamEvents(self, now)) {
            return Taken::Logged;
        }
        let (tree, layout) = (&mut self.scanner.thread.tree, self.scanner.layout);
        // At the top, a worker may have to wait for its team before it enters anything.
        match cursor.entered_region() {
            Some((key, region)) if during != TOP => {
                let child = tree.child(during, region, layout);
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

    #[inline(never)]
    fn take_tests(&mut self, cursor: FastCursor) -> Taken {
        if self.is_observed || self.correction.is_some() {
            return Taken::No;
        }
        self.begin_polling();
        let test = &mut self.scanner.thread.tree[self.scanner.current];
        let tests = self.polling.take_repeats(test.key, cursor);
        test.visits += u64::from(tests) * self.scanner.clock.counting;
        Taken::No
    }

    #[inline(always)]
    fn take_functions(&mut self, cursor: &mut FastCursor) {
        if !cursor.may_be_at_call() || self.correction.is_some() {
            return;
        }
        let Scanner {
            clock,
            current,
            thread,
            timeline,
            ..
        } = &mut self.scanner;
        let (tree, records, cursor) = (&mut thread.tree, &mut thread.records, cursor.reborrow());
        match timeline {
            None => take_functions(cursor, tree, current, clock, |_, _| {}),
            Some(timeline) => {
                take_functions(
                    cursor,
                    tree,
                    current,
                    clock,
                    #[inline(always)]
                    |node, ticks| timeline.add(node, ticks, records),
                );
                timeline.since = clock.now;
            }
        }
    }
}

/// Like [`Pushed`], for the events of a team at a corrected time that needs no attention.
struct TeamEvents<'s, 'a, 'o>(&'s mut AnyObserved<'a, 'o>, Ticks);

impl EventSink for TeamEvents<'_, '_, '_> {
    #[inline(always)]
    fn event(&mut self, _: Ticks, event: Event) {
        let Self(scan, time) = self;
        if scan.is_observed {
            scan.take_with_care(*time, event);
        } else if !scan.holds(*time, event) {
            scan.scanner.pass_time(*time);
            scan.scanner.take_at_present(event);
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

/// Takes the enters and leaves of plain functions, as long as they follow each other. As it calls
/// nothing, its state stays in registers.
#[inline(never)]
fn take_functions(
    mut cursor: FastCursor,
    tree: &mut LocalTree,
    current: &mut NodeId,
    clock: &mut Clock,
    mut add_to_timeline: impl FnMut(NodeId, Ticks),
) {
    let (tables, nodes) = (&tree.tables[..], &mut tree.nodes[..]);
    // When the open function's unbooked time would have begun if its callees had taken none.
    let (mut open, mut table, mut since) = (*current, nodes[*current as usize].table, clock.now);
    cursor.take_calls(
        clock.alarm,
        #[inline(always)]
        |key, enter, leave| {
            let id = match enter {
                Some(_) => tables.get(table.place(key)).copied().unwrap_or(TOP),
                None => open,
            };
            let Some(node) = nodes
                .get_mut(id as usize)
                .filter(|it| it.key == key && it.kind.is_plain())
            else {
                return false;
            };
            let (now, next) = match (enter, leave) {
                (Some(enter), Some(leave)) => {
                    (node.time, node.visits) =
                        (node.time.wrapping_add(leave - enter), node.visits + 1);
                    add_to_timeline(id, leave - enter);
                    since += leave - enter;
                    return true;
                }
                (Some(now), None) => {
                    (node.visits, node.entered) = (node.visits + 1, now);
                    (now, id)
                }
                (None, leave) => (leave.unwrap_or(since), node.parent),
            };
            let node = &mut nodes[open as usize];
            node.time = node.time.wrapping_add(now - since);
            add_to_timeline(open, now - since);
            (open, table, since) = (next, nodes[next as usize].table, now);
            true
        },
    );
    (*current, clock.now) = (open, cursor.time());
    let node = &mut nodes[open as usize];
    node.time = node.time.wrapping_add(clock.now - since);
    add_to_timeline(open, clock.now - since);
}
