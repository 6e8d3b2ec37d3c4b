//! One thread's counter readings.

use rustc_hash::FxHashMap;

use super::regions::Regions;
use crate::source::{CounterId, Ticks};

#[derive(Debug, Default)]
pub(super) struct Counters {
    slots: Vec<Slot>,
    /// By slot.
    ids: Vec<CounterId>,
    by_type: FxHashMap<u64, usize>,
    /// Lines list their counters in one order, so the next is nearly always the one after the last.
    next: usize,
    /// How many times the active set was chosen.
    sets: u32,
    last_set: Option<u64>,
    /// The time of the first reading that describes an interval.
    first_time: Option<Ticks>,
    /// Whether a set was chosen after the readings of that time.
    has_changed: bool,
}

#[derive(Debug)]
struct Slot {
    event_type: u64,
    last_time: Ticks,
    /// In how many of the sets it was read, and the last of them.
    sets: u32,
    last_set: Option<u32>,
}

impl Counters {
    /// Reads the first of `pairs` as long as they come in the usual order and describe an interval.
    #[inline(always)]
    pub fn read_in_turn(&mut self, pairs: &[(u64, u64)], time: Ticks) -> &[CounterId] {
        let (first, set, mut count) = (self.next, Some(self.sets), 0);
        for (slot, pair) in self.slots[first..].iter_mut().zip(pairs) {
            if slot.event_type != pair.0 || slot.last_time == time || slot.last_set != set {
                break;
            }
            slot.last_time = time;
            count += 1;
        }
        if count > 0 {
            self.first_time.get_or_insert(time);
        }
        self.next = self.wrapped(first + count);
        &self.ids[first..first + count]
    }

    #[inline(always)]
    fn wrapped(&self, index: usize) -> usize {
        if index == self.slots.len() { 0 } else { index }
    }

    /// The counter, and whether this is its first reading at `time`. Only the first describes the
    /// interval before; one at the `origin` describes none.
    pub fn read(
        &mut self,
        event_type: u64,
        time: Ticks,
        origin: Ticks,
        regions: &Regions<'_>,
    ) -> (CounterId, bool) {
        let index = match self.slots.get(self.next) {
            Some(slot) if slot.event_type == event_type => self.next,
            _ => self.find(event_type, origin, regions),
        };
        self.next = self.wrapped(index + 1);
        let slot = &mut self.slots[index];
        if slot.last_set != Some(self.sets) {
            slot.sets += u32::from(self.sets > 0);
            slot.last_set = Some(self.sets);
        }
        let is_first = std::mem::replace(&mut slot.last_time, time) != time;
        // The counters of a new set start with a zero. Later the scan tells that from the interval
        // before, which lacks them.
        let only_starts = self.has_changed && self.first_time == Some(time);
        if is_first {
            self.first_time.get_or_insert(time);
        }
        (self.ids[index], is_first && !only_starts)
    }

    #[inline(never)]
    fn find(&mut self, event_type: u64, origin: Ticks, regions: &Regions<'_>) -> usize {
        *self.by_type.entry(event_type).or_insert_with(|| {
            self.ids.push(regions.counter(event_type));
            self.slots.push(Slot {
                event_type,
                last_time: origin,
                sets: 0,
                last_set: None,
            });
            self.slots.len() - 1
        })
    }

    pub fn choose_set(&mut self, set: u64) {
        if set > 0 && self.last_set.replace(set) != Some(set) {
            self.sets = self.sets.saturating_add(1);
            self.has_changed = self.first_time.is_some();
        }
    }

    /// The counters that were outside the active set for some of the time.
    pub fn partly_measured(&self) -> impl Iterator<Item = CounterId> {
        let is_partial = |slot: &Slot| self.sets > 1 && slot.sets < self.sets;
        (self.slots.iter().zip(&self.ids))
            .filter_map(move |(slot, &id)| is_partial(slot).then_some(id))
    }
}
