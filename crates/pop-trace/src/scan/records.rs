//! What the scan keeps of each synchronisation. Records refer to each other by index, or by `NONE`.

use bytemuck::{Pod, Zeroable};

use super::{MpiCall, NodeId, Wait};
use crate::source::Ticks;
use crate::store::{Log, Store};

/// An MPI call with a message or collective in it. With a timeline, also a fork, join, barrier or
/// lock.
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

impl Send {
    /// A message of this many bytes or more is not sent before its receive is posted.
    pub const EAGER_LIMIT: u64 = 32 << 10;

    #[inline(always)]
    pub fn is_large(&self) -> bool {
        self.bytes >= Self::EAGER_LIMIT
    }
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

impl Receive {
    /// Whether its probe waited for a send that began at `sent`. One that began after the probe
    /// had returned is not the one that it found.
    #[inline(always)]
    pub fn was_probed(&self, sent: Ticks, calls: &mut Log<Call>) -> bool {
        self.probe <= self.post && self.probe != self.call && sent <= calls.at(self.probe).leave
    }
}

/// One process's letting another go on. It is logged and paired as a message, under a tag that
/// MPI does not allow, but it is not counted as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Signal {
    /// A target has opened its window.
    Post,
    /// An origin has ended its accesses.
    Complete,
    /// A window's lock is free.
    Unlock,
    /// A neighbour has come to a neighbourhood collective.
    Neighbour,
}

impl Signal {
    const FIRST_TAG: u32 = 0xFFFF_FF00;

    pub fn tag(self) -> u32 {
        Self::FIRST_TAG + self as u32
    }

    #[inline(always)]
    pub fn of(tag: u32) -> Option<Self> {
        use Signal::*;
        [Post, Complete, Unlock, Neighbour]
            .get(tag.wrapping_sub(Self::FIRST_TAG) as usize)
            .copied()
    }
}

/// The time from asking for a window's lock to releasing it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LockEpoch {
    pub requested: Ticks,
    pub released: Ticks,
    pub window: u32,
    pub target: u32,
    pub location: u32,
    /// The receive that is ready for the signal of the previous holder.
    pub receive: u32,
    /// The call that releases it.
    pub call: u32,
    pub is_exclusive: u32,
}

/// One member's part in a collective.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CollectiveRecord {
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
    /// Its useful time from `enter` to `leave`.
    pub useful: Ticks,
    /// The thread's time in MPI before the team, and at its end.
    pub mpi: [Ticks; 2],
    pub team: u64,
    /// The call path that the team continues from.
    pub site: NodeId,
    /// The parallel region.
    pub node: NodeId,
    pub call: u32,
    pub barriers: u32,
    pub leads: u8,
    /// In rounds, a team with many barriers is logged in parts. [`Self::FOLLOWS`] and
    /// [`Self::GOES_ON`] say that there is an earlier or a later one.
    pub part: u8,
    /// How many teams the thread was in already.
    pub depth: u16,
    /// How many calls it had logged at the start and at the end.
    pub calls: [u32; 2],
    /// The master's thread and its membership, once they are found.
    pub leader: [u32; 2],
    /// On the master: where its barriers start in the table of the process's barriers.
    pub first_barrier: u32,
}

impl Membership {
    pub const FOLLOWS: u8 = 1;
    pub const GOES_ON: u8 = 2;

    #[inline(always)]
    pub fn member(&self) -> Member {
        Member {
            begin: self.begin,
            end: self.end,
            leader: self.leader,
            leads: self.leads.into(),
        }
    }
}

/// What is kept of a [`Membership`] once its team is settled.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Member {
    pub begin: Ticks,
    pub end: Ticks,
    pub leader: [u32; 2],
    pub leads: u32,
}

impl Member {
    /// Where a format names no teams, a worker can seem to join one twice, or after its end.
    pub fn is_part_of(self, leader: Self, is_repeated: bool) -> bool {
        !is_repeated && self.begin <= leader.end
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Barrier {
    pub enter: Ticks,
    pub leave: Ticks,
    /// Time spent running tasks instead of waiting.
    pub tasks: Ticks,
    /// With a timeline: when the last of those ended, or else `enter`.
    pub ready: Ticks,
    /// The thread's time in MPI so far.
    pub mpi: Ticks,
    pub node: NodeId,
    pub membership: u32,
    /// Its number within the instance of the team.
    pub ordinal: u32,
    /// How many calls come before it. With a timeline, that is its own call.
    pub call: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct LockUse {
    pub time: Ticks,
    /// When the thread began to ask for it.
    pub enter: Ticks,
    pub lock: u64,
    pub order: u32,
    /// `NONE` for a release.
    pub node: NodeId,
    /// Its call, if root causes follow it.
    pub call: u32,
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
        }

        impl Records {
            pub fn new(store: &Store) -> Self {
                Self { $($name: Log::new(store),)* }
            }

            /// Says that rounds will use them up.
            pub fn roll(&mut self) {
                $(self.$name.roll();)*
            }

            /// Drops them all. The next of each kind is the first.
            pub fn restart(&mut self) {
                $(self.$name.restart_at(0);)*
            }

            /// Frees the room in those that are used up.
            pub fn shrink(&mut self) {
                $(self.$name.shrink();)*
            }

            /// Frees their memory if it is needed.
            pub fn park(&mut self) {
                $(self.$name.park();)*
            }
        }
    };
}

impl Records {
    pub fn has_timeline(&self) -> bool {
        !self.cuts.is_empty()
    }

    pub fn has_mpi_calls(&self) -> bool {
        self.calls.len() > self.team_calls.len()
    }
}

/// The kind that a call has for its waits: a test at the end of a run of tests is no mere test.
#[inline(always)]
pub(crate) fn waits_as(kind: MpiCall, call: u32, polls: &mut Log<u32>) -> MpiCall {
    if kind != MpiCall::Test || polls.first() == polls.len() {
        return kind;
    }
    let place = polls.partition_point(polls.first()..polls.len() - 1, |&polled| polled < call);
    match polls.get(place) == call {
        true => MpiCall::Polling,
        false => kind,
    }
}

records! {
    calls: Call,
    kept: Kept,
    sends: Send,
    /// In order of completion.
    receives: Receive,
    collectives: CollectiveRecord,
    memberships: Membership,
    members: Member,
    barriers: Barrier,
    locks: LockUse,
    epochs: LockEpoch,
    /// Those of the calls that are runs of tests.
    polls: u32,
    /// Those of the calls that are forks, joins and barriers.
    team_calls: u32,
    /// Only for root causes.
    timeline: Stretch,
    /// For each call, how much of the timeline lies before it.
    cuts: u32,
    /// In the order in which they are found, which is not the program's.
    waits: Wait,
}
