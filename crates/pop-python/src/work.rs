//! Runs a library call beside the interpreter: without the GIL, with progress, until Ctrl-C.
//!
//! Each call has a rayon pool of its own, whose threads end with it. So none is missing after a
//! `fork`, and a thread knows which call it serves, although calls share measurements and these
//! keep the progress callback that they were loaded with.

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pop_metrics::{Loader, Progress};
use pyo3::prelude::*;
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

use crate::error::{Failure, Result};
use crate::wording::WORDING;

/// How often the calling thread looks for signals and shows the progress.
const PATIENCE: Duration = Duration::from_millis(50);
/// That of a program's main thread, whose place a worker takes here.
const STACK_BYTES: usize = 8 << 20;

/// What the threads of one call share.
#[derive(Default)]
struct Call {
    memory: Option<u64>,
    is_cancelled: AtomicBool,
    /// The stage, with what is done and its total, since the progress was last shown.
    latest: Mutex<Option<(String, u64, u64)>>,
}

thread_local! {
    static CALL: OnceCell<Arc<Call>> = const { OnceCell::new() };
}

/// Reports to whichever call it is used in.
pub(crate) fn progress() -> Progress {
    Progress::new(|stage, done, total| {
        CALL.with(|call| call.get().is_none_or(|call| call.hear(stage, done, total)))
    })
}

/// A loader with the settings of the current call.
pub(crate) fn loader() -> Loader {
    let mut loader = Loader::default();
    loader.memory = CALL.with(|call| call.get()?.memory);
    loader.progress = progress();
    loader
}

impl Call {
    fn hear(&self, stage: &str, done: u64, total: u64) -> bool {
        // A stage of known length must not be hidden by the reading that it causes.
        if let Ok(mut latest) = self.latest.try_lock()
            && (total > 0 || latest.is_none())
        {
            *latest = Some((stage.into(), done, total));
        }
        !self.is_cancelled.load(Relaxed)
    }
}

pub(crate) fn run<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    run_on(py, u64::MAX, work)
}

/// For short work, which is not worth starting more than so many threads.
pub(crate) fn run_on<T: Send>(
    py: Python<'_>,
    most_threads: u64,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    let mut result = None;
    supervise(py, most_threads, Box::new(|| result = Some(work())))?;
    Ok(result.expect("the work has ended without a panic")?)
}

type Work<'a> = Box<dyn FnOnce() + Send + 'a>;

fn supervise(py: Python<'_>, most_threads: u64, work: Work<'_>) -> PyResult<()> {
    let watcher = py
        .import("pop_metrics._settings")?
        .call_method0("Watcher")?;
    let (jobs, memory) = watcher.getattr("limits")?.extract()?;
    let call = Arc::new(Call {
        memory,
        ..Call::default()
    });
    let serve = |thread: ThreadBuilder| {
        CALL.with(|own| _ = own.set(call.clone()));
        WORDING.during(|| thread.run());
    };
    let start = |pool: &ThreadPool| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| _ = sender.send(catch_unwind(AssertUnwindSafe(work))));
            wait(&watcher, &call, receiver)
        })
    };
    let outcome = ThreadPoolBuilder::new()
        .num_threads(pop_cli::threads(jobs, memory).clamp(1, most_threads) as usize)
        .stack_size(STACK_BYTES)
        .build_scoped(serve, start);
    watcher.call_method0("close")?;
    outcome.map_err(|error| Failure::io(format!("cannot start a thread: {error}")))?
}

/// After an exception, such as `KeyboardInterrupt`, it still waits for the work to tidy up.
fn wait(
    watcher: &Bound<'_, PyAny>,
    call: &Call,
    mut receiver: Receiver<std::thread::Result<()>>,
) -> PyResult<()> {
    let (py, mut watched) = (watcher.py(), Ok(()));
    let watch = || {
        py.check_signals()?;
        let latest = call.latest.lock().ok().and_then(|mut it| it.take());
        latest.map_or(Ok(()), |it| watcher.call_method1("show", it).map(drop))
    };
    loop {
        let receiver = &mut receiver;
        let outcome = py.detach(move || receiver.recv_timeout(PATIENCE));
        watched = watched.and_then(|()| watch());
        match outcome {
            Err(RecvTimeoutError::Timeout) => call.is_cancelled.store(watched.is_err(), Relaxed),
            Ok(Err(panic)) => return watched.and(Err(Failure::panic(&*panic).into())),
            _ => return watched,
        }
    }
}

/// Panics on two threads, so that a test can see the interpreter survive a bug in this build.
#[pyfunction]
pub(crate) fn panic(py: Python<'_>) -> PyResult<()> {
    let fail = || -> Result<()> { panic!("as asked") };
    run(py, || rayon::join(fail, fail).0)
}
