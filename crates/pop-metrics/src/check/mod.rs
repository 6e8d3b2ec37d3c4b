//! Whether a measurement can be trusted.

mod counters;
mod focus;
mod hidden_mpi;
mod paradigms;
pub(crate) mod tiny_functions;

use serde::Serialize;

pub(crate) use focus::of_focus;
pub(crate) use paradigms::unknown_paradigms;

use crate::SCHEMA;
use crate::error::Result;
use crate::measurement::Measurement;
use crate::query::Query;
use crate::reduce::Reducer;
use crate::warning::{Severity, Warning, WarningKind};

/// The verdict on a measurement. It serialises as the output of `pop-cli check --format json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The version of the serialised form.
    pub schema: u32,
    /// The input as it was named.
    pub input: String,
    /// Whether no warning is serious.
    pub trusted: bool,
    /// How many traces were looked at. Without one, messages, clocks and nesting are unchecked.
    pub traces: usize,
    /// All that was found, the serious first.
    pub warnings: Vec<Warning>,
}

impl Measurement {
    /// Gathers every doubt about the whole run: its files, trace, counters and overhead.
    ///
    /// # Errors
    ///
    /// If the profile cannot be read, or holds no times.
    pub fn check(&self) -> Result<Check> {
        let mut warnings = self.assess(&Query::default())?.warnings;
        warnings.extend(hidden_mpi::without_mpi(self.reducer()));
        let defects = self.harmless_defects().iter();
        warnings.extend(defects.map(|defect| WarningKind::Files.caution(defect)));
        warnings.sort_by_key(|warning| std::cmp::Reverse(warning.severity));
        Ok(Check {
            schema: SCHEMA,
            input: self.name().into(),
            trusted: warnings
                .iter()
                .all(|warning| warning.severity < Severity::Serious),
            traces: self.input().traces.len(),
            warnings,
        })
    }
}

/// The checks that hold for any focus.
pub(crate) fn of_values(reducer: &Reducer) -> Result<Vec<Warning>> {
    let mut warnings = counters::check(reducer);
    warnings.extend(hidden_mpi::check(reducer)?);
    warnings.extend(tiny_functions::check(reducer)?);
    Ok(warnings)
}
