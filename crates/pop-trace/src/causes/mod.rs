//! Step three: why the threads waited. The critical path, its impact, and the delay costs.
//!
//! The methods are Scalasca's: Böhme et al., "Scalable Critical-Path Based Performance Analysis"
//! (IPDPS 2012) and "Identifying the Root Causes of Wait States in Large-Scale Parallel
//! Applications" (ICPP 2010).
//!
//! Both go backwards in time, but no cause reaches back past a [`global_sync`]. So where a trace
//! has global synchronisation points, the part up to one is settled and forgotten while the rest is
//! still being read.

mod costs;
mod critical_path;
mod delay;
mod global_sync;
mod histories;
mod history;
mod impact;
mod inheritance;
mod notices;
mod notifier;
mod points;
mod previous;
mod requests;
mod sums;
mod timeline;

use rayon::prelude::*;

pub(crate) use impact::share_out_impact;

use self::histories::Histories;
use self::notifier::Notifier;
use self::points::Writer;
use crate::Result;
use crate::exchange::Exchange;
use crate::scan::records::Records;
use crate::scan::{LocalTree, Process, Settings};
use crate::source::{ProcessId, Ticks};

/// The root causes of this rank's processes.
pub(crate) struct Causes<'a> {
    pub notifiers: Vec<Notifier>,
    pub histories: Histories<'a>,
}

/// The writing of one master's history in one round.
pub(crate) struct HistoryWriter<'c, 'a> {
    notifier: &'c mut Notifier,
    writers: &'c mut [Writer<'a>],
    until: Ticks,
}

impl HistoryWriter<'_, '_> {
    pub fn write(self, records: &mut Records) {
        points::take_notices(self.writers, self.notifier.packets.drain(..));
        self.writers[0].write_until(records, self.notifier.progress, self.until);
    }
}

impl<'a> Causes<'a> {
    pub fn new(settings: &Settings<'a>, exchange: &Exchange) -> Self {
        let notifier = |id| Notifier::new(ProcessId(id), &settings.store);
        Self {
            notifiers: exchange.own_processes().map(notifier).collect(),
            histories: Histories::new(settings, exchange),
        }
    }

    /// Whether they can go along with the rounds. Waits in teams are known only at the end.
    pub fn can_follow(settings: &Settings) -> bool {
        settings.root_causes && (settings.layout.processes.iter()).all(|it| it.threads == 1)
    }

    /// Follows [`Notifier::follow`], and returns the writing that is now possible.
    pub fn deliver_notices(&mut self, exchange: &Exchange) -> Result<Vec<HistoryWriter<'_, 'a>>> {
        exchange.swap(&mut self.notifiers, |notifier| &mut notifier.packets)?;
        // A wait for a call begins before that call ends, so up to here all wait notices have come.
        let times = exchange.share(self.notifiers.iter().map(|it| it.progress.time).min())?;
        let until = times.into_iter().flatten().min().unwrap_or(0);
        let each = self.notifiers.iter_mut().zip(&mut self.histories.writers);
        Ok(each
            .map(|(notifier, writers)| HistoryWriter {
                notifier,
                writers,
                until,
            })
            .collect())
    }

    /// Looks for a global synchronisation point in what is written, given the masters' call trees.
    pub fn find_global_sync<'t>(
        &mut self,
        trees: impl Iterator<Item = &'t LocalTree>,
        exchange: &Exchange,
    ) -> Result<()> {
        let trees = trees
            .zip(&self.notifiers)
            .map(|(tree, it)| &tree.nodes[..it.progress.nodes]);
        self.histories.find_global_sync(trees, exchange)
    }

    /// Books the critical path and the delay costs. [`share_out_impact`] must follow.
    pub fn finish(
        self,
        processes: &mut [Process],
        path_count: usize,
        settings: &Settings,
        exchange: &Exchange,
    ) -> Result<()> {
        let each = (self.notifiers, &mut *processes).into_par_iter();
        let sent = each.map(|(notifier, process)| notifier.finish(process, settings.layout));
        let notices = exchange.deliver(sent.collect())?;
        (self.histories).finish(processes, notices, path_count, settings, exchange)
    }
}
