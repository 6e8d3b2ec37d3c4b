//! The analysis that turns a trace into a profile.

#[cfg(feature = "cluster")]
mod distributed;

use std::path::Path;

#[cfg(feature = "cluster")]
pub use distributed::serve;

use crate::clock_correction::with_clocks;
use crate::exchange::Cluster;
use crate::observe::devices;
use crate::run::{Run, Usage};
use crate::source::Source;
use crate::{Analysis, Error, Options, Result, Trace};

/// Turns a trace into a profile with wait states, on the caller's rayon pool.
///
/// The result is the same, bit for bit, for any number of threads or ranks and any memory budget.
pub fn analyze(trace: &Trace, options: &Options) -> Result<Analysis> {
    let path = trace.path();
    let part = match (&options.ranks, &trace.format) {
        #[cfg(feature = "cluster")]
        (Some(ranks), crate::source::Format::Otf2(source)) if path.is_file() => {
            distributed::lead(ranks, source, options)
        }
        _ => analyze_part(trace.source(), path, options, None),
    };
    part?.ok_or_else(|| Error::invalid(path, "only rank 0 gets the result"))
}

/// This rank's part of an analysis. Only rank 0 gets the result.
pub(crate) fn analyze_part(
    source: &dyn Source,
    path: &Path,
    options: &Options,
    cluster: Option<&dyn Cluster>,
) -> Result<Option<Analysis>> {
    with_clocks(source, options, cluster, |source, options| {
        analyze_once(source, path, options, cluster)
    })
}

fn analyze_once(
    source: &dyn Source,
    path: &Path,
    options: &Options,
    cluster: Option<&dyn Cluster>,
) -> Result<Option<Analysis>> {
    let layout = source.layout();
    let observer = |location| devices::observer(layout, location);
    let (run, streams) = Run::scan(source, path, options, Usage::Match, cluster, observer)?;
    devices::conclude(run, streams, options.root_causes)
}
