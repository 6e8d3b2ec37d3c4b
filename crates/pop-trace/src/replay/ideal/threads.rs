//! The replay on a network that takes no time.
//!
//! Each thread's clock starts at its first event. Time outside MPI is kept, and an MPI call costs
//! only its wait for the start of the calls that it depends on.
//!
//! ```text
//! measured   rank 0  =====[ send ]====        ideal   =====|====
//!            rank 1  ==[ recv       ]===              ==[..]===
//! ```

use std::ops::Range;

use compile_once::vec_of;

use super::network::{Network, Note, Old};
use crate::Result;
use crate::exchange::{Exchange, Machine, Notes, Standing};
use crate::scan::{Metric, NodeId, Process};
use crate::source::{Layout, Ticks};
use crate::store::{NONE, Queue, Store};
use crate::waits::plan::{Action, Plan, ReplayStep};

/// Blocked ranks that a message names.
const NAMED: usize = 8;

/// The replay of this rank's processes. It goes as far as their steps are known.
pub(super) struct IdealReplay<'a> {
    /// By location.
    threads: Vec<Thread>,
    network: Network<'a>,
}

#[derive(Default)]
struct Thread {
    steps: Queue<ReplayStep>,
    /// The time and the node of the call in which it has stopped.
    stop: Option<(Ticks, NodeId)>,
    waited: Ticks,
    /// By node.
    waits: Vec<Ticks>,
}

impl<'a> IdealReplay<'a> {
    pub fn new(processes: Range<u32>, layout: &'a Layout) -> Self {
        let end = layout.system.locations.len() as u32;
        let first = |process: u32| {
            let process = layout.processes.get(process as usize);
            process.map_or(end, |it| it.locations.start)
        };
        let locations = first(processes.start)..first(processes.end);
        Self {
            threads: vec_of(locations.clone().map(|_| Thread::default())),
            network: Network::new(locations, layout),
        }
    }

    /// Takes what is new in a thread's plan for the replay with this number.
    pub fn take_steps(&mut self, thread: usize, plan: &mut Plan, number: usize, store: &Store) {
        let steps = plan.take_steps(number);
        self.threads[thread].steps.append(steps, store);
        for &(request, to) in &plan.passed_on {
            (self.network).hear_of_old(thread as u32, request.code(), Old::NeededBy(to));
        }
    }

    pub fn advance(&mut self, exchange: &Exchange) -> Result<()> {
        // The threads take short turns, in which cache misses would not overlap.
        (self.threads.iter_mut()).for_each(|thread| thread.steps.warm());
        exchange.run(self, self.network.layout).map(drop)
    }

    /// The clocks of the threads that have `work`, or `None` for one that has yet to pass its `calls`.
    pub fn clocks(&self, calls: &[u32], work: &[Option<Ticks>]) -> Vec<Option<Ticks>> {
        let clock = |(number, thread): (usize, &Thread)| {
            let stop = self.network.post.dependencies[number].call;
            let has_passed = thread.stop.is_none() || stop >= calls[number];
            work[number].map(|work| has_passed.then(|| work.wrapping_add(thread.waited)))
        };
        vec_of(self.threads.iter().enumerate().filter_map(clock))
    }

    /// Drops the steps that are left.
    pub fn stop(&mut self) {
        for thread in &mut self.threads {
            (thread.steps, thread.stop) = Default::default();
        }
    }

    /// Books the waits. If the replay cannot come to its end, returns who is blocked in what.
    pub(super) fn finish(
        mut self,
        metric: Metric,
        processes: &mut [Process],
        exchange: &Exchange,
    ) -> Result<Option<String>> {
        self.advance(exchange)?;
        let (layout, mut blocked) = (self.network.layout, Vec::new());
        let threads = processes.iter_mut().flat_map(|it| &mut it.threads);
        for (replayed, thread) in self.threads.into_iter().zip(threads) {
            let location = thread.severities.location;
            let process = layout.process_of(location);
            let is_master = layout.master_of(process) == location;
            if let Some((_, node)) = replayed.stop {
                let region = thread.tree.nodes.get(node as usize).map(|node| node.region);
                let region = region.filter(|it| it.0 != NONE).map(|it| layout.region(it));
                let name = region.as_ref().map_or("no region", |it| &it.name);
                let who = match is_master {
                    true => format!("rank {}", process.0),
                    false => layout.describe(location),
                };
                blocked.push(format!("{who} in {name}"));
            }
            let padding = thread.padding.filter(|_| is_master);
            let padding = padding.map(|(node, ticks)| (node, ticks.wrapping_neg()));
            for (node, ticks) in (0..).zip(replayed.waits).chain(padding) {
                thread.severities.add(metric, node, ticks);
            }
        }
        let mut blocked = vec_of(exchange.share(blocked)?.into_iter().flatten());
        if blocked.len() > NAMED {
            let more = format!("{} more", blocked.len() - NAMED);
            blocked.splice(NAMED.., [more]);
        }
        Ok((!blocked.is_empty()).then(|| blocked.join(", ")))
    }
}

