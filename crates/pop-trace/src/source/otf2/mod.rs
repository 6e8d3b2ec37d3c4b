//! OTF2 archives as a [`Source`].

mod contexts;
mod copies;
mod cursor;
mod dictionary;
mod feed;
mod regions;
mod sensors;
mod system;
mod translator;

use std::path::Path;

use compile_once::{distinct, parallel, vec_of};
use cube_io::message;
use otf2_lite::{Archive, EventReader};

pub(crate) use self::cursor::{FastCursor, RegionKey, TeamEvent, Values};
use self::dictionary::Dictionary;
use self::feed::Otf2Feed;
use super::{EventSink, Feed, Layout, LocationId, Period, Reading, Source, Ticks};
use crate::{Diagnostic, DiagnosticKind, Result};

#[derive(Debug)]
pub(crate) struct Otf2Source {
    pub archive: Archive,
    layout: Layout,
    dictionary: Dictionary,
}

impl Otf2Source {
    pub fn open(anchor: &Path) -> Result<Self> {
        Self::new(Archive::open(anchor)?)
    }

    pub fn new(archive: Archive) -> Result<Self> {
        let (layout, dictionary) = dictionary::translate(&archive)?;
        Ok(Self {
            archive,
            layout,
            dictionary,
        })
    }

    pub fn location_ref(&self, location: LocationId) -> otf2_lite::LocationRef {
        self.dictionary.locations[location.index()]
    }

    fn events(&self, location: LocationId) -> otf2_lite::Result<EventReader> {
        (self.archive).events(self.dictionary.locations[location.index()])
    }
}

impl Source for Otf2Source {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn start(&self) -> Result<Ticks> {
        // A damaged location is reported when its events are read.
        let first = |location| self.events(LocationId(location)).ok()?.peek_time().ok()?;
        let locations = 0..self.dictionary.locations.len() as u32;
        Ok(parallel::map(locations, first)
            .into_iter()
            .flatten()
            .min()
            .unwrap_or(0))
    }

    fn feed(&self, location: LocationId) -> Option<Box<dyn Feed + '_>> {
        Some(Box::new(Otf2Feed::new(self, location)))
    }

    fn read_into(
        &self,
        sinks: &mut [(LocationId, &mut dyn EventSink)],
        reading: &Reading,
    ) -> Result<()> {
        let read = |(location, sink): &mut (_, &mut dyn EventSink)| {
            Otf2Feed::new(self, *location).push(*sink, reading)
        };
        parallel::try_map(sinks, read).map(drop)
    }

    fn sensors(&self, period: Period, reading: &Reading) -> Result<Vec<cube_io::SensorSum>> {
        self.sum_sensors(period, reading)
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        let names = distinct(self.dictionary.unknown_modes.iter().cloned()).join(", ");
        let message =
            message!("metrics of an unknown mode are left out: {names}"; counters = &*names);
        let diagnostic = Diagnostic::new(DiagnosticKind::Irregular, message);
        let unknown = (!names.is_empty()).then_some(diagnostic);
        vec_of(
            unknown
                .into_iter()
                .chain(super::paraver::converted_bursts(&self.layout)),
        )
    }
}
