//! The start of a record: who, and when.

use std::ops::Range;

use super::fields::{Fields, Parsed};
use crate::{Endpoint, Header, ThreadId};

/// How many threads are remembered, as a power of two.
const RECENT_BITS: u32 = 8;
const RECENT: usize = 1 << RECENT_BITS;

/// Finds a thread's place among all threads of the header.
#[derive(Debug, Clone)]
pub(super) struct ThreadIndex(Vec<Vec<Range<u32>>>);

impl ThreadIndex {
    /// The header must have fewer than 2^32 threads.
    pub(super) fn new(header: &Header) -> Self {
        let mut next = 0;
        let mut range = |threads| {
            next += threads;
            next - threads..next
        };
        let applications = header.applications.iter();
        let ranges = applications.map(|tasks| tasks.iter().map(|t| range(t.threads)).collect());
        Self(ranges.collect())
    }

    pub(super) fn len(&self) -> usize {
        let last = self.0.last().and_then(|tasks| tasks.last());
        last.map_or(0, |range| range.end as usize)
    }

    #[inline(always)]
    fn find(&self, application: u64, task: u64, thread: u64) -> Option<u32> {
        let index = |number: u64| usize::try_from(number.wrapping_sub(1)).ok();
        let range = self.0.get(index(application)?)?.get(index(task)?)?;
        (index(thread)? < range.len()).then(|| range.start + thread as u32 - 1)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Who {
    pub cpu: u32,
    pub id: ThreadId,
    pub index: u32,
}

/// The fields that every record starts with.
pub(super) struct Head {
    pub who: Who,
    pub time: u64,
}

impl Head {
    #[inline(always)]
    pub(super) fn endpoint(&self, physical: u64) -> Endpoint {
        Endpoint {
            cpu: self.who.cpu,
            thread: self.who.id,
            logical: self.time,
            physical,
        }
    }
}

/// Four fields that have been read before. They take at least one word, and here at most two.
#[derive(Clone, Copy)]
struct Known {
    words: [u64; 2],
    /// The bits of the second word that belong to them.
    mask: u64,
    length: u8,
    who: Who,
}

impl Known {
    /// No text matches it.
    const NOBODY: Self = Self {
        words: [0, 1],
        mask: 0,
        length: 0,
        who: Who {
            cpu: 0,
            id: ThreadId {
                application: 0,
                task: 0,
                thread: 0,
            },
            index: 0,
        },
    };
}

/// Reads heads, and knows recent threads by their text.
pub(super) struct Heads<'a> {
    threads: &'a ThreadIndex,
    /// The last is for fields of another length.
    recent: [Known; RECENT + 1],
}

#[inline(always)]
fn words_of(text: &[u8]) -> Option<[u64; 2]> {
    let both = u128::from_le_bytes(*text.first_chunk()?);
    Some([both as u64, (both >> 64) as u64])
}

#[inline(always)]
fn slot_of([first, _]: [u64; 2]) -> usize {
    (first.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - RECENT_BITS)) as usize
}

impl<'a> Heads<'a> {
    pub(super) fn new(threads: &'a ThreadIndex) -> Self {
        let recent = [Known::NOBODY; RECENT + 1];
        Self { threads, recent }
    }

    #[inline(always)]
    pub(super) fn parse(&mut self, fields: &mut impl Fields) -> Parsed<Head> {
        let slot = if let Some(words) = words_of(fields.unread())
            && let known = &self.recent[slot_of(words)]
            && known.words[0] == words[0]
            && known.words[1] == words[1] & known.mask
        {
            fields.skip(known.length.into());
            slot_of(words)
        } else {
            let (slot, rest) = self.parse_anew(*fields)?;
            *fields = rest;
            slot
        };
        let (who, time) = (self.recent[slot].who, fields.inner()?);
        Ok(Head { who, time })
    }

    /// Takes `fields` by value, so that the caller can keep them in registers. It returns a slot,
    /// as copying a head that has just been written field by field stalls the processor.
    #[inline(never)]
    fn parse_anew<F: Fields>(&mut self, start: F) -> Parsed<(usize, F)> {
        let mut fields = start;
        let (cpu, application) = (fields.inner()?, fields.digit()?);
        let (task, thread) = (fields.inner()?, fields.digit()?);
        let length = start.unread().len() - fields.unread().len();
        let index = self.threads.find(application, task, thread);
        let who = Who {
            cpu: u32::try_from(cpu).unwrap_or(0),
            index: index.ok_or("the record names a thread that is not in the header")?,
            id: ThreadId {
                application: application as u32,
                task: task as u32,
                thread: thread as u32,
            },
        };
        let (Some(words), 8..=16) = (words_of(start.unread()), length) else {
            self.recent[RECENT].who = who;
            return Ok((RECENT, fields));
        };
        let mask = ((1_u128 << (8 * (length - 8))) - 1) as u64;
        self.recent[slot_of(words)] = Known {
            words: [words[0], words[1] & mask],
            mask,
            length: length as u8,
            who,
        };
        Ok((slot_of(words), fields))
    }
}
