mod fast;

pub use fast::{FastCursor, RegionKey};

use super::clock::Instant;
use super::stream::Stream;
use super::translation::Translation;
use crate::wire::{
    ATTRIBUTE_LIST, Codec, Cursor, Decoded, Plain, Scratch, TIMESTAMP, is_unframed_event,
};
use crate::{AttributeRef, Event, LocationRef, Result, Value};

/// An event with all that belongs to it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Record<'a> {
    /// Where it happened.
    pub location: LocationRef,
    /// When, in ticks of the global clock.
    pub time: u64,
    /// What happened.
    pub event: Event<'a>,
    /// Additional values.
    pub attributes: &'a [(AttributeRef, Value)],
}

/// The events of one location, in the order of its file.
///
/// It holds a small buffer, and only 80 readers keep their file open, so there can be one for
/// every location at once.
/// After an error it yields nothing more.
#[derive(Debug)]
pub struct EventReader {
    location: LocationRef,
    stream: Stream,
    translation: Translation,
    has_local_definitions: bool,
    now: Instant,
    state: State,
    attributes: Vec<(AttributeRef, Value)>,
    scratch: Scratch,
    unknown_records: u64,
}

#[derive(Debug, Clone, Copy)]
enum State {
    /// Between records, once so many bytes of the last event are skipped.
    After(usize),
    /// At the payload of an event that has not been handed out.
    At {
        id: u8,
        length: usize,
    },
    Finished,
}

impl EventReader {
    pub(super) fn new(location: LocationRef, stream: Stream, local: Option<Translation>) -> Self {
        let has_local_definitions = local.is_some();
        let translation = local.unwrap_or_default();
        Self {
            location,
            stream,
            translation,
            has_local_definitions,
            now: Instant::default(),
            state: State::After(0),
            attributes: Vec::new(),
            scratch: Scratch::default(),
            unknown_records: 0,
        }
    }

    /// The next event with its attributes, or `None` after the last.
    pub fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        self.peek_time()?;
        let State::At { id, length } = self.state else {
            return Ok(None);
        };
        self.state = State::Finished;
        let event = self.stream.decode(length, |cursor| {
            cursor.translate(&self.translation, Some(&mut self.scratch));
            Event::decode(id, cursor)
        })?;
        self.state = State::After(length);
        Ok(Some(Record {
            location: self.location,
            time: self.now.global(),
            event,
            attributes: &self.attributes,
        }))
    }

    /// The time of the next event, without consuming it.
    #[inline]
    pub fn peek_time(&mut self) -> Result<Option<u64>> {
        if let State::After(skip) = self.state {
            self.stream.consume(skip);
            self.state = State::Finished;
            self.state = self.find_event()?;
        }
        Ok(matches!(self.state, State::At { .. }).then_some(self.now.global()))
    }

    #[inline]
    fn find_event(&mut self) -> Result<State> {
        self.attributes.clear();
        while let Some(id) = self.stream.next_id()? {
            if id == TIMESTAMP {
                (self.now).move_to(self.stream.u64()?, &self.translation.clock);
                continue;
            }
            let length = match is_unframed_event(id) {
                true => self.stream.integer_payload()?,
                false => self.stream.framed_payload()?,
            };
            if Event::is_known(id) {
                return Ok(State::At { id, length });
            }
            self.attributes.clear();
            match id {
                ATTRIBUTE_LIST => self.read_attributes(length)?,
                _ => self.unknown_records += 1,
            }
            self.stream.consume(length);
        }
        Ok(State::Finished)
    }

    #[inline(never)]
    fn read_attributes(&mut self, length: usize) -> Result<()> {
        self.stream.decode(length, |cursor| {
            cursor.translate(&self.translation, None);
            read_attributes(cursor, |attribute| self.attributes.push(attribute))
        })
    }

    /// The size of the event file.
    pub fn size(&self) -> u64 {
        self.stream.size()
    }

    /// How much of the event file has been decoded, for showing progress.
    pub fn bytes_read(&self) -> u64 {
        match self.state {
            State::After(skip) => self.stream.offset() + skip as u64,
            _ => self.stream.offset(),
        }
    }

    /// How many records of a newer OTF2 have been skipped.
    pub fn unknown_records(&self) -> u64 {
        self.unknown_records
    }

    /// Whether the location has its file of local definitions.
    ///
    /// The file is optional. But if other locations have one it was probably lost, and this
    /// location's ids and times are then wrong.
    pub fn has_local_definitions(&self) -> bool {
        self.has_local_definitions
    }
}

#[inline(always)]
fn read_attributes(
    cursor: &mut Cursor<'_>,
    mut take: impl FnMut((AttributeRef, Value)),
) -> Decoded<()> {
    for _ in 0..cursor.c32()? {
        take(Plain::decode(cursor)?);
    }
    Ok(())
}
