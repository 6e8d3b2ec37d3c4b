//! The simulation. Each thread runs until it must wait, the earliest first, and the network's
//! events take their turn in between.
//!
//! Unless transfers queue, who waits for whom does not depend on the times. So scenarios that
//! differ only in times are replayed together, which costs little more than one of them.

mod collectives;
mod cursor;
mod fabric;
mod messages;
mod outcome;
mod player;
mod teams;
mod times;

use std::array::from_fn;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use compile_once::vec_of;
use rustc_hash::FxHashMap;

use super::changes::Changes;
use super::script::StopKind;
use super::{ModelNetwork, Network, Prediction, Recording, Scenario};
use crate::Result;
use collectives::Collectives;
use fabric::Fabric;
use messages::Handshake;
use player::Player;
use times::ScenarioTimes;

/// The most scenarios that are replayed together.
pub(super) const SHARED_SCENARIOS: usize = 6;
/// Stops that a thread passes in one turn. Its messages pile up until the receivers have theirs.
const STOPS_PER_TURN: usize = 256;
/// Turns between two questions whether to go on.
const TURNS_PER_REPORT: u64 = 1 << 16;

/// When something happens in the replay, and when it did in the trace, in ticks from the origin.
#[derive(Clone, Copy, Debug, Default)]
struct Moment<const N: usize> {
    predicted: ScenarioTimes<N>,
    measured: f64,
}

impl<const N: usize> Moment<N> {
    /// For the model network, on which measured times do not matter.
    fn at(predicted: ScenarioTimes<N>) -> Self {
        Self {
            predicted,
            measured: 0.0,
        }
    }

    #[inline]
    fn max(self, other: Self) -> Self {
        Self {
            predicted: self.predicted.max(other.predicted),
            measured: self.measured.max(other.measured),
        }
    }
}

/// A call that waits: a location, and the number of the call there.
type Waiter = (u32, u32);

/// A scenario, with what its changes come to.
pub(super) type Case<'a> = (&'a Scenario, Changes);

/// What of a [`Prediction`] must be right.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Runtime,
    Threads,
}

struct Engine<'a, const N: usize> {
    recording: &'a Recording,
    /// That of the first case. The others' differ only in what things cost.
    network: &'a Network,
    /// By case, if the network is a model.
    models: Vec<&'a ModelNetwork>,
    /// By location.
    players: Vec<Player<'a, N>>,
    /// Those that can go on, by the bits of their time, which is never negative.
    runnable: BinaryHeap<Reverse<(u64, u32)>>,
    /// Those that their team has let go on. They come first, while their records are in the cache.
    released: Vec<u32>,
    /// The MPI calls that may still pass before the earliest thread has its turn.
    lead: usize,
    fabric: Fabric,
    /// The rendezvous of which one side has come, by sender and send.
    handshakes: FxHashMap<(u32, u32), Handshake<N>>,
    collectives: Collectives<N>,
    meetings: teams::Meetings<N>,
}

/// Whether two scenarios can be replayed together.
pub(super) fn are_alike(a: &Scenario, b: &Scenario) -> bool {
    match (&a.network, &b.network) {
        (Network::Model(a), Network::Model(b)) => {
            (&a.placement, a.eager_limit) == (&b.placement, b.eager_limit)
                && !a.has_queues()
                && !b.has_queues()
        }
        (a, b) => a == b,
    }
}

/// Replays up to [`SHARED_SCENARIOS`] cases that [are alike](are_alike).
pub(super) fn replay(
    recording: &Recording,
    cases: &[Case],
    detail: Detail,
) -> Vec<Result<Prediction>> {
    match cases.len() {
        0 => Vec::new(),
        1 => replay_together::<1>(recording, cases, detail),
        2 | 3 => replay_together::<3>(recording, cases, detail),
        _ => replay_together::<SHARED_SCENARIOS>(recording, cases, detail),
    }
}

