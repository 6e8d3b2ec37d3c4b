//! A metric that adds up, by call path and by group of call paths.

use std::str::FromStr;

use compile_once::vec_of;
use cube_io::{Definitions, Metric, MetricId, MetricKind};
use serde::Serialize;

use super::excerpt::{find_metric, kept_groups, locations_of};
use crate::error::{Error, ErrorKind, Result};
use crate::measurement::Measurement;
use crate::query::Focus;
use crate::reduce::{Reducer, Term};

/// How the values of the threads become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Over {
    /// The mean over the ranks of their master threads. Such times add up to the runtime.
    Master,
    /// The mean over all CPU threads.
    Mean,
    /// The sum over all threads and the streams of devices.
    Sum,
}

impl Over {
    /// The name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Master => "master",
            Self::Mean => "mean",
            Self::Sum => "sum",
        }
    }

    /// What was asked for, if `runs` allow it. Else time is a mean, and all other metrics a sum.
    pub(super) fn settled(
        asked: Option<Self>,
        runs: &[&Measurement],
        is_time: bool,
        is_of_code: bool,
    ) -> Self {
        let has_masters = runs.iter().all(|it| !it.reducer().team.is_condensed());
        match asked {
            Some(Self::Master) if !has_masters => Self::Mean,
            None if is_time && !has_masters => Self::Mean,
            None if is_time && is_of_code => Self::Master,
            over => over.unwrap_or(Self::Sum),
        }
    }
}

impl FromStr for Over {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [Self::Master, Self::Mean, Self::Sum];
        crate::words::names::parse("aggregate", name, &all, |it| it.name())
    }
}

/// Whether the metric's value for several call paths or threads is the sum of theirs.
pub(super) fn is_summed(metric: &Metric) -> bool {
    metric.data_type.is_summed_number()
        && metric.kind != MetricKind::Postderived
        && metric.formulas.plus.is_empty()
        && metric.formulas.aggregate.is_empty()
}

/// Whether a metric that post-processing gives rests on what is `stored`. Formulas give 0 for what
/// was never measured, which is not the same as none.
pub(super) fn has_basis(stored: &Definitions, metric: &Metric) -> bool {
    let has_bytes = || stored.metrics.iter().any(|it| it.unit == "bytes");
    stored.find_metric("time").is_some() && (metric.unit != "bytes" || has_bytes())
}

pub(super) struct Values {
    /// The run, post-processed if the metric needs that.
    measurement: Measurement,
    pub metric: MetricId,
    pub terms: Vec<Term>,
    pub columns: Vec<usize>,
    divisor: f64,
}

impl Values {
    pub fn new(run: &Measurement, metric: Option<&str>, focus: &Focus, over: Over) -> Result<Self> {
        let named = |error: Error| error.at(run.name());
        let (derived, metric) = find_metric(run.profile(), metric)?;
        let measurement = derived.map_or_else(|| Ok(run.clone()), Measurement::from_profile)?;
        let reducer = measurement.reducer();
        let about = &reducer.definitions()[metric];
        if !is_summed(about) {
            return Err(named(ErrorKind::BadQuery.because(format!(
                "the values of {:?} do not add up; it can be shown by call path and by thread",
                about.name
            ))));
        }
        let team = reducer.team.restricted(&focus.ranks).map_err(named)?;
        let (columns, divisor) = match over {
            Over::Master => (vec_of(team.masters()), team.processes.len()),
            Over::Mean => (vec_of(team.columns()), team.threads()),
            Over::Sum => {
                let locations = locations_of(&reducer.profile, &kept_groups(reducer, focus)?);
                (vec_of(locations.iter().map(|it| it.index())), 1)
            }
        };
        let mut terms = reducer.select(focus).map_err(named)?;
        // A task's stub takes time from the root above `TASKS`, but no visits.
        terms.retain(|it| it.cnode == it.counts_as || Some(metric) != reducer.metrics.visits);
        Ok(Self {
            measurement,
            metric,
            terms,
            columns,
            divisor: divisor.max(1) as f64,
        })
    }

