//! The scanner's part for counters: each increase goes to the call path that was open.

use std::ops::Range;

use compile_once::vec_of;
use cube_io::LocationKind;

use super::intervals::{Interval, Intervals, Reading, Slots, each_slot};
use super::kind::Kind;
use super::scanner::Scanner;
use super::steady::Steady;
use super::{CounterColumn, CounterSet, NodeId, Severities, Subject, combine};
use crate::DiagnosticKind as Fault;
use crate::source::{CounterId, CounterMode, CounterType, Layout, Ticks};
use crate::store::lengthen;

/// With more sets than this on one thread, counters come and go at random. The intervals of the
/// further ones enter no ratio.
const MOST_SETS: usize = 256;

#[derive(Debug)]
pub(super) struct Counters<'a> {
    intervals: Intervals<'a>,
    /// The call path and the time of the latest readings.
    place: (NodeId, Ticks),
    /// Where they are booked: on that call path, and on the stub of the running task.
    targets: [Option<NodeId>; 2],
    /// Whether they lie inside the window.
    is_inside: bool,
    /// The hardware counts, by the counters that were read together.
    sets: Vec<Set>,
    latest: Latest,
    steady: Steady,
    /// The other counters, by [`CounterId`].
    others: Vec<Option<Other>>,
}

/// Where the latest interval was booked, as the next usually has the same counters.
#[derive(Debug, Default)]
struct Latest {
    /// Those that it counted and those that it lost.
    key: Option<(Slots, Slots)>,
    set: usize,
    counted: Vec<usize>,
}

#[derive(Debug, Default)]
struct Set {
    counted: Slots,
    lost: Slots,
    /// By node.
    ticks: Vec<Ticks>,
    /// By slot, then by node.
    counts: Vec<Vec<u64>>,
    /// What steady states have added, as [`Steady::sums`].
    steady_sums: Vec<u64>,
}

#[derive(Debug)]
struct Other {
    mode: CounterMode,
    value_type: CounterType,
    has_fallen: bool,
    values: Vec<Option<u64>>,
}

impl<'a> Counters<'a> {
    pub fn new(layout: &'a Layout, is_thread: bool) -> Self {
        Self {
            intervals: Intervals::new(layout, is_thread),
            place: (0, 0),
            targets: [None; 2],
            is_inside: false,
            sets: Vec::new(),
            latest: Latest::default(),
            steady: Steady::default(),
            others: Vec::new(),
        }
    }

    /// Books the `part` of an interval that lies in the window, in ticks from its begin.
    #[inline(always)]
    fn book(&mut self, interval: Interval, part: Range<Ticks>) {
        if self.latest.key != Some((interval.counted, interval.lost)) {
            self.change_set(interval.counted, interval.lost);
        }
        let ticks = part.end - part.start;
        if ticks < interval.length {
            self.cut_counts(part, interval.length);
        }
        let Set {
            ticks: times,
            counts,
            ..
        } = &mut self.sets[self.latest.set];
        let (counts, hardware) = (&mut counts[..], &self.intervals.hardware[..]);
        for &node in self.targets.iter().flatten() {
            add(times, node as usize, ticks);
            for &slot in &self.latest.counted {
                add(&mut counts[slot], node as usize, hardware[slot].count);
            }
        }
    }

    /// Cuts the latest counts down to a `part` of their `length`. As nothing tells when their
    /// events happened, they are spread evenly.
    #[cold]
    fn cut_counts(&mut self, part: Range<Ticks>, length: Ticks) {
        for &slot in &self.latest.counted {
            let count = &mut self.intervals.hardware[slot].count;
            let until =
                |ticks| (u128::from(*count) * u128::from(ticks) / u128::from(length)) as u64;
            *count = until(part.end) - until(part.start);
        }
    }

    #[cold]
    fn change_set(&mut self, counted: Slots, lost: Slots) {
        self.latest.key = Some((counted, lost));
        self.latest.set = self.find_set((counted, lost));
        self.latest.counted.clear();
        self.latest.counted.extend(each_slot(counted));
        let slots = self.intervals.hardware.len();
        self.sets[self.latest.set].counts.resize(slots, Vec::new());
    }

