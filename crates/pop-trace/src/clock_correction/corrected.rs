//! A trace with the clocks that it is to be analysed with.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::map::{ClockMap, apply, cursors};
use crate::source::{
    Correction, EventSink, Feed, Feeds, Layout, LocationId, Period, ProcessId, Reading, Source,
    Ticks,
};
use crate::store::Store;
use crate::{Diagnostic, Result};

pub(crate) struct Corrected<'a> {
    pub(super) source: &'a dyn Source,
    /// `None` until a violation has been met.
    pub(super) clocks: Option<Arc<Clocks>>,
}

#[derive(Debug)]
pub(crate) struct Clocks {
    /// By process, in the order in which they apply.
    pub(super) maps: Vec<Vec<ClockMap>>,
    pub(super) span: RangeInclusive<Ticks>,
    pub(super) note: Option<Diagnostic>,
    pub(super) store: Store,
}

impl Clocks {
    pub fn correction(&self, process: ProcessId) -> Correction<'_> {
        let mut cursors = cursors(&self.maps[process.0 as usize]);
        let (first, last) = self.span.clone().into_inner();
        Correction::new(move |time| {
            let (moved, length) = apply(&mut cursors, time);
            match (first..last).contains(&moved) {
                true => (moved, length.min(last - moved)),
                false => (moved.clamp(first, last), 0),
            }
        })
    }

    /// Fails if a map could not be read back.
    pub fn check(&self) -> Result<()> {
        self.store.check()
    }
}

impl Corrected<'_> {
    pub fn has_moved(&self) -> bool {
        self.clocks.as_ref().is_some_and(|it| it.note.is_some())
    }

    pub fn moved_clocks(&self) -> Option<Arc<Clocks>> {
        self.clocks.clone().filter(|_| self.has_moved())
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

    fn correction(&self, location: LocationId) -> Correction<'_> {
        let clocks = self.clocks.as_ref().filter(|_| self.has_moved());
        clocks.map_or_else(Correction::default, |it| {
            it.correction(self.layout().process_of(location))
        })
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
