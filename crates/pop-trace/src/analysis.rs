//! The analysis that turns a trace into a profile.

use std::path::Path;

use cube_io::Profile;

use crate::clock_correction::with_clocks;
use crate::exchange::Cluster;
use crate::run::Run;
use crate::source::Source;
use crate::trace::{Format, with_source};
use crate::{Diagnostic, Error, Options, Result, Trace, devices};

/// What [`analyze`] finds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Analysis {
    /// Time, visits, wait states and counters by call path and thread, in the flat form of
    /// Scalasca's `scout.cubex`.
    pub profile: Profile,
    /// What is doubtful about the trace, the gravest first.
    pub diagnostics: Vec<Diagnostic>,
}

/// Turns a trace into a profile with wait states, on the caller's rayon pool.
///
/// The result is the same, bit for bit, for any number of threads or ranks and any memory budget.
pub fn analyze(trace: &Trace, options: &Options) -> Result<Analysis> {
    let path = trace.path();
    let whole = |part: Result<Option<_>>| {
        part?.ok_or_else(|| Error::invalid(path, "only rank 0 gets the result"))
    };
    let first = match (&options.ranks, &trace.format) {
        (Some(ranks), Format::Otf2(source)) if path.is_file() => ranks.analyze(source, options),
        _ => with_source!(trace, |source| analyze_part(source, path, options, None)),
    };
    with_source!(trace, |source| {
        with_clocks!(whole(first), |it| it, (source, path, options), |source| {
            whole(analyze_part(source, path, options, None))
        })
    })
}

/// This rank's part of an analysis. Only rank 0 gets the result.
pub(crate) fn analyze_part(
    source: &impl Source,
    path: &Path,
    options: &Options,
    cluster: Option<&dyn Cluster>,
) -> Result<Option<Analysis>> {
    let layout = source.layout();
    let (mut run, transfers) = if devices::has_devices(layout) {
        let follower = |location| devices::follower(layout, location);
        let (mut run, followers) = Run::scan_and_match(source, path, options, cluster, follower)?;
        let transfers = devices::book(&mut run, followers)?;
        (run, Some(transfers))
    } else {
        (
            Run::scan_and_match(source, path, options, cluster, |_| ())?.0,
            None,
        )
    };
    if options.root_causes {
        run.attribute()?;
    }
    Ok(run
        .report()?
        .map(|analysis| devices::attach(analysis, transfers)))
}
