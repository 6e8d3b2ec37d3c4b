//! Adds up bytes, visits and time for each region and type, process by process.

use super::events::{EventSizes, is_iteration};
use super::{Score, ScoreOptions, ScoreRow};
use crate::value::floats;
use crate::{CnodeId, DataType, Definitions, MetricId, Profile, Region, Result, Row, Scope};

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
    let by_paradigm = |(region, class): (&Region, crate::RegionClass)| {
        let paradigm = if region.paradigm == "user" && !class.is_mpi() {
            "user"
        } else {
            region.inferred_paradigm()
        };
        let family = paradigm
            .split(':')
            .next()
            .filter(|family| !family.is_empty());
        GROUPS
            .iter()
            .position(|&(_, known, _)| Some(known) == family)
            .unwrap_or(USR)
    };
    let mut groups: Vec<usize> = definitions
        .regions
        .iter()
        .zip(definitions.region_classes())
        .map(by_paradigm)
        .collect();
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
        let (visits, hits) = (
            self.by_process(Some(self.visits), cnode, count)?,
            self.by_process(self.hits, cnode, count)?,
        );
        let (time, idle) = (
            self.by_process(Some(self.time), cnode, sum)?,
            self.by_process(self.idle, cnode, sum)?,
        );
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
        Ok((0..visits.len()).map(usage).collect())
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
    let (idle, hits) = (
        definitions.find_metric("omp_idle_threads"),
        definitions.find_metric("hits"),
    );
    let mut reader = UsageReader {
        profile,
        time,
        idle,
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
    let (mut whole, mut remaining) = (
        vec![UsageSum::default(); GROUPS.len()],
        vec![UsageSum::default(); GROUPS.len()],
    );
    let mut score = Score::default();
    for ((region, calls), &group) in definitions
        .regions
        .iter()
        .zip(&calls)
        .zip(&groups)
        .filter(|((_, calls), _)| !calls.is_empty())
    {
        let can_be_filtered = GROUPS[group].2 && region.paradigm != "sampling";
        let filtered = options
            .filter
            .as_ref()
            .map(|filter| can_be_filtered && filter.excludes(region));
        let frame = reader.sizes.per_visit(
            region,
            calls
                .iter()
                .any(|&cnode| definitions[cnode].parent.is_none()),
        );
        let mut sum = UsageSum::default();
        for &cnode in calls {
            let parameters = definitions[cnode]
                .parameters
                .iter()
                .filter(|_| !is_iteration(definitions.region_of(cnode)));
            let size = |numeric| {
                if numeric {
                    reader.sizes.numeric_parameter
                } else {
                    reader.sizes.text_parameter
                }
            };
            let per_visit = frame
                + parameters
                    .map(|parameter| size(parameter.numeric))
                    .sum::<u64>();
            let (usages, own_group) = (
                reader.usages(cnode, per_visit)?,
                groups[definitions[cnode].region.index()],
            );
            sum.add(&usages);
            [ALL, own_group]
                .iter()
                .for_each(|&group| whole[group].add(&usages));
            match filtered {
                Some(true) => remaining[FLT].add(&usages),
                Some(false) => [ALL, own_group]
                    .iter()
                    .for_each(|&group| remaining[group].add(&usages)),
                None => {}
            }
        }
        let name = if options.mangled {
            &region.mangled_name
        } else {
            &region.name
        };
        score.regions.push(ScoreRow {
            mangled_name: region.mangled_name.clone(),
            ..sum.row(name.clone(), group, filtered, hits.is_some())
        });
    }
    let has_filter = options.filter.is_some();
    for (group, &(name, _, can_be_filtered)) in GROUPS.iter().enumerate() {
        score.groups.push(whole[group].row(
            name.into(),
            group,
            has_filter.then_some(false),
            hits.is_some(),
        ));
        let (name, filtered) = if group == FLT {
            (name.into(), Some(true))
        } else {
            (format!("{name}-FLT"), (!can_be_filtered).then_some(false))
        };
        score.filtered_groups.extend(
            has_filter.then(|| remaining[group].row(name, group, filtered, hits.is_some())),
        );
    }
    Ok(score)
}
