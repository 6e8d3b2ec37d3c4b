//! The course of the matching, which goes in rounds.
//!
//! What a thread has logged from one [`Frontier`](crate::scan::Frontier) to the next is a segment.
//! It is first sent: its teams are settled, its sends go to the receivers, and its collectives to
//! their coordinators. Then it is received, as the other side's sends come in. When all answers are
//! back it is closed, and its memory is free. A trace that was scanned in one go is one segment and
//! one round.

use compile_once::{parallel, vec_of};

use super::matcher::Matcher;
use super::plan::Replays;
use crate::Result;
use crate::exchange::Exchange;
use crate::scan::records::Records;
use crate::scan::{Assumption, Process, Settings, Thread};
use crate::source::ProcessId;

/// The matching of this rank's processes.
pub(crate) struct Matching {
    pub matchers: Vec<Matcher>,
    /// Whether the records are discarded instead: after the window, or if nobody wants waits.
    pub has_ended: bool,
}

impl Matching {
    pub fn new(replays: Option<Replays>, settings: &Settings, exchange: &Exchange) -> Self {
        let matcher = |id| Matcher::new(ProcessId(id), replays, settings);
        Self {
            matchers: vec_of(exchange.own_processes().map(matcher)),
            has_ended: false,
        }
    }

    /// Follows [`Matcher::send`].
    pub fn deliver_sent(&mut self, exchange: &Exchange) -> Result<()> {
        exchange.swap(&mut self.matchers, |it| &mut it.packets.envelopes)?;
        exchange.swap(&mut self.matchers, |it| &mut it.packets.arrivals)
    }

    /// Follows [`Matcher::answer`].
    pub fn deliver_answers(&mut self, exchange: &Exchange) -> Result<()> {
        exchange.swap(&mut self.matchers, |it| &mut it.packets.acknowledgements)?;
        exchange.swap(&mut self.matchers, |it| &mut it.packets.results)
    }

    /// The last round, in which whatever still lacks a partner has none.
    pub fn finish(
        &mut self,
        processes: &mut [Process],
        settings: &Settings,
        exchange: &Exchange,
    ) -> Result<()> {
        if self.has_ended {
            let own = self.matchers.iter().map(|it| it.balance.sum);
            let all = exchange.share(own.fold(0, u64::wrapping_add))?;
            if all.into_iter().fold(0, u64::wrapping_add) != 0 {
                (settings.assumptions).refute(Assumption::NoneLostOutsideWindow);
            }
            let threads = processes.iter_mut().flat_map(|it| &mut it.threads);
            threads.for_each(|thread| thread.records = Records::new(&settings.store));
            return Ok(());
        }
        self.each(processes, &|matcher, threads| {
            matcher.close(threads, false, settings);
            matcher.send(threads, settings);
        });
        self.deliver_sent(exchange)?;
        self.each(processes, &|it, threads| it.answer(threads, true, settings));
        self.deliver_answers(exchange)?;
        self.each(processes, &|it, threads| it.close(threads, true, settings));
        Ok(())
    }

    fn each(
        &mut self,
        processes: &mut [Process],
        work: &(dyn Fn(&mut Matcher, &mut [&mut Thread]) + Sync),
    ) {
        let each = self.matchers.iter_mut().zip(processes);
        parallel::map(each, |(matcher, process)| {
            work(matcher, &mut Vec::from_iter(&mut process.threads))
        });
    }
}
