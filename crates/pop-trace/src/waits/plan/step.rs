//! What a thread does in the replay on an ideal network.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::scan::NodeId;
use crate::source::Ticks;
use crate::store::NONE;

/// It first does its action, and then waits until enough others have told its call.
#[derive(Clone, Copy, Debug, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct ReplayStep {
    /// When, if the thread had never waited.
    pub(crate) time: Ticks,
    pub(crate) call: u32,
    /// `NONE` if it goes on at its own time, however late the others are.
    pub(crate) node: NodeId,
    pub(crate) needs: u32,
    pub(crate) action: Action,
    pub(crate) words: [u32; 2],
}

impl ReplayStep {
    /// Stands for a call where a thread waits for its team.
    pub(crate) const TEAM: u32 = NONE - 1;

    /// One that does not wait.
    #[inline(always)]
    pub(crate) fn new(action: Action, time: Ticks, words: [u32; 2]) -> Self {
        Self {
            time,
            call: NONE,
            node: NONE,
            needs: 0,
            action,
            words,
        }
    }

    /// A time as two words.
    pub(crate) fn split(time: Ticks) -> [u32; 2] {
        [time as u32, (time >> 32) as u32]
    }

    pub(crate) fn join([low, high]: [u32; 2]) -> Ticks {
        u64::from(high) << 32 | u64::from(low)
    }
}

/// Any but those named is the code of a [`Rule`](super::Rule): come to a collective, which later
/// tells the step's call. Its words are the communicator and the instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub(crate) struct Action(pub u32);

impl Action {
    pub const NOTHING: Self = Self(NONE);
    /// Nothing either, as the call's actions have steps of their own. In a draft, the first word
    /// says where their list starts.
    pub const LISTED: Self = Self(NONE - 1);
    /// Tell a thread that its call need no longer wait for this one: location, call.
    pub const NOTIFY: Self = Self(NONE - 2);
    /// Stop if the measured time is past the horizon: the time to ask for.
    pub const PACE: Self = Self(NONE - 3);
    /// Only in a list: the time in the call that is not MPI's.
    pub const KEEP: Self = Self(NONE - 4);
    /// Come to a meeting of a team, which tells [`ReplayStep::TEAM`] when all have: its number, how
    /// many.
    pub const MEET: Self = Self(NONE - 5);
    /// Add ticks, which may be negative, to the waiting in the step's node.
    pub const SHIFT: Self = Self(NONE - 6);
    /// Keep the time for an [`OldRequest`](super::OldRequest), whose code the words are.
    pub const REMEMBER: Self = Self(NONE - 7);
    /// Set the clock to zero, as a worker idles until it is needed. The codes below are rules.
    pub const IDLE: Self = Self(NONE - 8);

    #[inline(always)]
    pub fn is_idle(self) -> bool {
        self >= Self::LISTED
    }
}
