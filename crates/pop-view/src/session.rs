//! The inputs, and what has been loaded of them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use pop_metrics::input::Input;
use pop_metrics::{Loader, Measurement};

use crate::activity::{Activity, lock};
use crate::error::{Error, ErrorKind, Result};
use crate::options::Options;

/// So many stretches of time stay loaded, so that Back does not read the trace again.
const KEPT_WINDOWS: usize = 4;

pub(crate) struct Session {
    /// Its loader reports to `activity`.
    pub options: Options,
    /// The baseline, if there is one, and then the inputs in their order.
    pub runs: Vec<Run>,
    pub activity: Activity,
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
}

/// A run, or a stretch of one.
pub(crate) struct Loaded {
    pub measurement: Measurement,
}

struct Window {
    run: usize,
    seconds: Range<f64>,
    loaded: Arc<Loaded>,
}

impl Session {
    /// Finds the files of each input, and loads none.
    pub fn new(inputs: &[PathBuf], mut options: Options) -> Result<Self> {
        if inputs.is_empty() {
            return Err(ErrorKind::Measurement.because("the viewer needs an input"));
        }
        let baseline = options.baseline.iter().map(|path| Run::find(path, true));
        let runs = baseline.chain(inputs.iter().map(|path| Run::find(path, false)));
        let runs = Result::from_iter(runs)?;
        let activity = Activity::default();
        options.loader.progress = activity.progress(|| true);
        options.loader.ideal = options.query.ideal;
        options.loader.root_causes = true;
        Ok(Self {
            options,
            runs,
            activity,
            analysing: Mutex::default(),
            windows: Mutex::default(),
        })
    }

    /// Loads every run, and first the one that the page opens on.
    pub fn start(&self, on_failure: &dyn Fn(&Error)) {
        for run in (0..self.runs.len()).rev() {
            self.whole(run).err().inspect(on_failure);
        }
    }

    pub fn run(&self, run: usize) -> Result<&Run> {
        let missing = || ErrorKind::BadRequest.because(format!("there is no run {run}"));
        self.runs.get(run).ok_or_else(missing)
    }

    /// All of a run. It is loaded once, and whoever asks meanwhile waits for that.
    pub fn whole(&self, run: usize) -> Result<Arc<Loaded>> {
        let run = self.run(run)?;
        let load = || {
            let _turn = lock(&self.analysing);
            run.load(&self.options.loader)
        };
        run.whole.get_or_init(load).clone()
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
        loader.window = Some(seconds.clone());
        let loaded = self.run(run)?.load(&loader)?;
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
        })
    }

    fn load(&self, loader: &Loader) -> Result<Arc<Loaded>> {
        let measurement = loader.open(&self.path)?;
        Ok(Arc::new(Loaded { measurement }))
    }
}
