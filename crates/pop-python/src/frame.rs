//! Long tables as NumPy arrays, which take over the libraries' vectors.

use numpy::{Element, IntoPyArray};
use pop_metrics::inspect::{Frame, FrameColumn};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::error::Result;
use crate::shown::to_json;
use crate::work::run;

/// Arrays by name. A column of texts is a pair: an array of codes, and the list that they index.
pub(crate) type Columns<'py> = Vec<(String, Bound<'py, PyAny>)>;

pub(crate) fn array<T: Element>(py: Python<'_>, values: Vec<T>) -> Bound<'_, PyAny> {
    values.into_pyarray(py).into_any()
}

/// The columns of the frame that `make` gives, and its warnings as JSON.
pub(crate) fn columns<'py>(
    py: Python<'py>,
    make: &(dyn Fn() -> Result<Frame> + Sync),
) -> PyResult<(Columns<'py>, String)> {
    let (warnings, frame) = run(py, || {
        make().and_then(|it| Ok((to_json(&it.warnings)?, it)))
    })?;
    let convert = |(name, column)| {
        let column = match column {
            FrameColumn::Integers(values) => array(py, values),
            FrameColumn::Reals(values) => array(py, values),
            FrameColumn::Flags(values) => array(py, values),
            FrameColumn::Names(it) => (array(py, it.codes), it.names).into_bound_py_any(py)?,
        };
        Ok((name, column))
    };
    let columns = frame.columns.into_iter().map(convert);
    Ok((columns.collect::<PyResult<_>>()?, warnings))
}
