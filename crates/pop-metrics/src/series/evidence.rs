//! What the work of the runs says about strong or weak scaling.
//!
//! Between two runs, an amount of work grows as threads^e. Strong scaling has e = 0, and weak
//! scaling e = 1.

use std::ops::Range;

use compile_once::{SortedMap, descending, vec_of};

use super::Scaling;
use crate::words::percent;

/// An exponent this near to 0 or 1 fits.
pub(super) const NEAR: f64 = 0.3;
/// The exponents of strong and of weak scaling. Counts come from the problem alone. Time also
/// falls as data fits into the caches, and grows as cores compete.
const COUNT: [Range<f64>; 2] = [-NEAR..NEAR, 1.0 - NEAR..1.0 + NEAR];
const TIME: [Range<f64>; 2] = [-0.5..NEAR, 0.85..1.25];
/// The share of the work in regions that keep their total, from which the problem is fixed, and
/// up to which it can have grown.
const FIXED: f64 = 0.6;
const GROWN: f64 = 0.15;
/// Runs whose threads or work are nearer than this factor tell nothing apart.
const APART: f64 = 1.5;
/// From this many calls in an iteration, a thread's calls follow the size of its data.
const FINE_CALLS: f64 = 100.0;

/// The work of one run's main phase, in one iteration if they are counted.
#[derive(Clone, Default)]
pub(super) struct Work {
    pub layout: String,
    /// The layout, with a name if other runs have the same.
    pub label: String,
    pub processes: f64,
    pub threads: f64,
    pub time: Amount,
    pub instructions: Option<Amount>,
    /// The calls of useful regions on the thread that makes most.
    pub calls: Option<f64>,
    /// The same, for each iteration of the main loop.
    pub calls_per_iteration: Option<f64>,
    /// The bytes that the median process sends.
    pub bytes: Option<f64>,
}

/// A sum over all threads, and the share that each region has of it.
#[derive(Clone, Default)]
pub(super) struct Amount {
    pub total: f64,
    pub shares: SortedMap<String, f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Strong,
    Weak,
    /// Between the two.
    Unclear,
    /// Beyond either, or some runs of each.
    Neither,
}

impl Work {
    pub fn per(&self, iterations: f64) -> Self {
        let mut work = self.clone();
        let counts = work.instructions.iter_mut().map(|it| &mut it.total);
        let all = counts.chain(&mut work.calls).chain(&mut work.bytes);
        all.chain([&mut work.time.total])
            .for_each(|amount| *amount /= iterations);
        work
    }
}

/// The instructions if all runs have them, else the useful time.
pub(super) fn best_amounts(runs: &[Work]) -> Vec<f64> {
    let counts = runs.iter().map(|it| Some(it.instructions.as_ref()?.total));
    let times = || vec_of(runs.iter().map(|run| run.time.total));
    counts.collect::<Option<_>>().unwrap_or_else(times)
}

/// How the runs scale, and the evidence as a clause.
pub(super) fn decide(runs: &[Work]) -> (Scaling, String) {
    let runs = descending(runs, |run| -run.threads);
    let (first, last) = (runs[0], runs[runs.len() - 1]);
    if runs.iter().all(|run| run.layout == first.layout) {
        return (Scaling::Versions, format!("all ran on {}", first.layout));
    } else if first.threads == last.threads {
        return (Scaling::Strong, "all runs have as many threads".into());
    }
    let runs = Runs(runs);
    if let Some(counts) = runs.all(|run| run.instructions.as_ref()) {
        let fit = runs.fit(&counts, &COUNT, true);
        return runs.conclusion(fit, "instructions", &counts);
    }
    let span = format!("from {} to {}", first.layout, last.layout);
    let calls = runs.all(|run| {
        let total = run.calls.filter(|&calls| calls > 0.0)? * run.threads;
        let shares = SortedMap::new();
        Some(Amount { total, shares })
    });
    let by_calls = calls.map(|it| runs.fit(&Vec::from_iter(&it), &COUNT, true));
    let change =
        |of: fn(&Work) -> Option<f64>| change(of(last).unwrap_or(0.0) / of(first).unwrap_or(1.0));
    if by_calls == Some(Fit::Strong) {
        let change = change(|run| run.calls);
        let why = format!("the threads share out the function calls ({change} on a thread {span})");
        return (Scaling::Strong, why);
    }
    let times = vec_of(runs.0.iter().map(|run| &run.time));
    let by_time = runs.fit(&times, &TIME, false);
    if by_time != Fit::Strong && runs.send_less() {
        let why = format!("a process sends ever fewer bytes {span}, as its part shrinks");
        return (Scaling::Strong, why);
    }
    let is_fine = |run: &&Work| run.calls_per_iteration >= Some(FINE_CALLS);
    let keeps_its_calls = by_calls == Some(Fit::Weak) && runs.0.iter().all(is_fine);
    let never_gains = |run: &&Work| {
        run.threads < APART * first.threads
            || exponent(run.time.total / first.time.total, first, run) >= TIME[1].start
    };
    match by_time {
        Fit::Neither if keeps_its_calls && runs.0.iter().all(never_gains) => {
            let change = change(|run| run.calls);
            let why = format!("a thread keeps its function calls ({change} {span})");
            (Scaling::Weak, why)
        }
        // Threads that saturate the memory of one node gain nothing on a fixed problem either.
        Fit::Weak if first.processes == last.processes && !keeps_its_calls => {
            runs.conclusion(Fit::Unclear, "useful time", &times)
        }
        fit => runs.conclusion(fit, "useful time", &times),
    }
}

/// Ordered by their threads, of which the last has more than the first.
struct Runs<'a>(Vec<&'a Work>);

