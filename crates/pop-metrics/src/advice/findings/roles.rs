//! What kind of time a call path holds, as the rules ask it.

use compile_once::vec_of;
use cube_io::{CnodeId, OpenMpKind, PthreadKind, RegionClass, UsefulKind};

use super::survey::{Survey, Work};
use crate::finding::FindingKind;
use crate::reduce::Part;

impl Survey<'_> {
    pub fn is_of_a_trace(&self) -> bool {
        let has_trace = !self.measurement.input().traces.is_empty();
        has_trace || self.reducer.metrics.is_analysis || self.reducer.paths.from_paraver
    }

    pub fn class(&self, id: CnodeId) -> RegionClass {
        self.path(id).class
    }

    pub fn name(&self, id: CnodeId) -> &str {
        &self.definitions().region_of(id).name
    }

    fn role(&self, id: CnodeId) -> &str {
        &self.definitions().region_of(id).role
    }

    /// The call path and its callers.
    pub fn ancestors(&self, id: CnodeId) -> impl Iterator<Item = CnodeId> {
        self.definitions().ancestors(id)
    }

    /// Whether the master's time in it is part of the work whose balance the table gives.
    pub fn is_work(&self, id: CnodeId) -> bool {
        match self.counts_as_work {
            Work::Useful => self.class(id).is_useful(),
            Work::UsefulOrInTeam => self.class(id).is_useful() || self.path(id).in_parallel,
            Work::OutsideMpi => !self.class(id).is_mpi(),
        }
    }

    /// Whether it is an MPI call that exchanges data or waits for other ranks.
    pub fn is_communication(&self, id: CnodeId) -> bool {
        self.class(id).is_mpi() && self.loss_in_itself(id).is_none()
    }

    /// The kind of a call path whose time is a loss in itself, as is any waiting that it causes.
    pub fn loss_in_itself(&self, id: CnodeId) -> Option<FindingKind> {
        Some(match self.class(id) {
            RegionClass::Overhead => FindingKind::MeasurementOverhead,
            RegionClass::Useful(UsefulKind::FileIo) => FindingKind::FileIo,
            _ if self.path(id).part == Part::MpiFileIo => FindingKind::FileIo,
            _ if self.path(id).part == Part::MpiStartup => FindingKind::Startup,
            RegionClass::NotRunning
                if self.name(id).contains("I/O") || self.role(id).starts_with("file io") =>
            {
                FindingKind::FileIo
            }
            RegionClass::NotRunning => FindingKind::NotRunning,
            RegionClass::Runtime(_) => FindingKind::OtherRuntime,
            _ => return None,
        })
    }

    /// The kind of time that is neither useful nor communication, on a thread that has no team to
    /// wait for.
    pub fn loss_without_team(&self, id: CnodeId) -> Option<FindingKind> {
        match self.class(id) {
            RegionClass::Useful(_) => None,
            RegionClass::OpenMp(_) => Some(FindingKind::OpenmpOverhead),
            RegionClass::Pthread(PthreadKind::Mutex) => Some(FindingKind::LockContention),
            RegionClass::Pthread(_) => Some(FindingKind::NotRunning),
            _ => self.loss_in_itself(id),
        }
    }

    pub fn is_idle_state(&self, id: CnodeId) -> bool {
        crate::words::is_idle_state(self.definitions().region_of(id))
    }

    pub fn is_lock(&self, id: CnodeId) -> bool {
        use OpenMpKind::{Critical, LockApi, Ordered};
        matches!(
            self.class(id),
            RegionClass::OpenMp(Critical | LockApi | Ordered)
                | RegionClass::Pthread(PthreadKind::Mutex)
        )
    }

    pub fn is_team_barrier(&self, id: CnodeId) -> bool {
        use OpenMpKind::{ExplicitBarrier, ImplicitBarrier, Taskwait};
        matches!(
            self.class(id),
            RegionClass::OpenMp(ExplicitBarrier | ImplicitBarrier | Taskwait)
        )
    }

    /// The task that a call path is or lies in. Extrae's stay where they ran, and not below `TASKS`.
    pub fn task(&self, id: CnodeId) -> Option<CnodeId> {
        let path = self.path(id);
        let callers = self.ancestors(id).take(64);
        let mut in_team = callers.take_while(|&id| self.path(id).in_parallel);
        (path.stub_of.map(|_| id).or(path.task))
            .or_else(|| in_team.find(|&id| self.role(id) == "task"))
    }

    /// The parallel regions that a call path opens itself.
    pub fn forks(&self, id: CnodeId) -> Vec<CnodeId> {
        let children = self.reducer.profile.children(id).iter().copied();
        vec_of(children.filter(|&child| self.definitions().region_of(child).is_parallel()))
    }

    /// A thread's mean time idle while the master computes in this call path alone.
    pub fn idle_workers(&self, id: CnodeId) -> f64 {
        match self.class(id).is_useful() && !self.is_threaded(id) {
            true => self[id].per_master - self[id].per_thread,
            false => 0.0,
        }
    }

    pub fn is_cluster(&self, id: CnodeId) -> bool {
        crate::series::main_phase::is_cluster(self.definitions(), id)
    }

    /// Each process has clusters of its own, so that theirs do not compare.
    fn is_clustered(&self, id: CnodeId) -> bool {
        self.ancestors(id).take(64).any(|id| self.is_cluster(id))
    }

    /// Whether nearly all of a call path's time is one process's.
    pub fn is_on_one_rank(&self, id: CnodeId) -> bool {
        self.team.processes.len() > 1 && self[id].concentration >= 0.9 && !self.is_clustered(id)
    }

    /// The call paths of the focus at and below `tops`.
    pub fn with_callees(&self, tops: &[CnodeId]) -> Vec<CnodeId> {
        let marks = self.reducer.subtrees(tops);
        self.paths_where(|id| marks[id.index()])
    }
}
