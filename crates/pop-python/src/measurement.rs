//! Measurements, and what is asked of one or of several.

use std::ffi::OsString;
use std::path::PathBuf;

use pop_metrics::input::Input;
use pop_metrics::{
    FindingOptions, Findings, Lcpi, LcpiOptions, Loader, ProcessTimes, RunTimes, Series,
    ThreadTimes, WarningKind, units,
};
use pyo3::prelude::*;

use crate::error::Result;
use crate::options::{self, LoadArguments, QueryArguments, SeriesArguments, parse};
use crate::profile::Profile;
use crate::shown::{show, show_series, to_json, warnings_of};
use crate::work::{self, run};

#[pyclass(frozen, module = "pop_metrics._native")]
pub(crate) struct Measurement {
    pub run: pop_metrics::Measurement,
    /// What it was loaded with, so that a replay reads its trace in the same way.
    loader: Loader,
}

/// The timers of one rank.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Timers {
    /// For each thread: elapsed, useful, instructions and cycles.
    threads: Vec<(f64, f64, Option<u64>, Option<u64>)>,
    /// The total, and the waiting.
    mpi: Option<(f64, Option<f64>)>,
    /// In parallel regions, and useful outside them.
    parallel_regions: Option<(f64, f64)>,
    offload: Option<f64>,
}

impl Timers {
    fn times(&self) -> ProcessTimes {
        let mut times = ProcessTimes::new(self.threads.iter().map(|given| {
            let mut thread = ThreadTimes::new(given.0, given.1);
            (thread.counters.instructions, thread.counters.cycles) = (given.2, given.3);
            thread
        }));
        if let Some((total, waiting)) = self.mpi {
            times = times.with_mpi(total, waiting);
        }
        if let Some((inside, serial_useful)) = self.parallel_regions {
            times = times.with_parallel_regions(inside, serial_useful);
        }
        times.offload = self.offload;
        times
    }
}

impl Measurement {
    fn without_trace(run: pop_metrics::Measurement) -> Result<Self> {
        let loader = work::loader();
        Ok(Self { run, loader })
    }
}

#[pymethods]
impl Measurement {
    #[new]
    fn new(py: Python<'_>, paths: Vec<PathBuf>, load: LoadArguments) -> PyResult<Self> {
        run(py, || {
            let loader = load.loader()?;
            let run = loader.merge(&paths)?;
            Ok(Self { run, loader })
        })
    }

    #[staticmethod]
    fn from_profile(py: Python<'_>, profile: &Profile) -> PyResult<Self> {
        let profile = profile.0.clone();
        run(py, || {
            Self::without_trace(pop_metrics::Measurement::from_profile(profile)?)
        })
    }

    #[staticmethod]
    fn from_times(py: Python<'_>, name: &str, ranks: Vec<Timers>) -> PyResult<Self> {
        let times = RunTimes::new(ranks.iter().map(Timers::times));
        run(py, || {
            Self::without_trace(pop_metrics::Measurement::from_times(name, times)?)
        })
    }

    #[getter]
    fn processes(&self) -> usize {
        self.run.processes()
    }

    #[getter]
    fn threads(&self) -> usize {
        self.run.threads()
    }

    #[getter]
    fn profile(&self) -> Profile {
        Profile(self.run.profile().clone())
    }

    fn warnings(&self) -> PyResult<String> {
        Ok(crate::wording::WORDING.during(|| to_json(self.run.warnings()))?)
    }

    fn regions(&self, py: Python<'_>, query: QueryArguments, threshold: &str) -> PyResult<String> {
        run(py, || {
            let threshold = parse("threshold", threshold, units::share)?;
            let regions = self.run.regions(&query.query()?, threshold)?;
            show(
                &regions,
                &pop_report::regions(&regions),
                &regions.run.warnings,
            )
        })
    }

    fn check(&self, py: Python<'_>) -> PyResult<String> {
        run(py, || {
            let check = self.run.check()?;
            show(&check, &pop_report::check(&check), &[])
        })
    }

    fn lcpi(
        &self,
        py: Python<'_>,
        query: QueryArguments,
        threshold: &str,
        top: usize,
        baseline: Option<&Self>,
    ) -> PyResult<String> {
        run(py, || {
            let mut options = LcpiOptions::default();
            (options.focus, options.machine) = (query.focus()?, query.machine()?);
            options.threshold = parse("threshold", threshold, units::share)?;
            options.most = options::most(top);
            options.baseline = baseline.map(|it| it.run.clone());
            let lcpi = Lcpi::new(&self.run, &options)?;
            let of_baseline = lcpi.baseline.iter().flat_map(|it| it.warnings.clone());
            let of_baseline = of_baseline.map(|it| it.about("the baseline"));
            let warnings = Vec::from_iter(of_baseline.chain(lcpi.warnings.clone()));
            show(&lcpi, &pop_report::lcpi(&lcpi), &warnings)
        })
    }
}

/// The traces and the profiles that a path stands for.
#[pyfunction]
pub(crate) fn find(py: Python<'_>, path: PathBuf) -> PyResult<[Vec<OsString>; 2]> {
    let input = work::run_on(py, 1, || Ok(Input::find(path)?))?;
    Ok([input.traces, input.profiles].map(|paths| paths.into_iter().map(Into::into).collect()))
}

fn measurements(runs: &[Py<Measurement>]) -> Vec<pop_metrics::Measurement> {
    runs.iter().map(|it| it.get().run.clone()).collect()
}

#[pyfunction]
pub(crate) fn series(
    py: Python<'_>,
    runs: Vec<Py<Measurement>>,
    query: QueryArguments,
    relation: SeriesArguments,
    with_findings: bool,
) -> PyResult<String> {
    run(py, || {
        let new = if with_findings {
            Series::with_findings
        } else {
            Series::new
        };
        show_series(&new(
            &measurements(&runs),
            &query.query()?,
            &relation.options()?,
        )?)
    })
}

#[pyfunction]
pub(crate) fn findings(
    py: Python<'_>,
    runs: Vec<Py<Measurement>>,
    query: QueryArguments,
    relation: SeriesArguments,
    top: usize,
) -> PyResult<String> {
    run(py, || {
        let (all, mut query, relation) = (measurements(&runs), query.query()?, relation.options()?);
        let mut options = FindingOptions::default();
        options.most = options::most(top);
        let mut findings = Findings::new(&all, &query, &relation, &options)?;
        let largest =
            (runs.iter().map(Py::get)).find(|it| it.run.name() == findings.largest().input);
        let prediction = largest.map_or(Ok(()), |it| findings.predict(&all, &it.loader));

        query.focus.skip_init = true;
        let mut warnings = warnings_of(&Series::new(&all, &query, &relation)?);
        let failure = prediction
            .err()
            .map(|it| it.to_message().about("no gains are predicted"));
        warnings.extend(failure.map(|it| WarningKind::Trace.caution(it)));
        show(&findings, &pop_report::findings(&findings), &warnings)
    })
}
