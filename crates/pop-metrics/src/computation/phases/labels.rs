//! Chooses DBSCAN's parameters, and gives each burst its cluster.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::dbscan::{Grid, Mass, Point, k_distances, ranking};
use super::space::Space;
use super::{Features, PhaseOptions, imbalance, strays};

/// The position of a cluster, or one of the two values below.
pub(super) type Label = u16;
pub(super) const NOISE: Label = Label::MAX;
pub(super) const SHORT: Label = Label::MAX - 1;
/// Smaller clusters than this many count as noise.
const MOST_CLUSTERS: usize = 1000;

/// How many bursts the radius is chosen from.
const SAMPLE: u64 = 1500;
/// Smaller differences than the first do not make a phase, and larger than the second always do.
const RADII: (f64, f64) = (0.02, 0.2);
/// A neighbourhood is dense with this share of the bursts, or with [`DENSE_TIME`] of the time.
const DENSE_BURSTS: f64 = 0.005;
const DENSE_TIME: f64 = 0.01;
/// The radius grows while the clusters hold less than this share of the time.
const ENOUGH_TIME: f64 = 0.99;
/// A wider radius must take in this share of the noise. It does so with the fringes of clusters,
/// but not with bursts that lie anywhere.
const FRINGE: f64 = 0.15;

pub(super) struct Labels {
    /// By thread, then by burst. Cluster 0 has the most time.
    pub of: Vec<Vec<Label>>,
    pub clusters: usize,
    pub radius: f64,
    pub min_points: u64,
}

/// Whether the burst at `position` is one of about `wanted` in `all`. A fixed stride would fall in
/// step with the program's loop.
pub(super) fn is_sampled(position: u64, wanted: u64, all: u64) -> bool {
    let mut mixed = (position + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed = (mixed ^ mixed >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    wanted >= all || mixed ^ mixed >> 29 < u64::MAX / all * wanted
}

impl Labels {
    pub fn find(space: &Space, options: &PhaseOptions) -> Self {
        let mut whole = Mass::default();
        space.points().for_each(|(_, ticks)| {
            whole += Mass {
                points: 1,
                ticks: ticks as f64,
            }
        });
        let sampled = (0..)
            .zip(space.points())
            .filter(|(at, _)| is_sampled(*at, SAMPLE, whole.points));
        let sample: Vec<Point> = sampled.map(|(_, (point, _))| point).collect();
        // Each place has a line of its own, and must be able to fill a neighbourhood by itself.
        let lines = match space.features {
            Features::Counters => 1,
            Features::Duration => {
                BTreeSet::from_iter(sample.iter().map(|point| point[1].to_bits())).len()
            }
        };
        let automatic = (DENSE_BURSTS * whole.points as f64 / lines.max(1) as f64).ceil() as u64;
        let dense = match options.min_points {
            Some(points) => Mass {
                points,
                ticks: f64::INFINITY,
            },
            None => Mass {
                points: automatic.max(4),
                ticks: DENSE_TIME * space.useful_ticks,
            },
        };
        let grid = match options.epsilon {
            Some(radius) => Grid::new(space.points(), radius, dense),
            None => choose_grid(space, &sample, whole, dense),
        };
        let label_thread = |thread: &pop_trace::observe::ThreadStretches| {
            let label = |burst| match space
                .point(thread, burst)
                .and_then(|it| grid.cluster_of(it))
            {
                Some(cluster) if cluster < MOST_CLUSTERS => cluster as Label,
                _ if thread.lengths[burst] < space.least_ticks => SHORT,
                _ => NOISE,
            };
            (0..thread.lengths.len()).map(label).collect()
        };
        let mut labels = Self {
            of: space.bursts.threads.par_iter().map(label_thread).collect(),
            clusters: grid.clusters.len().min(MOST_CLUSTERS),
            radius: grid.radius,
            min_points: dense.points,
        };
        if options.epsilon.is_none() {
            imbalance::rejoin(space, &mut labels);
            strays::take_in(space, &mut labels);
            labels.renumber(space);
        }
        labels
    }

    /// Orders the clusters by their time again, and drops the empty ones.
    fn renumber(&mut self, space: &Space) {
        let mut times = vec![0.0; self.clusters];
        for (thread, own) in space.bursts.threads.iter().zip(&self.of) {
            for (&label, &length) in own
                .iter()
                .zip(&thread.lengths)
                .filter(|(label, _)| **label < SHORT)
            {
                times[usize::from(label)] += length as f64;
            }
        }
        let numbers = ranking(&times);
        for label in self.of.iter_mut().flatten().filter(|label| **label < SHORT) {
            *label = numbers[usize::from(*label)] as Label;
        }
        self.clusters = times.iter().filter(|&&time| time > 0.0).count();
    }
}

/// Starts from the distances at which most bursts have enough neighbours, as DBSCAN's authors
/// advise, and widens the radius for as long as that only takes in fringes.
fn choose_grid(space: &Space, sample: &[Point], whole: Mass, dense: Mass) -> Grid {
    let k =
        (dense.points as f64 * sample.len() as f64 / whole.points.max(1) as f64).ceil() as usize;
    let distances = k_distances(sample, k.clamp(4, 100));
    let typical = distances
        .get(distances.len() * 3 / 4)
        .copied()
        .unwrap_or(0.0);
    let mut grid = Grid::new(
        space.points(),
        (2.0 * typical).clamp(RADII.0, RADII.1),
        dense,
    );
    let held = |grid: &Grid| grid.clusters.iter().map(|mass| mass.ticks).sum::<f64>();
    let noise = |grid: &Grid| {
        (whole.points - grid.clusters.iter().map(|mass| mass.points).sum::<u64>()) as f64
    };
    while held(&grid) < ENOUGH_TIME * whole.ticks && grid.radius < RADII.1 {
        let wider = Grid::new(space.points(), (grid.radius * 1.5).min(RADII.1), dense);
        if noise(&wider) > (1.0 - FRINGE) * noise(&grid)
            || joins_large_clusters(&grid, &wider, sample, whole)
        {
            break;
        }
        grid = wider;
    }
    grid
}

fn joins_large_clusters(narrow: &Grid, wide: &Grid, sample: &[Point], whole: Mass) -> bool {
    let is_large =
        |&cluster: &usize| narrow.clusters[cluster].points as f64 > 0.03 * whole.points as f64;
    let pair = |&point: &Point| {
        Some((
            wide.cluster_of(point)?,
            narrow.cluster_of(point).filter(is_large)?,
        ))
    };
    let pairs = Vec::from_iter(BTreeSet::from_iter(sample.iter().filter_map(pair)));
    pairs.windows(2).any(|two| two[0].0 == two[1].0)
}
