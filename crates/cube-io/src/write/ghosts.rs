//! CubeLib numbers the metrics as it parses them, and a ghost before a visible one leaves a hole in
//! its table, on which its tools crash.

use compile_once::{Order, vec_of};

use crate::model::{Id, positions};
use crate::{Metric, MetricId, Profile};

/// The same profile with its ghost metrics after all others, in trees of their own.
pub fn last(profile: &Profile) -> Profile {
    let old = profile.definitions();
    if !old.metrics.iter().any(|metric| metric.ghost) {
        return profile.clone();
    }
    let mut order = vec_of(old.metric_ids());
    order.order_by_key(|&id| old[id].ghost);
    let (places, void) = (positions(&order), old.void_metrics());
    let moved = |&id: &MetricId| {
        let mut ancestors = std::iter::successors(old[id].parent, |&parent| old[parent].parent);
        let parent = ancestors.find(|&parent| old[parent].ghost == old[id].ghost);
        let mut metric = Metric {
            parent: parent.map(|parent| MetricId::at(places[parent.index()] as usize)),
            ..old[id].clone()
        };
        if void[id.index()] && !parent.is_some_and(|parent| void[parent.index()]) {
            metric.value = "VOID".into();
        }
        metric
    };
    let mut definitions = old.clone();
    definitions.metrics = vec_of(order.iter().map(moved));
    profile.renumbered(definitions, vec_of(order.into_iter().map(Some)), false)
}
