//! The course of the matching, which goes in rounds.
//!
//! What a master has recorded since the previous round is a segment. It ends where no call or
//! request is open, so its records refer only to each other. A segment is first sent: its sends go
//! to the receivers, and its collectives to their coordinators. Then it is received, as the other
//! side's sends come in. When all answers are back it is closed, and its memory is free. A trace
//! that was scanned in one go is one segment and one round.

use rayon::prelude::*;

use super::matcher::Matcher;
use crate::exchange::Exchange;
use crate::scan::{Process, Settings};
use crate::source::ProcessId;
use crate::waits::plan::Plan;
use crate::{IdealNetwork, Result};

/// The matching of this rank's processes.
pub(crate) struct Matching {
    pub matchers: Vec<Matcher>,
}

impl Matching {
    /// With `discards`, records are freed once they are matched.
    pub fn new(
        rules: Option<IdealNetwork>,
        discards: bool,
        settings: &Settings,
        exchange: &Exchange,
    ) -> Self {
        let matcher = |id| Matcher::new(ProcessId(id), rules, discards, settings);
        Self {
            matchers: exchange.own_processes().map(matcher).collect(),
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

    /// The last round, in which whatever still lacks a partner has none. Returns the plans of each
    /// process's replay.
    pub fn finish(
        mut self,
        processes: &mut [Process],
        settings: &Settings,
        exchange: &Exchange,
    ) -> Result<Vec<Vec<Plan>>> {
        self.each(processes).for_each(|(matcher, process)| {
            matcher.take_answers(&mut process.threads, settings);
            matcher.send(&mut process.threads, settings);
        });
        self.deliver_sent(exchange)?;
        (self.each(processes))
            .for_each(|(it, process)| it.answer(&mut process.threads, true, settings));
        self.deliver_answers(exchange)?;
        (self.each(processes))
            .for_each(|(it, process)| it.close(&mut process.threads, true, settings));
        Ok(self.matchers.into_iter().map(|it| it.plans).collect())
    }

    fn each<'m>(
        &'m mut self,
        processes: &'m mut [Process],
    ) -> impl IndexedParallelIterator<Item = (&'m mut Matcher, &'m mut Process)> {
        self.matchers.par_iter_mut().zip(processes).with_max_len(1)
    }
}
