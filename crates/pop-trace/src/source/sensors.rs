//! From the readings of a sensor to what they come to in a period.

use cube_io::SensorSum;

use super::{Layout, ProcessId, Ticks};

/// The part of a trace that is analysed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Period {
    /// The time of the trace's first event.
    pub origin: Ticks,
    pub from: Ticks,
    pub to: Ticks,
}

/// What a reading says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    /// The count since some start.
    Total,
    /// The count since the previous reading, or until the next.
    Increase,
    NextIncrease,
    /// A level that is integrated: at this instant, since the previous reading, or until the next.
    Point,
    Last,
    Next,
    /// A level until the next reading, of which the highest is wanted.
    Peak,
}

/// One sensor's readings so far.
#[derive(Debug)]
pub(super) struct Tally {
    rule: Rule,
    period: Period,
    previous: Option<(Ticks, f64)>,
    /// An integral is one over ticks.
    amount: f64,
    covered: Ticks,
    last: f64,
}

impl Tally {
    pub fn new(rule: Rule, period: Period) -> Self {
        Self {
            rule,
            period,
            previous: None,
            amount: 0.0,
            covered: 0,
            last: 0.0,
        }
    }

    pub fn read(&mut self, time: Ticks, value: f64) {
        let Period { origin, from, to } = self.period;
        if !value.is_finite() || self.previous.is_some_and(|(since, _)| time < since) {
            return;
        }
        let previous = self.previous.replace((time, value));
        if time <= to {
            self.last = value;
        }
        match (self.rule, previous) {
            (Rule::Peak, _) if time <= from => self.amount = value,
            (Rule::Peak, _) => self.amount = self.amount.max(self.last),
            (Rule::Increase, None) if time > origin => self.add(origin, time, value),
            (_, None) => {}
            (Rule::Increase, Some((since, _))) => self.add(since, time, value),
            (Rule::NextIncrease, Some((since, before))) => self.add(since, time, before),
            (Rule::Total, Some((since, before))) => self.add(since, time, value - before),
            (_, Some((since, _))) if time.min(to) <= since.max(from) => {}
            (rule, Some((since, before))) => {
                let (begin, end) = (since.max(from), time.min(to));
                let middle = ((begin - since) as f64 + (end - since) as f64) / 2.0;
                let level = match rule {
                    Rule::Last => value,
                    Rule::Next => before,
                    _ => before + (value - before) * middle / (time - since) as f64,
                };
                self.amount += level * (end - begin) as f64;
                self.covered += end - begin;
            }
        }
    }

    /// Adds the period's share, by time, of an interval's count. A total that wrapped or was reset
    /// says nothing of its interval.
    pub fn add(&mut self, since: Ticks, time: Ticks, count: f64) {
        let (begin, end) = (since.max(self.period.from), time.min(self.period.to));
        if count < 0.0 || begin > end {
            return;
        }
        self.covered = self.covered.saturating_add(end - begin);
        self.amount += match time - since {
            0 => count,
            length => count * ((end - begin) as f64 / length as f64),
        };
    }

    pub fn sum(&self, name: &str, unit: &str, process: ProcessId, layout: &Layout) -> SensorSum {
        SensorSum {
            name: name.into(),
            unit: unit.into(),
            rank: process.0,
            seconds: layout.seconds(self.covered as f64),
            amount: match self.rule {
                Rule::Point | Rule::Last | Rule::Next => layout.seconds(self.amount),
                _ => self.amount,
            },
            last: self.last,
        }
    }
}
