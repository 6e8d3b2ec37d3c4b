//! The seam between trace formats and analyses: a layout, and events pushed into sinks.

mod artificial;
mod correction;
mod event;
mod layout;
pub(crate) mod otf2;
pub(crate) mod paraver;
mod reading;
mod registry;
mod sensors;
mod trace;

use compile_once::vec_of;

pub(crate) use artificial::Artificial;
pub(crate) use correction::Correction;
pub(crate) use event::*;
pub(crate) use layout::*;
pub(crate) use otf2::{FastCursor, RegionKey, TeamEvent, Values};
pub(crate) use reading::Reading;
pub(crate) use registry::Registry;
pub(crate) use sensors::Period;
pub(crate) use trace::Format;
pub use trace::Trace;

use crate::Result;

/// So many tests in a row, less than [`cube_io::Region::POLLING_GAP`] apart, leave no room for work.
pub(crate) const LEAST_TESTS: u32 = 10;

/// A trace in some format.
pub(crate) trait Source: Sync {
    fn layout(&self) -> &Layout;

    /// The time of the earliest event.
    fn start(&self) -> Result<Ticks>;

    /// Pushes each listed location's events into its sink, in parallel, and then ends the sink.
    /// The list is sorted by location. Of several errors, the same one is always returned.
    fn read_into(
        &self,
        sinks: &mut [(LocationId, &mut dyn EventSink)],
        reading: &Reading,
    ) -> Result<()>;

    /// One location's events, to be read bit by bit, if the format keeps them apart.
    fn feed(&self, _location: LocationId) -> Option<Box<dyn Feed + '_>> {
        None
    }

    /// The events of a sorted list of locations, to be read side by side.
    fn feeds(&self, locations: &[LocationId], _wants_callers: bool) -> Feeds<'_> {
        Feeds {
            each: vec_of(locations.iter().filter_map(|&it| self.feed(it))),
            supply: None,
        }
    }

    /// What the times of a location's events must yet go through.
    fn correction(&self, _location: LocationId) -> Correction<'_> {
        Correction::default()
    }

    /// What the counters of nodes, devices and heaps come to. They belong to no call path, so they
    /// have a pass of their own, which only a trace with such counters pays for.
    fn sensors(&self, _: Period, _: &Reading) -> Result<Vec<cube_io::SensorSum>> {
        Ok(Vec::new())
    }

    /// What the reads so far have found doubtful. `ReplayUnavailable` says that the trace lacks
    /// MPI's synchronisations, so that its waits are unknown too.
    fn diagnostics(&self) -> Vec<crate::Diagnostic> {
        Vec::new()
    }
}

impl dyn Source + '_ {
    /// [`Source::read_into`] for sinks of one type.
    pub fn read<S: EventSink>(
        &self,
        sinks: &mut [(LocationId, S)],
        reading: &Reading,
    ) -> Result<()> {
        let sinks = sinks
            .iter_mut()
            .map(|(location, sink)| (*location, sink as &mut dyn EventSink));
        self.read_into(&mut vec_of(sinks), reading)
    }
}

/// Takes the events of one location.
pub(crate) trait EventSink: Send {
    /// Whether it has a use for [`Event::Caller`], which takes time to find.
    fn wants_callers(&self) -> bool {
        false
    }

    fn event(&mut self, time: Ticks, event: Event);

    /// Takes several [`Event::Counter`]s of one time.
    fn readings(&mut self, time: Ticks, counters: &[CounterId], values: &[u64]) {
        for (&counter, &bits) in counters.iter().zip(values) {
            self.event(time, Event::Counter { counter, bits });
        }
    }

    /// May take events from a cursor, up to a pause. The others are pushed.
    fn pull(&mut self, _cursor: &mut FastCursor) {}

    /// Called once, after the last event.
    fn end(&mut self, _ending: Ending) {}

    /// Whether a [`Feed`] is to stop for a while.
    fn wants_pause(&self) -> bool {
        false
    }
}

/// The events of one location that have not been read yet.
pub(crate) trait Feed: Send {
    /// Pushes events until the sink wants a pause, or the [`Supply`] must bring more. Returns
    /// `false` once it has ended the sink.
    fn push(&mut self, sink: &mut dyn EventSink, reading: &Reading) -> Result<bool>;

    /// Whether a worker may yet join a team whose end the other feeds have pushed.
    fn lags(&self) -> bool {
        false
    }
}

/// What [`Source::feeds`] gives.
pub(crate) struct Feeds<'a> {
    pub each: Vec<Box<dyn Feed + 'a>>,
    pub supply: Option<Box<dyn Supply + 'a>>,
}

/// Fills the feeds of a format that has all locations in one file. It decides where they stop, so
/// their sinks must want no pause, unless they stall.
pub(crate) trait Supply: Send {
    /// Reads on until the feeds have at least so many more events. Returns `false` if they had all.
    fn fill(&mut self, events: u64, reading: &Reading) -> Result<bool>;
}

/// How a location's events ended. A source reports damage here only if [`Reading::partial`] is
/// set; otherwise damage is an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ending {
    pub missing: bool,
    pub truncated: bool,
    /// Records that the reader skipped.
    pub unknown_records: u64,
}
