//! Least values of metrics, for performance checks in CI.

use std::fmt;
use std::str::FromStr;

use compile_once::vec_of;

use crate::error::{Error, Result};
use crate::model::{Key, Unit};
use crate::series::Series;
use crate::units::{self, refusal};

/// The least value that a metric may have. It parses from `parallel_efficiency=0.8`, or `=80%`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Threshold {
    /// The metric.
    pub key: Key,
    /// Its least value.
    pub least: f64,
}

/// A value below its [`Threshold`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shortfall {
    /// The run, as it was named.
    pub input: String,
    /// What it falls short of.
    pub threshold: Threshold,
    /// Its value.
    pub value: f64,
}

impl FromStr for Threshold {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (key, value) = (text.split_once('='))
            .ok_or_else(|| refusal("expected KEY=VALUE, such as parallel_efficiency=0.8"))?;
        let key: Key = key.trim().parse()?;
        let least = match (key.unit(), units::fraction(value)) {
            (Unit::Share, _) => units::share(value)?,
            // Scalings can lie above 1, but hardly this far.
            (Unit::Efficiency, Some(least @ 5.0..)) => {
                let hint = format!("write {} or {least}%", least / 100.0);
                return Err(refusal(format!("efficiencies are fractions: {hint}")));
            }
            (_, least) => least.ok_or_else(|| refusal(format!("`{value}` is not a number")))?,
        };
        Ok(Self { key, least })
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Threshold { key, least }, value) = (self.threshold, self.value);
        write!(f, "{}: {key} is {value:.6}, below {least}", self.input)
    }
}

impl Series {
    /// The values of all runs that are too low.
    ///
    /// # Errors
    ///
    /// If a value is missing: a check that cannot be made must not pass.
    pub fn shortfalls(&self, thresholds: &[Threshold]) -> Result<Vec<Shortfall>> {
        let mut shortfalls = Vec::new();
        for run in &self.runs {
            for &threshold in thresholds {
                let (key, input, model) = (threshold.key, run.input.clone(), run.model);
                let Some(value) = run.metrics.value(key) else {
                    let keys = vec_of(run.metrics.iter().map(|it| it.0.name())).join(", ");
                    return Err(refusal(format!(
                        "cannot check {key}: this result, in the {model} model, has only {keys}"
                    )));
                };
                let Some(value) = value.number() else {
                    let why = value.reason().cloned().unwrap_or_default();
                    return Err(crate::ErrorKind::BadQuery
                        .because(why.about(format_args!("cannot check {key} of {input}"))));
                };
                shortfalls.extend((value < threshold.least).then_some(Shortfall {
                    input,
                    threshold,
                    value,
                }));
            }
        }
        Ok(shortfalls)
    }
}
