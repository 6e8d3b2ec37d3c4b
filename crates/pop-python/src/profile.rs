//! Profiles as arrays, and arrays as profiles.

use std::path::PathBuf;

use cube_io::{
    Cnode, CnodeId, DataType, Format, Metric, MetricId, MetricKind, ProfileBuilder, Region,
    RemapOptions, Sample, Scope, WriteOptions,
};
use numpy::{Element, PyArray2, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pop_metrics::inspect::{self, Dump};
use pyo3::prelude::*;
use serde_json::json;

use crate::error::Failure;
use crate::frame::{self, Columns};
use crate::options::QueryArguments;
use crate::shown::to_json;
use crate::wording::WORDING;
use crate::work::{self, run};

#[pyclass(frozen, module = "pop_metrics._native")]
pub(crate) struct Profile(pub cube_io::Profile);

/// The call tree and the system of a new profile.
#[derive(FromPyObject)]
enum Shape {
    Like(Py<Profile>),
    /// Each call path's name and the row of its caller, and the number of threads of each rank.
    Given(Vec<(String, Option<u32>)>, Vec<u32>),
}

#[derive(FromPyObject)]
enum Values<'py> {
    Reals(PyReadonlyArray2<'py, f64>),
    Counts(PyReadonlyArray2<'py, u64>),
    Differences(PyReadonlyArray2<'py, i64>),
}

impl Shape {
    fn builder(self) -> ProfileBuilder {
        let (call_paths, ranks) = match self {
            Self::Given(call_paths, ranks) => (call_paths, ranks),
            Self::Like(other) => {
                let mut definitions = other.get().0.definitions().clone();
                definitions.metrics.clear();
                return ProfileBuilder::from_definitions(definitions);
            }
        };
        let (mut builder, mut regions) = (ProfileBuilder::new(), std::collections::HashMap::new());
        for (name, parent) in &call_paths {
            // Without a paradigm, a region is classified by its name.
            let new = || builder.add_region(Region::new(name, "unknown", "unknown"));
            let region = *regions.entry(name).or_insert_with(new);
            builder.add_cnode(Cnode::new(region, parent.map(CnodeId)));
        }
        for (rank, threads) in (0..).zip(ranks) {
            builder.add_process(rank, threads);
        }
        builder
    }
}

fn set_rows<T: Element + Sample>(
    builder: &mut ProfileBuilder,
    metric: MetricId,
    values: &PyReadonlyArray2<'_, T>,
) {
    for (cnode, row) in (0..).map(CnodeId).zip(values.as_array().rows()) {
        builder.set_row(metric, cnode, row.to_vec());
    }
}

#[pymethods]
impl Profile {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        run(py, || Ok(Self(work::loader().open_cube(path)?)))
    }

    /// `metrics` are names, units and values.
    #[staticmethod]
    fn from_arrays(
        metrics: Vec<(String, String, Values<'_>)>,
        shape: Shape,
        inclusive: bool,
    ) -> PyResult<Self> {
        let mut builder = shape.builder();
        let wanted = [
            builder.definitions().cnodes.len(),
            builder.definitions().locations.len(),
        ];
        let kind = if inclusive {
            MetricKind::Inclusive
        } else {
            MetricKind::Exclusive
        };
        for (name, unit, values) in metrics {
            let (data_type, given) = match &values {
                Values::Reals(it) => (DataType::Double, it.shape()),
                Values::Counts(it) => (DataType::Uint64, it.shape()),
                Values::Differences(it) => (DataType::Int64, it.shape()),
            };
            if given != wanted {
                let [rows, columns] = wanted;
                let cause = format!(
                    "{name} has the shape {given:?}, and there are {rows} call paths and {columns} locations"
                );
                return Err(Failure::bad_query(cause).into());
            }
            let metric = builder.add_metric(Metric::new(name, data_type, unit).with_kind(kind));
            match &values {
                Values::Reals(it) => set_rows(&mut builder, metric, it),
                Values::Counts(it) => set_rows(&mut builder, metric, it),
                Values::Differences(it) => set_rows(&mut builder, metric, it),
            }
        }
        Ok(Self(
            builder
                .build()
                .map_err(Failure::from)?
                .with_progress(&work::progress()),
        ))
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    fn warnings(&self) -> PyResult<String> {
        Ok(WORDING.during(|| to_json(self.0.warnings()))?)
    }

    fn metrics(&self) -> String {
        let definitions = self.0.definitions();
        let describe = |it: &Metric| {
            json!({
                "name": it.name,
                "display_name": it.display_name,
                "unit": it.unit,
                "kind": it.kind,
                "type": it.data_type.to_string().to_lowercase(),
                "parent": it.parent.map(|id| &definitions[id].name),
                "description": it.description,
            })
        };
        serde_json::Value::from_iter(definitions.metrics.iter().map(describe)).to_string()
    }

    fn remap(&self, py: Python<'_>) -> PyResult<Self> {
        run(py, || {
            Ok(Self(self.0.sum_tuples()?.remap(&RemapOptions::default())?))
        })
    }

    /// `inputs` are the files that it must not replace. Returns warnings of what the format loses.
    fn save(
        &self,
        py: Python<'_>,
        path: PathBuf,
        compress: bool,
        inputs: Vec<PathBuf>,
    ) -> PyResult<String> {
        run(py, || {
            pop_cli::check_output(&path, &inputs).map_err(Failure::io)?;
            let Some(format) = Format::from_extension(&path) else {
                let cause = "a profile's name ends in .cubex, .cube or .cube.gz";
                return Err(Failure::bad_query(cause).at(&path));
            };
            let mut options = WriteOptions::default();
            (options.compress, options.progress) = (compress, work::progress());
            self.0.write_with(&path, &options)?;
            let losses = (format != Format::Cubex).then(|| self.0.cube3_losses());
            to_json(&losses.unwrap_or_default())
        })
    }
}

#[pyclass(frozen, module = "pop_metrics._native")]
pub(crate) struct Selection(inspect::Selection);

fn scope(inclusive: bool) -> Scope {
    if inclusive {
        Scope::Inclusive
    } else {
        Scope::Exclusive
    }
}

/// NumPy allocates, since it asks for huge pages and raises `MemoryError` where Rust would abort.
fn zeros<T: Element>(py: Python<'_>, shape: (usize, usize)) -> PyResult<Bound<'_, PyArray2<T>>> {
    let array = py
        .import("numpy")?
        .call_method1("zeros", (shape, T::get_dtype(py)))?;
    Ok(array.cast_into()?)
}

#[pymethods]
impl Selection {
    #[new]
    fn new(py: Python<'_>, profile: &Profile, focus: QueryArguments) -> PyResult<Self> {
        run(py, || {
            Ok(Self(inspect::Selection::new(&profile.0, &focus.focus()?)?))
        })
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        (
            self.0.profile().definitions().cnodes.len(),
            self.0.columns().len(),
        )
    }

    fn callpaths(&self, py: Python<'_>) -> PyResult<String> {
        work::run_on(py, 1, || to_json(&self.0.call_paths()?))
    }

    fn locations(&self, py: Python<'_>) -> PyResult<String> {
        work::run_on(py, 1, || to_json(&self.0.locations()))
    }

    fn values<'py>(
        &self,
        py: Python<'py>,
        metric: &str,
        inclusive: bool,
        rows: Option<Vec<u32>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let threads = rows.as_ref().map_or(u64::MAX, |it| it.len().max(1) as u64);
        let rows = rows.map(|it| it.into_iter().map(CnodeId).collect());
        let matrix = work::run_on(py, threads, || Ok(self.0.matrix(metric, rows)?))?;
        if matrix.data_type().is_integer() {
            let array = zeros(py, matrix.shape())?;
            let mut counts = array.readwrite();
            let counts = counts.as_slice_mut()?;
            if work::run_on(py, threads, || {
                Ok(matrix.read_counts(scope(inclusive), counts)?)
            })? {
                return Ok(array.into_any());
            }
        }
        let array = zeros(py, matrix.shape())?;
        let mut reals = array.readwrite();
        let reals = reals.as_slice_mut()?;
        work::run_on(py, threads, || {
            Ok(matrix.read_reals(scope(inclusive), reals)?)
        })?;
        Ok(array.into_any())
    }

    fn dump<'py>(
        &self,
        py: Python<'py>,
        metrics: Vec<String>,
        inclusive: bool,
        zeros: bool,
    ) -> PyResult<(Columns<'py>, String)> {
        frame::columns(py, &|| {
            let mut dump = Dump::new(self.0.whole(), &metrics, self.0.focus())?;
            (dump.scope, dump.zeros) = (scope(inclusive), zeros);
            Ok(dump.to_frame()?)
        })
    }
}
