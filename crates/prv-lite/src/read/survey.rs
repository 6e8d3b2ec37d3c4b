use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU8, Ordering};

use pop_feedback::Progress;

use super::block::record_type;
use super::fields::{Careful, Fields, PADDING, Parsed, split_line};
use super::head::{Heads, ThreadIndex};
use super::quick::Quick;
use super::sightings::sightings;
use super::text::{Blocks, Text};
use crate::{Result, ThreadId, Trace};

/// What a quick first pass over a trace finds. Bad lines are left for the real pass to report.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Survey {
    /// The number of state records.
    pub states: u64,
    /// How many of them end before they begin.
    pub backward_states: u64,
    /// The number of event lines.
    pub event_lines: u64,
    /// The number of messages.
    pub messages: u64,
    /// The earliest time of any record; 0 if there is none.
    pub first_time: u64,
    /// The latest time of any record, the ends of states included.
    pub last_time: u64,
    /// For each thread, in the order of [`Header::threads`](crate::Header::threads).
    pub threads: Vec<ThreadActivity>,
    /// When each thread first has the event that [`Trace::survey_for`] was given.
    pub sightings: BTreeMap<ThreadId, u64>,
    /// For each block, the earliest time in it or any later one.
    pub(super) floors: Vec<u64>,
}

/// Which records a thread has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ThreadActivity {
    /// Any state.
    pub has_states: bool,
    /// State 1.
    pub computes: bool,
    /// Any event.
    pub has_events: bool,
}

const HAS_STATES: u8 = 1;
const COMPUTES: u8 = 2;
const HAS_EVENTS: u8 = 4;

struct BlockCounts {
    /// By record type.
    lines: [u64; 3],
    backward_states: u64,
    first: u64,
    last: u64,
    failed: bool,
}

impl BlockCounts {
    fn of(text: &Text, index: &ThreadIndex, flags: &[AtomicU8]) -> Self {
        let mut counts = Self {
            lines: [0; 3],
            backward_states: 0,
            first: u64::MAX,
            last: 0,
            failed: text.failure.is_some(),
        };
        let heads = &mut Heads::new(index);
        let mut rest = &text.bytes[text.start..];
        while rest.len() > PADDING {
            let mut fields = Quick { rest: &rest[2..] };
            if let [kind @ b'1'..=b'3', b':', ..] = *rest
                && let Ok(has_ended) = counts.add((kind - b'0').into(), &mut fields, heads, flags)
            {
                rest = if has_ended {
                    fields.rest
                } else {
                    split_line(fields.rest).1
                };
            } else {
                let line;
                (line, rest) = split_line(rest);
                counts.add_carefully(line, heads, flags);
            }
        }
        counts
    }

    /// Bad lines are reported later.
    #[inline(never)]
    fn add_carefully(&mut self, line: &[u8], heads: &mut Heads, flags: &[AtomicU8]) {
        let mut fields = Careful::new(line);
        if let Ok(kind @ 1..=3) = record_type(line, &mut fields) {
            _ = self.add(kind, &mut fields, heads, flags);
        }
    }

    /// Returns whether it has read the whole line.
    #[inline(always)]
    fn add(
        &mut self,
        kind: u64,
        fields: &mut impl Fields,
        heads: &mut Heads,
        flags: &[AtomicU8],
    ) -> Parsed<bool> {
        let head = heads.parse(fields)?;
        let (other_time, found, has_ended) = match kind {
            1 => match (fields.inner()?, fields.any()?) {
                (end, (1, has_ended)) => (end, HAS_STATES | COMPUTES, has_ended),
                (end, (_, has_ended)) => (end, HAS_STATES, has_ended),
            },
            2 => (head.time, HAS_EVENTS, false),
            _ => {
                let _until_the_arrival = (fields.inner()?, heads.parse(fields)?);
                (fields.inner()?, 0, false)
            }
        };
        self.lines[kind as usize - 1] += 1;
        let is_backward = kind == 1 && other_time < head.time;
        self.backward_states += u64::from(is_backward);
        let other_time = if other_time == u64::MAX || is_backward {
            head.time
        } else {
            other_time
        };
        self.first = self.first.min(head.time).min(other_time);
        self.last = self.last.max(head.time).max(other_time);
        let flags = &flags[head.who.index as usize];
        // Writing only news keeps the cores from fighting over the cache line.
        if flags.load(Ordering::Relaxed) & found != found {
            flags.fetch_or(found, Ordering::Relaxed);
        }
        Ok(has_ended)
    }
}

impl Trace {
    /// Looks at the start of every line, in parallel on the current rayon pool.
    pub fn survey(&self) -> Result<Survey> {
        self.survey_with(None, &Progress::default())
    }

    /// Like [`survey`](Self::survey), and also finds when each thread first has this event.
    /// `progress` hears how many bytes of the file are read, and can cancel.
    pub fn survey_for(&self, event_type: u64, value: u64, progress: &Progress) -> Result<Survey> {
        self.survey_with(Some((event_type, value)), progress)
    }

    /// Tells how far `blocks` has got. Fails if the caller cancels.
    pub(super) fn report(&self, progress: &Progress, stage: &str, blocks: &Blocks) -> Result<()> {
        (progress.report(stage, blocks.bytes_read(), self.size()))
            .map_err(|_| crate::Error::new(crate::ErrorKind::Cancelled, self.path()))
    }

    fn survey_with(&self, wanted: Option<(u64, u64)>, progress: &Progress) -> Result<Survey> {
        let flags: Vec<_> = (0..self.index.len()).map(|_| AtomicU8::new(0)).collect();
        let (mut blocks, mut survey) = (Blocks::new(self)?.in_long_batches(), Survey::default());
        loop {
            self.report(progress, "surveying", &blocks)?;
            let batch = blocks.next_batch(|text| {
                let seen = wanted.map(|event| sightings(text, &self.index, event));
                (BlockCounts::of(text, &self.index, &flags), seen)
            });
            for (counts, seen) in &batch {
                for &(thread, time) in seen.iter().flatten() {
                    let first = survey.sightings.entry(thread).or_insert(time);
                    *first = time.min(*first);
                }
                survey.backward_states += counts.backward_states;
                survey.states += counts.lines[0];
                survey.event_lines += counts.lines[1];
                survey.messages += counts.lines[2];
                survey.last_time = survey.last_time.max(counts.last);
                survey.floors.push(counts.first);
            }
            if batch.is_empty() || batch.iter().any(|(counts, _)| counts.failed) {
                break;
            }
        }
        let mut floor = u64::MAX;
        for first in survey.floors.iter_mut().rev() {
            floor = floor.min(*first);
            *first = floor;
        }
        survey.first_time = floor.min(survey.last_time);
        let flags = flags.into_iter().map(AtomicU8::into_inner);
        let threads = flags.map(|flags| ThreadActivity {
            has_states: flags & HAS_STATES != 0,
            computes: flags & COMPUTES != 0,
            has_events: flags & HAS_EVENTS != 0,
        });
        survey.threads = threads.collect();
        Ok(survey)
    }
}
