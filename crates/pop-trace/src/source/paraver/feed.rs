//! Translates the file a stretch at a time, for all locations, whose feeds then pass that on.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use compile_once::{parallel, vec_of};
use cube_io::LocationKind;
use prv_lite::{Instants, Stretches};

use super::Paraver;
use super::buffer::Buffer;
use super::stream::Stream;
use super::thread::Thread;
use crate::source::{Ending, Event, EventSink, Feed, LocationId, Reading, Supply, Ticks};
use crate::{Error, Result};

/// Stalled workers may keep so many events in memory, or those of so many rounds. Beyond that they
/// are left to a second pass over the file, after their masters' end.
const MOST_WAITING: u64 = 1 << 18;
const ROUNDS_WAITING: u64 = 4;

enum Translator<'a> {
    Thread(Box<Thread<'a>>),
    Stream(Box<Stream<'a>>),
}

/// Neighbours are in use on different threads, so they must not share a cache line.
#[repr(align(128))]
struct Location<'a> {
    id: LocationId,
    translator: Translator<'a>,
    /// How many events its sink had in the first pass, if it is left to the second.
    already_passed: u64,
    is_postponed: bool,
    ending: Option<Ending>,
}

type Shared<'a> = Arc<Mutex<Location<'a>>>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Location<'a> {
    fn new(source: &'a Paraver, id: LocationId, wants_callers: bool) -> Self {
        let (thread, _) = source.numbering.threads[id.index()];
        Self {
            id,
            translator: match source.layout.system[id].kind {
                LocationKind::Accelerator => Translator::Stream(Stream::new(source).into()),
                _ => Translator::Thread(Thread::new(source, thread, wants_callers).into()),
            },
            already_passed: 0,
            is_postponed: false,
            ending: None,
        }
    }

    /// With the number of the first that is not ready.
    fn events(&mut self) -> (&mut Buffer, u64) {
        match &mut self.translator {
            Translator::Thread(thread) => {
                let ready = thread.out.ready(thread.mpi.is_in_call());
                (&mut thread.out.events, ready)
            }
            Translator::Stream(stream) => {
                let ready = stream.events.end();
                (&mut stream.events, ready)
            }
        }
    }

    /// Returns how many events that gave.
    fn translate(&mut self, instants: Instants<'_>) -> u64 {
        let (events, _) = self.events();
        events.compact();
        let before = events.end();
        match &mut self.translator {
            _ if self.is_postponed => {}
            Translator::Thread(thread) => instants.deliver(&mut **thread),
            Translator::Stream(stream) => instants.deliver(&mut **stream),
        }
        self.events().0.end() - before
    }

    fn finish(&mut self, source: &Paraver, ending: Ending) {
        match &mut self.translator {
            Translator::Thread(thread) => {
                let notes = thread.finish(ending);
                lock(&source.notes)[self.id.index()] = notes;
            }
            Translator::Stream(stream) => stream.finish(),
        }
        self.ending = Some(ending);
    }
}

struct Nowhere;

impl EventSink for Nowhere {
    fn event(&mut self, _: Ticks, _: Event) {}
}

impl Feed for Shared<'_> {
    fn push(&mut self, sink: &mut dyn EventSink, _: &Reading) -> Result<bool> {
        let location = &mut *lock(self);
        let (repeated, ending) = (location.already_passed, location.ending);
        if location.is_postponed || sink.wants_pause() {
            return Ok(true);
        }
        let (events, ready) = location.events();
        if events.passed() < repeated {
            events.pass_on(repeated.min(ready), &mut Nowhere);
        }
        events.pass_on(ready, sink);
        let ending = ending.filter(|_| events.passed() == events.end());
        Ok(ending.map(|ending| sink.end(ending)).is_none())
    }

    fn lags(&self) -> bool {
        matches!(&lock(self).translator, Translator::Thread(it) if it.id.thread > 1 && it.gap.is_open())
    }
}

