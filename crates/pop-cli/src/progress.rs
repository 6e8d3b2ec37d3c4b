//! The progress bar.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that ends sooner than this shows no bar.
const DELAY: Duration = Duration::from_millis(300);

/// One bar for all the work of a command, as a measurement reports long after it is loaded.
#[derive(Clone)]
pub(crate) struct Progress(Option<Arc<Mutex<State>>>);

struct State {
    bar: Option<ProgressBar>,
    /// When the work began, unless something is being printed.
    start: Option<Instant>,
    /// When a stage of known length last reported. The reading that it causes must not hide it.
    measured: Option<Instant>,
}

impl Progress {
    pub fn new(visible: bool) -> Self {
        let state = State {
            bar: None,
            start: Some(Instant::now()),
            measured: None,
        };
        Self(visible.then(|| Arc::new(Mutex::new(state))))
    }

    /// What the libraries report to.
    pub fn callback(&self) -> cube_io::Progress {
        let this = self.clone();
        cube_io::Progress::new(move |stage, done, total| {
            if let Some(mut state) = this.state() {
                state.show(stage, done, total);
            }
            !crate::interrupt::is_pending()
        })
    }

    /// Keeps the bar off the terminal while something is printed.
    pub fn hidden<T>(&self, print: impl FnOnce() -> T) -> T {
        let start = self.state().and_then(|mut state| {
            state.bar.take().inspect(ProgressBar::finish_and_clear);
            state.start.take()
        });
        let result = print();
        if let Some(mut state) = self.state() {
            state.start = start.map(|_| Instant::now());
        }
        result
    }

    fn state(&self) -> Option<MutexGuard<'_, State>> {
        Some(
            self.0
                .as_ref()?
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        )
    }
}

impl State {
    fn show(&mut self, stage: &str, done: u64, total: u64) {
        let is_young = |time: Instant| time.elapsed() < DELAY;
        if self.start.is_none_or(is_young) || (total == 0 && self.measured.is_some_and(is_young)) {
            return;
        }
        let is_measured = self.measured.is_some();
        self.measured = (total > 0).then(Instant::now);
        let is_new = self.bar.is_none() || is_measured != (total > 0);
        let new = || ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr());
        let bar = self.bar.get_or_insert_with(new);
        if is_new {
            let template = if total > 0 {
                "{msg} [{bar:30}] {percent}%"
            } else {
                "{msg} {spinner}"
            };
            let style = ProgressStyle::with_template(template).unwrap_or_else(|_| bar.style());
            bar.set_style(style.progress_chars("=> ").tick_chars(r"|/-\ "));
        }
        bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        bar.set_message(stage.to_owned());
    }
}
