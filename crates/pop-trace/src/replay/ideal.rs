//! The replay on a network that takes no time.
//!
//! Each master's clock starts at its first event. Time outside MPI is kept, and an MPI call costs
//! only its wait for the start of the calls that it depends on.
//!
//! ```text
//! measured   rank 0  =====[ send ]====        ideal   =====|====
//!            rank 1  ==[ recv       ]===              ==[..]===
//! ```

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::gathering::{Gathering, Rule};
use super::step::{Action, Step};
use super::tidings::Tidings;
use crate::exchange::{Exchange, Machine, Notes, Standing};
use crate::report::Metric;
use crate::scan::{NodeId, Process};
use crate::source::{CommId, Communicator, Layout, ProcessId, Ticks};
use crate::store::{Batch, NONE, Queue, Store};
use crate::{IdealNetwork, Result};

/// Blocked ranks that a message names.
const NAMED: usize = 8;

/// The replay of this rank's processes. It goes as far as their steps are known.
pub(crate) struct IdealReplay<'a> {
    rules: IdealNetwork,
    masters: Vec<Master>,
    network: Network<'a>,
}

#[derive(Default)]
struct Master {
    steps: Queue<Step>,
    /// The time and the node of the call in which it has stopped.
    stop: Option<(Ticks, NodeId)>,
    waited: Ticks,
    /// By node.
    waits: Vec<Ticks>,
}

/// A step that concerns another process, at its time in the replay.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Note {
    to: u32,
    from: u32,
    step: Step,
}

/// What lies between the masters.
struct Network<'a> {
    post: Post,
    /// By [`CommId::number`], where its first member is on this rank and keeps track of them.
    gatherings: Vec<Option<Box<Gatherings<'a>>>>,
    layout: &'a Layout,
}

struct Post {
    first: u32,
    /// By master.
    tidings: Vec<Tidings>,
    /// The masters that can go on.
    runnable: Vec<u32>,
}

/// The collectives of one communicator that have begun.
struct Gatherings<'a> {
    comm: &'a Communicator,
    /// The instance of the one that is kept at hand, or `NONE`.
    instance: u32,
    at_hand: Gathering,
    others: FxHashMap<u32, Gathering>,
}

impl<'a> IdealReplay<'a> {
    pub fn new(rules: IdealNetwork, processes: Range<u32>, layout: &'a Layout) -> Self {
        let post = Post {
            first: processes.start,
            tidings: processes.clone().map(|_| Tidings::default()).collect(),
            runnable: Vec::new(),
        };
        Self {
            rules,
            masters: processes.map(|_| Master::default()).collect(),
            network: Network {
                post,
                gatherings: Vec::new(),
                layout,
            },
        }
    }

    /// Takes more steps for each process.
    pub fn add_steps(&mut self, steps: impl IntoIterator<Item = Batch<Step>>, store: &Store) {
        for (master, steps) in self.masters.iter_mut().zip(steps) {
            master.steps.append(steps, store);
        }
    }

    pub fn advance(&mut self, exchange: &Exchange) -> Result<()> {
        // The masters take short turns, in which cache misses would not overlap.
        (self.masters.iter_mut()).for_each(|master| master.steps.warm());
        let first = self.network.post.first;
        (exchange.run(std::slice::from_mut(self), first, |id| id, &mut ())).map(drop)
    }

    /// Books the waits. If the replay cannot come to its end, returns who is blocked in what.
    pub fn finish(
        mut self,
        processes: &mut [Process],
        exchange: &Exchange,
    ) -> Result<Option<String>> {
        self.advance(exchange)?;
        let metric = match self.rules {
            IdealNetwork::Replay => Metric::ReplayWait,
            IdealNetwork::Dimemas => Metric::DimemasWait,
        };
        let (layout, mut blocked) = (self.network.layout, Vec::new());
        for (master, process) in self.masters.into_iter().zip(processes) {
            let thread = &mut process.threads[0];
            if let Some((_, node)) = master.stop {
                let region = thread.tree[node].region;
                let name = (region.0 != NONE).then(|| layout.region(region).name.clone());
                let name = name.as_deref().unwrap_or("no region");
                blocked.push(format!("rank {} in {name}", process.id.0));
            }
            let padding = thread
                .padding
                .map(|(node, ticks)| (node, ticks.wrapping_neg()));
            for (node, ticks) in (0..).zip(master.waits).chain(padding) {
                thread.ledger.add(metric, node, ticks);
            }
        }
        let mut blocked: Vec<_> = exchange.share(blocked)?.into_iter().flatten().collect();
        if blocked.len() > NAMED {
            let more = format!("{} more", blocked.len() - NAMED);
            blocked.splice(NAMED.., [more]);
        }
        Ok((!blocked.is_empty()).then(|| blocked.join(", ")))
    }
}

