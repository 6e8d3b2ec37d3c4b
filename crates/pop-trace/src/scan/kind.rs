//! What the analysis must know about a region, decided once per call path.

use cube_io::{MpiKind, MpiName, OpenMpKind, PthreadKind, Region, RegionClass};

use super::Metric;
use crate::source::{Layout, RegionId};

/// How the scanner treats a call path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Kind {
    Plain,
    /// A region in which locks are taken, with the metric of its waits.
    Lock(Metric),
    Mpi(MpiCall),
    /// Stands for a call path of another thread, or for none. Its own time is dropped.
    Anchor,
    /// The artificial root that spans a whole process.
    Program,
    /// `TASKS`, `THREADS` or `KERNELS`: only what lies below has time.
    Heading,
    /// The first region of a task.
    Task,
    Parallel,
    /// An OpenMP barrier, with the metric of its waits.
    Barrier(Metric),
    /// A POSIX or C call on a file.
    File,
}

/// The MPI calls that have rules of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MpiCall {
    Init,
    Finalize,
    Probe,
    FileIo,
    Send,
    SynchronousSend,
    StartSynchronousSend,
    BufferedSend,
    /// Any other receive or collective that returns only when its partners have come.
    Blocking,
    /// `MPI_Mrecv` and `MPI_Imrecv`.
    MatchedReceive,
    /// `MPI_Isendrecv` and the non-blocking collectives.
    Start,
    /// Makes a request for a collective or for partitions, which no tracer follows.
    MakeUnrecorded,
    StartPersistent,
    Wait,
    WaitAll,
    Test,
    /// `MPI_Iprobe` and `MPI_Improbe`.
    TestProbe,
    /// Many tests in a row, as one call.
    Polling,
    Neighbourhood,
    StartNeighbourhood,
    Window(WindowCall),
    Other,
}

/// The calls on windows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WindowCall {
    Create,
    Free,
    Post,
    Start,
    Complete,
    /// A put, a get or an atomic operation.
    Access,
    /// A fence, `MPI_Win_wait`, a lock or a flush.
    Synchronise,
}

impl Kind {
    pub fn of(region: RegionId, parent: Kind, layout: &Layout) -> Self {
        let region = layout.region(region);
        let barrier = |metric| match parent {
            // OMPT puts a region for the waiting inside the one for the barrier.
            Self::Barrier(_) => Self::Plain,
            _ => Self::Barrier(metric),
        };
        let by_name_only = region.paradigm == "user" && !layout.user_regions_may_be_mpi;
        match region.class() {
            RegionClass::Mpi(_) if by_name_only => Self::Plain,
            RegionClass::Mpi(kind) => Self::Mpi(MpiCall::of(kind, &region)),
            RegionClass::OpenMp(OpenMpKind::ExplicitBarrier) => barrier(Metric::ExplicitBarrier),
            RegionClass::OpenMp(OpenMpKind::ImplicitBarrier) => barrier(Metric::ImplicitBarrier),
            RegionClass::Pthread(PthreadKind::Mutex) => Self::Lock(Metric::MutexContention),
            RegionClass::Pthread(PthreadKind::Condition) => Self::Lock(Metric::ConditionContention),
            _ if region.role.starts_with("critical") => Self::Lock(Metric::CriticalContention),
            RegionClass::OpenMp(_) => Self::Lock(Metric::LockContention),
            class if region.file_call(class).is_some() => Self::File,
            _ if region.is_parallel() => Self::Parallel,
            class if class.is_useful() && is_program(&region) && parent == Self::Anchor => {
                Self::Program
            }
            _ => Self::Plain,
        }
    }

    /// Whether entering and leaving it only moves the time to another call path.
    #[inline(always)]
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Plain | Self::Lock(_))
    }

    /// Whether time in this very call path is left out of the profile.
    pub fn is_timeless(self) -> bool {
        matches!(self, Self::Anchor | Self::Heading)
    }
}

fn is_program(region: &Region) -> bool {
    region.paradigm == "measurement" && region.role == "artificial"
}

impl MpiCall {
    fn of(kind: MpiKind, region: &Region) -> Self {
        let name = MpiName::of(&region.name);
        match name.as_str() {
            _ if kind.uses_files() => Self::FileIo,
            "iprobe" | "improbe" if region.role == Region::POLLING => Self::Probe,
            _ if region.role == Region::POLLING => Self::Polling,
            // A mark of where the call begins, which nobody waits in.
            "finalize" if region.role == "artificial" => Self::Other,
            "init" | "init_thread" => Self::Init,
            "finalize" => Self::Finalize,
            "send" => Self::Send,
            "ssend" => Self::SynchronousSend,
            "issend" => Self::StartSynchronousSend,
            "bsend" => Self::BufferedSend,
            "wait" | "waitany" | "waitsome" => Self::Wait,
            "waitall" => Self::WaitAll,
            "probe" | "mprobe" => Self::Probe,
            "iprobe" | "improbe" => Self::TestProbe,
            _ if name.polls() => Self::Test,
            "recv" | "sendrecv" | "sendrecv_replace" => Self::Blocking,
            "mrecv" | "imrecv" => Self::MatchedReceive,
            "isendrecv" | "isendrecv_replace" => Self::Start,
            "psend_init" | "precv_init" => Self::MakeUnrecorded,
            "win_free" => Self::Window(WindowCall::Free),
            "win_post" => Self::Window(WindowCall::Post),
            "win_start" => Self::Window(WindowCall::Start),
            "win_complete" => Self::Window(WindowCall::Complete),
            "win_create" | "win_create_dynamic" | "win_allocate" | "win_allocate_shared" => {
                Self::Window(WindowCall::Create)
            }
            name => match kind {
                MpiKind::Collective | MpiKind::Barrier => Self::of_collective(name),
                MpiKind::RequestStart => Self::StartPersistent,
                MpiKind::Rma => Self::Window(WindowCall::Access),
                MpiKind::RmaActiveSync | MpiKind::RmaPassiveSync => {
                    Self::Window(WindowCall::Synchronise)
                }
                _ => Self::Other,
            },
        }
    }

    fn of_collective(name: &str) -> Self {
        match (name.starts_with('i'), name.contains("neighbor_")) {
            _ if name.ends_with("_init") => Self::MakeUnrecorded,
            // It combines buffers within the process.
            _ if name == "reduce_local" => Self::Other,
            (true, true) => Self::StartNeighbourhood,
            (true, false) => Self::Start,
            (false, true) => Self::Neighbourhood,
            (false, false) => Self::Blocking,
        }
    }

    /// Whether only its events, or its taking long without any, make it more than a function.
    #[inline(always)]
    pub fn is_ordinary(self) -> bool {
        use MpiCall::*;
        matches!(
            self,
            Send | SynchronousSend
                | StartSynchronousSend
                | BufferedSend
                | Blocking
                | StartPersistent
                | Wait
                | WaitAll
                | Other
        )
    }

    /// Whether a send that completes in this call can suffer a late receiver.
    pub fn waits_for_receivers(self) -> bool {
        matches!(
            self,
            Self::Send | Self::SynchronousSend | Self::Wait | Self::WaitAll | Self::Polling
        )
    }

    pub fn is_synchronous(self) -> bool {
        matches!(self, Self::SynchronousSend | Self::StartSynchronousSend)
    }
}
