//! The replay on a network that takes no time, as a part of the analysis.

mod dependencies;
mod network;
mod teams;
mod threads;

use rayon::prelude::*;

use teams::Teams;
pub(crate) use threads::IdealReplay;

use crate::exchange::Exchange;
use crate::scan::{Metric, Presence, Process, Settings};
use crate::waits::plan::Plan;
use crate::{IdealNetwork, Result};

/// Books the waits of the replay, which has `begun` if it went along with the scan. Returns what is
/// now in the profile, or else who is blocked in what.
pub(crate) fn finish(
    begun: Option<IdealReplay>,
    mut plans: Vec<Vec<Plan>>,
    processes: &mut [Process],
    rules: IdealNetwork,
    settings: &Settings,
    exchange: &Exchange,
) -> Result<std::result::Result<Vec<Presence>, String>> {
    let mut replays = vec![match rules {
        IdealNetwork::Replay => (Teams::Replayed, Metric::ReplayWait, Presence::Replay),
        IdealNetwork::Dimemas => (Teams::Replayed, Metric::DimemasWait, Presence::Dimemas),
    }];
    let mut threads = processes.iter().flat_map(|process| &process.threads);
    if exchange
        .share(threads.any(|it| it.calls_mpi_in_teams))?
        .contains(&true)
    {
        replays.push((Teams::Kept, Metric::WaitBetweenTeams, Presence::TeamsKept));
    }
    let mut begun = begun;
    for &(teams, metric, _) in &replays {
        let mut replay = begun.take().unwrap_or_else(|| {
            (processes.par_iter_mut().zip(&mut plans)).for_each(|(process, plans)| {
                teams::write_steps(&mut process.threads, plans, teams, &settings.store);
            });
            IdealReplay::new(exchange.own_processes(), settings.layout)
        });
        for (process, plans) in processes.iter().zip(&mut plans) {
            replay.add_steps(
                process.id,
                plans.iter_mut().map(Plan::take_steps),
                &settings.store,
            );
        }
        if let Some(blocked) = replay.finish(metric, processes, exchange)? {
            return Ok(Err(blocked));
        }
    }
    (processes.iter_mut().flat_map(|it| &mut it.threads)).for_each(|it| it.records.clear_teams());
    Ok(Ok(replays.into_iter().map(|it| it.2).collect()))
}
