//! Pushes one location's events into a sink.

use otf2_lite::{ErrorKind, Event, EventReader, Part, RegionRef, Visitor};

use super::Otf2Source;
use super::lane::Otf2Lane;
use super::translator::Translator;
use crate::error::Cause;
use crate::source::{Ending, EventSink, Feed, Indirect, LocationId, Pause, Reading};
use crate::{Error, Result};

/// Bytes between two looks at the sink's wish for a pause.
const BATCH: usize = 32 << 10;
/// An MPI call with a message takes at least this many bytes, unless timestamps repeat.
const CALL_BYTES: usize = 24;
/// Single events to try for a pause, before going on with a batch.
const TRIES: u32 = 64;
/// A lane that ends within so many bytes has not paid for its start.
const SHORT_LANE: u64 = 64;
/// Progress is counted in these parts of a location.
const PARTS: u64 = 1000;

pub(super) struct Otf2Feed<'a> {
    source: &'a Otf2Source,
    location: LocationId,
    reader: Option<EventReader>,
    translator: Translator<'a>,
    reported: u64,
    /// The bytes to push before the next lane. They grow while lanes are short.
    detour: usize,
}

struct Translating<'a, 't, S> {
    translator: &'a mut Translator<'t>,
    sink: &'a mut S,
}

impl<S: EventSink> Visitor for Translating<'_, '_, S> {
    #[inline(always)]
    fn event(&mut self, time: u64, event: Event<'_>) {
        self.translator.event(time, event, self.sink);
    }

    #[inline(always)]
    fn leaf(&mut self, enter: u64, leave: u64, region: RegionRef) -> bool {
        self.translator.leaf(enter, leave, region, self.sink)
    }
}

impl<S: EventSink> Feed<S> for Otf2Feed<'_> {
    fn push(&mut self, sink: &mut S, reading: &Reading) -> Result<bool> {
        let mut ending = Ending::default();
        let mut tries = 0;
        loop {
            let bytes = match sink.pause() {
                Pause::Now => return Ok(true),
                Pause::After(0) if tries < TRIES => 0,
                Pause::After(0) => BATCH,
                Pause::After(calls) => BATCH.min(CALL_BYTES.saturating_mul(calls as usize)),
            };
            tries = if bytes == 0 { tries + 1 } else { 0 };
            let has_more = match self.read(bytes, sink) {
                Ok(has_more) => has_more,
                Err(error) if !error.is_incomplete() => return Err(Error::format(error)),
                Err(error) if !reading.partial => {
                    return Err(Cause::Incomplete(error.to_string()).into());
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
            detour: 0,
        }
    }

    /// Returns whether events remain. A sink that races stops for its pauses by itself.
    #[inline(always)]
    fn read<S: EventSink>(&mut self, mut bytes: usize, sink: &mut S) -> otf2_lite::Result<bool> {
        if S::RACES
            && self.source.dictionary.parallel_id.is_none()
            && let Some(reader) = &mut self.reader
        {
            let start = reader.bytes_read();
            race(reader, &mut self.translator, sink);
            self.detour = match reader.bytes_read() - start < SHORT_LANE {
                true => BATCH.min(2 * self.detour + 1),
                false => 0,
            };
            bytes = match sink.pause() {
                Pause::Now => return Ok(true),
                Pause::After(_) => bytes.min(self.detour),
            };
        } else if S::RACES {
            bytes = 0;
        }
        match S::IS_INLINED && !S::RACES {
            true => self.push_events(bytes, sink),
            false => self.push_events(bytes, &mut Indirect::new(sink)),
        }
    }

    #[inline(never)]
    fn push_events(&mut self, bytes: usize, sink: &mut impl EventSink) -> otf2_lite::Result<bool> {
        let reader = match &mut self.reader {
            Some(reader) => reader,
            unopened => unopened.insert(self.source.events(self.location)?),
        };
        let translator = &mut self.translator;
        if self.source.dictionary.parallel_id.is_some() {
            let record = reader.next_record()?;
            return Ok(record
                .map(|record| translator.record_of_ompt(&record, sink))
                .is_some());
        }
        reader.visit(bytes, &mut Translating { translator, sink })
    }

    #[inline(always)]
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

#[inline(never)]
fn race(reader: &mut EventReader, translator: &mut Translator, sink: &mut impl EventSink) {
    reader.lend(|events| sink.race(Otf2Lane { events, translator }).events);
}
