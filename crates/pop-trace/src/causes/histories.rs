//! The histories of a rank's threads, which are settled from one global synchronisation point to
//! the next.

use compile_once::{parallel, vec_of};

use super::global_sync::{self, GlobalSync};
use super::history::History;
use super::notices::WaitNotice;
use super::points::{self, Writer};
use super::{critical_path, delay};
use crate::Result;
use crate::exchange::{Exchange, Packet};
use crate::scan::graft::Graft;
use crate::scan::{EarlyPaths, Process, Settings, Thread};
use crate::source::{Layout, LocationId, ProcessId, Ticks};

pub(crate) struct Histories<'a> {
    /// By process, then by location.
    pub(super) writers: Vec<Vec<Writer<'a>>>,
    /// The call paths seen so far, of each process and of all. They serve until the trace's own are
    /// known.
    pub(super) grafts: Vec<Graft>,
    paths: EarlyPaths,
    /// What the histories can be settled up to.
    global_sync: Option<GlobalSync>,
    scratch: delay::Scratch,
    layout: &'a Layout,
}

impl<'a> Histories<'a> {
    pub(super) fn new(settings: &Settings<'a>, exchange: &Exchange) -> Self {
        let layout = settings.layout;
        let writers = |id: u32| {
            let locations = layout.processes[id as usize].locations.clone();
            let writer = |location| Writer::new(ProcessId(id), LocationId(location), settings);
            vec_of(locations.map(writer))
        };
        Self {
            writers: vec_of(exchange.own_processes().map(writers)),
            grafts: vec_of(exchange.own_processes().map(|_| Graft::default())),
            paths: EarlyPaths::default(),
            global_sync: None,
            scratch: delay::Scratch::default(),
            layout,
        }
    }

    /// Looks for a global synchronisation point in what is written.
    pub fn find_global_sync(&mut self, exchange: &Exchange) -> Result<()> {
        self.global_sync = global_sync::find(&mut self.writers, exchange)?;
        if self.global_sync.is_some() {
            let trees = self.grafts.iter().map(|graft| &graft.paths);
            self.paths.add(trees, self.layout, exchange)?;
            for (process, writers) in self.writers.iter_mut().enumerate() {
                for Writer { history, paths, .. } in writers {
                    let new = paths[history.paths.len()..].iter();
                    (history.paths)
                        .extend(new.map(|&path| self.paths.number(process, path, exchange)));
                }
            }
        }
        Ok(())
    }

    /// Whether each thread has written so many of its calls.
    pub fn have_written(&self, calls: &[u32]) -> bool {
        let mut each = self.writers.iter().flatten().zip(calls);
        each.all(|(writer, &calls)| writer.has_written(calls))
    }

    /// Ends the histories, as no time passes after the window's `end`.
    pub fn stop_writing<'t>(&mut self, threads: impl Iterator<Item = &'t mut Thread>, end: Ticks) {
        (self.writers.iter_mut().flatten().zip(threads))
            .for_each(|(it, thread)| it.stop(thread, end));
    }

    /// Settles the histories up to the global synchronisation point that was found last.
    pub fn advance(&mut self, exchange: &Exchange) -> Result<()> {
        let Some(global_sync) = self.global_sync.take() else {
            return Ok(());
        };
        self.settle(Some(global_sync.delayer), self.paths.shared.len(), exchange)?;
        (histories(&mut self.writers).into_iter()).for_each(History::forget_settled);
        Ok(())
    }

    /// Books the critical path from its `end` backwards, and the delay costs of the due points.
    fn settle(&mut self, end: Option<[u32; 2]>, paths: usize, exchange: &Exchange) -> Result<()> {
        let mut all = histories(&mut self.writers);
        critical_path::walk(&mut all, end, exchange)?;
        delay::attribute(&mut all, paths, &mut self.scratch, self.layout, exchange)
    }

    /// Writes and settles the rest, given the wait notices that each process has yet to take.
    pub(super) fn finish(
        mut self,
        processes: &mut [Process],
        notices: Vec<Vec<Packet<WaitNotice>>>,
        path_count: usize,
        settings: &Settings,
        exchange: &Exchange,
    ) -> Result<()> {
        self.advance(exchange)?;
        let each = self.writers.iter_mut().zip(&mut *processes).zip(notices);
        parallel::map(each, |((writers, process), notices)| {
            points::take_notices(writers, notices);
            let each = writers.iter_mut().zip(&mut process.threads);
            parallel::map(each, |(writer, thread)| writer.write_rest(thread, settings));
        });
        exchange.agree(Ok(()))?;

        let end = critical_path::find_end(&mut histories(&mut self.writers), exchange)?;
        self.settle(end, path_count, exchange)?;
        let threads = processes.iter_mut().flat_map(|it| &mut it.threads);
        for (history, thread) in histories(&mut self.writers).into_iter().zip(threads) {
            std::mem::take(&mut history.costs).book(&mut thread.severities);
            thread.critical_path = history.on_critical_path.take().map(|it| it.finish());
        }
        Ok(())
    }
}

fn histories<'h>(writers: &'h mut [Vec<Writer>]) -> Vec<&'h mut History> {
    let writers = writers.iter_mut().flatten();
    vec_of(writers.map(|writer| &mut writer.history))
}
