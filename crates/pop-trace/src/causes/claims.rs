//! What waiters tell their causers, and where it lies until the causer has come to that call.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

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
    /// The waiter's work since they last met, by call path of the trace. A path may come several
    /// times, and one whose sum is negative counts as zero.
    pub work: Vec<(u32, i64)>,
}

/// The claims on one thread.
#[derive(Debug, Default)]
pub(super) struct Inbox {
    /// The call that the thread has come to, going backwards, and the claims on it.
    call: Option<u32>,
    #[expect(clippy::vec_box, reason = "claims travel boxed, and are reused")]
    present: Vec<Box<Claim>>,
    earlier: BinaryHeap<ByCall>,
}

impl Inbox {
    /// Returns how many claims the present call has, if this is one of them.
    #[inline(always)]
    pub fn add(&mut self, claim: Box<Claim>) -> Option<usize> {
        if self.call == Some(claim.causer_call) {
            self.present.push(claim);
            return Some(self.present.len());
        }
        self.earlier.push(ByCall(claim.causer_call, claim));
        None
    }

    /// Moves the claims on a point of this kind to the empty `due`, if all have come.
    #[inline(always)]
    pub fn take(&mut self, point: &Point, kind: usize, due: &mut Vec<Box<Claim>>) -> bool {
        if self.call.replace(point.call) != Some(point.call) {
            // What is left belongs to points that were given up.
            self.present.clear();
            while self.earlier.peek().is_some_and(|it| it.0 >= point.call) {
                let claim = self.earlier.pop().filter(|it| it.0 == point.call);
                claim.into_iter().for_each(|it| self.present.push(it.1));
            }
        }
        let is_due = |claim: &Claim| {
            let is_partner =
                (claim.waiter, claim.waiter_call) == (point.partner, point.partner_call);
            usize::from(claim.kind) == kind && (point.is_cause == 0 || is_partner)
        };
        let (claims, wanted) = (&mut self.present, point.waiters as usize);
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
