//! A trace as it reads with corrected clocks.

use std::ops::RangeInclusive;

use super::extent::{Extent, corrected_span};
use super::map::{ClockMap, Cursor};
use crate::source::{
    Ending, Event, EventSink, Indirect, Layout, LocationId, Reading, Source, Ticks,
};
use crate::store::Store;
use crate::{Diagnostic, Result};

#[derive(Debug)]
pub(crate) struct Corrected<'a, S> {
    source: &'a S,
    /// By process, in the order in which they apply.
    maps: Vec<Vec<ClockMap>>,
    span: RangeInclusive<Ticks>,
    note: Option<Diagnostic>,
    store: Store,
}

/// The sink is dynamic so that each format's decoder is compiled only once more.
struct Shifting<'a> {
    cursors: Vec<Cursor<'a>>,
    span: &'a RangeInclusive<Ticks>,
    sink: Indirect<'a>,
}

fn cursors(maps: &[ClockMap]) -> Vec<Cursor<'_>> {
    maps.iter().map(ClockMap::cursor).collect()
}

fn apply(cursors: &mut [Cursor], time: Ticks) -> Ticks {
    (cursors.iter_mut()).fold(time, |time, cursor| cursor.apply(time))
}

impl<'a, S> Corrected<'a, S> {
    pub(super) fn new(
        source: &'a S,
        maps: Vec<Vec<ClockMap>>,
        extents: &[Option<Extent>],
        note: Option<Diagnostic>,
        store: Store,
    ) -> Self {
        let span = corrected_span(extents, |id, time| apply(&mut cursors(&maps[id]), time));
        Self {
            source,
            span: span.unwrap_or(0..=Ticks::MAX),
            maps,
            note,
            store,
        }
    }
}

impl<S: Source> Source for Corrected<'_, S> {
    const READS_LOCATIONS_APART: bool = S::READS_LOCATIONS_APART;

    fn layout(&self) -> &Layout {
        self.source.layout()
    }

    fn start(&self) -> Result<Ticks> {
        Ok(*self.span.start())
    }

    fn read<K: EventSink>(&self, sinks: &mut [(LocationId, K)], reading: &Reading) -> Result<()> {
        let mut shifting = Vec::new();
        for (location, sink) in sinks {
            let cursors = cursors(&self.maps[self.layout().process_of(*location).0 as usize]);
            let (span, sink) = (&self.span, Indirect::new(sink));
            shifting.push((
                *location,
                Shifting {
                    cursors,
                    span,
                    sink,
                },
            ));
        }
        self.source.read(&mut shifting, reading)?;
        self.store.check()
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut diagnostics = self.source.diagnostics();
        diagnostics.extend(self.note.clone());
        diagnostics
    }
}

impl EventSink for Shifting<'_> {
    #[inline(never)]
    fn event(&mut self, time: Ticks, mut event: Event) {
        let corrected = apply(&mut self.cursors, time);
        if let Event::Flush { stop } = &mut event {
            *stop = stop.saturating_add(corrected - time);
        }
        self.sink
            .event(corrected.clamp(*self.span.start(), *self.span.end()), event);
    }

    fn end(&mut self, ending: Ending) {
        self.sink.end(ending);
    }
}
