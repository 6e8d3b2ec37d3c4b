//! What the root causes have charged to one thread so far.

use super::inheritance::COSTS;
use crate::DiagnosticKind;
use crate::scan::{Metric, NodeId, Severities};

/// Costs are summed as integers of this many to a tick, so that their order does not matter.
const FRACTIONS: f64 = (1_u64 << 40) as f64;

/// The parts of a late sender and of a late receiver that cause, or are caused by, other waits.
const PROPAGATING: [Metric; 2] = [
    Metric::PropagatingLateSender,
    Metric::PropagatingLateReceiver,
];
const INDIRECT: [Metric; 2] = [Metric::IndirectLateSender, Metric::IndirectLateReceiver];
const ACCOUNTS: usize = 2 * COSTS.len() + PROPAGATING.len() + INDIRECT.len();

/// One metric's costs. The number is a kind of wait, as in [`COSTS`].
#[derive(Clone, Copy, Debug)]
pub(super) enum Account {
    ShortTerm(usize),
    LongTerm(usize),
    Propagating(usize),
    Indirect(usize),
}

impl Account {
    #[inline(always)]
    fn number(self) -> usize {
        match self {
            Self::ShortTerm(kind) => kind,
            Self::LongTerm(kind) => COSTS.len() + kind,
            Self::Propagating(kind) => 2 * COSTS.len() + kind,
            Self::Indirect(kind) => 2 * COSTS.len() + PROPAGATING.len() + kind,
        }
    }

    /// In the order of their numbers.
    fn metrics() -> impl Iterator<Item = Metric> {
        let (short_term, long_term) = (COSTS.map(|it| it.0), COSTS.map(|it| it.1));
        (short_term.into_iter().chain(long_term)).chain(PROPAGATING.into_iter().chain(INDIRECT))
    }
}

#[derive(Debug, Default)]
pub(super) struct Costs {
    /// By account, then by node.
    accounts: [Vec<u128>; ACCOUNTS],
    /// Ticks on the critical path, by node.
    pub critical: Vec<u64>,
    /// The points that were given up, as waits caused each other in a circle.
    pub given_up: u64,
}

impl Costs {
    /// Adds ticks that are not negative.
    #[inline(always)]
    pub fn add(&mut self, account: Account, node: NodeId, ticks: f64) {
        let sums = &mut self.accounts[account.number()];
        add(sums, node, ticks * FRACTIONS);
    }

    /// Adds a multiple of some nodes' ticks.
    #[inline(always)]
    pub fn add_all(
        &mut self,
        account: Account,
        ticks: impl Iterator<Item = (NodeId, i64)>,
        factor: f64,
    ) {
        let (sums, scale) = (&mut self.accounts[account.number()], factor * FRACTIONS);
        for (node, ticks) in ticks {
            add(sums, node, ticks as f64 * scale);
        }
    }

    pub fn book(self, severities: &mut Severities) {
        for (metric, sums) in Account::metrics().zip(self.accounts) {
            for (node, fractions) in (0..).zip(sums) {
                severities.add_share(metric, node, fractions as f64 / FRACTIONS);
            }
        }
        for (node, ticks) in (0..).zip(self.critical) {
            severities.add_share(Metric::CriticalPath, node, ticks as f64);
        }
        (severities.later_faults).add(DiagnosticKind::RootCausesIncomplete, self.given_up, 0);
    }
}

#[inline(always)]
fn add(sums: &mut Vec<u128>, node: NodeId, fractions: f64) {
    match sums.get_mut(node as usize) {
        // The processor converts these by itself, and no sum of them can overflow.
        Some(sum) if fractions < i64::MAX as f64 => *sum += fractions as i64 as u64 as u128,
        _ => add_rare(sums, node, fractions),
    }
}

#[inline(never)]
fn add_rare(sums: &mut Vec<u128>, node: NodeId, fractions: f64) {
    sums.resize(sums.len().max(node as usize + 1), 0);
    let sum = &mut sums[node as usize];
    *sum = sum.saturating_add(fractions as u128).min(u128::MAX / 2);
}
