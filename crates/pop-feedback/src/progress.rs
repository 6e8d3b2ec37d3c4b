use std::fmt;
use std::sync::Arc;

type Callback = dyn Fn(&str, u64, u64) -> bool + Send + Sync;

/// A callback that hears how long work is going and can stop it. The default hears nothing.
///
/// ```
/// let progress = pop_feedback::Progress::new(|_stage, done, total| done < total / 2);
/// assert!(progress.report("reading", 1, 10).is_ok());
/// assert!(progress.report("reading", 7, 10).is_err());
/// ```
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<Callback>>);

/// The [`Progress`] callback asked to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cancelled;

impl Progress {
    /// Calls `callback(stage, done, total)`, from any thread. It returns whether to go on.
    /// `total` is 0 where the amount of work is not known in advance.
    pub fn new(callback: impl Fn(&str, u64, u64) -> bool + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(callback)))
    }

    /// Tells the callback that `done` of the `total` units of `stage` are finished.
    pub fn report(&self, stage: &str, done: u64, total: u64) -> Result<(), Cancelled> {
        match &self.0 {
            Some(callback) if !callback(stage, done, total) => Err(Cancelled),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}

impl fmt::Display for Cancelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cancelled")
    }
}

impl std::error::Error for Cancelled {}