fn replay_together<const N: usize>(
    recording: &Recording,
    cases: &[Case],
    detail: Detail,
) -> Vec<Result<Prediction>> {
    let network = &cases[0].0.network;
    let nodes = match network {
        Network::Model(model) => model.placement.nodes(&recording.nodes),
        _ => Ok(Vec::new()),
    };
    let nodes = match nodes {
        Ok(nodes) => nodes,
        Err(cause) => {
            return vec_of(cases.iter().map(|_| Err(recording.refuse(&cause))));
        }
    };
    let models = (cases.iter().cycle().take(N)).filter_map(|case| match &case.0.network {
        Network::Model(model) => Some(model),
        _ => None,
    });
    let keeps_work = |case: &Case| case.0.changes.is_empty() && case.0.cpu_speed == 1.0;
    let may_skip_teams = detail == Detail::Runtime && cases.iter().all(keeps_work);
    let player = |location| Player::new(recording, location, cases, may_skip_teams);
    let mut engine = Engine::<N> {
        recording,
        network,
        models: vec_of(models),
        players: vec_of((0..recording.scripts.len()).map(player)),
        runnable: BinaryHeap::new(),
        released: Vec::new(),
        lead: 0,
        fabric: Fabric::new(nodes),
        handshakes: FxHashMap::default(),
        collectives: Collectives::new(recording),
        meetings: vec![Vec::new(); recording.processes.len()],
    };
    let is_finished = engine.run();
    let outcome = |(case, (_, changes)): (usize, &Case)| match is_finished {
        true => engine.outcome(case, changes.notes.clone()),
        false => Err(cube_io::Cancelled.into()),
    };
    vec_of(cases.iter().enumerate().map(outcome))
}

impl<const N: usize> Engine<'_, N> {
    /// Returns `false` if it was cancelled.
    fn run(&mut self) -> bool {
        for id in 0..self.players.len() {
            if !(self.players[id].skips_teams && self.players[id].script.is_worker) {
                self.wake(id as u32, 0.0);
            }
        }
        // Where transfers queue, the order of turns breaks their ties.
        let has_queues = self.models.iter().any(|model| model.has_queues());
        for turn in 1_u64.. {
            let progress = &self.recording.progress;
            if turn % TURNS_PER_REPORT == 0 && progress.report("replaying", 0, 0).is_err() {
                return false;
            }
            if let Some(id) = self.released.pop() {
                self.play(id);
                continue;
            }
            // No thread can ask for a resource at a time before its own.
            let earliest = self.runnable.peek().map(|next| f64::from_bits(next.0.0));
            if self.fabric.has_event_before(earliest) {
                if let Some((time, waiters)) = self.fabric.step() {
                    waiters.for_each(|waiter| self.notify(waiter, Moment::at(time.into())));
                }
            } else if let Some(Reverse((_, id))) = self.runnable.pop() {
                self.lead = if has_queues { 0 } else { STOPS_PER_TURN };
                self.play(id);
            } else {
                break;
            }
        }
        true
    }

    fn wake(&mut self, id: u32, time: f64) {
        let time = time.max(self.players[id as usize].clock.first()).abs();
        self.runnable.push(Reverse((time.to_bits(), id)));
    }

    /// Tells a call that something has happened which it waits for, or will.
    #[inline]
    fn notify(&mut self, (id, call): Waiter, moment: Moment<N>) {
        let player = &mut self.players[id as usize];
        let gate = player.gates.entry(call).or_default();
        (gate.ready, gate.missing) = (gate.ready.max(moment), gate.missing - 1);
        let (is_open, time) = (gate.missing == 0, gate.ready.predicted.first());
        if is_open && player.waits_in(call) {
            self.wake(id, time);
        }
    }

    fn play(&mut self, id: u32) {
        for _ in 0..STOPS_PER_TURN {
            let player = &mut self.players[id as usize];
            if !player.is_blocked {
                if !player.work_until_next_stop() {
                    return;
                }
                self.arrive(id);
            }
            if !self.players[id as usize].try_to_leave() {
                return;
            }
        }
        self.wake(id, 0.0);
    }

    #[inline(always)]
    fn arrive(&mut self, id: u32) {
        match self.players[id as usize].visit.stop.kind() {
            StopKind::Call => {
                self.lead = self.lead.saturating_sub(1);
                self.start_messages(id);
                self.start_collectives(id);
            }
            StopKind::Alone => {}
            _ => self.meet_team(id),
        }
    }

    /// What something costs a thread at its stop, on each model network.
    #[inline]
    fn ticks(&self, id: u32, seconds: impl Fn(&ModelNetwork) -> f64) -> ScenarioTimes<N> {
        match self.players[id as usize].visit.stop.in_window() {
            true => {
                ScenarioTimes(from_fn(|case| seconds(self.models[case])))
                    * self.recording.ticks_per_second
            }
            false => ScenarioTimes::ZERO,
        }
    }
}
