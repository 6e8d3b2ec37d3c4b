//! A part of an audit that the input may not support.

use cube_io::Message;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::error::ErrorKind;
use crate::reduce::Reducer;

const NO_TRACE: &str = "it needs a trace; measure with SCOREP_ENABLE_TRACING=true, or with Extrae";

/// Why a part is missing that only a trace gives.
pub(super) fn no_trace(run: &Reducer) -> &'static str {
    let for_extrae = "it needs the Paraver trace itself, recorded in Extrae's detail mode";
    let for_score_p = match run.metrics.is_analysis {
        true => "it needs the trace itself, of which the input holds only the analysis",
        false => NO_TRACE,
    };
    run.paths.by_tracer(for_score_p, for_extrae)
}

/// A result, or why there is none and what to measure.
///
/// It serialises as `{"value": ...}`, or as `{"value": null, "unavailable": "reason"}`.
#[derive(Clone, Debug, PartialEq)]
pub struct Part<T>(Result<T, Message>);

impl<T> Part<T> {
    /// The result, or the reason.
    ///
    /// # Errors
    ///
    /// If the input does not support this part.
    pub fn get(&self) -> Result<&T, &Message> {
        self.0.as_ref()
    }

    pub(super) fn known(value: T) -> Self {
        Self(Ok(value))
    }

    pub(super) fn unavailable(reason: impl Into<Message>) -> Self {
        Self(Err(reason.into()))
    }

    pub(super) fn map<U>(&self, derive: impl FnOnce(&T) -> U) -> Part<U> {
        Part(self.get().map(derive).map_err(Into::into))
    }

    /// An error costs only this part, unless the caller wants to stop.
    pub(super) fn of(result: crate::error::Result<T>) -> crate::error::Result<Self> {
        match result {
            Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
            result => Ok(Self(result.map_err(|error| error.to_message()))),
        }
    }

    /// Makes it unavailable if its value says that something is missing.
    pub(super) fn unless(self, missing: impl FnOnce(&T) -> Option<String>) -> Self {
        Self(
            self.0
                .and_then(|value| missing(&value).map_or(Ok(value), |why| Err(why.into()))),
        )
    }

    pub(super) fn or(value: Option<T>, reason: &str) -> Self {
        Self(value.ok_or_else(|| reason.into()))
    }
}

impl<T: Serialize> Serialize for Part<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("value", &self.get().ok())?;
        if let Err(reason) = self.get() {
            map.serialize_entry("unavailable", reason)?;
        }
        map.end()
    }
}
