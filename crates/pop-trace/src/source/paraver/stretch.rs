//! What the records of an instant say about the running time before it.
//!
//! ```text
//! state     | running                             | wait     |
//! events    |                  first miss         | MPI_Test |    with callers, misses and their time
//! regions   | computation before a.c:7 | MPI_Test            |
//! ```
//!
//! Nothing has been emitted since that stretch began, so its regions can still be entered
//! there.

use compile_once::vec_of;
use prv_lite::{Item, Labels};
use rustc_hash::FxHashMap;

use super::bursts::split_counts;
use super::codes::*;
use super::regions::{Key, Known, Named};
use super::thread::Thread;
use super::types::{Meaning, Types};
use crate::source::{Event, LEAST_TESTS, RegionId, Ticks};

/// The depths of the stack that are looked at.
const DEPTHS: usize = 5;
/// How many callers a sink is told.
const TOLD: usize = 3;

#[derive(Debug, Default)]
pub(super) struct Stretch {
    /// The place of the call that this instant enters.
    pub site: Option<RegionId>,
    /// The function of the latest sample, which holds until the next, or until a function begins or
    /// ends.
    sampled: Option<RegionId>,
    sampled_at: Ticks,
    /// By type, the time of the first failed test or probe.
    first_misses: FxHashMap<u64, Ticks>,
    sites: FxHashMap<Named, Option<Site>>,
}

#[derive(Clone, Copy, Debug)]
struct Site {
    call: RegionId,
    before: RegionId,
    has_line: bool,
}

impl Stretch {
    /// Whether a caller or its line had no label at all, not even `Unresolved`.
    pub fn lacks_labels(&self, labels: &Labels) -> bool {
        self.sites.keys().any(|caller| {
            let lacks = |of_type, value| value > 0 && labels.value(of_type, value).is_none();
            lacks(caller.of_type, caller.value) || lacks(line_type(caller.of_type), caller.line)
        })
    }

    #[inline]
    pub fn is_sampled(&self) -> bool {
        self.sampled.is_some()
    }

    pub fn note_miss(&mut self, of_type: u64, time: Ticks) {
        self.first_misses.insert(of_type, time);
    }

    #[inline]
    pub fn note_edge(&mut self, region: Known) {
        if region.is_useful {
            self.sampled = None;
        }
    }
}

/// The events of an instant that bear on the time before it.
#[derive(Default)]
struct Clues {
    /// Functions and lines, the innermost first.
    callers: [[u64; 2]; DEPTHS],
    has_callers: bool,
    has_sample: bool,
    call: Named,
    /// The type that counts the failed tests or probes, their number and their time.
    misses: (u64, u64, Ticks),
}

impl Clues {
    #[inline]
    fn add(&mut self, pairs: &[(u64, u64)], types: &Types) {
        for &(of_type, value) in pairs.iter().filter(|pair| !is_counter(pair.0)) {
            match of_type {
                _ if CALLERS.contains(&of_type) => {
                    let is_line = of_type >= CALLERS.start() + TO_CALLER_LINE;
                    let depth = (of_type % TO_CALLER_LINE) as usize;
                    if let Some(caller) = self.callers.get_mut(depth.wrapping_sub(1)) {
                        (caller[usize::from(is_line)], self.has_callers) = (value, true);
                    }
                }
                _ if value == 0 => {}
                MPI_POINT_TO_POINT..=MPI_IO => self.call = Named::without_line(of_type, value),
                COLLECTIVE_SENT..=COLLECTIVE_COMMUNICATOR => {}
                _ if SAMPLED_FUNCTIONS.contains(&of_type) => self.has_sample = true,
                _ => match types.get(of_type) {
                    Some(Meaning::Misses) => (self.misses.0, self.misses.1) = (of_type, value),
                    Some(Meaning::TimeInMisses) => self.misses.2 = value,
                    _ => {}
                },
            }
        }
    }

    fn callers(&self) -> impl Iterator<Item = Named> {
        let depths = (CALLERS.start() + 1..).zip(&self.callers);
        let named = |(of_type, &[value, line]): (u64, &[u64; 2])| Named {
            of_type,
            value,
            line,
        };
        depths.map(named).filter(|caller| caller.value > 0)
    }
}

/// What is left to do once the counter readings of the instant are out.
#[derive(Default)]
pub(super) struct Rest {
    computation: Option<RegionId>,
    polling: Option<Named>,
}

fn lines<'a>(items: &[Item<'a>]) -> impl Iterator<Item = &'a [(u64, u64)]> {
    items.iter().filter_map(|item| match *item {
        Item::Events(pairs) => Some(pairs),
        _ => None,
    })
}

