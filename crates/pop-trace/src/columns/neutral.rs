//! A row for each format-neutral event, under the name of OTF2's record for it.

use std::collections::VecDeque;

use cube_io::{LocationId, WarningKind};
use otf2_lite::EventKind;
use rustc_hash::FxHashMap;

use super::batch::Rows;
use super::{EventBatch, EventOptions, Reader};
use crate::source::{
    CounterType, Ending, Event, EventSink, Feeds, Reading, RegionId, Source, Ticks, Transfer,
};
use crate::{Diagnostic, Result};

/// Reads a source that has a supply, a stretch at a time.
pub(super) struct Events<'a> {
    source: &'a dyn Source,
    locations: Vec<LocationId>,
    feeds: Feeds<'a>,
    reading: Reading,
    /// The next of the feeds to be asked for its part of the stretch.
    next: usize,
    queue: Queue,
    regions: FxHashMap<RegionId, i32>,
}

/// One location's events of one stretch.
#[derive(Default)]
struct Queue {
    events: VecDeque<(Ticks, Event)>,
    is_truncated: bool,
}

impl EventSink for Queue {
    fn event(&mut self, time: Ticks, event: Event) {
        self.events.push_back((time, event));
    }

    fn end(&mut self, ending: Ending) {
        self.is_truncated |= ending.truncated;
    }
}

impl<'a> Events<'a> {
    pub fn new(source: &'a dyn Source, locations: Vec<LocationId>, options: &EventOptions) -> Self {
        Self {
            source,
            feeds: source.feeds(&locations, false),
            next: locations.len(),
            locations,
            reading: Reading::new(options.partial, &options.progress),
            queue: Queue::default(),
            regions: FxHashMap::default(),
        }
    }

    /// Fills the queue from the next feed. Returns false at the end of the trace.
    fn refill(&mut self, rows: &mut Rows) -> Result<bool> {
        if self.next == self.feeds.each.len() {
            let supply = self.feeds.supply.as_mut();
            if !supply.map_or(Ok(false), |it| it.fill(0, &self.reading))? {
                return Ok(false);
            }
            self.next = 0;
        }
        rows.move_to(self.locations[self.next]);
        self.feeds.each[self.next].push(&mut self.queue, &self.reading)?;
        self.next += 1;
        Ok(true)
    }

    fn add(&mut self, time: Ticks, event: Event, rows: &mut Rows) {
        let (layout, Some(kind)) = (self.source.layout(), kind(event)) else {
            return;
        };
        let region = match event {
            Event::Enter(id) | Event::Leave(id) | Event::Sample { region: id, .. } => {
                let code = self.regions.entry(id);
                *code.or_insert_with(|| rows.region_code(&layout.region(id).name))
            }
            _ => EventBatch::NONE,
        };
        rows.add(time, kind, region);
        match event {
            Event::Send(message) | Event::Receive(message) => {
                rows.set_peer(message.peer);
                rows.set_tag(message.tag);
                rows.set_bytes(message.bytes);
            }
            Event::CollectiveEnd(collective) | Event::CompleteCollective { collective, .. } => {
                rows.set_peer(collective.root);
                rows.set_bytes(collective.sent);
            }
            Event::Transfer { bytes, .. } | Event::CopyBegin { bytes, .. } => rows.set_bytes(bytes),
            Event::Counter { .. } => self.add_readings(time, event, rows),
            _ => {}
        }
    }

    /// The readings of one instant share a row, as far as they are of different counters.
    fn add_readings(&mut self, time: Ticks, first: Event, rows: &mut Rows) {
        let (mut next, mut read) = (Some(first), Vec::new());
        while let Some(Event::Counter { counter, bits }) = next {
            if rows.wants_counters {
                let counter = self.source.layout().counters.get(counter.0);
                let value = match counter.value_type {
                    CounterType::Unsigned => bits as f64,
                    CounterType::Signed => bits as i64 as f64,
                    CounterType::Real => f64::from_bits(bits),
                };
                rows.set_counter(&counter.name, value);
            }
            read.push(counter);
            next = match self.queue.events.front() {
                Some(&(at, Event::Counter { counter, .. }))
                    if at == time && !read.contains(&counter) =>
                {
                    self.queue.events.pop_front().map(|it| it.1)
                }
                _ => None,
            };
        }
    }
}

impl Reader for Events<'_> {
    fn fill(&mut self, rows: &mut Rows) -> Result<bool> {
        while rows.room() > 0 {
            match self.queue.events.pop_front() {
                Some((time, event)) if rows.is_wanted(time) => self.add(time, event, rows),
                Some(_) => {}
                None if self.refill(rows)? => {}
                None => {
                    let cut = self.queue.is_truncated.then_some("the trace is cut off");
                    (rows.warnings).extend(cut.map(|it| WarningKind::Incomplete.serious(it)));
                    let diagnostics = self.source.diagnostics();
                    (rows.warnings).extend(diagnostics.iter().map(Diagnostic::warning));
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

/// `None` for what only steers the scan.
fn kind(event: Event) -> Option<EventKind> {
    use EventKind::*;
    Some(match event {
        Event::Enter(_) => Enter,
        Event::Leave(_) => Leave,
        Event::Send(message) => message.request.map_or(MpiSend, |_| MpiIsend),
        Event::Receive(message) => message.request.map_or(MpiRecv, |_| MpiIrecv),
        Event::SendComplete { .. } => MpiIsendComplete,
        Event::PostReceive { .. } => MpiIrecvRequest,
        Event::Cancel { .. } => MpiRequestCancelled,
        Event::Probe(_) => MpiProbe,
        Event::GroupSync { .. } => RmaGroupSync,
        Event::LockWindow { .. } => RmaRequestLock,
        Event::UnlockWindow { .. } => RmaReleaseLock,
        Event::CollectiveBegin => MpiCollectiveBegin,
        Event::CollectiveEnd(_) => MpiCollectiveEnd,
        Event::PostCollective { .. } => NonBlockingCollectiveRequest,
        Event::CompleteCollective { .. } => NonBlockingCollectiveComplete,
        Event::Fork => ThreadFork,
        Event::Join => ThreadJoin,
        Event::TeamBegin(_) => ThreadTeamBegin,
        Event::TeamEnd => ThreadTeamEnd,
        Event::ThreadBegin => ThreadBegin,
        Event::TaskCreate(_) => ThreadTaskCreate,
        Event::TaskSwitch(_) => ThreadTaskSwitch,
        Event::TaskComplete => ThreadTaskComplete,
        Event::Acquire(_) => ThreadAcquireLock,
        Event::Release(_) => ThreadReleaseLock,
        Event::Counter { .. } => Metric,
        Event::Sample { .. } => CallingContextSample,
        Event::Transfer { kind, .. } => match kind {
            Transfer::Put => RmaPut,
            Transfer::Get => RmaGet,
            _ => IoOperationComplete,
        },
        Event::CopyBegin { .. } => RmaPut,
        Event::CopyEnd { .. } => RmaOpCompleteBlocking,
        Event::Flush { .. } => BufferFlush,
        Event::Measurement(_) => MeasurementOnOff,
        _ => return None,
    })
}
