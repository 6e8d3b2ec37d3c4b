//! The fast path: the scan asks OTF2's fast cursor for the events that it expects, and finds their
//! call paths by the location's own ids. The cursor's limit keeps it from any time that needs the
//! clock's attention. All other events are pushed.

use super::calls::Site;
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

    /// The time that the cursor has come to, within the window.
    #[inline(always)]
    fn time_at(&mut self, cursor: &FastCursor) -> Ticks {
        let time = self.correction.apply_latest(cursor.time());
        self.scanner.clock.expect(time)
    }

    /// Follows `advance_anywhere`. Returns `false` if the next event must be pushed.
    #[inline(never)]
    fn take_expected<const IS_OBSERVED: bool>(
        &mut self,
        cursor: &mut FastCursor,
        values: &mut Values,
    ) -> bool {
        let mut plain = 0_u64;
        while cursor.advance_within_limit() {
            let now = self.time_at(cursor);
            let scanner = &mut self.scanner;
            let (from, during) = (scanner.clock.now, scanner.current);
            let tree = &scanner.thread.tree;
            if let Some(child) = cursor.take_enter(
                #[inline(always)]
                |key| tree.keyed_child(tree[during].table, key),
            ) {
                let node = &tree[child];
                if !IS_OBSERVED && node.kind.is_plain() {
                    scanner.enter_plain(child, now);
                    plain += 1;
                    if plain >= PLAIN_IN_A_ROW && cursor.may_be_at_call() {
                        self.take_functions(cursor);
                    }
                    continue;
                } else if !IS_OBSERVED && node.is_ordinary_call && scanner.mpi.is_idle() {
                    plain = self.take_calls(child, cursor);
                    if self.scanner.mpi.is_testing {
                        break;
                    }
                } else {
                    scanner.enter_at(child, now);
                    if IS_OBSERVED {
                        self.tell_region(from, during, Event::Enter, child);
                    }
                    if self.scanner.mpi.is_testing {
                        break;
                    }
                    plain = 0;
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
                plain = 0;
            } else if !IS_OBSERVED && let Some((counters, values)) = cursor.take_readings(values) {
                scanner.pass_time(now);
                scanner.read_counters(counters, values);
                continue;
            } else if let Some(event) = cursor.take_team() {
                self.take_team(event, now, cursor.time());
                plain = 0;
            } else {
                return self.learn_key(cursor);
            }
            if self.scanner.wants_pause() {
                break;
            }
        }
        true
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

    /// Takes an ordinary MPI call that the cursor has just entered, and the visits that follow it
    /// as long as they call nothing. Returns how many of the last were of plain functions.
    #[inline(never)]
    fn take_calls(&mut self, first: NodeId, cursor: &mut FastCursor) -> u64 {
        let (caller, mut node, mut plain) = (self.scanner.current, first, 0);
        // The caller's own time is booked at the end.
        let (table, mut between) = (self.scanner.thread.tree[caller].table, 0);
        let own = &mut cursor.copy();
        loop {
            let (entered, scanner) = (self.time_at(own), &mut self.scanner);
            let &Node {
                key,
                kind,
                is_ordinary_call,
                ..
            } = &scanner.thread.tree[node];
            if is_ordinary_call {
                between += scanner.begin_whole_visit(entered);
                plain = 0;
                if !self.take_call(key, node, entered, own) {
                    break;
                }
            } else if kind.is_plain() && plain < PLAIN_IN_A_ROW && own.take_next_leave(key) {
                between += scanner.begin_whole_visit(entered);
                self.scanner.clock.now = self.time_at(own);
                self.scanner.count_whole_visit(node, entered);
                self.scanner.charge(node, self.scanner.clock.now);
                plain += 1;
            } else {
                self.enter_any(node, entered);
                break;
            }
            let tree = &self.scanner.thread.tree;
            if own.advance_within_limit()
                && let Some(next) = own.take_enter(
                    #[inline(always)]
                    |key| tree.keyed_child(table, key),
                )
            {
                node = next;
            } else {
                break;
            }
        }
        let end = own.events;
        cursor.events.catch_up(&end);
        let caller = &mut self.scanner.thread.tree[caller];
        caller.time = caller.time.wrapping_add(between);
        plain
    }

    /// Out of line, so that the loop above keeps its registers.
    #[inline(never)]
    fn enter_any(&mut self, node: NodeId, now: Ticks) {
        self.scanner.enter_at(node, now);
    }

    /// Takes the events of an ordinary MPI call. Its record is made at its end, when all of it is
    /// known. Returns whether the next call can be taken likewise.
    #[inline(always)]
    fn take_call(
        &mut self,
        key: RegionKey,
        node: NodeId,
        entered: Ticks,
        cursor: &mut FastCursor,
    ) -> bool {
        let (call, mut has_record) = (self.scanner.thread.records.calls.len(), false);
        let site = Site {
            call,
            node,
            entered,
        };
        while cursor.advance_within_limit() {
            let (now, scanner) = (self.time_at(cursor), &mut self.scanner);
            if cursor.take_leave(key) {
                scanner.clock.now = now;
                return scanner.book_whole_call(site, has_record);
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

    #[inline(always)]
    fn take_team(&mut self, event: TeamEvent, now: Ticks, given: Ticks) {
        let scanner = &mut self.scanner;
        let stalls = matches!(event, TeamEvent::Begin(team) if scanner.teams.must_wait(team, now));
        if stalls || self.is_observed {
            return self.take_team_with_care(event, given);
        }
        scanner.pass_time(now);
        match event {
            TeamEvent::Fork => scanner.fork(),
            TeamEvent::Join => scanner.join(),
            TeamEvent::Begin(team) => scanner.begin_team(team),
            TeamEvent::End => drop(scanner.end_team()),
        }
    }

    #[inline(never)]
    fn take_team_with_care(&mut self, event: TeamEvent, given: Ticks) {
        self.take_with_care(self.correction.apply_latest(given), event.into());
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
                Some(_) => tables.get(table.place(key)).map(|it| &it.1),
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
