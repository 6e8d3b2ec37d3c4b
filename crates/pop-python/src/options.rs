//! The libraries' options from the dictionaries of `_options.py`. Quantities come as the texts that
//! the command line takes, so both accept and refuse the same.

use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use pop_metrics::{Focus, Loader, Machine, Query, SeriesOptions, units};
use pyo3::prelude::*;

use crate::error::{Failure, Result};
use crate::measurement::Measurement;
use crate::work;

/// Reads an argument, and names it if that fails.
pub(crate) fn parse<T>(
    name: &str,
    text: &str,
    read: impl FnOnce(&str) -> pop_metrics::Result<T>,
) -> Result<T> {
    read(text).map_err(|error| Failure::from(error).of_argument(name, text))
}

/// The bytes of a size such as `4G`.
#[pyfunction]
pub(crate) fn memory(text: &str) -> PyResult<u64> {
    Ok(parse("memory", text, units::memory)?)
}

/// As for `--top`, 0 stands for all.
pub(crate) fn most(top: usize) -> usize {
    if top == 0 { usize::MAX } else { top }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct LoadArguments {
    window: Option<String>,
    markers: bool,
    pub partial: bool,
    time_correct: bool,
    root_causes: bool,
    ideal: Option<String>,
}

impl LoadArguments {
    pub fn window(&self) -> Result<Option<Range<f64>>> {
        (self
            .window
            .as_ref()
            .map(|it| parse("window", it, units::window)))
        .transpose()
    }

    pub fn loader(&self) -> Result<Loader> {
        let mut loader = work::loader();
        (loader.window, loader.measurement_on_only) = (self.window()?, self.markers);
        (loader.partial, loader.time_correct) = (self.partial, self.time_correct);
        loader.root_causes = self.root_causes;
        loader.ideal = self.ideal.as_deref().map(str::parse).transpose()?;
        Ok(loader)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct QueryArguments {
    region: Vec<String>,
    exclude: Vec<String>,
    skip_init: bool,
    ranks: Vec<String>,
    model: Option<String>,
    ideal: Option<String>,
    machine: Option<PathBuf>,
}

impl QueryArguments {
    pub fn ranks(&self) -> Result<Vec<RangeInclusive<u32>>> {
        (self.ranks.iter().map(|it| parse("ranks", it, units::ranks))).collect()
    }

    pub fn focus(&self) -> Result<Focus> {
        let mut focus = Focus::default();
        (focus.regions, focus.excluded) = (self.region.clone(), self.exclude.clone());
        focus.skip_init = self.skip_init;
        let widen = |it: RangeInclusive<u32>| u64::from(*it.start())..=u64::from(*it.end());
        focus.ranks = self.ranks()?.into_iter().map(widen).collect();
        Ok(focus)
    }

    pub fn machine(&self) -> Result<Machine> {
        Ok((self.machine.as_ref()).map_or_else(|| Ok(Machine::default()), Machine::open)?)
    }

    pub fn query(&self) -> Result<Query> {
        let mut query = (Query::default().focus(self.focus()?)).machine(&self.machine()?);
        query.model = self.model.as_deref().map(str::parse).transpose()?;
        query.ideal = self.ideal.as_deref().map(str::parse).transpose()?;
        Ok(query)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct SeriesArguments {
    scaling: Option<String>,
    work: Vec<f64>,
    reference: Option<String>,
    per: Option<String>,
    per_run: bool,
    labels: Vec<String>,
    project: Vec<usize>,
    baseline: Option<Py<Measurement>>,
}

impl SeriesArguments {
    pub fn options(&self) -> Result<SeriesOptions> {
        let mut options = SeriesOptions::default();
        options.scaling = self.scaling.as_deref().map(str::parse).transpose()?;
        (options.work, options.labels) = (self.work.clone(), self.labels.clone());
        (options.per, options.per_run) = (self.per.clone(), self.per_run);
        options.reference.clone_from(&self.reference);
        options.project.clone_from(&self.project);
        options.baseline = self.baseline.as_ref().map(|it| it.get().run.clone());
        Ok(options)
    }
}
