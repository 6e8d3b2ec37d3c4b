//! Whether the runs of a series did the same number of iterations.

use compile_once::vec_of;
use cube_io::{CnodeId, Remedy, message};

use crate::assessment::Assessment;
use crate::error::{ErrorKind, Result};
use crate::measurement::Measurement;
use crate::query::Focus;
use crate::reduce::{Body, Difference, Loops, Reducer};
use crate::warning::WarningKind;
use crate::words::names::quote;

/// Counts whose ratios are this near to each other are of one loop.
const SAME_RATIO: f64 = 0.05;
/// The bodies of one loop hold this share of the time of all that repeat.
const MOST: f64 = 2.0 / 3.0;

/// How often each run went through its main loop.
#[derive(Clone, Debug)]
pub(crate) struct Iterations {
    pub region: String,
    pub counts: Vec<u64>,
    /// Whether a function of the program shows them, and not only calls of MPI.
    pub computes: bool,
}

impl Iterations {
    /// The visits of `region` on the thread that enters it most.
    pub fn of_region(region: &str, runs: &[Measurement]) -> Result<Self> {
        let count =
            |run: &Measurement| visits(run.reducer(), region).map_err(|it| it.at(run.name()));
        Ok(Self {
            region: region.into(),
            counts: runs.iter().map(count).collect::<Result<_>>()?,
            computes: true,
        })
    }

    /// The visits of the longest loop body, if they differ and the other bodies keep step.
    pub fn of_loops(loops: &[Loops], runs: &[Measurement]) -> Option<Self> {
        let in_all = |name: &String| -> Option<Vec<&Body>> {
            loops.iter().map(|it| it.0.get(name)).collect()
        };
        let shared =
            vec_of((loops.first()?.0.keys()).filter_map(|name| Some((name, in_all(name)?))));
        let time = |bodies: &[&Body]| bodies.iter().map(|body| body.time).sum::<f64>();
        let (region, longest) = (shared.iter()).max_by(|a, b| time(&a.1).total_cmp(&time(&b.1)))?;
        let keeps_step = |bodies: &&Vec<&Body>| {
            let ratio = |at: usize| bodies[at].visits as f64 / longest[at].visits as f64;
            (0..runs.len()).all(|at| {
                let is_next_to = bodies[at].visits.abs_diff(longest[at].visits) <= 1;
                is_next_to || (ratio(at) / ratio(0) - 1.0).abs() < SAME_RATIO
            })
        };
        let all = shared.iter().map(|it| &it.1);
        let in_step = all.clone().filter(keeps_step);
        let is_one_loop = in_step.clone().map(|it| time(it)).sum::<f64>()
            >= MOST * all.map(|it| time(it)).sum::<f64>();
        let counts = vec_of(longest.iter().map(|body| body.visits as u64));
        let differ = counts.iter().any(|&count| count != counts[0]);
        (is_one_loop && differ && !are_shared_out(&counts, runs)).then(|| Self {
            region: region.to_string(),
            counts,
            computes: in_step.clone().any(|bodies| bodies[0].computes),
        })
    }
}

/// Whether visits fall as the processes or threads grow, like those of a loop over a fixed mesh.
fn are_shared_out(visits: &[u64], runs: &[Measurement]) -> bool {
    let share_out = |workers: fn(&Measurement) -> usize| {
        let total = |at: usize| visits[at] as f64 * workers(&runs[at]) as f64;
        let is_fixed = |at| (total(at) / total(0) - 1.0).abs() < SAME_RATIO;
        runs.iter().any(|run| workers(run) != workers(&runs[0])) && (0..runs.len()).all(is_fixed)
    };
    share_out(Measurement::processes) || share_out(Measurement::threads)
}

fn visits(reducer: &Reducer, region: &str) -> Result<u64> {
    let definitions = reducer.definitions();
    let named = reducer.mark(&[region.into()])?;
    let mut inside = named.clone();
    reducer.hand_down(&mut inside);
    let is_outermost = |id: CnodeId| {
        named[id.index()] && definitions[id].parent.is_none_or(|p| !inside[p.index()])
    };
    let terms = reducer.terms_where(is_outermost);
    let count = |visits| reducer.thread_counts(visits, &terms);
    let counts = reducer.metrics.visits.map(count).transpose()?;
    let most = counts.into_iter().flatten().max().filter(|&it| it > 0);
    let none =
        || ErrorKind::BadQuery.because(format!("{} has no visits to divide by", quote(region)));
    most.map(|visits| visits as u64).ok_or_else(none)
}

/// Warns on each run that went through its main loop more or less often than the reference.
pub(super) fn compare(
    measurements: &[Measurement],
    focus: &Focus,
    reference: usize,
    runs: &mut [Assessment],
) -> Result<()> {
    if runs.len() < 2 {
        return Ok(());
    }
    let base = Loops::of(measurements[reference].reducer(), focus)?;
    let base_label = runs[reference].label.clone();
    for (measurement, run) in measurements.iter().zip(runs) {
        let pair = [measurements[reference].clone(), measurement.clone()];
        let difference = base
            .difference(&Loops::of(measurement.reducer(), focus)?)
            .filter(|it| !are_shared_out(&[it.own as u64, it.other as u64], &pair));
        if let Some(Difference { region, own, other }) = difference {
            let name = crate::words::names::bare_name(&region);
            run.warnings.push(WarningKind::Series.caution(message!(
                "it did a different number of iterations: {} is entered {}, against {own} in \
                 {base_label}",
                quote(name),
                crate::words::counted(other as f64, "time");
                region = name, visits = other as f64, reference_visits = own as f64
            ).remedy(Remedy::PerIteration)));
        }
    }
    Ok(())
}
