//! From one location's counter readings to what was counted between them.
//!
//! The hardware counters that are read at one time close an *interval*. It holds only the counts
//! that describe it and are possible.

use cube_io::HardwareEvent;

use super::steady::{Steady, SteadyCounter};
use crate::source::{Counter, CounterId, CounterMode, CounterType, Layout, Ticks};

/// Some of a thread's hardware counters: a bit for each slot.
pub(crate) type Slots = u128;

/// A counter of increases is broken if more than this many of its readings, and more than one in a
/// thousand, are impossible. Its other readings are then possible only by chance.
const MOST_LOSSES: u64 = 16;

pub(crate) fn each_slot(mut slots: Slots) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let slot = (slots != 0).then(|| slots.trailing_zeros() as usize)?;
        slots &= slots - 1;
        Some(slot)
    })
}

/// What became of a reading.
pub(crate) enum Reading {
    /// The increase or the level of a counter that is no hardware counter, in the counter's type.
    Value(u64),
    /// Such a counter is a total, and went down.
    Fell,
    /// It is a part of the open interval, or only the start of the next.
    Taken,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Interval {
    pub length: Ticks,
    /// The counters that have a count in it.
    pub counted: Slots,
    /// Those that were read, but went down or counted the impossible.
    pub lost: Slots,
    /// Whether it is the thread's first, whose counts may reach back before the trace.
    pub is_first: bool,
}

#[derive(Debug)]
pub(crate) struct Intervals<'a> {
    layout: &'a Layout,
    /// Only a CPU thread has hardware counters.
    is_thread: bool,
    /// By [`CounterId`].
    states: Vec<Option<State>>,
    /// By slot.
    pub hardware: Vec<Hardware>,
    /// The counters that are running totals, which go on counting while they are not read.
    pub totals: Slots,
    /// Those of them that were passed over, and then read again.
    pub staggered: Slots,
    cycles: Option<usize>,
    open: Interval,
    /// Whether every reading of the open interval gave a count that is too small to be impossible.
    are_small: bool,
    /// The counters that were read at the end of the open interval, and of the one before.
    read: Slots,
    read_before: Slots,
    /// The time of the latest reading of a hardware counter.
    end: Option<Ticks>,
    closed: u64,
}

#[derive(Debug)]
pub(crate) struct Hardware {
    pub id: CounterId,
    /// In the latest interval that has one.
    pub count: u64,
    event: HardwareEvent,
    /// A count up to this is possible however few the seconds and the cycles are.
    small: u64,
    read_at: Option<Ticks>,
    losses: u64,
}

#[derive(Debug)]
struct State {
    mode: CounterMode,
    value_type: CounterType,
    slot: Option<u8>,
    /// That slot as a set, because wide shifts are slow.
    bit: Slots,
    previous: Option<u64>,
    /// If the previous reading went down, the one before it.
    fell_from: Option<u64>,
}

impl<'a> Intervals<'a> {
    pub fn new(layout: &'a Layout, is_thread: bool) -> Self {
        Self {
            layout,
            is_thread,
            states: Vec::new(),
            hardware: Vec::new(),
            totals: 0,
            staggered: 0,
            cycles: None,
            open: Interval::default(),
            are_small: false,
            read: 0,
            read_before: 0,
            end: None,
            closed: 0,
        }
    }

    #[inline(always)]
    pub fn is_open(&self) -> bool {
        self.read != 0
    }

    /// Whether this reading belongs to a later interval, so that the open one must be closed first.
    #[inline(always)]
    pub fn is_past(&self, counter: CounterId, time: Ticks) -> bool {
        let state = self.states.get(counter.0 as usize).and_then(Option::as_ref);
        self.end != Some(time) || state.is_some_and(|state| self.read & state.bit != 0)
    }

    /// `start` is the time of the location's first event.
    #[inline(always)]
    pub fn read(&mut self, counter: CounterId, bits: u64, time: Ticks, start: Ticks) -> Reading {
        let state = match self.states.get_mut(counter.0 as usize) {
            Some(Some(state)) => state,
            _ => self.add(counter),
        };
        let (reading, value_type, bit) = (state.read(bits), state.value_type, state.bit);
        let Some(slot) = state.slot.map(usize::from) else {
            return reading;
        };
        if self.read == 0 {
            let begin = self.end.replace(time);
            self.open = Interval {
                length: time.saturating_sub(begin.unwrap_or(start)),
                is_first: begin.is_none(),
                ..Interval::default()
            };
            self.are_small = true;
        }
        self.read |= bit;
        let own = &mut self.hardware[slot];
        let since = own.read_at.replace(time);
        match reading {
            Reading::Value(count) if count <= own.small && value_type != CounterType::Real => {
                (own.count, self.open.counted) = (count, self.open.counted | bit);
            }
            _ => {
                let ticks = time.saturating_sub(since.unwrap_or(start));
                self.judge_reading(slot, reading, value_type, ticks);
            }
        }
        Reading::Taken
    }

