//! Rejoins the clusters into which imbalance splits a phase.
//!
//! ```text
//! rank 0   1 2 1 2 1 2        3 stands wherever rank 0 has 1, between the same calls,
//! rank 1   3 2 3 2 3 2        and has the IPC or the instructions of 1: they are one phase
//! ```

use compile_once::vec_of;
use rustc_hash::FxHashMap;

use super::Features;
use super::labels::{Centres, Label, Labels, SHORT, add};
use super::sets::Sets;
use super::space::Space;

/// The share of its bursts in which a cluster must stand in for the other.
const AGREEMENT: f64 = 0.7;
/// Logarithms that differ by less are alike.
const ALIKE: f64 = 0.07;

/// The cluster that each joins. `centres` are by thread.
pub(super) fn rejoin(space: &Space, labels: &Labels, centres: &[Centres]) -> Vec<Label> {
    let mut sums = vec![[0.0f64; 3]; labels.clusters];
    let mut pairs = Vec::new();
    let mut previous = Visits::default();
    for ((thread, own), centres) in space.bursts.threads.iter().zip(&labels.of).zip(centres) {
        let mut visits = Visits::default();
        for (burst, &label) in thread.iter().zip(own) {
            let place = space.places[burst.site as usize];
            visits.by_place.entry(place).or_default().push(label);
        }
        for (&(_, label), &sum) in centres {
            *visits.counts.entry(label).or_default() += sum[2];
            add(&mut sums[usize::from(label)], sum);
        }
        pairs.extend(previous.stand_ins(&visits));
        previous = visits;
    }
    let mut sets = Sets::new(labels.clusters);
    for [a, b] in pairs.into_iter().map(|pair| pair.map(usize::from)) {
        let is_alike =
            |axis: usize| (sums[a][axis] / sums[a][2] - sums[b][axis] / sums[b][2]).abs() < ALIKE;
        if space.features == Features::Duration || is_alike(0) || is_alike(1) {
            sets.join(a, b);
        }
    }
    vec_of((0..labels.clusters).map(|cluster| sets.find(cluster) as Label))
}

/// One thread's clusters.
#[derive(Default)]
struct Visits {
    by_place: FxHashMap<u32, Vec<Label>>,
    counts: FxHashMap<Label, f64>,
}

impl Visits {
    /// The pairs of which this thread has the first and `other` the second, at the same visits.
    fn stand_ins(&self, other: &Self) -> Vec<[Label; 2]> {
        let mut met: FxHashMap<[Label; 2], f64> = FxHashMap::default();
        for (place, own) in &self.by_place {
            let theirs = other.by_place.get(place).into_iter().flatten();
            let differ = |&(&a, &b): &(&Label, &Label)| a != b && a.max(b) < SHORT;
            for (&a, &b) in own.iter().zip(theirs).filter(differ) {
                *met.entry([a, b]).or_default() += 1.0;
            }
        }
        let count = |visits: &Self, label| visits.counts.get(&label).copied().unwrap_or(0.0);
        let stands_in = |&([a, b], times): &([Label; 2], f64)| {
            let all = count(self, a).max(count(other, b)) + count(self, b) + count(other, a);
            times >= AGREEMENT * all
        };
        vec_of(met.into_iter().filter(stands_in).map(|it| it.0))
    }
}
