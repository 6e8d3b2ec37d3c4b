//! Chooses DBSCAN's parameters, and gives each burst its cluster.

use compile_once::{distinct, parallel};
use pop_trace::observe::ThreadStretches;
use rustc_hash::FxHashMap;

use super::dbscan::{Grid, Mass, Point, k_distances, ranking};
use super::space::Space;
use super::strays::Owners;
use super::{Features, PhaseOptions, imbalance};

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

/// By place and cluster: the sums of the bursts' coordinates, and their number.
pub(super) type Centres = FxHashMap<(u32, Label), [f64; 3]>;

pub(super) fn add(sum: &mut [f64; 3], more: [f64; 3]) {
    *sum = [sum[0] + more[0], sum[1] + more[1], sum[2] + more[2]];
}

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
        space.placed().for_each(|burst| {
            whole += Mass {
                points: 1,
                ticks: burst.length as f64,
            }
        });
        let mut sample = Vec::new();
        space.placed().enumerate().for_each(|(position, burst)| {
            if is_sampled(position as u64, SAMPLE, whole.points) {
                sample.extend(space.point(&burst));
            }
        });
        // Each place has a line of its own, and must be able to fill a neighbourhood by itself.
        let lines = match space.features {
            Features::Counters => 1,
            Features::Duration => distinct(sample.iter().map(|point| point[1].to_bits())).len(),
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
        let label_thread = |thread| {
            let (mut centres, mut labels) = (Centres::default(), Vec::new());
            labels.reserve_exact(ThreadStretches::count(thread));
            space.of(thread).for_each(|burst| {
                let point = space.point(&burst);
                labels.push(match point.zip(point.and_then(|it| grid.cluster_of(it))) {
                    Some(([x, y], cluster)) if cluster < MOST_CLUSTERS => {
                        let key = (space.place(&burst), cluster as Label);
                        add(centres.entry(key).or_default(), [x.into(), y.into(), 1.0]);
                        key.1
                    }
                    _ if burst.length < space.least_ticks => SHORT,
                    _ => NOISE,
                });
            });
            (labels, centres)
        };
        let (of, by_thread): (_, Vec<_>) = parallel::map(&space.bursts.threads, label_thread)
            .into_iter()
            .unzip();
        let mut labels = Self {
            of,
            clusters: grid.clusters.len().min(MOST_CLUSTERS),
            radius: grid.radius,
            min_points: dense.points,
        };
        if options.epsilon.is_none() {
            let phases = imbalance::rejoin(space, &labels, &by_thread);
            let mut centres = Centres::default();
            for ((place, label), sum) in by_thread.into_iter().flatten() {
                let key = (place, phases[usize::from(label)]);
                add(centres.entry(key).or_default(), sum);
            }
            labels.reassign(space, &phases, &Owners::new(space, centres));
        }
        labels
    }

    /// Gives each burst the phase of its cluster or the owner of its place. Then orders the
    /// clusters by their time again, and drops the empty ones.
    fn reassign(&mut self, space: &Space, phases: &[Label], owners: &Owners) {
        let mut times = vec![0.0; self.clusters];
        for (thread, own) in space.bursts.threads.iter().zip(&mut self.of) {
            for (burst, label) in space.of(thread).zip(own) {
                *label = match *label {
                    SHORT => continue,
                    NOISE => owners.of(space, &burst).unwrap_or(NOISE),
                    cluster => phases[usize::from(cluster)],
                };
                if let Some(time) = times.get_mut(usize::from(*label)) {
                    *time += burst.length as f64;
                }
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
    let typical = distances.get(distances.len() * 3 / 4).unwrap_or(&0.0);
    let radius = (2.0 * typical).clamp(RADII.0, RADII.1);
    let mut grid = Grid::new(space.points(), radius, dense);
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
        let large = narrow.cluster_of(point).filter(is_large);
        wide.cluster_of(point).zip(large)
    };
    let pairs = distinct(sample.iter().filter_map(pair));
    pairs.windows(2).any(|two| two[0].0 == two[1].0)
}
