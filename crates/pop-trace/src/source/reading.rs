//! What the caller asks of one pass over a trace.

use std::sync::atomic::{AtomicU64, Ordering};

use cube_io::Progress;

use crate::Result;

/// The settings and the progress of one [`Source::read`](super::Source::read).
#[derive(Debug)]
pub(crate) struct Reading {
    /// Read a damaged trace as far as it goes.
    pub partial: bool,
    pub progress: Progress,
    done: AtomicU64,
}

impl Reading {
    pub fn new(partial: bool, progress: &Progress) -> Self {
        Self {
            partial,
            progress: progress.clone(),
            done: AtomicU64::new(0),
        }
    }

    /// Reports that `amount` more of `total` is done. Fails if the caller cancels.
    pub fn advance(&self, amount: u64, total: u64) -> Result<()> {
        let done = self.done.fetch_add(amount, Ordering::Relaxed) + amount;
        self.progress
            .report("reading events", done.min(total), total)
            .map_err(Into::into)
    }
}
