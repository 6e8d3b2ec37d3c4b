//! A row for each record of an OTF2 trace.

use std::ops::ControlFlow;

use cube_io::{LocationId, Progress, WarningKind, message};
use otf2_lite::{CommRef, Definitions, Event, EventReader, LocationRef, Part, RegionRef};
use rustc_hash::FxHashMap;

use super::batch::Rows;
use super::{EventBatch, EventOptions, Reader};
use crate::source::otf2::Otf2Source;
use crate::source::{ProcessId, Source};
use crate::{Error, Result};

/// So many records are read between two reports, whether they lie in the window or not.
const STRIDE: usize = 1 << 18;
/// Progress is counted in these parts of a location.
const PARTS: u64 = 1000;
/// The root of a collective on an inter-communicator calls itself this.
const ROOT_IS_SELF: u32 = u32::MAX - 1;

pub(super) struct Records<'a> {
    source: &'a Otf2Source,
    locations: Vec<LocationId>,
    /// How many of them are finished.
    done: usize,
    open: Option<EventReader>,
    tables: Tables<'a>,
    partial: bool,
    progress: Progress,
}

/// What the ids in records stand for.
struct Tables<'a> {
    definitions: &'a Definitions,
    regions: FxHashMap<RegionRef, i32>,
    /// The same for the ids that count up from 0, as all do in most traces.
    first_regions: Vec<i32>,
    processes: FxHashMap<LocationRef, ProcessId>,
}

impl<'a> Records<'a> {
    pub fn new(
        source: &'a Otf2Source,
        locations: Vec<LocationId>,
        options: &EventOptions,
        rows: &mut Rows,
    ) -> Self {
        let (definitions, layout) = (source.archive.definitions(), source.layout());
        let regions = definitions.regions();
        let regions = regions.map(|it| (it.id, rows.region_code(definitions.string(it.name))));
        let regions = FxHashMap::from_iter(regions);
        let first_regions = (0..).map_while(|id| regions.get(&RegionRef(id)).copied());
        let all = (0..layout.system.locations.len() as u32).map(LocationId);
        let processes = all.map(|id| (source.location_ref(id), layout.process_of(id)));
        Self {
            source,
            locations,
            done: 0,
            open: None,
            tables: Tables {
                definitions,
                first_regions: first_regions.collect(),
                regions,
                processes: processes.collect(),
            },
            partial: options.partial,
            progress: options.progress.clone(),
        }
    }

    /// Reads on in one location. Returns `None` at its end, and else any region that is not defined.
    fn read(
        &mut self,
        location: LocationRef,
        rows: &mut Rows,
    ) -> otf2_lite::Result<Option<Option<RegionRef>>> {
        let reader = match &mut self.open {
            Some(reader) => reader,
            unopened => unopened.insert(self.source.archive.events(location)?),
        };
        let (tables, mut left) = (&self.tables, rows.room().min(STRIDE));
        reader.for_each(
            #[inline(always)]
            |time, event| {
                if rows.is_wanted(time) {
                    if let Event::Enter { region } | Event::Leave { region } = event {
                        let Some(code) = tables.region(region) else {
                            return ControlFlow::Break(Some(region));
                        };
                        rows.add(time, event.kind(), code);
                    } else {
                        tables.add_other(time, event, location, rows);
                    }
                }
                left -= 1;
                match left {
                    0 => ControlFlow::Break(None),
                    _ => ControlFlow::Continue(()),
                }
            },
        )
    }

    fn report(&self) -> Result<()> {
        let part = |it: &EventReader| it.bytes_read() * PARTS / it.size().max(1);
        let done = self.done as u64 * PARTS + self.open.as_ref().map_or(0, part);
        let total = self.locations.len() as u64 * PARTS;
        Ok(self.progress.report("reading events", done, total)?)
    }
}

