//! What waiters tell their causers, and where it lies until the causer has come to that call.

use std::ops::{Index, IndexMut, Range};

use serde::{Deserialize, Serialize};

use super::history::Point;
use crate::scan::NodeId;
use crate::source::Ticks;
use crate::store::Pending;

/// One wait, as its causer sees it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Claim {
    pub causer_call: u32,
    pub waiter: u32,
    pub waiter_call: u32,
    pub process: u32,
    pub node: NodeId,
    pub kind: u8,
    pub delay: Ticks,
    /// Its long-term costs, each with its kind.
    pub inherited: Vec<(u8, f64)>,
    /// Its work since they last met: these stretches of its history, and `trim` in one node.
    pub stretches: Range<u32>,
    pub trim: (NodeId, i64),
    /// Between ranks, the same by call path of the trace.
    pub work: Vec<(u32, i64)>,
    /// The next one in its list.
    #[serde(skip)]
    next: ClaimId,
}

impl Claim {
    #[inline(always)]
    pub fn has_costs(&self) -> bool {
        self.delay > 0 || !self.inherited.is_empty()
    }
}

pub(super) type ClaimId = u32;

/// Claims that are linked to each other.
#[derive(Clone, Copy, Debug, Default)]
struct List {
    first: ClaimId,
    len: u32,
}

/// The claims that are under way on one rank. Their memory is used again.
#[derive(Debug, Default)]
pub(super) struct Claims {
    all: Vec<Claim>,
    free: Vec<ClaimId>,
}

impl Claims {
    /// A claim to be filled in.
    #[inline(always)]
    pub fn take_free(&mut self) -> ClaimId {
        self.free.pop().unwrap_or_else(|| self.add())
    }

    #[cold]
    fn add(&mut self) -> ClaimId {
        self.all.push(Claim::default());
        self.all.len() as ClaimId - 1
    }

    #[inline(always)]
    pub fn free(&mut self, id: ClaimId) {
        self.free.push(id);
    }

    /// Frees them all. Those on points that were given up are never settled.
    pub fn clear(&mut self) {
        self.free.clear();
        self.free.extend((0..self.all.len() as ClaimId).rev());
    }
}

impl Index<ClaimId> for Claims {
    type Output = Claim;

    #[inline(always)]
    fn index(&self, id: ClaimId) -> &Claim {
        &self.all[id as usize]
    }
}

impl IndexMut<ClaimId> for Claims {
    #[inline(always)]
    fn index_mut(&mut self, id: ClaimId) -> &mut Claim {
        &mut self.all[id as usize]
    }
}

/// The claims on one thread, by call.
#[derive(Debug, Default)]
pub(super) struct Inbox(Pending<List>);

impl Inbox {
    /// Returns how many claims there are on the same call.
    #[inline(always)]
    pub fn add(&mut self, id: ClaimId, claim: &mut Claim) -> u32 {
        let list = self.0.entry(claim.causer_call.into());
        claim.next = std::mem::replace(&mut list.first, id);
        list.len += 1;
        list.len
    }

    /// Replaces `due` by the claims on a point of this kind, if all have come.
    #[inline(always)]
    pub fn take(
        &mut self,
        point: &Point,
        kind: usize,
        claims: &mut Claims,
        due: &mut Vec<ClaimId>,
    ) -> bool {
        if self.0.entry(point.call.into()).len < point.waiters {
            return false;
        }
        let List { mut first, len } = self
            .0
            .remove(point.call.into())
            .copied()
            .unwrap_or_default();
        due.clear();
        for _ in 0..len {
            let id = first;
            let claim = &mut claims[id];
            first = claim.next;
            let is_partner =
                || (claim.waiter, claim.waiter_call) == (point.partner, point.partner_call);
            match usize::from(claim.kind) == kind && (point.is_cause == 0 || is_partner()) {
                true => due.push(id),
                false => _ = self.add(id, claim),
            }
        }
        let have_come = due.len() >= point.waiters as usize;
        if !have_come {
            (due.iter()).for_each(|&id| _ = self.add(id, &mut claims[id]));
        }
        have_come
    }
}
