//! Scans the locations of this rank's processes.

use std::ops::Range;

use rayon::prelude::*;

use super::rounds::Rounds;
use crate::Result;
use crate::scan::{Grafting, Observed, Observer, Process, Scanner, Settings, State};
use crate::source::{LocationId, ProcessId, Reading, Source};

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
                    sinks.push((location, Observed::new(scanner, observer)));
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
