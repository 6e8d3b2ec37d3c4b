//! The time at stake, by kind of fault and by the call paths that cause it.

use compile_once::{SortedMap, descending};
use cube_io::{CnodeId, Message, Remedy};

use super::lost_time::{LostTime, PARTS};
use super::remedies::remedy;
use crate::finding::FindingKind;

#[derive(Debug, Default)]
pub(super) struct Severities(pub SortedMap<FindingKind, Loss>);

/// All that is lost to one kind of fault.
#[derive(Debug, Default)]
pub(super) struct Loss {
    /// Seconds of the runtime, including those that no call path is blamed for.
    pub total: f64,
    pub by_path: SortedMap<CnodeId, f64>,
    /// The part of `total` that the efficiency table counts as lost, by `LossPart`.
    pub by_part: [f64; PARTS],
    /// The rest of `total`.
    pub in_useful_time: f64,
    /// What the rule that found it knows beyond the times. A rule may also word the finding.
    pub evidence: Vec<String>,
    pub title: Option<String>,
    pub title_has_places: bool,
    pub remedies: Vec<Message>,
    /// How many times as fast its call paths would compute without it.
    pub speedup: Option<f64>,
}

impl Severities {
    pub fn of(&mut self, kind: FindingKind) -> &mut Loss {
        self.0.entry(kind).or_default()
    }

    /// Adds the causes of the time that the efficiency table counts as lost.
    pub fn add_lost(&mut self, lost_time: &LostTime) {
        for &(part, cause) in lost_time.attributed.iter().filter(|it| it.1.seconds > 0.0) {
            let loss = self.of(cause.kind);
            loss.add(cause.path, cause.seconds);
            loss.by_part[part as usize] += cause.seconds;
        }
    }

    /// Adds a loss inside useful time.
    pub fn add_useful(&mut self, kind: FindingKind, path: Option<CnodeId>, seconds: f64) {
        if seconds > 0.0 {
            let loss = self.of(kind);
            loss.add(path, seconds);
            loss.in_useful_time += seconds;
        }
    }

    /// Adds `seconds` in proportion to the weights, or to no path without any.
    pub fn share_out(&mut self, kind: FindingKind, weights: &[(CnodeId, f64)], seconds: f64) {
        let sum: f64 = weights.iter().map(|(_, weight)| weight.max(0.0)).sum();
        if sum <= 0.0 {
            return self.add_useful(kind, None, seconds);
        }
        for &(path, weight) in weights {
            self.add_useful(kind, Some(path), seconds.max(0.0) * weight / sum);
        }
    }
}

impl Loss {
    fn add(&mut self, path: Option<CnodeId>, seconds: f64) {
        self.total += seconds;
        if let Some(path) = path {
            *self.by_path.entry(path).or_default() += seconds;
        }
    }

    /// The call paths with their seconds, the worst first.
    pub fn worst_paths(&self) -> Vec<(CnodeId, f64)> {
        descending(self.by_path.clone(), |it| it.1)
    }

    /// Adds a remedy, with the observation that allows it as a clause.
    pub fn advise(&mut self, action: &str, evidence: impl AsRef<str>) {
        self.remedies.push(remedy(action, evidence));
    }

    /// The same, with an analysis of ours that helps.
    pub fn refer(&mut self, tool: Remedy, action: &str, evidence: impl AsRef<str>) {
        self.remedies.push(remedy(action, evidence).remedy(tool));
    }
}
