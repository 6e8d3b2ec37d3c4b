//! Reads the locations of a process side by side, each worker as far as its forks are known.

use std::ops::Range;

use compile_once::{parallel, vec_of};

use super::observers::Observers;
use crate::Result;
use crate::scan::{Clock, Forks, Frontier, Observed, Process, Scanner, Settings, Thread};
use crate::source::{EventSink, Feed, LocationId, ProcessId, Reading, Source, Supply, Ticks};
use crate::waits::Balance;

pub(super) struct ProcessReader<'a> {
    id: ProcessId,
    locations: Vec<LocationReader<'a>>,
    forks: Forks,
    settings: &'a Settings<'a>,
}

struct LocationReader<'a> {
    sink: Observed<'a>,
    /// `None` after the last event.
    feed: Option<Box<dyn Feed + 'a>>,
    /// Whether it is to be read further in this round.
    is_due: bool,
    /// How many of its memberships are among the forks.
    published: u32,
    /// The time that it has come to, and how far its latest round took it.
    now: Ticks,
    stride: Ticks,
}

/// A reader for each of some processes, with an observer for each of their locations. It also
/// returns what fills their feeds, if those need it.
pub(super) fn open<'a>(
    source: &'a dyn Source,
    processes: Range<u32>,
    settings: &'a Settings<'a>,
    observers: &'a mut dyn Observers,
) -> (Vec<ProcessReader<'a>>, Option<Box<dyn Supply + 'a>>) {
    let locations_of = |id: u32| {
        settings.layout.processes[id as usize]
            .locations
            .clone()
            .map(LocationId)
    };
    let ids = vec_of(processes.clone().flat_map(locations_of));
    let mut observers = observers.renew(&ids).into_iter();
    let open_process = |id: u32| {
        let forks = Forks::default();
        let open_location = |(location, observer)| {
            let scanner = Scanner::new(location, &forks, settings);
            LocationReader {
                sink: Observed::new(scanner, source.correction(location), observer),
                feed: None,
                is_due: false,
                published: 0,
                now: 0,
                stride: 0,
            }
        };
        ProcessReader {
            id: ProcessId(id),
            locations: vec_of(locations_of(id).zip(&mut observers).map(open_location)),
            forks,
            settings,
        }
    };
    let mut readers = vec_of(processes.map(open_process));
    let all = vec_of(readers.iter_mut().flat_map(|it| &mut it.locations));
    let feeds = source.feeds(&ids, all.iter().any(|it| it.sink.wants_callers()));
    (all.into_iter().zip(feeds.each)).for_each(|(location, feed)| location.feed = Some(feed));
    (readers, feeds.supply)
}

/// Reads all events that are left.
pub(super) fn finish(
    mut readers: Vec<ProcessReader>,
    supply: Option<Box<dyn Supply + '_>>,
    reading: &Reading,
) -> Result<Vec<Process>> {
    if let Some(mut supply) = supply {
        while supply.fill(0, reading)? {
            parallel::try_map(&mut readers, |it| it.read_on(Ticks::MAX, None, reading))?;
        }
    }
    parallel::try_map(readers, |mut reader| {
        reader.read(Ticks::MAX, None, reading)?;
        let threads = reader
            .locations
            .into_iter()
            .map(|it| it.sink.scanner.into_thread());
        Ok(Process::graft(reader.id, vec_of(threads)))
    })
}

