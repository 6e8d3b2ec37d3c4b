//! Step one: read the events, locations in parallel, into call trees and synchronisation records.

mod assumptions;
mod calls;
mod clock;
mod collectives;
mod counters;
mod fast;
mod faults;
mod files;
mod forks;
pub(crate) mod graft;
mod intervals;
mod journal;
mod kind;
mod markers;
mod messages;
mod metric;
mod not_useful;
mod observer;
mod open_teams;
mod paths;
mod pause;
mod polling;
pub(crate) mod records;
mod requests;
mod scanner;
mod severities;
mod signals;
mod steady;
mod tasks;
mod teams;
mod timeline;
mod tree;
mod unrecorded;
mod wait;

pub(crate) use assumptions::{Assumption, Assumptions};
pub(crate) use clock::{Clock, LONGEST_SPAN, Window};
pub(crate) use faults::{Faults, Subject, summarise};
pub(crate) use files::FileKey;
pub(crate) use forks::Forks;
pub(crate) use intervals::{Intervals, Reading as CounterReading, Slots, each_slot};
pub use journal::TransferKind;
pub(crate) use journal::{Journal, Tracks};
pub(crate) use kind::{Kind, MpiCall, WindowCall};
pub(crate) use markers::measured_window;
pub(crate) use metric::{DEFINITIONS, Definition, Metric, Presence, Unit};
pub(crate) use observer::{Observed, Observer, Transition};
pub(crate) use paths::{EarlyPaths, PathTree};
pub(crate) use pause::{Frontier, OldRequests};
use records::Records;
pub(crate) use scanner::Scanner;
pub(crate) use severities::{CounterColumn, CounterSet, Severities, combine};
pub(crate) use tree::{LocalTree, NodeId, TOP};
pub(crate) use wait::Wait;

use crate::source::{Layout, ProcessId, Ticks};
use crate::store::{Store, Track};

/// What every step of one analysis shares.
#[derive(Debug)]
pub(crate) struct Settings<'a> {
    pub layout: &'a Layout,
    pub store: Store,
    pub window: Window,
    pub drops_measurement_off: bool,
    /// Keep what the critical path and the delay costs need.
    pub root_causes: bool,
    /// Keep MPI's records and the threads' [`Member`](records::Member)s to the end.
    pub keeps_records: bool,
    pub assumptions: Assumptions,
    /// Where the journals go, and where the stretches on the critical path, if they are wanted.
    pub journal: Option<Store>,
    pub critical_path: Option<Store>,
}

/// A scanned process.
#[derive(Debug)]
pub(crate) struct Process {
    pub id: ProcessId,
    /// All its locations, the master first.
    pub threads: Vec<Thread>,
    pub paths: PathTree,
}

/// A scanned location.
#[derive(Debug)]
pub(crate) struct Thread {
    pub tree: LocalTree,
    pub severities: Severities,
    pub records: Records,
    /// The times of its first and last event, whatever the window.
    pub span: Option<(Ticks, Ticks)>,
    /// Time after its last real event, and the call path that holds it.
    pub padding: Option<(NodeId, Ticks)>,
    pub calls_mpi_in_teams: bool,
    /// Whether it has been the master of a team.
    pub has_led: bool,
    /// Whether it has been through `MPI_Finalize`.
    pub has_finalized: bool,
    /// Whether its calls are kept to the end, with their waits, messages and collectives.
    pub keeps_calls: bool,
    /// `None` after its last event.
    pub paused_at: Option<Frontier>,
    pub old_requests: OldRequests,
    pub journal: Option<Box<Journal>>,
    pub critical_path: Option<Box<Track>>,
}

impl Process {
    /// The thread at a location of this process.
    #[inline]
    pub fn thread(&mut self, location: u32) -> &mut Thread {
        Thread::at(&mut self.threads, location)
    }

    /// Frees the memory of its records if it is needed.
    pub fn park(&mut self) {
        (self.threads.iter_mut()).for_each(|thread| thread.records.park());
    }
}

impl Thread {
    /// Says that rounds will use up its records, unless they are kept.
    pub fn roll(&mut self) {
        if !self.keeps_calls {
            self.records.roll();
        }
    }

    /// The one among a process's threads that is at `location`.
    #[inline]
    pub fn at(threads: &mut [Self], location: u32) -> &mut Self {
        &mut threads[Self::number(threads, location)]
    }

    /// Its place among them.
    #[inline]
    pub fn number(threads: &[Self], location: u32) -> usize {
        match threads {
            [_] => 0,
            _ => (location - threads[0].severities.location.0) as usize,
        }
    }
}
