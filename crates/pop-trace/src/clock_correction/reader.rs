//! Hands over the records of one process, a stretch of time in each round.

use super::extent::Extent;
use super::recorder::Recorder;
use super::records::{KINDS, Outcome, Outcomes, Reach, Record};
use crate::Result;
use crate::source::{Feed, LocationId, Reading, Ticks};

/// Events between two looks at how far a thread has come.
const EVENTS: i64 = 2048;

/// A thread at its first event.
pub(super) type Open<'a> = dyn Fn(LocationId) -> Thread<'a> + Sync + 'a;

pub(super) struct Thread<'a> {
    location: LocationId,
    recorder: Recorder<'a>,
    /// `None` once all events are in the recorder.
    feed: Option<Box<dyn Feed + 'a>>,
    /// What reading ahead has found, once that was needed.
    outcomes: Option<Outcomes>,
}

impl<'a> Thread<'a> {
    pub fn new(
        location: LocationId,
        mut recorder: Recorder<'a>,
        feed: Option<Box<dyn Feed + 'a>>,
    ) -> Self {
        if feed.is_some() {
            recorder.records.roll();
        }
        Self {
            location,
            recorder,
            feed,
            outcomes: None,
        }
    }

    fn read_on(&mut self, reading: &Reading) -> Result<()> {
        self.recorder.events_to_pause = EVENTS;
        if let Some(feed) = &mut self.feed
            && !feed.push(&mut self.recorder, reading)?
        {
            self.feed = None;
        }
        Ok(())
    }

    fn reach(&mut self, open: &Open<'a>, reading: &Reading) -> Result<Reach> {
        let next = self.feed.as_ref().map(|_| self.recorder.entered());
        self.recorder.records.reach(next, |request| {
            let outcomes = match &mut self.outcomes {
                Some(outcomes) => outcomes,
                none => none.insert(open(self.location).read_ahead(reading)?),
            };
            Ok(outcomes.remove(&request).unwrap_or(Outcome::Released))
        })
    }

    /// OTF2 names the sender of a receive only at its end, and all later receives depend on it.
    fn read_ahead(mut self, reading: &Reading) -> Result<Outcomes> {
        while self.feed.is_some() {
            self.recorder.records.skip();
            self.read_on(reading)?;
        }
        Ok(std::mem::take(self.recorder.records.skip()))
    }
}

pub(super) struct Reader<'a> {
    threads: Vec<Thread<'a>>,
    /// All that start before this time have been handed over. It is the highest at the end.
    pub until: Ticks,
    /// How far the latest round took it.
    pub stride: Ticks,
}

impl<'a> Reader<'a> {
    pub fn new(threads: Vec<Thread<'a>>) -> Self {
        Self {
            threads,
            until: 0,
            stride: 0,
        }
    }

    pub fn is_done(&self) -> bool {
        self.until == Ticks::MAX
    }

    /// Appends the next records of each kind, in the order of their starts.
    pub fn read(
        &mut self,
        records: &mut [Vec<Record>; 3],
        open: &Open<'a>,
        reading: &Reading,
    ) -> Result<()> {
        let each = self.threads.iter_mut().map(|it| it.reach(open, reading));
        let mut reaches = each.collect::<Result<Vec<_>>>()?;
        let until = loop {
            let threads = reaches.iter_mut().zip(&mut self.threads);
            match threads.min_by_key(|it| *it.0) {
                Some((reach, thread)) if reach.needs_events => {
                    thread.read_on(reading)?;
                    *reach = thread.reach(open, reading)?;
                }
                least => break least.map_or(Ticks::MAX, |it| it.0.until),
            }
        };
        for (kind, records) in KINDS.into_iter().zip(records) {
            (self.threads.iter_mut()).for_each(|it| it.recorder.records.take(kind, until, records));
            if self.threads.len() > 1 {
                records.sort_by_key(|record| record.start);
            }
        }
        (self.threads.iter_mut()).for_each(|it| it.recorder.records.park());
        self.stride = match self.until {
            0 => 0,
            before => until - before,
        };
        self.until = until;
        Ok(())
    }

    pub fn is_damaged(&self) -> bool {
        self.threads.iter().any(|it| it.recorder.is_damaged)
    }

    pub fn extent(&self) -> Option<Extent> {
        Extent::of_process(self.threads.iter().map(|it| it.recorder.extent()))
    }
}