impl ProcessReader<'_> {
    pub fn threads(&mut self) -> Vec<&mut Thread> {
        let each = self.locations.iter_mut();
        vec_of(each.map(|it| &mut it.sink.scanner.thread))
    }

    pub fn is_before_window(&self) -> bool {
        let is_before =
            |clock: &Clock| clock.first.is_none() || clock.latest() < self.settings.window.from;
        (self.locations.iter()).all(|it| is_before(&it.sink.scanner.clock))
    }

    /// The checksum of all its records, if it can forget them.
    pub fn balance(&mut self) -> Option<u64> {
        let mut balance = Balance::default();
        for location in &mut self.locations {
            let scanner = Some(&mut location.sink.scanner).filter(|it| it.can_forget_records())?;
            let all = [&Frontier::default(), &scanner.thread.frontier()];
            balance.add(
                &mut scanner.thread.records,
                all,
                self.id,
                self.settings.layout,
            );
        }
        Some(balance.sum)
    }

    /// Goes on as if it had logged nothing so far.
    pub fn forget_records(&mut self) {
        for location in &mut self.locations {
            location.sink.scanner.forget_records();
        }
    }

    /// Whether each thread has logged a call that begins at `time` or later, unless it has stalled
    /// or ended. All its work until then is in its timeline.
    pub fn has_logged_past(&mut self, time: Ticks) -> bool {
        let mut paused = self.locations.iter_mut().filter(|it| it.is_paused());
        paused.all(|it| {
            let calls = &mut it.sink.scanner.thread.records.calls;
            !self.settings.root_causes
                || (calls.first() < calls.len() && calls.at(calls.len() - 1).enter >= time)
        })
    }

    /// For the master and each thread that calls MPI: its time if no call had taken any.
    pub fn work(&self) -> impl Iterator<Item = Option<Ticks>> {
        self.locations.iter().map(|it| it.sink.scanner.work())
    }

    /// The time that its slowest thread would come to in another round, unless all have ended.
    pub fn reach(&self) -> Option<Ticks> {
        let paused = self.locations.iter().filter(|it| it.is_paused());
        paused.map(|it| it.now.saturating_add(it.stride)).min()
    }

    /// Takes the threads that have not passed the horizon through about so many records, or as far
    /// as their feeds go, and the workers through the teams of those.
    fn read_on(&mut self, horizon: Ticks, records: Option<u64>, reading: &Reading) -> Result<()> {
        for location in &mut self.locations {
            location.is_due = location.is_paused() && location.now <= horizon;
            if let Some(records) = records {
                location.sink.scanner.pause_after(records);
            }
        }
        while self.read_due(reading)? || self.give_up_fork() {}
        self.settings.store.check()
    }

    /// Reads on for a round, and moves the frontiers if it can.
    pub fn read(&mut self, horizon: Ticks, records: Option<u64>, reading: &Reading) -> Result<()> {
        self.read_on(horizon, records, reading)?;
        // The frontiers move together, as the teams before them must be whole.
        if (self.locations.iter()).all(|it| it.has_ended() || it.is_at_rest()) {
            self.forks.discard();
            for location in &mut self.locations {
                match location.has_ended() {
                    true => location.sink.scanner.thread.paused_at = None,
                    false => location.sink.mark_frontier(),
                }
            }
        }
        self.settings.store.check()
    }

    /// Returns whether any location could go on.
    fn read_due(&mut self, reading: &Reading) -> Result<bool> {
        let mut due = Vec::new();
        for location in &mut self.locations {
            let sink = &mut location.sink;
            if std::mem::take(&mut location.is_due) || (sink.is_stalled() && sink.can_resume()) {
                due.push(location);
            }
        }
        match &mut due[..] {
            [] => return Ok(false),
            [only] => only.read(reading)?,
            several => drop(parallel::try_map(several, |it| it.read(reading))?),
        }
        for (number, location) in (0..).zip(&mut self.locations) {
            let end = location.sink.memberships();
            let new = std::mem::replace(&mut location.published, end)..end;
            let thread = &location.sink.scanner.thread;
            if thread.has_led && !new.is_empty() {
                let log = &thread.records.memberships;
                self.forks.add(number, log, new, &self.settings.store);
            }
        }
        let master = &self.locations[0];
        self.forks.complete_until(match master.has_ended() {
            true => Ticks::MAX,
            false => master.sink.time(),
        });
        Ok(true)
    }

    /// Where only stalled workers are left, the fork that the first waits for is not in the trace.
    fn give_up_fork(&mut self) -> bool {
        let is_stuck = !self.locations.iter().any(LocationReader::is_paused);
        let first = (self.locations.iter_mut()).find(|it| is_stuck && it.sink.is_stalled());
        first.map(|it| it.sink.give_up_fork()).is_some()
    }
}

impl LocationReader<'_> {
    fn has_ended(&self) -> bool {
        self.feed.is_none() && !self.sink.is_stalled()
    }

    fn is_at_rest(&self) -> bool {
        self.sink.is_at_rest() && !self.feed.as_ref().is_some_and(|feed| feed.lags())
    }

    fn is_paused(&self) -> bool {
        self.feed.is_some() && !self.sink.is_stalled()
    }

    fn read(&mut self, reading: &Reading) -> Result<()> {
        if self.sink.is_stalled() {
            self.sink.resume();
        }
        if let Some(feed) = &mut self.feed
            && !feed.push(&mut self.sink, reading)?
        {
            self.feed = None;
        }
        let scanner = &mut self.sink.scanner;
        let (first, now) = (scanner.clock.first.unwrap_or(0), scanner.clock.latest());
        (self.stride, self.now) = (now - self.now.max(first), now);
        scanner.thread.records.park();
        Ok(())
    }
}
