//! Where the time goes, why, and what to try.
//!
//! 1. `survey` reads the times of each call path.
//! 2. `lost_time` splits the loss of the efficiency table into parts, such as load balance.
//! 3. `rules` attribute each part to kinds of finding and to call paths, and find the faults inside
//!    useful time. `severities` sums all that by kind.
//! 4. `describe` words each large sum, from the `evidence` at its `places`.
//! 5. `losses` says how much remains unexplained.
//!
//! `timers` does all that for a run without call paths.

mod describe;
mod evidence;
mod losses;
mod lost_time;
mod outside;
mod places;
#[cfg(feature = "trace")]
mod predict;
mod remedies;
mod roles;
mod rules;
mod severities;
mod survey;
mod timers;
mod what_if;

use compile_once::{Order, descending};
use cube_io::Message;
use serde::Serialize;

use crate::SCHEMA;
use crate::error::{Result, optional};
use crate::finding::{Finding, FindingKind, Losses, Outside, UntimedFinding};
use crate::measurement::Measurement;
use crate::model::Key;
use crate::parallel::try_map;
use crate::query::{Focus, FocusName, Ideal, Query};
use crate::reduce::CONDENSED;
use crate::series::{Decision, Scaling, Series, SeriesOptions};
use lost_time::LostTime;
use rules::scaling::Pair;
use severities::Severities;
use survey::Survey;

/// From this share of the runtime, the measurement's overhead is the only finding.
const DISTORTING: f64 = 0.25;

/// The losses that are worth fixing, for each run of a series.
///
/// ```no_run
/// use pop_metrics::{FindingOptions, Findings, Measurement, Query, SeriesOptions};
///
/// let runs = [Measurement::open("scorep_app_4")?, Measurement::open("scorep_app_64")?];
/// let (series, options) = (SeriesOptions::default(), FindingOptions::default());
/// let findings = Findings::new(&runs, &Query::default(), &series, &options)?;
/// for finding in &findings.largest().findings {
///     println!("{:.1} s: {}", finding.time_at_stake, finding.title);
/// }
/// # Ok::<(), pop_metrics::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// The version of the serialised form.
    pub schema: u32,
    /// The part of the runs that was searched, in words.
    pub focus: String,
    /// How the runs compare, as in [`Series::scaling`].
    pub scaling: Scaling,
    /// That decision and its evidence in a sentence or two, if there are several runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scaling_reason: Option<Message>,
    /// The runs, ordered by their number of threads like [`Series::runs`]. Never empty.
    pub runs: Vec<RunFindings>,
}

/// The findings of one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RunFindings {
    /// The input as it was named.
    pub input: String,
    /// Its label in the series.
    pub label: String,
    /// The runtime of the focus in seconds, if it is known.
    pub runtime: Option<f64>,
    /// That as a share of the whole run's.
    pub focus_share: Option<f64>,
    /// The findings, the largest time at stake first.
    pub findings: Vec<Finding>,
    /// The findings on memory, on which no time can be put.
    pub untimed_findings: Vec<UntimedFinding>,
    /// How much the focus loses, and how much of that the findings explain.
    pub losses: Option<Losses>,
    /// What the focus leaves out, if anything, and what is lost there.
    pub outside: Option<Outside>,
    /// Why the run could not be searched, if so.
    pub unavailable: Option<String>,
}

/// How many findings are wanted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FindingOptions {
    /// The most findings for a run; six by default.
    pub most: usize,
}

impl Default for FindingOptions {
    fn default() -> Self {
        Self { most: 6 }
    }
}

