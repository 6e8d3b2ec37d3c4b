//! Predicts a run on another machine, or with a part of its computation faster or balanced.
//!
//! A [`Recording`] holds what one scan of a trace found. It replays any number of [`Scenario`]s,
//! also from several threads at once.
//!
//! ```
//! use otf2_lite::TraceBuilder;
//! use pop_trace::network::{ModelNetwork, Network, Recording, Scenario};
//! use pop_trace::{Options, Trace};
//!
//! let mut trace = TraceBuilder::new(2);
//! trace.rank(0).send(0, 10, 1, 0, 1000);
//! trace.rank(1).recv(0, 20, 0, 0, 1000);
//! let recording = Recording::new(&Trace::from_otf2(trace.build()?)?, &Options::default())?;
//!
//! // 2 µs of latency, and 1 µs for 1000 bytes at 1 GB/s.
//! let network = Network::Model(ModelNetwork::uniform(2e-6, 1e9));
//! let prediction = recording.predict(&Scenario::on(network))?;
//! assert!((prediction.runtime - 3e-6).abs() < 1e-12);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::path::{Path, PathBuf};

use compile_once::{parallel, vec_of};

use crate::clock_correction::with_clocks;
pub use crate::replay::network::*;
use crate::run::{Run, Usage};
use crate::source::{Layout, LocationId, Source, Ticks};
use crate::store::Store;
use crate::{Analysis, Error, Options, Result, Trace};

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
        let scanned = with_clocks(trace.source(), options, None, |source, options| {
            Self::scan(source, path, options)
        });
        scanned?.1
    }

    /// The analysis tells whether the clocks need correcting, even if they rule out a replay.
    fn scan(
        source: &dyn Source,
        path: &Path,
        options: &Options,
    ) -> Result<(Analysis, Result<Self>)> {
        let (layout, mut options) = (source.layout(), options.clone());
        let store = Store::split_off(&mut options.memory, 2);
        let recorder = |location| Recorder::new(location, layout, &options, &store);
        let (mut run, recorders) =
            Run::scan(source, path, &options, Usage::MatchAndKeep, None, recorder)?;
        let draft = Draft::new(&mut run, path, recorders, store);
        let analysis = run.report()?;
        let analysis = analysis.ok_or_else(|| unfit(path, "this is not rank 0"))?;
        let recording = draft.and_then(|it| it.finish(layout, analysis.clone(), &options));
        Ok((analysis, recording))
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
    /// From a run that has been matched, and has kept its records. `recorders` are by location, and
    /// write to `store`.
    pub fn new(run: &mut Run, path: &Path, recorders: Vec<Recorder>, store: Store) -> Result<Self> {
        if !run.shows_waits() {
            return Err(unfit(path, "it does not hold the MPI calls"));
        } else if run.clocks_are_years_apart() {
            return Err(unfit(path, "the ranks' clocks are years apart"));
        }
        let mut recorders = recorders.into_iter();
        let recorders = vec_of(
            (run.processes.iter())
                .map(|process| vec_of(recorders.by_ref().take(process.threads.len()))),
        );
        let each = run.processes.iter_mut().zip(recorders);
        let mut scripts = parallel::map(each, |(process, recorders)| {
            let both = process.threads.iter().zip(recorders);
            let mut scripts = vec_of(both.map(|(thread, it)| it.finish(thread)));
            connect_teams(process, &mut scripts, &store);
            scripts
        });
        connect_messages(
            &mut run.processes,
            &run.settings,
            &run.exchange,
            &mut scripts,
        )?;
        Ok(Self {
            path: path.into(),
            scripts,
            origin: run.span.0,
            store,
        })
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
            scripts: vec_of(self.scripts.into_iter().flatten()),
            processes: vec_of(layout.processes.iter().map(cpu_threads)),
            nodes: vec_of(layout.processes.iter().map(node)),
            comms: (0..).zip(layout.comms.clone()).chain(startup).collect(),
            origin: self.origin,
            ticks_per_second: layout.ticks_per_second as f64,
            store: self.store,
            progress: options.progress.clone(),
        })
    }
}
