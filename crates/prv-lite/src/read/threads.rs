//! Each thread's records in order of time.
//!
//! A message stands in the file where it was sent, which can be after its receiver's later
//! records. So records wait until the survey says that nothing earlier can follow.

use std::collections::VecDeque;
use std::sync::Mutex;

use pop_feedback::Progress;
use rayon::prelude::*;

use super::block::{Block, Stored};
use super::text::{Blocks, Text, lock};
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
    entry: u32,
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
        if self.waiting.last().is_none_or(|last| last.time <= new.time) {
            return self.waiting.push(new);
        }
        const STEPS: usize = 16;
        let recent = self.waiting.iter().rev().take(STEPS);
        let later = recent.take_while(|old| old.time > new.time).count();
        self.unsorted |= later == STEPS;
        self.waiting.insert(self.waiting.len() - later, new);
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
    blocks: VecDeque<Held>,
    first_block: u32,
    messages: u64,
    text_bytes: u64,
}

impl Window {
    fn add(&mut self, block: Block, queues: &mut [Queue], queue_of: &[u32]) {
        let number = self.first_block.wrapping_add(self.blocks.len() as u32);
        let mut last_time = 0;
        for (entry, index) in block.entries.iter().zip(0..) {
            if let Some(queue) = queues.get_mut(queue_of[entry.thread as usize] as usize) {
                last_time = last_time.max(entry.time);
                queue.push(Waiting {
                    time: entry.time,
                    block: number,
                    entry: index,
                });
            }
        }
        let first_message = self.messages;
        self.messages += block.messages.len() as u64;
        self.text_bytes += block.text_bytes;
        self.blocks.push_back(Held {
            block,
            first_message,
            last_time,
        });
    }

    #[inline(always)]
    fn item(&self, waiting: &Waiting) -> Item<'_> {
        let held = &self.blocks[waiting.block.wrapping_sub(self.first_block) as usize];
        let (block, first) = (&held.block, held.first_message);
        match &block.entries[waiting.entry as usize].stored {
            Stored::State(state) => Item::State(state),
            Stored::Events { pairs, .. } => Item::Events(&block.pairs[pairs.clone()]),
            &Stored::Sent(index) => Item::Sent(first + index as u64, &block.messages[index]),
            &Stored::Received(index) => {
                Item::Received(first + index as u64, &block.messages[index])
            }
        }
    }

    /// Delivers what is earlier than `floor`, or everything.
    fn deliver(&self, queue: &mut Queue, sink: &mut impl ThreadSink, floor: Option<u64>) {
        if std::mem::take(&mut queue.unsorted) {
            queue.waiting.sort_by_key(|waiting| waiting.time);
        }
        let ready = queue
            .waiting
            .partition_point(|w| floor.is_none_or(|floor| w.time < floor));
        let (mut items, mut rest) = (Vec::new(), &queue.waiting[..ready]);
        while let Some(last) = rest.get(GATHERED).or(rest.last()) {
            let same_time = rest
                .iter()
                .skip(GATHERED + 1)
                .take_while(|w| w.time == last.time);
            let (group, later) = rest.split_at(rest.len().min(GATHERED + 1) + same_time.count());
            items.clear();
            items.extend(group.iter().map(|waiting| self.item(waiting)));
            std::hint::black_box(items.iter().fold(0, |sum, item| sum ^ touch(item)));
            let mut first = 0;
            for instant in group.chunk_by(|a, b| a.time == b.time) {
                sink.instant(instant[0].time, &items[first..first + instant.len()]);
                first += instant.len();
            }
            rest = later;
        }
        queue.waiting.drain(..ready);
    }

    fn release(&mut self, floor: u64, spare: &mut Vec<Block>) {
        while self
            .blocks
            .front()
            .is_some_and(|held| held.last_time < floor)
        {
            let held = self.blocks.pop_front().expect("it has a front");
            self.first_block = self.first_block.wrapping_add(1);
            self.text_bytes -= held.block.text_bytes;
            spare.push(held.block);
        }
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
        let mut queue_of = vec![u32::MAX; self.index.len()];
        for (queue, (thread, _)) in sinks.iter().enumerate() {
            if let Some(slot) = queue_of.get_mut(*thread) {
                *slot = queue as u32;
            }
        }
        let mut queues: Vec<Queue> = sinks.iter().map(|_| Queue::default()).collect();
        let (mut blocks, mut window) = (Blocks::new(self)?, Window::default());
        let (spare, mut blocks_read, mut lines) = (Mutex::new(Vec::new()), 0, self.header_lines);
        let mut delivered_until = 0;
        let parse = |text: &mut Text| {
            let mut block: Block = lock(&spare).pop().unwrap_or_default();
            block.parse(text, &self.index);
            block
        };
        let mut batch = blocks.next_batch(parse);
        loop {
            let deliver = || {
                let mut outcome = batch.is_empty().then_some(Ok(()));
                for mut block in batch {
                    outcome = self.check_block(&mut block, &mut lines).err().map(Err);
                    window.add(block, &mut queues, &queue_of);
                    blocks_read += 1;
                    if outcome.is_some() {
                        break;
                    }
                }
                let floor = survey.floors.get(blocks_read).copied().unwrap_or(u64::MAX);
                if floor > delivered_until || outcome.is_some() {
                    let until = outcome.is_none().then_some(floor);
                    let threads = queues.par_iter_mut().zip(sinks.par_iter_mut());
                    threads.for_each(|(queue, (_, sink))| window.deliver(queue, sink, until));
                    window.release(floor, &mut lock(&spare));
                    delivered_until = floor;
                }
                outcome
            };
            // Parsing the next batch keeps the other cores busy while this one is sorted.
            let outcome;
            (outcome, batch) = rayon::join(deliver, || blocks.next_batch(parse));
            if let Some(outcome) = outcome {
                return outcome;
            }
            check(
                "unsorted_bytes",
                self.limits.unsorted_bytes,
                window.text_bytes,
            )
            .map_err(|kind| Error::new(kind, self.path()).on_line(lines))?;
            self.report(progress, "reading events", &blocks)?;
        }
    }
}