    fn find_set(&mut self, key: (Slots, Slots)) -> usize {
        let position = |key| (self.sets.iter()).position(|set| (set.counted, set.lost) == key);
        let (counted, lost) = match self.sets.len() < MOST_SETS || position(key).is_some() {
            true => key,
            false => (0, Slots::MAX),
        };
        position((counted, lost)).unwrap_or_else(|| {
            self.sets.push(Set {
                counted,
                lost,
                ..Set::default()
            });
            self.sets.len() - 1
        })
    }

    fn other(&mut self, CounterId(id): CounterId, layout: &Layout) -> &mut Other {
        if self.others.len() <= id as usize {
            self.others.resize_with(id as usize + 1, || None);
        }
        self.others[id as usize].get_or_insert_with(|| {
            let counter = layout.counters.get(id);
            Other {
                mode: counter.mode,
                value_type: counter.value_type,
                has_fallen: false,
                values: Vec::new(),
            }
        })
    }

    fn hand_over(&mut self, severities: &mut Severities, layout: &Layout) {
        for (counter, other) in (0..).zip(std::mem::take(&mut self.others)) {
            match other {
                // Plug-ins for sensors declare levels as totals, and a level's rises mean nothing.
                Some(other) if other.has_fallen => severities.faults.note(Fault::Irregular),
                Some(Other { values, .. }) => {
                    severities.counters.push(CounterColumn { counter, values })
                }
                None => {}
            }
        }
        let (hardware, broken) = (&self.intervals.hardware, self.intervals.broken());
        self.latest = Latest::default();
        let mut in_sets: Slots = 0;
        let mut totals = vec![Vec::new(); hardware.len()];
        for mut set in std::mem::take(&mut self.sets) {
            let width = 1 + set.counted.count_ones() as usize;
            for (node, row) in set.steady_sums.chunks(width).enumerate() {
                add(&mut set.ticks, node, row[0]);
                (each_slot(set.counted).zip(&row[1..]))
                    .for_each(|(slot, &count)| add(&mut set.counts[slot], node, count));
            }
            for (total, counts) in totals.iter_mut().zip(&set.counts) {
                (counts.iter().enumerate()).for_each(|(node, &count)| add(total, node, count));
            }
            let mut counts = Vec::new();
            let members = (set.counted | self.intervals.staggered & !set.lost) & !broken;
            for slot in each_slot(members) {
                let own = set.counts.get(slot).cloned().unwrap_or_default();
                counts.push((hardware[slot].id.0, own));
            }
            if set.ticks.iter().any(|&ticks| ticks > 0) {
                let ticks = set.ticks;
                in_sets |= members;
                severities.counter_sets.push(CounterSet { ticks, counts });
            }
        }
        for (slot, (own, total)) in hardware.iter().zip(totals).enumerate() {
            // A column of zeros would say that nothing happened, and not that nothing was read.
            let was_read = in_sets >> slot & 1 == 1 || total.iter().any(|&count| count > 0);
            if !was_read || broken >> slot & 1 == 1 {
                continue;
            }
            let is_real = layout.counters.get(own.id.0).value_type == CounterType::Real;
            let bits = |count: u64| {
                Some(if is_real {
                    (count as f64).to_bits()
                } else {
                    count
                })
            };
            severities.counters.push(CounterColumn {
                counter: own.id.0,
                values: vec_of(total.into_iter().map(bits)),
            });
        }
    }
}

#[inline(always)]
fn add(column: &mut Vec<u64>, node: usize, amount: u64) {
    if column.len() <= node {
        lengthen(column, node + 1);
    }
    column[node] = column[node].saturating_add(amount);
}

impl Other {
    fn book(&mut self, node: NodeId, bits: u64) {
        if self.values.len() <= node as usize {
            self.values.resize(node as usize + 1, None);
        }
        let value = &mut self.values[node as usize];
        *value = Some(value.map_or(bits, |old| combine(self.mode, self.value_type, old, bits)));
    }
}