impl<'a> Runs<'a> {
    fn all<T>(&self, of: impl Fn(&'a Work) -> Option<T>) -> Option<Vec<T>> {
        self.0.iter().map(|run| of(run)).collect()
    }

    /// Each run with those of the next size that is far enough to tell.
    fn steps(&self) -> impl Iterator<Item = (usize, usize)> {
        let runs = &self.0;
        (0..runs.len()).flat_map(move |from| {
            let least = APART * runs[from].threads;
            let next = runs.iter().find(|it| it.threads >= least);
            let is_next = move |&to: &usize| next.is_some_and(|it| it.threads == runs[to].threads);
            (0..runs.len()).filter(is_next).map(move |to| (from, to))
        })
    }

    /// What all runs agree on. `is_exact` says that an amount cannot grow unless the work does.
    fn fit(&self, amounts: &[&Amount], [strong, weak]: &[Range<f64>; 2], is_exact: bool) -> Fit {
        let runs = &self.0;
        let pair = |(from, to): (usize, usize)| {
            let (before, after) = (amounts[from], amounts[to]);
            let exponent = |ratio| exponent(ratio, runs[from], runs[to]);
            let growth = after.total / before.total;
            let keeps_its_total = |&(name, share): &(&String, &f64)| {
                let now = after.shares.get(name);
                now.is_some_and(|now| strong.contains(&exponent(growth * now / share)))
            };
            let fixed = before.shares.iter().filter(keeps_its_total);
            match (exponent(growth), fixed.map(|it| it.1).sum::<f64>()) {
                // What every rank repeats makes the total grow, but not the other regions.
                (e, fixed) if strong.contains(&e) || fixed >= FIXED => Fit::Strong,
                (e, fixed) if weak.contains(&e) && fixed <= GROWN => Fit::Weak,
                (e, _) if (strong.end..weak.end).contains(&e) => Fit::Unclear,
                _ => Fit::Neither,
            }
        };
        let is_another_problem = |(a, b): (usize, usize)| {
            let ratio = amounts[b].total / amounts[a].total;
            runs[a].layout == runs[b].layout && ratio.ln().abs() > APART.ln()
        };
        let mut all_pairs = (0..runs.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        if all_pairs.any(is_another_problem) {
            return Fit::Neither;
        }
        let least = (APART * runs[0].threads).min(runs[runs.len() - 1].threads);
        let far = (0..runs.len()).filter(|&to| runs[to].threads >= least);
        let mut fits = vec_of(far.map(|to| pair((0, to))));
        if is_exact || fits.contains(&Fit::Unclear) {
            fits.extend(self.steps().map(pair).filter(|&fit| fit != Fit::Unclear));
        }
        let has = |fit| fits.contains(&fit);
        match (has(Fit::Strong), has(Fit::Weak)) {
            _ if has(Fit::Neither) => Fit::Neither,
            (true, true) => Fit::Neither,
            (true, false) => Fit::Strong,
            // A fixed problem that stops gaining also ends in steps of equal time.
            (false, true) if !has(Fit::Unclear) => Fit::Weak,
            (false, _) => Fit::Unclear,
        }
    }

    /// Whether a process sends clearly less at every step. Equal messages say nothing, as the halo
    /// of a slab is the same for any thickness.
    fn send_less(&self) -> bool {
        let falls = |(from, to): (usize, usize)| {
            let (from, to) = (self.0[from], self.0[to]);
            let before = from.bytes.filter(|&bytes| bytes > 0.0)?;
            let growth = Some(to.processes / from.processes).filter(|&it| it > 1.0)?;
            let is_less = |bytes: f64| bytes > 0.0 && bytes / before < growth.powf(-0.25);
            Some(to.bytes.is_some_and(is_less))
        };
        let steps = vec_of(self.steps().filter_map(falls));
        !steps.is_empty() && !steps.contains(&false)
    }

    fn conclusion(&self, fit: Fit, what: &str, amounts: &[&Amount]) -> (Scaling, String) {
        let (first, last) = (self.0[0], self.0[self.0.len() - 1]);
        let growth = amounts[amounts.len() - 1].total / amounts[0].total;
        let threads = last.threads / first.threads;
        let span = format!("from {} to {}", first.layout, last.layout);
        let (in_all, each) = (change(growth), change(growth / threads));
        let why = match fit {
            Fit::Strong if exponent(growth, first, last) >= NEAR => format!(
                "the threads share out most of the {what} of {}, though the total grows \
                 ({in_all} to {})",
                first.layout, last.layout
            ),
            Fit::Strong => format!("the threads share out the {what} ({in_all} in all {span})"),
            Fit::Weak => {
                let why = format!("a thread keeps its {what} ({each} {span})");
                return (Scaling::Weak, why);
            }
            Fit::Unclear | Fit::Neither => {
                let each = self.0.iter().zip(amounts).skip(1).map(|(run, amount)| {
                    format!("{:.2} on {}", amount.total / amounts[0].total, run.label)
                });
                let each = crate::words::list(&vec_of(each));
                let why = format!(
                    "the {what} of all threads, as a multiple of {}'s, {} {each}",
                    first.label,
                    if what.ends_with('s') { "are" } else { "is" }
                );
                return (Scaling::Unknown, why);
            }
        };
        (Scaling::Strong, why)
    }
}

fn exponent(ratio: f64, from: &Work, to: &Work) -> f64 {
    ratio.ln() / (to.threads / from.threads).ln()
}

/// A ratio as a signed percentage.
fn change(ratio: f64) -> String {
    let sign = if ratio < 1.0 { '-' } else { '+' };
    format!("{sign}{}", percent((ratio - 1.0).abs()))
}
