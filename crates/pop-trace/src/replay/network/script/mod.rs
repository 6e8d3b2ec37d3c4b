//! A thread's run as a replay sees it: stretches of its own work, and stops at which it meets
//! others.
//!
//! ```text
//! work      ======     ===     =====        ==
//! stops           [call]  [fork]    [barrier]  [join]  [end]
//! ```

mod messages;
mod progress;
mod recorder;
mod teams;

use bytemuck::{Pod, Zeroable};

pub(crate) use messages::{Incoming, Outgoing, Protocol, connect_messages};
pub(crate) use progress::Progress;
pub(crate) use recorder::Recorder;
pub(crate) use teams::connect_teams;

use crate::scan::NodeId;
use crate::scan::records::{CollectiveRecord, Kept};
use crate::source::Ticks;
use crate::store::{Log, Store};

/// The logs of one location, each in program order.
#[derive(Debug)]
pub(crate) struct Script {
    pub stops: Log<Stop>,
    /// One for each stop of the kind `Call`.
    pub calls: Log<Call>,
    /// One for each other stop.
    pub meetings: Log<Meeting>,
    pub kept: Log<Kept>,
    pub sends: Log<Outgoing>,
    pub receives: Log<Incoming>,
    /// The calls that probe for a message until it is sent.
    pub probes: Log<u32>,
    pub progress: Log<Progress>,
    pub collectives: Log<CollectiveRecord>,
    pub work: Log<Work>,
    /// The call node of each node.
    pub paths: Vec<u32>,
    pub process: u32,
    pub first: Ticks,
    /// Time outside all regions, which no profile counts.
    pub untimed: Ticks,
    /// Time in MPI file I/O, outside and inside parallel regions.
    pub file_io: [Ticks; 2],
    /// In a format that pads every thread to the end of the trace: by how much.
    pub padding: Option<Ticks>,
    /// Whether it works only in other threads' teams.
    pub is_worker: bool,
    /// Whether the teams of its process last as long on any network, and its workers do nothing else.
    pub has_fixed_teams: bool,
}

/// A place where a thread may have to wait, with the work since the previous one.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Stop {
    pub useful: Ticks,
    /// Where the work lies. In a team, the segment, or `NONE` if the team is unknown. Outside, the
    /// number of collectives and teams before it.
    pub phase: u32,
    kind: u8,
    in_team: u8,
    in_window: u8,
    padding: u8,
}

/// The kinds of stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopKind {
    Call,
    /// A master starts a team.
    Fork,
    /// A worker takes up its part.
    Start,
    Barrier,
    /// A worker has done its part.
    Retire,
    /// A master waits for its workers.
    Join,
    /// One that meets nobody, such as the last.
    Alone,
}

/// A stop that is an MPI call.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Call {
    pub enter: Ticks,
    pub leave: Ticks,
    /// The thread's time in MPI before it.
    pub mpi: Ticks,
    /// What messages and collectives know it by. The numbers rise, but may have gaps.
    pub number: u32,
    pub node: NodeId,
}

/// A stop that is no MPI call.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Meeting {
    /// When the thread would have come if it had done its work without pause.
    pub enter: Ticks,
    pub leave: Ticks,
    /// Its time in MPI so far.
    pub mpi: Ticks,
    /// The stretch of a team's time between two meetings that this one starts (a fork) or ends.
    /// Segments are numbered through the process. Until teams are connected: the membership.
    pub segment: u32,
    /// The threads of the team. Until then, at its end: the barriers that this thread passed.
    pub size: u32,
}

/// Useful time in one call path, on the way to a stop.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Work {
    pub ticks: Ticks,
    pub node: NodeId,
    pub stop: u32,
    /// Whether a visit began in it.
    pub is_entered: u32,
}

impl Stop {
    #[inline]
    pub fn kind(&self) -> StopKind {
        use StopKind::*;
        [Call, Fork, Start, Barrier, Retire, Join, Alone][usize::from(self.kind)]
    }

    /// Whether the work before it lies in a parallel region.
    #[inline]
    pub fn in_team(&self) -> bool {
        self.in_team == 1
    }

    #[inline]
    pub fn in_window(&self) -> bool {
        self.in_window == 1
    }
}

impl Script {
    fn new(process: u32, store: &Store) -> Self {
        Self {
            stops: Log::new(store),
            calls: Log::new(store),
            meetings: Log::new(store),
            kept: Log::new(store),
            sends: Log::new(store),
            receives: Log::new(store),
            probes: Log::new(store),
            progress: Log::new(store),
            collectives: Log::new(store),
            work: Log::new(store),
            paths: Vec::new(),
            process,
            first: 0,
            untimed: 0,
            file_io: [0; 2],
            padding: None,
            is_worker: false,
            has_fixed_teams: false,
        }
    }

    /// Frees the memory of its own logs if it is needed.
    fn park(&mut self) {
        self.stops.park();
        self.calls.park();
        self.meetings.park();
        self.kept.park();
        self.collectives.park();
        self.sends.park();
        self.receives.park();
        self.probes.park();
        self.work.park();
    }
}
