//! The efficiencies that a series suggests at larger numbers of threads.

mod curve;
mod doubts;
mod tree;

use std::collections::BTreeMap;

use compile_once::{distinct, tree_of, vec_of};
use cube_io::Message;
use serde::Serialize;

pub use curve::Curve;

use super::Series;
use crate::assessment::Assessment;
use crate::error::{ErrorKind, Result};
use crate::measurement::Measurement;
use crate::model::{Key, Metrics};
use crate::query::Query;
use tree::Tree;

/// A curve has two parameters, and the check needs one run to spare and one to predict.
const LEAST_RUNS: usize = 4;
const MOST_TARGETS: usize = 16;
const MOST_THREADS: usize = 1_000_000_000;

/// What a series suggests for a number of threads. None of it was measured.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Projection {
    /// The threads of all processes together.
    pub threads: usize,
    /// The efficiencies of the series' model, and the speedup.
    #[serde(flatten)]
    pub metrics: Metrics,
    /// The least and the most that each known metric is by any curve that fits the runs.
    pub range: BTreeMap<Key, [f64; 2]>,
    /// The lowest of the factors that were fitted, if any could be.
    pub limiting_factor: Option<Key>,
}

/// How the [`Projection`]s of a series were made, and how far they can be trusted.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ProjectionFit {
    /// The efficiency at the top of the tree: the global one if it is known, else the parallel one.
    pub metric: Key,
    /// The curve of each factor that was fitted. The other efficiencies follow from these.
    pub curves: BTreeMap<Key, Curve>,
    /// What the same method makes of the largest run from the smaller ones alone.
    pub check: Projection,
    /// Each value of `check` less the measured one.
    pub errors: BTreeMap<Key, f64>,
    /// Why the projections may be further off than their ranges say.
    pub doubts: Vec<Message>,
}

impl Series {
    /// Adds a projection for each of these numbers of threads.
    pub(super) fn project(
        &mut self,
        targets: &[usize],
        measurements: &[Measurement],
        query: &Query,
    ) -> Result<()> {
        let targets = distinct(targets.iter().copied());
        if targets.is_empty() {
            return Ok(());
        } else if let Some(cause) = refusal(&self.runs, &targets, query) {
            return Err(ErrorKind::BadQuery.because(cause));
        }
        let (reference, largest) = (&self.runs[self.reference], &self.runs[self.runs.len() - 1]);
        let tree = Tree::new(self.model, &self.runs, &targets);
        self.projections = tree.projections(reference);

        let smaller = &self.runs[..self.runs.partition_point(|it| it.threads < largest.threads)];
        let held_out = [largest.threads];
        let check = (Tree::new(self.model, smaller, &held_out).projections(reference)).remove(0);
        let error = |&key: &Key| Some((key, check.metrics.get(key)? - largest.metrics.get(key)?));
        let mut fit = ProjectionFit {
            metric: match self.projections[0].metrics.get(Key::GlobalEfficiency) {
                Some(_) => Key::GlobalEfficiency,
                None => Key::ParallelEfficiency,
            },
            curves: tree.curves,
            errors: tree_of(check.range.keys().filter_map(error)),
            check,
            doubts: Vec::new(),
        };
        fit.doubts = doubts::doubts(self, measurements, &fit);
        self.projection_fit = Some(fit);
        Ok(())
    }
}

/// Why these runs cannot be projected to these `targets`, of which there are some, in rising order.
fn refusal(runs: &[Assessment], targets: &[usize], query: &Query) -> Option<String> {
    let sizes = distinct(runs.iter().map(|run| run.threads));
    let (largest, first, last) = (sizes.last()?, targets.first()?, targets.last()?);
    Some(if !query.focus.ranks.is_empty() {
        "a projection is of all ranks, as some of them do not grow with the run".into()
    } else if sizes.len() < LEAST_RUNS {
        let sizes = vec_of(sizes.iter().map(usize::to_string));
        let sizes = crate::words::list(&sizes);
        format!(
            "a projection needs runs on at least four different numbers of threads, and has only {sizes}"
        )
    } else if first <= largest {
        format!(
            "a projection is to more threads in all than the largest run's {largest}, not to {first}"
        )
    } else if *last > MOST_THREADS {
        format!("a projection is to at most {MOST_THREADS} threads, not to {last}")
    } else if targets.len() > MOST_TARGETS {
        let asked = targets.len();
        format!("a projection is to at most {MOST_TARGETS} numbers of threads, not to {asked}")
    } else {
        return None;
    })
}