    /// Starts a steady state, if the open interval has these counters with small counts, as had the
    /// one before. Returns them then.
    pub(super) fn begin_steady(
        &self,
        counters: &[CounterId],
        steady: &mut Steady,
    ) -> Option<Slots> {
        let is_whole = self.read.count_ones() as usize == counters.len() && self.is_open();
        if !is_whole || !self.are_small || self.read != self.read_before {
            return None;
        }
        let mut unseen = self.read;
        let counter = |&id: &CounterId| {
            let state = self
                .states
                .get(id.0 as usize)?
                .as_ref()
                .filter(|it| it.bit & unseen != 0)?;
            let total = match (state.value_type, state.mode, state.fell_from) {
                (CounterType::Unsigned, CounterMode::Total, None) => u64::MAX,
                (CounterType::Unsigned, CounterMode::Increase, _) => 0,
                _ => return None,
            };
            unseen ^= state.bit;
            let own = &self.hardware[usize::from(state.slot?)];
            Some(SteadyCounter {
                id,
                column: 1 + (self.read & (state.bit - 1)).count_ones(),
                base: state.previous? & total,
                total,
                small: own.small,
                count: own.count,
            })
        };
        steady.counters.extend(counters.iter().map_while(counter));
        (steady.length, steady.end) = (self.open.length, self.end?);
        (steady.counters.len() == counters.len()).then_some(self.read)
    }

    /// Takes back the open interval of a steady state.
    pub(super) fn end_steady(&mut self, steady: &mut Steady) {
        for counter in steady.counters.drain(..) {
            if let Some(state) = &mut self.states[counter.id.0 as usize]
                && let Some(slot) = state.slot
            {
                let own = &mut self.hardware[usize::from(slot)];
                (state.previous, own.count, own.read_at) =
                    (Some(counter.base), counter.count, Some(steady.end));
            }
        }
        (self.open.length, self.end) = (steady.length, Some(steady.end));
        self.closed += std::mem::take(&mut steady.closed);
    }

    /// Takes a count of so many `ticks` if it is possible.
    #[inline(never)]
    fn judge_reading(
        &mut self,
        slot: usize,
        reading: Reading,
        value_type: CounterType,
        ticks: Ticks,
    ) {
        self.are_small = false;
        let (bit, own) = (1 << slot, &mut self.hardware[slot]);
        let count = match (reading, value_type) {
            (Reading::Taken, _) => return,
            (Reading::Fell, _) => None,
            (Reading::Value(bits), CounterType::Real) => {
                { Some(f64::from_bits(bits).round()).filter(|&count| count >= 0.0) }
                    .map(|count| count as u64)
            }
            // A negative count is too large as an unsigned one.
            (Reading::Value(count), _) => Some(count),
        };
        let most = own.event.most_in(self.layout.seconds(ticks as f64));
        match count.filter(|&count| count as f64 <= most) {
            Some(count) => (own.count, self.open.counted) = (count, self.open.counted | bit),
            None => self.open.lost |= bit,
        }
    }

    /// Ends the open interval. Returns it, unless it is the first and only starts counters.
    #[inline(always)]
    pub fn close(&mut self) -> Option<Interval> {
        if !self.are_small || self.read != self.read_before {
            self.judge_interval();
        }
        let (interval, read) = (
            std::mem::take(&mut self.open),
            std::mem::take(&mut self.read),
        );
        self.closed += 1;
        (interval.counted | interval.lost != 0 || (read != 0 && !interval.is_first))
            .then_some(interval)
    }

