//! The trait for analyses of one's own, and the call that runs them.

mod counts;
mod messages;
mod visits;

use std::ops::Range;

use compile_once::vec_of;
use cube_io::{CnodeId, LocationId, LocationKind, Region};

pub use self::messages::{Message, MessageEnd};
use self::visits::OpenVisits;
pub use self::visits::{CallPath, Visit};
use super::devices;
use crate::clock_correction::with_clocks;
use crate::run::{Run, Usage};
use crate::scan::{self, Transition};
use crate::source::{Format, Layout, ProcessId, Source};
use crate::store::NONE;
use crate::{Analysis, Error, Options, Result, Trace};

/// An analysis of one location of a trace, in any format. [`observe`] runs it.
///
/// Locations are read in parallel, each with its own observer. Times are ticks of the trace's
/// clock, and are cut to the [window](Options::window).
///
/// A location is read again, with a new observer, if the clocks turn out to need correcting or a
/// thread's place in the call tree was not known in time. So keep results in the observer: only
/// the last one is returned.
#[expect(unused_variables, reason = "the names are documentation")]
pub trait Observer: Send {
    /// Whether [`message`](Self::message) is called. Without messages a trace is read faster, and
    /// in less memory.
    const WANTS_MESSAGES: bool = true;

    /// A visit has ended. So a function comes after those that it calls.
    fn visit(&mut self, visit: &Visit) {}

    /// For these ticks, `path` was the innermost open call path. The stretches come in order of
    /// time, and are what a timeline shows. Between them the location is idle.
    fn own_time(&mut self, path: CallPath, region: &Region, ticks: Range<u64>) {}

    /// The location has received a message. Messages come after all visits, in the order in which
    /// their receives were posted.
    fn message(&mut self, message: &Message) {}
}

/// A thread, an accelerator's stream, or a source of counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// Its id in the profile, whose definitions have its name and its node.
    pub id: LocationId,
    /// The rank of its process.
    pub rank: u32,
    /// Its number in the process; the master thread is 0.
    pub thread: u32,
    /// What it is.
    pub kind: LocationKind,
    /// The unit of all times.
    pub ticks_per_second: u64,
}

/// What [`observe`] returns.
#[derive(Debug)]
#[non_exhaustive]
pub struct Observation<O> {
    /// The locations that have an observer, rank by rank.
    pub locations: Vec<Observed<O>>,
    /// What [`analyze`](crate::analyze()) gives. Its profile defines the call tree, the regions
    /// and the locations.
    pub analysis: Analysis,
    /// The ranks of each [communicator](Message::communicator), in its own order.
    pub communicators: Vec<Vec<u32>>,
    /// The time of the trace's first event, from which a window counts.
    pub origin: u64,
    /// The unit of all times.
    pub ticks_per_second: u64,
}

/// A location with the observer that has seen all of it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Observed<O> {
    /// The location.
    pub location: Location,
    /// Its observer.
    pub observer: O,
    cnodes: Vec<u32>,
}

impl<O> Observed<O> {
    /// The profile's call node for a call path of this location. Call nodes are the same on all
    /// locations, and a worker thread's continue from where its team was forked.
    pub fn cnode(&self, path: CallPath) -> Option<CnodeId> {
        let cnode = self.cnodes.get(path.index());
        cnode.filter(|&&id| id != NONE).map(|&id| CnodeId(id))
    }
}

/// Analyses a trace as [`analyze`](crate::analyze()) does, while observers follow its locations.
///
/// `new_observer` gives `None` for a location that is of no interest. [`Options::ranks`] is not
/// looked at, and what the observers keep is not counted in [`Options::memory`].
///
/// # Errors
///
/// As for `analyze`.
pub fn observe<O: Observer>(
    trace: &Trace,
    options: &Options,
    new_observer: impl Fn(&Location) -> Option<O>,
) -> Result<Observation<O>> {
    with_clocks(trace.source(), options, None, |source, options| {
        read(source, trace, options, &new_observer)
    })
}

/// What observes one location: the analysis of devices, and the caller's observer.
struct Observers<'a, O> {
    stream: devices::Stream<'a>,
    own: Option<(OpenVisits<'a>, O)>,
}

impl<O: Observer> scan::Observer for Observers<'_, O> {
    fn observe(&mut self, transition: &Transition) {
        self.stream.observe(transition);
        if let Some((visits, observer)) = &mut self.own {
            visits.follow(transition, observer);
        }
    }
}

fn read<O: Observer>(
    source: &dyn Source,
    trace: &Trace,
    options: &Options,
    new_observer: &impl Fn(&Location) -> Option<O>,
) -> Result<Observation<O>> {
    let (layout, path) = (source.layout(), trace.path());
    let new = |id| Observers {
        stream: devices::observer(layout, id),
        own: new_observer(&locate(id, layout)).map(|observer| {
            let visits = OpenVisits::new(layout, id, options.measurement_on_only);
            (visits, observer)
        }),
    };
    let usage = match O::WANTS_MESSAGES {
        true => Usage::MatchAndKeep,
        false => Usage::Match,
    };
    let (mut run, all) = Run::scan(source, path, options, usage, None, new)?;
    let (streams, mut observers): (Vec<_>, Vec<_>) = (all.into_iter())
        .map(|it| (it.stream, it.own.map(|(visits, own)| visits.finish(own))))
        .unzip();
    if O::WANTS_MESSAGES {
        // In place of a communicator, a Paraver message has the number of its record.
        let communicators = match trace.format {
            Format::Otf2(_) => layout.comms.len(),
            Format::Paraver(_) => 0,
        };
        messages::tell(&mut run, &mut observers, communicators, &options.progress)?;
    }

    let threads = run.processes.iter().flat_map(|process| &process.threads);
    let locations = threads.zip(observers).filter_map(|(thread, observer)| {
        Some(Observed {
            location: locate(thread.severities.location, layout),
            observer: observer?,
            cnodes: thread.severities.paths.clone(),
        })
    });
    let (locations, origin) = (vec_of(locations), run.origin);
    let analysis = devices::conclude(run, streams, options.root_causes)?;
    let ranks = |members: &[ProcessId]| vec_of(members.iter().map(|id| id.0));
    Ok(Observation {
        locations,
        analysis: analysis.ok_or_else(|| Error::invalid(path, "only rank 0 gets the result"))?,
        communicators: vec_of(layout.comms.iter().map(|it| ranks(it.members()))),
        origin,
        ticks_per_second: layout.ticks_per_second,
    })
}

fn locate(id: LocationId, layout: &Layout) -> Location {
    Location {
        id,
        rank: layout.process_of(id).0,
        thread: layout.system[id].rank,
        kind: layout.system[id].kind,
        ticks_per_second: layout.ticks_per_second,
    }
}
