//! From paths to a measurement.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use compile_once::vec_of;
use cube_io::{Limits, Profile, Progress};

use super::{Loaded, Measurement, combine};
use crate::error::{ErrorKind, Result};
use crate::input::Input;
use crate::parallel::try_map;
use crate::query::Ideal;

/// How measurements are loaded. Most options concern traces.
///
/// ```no_run
/// let mut loader = pop_metrics::Loader::default();
/// loader.window = Some(2.0..10.0);
/// let measurement = loader.open("scorep_app_64_trace")?;
/// # Ok::<(), pop_metrics::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loader {
    /// The ideal network that will be asked for. Without one, traces are replayed if they can be.
    pub ideal: Option<Ideal>,
    /// Also find the critical path and the delay costs, which no efficiency needs.
    pub root_causes: bool,
    /// Count only this stretch, in seconds from the first event. The end may be infinite.
    pub window: Option<Range<f64>>,
    /// Count only from where the program switches the measurement on to where it switches it off.
    pub measurement_on_only: bool,
    /// Analyse the trace of a killed run as far as it goes, instead of refusing it.
    pub partial: bool,
    /// Correct the clocks of a trace in which a message arrives before it was sent. On by default.
    pub time_correct: bool,
    /// Bytes of memory for analysing traces; the rest goes to temporary files. Work that cannot
    /// stay within them is refused.
    pub memory: Option<u64>,
    /// Other ranks of an MPI job, which help to analyse traces.
    #[cfg(feature = "trace")]
    pub ranks: Option<pop_trace::Ranks>,
    /// What a Cube file may claim.
    pub limits: Limits,
    /// Hears how far the work is, and can stop it. That includes all later calls on what is loaded.
    pub progress: Progress,
}

/// What each of several analyses must have to run beside the others.
const AMPLE_MEMORY: u64 = 1 << 30;

impl Default for Loader {
    fn default() -> Self {
        Self {
            ideal: None,
            root_causes: false,
            window: None,
            measurement_on_only: false,
            partial: false,
            time_correct: true,
            memory: None,
            #[cfg(feature = "trace")]
            ranks: None,
            limits: Limits::default(),
            progress: Progress::default(),
        }
    }
}

impl Loader {
    /// Loads a profile, a trace, or all that an experiment directory holds.
    ///
    /// # Errors
    ///
    /// If `path` is no measurement or a damaged one, or holds measurements of different runs.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Measurement> {
        self.merge([path])
    }

    /// Loads several experiments side by side, for a [`Series`](crate::Series).
    ///
    /// # Errors
    ///
    /// The error of the first one that fails.
    pub fn open_all(&self, paths: &[impl AsRef<Path> + Sync]) -> Result<Vec<Measurement>> {
        Result::from_iter(self.load_each(paths, |loader, path| loader.open(path)))
    }

    /// Merges measurements of one program in one configuration.
    ///
    /// Times, visits and waits come from the traces or their analyses, and counters from the
    /// profiles. A value that several of them have is averaged.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open), and if the programs or their ranks and threads differ.
    pub fn merge(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Measurement> {
        let paths = vec_of(paths);
        self.merge_with(&vec_of(paths.iter().map(AsRef::as_ref)), &Self::analyze)
    }

    /// Opens a Cube file as it is, with this loader's limits and progress.
    ///
    /// # Errors
    ///
    /// If it is no profile or a damaged one.
    pub fn open_cube(&self, path: impl AsRef<Path>) -> Result<Profile> {
        self.progress.report("opening", 0, 0)?;
        Ok(Profile::open_with(path, &self.limits)?.with_progress(&self.progress))
    }

    /// As [`merge`](Self::merge), with the caller's own way from a trace to its profile.
    pub(crate) fn merge_with(
        &self,
        paths: &[&Path],
        analyze: &(dyn Fn(&Self, &Path) -> Result<Profile> + Sync),
    ) -> Result<Measurement> {
        let (mut input, mut name) = (Input::default(), None);
        for path in paths {
            input.extend(Input::find(path)?);
            name.get_or_insert_with(|| path.display().to_string());
        }
        let name =
            name.ok_or_else(|| ErrorKind::NotAMeasurement.because("there is nothing to merge"))?;
        let mut warnings = input.warnings.clone();
        if input.traces.is_empty() && (self.window.is_some() || self.measurement_on_only) {
            return Err(ErrorKind::BadQuery
                .because("a profile has no time axis; a window needs a trace")
                .at(name));
        }

        // Profiles open at once, so a bad one is refused before a long analysis.
        let profiles = try_map(&input.profiles, |path| self.open_cube(path))?;
        let analyses = self.load_each(&input.traces, |loader, path| analyze(loader, path));
        let watched =
            |analysis: Result<Profile>| analysis.map(|it| it.with_progress(&self.progress));
        let analyses: Vec<_> = Result::from_iter(analyses.into_iter().map(watched))?;
        let parts = analyses.into_iter().chain(profiles);
        let parts = Result::from_iter(parts.map(Measurement::from_profile))?;

        let merged =
            combine::combine(parts, input.traces.len()).map_err(|error| error.at(&name))?;
        warnings.extend(merged.warnings);
        Ok(Measurement(Arc::new(Loaded {
            name,
            input,
            warnings,
            progress: self.progress.clone(),
            ..merged
        })))
    }

    /// Loads side by side if each can have ample memory, and else one after the other.
    pub(crate) fn load_each<P: Sync, T: Send>(
        &self,
        inputs: &[P],
        load: impl Fn(&Self, &P) -> T + Sync,
    ) -> Vec<T> {
        let memory = self.memory;
        #[cfg(feature = "trace")]
        let memory = memory.or_else(|| Some(pop_trace::default_memory()));
        // A thread that waits inside one may begin another, so all can be under way at once.
        let share = memory.map(|memory| memory / inputs.len().max(1) as u64);
        if inputs.len() == 1 || share.is_some_and(|share| share < AMPLE_MEMORY) {
            return vec_of(inputs.iter().map(|input| load(self, input)));
        }
        let loader = Self {
            memory: share,
            ..self.clone()
        };
        compile_once::parallel::map(inputs, |input| load(&loader, input))
    }

    #[cfg(not(feature = "trace"))]
    fn analyze(&self, trace: &Path) -> Result<Profile> {
        Err(ErrorKind::Trace
            .because("reading a trace needs the `trace` feature of pop-metrics")
            .at(trace))
    }
}
