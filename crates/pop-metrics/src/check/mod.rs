//! Whether a measurement can be trusted.

mod counters;
mod focus;
mod hidden_mpi;
mod paradigms;
pub(crate) mod tiny_functions;

use serde::Serialize;

pub(crate) use focus::of_focus;
pub(crate) use hidden_mpi::without_mpi;
pub(crate) use paradigms::unknown_paradigms;

use crate::error::Result;
use crate::reduce::Reducer;
use crate::warning::Warning;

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

/// The checks that hold for any focus.
pub(crate) fn of_values(reducer: &Reducer) -> Result<Vec<Warning>> {
    let mut warnings = counters::check(reducer);
    warnings.extend(hidden_mpi::check(reducer)?);
    warnings.extend(tiny_functions::check(reducer)?);
    Ok(warnings)
}
