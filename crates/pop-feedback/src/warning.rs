//! Doubts about a measurement or a result.

use std::fmt;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::Message;

/// A reason to read the numbers with care.
///
/// It serialises with the keys `kind`, `severity`, `message`, `fact`, `figures` and `remedy`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Warning {
    /// What it is about.
    pub kind: WarningKind,
    /// Whether it makes numbers wrong.
    pub severity: Severity,
    /// What was found and what to do.
    pub message: Message,
}

/// How much a [`Warning`] weighs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all(serialize = "snake_case"))]
#[non_exhaustive]
pub enum Severity {
    /// The numbers are sound, but may not mean what one expects.
    Caution,
    /// Some numbers cannot be trusted.
    Serious,
}

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all(serialize = "snake_case"))]
#[non_exhaustive]
pub enum WarningKind {
    /// A file is irregular, or a part of an experiment is missing or unused.
    Files,
    /// The run was killed, or event files are cut or missing.
    Incomplete,
    /// Trace buffers were written out during the run.
    Flushes,
    /// Regions are unclosed or badly nested.
    Nesting,
    /// Messages or collectives lack their partners.
    Messages,
    /// Clocks disagree or run backwards.
    Clocks,
    /// The trace is irregular in another way.
    Trace,
    /// Times are negative or not numbers.
    Times,
    /// A counter is stuck, wrapped or absurd.
    Counters,
    /// Tiny functions dominate the visits, so that measuring distorts the run.
    TinyFunctions,
    /// Loops that seem to poll for messages count as useful time.
    Polling,
    /// MPI's start-up and shutdown take much of the runtime.
    Startup,
    /// Merged or averaged runs differ in runtime or in their call paths.
    RunsDiffer,
    /// The focus limits what the metrics mean.
    Focus,
    /// The runs of a series may not be comparable.
    Series,
}

impl WarningKind {
    /// A warning of this kind.
    pub fn warning(self, severity: Severity, message: impl Into<Message>) -> Warning {
        Warning {
            kind: self,
            severity,
            message: message.into(),
        }
    }

    /// A warning that leaves the numbers sound.
    pub fn caution(self, message: impl Into<Message>) -> Warning {
        self.warning(Severity::Caution, message)
    }

    /// A warning that some numbers are wrong.
    pub fn serious(self, message: impl Into<Message>) -> Warning {
        self.warning(Severity::Serious, message)
    }
}

impl Warning {
    /// The same, said of a file, a run or a part of one.
    pub fn about(self, subject: impl fmt::Display) -> Self {
        (self.kind).warning(self.severity, self.message.about(subject))
    }

    /// Serialises warnings as their sentences alone, for `#[serde(serialize_with)]`.
    pub fn as_messages<S: Serializer>(warnings: &[Self], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(warnings.iter().map(|warning| &warning.message))
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(f)
    }
}

impl Serialize for Warning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(6))?;
        map.serialize_entry("kind", &self.kind)?;
        map.serialize_entry("severity", &self.severity)?;
        map.serialize_entry("message", &self.message)?;
        map.serialize_entry("fact", &self.message.fact)?;
        map.serialize_entry("figures", &self.message.figures)?;
        map.serialize_entry("remedy", &self.message.remedy)?;
        map.end()
    }
}
