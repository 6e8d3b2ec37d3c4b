//! The teams that a thread is in.

use bytemuck::Zeroable;

use super::records::Membership;
use super::tasks::Running;
use super::tree::NodeId;
use crate::source::Ticks;

#[derive(Clone, Copy, Debug)]
pub(super) struct OpenTeam {
    pub index: u32,
    /// Kept here while it changes, and logged at the end.
    pub membership: Membership,
    /// Where the thread stood before.
    pub resume: NodeId,
    pub interrupted: Option<Running>,
    /// No event began this team, so its parallel region ends it.
    pub is_implied: bool,
    /// Whether a part of it has ended, and no barrier or inner team has followed.
    pub is_fresh: bool,
    pub tasks_before_barrier: Ticks,
    /// The number of MPI calls when it began.
    pub mpi_calls: u32,
}

/// A stack whose top lies at a fixed place, as most events of a team need it.
#[derive(Debug)]
pub(super) struct OpenTeams {
    depth: usize,
    innermost: OpenTeam,
    outer: Vec<OpenTeam>,
}

impl Default for OpenTeams {
    fn default() -> Self {
        let innermost = OpenTeam {
            index: 0,
            membership: Membership::zeroed(),
            resume: 0,
            interrupted: None,
            is_implied: false,
            is_fresh: false,
            tasks_before_barrier: 0,
            mpi_calls: 0,
        };
        Self {
            depth: 0,
            innermost,
            outer: Vec::new(),
        }
    }
}

impl OpenTeams {
    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn is_empty(&self) -> bool {
        self.depth == 0
    }

    pub fn last(&self) -> Option<&OpenTeam> {
        (self.depth > 0).then_some(&self.innermost)
    }

    pub fn last_mut(&mut self) -> Option<&mut OpenTeam> {
        (self.depth > 0).then_some(&mut self.innermost)
    }

    /// The place of a new innermost team, which must be overwritten.
    #[inline(always)]
    pub fn push(&mut self) -> &mut OpenTeam {
        if self.depth > 0 {
            self.outer.push(self.innermost);
        }
        self.depth += 1;
        &mut self.innermost
    }

    #[inline(always)]
    pub fn pop(&mut self) {
        self.depth -= 1;
        if let Some(outer) = self.outer.pop() {
            self.innermost = outer;
        }
    }
}
