//! Computation bursts: the stretches of useful time between runtime calls.

mod naming;
mod observer;
mod recorder;
mod stretches;

use compile_once::vec_of;

pub(crate) use naming::{LocalSite, assemble};
pub(crate) use observer::BurstObserver;
pub(crate) use recorder::Recorder;
pub use stretches::{Sample, Site, SourceLine, Stretch, Stretches, ThreadStretches};

use crate::observe::is_thread;
use crate::run::{Run, Usage};
use crate::store::Store;
use crate::{Options, Result, Trace};

/// The computation bursts of every CPU thread, and if `with_samples` the samples inside them.
///
/// Their times and counts add up to the trace's useful time and counts. A burst takes 20 bytes,
/// and 8 more for each counter.
pub fn bursts(trace: &Trace, options: &Options, with_samples: bool) -> Result<Stretches> {
    let mut options = options.clone();
    let store = Store::split_off(&mut options.memory, 2);
    read(trace, &options, store, with_samples)
}

/// The same in a given store.
pub(super) fn read(
    trace: &Trace,
    options: &Options,
    store: Store,
    with_samples: bool,
) -> Result<Stretches> {
    let (source, path) = (trace.source(), trace.path());
    let layout = source.layout();
    let new = || BurstObserver::new(layout, with_samples, options, &store);
    let observer = |location| is_thread(layout, location).then(|| Box::new(new()));
    let (run, observers) = Run::scan(source, path, options, Usage::Discard, None, observer)?;
    let observers = observers.into_iter().flatten().map(|it| *it);
    Ok(collect(&run, vec_of(observers), store))
}

/// The bursts of a run, from the observers of its CPU threads.
pub(crate) fn collect(run: &Run, observers: Vec<BurstObserver>, store: Store) -> Stretches {
    let recorders = observers.into_iter().map(BurstObserver::finish);
    assemble(run, vec_of(recorders), store)
}
