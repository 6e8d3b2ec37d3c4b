//! The causer's side: it collects the claims on a point, and charges them to its work and waits.

use super::excess::Excess;
use super::{Backwards, Note, Scratch};
use crate::causes::claims::Claim;
use crate::causes::costs::{Account, Costs};
use crate::causes::history::{History, Point, is_message, names_partners};
use crate::causes::inheritance::ByKind;
use crate::causes::sums::Sums;
use crate::exchange::Notes;
use crate::scan::records::Stretch;
use crate::source::{CommId, Communicator, ProcessId, Ticks};

/// A rank that gets more claims than it makes would otherwise hoard them.
const SPARE_CLAIMS: usize = 1 << 14;

/// An interval of the causer's, from the point `since` to `point`.
struct Case<'a> {
    point: &'a Point,
    kind: usize,
    since: u32,
    /// In a collective: when it last met each of the other members, in order.
    starts: &'a [u32],
}

impl Backwards<'_> {
    /// Charges the claims on the present point to this thread's work and waits, if all have come.
    #[inline(never)]
    pub(super) fn settle(
        &mut self,
        kind: usize,
        scratch: &mut Scratch,
        notes: &mut Notes<Note>,
    ) -> bool {
        let point = self.history.points.at(self.at);
        if !self.inbox.take(point, kind, &mut scratch.due) {
            self.expecting = Some(point.waiters);
            return false;
        }
        let point = *point;
        self.expecting = None;
        let Scratch {
            sums,
            excess,
            due,
            order,
            starts,
            spare,
        } = scratch;
        let comm = self.layout.comm(CommId(point.comm));
        if let ([claim], None) = (&due[..], comm) {
            let case = Case {
                point: &point,
                kind,
                since: point.since,
                starts: &[],
            };
            self.charge(case, std::iter::once(&**claim), sums, excess, notes);
        } else {
            self.sort_claims(&point, comm, due, order, starts);
            for group in order.chunk_by(|a, b| a.0 >> 32 == b.0 >> 32) {
                let case = Case {
                    point: &point,
                    kind,
                    since: (group[0].0 >> 32) as u32,
                    starts,
                };
                let claims = group.iter().map(|it| &*due[it.1 as usize]);
                self.charge(case, claims, sums, excess, notes);
            }
        }
        while let Some(claim) = due.pop() {
            if spare.len() < SPARE_CLAIMS {
                spare.push(claim);
            }
        }
        true
    }

    /// Orders the claims by when their waiters were last met, and lists that for all other members.
    #[inline(never)]
    fn sort_claims(
        &mut self,
        point: &Point,
        comm: Option<&Communicator>,
        due: &[Box<Claim>],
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
        order.clear();
        order.extend((0..).zip(due).map(|(index, claim)| {
            let since = place_of(claim.process).map_or(point.since, |place| starts[place]);
            (u64::from(since) << 32 | u64::from(claim.waiter), index)
        }));
        order.sort_unstable_by_key(|it| it.0);
        place_of(self.history.process.0).map(|own| starts.swap_remove(own));
        starts.sort_unstable();
    }

    /// Charges the claims of waiters that were last met at the same point.
    #[inline(always)]
    fn charge<'c>(
        &mut self,
        Case {
            point,
            kind,
            since,
            starts,
        }: Case,
        claims: impl Iterator<Item = &'c Claim>,
        sums: &mut Sums,
        excess: &mut Excess,
        notes: &mut Notes<Note>,
    ) {
        let History {
            points,
            work,
            paths,
            costs,
            ..
        } = &mut *self.history;
        let start = points.at(since);
        let stretches = work.list(start.cut..point.cut, paths.len() as u32, sums);
        excess.load(
            stretches,
            Stretch {
                ticks: start.trim,
                node: start.node,
            },
            paths,
        );
        let waits = point.waited - point.wait - start.waited;
        let (mut handed_on, is_message) = (ByKind::default(), is_message(point.metric));
        for claim in claims.filter(|claim| claim.delay > 0) {
            let factor = book(
                claim,
                kind,
                is_message,
                waits,
                excess,
                &mut handed_on,
                costs,
            );
            if let Some(factor) = factor.filter(|_| is_message && waits > 0) {
                (self.inheritance).add_propagating(since + 1, factor, self.at);
                let (node, kind, ticks) = (claim.node, claim.kind, factor * waits as f64);
                notes.push((claim.waiter, Note::Indirect { node, kind, ticks }));
            }
        }
        if waits > 0
            && let Some(heir) = self.first_heir(since, starts)
        {
            self.inheritance.add(heir, &handed_on);
        }
    }

    /// The earliest point whose wait inherits from a waiter that was last met at `since`.
    ///
    /// In collectives scout hands cost on only to the waits from the next member's meeting onwards,
    /// except for the member that was met longest ago. `starts` lists those meetings. Between
    /// two processes it hands on nothing unless they last met in an operation of all.
    fn first_heir(&mut self, since: u32, starts: &[u32]) -> Option<u32> {
        match starts.first() {
            None => Some(since + 1),
            Some(_)
                if self.layout.processes.len() == 2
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
    kind: usize,
    is_message: bool,
    waits: Ticks,
    excess: &mut Excess,
    handed_on: &mut ByKind,
    costs: &mut Costs,
) -> Option<f64> {
    let (more, sum) = excess.over(&claim.work);
    let whole = sum.wrapping_add(waits as i64);
    if whole <= 0 {
        return None;
    }
    for &(kind, cost) in &claim.inherited {
        let (kind, factor) = (usize::from(kind), cost / whole as f64);
        costs.add_all(Account::LongTerm(kind), more, factor);
        handed_on[kind] += factor;
    }
    let most = if is_message { whole } else { i64::MAX };
    let factor = (claim.delay as i64).min(most) as f64 / whole as f64;
    costs.add_all(Account::ShortTerm(kind), more, factor);
    handed_on[kind] += factor;
    Some(factor)
}
