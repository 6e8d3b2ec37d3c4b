//! Makes one blocking call of a tight run of tests or probes.
//!
//! ```text
//! traced    [test]=[test]=[test]=[test]=[test: done]====
//! scanned   [test                            : done]====
//! ```
//!
//! All visits are kept: those before the last test move to the start of the run, and take no time.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::combine;
use super::kind::{Kind, MpiCall};
use crate::source::{
    Counter, CounterId, CounterMode, Event, FastCursor, LEAST_TESTS, Layout, RegionId, RegionKey,
    Ticks,
};

/// Interrupts make longer gaps. A run outlasts them while they are at most this part of it.
const INTERRUPTED: Ticks = 100;
/// More events than this between two tests are work, however quick.
const MOST_EVENTS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Test,
    Function,
    Other,
}

/// Holds the events after the start of a test, until it is clear whether they are part of a run.
#[derive(Debug, Default)]
pub(super) struct Polling {
    run: Option<Run>,
    held: Vec<(Ticks, Event)>,
    /// What each counter has counted in the run, and when the last was read.
    readings: Vec<(CounterId, Arc<Counter>, u64)>,
    read_at: Ticks,
    roles: FxHashMap<RegionId, Role>,
}

#[derive(Clone, Copy, Debug)]
struct Run {
    start: Ticks,
    longest_gap: Ticks,
    tests: u32,
    /// The latest test, and when it was left, if it has been.
    test: RegionId,
    left: Option<Ticks>,
    /// The events in the gap since then, and in the previous gap.
    events: [usize; 2],
    /// The time in gaps that were too long.
    interrupted: Ticks,
    now: Ticks,
}

/// What a run of tests makes of an event.
pub(super) enum Taken {
    /// It is no part of the run, so [`Polling::end`] must follow.
    No,
    Held,
    /// It starts another test of a run that is long enough, so what is held can be passed on.
    Due,
}

impl Polling {
    /// Starts with a test that has just been entered, unless a run is under way.
    #[inline(always)]
    pub fn begin(&mut self, now: Ticks, test: RegionId, layout: &Layout) {
        self.run.get_or_insert_with(|| Run {
            start: now,
            longest_gap: layout.ticks(cube_io::Region::POLLING_GAP),
            tests: 1,
            test,
            left: None,
            events: [0; 2],
            interrupted: 0,
            now,
        });
    }

    pub fn take(&mut self, time: Ticks, event: Event, layout: &Layout) -> Taken {
        let Some(run) = self
            .run
            .as_mut()
            .filter(|run| time >= run.now && run.events[0] < MOST_EVENTS)
        else {
            return Taken::No;
        };
        let mut role = |region| match region == run.test {
            true => Role::Test,
            false => *self
                .roles
                .entry(region)
                .or_insert_with(|| Role::of(region, layout)),
        };
        let mut starts_test = false;
        match (event, run.left) {
            (Event::Leave(region), None) if region == run.test => run.left = Some(time),
            (Event::Enter(region), Some(left)) if role(region) == Role::Test => {
                if !run.spans(left, time) {
                    return Taken::No;
                }
                (run.tests, run.test, run.left) = (run.tests.saturating_add(1), region, None);
                (run.events, starts_test) = ([0, run.events[0]], true);
            }
            (Event::Enter(region) | Event::Leave(region), Some(_))
                if role(region) == Role::Function =>
            {
                run.events[0] += 1
            }
            (Event::Counter { .. } | Event::Caller(_) | Event::Sample { .. }, _) => {
                run.events[0] += 1
            }
            // A failed `MPI_Win_test`.
            (
                Event::GroupSync {
                    has_level: false, ..
                },
                None,
            ) => run.events[0] += 1,
            _ => return Taken::No,
        }
        run.now = time;
        self.held.push((time, event));
        match starts_test && run.tests >= LEAST_TESTS {
            true => Taken::Due,
            false => Taken::Held,
        }
    }

    /// Takes the tests that only add visits to the open one, if they make the run long enough. The
    /// cursor has come to `now`. Returns their number.
    #[inline(always)]
    pub fn take_repeats(&mut self, key: RegionKey, now: Ticks, cursor: &mut FastCursor) -> u32 {
        let Some(run) = (self.run.as_mut()).filter(|run| self.held.is_empty() && run.now <= now)
        else {
            return 0;
        };
        let (start, least) = (cursor.time(), LEAST_TESTS.saturating_sub(run.tests).max(1));
        let tests = cursor.take_tests(key, least, run.longest_gap);
        if tests > 0 {
            run.now = now + (cursor.time() - start);
            (run.tests, run.events) = (run.tests.saturating_add(tests), [0; 2]);
        }
        tests
    }

    /// Gives all that is held the time at which the run began, except for the counts, which the
    /// last test gets.
    pub fn pass_on(&mut self, layout: &Layout, emit: &mut dyn FnMut(Ticks, Event)) {
        let start = self.run.map_or(0, |run| run.start);
        for (time, event) in self.held.drain(..) {
            let Event::Counter { counter: id, bits } = event else {
                emit(start, event);
                continue;
            };
            self.read_at = time;
            match self.readings.iter_mut().find(|reading| reading.0 == id) {
                Some((_, counter, sum)) if counter.mode == CounterMode::Total => *sum = bits,
                Some((_, counter, sum)) => {
                    *sum = combine(counter.mode, counter.value_type, *sum, bits)
                }
                None => self.readings.push((id, layout.counters.get(id.0), bits)),
            }
        }
    }

    /// Passes on the rest as it was traced.
    pub fn end(&mut self, emit: &mut dyn FnMut(Ticks, Event)) {
        if let Some(run) = self.run.take().filter(|run| run.tests >= LEAST_TESTS) {
            emit(run.start, Event::Polling);
            for (counter, _, bits) in self.readings.drain(..) {
                emit(self.read_at, Event::Counter { counter, bits });
            }
        }
        self.held
            .drain(..)
            .for_each(|(time, event)| emit(time, event));
    }
}

impl Run {
    /// Whether it goes on after a gap. A long one is work unless it looks like the one before.
    fn spans(&mut self, from: Ticks, to: Ticks) -> bool {
        if to - from < self.longest_gap {
            return true;
        }
        self.interrupted += to - from;
        self.tests >= LEAST_TESTS
            && self.events[0] == self.events[1]
            && self.interrupted <= (from - self.start) / INTERRUPTED
    }
}

impl Role {
    fn of(region: RegionId, layout: &Layout) -> Self {
        match Kind::of(region, Kind::Plain, layout) {
            Kind::Mpi(MpiCall::Test | MpiCall::TestProbe) => Self::Test,
            Kind::Plain | Kind::File if layout.region(region).class().is_useful() => Self::Function,
            _ => Self::Other,
        }
    }
}
