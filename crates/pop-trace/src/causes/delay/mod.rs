//! Delay costs: each wait is charged to the work that made its causer late.
//!
//! Since the two last met, the causer did D(c) more than the waiter in each call path c, and itself
//! waited Q. A wait w is split over these: f = w / (sum(D) + Q). The causer is charged f D(c), and
//! each of its own waits v inherits f v, which goes on to that wait's causer as long-term cost.
//!
//! ```text
//! causer   |==work==|== D ==|[ Q ][send]
//! waiter   |==work==|[ w              ]
//! ```

mod charging;
mod excess;

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use self::excess::Excess;
use super::claims::{Claim, ClaimId, Claims, Inbox};
use super::costs::Account;
use super::history::History;
use super::inheritance::{Inheritance, kind_of};
use super::sums::Sums;
use crate::Result;
use crate::exchange::{Exchange, Machine, Notes, Standing};
use crate::scan::NodeId;
use crate::source::{Layout, LocationId};
use crate::store::NONE;

/// Points that are brought into the cache at once.
const WARMED: u32 = 32;
/// Points after which a thread lets the others go on, so that its claims are settled while they are
/// still in the cache.
const TURN: u32 = 8;

/// What goes to a thread on another rank, after its location.
#[derive(Debug, Serialize, Deserialize)]
struct Note(u32, News);

#[derive(Debug, Serialize, Deserialize)]
enum News {
    Claim(Box<Claim>),
    /// The part of a point-to-point wait that the causer's own waits explain.
    Indirect {
        node: NodeId,
        kind: u8,
        ticks: f64,
    },
}

#[derive(Debug, Default)]
pub(super) struct Scratch {
    sums: Sums,
    excess: Excess,
    due: Vec<ClaimId>,
    /// The same, each after the point that its interval starts at and its waiter.
    order: Vec<(u64, ClaimId)>,
    claims: Claims,
}

/// Charges the waits of the points that are due.
pub(super) fn attribute(
    histories: &mut [&mut History],
    path_count: usize,
    scratch: &mut Scratch,
    layout: &Layout,
    exchange: &Exchange,
) -> Result<()> {
    let first = histories.first().map_or(NONE, |history| history.location);
    let threads = histories.iter_mut().map(|it| Thread::new(it)).collect();
    let mut own = Backwards {
        threads,
        first,
        runnable: VecDeque::new(),
        claims: std::mem::take(&mut scratch.claims),
        layout,
    };
    scratch.excess.prepare(path_count);
    let process_of = |location| layout.process_of(LocationId(location)).0;
    // Faulty clocks can make waits cause each other in a circle. The latest is then given up.
    while let Some(blocked) =
        exchange.run(std::slice::from_mut(&mut own), first, process_of, scratch)?
    {
        let standings = own.threads.iter_mut().map(|it| (it.standing(), it));
        if let Some((_, thread)) = standings.min_by_key(|it| it.0).filter(|_| blocked == first) {
            thread.give_up();
        }
    }
    scratch.claims = own.claims;
    scratch.claims.clear();
    Ok(())
}

/// All of a rank's threads are one machine, so that a causer reads its waiters' work where it lies.
struct Backwards<'a> {
    threads: Vec<Thread<'a>>,
    /// The location of the first.
    first: u32,
    runnable: VecDeque<u32>,
    claims: Claims,
    layout: &'a Layout,
}

/// One thread, going through its points from the last that is due to the settled ones.
struct Thread<'a> {
    history: &'a mut History,
    /// The present point.
    at: u32,
    /// The points from here on have been brought into the cache.
    warmed: u32,
    /// The call and the number of waiters that it has stopped for.
    expecting: Option<(u32, u32)>,
    inbox: Inbox,
    inheritance: Inheritance,
}

impl<'a> Thread<'a> {
    fn new(history: &'a mut History) -> Self {
        Self {
            at: history.due,
            warmed: history.due,
            history,
            expecting: None,
            inbox: Inbox::default(),
            inheritance: Inheritance::default(),
        }
    }

    fn give_up(&mut self) {
        self.history.costs.given_up += 1;
        (self.at, self.expecting) = (self.at - 1, None);
    }

    /// Time runs backwards here, so it is given with its bits inverted.
    fn standing(&mut self) -> Standing {
        let (points, settled) = (&mut self.history.points, self.history.settled);
        if self.at == settled {
            return Standing::Done;
        }
        let now = !points.at(self.at).time;
        let ahead = self.at.saturating_sub(Standing::STEPS).max(settled);
        match self.expecting {
            None => Standing::AtHorizon(now.max(!points.at(ahead).time)),
            Some(_) => Standing::Blocked(now),
        }
    }

    #[inline(never)]
    fn warm(&mut self) {
        let from = self.warmed.saturating_sub(WARMED).max(self.history.settled);
        (self.history).warm(from..std::mem::replace(&mut self.warmed, from));
    }

