//! What the efficiencies beside the table's tree add to a finding, where they are poor.

use super::{Case, Evidence};
use crate::finding::FindingKind;
use crate::model::{GOOD_EFFICIENCY, Key};
use crate::words::percent;

/// One factor of the balance is the cause if it loses this many times as much as the other.
const DOMINATES: f64 = 2.0;

/// Totals that are balanced better than this say nothing about where an imbalance lies.
const EVEN: f64 = 0.95;

pub(super) fn openmp(case: &Case<'_>, out: &mut Evidence) {
    let key = match case.kind {
        FindingKind::SerialSection => Key::OpenmpSerialEfficiency,
        FindingKind::ThreadImbalance => Key::OpenmpBalanceEfficiency,
        FindingKind::OpenmpOverhead | FindingKind::LockContention => {
            Key::OpenmpSchedulingEfficiency
        }
        _ => return,
    };
    if let Some(value) = case
        .survey
        .table
        .metrics
        .get(key)
        .filter(|&it| it < GOOD_EFFICIENCY)
    {
        out.say(format!(
            "With all its causes, the {} is {}.",
            key.title(),
            percent(value)
        ));
    }
}

pub(super) fn nodes(case: &Case<'_>, out: &mut Evidence) {
    let keys = [Key::LoadBalanceBetweenNodes, Key::LoadBalanceWithinNodes];
    let [Some(between), Some(within)] = keys.map(|key| case.survey.table.metrics.get(key)) else {
        return;
    };
    let [of_nodes, on_node] = [between, within].map(percent);
    out.say(format!(
        "In the ranks' totals, the load balance is {of_nodes} between nodes and {on_node} within them."
    ));
    if between * within > EVEN {
        return;
    }
    if 1.0 - between > DOMINATES * (1.0 - within) {
        out.advise(
            "See whether the busiest node is slower or has more work. If ranks share nodes, deal them \
             out in turn, so that each node gets long and short ones.",
            "most of the imbalance lies between nodes",
        );
    } else if 1.0 - within > DOMINATES * (1.0 - between) {
        out.advise(
            "Let the cores of a node share its work: use fewer ranks with more threads, or lend idle \
             cores with DLB.",
            "most of the imbalance lies within nodes",
        );
    }
}