impl Findings {
    /// Searches the regions of `query`, or the [`MainPhase`](crate::MainPhase) if it names none.
    ///
    /// Delay costs ([`Loader::root_causes`](crate::Loader::root_causes)) sharpen the places and
    /// the evidence. They change no time at stake.
    ///
    /// # Errors
    ///
    /// As for [`Series::new`].
    pub fn new(
        measurements: &[Measurement],
        query: &Query,
        series_options: &SeriesOptions,
        options: &FindingOptions,
    ) -> Result<Self> {
        let series_options = SeriesOptions {
            baseline: None,
            project: Vec::new(),
            ..series_options.decided(measurements)?
        };
        let decision = series_options.decision(measurements)?;
        let (query, focus) = narrowed(measurements, query, &decision)?;
        let focus = focus.to_string();
        let (runs, outside) = rayon::join(
            || search_runs(measurements, &query, &series_options, options),
            || Outside::search(measurements, &query, &series_options),
        );
        let mut runs = runs?;
        for (run, outside) in runs.iter_mut().zip(outside?) {
            run.outside = Outside::of(outside, run.focus_share);
        }
        Ok(Self {
            schema: SCHEMA,
            focus,
            scaling: decision.scaling,
            scaling_reason: decision.reason,
            runs,
        })
    }

    /// The run with the most threads.
    ///
    /// # Panics
    ///
    /// If the caller has emptied `runs`.
    pub fn largest(&self) -> &RunFindings {
        &self.runs[self.runs.len() - 1]
    }

    /// The run with the most threads, to be changed.
    ///
    /// # Panics
    ///
    /// If the caller has emptied `runs`.
    pub fn largest_mut(&mut self) -> &mut RunFindings {
        let last = self.runs.len() - 1;
        &mut self.runs[last]
    }
}

impl Series {
    /// Like [`new`](Self::new), and gives each run its [`findings`](crate::Assessment::findings).
    ///
    /// # Errors
    ///
    /// As for [`Findings::new`].
    pub fn with_findings(
        measurements: &[Measurement],
        query: &Query,
        options: &SeriesOptions,
    ) -> Result<Self> {
        let options = &options.decided(measurements)?;
        let (series, found) = rayon::join(
            || Self::new(measurements, query, options),
            || Findings::new(measurements, query, options, &FindingOptions::default()),
        );
        let (mut series, found) = (series?, found?);
        for (run, found) in series.runs.iter_mut().zip(found.runs) {
            run.findings = found.unavailable.is_none().then_some(found.findings);
            run.untimed_findings = found.untimed_findings;
            (run.losses, run.outside) = (found.losses, found.outside);
        }
        series.findings_focus = Some(found.focus);
        Ok(series)
    }
}

/// The findings of each run in the focus of `query`, in the order of the series.
fn search_runs(
    measurements: &[Measurement],
    query: &Query,
    series_options: &SeriesOptions,
    options: &FindingOptions,
) -> Result<Vec<RunFindings>> {
    let mut ordered: Vec<&Measurement> = measurements.iter().collect();
    let teams = |run: &Measurement| run.reducer().team.restricted(&query.focus.ranks);
    ordered.order_by_key(|run| teams(run).map_or(0, |team| team.threads()));
    let surveys = try_map(ordered.iter().copied(), |run| survey(run, query))?;

    let series = match measurements.len() {
        1 => None,
        // Where the focus is all of one run, the rest of the others has nothing to compare with.
        _ if query.focus.is_inverted && surveys.iter().any(Result::is_err) => None,
        _ => Some(Series::new(measurements, query, series_options)?),
    };
    let pair = |position: usize| {
        let series = series.as_ref()?;
        Some(Pair {
            run: &series.runs[position],
            reference: &series.runs[series.reference],
            reference_survey: surveys[series.reference].as_ref().ok()?,
            work: series.work[position],
        })
    };
    let search = |(position, run): (usize, &&Measurement)| {
        let mut found = RunFindings {
            input: run.name().into(),
            label: match &series {
                Some(series) => series.runs[position].label.clone(),
                None => teams(run)?.layout(),
            },
            ..RunFindings::default()
        };
        match &surveys[position] {
            Ok(survey) => (found.search(survey, pair(position), options))
                .map_err(|error| error.at(run.name()))?,
            Err(_) if run.reducer().timers.is_some() && !query.focus.is_inverted => {
                let table = match &series {
                    Some(series) => &series.runs[position],
                    None => &run.assess(query)?,
                };
                found.search_timers(&run.times(query)?, table, options);
            }
            Err(reason) => found.unavailable = Some((*reason).into()),
        }
        Ok(found)
    };
    try_map(ordered.iter().enumerate(), search)
}

