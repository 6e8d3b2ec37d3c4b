//! One location's events between their translation and their sink.

use crate::source::{CounterId, Event, EventSink, RegionId, Ticks};

/// The commonest events are kept small. The rest of the others lies in lists of their own.
#[derive(Clone, Copy, Debug)]
enum Entry {
    Enter(RegionId),
    Leave(RegionId),
    /// So many of the counters and values.
    Readings(u32),
    Other,
}

/// A place in each of the lists.
#[derive(Clone, Copy, Debug, Default)]
struct Place {
    entry: usize,
    other: usize,
    reading: usize,
}

/// Events are numbered from the location's first on. A line's readings count as one.
#[derive(Debug, Default)]
pub(super) struct Buffer {
    entries: Vec<(Ticks, Entry)>,
    others: Vec<Event>,
    counters: Vec<CounterId>,
    values: Vec<u64>,
    /// The number of the first entry.
    first: u64,
    next: Place,
    /// Whether the sink wanted a pause when it last took events.
    pub is_stalled: bool,
}

impl Buffer {
    /// The number of the next event to be added.
    #[inline]
    pub fn end(&self) -> u64 {
        self.first + self.entries.len() as u64
    }

    /// The number of the next event to be passed on.
    pub fn passed(&self) -> u64 {
        self.first + self.next.entry as u64
    }

    #[inline(always)]
    pub fn add(&mut self, time: Ticks, event: Event) {
        let entry = match event {
            Event::Enter(region) => Entry::Enter(region),
            Event::Leave(region) => Entry::Leave(region),
            _ => {
                self.others.push(event);
                Entry::Other
            }
        };
        self.entries.push((time, entry));
    }

    #[inline(always)]
    pub fn add_readings(&mut self, time: Ticks, counters: &[CounterId], pairs: &[(u64, u64)]) {
        self.counters.extend_from_slice(counters);
        (self.values).extend(pairs[..counters.len()].iter().map(|pair| pair.1));
        (self.entries).push((time, Entry::Readings(counters.len() as u32)));
    }

    /// Changes the region of an `Enter` that has not been passed on.
    pub fn rename(&mut self, number: u64, region: RegionId) {
        self.entries[(number - self.first) as usize].1 = Entry::Enter(region);
    }

    /// Passes on the events before number `end`, unless the sink wants a pause first.
    pub fn pass_on(&mut self, end: u64, sink: &mut dyn EventSink) {
        let mut next = self.next;
        self.is_stalled = false;
        for &(time, entry) in &self.entries[next.entry..(end - self.first) as usize] {
            next.entry += 1;
            match entry {
                Entry::Enter(region) => sink.event(time, Event::Enter(region)),
                Entry::Leave(region) => sink.event(time, Event::Leave(region)),
                Entry::Readings(count) => {
                    let own = next.reading..next.reading + count as usize;
                    next.reading = own.end;
                    sink.readings(time, &self.counters[own.clone()], &self.values[own]);
                }
                Entry::Other => {
                    let event = self.others[next.other];
                    next.other += 1;
                    sink.event(time, event);
                    // Only a worker that waits for a fork needs to stop.
                    if matches!(event, Event::TeamBegin(_)) && sink.wants_pause() {
                        self.is_stalled = true;
                        break;
                    }
                }
            }
        }
        self.next = next;
    }

    /// Frees what has been passed on.
    pub fn compact(&mut self) {
        let passed = std::mem::take(&mut self.next);
        self.first += passed.entry as u64;
        self.entries.drain(..passed.entry);
        self.others.drain(..passed.other);
        self.counters.drain(..passed.reading);
        self.values.drain(..passed.reading);
    }
}