impl Master {
    #[inline(always)]
    fn run(&mut self, index: u32, horizon: u64, network: &mut Network, notes: &mut Notes<Note>) {
        let (waits, mut waited) = (&mut self.waits, self.waited);
        if let Some((time, node)) = self.stop.take() {
            let ready = network.post.tidings[index as usize].ready();
            book(waits, &mut waited, node, ready.saturating_sub(time));
        }
        'pages: while let page @ [_, ..] = self.steps.at_hand() {
            let (mut steps, all) = (page.iter(), page.len());
            while let Some(step) = steps.next() {
                let time = step.time.wrapping_add(waited);
                if step.action == Action::NOTIFY {
                    network.post.tell(step.words[0], step.words[1], time, notes);
                } else if step.action < Action::PACE {
                    network.gather(network.post.first + index, step, time, notes);
                } else if step.action == Action::PACE && step.time > horizon {
                    let done = all - steps.len() - 1;
                    self.steps.skip_at_hand(done);
                    break 'pages;
                }
                if step.needs == 0 {
                    continue;
                }
                let tidings = &mut network.post.tidings[index as usize];
                if let Some(ready) = tidings.wait(step.call, step.needs) {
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
    *waited = waited.wrapping_add(wait);
    match waits.get_mut(node as usize) {
        Some(sum) => *sum = sum.wrapping_add(wait),
        None => book_first(waits, node, wait),
    }
}

#[cold]
fn book_first(waits: &mut Vec<Ticks>, node: NodeId, wait: Ticks) {
    waits.resize(node as usize, 0);
    waits.push(wait);
}

impl Post {
    /// Tells a process that its call need not wait beyond `time` for one of those it needs.
    #[inline(always)]
    fn tell(&mut self, to: u32, call: u32, time: Ticks, notes: &mut Notes<Note>) {
        let index = to.wrapping_sub(self.first);
        if let Some(tidings) = self.tidings.get_mut(index as usize) {
            if tidings.tell(call, time) {
                self.runnable.push(index);
            }
        } else {
            send(to, to, Step::new(Action::NOTIFY, time, [to, call]), notes);
        }
    }
}

#[cold]
fn send(to: u32, from: u32, step: Step, notes: &mut Notes<Note>) {
    notes.push((to, Note { to, from, step }));
}

impl Network<'_> {
    /// Lets a process come to a collective.
    #[inline(always)]
    fn gather(&mut self, from: u32, step: &Step, time: Ticks, notes: &mut Notes<Note>) {
        let [comm, instance] = step.words;
        let Some(Some(gatherings)) = self.gatherings.get_mut(CommId(comm).number()) else {
            return self.find_keeper(from, Step { time, ..*step }, notes);
        };
        let comm = gatherings.comm;
        let Some(place) = comm.place_of(ProcessId(from)) else {
            return;
        };
        if gatherings.instance != instance {
            gatherings.turn_to(instance);
        }
        let is_complete = gatherings.at_hand.arrive(
            comm,
            Rule::from_code(step.action.0),
            place,
            (time, step.call),
            #[inline(always)]
            |place, call, time| {
                self.post.tell(comm.members()[place].0, call, time, notes);
            },
        );
        if is_complete {
            gatherings.instance = NONE;
        }
    }

    /// Likewise, where this rank keeps no collectives of the communicator so far.
    #[cold]
    #[inline(never)]
    fn find_keeper(&mut self, from: u32, step: Step, notes: &mut Notes<Note>) {
        let id = CommId(step.words[0]);
        let Some(comm) = self.layout.comm(id) else {
            return;
        };
        let keeper = comm.members()[0].0;
        if keeper.wrapping_sub(self.post.first) as usize >= self.post.tidings.len() {
            return send(keeper, from, step, notes);
        }
        let length = self.gatherings.len().max(id.number() + 1);
        self.gatherings.resize_with(length, || None);
        self.gatherings[id.number()] = Some(Box::new(Gatherings {
            comm,
            instance: NONE,
            at_hand: Gathering::default(),
            others: FxHashMap::default(),
        }));
        self.gather(from, &step, step.time, notes);
    }
}

impl Gatherings<'_> {
    #[inline(never)]
    fn turn_to(&mut self, instance: u32) {
        let old = std::mem::replace(&mut self.instance, instance);
        if old != NONE {
            self.others.insert(old, std::mem::take(&mut self.at_hand));
        }
        match self.others.remove(&instance) {
            Some(begun) => self.at_hand = begun,
            None => self.at_hand.reset(self.comm.members().len()),
        }
    }
}

/// All of a rank's masters are one machine, so that they need no notes to reach each other.
impl Machine for IdealReplay<'_> {
    type Note = Note;
    type Shared = ();

    fn addresses(&self) -> usize {
        self.masters.len()
    }

    fn run(&mut self, horizon: u64, _: &mut (), notes: &mut Notes<Note>) {
        while let Some(index) = self.network.post.runnable.pop() {
            self.masters[index as usize].run(index, horizon, &mut self.network, notes);
        }
    }

    fn accept(&mut self, Note { to, from, step }: Note, notes: &mut Notes<Note>) -> bool {
        match step.action {
            Action::NOTIFY => self.network.post.tell(to, step.words[1], step.time, notes),
            _ => self.network.gather(from, &step, step.time, notes),
        }
        !self.network.post.runnable.is_empty()
    }

    fn standing(&mut self) -> Standing {
        let Post {
            tidings, runnable, ..
        } = &mut self.network.post;
        runnable.clear();
        let standing = |((index, master), tidings): ((_, &mut Master), &Tidings)| {
            if let Some((time, _)) = master.stop {
                if tidings.is_blocked() {
                    return Standing::Blocked(time);
                }
                runnable.push(index);
                return Standing::AtHorizon(0);
            }
            let Some(step) = master.steps.peek() else {
                return Standing::Done;
            };
            runnable.push(index);
            match step.action {
                Action::PACE => Standing::AtHorizon(Step::join(step.words)),
                _ => Standing::AtHorizon(0),
            }
        };
        let each = (0..).zip(&mut self.masters).zip(&*tidings);
        each.map(standing).min().unwrap_or(Standing::Done)
    }
}
