//! Moves a burst that DBSCAN left as noise into the cluster of the bursts that run the same code.
//!
//! One rank's burst may be a fifth slower than those of the other ranks and so lie outside their cluster.
//! Without it, the phase would seem to have less work than it has, and to scale better.

use super::dbscan::Point;
use super::labels::{Centres, Label};
use super::space::{Measured, Space};

/// A place belongs to a cluster that has this share of its clustered bursts.
const OWNS: f64 = 0.8;
/// The largest distance from the mean of those bursts.
const NEAR: f32 = 0.25;

/// By place: the cluster that it belongs to, and the mean of that cluster's bursts there.
pub(super) struct Owners(Vec<Option<(Label, Point)>>);

impl Owners {
    pub fn new(space: &Space, centres: Centres) -> Self {
        let mut clustered = vec![0.0; space.places.len()];
        (centres.iter()).for_each(|(&(place, _), sum)| clustered[place as usize] += sum[2]);
        let mut owners = vec![None; clustered.len()];
        for ((place, label), [x, y, count]) in centres {
            if count >= OWNS * clustered[place as usize] {
                owners[place as usize] = Some((label, [x, y].map(|sum| (sum / count) as f32)));
            }
        }
        Self(owners)
    }

    /// A burst of noise joins the cluster that its place belongs to, if it lies near.
    pub fn of(&self, space: &Space, burst: &Measured) -> Option<Label> {
        let (owner, mean) = self.0[space.place(burst) as usize]?;
        let [x, y] = space.point(burst)?;
        ((x - mean[0]).hypot(y - mean[1]) < NEAR).then_some(owner)
    }
}
