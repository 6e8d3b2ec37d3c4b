//! Pushes one location's events into a sink.

use otf2_lite::{ErrorKind, EventReader, Part};

use super::translator::Translator;
use super::{FastCursor, Otf2Source};
use crate::source::{Ending, EventSink, Feed, LocationId, Reading};
use crate::{Error, Result};

/// Progress is counted in these parts of a location.
const PARTS: u64 = 1000;

pub(super) struct Otf2Feed<'a> {
    source: &'a Otf2Source,
    location: LocationId,
    reader: Option<EventReader>,
    translator: Translator<'a>,
    reported: u64,
}

impl Feed for Otf2Feed<'_> {
    fn push(&mut self, sink: &mut dyn EventSink, reading: &Reading) -> Result<bool> {
        let mut ending = Ending::default();
        while !sink.wants_pause() {
            let has_more = match self.read(sink) {
                Ok(has_more) => has_more,
                Err(error) if !error.is_incomplete() => return Err(Error::from(error)),
                Err(error) if !reading.partial => {
                    return Err(Error::incomplete(error));
                }
                Err(error) => {
                    ending.missing = matches!(error.kind(), ErrorKind::Missing);
                    ending.truncated = !ending.missing;
                    false
                }
            };
            if let Some(message) = self.translator.failure.take() {
                let part = Part::Events(self.source.location_ref(self.location));
                return Err(Error::invalid(self.source.archive.part_path(part), message));
            }
            self.report(has_more, reading)?;
            if !has_more {
                self.translator.finish(sink);
                ending.unknown_records = self.reader.take().map_or(0, |it| it.unknown_records());
                sink.end(ending);
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl<'a> Otf2Feed<'a> {
    pub fn new(source: &'a Otf2Source, location: LocationId) -> Self {
        Self {
            source,
            location,
            reader: None,
            translator: Translator::new(source, location),
            reported: 0,
        }
    }

    /// Pushes what the fast cursor has and one more event, or up to a pause. Returns whether
    /// events remain.
    fn read(&mut self, sink: &mut dyn EventSink) -> otf2_lite::Result<bool> {
        let reader = match &mut self.reader {
            Some(reader) => reader,
            unopened => unopened.insert(self.source.events(self.location)?),
        };
        let translator = &mut self.translator;
        // The cursor has no attributes.
        if self.source.dictionary.parallel_id.is_none() {
            reader.lend(|events| {
                let mut cursor = FastCursor { events, translator };
                sink.pull(&mut cursor);
                while !sink.wants_pause() && cursor.push_next(sink) {}
                cursor.events
            });
            if sink.wants_pause() {
                return Ok(true);
            }
        }
        let record = reader.next_record()?;
        Ok(record
            .map(|record| translator.record(&record, sink))
            .is_some())
    }

    fn report(&mut self, has_more: bool, reading: &Reading) -> Result<()> {
        let reader = self.reader.as_ref().filter(|_| has_more);
        let (read, size) = reader.map_or((1, 1), |it| (it.bytes_read(), it.size().max(1)));
        if read * PARTS >= (self.reported + PARTS / 100) * size || !has_more {
            let done = (read * PARTS / size).min(PARTS);
            let total = self.source.dictionary.locations.len() as u64 * PARTS;
            reading.advance(done - std::mem::replace(&mut self.reported, done), total)?;
        }
        Ok(())
    }
}