impl Thread {
    #[inline(always)]
    fn run(&mut self, index: u32, horizon: u64, network: &mut Network) {
        let (waits, mut waited) = (&mut self.waits, self.waited);
        if let Some((time, node)) = self.stop.take() {
            let ready = network.post.dependencies[index as usize].ready;
            book(waits, &mut waited, node, ready.saturating_sub(time));
        }
        'pages: while let page @ [_, ..] = self.steps.at_hand() {
            let (mut steps, all) = (page.iter(), page.len());
            while let Some(step) = steps.next() {
                let time = step.time.wrapping_add(waited);
                if step.action == Action::NOTIFY {
                    network.post.tell(step.words[0], step.words[1], time);
                } else if step.action < Action::IDLE {
                    network.gather(network.post.first + index, step, time);
                } else if step.action < Action::PACE {
                    match step.action {
                        Action::MEET => network.meet(network.post.first + index, step, time),
                        Action::SHIFT => {
                            book(waits, &mut waited, step.node, ReplayStep::join(step.words))
                        }
                        Action::REMEMBER => {
                            network.hear_of_old(index, step.words, Old::Started(time))
                        }
                        _ => waited = step.time.wrapping_neg(),
                    }
                } else if step.action == Action::PACE && step.time > horizon {
                    let done = all - steps.len() - 1;
                    self.steps.skip_at_hand(done);
                    break 'pages;
                }
                if step.needs == 0 {
                    continue;
                }
                let dependencies = &mut network.post.dependencies[index as usize];
                if let Some(ready) = dependencies.wait(step.call, step.needs) {
                    book(waits, &mut waited, step.node, ready.saturating_sub(time));
                    continue;
                }
                self.stop = Some((time, step.node));
                let done = all - steps.len();
                self.steps.skip_at_hand(done);
                break 'pages;
            }
            self.steps.skip_at_hand(all);
        }
        self.waited = waited;
    }
}

#[inline(always)]
fn book(waits: &mut Vec<Ticks>, waited: &mut Ticks, node: NodeId, wait: Ticks) {
    match waits.get_mut(node as usize) {
        Some(sum) => *sum = sum.wrapping_add(wait),
        None if node == NONE => return,
        None => book_first(waits, node, wait),
    }
    *waited = waited.wrapping_add(wait);
}

#[cold]
fn book_first(waits: &mut Vec<Ticks>, node: NodeId, wait: Ticks) {
    waits.resize(node as usize, 0);
    waits.push(wait);
}

/// All of a rank's threads are one machine, so that they need no notes to reach each other.
impl Machine for IdealReplay<'_> {
    type Note = Note;

    fn run(&mut self, horizon: u64) -> Notes<Note> {
        while let Some(([to, call], time)) = self.network.due.pop() {
            self.network.post.tell(to, call, time);
        }
        while let Some(index) = self.network.post.runnable.pop() {
            self.threads[index as usize].run(index, horizon, &mut self.network);
        }
        std::mem::take(&mut self.network.post.notes)
    }

    fn accept(&mut self, to: u32, Note { from, step }: Note) {
        match step.action {
            Action::NOTIFY => self.network.post.tell(to, step.words[1], step.time),
            _ => self.network.gather(from, &step, step.time),
        }
    }

    fn standing(&mut self) -> Standing {
        let post = &mut self.network.post;
        post.runnable.clear();
        let mut earliest = match self.network.due.is_empty() {
            true => Standing::Done,
            false => Standing::AtHorizon(0),
        };
        for (index, thread) in self.threads.iter_mut().enumerate() {
            let standing = match thread.stop {
                Some((time, _)) if post.dependencies[index].is_blocked() => Standing::Blocked(time),
                Some(_) => Standing::AtHorizon(0),
                None => match thread.steps.peek() {
                    Some(step) if step.action == Action::PACE => {
                        Standing::AtHorizon(ReplayStep::join(step.words))
                    }
                    Some(_) => Standing::AtHorizon(0),
                    None => Standing::Done,
                },
            };
            if let Standing::AtHorizon(_) = standing {
                post.runnable.push(index as u32);
            }
            earliest = earliest.min(standing);
        }
        earliest
    }
}
