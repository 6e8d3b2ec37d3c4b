//! The events that every trace format is translated into.

use super::layout::{CommId, CounterId, FileId, ProcessId, RegionId};

/// A point in time or a duration, in the ticks of the trace's clock.
pub(crate) type Ticks = u64;

/// One event of one location. A location's events come in program order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Event {
    Enter(RegionId),
    Leave(RegionId),

    /// A send starts. Without a request it also completes in this call.
    Send(Message),
    SendComplete {
        request: u64,
    },
    /// A receive is posted. A request that never completes is harmless.
    PostReceive {
        request: u64,
    },
    /// A receive completes. Without a request it was also posted in this call.
    Receive(Message),
    Cancel {
        request: u64,
    },
    /// A probe found this message. Without it, a probe is taken to be for the next receive.
    Probe(Message),
    /// The open test stands for a run of tests, and so waits like the blocking call. Only the
    /// scan makes this.
    Polling,
    /// A post, start, complete or wait on a window concerns this partner.
    GroupSync {
        window: CommId,
        peer: ProcessId,
        /// Whether the tracer says that it synchronises anything.
        has_level: bool,
    },
    /// Without a target, all members of the window are locked.
    LockWindow {
        window: CommId,
        target: ProcessId,
        is_exclusive: bool,
    },
    UnlockWindow {
        window: CommId,
        target: ProcessId,
    },
    CollectiveBegin,
    CollectiveEnd(Collective),
    PostCollective {
        request: u64,
    },
    CompleteCollective {
        request: u64,
        collective: Collective,
    },

    /// The master is about to start a team. `TeamBegin` and the parallel region follow.
    Fork,
    Join,
    /// A thread joins a team. A worker's call path continues from the master's `Fork`.
    TeamBegin(TeamId),
    TeamEnd,
    /// A thread that is not an OpenMP worker starts.
    ThreadBegin,
    TaskCreate(TaskId),
    TaskSwitch(TaskId),
    TaskComplete,
    Acquire(Lock),
    Release(Lock),

    /// A reading that closes an interval of the region that is open now, so it comes before the
    /// `Enter` or `Leave` of the same instant. `bits` holds the counter's value type.
    Counter {
        counter: CounterId,
        bits: u64,
    },
    /// A timer or counter interrupt found the thread here. It follows its counter readings.
    Sample {
        region: RegionId,
        line: u32,
    },
    /// The open call uses this file. It precedes the `Transfer` of its bytes.
    File(FileId),
    Transfer {
        kind: Transfer,
        bytes: u64,
    },
    /// An accelerator's stream starts to copy.
    CopyBegin {
        id: u64,
        direction: Option<Direction>,
        bytes: u64,
    },
    CopyEnd {
        id: u64,
    },
    /// A function that led to the next call, the innermost first. Its region begins at the line
    /// of the call. Only sinks that want callers get them.
    Caller(RegionId),
    /// The tracer writes its buffer, from now until `stop`.
    Flush {
        stop: Ticks,
    },
    /// Recording is switched on (`true`) or off.
    Measurement(bool),
    /// The thread's last real event. What follows only pads it to the end of the trace.
    Finish,
}

/// One end of a point-to-point message. On a channel (communicator, sender, receiver, tag), the
/// k-th send pairs with the k-th receive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Message {
    pub peer: ProcessId,
    pub comm: CommId,
    pub tag: u32,
    pub bytes: u64,
    pub request: Option<u64>,
}

/// One member's part in a collective. The k-th on a communicator is the same on all members.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Collective {
    pub operation: Operation,
    pub comm: CommId,
    /// The root, or [`ProcessId::UNKNOWN`]. It is enough that the root names itself.
    pub root: ProcessId,
    pub sent: u64,
    pub received: u64,
}

macro_rules! operations {
    ($($(#[$note:meta])* $name:ident,)*) => {
        /// What a collective does.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Operation {
            $($(#[$note])* $name,)*
        }

        impl Operation {
            /// The inverse of `operation as u8`.
            pub fn from_code(code: u8) -> Self {
                const ALL: &[Operation] = &[$(Operation::$name,)*];
                ALL.get(usize::from(code)).copied().unwrap_or(Operation::Other)
            }
        }
    };
}

operations! {
    Barrier,
    Broadcast,
    Scatter,
    Gather,
    Reduce,
    Allgather,
    Alltoall,
    /// `MPI_Alltoallv` and `MPI_Alltoallw`, where a member need not hear from every other.
    AlltoallIrregular,
    Allreduce,
    ReduceScatter,
    Scan,
    /// Makes a communicator or a window.
    CreateHandle,
    /// `MPI_Win_fence` or `MPI_Win_free`, on the window's own communicator entry.
    Fence,
    /// The scanner makes this from the call itself, and ignores collective events inside it.
    Init,
    /// Like `Init`.
    Finalize,
    /// Waits for nobody, like freeing a communicator.
    Other,
}

impl Operation {
    pub fn has_root(self) -> bool {
        matches!(
            self,
            Self::Broadcast | Self::Scatter | Self::Gather | Self::Reduce
        )
    }
}

/// A thread team within one process. The k-th `TeamBegin` of each member is the same instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TeamId(pub u64);

impl TeamId {
    /// For formats that do not name teams: a worker joins the first thread's latest fork.
    pub const ANY: Self = Self(u64::MAX);
}

/// An OpenMP task. Generation 0 is a thread's implicit task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TaskId {
    pub team: u32,
    pub creator: u32,
    pub generation: u32,
}

/// A lock of one process, and how many times it has been taken, counting this one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lock {
    pub id: u64,
    pub order: u32,
}

/// Which way an accelerator copies.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub(crate) enum Direction {
    ToDevice,
    ToHost,
    BetweenDevices,
}

/// Data moved other than by messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Transfer {
    Put,
    Get,
    FileRead,
    FileWrite,
}

/// The least size in the class of so many bytes. Each class is 16 times as large as the one before.
pub(crate) fn size_class(bytes: u64) -> u64 {
    match bytes.checked_ilog(16) {
        Some(power @ 1..) => 16u64.pow(power),
        _ => 0,
    }
}