impl Reader for Records<'_> {
    fn fill(&mut self, rows: &mut Rows) -> Result<bool> {
        while let Some(&id) = self.locations.get(self.done) {
            if rows.room() == 0 {
                return Ok(true);
            }
            self.report()?;
            rows.move_to(id);
            let location = self.source.location_ref(id);
            let file = || self.source.archive.part_path(Part::Events(location));
            match self.read(location, rows) {
                Ok(Some(None)) => continue,
                Ok(Some(Some(RegionRef(region)))) => {
                    let cause =
                        format!("an event names region {region}, which the trace does not define");
                    return Err(Error::invalid(file(), cause));
                }
                Ok(None) => {}
                Err(error) if !error.is_incomplete() => return Err(error.into()),
                Err(error) if !self.partial => return Err(Error::incomplete(error)),
                Err(error) => {
                    let message = Error::from(error).to_message();
                    rows.warnings.push(WarningKind::Incomplete.serious(message));
                }
            }
            if let Some(count @ 1..) = self.open.take().map(|it| it.unknown_records()) {
                let message = message!("{count} records of an unknown kind are skipped"; count);
                (rows.warnings).push(WarningKind::Trace.caution(message.about(file().display())));
            }
            self.done += 1;
        }
        Ok(false)
    }
}

impl Tables<'_> {
    #[inline(always)]
    fn region(&self, id: RegionRef) -> Option<i32> {
        let first = self.first_regions.get(id.0 as usize);
        first.or_else(|| self.regions.get(&id)).copied()
    }

    /// Takes any event but an enter or a leave.
    #[inline(never)]
    fn add_other(&self, time: u64, event: Event, location: LocationRef, rows: &mut Rows) {
        use Event::*;
        let region = match event {
            CallingContextEnter {
                calling_context, ..
            }
            | CallingContextLeave { calling_context }
            | CallingContextSample {
                calling_context, ..
            } => {
                let context = self.definitions.calling_context(calling_context);
                context.and_then(|it| self.region(it.region))
            }
            _ => None,
        };
        rows.add(time, event.kind(), region.unwrap_or(EventBatch::NONE));
        match event {
            MpiSend {
                receiver: peer,
                communicator,
                msg_tag,
                msg_length,
            }
            | MpiIsend {
                receiver: peer,
                communicator,
                msg_tag,
                msg_length,
                ..
            }
            | MpiRecv {
                sender: peer,
                communicator,
                msg_tag,
                msg_length,
            }
            | MpiIrecv {
                sender: peer,
                communicator,
                msg_tag,
                msg_length,
                ..
            } => {
                rows.set_peer(self.process(communicator, peer, location));
                rows.set_tag(msg_tag);
                rows.set_bytes(msg_length);
            }
            MpiProbe {
                sender,
                communicator,
                tag,
                ..
            } => {
                rows.set_peer(self.process(communicator, sender, location));
                rows.set_tag(tag);
            }
            MpiCollectiveEnd {
                communicator,
                root,
                size_sent,
                ..
            }
            | NonBlockingCollectiveComplete {
                communicator,
                root,
                size_sent,
                ..
            } => {
                rows.set_peer(self.process(communicator, root, location));
                rows.set_bytes(size_sent);
            }
            MpiMrecv {
                msg_length: bytes, ..
            }
            | MpiImrecv {
                msg_length: bytes, ..
            }
            | RmaPut { bytes, .. }
            | RmaGet { bytes, .. }
            | IoOperationComplete {
                bytes_result: bytes,
                ..
            } => rows.set_bytes(bytes),
            Metric { metric, values } if rows.wants_counters => {
                let members = self.definitions.members_of(metric).unwrap_or_default();
                for (&member, value) in members.iter().zip(values) {
                    if let Some(member) = self.definitions.metric_member(member)
                        && let Some(value) = value.as_f64()
                    {
                        rows.set_counter(self.definitions.string(member.name), value);
                    }
                }
            }
            _ => {}
        }
    }

    fn process(&self, communicator: CommRef, rank: u32, recorder: LocationRef) -> ProcessId {
        let location = match rank {
            ROOT_IS_SELF => Some(recorder),
            u32::MAX => None,
            rank => self.definitions.peer(communicator, rank, recorder),
        };
        let process = location.and_then(|it| self.processes.get(&it));
        process.copied().unwrap_or(ProcessId::UNKNOWN)
    }
}
