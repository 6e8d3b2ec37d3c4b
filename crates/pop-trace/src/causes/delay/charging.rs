//! The delaying rank's side: it collects the delay requests on a point, and charges them to its
//! work and waits.

use super::excess::Excess;
use super::{Backwards, Thread};
use crate::causes::costs::{Account, Costs};
use crate::causes::history::{History, Point, is_message};
use crate::causes::inheritance::ByKind;
use crate::causes::requests::{DelayRequest, RequestId};
use crate::scan::NodeId;
use crate::source::{CommId, Communicator, ProcessId, Ticks};
use crate::store::NONE;

/// The node that takes the cost of a thread's starting late.
const FIRST_REGION: NodeId = 1;

/// An interval of a thread's, from the point `since` to the present one.
#[derive(Clone, Copy)]
struct Case {
    index: usize,
    kind: usize,
    is_message: bool,
    since: u32,
    /// Where its work ends, and the thread's waits up to there.
    cut: u32,
    waited: Ticks,
}

impl Backwards<'_> {
    /// Charges the delay requests that are due to a thread's work and waits before its present
    /// point.
    #[inline(never)]
    pub(super) fn settle(&mut self, index: usize, kind: usize) {
        let (due, requests) = (&self.scratch.due, &self.scratch.requests);
        let thread = &mut self.threads[index];
        let point = thread.history.points.at(thread.at);
        let mut case = Case {
            index,
            kind,
            is_message: is_message(point.metric),
            since: point.since,
            cut: point.cut,
            waited: point.waited - point.wait,
        };
        if let (&[id], NONE) = (&due[..], point.comm) {
            self.charge(case, std::iter::once(id));
        } else {
            let (point, mut order) = (*point, std::mem::take(&mut self.scratch.order));
            let due = due.iter().map(|&id| (id, &requests[id]));
            thread.sort_requests(
                &point,
                self.layout.comm(CommId(point.comm)),
                due,
                &mut order,
            );
            for group in order.chunk_by(|a, b| a.0 >> 32 == b.0 >> 32) {
                case.since = (group[0].0 >> 32) as u32;
                self.charge(case, group.iter().map(|it| it.1));
            }
            self.scratch.order = order;
        }
        (self.scratch.due.iter()).for_each(|&id| self.scratch.requests.free(id));
    }

    /// Charges the delay requests of waiters that were last met at the same point.
    #[inline(always)]
    fn charge(&mut self, case: Case, requests: impl Iterator<Item = RequestId>) {
        let (own, scratch) = (&mut *self.threads[case.index].history, &mut self.scratch);
        let (start, nodes) = (own.points.at(case.since), own.paths.len() as u32);
        let stretches = own.work.list(start.cut..case.cut, nodes, &mut scratch.sums);
        (scratch.excess).load(stretches, (start.node, start.trim), &own.paths);
        let met_in = match start.node {
            NONE => FIRST_REGION,
            node => node,
        };
        let (waits, mut handed_on) = (case.waited - start.waited, ByKind::default());
        for id in requests {
            let (sums, excess) = (&mut self.scratch.sums, &mut self.scratch.excess);
            let request = &self.scratch.requests[id];
            if !request.has_costs() {
                continue;
            }
            let waiter = request.waiter.wrapping_sub(self.first);
            match self.threads.get_mut(waiter as usize) {
                Some(waiter) => {
                    let History { work, paths, .. } = &mut *waiter.history;
                    let stretches = work.list(request.stretches.clone(), paths.len() as u32, sums);
                    excess.set_against(stretches, request.trim, paths);
                }
                None => excess.set_against_paths(&request.work),
            }
            let thread = &mut self.threads[case.index];
            let (interval, costs) = ((waits, met_in), &mut thread.history.costs);
            let factor = book(request, &case, interval, excess, &mut handed_on, costs);
            if let Some(factor) = factor.filter(|_| case.is_message && waits > 0) {
                (thread.inheritance).add_propagating(case.since + 1, factor, thread.at);
                let indirect = factor * waits as f64;
                self.tell_indirect(request.waiter, request.node, request.kind, indirect);
            }
        }
        if waits > 0 {
            (self.threads[case.index].inheritance).add(case.since + 1, &handed_on);
        }
    }
}

impl Thread<'_> {
    /// Orders the delay requests by when their waiters were last met.
    #[inline(never)]
    fn sort_requests<'c>(
        &mut self,
        point: &Point,
        comm: Option<&Communicator>,
        due: impl Iterator<Item = (RequestId, &'c DelayRequest)>,
        order: &mut Vec<(u64, u32)>,
    ) {
        let members = comm.map_or(0, |comm| comm.members().len() as u32);
        let place_of = |process| Some(comm?.place_of(ProcessId(process))? as usize);
        // By their places they are mostly in order already, which saves the sorting.
        order.clear();
        order.resize(members as usize, (0, NONE));
        for (id, request) in due {
            let place = place_of(request.process);
            let listed = |place| self.history.lists.get(point.list + place as u32);
            let since = place.map_or(point.since, listed);
            let entry = (u64::from(since) << 32 | u64::from(request.waiter), id);
            match place.map(|place| &mut order[place]) {
                Some(free @ (_, NONE)) => *free = entry,
                _ => order.push(entry),
            }
        }
        order.retain(|it| it.1 != NONE);
        order.sort_unstable_by_key(|it| it.0);
    }
}

/// Books one delay request's costs, and adds the factors of its wait and of what that had inherited
/// to `handed_on`. Returns the first.
///
/// What the interval is too short to explain is due to the delaying rank's leaving the previous
/// meeting late.
#[inline(always)]
fn book(
    request: &DelayRequest,
    case: &Case,
    (waits, met_in): (Ticks, NodeId),
    excess: &mut Excess,
    handed_on: &mut ByKind,
    costs: &mut Costs,
) -> Option<f64> {
    let (more, sum) = excess.take();
    let whole = sum.wrapping_add(waits as i64);
    if whole <= 0 {
        let own = (request.kind, request.delay as f64);
        for (kind, cost) in request.inherited.iter().copied().chain([own]) {
            costs.add(Account::LongTerm(kind.into()), met_in, cost);
        }
        return None;
    }
    for &(kind, cost) in &request.inherited {
        let (kind, factor) = (usize::from(kind), cost / whole as f64);
        costs.add_all(Account::LongTerm(kind), more.clone(), factor);
        handed_on[kind] += factor;
    }
    let most = if case.is_message { whole } else { i64::MAX };
    let explained = (request.delay as i64).min(most);
    if explained < request.delay as i64 {
        let rest = request.delay as i64 - explained;
        costs.add(Account::LongTerm(case.kind), met_in, rest as f64);
    }
    let factor = explained as f64 / whole as f64;
    costs.add_all(Account::ShortTerm(case.kind), more, factor);
    handed_on[case.kind] += factor;
    Some(factor)
}
