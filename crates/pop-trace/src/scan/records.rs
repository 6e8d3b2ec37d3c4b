//! What the scan keeps of each synchronisation. Records refer to each other by index, or by `NONE`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::NodeId;
use crate::source::Ticks;
use crate::store::{Log, NONE, Store};
use crate::waits::Wait;

/// An MPI call with a message or collective in it. With a timeline, also a fork, join or barrier.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Call {
    pub enter: Ticks,
    pub leave: Ticks,
    /// What `enter` would be if no earlier MPI call had taken any time.
    pub work: Ticks,
    /// `NONE` for a join.
    pub node: NodeId,
    /// In [`Records::waits`].
    pub wait: u32,
}

/// Time inside a call that is not MPI's, such as a flush or file I/O. A replay keeps it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Kept {
    pub ticks: Ticks,
    pub call: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Send {
    pub time: Ticks,
    pub bytes: u64,
    pub call: u32,
    /// The call that completes it.
    pub done: u32,
    /// `NONE` if it was cancelled.
    pub peer: u32,
    pub comm: u32,
    pub tag: u32,
    /// The call that receives it, once it is matched.
    pub target: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Receive {
    pub time: Ticks,
    pub bytes: u64,
    /// When the call that posts it began, and the one that completes it.
    pub posted: Ticks,
    pub entered: Ticks,
    pub post: u32,
    pub call: u32,
    /// Of the call that completes it.
    pub node: NodeId,
    /// How many receives were posted before it.
    pub order: u32,
    pub peer: u32,
    pub comm: u32,
    pub tag: u32,
    /// The blocking probe that found it.
    pub probe: u32,
}

/// One member's part in a collective.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Attendance {
    pub begin: Ticks,
    pub end: Ticks,
    pub sent: u64,
    pub received: u64,
    pub post: u32,
    /// The call that completes it, which differs from `post` if it is non-blocking.
    pub call: u32,
    pub comm: u32,
    /// A process; once matched, its place in the communicator.
    pub root: u32,
    /// Its number on the communicator, once all members are found.
    pub instance: u32,
    pub operation: u8,
    /// Whether it had to wait for others' data, once matched.
    pub depends: u8,
    pub padding: u16,
}

/// One thread's part in one instance of a team.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Membership {
    /// The fork on the master, the arrival on a worker.
    pub begin: Ticks,
    pub enter: Ticks,
    pub leave: Ticks,
    /// The join on the master.
    pub end: Ticks,
    pub team: u64,
    /// The call path that the team continues from.
    pub site: NodeId,
    /// The parallel region.
    pub node: NodeId,
    pub call: u32,
    pub barriers: u32,
    pub leads: u32,
    /// The master's thread and its membership, once they are found.
    pub leader: [u32; 2],
    /// On the master: where its barriers start in the table of the process's barriers.
    pub first_barrier: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Barrier {
    pub enter: Ticks,
    pub leave: Ticks,
    /// Time spent running tasks instead of waiting.
    pub tasks: Ticks,
    pub node: NodeId,
    pub membership: u32,
    /// Its number within the instance of the team.
    pub ordinal: u32,
    pub call: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LockUse {
    pub time: Ticks,
    /// When the thread began to ask for it.
    pub enter: Ticks,
    pub lock: u64,
    pub order: u32,
    /// `NONE` for a release.
    pub node: NodeId,
}

/// A stretch of the timeline: time in one call path.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Stretch {
    pub ticks: i64,
    pub node: NodeId,
}

macro_rules! records {
    ($($(#[$note:meta])* $name:ident: $record:ty,)*) => {
        /// The logs of one location, each in program order.
        #[derive(Debug)]
        pub(crate) struct Records {
            $($(#[$note])* pub $name: Log<$record>,)*
            /// The receives from this one on complete in the order of their posting.
            pub in_order_from: u32,
        }

        impl Records {
            pub fn new(store: &Store) -> Self {
                Self { $($name: Log::new(store),)* in_order_from: 0 }
            }

            /// Frees their memory if it is needed.
            pub fn park(&mut self) {
                $(self.$name.park();)*
            }
        }
    };
}

impl Records {
    /// The indices of some receives in the order of their posting, with `NONE` for the others.
    pub fn in_posting_order(&self, receives: Range<u32>, store: &Store) -> Log<u32> {
        let orders = || self.receives.range(receives.clone()).map(|it| it.order);
        let (first, mut indices) = (orders().min().unwrap_or(0), Log::new(store));
        for (index, order) in (receives.start..).zip(orders()) {
            indices.fill_up(NONE, order - first + 1);
            *indices.get_mut(order - first) = index;
        }
        indices
    }

    /// Prepares the logs that rounds use up. Root causes may keep the calls until the end.
    pub fn roll(&mut self, with_calls: bool) {
        self.kept.roll();
        self.sends.roll();
        self.receives.roll();
        self.attendances.roll();
        if with_calls {
            self.calls.roll();
            self.waits.roll();
            self.timeline.roll();
            self.cuts.roll();
        }
    }
}

records! {
    calls: Call,
    kept: Kept,
    sends: Send,
    /// In order of completion.
    receives: Receive,
    attendances: Attendance,
    memberships: Membership,
    barriers: Barrier,
    locks: LockUse,
    /// Those of the calls that are forks, joins and barriers.
    team_calls: u32,
    /// Only for root causes.
    timeline: Stretch,
    /// For each call, how much of the timeline lies before it.
    cuts: u32,
    /// In the order in which they are found, which is not the program's.
    waits: Wait,
}
