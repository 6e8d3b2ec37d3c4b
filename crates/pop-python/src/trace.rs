//! A trace's events, calls and messages.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use pop_metrics::input::Input;
use pop_trace::columns::{EventBatches, EventOptions};
use pyo3::prelude::*;

use crate::frame::{self, Columns, array};
use crate::options::{LoadArguments, QueryArguments};
use crate::shown::to_json;
use crate::work::{self, run};

/// A batch takes milliseconds, and only a Paraver trace's has work for several threads.
const BATCH_THREADS: u64 = 4;

#[pyclass(frozen, module = "pop_metrics._native")]
pub(crate) struct Trace(Arc<pop_trace::Trace>);

#[pymethods]
impl Trace {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        run(py, || {
            let trace = pop_trace::Trace::open_with(Input::only_trace(path)?, &work::progress())?;
            Ok(Self(Arc::new(trace)))
        })
    }

    #[getter]
    fn ticks_per_second(&self) -> u64 {
        self.0.ticks_per_second()
    }

    fn locations(&self, py: Python<'_>) -> PyResult<String> {
        work::run_on(py, 1, || to_json(&Vec::from_iter(self.0.locations())))
    }

    fn events(
        &self,
        py: Python<'_>,
        load: LoadArguments,
        focus: QueryArguments,
        counters: bool,
        batch_size: usize,
    ) -> PyResult<Batches> {
        run(py, || {
            let mut options = EventOptions::default();
            (options.window, options.ranks) = (load.window()?, focus.ranks()?);
            (options.partial, options.progress) = (load.partial, work::progress());
            (options.counters, options.batch_size) = (counters, batch_size);
            let reading = Reading::try_new(self.0.clone(), |trace| trace.events(&options))?;
            Ok(Batches {
                reading: Mutex::new(reading),
                regions_told: 0,
            })
        })
    }

    fn calls<'py>(
        &self,
        py: Python<'py>,
        load: LoadArguments,
        focus: QueryArguments,
    ) -> PyResult<(Columns<'py>, String)> {
        frame::columns(py, &|| {
            Ok(load.loader()?.calls(self.0.path(), &focus.focus()?)?)
        })
    }

    fn messages<'py>(
        &self,
        py: Python<'py>,
        load: LoadArguments,
        focus: QueryArguments,
    ) -> PyResult<(Columns<'py>, String)> {
        frame::columns(py, &|| {
            Ok(load.loader()?.messages(self.0.path(), &focus.focus()?)?)
        })
    }
}

self_cell::self_cell! {
    struct Reading {
        owner: Arc<pop_trace::Trace>,
        #[not_covariant]
        dependent: EventBatches,
    }
}

#[pyclass(module = "pop_metrics._native")]
pub(crate) struct Batches {
    /// Never locked: a class must be `Sync`, and Python lends it to one caller at a time.
    reading: Mutex<Reading>,
    regions_told: usize,
}

#[pymethods]
impl Batches {
    /// The next batch, which is empty at the end, and the regions and warnings that are new.
    fn next<'py>(&mut self, py: Python<'py>) -> PyResult<(Columns<'py>, Vec<String>, String)> {
        let reading = self
            .reading
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        let told = self.regions_told;
        let (batch, regions, warnings) = work::run_on(py, BATCH_THREADS, || {
            reading.with_dependent_mut(|_, batches| {
                let batch = batches.next().transpose()?.unwrap_or_default();
                let warnings = to_json(&batches.take_warnings())?;
                Ok((batch, batches.regions()[told..].to_vec(), warnings))
            })
        })?;
        self.regions_told += regions.len();
        let fixed = [
            ("time", array(py, batch.time)),
            ("seconds", array(py, batch.seconds)),
            ("location", array(py, batch.location)),
            ("rank", array(py, batch.rank)),
            ("thread", array(py, batch.thread)),
            ("kind", array(py, batch.kind)),
            ("region", array(py, batch.region)),
            ("peer", array(py, batch.peer)),
            ("tag", array(py, batch.tag)),
            ("bytes", array(py, batch.bytes)),
        ];
        let fixed = fixed
            .into_iter()
            .map(|(name, column)| (name.into(), column));
        let counters = (batch.counters.into_iter()).map(|(name, values)| (name, array(py, values)));
        Ok((fixed.chain(counters).collect(), regions, warnings))
    }
}
