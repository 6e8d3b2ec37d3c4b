//! The metric tree that people see.

use compile_once::vec_of;
use cube_io::{MetricId, Profile, RemapOptions, Scope};
use serde::Serialize;

use super::Terms;
use crate::error::{Result, optional};
use crate::inspect::values::{has_basis, is_summed};

const IDLE: &str = "omp_idle_threads";

/// A metric of an [`Explorer`](super::Explorer).
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MetricNode {
    /// Its unique name.
    pub name: String,
    /// Its name for people.
    pub title: String,
    /// What it measures, if the file says.
    pub description: String,
    /// Its unit, as in the file.
    pub unit: String,
    /// The place of the metric that it is a part of.
    pub parent: Option<usize>,
    /// Whether its value for several call paths or threads is the sum of theirs.
    pub adds_up: bool,
    #[serde(skip)]
    pub(super) id: MetricId,
    /// Whether `id` is the input's, and not the hierarchy's.
    #[serde(skip)]
    pub(super) is_measured_time: bool,
}

/// The post-processed form of `input`, or that itself if it needs or allows none, with its metrics.
///
/// Post-processing adds the time of idle workers to `time`. Here `time` stays as it was measured,
/// which is what every table shows, and the idle time stands beside it.
pub(super) fn of(input: &Profile) -> Result<(Profile, Vec<MetricNode>)> {
    let stored = input.definitions();
    let time = stored.find_metric("time");
    let is_raw = time.is_some() && stored.find_metric("execution").is_none();
    // Clusters of iterations stay as they are stored, as a focus knows them by those names.
    let unclustered = || input.clone().with_attribute("CLUSTERING", "OFF");
    let mut derived = None;
    for built_in in [false, true] {
        if is_raw && derived.is_none() {
            let mut options = RemapOptions::default();
            options.built_in = built_in;
            derived = optional(unclustered().remap(&options).map_err(Into::into))?;
        }
    }
    let measured_time = time.filter(|_| derived.is_some() && stored.find_metric(IDLE).is_none());
    let profile = derived.unwrap_or_else(|| input.clone());

    let definitions = profile.definitions();
    let mut nodes = Vec::<MetricNode>::new();
    // For each metric that is switched on, the node that its parts go under.
    let mut places: Vec<Option<Option<usize>>> = vec![None; definitions.metrics.len()];
    for (id, _) in profile.metric_preorder() {
        let metric = &definitions[id];
        let above = metric.parent.map_or(Some(None), |it| places[it.index()]);
        let is_known = stored.find_metric(&metric.name).is_some() || has_basis(stored, metric);
        let Some(parent) = above.filter(|_| is_known && !metric.is_void()) else {
            continue;
        };
        places[id.index()] = Some(if metric.ghost {
            parent
        } else {
            Some(nodes.len())
        });
        if metric.ghost {
            continue;
        }
        let own_time = measured_time.filter(|_| metric.name == "time");
        let is_untitled = metric.display_name.is_empty();
        nodes.push(MetricNode {
            name: metric.name.clone(),
            title: (if is_untitled {
                &metric.name
            } else {
                &metric.display_name
            })
            .clone(),
            description: match own_time {
                Some(_) => "Time on all threads, without that of idle OpenMP threads".into(),
                None => metric.description.clone(),
            },
            unit: metric.unit.clone(),
            parent: parent.filter(|_| metric.name != IDLE || measured_time.is_none()),
            adds_up: is_summed(metric),
            id: own_time.unwrap_or(id),
            is_measured_time: own_time.is_some(),
        });
    }
    Ok((profile, nodes))
}

/// The fewest metrics whose sum is all of `selected`. A metric alone is that less its parts.
pub(super) fn terms(nodes: &[MetricNode], selected: &[(usize, Scope)]) -> Terms {
    let (mut is_whole, mut factors) = (vec![false; nodes.len()], vec![0.0; nodes.len()]);
    let mut is_chosen = is_whole.clone();
    for &(metric, scope) in selected {
        is_chosen[metric] = true;
        is_whole[metric] |= scope == Scope::Inclusive;
    }
    for (place, node) in nodes.iter().enumerate() {
        let is_part_of =
            |&it: &usize| node.adds_up && nodes[it].adds_up && nodes[it].unit == node.unit;
        if let Some(parent) = node.parent.filter(is_part_of) {
            is_whole[place] |= is_whole[parent];
            is_chosen[place] |= is_whole[parent];
            factors[place] -= f64::from(is_chosen[parent]);
        }
        factors[place] += f64::from(is_chosen[place]);
    }
    let all = factors.into_iter().enumerate();
    vec_of(all.filter(|it| it.1 != 0.0))
}
