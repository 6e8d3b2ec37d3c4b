//! A trace's events as batches of columns, for data frames.
//!
//! ```
//! use pop_trace::Trace;
//! use pop_trace::columns::{EventOptions, KINDS};
//!
//! let mut run = otf2_lite::TraceBuilder::new(1);
//! run.rank(0).visit(2, 9, "solve");
//! let trace = Trace::from_otf2(run.build()?)?;
//! let mut events = trace.events(&EventOptions::default())?;
//! let batch = events.next().unwrap()?;
//! assert_eq!(batch.time, [2, 9]);
//! assert_eq!(KINDS[usize::from(batch.kind[1])], "Leave");
//! assert_eq!(events.regions()[batch.region[1] as usize], "solve");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod neutral;
mod otf2;

use std::ops::{Range, RangeInclusive};

use cube_io::{LocationId, Progress, Warning};
use serde::Serialize;

pub use self::batch::EventBatch;
use self::batch::Rows;
use crate::source::{Format, Layout, Ticks};
use crate::{Error, Result, Trace};

/// The name of each [`EventBatch::kind`]: OTF2's records, whatever the trace's format.
pub const KINDS: &[&str] = otf2_lite::EventKind::NAMES;

/// Which events are wanted. The default is all.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EventOptions {
    /// Only this stretch, in seconds from the first event. The end may be infinite.
    pub window: Option<Range<f64>>,
    /// Only these ranks. None means all.
    pub ranks: Vec<RangeInclusive<u32>>,
    /// Whether to fill [`EventBatch::counters`].
    pub counters: bool,
    /// Read the trace of a killed run as far as it goes, instead of refusing it.
    pub partial: bool,
    /// The most events in a batch. The default is 2^17, which take 7 MB.
    pub batch_size: usize,
    /// Hears how far the reading is, and can stop it.
    pub progress: Progress,
}

impl Default for EventOptions {
    fn default() -> Self {
        Self {
            window: None,
            ranks: Vec::new(),
            counters: false,
            partial: false,
            batch_size: 1 << 17,
            progress: Progress::default(),
        }
    }
}

/// A thread, an accelerator's stream or a source of counters.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TraceLocation<'a> {
    /// Its number in [`EventBatch::location`], and in the profile of an analysis.
    pub location: LocationId,
    /// The rank of its process.
    pub rank: u32,
    /// Its number in that process.
    pub thread: u32,
    /// What it is.
    pub kind: cube_io::LocationKind,
    /// Its name.
    pub name: &'a str,
    /// The name of the hardware that it ran on.
    pub node: &'a str,
}

/// An iterator over the batches of a trace, none of which is empty. It ends after an error.
///
/// Each location's events come in their order. An OTF2 trace is read location by location, and a
/// Paraver trace in stretches of time.
pub struct EventBatches<'a> {
    reader: Option<Box<dyn Reader + 'a>>,
    rows: Rows<'a>,
}

/// Where the events come from.
trait Reader: Send {
    /// Adds rows until the batch is full. Returns false at the end of the trace.
    fn fill(&mut self, rows: &mut Rows) -> Result<bool>;
}

impl Trace {
    /// Reads the events in memory that does not grow with their number. Times are as recorded,
    /// without a correction of the clocks.
    ///
    /// An OTF2 trace has a row for each record. A Paraver trace's states and events become the
    /// enters, leaves and other records that the analysis sees.
    ///
    /// # Errors
    ///
    /// If a rank does not exist.
    pub fn events(&self, options: &EventOptions) -> Result<EventBatches<'_>> {
        let (source, layout) = (self.source(), self.source().layout());
        let last = layout.processes.len().saturating_sub(1);
        let mut ends = options.ranks.iter().map(RangeInclusive::end);
        if let Some(rank) = ends.find(|&&rank| rank as usize > last) {
            let cause = format!("there is no rank {rank}; the ranks are 0 to {last}");
            return Err(Error::invalid(self.path(), cause));
        }
        let is_wanted = |it: &TraceLocation| {
            options.ranks.is_empty() || options.ranks.iter().any(|ranks| ranks.contains(&it.rank))
        };
        let locations = Vec::from_iter(self.locations().filter(is_wanted).map(|it| it.location));

        let origin = source.start()?;
        let window =
            (options.window.as_ref()).map_or(0..=Ticks::MAX, |it| ticks(it, origin, layout));
        let mut rows = Rows::new(layout, origin, window, options);
        let reader: Box<dyn Reader> = match &self.format {
            Format::Otf2(source) => {
                Box::new(otf2::Records::new(source, locations, options, &mut rows))
            }
            Format::Paraver(_) => Box::new(neutral::Events::new(source, locations, options)),
        };
        let reader = Some(reader);
        Ok(EventBatches { reader, rows })
    }

    /// The locations, rank by rank.
    pub fn locations(&self) -> impl Iterator<Item = TraceLocation<'_>> {
        let layout = self.source().layout();
        let all = (0..).map(LocationId).zip(&layout.system.locations);
        all.map(move |(id, location)| TraceLocation {
            location: id,
            rank: layout.process_of(id).0,
            thread: location.rank,
            kind: location.kind,
            name: &location.name,
            node: &layout.system[layout.system[location.group].node].name,
        })
    }

    /// The unit of the times.
    pub fn ticks_per_second(&self) -> u64 {
        self.source().layout().ticks_per_second
    }
}

/// The times whose [`EventBatch::seconds`] lie in the window.
fn ticks(window: &Range<f64>, origin: Ticks, layout: &Layout) -> RangeInclusive<Ticks> {
    let first_from = |seconds: f64| {
        let nearest = layout.ticks(seconds);
        let is_before = layout.seconds(nearest as f64) < seconds;
        origin.checked_add(nearest)?.checked_add(is_before.into())
    };
    let last = first_from(window.end).map_or(Some(Ticks::MAX), |end| end.checked_sub(1));
    let (first, last) = first_from(window.start).zip(last).unwrap_or((1, 0));
    first..=last
}

impl EventBatches<'_> {
    /// The name of each [`EventBatch::region`] so far. No name comes twice, and the list only grows.
    pub fn regions(&self) -> &[String] {
        &self.rows.regions
    }

    /// What was found doubtful or missing since the last call.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        std::mem::take(&mut self.rows.warnings)
    }
}

impl Iterator for EventBatches<'_> {
    type Item = Result<EventBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut reader = self.reader.take()?;
        match reader.fill(&mut self.rows) {
            Ok(has_more) => self.reader = has_more.then_some(reader),
            Err(error) => return Some(Err(error)),
        }
        let batch = self.rows.take(self.reader.is_some());
        (!batch.time.is_empty()).then_some(Ok(batch))
    }
}
