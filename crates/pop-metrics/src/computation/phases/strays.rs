//! Moves a burst that DBSCAN left as noise into the cluster of the bursts that run the same code.
//!
//! One rank's burst may be a fifth slower than those of the other ranks and so lie outside their cluster.
//! Without it, the phase would seem to have less work than it has, and to scale better.

use rustc_hash::FxHashMap;

use super::dbscan::Point;
use super::labels::{Label, Labels, NOISE, SHORT};
use super::space::Space;

/// A place belongs to a cluster that has this share of its clustered bursts.
const OWNS: f64 = 0.8;
/// The largest distance from the mean of those bursts.
const NEAR: f32 = 0.25;

/// A burst of noise joins the cluster that its place belongs to, if it lies near.
pub(super) fn take_in(space: &Space, labels: &mut Labels) {
    let threads = &space.bursts.threads;
    // The number of bursts and the sums of their coordinates, and for each place the first.
    let mut sums: FxHashMap<(u32, Label), [f64; 3]> = FxHashMap::default();
    let mut clustered = vec![0.0; space.places.len()];
    for (thread, own) in threads.iter().zip(&labels.of) {
        for (burst, &label) in own.iter().enumerate().filter(|&(_, &label)| label < SHORT) {
            let (place, [x, y]) = (
                space.place(thread, burst),
                space.point(thread, burst).unwrap_or_default(),
            );
            let sum = sums.entry((place, label)).or_default();
            *sum = [sum[0] + 1.0, sum[1] + f64::from(x), sum[2] + f64::from(y)];
            clustered[place as usize] += 1.0;
        }
    }
    let mut owners: Vec<Option<(Label, Point)>> = vec![None; clustered.len()];
    for ((place, label), [count, x, y]) in sums {
        if count >= OWNS * clustered[place as usize] {
            owners[place as usize] = Some((label, [x, y].map(|sum| (sum / count) as f32)));
        }
    }
    for (thread, own) in threads.iter().zip(&mut labels.of) {
        for (burst, label) in own
            .iter_mut()
            .enumerate()
            .filter(|(_, label)| **label == NOISE)
        {
            if let Some((owner, mean)) = owners[space.place(thread, burst) as usize]
                && let Some([x, y]) = space.point(thread, burst)
                && (x - mean[0]).hypot(y - mean[1]) < NEAR
            {
                *label = owner;
            }
        }
    }
}
