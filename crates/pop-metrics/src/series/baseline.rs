//! One version of a code against another.

use compile_once::{descending, tree_of};
use cube_io::message;

use crate::assessment::{Assessment, Comparison, RegionChange};
use crate::error::Result;
use crate::inspect::{Rows, RunRow, RunTable, RunTableOptions};
use crate::measurement::Measurement;
use crate::query::Query;
use crate::warning::WarningKind;

/// A region whose time moved by less than this share of the runtime did not change.
const NOISE: f64 = 1e-4;

/// Gives each run its comparison, and returns the assessment of the baseline.
pub(super) fn compare(
    old: &Measurement,
    measurements: &[Measurement],
    query: &Query,
    runs: &mut [Assessment],
) -> Result<Assessment> {
    let mut baseline = old.assess(query)?;
    for (measurement, run) in measurements.iter().zip(runs) {
        if run.threads != baseline.threads {
            let message = message!(
                "the baseline ran on {}, so the changes hold the effect of scaling too",
                baseline.label;
                threads = baseline.threads
            );
            run.warnings.push(WarningKind::Series.caution(message));
        }
        run.comparison = Some(comparison((&baseline, old), run, measurement, query)?);
    }
    baseline.label += " (baseline)";
    Ok(baseline)
}

/// Compares each version with the one at `reference`.
pub(super) fn compare_versions(
    reference: usize,
    measurements: &[Measurement],
    query: &Query,
    runs: &mut [Assessment],
) -> Result<()> {
    let old = runs[reference].clone();
    for (at, run) in runs.iter_mut().enumerate().filter(|it| it.0 != reference) {
        let before = (&old, &measurements[reference]);
        run.comparison = Some(comparison(before, run, &measurements[at], query)?);
    }
    Ok(())
}

fn comparison(
    (old, old_measurement): (&Assessment, &Measurement),
    run: &Assessment,
    measurement: &Measurement,
    query: &Query,
) -> Result<Comparison> {
    let runs = [old_measurement, measurement];
    let changed = |rows: Rows| -> Result<Vec<RegionChange>> {
        let options = RunTableOptions {
            rows,
            focus: query.focus.clone(),
            min_share: NOISE,
            ..RunTableOptions::default()
        };
        let table = RunTable::in_order(&runs, Vec::new(), &options)?;
        let noise = NOISE * table.totals[0];
        let change = |row: RunRow| {
            Some(RegionChange {
                change: row.change.filter(|change| change.abs() > noise)?,
                before: row.values[0].unwrap_or(0.0),
                after: row.values[1].unwrap_or(0.0),
                name: row.name,
            })
        };
        let changes = table.rows.into_iter().filter_map(change);
        Ok(descending(changes, |it| it.change.abs()))
    };
    let has_waits = runs.iter().all(|run| run.reducer().metrics.is_analysis);
    let change = |(key, _)| Some((key, run.metrics.get(key)? - old.metrics.get(key)?));
    Ok(Comparison {
        changes: tree_of(run.metrics.iter().filter_map(change)),
        regions: changed(Rows::Regions)?,
        wait_states: has_waits.then(|| changed(Rows::WaitStates)).transpose()?,
    })
}