    /// Holds the open interval's counts against the previous set of counters and against each
    /// other.
    #[inline(never)]
    fn judge_interval(&mut self) {
        let joined = (self.open.counted | self.open.lost) & !self.read_before;
        if joined != 0 {
            self.staggered |= joined & self.totals;
            self.open.counted &= !self.starts(&self.open, joined & !self.totals);
        }
        self.read_before = match self.open.length {
            0 => self.read | self.read_before,
            _ => self.read,
        };
        let impossible = self.beyond_cycles(self.open.counted);
        self.open.counted &= !impossible;
        self.open.lost |= impossible;
        each_slot(self.open.lost).for_each(|slot| self.hardware[slot].losses += 1);
    }

    /// The counters of which no count can be trusted. A total that wraps often is not among them.
    pub fn broken(&self) -> Slots {
        let most = MOST_LOSSES.max(self.closed / 1000);
        let slots = (0..self.hardware.len()).filter(|&slot| self.hardware[slot].losses > most);
        slots.fold(0, |slots, slot| slots | 1 << slot) & !self.totals
    }

    /// Of the counters that have `joined` the set, those that announce it with a zero, as in
    /// Extrae.
    #[cold]
    fn starts(&self, interval: &Interval, joined: Slots) -> Slots {
        let zeros = each_slot(joined & interval.counted)
            .filter(|&slot| self.hardware[slot].count == 0)
            .fold(0, |slots, slot| slots | 1 << slot);
        match interval.is_first && zeros != interval.counted {
            true => 0,
            false => zeros,
        }
    }

    /// The counters that claim more than the interval's cycles allow.
    #[inline(always)]
    fn beyond_cycles(&self, counted: Slots) -> Slots {
        let Some(cycles) = self.cycles.filter(|&slot| counted >> slot & 1 == 1) else {
            return 0;
        };
        let (count, mut beyond) = (self.hardware[cycles].count as f64, 0);
        for slot in each_slot(counted) {
            let own = &self.hardware[slot];
            if own.count as f64 > own.event.most_in_cycles(count) {
                // An impossible IPC does not tell which of the two is wrong.
                if own.event == HardwareEvent::Instructions {
                    return 1 << slot | 1 << cycles;
                }
                beyond |= 1 << slot;
            }
        }
        beyond
    }

    #[cold]
    fn add(&mut self, id: CounterId) -> &mut State {
        let (counter, slot) = (self.layout.counters.get(id.0), self.hardware.len());
        let event = HardwareEvent::of(&counter.name);
        let has_slot =
            self.is_thread && slot < Slots::BITS as usize && is_hardware(&counter, event);
        if has_slot {
            self.hardware.push(Hardware {
                id,
                count: 0,
                event,
                small: event.most_in(0.0).min(event.most_in_cycles(0.0)) as u64,
                read_at: None,
                losses: 0,
            });
            self.totals |= Slots::from(counter.mode == CounterMode::Total) << slot;
            if event == HardwareEvent::Cycles {
                self.cycles.get_or_insert(slot);
            }
        }
        let index = id.0 as usize;
        if self.states.len() <= index {
            self.states.resize_with(index + 1, || None);
        }
        self.states[index].insert(State {
            mode: counter.mode,
            value_type: counter.value_type,
            slot: has_slot.then_some(slot as u8),
            bit: if has_slot { 1 << slot } else { 0 },
            previous: None,
            fell_from: None,
        })
    }
}

fn is_hardware(counter: &Counter, event: HardwareEvent) -> bool {
    let counts_events = event != HardwareEvent::Other
        || (counter.unit == "#" && counter.value_type == CounterType::Unsigned);
    counts_events && counter.mode != CounterMode::Level && counter.exponent == 0
}

impl State {
    #[inline(always)]
    fn read(&mut self, bits: u64) -> Reading {
        match (self.mode, self.previous.replace(bits), self.value_type) {
            (CounterMode::Increase | CounterMode::Level, ..) => Reading::Value(bits),
            (_, None, _) => Reading::Taken,
            (CounterMode::NextIncrease, Some(announced), _) => Reading::Value(announced),
            (_, Some(old), CounterType::Real) => {
                Reading::Value((f64::from_bits(bits) - f64::from_bits(old)).to_bits())
            }
            (_, Some(old), CounterType::Signed) => Reading::Value(bits.wrapping_sub(old)),
            (_, Some(old), CounterType::Unsigned) => {
                let fell_from = std::mem::replace(&mut self.fell_from, (bits < old).then_some(old));
                // A total that is back at its height at once was misread, and did not start anew.
                match bits < old || fell_from.is_some_and(|high| bits >= high) {
                    true => Reading::Fell,
                    false => Reading::Value(bits - old),
                }
            }
        }
    }
}
