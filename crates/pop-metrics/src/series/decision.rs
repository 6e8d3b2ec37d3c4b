//! The one decision on how the runs of a series compare, whatever part of them is looked at.

use std::sync::{Arc, OnceLock};

use compile_once::vec_of;
use cube_io::{Message, Remedy, message};

use super::evidence::{self, NEAR, Work};
use super::iterations::Iterations;
use super::main_phase::MainPhase;
use super::{Scaling, SeriesOptions};
use crate::error::{ErrorKind, Result};
use crate::measurement::{Measurement, cached, labels};
use crate::parallel::try_map;
use crate::query::Focus;
use crate::reduce::Loops;
use crate::words::names::{bare_name, quote};

/// Lists are in the order of the measurements.
#[derive(Clone, Debug)]
pub(crate) struct Decision {
    pub scaling: Scaling,
    /// Each run's problem size in any unit, unless the scaling is unknown.
    pub sizes: Option<Vec<f64>>,
    /// The iterations that the work is divided by.
    pub iterations: Option<Iterations>,
    /// Whether the caller named the region that counts them.
    pub is_per_region: bool,
    /// The part of the runs that grows with the iterations, if there are several runs.
    pub main_loop: Option<Focus>,
    /// The decision and its evidence, in a sentence or two. One run needs none.
    pub reason: Option<Message>,
    /// The decision on one run does not need it, so there it is found on demand.
    main_phase: Arc<OnceLock<MainPhase>>,
}

impl Decision {
    pub fn new(runs: &[Measurement], options: &SeriesOptions) -> Result<Self> {
        let threads = vec_of(runs.iter().map(|run| run.threads() as f64));
        let stated = stated(options, &threads)?;
        let mut iterations = (options.per.as_ref())
            .map(|region| Iterations::of_region(region, runs))
            .transpose()?;
        if runs.len() < 2 {
            return Ok(Self {
                scaling: stated.unwrap_or(Scaling::Strong),
                sizes: None,
                iterations,
                is_per_region: options.per.is_some(),
                main_loop: None,
                reason: None,
                main_phase: Arc::default(),
            });
        }
        let phase = MainPhase::find(runs)?;
        let read = |run: &Measurement| -> Result<_> {
            let loops = Loops::of(run.reducer(), &phase.focus)?;
            Ok((Work::of(run, &phase.focus, loops.iterations())?, loops))
        };
        let read = try_map(runs, |run| read(run).map_err(|error| error.at(run.name())))?;
        let (mut work, loops): (Vec<Work>, Vec<Loops>) = read.into_iter().unzip();
        let labels = labels::distinct_labels(runs, &options.labels)?;
        for (work, label) in work.iter_mut().zip(labels) {
            work.label = label;
        }

        let sizes_of = |scaling| match scaling {
            _ if !options.work.is_empty() => Some(options.work.clone()),
            Scaling::Strong | Scaling::Versions => Some(vec![1.0; runs.len()]),
            Scaling::Weak => Some(threads.clone()),
            Scaling::Given | Scaling::Unknown => None,
        };
        // To need fewer iterations is a gain of a version.
        let are_versions = stated.is_none() && work.iter().all(|it| it.layout == work[0].layout);
        if iterations.is_none() && phase.repeated && !are_versions && !options.per_run {
            let kinds = stated.map_or(Scaling::ALL.to_vec(), |it| vec![it]);
            let candidates = vec_of(kinds.into_iter().filter_map(sizes_of));
            iterations = Iterations::of_loops(&loops, runs)
                .filter(|found| explain_the_work(found, &work, &candidates));
        }
        let (scaling, why) = match (stated, &iterations) {
            (Some(scaling), _) if options.work.is_empty() => (scaling, "stated by the user".into()),
            (Some(scaling), _) => (scaling, "the given problem sizes say so".into()),
            (None, None) => evidence::decide(&work),
            (None, Some(iterations)) => {
                let each = work.iter().zip(&iterations.counts);
                evidence::decide(&vec_of(each.map(|(it, &n)| it.per(n as f64))))
            }
        };
        Ok(Self {
            scaling,
            sizes: sizes_of(scaling),
            reason: Some(reason(scaling, &why, iterations.as_ref())),
            iterations,
            is_per_region: options.per.is_some(),
            main_loop: Some(phase.focus.clone()),
            main_phase: Arc::new(phase.into()),
        })
    }

