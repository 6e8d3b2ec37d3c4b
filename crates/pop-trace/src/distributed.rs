//! One analysis on many ranks. Rank 0 runs the caller's program; the others serve it.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::analysis::analyze_part;
use crate::error::Cause;
use crate::exchange::{Cluster, agree, route};
use crate::source::otf2::Otf2Source;
use crate::{Analysis, Error, Options, Result};

/// Rank 0's hold on a [`Cluster`] whose other ranks are in [`serve`].
///
/// With it in [`Options::ranks`], the processes of an OTF2 trace on disk are dealt out to the ranks,
/// which must all see the same files. Other traces are analysed by rank 0 alone, which also
/// corrects the clocks of a trace that turns out to need it, and then analyses it once more.
/// The result is the same either way. When the last clone is dropped, the
/// other ranks return.
#[derive(Clone)]
pub struct Ranks(Arc<Leader>);

struct Leader(Mutex<Box<dyn Cluster>>);

#[derive(Clone, Serialize, Deserialize)]
struct Job {
    anchor: std::ffi::OsString,
    options: Options,
}

impl Ranks {
    /// Takes the lead. `cluster` must be rank 0.
    pub fn lead(cluster: impl Cluster + 'static) -> Self {
        Self(Arc::new(Leader(Mutex::new(Box::new(cluster)))))
    }

    pub(crate) fn analyze(
        &self,
        source: &Otf2Source,
        options: &Options,
    ) -> Result<Option<Analysis>> {
        let path = source.archive.path();
        let anchor = std::path::absolute(path).map_err(|error| Error::io(path, error))?;
        let lead = || {
            let cluster = self.0.0.lock().unwrap_or_else(PoisonError::into_inner);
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
            .map_err(|error| Cause::Remote(error.to_string()))?;
        std::thread::scope(|scope| scope.spawn(|| pool.install(lead)).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Leader {
    fn drop(&mut self) {
        let cluster = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        // Nothing can be done about ranks that do not understand even this.
        let _ = broadcast(cluster.as_ref(), None);
    }
}

impl fmt::Debug for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ranks").finish_non_exhaustive()
    }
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

/// Rank 0's `job`, on every rank.
fn broadcast(cluster: &dyn Cluster, job: Option<Job>) -> Result<Option<Job>> {
    let jobs = route(Some(cluster), vec![job; cluster.size()])?;
    Ok(jobs.into_iter().next().flatten())
}
