//! Adds up bytes, visits and time for each region and type, process by process.

use compile_once::vec_of;

use super::events::{EventSizes, is_iteration};
use super::{Score, ScoreOptions, ScoreRow};
use crate::value::floats;
use crate::{CnodeId, DataType, Definitions, MetricId, Parameter, Profile, Result, Row, Scope};

/// Each type with its paradigm and whether a filter can reach it, in the order that breaks ties.
const GROUPS: [(&str, &str, bool); 17] = [
    ("ALL", "", true),
    ("FLT", "", true),
    ("USR", "", true),
    ("LIB", "libwrap", true),
    ("COM", "", true),
    ("MPI", "mpi", false),
    ("OMP", "openmp", false),
    ("SHMEM", "shmem", false),
    ("PTHREAD", "pthread", false),
    ("CUDA", "cuda", true),
    ("OPENCL", "opencl", false),
    ("OPENACC", "openacc", false),
    ("MEMORY", "memory", false),
    ("SCOREP", "measurement", false),
    ("IO", "io", false),
    ("KOKKOS", "kokkos", true),
    ("HIP", "hip", true),
];
const ALL: usize = 0;
const FLT: usize = 1;
const USR: usize = 2;
const COM: usize = 4;

/// The type of each region. User code on the way to a call of a runtime is `COM`.
fn groups_of_regions(definitions: &Definitions) -> Vec<usize> {
    let mut groups = Vec::new();
    for (region, class) in definitions.regions.iter().zip(definitions.region_classes()) {
        let paradigm = region.inferred_paradigm();
        let is_users = paradigm.is_empty() || (region.paradigm == "user" && !class.is_mpi());
        let group = GROUPS.iter().position(|it| it.1 == paradigm && !is_users);
        groups.push(group.unwrap_or(USR));
    }
    let mut leads_to_runtime = vec![false; definitions.cnodes.len()];
    for (index, cnode) in definitions.cnodes.iter().enumerate().rev() {
        let group = &mut groups[cnode.region.index()];
        if leads_to_runtime[index] && *group == USR {
            *group = COM;
        }
        if let Some(parent) = cnode.parent {
            leads_to_runtime[parent.index()] |= leads_to_runtime[index] || *group > COM;
        }
    }
    groups
}

/// What one call path holds on one process.
#[derive(Clone, Copy, Default)]
struct Usage {
    bytes: u64,
    visits: u64,
    hits: u64,
    time: f64,
}

#[derive(Clone, Default)]
struct UsageSum {
    total: Usage,
    bytes_by_process: Vec<u64>,
}

impl UsageSum {
    fn add(&mut self, usages: &[Usage]) {
        self.bytes_by_process.resize(usages.len(), 0);
        for (bytes, usage) in self.bytes_by_process.iter_mut().zip(usages) {
            *bytes = bytes.saturating_add(usage.bytes);
            self.total.bytes = self.total.bytes.saturating_add(usage.bytes);
            self.total.visits = self.total.visits.saturating_add(usage.visits);
            self.total.hits = self.total.hits.saturating_add(usage.hits);
            self.total.time += usage.time;
        }
    }

    fn row(&self, name: String, group: usize, filtered: Option<bool>, sampled: bool) -> ScoreRow {
        ScoreRow {
            mangled_name: name.clone(),
            name,
            group: GROUPS[group].0.into(),
            filtered,
            max_buffer_bytes: self.bytes_by_process.iter().copied().max().unwrap_or(0),
            total_bytes: self.total.bytes,
            visits: self.total.visits,
            hits: sampled.then_some(self.total.hits),
            time: self.total.time,
        }
    }
}

struct UsageReader<'a> {
    profile: &'a Profile,
    time: MetricId,
    /// The time of OpenMP workers that post-processing added to `time`.
    idle: Option<MetricId>,
    visits: MetricId,
    hits: Option<MetricId>,
    sizes: EventSizes,
    row: Row,
}

