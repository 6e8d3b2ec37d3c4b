//! `--fail-below`, for performance checks in CI.

use anyhow::bail;
use pop_metrics::{Key, Series, Unit};

use crate::quantities::parse_fraction;

#[derive(Clone, Copy)]
pub(super) struct Threshold {
    key: Key,
    least: f64,
}

pub(super) fn parse(text: &str) -> Result<Threshold, String> {
    let (key, value) = text
        .split_once('=')
        .ok_or("expected KEY=VALUE, such as parallel_efficiency=0.8")?;
    let key: Key = key
        .trim()
        .parse()
        .map_err(|error: pop_metrics::Error| error.to_string())?;
    match parse_fraction(value) {
        Some(least) if key.unit() == Unit::Efficiency && least >= 5.0 && least.is_finite() => {
            Err(format!(
                "efficiencies are fractions: write {} or {least}%",
                least / 100.0
            ))
        }
        Some(least) if least.is_finite() => Ok(Threshold { key, least }),
        _ => Err(format!("`{value}` is not a number")),
    }
}

/// A sentence for each value that is too low.
///
/// A value that is missing is an error: a check that cannot be made must not pass.
pub(super) fn failures(thresholds: &[Threshold], series: &Series) -> anyhow::Result<Vec<String>> {
    let mut failures = Vec::new();
    for run in &series.runs {
        for &Threshold { key, least } in thresholds {
            let Some(value) = run.metrics.value(key) else {
                let keys: Vec<_> = run.metrics.iter().map(|(key, _)| key.name()).collect();
                bail!(
                    "cannot check {key}: this result, in the {} model, has only {}",
                    run.model,
                    keys.join(", ")
                );
            };
            let Some(number) = value.number() else {
                bail!(
                    "cannot check {key} of {}: {}",
                    run.input,
                    value.reason().unwrap_or_default()
                );
            };
            if number < least {
                failures.push(format!(
                    "{}: {key} is {number:.6}, below {least}",
                    run.input
                ));
            }
        }
    }
    Ok(failures)
}
