//! Speedup and the scalings of computation, relative to a reference run.

use std::fmt;
use std::str::FromStr;

use cube_io::{Message, Remedy};
use serde::Serialize;

use super::decision::Decision;
use super::work::share_within;
use crate::assessment::Assessment;
use crate::error::Error;
use crate::measurement::Measurement;
use crate::model::{Key, Known, Value};
use crate::query::Focus;
use crate::warning::WarningKind;

const UNKNOWN: &str = "the runs do not show whether the problem grows with the threads";
const VERSIONS: &str = "runs of one layout are versions to compare, not a scaling study";

/// How the work of a series changes with its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Scaling {
    /// Every run solves the same problem.
    Strong,
    /// The problem grows with the number of threads.
    Weak,
    /// The problem has the sizes of [`SeriesOptions::work`](crate::SeriesOptions::work).
    Given,
    /// All runs have one layout, so they are versions to compare and no scaling study.
    Versions,
    /// The measurements do not tell. It serialises as `null`.
    #[serde(untagged)]
    Unknown,
}

impl Scaling {
    /// The kinds that can be chosen by name.
    pub const ALL: &[Self] = &[Self::Strong, Self::Weak];

    /// The name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Strong => "strong",
            Self::Weak => "weak",
            Self::Given => "given",
            Self::Versions => "versions",
            Self::Unknown => "unknown",
        }
    }
}

impl fmt::Display for Scaling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Scaling {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        crate::words::names::parse("scaling", name, Self::ALL, |scaling| scaling.name())
    }
}

/// Gives each run its scalings, and returns its work as a multiple of the reference's.
pub(super) fn add_metrics(
    runs: &mut [Assessment],
    measurements: &[Measurement],
    focus: &Focus,
    reference: usize,
    decision: &Decision,
) -> crate::error::Result<Vec<Option<f64>>> {
    // What lies outside the main loop runs once, however many iterations there are.
    let repeated = match (&decision.iterations, &decision.main_loop) {
        // To name a region for the iterations is to ask that the focus be divided by them.
        (Some(_), Some(main_loop)) if !decision.is_per_region || focus.is_inverted => {
            share_within(&measurements[reference], focus, main_loop)?
        }
        _ => 1.0,
    };
    let iterations = decision.iterations.as_ref().filter(|_| repeated > 0.0);
    let counts = iterations.iter().flat_map(|it| &it.counts);
    for (run, &count) in runs.iter_mut().zip(counts) {
        run.metrics.insert(Key::Iterations, Value::Count(count));
    }
    if runs.len() < 2 {
        return Ok(vec![Some(1.0)]);
    }
    let base = runs[reference].clone();
    let all_threads = |at: usize| measurements[at].threads() as f64;
    let unknown = Message::from(UNKNOWN).remedy(Remedy::StateScaling);
    let mut works = Vec::new();
    for (at, run) in runs.iter_mut().enumerate() {
        let longer =
            iterations.map_or(1.0, |it| it.counts[at] as f64 / it.counts[reference] as f64);
        let size = decision.sizes.as_ref().map(|it| it[at] / it[reference]);
        let work = size.map(|size| size * (1.0 + repeated * (longer - 1.0)));
        let work = Known::given(work, &unknown);
        // Some of the ranks do only their part of the work.
        let growth = all_threads(at) / all_threads(reference);
        let part = Known::new(run.threads as f64 / base.threads as f64 / growth);
        let of_focus =
            (work * part).unless((decision.scaling == Scaling::Versions).then_some(VERSIONS));

        let own = run.metrics.clone();
        let saving = |key| {
            let none = "a run has no useful time in the focus";
            base.metrics.known(key).positive(none) / own.known(key).positive(none)
        };
        let gain = |key| own.known(key) / base.metrics.known(key);
        let computation = of_focus * saving(Key::UsefulTime);
        let instructions = of_focus * saving(Key::UsefulInstructions);
        let global = computation * own.known(Key::ParallelEfficiency);
        run.metrics.set([
            (Key::Speedup, work * saving(Key::Runtime)),
            (Key::ComputationScaling, computation),
            (Key::InstructionScaling, instructions),
            (Key::IpcScaling, gain(Key::Ipc)),
            (Key::FrequencyScaling, gain(Key::FrequencyGhz)),
            (Key::GlobalEfficiency, global),
        ]);
        works.push(work.0.ok());
    }
    if decision.sizes.is_none() {
        runs[reference]
            .warnings
            .push(WarningKind::Series.caution(unknown));
    }
    Ok(works)
}
