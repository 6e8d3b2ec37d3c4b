//! Doubts about a measurement or a result.

use std::fmt;

use cube_io::Profile;
use serde::de::value::{Error as ParseError, StrDeserializer};
use serde::{Deserialize, Serialize, Serializer};

const ATTRIBUTE: &str = "pop::warning::";

/// A reason to read the numbers with care.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// What it is about.
    pub kind: WarningKind,
    /// Whether it makes numbers wrong.
    pub severity: Severity,
    /// What was found and what to do, in a sentence or two.
    pub message: String,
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
    pub(crate) fn caution(self, message: impl Into<String>) -> Warning {
        Warning {
            kind: self,
            severity: Severity::Caution,
            message: message.into(),
        }
    }

    pub(crate) fn serious(self, message: impl Into<String>) -> Warning {
        Warning {
            severity: Severity::Serious,
            ..self.caution(message)
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

pub(crate) fn as_messages<S: Serializer>(
    warnings: &[Warning],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(warnings.iter().map(|warning| &warning.message))
}

/// Keeps warnings in a profile's attributes, so that they are not lost with the trace.
pub(crate) fn store(profile: Profile, warnings: &[Warning]) -> Profile {
    warnings
        .iter()
        .enumerate()
        .fold(profile, |profile, (position, warning)| {
            let Warning {
                kind,
                severity,
                message,
            } = warning;
            profile.with_attribute(
                format!("{ATTRIBUTE}{position}"),
                format!("{severity:?} {kind:?} {message}"),
            )
        })
}

pub(crate) fn stored(profile: &Profile) -> impl Iterator<Item = Warning> {
    let attributes = profile.definitions().attributes.iter();
    attributes
        .filter(|(key, _)| key.starts_with(ATTRIBUTE))
        .filter_map(|(_, text)| {
            let (severity, rest) = text.split_once(' ')?;
            let (kind, message) = rest.split_once(' ')?;
            let word = StrDeserializer::<ParseError>::new;
            Some(Warning {
                kind: WarningKind::deserialize(word(kind)).unwrap_or(WarningKind::Trace),
                severity: Severity::deserialize(word(severity)).unwrap_or(Severity::Serious),
                message: message.into(),
            })
        })
}