impl UsageReader<'_> {
    /// The sums over each process. Of statistics, `part` picks the count or the sum.
    fn by_process(
        &mut self,
        metric: Option<MetricId>,
        cnode: CnodeId,
        part: usize,
    ) -> Result<Vec<f64>> {
        let definitions = self.profile.definitions();
        let mut sums = vec![0.0; definitions.groups.len()];
        if let Some(metric) = metric
            && self
                .profile
                .read_row(metric, cnode, Scope::Exclusive, &mut self.row)?
        {
            let data_type = self.row.data_type;
            for (value, location) in self.row.lanes().zip(&definitions.locations) {
                sums[location.group.index()] += if data_type == DataType::TauAtomic {
                    floats(value)[part]
                } else {
                    data_type.scalar(value)
                };
            }
        }
        Ok(sums)
    }

    fn usages(&mut self, cnode: CnodeId, per_visit: u64) -> Result<Vec<Usage>> {
        let (count, sum) = (0, 3);
        let visits = self.by_process(Some(self.visits), cnode, count)?;
        let hits = self.by_process(self.hits, cnode, count)?;
        let time = self.by_process(Some(self.time), cnode, sum)?;
        let idle = self.by_process(self.idle, cnode, sum)?;
        let usage = |process: usize| match (visits[process] as u64, hits[process] as u64) {
            (0, 0) => Usage::default(),
            (visits, hits) => {
                let bytes = visits
                    .saturating_mul(per_visit)
                    .saturating_add(hits.saturating_mul(self.sizes.hit));
                Usage {
                    bytes,
                    visits,
                    hits,
                    time: time[process] - idle[process],
                }
            }
        };
        Ok(vec_of((0..visits.len()).map(usage)))
    }
}

/// The rows of the table, unsorted, with `ALL` first.
pub fn rows(profile: &Profile, options: &ScoreOptions) -> Result<Score> {
    let definitions = profile.definitions();
    let time = profile.metric("time")?;
    // Where threads were condensed into statistics, the count of times is that of visits.
    let counts_visits = definitions[time].data_type == DataType::TauAtomic
        && definitions.find_metric("visits").is_none();
    let visits = if counts_visits {
        time
    } else {
        profile.metric("visits")?
    };
    let hits = definitions.find_metric("hits");
    let mut reader = UsageReader {
        profile,
        time,
        idle: definitions.find_metric("omp_idle_threads"),
        visits,
        hits,
        sizes: EventSizes::new(definitions, options.counters),
        row: Row::new(),
    };

    // An iteration counts as a visit of its loop.
    let mut calls = vec![Vec::new(); definitions.regions.len()];
    for cnode in definitions.cnode_ids() {
        let owner = definitions[cnode]
            .parent
            .filter(|_| is_iteration(definitions.region_of(cnode)))
            .unwrap_or(cnode);
        calls[definitions[owner].region.index()].push(cnode);
    }
    let groups = groups_of_regions(definitions);
    let mut whole = vec![UsageSum::default(); GROUPS.len()];
    let mut remaining = whole.clone();
    let (mut score, sampled) = (Score::default(), hits.is_some());
    let regions = definitions.regions.iter().zip(&groups).zip(&calls);
    for ((region, &group), calls) in regions.filter(|(_, calls)| !calls.is_empty()) {
        let can_be_filtered = GROUPS[group].2 && region.paradigm != "sampling";
        let filtered = (options.filter.as_ref()).map(|it| can_be_filtered && it.excludes(region));
        let is_root = calls.iter().any(|&it| definitions[it].parent.is_none());
        let frame = reader.sizes.per_visit(region, is_root);
        let mut sum = UsageSum::default();
        for &cnode in calls {
            let size = |parameter: &Parameter| match parameter.numeric {
                _ if is_iteration(definitions.region_of(cnode)) => 0,
                true => reader.sizes.numeric_parameter,
                false => reader.sizes.text_parameter,
            };
            let per_visit = frame + definitions[cnode].parameters.iter().map(size).sum::<u64>();
            let usages = reader.usages(cnode, per_visit)?;
            sum.add(&usages);
            for group in [ALL, groups[definitions[cnode].region.index()]] {
                whole[group].add(&usages);
                if filtered == Some(false) {
                    remaining[group].add(&usages);
                }
            }
            if filtered == Some(true) {
                remaining[FLT].add(&usages);
            }
        }
        let name = if options.mangled {
            &region.mangled_name
        } else {
            &region.name
        };
        score.regions.push(ScoreRow {
            mangled_name: region.mangled_name.clone(),
            ..sum.row(name.clone(), group, filtered, sampled)
        });
    }
    let has_filter = options.filter.is_some();
    for (group, &(name, _, can_be_filtered)) in GROUPS.iter().enumerate() {
        let row = whole[group].row(name.into(), group, has_filter.then_some(false), sampled);
        score.groups.push(row);
        let (name, filtered) = if group == FLT {
            (name.into(), Some(true))
        } else {
            (format!("{name}-FLT"), (!can_be_filtered).then_some(false))
        };
        let row = has_filter.then(|| remaining[group].row(name, group, filtered, sampled));
        score.filtered_groups.extend(row);
    }
    Ok(score)
}
