//! One scan of a trace, kept for replays.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cube_io::Progress;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::script::{Recorder, Script, connect_messages, connect_teams};
use super::{Prediction, Scenario, changes, engine};
use crate::clock_correction::with_clocks;
use crate::error::Cause;
use crate::run::Run;
use crate::source::{Communicator, Layout, LocationId, Source, Ticks};
use crate::store::{Store, default_memory};
use crate::trace::with_source;
use crate::{Analysis, Error, Options, Result, Trace};

/// What every thread of a trace computed and waited for, in order.
#[derive(Debug)]
pub struct Recording {
    pub(super) path: PathBuf,
    pub(super) analysis: Analysis,
    /// By location.
    pub(super) scripts: Vec<Script>,
    /// The locations of each process's CPU threads.
    pub(super) processes: Vec<Range<usize>>,
    /// The node of each process.
    pub(super) nodes: Vec<u32>,
    pub(super) comms: FxHashMap<u32, Arc<Communicator>>,
    /// The time of the first event.
    pub(super) origin: Ticks,
    pub(super) ticks_per_second: f64,
    pub(super) store: Store,
    pub(super) progress: Progress,
}

impl Recording {
    /// Scans a trace, on the caller's rayon pool. [`Options::root_causes`] is not looked at.
    ///
    /// # Errors
    ///
    /// As for [`analyze`](crate::analyze), and if the trace lacks the MPI calls.
    pub fn new(trace: &Trace, options: &Options) -> Result<Self> {
        let mut options = options.clone();
        options.root_causes = false;
        let (path, options) = (trace.path(), &options);
        let scanned = with_source!(trace, |source| {
            let first = Self::scan(source, path, options);
            with_clocks!(first, |it| &it.0, (source, path, options), |source| {
                Self::scan(source, path, options)
            })
        });
        scanned?.1
    }

    /// Leaves half of the memory to the analysis, and gives the scripts the other.
    pub(crate) fn take_memory(options: &mut Options) -> Store {
        let memory = options.memory.unwrap_or_else(default_memory) / 2;
        options.memory = Some(memory);
        Store::within(memory)
    }

    /// The analysis tells whether the clocks need correcting, even if they rule out a replay.
    fn scan(
        source: &impl Source,
        path: &Path,
        options: &Options,
    ) -> Result<(Analysis, Result<Self>)> {
        let (layout, mut options) = (source.layout(), options.clone());
        let store = Self::take_memory(&mut options);
        let recorder = |location| Recorder::new(location, layout, &options, &store);
        let (mut run, recorders) = Run::scan(source, path, &options, None, recorder)?;
        let mut draft = Draft::new(&mut run, path, recorders, store);
        run.match_and_replay()?;
        (draft.iter_mut()).for_each(|draft| draft.copy_collectives(&run));
        let analysis = run.report()?;
        let analysis = analysis.ok_or_else(|| unfit(path, "this is not rank 0"))?;
        let recording = draft.and_then(|it| it.finish(layout, analysis.clone(), &options));
        Ok((analysis, recording))
    }

    /// The analysis of the measured run, whose call nodes a [`Target`](super::Target) can name.
    pub fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    /// Replays the run under a scenario.
    ///
    /// # Errors
    ///
    /// If a parameter is impossible, a target is not in the trace or does not compute, or the replay
    /// cannot advance. The message then names the blocked ranks and calls.
    pub fn predict(&self, scenario: &Scenario) -> Result<Prediction> {
        let mut only = self.predict_alike(&[scenario]);
        only.swap_remove(0)
    }

    /// The same for several scenarios, in parallel. Those that differ only in what the computation
    /// and the network cost share a replay.
    pub fn predict_all(&self, scenarios: &[Scenario]) -> Vec<Result<Prediction>> {
        let mut groups: Vec<(Vec<usize>, Vec<&Scenario>)> = Vec::new();
        for (index, scenario) in scenarios.iter().enumerate() {
            let fits = |others: &[&Scenario]| {
                others.len() < engine::LANES && engine::are_alike(others[0], scenario)
            };
            let place = groups.iter().position(|group| fits(&group.1));
            let place = place.unwrap_or(groups.len());
            groups.resize_with(groups.len().max(place + 1), Default::default);
            groups[place].0.push(index);
            groups[place].1.push(scenario);
        }
        let groups = groups.into_par_iter().with_max_len(1);
        let mut predictions: Vec<_> = groups
            .flat_map_iter(|(indices, alike)| indices.into_iter().zip(self.predict_alike(&alike)))
            .collect();
        predictions.sort_by_key(|prediction| prediction.0);
        predictions.into_iter().map(|it| it.1).collect()
    }

