//! The buses and links of the model network, which transfers queue for, first come first served.
//!
//! A transfer takes an output link, an input link and a bus, in that order, and keeps what it has
//! while it waits for the rest.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::num::NonZeroU32;

use rustc_hash::FxHashMap;

use super::Waiter;
use crate::replay::network::{Level, Links};

/// Buses or links that are alike. Those between nodes belong to the machine or to a node, those
/// within to a node or to a rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct PoolId {
    kind: PoolKind,
    is_within_node: bool,
    owner: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum PoolKind {
    Output,
    Input,
    EitherWay,
    Buses,
}

#[derive(Clone, Copy, Debug)]
struct Need {
    pool: PoolId,
    capacity: u32,
    amount: u32,
}

#[derive(Debug, Default)]
struct Pool {
    taken: u32,
    queue: VecDeque<usize>,
}

/// What a transfer needs, in the order of the pools, so that none wait for each other in a circle.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Route([Option<Need>; 3]);

/// The calls that the end of a transfer concerns.
#[derive(Debug)]
pub(super) enum Waiters {
    One(Waiter),
    Many(Vec<Waiter>),
}

#[derive(Debug)]
pub(super) struct Transfer<T = f64> {
    pub route: Route,
    pub ticks: T,
    pub waiters: Waiters,
}

#[derive(Debug)]
struct Job {
    transfer: Transfer,
    /// How far along its route it has got.
    held: usize,
}

#[derive(Debug, Default)]
pub(super) struct Fabric {
    /// By rank.
    pub nodes: Vec<u32>,
    pools: FxHashMap<PoolId, Pool>,
    jobs: Vec<Option<Job>>,
    unused_jobs: Vec<usize>,
    /// The requests and the ends of jobs: the bits of the time, a serial number, and the job.
    events: BinaryHeap<Reverse<(u64, u64, usize)>>,
    serial: u64,
}

impl Route {
    #[inline]
    pub fn is_free(&self) -> bool {
        self.0.iter().all(Option::is_none)
    }
}

impl Waiters {
    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(Waiter)) {
        match self {
            Self::One(waiter) => visit(waiter),
            Self::Many(waiters) => waiters.into_iter().for_each(visit),
        }
    }
}

fn need(kind: PoolKind, is_within_node: bool, owner: u32, capacity: NonZeroU32) -> Need {
    Need {
        pool: PoolId {
            kind,
            is_within_node,
            owner,
        },
        capacity: capacity.get(),
        amount: 1,
    }
}

/// A bus of `node`, or else of the machine.
fn bus(level: &Level, node: Option<u32>) -> Option<Need> {
    let (is_within, owner) = (node.is_some(), node.unwrap_or(0));
    Some(need(PoolKind::Buses, is_within, owner, level.buses?))
}

/// All buses of `node`, or else of the machine.
pub(super) fn all_buses(level: &Level, node: Option<u32>) -> Route {
    let all = |need: Need| Need {
        amount: need.capacity,
        ..need
    };
    Route([None, None, bus(level, node).map(all)])
}

impl Fabric {
    pub fn new(nodes: Vec<u32>) -> Self {
        Self {
            nodes,
            ..Self::default()
        }
    }

    #[inline]
    pub fn share_a_node(&self, [from, to]: [u32; 2]) -> bool {
        self.nodes[from as usize] == self.nodes[to as usize]
    }

    #[inline]
    pub fn route(&self, level: &Level, ranks: [u32; 2]) -> Route {
        let nodes = ranks.map(|rank| self.nodes[rank as usize]);
        let is_within = nodes[0] == nodes[1];
        let [from, to] = if is_within { ranks } else { nodes };
        let link = |kind, owner, count| Some(need(kind, is_within, owner, count));
        let [first, second] = match level.links {
            Links::FullDuplex { input, output } if from != to => [
                link(PoolKind::Output, from, output),
                link(PoolKind::Input, to, input),
            ],
            Links::HalfDuplex(count) if from != to => {
                [from.min(to), from.max(to)].map(|end| link(PoolKind::EitherWay, end, count))
            }
            _ => [None; 2],
        };
        Route([first, second, bus(level, is_within.then_some(nodes[0]))])
    }

    pub fn request(&mut self, time: f64, transfer: Transfer) {
        let number = self.unused_jobs.pop().unwrap_or_else(|| {
            self.jobs.push(None);
            self.jobs.len() - 1
        });
        self.jobs[number] = Some(Job { transfer, held: 0 });
        self.schedule(time, number);
    }

    fn schedule(&mut self, time: f64, job: usize) {
        self.serial += 1;
        (self.events).push(Reverse((time.abs().to_bits(), self.serial, job)));
    }

    #[inline]
    pub fn has_event_before(&self, time: Option<f64>) -> bool {
        let is_before = |bits| time.is_none_or(|time| f64::from_bits(bits) < time);
        self.events.peek().is_some_and(|next| is_before(next.0.0))
    }

    /// Handles the next event. If a transfer ends, returns when, and for whom.
    pub fn step(&mut self) -> Option<(f64, Waiters)> {
        let Reverse((bits, _, number)) = self.events.pop()?;
        let time = f64::from_bits(bits);
        let Some(job) = self.jobs[number].take_if(|job| job.held > 0) else {
            self.advance(number, time, false);
            return None;
        };
        self.unused_jobs.push(number);
        // The bus first: those that wait for it came before those that still lack a link.
        for need in job.transfer.route.0.into_iter().rev().flatten() {
            self.pools.entry(need.pool).or_default().taken -= need.amount;
            while let Some(&next) = self.pools[&need.pool].queue.front()
                && self.advance(next, time, true)
            {}
        }
        Some((time, job.transfer.waiters))
    }

    /// Takes what a job needs, until it is under way or in a queue. False if it `is_first` in a
    /// queue and stays there.
    fn advance(&mut self, number: usize, time: f64, mut is_first: bool) -> bool {
        let Some(job) = &mut self.jobs[number] else {
            return false;
        };
        while let Some(&step) = job.transfer.route.0.get(job.held) {
            if let Some(need) = step {
                let pool = self.pools.entry(need.pool).or_default();
                let fits = need.amount <= need.capacity - pool.taken;
                if is_first && !fits {
                    return false;
                } else if std::mem::take(&mut is_first) {
                    pool.queue.pop_front();
                } else if !fits || !pool.queue.is_empty() {
                    pool.queue.push_back(number);
                    return true;
                }
                pool.taken += need.amount;
            }
            job.held += 1;
        }
        let end = time + job.transfer.ticks;
        self.schedule(end, number);
        true
    }
}
