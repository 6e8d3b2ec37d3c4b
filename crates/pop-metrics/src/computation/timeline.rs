//! A trace's index, with the layers that tell what kind of computation goes on when.

use std::path::{Path, PathBuf};

use compile_once::vec_of;
use cube_io::{LocationId, LocationKind};
use pop_trace::Trace;
use pop_trace::observe::{Index, Layer, LayerWriter, Overview, Stretches, index};

use super::phases::{Clustering, PhaseOptions, RunPhases, find_counter, first_trace, no_counters};
use crate::error::{Error, ErrorKind, Result};
use crate::measurement::Loader;
use crate::model::Counter;
use crate::reduce::pattern;

/// What a timeline of a trace is drawn from.
///
/// The [index](Self::index) has the calls, the waits and the messages. Each further layer reads the
/// trace again, so keep what you get.
///
/// ```no_run
/// let timeline = pop_metrics::Loader::default().timeline("scorep_app_64_trace")?;
/// let (index, in_halo) = (timeline.index(), timeline.call_paths(&["halo".into()])?);
/// for wait in index.worst_waits(index.ticks.clone(), 5, &|_, it| in_halo[it.cnode.index()])? {
///     println!("{:?} waits for {:?}: {:?}", wait.location, wait.delayer, wait.ticks);
/// }
/// # Ok::<(), pop_metrics::Error>(())
/// ```
#[derive(Debug)]
pub struct Timeline {
    index: Index,
    trace: Trace,
    /// As the caller named it.
    input: PathBuf,
    loader: Loader,
}

/// The bursts of computation between runtime calls, as [`Loader::phases`] cuts them.
#[derive(Debug)]
#[non_exhaustive]
pub struct BurstLayers {
    /// By the place of their length in [`Overview::burst_classes`].
    pub lengths: Layer,
    /// Those whose instructions and cycles were counted, by their IPC in units of
    /// [`IPC_STEP`](Self::IPC_STEP). If there are none, what to measure.
    pub ipc: Result<Layer>,
}

impl BurstLayers {
    /// The IPC of the key 1.
    pub const IPC_STEP: f64 = 0.01;
}

impl Loader {
    /// Indexes a trace, or the first trace of an experiment directory.
    ///
    /// # Errors
    ///
    /// If there is no trace, it cannot be read, or the memory does not suffice.
    pub fn timeline(&self, input: impl AsRef<Path>) -> Result<Timeline> {
        let (input, loader) = (input.as_ref().to_owned(), self.clone());
        let trace = self.open_trace(&first_trace(&input)?)?;
        let index = index(&trace, &self.trace_options());
        Ok(Timeline {
            index: index.map_err(|error| Error::from(error).at(trace.path()))?,
            trace,
            input,
            loader,
        })
    }
}

impl Timeline {
    /// The calls, the waits and the messages.
    pub fn index(&self) -> &Index {
        &self.index
    }

    /// For each call path of the index, whether one of the [patterns](crate::Focus) names it or one
    /// above it.
    ///
    /// # Errors
    ///
    /// If a pattern names nothing.
    pub fn call_paths(&self, patterns: &[String]) -> Result<Vec<bool>> {
        let definitions = &self.index.definitions;
        let mut marks = vec![false; definitions.cnodes.len()];
        for pattern in patterns {
            (pattern::find(definitions, pattern)?.iter()).for_each(|it| marks[it.index()] = true);
        }
        for (id, cnode) in definitions.cnodes.iter().enumerate() {
            marks[id] |= cnode.parent.is_some_and(|parent| marks[parent.index()]);
        }
        Ok(marks)
    }

    /// The stretches on the critical path.
    ///
    /// # Errors
    ///
    /// If the trace cannot be read again, or does not allow root causes.
    pub fn critical_path(&self) -> Result<Layer> {
        let found = (self.index).critical_path(&self.trace, &self.loader.trace_options())?;
        found.ok_or_else(|| {
            ErrorKind::Trace.because(match self.index.shows_waits {
                true => "the ranks' clocks are years apart",
                false => "the trace does not hold the MPI calls",
            })
        })
    }

    /// The bursts by their length and by their IPC.
    ///
    /// # Errors
    ///
    /// If the trace cannot be read again.
    pub fn bursts(&self) -> Result<BurstLayers> {
        let bursts = self.read_bursts()?;
        let ticks = |seconds: f64| (seconds * bursts.ticks_per_second as f64).round() as u64;
        let classes = vec_of(Overview::burst_classes().into_iter().map(ticks));
        let lengths = self.layer(&bursts, 1, &|thread, layer| {
            bursts.threads[thread].iter().for_each(|it| {
                let class = classes.partition_point(|&shortest| shortest <= it.length) - 1;
                layer.add(it.begin..it.begin + it.length, class as u16);
            });
        })?;
        let counters = [Counter::Instructions, Counter::Cycles];
        let ipc = match counters.map(|it| find_counter(&bursts.counters, it)) {
            [done @ Some(_), cycles @ Some(_)] => {
                Ok(self.layer(&bursts, 10, &|thread, layer| {
                    let own = &bursts.threads[thread];
                    for (it, counts) in own.iter().zip(own.counts(done).zip(own.counts(cycles))) {
                        if let (Some(done @ 1.0..), Some(cycles @ 1.0..)) = counts {
                            let key = (done / cycles / BurstLayers::IPC_STEP).round() as u16;
                            layer.add(it.begin..it.begin + it.length, key);
                        }
                    }
                })?)
            }
            _ => Err(ErrorKind::BadQuery.because(no_counters(&bursts))),
        };
        Ok(BurstLayers { lengths, ipc })
    }

    /// The bursts by the id of their cluster, or 0 if they are noise or too short.
    ///
    /// # Errors
    ///
    /// As for [`Loader::cluster`].
    pub fn phases(&self, options: &PhaseOptions) -> Result<(Layer, RunPhases)> {
        options.check()?;
        let found = Clustering::new(&self.input, self.read_bursts()?, options, &self.loader)?;
        let layer = self.layer(&found.bursts, 1, &|thread, layer| {
            for (burst, it) in found.bursts.threads[thread].iter().enumerate() {
                let id = found.cluster_of(thread, burst).unwrap_or(0);
                layer.add(it.begin..it.begin + it.length, id as u16);
            }
        })?;
        Ok((layer, found.run))
    }

    fn read_bursts(&self) -> Result<Stretches> {
        Ok((self.index).bursts(&self.trace, &self.loader.trace_options())?)
    }

    /// `write` gets the place of each CPU thread among those of the bursts.
    fn layer(
        &self,
        bursts: &Stretches,
        alike: u16,
        write: &(dyn Fn(usize, &mut LayerWriter) + Sync),
    ) -> Result<Layer> {
        let all = (0..).map(LocationId).zip(&self.index.definitions.locations);
        let threads = all.filter(|it| it.1.kind == LocationKind::Thread);
        let threads = vec_of(threads.map(|it| it.0));
        let layer = self.index.layer(alike, &|location, layer| {
            (threads.binary_search(&location).into_iter()).for_each(|it| write(it, layer));
        })?;
        bursts.check()?;
        Ok(layer)
    }
}
