//! Every failure as a `pop_metrics.Error`.

use std::any::Any;
use std::path::{Path, PathBuf};

use pop_metrics::{ErrorKind, Message};
use pyo3::prelude::*;

use crate::wording::WORDING;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

pub(crate) struct Failure {
    kind: &'static str,
    path: Option<PathBuf>,
    message: Message,
}

impl Failure {
    fn new(kind: &'static str, cause: impl ToString) -> Self {
        Self {
            kind,
            path: None,
            message: cause.to_string().into(),
        }
    }

    pub fn bad_query(cause: impl ToString) -> Self {
        Self::new("bad_query", cause)
    }

    pub fn io(cause: impl ToString) -> Self {
        Self::new("io", cause)
    }

    pub fn panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied());
        let cause = format!("a bug in pop-metrics: {}", text.unwrap_or("a panic"));
        Self::new("internal", cause)
    }

    pub fn at(mut self, path: &Path) -> Self {
        self.path = Some(path.into());
        self
    }

    /// Says which argument it is about.
    pub fn of_argument(mut self, name: &str, value: &str) -> Self {
        self.message = self.message.about(format_args!("{name}={value:?}"));
        self
    }

    fn to_exception<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let whole = match &self.path {
            Some(path) => self.message.clone().about(path.display()),
            None => self.message.clone(),
        };
        let facts = serde_json::json!({
            "kind": self.kind,
            "fact": self.message.fact,
            "figures": self.message.figures,
            "remedy": self.message.remedy,
        });
        let path = self.path.as_ref().map(|it| it.as_os_str());
        let arguments = (
            WORDING.during(|| whole.to_string()),
            path,
            facts.to_string(),
        );
        (py.import("pop_metrics._feedback")?).call_method1("error", arguments)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        Python::attach(|py| (failure.to_exception(py)).map_or_else(|error| error, Self::from_value))
    }
}

impl From<pop_metrics::Error> for Failure {
    fn from(error: pop_metrics::Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Incomplete => "incomplete",
            _ if error.io_kind().is_some() => "io",
            ErrorKind::Io => "io",
            ErrorKind::NotAMeasurement => "not_a_measurement",
            ErrorKind::Ambiguous => "ambiguous",
            ErrorKind::Profile => "profile",
            ErrorKind::Trace => "trace",
            ErrorKind::Mismatch => "mismatch",
            ErrorKind::BadQuery => "bad_query",
            ErrorKind::BadTimes => "bad_times",
            _ => "other",
        };
        Self {
            kind,
            path: error.path().map(Into::into),
            message: error.message().clone(),
        }
    }
}

impl From<cube_io::Error> for Failure {
    fn from(error: cube_io::Error) -> Self {
        pop_metrics::Error::from(error).into()
    }
}

impl From<pop_trace::Error> for Failure {
    fn from(error: pop_trace::Error) -> Self {
        pop_metrics::Error::from(error).into()
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::new("internal", error)
    }
}
