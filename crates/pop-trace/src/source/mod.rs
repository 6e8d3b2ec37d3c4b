//! The seam between trace formats and analyses: a layout, and events pushed into sinks.

mod artificial;
mod event;
mod indirect;
mod lane;
mod layout;
pub(crate) mod otf2;
pub(crate) mod paraver;
mod reading;
mod registry;
mod trace;

pub(crate) use artificial::Artificial;
pub(crate) use event::*;
pub(crate) use indirect::Indirect;
pub(crate) use lane::{Lane, RegionKey};
pub(crate) use layout::*;
pub(crate) use reading::Reading;
pub(crate) use registry::Registry;
pub use trace::Trace;
pub(crate) use trace::{Format, with_source};

use crate::Result;

/// So many tests in a row, less than so many seconds apart, leave no room for real work.
pub(crate) const LEAST_TESTS: u32 = 10;
pub(crate) const LONGEST_GAP: f64 = 5e-6;

/// A trace in some format.
pub(crate) trait Source: Sync {
    /// Whether reading some locations is cheaper than reading all.
    const READS_LOCATIONS_APART: bool;
    /// Whether it also has a [`feed`](Self::feed) for every location.
    const HAS_FEEDS: bool = false;

    fn layout(&self) -> &Layout;

    /// The time of the earliest event.
    fn start(&self) -> Result<Ticks>;

    /// Pushes each listed location's events into its sink, in parallel, and then ends the sink.
    /// The list is sorted by location. Of several errors, the same one is always returned.
    fn read<S: EventSink>(&self, sinks: &mut [(LocationId, S)], reading: &Reading) -> Result<()>;

    /// One location's events, to be read bit by bit, if the format allows that.
    fn feed<'a, S: EventSink>(&'a self, _location: LocationId) -> Option<Box<dyn Feed<S> + 'a>> {
        None
    }

    /// What the reads so far have found doubtful. `ReplayUnavailable` says that the trace lacks
    /// MPI's synchronisations, so that its waits are unknown too.
    fn diagnostics(&self) -> Vec<crate::Diagnostic> {
        Vec::new()
    }
}

/// Takes the events of one location.
pub(crate) trait EventSink: Send {
    /// Whether it has a use for [`Event::Caller`], which takes time to find.
    fn wants_callers(&self) -> bool {
        false
    }

    fn event(&mut self, time: Ticks, event: Event);

    /// May take an enter and the leave that directly follows it as one. After `false`, both go
    /// to [`event`](Self::event).
    #[inline(always)]
    fn leaf(&mut self, _enter: Ticks, _leave: Ticks, _region: RegionId) -> bool {
        false
    }

    /// Takes several [`Event::Counter`]s of one time.
    #[inline(always)]
    fn readings(&mut self, time: Ticks, readings: impl Iterator<Item = (CounterId, u64)>) {
        readings.for_each(|(counter, bits)| self.event(time, Event::Counter { counter, bits }));
    }

    /// Whether a format's decoder is compiled anew around this sink. That saves a few nanoseconds
    /// per event and costs half a minute of compiling, so all others share one, through
    /// [`Indirect`].
    const IS_INLINED: bool = false;

    /// Whether it has a use for a [`Lane`].
    const RACES: bool = false;

    /// Takes events from a lane, up to one that it wants pushed or up to a pause.
    #[inline(always)]
    fn race<L: Lane>(&mut self, lane: L) -> L {
        lane
    }

    /// Called once, after the last event.
    fn end(&mut self, _ending: Ending) {}

    /// Asked now and then by a [`Feed`].
    fn pause(&self) -> Pause {
        Pause::After(u32::MAX)
    }
}

/// Whether a sink wants the reading to stop for a while.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pause {
    /// Not within so many MPI calls. At zero it should be asked after each event.
    After(u32),
    Now,
}

/// The events of one location that have not been read yet.
pub(crate) trait Feed<S>: Send {
    /// Pushes events until the sink wants a pause. Returns `false` once it has ended the sink.
    fn push(&mut self, sink: &mut S, reading: &Reading) -> Result<bool>;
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
