//! A profile's values, added up by task construct and by the parallel region that runs the tasks.

use compile_once::SortedMap;
use cube_io::{CnodeId, OpenMpKind, Region, RegionClass};

use super::TaskConstruct;
use crate::error::Result;
use crate::reduce::Reducer;

#[derive(Debug, Default)]
pub(super) struct Sums {
    pub constructs: Vec<TaskConstruct>,
    pub waiting_outside_tasks: f64,
    pub hosts: SortedMap<CnodeId, Host>,
}

/// A parallel region. Times are those of all its threads.
#[derive(Debug, Default)]
pub(super) struct Host {
    pub name: String,
    /// Its instances times its threads.
    pub visits: f64,
    pub time: f64,
    /// In barriers and `taskwait` outside explicit tasks.
    pub idle: f64,
    /// For the position of each construct, the time of its tasks here.
    pub tasks: SortedMap<usize, f64>,
}

/// What a construct's region and that of its creation have in common.
fn place(region: &Region) -> String {
    match region.name.split_once('@') {
        Some((_, place)) => place.into(),
        None => format!("{}:{}", region.file, region.begin_line.unwrap_or(0)),
    }
}

impl Sums {
    /// `None`, at no cost, if no call path is a task.
    pub fn of(reducer: &Reducer) -> Result<Option<Self>> {
        let (definitions, paths) = (reducer.definitions(), &reducer.paths);
        let is_task = |id: CnodeId| {
            let region = definitions.region_of(id);
            paths[id].stub_of.is_none() && (paths[id].task == Some(id) || region.is_task())
        };
        let (Some(visits), true) = (reducer.metrics.visits, definitions.cnode_ids().any(is_task))
        else {
            return Ok(None);
        };
        let (times, visits) = (reducer.times_on_threads()?, reducer.on_threads(visits)?);

        let (mut sums, mut positions) = (Self::default(), SortedMap::new());
        let has_run = |&id: &CnodeId| is_task(id) && visits[id.index()] > 0.0;
        for id in definitions.cnode_ids().filter(has_run) {
            let name = &definitions.region_of(id).name;
            let position = *positions.entry(name).or_insert(sums.constructs.len());
            if position == sums.constructs.len() {
                sums.constructs.push(TaskConstruct::empty(name, id));
            }
            let count = &mut sums.constructs[position].count;
            *count = count.saturating_add(visits[id.index()].round() as u64);
        }
        // For each call path, the construct and the parallel region that it lies in.
        let mut owners: Vec<(Option<usize>, Option<CnodeId>)> = Vec::new();
        let mut creations: SortedMap<String, f64> = SortedMap::new();
        for id in definitions.cnode_ids() {
            let (region, time) = (definitions.region_of(id), times[id.index()].max(0.0));
            let is_stub = paths[id].stub_of.is_some();
            let parent = definitions[id].parent;
            let (mut task, mut host) = parent.map_or((None, None), |parent| owners[parent.index()]);
            if is_task(id) || is_stub {
                task = positions.get(&region.name).copied();
            } else if region.is_parallel() && task.is_none() {
                host = Some(id);
                let new = sums.hosts.entry(id).or_default();
                (new.name, new.visits) = (region.name.clone(), visits[id.index()]);
            }
            owners.push((task, host));

            let class = paths[id].class;
            let waits = class == RegionClass::OpenMp(OpenMpKind::Taskwait);
            match task.map(|task| &mut sums.constructs[task]) {
                _ if is_stub => {}
                _ if region.is_task_creation() => {
                    *creations.entry(place(region)).or_default() += time
                }
                Some(construct) if waits => construct.waiting += time,
                Some(construct) if class.is_useful() => construct.time += time,
                None if waits => sums.waiting_outside_tasks += time,
                _ => {}
            }
            if let Some(host) = host.and_then(|host| sums.hosts.get_mut(&host)) {
                use OpenMpKind::{ExplicitBarrier, ImplicitBarrier, Taskwait};
                host.time += time;
                match (task, class) {
                    (Some(task), _) => *host.tasks.entry(task).or_default() += time,
                    (_, RegionClass::OpenMp(ExplicitBarrier | ImplicitBarrier | Taskwait)) => {
                        host.idle += time
                    }
                    _ => {}
                }
            }
        }
        for construct in &mut sums.constructs {
            let region = definitions.region_of(construct.path);
            construct.creating = creations.get(&place(region)).copied();
            construct.mean_length = construct.time / construct.count.max(1) as f64;
        }
        Ok(Some(sums))
    }
}

impl TaskConstruct {
    fn empty(name: &str, path: CnodeId) -> Self {
        Self {
            name: name.into(),
            count: 0,
            time: 0.0,
            mean_length: 0.0,
            creating: None,
            waiting: 0.0,
            histogram: None,
            path,
        }
    }
}
