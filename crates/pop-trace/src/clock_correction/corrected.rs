//! A trace as it reads with corrected clocks.

use std::ops::RangeInclusive;

use super::extent::{Extent, corrected_span};
use super::map::{ClockMap, Cursor};
use crate::source::{Correction, EventSink, Feed, Layout, LocationId, Reading, Source, Ticks};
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
    const HAS_FEEDS: bool = S::HAS_FEEDS;

    fn layout(&self) -> &Layout {
        self.source.layout()
    }

    fn start(&self) -> Result<Ticks> {
        Ok(*self.span.start())
    }

    fn read_into(
        &self,
        sinks: &mut [(LocationId, &mut dyn EventSink)],
        reading: &Reading,
    ) -> Result<()> {
        self.source.read_into(sinks, reading)?;
        self.store.check()
    }

    fn feed(&self, location: LocationId) -> Option<Box<dyn Feed + '_>> {
        self.source.feed(location)
    }

    fn correction(&self, location: LocationId) -> Option<Correction<'_>> {
        let mut cursors = cursors(&self.maps[self.layout().process_of(location).0 as usize]);
        let (first, last) = self.span.clone().into_inner();
        Some(Box::new(move |time| {
            apply(&mut cursors, time).clamp(first, last)
        }))
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut diagnostics = self.source.diagnostics();
        diagnostics.extend(self.note.clone());
        diagnostics
    }
}
