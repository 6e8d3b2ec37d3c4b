//! Records one thread's stretches: their times, their counts and the samples inside them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::stretches::Stored;
use super::{LocalSite, ThreadStretches};
use crate::observe::increase;
use crate::scan::{CounterReading, Intervals, Slots, Transition, each_slot};
use crate::source::{self, CounterId, Event, Layout, RegionId, Ticks};
use crate::store::{Log, NONE, Store};

/// Counts still stand for a stretch if they miss this share of its time.
const UNREAD_SHARE: f64 = 0.001;

/// Counters and sites still have the numbers of this scan.
pub(crate) struct Recorder<'a> {
    pub layout: &'a Layout,
    pub stretches: ThreadStretches,
    store: Store,
    /// The number of each site, and of each function and line that was sampled.
    pub sites: FxHashMap<LocalSite, u32>,
    pub lines: FxHashMap<(RegionId, u32), u32>,
    /// Those of the open stretch, as they are stored.
    samples: Vec<u64>,
    /// By [`CounterId`].
    counters: Vec<Counter>,
    intervals: Intervals<'a>,
    /// Whether the open interval adds to the open stretch.
    interval_counts: bool,
    /// The hardware counters that were read in all intervals of the open stretch, and in all that
    /// are stored.
    whole: Slots,
    always_whole: Slots,
    /// How long in the open stretch no counter ran, as while the set changed.
    unread: Ticks,
    /// Whether the latest reading lay inside the window.
    read_in_window: Option<bool>,
    /// The time of the thread's first event.
    start: Option<Ticks>,
    pub begin: Option<Ticks>,
    pub has_samples: bool,
    keeps_samples: bool,
    /// The time of readings that no other event has explained yet: they may be a sample.
    lone_readings: Option<Ticks>,
    latest_other_event: Option<Ticks>,
}

struct Counter {
    definition: Arc<source::Counter>,
    read_at: Option<Ticks>,
    /// Since the open stretch began; NaN until the first reading.
    count: f64,
    /// Whether it went down in the open stretch.
    fell: bool,
}

impl Counter {
    fn add(&mut self, increase: f64) {
        self.count = increase + if self.count.is_nan() { 0.0 } else { self.count };
    }
}

impl<'a> Recorder<'a> {
    pub fn new(layout: &'a Layout, keeps_samples: bool, store: &Store) -> Self {
        Self {
            layout,
            stretches: ThreadStretches::new(store),
            store: store.clone(),
            sites: FxHashMap::default(),
            lines: FxHashMap::default(),
            samples: Vec::new(),
            counters: Vec::new(),
            intervals: Intervals::new(layout, true),
            interval_counts: false,
            whole: Slots::MAX,
            always_whole: Slots::MAX,
            unread: 0,
            read_in_window: None,
            start: None,
            begin: None,
            has_samples: false,
            keeps_samples,
            lone_readings: None,
            latest_other_event: None,
        }
    }

    /// Takes a reading, which adds to the open stretch if it `counts`.
    #[inline]
    pub fn read(&mut self, CounterId(id): CounterId, bits: u64, time: Ticks, counts: bool) {
        if self.counters.len() <= id as usize {
            self.add_counters(id);
        }
        let counter = &mut self.counters[id as usize];
        counter.read_at = Some(time);
        self.interval_counts = counts;
        let start = self.start.unwrap_or(time);
        match self.intervals.read(CounterId(id), bits, time, start) {
            CounterReading::Value(bits) if counts => {
                (increase(&counter.definition, bits).into_iter()).for_each(|it| counter.add(it));
            }
            CounterReading::Fell => counter.fell |= counts,
            _ => {}
        }
    }

    #[cold]
    fn add_counters(&mut self, last: u32) {
        for id in self.counters.len() as u32..=last {
            self.counters.push(Counter {
                definition: self.layout.counters.get(id),
                read_at: None,
                count: f64::NAN,
                fell: false,
            });
        }
    }

    /// Looks for samples and for the ends of intervals. Call it before anything else is done with
    /// the step.
    #[inline]
    pub fn watch(&mut self, step: &Transition) {
        self.start.get_or_insert(step.to);
        if self.intervals.is_open() {
            match step.event {
                Event::Counter { counter, .. } if !self.intervals.is_past(counter, step.to) => {}
                _ => self.close_interval(),
            }
        }
        if let Event::Counter { .. } = step.event {
            // The stretch at an edge of the window has only a part of that interval's time.
            let was_inside = self.read_in_window.replace(step.is_in_window);
            if was_inside == Some(!step.is_in_window) && self.begin.is_some() {
                self.whole = 0;
            }
        }
        self.has_samples |= matches!(step.event, Event::Sample { .. });
        if self.keeps_samples {
            self.find_samples(step);
        }
    }

    #[inline]
    fn find_samples(&mut self, step: &Transition) {
        if let Some(time) = self.lone_readings.take_if(|time| *time < step.to) {
            self.sample(time, None);
        }
        match step.event {
            Event::Counter { .. } if self.latest_other_event != Some(step.to) => {
                self.lone_readings = Some(step.to);
            }
            event => {
                (self.lone_readings, self.latest_other_event) = (None, Some(step.to));
                if let (Event::Sample { region, line }, true) = (event, step.is_in_window) {
                    self.sample(step.to, Some((region, line)));
                }
            }
        }
    }

