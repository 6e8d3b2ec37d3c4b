//! A run along its three trees, for a program that asks many questions of it.

mod hierarchy;
mod sums;
mod system;
mod unsummed;

use std::sync::OnceLock;

use compile_once::vec_of;
use cube_io::{CnodeId, Definitions, LocationId, Profile, Scope};
use serde::{Deserialize, Serialize};

pub use hierarchy::MetricNode;
pub use system::SystemValues;

use super::matching::Matching;
use crate::error::{Error, ErrorKind, Result};
use crate::measurement::{Measurement, cached};
use crate::query::Focus;
use sums::{Blocks, Sums};

/// The metric, call and system trees of a run, as Cube's GUI shows them.
///
/// Each metric is read once and kept as a few sums, from which most answers come. Values are those
/// of [`CallTree`](super::CallTree) and [`FlatProfile`](super::FlatProfile). One that does not exist
/// is not a number.
///
/// ```no_run
/// use pop_metrics::cube_io::Scope;
/// use pop_metrics::inspect::{Explorer, TreeSelection};
///
/// let explorer = Explorer::new(&pop_metrics::Measurement::open("scorep_app_64")?)?;
/// let mut selection = TreeSelection::default();
/// let mpi = explorer.metrics().iter().position(|metric| metric.name == "mpi");
/// selection.metrics.extend(mpi.map(|metric| (metric, Scope::Inclusive)));
/// println!("{:?}", explorer.by_system(&selection)?.groups);
/// # Ok::<(), pop_metrics::Error>(())
/// ```
#[derive(Debug)]
pub struct Explorer {
    run: Measurement,
    hierarchy: Profile,
    metrics: Vec<MetricNode>,
    blocks: Blocks,
    sums: Vec<OnceLock<Sums>>,
}

/// What is selected in each tree. What is covered twice counts once.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TreeSelection {
    /// Places in [`Explorer::metrics`], each with or without its parts.
    pub metrics: Vec<(usize, Scope)>,
    /// Call paths, each with or without its callees. None means all.
    pub call_paths: Vec<(CnodeId, Scope)>,
    /// Whether those are the calls of regions in a flat profile, where a task counts once although
    /// Score-P stores it twice.
    pub is_flat: bool,
    /// Threads and streams. None means all.
    pub locations: Vec<LocationId>,
}

/// A node of a tree with all below it, and alone. It serialises as a pair.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Scoped(pub f64, pub f64);

/// Metrics that add up, each with its factor.
type Terms = Vec<(usize, f64)>;

impl Explorer {
    /// Works out the metric tree, and reads no values.
    ///
    /// # Errors
    ///
    /// If the work is cancelled.
    pub fn new(run: &Measurement) -> Result<Self> {
        let (hierarchy, metrics) = hierarchy::of(run.profile())?;
        Ok(Self {
            blocks: Blocks::new(run.profile()),
            sums: vec_of(metrics.iter().map(|_| OnceLock::new())),
            run: run.clone(),
            hierarchy,
            metrics,
        })
    }

    /// The metric tree, each metric before its parts.
    pub fn metrics(&self) -> &[MetricNode] {
        &self.metrics
    }

    /// The call tree and the system. Its metrics are those of the input.
    pub fn definitions(&self) -> &Definitions {
        self.run.definitions()
    }

    /// A metric on all call paths and these locations, with its parts and without.
    ///
    /// # Errors
    ///
    /// If one of them does not exist, or the values cannot be read.
    pub fn total(&self, metric: usize, locations: &[LocationId]) -> Result<Scoped> {
        let selection = |scope| TreeSelection {
            metrics: vec![(metric, scope)],
            locations: locations.to_vec(),
            ..TreeSelection::default()
        };
        let total = |scope| match self.terms(&selection(scope))? {
            None => self.unsummed_total(metric, locations),
            Some(terms) => {
                let total = |metric| Ok(vec![self.sums(metric)?.total(locations)]);
                Ok(combine(&terms, total)?[0])
            }
        };
        Ok(Scoped(total(Scope::Inclusive)?, total(Scope::Exclusive)?))
    }

    /// The selected metrics on the selected locations, for each call path.
    ///
    /// # Errors
    ///
    /// If the selection names what does not exist or what cannot be added up, or the values cannot
    /// be read.
    pub fn by_call_path(&self, selection: &TreeSelection) -> Result<Vec<Scoped>> {
        let Some(terms) = self.terms(selection)? else {
            return self.unsummed_by_call_path(selection.metrics[0].0, &selection.locations);
        };
        let own = self.own(&terms, &selection.locations)?;
        let inclusive = self.run.reducer().inclusive(own.clone());
        let scoped = |(inclusive, own)| Scoped(inclusive, own);
        Ok(vec_of(inclusive.into_iter().zip(own).map(scoped)))
    }

