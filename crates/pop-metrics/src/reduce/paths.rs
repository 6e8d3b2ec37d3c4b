//! What the own time of each call path counts as.

use compile_once::SortedMap;
use cube_io::{CnodeId, MpiKind, Profile, RegionClass};

/// The parts into which the models split a thread's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Computation,
    /// Time with the measurement switched off. It counts as useful, as in Cube.
    Unmeasured,
    MpiStartup,
    MpiFileIo,
    MpiOther,
    Flush,
    /// The synchronisation and management of OpenMP and POSIX threads.
    Threading,
    /// The calls in which a host feeds and awaits accelerators.
    Offload,
    /// Other runtimes, and Paraver's states in which a thread does not run.
    Other,
}

impl Part {
    pub const USEFUL: &[Self] = &[Self::Computation, Self::Unmeasured];
    pub const MPI: &[Self] = &[Self::MpiStartup, Self::MpiFileIo, Self::MpiOther];
    pub const ALL: &[Self] = &[
        Self::Computation,
        Self::Unmeasured,
        Self::MpiStartup,
        Self::MpiFileIo,
        Self::MpiOther,
        Self::Flush,
        Self::Threading,
        Self::Offload,
        Self::Other,
    ];

    fn of(class: RegionClass, name: &str) -> Self {
        match class {
            RegionClass::Useful(_) if name == "MEASUREMENT OFF" => Self::Unmeasured,
            RegionClass::Useful(_) => Self::Computation,
            RegionClass::Mpi(MpiKind::Init | MpiKind::Finalize) => Self::MpiStartup,
            RegionClass::Mpi(kind) if kind.uses_files() => Self::MpiFileIo,
            RegionClass::Mpi(_) => Self::MpiOther,
            RegionClass::Overhead => Self::Flush,
            RegionClass::OpenMp(_) | RegionClass::Pthread(_) => Self::Threading,
            _ if class.is_offload() => Self::Offload,
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    pub class: RegionClass,
    pub part: Part,
    /// Whether `Focus::skip_init` leaves it out: `MPI_Init`, `MPI_Finalize`, all below them, and in a
    /// Paraver trace all before and after.
    pub is_startup: bool,
    /// Whether it is at or below a parallel region, or below `TASKS`.
    pub in_parallel: bool,
    /// For a path below `TASKS`, the child of `TASKS` that it belongs to.
    pub task: Option<CnodeId>,
    /// For a stub, the child of `TASKS` under which its time is stored once more, in detail.
    pub stub_of: Option<CnodeId>,
}

/// A [`Path`] for each call path.
#[derive(Debug)]
pub(crate) struct Paths {
    paths: Vec<Path>,
    pub stubs: Vec<CnodeId>,
    pub has_parallel_regions: bool,
    pub has_offload_calls: bool,
    /// Whether some computation [counts as waiting](Self::count_as_waiting).
    pub has_polling: bool,
    pub from_paraver: bool,
}

impl Paths {
    /// Of two pieces of advice, the one for the tool that made the measurement.
    pub fn by_tracer<T>(&self, score_p: T, extrae: T) -> T {
        if self.from_paraver { extrae } else { score_p }
    }

    pub fn of(profile: &Profile) -> Self {
        let definitions = profile.definitions();
        let classes = definitions.region_classes();
        let mut paths: Vec<Path> = Vec::with_capacity(definitions.cnodes.len());
        let mut tasks = SortedMap::new();
        for id in definitions.cnode_ids() {
            let (cnode, region) = (&definitions[id], definitions.region_of(id));
            let parent = cnode.parent.map(|parent| paths[parent.index()]);
            let caller = cnode.parent.map(|parent| definitions.region_of(parent));
            let is_task = caller.is_some_and(|region| region.is_tasks_root());
            if is_task {
                tasks.entry(cnode.region).or_insert(id);
            }
            let class = classes[cnode.region.index()];
            let part = Part::of(class, &region.name);
            paths.push(Path {
                class,
                part,
                is_startup: parent.is_some_and(|p| p.is_startup)
                    || part == Part::MpiStartup
                    || region.is_start_up_or_shut_down(),
                in_parallel: parent.is_some_and(|p| p.in_parallel)
                    || region.is_parallel()
                    || region.is_tasks_root(),
                task: parent.and_then(|p| p.task).or(is_task.then_some(id)),
                stub_of: None,
            });
        }
        let mut stubs = Vec::new();
        for (id, path) in definitions.cnode_ids().zip(&mut paths) {
            if path.task != Some(id) && path.in_parallel && profile.children(id).is_empty() {
                path.stub_of = tasks.get(&definitions[id].region).copied();
                stubs.extend(path.stub_of.map(|_| id));
            }
        }
        let has_parallel_regions = paths.iter().any(|path| path.in_parallel);
        Self {
            has_offload_calls: paths.iter().any(|path| path.part == Part::Offload),
            paths,
            stubs,
            has_polling: false,
            has_parallel_regions,
            from_paraver: classes.contains(&RegionClass::NotRunning),
        }
    }

    /// Lets the own time of some call paths count as that of `MPI_Wait`.
    pub fn count_as_waiting(&mut self, ids: &[CnodeId]) {
        self.has_polling = true;
        for id in ids {
            let path = &mut self.paths[id.index()];
            (path.class, path.part) = (RegionClass::Mpi(MpiKind::RequestWait), Part::MpiOther);
        }
    }
}

impl std::ops::Index<CnodeId> for Paths {
    type Output = Path;

    fn index(&self, id: CnodeId) -> &Path {
        &self.paths[id.index()]
    }
}
