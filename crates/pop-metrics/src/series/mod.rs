//! Several runs side by side: scaling studies, and one version of a code against another.

mod baseline;
mod decision;
mod evidence;
mod iterations;
pub(crate) mod main_phase;
mod projection;
mod reference;
mod scaling;
mod work;

use compile_once::{Order, vec_of};
use cube_io::{Message, Remedy, message};
use serde::Serialize;

pub(crate) use decision::Decision;
pub use projection::{Curve, Projection, ProjectionFit};
pub use scaling::Scaling;

use crate::SCHEMA;
use crate::assessment::Assessment;
use crate::error::{ErrorKind, Result};
use crate::measurement::{Measurement, labels};
use crate::model::{Key, Model};
use crate::parallel::try_map;
use crate::query::Query;
use crate::warning::{Warning, WarningKind};

/// The metrics of one or more runs, ordered by their number of threads.
///
/// It serialises as the output of `pop-cli metrics --format json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Series {
    /// The version of the serialised form.
    pub schema: u32,
    /// The model of every run.
    pub model: Model,
    /// Whether the work is taken to be fixed or to grow with the threads.
    pub scaling: Scaling,
    /// That decision and its evidence in a sentence or two, if there are several runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scaling_reason: Option<Message>,
    /// Each run's work as a multiple of the reference's, if that is known.
    pub work: Vec<Option<f64>>,
    /// Each run's threads as a multiple of the reference's, with those outside the focus.
    pub ideal_speedups: Vec<f64>,
    /// The position in `runs` of the run that the scalings are relative to.
    pub reference: usize,
    /// The runs. With more than one, each has the scaling metrics too.
    pub runs: Vec<Assessment>,
    /// The version that each run is compared with, in [`Assessment::comparison`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Assessment>,
    /// The part of the runs that their findings are about, from [`Self::with_findings`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings_focus: Option<String>,
    /// What the runs suggest for each of [`SeriesOptions::project`], in rising order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub projections: Vec<Projection>,
    /// How those were made, and how well that predicts the largest run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub projection_fit: Option<ProjectionFit>,
}

/// How runs are related to each other.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SeriesOptions {
    /// Strong or weak. Without it, the work of the runs' main phase decides.
    pub scaling: Option<Scaling>,
    /// Each run's problem size in any unit, in the order of the measurements, instead of `scaling`.
    pub work: Vec<f64>,
    /// The input, name or layout (`4x2`) of the reference run. Without it, the smallest.
    pub reference: Option<String>,
    /// A region that is entered once per iteration. The scalings then compare one iteration.
    /// Without it they do so where the main loop is seen to run more often in some runs.
    pub per: Option<String>,
    /// Whether to compare whole runs even so, as for the time to a solution.
    pub per_run: bool,
    /// Names for the runs' labels, in the order of the measurements.
    pub labels: Vec<String>,
    /// Another version of the code, to compare each run with.
    pub baseline: Option<Measurement>,
    /// Numbers of threads, beyond the largest run's, for [`Series::projections`]. That takes runs on
    /// four different numbers of threads.
    pub project: Vec<usize>,
    pub(crate) decision: Option<Decision>,
}

impl SeriesOptions {
    /// These options with the decision on scaling, for several series of the same measurements.
    pub(crate) fn decided(&self, measurements: &[Measurement]) -> Result<Self> {
        Ok(Self {
            decision: Some(self.decision(measurements)?),
            ..self.clone()
        })
    }

    pub(crate) fn decision(&self, measurements: &[Measurement]) -> Result<Decision> {
        let made = self.decision.clone();
        made.map_or_else(|| Decision::new(measurements, self), Ok)
    }
}

impl Series {
    /// Each warning of its runs and its baseline once, with the labels of those that it concerns.
    pub fn warnings(&self) -> Vec<(&Warning, Vec<&str>)> {
        let mut all: Vec<(&Warning, Vec<&str>)> = Vec::new();
        for run in self.baseline.iter().chain(&self.runs) {
            for warning in &run.warnings {
                match all.iter_mut().find(|it| it.0.message == warning.message) {
                    Some((_, labels)) => labels.push(&run.label),
                    None => all.push((warning, vec![&run.label])),
                }
            }
        }
        all
    }

