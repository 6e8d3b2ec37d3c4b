//! The computation in a trace: how its balance changes, and how long it runs unbroken.

use compile_once::vec_of;
use pop_trace::observe::{Overview, ThreadOverview};
use serde::Serialize;

use super::spread::Spread;
use super::traced::Traced;
use super::view::mean;

/// The shortest bursts are not told apart until they hold this share of the time.
const NEGLIGIBLE: f64 = 0.005;
/// Just under the edge of a class, whatever its rounding.
const TINY: f64 = 0.999e-5;

/// The share of time that ranks compute, in stretches from the focus's first moment to its last.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LoadOverTime {
    /// When each stretch begins and the last one ends, in seconds from the first event.
    pub edges: Vec<f64>,
    /// Each rank, or range of ranks, with its threads' share of useful time in each stretch.
    pub rows: Vec<(String, Vec<f64>)>,
    /// For each stretch, the mean share over the largest. It is over ranks, or in a single
    /// process over threads.
    pub balance: Vec<Option<f64>>,
    /// The spread of the shares in the first third.
    pub early: Spread,
    /// The same in the last third.
    pub late: Spread,
}

/// The unbroken stretches of computation between runtime calls, by length.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Bursts {
    /// The share of their time that lies in bursts of under 10 microseconds.
    pub tiny_share: f64,
    /// The shortest length of each class, in seconds. A first class of 0 gathers the short ones
    /// that hold next to no time.
    pub classes: Vec<f64>,
    /// The bursts of all threads in each class.
    pub counts: Vec<u64>,
    /// The seconds of all threads in each class.
    pub times: Vec<f64>,
    /// Each rank, or range of ranks, with the seconds of one of its threads in each class.
    pub rows: Vec<(String, Vec<f64>)>,
}

impl LoadOverTime {
    pub(super) fn of(traced: &Traced) -> Self {
        let shares = |threads: &[&ThreadOverview]| {
            let cells = threads.iter().flat_map(|it| traced.within(&it.time_by_bin));
            let useful = cells.filter(|cell| traced.view.class(cell.cnode.index()).is_useful());
            traced.rates(useful.map(|cell| (cell.key, cell.amount / threads.len() as f64)))
        };
        let (units, rows): (Vec<(u64, Vec<f64>)>, _) = match &traced.ranks[..] {
            [(_, threads)] => (
                vec_of((0..).zip(threads.chunks(1).map(shares))),
                traced.rows_of_threads(),
            ),
            ranks => (vec_of(ranks.iter().map(|it| (it.0, shares(&it.1)))), None),
        };
        let rows = rows.unwrap_or_else(|| vec_of(traced.rows()));
        let during = |stretches: std::ops::Range<usize>| {
            let share = |all: &[f64]| mean(all[stretches.clone()].iter().copied());
            Spread::of(units.iter().map(|it| (it.0, share(&it.1))))
        };
        let edges = traced.edges();
        let stretches = edges.len() - 1;
        let third = stretches.div_ceil(3);
        let balance = |it: usize| {
            let spread = during(it..it + 1);
            (spread.max > 0.0).then_some(spread.balance)
        };
        Self {
            edges,
            rows: vec_of(rows.into_iter().map(|it| (it.0, shares(&it.1)))),
            balance: vec_of((0..stretches).map(balance)),
            early: during(0..third),
            late: during(stretches - third..stretches),
        }
    }
}

impl Bursts {
    pub(super) fn of(traced: &Traced) -> Option<Self> {
        let classes = Overview::burst_classes();
        let (mut counts, mut times) = (vec![0; classes.len()], vec![0.0; classes.len()]);
        let mut rows = Vec::new();
        for (label, threads) in traced.rows() {
            let mut row = vec![0.0; classes.len()];
            for sum in threads.iter().flat_map(|it| traced.within(&it.bursts)) {
                counts[sum.key as usize] += sum.count;
                times[sum.key as usize] += sum.amount;
                row[sum.key as usize] += sum.amount / threads.len() as f64;
            }
            rows.push((label, row));
        }
        let whole: f64 = times.iter().sum();
        let mut shorter = 0.0;
        let first = times.iter().position(|time| {
            shorter += time;
            shorter > NEGLIGIBLE * whole
        })?;
        let last = counts.iter().rposition(|&count| count > 0)?;
        let has_shorter = counts[..first].iter().any(|&count| count > 0);
        let kept = (has_shorter.then_some(0..first).into_iter())
            .chain((first..=last).map(|it| it..it + 1));
        let regroup = |times: &[f64]| vec_of(kept.clone().map(|it| times[it].iter().sum()));
        let tiny = &times[..classes.partition_point(|&it| it < TINY)];
        Some(Self {
            tiny_share: tiny.iter().sum::<f64>() / whole,
            classes: vec_of(kept.clone().map(|it| classes[it.start])),
            counts: vec_of(kept.clone().map(|it| counts[it].iter().sum())),
            times: regroup(&times),
            rows: vec_of(rows.into_iter().map(|it| (it.0, regroup(&it.1)))),
        })
    }
}
