//! One version of a code against another.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::error::Result;
use crate::{Assessment, Focus, Key, Measurement, Query, WarningKind};

/// A region whose time moved by less than this share of the runtime did not change.
const NOISE: f64 = 1e-4;

/// What changed from a baseline to a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The run's value less the baseline's, for each metric that both have.
    pub changes: BTreeMap<Key, f64>,
    /// The regions that gained or lost time, the largest change first.
    pub regions: Vec<RegionChange>,
}

/// A region's own time on a master thread, averaged over the processes, in seconds.
///
/// These times add up to the runtime, so the changes explain the change in runtime.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RegionChange {
    /// The region. An OpenMP construct lacks its line, which edits move.
    pub name: String,
    /// Its time in the baseline.
    pub before: f64,
    /// Its time in the run.
    pub after: f64,
    /// `after` less `before`: negative for a gain.
    pub change: f64,
}

/// Gives each run its comparison, and returns the assessment of the baseline.
pub(super) fn compare(
    old: &Measurement,
    measurements: &[Measurement],
    query: &Query,
    runs: &mut [Assessment],
) -> Result<Assessment> {
    let mut baseline = old.assess(query)?;
    let old_times = region_times(old, &query.focus)?;
    for (measurement, run) in measurements.iter().zip(runs) {
        if run.threads != baseline.threads {
            let message = format!(
                "the baseline ran on {}, so the changes hold the effect of scaling too",
                baseline.label
            );
            run.warnings.push(WarningKind::Series.caution(message));
        }
        run.comparison = Some(comparison(
            (&baseline, &old_times),
            run,
            measurement,
            query,
        )?);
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
    let old_times = region_times(&measurements[reference], &query.focus)?;
    for (at, run) in runs.iter_mut().enumerate().filter(|it| it.0 != reference) {
        run.comparison = Some(comparison(
            (&old, &old_times),
            run,
            &measurements[at],
            query,
        )?);
    }
    Ok(())
}

fn comparison(
    (old, old_times): (&Assessment, &BTreeMap<String, f64>),
    run: &Assessment,
    measurement: &Measurement,
    query: &Query,
) -> Result<Comparison> {
    let change = |(key, _)| Some((key, run.metrics.get(key)? - old.metrics.get(key)?));
    Ok(Comparison {
        changes: run.metrics.iter().filter_map(change).collect(),
        regions: changed_regions(old_times, &region_times(measurement, &query.focus)?),
    })
}

fn changed_regions(old: &BTreeMap<String, f64>, new: &BTreeMap<String, f64>) -> Vec<RegionChange> {
    let names = old
        .keys()
        .chain(new.keys().filter(|name| !old.contains_key(*name)));
    let change = |name: &String| {
        let [before, after] = [old, new].map(|times| times.get(name).copied().unwrap_or(0.0));
        RegionChange {
            name: name.clone(),
            before,
            after,
            change: after - before,
        }
    };
    let noise = NOISE * old.values().sum::<f64>();
    let mut regions: Vec<_> = names
        .map(change)
        .filter(|region| region.change.abs() > noise)
        .collect();
    regions.sort_by(|a, b| b.change.abs().total_cmp(&a.change.abs()));
    regions
}

fn region_times(measurement: &Measurement, focus: &Focus) -> Result<BTreeMap<String, f64>> {
    let reducer = measurement.reducer();
    let own_times = reducer.master_times(&reducer.team.restricted(&focus.ranks)?)?;
    let mut times = BTreeMap::new();
    for term in reducer.select(focus)? {
        let name = reducer
            .profile
            .definitions()
            .region_of(term.counts_as)
            .name
            .as_str();
        let without_line = name
            .rsplit_once(':')
            .filter(|_| name.starts_with("!$omp"))
            .map_or(name, |(start, _)| start);
        *times.entry(without_line.to_owned()).or_default() += own_times[term.cnode.index()];
    }
    Ok(times)
}