    /// Makes a claim of the present point's wait, with all that it has inherited. Returns the causer.
    #[inline(always)]
    fn claim(&mut self, kind: usize, claim: &mut Claim) -> u32 {
        let History {
            points,
            costs,
            workers,
            location,
            process,
            ..
        } = &mut *self.history;
        let point = points.at(self.at);
        (claim.causer_call, claim.process) = (point.partner_call, process.0);
        (claim.waiter, claim.waiter_call) = (*location, point.call);
        (claim.node, claim.kind, claim.delay) = (point.node, kind as u8, point.delay);
        claim.inherited.clear();
        let idle = *workers * u32::from(point.is_serial);
        if idle > 0 || !self.inheritance.is_empty() {
            (self.inheritance).pass_on(point, kind, idle, costs, &mut claim.inherited);
        }
        let (causer, since, cut) = (point.partner, point.since, point.cut);
        if claim.has_costs() {
            let start = points.at(since);
            (claim.stretches, claim.trim) = (start.cut..cut, (start.node, start.trim));
        }
        causer
    }
}

impl Backwards<'_> {
    /// Takes a thread as far as it can go in one turn.
    #[inline(always)]
    fn walk(&mut self, index: usize, horizon: u64, scratch: &mut Scratch, notes: &mut Notes<Note>) {
        for _ in 0..TURN {
            let thread = &mut self.threads[index];
            let (at, settled) = (thread.at, thread.history.settled);
            if at == settled {
                return;
            }
            if at < thread.warmed + WARMED / 2 && thread.warmed > settled {
                thread.warm();
            }
            let point = thread.history.points.at(at);
            if !point.time > horizon {
                return;
            }
            thread.inheritance.move_to(at);
            match kind_of(point.metric) {
                Some(kind) if point.waiters > 0 => {
                    if !thread
                        .inbox
                        .take(point, kind, &mut self.claims, &mut scratch.due)
                    {
                        return thread.expecting = Some((point.call, point.waiters));
                    }
                    self.settle(index, kind, scratch, notes);
                }
                Some(kind) if point.is_pairwise() || point.partner != thread.history.location => {
                    let id = self.claims.take_free();
                    let causer = thread.claim(kind, &mut self.claims[id]);
                    if !self.deliver(causer, id) {
                        self.send(index, causer, id, &mut scratch.sums, notes);
                    }
                }
                _ => {}
            }
            self.threads[index].at = at - 1;
        }
        self.runnable.push_back(index as u32);
    }

    /// Returns whether the causer is on this rank.
    #[inline(always)]
    fn deliver(&mut self, causer: u32, id: ClaimId) -> bool {
        let index = causer.wrapping_sub(self.first);
        let Some(thread) = self.threads.get_mut(index as usize) else {
            return false;
        };
        let claim = &mut self.claims[id];
        let claims = thread.inbox.add(id, claim);
        let is_awaited =
            |&mut (call, waiters): &mut (u32, u32)| call == claim.causer_call && claims >= waiters;
        if thread.expecting.take_if(is_awaited).is_some() {
            self.runnable.push_back(index);
        }
        true
    }

    #[cold]
    fn send(
        &mut self,
        index: usize,
        causer: u32,
        id: ClaimId,
        sums: &mut Sums,
        notes: &mut Notes<Note>,
    ) {
        let mut claim = Box::new(std::mem::take(&mut self.claims[id]));
        self.claims.free(id);
        claim.work.clear();
        if claim.has_costs() {
            let History { work, paths, .. } = &mut *self.threads[index].history;
            let stretches = work.list(claim.stretches.clone(), paths.len() as u32, sums);
            let all = stretches
                .iter()
                .map(|it| (it.node, it.ticks))
                .chain([claim.trim]);
            (claim.work)
                .extend(all.filter_map(|(node, ticks)| Some((*paths.get(node as usize)?, ticks))));
        }
        notes.push((causer, Note(causer, News::Claim(claim))));
    }

    /// Tells a waiter which part of its wait the causer's own waits explain.
    fn tell_indirect(
        &mut self,
        waiter: u32,
        node: NodeId,
        kind: u8,
        ticks: f64,
        notes: &mut Notes<Note>,
    ) {
        match self
            .threads
            .get_mut(waiter.wrapping_sub(self.first) as usize)
        {
            _ if node == NONE => {}
            Some(thread) => (thread.history.costs).add(Account::Indirect(kind.into()), node, ticks),
            None => notes.push((waiter, Note(waiter, News::Indirect { node, kind, ticks }))),
        }
    }
}

impl Machine for Backwards<'_> {
    type Note = Note;
    type Shared = Scratch;

    fn addresses(&self) -> usize {
        self.threads.len()
    }

    fn run(&mut self, horizon: u64, scratch: &mut Scratch, notes: &mut Notes<Note>) {
        while let Some(index) = self.runnable.pop_front() {
            self.walk(index as usize, horizon, scratch, notes);
        }
    }

    fn accept(&mut self, Note(to, news): Note, notes: &mut Notes<Note>) -> bool {
        match news {
            News::Claim(claim) => {
                let id = self.claims.take_free();
                self.claims[id] = *claim;
                self.deliver(to, id);
            }
            News::Indirect { node, kind, ticks } => {
                self.tell_indirect(to, node, kind, ticks, notes)
            }
        }
        !self.runnable.is_empty()
    }

    fn standing(&mut self) -> Standing {
        self.runnable.clear();
        let standing = |(index, thread): (u32, &mut Thread)| {
            let standing = thread.standing();
            if let Standing::AtHorizon(_) = standing {
                self.runnable.push_back(index);
            }
            standing
        };
        (0..)
            .zip(&mut self.threads)
            .map(standing)
            .min()
            .unwrap_or(Standing::Done)
    }
}
