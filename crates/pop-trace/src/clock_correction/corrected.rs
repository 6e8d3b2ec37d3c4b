//! A trace with the clocks that it is to be analysed with.

use std::ops::RangeInclusive;

use super::map::{ClockMap, apply, cursors};
use crate::source::{
    Correction, EventSink, Feed, Feeds, Layout, LocationId, Period, Reading, Source, Ticks,
};
use crate::store::Store;
use crate::{Diagnostic, Result};

pub(crate) struct Corrected<'a> {
    pub(super) source: &'a dyn Source,
    /// `None` until a violation has been met.
    pub(super) clocks: Option<Clocks>,
}

#[derive(Debug)]
pub(super) struct Clocks {
    /// By process, in the order in which they apply.
    pub maps: Vec<Vec<ClockMap>>,
    pub span: RangeInclusive<Ticks>,
    pub note: Option<Diagnostic>,
    pub store: Store,
}

impl Corrected<'_> {
    pub fn has_moved(&self) -> bool {
        self.clocks.as_ref().is_some_and(|it| it.note.is_some())
    }
}

impl Source for Corrected<'_> {
    fn layout(&self) -> &Layout {
        self.source.layout()
    }

    fn start(&self) -> Result<Ticks> {
        (self.clocks.as_ref()).map_or_else(|| self.source.start(), |it| Ok(*it.span.start()))
    }

    fn read_into(
        &self,
        sinks: &mut [(LocationId, &mut dyn EventSink)],
        reading: &Reading,
    ) -> Result<()> {
        self.source.read_into(sinks, reading)
    }

    fn feed(&self, location: LocationId) -> Option<Box<dyn Feed + '_>> {
        self.source.feed(location)
    }

    fn feeds(&self, locations: &[LocationId], wants_callers: bool) -> Feeds<'_> {
        self.source.feeds(locations, wants_callers)
    }

    fn correction(&self, location: LocationId) -> Option<Correction<'_>> {
        let clocks = self.clocks.as_ref().filter(|_| self.has_moved())?;
        let mut cursors = cursors(&clocks.maps[self.layout().process_of(location).0 as usize]);
        let (first, last) = clocks.span.clone().into_inner();
        Some(Correction::new(move |time| {
            let (moved, length) = apply(&mut cursors, time);
            match (first..last).contains(&moved) {
                true => (moved, length.min(last - moved)),
                false => (moved.clamp(first, last), 0),
            }
        }))
    }

    fn sensors(&self, period: Period, reading: &Reading) -> Result<Vec<cube_io::SensorSum>> {
        self.source.sensors(period, reading)
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut diagnostics = self.source.diagnostics();
        diagnostics.extend(self.clocks.as_ref().and_then(|it| it.note.clone()));
        diagnostics
    }
}
