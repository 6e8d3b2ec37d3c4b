//! The loss of the efficiency table in seconds, factor by factor, and how much of it is explained.

use compile_once::{SortedMap, descending, vec_of};

use super::lost_time::{Cause, PARTS};
use super::survey::Survey;
use crate::assessment::Assessment;
use crate::finding::{FactorLoss, FactorStake, Finding, Losses, NotMeasured};
use crate::model::{Key, Model};

/// The factors in the order in which they shorten the runtime to the useful time.
const ORDER: &[Key] = &[
    Key::TransferEfficiency,
    Key::MpiTransferEfficiency,
    Key::SerialisationEfficiency,
    Key::MpiSerialisationEfficiency,
    Key::CommunicationEfficiency,
    Key::MpiCommunicationEfficiency,
    Key::LoadBalance,
    Key::MpiLoadBalance,
    Key::ProcessEfficiency,
    Key::MpiParallelEfficiency,
    Key::DeviceOffloadEfficiency,
    Key::OpenmpRegionEfficiency,
    Key::AmdahlEfficiency,
    Key::ThreadEfficiency,
    Key::OpenmpParallelEfficiency,
    Key::ParallelEfficiency,
];
/// Less than this share of the runtime is rounding.
const ROUNDING: f64 = 1e-9;

impl NotMeasured {
    fn of(table: &Assessment, communicates: bool) -> Vec<Self> {
        let gaps = [
            (Self::Parallelism, table.threads == 1),
            (Self::Communication, table.processes > 1 && !communicates),
            (Self::Counters, table.metrics.get(Key::Ipc).is_none()),
        ];
        vec_of(gaps.into_iter().filter(|it| it.1).map(|it| it.0))
    }
}

impl Losses {
    pub(super) fn of(survey: &Survey<'_>) -> Self {
        let mut paths = survey.definitions().cnode_ids();
        let communicates = paths.any(|id| survey.is_communication(id));
        Self {
            without_polling: survey.reducer.paths.has_polling,
            ..Self::of_table(&survey.table, survey.runtime, survey.useful, communicates)
        }
    }

    /// What the table loses, with nothing explained yet. `useful` is the mean useful time of a thread.
    pub(super) fn of_table(
        table: &Assessment,
        runtime: f64,
        useful: f64,
        communicates: bool,
    ) -> Self {
        let value = |key| table.metrics.get(key);
        let leaves = known_leaves(table.model.tree(), &|key| value(key).is_some());
        let mut above = runtime;
        let mut factors = Vec::new();
        for &metric in ORDER.iter().filter(|key| leaves.contains(key)) {
            let efficiency = value(metric).unwrap_or(1.0);
            let below = match table.model {
                Model::Additive => above - runtime * (1.0 - efficiency),
                _ => above * efficiency,
            };
            // A factor above 1 loses nothing, and makes up for the next.
            let below = below.max(useful).min(above);
            factors.push(FactorLoss {
                metric,
                efficiency,
                lost: above - below,
                explained: 0.0,
            });
            above = below;
        }
        Self {
            runtime,
            lost: runtime - above,
            explained: 0.0,
            unlisted: 0.0,
            busy_devices: 0.0,
            unexplained: runtime - above,
            factors,
            distorted: false,
            without_polling: false,
            largest_unlisted: None,
            not_measured: NotMeasured::of(table, communicates),
        }
    }

    pub(super) fn lost_to(&self, metric: Key) -> f64 {
        let factor = self.factors.iter().find(|factor| factor.metric == metric);
        factor.map_or(0.0, |factor| factor.lost)
    }

    /// The factors in which `seconds` of each `LossPart` show.
    ///
    /// Parts and factors both cut the time from the runtime down to the useful time into
    /// pieces. A default model cuts it at the same points; otherwise their overlap decides.
    pub(super) fn stakes(&self, sizes: &[f64; PARTS], seconds: &[f64; PARTS]) -> Vec<FactorStake> {
        let mut stakes = Vec::new();
        let mut factor_start = 0.0;
        for factor in &self.factors {
            let (mut start, mut time_at_stake) = (0.0, 0.0);
            for (&size, seconds) in sizes.iter().zip(seconds).filter(|(size, _)| **size > 0.0) {
                let end = f64::min(start + size, factor_start + factor.lost);
                time_at_stake += seconds * (end - f64::max(start, factor_start)).max(0.0) / size;
                start += size;
            }
            factor_start += factor.lost;
            if time_at_stake > ROUNDING * self.runtime {
                stakes.push(FactorStake {
                    metric: factor.metric,
                    time_at_stake,
                });
            }
        }
        descending(stakes, |stake| stake.time_at_stake)
    }

    /// Splits the loss by whether its `causes` are among the `findings`.
    pub(super) fn split_by_findings(
        &mut self,
        findings: &[Finding],
        causes: impl Iterator<Item = Cause>,
    ) {
        let (mut attributed, mut unlisted) = (0.0, SortedMap::<_, f64>::new());
        for cause in causes.filter(|it| it.seconds > 0.0) {
            attributed += cause.seconds;
            if findings.iter().all(|finding| finding.kind != cause.kind) {
                *unlisted.entry(cause.kind).or_default() += cause.seconds;
            }
        }
        let largest = unlisted.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
        self.largest_unlisted = largest.map(|(kind, _)| kind);
        let stakes = findings.iter().flat_map(|finding| &finding.factors);
        for factor in &mut self.factors {
            let own = stakes.clone().filter(|stake| stake.metric == factor.metric);
            factor.explained = own.fold(0.0, |sum, stake| sum + stake.time_at_stake);
        }
        let tidy = |seconds: f64| match seconds > ROUNDING * self.runtime {
            true => seconds,
            false => 0.0,
        };
        self.lost = tidy(self.lost);
        self.explained = tidy(self.factors.iter().map(|factor| factor.explained).sum());
        self.unlisted = tidy(attributed - self.explained);
        self.unexplained = tidy(self.lost - attributed - self.busy_devices);
    }
}

/// The innermost factors below the first node of `tree` whose siblings are all known.
fn known_leaves(tree: &[(usize, Key)], is_known: &dyn Fn(Key) -> bool) -> Vec<Key> {
    let (depth, key) = tree[0];
    let below = tree[1..].iter().take_while(|(inner, _)| *inner > depth);
    let children = (1..=below.count()).filter(|&at| tree[at].0 == depth + 1);
    let children = vec_of(children);
    // OpenMP's own factors are quotients of two splits, and stand for no time.
    let is_leaf = children.is_empty() || key == Key::OpenmpParallelEfficiency;
    if is_leaf || !children.iter().all(|&at| is_known(tree[at].1)) {
        return vec![key];
    }
    vec_of((children.iter()).flat_map(|&at| known_leaves(&tree[at..], is_known)))
}
