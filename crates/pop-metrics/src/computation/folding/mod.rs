//! Folding: what happens inside a region, from the sparse samples of its many instances.

mod fit;
mod folded;

use std::collections::BTreeMap;
use std::path::Path;

use compile_once::{Order, vec_of};
use pop_trace::observe::{Stretch, instances};
use serde::Serialize;

use crate::SCHEMA;
use crate::computation::phases::Clustering;
use crate::computation::phases::{PhaseOptions, first_trace};
use crate::error::{ErrorKind, Result};
use crate::measurement::Loader;
use crate::query::Ideal;
use crate::warning::Warning;

/// The default of [`FoldOptions::max_segments`].
pub(crate) const MOST_SEGMENTS: usize = 8;

/// What to fold, and how.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FoldOptions {
    target: Target,
    /// The most segments to split it into, from 1 to 16. The default is 8.
    pub max_segments: usize,
}

#[derive(Clone, Debug, PartialEq)]
enum Target {
    Region(String),
    Cluster(usize, PhaseOptions),
}

impl FoldOptions {
    /// The visits of a region: a name, a glob or a call path, as in a [`Focus`](crate::Focus).
    pub fn region(pattern: impl Into<String>) -> Self {
        Self {
            target: Target::Region(pattern.into()),
            max_segments: MOST_SEGMENTS,
        }
    }

    /// The bursts of the cluster that has this id when the trace is clustered with `options`.
    pub fn cluster(id: usize, options: PhaseOptions) -> Self {
        Self {
            target: Target::Cluster(id, options),
            ..Self::region("")
        }
    }
}

/// One instance that stands for all. It serialises as `pop-cli fold --format json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Folding {
    /// The version of this layout.
    pub schema: u32,
    /// The input as it was named.
    pub input: String,
    /// The region's name, or `cluster N`.
    pub target: String,
    /// If nothing can be fitted, what to measure. There are then no segments.
    pub missing: Option<String>,
    /// The instances that were folded.
    pub instances: u64,
    /// The instances that were left out for their length.
    pub outliers: u64,
    /// The mean seconds of those that were folded.
    pub mean_duration: Option<f64>,
    /// The samples that fell into them.
    pub samples: u64,
    /// The stretches in which all rates are constant, in order.
    pub segments: Vec<Segment>,
    /// The curve of each counter.
    pub counters: Vec<FoldedCounter>,
    /// Doubts about the trace and the fit. They serialise as their messages.
    #[serde(serialize_with = "crate::warning::as_messages")]
    pub warnings: Vec<Warning>,
}

/// A stretch of the folded instance.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Segment {
    /// Where it begins, as a share of the instance.
    pub from: f64,
    /// Where it ends.
    pub to: f64,
    /// Its seconds in a mean instance.
    pub time: f64,
    /// The samples in it.
    pub samples: u64,
    /// Millions of instructions per second.
    pub mips: Option<f64>,
    /// Instructions per cycle.
    pub ipc: Option<f64>,
    /// Each counter's events per second.
    pub rates: BTreeMap<String, f64>,
    /// The five source lines that were sampled most.
    pub lines: Vec<SampledLine>,
}

/// A source line in a [`Segment`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SampledLine {
    /// The function.
    pub function: String,
    /// Its file.
    pub file: Option<String>,
    /// The line.
    pub line: Option<u32>,
    /// Its share of the segment's samples that name a function.
    pub share: f64,
}

/// One counter along the folded instance.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FoldedCounter {
    /// The counter's name.
    pub name: String,
    /// The samples at which it was read.
    pub samples: u64,
    /// Its mean events per second over whole instances.
    pub per_second: f64,
    /// The corners of the fitted curve: the share of the time, and the share counted by then.
    pub curve: Vec<(f64, f64)>,
    /// The root mean square distance of the samples from the curve, as a share of the count.
    pub residual: f64,
    /// Up to 1,000 of the samples, in the units of `curve`.
    #[serde(skip)]
    pub points: Vec<(f64, f64)>,
}

impl Loader {
    /// Folds the samples of all instances of a region or a cluster, on all threads, onto one.
    ///
    /// # Errors
    ///
    /// If there is no trace, it cannot be read, or the region or cluster does not exist. A trace
    /// without samples is no error: see [`Folding::missing`].
    pub fn fold(&self, path: impl AsRef<Path>, options: &FoldOptions) -> Result<Folding> {
        let (path, most) = (path.as_ref(), options.max_segments);
        if !(1..=16).contains(&most) {
            return Err(ErrorKind::BadQuery.because("the most segments must lie between 1 and 16"));
        }
        match &options.target {
            Target::Region(pattern) => self.fold_region(path, pattern, most),
            Target::Cluster(id, options) => (self.cluster_with(path, options, true))
                .and_then(|clustering| self.fold_cluster(&clustering, *id, most)),
        }
        .map_err(|error| error.at(path))
    }

    pub(crate) fn fold_cluster(
        &self,
        clustering: &Clustering,
        id: usize,
        most: usize,
    ) -> Result<Folding> {
        let run = &clustering.run;
        let clusters = run.clusters.len();
        if !(1..=clusters).contains(&id) {
            let cause =
                format!("there is no cluster {id}; `phases` finds {clusters}, numbered from 1");
            return Err(ErrorKind::BadQuery.because(cause));
        }
        let mut result = Folding {
            schema: SCHEMA,
            input: run.input.clone(),
            target: format!("cluster {id}"),
            warnings: run.warnings.clone(),
            ..Folding::default()
        };
        let is_meant = |thread, at, _: &Stretch| clustering.cluster_of(thread, at) == Some(id);
        folded::fold(&clustering.bursts, &is_meant, most, self, &mut result)?;
        Ok(result)
    }

    fn fold_region(&self, path: &Path, pattern: &str, most: usize) -> Result<Folding> {
        // Patterns are read against the call tree, which takes a first pass over the trace.
        let file = first_trace(path)?;
        let loader = Self {
            ideal: Some(Ideal::Waits),
            root_causes: false,
            ..self.clone()
        };
        let measurement = loader.open(&file)?;
        let definitions = measurement.definitions();
        let marks = measurement.reducer().mark(&[pattern.into()])?;
        let marked = definitions.cnode_ids().filter(|id| marks[id.index()]);
        let mut names = vec_of(marked.map(|id| definitions.region_of(id).name.clone()));
        names.order();
        names.dedup();
        let [name] = &names[..] else {
            let (count, first) = (names.len(), names[..names.len().min(5)].join(", "));
            let cause =
                format!("`{pattern}` names {count} regions, such as {first}; folding needs one");
            return Err(ErrorKind::BadQuery.because(cause));
        };
        let instances = self.read_trace(&file, |trace, options| instances(trace, options, name))?;
        let mut result = Folding {
            schema: SCHEMA,
            input: path.display().to_string(),
            target: name.clone(),
            warnings: vec_of(
                instances
                    .diagnostics
                    .iter()
                    .map(pop_trace::Diagnostic::warning),
            ),
            ..Folding::default()
        };
        let is_meant = |_, _, instance: &Stretch| {
            let path = instances.sites[instance.site as usize].path;
            path.is_some_and(|path| marks.get(path as usize) == Some(&true))
        };
        folded::fold(&instances, &is_meant, most, self, &mut result)?;
        Ok(result)
    }
}
