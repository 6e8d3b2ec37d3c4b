//! What a viewer is started with.

use std::path::PathBuf;

use pop_metrics::{Loader, Query, SeriesOptions, Wording};

/// How the inputs are read and judged, and where the page is served.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How traces are read. The viewer sets its progress, its ideal network and its root causes.
    pub loader: Loader,
    /// What the overview and the comparison of runs are about. A selection on the page narrows it.
    pub query: Query,
    /// The file or the name of the query's machine, for the commands that the page shows.
    pub machine: Option<PathBuf>,
    /// How several inputs relate. Its baseline is loaded from [`baseline`](Self::baseline).
    pub series: SeriesOptions,
    /// A run of another version of the code.
    pub baseline: Option<PathBuf>,
    /// The folder with the program's source files. No file outside it is served.
    pub source: Option<PathBuf>,
    /// The port to listen on, or 0 for a free one.
    pub port: u16,
    /// The caller's own words for remedies.
    pub wording: Option<Wording>,
}
