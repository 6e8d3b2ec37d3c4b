//! The time that OpenMP workers spend outside parallel regions, which no measurement records.
//!
//! ```text
//! master  |-- serial --|======= parallel =======|-- serial --|
//! worker  |... idle ...|==== parallel ====|.....|... idle ...|
//!                                          limited parallelism
//! ```

use std::sync::Arc;

use compile_once::Order;

use crate::profile::Source;
use crate::value::floats_mut;
use crate::{
    CnodeId, DataType, LocationKind, MetricId, Profile, Region, RegionClass, Result, Scope,
};

/// Smaller differences between a master and a worker are rounding.
const SHORTEST_IDLE: f64 = 1e-10;

/// Whether a process's threads are an OpenMP team. POSIX threads are not, and a Paraver trace
/// records the idle time itself.
pub fn is_modelled(profile: &Profile) -> Result<bool> {
    let definitions = profile.definitions();
    let visits = definitions.find_metric("visits");
    let mut row = crate::Row::new();
    for cnode in definitions.cnode_ids() {
        let region = definitions.region_of(cnode);
        let mut is_visited = || -> Result<bool> {
            let Some(visits) = visits else {
                return Ok(true);
            };
            Ok(profile.read_row(visits, cnode, Scope::Exclusive, &mut row)?
                && row.values().any(|value| value.to_f64() != 0.0))
        };
        if region.name.contains("pthread") && is_visited()? {
            return Ok(false);
        }
    }
    Ok(true)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Serial,
    OpensParallel,
    InsideParallel,
}

fn opens_parallel(region: &Region) -> bool {
    region.is_parallel()
        || region.file == "OMP"
        || matches!(region.description.as_str(), "OMP" | "pomp")
}

/// Fills the idle metrics and adds them to `time`, unless that has been done or there is no OpenMP.
pub fn add_idle_threads(base: Profile) -> Result<Profile> {
    let definitions = base.definitions();
    let stored = |name| {
        definitions.find_metric(name).filter(|&id| {
            !definitions[id].kind.is_derived() && definitions[id].data_type == DataType::Double
        })
    };
    let (Some(time), Some(idle)) = (stored("time"), stored("omp_idle_threads")) else {
        return Ok(base);
    };
    let regions = || definitions.cnodes.iter().map(|it| &definitions[it.region]);
    if !regions().any(|region| region.inferred_paradigm() == "openmp")
        || regions().any(|region| region.class() == RegionClass::NotRunning)
        || base.rows().present(idle, Scope::Exclusive)?.contains(&true)
    {
        return Ok(base);
    }
    let mut phases: Vec<Phase> = Vec::new();
    for (cnode, region) in definitions.cnodes.iter().zip(regions()) {
        let outer = cnode.parent.map_or(Phase::Serial, |it| phases[it.index()]);
        phases.push(match outer {
            Phase::Serial if opens_parallel(region) => Phase::OpensParallel,
            Phase::Serial => Phase::Serial,
            _ => Phase::InsideParallel,
        });
    }
    let mut workers = Vec::new();
    for mut threads in definitions.locations_by_group() {
        threads.retain(|&location| definitions[location].kind == LocationKind::Thread);
        threads.order_by_key(|&thread| definitions[thread].rank);
        for worker in threads.iter().skip(1) {
            workers.push((worker.index(), threads[0].index()));
        }
    }
    let limited = stored("omp_limited_parallelism");
    let source = Arc::new(Idle {
        base: base.clone(),
        time,
        idle,
        limited,
        phases,
        workers,
    });
    Ok(Profile { source, ..base })
}

struct Idle {
    base: Profile,
    time: MetricId,
    idle: MetricId,
    limited: Option<MetricId>,
    phases: Vec<Phase>,
    /// The column of each worker and of its master.
    workers: Vec<(usize, usize)>,
}

impl Idle {
    fn computes(&self, metric: MetricId) -> bool {
        metric == self.time || metric == self.idle || Some(metric) == self.limited
    }

    fn has_idle_time(&self, metric: MetricId, cnode: CnodeId) -> bool {
        match self.phases[cnode.index()] {
            _ if self.workers.is_empty() => false,
            Phase::Serial => Some(metric) != self.limited,
            Phase::OpensParallel => true,
            Phase::InsideParallel => false,
        }
    }
}

impl Source for Idle {
    fn serves(&self, metric: MetricId, scope: Scope) -> bool {
        if self.computes(metric) {
            scope == Scope::Exclusive
        } else {
            self.base.source.serves(metric, scope)
        }
    }

    fn has_row(&self, metric: MetricId, cnode: CnodeId, scope: Scope) -> Result<bool> {
        if !self.computes(metric) {
            return self.base.source.has_row(metric, cnode, scope);
        }
        Ok(self.has_idle_time(metric, cnode)
            || (metric == self.time && self.base.rows().has_row(metric, cnode, scope)?))
    }

    fn read(&self, metric: MetricId, cnode: CnodeId, scope: Scope, row: &mut [u64]) -> Result<()> {
        if !self.computes(metric) {
            return self.base.source.read(metric, cnode, scope, row);
        }
        let (rows, is_time) = (self.base.rows(), metric == self.time);
        if is_time {
            rows.read_or_clear(self.time, cnode, Scope::Exclusive, row)?;
        } else {
            row.fill(0);
        }
        let phase = self.phases[cnode.index()];
        if phase == Phase::InsideParallel {
            return Ok(());
        }
        let mut measured = row.to_vec();
        if phase == Phase::OpensParallel || !is_time {
            let scope = match phase {
                Phase::Serial => Scope::Exclusive,
                _ => Scope::Inclusive,
            };
            rows.read_or_clear(self.time, cnode, scope, &mut measured)?;
        }
        let (measured, row) = (floats_mut(&mut measured), floats_mut(row));
        for &(worker, master) in &self.workers {
            let lag = measured[master] - measured[worker];
            row[worker] += match phase {
                Phase::Serial => measured[master],
                _ if lag >= SHORTEST_IDLE => lag,
                _ => 0.0,
            };
        }
        Ok(())
    }
}
