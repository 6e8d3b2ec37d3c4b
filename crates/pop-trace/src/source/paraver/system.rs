//! Processes, threads and communicators, from the header and the `.row`.

use std::sync::Arc;

use compile_once::{SortedMap, vec_of};
use cube_io::{
    Definitions, Group, GroupId, GroupKind, Location, LocationKind, Region, SystemNode,
    SystemNodeId,
};
use prv_lite::{Survey, ThreadId, Trace};
use rustc_hash::FxHashMap;

use super::codes::MPI_ONE_SIDED;

use super::regions::NOT_RUNNING;
use crate::source::{CommId, Communicator, Layout, Process, ProcessId, RegionId, Registry};

/// How the trace's numbers map to the layout's.
#[derive(Debug, Default)]
pub(super) struct Numbering {
    /// For each location, its thread and that thread's place in the header.
    pub threads: Vec<(ThreadId, usize)>,
    /// For each application, its first process. One without states has none.
    first_process: Vec<Option<u32>>,
    /// Sorted.
    streams: Vec<ThreadId>,
    comms: FxHashMap<(u32, u64), CommId>,
    /// For each application, the communicator of all its tasks.
    worlds: Vec<CommId>,
    /// Likewise for windows. A trace does not name a window's communicator, so there are none if
    /// it has any of some tasks but not all.
    pub windows: Vec<CommId>,
}

impl Numbering {
    /// The process of a CPU thread.
    #[inline]
    pub fn process(&self, thread: ThreadId) -> Option<ProcessId> {
        let first = self.first_process[thread.application as usize - 1]?;
        let is_stream = self.streams.binary_search(&thread).is_ok();
        (!is_stream).then_some(ProcessId(first + thread.task - 1))
    }

    /// Id 1 is the world even where no line defines it, and so is a collective without an id.
    pub fn comm(&self, application: u32, id: Option<u64>) -> CommId {
        match (id.and_then(|id| self.comms.get(&(application, id))), id) {
            (Some(&comm), _) => comm,
            (None, None | Some(1)) => self.worlds[application as usize - 1],
            (None, Some(_)) => CommId::UNKNOWN,
        }
    }

    /// The first process on each node.
    pub fn hosts(&self, trace: &Trace) -> SortedMap<u32, ProcessId> {
        let mut hosts = SortedMap::new();
        for (tasks, first) in trace.header().applications.iter().zip(&self.first_process) {
            for (task, process) in tasks.iter().zip(first.iter().flat_map(|&first| first..)) {
                hosts.entry(task.node).or_insert(ProcessId(process));
            }
        }
        hosts
    }

    /// The applications, counted from 1, that have no processes.
    pub fn stateless_applications(&self) -> impl Iterator<Item = u32> {
        let applications = (1..).zip(&self.first_process);
        applications.filter_map(|(number, first)| first.is_none().then_some(number))
    }
}

/// The device of a thread whose name marks it as a stream, such as `CUDA-D2.S1-host` or
/// `OpenCL-GPU-CQ1-host`. Nothing tells one process's OpenCL devices of one type apart.
fn device_of(name: &str) -> Option<&str> {
    let marks = |prefix: &str| {
        name.get(..prefix.len())
            .is_some_and(|s| s.eq_ignore_ascii_case(prefix))
    };
    let is_stream = ["CUDA", "GPU", "HIP", "OpenCL"].into_iter().any(marks);
    let parts = name.split_once(".S").or(name.split_once("-CQ"));
    is_stream.then(|| parts.map_or(name, |(device, _)| device))
}

/// Extrae 5 ends a stream's name with its device's UUID, or the first four bytes of that.
fn uuid_of(stream: &str) -> Option<&str> {
    let (_, uuid) = stream.strip_prefix("GPU-")?.split_once('-')?;
    let is_hex = uuid.chars().all(|it| it.is_ascii_hexdigit() || it == '-');
    (is_hex && matches!(uuid.len(), 8 | 36)).then_some(uuid)
}

