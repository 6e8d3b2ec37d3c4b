//! Delay costs: each wait is charged to the work that made its delaying rank late.
//!
//! Since the two last met, the delaying rank did D(c) more than the waiter in each call path c, and
//! itself waited Q. A wait w is split over these: f = w / (sum(D) + Q). The delaying rank is
//! charged f D(c), and each of its own waits v inherits f v, which goes on to that wait's delaying
//! rank as long-term cost.
//!
//! ```text
//! delayer  |==work==|== D ==|[ Q ][send]
//! waiter   |==work==|[ w              ]
//! ```

mod charging;
mod excess;

use std::collections::VecDeque;

use compile_once::vec_of;
use serde::{Deserialize, Serialize};

use self::excess::Excess;
use super::costs::Account;
use super::history::{History, Point};
use super::inheritance::{Inheritance, kind_of};
use super::requests::{DelayRequest, DelayRequests, Inbox, RequestId};
use super::sums::Sums;
use crate::Result;
use crate::exchange::{Exchange, Machine, Notes, Standing};
use crate::scan::NodeId;
use crate::source::Layout;
use crate::store::NONE;

/// Points that are brought into the cache at once.
const WARMED: u32 = 32;
/// Points after which a thread lets the others go on, so that its delay requests are settled while
/// they are still in the cache.
const TURN: u32 = 8;
/// How many points ahead a thread asks for its horizon.
const AHEAD: u32 = 256;

/// What goes to a thread on another rank.
#[derive(Debug, Serialize, Deserialize)]
enum Note {
    DelayRequest(Box<DelayRequest>),
    /// The part of a point-to-point wait that the delaying rank's own waits explain.
    Indirect {
        node: NodeId,
        kind: u8,
        ticks: f64,
    },
}

/// Memory that one pass leaves to the next.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    sums: Sums,
    excess: Excess,
    due: Vec<RequestId>,
    /// The same, each after the point that its interval starts at and its waiter.
    order: Vec<(u64, RequestId)>,
    requests: DelayRequests,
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
    let threads = vec_of(histories.iter_mut().map(|it| Thread::new(it)));
    scratch.excess.prepare(path_count);
    let mut pass = Backwards {
        threads,
        first,
        runnable: VecDeque::new(),
        scratch: std::mem::take(scratch),
        notes: Vec::new(),
        layout,
    };
    // Faulty clocks can make waits cause each other in a circle. The latest is then given up.
    while let Some(rank) = exchange.run(&mut pass, layout)? {
        let standings = pass.threads.iter_mut().map(|it| (it.standing(), it));
        let earliest = standings.min_by_key(|it| it.0);
        if let Some((_, thread)) = earliest.filter(|_| rank == exchange.rank()) {
            thread.give_up();
        }
    }
    *scratch = pass.scratch;
    scratch.requests.clear();
    Ok(())
}

/// All of a rank's threads are one machine, so that a delaying rank reads its waiters' work where
/// it lies.
struct Backwards<'a> {
    threads: Vec<Thread<'a>>,
    /// The location of the first.
    first: u32,
    runnable: VecDeque<u32>,
    scratch: Scratch,
    notes: Notes<Note>,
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
        let ahead = self.at.saturating_sub(AHEAD).max(settled);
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

    /// Whoever ends the last task of a barrier may have waited for that task.
    #[inline(always)]
    fn charge_own_delay(&mut self, kind: usize) {
        let &Point { delay, node, .. } = self.history.points.at(self.at);
        if delay > 0 && node != NONE {
            (self.history.costs).add(Account::LongTerm(kind), node, delay as f64);
        }
    }

    /// Makes a delay request of the present point's wait, with all that it has inherited. Returns
    /// the delaying rank.
    #[inline(always)]
    fn request(&mut self, kind: usize, request: &mut DelayRequest) -> u32 {
        let history = &mut *self.history;
        let point = history.points.at(self.at);
        (request.delayer_call, request.process) = (point.partner_call, history.process.0);
        (request.waiter, request.waiter_call) = (history.location, point.call);
        (request.node, request.kind, request.delay) = (point.node, kind as u8, point.delay);
        request.inherited.clear();
        let idle = history.workers * u32::from(point.is_serial);
        if point.wait > 0 && (idle > 0 || !self.inheritance.is_empty()) {
            let (costs, inherited) = (&mut history.costs, &mut request.inherited);
            (self.inheritance).pass_on(point, kind, idle, costs, inherited);
        }
        let (delayer, since, cut) = (point.partner, point.since, point.cut);
        if request.has_costs() {
            let start = history.points.at(since);
            (request.stretches, request.trim) = (start.cut..cut, (start.node, start.trim));
        }
        delayer
    }
}