/// The query for the main phase, unless it names regions itself, and its focus in words.
pub(crate) fn narrowed(
    measurements: &[Measurement],
    query: &Query,
    decision: &Decision,
) -> Result<(Query, FocusName)> {
    let given = &query.focus;
    if !given.regions.is_empty() && !measurements.is_empty() {
        return Ok((query.clone(), given.name()));
    }
    let phase = decision.main_phase(measurements)?;
    if given.excluded.is_empty() && given.ranks.is_empty() {
        let name = crate::series::main_phase::in_short(&phase.focus);
        return Ok((query.clone().focus(phase.focus), name));
    }
    let narrow = Focus {
        excluded: [&phase.focus.excluded[..], &given.excluded].concat(),
        ranks: given.ranks.clone(),
        ..phase.focus
    };
    // The user may have excluded the main phase itself, or chosen ranks that do not run it.
    let narrow = query.clone().focus(narrow);
    let assess = |run: &Measurement| run.assess(&narrow).map(drop);
    let assessed = measurements.iter().try_for_each(assess);
    let query = match optional(assessed)?.is_some() {
        true => narrow,
        false => query.clone(),
    };
    let words = query.focus.name();
    Ok((query, words))
}

/// The survey of a run, or why there is none.
fn survey<'a>(run: &'a Measurement, query: &Query) -> Result<Result<Survey<'a>, &'static str>> {
    if run.reducer().team.is_condensed() {
        return Ok(Err(CONDENSED));
    } else if run.reducer().timers.is_some() {
        return Ok(Err("timers have no call paths"));
    }
    let judged = run.without_polling(query)?.unwrap_or(run);
    let survey = Survey::new(judged, query).map_err(|error| error.at(run.name()))?;
    Ok(survey.ok_or("there is no time in the focus"))
}

impl RunFindings {
    fn search(
        &mut self,
        survey: &Survey<'_>,
        pair: Option<Pair<'_>>,
        options: &FindingOptions,
    ) -> Result<()> {
        let mut losses = Losses::of(survey);
        let mut lost_time = LostTime::new(survey, losses.lost_to(Key::DeviceOffloadEfficiency));
        let mut severities = Severities::default();
        rules::serial::find(survey, &mut lost_time, &mut severities)?;
        let on_busiest = rules::threads::find(survey, &mut lost_time)?;
        rules::processes::find(survey, on_busiest, &mut lost_time)?;
        losses.busy_devices = rules::devices::find(survey, &mut lost_time, &mut severities)?;
        severities.add_lost(&lost_time);

        rules::overheads::find_files(survey, &mut severities);
        let overhead = rules::overheads::find_measurement(survey, &mut severities)?;
        let scaled = pair.map(|pair| rules::scaling::find(survey, &pair, &mut severities));
        rules::ipc::find(survey, scaled.transpose()?.unwrap_or(1.0), &mut severities)?;
        self.untimed_findings = rules::memory::find(survey, &mut severities)?;

        losses.distorted = overhead >= DISTORTING * survey.runtime;
        let mut faults: Vec<_> = severities.0.into_iter().collect();
        faults.retain(|(kind, loss)| match losses.distorted {
            true => *kind == FindingKind::MeasurementOverhead,
            false => loss.total >= kind.least_share() * survey.runtime && loss.total.is_finite(),
        });
        let faults = descending(faults, |(_, loss)| loss.total);
        for (kind, loss) in faults.into_iter().take(options.most) {
            let factors = losses.stakes(&lost_time.sizes, &loss.by_part);
            let mut finding = describe::finding(survey, &lost_time, kind, loss, factors)?;
            if kind == FindingKind::Transfer && survey.table.ideal != Ideal::Waits {
                finding.predicted_gain = survey.network_time;
            }
            self.findings.push(finding);
        }
        losses.split_by_findings(&self.findings, lost_time.attributed.iter().map(|it| it.1));
        self.focus_share = survey.table.focus_share;
        (self.runtime, self.losses) = (Some(survey.runtime), Some(losses));
        Ok(())
    }
}
