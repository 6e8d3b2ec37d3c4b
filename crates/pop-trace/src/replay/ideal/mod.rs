//! The replay on a network that takes no time, as a part of the analysis.

mod dependencies;
mod network;
mod threads;

use compile_once::vec_of;
use threads::IdealReplay;

use crate::exchange::Exchange;
use crate::scan::{Metric, Presence, Process, Settings};
use crate::source::Ticks;
use crate::waits::Matching;
use crate::waits::plan::Replays;
use crate::{IdealNetwork, Result};

/// The replays of this rank's processes, each with what it adds to the profile.
pub(crate) struct IdealReplays<'a>(Vec<(IdealReplay<'a>, Metric, Presence)>);

impl<'a> IdealReplays<'a> {
    pub fn new(replays: Option<Replays>, settings: &Settings<'a>, exchange: &Exchange) -> Self {
        let first = replays.map(|replays| match replays.rules {
            IdealNetwork::Replay => (Metric::ReplayWait, Presence::Replay),
            IdealNetwork::Dimemas => (Metric::DimemasWait, Presence::Dimemas),
        });
        let has_teams = replays.is_some_and(|it| it.has_teams);
        let second = has_teams.then_some((Metric::WaitBetweenTeams, Presence::TeamsKept));
        let new = |(metric, presence)| {
            let replay = IdealReplay::new(exchange.own_processes(), settings.layout);
            (replay, metric, presence)
        };
        Self(vec_of(first.into_iter().chain(second).map(new)))
    }

    /// Takes the steps that the matching has written.
    pub fn take_steps(&mut self, matching: &mut Matching, settings: &Settings) {
        let plans = matching.matchers.iter_mut().flat_map(|it| &mut it.plans);
        for (thread, plan) in plans.enumerate() {
            for (number, (replay, ..)) in self.0.iter_mut().enumerate() {
                replay.take_steps(thread, plan, number, &settings.store);
            }
            plan.passed_on.clear();
        }
    }

    /// Goes as far as the steps are known.
    pub fn advance(&mut self, exchange: &Exchange) -> Result<()> {
        (self.0.iter_mut()).try_for_each(|it| it.0.advance(exchange))
    }

    /// Ends the replay if each thread has passed so many of its calls, and all clocks agree. Where no
    /// time passes any more, nobody then waits again. `work` is by thread, for those that take part.
    pub fn stop_if_level(
        &mut self,
        calls: &[u32],
        work: &[Option<Ticks>],
        exchange: &Exchange,
    ) -> Result<bool> {
        let [(replay, ..)] = &mut self.0[..] else {
            return Ok(self.0.is_empty());
        };
        replay.advance(exchange)?;
        let mut clocks = replay.clocks(calls, work);
        clocks.dedup();
        let clocks = exchange.share(clocks)?.concat();
        let is_level = clocks.iter().all(|it| it.is_some() && *it == clocks[0]);
        if is_level {
            replay.stop();
        }
        Ok(is_level)
    }

    /// Books the waits. Returns what is now in the profile, or else who is blocked in what.
    pub fn finish(
        self,
        processes: &mut [Process],
        exchange: &Exchange,
    ) -> Result<Result<Vec<Presence>, String>> {
        let mut done = Vec::new();
        for (replay, metric, presence) in self.0 {
            if let Some(blocked) = replay.finish(metric, processes, exchange)? {
                return Ok(Err(blocked));
            }
            done.push(presence);
        }
        Ok(Ok(done))
    }
}