impl Backwards<'_> {
    /// Takes a thread as far as it can go in one turn.
    #[inline(always)]
    fn walk(&mut self, index: usize, horizon: u64) {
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
                    let Scratch { requests, due, .. } = &mut self.scratch;
                    if !thread.inbox.take(point, kind, requests, due) {
                        return thread.expecting = Some((point.call, point.waiters));
                    }
                    thread.charge_own_delay(kind);
                    self.settle(index, kind);
                }
                Some(kind) if !point.is_pairwise() && point.partner == thread.history.location => {
                    thread.charge_own_delay(kind);
                }
                Some(_) if point.is_team_barrier() && point.wait | point.delay == 0 => {}
                Some(kind) => {
                    let id = self.scratch.requests.take_free();
                    let delayer = thread.request(kind, &mut self.scratch.requests[id]);
                    if !self.deliver(delayer, id) {
                        self.send(index, delayer, id);
                    }
                }
                None => {}
            }
            self.threads[index].at = at - 1;
        }
        self.runnable.push_back(index as u32);
    }

    /// Lets a thread go on if it has stopped for so many requests on a call.
    #[inline(always)]
    fn wake(&mut self, index: u32, call: u32, count: u32) {
        let is_awaited = |it: &mut (u32, u32)| it.0 == call && it.1 <= count;
        let expecting = &mut self.threads[index as usize].expecting;
        if expecting.take_if(is_awaited).is_some() {
            self.runnable.push_back(index);
        }
    }

    /// Returns whether the delaying rank is on this rank.
    #[inline(always)]
    fn deliver(&mut self, delayer: u32, id: RequestId) -> bool {
        let index = delayer.wrapping_sub(self.first);
        let Some(thread) = self.threads.get_mut(index as usize) else {
            return false;
        };
        let request = &mut self.scratch.requests[id];
        let (call, count) = (request.delayer_call, thread.inbox.add(id, request));
        self.wake(index, call, count);
        true
    }

    #[cold]
    fn send(&mut self, index: usize, delayer: u32, id: RequestId) {
        let mut request = Box::new(std::mem::take(&mut self.scratch.requests[id]));
        self.scratch.requests.free(id);
        request.work.clear();
        if request.has_costs() {
            let History { work, paths, .. } = &mut *self.threads[index].history;
            let sums = &mut self.scratch.sums;
            let stretches = work.list(request.stretches.clone(), paths.len() as u32, sums);
            let all = stretches.iter().map(|it| (it.node, it.ticks));
            for (node, ticks) in all.chain([request.trim]) {
                (request.work).extend(paths.get(node as usize).map(|&path| (path, ticks)));
            }
        }
        self.notes.push((delayer, Note::DelayRequest(request)));
    }

    /// Tells a waiter which part of its wait the delaying rank's own waits explain.
    fn tell_indirect(&mut self, waiter: u32, node: NodeId, kind: u8, ticks: f64) {
        let index = waiter.wrapping_sub(self.first);
        match self.threads.get_mut(index as usize) {
            _ if node == NONE => {}
            Some(thread) => (thread.history.costs).add(Account::Indirect(kind.into()), node, ticks),
            None => self
                .notes
                .push((waiter, Note::Indirect { node, kind, ticks })),
        }
    }
}

impl Machine for Backwards<'_> {
    type Note = Note;

    fn run(&mut self, horizon: u64) -> Notes<Note> {
        while let Some(index) = self.runnable.pop_front() {
            self.walk(index as usize, horizon);
        }
        std::mem::take(&mut self.notes)
    }

    fn accept(&mut self, to: u32, note: Note) {
        match note {
            Note::DelayRequest(request) => {
                let id = self.scratch.requests.take_free();
                self.scratch.requests[id] = *request;
                self.deliver(to, id);
            }
            Note::Indirect { node, kind, ticks } => self.tell_indirect(to, node, kind, ticks),
        }
    }

    fn standing(&mut self) -> Standing {
        self.runnable.clear();
        let mut earliest = Standing::Done;
        for (index, thread) in (0..).zip(&mut self.threads) {
            let standing = thread.standing();
            if let Standing::AtHorizon(_) = standing {
                self.runnable.push_back(index);
            }
            earliest = earliest.min(standing);
        }
        earliest
    }
}
