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

use compile_once::{parallel, vec_of};

pub(crate) use impact::share_out_impact;

use self::histories::Histories;
use self::notifier::Notifier;
use self::points::Writer;
use crate::Result;
use crate::exchange::Exchange;
use crate::scan::graft::Graft;
use crate::scan::{Assumption, Process, Settings, Thread};
use crate::source::{ProcessId, Ticks};

/// The root causes of this rank's processes.
pub(crate) struct Causes<'a> {
    pub notifiers: Vec<Notifier>,
    pub histories: Histories<'a>,
}

/// The writing of one process's histories in one round.
pub(crate) struct HistoryWriter<'c, 'a> {
    notifier: &'c mut Notifier,
    graft: &'c mut Graft,
    writers: &'c mut [Writer<'a>],
    until: Ticks,
}

impl HistoryWriter<'_, '_> {
    pub fn write(self, threads: &mut [&mut Thread], settings: &Settings) {
        if !self.graft.extend(threads) {
            (settings.assumptions).refute(Assumption::OnlyMastersSynchronise);
        }
        points::take_notices(self.writers, self.notifier.packets.drain(..));
        let each = self
            .writers
            .iter_mut()
            .zip(threads)
            .zip(&self.notifier.sent);
        parallel::map(each, |((writer, thread), sent)| {
            writer.write_until(thread, sent.calls, self.until)
        });
    }
}

impl<'a> Causes<'a> {
    pub fn new(settings: &Settings<'a>, exchange: &Exchange) -> Self {
        let notifier = |id| Notifier::new(ProcessId(id), settings);
        Self {
            notifiers: vec_of(exchange.own_processes().map(notifier)),
            histories: Histories::new(settings, exchange),
        }
    }

    /// Follows [`Notifier::follow`], and returns the writing that is now possible.
    pub fn deliver_notices<'c>(
        &'c mut self,
        exchange: &Exchange,
    ) -> Result<Vec<HistoryWriter<'c, 'a>>> {
        exchange.swap(&mut self.notifiers, |notifier| &mut notifier.packets)?;
        // A wait for a call begins before that call ends, so up to here all wait notices have come.
        let sent = self.notifiers.iter().flat_map(|it| &it.sent);
        let times = exchange.share(sent.map(|it| it.time).min())?;
        let until = times.into_iter().flatten().min().unwrap_or(0);
        let (grafts, writers) = (&mut self.histories.grafts, &mut self.histories.writers);
        let each = self.notifiers.iter_mut().zip(grafts).zip(writers);
        let new = |((notifier, graft), writers): (_, &'c mut Vec<_>)| HistoryWriter {
            notifier,
            graft,
            writers,
            until,
        };
        Ok(vec_of(each.map(new)))
    }

    /// Books the critical path and the delay costs. [`share_out_impact`] must follow.
    pub fn finish(
        self,
        processes: &mut [Process],
        path_count: usize,
        settings: &Settings,
        exchange: &Exchange,
    ) -> Result<()> {
        let each = self.notifiers.into_iter().zip(&mut *processes);
        let sent = parallel::map(each, |(notifier, process)| {
            notifier.finish(process, settings.layout)
        });
        let notices = exchange.deliver(sent)?;
        (self.histories).finish(processes, notices, path_count, settings, exchange)
    }
}
