//! From flat metrics to the hierarchy that Cube's GUI shows.
//!
//! Each step is a source on top of the last: the input's rows under the hierarchy's metrics, idle
//! threads, formulas, imbalance, and finally a view that stores what formulas gave.

mod hierarchy;
mod idle;
mod imbalance;
mod masks;
mod renumbered;

use std::sync::Arc;

use crate::algebra::TICKS;
use crate::derived::{Derived, Masks};
use crate::model::push;
use crate::read::parse_specification;
use crate::{DataType, Definitions, Metric, MetricKind, Profile, Result};

const SPECIFICATION: &str = "remapping.spec";

/// How to remap a profile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RemapOptions {
    /// The text of a remapping specification, to use in place of the one in the profile.
    pub specification: Option<Vec<u8>>,
    /// Uses the built-in hierarchy even if the profile holds a specification.
    pub built_in: bool,
    /// Leaves out the time of idle OpenMP threads, and with it imbalance.
    pub no_idle_threads: bool,
}

impl Profile {
    /// The post-processed form: time split into computation, MPI, OpenMP and so on, with idle
    /// threads and imbalance, as `cube_remap2 -d -s` gives it.
    ///
    /// The hierarchy is that of the given specification, else of the embedded one, else the
    /// built-in one. Metrics that it does not know and global attributes are kept. Remapping the
    /// result again changes nothing.
    pub fn remap(&self, options: &RemapOptions) -> Result<Self> {
        let input = self.expand_clusters()?;
        let (text, origin) = match &options.specification {
            Some(given) => (Some(given.clone()), "the given specification"),
            None if options.built_in => (None, ""),
            None => (input.attachment(SPECIFICATION)?, SPECIFICATION),
        };
        let failed = |error: crate::Error| error.at(origin).in_file(self.name());
        let (hierarchy, masks) = match text {
            Some(text) => (
                parse_specification(&text, &self.limits).map_err(failed)?,
                Masks::new(),
            ),
            None => hierarchy::built_in(input.definitions()),
        };
        let mut flat = adopt(&input, hierarchy)?;
        let models_threads = !options.no_idle_threads && idle::is_modelled(&input)?;
        if models_threads {
            flat = idle::add_idle_threads(flat)?;
        }
        let derived = Arc::new(Derived::new(flat.clone(), masks));
        let mut void = derived.void_metrics()?[..flat.definitions.metrics.len()].to_vec();
        let mut full = Self {
            source: derived,
            ..flat
        };
        if let Some(imbalance) = full.definitions.find_metric("imbalance") {
            void[imbalance.index()] |= full.definitions.locations.len() < 2;
        }
        if models_threads {
            full = imbalance::add_imbalance(full, &void);
        }
        Ok(materialise(&full, void).with_attachment(SPECIFICATION, None))
    }
}

/// The hierarchy's metrics with the input's values, followed by the input's other metrics.
fn adopt(input: &Profile, hierarchy: Definitions) -> Result<Profile> {
    let own = input.definitions();
    let (void, counts_ticks) = (own.void_metrics(), input.counts_ticks());
    let mut unused = own.metrics_by_name();
    let mut definitions = Definitions {
        metrics: hierarchy.metrics,
        ..own.clone()
    };
    definitions
        .mirrors
        .retain(|mirror| !hierarchy.mirrors.contains(mirror));
    definitions.mirrors.splice(0..0, hierarchy.mirrors);

    let mut places = vec![None; own.metrics.len()];
    let mut origins = Vec::new();
    for (id, metric) in definitions.metric_ids().zip(&mut definitions.metrics) {
        let found = unused.remove(metric.name.as_str());
        if let Some(found) = found {
            places[found.index()] = Some(id);
        }
        let origin = found.filter(|_| !metric.kind.is_derived());
        if let Some(origin) = origin {
            metric.data_type = own[origin].data_type;
            metric.value.clone_from(&own[origin].value);
            metric.attributes.clone_from(&own[origin].attributes);
            metric.kind = MetricKind::Exclusive;
        }
        if metric.unit == "sec" && counts_ticks {
            metric.unit = TICKS.into();
        }
        origins.push(origin);
    }
    for id in own.metric_ids().filter(|id| !void[id.index()]) {
        if places[id.index()].is_none() {
            let parent = own[id].parent.and_then(|parent| places[parent.index()]);
            let mut metric = own[id].clone().with_parent(parent);
            // The input computes the values of its formulas, where their variables are set.
            if metric.kind.is_derived() && input.source.is_additive(id) {
                metric.make_stored(MetricKind::Inclusive);
            }
            origins.push(Some(id));
            places[id.index()] = Some(push(&mut definitions.metrics, metric));
        }
    }
    definitions
        .validate(&input.limits)
        .map_err(|error| error.in_file(input.name()))?;
    Ok(input.renumbered(definitions, origins, false))
}

/// Drops void metrics and makes the others stored and inclusive, as Cube's own tool does.
fn materialise(full: &Profile, mut void: Vec<bool>) -> Profile {
    let all = full.definitions();
    let keeps_formula = |metric: &Metric| metric.kind.is_derived() && metric.keep_formula;
    let has_formulas = all.metrics.iter().any(keeps_formula);
    let mut definitions = Definitions {
        metrics: Vec::new(),
        ..all.clone()
    };
    let (mut places, mut origins) = (vec![None; all.metrics.len()], Vec::new());
    for id in all.metric_tree().preorder() {
        let mut metric = all[id].clone();
        void[id.index()] |= metric.parent.is_some_and(|parent| void[parent.index()]);
        if void[id.index()] {
            continue;
        }
        metric.parent = metric.parent.and_then(|parent| places[parent.index()]);
        if !keeps_formula(&metric) {
            metric.data_type = metric.data_type.widened();
            let is_summed = metric.data_type.can_subtract() && metric.data_type != DataType::Rate;
            metric.make_stored(match is_summed {
                true => MetricKind::Inclusive,
                false => MetricKind::Exclusive,
            });
            if !has_formulas {
                metric.formulas.init.clear();
            }
        }
        places[id.index()] = Some(push(&mut definitions.metrics, metric));
        origins.push(Some(id));
    }
    full.renumbered(definitions, origins, true).with_formulas()
}