struct ParaverSupply<'a> {
    source: &'a Paraver,
    wants_callers: bool,
    /// Those of this pass.
    locations: Vec<Shared<'a>>,
    stretches: Option<Stretches<'a>>,
    is_second_pass: bool,
    reported: u64,
}

/// A feed for each location, and their supply.
pub(super) fn open<'a>(
    source: &'a Paraver,
    locations: &[LocationId],
    wants_callers: bool,
) -> (Vec<Box<dyn Feed + 'a>>, Box<dyn Supply + 'a>) {
    let new = |&id| Arc::new(Mutex::new(Location::new(source, id, wants_callers)));
    let locations = vec_of(locations.iter().map(new));
    let feeds = vec_of(locations.iter().map(|it| Box::new(it.clone()) as _));
    let supply = ParaverSupply {
        source,
        wants_callers,
        locations,
        stretches: None,
        is_second_pass: false,
        reported: 0,
    };
    (feeds, Box::new(supply))
}

impl Supply for ParaverSupply<'_> {
    fn fill(&mut self, events: u64, reading: &Reading) -> Result<bool> {
        if self.locations.is_empty() {
            return Ok(false);
        }
        if !self.is_second_pass {
            self.postpone_stalled(MOST_WAITING.max(ROUNDS_WAITING * events));
        }
        let (mut ending, mut added) = (Ending::default(), 0);
        loop {
            match self.read_stretch() {
                Ok(Some(more)) => added += more,
                Ok(None) => break,
                Err(error) if !error.is_incomplete() => return Err(error.into()),
                Err(error) if !reading.partial => return Err(Error::incomplete(error)),
                Err(_) => {
                    ending.truncated = true;
                    break;
                }
            }
            let done = self.stretches.as_ref().map_or(0, Stretches::bytes_read);
            let amount = done.saturating_sub(self.reported);
            self.reported += amount;
            reading.advance(amount, self.source.trace.size())?;
            if added >= events {
                return Ok(true);
            }
        }
        self.end_pass(ending);
        Ok(true)
    }
}

impl ParaverSupply<'_> {
    /// The number of new events, or `None` at the end of the file.
    fn read_stretch(&mut self) -> prv_lite::Result<Option<u64>> {
        let (source, locations) = (self.source, &self.locations);
        let stretches = match &mut self.stretches {
            Some(stretches) => stretches,
            unopened => {
                let place = |it: &Shared| source.numbering.threads[lock(it).id.index()].1;
                let places = locations.iter().map(place);
                unopened.insert(source.trace.stretches(&source.survey, places)?)
            }
        };
        let added = stretches.read(|index, instants| lock(&locations[index]).translate(instants));
        Ok(added?.map(|added| added.iter().sum()))
    }

    fn postpone_stalled(&mut self, most_waiting: u64) {
        let waiting = |location: &mut Location| {
            let (events, _) = location.events();
            (events.end() - events.passed()) * u64::from(events.is_stalled)
        };
        let each = self.locations.iter().map(|it| waiting(&mut lock(it)));
        if each.sum::<u64>() <= most_waiting {
            return;
        }
        for mut location in self.locations.iter().map(|it| lock(it)) {
            if waiting(&mut location) > 0 {
                *location = Location {
                    already_passed: location.events().0.passed(),
                    is_postponed: true,
                    ..Location::new(self.source, location.id, self.wants_callers)
                };
            }
        }
    }

    fn end_pass(&mut self, ending: Ending) {
        let going_on = parallel::map(std::mem::take(&mut self.locations), |shared| {
            let mut location = lock(&shared);
            let was_postponed = std::mem::take(&mut location.is_postponed);
            if !was_postponed {
                location.finish(self.source, ending);
            }
            drop(location);
            was_postponed.then_some(shared)
        });
        self.locations = vec_of(going_on.into_iter().flatten());
        (self.stretches, self.is_second_pass) = (None, true);
    }
}