    /// The same metric of each run, which must have it in one unit.
    pub fn of_each(
        runs: &[&Measurement],
        metric: Option<&str>,
        focus: &Focus,
        over: Over,
    ) -> Result<Vec<Self>> {
        let of_run = |run| Self::new(run, metric, focus, over);
        let all: Vec<Self> = runs.iter().copied().map(of_run).collect::<Result<_>>()?;
        let about = all[0].about();
        if let Some(other) = all.iter().position(|it| it.about().unit != about.unit) {
            let (name, unit, usual) = (&about.name, &all[other].about().unit, &about.unit);
            let cause = format!("its {name:?} is in {unit:?}, and another run's in {usual:?}");
            return Err(ErrorKind::Mismatch.because(cause).at(runs[other].name()));
        }
        Ok(all)
    }

    pub fn reducer(&self) -> &Reducer {
        self.measurement.reducer()
    }

    pub fn definitions(&self) -> &Definitions {
        self.measurement.definitions()
    }

    pub fn about(&self) -> &Metric {
        &self.definitions()[self.metric]
    }

    /// Each call path's own value, which is 0 outside the focus.
    pub fn own(&self) -> Result<Vec<f64>> {
        let totals = (self.reducer()).own_totals(self.metric, &self.terms, &self.columns)?;
        Ok(vec_of(totals.iter().map(|total| total / self.divisor)))
    }

    /// The value of all of the focus.
    pub fn total(&self) -> Result<f64> {
        let sums = self.reducer().sum_by_location(self.metric, &self.terms)?;
        Ok(self.columns.iter().map(|&it| sums[it]).sum::<f64>() / self.divisor)
    }

    /// [`Reducer::by_group`] within the focus.
    pub fn by_group(&self, own: &[f64], group_of: &[usize], groups: usize) -> Vec<Option<Sums>> {
        self.reducer().by_group(&self.terms, own, group_of, groups)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub own: f64,
    pub inclusive: f64,
}

impl Reducer {
    /// The values of each of `groups`, given the own values and the group of each call path. It is
    /// `None` for one without a call path among `terms`. A recursive call counts once.
    pub(super) fn by_group(
        &self,
        terms: &[Term],
        own: &[f64],
        group_of: &[usize],
        groups: usize,
    ) -> Vec<Option<Sums>> {
        let inclusive = self.inclusive(own.to_vec());
        let in_focus = self.flags(terms.iter().map(|it| it.counts_as));
        let mut sums = vec![None; groups];
        let (mut open, mut is_open) = (Vec::<(usize, usize)>::new(), vec![false; groups]);
        for (id, depth) in self.profile.preorder() {
            while let Some((_, left)) = open.pop_if(|it| it.0 >= depth) {
                is_open[left] = false;
            }
            let (path, group) = (id.index(), group_of[id.index()]);
            if in_focus[path] {
                let sum: &mut Sums = sums[group].get_or_insert_default();
                sum.own += own[path];
                if !std::mem::replace(&mut is_open[group], true) {
                    sum.inclusive += inclusive[path];
                    open.push((depth, group));
                }
            }
        }
        sums
    }

    /// Each call path's own value within `terms`, summed over `columns`.
    pub fn own_totals(
        &self,
        metric: MetricId,
        terms: &[Term],
        columns: &[usize],
    ) -> Result<Vec<f64>> {
        let (definitions, scope) = (self.definitions(), self.profile.cheapest_scope(metric));
        // Counts are read as signed, as real counters hold small negative differences.
        let count = |row: &[i64]| columns.iter().map(|&it| row[it] as f64).sum();
        let real = |row: &[f64]| columns.iter().map(|&it| row[it]).sum();
        let stored: Vec<f64> = match definitions[metric].data_type.is_integer() {
            true => self.per_path(metric, scope, count)?,
            false => self.per_path(metric, scope, real)?,
        };
        let mut totals = vec![0.0; stored.len()];
        for term in terms {
            let children = self.profile.children(term.cnode).iter();
            let below = children.filter(|_| scope == cube_io::Scope::Inclusive);
            totals[term.counts_as.index()] +=
                stored[term.cnode.index()] - below.map(|it| stored[it.index()]).sum::<f64>();
        }
        Ok(totals)
    }

    /// Each location's sum over `terms`.
    pub fn sum_by_location(&self, metric: MetricId, terms: &[Term]) -> Result<Vec<f64>> {
        if !self.definitions()[metric].data_type.is_integer() {
            return self.by_column(metric, terms);
        }
        let counts = self.by_column::<i64>(metric, terms)?;
        Ok(vec_of(counts.into_iter().map(|count| count as f64)))
    }
}