    #[cold]
    fn sample(&mut self, time: Ticks, place: Option<(RegionId, u32)>) {
        let Some(begin) = self.begin.filter(|&begin| begin < time) else {
            return;
        };
        self.forget_gaps();
        let next = self.lines.len() as u32;
        let line = place.map_or(NONE, |place| *self.lines.entry(place).or_insert(next));
        let (stretch, counters) = (self.stretches.count() as u64, self.counters.len() as u64);
        (self.samples).extend([stretch, time - begin, line.into(), counters]);
        let count = |it: &Counter| match it.read_at == Some(time) {
            true => it.count.to_bits(),
            false => f64::NAN.to_bits(),
        };
        self.samples.extend(self.counters.iter().map(count));
    }

    /// For each counter, whether it was read at `time`.
    pub fn read_at(&self, time: Ticks) -> impl Iterator<Item = bool> {
        self.counters.iter().map(move |it| it.read_at == Some(time))
    }

    /// Makes a count of the open stretch unknown.
    pub fn forget(&mut self, counter: usize) {
        self.counters[counter].count = f64::NAN;
    }

    /// Drops the counts of the counters that have turned out to be broken.
    pub fn drop_broken(&mut self) {
        let broken = self.intervals.broken();
        self.always_whole &= !broken;
        for id in each_slot(broken).map(|slot| self.intervals.hardware[slot].id.0 as usize) {
            let stored = &mut self.stretches;
            stored.counts.get_mut(id).into_iter().for_each(Log::clear);
            (stored.timeless_counts.get_mut(id).into_iter()).for_each(|count| *count = 0.0);
        }
    }

    /// Whether a stored stretch lacks a count that its readings should have given.
    pub fn has_gaps(&self, counter: usize) -> bool {
        let mut hardware = self.intervals.hardware.iter();
        match hardware.position(|it| it.id.0 as usize == counter) {
            Some(slot) => self.always_whole >> slot & 1 == 0,
            None => self.stretches.count() > 0,
        }
    }

    fn close_interval(&mut self) {
        let Some(interval) = self.intervals.close().filter(|_| self.interval_counts) else {
            return;
        };
        for own in each_slot(interval.counted).map(|slot| &self.intervals.hardware[slot]) {
            self.counters[own.id.0 as usize].add(own.count as f64);
        }
        if interval.counted | interval.lost == 0 {
            self.unread += interval.length;
        } else if interval.length > 0 {
            self.whole &= interval.counted | self.intervals.totals;
        }
        self.whole &= !interval.lost;
    }

    /// Makes the counts unknown that cover only a part of the open stretch.
    fn forget_gaps(&mut self) {
        for (slot, own) in self.intervals.hardware.iter().enumerate() {
            if self.whole >> slot & 1 == 0 {
                self.counters[own.id.0 as usize].count = f64::NAN;
            }
        }
        for counter in self.counters.iter_mut().filter(|counter| counter.fell) {
            counter.count = f64::NAN;
        }
    }

    fn end_stretch(&mut self) {
        self.forget_gaps();
        (self.begin, self.whole, self.unread) = (None, Slots::MAX, 0);
        self.counters.iter_mut().for_each(|it| it.fell = false);
    }

    /// Stores the open stretch.
    pub fn close(&mut self, begin: Ticks, end: Ticks, site: LocalSite) {
        if self.intervals.is_open() {
            self.close_interval();
        }
        if self.unread as f64 > UNREAD_SHARE * (end - begin) as f64 {
            self.whole &= self.intervals.totals;
        }
        self.always_whole &= self.whole;
        self.end_stretch();
        let stored = &mut self.stretches;
        (stored.counts).resize_with(self.counters.len(), || Log::new(&self.store));
        for (column, counter) in stored.counts.iter_mut().zip(&mut self.counters) {
            let count = std::mem::replace(&mut counter.count, f64::NAN);
            if !count.is_nan() {
                column.fill_up(f64::NAN, stored.stretches.len());
                column.push(count);
            }
        }
        let next = self.sites.len() as u32;
        // Nearly always it is known, and `get` is inlined where `entry` is not.
        let known = self.sites.get(&site).copied();
        stored.stretches.push(Stored {
            begin,
            length: end - begin,
            site: known.unwrap_or_else(|| *self.sites.entry(site).or_insert(next)),
        });
        stored.samples.extend(&self.samples);
        self.samples.clear();
    }

    /// Drops the open stretch with its samples, and keeps only the sum of its counts.
    pub fn discard(&mut self) {
        if self.intervals.is_open() {
            self.close_interval();
        }
        self.end_stretch();
        let stored = &mut self.stretches;
        stored.timeless_counts.resize(self.counters.len(), 0.0);
        for (sum, counter) in stored.timeless_counts.iter_mut().zip(&mut self.counters) {
            let count = std::mem::replace(&mut counter.count, f64::NAN);
            *sum += if count.is_nan() { 0.0 } else { count };
        }
        self.samples.clear();
    }
}