pub(super) fn layout(trace: &Trace, survey: &Survey) -> (Layout, Numbering) {
    let header = trace.header();
    let mut builder = Builder {
        trace,
        system: Definitions::default(),
        nodes: SortedMap::new(),
        processes: Vec::new(),
        numbering: Numbering::default(),
    };
    builder
        .system
        .system_nodes
        .push(SystemNode::new("machine", "machine", None));
    let threads = vec_of(header.threads().zip(0..));
    for application in threads.chunk_by(|a, b| a.0.application == b.0.application) {
        // Tools add applications that only carry counters. They must not count as idle ranks.
        let has_states = application
            .iter()
            .any(|&(_, index)| survey.threads[index].has_states);
        let first = has_states.then_some(builder.processes.len() as u32);
        builder.numbering.first_process.push(first);
        if has_states {
            let tasks = application.chunk_by(|a, b| a.0.task == b.0.task);
            tasks.for_each(|task| builder.add_process(task));
        }
    }
    let groups = builder.system.groups.iter_mut();
    let devices = groups.filter(|group| group.kind == GroupKind::Accelerator);
    for (device, rank) in devices.zip(builder.processes.len() as u32..) {
        device.rank = rank;
    }
    let comms = builder.communicators();
    let everyone = vec_of((0..builder.processes.len() as u32).map(ProcessId));
    let mut regions = Registry::default();
    let off = regions.intern(Region::new("MEASUREMENT OFF", NOT_RUNNING, "artificial"));
    // Its paradigm tells the readers of the profile which tracer to give advice for.
    regions.end_declarations();
    let layout = Layout {
        ticks_per_second: header.unit.per_second(),
        system: builder.system,
        processes: builder.processes,
        comms,
        world: Arc::new(Communicator::new(everyone, None).unwrap_or_default()),
        regions,
        counters: Registry::default(),
        files: Registry::default(),
        measurement_off: RegionId(off),
        user_regions_may_be_mpi: false,
    };
    (layout, builder.numbering)
}

struct Builder<'a> {
    trace: &'a Trace,
    system: Definitions,
    nodes: SortedMap<u32, SystemNodeId>,
    processes: Vec<Process>,
    numbering: Numbering,
}

