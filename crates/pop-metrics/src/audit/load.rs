//! Loading the runs of an audit, with all else that one pass over each trace gives.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use compile_once::{Order, vec_of};
use pop_trace::observe::{StudyParts, study};

use super::inside::Phased;
use super::part::no_trace;
use super::traced::Outline;
use super::{AuditOptions, NOT_ASKED, Topic};
use crate::computation::phases::{Clustering, PhaseOptions};
use crate::error::{Error, ErrorKind, Result};
use crate::input::Input;
use crate::measurement::{Loader, Measurement};
use crate::predict::Replayer;
use crate::series::SeriesOptions;

pub(super) struct Runs {
    /// In the order of their series. Never empty.
    pub measurements: Vec<Measurement>,
    /// With the labels and sizes in that order, and the decision on scaling.
    pub options: SeriesOptions,
    /// Of the last run's first trace.
    pub outline: Option<Outline>,
}

/// What the traces hold beyond that.
pub(super) struct Traces {
    /// Of the first trace of each run that has one, with that run's position.
    pub phases: Vec<(usize, Clusters)>,
    /// Of a sole run's trace. Among several, the largest is not known until all are read.
    pub replayer: Option<Result<Replayer>>,
}

/// A sole run's bursts are clustered later, beside other work. In a series that is done at once, so
/// that few runs' bursts are in memory.
pub(super) type Clusters = Box<dyn FnOnce() -> Result<Phased> + Send>;

/// What a trace gave beyond its profile.
#[derive(Default)]
struct Extras {
    outline: Option<Outline>,
    phases: Option<Clusters>,
    replayer: Option<Result<Replayer>>,
}

impl Runs {
    pub fn load(
        paths: &[impl AsRef<Path> + Sync],
        loader: &Loader,
        options: &AuditOptions,
    ) -> Result<(Self, Traces)> {
        if paths.is_empty() {
            return Err(ErrorKind::BadQuery.because("an audit needs a run"));
        }
        let loaded = loader.load_each(paths, |loader, path| {
            open(loader, path.as_ref(), paths.len() == 1, options)
        });
        let mut runs = Vec::new();
        for (position, run) in loaded.into_iter().enumerate() {
            runs.push((position, run?));
        }
        if let Some((_, (run, _))) = runs.iter().find(|(_, it)| it.0.profile().counts_ticks()) {
            let cause = "an audit needs seconds, and a tuple profile counts the ticks of a timer of \
                         unknown rate; measure with SCOREP_PROFILING_FORMAT=cube4";
            return Err(ErrorKind::Profile.because(cause).at(run.name()));
        }
        runs.order_by_key(|(_, (measurement, _))| measurement.threads());
        let mut options = options.series.clone();
        if options.labels.len() == runs.len() {
            options.labels = vec_of(runs.iter().map(|run| options.labels[run.0].clone()));
        }
        if options.work.len() == runs.len() {
            options.work = vec_of(runs.iter().map(|run| options.work[run.0]));
        }
        let (mut measurements, mut phases) = (Vec::new(), Vec::new());
        let (mut outline, mut replayer) = (None, None);
        for (_, (measurement, extras)) in runs {
            measurements.push(measurement);
            outline = None;
            if let Some(extras) = extras {
                phases.extend(extras.phases.map(|it| (measurements.len() - 1, it)));
                (outline, replayer) = (extras.outline, extras.replayer);
            }
        }
        let runs = Self {
            options: options.decided(&measurements)?,
            measurements,
            outline,
        };
        Ok((runs, Traces { phases, replayer }))
    }

    /// Why there is no outline.
    pub fn no_outline(&self) -> &'static str {
        match self.largest().input().traces.is_empty() {
            true => no_trace(self.largest().reducer()),
            false => NOT_ASKED,
        }
    }

    pub fn largest(&self) -> &Measurement {
        &self.measurements[self.measurements.len() - 1]
    }
}

/// A run, with the extras of its first trace.
fn open(
    loader: &Loader,
    path: &Path,
    is_sole: bool,
    options: &AuditOptions,
) -> Result<(Measurement, Option<Extras>)> {
    let (first, found) = (
        Input::find(path)?.traces.into_iter().next(),
        Mutex::new(None),
    );
    let mut loader = loader.clone();
    loader.root_causes |= options.only.is_none();
    let mut parts = StudyParts::default();
    parts.bursts = options.covers(Topic::Phases);
    parts.recording = is_sole && options.covers(Topic::Network);
    let has_outline = options.covers(Topic::Timeline) || options.covers(Topic::Network);
    let merged = loader.merge_with(&[path], &|loader, path| {
        let mut extras = Extras::default();
        let (profile, bursts) = if Some(path) != first.as_deref() {
            return loader.analyze(path);
        } else if has_outline {
            let study = loader.read_trace(path, |trace, options| study(trace, options, parts))?;
            let profile = Loader::profile_of(study.analysis, path);
            extras.outline = Some(Outline {
                measurement: Measurement::from_profile(profile.clone())?,
                overview: study.overview,
            });
            extras.replayer = study.recording.map(|recording| {
                let recording = recording.map_err(|error| Error::from(error).at(path))?;
                Replayer::new(recording, path, None)
            });
            (profile, study.bursts)
        } else {
            (loader.analyze(path)?, None)
        };
        let (loader, file, defaults) = (loader.clone(), path.to_owned(), PhaseOptions::default());
        let cluster = move || {
            let clustering = match bursts {
                Some(bursts) => Clustering::new(&file, bursts, &defaults, &loader),
                None => loader.cluster_with(&file, &defaults, true),
            };
            Phased::of(clustering.map_err(|it| it.at(file))?, &loader)
        };
        extras.phases = parts.bursts.then(|| -> Clusters {
            if is_sole {
                return Box::new(cluster);
            }
            let found = cluster();
            Box::new(|| found)
        });
        *found.lock().unwrap_or_else(PoisonError::into_inner) = Some(extras);
        Ok(profile)
    })?;
    let extras = found.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok((merged, extras))
}
