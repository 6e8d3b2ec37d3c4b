use std::sync::Arc;

use compile_once::Order;

use super::archive::{LocationSummary, Shared};
use super::chunks::{Chunk, RecordList};
use super::destination::lock;
use crate::read::{CLOCK_OFFSET, MAPPING_TABLE};
use crate::wire::{ATTRIBUTE_LIST, Codec, Plain, TIMESTAMP};
use crate::{AttributeRef, Event, LocationRef, MappingType, Part, Result, Value};

/// Writes the events of one location. It holds at most one chunk and no open file.
///
/// Other tools expect times that never decrease. That is not enforced, so that a faulty trace can
/// be reproduced.
#[derive(Debug)]
#[must_use = "the archive is incomplete until this writer is finished"]
pub struct EventWriter {
    shared: Arc<Shared>,
    location: LocationRef,
    chunk: Chunk,
    /// The last timestamp in this chunk.
    time: Option<u64>,
    events: u64,
    local_definitions: RecordList,
    last_offset_time: Option<u64>,
    mapped: Vec<MappingType>,
}

impl EventWriter {
    pub(super) fn new(shared: Arc<Shared>, location: LocationRef) -> Self {
        let anchor = &shared.anchor;
        Self {
            location,
            chunk: Chunk::new(anchor.event_chunk_bytes, anchor.big_endian),
            time: None,
            events: 0,
            local_definitions: RecordList::new(anchor.big_endian),
            last_offset_time: None,
            mapped: Vec::new(),
            shared,
        }
    }

    /// Appends an event.
    pub fn write(&mut self, time: u64, event: Event<'_>) -> Result<()> {
        self.write_with(time, event, &[])
    }

    /// Appends an event with attributes.
    pub fn write_with(
        &mut self,
        time: u64,
        event: Event<'_>,
        attributes: &[(AttributeRef, Value)],
    ) -> Result<()> {
        let part = Part::Events(self.location);
        loop {
            let start = self.chunk.out.bytes.len();
            self.encode(time, &event, attributes);
            let fault = self.chunk.out.fault.take();
            if fault.is_none() && !self.chunk.overflows() {
                self.time = Some(time);
                self.events += 1;
                return Ok(());
            }
            self.chunk.out.bytes.truncate(start);
            if fault.is_some() || self.chunk.is_empty() {
                let why = fault.unwrap_or("an event is larger than a chunk");
                return Err(self.shared.destination.unwritable(part, why));
            }
            self.time = None;
            let full = self.chunk.close(self.events);
            self.shared.append(part, &full)?;
        }
    }

    fn encode(&mut self, time: u64, event: &Event<'_>, attributes: &[(AttributeRef, Value)]) {
        let out = &mut self.chunk.out;
        if self.time != Some(time) {
            out.u8(TIMESTAMP);
            out.fixed(time, 8);
        }
        if !attributes.is_empty() {
            out.framed(ATTRIBUTE_LIST, |out| {
                out.c32(attributes.len() as u32);
                attributes.iter().for_each(|pair| Plain::encode(pair, out));
            });
        }
        event.encode(out);
    }

    /// Declares that this location's events use ids of their own for one kind of definition.
    ///
    /// Each pair is a local id and the global one that readers put in its place.
    pub fn map_ids(&mut self, kind: MappingType, pairs: &[(u64, u64)]) -> Result<()> {
        if pairs.is_empty() {
            return Ok(());
        }
        if self.mapped.contains(&kind) {
            return self.refuse_local("two mapping tables have the same type");
        }
        self.mapped.push(kind);
        let mut pairs = pairs.to_vec();
        pairs.order();
        let sparse = pairs.iter().zip(0..).any(|(pair, index)| pair.0 != index);
        self.local_definitions.push(|out| {
            out.framed(MAPPING_TABLE, |out| {
                out.u8(kind.0);
                out.c64(pairs.len() as u64);
                out.u8(sparse.into());
                for (local, global) in pairs {
                    if sparse {
                        out.c64(local);
                    }
                    out.c64(global);
                }
            });
        });
        Ok(())
    }

    /// Records that at local `time` the global clock was `offset` ticks ahead.
    ///
    /// Readers interpolate between offsets, and ignore a single one.
    pub fn clock_offset(&mut self, time: u64, offset: i64) -> Result<()> {
        if self.last_offset_time >= Some(time) {
            return self.refuse_local("clock offsets are not in order of time");
        }
        self.last_offset_time = Some(time);
        self.local_definitions.push(|out| {
            out.framed(CLOCK_OFFSET, |out| {
                out.fixed(time, 8);
                out.signed(offset, 8);
                let standard_deviation = 0.0;
                Plain::encode(&standard_deviation, out);
            });
        });
        Ok(())
    }

    fn refuse_local(&self, why: &str) -> Result<()> {
        let part = Part::LocalDefinitions(self.location);
        Err(self.shared.destination.unwritable(part, why))
    }

    /// Ends the location's file.
    pub fn finish(mut self) -> Result<()> {
        let last = self.chunk.close_last(self.events);
        self.shared.append(Part::Events(self.location), &last)?;
        let summary = LocationSummary {
            events: self.events,
            local_definitions: self.local_definitions,
        };
        lock(&self.shared.locations).insert(self.location, Some(summary));
        Ok(())
    }
}