    /// The same for each region, which is given as its first call path.
    ///
    /// # Errors
    ///
    /// As for [`by_call_path`](Self::by_call_path), and if the metric does not add up.
    pub fn by_region(&self, selection: &TreeSelection) -> Result<Vec<(CnodeId, Scoped)>> {
        let Some(metrics) = self.terms(selection)? else {
            return Err(self.does_not_add_up(selection.metrics[0].0, "by region"));
        };
        let stored = self.own(&metrics, &selection.locations)?;
        let (terms, mut own) = (self.flat_terms(&metrics)?, vec![0.0; stored.len()]);
        for term in &terms {
            own[term.counts_as.index()] += stored[term.cnode.index()];
        }
        let Matching { item_of, items } = Matching::new(&[self.definitions()], false);
        let sums = (self.run.reducer()).by_group(&terms, &own, &item_of[0], items.len());
        let regions = items.iter().zip(sums);
        Ok(vec_of(regions.filter_map(|(item, sums)| {
            sums.map(|it| (item.1, Scoped(it.inclusive, it.own)))
        })))
    }

    /// The selected metrics on the selected call paths, for each element of the system.
    ///
    /// # Errors
    ///
    /// As for [`by_call_path`](Self::by_call_path).
    pub fn by_system(&self, selection: &TreeSelection) -> Result<SystemValues> {
        let Some(metrics) = self.terms(selection)? else {
            return self.unsummed_by_system(selection);
        };
        let reducer = self.run.reducer();
        let (cells, whole) = (&selection.call_paths, selection.call_paths.is_empty());
        let tops = cells.iter().filter(|it| it.1 == Scope::Inclusive);
        let mut chosen = reducer.subtrees(&vec_of(tops.map(|it| it.0)));
        cells.iter().for_each(|it| chosen[it.0.index()] = true);
        let mut counts = vec_of(chosen.iter().map(|&it| u32::from(it || whole)));
        if selection.is_flat && !whole {
            counts.fill(0);
            for term in self.flat_terms(&metrics)? {
                counts[term.cnode.index()] += u32::from(chosen[term.counts_as.index()]);
            }
        }
        let row = |metric| (self.blocks).row(self.source(metric), self.sums(metric)?, &counts);
        let locations = combine(&metrics, row)?;
        let add = |a, b| a + b;
        Ok(SystemValues::folded(self.definitions(), locations, add))
    }

    /// The selected metrics as a sum, or `None` for a single one that does not add up.
    fn terms(&self, selection: &TreeSelection) -> Result<Option<Terms>> {
        let definitions = self.definitions();
        let exists = (selection.metrics.iter()).all(|it| it.0 < self.metrics.len())
            && (selection.call_paths.iter()).all(|it| it.0.index() < definitions.cnodes.len())
            && (selection.locations.iter()).all(|it| it.index() < definitions.locations.len());
        if !exists || selection.metrics.is_empty() {
            let cause = "the selection lacks a metric, or names what does not exist";
            return Err(ErrorKind::BadQuery.because(cause));
        }
        let first = &self.metrics[selection.metrics[0].0];
        for &(metric, _) in &selection.metrics {
            let other = &self.metrics[metric];
            if !other.adds_up {
                return match selection.metrics.len() {
                    1 => Ok(None),
                    _ => Err(self.does_not_add_up(metric, "with another metric")),
                };
            } else if other.unit != first.unit {
                return Err(ErrorKind::BadQuery.because(format!(
                    "{:?} and {:?} have different units, so they have no sum",
                    first.title, other.title
                )));
            }
        }
        Ok(Some(hierarchy::terms(&self.metrics, &selection.metrics)))
    }

    /// Each call path's own value.
    fn own(&self, metrics: &Terms, locations: &[LocationId]) -> Result<Vec<f64>> {
        combine(metrics, |metric| match locations {
            [] => Ok(self.sums(metric)?.own.clone()),
            _ => self.blocks.own(self.source(metric), locations),
        })
    }

    fn flat_terms(&self, metrics: &Terms) -> Result<Vec<crate::reduce::Term>> {
        let mut terms = self.run.reducer().select(&Focus::default())?;
        // A task's stub takes time from the root above `TASKS`, but no visits.
        if metrics.iter().all(|it| self.metrics[it.0].name == "visits") {
            terms.retain(|it| it.cnode == it.counts_as);
        }
        Ok(terms)
    }

    fn sums(&self, metric: usize) -> Result<&Sums> {
        cached(&self.sums[metric], || self.blocks.sums(self.source(metric)))
    }

    fn source(&self, metric: usize) -> sums::Source<'_> {
        let node = &self.metrics[metric];
        match node.is_measured_time {
            true => (self.run.profile(), node.id),
            false => (&self.hierarchy, node.id),
        }
    }

    fn does_not_add_up(&self, metric: usize, how: &str) -> Error {
        let title = &self.metrics[metric].title;
        ErrorKind::BadQuery.because(format!(
            "the values of {title:?} do not add up, so it cannot be shown {how}"
        ))
    }
}

/// The weighted sum of each metric's `values`. What only rounding keeps from 0 becomes 0.
fn combine(metrics: &Terms, values: impl Fn(usize) -> Result<Vec<f64>>) -> Result<Vec<f64>> {
    let mut sums: Vec<(f64, f64)> = Vec::new();
    for &(metric, factor) in metrics {
        let values = values(metric)?;
        sums.resize(values.len(), (0.0, 0.0));
        for ((sum, size), value) in sums.iter_mut().zip(values) {
            (*sum, *size) = (*sum + factor * value, *size + value.abs());
        }
    }
    let snapped = |(sum, size): (f64, f64)| if sum.abs() < 1e-12 * size { 0.0 } else { sum };
    Ok(vec_of(sums.into_iter().map(snapped)))
}
