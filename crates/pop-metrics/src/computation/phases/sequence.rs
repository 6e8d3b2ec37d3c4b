//! The order of the clusters on the master threads: how alike the ranks are, and what repeats.

use std::ops::Range;

use compile_once::{Order, SortedMap, parallel, vec_of};
use serde::Serialize;

use super::Cluster;
use super::labels::{Label, SHORT};
use super::space::Space;

/// How many bursts two ranks may skip together to get back in step.
const LOOK_AHEAD: usize = 32;
/// The longest period, in bursts, and the length of the stretch in which it is looked for.
const LONGEST_PERIOD: usize = 1024;
const SEARCHED: usize = 4 * LONGEST_PERIOD;
const FEWEST_ITERATIONS: usize = 3;
/// A cluster is large if it has this share of the time of the largest that recurs.
const LARGE: f64 = 0.04;

/// The loop of a program.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Period {
    /// The median length of one iteration, in seconds, runtime calls included.
    pub time: f64,
    /// How many there are.
    pub iterations: u64,
    /// The clusters of one iteration, in order.
    pub pattern: Vec<usize>,
}

/// One master's clustered bursts, and its position among the threads.
pub(super) struct Sequence(Vec<Label>, usize);

impl Sequence {
    /// Of each rank.
    pub fn of_masters(space: &Space, labels: &[Vec<Label>]) -> Vec<Self> {
        let masters = (0..labels.len()).filter(|&it| space.bursts.threads[it].thread == 0);
        let clustered = |it: usize| labels[it].iter().copied().filter(|&label| label < SHORT);
        vec_of(masters.map(|it| Self(vec_of(clustered(it)), it)))
    }

    /// The position of the one of median length.
    fn typical(all: &[Self]) -> Option<usize> {
        let mut order: Vec<usize> = (0..all.len()).collect();
        order.order_by_key(|&rank| all[rank].0.len());
        order.get(all.len() / 2).copied()
    }
}

/// The share of the clustered time that has a partner when each rank is aligned with a typical one.
pub(super) fn alignment_score(all: &[Sequence], clusters: &[Cluster]) -> Option<f64> {
    let typical = Sequence::typical(all)?;
    let lengths = vec_of(
        clusters
            .iter()
            .map(|it| it.part.time / it.part.bursts as f64),
    );
    let weight = |label: Label| lengths[usize::from(label)];
    let total = |sequence: &Sequence| sequence.0.iter().copied().map(weight).sum::<f64>();
    let others = all.iter().enumerate().filter(|it| it.0 != typical);
    let align = |(_, other): (usize, &Sequence)| {
        let paired = matched(&all[typical].0, &other.0, weight);
        (2.0 * paired, total(other))
    };
    let (own, aligned) = (total(&all[typical]), parallel::map(others, align));
    let (matched, whole) = aligned
        .iter()
        .fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1 + own));
    (whole > 0.0).then(|| f64::min(matched / whole, 1.0))
}

/// The weight of the bursts that pair up, skipping as few as possible at each difference.
fn matched(mut a: &[Label], mut b: &[Label], weight: impl Fn(Label) -> f64) -> f64 {
    let mut sum = 0.0;
    while let (Some(&first), Some(&other)) = (a.first(), b.first()) {
        let (mut skip_a, mut skip_b) = (1, 1);
        if first == other {
            sum += weight(first);
        } else {
            let agree =
                |&(i, j): &(usize, usize)| a.get(i).is_some_and(|label| b.get(j) == Some(label));
            let mut skips =
                (1..=LOOK_AHEAD).map(|both| (0..=both).map(move |i| (i, both - i)).filter(agree));
            // In a loop several skips agree; the right one leaves the most equal lengths.
            let imbalance = |&(i, j): &(usize, usize)| (a.len() - i).abs_diff(b.len() - j);
            (skip_a, skip_b) = skips
                .find_map(|skips| skips.min_by_key(imbalance))
                .unwrap_or((1, 1));
        }
        (a, b) = (&a[skip_a..], &b[skip_b..]);
    }
    sum
}

