//! Reads a trace in rounds, and pairs its synchronisations into the points of each process.

use compile_once::{parallel, vec_of};
use serde::{Deserialize, Serialize};

use super::collectives::Collectives;
use super::extent::Extent;
use super::latency::Channel;
use super::messages::Messages;
use super::point::{Point, Sorter};
use super::reader::{Open, Reader, Thread};
use super::records::{ROUND, Record};
use crate::Result;
use crate::exchange::Exchange;
use crate::source::{Layout, ProcessId, Reading, Ticks};
use crate::store::{Log, Store};

/// A process with so many points that wait for partners is ahead, whatever its clock says.
const BACKLOG: usize = 32 * ROUND as usize;
/// After the last records, their collectives are coordinated, and then the results are taken.
const LAST_ROUNDS: u32 = 2;

/// What the pairing has found out about this rank's processes.
#[derive(Clone, Debug, Default)]
pub(super) struct Survey {
    pub counts: Counts,
    pub channels: Vec<Channel>,
    pub extents: Vec<Option<Extent>>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Counts {
    pub violations: u64,
    /// Of processes: those with receives or collectives that lack partners, and those cut off.
    pub unpaired: u32,
    pub damaged: u32,
}

/// Neighbours in a list are in use on different threads, so they must not share a cache line.
#[repr(align(128))]
struct Process<'a> {
    reader: Reader<'a>,
    /// By kind. Receives stay here for a round, in which most of their envelopes come.
    records: [Vec<Record>; 3],
    messages: Messages,
    collectives: Collectives<'a>,
    sorter: Sorter,
}

pub(super) struct Pairing<'a> {
    processes: Vec<Process<'a>>,
    exchange: &'a Exchange<'a>,
    open: &'a Open<'a>,
    reading: Reading,
    rounds_left: u32,
}

impl<'a> Pairing<'a> {
    /// Takes all threads of this rank's processes.
    pub fn new(
        threads: Vec<Thread<'a>>,
        open: &'a Open<'a>,
        reading: Reading,
        (layout, exchange, store): (&'a Layout, &'a Exchange<'a>, &Store),
    ) -> Self {
        let mut threads = threads.into_iter();
        let process = |id| {
            let count = layout.processes[id as usize].locations.len();
            Process {
                reader: Reader::new(vec_of(threads.by_ref().take(count))),
                records: Default::default(),
                messages: Messages::new(ProcessId(id), layout.processes.len(), store),
                collectives: Collectives::new(ProcessId(id), layout, store),
                sorter: Sorter::default(),
            }
        };
        Self {
            processes: vec_of(exchange.own_processes().map(process)),
            exchange,
            open,
            reading,
            rounds_left: LAST_ROUNDS,
        }
    }

    /// Adds the next points of each process to its log. Returns `false` if these were the last.
    pub fn advance(&mut self, logs: &mut [Log<Point>]) -> Result<bool> {
        // Those beyond the horizon sit out the round, or their envelopes would pile up.
        let open = self.processes.iter().filter(|it| !it.reader.is_done());
        let wishes = open.map(|it| it.standing(it.reader.stride));
        let wishes = self.exchange.share(wishes.min())?;
        let horizon = wishes.into_iter().flatten().min();
        self.rounds_left -= u32::from(horizon.is_none());
        let step = |(process, log): (&mut Process<'a>, &mut Log<Point>)| {
            let is_due = Some(process.standing(0)) <= horizon && !process.reader.is_done();
            let [_, receives, _] = &mut process.records;
            process.collectives.answer(&mut process.sorter);
            process.messages.receive(receives, &mut process.sorter);
            if self.rounds_left == 0 {
                process.messages.lacks_partners |= process.sorter.give_up();
            }
            process.sorter.write(process.reader.until, log);
            if is_due {
                (process.reader).read(&mut process.records, self.open, &self.reading)?;
                let [sends, _, collectives] = &mut process.records;
                process.messages.send(sends, &mut process.sorter);
                (process.collectives).announce(collectives, &mut process.sorter);
            }
            Ok(())
        };
        let each = self.processes.iter_mut().zip(logs);
        self.exchange.agree(parallel::try_map(each, step))?;
        (self.exchange).swap(&mut self.processes, |it| &mut it.messages.packets)?;
        (self.exchange).swap(&mut self.processes, |it| &mut it.collectives.arrivals)?;
        (self.exchange).swap(&mut self.processes, |it| &mut it.collectives.results)?;
        Ok(self.rounds_left > 0)
    }

    pub fn finish(self) -> Survey {
        let mut survey = Survey::default();
        for process in self.processes {
            let (messages, collectives) = (process.messages, process.collectives);
            survey.counts.violations += messages.violations + collectives.violations;
            survey.counts.unpaired +=
                u32::from(messages.lacks_partners || collectives.lacks_partners);
            survey.counts.damaged += u32::from(process.reader.is_damaged());
            survey.extents.push(process.reader.extent());
            survey.channels.extend(messages.into_channels());
        }
        survey
    }
}

impl Process<'_> {
    /// The least is the furthest behind.
    fn standing(&self, ahead: Ticks) -> (bool, Ticks) {
        let until = self.reader.until.saturating_add(ahead);
        (self.sorter.len() > BACKLOG, until)
    }
}
