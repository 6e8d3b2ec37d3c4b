//! Post-processing an experiment directory as Scalasca's `square` does: the same files, under the
//! same names.

mod aggregate;
mod identity;
mod job;
mod sanity;

use std::path::{Path, PathBuf};

use cube_io::{Filter, ScoreOptions, ScoreOrder, Warning};

use crate::error::{Error, Result};
use crate::input::Input;
use crate::measurement::Loader;
pub use aggregate::Combine;
use job::SquareJob;
pub use sanity::SanityCheck;

/// Each flat file with the post-processed one that is made of it, the most complete first.
const REPORTS: [(&str, &str); 5] = [
    ("scout+profile.cubex", "trace+summary.cubex"),
    ("scout_aggr.cubex", "trace_aggr.cubex"),
    ("profile_aggr.cubex", "summary_aggr.cubex"),
    (ANALYSIS, "trace.cubex"),
    (PROFILE, "summary.cubex"),
];
const ANALYSIS: &str = "scout.cubex";
const PROFILE: &str = "profile.cubex";

/// The settings of `square`. A step is skipped if its output is newer than its inputs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Square {
    /// Redoes every step (`-F`). A `scout.cubex` that fits its trace is still taken as it is.
    pub force: bool,
    /// Combines runs even if their call trees or visits differ (`-I`).
    pub ignore_differences: bool,
    /// Also post-processes each run of a multi-run experiment (`-A`).
    pub each_run: bool,
    /// Leaves out idle threads and imbalance (`-n`).
    pub no_idle_threads: bool,
    /// How the profiles of different configurations are combined (`-S`).
    pub profiles: Combine,
    /// How the trace analyses of different configurations are combined (`-T`).
    pub traces: Combine,
    /// How thoroughly each report is checked (`-C`).
    pub check: SanityCheck,
    /// Writes `scorep.score` (`-s`).
    pub score: bool,
    /// The filter file to score with (`-f`).
    pub filter: Option<PathBuf>,
    /// The other settings for scoring (`-c`, `-x`).
    pub scoring: ScoreOptions,
    /// How files are read and traces analysed.
    pub loader: Loader,
}

/// What [`Square::run`] left in an experiment directory.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Squared {
    /// The most complete post-processed file, which `square` would show.
    pub report: PathBuf,
    /// The files that were written.
    pub written: Vec<PathBuf>,
    /// The files that were up to date.
    pub kept: Vec<PathBuf>,
    /// What was odd on the way.
    pub warnings: Vec<Warning>,
}

impl Square {
    /// Post-processes a single-run or multi-run experiment, analysing each trace that has no
    /// `scout.cubex` yet. An analysis of another run than the trace beside it is renamed, and not used.
    ///
    /// # Errors
    ///
    /// If the directory holds no measurement, a damaged one or runs that do not fit together, or
    /// if it cannot be written. The files written until then are complete.
    pub fn run(&self, directory: impl AsRef<Path>) -> Result<Squared> {
        let directory = directory.as_ref();
        let mut scoring = self.scoring.clone();
        if let Some(path) = &self.filter {
            scoring.filter = Some(Filter::open(path, &self.loader.limits)?);
        }
        let mut job = SquareJob::new(self);
        let made = if directory.join("scalasca_run.cfg").exists() {
            job.multi_run(directory)?
        } else {
            job.single_run(directory)?
        };
        let Some((flat, report)) = made else {
            return Err(nothing_to_do(directory));
        };
        if self.score {
            let score = job.open(&flat)?.score(&scoring)?;
            job.write_text(&directory.join(self.score_name()), &score.to_string())?;
        }
        Ok(Squared { report, ..job.done })
    }

    fn score_name(&self) -> String {
        let (counters, order) = (self.scoring.counters, self.scoring.order);
        let filter = self.filter.as_deref().and_then(Path::file_name);
        let suffixes = [
            filter.map(|name| format!("_{}", name.to_string_lossy())),
            (counters > 0).then(|| format!("_ctr{counters}")),
            (order != ScoreOrder::MaxBuffer).then(|| format!("_sortedby_{}", order.name())),
            self.scoring.mangled.then(|| "_mangled".into()),
        ];
        "scorep.score".to_owned() + &String::from_iter(suffixes.into_iter().flatten())
    }
}

fn nothing_to_do(directory: &Path) -> Error {
    let cause =
        "holds no profile.cubex, no scout.cubex and no trace; name the experiment directory itself";
    let error = crate::error::ErrorKind::NotAMeasurement.because(cause);
    Input::find(directory).err().unwrap_or(error.at(directory))
}