impl Builder<'_> {
    fn node(&mut self, number: u32) -> SystemNodeId {
        *self.nodes.entry(number).or_insert_with(|| {
            let name = self
                .trace
                .names()
                .nodes
                .get((number as usize).wrapping_sub(1));
            let name = name.cloned().unwrap_or_else(|| format!("node {number}"));
            let nodes = &mut self.system.system_nodes;
            nodes.push(SystemNode::new(name, "node", SystemNodeId(0)));
            SystemNodeId(nodes.len() as u32 - 1)
        })
    }

    fn add_group(&mut self, group: Group) -> GroupId {
        self.system.groups.push(group);
        GroupId(self.system.groups.len() as u32 - 1)
    }

    fn add_device(&mut self, name: &str, process: GroupId) -> GroupId {
        let host = &self.system[process];
        let mut group = Group::process(name, 0, host.node);
        group.kind = GroupKind::Accelerator;
        group
            .attributes
            .push(("Creating location group".into(), host.name.clone()));
        self.add_group(group)
    }

    fn add_process(&mut self, threads: &[(ThreadId, usize)]) {
        let (trace, master, rank) = (self.trace, threads[0].0, self.processes.len() as u32);
        let tasks = &trace.header().applications[master.application as usize - 1];
        let node = self.node(tasks[master.task as usize - 1].node);
        let process = self.add_group(Group::process(format!("MPI Rank {rank}"), rank, node));
        let name_of = |index: usize| trace.names().threads.get(index).map_or("", String::as_str);
        let device =
            |&(id, index): &(ThreadId, usize)| device_of(name_of(index)).filter(|_| id != master);
        let (cpus, streams): (Vec<_>, Vec<_>) = threads.iter().partition(|t| device(t).is_none());
        let (first, mut devices) = (self.system.locations.len() as u32, SortedMap::new());
        for (number, thread) in (0..).zip(cpus.iter().chain(&streams)) {
            let location = match device(thread) {
                None if number == 0 => Location::thread("Master thread", number, process),
                None => Location::thread(format!("Thread {number}"), number, process),
                Some(device) => {
                    let new = || (self.add_device(device, process), 0);
                    let (group, count) = devices.entry(device).or_insert_with(new);
                    let mut stream = Location::thread(name_of(thread.1), *count, *group);
                    (stream.kind, *count) = (LocationKind::Accelerator, *count + 1);
                    let uuid = uuid_of(name_of(thread.1));
                    (stream.attributes).extend(uuid.map(|uuid| ("UUID".into(), uuid.into())));
                    self.numbering.streams.push(thread.0);
                    stream
                }
            };
            self.system.locations.push(location);
            self.numbering.threads.push(*thread);
        }
        self.processes.push(Process {
            locations: first..self.system.locations.len() as u32,
            threads: cpus.len() as u32,
        });
    }

    fn communicators(&mut self) -> Vec<Arc<Communicator>> {
        let (header, numbering) = (self.trace.header(), &mut self.numbering);
        let mut comms = Vec::new();
        let mut add = |application: u32, tasks: &[u32]| {
            let index = (application as usize).checked_sub(1)?;
            let first = (*numbering.first_process.get(index)?)?;
            let existing = 1..=header.applications[index].len() as u32;
            // Merged traces list tasks that their application does not have.
            let tasks = tasks.iter().filter(|task| existing.contains(task));
            let members = vec_of(tasks.map(|task| ProcessId(first + task - 1)));
            comms.push(Arc::new(Communicator::new(members, None)?));
            Some(CommId(comms.len() as u32 - 1))
        };
        for (application, tasks) in (1..).zip(&header.applications) {
            let world = add(application, &Vec::from_iter(1..=tasks.len() as u32));
            numbering.worlds.push(world.unwrap_or(CommId::UNKNOWN));
        }
        for comm in &header.communicators {
            let key = (comm.application, comm.id);
            numbering
                .comms
                .extend(add(comm.application, &comm.tasks).map(|id| (key, id)));
        }
        let is_of_one_or_all = |comm: &prv_lite::Communicator| {
            let tasks = (header.applications).get((comm.application as usize).wrapping_sub(1));
            comm.tasks.len() <= 1 || tasks.is_none_or(|tasks| comm.tasks.len() >= tasks.len())
        };
        let has_windows = self.trace.labels().event_type(MPI_ONE_SIDED).is_some();
        if has_windows && header.communicators.iter().all(is_of_one_or_all) {
            for (application, tasks) in (1..).zip(&header.applications) {
                let window = add(application, &Vec::from_iter(1..=tasks.len() as u32));
                numbering.windows.push(window.unwrap_or(CommId::UNKNOWN));
            }
        }
        let mut joined = SortedMap::new();
        for &[application, id, a, _, b, _] in &header.inter_communicators {
            let side = |comm| {
                numbering
                    .comms
                    .get(&(application as u32, comm))
                    .map(|id| id.0 as usize)
            };
            let (Some(a), Some(b)) = (side(a), side(b)) else {
                continue;
            };
            let comm = *joined.entry((a, b)).or_insert_with(|| {
                let members = [comms[a].members(), comms[b].members()].concat();
                let first_group = Some(comms[a].members().len() as u32);
                comms.push(Arc::new(Communicator::new(members, first_group)?));
                Some(CommId(comms.len() as u32 - 1))
            });
            numbering
                .comms
                .extend(comm.map(|comm| ((application as u32, id), comm)));
        }
        comms
    }
}
