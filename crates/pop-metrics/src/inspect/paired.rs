//! The call trees of two runs, laid over each other.

use compile_once::vec_of;
use serde::Serialize;

use super::matching::Matching;
use super::values::{Over, Values};
use crate::error::Result;
use crate::measurement::Measurement;
use crate::query::Focus;
use crate::words::RegionLabel;

/// One metric of two runs on one call tree. Its values are those of a
/// [`RunTable`](super::RunTable) by call path.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PairedTree {
    /// The metric's unique name.
    pub metric: String,
    /// Its unit, as in the file.
    pub unit: String,
    /// How the threads' values became one.
    pub over: Over,
    /// The call paths that either run has, each after its caller.
    pub call_paths: Vec<PairedPath>,
}

/// A call path in both runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PairedPath {
    /// The place of its caller.
    pub parent: Option<usize>,
    /// Its region's name in each run that has it. Versions may differ in the lines of constructs.
    pub regions: [Option<String>; 2],
    /// The later of those, demangled.
    pub readable_name: String,
    /// Its value with all that it calls, in each run that has it in the focus.
    pub inclusive: [Option<f64>; 2],
    /// Its own value, likewise.
    pub exclusive: [Option<f64>; 2],
}

impl PairedTree {
    /// Pairs the call paths by their names. Without `metric` it takes `time`, and without `over`
    /// what a table would.
    ///
    /// # Errors
    ///
    /// If a run lacks the metric or the focus, or the metric does not add up.
    pub fn new(
        runs: [&Measurement; 2],
        metric: Option<&str>,
        over: Option<Over>,
        focus: &Focus,
    ) -> Result<Self> {
        let is_time = metric.is_none_or(|it| it.eq_ignore_ascii_case("time"));
        let over = Over::settled(over, &runs, is_time, true);
        let both = Values::of_each(&runs, metric, focus, over)?;
        let definitions = [0, 1].map(|run| both[run].definitions());
        let Matching { item_of, items } = Matching::new(&definitions, true);
        let sums = |run: usize| -> Result<_> {
            Ok(both[run].by_group(&both[run].own()?, &item_of[run], items.len()))
        };
        let sums = [sums(0)?, sums(1)?];
        let path = |(item, &(run, id)): (usize, &(usize, cube_io::CnodeId))| PairedPath {
            parent: (definitions[run][id].parent).map(|it| item_of[run][it.index()]),
            regions: [None, None],
            readable_name: RegionLabel::of(definitions[run].region_of(id)).readable_name,
            inclusive: [0, 1].map(|run| sums[run][item].map(|it| it.inclusive)),
            exclusive: [0, 1].map(|run| sums[run][item].map(|it| it.own)),
        };
        let mut call_paths = vec_of(items.iter().enumerate().map(path));
        for (run, definitions) in definitions.iter().enumerate() {
            for (id, &item) in definitions.cnode_ids().zip(&item_of[run]) {
                call_paths[item].regions[run] = Some(definitions.region_of(id).name.clone());
            }
        }
        Ok(Self {
            metric: both[0].about().name.clone(),
            unit: both[0].about().unit.clone(),
            over,
            call_paths,
        })
    }
}
