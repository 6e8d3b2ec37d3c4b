//! The change to a program that would remove a finding.

use compile_once::vec_of;
use cube_io::CnodeId;

use super::places::Site;
use super::severities::Loss;
use super::survey::Survey;
use crate::finding::{FindingKind, Improvement, WhatIf};

/// The named places stand for a finding if they hold this share of it.
const MOST_OF_IT: f64 = 0.7;

impl WhatIf {
    /// `None` for faults that no change of computation times removes.
    pub(super) fn of(
        survey: &Survey<'_>,
        kind: FindingKind,
        loss: &Loss,
        sites: &[Site],
    ) -> Option<Self> {
        // A replay gives the runtime of the whole run, on all ranks.
        let all = survey.measurement.processes();
        if survey.measurement.window().is_some() || survey.team.processes.len() < all {
            return None;
        }
        if (sites.first()).is_some_and(|site| !survey.class(site.head).is_useful()) {
            return None;
        }
        let threads = survey.threads();
        let improvement = match kind {
            FindingKind::LoadImbalance => Improvement::BalanceRanks,
            // A replay knows only OpenMP's teams.
            FindingKind::ThreadImbalance if survey.has_free_threads => return None,
            FindingKind::ThreadImbalance => Improvement::BalanceThreads,
            // Waiting for 1/n of the work takes as long as doing 1/n of it.
            FindingKind::OneRankWork => Improvement::Speedup(threads),
            FindingKind::SerialSection => Improvement::Speedup(threads / all as f64),
            _ => Improvement::Speedup(loss.speedup?),
        };
        let named: f64 = sites.iter().map(|site| site.seconds).sum();
        let paths: Vec<CnodeId> = match loss.speedup.is_some() || named < MOST_OF_IT * loss.total {
            true => vec_of(loss.by_path.keys().copied()),
            false => vec_of(sites.iter().flat_map(|site| site.members.clone())),
        };
        // Waiting that the threads' totals do not explain is attributed to a construct, whose work
        // may lie below it.
        let paths = match improvement {
            Improvement::BalanceThreads => shared_work_below(survey, &paths),
            _ => paths,
        };
        Some(Self { paths, improvement })
    }
}

/// What one thread does alone is another finding.
fn shared_work_below(survey: &Survey<'_>, paths: &[CnodeId]) -> Vec<CnodeId> {
    let below = survey.with_callees(paths);
    let alone = super::rules::threads::one_thread_paths(survey, &below);
    vec_of(below.into_iter().filter(|id| !alone[id]))
}
