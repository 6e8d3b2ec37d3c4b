//! OpenMP's explicit tasks, by construct.

mod granularity;
#[cfg(feature = "trace")]
mod lengths;
mod sums;

use compile_once::descending;
use cube_io::CnodeId;
use serde::Serialize;

pub use granularity::{Granularity, TaskFinding};

use crate::SCHEMA;
use crate::error::Result;
use crate::measurement::Measurement;
use crate::warning::Warning;

const NO_TASKS: &str = "no OpenMP task was recorded; if the program has some, instrument it with \
                        scorep --thread=omp";
const NO_TASK_EVENTS: &str = "no OpenMP task was recorded; if the program has some, trace it with \
                              <openmp enabled=\"yes\"/> in extrae.xml";

/// The tasks of a run. It serialises as `pop-cli tasks --format json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tasks {
    /// The version of this layout.
    pub schema: u32,
    /// The input as it was named.
    pub input: String,
    /// If there are no tasks, what to measure. All else is then empty.
    pub missing: Option<String>,
    /// The number of tasks of all constructs.
    pub count: u64,
    /// The constructs, the one with the most time first.
    pub constructs: Vec<TaskConstruct>,
    /// The seconds of all threads in `taskwait` outside any explicit task, with no task to run.
    pub waiting_outside_tasks: f64,
    /// Tasks that are too small or too few, the largest loss first.
    pub findings: Vec<TaskFinding>,
    /// Doubts about the run. They serialise as their messages.
    #[serde(serialize_with = "crate::warning::as_messages")]
    pub warnings: Vec<Warning>,
}

/// The tasks of one directive. Times are seconds, added up over all threads.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TaskConstruct {
    /// The name of its region.
    pub name: String,
    /// How many tasks ran.
    pub count: u64,
    /// Their own useful time: not while they are suspended, wait or create other tasks.
    pub time: f64,
    /// That time divided by the count.
    pub mean_length: f64,
    /// The time that it took to create them, if that was recorded.
    pub creating: Option<f64>,
    /// The time that they spent in `taskwait` with no other task to run.
    pub waiting: f64,
    /// How many tasks there are of each length. Only a trace tells it.
    pub histogram: Option<Vec<LengthClass>>,
    /// The first call path that holds its tasks.
    #[serde(skip)]
    pub(crate) path: CnodeId,
}

/// The tasks whose length lies in a range.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LengthClass {
    /// The least length, in seconds.
    pub from: f64,
    /// The length at which the next class begins.
    pub to: f64,
    /// How many tasks there are.
    pub count: u64,
}

impl Measurement {
    /// The tasks of each construct. [`Loader::tasks`](crate::Loader) adds their histograms.
    ///
    /// # Errors
    ///
    /// If the profile cannot be read.
    pub fn tasks(&self) -> Result<Tasks> {
        let mut tasks = Tasks {
            schema: SCHEMA,
            input: self.name().into(),
            ..Tasks::default()
        };
        let sums = sums::Sums::of(self.reducer()).map_err(|error| error.at(self.name()))?;
        let Some(sums) = sums.filter(|sums| !sums.constructs.is_empty()) else {
            let missing = self.reducer().paths.by_tracer(NO_TASKS, NO_TASK_EVENTS);
            tasks.missing = Some(missing.into());
            return Ok(tasks);
        };
        tasks.findings = granularity::findings(&sums, self.threads());
        tasks.count = (sums.constructs.iter().map(|it| it.count)).fold(0, u64::saturating_add);
        tasks.waiting_outside_tasks = sums.waiting_outside_tasks;
        tasks.constructs = descending(sums.constructs, |it| it.time);
        tasks.warnings = self.warnings().to_vec();
        Ok(tasks)
    }
}
