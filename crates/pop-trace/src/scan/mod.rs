//! Step one: read the events, locations in parallel, into call trees and synchronisation records.

mod calls;
mod clock;
mod collectives;
mod counters;
mod crew;
mod forks;
mod graft;
mod intervals;
mod kind;
mod markers;
mod messages;
mod observer;
mod polling;
mod racing;
pub(crate) mod records;
mod requests;
mod rounds;
mod scanner;
mod shortcuts;
mod signals;
mod tasks;
mod teams;
mod timeline;
mod tree;
mod unrecorded;

use std::ops::Range;

use rayon::prelude::*;

pub(crate) use clock::{LONGEST_SPAN, Window};
use graft::{Grafting, State};
pub(crate) use intervals::{Intervals, Reading as CounterReading, Slots, each_slot};
pub(crate) use kind::{Artificial, Kind, MpiCall, WindowCall};
pub(crate) use markers::measured_window;
use observer::Observed;
pub(crate) use observer::{Observer, Step};
use records::Records;
pub(crate) use rounds::Rounds;
use scanner::Scanner;
pub(crate) use tree::{LocalTree, Node, NodeId, TOP};

use crate::Result;
use crate::report::{Ledger, PathTree};
use crate::source::{Layout, LocationId, ProcessId, Reading, Source, Ticks};
use crate::store::Store;

/// What every step of one analysis shares.
#[derive(Debug)]
pub(crate) struct Settings<'a> {
    pub layout: &'a Layout,
    pub store: Store,
    pub window: Window,
    pub drops_measurement_off: bool,
    /// Keep what the critical path and the delay costs need.
    pub root_causes: bool,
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
    pub ledger: Ledger,
    pub records: Records,
    /// The times of its first and last event, whatever the window.
    pub span: Option<(Ticks, Ticks)>,
    /// Time after its last real event, and the call path that holds it.
    pub padding: Option<(NodeId, Ticks)>,
    pub calls_mpi_in_teams: bool,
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
            _ => (location - threads[0].ledger.location.0) as usize,
        }
    }
}

/// Scans a range of processes, with an observer for each of their locations.
///
/// A worker's call paths continue from its master's, so masters go first where that costs nothing.
/// Otherwise a worker is scanned on a guess, and once more if the guess was wrong. With `rounds`,
/// the masters' records are matched while they are read, and there is no result if that fails.
pub(crate) fn scan<S: Source, O: Observer>(
    source: &S,
    range: Range<u32>,
    settings: &Settings,
    reading: &Reading,
    new_observer: impl Fn(LocationId) -> O,
    mut rounds: Option<Rounds>,
) -> Result<Option<(Vec<Process>, Vec<O>)>> {
    let mut observers = std::collections::BTreeMap::new();
    let definitions = &settings.layout.processes[range.start as usize..range.end as usize];
    let new = |process: &crate::source::Process| Grafting::new(process.locations.len());
    let mut processes: Vec<_> = definitions.iter().map(new).collect();
    let mut most_threads = if S::READS_LOCATIONS_APART {
        1
    } else {
        usize::MAX
    };
    loop {
        let (mut places, mut sinks) = (Vec::new(), Vec::new());
        for (index, (process, definition)) in processes.iter().zip(definitions).enumerate() {
            let threads = process.threads.iter().zip(definition.locations.clone());
            for (thread, (state, location)) in threads.enumerate().take(most_threads) {
                if let State::ToScan = state {
                    let location = LocationId(location);
                    places.push((index, thread));
                    let scanner = Scanner::new(location, &process.forks, settings);
                    let observer = new_observer(location);
                    sinks.push((
                        location,
                        Observed {
                            scanner,
                            observer,
                            polling: None,
                        },
                    ));
                }
            }
        }
        match rounds.take() {
            Some(rounds) => {
                if !rounds.read(source, &mut sinks, settings, reading)? {
                    return Ok(None);
                }
            }
            None if sinks.is_empty() => break,
            None => source.read(&mut sinks, reading)?,
        }
        let finish = |(location, sink): (LocationId, Observed<O>)| {
            (
                Box::new(sink.scanner.into_thread()),
                (location, sink.observer),
            )
        };
        let (threads, followed): (Vec<_>, Vec<_>) = sinks.into_par_iter().map(finish).unzip();
        observers.extend(followed);
        for ((process, index), thread) in places.into_iter().zip(threads) {
            processes[process].threads[index] = State::Scanned(thread);
        }
        (processes.par_iter_mut()).for_each(|process| process.advance(&settings.store));
        settings.store.check()?;
        most_threads = usize::MAX;
    }
    let grafted = |state| match state {
        State::Grafted(thread) => Some(*thread),
        _ => None,
    };
    let finish = |(id, process): (u32, Grafting)| Process {
        id: ProcessId(id),
        threads: process.threads.into_iter().filter_map(grafted).collect(),
        paths: process.paths,
    };
    let processes = range.zip(processes).map(finish).collect();
    Ok(Some((processes, observers.into_values().collect())))
}
