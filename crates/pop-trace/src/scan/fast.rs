//! The fast path: the scan asks OTF2's fast cursor for the events that it expects, and finds their
//! call paths by the location's own ids. The cursor's limit keeps it from any time that needs the
//! clock's attention. All other events are pushed.

use super::observer::Observed;
use super::scanner::Scanner;
use super::tree::{LocalTree, Node, NodeId, TOP};
use crate::source::{Event, EventSink, FastCursor, RegionKey, TeamEvent, Ticks, Values};

/// After so many plain functions without another event, their own loop is worth its start.
const PLAIN_IN_A_ROW: u64 = 3;

impl Observed<'_> {
    pub(super) fn take_from(&mut self, cursor: &mut FastCursor) {
        let mut values = Values::default();
        while !self.scanner.wants_pause() {
            if self.advance_anywhere(cursor) {
                let goes_on = match (self.scanner.mpi.is_testing, self.is_observed) {
                    (true, false) => {
                        self.take_tests(cursor);
                        false
                    }
                    (true, true) => false,
                    (false, false) => self.take_expected::<false>(cursor, &mut values),
                    (false, true) => self.take_expected::<true>(cursor, &mut values),
                };
                if goes_on {
                    continue;
                }
            }
            if let Some(time) = cursor.advance()
                && let Some((counters, values)) = cursor.take_readings(&mut values)
            {
                self.readings(time, counters, values);
            } else if !cursor.push_next(self) {
                return;
            }
        }
    }

    /// Goes to the next event and sets the limit. Returns whether the time is ordinary.
    #[inline(never)]
    fn advance_anywhere(&mut self, cursor: &mut FastCursor) -> bool {
        let Some(given) = cursor.advance() else {
            return false;
        };
        let (time, clock) = (self.correction.apply(given), &self.scanner.clock);
        cursor.limit((clock.alarm.saturating_sub(time)).min(self.correction.rest_after(given)));
        clock.is_ordinary(time)
    }

    /// The time of the next event within the window, if it is ordinary. Otherwise the cursor is at
    /// that event, and only `advance_anywhere` may look at it again.
    #[inline(always)]
    fn next_time(&mut self, cursor: &mut FastCursor) -> Option<Ticks> {
        // Ending on the quick check lets the compiler drop the bounds checks that follow.
        while !cursor.advance_within_limit() {
            if !self.advance_anywhere(cursor) {
                return None;
            }
        }
        let time = self.correction.apply_latest(cursor.time());
        Some(self.scanner.clock.expect(time))
    }

    /// Follows `advance_anywhere`. Returns `false` if the next event must be pushed.
    #[inline(never)]
    fn take_expected<const IS_OBSERVED: bool>(
        &mut self,
        cursor: &mut FastCursor,
        values: &mut Values,
    ) -> bool {
        let mut plain = 0_u64;
        while let Some(now) = self.next_time(cursor) {
            let scanner = &mut self.scanner;
            let (from, during) = (scanner.clock.now, scanner.current);
            let tree = &scanner.thread.tree;
            if let Some(child) = cursor.take_enter(
                #[inline(always)]
                |key| tree.keyed_child(during, key),
            ) {
                let &Node {
                    kind,
                    key,
                    is_ordinary_call,
                    ..
                } = &tree[child];
                if !IS_OBSERVED && kind.is_plain() {
                    scanner.enter_at(child, now);
                    plain += 1;
                    if plain >= PLAIN_IN_A_ROW && cursor.may_be_at_call() {
                        self.take_functions(cursor);
                    }
                    continue;
                } else if !IS_OBSERVED && is_ordinary_call && scanner.mpi.is_idle() {
                    if !self.take_call(key, child, now, cursor) {
                        return true;
                    }
                } else {
                    scanner.enter_at(child, now);
                    if IS_OBSERVED {
                        self.tell_region(from, during, Event::Enter, child);
                    }
                    if self.scanner.mpi.is_testing {
                        return true;
                    }
                    continue;
                }
            } else if cursor.take_leave(tree[during].key) {
                let is_plain = tree[during].kind.is_plain();
                scanner.leave_at(now);
                if IS_OBSERVED {
                    self.tell_region(from, during, Event::Leave, during);
                }
                if is_plain {
                    continue;
                }
            } else if !IS_OBSERVED && let Some((counters, values)) = cursor.take_readings(values) {
                scanner.pass_time(now);
                scanner.read_counters(counters, values);
                continue;
            } else if !self.take_team(now, cursor) {
                return self.learn_key(cursor);
            }
            plain = 0;
            if self.scanner.wants_pause() {
                return true;
            }
        }
        false
    }

    /// Finds the call path of an enter that has no key yet. Returns whether it has one then.
    #[inline(never)]
    fn learn_key(&mut self, cursor: &mut FastCursor) -> bool {
        let Scanner {
            current,
            thread,
            layout,
            ..
        } = &mut self.scanner;
        // At the top, a worker may have to wait for its team before it enters anything.
        let entered = cursor.entered_region().filter(|_| *current != TOP);
        entered.is_some_and(|(key, region)| {
            let child = thread.tree.child(*current, region, layout);
            thread.tree.give_key(child, key)
        })
    }

    /// Takes the events of an ordinary MPI call that has just been entered. Its record is made at
    /// its end, when all of it is known. Returns `false` if it has left the call open.
    #[inline(always)]
    fn take_call(
        &mut self,
        key: RegionKey,
        node: NodeId,
        now: Ticks,
        cursor: &mut FastCursor,
    ) -> bool {
        let (site, mut has_record) = (self.scanner.begin_whole_call(node, now), false);
        while let Some(now) = self.next_time(cursor) {
            let scanner = &mut self.scanner;
            if cursor.take_leave(key) {
                scanner.clock.now = now;
                scanner.book_whole_call(site, has_record);
                return true;
            }
            let is_taken = cursor.take_mpi(
                #[inline(always)]
                |event| {
                    scanner.clock.now = now;
                    scanner.mpi_event(
                        event,
                        now,
                        (node, scanner.clock.counting),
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
        false
    }

    #[inline(never)]
    fn take_team(&mut self, now: Ticks, cursor: &mut FastCursor) -> bool {
        let (Some(event), scanner) = (cursor.take_team(), &mut self.scanner) else {
            return false;
        };
        let stalls = matches!(event, TeamEvent::Begin(team) if scanner.teams.must_wait(team, now));
        if stalls || self.is_observed {
            self.take_with_care(self.correction.apply_latest(cursor.time()), event.into());
            return true;
        }
        scanner.pass_time(now);
        match event {
            TeamEvent::Fork => scanner.fork(),
            TeamEvent::Join => scanner.join(),
            TeamEvent::Begin(team) => scanner.begin_team(team),
            TeamEvent::End => drop(scanner.end_team()),
        }
        true
    }

    #[inline(never)]
    fn take_tests(&mut self, cursor: &mut FastCursor) {
        self.begin_polling();
        let test = &mut self.scanner.thread.tree[self.scanner.current];
        let now = self.correction.apply_latest(cursor.time());
        let tests = self.polling.take_repeats(test.key, now, cursor);
        test.visits += u64::from(tests) * self.scanner.clock.counting;
    }

    /// Takes the enters and leaves of plain functions, as long as they follow each other.
    #[inline(always)]
    fn take_functions(&mut self, cursor: &mut FastCursor) {
        let Scanner {
            clock,
            current,
            thread,
            timeline,
            ..
        } = &mut self.scanner;
        let (tree, records, now) = (&mut thread.tree, &mut thread.records, clock.now);
        let corrected = |time| self.correction.apply_latest(time);
        match timeline {
            _ if clock.counting == 0 => {
                take_functions::<0>(cursor, tree, current, |_| now, |_, _| {})
            }
            None => take_functions::<1>(cursor, tree, current, corrected, |_, _| {}),
            Some(timeline) => {
                take_functions::<1>(
                    cursor,
                    tree,
                    current,
                    corrected,
                    #[inline(always)]
                    |node, ticks| timeline.add(node, ticks, records),
                );
                timeline.since = corrected(cursor.time());
            }
        }
        clock.now = clock.expect(corrected(cursor.time()));
    }
}

/// `now` turns the cursor's times into the scanner's. As it calls nothing, its state stays in
/// registers.
#[inline(never)]
fn take_functions<const COUNTING: u64>(
    cursor: &mut FastCursor,
    tree: &mut LocalTree,
    current: &mut NodeId,
    now: impl Fn(Ticks) -> Ticks,
    mut add_to_timeline: impl FnMut(NodeId, Ticks),
) {
    let (tables, nodes) = (&tree.tables[..], &mut tree.nodes[..]);
    // When the open function's unbooked time would have begun if its callees had taken none.
    let (mut open, mut table, mut since) =
        (*current, nodes[*current as usize].table, cursor.time());
    let mut book = |node: &mut Node, id, ticks: Ticks| {
        node.time = node.time.wrapping_add(ticks * COUNTING);
        add_to_timeline(id, ticks);
    };
    cursor.take_calls(
        #[inline(always)]
        |key, enter, leave| {
            let id = match enter {
                Some(_) => tables.get(table.place(key)),
                None => Some(&open),
            };
            let Some(&id) = id else { return false };
            let node = nodes.get_mut(id as usize);
            let Some(node) = node.filter(|it| it.key == key && it.kind.is_plain()) else {
                return false;
            };
            let (time, next) = match (enter, leave) {
                (Some(enter), Some(leave)) => {
                    node.visits += COUNTING;
                    book(node, id, leave - enter);
                    since += leave - enter;
                    return true;
                }
                (Some(time), None) => {
                    (node.visits, node.entered) = (node.visits + COUNTING, now(time));
                    (time, id)
                }
                (None, leave) => (leave.unwrap_or(since), node.parent),
            };
            book(&mut nodes[open as usize], open, time - since);
            (open, table, since) = (next, nodes[next as usize].table, time);
            true
        },
    );
    *current = open;
    book(&mut nodes[open as usize], open, cursor.time() - since);
}
