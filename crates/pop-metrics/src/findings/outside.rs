//! What a focus leaves out, and what is lost there.

use serde::Serialize;

use super::{Finding, FindingOptions, RunFindings, search_runs};
use crate::{Focus, Measurement, Query, SeriesOptions};

/// At most this many losses are given. All but the largest have this share of the whole run.
const MOST: usize = 3;
const NOTABLE: f64 = 0.05;

/// The call paths of a run that its focus leaves out, on the same ranks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outside {
    /// Their runtime in seconds.
    pub runtime: f64,
    /// That as a share of the whole run's, if it is known.
    pub share_of_run: Option<f64>,
    /// Their runtime less their mean useful time.
    pub lost: f64,
    /// The largest loss there, and others that take much of the whole run.
    pub findings: Vec<Finding>,
}

impl Outside {
    /// Searches the rest of each run, in the order of the series, unless the focus leaves nothing.
    pub(super) fn search(
        measurements: &[Measurement],
        query: &Query,
        series_options: &SeriesOptions,
    ) -> crate::Result<Vec<RunFindings>> {
        if query.focus.has_all_paths() {
            return Ok(Vec::new());
        }
        let rest = query.clone().focus(Focus {
            is_inverted: true,
            ..query.focus.clone()
        });
        let options = FindingOptions { most: MOST };
        search_runs(measurements, &rest, series_options, &options)
    }

    /// `run` is about the rest, and `focus_share` is the focus's share of the whole run.
    pub(super) fn of(mut run: RunFindings, focus_share: Option<f64>) -> Option<Self> {
        let notable = run
            .findings
            .iter()
            .filter(|it| it.share_of_run >= Some(NOTABLE));
        run.findings.truncate(notable.count().max(1));
        // Ranks that start at different times make the two parts overlap.
        let (own, share) = (run.runtime?, run.focus_share);
        let at_stake: f64 = run.findings.iter().map(|it| it.time_at_stake).sum();
        let left = share
            .zip(focus_share)
            .map(|(share, focus)| own / share * (1.0 - focus));
        let runtime = left
            .filter(|&left| left > at_stake)
            .map_or(own, |left| left.min(own));
        Some(Self {
            runtime,
            share_of_run: share.map(|share| share * runtime / own),
            lost: (run.losses?.lost - (own - runtime)).max(0.0),
            findings: run.findings,
        })
    }
}
