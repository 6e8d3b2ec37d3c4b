//! Stretches of time that a conversion adds to the trace as regions.
//!
//! A stretch need not nest with the program's regions. So its region is always the innermost, and
//! is left and entered again around each of their enters and leaves:
//!
//! ```text
//! program    |-- solve ---|  |- update -|
//! stretch         |-------------------|
//! written         |-------|--|--------|
//! ```

use std::ops::Range;

use compile_once::{Order, SortedMap, vec_of};
use cube_io::Region;

use crate::source::{
    Ending, Event, EventSink, Layout, LocationId, Reading, RegionId, Source, Ticks,
};
use crate::{Diagnostic, Result};

/// Named stretches of the threads' time, such as the clusters of their bursts.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    /// Each name with its number.
    names: SortedMap<String, u32>,
    threads: SortedMap<(u32, u32), Vec<Mark>>,
}

type Mark = (Range<Ticks>, u32);

impl Marks {
    /// Adds a stretch, in ticks of the trace's own clock. A thread's stretches must come in the
    /// order of time; what overlaps an earlier one is left out.
    pub fn add(&mut self, rank: u32, thread: u32, ticks: Range<u64>, name: &str) {
        let next = self.names.len() as u32;
        let number = match self.names.get(name) {
            Some(&number) => number,
            None => *self.names.entry(name.into()).or_insert(next),
        };
        let marks = self.threads.entry((rank, thread)).or_default();
        marks.push((ticks, number));
    }

    /// The names, by their numbers.
    pub(super) fn names(&self) -> Vec<&str> {
        let mut names = Vec::from_iter(&self.names);
        names.order_by_key(|(_, number)| **number);
        vec_of(names.into_iter().map(|(name, _)| name.as_str()))
    }

    pub(super) fn overlay(&self, layout: &Layout, location: LocationId) -> Overlay<'_> {
        let thread = (layout.process_of(location).0, layout.system[location].rank);
        let is_thread = crate::observe::is_thread(layout, location);
        let own = self.threads.get(&thread).filter(|_| is_thread);
        Overlay {
            ahead: own.map_or(&[], Vec::as_slice),
            now: 0,
            is_open: false,
        }
    }
}

/// One thread's marks, which are put between its events.
pub(super) struct Overlay<'a> {
    ahead: &'a [Mark],
    now: Ticks,
    /// Whether the region of the first mark ahead is open.
    is_open: bool,
}

/// The start (`true`) or the end of the region with a name's number.
pub(super) type Edge = (Ticks, bool, u32);

impl Overlay<'_> {
    /// The edges to write before an event at `time`. A reading belongs to the region that is open,
    /// so it does not end one.
    pub fn before(&mut self, time: Ticks, is_reading: bool) -> impl Iterator<Item = Edge> {
        let time = time.max(self.now);
        std::iter::from_fn(move || {
            while let Some((ticks, name)) = self.ahead.first() {
                let from = ticks.start.max(self.now);
                if self.is_open && (ticks.end < time || !is_reading) {
                    (self.is_open, self.now) = (false, ticks.end.min(time));
                    return Some((self.now, false, *name));
                } else if self.is_open || from >= time {
                    break;
                } else if from < ticks.end {
                    self.is_open = true;
                    return Some((from, true, *name));
                }
                self.ahead = &self.ahead[1..];
            }
            self.now = time;
            None
        })
    }
}

/// A trace with marks as regions.
pub(super) struct Marked<'a> {
    pub source: &'a dyn Source,
    pub marks: &'a Marks,
}

impl Source for Marked<'_> {
    fn layout(&self) -> &Layout {
        self.source.layout()
    }

    fn start(&self) -> Result<Ticks> {
        self.source.start()
    }

    fn read_into(
        &self,
        sinks: &mut [(LocationId, &mut dyn EventSink)],
        reading: &Reading,
    ) -> Result<()> {
        let layout = self.layout();
        let region = |name| layout.intern_region(Region::new(name, "user", "code"));
        let regions = vec_of(self.marks.names().into_iter().map(region));
        let wrapped = sinks.iter_mut().map(|(location, sink)| {
            let marking = MarkingSink {
                sink: *sink,
                overlay: self.marks.overlay(layout, *location),
                regions: &regions,
            };
            (*location, marking)
        });
        self.source.read(&mut vec_of(wrapped), reading)
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        self.source.diagnostics()
    }
}

struct MarkingSink<'a> {
    sink: &'a mut dyn EventSink,
    overlay: Overlay<'a>,
    regions: &'a [RegionId],
}

impl EventSink for MarkingSink<'_> {
    fn event(&mut self, time: Ticks, event: Event) {
        let is_reading = matches!(event, Event::Counter { .. } | Event::Sample { .. });
        for (time, opens, name) in self.overlay.before(time, is_reading) {
            let edge = if opens { Event::Enter } else { Event::Leave };
            self.sink.event(time, edge(self.regions[name as usize]));
        }
        self.sink.event(time, event);
    }

    fn end(&mut self, ending: Ending) {
        self.sink.end(ending);
    }
}
