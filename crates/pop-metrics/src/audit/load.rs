//! Loading the runs of an audit, with all else that one pass over each trace gives.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use pop_trace::observe::{StudyParts, study};

use super::inside::Phased;
use super::traced::Outline;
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
struct Extras {
    outline: Outline,
    phases: Clusters,
    replayer: Option<Result<Replayer>>,
}

impl Runs {
    pub fn load(
        paths: &[impl AsRef<Path> + Sync],
        loader: &Loader,
        options: &SeriesOptions,
    ) -> Result<(Self, Traces)> {
        if paths.is_empty() {
            return Err(ErrorKind::BadQuery.because("an audit needs a run"));
        }
        let loaded = loader.load_each(paths, |loader, path| {
            open(loader, path.as_ref(), paths.len() == 1)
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
        runs.sort_by_key(|(_, (measurement, _))| measurement.threads());
        let mut options = options.clone();
        if options.labels.len() == runs.len() {
            options.labels = runs
                .iter()
                .map(|run| options.labels[run.0].clone())
                .collect();
        }
        if options.work.len() == runs.len() {
            options.work = runs.iter().map(|run| options.work[run.0]).collect();
        }
        let (mut measurements, mut phases) = (Vec::new(), Vec::new());
        let (mut outline, mut replayer) = (None, None);
        for (_, (measurement, extras)) in runs {
            measurements.push(measurement);
            outline = None;
            if let Some(extras) = extras {
                phases.push((measurements.len() - 1, extras.phases));
                (outline, replayer) = (Some(extras.outline), extras.replayer);
            }
        }
        let runs = Self {
            options: options.decided(&measurements)?,
            measurements,
            outline,
        };
        Ok((runs, Traces { phases, replayer }))
    }

    pub fn largest(&self) -> &Measurement {
        &self.measurements[self.measurements.len() - 1]
    }
}

/// A run, with the extras of its first trace.
fn open(loader: &Loader, path: &Path, is_sole: bool) -> Result<(Measurement, Option<Extras>)> {
    let (first, found) = (
        Input::find(path)?.traces.into_iter().next(),
        Mutex::new(None),
    );
    let mut loader = loader.clone();
    loader.root_causes = true;
    let mut parts = StudyParts::default();
    parts.recording = is_sole;
    let merged = loader.merge_with([path], |loader, path| {
        if Some(path) != first.as_deref() {
            return loader.analyze(path);
        }
        let study = loader.read_trace(path, |trace, options| study(trace, options, parts))?;
        let profile = Loader::profile_of(Ok(study.analysis), path)?;
        let (loader, file, defaults) = (loader.clone(), path.to_owned(), PhaseOptions::default());
        let mut phases: Clusters = Box::new(move || {
            let clustering = match study.bursts {
                Some(bursts) => Clustering::new(&file, bursts, &defaults, &loader),
                None => loader.cluster_with(&file, &defaults, true),
            };
            Phased::of(clustering.map_err(|it| it.at(file))?, &loader)
        });
        if !is_sole {
            let found = phases();
            phases = Box::new(|| found);
        }
        let extras = Extras {
            outline: Outline {
                measurement: Measurement::from_profile(profile.clone())?,
                overview: study.overview,
            },
            phases,
            replayer: study.recording.map(|recording| {
                let recording = recording.map_err(|error| Error::from(error).at(path))?;
                Replayer::new(recording, path, None)
            }),
        };
        *found.lock().unwrap_or_else(PoisonError::into_inner) = Some(extras);
        Ok(profile)
    })?;
    let extras = found.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok((merged, extras))
}
