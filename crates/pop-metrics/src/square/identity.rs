//! Whether an analysis is that of a given run. The dates of files cannot tell, as copying changes them.

use std::fmt;
use std::path::{Path, PathBuf};

use compile_once::vec_of;

use crate::error::{Error, Result};
use crate::measurement::Measurement;
use crate::query::Focus;
use crate::reduce::Part;

/// By how much Scalasca's runtime may differ from ours, as when it corrected the clocks.
const TOLERANCE: f64 = 1e-4;

/// What tells a run from others: its threads and its runtime.
#[derive(Clone, Debug)]
pub struct RunIdentity {
    layout: String,
    /// For each process, its rank and the number of its threads.
    threads: Vec<(u64, usize)>,
    /// The mean over the masters, which a mean of runs keeps. Unknown if a trace is cut off.
    runtime: Option<f64>,
}

impl RunIdentity {
    pub fn of(run: &Measurement) -> Result<Self> {
        let reducer = run.reducer();
        let sums = reducer.time_sums(&reducer.select(&Focus::default())?)?;
        let (team, time) = (&reducer.team, |master| sums.time(master, Part::ALL));
        Ok(Self {
            layout: run.layout(),
            threads: vec_of(team.processes.iter().map(|it| (it.rank, it.threads))),
            runtime: Some(team.masters().map(time).sum::<f64>() / run.processes() as f64),
        })
    }

    pub fn without_runtime(self) -> Self {
        Self {
            runtime: None,
            ..self
        }
    }

    /// Whether it can be one of these runs, or a mean of them.
    pub fn is_among(&self, runs: &[Self]) -> bool {
        let some_run = |fits: fn(f64, f64) -> bool| {
            let mut pairs = runs.iter().map(|run| self.runtime.zip(run.runtime));
            pairs.any(|pair| pair.is_none_or(|(own, other)| fits(own, other)))
        };
        runs.iter().any(|run| run.threads == self.threads)
            && some_run(|own, other| own <= other * (1.0 + TOLERANCE))
            && some_run(|own, other| own >= other * (1.0 - TOLERANCE))
    }
}

impl fmt::Display for RunIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ranks x threads", self.layout)?;
        (self.runtime).map_or(Ok(()), |time| write!(f, " for {time:.6} s on average"))
    }
}

/// Renames a file to the first free one of `stale-NAME`, `stale-2-NAME` and so on.
pub fn set_aside(path: &Path) -> Result<PathBuf> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (mut aside, mut number) = (path.with_file_name(format!("stale-{name}")), 1);
    while aside.symlink_metadata().is_ok() {
        number += 1;
        aside.set_file_name(format!("stale-{number}-{name}"));
    }
    std::fs::rename(path, &aside).map_err(|error| Error::from(error).at(path))?;
    Ok(aside)
}
