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

use serde::{Deserialize, Serialize};

use self::excess::Excess;
use super::claims::{Claim, Inbox};
use super::costs::Account;
use super::history::{History, is_message};
use super::inheritance::{Inheritance, kind_of};
use super::sums::Sums;
use crate::Result;
use crate::exchange::{Exchange, Machine, Notes, Standing};
use crate::scan::NodeId;
use crate::source::{Layout, LocationId};
use crate::store::NONE;

/// Points that are brought into the cache at once.
const WARMED: u32 = 32;

#[derive(Debug, Serialize, Deserialize)]
enum Note {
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
    #[expect(clippy::vec_box, reason = "claims travel boxed, and are reused")]
    due: Vec<Box<Claim>>,
    /// For each of those: the point that its interval starts at, its waiter, and its place in `due`.
    order: Vec<(u64, u32)>,
    starts: Vec<u32>,
    #[expect(clippy::vec_box, reason = "claims travel boxed, and are reused")]
    spare: Vec<Box<Claim>>,
}

/// Charges the waits of the points that are due.
pub(super) fn attribute(
    histories: &mut [&mut History],
    path_count: usize,
    scratch: &mut Scratch,
    layout: &Layout,
    exchange: &Exchange,
) -> Result<()> {
    let first = histories.first().map_or(0, |history| history.location);
    let mut threads: Vec<_> = (histories.iter_mut().map(|it| Backwards::new(it, layout))).collect();
    scratch.excess.prepare(path_count);
    let process_of = |location| layout.process_of(LocationId(location)).0;
    // Faulty clocks can make waits cause each other in a circle. The latest is then given up.
    while let Some(blocked) = exchange.run(&mut threads, first, process_of, scratch)? {
        if let Some(thread) = threads.get_mut(blocked.wrapping_sub(first) as usize) {
            thread.give_up();
        }
    }
    Ok(())
}

/// One thread, going through its points from the last that is due to the settled ones.
struct Backwards<'a> {
    history: &'a mut History,
    layout: &'a Layout,
    /// The present point.
    at: u32,
    /// The points from here on have been brought into the cache.
    warmed: u32,
    /// How many waiters this thread has stopped for.
    expecting: Option<u32>,
    inbox: Inbox,
    inheritance: Inheritance,
}

impl<'a> Backwards<'a> {
    fn new(history: &'a mut History, layout: &'a Layout) -> Self {
        Self {
            at: history.due,
            warmed: history.due,
            history,
            layout,
            expecting: None,
            inbox: Inbox::default(),
            inheritance: Inheritance::default(),
        }
    }

    fn give_up(&mut self) {
        self.history.costs.given_up += 1;
        (self.at, self.expecting) = (self.at - 1, None);
    }

    /// Passes this thread's own wait, with all that it has inherited, to its causer.
    #[inline(never)]
    fn claim(&mut self, kind: usize, scratch: &mut Scratch, notes: &mut Notes<Note>) {
        let mut claim = scratch.spare.pop().unwrap_or_default();
        let History {
            points,
            work,
            paths,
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
            self.inheritance
                .pass_on(point, kind, idle, costs, &mut claim.inherited);
        }
        let (causer, since, cut) = (point.partner, point.since, point.cut);
        claim.work.clear();
        if claim.delay > 0 {
            let (start, paths) = (points.at(since), &paths[..]);
            let stretches = work.list(start.cut..cut, paths.len() as u32, &mut scratch.sums);
            (claim.work).extend(
                stretches
                    .iter()
                    .map(|it| (paths[it.node as usize], it.ticks)),
            );
            if let Some(&path) = paths.get(start.node as usize) {
                claim.work.push((path, start.trim));
            }
        }
        notes.push((causer, Note::Claim(claim)));
    }
}

impl Machine for Backwards<'_> {
    type Note = Note;
    type Shared = Scratch;

    fn run(&mut self, horizon: u64, scratch: &mut Scratch, notes: &mut Notes<Note>) {
        let settled = self.history.settled;
        while self.at > settled {
            if self.warmed > settled && self.at < self.warmed + WARMED / 2 {
                let from = self.warmed.saturating_sub(WARMED).max(settled);
                self.history
                    .warm(from..std::mem::replace(&mut self.warmed, from));
            }
            let point = self.history.points.at(self.at);
            if self.expecting.is_none() && !point.time > horizon {
                return;
            }
            self.inheritance.move_to(self.at);
            match kind_of(point.metric) {
                Some(kind) if point.waiters > 0 => {
                    if !self.settle(kind, scratch, notes) {
                        return;
                    }
                }
                Some(kind)
                    if is_message(point.metric) || point.partner != self.history.location =>
                {
                    self.claim(kind, scratch, notes);
                }
                _ => {}
            }
            self.at -= 1;
        }
    }

    #[inline(always)]
    fn accept(&mut self, note: Note, _: &mut Notes<Note>) -> bool {
        match note {
            Note::Claim(claim) => (self.inbox.add(claim).zip(self.expecting))
                .is_some_and(|(claims, waiters)| claims >= waiters as usize),
            Note::Indirect { node, kind, ticks } => {
                if node != NONE {
                    (self.history.costs).add(Account::Indirect(kind.into()), node, ticks);
                }
                false
            }
        }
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
            Some(_) => Standing::Blocked(now),
            None => Standing::AtHorizon(now.max(!points.at(ahead).time)),
        }
    }
}
