//! Running totals of one location's counters, whose differences are the counts of visits.

use std::sync::Arc;

use crate::observe::increase;
use crate::scan::{CounterReading, Intervals, Transition};
use crate::source::{Counter, CounterId, Event, Layout, Ticks};

/// A counter at one instant.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Total {
    /// NaN if it was not read then.
    count: f64,
    /// How often so far it did not run, went down or counted the impossible.
    gaps: u64,
}

#[derive(Debug)]
struct Running {
    id: CounterId,
    counter: Arc<Counter>,
    total: Total,
    read_at: Option<Ticks>,
}

#[derive(Debug)]
pub(super) struct Counts<'a> {
    layout: &'a Layout,
    intervals: Intervals<'a>,
    /// In the order of their first readings.
    counters: Vec<Running>,
    /// The time of the location's first event.
    start: Option<Ticks>,
}

impl<'a> Counts<'a> {
    pub fn new(layout: &'a Layout, is_thread: bool) -> Self {
        Self {
            layout,
            intervals: Intervals::new(layout, is_thread),
            counters: Vec::new(),
            start: None,
        }
    }

    pub fn follow(&mut self, step: &Transition) {
        let start = *self.start.get_or_insert(step.to);
        let goes_on = matches!(step.event, Event::Counter { counter, .. }
            if !self.intervals.is_past(counter, step.to));
        if self.intervals.is_open() && !goes_on {
            self.close_interval();
        }
        let Event::Counter { counter: id, bits } = step.event else {
            return;
        };
        let reading = self.intervals.read(id, bits, step.to, start);
        let running = Self::find(&mut self.counters, id, self.layout);
        running.read_at = Some(step.to);
        match reading {
            CounterReading::Value(bits) => match increase(&running.counter, bits) {
                Some(increase) => running.total.count += increase,
                None => (running.read_at, running.total.gaps) = (None, running.total.gaps + 1),
            },
            CounterReading::Fell => running.total.gaps += 1,
            CounterReading::Taken => {}
        }
    }

    fn find<'c>(counters: &'c mut Vec<Running>, id: CounterId, layout: &Layout) -> &'c mut Running {
        let place = counters.iter().position(|it| it.id == id);
        let place = place.unwrap_or_else(|| {
            counters.push(Running {
                id,
                counter: layout.counters.get(id.0),
                total: Total::default(),
                read_at: None,
            });
            counters.len() - 1
        });
        &mut counters[place]
    }

    fn close_interval(&mut self) {
        let Some(interval) = self.intervals.close() else {
            return;
        };
        // A total goes on counting while it is not read.
        let missed = match interval.length {
            0 => interval.lost,
            _ => interval.lost | !(interval.counted | self.intervals.totals),
        };
        for (slot, own) in self.intervals.hardware.iter().enumerate() {
            let total = &mut Self::find(&mut self.counters, own.id, self.layout).total;
            total.gaps += (missed >> slot & 1) as u64;
            if interval.counted >> slot & 1 == 1 {
                total.count += own.count as f64;
            }
        }
    }

    pub fn totals_at(&self, time: Ticks) -> impl Iterator<Item = Total> {
        self.counters.iter().map(move |it| match it.read_at {
            Some(read) if read == time => it.total,
            _ => Total {
                count: f64::NAN,
                gaps: 0,
            },
        })
    }

    /// The counts from some earlier totals up to `now`, as far as they are known.
    pub fn since(&self, earlier: &[Total], now: Ticks) -> impl Iterator<Item = (&str, f64)> {
        let totals = earlier.iter().zip(self.totals_at(now));
        (self.counters.iter().zip(totals)).filter_map(|(running, (from, to))| {
            let count = to.count - from.count;
            (from.gaps == to.gaps && !count.is_nan()).then_some((&*running.counter.name, count))
        })
    }
}
