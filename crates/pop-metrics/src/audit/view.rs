//! One focus of one run, as totals by call path and by region.

use compile_once::{SortedMap, descending, vec_of};
use cube_io::{CnodeId, MetricId, RegionClass, RegionId};
use serde::Serialize;

use crate::error::Result;
use crate::measurement::Measurement;
use crate::query::Focus;
use crate::reduce::{Reducer, Team, Term};
use crate::words::{RegionLabel, demangled, distinct_name};

/// A call path is named by this many of its last steps.
const CALLERS: usize = 8;

/// A region, or one call path of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Code {
    /// The region, demangled.
    pub name: String,
    /// For a call path its nearest callers, the outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<String>,
    /// The source file, if known.
    pub file: Option<String>,
    /// The first line, if known.
    pub line: Option<u32>,
}

pub(super) struct View<'a> {
    pub reducer: &'a Reducer,
    pub team: Team,
    pub terms: Vec<Term>,
    /// The columns of all threads of `team`.
    pub threads: Vec<usize>,
}

impl<'a> View<'a> {
    pub fn new(measurement: &'a Measurement, focus: &Focus) -> Result<Self> {
        let reducer = measurement.reducer();
        let team = reducer.team.restricted(&focus.ranks)?;
        Ok(Self {
            reducer,
            terms: reducer.select(focus)?,
            threads: vec_of(team.columns()),
            team,
        })
    }

    pub fn definitions(&self) -> &'a cube_io::Definitions {
        self.reducer.definitions()
    }

    pub fn class(&self, path: usize) -> RegionClass {
        self.reducer.paths[CnodeId(path as u32)].class
    }

    /// Those of these metrics that the profile has.
    pub fn metrics(&self, names: &[&str]) -> Vec<MetricId> {
        let definitions = self.definitions();
        let found = names.iter().filter_map(|it| definitions.find_metric(it));
        vec_of(found.filter(|&id| !definitions[id].is_void()))
    }

    /// Each call path's own value of these metrics, summed over `columns`. It is 0 outside the focus.
    pub fn totals(&self, metrics: &[MetricId], columns: &[usize]) -> Result<Vec<f64>> {
        let mut totals = vec![0.0; self.definitions().cnodes.len()];
        for &metric in metrics {
            let own = self.reducer.own_totals(metric, &self.terms, columns)?;
            (totals.iter_mut().zip(own)).for_each(|(total, own)| *total += own);
        }
        Ok(totals)
    }

    /// Each call path's own time, in which no thread idles.
    pub fn times(&self, columns: &[usize]) -> Result<Vec<f64>> {
        let times = self.totals(&[self.reducer.time()?], columns)?;
        let idle = self.totals(self.reducer.metrics.idle.as_slice(), columns)?;
        Ok(less(times, idle))
    }

    /// Each call path's own useful time on all threads.
    pub fn useful_times(&self) -> Result<Vec<f64>> {
        let management = self.totals(self.reducer.metrics.management.as_slice(), &self.threads)?;
        let times = less(self.times(&self.threads)?, management);
        Ok(self.only(RegionClass::is_useful, times))
    }

    /// Sets the values of all other call paths to zero.
    pub fn only(&self, is_wanted: fn(RegionClass) -> bool, mut values: Vec<f64>) -> Vec<f64> {
        for (path, value) in values.iter_mut().enumerate() {
            if !is_wanted(self.class(path)) {
                *value = 0.0;
            }
        }
        values
    }

    /// Values by call path as values by region. Regions of one name count under the first.
    pub fn by_region(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.definitions().regions.len()];
        for (region, value) in self.regions_of_paths().into_iter().zip(values) {
            sums[region] += value;
        }
        sums
    }

    pub fn regions_of_paths(&self) -> Vec<usize> {
        let definitions = self.definitions();
        let mut first = SortedMap::new();
        let regions = definitions.regions.iter().enumerate();
        let same = vec_of(
            regions.map(|(index, it)| *first.entry((distinct_name(it), &it.file)).or_insert(index)),
        );
        vec_of(definitions.cnodes.iter().map(|it| same[it.region.index()]))
    }

    pub fn region(&self, region: usize) -> Code {
        let label = RegionLabel::of(&self.definitions()[RegionId(region as u32)]);
        Code {
            name: label.readable_name,
            callers: Vec::new(),
            file: label.file,
            line: label.line,
        }
    }

    pub fn path(&self, path: usize) -> Code {
        let definitions = self.definitions();
        let cnode = &definitions.cnodes[path];
        let above = definitions.ancestors(CnodeId(path as u32)).skip(1);
        let names = above.map(|id| demangled(&definitions.region_of(id).name).into_owned());
        let mut callers = vec_of(names.take(CALLERS));
        callers.reverse();
        Code {
            callers,
            ..self.region(cnode.region.index())
        }
    }
}

fn less(values: Vec<f64>, parts: Vec<f64>) -> Vec<f64> {
    let pairs = values.into_iter().zip(parts);
    vec_of(pairs.map(|(value, part)| value - part))
}

/// The places of the largest values, the largest first. A thousandth of that one is too little.
pub(super) fn largest(values: &[f64], most: usize) -> Vec<usize> {
    let least = values.iter().copied().fold(1e-9, f64::max) / 1000.0;
    let places = (0..values.len()).filter(|&it| values[it] > least);
    let mut places = descending(places, |&it| values[it]);
    places.truncate(most);
    places
}

/// A quotient, unless it means nothing.
pub(super) fn ratio(above: f64, below: f64) -> Option<f64> {
    (above >= 0.0 && below > 0.0).then(|| above / below)
}

pub(super) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let add = |(sum, count), value| (sum + value, count + 1.0);
    let (sum, count) = values.into_iter().fold((0.0, 0.0), add);
    ratio(sum, count).unwrap_or(0.0)
}
