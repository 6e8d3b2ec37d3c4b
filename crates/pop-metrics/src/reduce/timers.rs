//! A run that is known only by the caller's own timers.

use compile_once::vec_of;
use cube_io::{Cnode, DataType, Metric, ProfileBuilder, Region};

use super::{Part, Reducer, Sums, Team};
use crate::error::{ErrorKind, Result};
use crate::model::{Counter, Model, RunTimes, ThreadTimes};

impl Reducer {
    /// The efficiencies come from `times` itself. Its profile serves those who compare runs: it has
    /// one call path for the useful time, and one for the rest.
    pub fn of_timers(mut times: RunTimes) -> Result<Self> {
        times.metrics(Model::Standard)?;
        let processes = &mut times.processes;
        if !processes.is_sorted_by(|a, b| a.rank < b.rank && b.rank <= u32::MAX.into()) {
            (0..).zip(processes).for_each(|(rank, it)| it.rank = rank);
        }
        let mut builder = ProfileBuilder::new();
        for process in &times.processes {
            builder.add_process(process.rank as u32, process.threads.len() as u32);
        }
        let paths = [("computation", "user"), ("all else", "timers")];
        let [useful, rest] = paths.map(|(name, paradigm)| {
            let region = builder.add_region(Region::new(name, paradigm, "artificial"));
            builder.add_cnode(Cnode::new(region, None))
        });
        let row = |of: fn(&ThreadTimes) -> f64| vec_of(times.threads().map(of));
        let time = builder.add_metric(Metric::new("time", DataType::Double, "sec"));
        builder.set_row(time, useful, row(|it| it.useful));
        builder.set_row(time, rest, row(|it| it.elapsed - it.useful));
        for counter in Counter::ALL {
            let counts = times.threads().map(|it| *{ it.counters }.of(counter));
            if let Some(counts) = counts.collect::<Option<Vec<u64>>>() {
                let metric = builder.add_metric(Metric::new(counter.name(), DataType::Uint64, "#"));
                builder.set_row(metric, useful, counts);
            }
        }
        Ok(Self {
            timers: Some(times),
            ..Self::new(builder.build()?)?
        })
    }
}

/// The timers of `team`, unless `sums` are of a part of their time.
pub(super) fn of_team(timers: &RunTimes, sums: &Sums, team: &Team) -> Result<RunTimes> {
    let mut times = timers.clone();
    times.processes.retain(|it| team.has_rank(it.rank));
    let all: f64 = times.threads().map(|thread| thread.elapsed).sum();
    match sums.total(team, Part::ALL) >= all * (1.0 - 1e-9) {
        true => Ok(times),
        false => Err(ErrorKind::BadQuery.because("timers have no regions to choose from")),
    }
}
