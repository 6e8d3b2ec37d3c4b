//! Step three: why the threads waited. The critical path, its impact, and the delay costs.
//!
//! The methods are Scalasca's: Böhme et al., "Scalable Critical-Path Based Performance Analysis"
//! (IPDPS 2012) and "Identifying the Root Causes of Wait States in Large-Scale Parallel
//! Applications" (ICPP 2010).
//!
//! Both go backwards in time, but no cause reaches back past a [`divide`]. So where a trace has
//! divides, the part up to one is settled and forgotten while the rest is still being read.

mod blame;
mod blamer;
mod chronicle;
mod claims;
mod costs;
mod critical_path;
mod delay;
mod divide;
mod history;
mod impact;
mod inheritance;
mod points;
mod previous;
mod sums;
mod timeline;

use rayon::prelude::*;

pub(crate) use impact::share_out_impact;

use self::blamer::Blamer;
use self::chronicle::Chronicle;
use self::points::Writer;
use crate::Result;
use crate::exchange::Exchange;
use crate::scan::records::Records;
use crate::scan::{LocalTree, Process, Settings};
use crate::source::{ProcessId, Ticks};

/// The root causes of this rank's processes.
pub(crate) struct Causes<'a> {
    pub blamers: Vec<Blamer>,
    pub chronicle: Chronicle<'a>,
}

/// The writing of one master's history in one round.
pub(crate) struct Scribe<'c, 'a> {
    blamer: &'c mut Blamer,
    writers: &'c mut [Writer<'a>],
    until: Ticks,
}

impl Scribe<'_, '_> {
    pub fn write(self, records: &mut Records) {
        points::take_blames(self.writers, self.blamer.parcels.drain(..));
        self.writers[0].write_until(records, self.blamer.progress, self.until);
    }
}

impl<'a> Causes<'a> {
    pub fn new(settings: &Settings<'a>, exchange: &Exchange) -> Self {
        let blamer = |id| Blamer::new(ProcessId(id), &settings.store);
        Self {
            blamers: exchange.own_processes().map(blamer).collect(),
            chronicle: Chronicle::new(settings, exchange),
        }
    }

    /// Whether they can go along with the rounds. Waits in teams are known only at the end.
    pub fn can_follow(settings: &Settings) -> bool {
        settings.root_causes && (settings.layout.processes.iter()).all(|it| it.threads == 1)
    }

    /// Follows [`Blamer::follow`], and returns the writing that is now possible.
    pub fn deliver_blames(&mut self, exchange: &Exchange) -> Result<Vec<Scribe<'_, 'a>>> {
        exchange.swap(&mut self.blamers, |blamer| &mut blamer.parcels)?;
        // Whoever blames a call began to wait before it ended, so up to here all blames have come.
        let times = exchange.share(self.blamers.iter().map(|it| it.progress.time).min())?;
        let until = times.into_iter().flatten().min().unwrap_or(0);
        let each = self.blamers.iter_mut().zip(&mut self.chronicle.writers);
        Ok(each
            .map(|(blamer, writers)| Scribe {
                blamer,
                writers,
                until,
            })
            .collect())
    }

    /// Looks for a divide in what is written, given the masters' call trees.
    pub fn find_divide<'t>(
        &mut self,
        trees: impl Iterator<Item = &'t LocalTree>,
        exchange: &Exchange,
    ) -> Result<()> {
        let trees = trees
            .zip(&self.blamers)
            .map(|(tree, it)| &tree.nodes[..it.progress.nodes]);
        self.chronicle.find_divide(trees, exchange)
    }

    /// Books the critical path and the delay costs. [`share_out_impact`] must follow on the ledgers.
    pub fn finish(
        self,
        processes: &mut [Process],
        path_count: usize,
        settings: &Settings,
        exchange: &Exchange,
    ) -> Result<()> {
        let each = (self.blamers, &mut *processes).into_par_iter();
        let sent = each.map(|(blamer, process)| blamer.finish(process, settings.layout));
        let blames = exchange.deliver(sent.collect())?;
        (self.chronicle).finish(processes, blames, path_count, settings, exchange)
    }
}
