//! Each thread's records in order of time.
//!
//! A message stands in the file where it was sent, which can be after its receiver's later
//! records. So records wait until the survey says that nothing earlier can follow.

use std::sync::Mutex;

use pop_feedback::Progress;
use rayon::prelude::*;

use super::block::{Block, Stored};
use super::text::{Blocks, lock};
use crate::limits::check;
use crate::{Error, Message, Result, State, Survey, Trace};

/// One thread's part in a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Item<'a> {
    /// A state begins.
    State(&'a State),
    /// The types and values of one event line.
    Events(&'a [(u64, u64)]),
    /// The logical send of a message, with the message's number in the file.
    Sent(u64, &'a Message),
    /// The later of the logical and the physical receive of a message, likewise.
    Received(u64, &'a Message),
}

/// Takes the records of one thread from [`Trace::read_threads`].
pub trait ThreadSink: Send {
    /// All that happens at one time, in the order of the file. Times increase from call to call.
    fn instant(&mut self, time: u64, items: &[Item<'_>]);
}

#[derive(Clone, Copy)]
struct Waiting {
    time: u64,
    /// Counted from the start of the file, wrapping around.
    block: u32,
    stored: Stored,
}

#[derive(Default)]
struct Queue {
    waiting: Vec<Waiting>,
    unsorted: bool,
}

impl Queue {
    /// Records are almost in order, so a few steps usually find the place.
    #[inline]
    fn push(&mut self, new: Waiting) {
        const STEPS: usize = 16;
        let mut place = self.waiting.len();
        self.waiting.push(new);
        let (waiting, lowest) = (&mut self.waiting[..], place.saturating_sub(STEPS));
        while place > 0 && waiting[place - 1].time > new.time {
            if place == lowest {
                self.unsorted = true;
                break;
            }
            waiting[place] = waiting[place - 1];
            place -= 1;
            waiting[place] = new;
        }
    }
}

/// One thread's records lie scattered among the others'. Fetching this many in a tight loop lets
/// their cache misses overlap.
const GATHERED: usize = 64;

/// Reads from each cache line that a sink will need.
#[inline]
fn touch(item: &Item<'_>) -> u64 {
    match *item {
        Item::State(state) => state.end,
        Item::Events(pairs) => pairs
            .iter()
            .rev()
            .step_by(4)
            .chain(pairs.first())
            .fold(0, |sum, pair| sum ^ pair.0),
        Item::Sent(_, message) | Item::Received(_, message) => {
            message.send.logical ^ message.receive.logical ^ message.tag
        }
    }
}

struct Held {
    block: Block,
    first_message: u64,
    last_time: u64,
}

/// The blocks that still have waiting records.
#[derive(Default)]
struct Window {
    blocks: Vec<Held>,
    first_block: u32,
    messages: u64,
    text_bytes: u64,
}

impl Window {
    fn add(&mut self, block: Block, queues: &mut [Queue], queue_of: &[u32]) {
        let number = self.first_block.wrapping_add(self.blocks.len() as u32);
        let mut last_time = 0;
        for entry in &block.entries {
            if let Some(queue) = queues.get_mut(queue_of[entry.thread as usize] as usize) {
                last_time = last_time.max(entry.time);
                queue.push(Waiting {
                    time: entry.time,
                    block: number,
                    stored: entry.stored,
                });
            }
        }
        let first_message = self.messages;
        self.messages += block.messages.len() as u64;
        self.text_bytes += block.text_bytes;
        self.blocks.push(Held {
            block,
            first_message,
            last_time,
        });
    }

    #[inline(always)]
    fn item(&self, waiting: &Waiting) -> Item<'_> {
        let held = &self.blocks[waiting.block.wrapping_sub(self.first_block) as usize];
        let (block, first) = (&held.block, held.first_message);
        let message = |index: u32| (first + u64::from(index), &block.messages[index as usize]);
        match waiting.stored {
            Stored::State(index) => Item::State(&block.states[index as usize]),
            Stored::Events(first, end) => Item::Events(&block.pairs[first as usize..end as usize]),
            Stored::Sent(index) => Item::Sent(message(index).0, message(index).1),
            Stored::Received(index) => Item::Received(message(index).0, message(index).1),
        }
    }

    fn release(&mut self, floor: u64, spare: &mut Vec<Block>) {
        let done = self.blocks.iter().take_while(|held| held.last_time < floor);
        for held in self.blocks.drain(..done.count()) {
            self.first_block = self.first_block.wrapping_add(1);
            self.text_bytes -= held.block.text_bytes;
            spare.push(held.block);
        }
    }
}

/// One thread's records in one of the [`Stretches`].
pub struct Instants<'a> {
    window: &'a Window,
    records: &'a [Waiting],
}

impl Instants<'_> {
    /// Gives them to a sink.
    pub fn deliver(self, sink: &mut impl ThreadSink) {
        let (mut items, mut rest) = (Vec::new(), self.records);
        while let Some(last) = rest.get(GATHERED).or(rest.last()) {
            let same_time = rest
                .iter()
                .skip(GATHERED + 1)
                .take_while(|w| w.time == last.time);
            let (group, later) = rest.split_at(rest.len().min(GATHERED + 1) + same_time.count());
            items.clear();
            items.extend(group.iter().map(|waiting| self.window.item(waiting)));
            std::hint::black_box(items.iter().fold(0, |sum, item| sum ^ touch(item)));
            let mut first = 0;
            for instant in group.chunk_by(|a, b| a.time == b.time) {
                sink.instant(instant[0].time, &items[first..first + instant.len()]);
                first += instant.len();
            }
            rest = later;
        }
    }
}

/// Some threads' records, one stretch of time after another. See [`Trace::stretches`].
pub struct Stretches<'a> {
    trace: &'a Trace,
    /// Those of the blocks that are not in the window yet.
    floors: &'a [u64],
    blocks: Blocks<'a>,
    /// Parsed, but not in the window yet. It is empty at the end of the file.
    batch: Vec<Block>,
    spare: Mutex<Vec<Block>>,
    window: Window,
    queues: Vec<Queue>,
    /// By thread of the header.
    queue_of: Vec<u32>,
    lines: u64,
    delivered_until: u64,
    /// How the file has ended.
    outcome: Option<Result<()>>,
}

fn parse_batch(trace: &Trace, blocks: &mut Blocks, spare: &Mutex<Vec<Block>>) -> Vec<Block> {
    blocks.next_batch(|text| {
        let mut block = lock(spare).pop().unwrap_or_default();
        block.parse(text, &trace.index);
        block
    })
}

impl Stretches<'_> {
    /// Reads on, and calls `take` in parallel for each thread that has records in the next stretch,
    /// with its place in the list of threads. Returns what those calls return, or `None` at the end.
    ///
    /// Before an error is returned, the records of all lines before it are given.
    pub fn read<T: Send>(
        &mut self,
        take: impl Fn(usize, Instants<'_>) -> T + Sync,
    ) -> Result<Option<Vec<T>>> {
        if let Some(outcome) = &mut self.outcome {
            return std::mem::replace(outcome, Ok(())).map(|()| None);
        }
        let deliver = || {
            self.outcome = self.batch.is_empty().then_some(Ok(()));
            for mut block in self.batch.drain(..) {
                self.outcome = (self.trace.check_block(&mut block, &mut self.lines).err()).map(Err);
                self.window.add(block, &mut self.queues, &self.queue_of);
                self.floors.split_off_first();
                if self.outcome.is_some() {
                    break;
                }
            }
            let floor = self.floors.first().copied().unwrap_or(u64::MAX);
            let (window, is_last) = (&self.window, self.outcome.is_some());
            if floor <= self.delivered_until && !is_last {
                return Vec::new();
            }
            let deliver = |(index, queue): (usize, &mut Queue)| {
                if std::mem::take(&mut queue.unsorted) {
                    queue.waiting.sort_by_key(|waiting| waiting.time);
                }
                let ready = queue
                    .waiting
                    .partition_point(|it| it.time < floor || is_last);
                let records = &queue.waiting[..ready];
                let taken = (ready > 0).then(|| take(index, Instants { window, records }));
                queue.waiting.drain(..ready);
                taken
            };
            let taken = (self.queues.par_iter_mut().enumerate())
                .filter_map(deliver)
                .collect();
            self.window.release(floor, &mut lock(&self.spare));
            self.delivered_until = floor;
            taken
        };
        // Parsing the next batch keeps the other cores busy while this one is sorted.
        let parse = || parse_batch(self.trace, &mut self.blocks, &self.spare);
        let taken;
        (taken, self.batch) = rayon::join(deliver, parse);
        if self.outcome.is_none() {
            let limit = self.trace.limits.unsorted_bytes;
            check("unsorted_bytes", limit, self.window.text_bytes)
                .map_err(|kind| Error::new(kind, self.trace.path()).on_line(self.lines))?;
        }
        Ok(Some(taken))
    }

    /// How many of the file's stored bytes have been read.
    pub fn bytes_read(&self) -> u64 {
        self.blocks.bytes_read()
    }
}

impl Trace {
    /// Gives each sink its thread's records in order of time, however the file is ordered.
    ///
    /// Each sink comes with its thread's place in [`Header::threads`](crate::Header::threads), and
    /// `survey` must be this trace's. Parsing and sinks run in parallel on the current rayon pool.
    /// `progress` hears how many bytes of the file are read, and can cancel.
    /// Before an error is returned, the records of all lines before it are delivered.
    pub fn read_threads<S: ThreadSink>(
        &self,
        survey: &Survey,
        sinks: &mut [(usize, S)],
        progress: &Progress,
    ) -> Result<()> {
        let mut stretches = self.stretches(survey, sinks.iter().map(|(thread, _)| *thread))?;
        let sinks = Vec::from_iter(sinks.iter_mut().map(|(_, sink)| Mutex::new(sink)));
        let take = |index: usize, instants: Instants| instants.deliver(*lock(&sinks[index]));
        while stretches.read(take)?.is_some() {
            self.report(progress, "reading events", &stretches.blocks)?;
        }
        Ok(())
    }

    /// Like [`read_threads`](Self::read_threads), for a caller that has work to do in between.
    pub fn stretches<'a>(
        &'a self,
        survey: &'a Survey,
        threads: impl IntoIterator<Item = usize>,
    ) -> Result<Stretches<'a>> {
        let (mut queues, mut queue_of) = (Vec::new(), vec![u32::MAX; self.index.len()]);
        for thread in threads {
            if let Some(slot) = queue_of.get_mut(thread) {
                *slot = queues.len() as u32;
            }
            queues.push(Queue::default());
        }
        let (mut blocks, spare) = (Blocks::new(self)?, Mutex::default());
        Ok(Stretches {
            trace: self,
            floors: &survey.floors,
            batch: parse_batch(self, &mut blocks, &spare),
            blocks,
            spare,
            window: Window::default(),
            queues,
            queue_of,
            lines: self.header_lines,
            delivered_until: 0,
            outcome: None,
        })
    }
}
