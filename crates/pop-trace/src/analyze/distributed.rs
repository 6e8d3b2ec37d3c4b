//! One analysis on many ranks. Rank 0 runs the caller's program; the others serve it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::analyze_part;
use crate::error::ErrorKind;
use crate::exchange::{Cluster, Ranks, agree, broadcast};
use crate::source::otf2::Otf2Source;
use crate::{Analysis, Error, Options, Result};

#[derive(Clone, Serialize, Deserialize)]
struct Job {
    anchor: std::ffi::OsString,
    options: Options,
}

/// Analyses a trace on all ranks.
pub(super) fn lead(
    ranks: &Ranks,
    source: &Otf2Source,
    options: &Options,
) -> Result<Option<Analysis>> {
    let path = source.archive.path();
    let anchor = std::path::absolute(path).map_err(|error| Error::io(path, error))?;
    let lead = || {
        let cluster = ranks.cluster();
        let (anchor, cluster) = (anchor.into(), cluster.as_ref());
        broadcast(
            cluster,
            Some(Job {
                anchor,
                options: options.clone(),
            }),
        )?;
        agree(Some(cluster), Ok(()))?;
        analyze_part(source, path, options, Some(cluster))
    };
    // Analyses take turns at the cluster. Each gets threads of its own, as those of the caller's
    // pool may all be waiting for their turn, or could take on a second analysis meanwhile.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
    let pool = pool
        .build()
        .map_err(|error| ErrorKind::Cluster.because(error.to_string()))?;
    std::thread::scope(|scope| scope.spawn(|| pool.install(lead)).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Takes part in rank 0's analyses until it drops its [`Ranks`]. Every rank but 0 calls this.
///
/// A failure here is passed to rank 0, whose [`analyze`](crate::analyze) returns it.
pub fn serve(cluster: &dyn Cluster) {
    while let Ok(Some(Job { anchor, options })) = broadcast(cluster, None) {
        let anchor = PathBuf::from(anchor);
        if let Ok(source) = agree(Some(cluster), Otf2Source::open(&anchor)) {
            let _ = analyze_part(&source, &anchor, &options, Some(cluster));
        }
    }
}