/// The types and values of an instant's events.
pub(super) fn events(items: &[Item<'_>]) -> impl Iterator<Item = (u64, u64)> {
    lines(items).flatten().copied()
}

impl Thread<'_> {
    /// Enters the regions of the stretch that ends now. It may turn the clock back, until
    /// [`end_stretch`](Self::end_stretch), so that the readings go to the longer part.
    #[inline]
    pub fn explain_stretch(&mut self, items: &[Item<'_>]) -> Rest {
        let mut clues = Clues::default();
        lines(items).for_each(|pairs| clues.add(pairs, &self.source.types));
        let site = clues.has_callers.then(|| self.find_site(&clues)).flatten();
        self.stretch.site = site.map(|site| site.call);
        let (since, now) = (self.out.latest, self.out.now);
        let was_running = self.is_plainly_running();
        if clues.has_sample && was_running {
            (self.stretch.sampled, self.stretch.sampled_at) = (self.find_sampled(items), now);
        }
        let room = if was_running { now - since } else { 0 };
        let polled = match clues.misses {
            (_, 0, 0) => 0,
            _ => self.time_polled(&clues, room),
        };
        let mut rest = Rest {
            computation: (self.stretch.sampled.or(site.map(|site| site.before)))
                .filter(|_| room > polled),
            polling: (polled > 0).then_some(clues.call),
        };
        if let Some(region) = rest.computation {
            self.out.now = since;
            self.out.emit(Event::Enter(region));
        }
        self.out.now = now - polled;
        if clues.has_callers && self.wants_callers {
            self.tell_callers(&clues);
        }
        if polled > room - polled {
            self.end_stretch(std::mem::take(&mut rest), now);
        }
        rest
    }

    #[inline]
    pub fn end_stretch(&mut self, rest: Rest, now: Ticks) {
        if let Some(region) = rest.computation {
            self.out.emit(Event::Leave(region));
        }
        if let Some(call) = rest.polling {
            self.open_call(call.of_type, Key::Polling(call));
            self.mpi.passed = Some(call);
        }
        self.out.now = now;
    }

    /// How much of the latest `room` ticks belongs to the test or probe that has now succeeded.
    #[cold]
    fn time_polled(&mut self, clues: &Clues, room: Ticks) -> Ticks {
        let (of_type, count, inside) = clues.misses;
        let first = self.stretch.first_misses.remove(&of_type);
        let is_tight = |whole: &Ticks| {
            let between = self
                .regions
                .layout
                .seconds(whole.saturating_sub(inside) as f64);
            count >= u64::from(LEAST_TESTS) && between < cube_io::Region::POLLING_GAP * count as f64
        };
        let whole = first.map(|first| self.out.now - first).filter(is_tight);
        let polled = match clues.call.value {
            0 => 0,
            _ => whole.unwrap_or(inside).min(room),
        };
        let unplaced = &mut self.notes.leftovers.polling;
        *unplaced = unplaced.saturating_add(inside.saturating_sub(polled));
        polled
    }

    /// The innermost caller with a source line, or else with a name.
    #[inline(never)]
    fn find_site(&mut self, clues: &Clues) -> Option<Site> {
        let (regions, mut named) = (&mut self.regions, None);
        for caller in clues.callers() {
            let site = *self.stretch.sites.entry(caller).or_insert_with(|| {
                regions.label(caller).map(|_| Site {
                    call: regions.get(Key::CallSite(caller)).id,
                    before: regions.get(Key::Before(caller)).id,
                    has_line: regions.source(caller).is_some(),
                })
            });
            if site.is_some_and(|site| site.has_line) {
                return site;
            }
            named = named.or(site);
        }
        named
    }

    #[inline(never)]
    fn tell_callers(&mut self, clues: &Clues) {
        /// The values up to this one say that a function was not found.
        const UNRESOLVED: u64 = 2;
        let resolved = clues.callers().filter(|caller| caller.value > UNRESOLVED);
        for caller in resolved.take(TOLD) {
            let region = self.regions.get(Key::Event(caller));
            self.out.emit(Event::Caller(region.id));
        }
    }

    /// Takes an instant. If it samples another function than the one before, that began halfway
    /// between the two: either end would favour the function that comes first, or last, in a loop.
    #[inline(never)]
    pub fn instant_after_sample(&mut self, time: Ticks, items: &[Item<'_>]) {
        let (now, middle) = (self.out.now, self.stretch.sampled_at.midpoint(time));
        let is_sample = |(of_type, value)| SAMPLED_FUNCTIONS.contains(&of_type) && value > 0;
        let changes = now < middle
            && self.is_plainly_running()
            && time <= self.gap_begin()
            && events(items).any(is_sample)
            && self.find_sampled(items) != self.stretch.sampled;
        if !changes {
            return self.take(time, items);
        }
        let mut pairs = vec_of(events(items));
        let readings = split_counts(&mut pairs, middle - now, time - now);
        self.take(middle, &[Item::Events(&readings)]);
        let others = items.iter().filter(|item| !matches!(item, Item::Events(_)));
        let rest = vec_of(others.copied().chain([Item::Events(&pairs)]));
        self.take(time, &rest);
    }

    /// The innermost function of a sample that has a name, unless that function is open anyway.
    #[inline(never)]
    fn find_sampled(&mut self, items: &[Item<'_>]) -> Option<RegionId> {
        let stack = events(items)
            .filter(|&(of_type, value)| SAMPLED_FUNCTIONS.contains(&of_type) && value > 0);
        let stack = stack.map(|(of_type, value)| Named::without_line(of_type, value));
        let named = stack.filter_map(|function| Some((function, self.regions.label(function)?)));
        let (function, name) = named.min_by_key(|(function, _)| function.of_type)?;
        let open = self.frames.last().map(|frame| frame.region.id);
        let is_open = open.is_some_and(|open| self.regions.layout.region(open).name == name);
        (!is_open).then(|| self.regions.get(Key::Sampled(function)).id)
    }

    #[inline(never)]
    pub fn sample(&mut self, function: Named) {
        let region = self.regions.get(Key::Event(function)).id;
        let line = self.regions.source(function).map_or(0, |(_, line)| line);
        self.out.emit(Event::Sample { region, line });
    }
}
