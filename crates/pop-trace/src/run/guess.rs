//! Scans a trace whose locations cannot be read side by side.
//!
//! A worker's call paths continue from its master's. So it is scanned in the hope that a team is
//! always forked at one place, and once more if that was wrong.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;

use crate::Result;
use crate::scan::{Forks, Observed, Observer, Process, Scanner, Settings, Thread};
use crate::source::{LocationId, ProcessId, Reading, Source};
use crate::store::Store;

/// A process whose threads are being scanned.
struct Guesses {
    threads: Vec<State>,
    forks: Forks,
}

enum State {
    ToScan,
    Guessed(Box<Thread>),
    Right(Box<Thread>),
}

/// Scans a range of processes, with an observer for each of their locations.
pub(super) fn scan<S: Source, O: Observer>(
    source: &S,
    range: Range<u32>,
    settings: &Settings,
    reading: &Reading,
    new_observer: impl Fn(LocationId) -> O,
) -> Result<(Vec<Process>, Vec<O>)> {
    let mut observers = BTreeMap::new();
    let definitions = &settings.layout.processes[range.start as usize..range.end as usize];
    let new = |process: &crate::source::Process| Guesses {
        threads: process.locations.clone().map(|_| State::ToScan).collect(),
        forks: Forks::default(),
    };
    let mut processes: Vec<_> = definitions.iter().map(new).collect();
    // Masters go first where that costs nothing.
    let mut most_threads = match S::READS_LOCATIONS_APART {
        true => 1,
        false => usize::MAX,
    };
    loop {
        let (mut places, mut sinks) = (Vec::new(), Vec::new());
        for (index, (process, definition)) in processes.iter().zip(definitions).enumerate() {
            let threads = process.threads.iter().zip(definition.locations.clone());
            for (thread, (state, location)) in threads.enumerate().take(most_threads) {
                if let State::ToScan = state {
                    let location = LocationId(location);
                    places.push((index, thread));
                    let scanner = Scanner::new(location, &process.forks, false, settings);
                    sinks.push((
                        location,
                        Observed::new(scanner, source.correction(location), new_observer(location)),
                    ));
                }
            }
        }
        if sinks.is_empty() {
            break;
        }
        source.read(&mut sinks, reading)?;
        let finish = |(location, sink): (LocationId, Observed<O>)| {
            let thread = Box::new(sink.scanner.into_thread());
            (thread, (location, sink.observer))
        };
        let (threads, followed): (Vec<_>, Vec<_>) = sinks.into_par_iter().map(finish).unzip();
        observers.extend(followed);
        for ((process, index), thread) in places.into_iter().zip(threads) {
            processes[process].threads[index] = State::Guessed(thread);
        }
        (processes.par_iter_mut()).for_each(|process| process.check(&settings.store));
        settings.store.check()?;
        most_threads = usize::MAX;
    }
    let right = |state| match state {
        State::Right(thread) => Some(*thread),
        _ => None,
    };
    let finish = |(id, process): (u32, Guesses)| {
        let threads = process.threads.into_iter().filter_map(right);
        Process::graft(ProcessId(id), threads.collect())
    };
    let processes = range.into_par_iter().zip(processes).map(finish).collect();
    Ok((processes, observers.into_values().collect()))
}

impl Guesses {
    /// Checks the guesses of every thread whose masters are right.
    fn check(&mut self, store: &Store) {
        // Once nothing else can move, the forks that are still unknown will stay so.
        let mut without_forks = false;
        loop {
            let mut moved = false;
            for index in 0..self.threads.len() {
                moved |= self.check_thread(index, without_forks && !moved, store);
            }
            let waiting = |state: &State| matches!(state, State::Guessed(_));
            let to_scan = |state: &State| matches!(state, State::ToScan);
            let is_stuck = !moved && self.threads.iter().any(to_scan);
            if is_stuck || !self.threads.iter().any(waiting) {
                return;
            }
            without_forks = !moved;
        }
    }

    fn check_thread(&mut self, index: usize, without_forks: bool, store: &Store) -> bool {
        let (state, forks) = (&mut self.threads[index], &self.forks);
        let is_ready =
            matches!(state, State::Guessed(thread) if without_forks || !thread.lacks_forks(forks));
        if is_ready
            && let State::Guessed(mut thread) = std::mem::replace(state, State::ToScan)
            && thread.find_sites(forks)
        {
            let memberships = &thread.records.memberships;
            forks.add(index as u32, memberships, 0..memberships.len(), store);
            thread.records.park();
            *state = State::Right(thread);
        }
        is_ready
    }
}