    /// Assesses each run and relates it to the reference.
    ///
    /// # Errors
    ///
    /// If there is no run, a run cannot be assessed, `options` names what does not exist, or the runs
    /// allow no projection that it asks for.
    pub fn new(
        measurements: &[Measurement],
        query: &Query,
        options: &SeriesOptions,
    ) -> Result<Self> {
        let all = measurements.iter().chain(&options.baseline);
        let processes = all.clone().map(Measurement::processes).sum();
        let threads = all.clone().map(Measurement::threads).sum();
        let default = Model::default_for(
            processes,
            threads,
            all.clone().any(Measurement::has_devices),
        );
        let model = query.model.unwrap_or(default);
        let query = query.clone().model(model);

        let names = labels::names(measurements, &options.labels)?;
        let mut runs = try_map(measurements, |run| run.assess(&query))?;
        let layouts = vec_of(runs.iter().map(|run| run.label.clone()));
        let distinct = labels::with_names(&layouts, &names, !options.labels.is_empty());
        for (run, label) in runs.iter_mut().zip(distinct) {
            run.label = label;
        }

        let mut order: Vec<usize> = (0..runs.len()).collect();
        order.order_by_key(|&run| runs[run].threads);
        let smallest = (0..runs.len())
            .min_by_key(|&run| measurements[run].threads())
            .ok_or_else(|| ErrorKind::BadQuery.because("a series needs a run"))?;
        let reference = match &options.reference {
            Some(wanted) => reference::find(wanted, measurements, &runs, &names)?,
            None => smallest,
        };
        let decision = options.decision(measurements)?;
        if decision.iterations.is_none() {
            iterations::compare(measurements, &query.focus, reference, &mut runs)?;
        }
        if decision.scaling == Scaling::Versions && options.baseline.is_none() {
            baseline::compare_versions(reference, measurements, &query, &mut runs)?;
        }
        let work =
            scaling::add_metrics(&mut runs, measurements, &query.focus, reference, &decision)?;
        let baseline = options.baseline.as_ref();
        let baseline = baseline
            .map(|old| baseline::compare(old, measurements, &query, &mut runs))
            .transpose()?;
        warn_of_mixed_ideals(&mut runs, baseline.as_ref(), reference);

        runs.order_by_key(|run| run.threads);
        let threads = |run: usize| measurements[run].threads() as f64;
        let ideal_speedups = vec_of(order.iter().map(|&run| threads(run) / threads(reference)));
        let reference = order.iter().position(|&run| run == reference).unwrap_or(0);
        let mut series = Self {
            schema: SCHEMA,
            model,
            scaling: decision.scaling,
            scaling_reason: decision.reason,
            work: vec_of(order.iter().map(|&run| work[run])),
            ideal_speedups,
            reference,
            runs,
            baseline,
            findings_focus: None,
            projections: Vec::new(),
            projection_fit: None,
        };
        series.project(&options.project, measurements, &query)?;
        Ok(series)
    }
}

fn warn_of_mixed_ideals(runs: &mut [Assessment], baseline: Option<&Assessment>, reference: usize) {
    let ideal_of = |run: &Assessment| run.metrics.get(Key::IdealRuntime).map(|_| run.ideal);
    let mut all = baseline.into_iter().chain(&runs[reference..]).chain(&*runs);
    let usual = all.find_map(ideal_of);
    for run in runs {
        if let Some((own, usual)) = ideal_of(run).zip(usual).filter(|(own, usual)| own != usual) {
            run.warnings.push(WarningKind::Series.caution(message!(
                "its ideal runtime comes from `{own}` and another run's from `{usual}`, so their \
                 serialisation and transfer efficiencies do not compare";
                ideal = own.name(), other_ideal = usual.name()
            ).remedy(Remedy::IdealFromWaits)));
        }
    }
}
