//! The inputs, and what has been loaded of them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, OnceLock};

use pop_metrics::input::Input;
use pop_metrics::inspect::Explorer;
use pop_metrics::{Findings, Loader, Measurement, Progress};

use crate::error::{Error, ErrorKind, Result};
use crate::indexed::Indexed;
use crate::options::Options;
use crate::sources::Sources;
use crate::status::{Status, lock};

/// So many stretches of time stay loaded, so that Back does not read the trace again.
const KEPT_WINDOWS: usize = 4;

pub(crate) struct Session {
    /// Its loader reports to `status`.
    pub options: Options,
    /// The baseline, if there is one, and then the inputs in their order.
    pub runs: Vec<Run>,
    pub sources: Option<Sources>,
    pub status: Status,
    /// Of all inputs together.
    pub findings: OnceLock<Result<Findings>>,
    /// Hears of each run that cannot be loaded.
    failures: Sender<Error>,
    /// Held while a trace is analysed, as each analysis may take all of `--memory`.
    analysing: Mutex<()>,
    /// The latest is last.
    windows: Mutex<Vec<Window>>,
}

pub(crate) struct Run {
    /// As the user named it.
    pub path: PathBuf,
    pub input: Input,
    pub is_baseline: bool,
    whole: OnceLock<Result<Arc<Loaded>>>,
    timeline: OnceLock<Result<Indexed>>,
}

/// A run, or a stretch of one.
pub(crate) struct Loaded {
    pub measurement: Measurement,
    explorer: OnceLock<Result<Explorer>>,
}

struct Window {
    run: usize,
    seconds: Range<f64>,
    loaded: Arc<Loaded>,
}

impl Session {
    /// Finds the files of each input, and loads none.
    pub fn new(inputs: &[PathBuf], mut options: Options, failures: Sender<Error>) -> Result<Self> {
        if inputs.is_empty() {
            return Err(ErrorKind::Measurement.because("the viewer needs an input"));
        }
        let baseline = options.baseline.iter().map(|path| Run::find(path, true));
        let runs = baseline.chain(inputs.iter().map(|path| Run::find(path, false)));
        let runs = Result::from_iter(runs)?;
        let status = Status::default();
        options.loader.progress = status.progress(|| true);
        options.loader.ideal = options.query.ideal;
        options.loader.root_causes = true;
        Ok(Self {
            sources: options.source.as_deref().map(Sources::new).transpose()?,
            options,
            runs,
            status,
            findings: OnceLock::new(),
            failures,
            analysing: Mutex::default(),
            windows: Mutex::default(),
        })
    }

    /// Loads the profiles, so that a damaged one is soon reported. A trace waits until the page
    /// asks, as that may want its timeline first, which needs no analysis.
    pub fn start(&self) {
        let is_profile = |&run: &usize| self.runs[run].input.traces.is_empty();
        for run in (0..self.runs.len()).rev().filter(is_profile) {
            let _ = self.whole(run);
        }
    }

    pub fn run(&self, run: usize) -> Result<&Run> {
        let missing = || ErrorKind::BadRequest.because(format!("there is no run {run}"));
        self.runs.get(run).ok_or_else(missing)
    }

    /// What takes a pass over an input. It is made once, and whoever asks meanwhile waits for that.
    pub fn once<'a, T>(
        &self,
        kept: &'a OnceLock<Result<T>>,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<&'a T> {
        let in_turn = || {
            let _turn = lock(&self.analysing);
            make()
        };
        kept.get_or_init(in_turn).as_ref().map_err(Error::clone)
    }

    /// All of a run.
    pub fn whole(&self, run: usize) -> Result<Arc<Loaded>> {
        let run = self.run(run)?;
        let load = || {
            run.load(&self.options.loader)
                .inspect_err(|it| self.report(it))
        };
        self.once(&run.whole, load).cloned()
    }

    /// The index of a run's trace.
    pub fn timeline(&self, run: usize) -> Result<&Indexed> {
        let run = self.run(run)?;
        let index = || Indexed::new(self.options.loader.timeline(&run.path)?);
        self.once(&run.timeline, || index().inspect_err(|it| self.report(it)))
    }

    fn report(&self, error: &Error) {
        drop(self.failures.send(error.clone()));
    }

    /// A stretch of a run's trace, which `loader` reads unless it has been asked for lately.
    pub fn window(
        &self,
        run: usize,
        seconds: Range<f64>,
        mut loader: Loader,
    ) -> Result<Arc<Loaded>> {
        let kept = || {
            let windows = lock(&self.windows);
            let same = (windows.iter()).find(|it| it.run == run && it.seconds == seconds);
            same.map(|it| it.loaded.clone())
        };
        if let Some(loaded) = kept() {
            return Ok(loaded);
        }
        let _turn = lock(&self.analysing);
        if let Some(loaded) = kept() {
            return Ok(loaded);
        }
        // Once it is loaded, other calls share it, and this one may no longer cancel its reading.
        let loading = Arc::new(());
        let (progress, is_loading) = (loader.progress, Arc::downgrade(&loading));
        loader.progress = Progress::new(move |stage, done, total| {
            progress.report(stage, done, total).is_ok() || is_loading.strong_count() == 0
        });
        loader.window = Some(seconds.clone());
        let loaded = self.run(run)?.load(&loader)?;
        drop(loading);
        let mut windows = lock(&self.windows);
        if windows.len() == KEPT_WINDOWS {
            windows.remove(0);
        }
        windows.push(Window {
            run,
            seconds,
            loaded: loaded.clone(),
        });
        Ok(loaded)
    }
}

impl Run {
    fn find(path: &Path, is_baseline: bool) -> Result<Self> {
        Ok(Self {
            path: path.into(),
            input: Input::find(path)?,
            is_baseline,
            whole: OnceLock::new(),
            timeline: OnceLock::new(),
        })
    }

    fn load(&self, loader: &Loader) -> Result<Arc<Loaded>> {
        Ok(Arc::new(Loaded {
            measurement: loader.open(&self.path)?,
            explorer: OnceLock::new(),
        }))
    }
}

impl Loaded {
    pub fn explorer(&self) -> Result<&Explorer> {
        let explorer = (self.explorer).get_or_init(|| Ok(Explorer::new(&self.measurement)?));
        explorer.as_ref().map_err(Error::clone)
    }
}
