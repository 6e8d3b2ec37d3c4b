//! Delay requests: a waiter asks the delaying rank to charge its wait. They are kept until the
//! backward pass of that rank reaches the call.

use std::ops::{Index, IndexMut, Range};

use serde::{Deserialize, Serialize};

use super::history::Point;
use crate::scan::NodeId;
use crate::source::Ticks;
use crate::store::Pending;

/// One wait, as its delaying rank sees it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct DelayRequest {
    pub delayer_call: u32,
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
    next: RequestId,
}

impl DelayRequest {
    #[inline(always)]
    pub fn has_costs(&self) -> bool {
        self.delay > 0 || !self.inherited.is_empty()
    }
}

pub(super) type RequestId = u32;

/// Delay requests that are linked to each other.
#[derive(Clone, Copy, Debug, Default)]
struct List {
    first: RequestId,
    len: u32,
}

/// The delay requests that are under way on one rank. Their memory is used again.
#[derive(Debug, Default)]
pub(super) struct DelayRequests {
    all: Vec<DelayRequest>,
    free: Vec<RequestId>,
}

impl DelayRequests {
    /// A delay request to be filled in.
    #[inline(always)]
    pub fn take_free(&mut self) -> RequestId {
        self.free.pop().unwrap_or_else(|| {
            self.all.push(DelayRequest::default());
            self.all.len() as RequestId - 1
        })
    }

    #[inline(always)]
    pub fn free(&mut self, id: RequestId) {
        self.free.push(id);
    }

    /// Frees them all. Those on points that were given up are never settled.
    pub fn clear(&mut self) {
        self.free.clear();
        self.free.extend((0..self.all.len() as RequestId).rev());
    }
}

impl Index<RequestId> for DelayRequests {
    type Output = DelayRequest;

    #[inline(always)]
    fn index(&self, id: RequestId) -> &DelayRequest {
        &self.all[id as usize]
    }
}

impl IndexMut<RequestId> for DelayRequests {
    #[inline(always)]
    fn index_mut(&mut self, id: RequestId) -> &mut DelayRequest {
        &mut self.all[id as usize]
    }
}

/// The delay requests on one thread, by call.
#[derive(Debug, Default)]
pub(super) struct Inbox(Pending<List>);

impl Inbox {
    /// Returns how many delay requests there are on the same call.
    #[inline(always)]
    pub fn add(&mut self, id: RequestId, request: &mut DelayRequest) -> u32 {
        let list = self.0.entry(request.delayer_call.into());
        request.next = std::mem::replace(&mut list.first, id);
        list.len += 1;
        list.len
    }

    /// Replaces `due` by the delay requests on a point of this kind, if all have come.
    #[inline(always)]
    pub fn take(
        &mut self,
        point: &Point,
        kind: usize,
        requests: &mut DelayRequests,
        due: &mut Vec<RequestId>,
    ) -> bool {
        let mut list = *self.0.entry(point.call.into());
        if list.len < point.waiters {
            return false;
        }
        self.0.remove(point.call.into());
        due.clear();
        for _ in 0..list.len {
            let id = list.first;
            let request = &mut requests[id];
            list.first = request.next;
            let is_partner =
                || (request.waiter, request.waiter_call) == (point.partner, point.partner_call);
            match usize::from(request.kind) == kind && (point.is_cause == 0 || is_partner()) {
                true => due.push(id),
                false => _ = self.add(id, request),
            }
        }
        let have_come = due.len() as u32 >= point.waiters;
        if !have_come {
            (due.iter()).for_each(|&id| _ = self.add(id, &mut requests[id]));
        }
        have_come
    }
}
