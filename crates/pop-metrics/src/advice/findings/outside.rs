//! What a focus leaves out, and what is lost there.

use super::{FindingOptions, RunFindings, search_runs};
use crate::finding::{Finding, Outside};
use crate::measurement::Measurement;
use crate::query::{Focus, Query};
use crate::series::SeriesOptions;

/// At most this many losses are given. All but the largest have this share of the whole run.
const MOST: usize = 3;
const NOTABLE: f64 = 0.05;

impl Outside {
    /// Searches the rest of each run, in the order of the series, unless the focus leaves nothing.
    pub(super) fn search(
        measurements: &[Measurement],
        query: &Query,
        series_options: &SeriesOptions,
    ) -> crate::error::Result<Vec<RunFindings>> {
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
        let is_notable = |it: &&Finding| it.share_of_run >= Some(NOTABLE);
        let notable = run.findings.iter().filter(is_notable).count();
        run.findings.truncate(notable.max(1));
        let (own, share) = (run.runtime?, run.focus_share);
        let both = share.zip(focus_share);
        let overlap = both.map_or(0.0, |(share, focus)| (share + focus - 1.0).max(0.0));
        // A slight overlap comes from ranks that start at different times, and is taken off.
        let overlaps = overlap > NOTABLE;
        let twice = share
            .filter(|_| !overlaps)
            .map_or(0.0, |share| own * overlap / share);
        let at_stake = |it: &Finding| it.time_at_stake - it.in_useful_time;
        let at_stake: f64 = run.findings.iter().map(at_stake).sum();
        let lost = run.losses?.lost;
        let twice = twice.min(lost - at_stake).max(0.0);
        Some(Self {
            runtime: own - twice,
            share_of_run: share.map(|share| share * (own - twice) / own),
            overlaps,
            lost: lost - twice,
            findings: run.findings,
        })
    }
}