impl Scanner<'_> {
    pub(super) fn read_counter(&mut self, counter: CounterId, bits: u64) {
        self.end_steady();
        let (time, start) = (self.clock.latest(), self.clock.first.unwrap_or(0));
        let Counters {
            intervals, place, ..
        } = &self.counters;
        if !intervals.is_open() || place.0 != self.current || intervals.is_past(counter, time) {
            self.begin_readings(time);
        }
        match self.counters.intervals.read(counter, bits, time, start) {
            Reading::Taken => {}
            Reading::Value(bits) => self.book_other(counter, bits),
            Reading::Fell => self.note_fall(counter),
        }
    }

    /// Takes several readings of the present time.
    #[inline(always)]
    pub(super) fn read_counters(&mut self, counters: &[CounterId], values: &[u64]) {
        let is_booked =
            self.counters.is_inside && self.thread.tree[self.current].kind != Kind::Anchor;
        let (node, time) = (is_booked.then_some(self.current), self.clock.latest());
        match self.tasks.running.is_none()
            && self.counters.steady.take(counters, values, time, node)
        {
            true => self.counters.place = (self.current, time),
            false => self.read_unsteady(counters, values),
        }
    }

    #[inline(never)]
    fn read_unsteady(&mut self, counters: &[CounterId], values: &[u64]) {
        (counters.iter().zip(values))
            .for_each(|(&counter, &bits)| self.read_counter(counter, bits));
        if self.tasks.running.is_some() {
            return;
        }
        let own = &mut self.counters;
        let read = own.intervals.begin_steady(counters, &mut own.steady);
        let begin = own.steady.end.saturating_sub(own.steady.length);
        // The open interval must not cross an edge of the window.
        let is_whole = |set: &Set| (read, set.lost) == (Some(set.counted), 0);
        match own.sets.get_mut(own.latest.set) {
            Some(set) if own.is_inside && is_whole(set) && self.clock.clamp(begin) == begin => {
                own.steady.node = own.targets[0];
                own.steady.sums = std::mem::take(&mut set.steady_sums);
            }
            _ if !own.is_inside && read.is_some() && self.clock.clamp(begin) == self.clock.now => {
                own.steady.node = None;
            }
            _ => own.steady.counters.clear(),
        }
    }

    pub(super) fn end_steady(&mut self) {
        let own = &mut self.counters;
        if own.steady.counters.is_empty() {
            return;
        }
        own.intervals.end_steady(&mut own.steady);
        own.targets = [own.steady.node, None];
        if own.is_inside {
            own.sets[own.latest.set].steady_sums = std::mem::take(&mut own.steady.sums);
        }
    }

    /// Adds the counts to the severities.
    pub(super) fn finish_counters(&mut self) {
        self.end_steady();
        self.close_interval();
        (self.counters).hand_over(&mut self.thread.severities, self.layout);
    }

    #[inline(never)]
    fn begin_readings(&mut self, time: Ticks) {
        self.close_interval();
        // Between teams and between tasks, a count belongs to no call path.
        let kind = self.thread.tree[self.current].kind;
        let is_between =
            kind == Kind::Anchor || (kind == Kind::Heading && self.tasks.running.is_some());
        let stub = self.stub();
        self.counters.place = (self.current, time);
        self.counters.is_inside = self.clock.counting == 1;
        self.counters.targets = match is_between {
            true => [None; 2],
            false => [Some(self.current), stub],
        };
    }

    #[inline(always)]
    fn close_interval(&mut self) {
        let Some(interval) = self.counters.intervals.close() else {
            return;
        };
        let end = self.counters.place.1;
        let begin = end.saturating_sub(interval.length);
        let (from, to) = (self.clock.clamp(begin), self.clock.clamp(end));
        if from < to || (begin == end && self.counters.is_inside) {
            self.counters.book(interval, from - begin..to - begin);
        }
        if !interval.is_first {
            for slot in each_slot(interval.lost) {
                self.note_lost(self.counters.intervals.hardware[slot].id);
            }
        }
    }

    #[inline(never)]
    fn book_other(&mut self, counter: CounterId, bits: u64) {
        let targets = self.counters.is_inside.then_some(self.counters.targets);
        let targets = targets.into_iter().flatten().flatten();
        let other = self.counters.other(counter, self.layout);
        targets.for_each(|node| other.book(node, bits));
    }

    #[cold]
    fn note_fall(&mut self, counter: CounterId) {
        match self.layout.system[self.thread.severities.location].kind {
            LocationKind::Metric => self.counters.other(counter, self.layout).has_fallen = true,
            _ => self.note_lost(counter),
        }
    }

    #[cold]
    fn note_lost(&mut self, counter: CounterId) {
        let ((node, time), subject) = (self.counters.place, Subject::Counter(counter.0));
        (self.thread.severities.faults).add_at(Fault::CounterWrapped, 0, (time, node), subject);
    }
}
