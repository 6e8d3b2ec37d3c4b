//! What waiters tell their causers, and where it lies until the causer has come to that call.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::history::Point;
use crate::scan::NodeId;
use crate::source::Ticks;

/// One wait, as its causer sees it. Claims travel boxed, and are reused.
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
}

/// The claims on one thread, which goes through its calls backwards.
#[derive(Debug)]
pub(super) struct Inbox {
    /// The call that it has come to.
    reached: u32,
    /// The claims on one call, and those on calls before it.
    #[expect(clippy::vec_box, reason = "claims travel boxed, and are reused")]
    next: Vec<Box<Claim>>,
    next_call: u32,
    earlier: BinaryHeap<ByCall>,
}

impl Default for Inbox {
    fn default() -> Self {
        Self {
            reached: u32::MAX,
            next: Vec::new(),
            next_call: 0,
            earlier: BinaryHeap::new(),
        }
    }
}

impl Inbox {
    /// Returns how many claims there are on the call that the thread has come to, if this is one.
    #[inline(always)]
    pub fn add(&mut self, claim: Box<Claim>) -> usize {
        let call = claim.causer_call;
        if self.next.is_empty() && self.earlier.is_empty() {
            self.next_call = call;
        }
        if call > self.reached || (call != self.next_call && !self.turn_to(call)) {
            self.put_aside(claim);
            return 0;
        }
        self.next.push(claim);
        if call == self.reached {
            self.next.len()
        } else {
            0
        }
    }

    /// Makes this the next call if it is a later one.
    #[inline(never)]
    fn turn_to(&mut self, call: u32) -> bool {
        let is_later = call > self.next_call;
        if is_later {
            let earlier = std::mem::replace(&mut self.next_call, call);
            (self.next.drain(..)).for_each(|claim| self.earlier.push(ByCall(earlier, claim)));
        }
        is_later
    }

    /// A claim on a call that has been passed belongs to a point that was given up.
    #[inline(never)]
    fn put_aside(&mut self, claim: Box<Claim>) {
        if claim.causer_call <= self.reached {
            self.earlier.push(ByCall(claim.causer_call, claim));
        }
    }

    /// Moves the claims on a point of this kind to the empty `due`, if all have come.
    #[inline(always)]
    pub fn take(&mut self, point: &Point, kind: usize, due: &mut Vec<Box<Claim>>) -> bool {
        self.reached = point.call;
        if self.next_call != point.call {
            self.move_to(point.call);
        }
        let is_due = |claim: &Claim| {
            usize::from(claim.kind) == kind
                && (point.is_cause == 0
                    || (claim.waiter, claim.waiter_call) == (point.partner, point.partner_call))
        };
        let (claims, wanted) = (&mut self.next, point.waiters as usize);
        if claims.len() < wanted {
            return false;
        }
        match claims.iter().filter(|claim| is_due(claim)).count() {
            count if count < wanted => return false,
            count if count == claims.len() => std::mem::swap(claims, due),
            _ => due.extend(claims.extract_if(.., |claim| is_due(claim))),
        }
        true
    }

    #[inline(never)]
    fn move_to(&mut self, call: u32) {
        if !self.turn_to(call) {
            self.next.clear();
            self.next_call = call;
            while self.earlier.peek().is_some_and(|it| it.0 >= call) {
                let claim = self.earlier.pop().filter(|it| it.0 == call);
                claim.into_iter().for_each(|it| self.next.push(it.1));
            }
        }
    }
}

/// A claim that is ordered by the call that it blames.
#[derive(Debug)]
struct ByCall(u32, Box<Claim>);

impl Ord for ByCall {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl PartialOrd for ByCall {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for ByCall {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for ByCall {}