    /// The main phase of the `runs` that were decided on.
    pub fn main_phase(&self, runs: &[Measurement]) -> Result<MainPhase> {
        cached(&self.main_phase, || MainPhase::find(runs)).cloned()
    }

    /// The work of a run's main phase in any unit, if the series is a scaling study.
    #[cfg(feature = "trace")]
    pub fn work(&self, run: usize) -> Option<f64> {
        let (sizes, iterations) = (self.sizes.as_ref()?, self.iterations.as_ref());
        let count = iterations.map_or(1.0, |it| it.counts[run] as f64);
        (self.scaling != Scaling::Versions).then(|| sizes[run] * count)
    }
}

/// The scaling that the caller gave.
fn stated(options: &SeriesOptions, threads: &[f64]) -> Result<Option<Scaling>> {
    let work = &options.work;
    let refuse = |cause: String| Err(ErrorKind::BadQuery.because(cause));
    if work.is_empty() && options.scaling != Some(Scaling::Given) {
        return Ok(options.scaling);
    } else if work.len() != threads.len() {
        let (sizes, runs) = (work.len(), threads.len());
        return refuse(format!(
            "each run needs one problem size: got {sizes} for {runs}"
        ));
    } else if let Some(size) = work.iter().find(|&&it| !(it > 0.0 && it.is_finite())) {
        return refuse(format!(
            "a problem size must be a number above 0, not {size}"
        ));
    } else if options.scaling.is_some_and(|it| it != Scaling::Given) {
        return refuse("the problem sizes already say how the runs scale; give only one".into());
    }
    let follows = |size: &dyn Fn(usize) -> f64| {
        (0..work.len()).all(|run| (work[run] / work[0] * size(0) / size(run) - 1.0).abs() < 1e-9)
    };
    let scaling = match (follows(&|_| 1.0), follows(&|run| threads[run])) {
        (true, _) => Scaling::Strong,
        (_, true) => Scaling::Weak,
        _ => Scaling::Given,
    };
    Ok(Some(scaling))
}

/// Whether the work follows these counts. It does not follow those of a loop over the ranks.
fn explain_the_work(iterations: &Iterations, work: &[Work], candidates: &[Vec<f64>]) -> bool {
    let amounts = evidence::best_amounts(work);
    let threads = work.iter().map(|it| it.threads);
    let misfit = |count: &dyn Fn(usize) -> f64| {
        let of = |sizes: &Vec<f64>| {
            spread((0..work.len()).map(|at| amounts[at] / count(at) / sizes[at]))
        };
        candidates.iter().map(of).fold(f64::INFINITY, f64::min)
    };
    let (whole, divided) = (misfit(&|_| 1.0), misfit(&|at| iterations.counts[at] as f64));
    match iterations.computes {
        true => divided <= whole.max(NEAR * spread(threads)),
        // Calls of MPI alone may as well belong to the start-up.
        false => divided < 0.5 * whole,
    }
}

/// The logarithm of the largest value over the smallest.
fn spread(values: impl Iterator<Item = f64> + Clone) -> f64 {
    (values.clone().fold(0.0, f64::max) / values.fold(f64::INFINITY, f64::min)).ln()
}

fn reason(scaling: Scaling, why: &str, iterations: Option<&Iterations>) -> Message {
    let mut reason = match scaling {
        Scaling::Strong => message!("Strong scaling: {why}."),
        Scaling::Weak => message!("Weak scaling: {why}."),
        Scaling::Given => message!("The problem sizes are as given."),
        Scaling::Versions => {
            message!("The runs are compared as versions: {why}.").remedy(Remedy::StateWork)
        }
        Scaling::Unknown => message!("The runs do not show whether the problem grows: {why}.")
            .remedy(Remedy::StateScaling),
    };
    if let Some(Iterations { region, counts, .. }) = iterations {
        let [least, most] = [counts.iter().min(), counts.iter().max()].map(|n| *n.unwrap_or(&0));
        let calls = match least == most {
            true => least.to_string(),
            false => format!("{least} to {most}"),
        };
        let name = quote(bare_name(region));
        reason.fact += &format!(" All is compared per iteration: {name} runs {calls} times.");
    }
    reason
}
