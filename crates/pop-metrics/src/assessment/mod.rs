//! The metrics of one run, with all that is needed to read them rightly.

mod comparison;
mod polling;
mod whole_run;

use serde::Serialize;

pub use comparison::{Comparison, RegionChange};

use crate::check::{of_focus, unknown_paradigms};
use crate::devices;
use crate::error::{ErrorKind, Result};
use crate::finding::{Finding, Losses, Outside, UntimedFinding};
use crate::measurement::{Measurement, Source};
use crate::model::{Key, Metrics, Model, RunTimes};
use crate::query::{Ideal, Query};
use crate::reduce::{Part, Sums, Team, Term};
use crate::resources::{Resources, Selection};
use crate::warning::Warning;

/// The answer to a [`Query`]. It serialises as one run of `pop-cli metrics --format json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Assessment {
    /// The input as it was named.
    pub input: String,
    /// The title of its column: ranks x threads, and in a series a name where that is not unique.
    pub label: String,
    /// The number of processes in the focus.
    pub processes: usize,
    /// The number of CPU threads of all those processes together.
    pub threads: usize,
    /// The model of `metrics`.
    pub model: Model,
    /// How the ideal runtime is found.
    pub ideal: Ideal,
    /// The focus in words, unless it is the whole run.
    pub focus: Option<String>,
    /// The runtime of the focus as a share of the whole run's, if that is known.
    pub focus_share: Option<f64>,
    /// Whether the run was killed, so that only a part of it is described.
    pub partial: bool,
    /// The values.
    #[serde(flatten)]
    pub metrics: Metrics,
    /// The detail behind those of I/O, memory and energy.
    #[serde(flatten)]
    pub resources: Resources,
    /// Every doubt about the measurement and this focus. They serialise as their messages.
    #[serde(serialize_with = "crate::warning::as_messages")]
    pub warnings: Vec<Warning>,
    /// The runs that were merged, if there were several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Source>,
    /// If the times are a mean of runs, the range of their runtimes as a share of the mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime_spread: Option<f64>,
    /// What changed since the baseline of a series, or among versions since the reference.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    /// The losses worth fixing, from [`Series::with_findings`](crate::Series::with_findings).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<Vec<Finding>>,
    /// The findings on which no time can be put.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub untimed_findings: Vec<UntimedFinding>,
    /// How much the part that the findings are about loses, and how much of that they explain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub losses: Option<Losses>,
    /// What that part leaves out, and what is lost there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outside: Option<Outside>,
}

impl Measurement {
    /// Computes the metrics of a part of the run, or of all of it.
    ///
    /// # Errors
    ///
    /// If the focus names what does not exist or holds no time, or the profile cannot be read.
    pub fn assess(&self, query: &Query) -> Result<Assessment> {
        self.assess_unnamed(query)
            .map_err(|error| error.at(self.name()))
    }

    /// The per-thread times from which [`assess`](Self::assess) computes the metrics.
    ///
    /// # Errors
    ///
    /// As for `assess`, and if the profile is condensed.
    pub fn times(&self, query: &Query) -> Result<RunTimes> {
        let (.., times) = self.reduce(query).map_err(|error| error.at(self.name()))?;
        match &times.gaps.single_threads {
            Some(reason) => Err(ErrorKind::Profile.because(reason.as_str()).at(self.name())),
            None => Ok(times),
        }
    }

    pub(crate) fn model_for(&self, query: &Query) -> Model {
        let default = || Model::default_for(self.processes(), self.threads(), self.has_devices());
        query.model.unwrap_or_else(default)
    }

    /// Whether accelerators were recorded, or the calls that drive them.
    pub(crate) fn has_devices(&self) -> bool {
        self.reducer().paths.has_offload_calls || !self.definitions().devices().is_empty()
    }

    pub(crate) fn ideal_for(&self, query: &Query) -> Ideal {
        let default = self.reducer().metrics.default_ideal();
        query.ideal.unwrap_or(default)
    }

    /// The call paths and the threads of a focus, and what they add up to.
    fn reduce(&self, query: &Query) -> Result<(Vec<Term>, Team, Sums, RunTimes)> {
        let (reducer, focus, ideal) = (self.reducer(), &query.focus, self.ideal_for(query));
        reducer.time()?;
        let team = reducer.team.restricted(&focus.ranks)?;
        let terms = reducer.select(focus)?;
        let sums = reducer.sums(&terms, ideal)?;
        let times = reducer.times(&sums, &team, ideal, focus.has_all_paths())?;
        if sums.longest(&team, Part::ALL) < 1e-12 {
            return Err(match focus.is_whole_run() && self.window().is_none() {
                true => ErrorKind::Profile.because("no CPU thread has any time in it"),
                false => ErrorKind::BadQuery.because(format!(
                    "no CPU thread has any time in {}",
                    self.describe(query)
                )),
            });
        }
        Ok((terms, team, sums, times))
    }

    pub(crate) fn describe(&self, query: &Query) -> String {
        let mut focus = query.focus.clone();
        if self.reducer().paths.from_paraver && std::mem::take(&mut focus.skip_init) {
            focus.excluded.push("start-up and shut-down".into());
        }
        match self.window() {
            Some(window) => format!("{focus}, {window}"),
            None => focus.to_string(),
        }
    }

    fn assess_unnamed(&self, query: &Query) -> Result<Assessment> {
        self.progress().report("computing metrics", 0, 0)?;
        let (reduced, warnings) = rayon::join(|| self.reduce(query), || self.check_values());
        let (terms, team, sums, times) = reduced?;
        let model = self.model_for(query);
        let mut metrics = times.unchecked_metrics(model);
        let mut warnings = [self.warnings(), warnings?].concat();
        let (reducer, focus) = (self.reducer(), &query.focus);
        warnings.extend(of_focus(reducer, focus, &sums, &team, &times, &metrics)?);
        warnings.extend(unknown_paradigms(reducer, &team, focus, &sums)?);
        warnings.extend(devices::add_metrics(reducer, &times, focus, &mut metrics)?);
        warnings.extend(self.add_polling(query, &mut metrics)?);
        let selection = Selection {
            reducer,
            query,
            terms: &terms,
            team: &team,
            sums: &sums,
            times: &times,
            sensors: self.sensors(),
            sees_the_end: self.window().is_none() && !self.is_partial(),
        };
        let resources = Resources::of(&selection, model, &mut metrics)?;

        let is_whole_run = query.focus.is_whole_run() && self.window().is_none();
        let runtime = metrics.get(Key::Runtime);
        let whole_runtime = match is_whole_run {
            true => runtime,
            false => self.whole_runtime()?,
        };
        Ok(Assessment {
            input: self.name().into(),
            label: team.layout(),
            processes: team.processes.len(),
            threads: team.threads(),
            model,
            ideal: self.ideal_for(query),
            focus: (!is_whole_run).then(|| self.describe(query)),
            focus_share: runtime.zip(whole_runtime).map(|(own, whole)| own / whole),
            partial: self.is_partial(),
            metrics,
            resources,
            warnings,
            sources: self.sources().to_vec(),
            runtime_spread: Source::spread(self.sources()),
            comparison: None,
            findings: None,
            untimed_findings: Vec::new(),
            losses: None,
            outside: None,
        })
    }
}
