//! What the libraries are doing, for the page's progress bars.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pop_metrics::Progress;
use serde::Serialize;

/// A stage that has not reported for so long is taken to have ended.
const SILENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub(crate) struct Status(Arc<Mutex<Option<(Stage, Instant)>>>);

#[derive(Clone, Serialize)]
pub(crate) struct Stage {
    name: String,
    /// How much of it is done, if its length is known.
    share: Option<f64>,
}

impl Status {
    /// A callback that reports here, and stops the work once `goes_on` says no.
    pub fn progress(&self, goes_on: impl Fn() -> bool + Send + Sync + 'static) -> Progress {
        let this = self.clone();
        Progress::new(move |name, done, total| {
            // A report may be lost, but no worker may wait for another.
            if let Ok(mut latest) = this.0.try_lock() {
                let share = (total > 0).then(|| done as f64 / total as f64);
                let is_under_way = |(stage, time): &(Stage, Instant)| {
                    stage.share.is_some_and(|it| it < 1.0) && time.elapsed() < SILENCE / 4
                };
                // The reading that a stage of known length causes must not hide that stage.
                if share.is_some() || !latest.as_ref().is_some_and(is_under_way) {
                    let name = name.into();
                    *latest = Some((Stage { name, share }, Instant::now()));
                }
            }
            goes_on()
        })
    }

    pub fn stage(&self) -> Option<Stage> {
        let (stage, time) = lock(&self.0).clone()?;
        (time.elapsed() < SILENCE).then_some(stage)
    }
}

/// What our locks hold stays sound if a holder panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