/// The loop of the clusters that matter, on a typical rank.
///
/// Small clusters come and go with the filter and the noise, and a start-up does not repeat. So
/// only large clusters that recur are looked at, and if they show no loop, only the largest.
pub(super) fn period(
    all: &[Sequence],
    clusters: &[Cluster],
    space: &Space,
    of: &[Vec<Label>],
) -> Option<Period> {
    let Sequence(labels, thread) = &all[Sequence::typical(all)?];
    let bursts = space.bursts.threads[*thread].iter().zip(&of[*thread]);
    let begins = vec_of(bursts.filter(|it| *it.1 < SHORT).map(|it| it.0.begin));
    let mut counts = vec![0; clusters.len()];
    labels.iter().for_each(|&it| counts[usize::from(it)] += 1);
    let largest = counts.iter().position(|&it| it >= FEWEST_ITERATIONS)?;
    let is_large = |cluster: usize| {
        counts[cluster] >= FEWEST_ITERATIONS
            && clusters[cluster].part.share >= LARGE * clusters[largest].part.share
    };
    let among = |is_chosen: &dyn Fn(usize) -> bool| {
        let chosen = vec_of((0..labels.len()).filter(|&at| is_chosen(labels[at].into())));
        let length = shortest_period(&vec_of(chosen.iter().map(|&at| labels[at])))?;
        Some((chosen, length))
    };
    let (chosen, length) = among(&is_large).or_else(|| among(&|cluster| cluster == largest))?;

    let turns = chosen.iter().zip(&chosen[length..]).map(|(&a, &b)| a..b);
    let turns = turns.filter(|turn| labels[turn.start] == labels[turn.end]);
    let ticks = |turn: Range<usize>| begins[turn.end].saturating_sub(begins[turn.start]);
    let mut times = vec_of(turns.clone().map(ticks));
    let looping = &labels[turns.clone().next()?.start..=turns.clone().next_back()?.end];
    let half = times.len() / 2;
    let mut patterns: SortedMap<&[Label], usize> = SortedMap::new();
    let from_largest = turns.filter(|turn| usize::from(labels[turn.start]) == largest);
    for turn in from_largest.take(SEARCHED) {
        *patterns.entry(&labels[turn]).or_default() += 1;
    }
    let (pattern, _) = patterns.into_iter().rev().max_by_key(|it| it.1)?;
    let marks =
        |labels: &[Label]| labels.iter().filter(|&&label| label == pattern[0]).count() as f64;
    Some(Period {
        time: space.seconds(*times.select_nth_unstable(half).1 as f64),
        iterations: (marks(looping) / marks(pattern)).round() as u64,
        pattern: vec_of(pattern.iter().map(|&it| usize::from(it) + 1)),
    })
}

/// The shortest shift at which a sequence agrees with itself nearly best, and far above chance.
fn shortest_period(labels: &[Label]) -> Option<usize> {
    let middle = &labels[labels.len().saturating_sub(SEARCHED) / 2..];
    let middle = &middle[..middle.len().min(SEARCHED)];
    let mut frequencies: SortedMap<Label, f64> = SortedMap::new();
    (middle.iter())
        .for_each(|&label| *frequencies.entry(label).or_default() += 1.0 / middle.len() as f64);
    let by_chance: f64 = frequencies.values().map(|share| share * share).sum();
    let agreement = |shift: usize| {
        let pairs = middle.iter().zip(&middle[shift..]);
        let same = pairs.filter(|(a, b)| a == b).count();
        match frequencies.len() {
            1 => 1.0,
            _ => (same as f64 / (middle.len() - shift) as f64 - by_chance) / (1.0 - by_chance),
        }
    };
    let shifts = 1..=LONGEST_PERIOD.min(middle.len() / FEWEST_ITERATIONS);
    let agreements = vec_of(shifts.map(agreement));
    let best = agreements.iter().copied().reduce(f64::max)?;
    let position = agreements.iter().position(|&it| it >= 0.97 * best)?;
    (best >= 0.5).then_some(position + 1)
}
