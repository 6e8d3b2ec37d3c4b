//! The causer's side: it collects the claims on a point, and charges them to its work and waits.

use super::excess::Excess;
use super::{Backwards, Note, Scratch, Thread};
use crate::causes::claims::{Claim, ClaimId};
use crate::causes::costs::{Account, Costs};
use crate::causes::history::{History, Point, is_message, names_partners};
use crate::causes::inheritance::ByKind;
use crate::causes::sums::Sums;
use crate::exchange::Notes;
use crate::source::{CommId, Communicator, Layout, ProcessId, Ticks};
use crate::store::NONE;

/// An interval of a thread's, from the point `since` to the present one.
#[derive(Clone, Copy)]
struct Case<'a> {
    index: usize,
    kind: usize,
    is_message: bool,
    since: u32,
    /// Where its work ends, and the thread's waits up to there.
    cut: u32,
    waited: Ticks,
    /// In a collective: when it last met each of the other members, in order.
    starts: &'a [u32],
}

impl Backwards<'_> {
    /// Charges the claims that are due to a thread's work and waits before its present point.
    #[inline(never)]
    pub(super) fn settle(
        &mut self,
        index: usize,
        kind: usize,
        scratch: &mut Scratch,
        notes: &mut Notes<Note>,
    ) {
        let Scratch {
            sums,
            excess,
            due,
            order,
            starts,
            ..
        } = scratch;
        let thread = &mut self.threads[index];
        let point = thread.history.points.at(thread.at);
        let mut case = Case {
            index,
            kind,
            is_message: is_message(point.metric),
            since: point.since,
            cut: point.cut,
            waited: point.waited - point.wait,
            starts: &[],
        };
        if let (&[id], NONE) = (&due[..], point.comm) {
            self.charge(case, std::iter::once(id), sums, excess, notes);
        } else {
            let point = *point;
            thread.sort_claims(
                &point,
                self.layout.comm(CommId(point.comm)),
                due.iter().map(|&id| (id, &self.claims[id])),
                order,
                starts,
            );
            for group in order.chunk_by(|a, b| a.0 >> 32 == b.0 >> 32) {
                (case.since, case.starts) = ((group[0].0 >> 32) as u32, &starts[..]);
                self.charge(case, group.iter().map(|it| it.1), sums, excess, notes);
            }
        }
        due.iter().for_each(|&id| self.claims.free(id));
    }

    /// Charges the claims of waiters that were last met at the same point.
    #[inline(always)]
    fn charge(
        &mut self,
        case: Case,
        claims: impl Iterator<Item = ClaimId>,
        sums: &mut Sums,
        excess: &mut Excess,
        notes: &mut Notes<Note>,
    ) {
        let History {
            points,
            work,
            paths,
            ..
        } = &mut *self.threads[case.index].history;
        let start = points.at(case.since);
        let stretches = work.list(start.cut..case.cut, paths.len() as u32, sums);
        excess.load(stretches, (start.node, start.trim), paths);
        let (waits, mut handed_on) = (case.waited - start.waited, ByKind::default());
        for id in claims {
            let claim = &self.claims[id];
            if claim.delay == 0 {
                continue;
            }
            match self
                .threads
                .get_mut(claim.waiter.wrapping_sub(self.first) as usize)
            {
                Some(waiter) => {
                    let History { work, paths, .. } = &mut *waiter.history;
                    let stretches = work.list(claim.stretches.clone(), paths.len() as u32, sums);
                    excess.set_against(stretches, claim.trim, paths);
                }
                None => excess.set_against_paths(&claim.work),
            }
            let thread = &mut self.threads[case.index];
            let factor = book(
                claim,
                &case,
                waits,
                excess,
                &mut handed_on,
                &mut thread.history.costs,
            );
            if let Some(factor) = factor.filter(|_| case.is_message && waits > 0) {
                (thread.inheritance).add_propagating(case.since + 1, factor, thread.at);
                self.tell_indirect(
                    claim.waiter,
                    claim.node,
                    claim.kind,
                    factor * waits as f64,
                    notes,
                );
            }
        }
        let thread = &mut self.threads[case.index];
        if waits > 0
            && let Some(heir) = thread.first_heir(case.since, case.starts, self.layout)
        {
            thread.inheritance.add(heir, &handed_on);
        }
    }
}

impl Thread<'_> {
    /// Orders the claims by when their waiters were last met, and lists that for all other members.
    #[inline(never)]
    fn sort_claims<'c>(
        &mut self,
        point: &Point,
        comm: Option<&Communicator>,
        due: impl Iterator<Item = (ClaimId, &'c Claim)>,
        order: &mut Vec<(u64, u32)>,
        starts: &mut Vec<u32>,
    ) {
        starts.clear();
        let members = comm.map_or(0, |comm| comm.members().len() as u32);
        let place_of = |process| Some(comm?.place_of(ProcessId(process))? as usize);
        if members > 0 {
            (self.history.lists.range(point.list..point.list + members))
                .for_each(|it| starts.push(it));
        }
        // By their places they are mostly in order already, which saves the sorting.
        order.clear();
        order.resize(members as usize, (0, NONE));
        for (id, claim) in due {
            let place = place_of(claim.process);
            let since = place.map_or(point.since, |place| starts[place]);
            let entry = (u64::from(since) << 32 | u64::from(claim.waiter), id);
            match place.map(|place| &mut order[place]) {
                Some(free @ (_, NONE)) => *free = entry,
                _ => order.push(entry),
            }
        }
        order.retain(|it| it.1 != NONE);
        order.sort_unstable_by_key(|it| it.0);
        place_of(self.history.process.0).map(|own| starts.swap_remove(own));
        starts.sort_unstable();
    }

    /// The earliest point whose wait inherits from a waiter that was last met at `since`.
    ///
    /// In collectives scout hands cost on only to the waits from the next member's meeting onwards,
    /// except for the member that was met longest ago. `starts` lists those meetings. Between
    /// two processes it hands on nothing unless they last met in an operation of all.
    fn first_heir(&mut self, since: u32, starts: &[u32], layout: &Layout) -> Option<u32> {
        match starts.first() {
            None => Some(since + 1),
            Some(_)
                if layout.processes.len() == 2
                    && names_partners(self.history.points.at(since).metric) =>
            {
                None
            }
            Some(&oldest) if oldest == since => Some(since + 1),
            Some(_) => starts
                .get(starts.partition_point(|&start| start <= since))
                .copied(),
        }
    }
}

/// Books one claim's costs, and adds the factors of its wait and of what that had inherited to
/// `handed_on`. Returns the first.
#[inline(always)]
fn book(
    claim: &Claim,
    &Case {
        kind, is_message, ..
    }: &Case,
    waits: Ticks,
    excess: &mut Excess,
    handed_on: &mut ByKind,
    costs: &mut Costs,
) -> Option<f64> {
    let (more, sum) = excess.take();
    let whole = sum.wrapping_add(waits as i64);
    if whole <= 0 {
        return None;
    }
    for &(kind, cost) in &claim.inherited {
        let (kind, factor) = (usize::from(kind), cost / whole as f64);
        costs.add_all(Account::LongTerm(kind), more.clone(), factor);
        handed_on[kind] += factor;
    }
    let most = if is_message { whole } else { i64::MAX };
    let factor = (claim.delay as i64).min(most) as f64 / whole as f64;
    costs.add_all(Account::ShortTerm(kind), more, factor);
    handed_on[kind] += factor;
    Some(factor)
}
