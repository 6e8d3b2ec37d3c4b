//! How far each thread's computation is from the mean, call path by call path.

use std::sync::Arc;

use compile_once::vec_of;

use crate::profile::Source;
use crate::value::floats_mut;
use crate::{CnodeId, DataType, LocationKind, MetricId, Profile, Result, Row, Scope};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    All,
    Above,
    /// The excess of the only thread that came there.
    Single,
    Below,
    /// The shortfall of threads that never came there.
    Bypass,
    /// The same, where only one thread came.
    Singularity,
}

const PARTS: [(&str, Part); 6] = [
    ("imbalance", Part::All),
    ("imbalance_above", Part::Above),
    ("imbalance_above_single", Part::Single),
    ("imbalance_below", Part::Below),
    ("imbalance_below_bypass", Part::Bypass),
    ("imbalance_below_singularity", Part::Singularity),
];

/// Fills the imbalance metrics that the hierarchy has.
pub fn add_imbalance(base: Profile, void: &[bool]) -> Profile {
    let definitions = base.definitions();
    let find = |name| definitions.find_metric(name).filter(|id| !void[id.index()]);
    let Some(work) = find("comp").or_else(|| find("execution")) else {
        return base;
    };
    let mut parts = vec![None; definitions.metrics.len()];
    for (name, part) in PARTS {
        let is_fillable = |&id: &MetricId| {
            !definitions[id].kind.is_derived() && definitions[id].data_type == DataType::Double
        };
        if let Some(id) = find(name).filter(is_fillable) {
            parts[id.index()] = Some(part);
        }
    }
    let mut parallel: Vec<bool> = Vec::new();
    for cnode in &definitions.cnodes {
        let is_inside = cnode.parent.is_some_and(|parent| parallel[parent.index()]);
        parallel.push(is_inside || definitions[cnode.region].is_parallel());
    }
    let counts = |location: &crate::Location| {
        location.kind == LocationKind::Thread && !definitions[location.group].name.contains("VOID")
    };
    let columns = 0..definitions.locations.len();
    let threads = vec_of(columns.filter(|&it| counts(&definitions.locations[it])));
    let mut masters = threads.clone();
    masters.retain(|&column| definitions.locations[column].rank == 0);
    let mut below_work = definitions.metric_tree().children(work).to_vec();
    below_work.retain(|id| !void[id.index()]);
    let source = Arc::new(Imbalance {
        work,
        below_work,
        visits: find("visits"),
        has_openmp: find("omp_time").is_some(),
        visitors: vec_of(parallel.iter().map(|_| Default::default())),
        base: base.clone(),
        parts,
        parallel,
        threads,
        masters,
    });
    Profile { source, ..base }
}

struct Imbalance {
    base: Profile,
    work: MetricId,
    /// Its child metrics, such as I/O, which do not count.
    below_work: Vec<MetricId>,
    visits: Option<MetricId>,
    has_openmp: bool,
    parts: Vec<Option<Part>>,
    parallel: Vec<bool>,
    threads: Vec<usize>,
    masters: Vec<usize>,
    /// For each call path, how many of those judged came there.
    visitors: Vec<std::sync::OnceLock<usize>>,
}

impl Imbalance {
    /// The columns that are compared at a call path.
    fn judged(&self, cnode: CnodeId) -> &[usize] {
        if self.parallel[cnode.index()] {
            &self.threads
        } else {
            &self.masters
        }
    }

    fn row(&self, metric: MetricId, cnode: CnodeId) -> Result<Vec<f64>> {
        let mut row = Row::new();
        self.base
            .read_row(metric, cnode, Scope::Exclusive, &mut row)?;
        Ok(row.into_f64())
    }

    /// Whether a part that depends on visits can be other than zero.
    fn applies(&self, part: Part, cnode: CnodeId) -> Result<bool> {
        let is_judged = self.parallel[cnode.index()] || !self.has_openmp;
        let Some(visits) = self.visits.filter(|_| is_judged) else {
            return Ok(false);
        };
        let (judged, known) = (self.judged(cnode), &self.visitors[cnode.index()]);
        let visitors = match known.get() {
            Some(&visitors) => visitors,
            None => {
                let visits = self.row(visits, cnode)?;
                *known.get_or_init(|| judged.iter().filter(|&&it| visits[it] != 0.0).count())
            }
        };
        Ok(if part == Part::Bypass {
            visitors < judged.len()
        } else {
            visitors == 1
        })
    }
}

impl Source for Imbalance {
    fn serves(&self, metric: MetricId, scope: Scope) -> bool {
        self.parts[metric.index()].map_or_else(
            || self.base.source.serves(metric, scope),
            |_| scope == Scope::Exclusive,
        )
    }

    fn has_row(&self, metric: MetricId, cnode: CnodeId, scope: Scope) -> Result<bool> {
        let Some(part) = self.parts[metric.index()] else {
            return self.base.source.has_row(metric, cnode, scope);
        };
        Ok(self.base.rows().has_row(self.work, cnode, scope)?
            && (matches!(part, Part::All | Part::Above | Part::Below)
                || self.applies(part, cnode)?))
    }

    fn read(&self, metric: MetricId, cnode: CnodeId, scope: Scope, row: &mut [u64]) -> Result<()> {
        let Some(part) = self.parts[metric.index()] else {
            return self.base.source.read(metric, cnode, scope, row);
        };
        let mut work = self.row(self.work, cnode)?;
        for &child in &self.below_work {
            if self.base.rows().has_row(child, cnode, scope)? {
                work.iter_mut()
                    .zip(self.row(child, cnode)?)
                    .for_each(|(own, below)| *own -= below);
            }
        }
        let visits = match (part, self.visits) {
            (Part::Single | Part::Bypass | Part::Singularity, Some(visits)) => {
                self.row(visits, cnode)?
            }
            _ => Vec::new(),
        };
        let judged = self.judged(cnode);
        let mean =
            self.threads.iter().map(|&column| work[column]).sum::<f64>() / judged.len() as f64;
        row.fill(0);
        let row = floats_mut(row);
        for &column in judged {
            let excess = work[column] - mean;
            row[column] = match part {
                Part::All => excess.abs(),
                Part::Above => excess.max(0.0),
                Part::Below => (0.0 - excess).max(0.0),
                Part::Single if visits[column] != 0.0 => mean * (judged.len() - 1) as f64,
                Part::Bypass | Part::Singularity if visits[column] == 0.0 => mean,
                _ => 0.0,
            };
        }
        Ok(())
    }

    fn is_additive(&self, metric: MetricId) -> bool {
        self.base.source.is_additive(metric)
    }
}