    fn predict_alike(&self, scenarios: &[&Scenario]) -> Vec<Result<Prediction>> {
        let apply = |scenario: &&Scenario| match scenario.fault() {
            Some(fault) => Err(self.refuse(fault)),
            None => changes::apply(self, scenario),
        };
        let applied: Vec<_> = scenarios.par_iter().map(apply).collect();
        let mut cases = Vec::new();
        let admitted: Vec<_> = (applied.into_iter().zip(scenarios))
            .map(|(changes, &scenario)| changes.map(|changes| cases.push((scenario, changes))))
            .collect();
        let mut predictions = engine::replay(self, &cases);
        for (index, admitted) in admitted.into_iter().enumerate() {
            if let Err(error) = admitted {
                predictions.insert(index, Err(error));
            }
        }
        // A page that could not be read has spoilt them all.
        if let Err(error) = self.store.check() {
            predictions.fill_with(|| Err(Cause::Remote(error.to_string()).into()));
            predictions[0] = Err(error);
        }
        predictions
    }

    pub(super) fn refuse(&self, cause: impl ToString) -> Error {
        Error::invalid(&self.path, cause)
    }
}

fn unfit(path: &Path, cause: &str) -> Error {
    Error::invalid(path, format!("it cannot be replayed, as {cause}"))
}

/// A recording while its run is being analysed.
pub(crate) struct Draft {
    path: PathBuf,
    /// By process, then by thread.
    scripts: Vec<Vec<Script>>,
    origin: Ticks,
    store: Store,
}

impl Draft {
    /// From a run that has only been scanned. `recorders` are by location, and write to `store`.
    pub fn new(run: &mut Run, path: &Path, recorders: Vec<Recorder>, store: Store) -> Result<Self> {
        if !run.shows_waits() {
            return Err(unfit(path, "it does not hold the MPI calls"));
        } else if run.clocks_are_years_apart() {
            return Err(unfit(path, "the ranks' clocks are years apart"));
        }
        let mut recorders = recorders.into_iter();
        let recorders: Vec<Vec<_>> = (run.processes.iter())
            .map(|process| recorders.by_ref().take(process.threads.len()).collect())
            .collect();
        let mut scripts: Vec<_> = (run.processes.par_iter_mut().zip(recorders))
            .map(|(process, recorders)| {
                let both = process.threads.iter().zip(recorders);
                let mut scripts: Vec<_> = both.map(|(thread, it)| it.finish(thread)).collect();
                connect_teams(process, &mut scripts, &store);
                scripts
            })
            .collect();
        connect_messages(run, &mut scripts)?;
        Ok(Self {
            path: path.into(),
            scripts,
            origin: run.span.0,
            store,
        })
    }

    /// From the run once it is matched, which numbers them.
    pub fn copy_collectives(&mut self, run: &Run) {
        (self.scripts.par_iter_mut().zip(&run.processes)).for_each(|(scripts, process)| {
            let both = scripts.iter_mut().zip(&process.threads);
            both.for_each(|(script, thread)| script.copy_collectives(thread));
        });
    }

    pub fn finish(
        self,
        layout: &Layout,
        analysis: Analysis,
        options: &Options,
    ) -> Result<Recording> {
        self.store.check()?;
        let cpu_threads = |process: &crate::source::Process| {
            let first = process.locations.start as usize;
            first..first + process.threads as usize
        };
        let node = |process: &crate::source::Process| {
            let master = &layout.system[LocationId(process.locations.start)];
            layout.system[master.group].node.0
        };
        let startup = [Layout::INIT, Layout::FINALIZE].map(|id| (id.0, layout.world.clone()));
        Ok(Recording {
            path: self.path,
            analysis,
            scripts: self.scripts.into_iter().flatten().collect(),
            processes: layout.processes.iter().map(cpu_threads).collect(),
            nodes: layout.processes.iter().map(node).collect(),
            comms: (0..).zip(layout.comms.clone()).chain(startup).collect(),
            origin: self.origin,
            ticks_per_second: layout.ticks_per_second as f64,
            store: self.store,
            progress: options.progress.clone(),
        })
    }
}
