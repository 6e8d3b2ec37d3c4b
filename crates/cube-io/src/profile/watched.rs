//! Progress and cancelling for all that reads rows.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Cells, Profile, Source};
use crate::{CnodeId, MetricId, Progress, Result, Scope};

/// The callback hears of each so many values.
const VALUES_PER_REPORT: u64 = 1 << 16;
/// To fetch a row at all takes as long as to read so many values.
const VALUES_PER_ROW: u64 = 256;

struct Watched {
    source: Arc<dyn Source>,
    progress: Progress,
    done: AtomicU64,
    /// The value of `done` from which the next report is due.
    due: AtomicU64,
}

impl Profile {
    /// The same, with a callback that hears as its values are read, and can cancel that.
    ///
    /// This holds for every call that reads values, also on a merge, a remapping or another profile
    /// that is made of this one. How many they will read is not known, so `total` is 0.
    pub fn with_progress(self, progress: &Progress) -> Self {
        let source = Arc::new(Watched {
            source: self.source,
            progress: progress.clone(),
            done: AtomicU64::new(0),
            due: AtomicU64::new(0),
        });
        Self { source, ..self }
    }
}

impl Watched {
    /// A refused report stays due, so that all other threads stop at their next row.
    fn count(&self, values: usize) -> Result<()> {
        let done = self.done.fetch_add(VALUES_PER_ROW + values as u64, Relaxed);
        if done >= self.due.load(Relaxed) {
            self.progress.report("reading values", done, 0)?;
            self.due.store(done + VALUES_PER_REPORT, Relaxed);
        }
        Ok(())
    }
}

impl Source for Watched {
    fn serves(&self, metric: MetricId, scope: Scope) -> bool {
        self.source.serves(metric, scope)
    }

    fn has_row(&self, metric: MetricId, cnode: CnodeId, scope: Scope) -> Result<bool> {
        self.source.has_row(metric, cnode, scope)
    }

    fn read(&self, metric: MetricId, cnode: CnodeId, scope: Scope, row: &mut [u64]) -> Result<()> {
        self.count(row.len())?;
        self.source.read(metric, cnode, scope, row)
    }

    fn is_additive(&self, metric: MetricId) -> bool {
        self.source.is_additive(metric)
    }

    fn aggregate(&self, metric: MetricId, cells: &Cells) -> Result<f64> {
        self.count(0)?;
        self.source.aggregate(metric, cells)
    }
}
