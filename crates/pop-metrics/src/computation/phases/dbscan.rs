//! DBSCAN in two dimensions, in linear time.
//!
//! Bursts of one phase lie so close together that a search tree would return most of them as
//! neighbours of each. So points are counted in square cells of a quarter of the radius, and a cell
//! stands for its points. That changes a distance by at most 0.36 radii.

use compile_once::{Order, descending, vec_of};
use rustc_hash::FxHashMap;

/// Cells in one radius.
const REACH: i32 = 4;

pub(super) type Point = [f32; 2];
/// A pair is hashed far faster than an array.
type Cell = (i32, i32);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mass {
    pub points: u64,
    pub ticks: f64,
}

impl std::ops::AddAssign for Mass {
    fn add_assign(&mut self, other: Self) {
        self.points += other.points;
        self.ticks += other.ticks;
    }
}

/// Clustered cells. Clusters are numbered from 0, the one with the most time first.
#[derive(Debug)]
pub(super) struct Grid {
    pub radius: f64,
    cells: FxHashMap<Cell, u32>,
    pub clusters: Vec<Mass>,
}

#[inline(always)]
fn cell_of([x, y]: Point, radius: f64) -> Cell {
    let index = |x: f32| {
        // Without SSE4, `floor` is a call.
        let exact = (f64::from(x) * f64::from(REACH) / radius).clamp(-2e9, 2e9);
        exact as i32 - i32::from(exact < f64::from(exact as i32))
    };
    (index(x), index(y))
}

impl Grid {
    /// A point is dense if its neighbours reach the points or the ticks of `dense`.
    pub fn new(points: impl Iterator<Item = (Point, u64)>, radius: f64, dense: Mass) -> Self {
        let mut masses: FxHashMap<Cell, Mass> = FxHashMap::default();
        points.for_each(|(point, ticks)| {
            *masses.entry(cell_of(point, radius)).or_default() += Mass {
                points: 1,
                ticks: ticks as f64,
            };
        });
        let mut offsets = vec_of(
            (-REACH..=REACH)
                .flat_map(|x| (-REACH..=REACH).map(move |y| (x, y)))
                .filter(|(x, y)| x * x + y * y <= REACH * REACH),
        );
        offsets.order_by_key(|(x, y)| x * x + y * y);
        let around = |(x, y): Cell| offsets.iter().map(move |(dx, dy)| (x + dx, y + dy));

        let mut order: Vec<_> = masses.keys().copied().collect();
        order.sort_unstable();
        let is_core = |cell: &Cell| {
            let mut near = Mass::default();
            around(*cell)
                .filter_map(|cell| masses.get(&cell))
                .any(|&mass| {
                    near += mass;
                    near.points >= dense.points || near.ticks >= dense.ticks
                })
        };
        let cores = order.iter().copied().filter(is_core);
        let mut cores: FxHashMap<_, Option<u32>> = cores.map(|cell| (cell, None)).collect();
        let mut count = 0;
        for &seed in &order {
            let (mut pending, mut is_new) = (vec![seed], false);
            while let Some(cell) = pending.pop() {
                if let Some(label @ None) = cores.get_mut(&cell) {
                    (*label, is_new) = (Some(count), true);
                    pending.extend(around(cell));
                }
            }
            count += u32::from(is_new);
        }
        let (mut cells, mut clusters) =
            (FxHashMap::default(), vec![Mass::default(); count as usize]);
        for &cell in &order {
            if let Some(label) = around(cell).find_map(|near| *cores.get(&near)?) {
                cells.insert(cell, label);
                clusters[label as usize] += masses[&cell];
            }
        }
        let numbers = ranking(&vec_of(clusters.iter().map(|mass| mass.ticks)));
        cells
            .values_mut()
            .for_each(|label| *label = numbers[*label as usize] as u32);
        Self {
            radius,
            cells,
            clusters: descending(clusters, |mass| mass.ticks),
        }
    }

    pub fn cluster_of(&self, point: Point) -> Option<usize> {
        self.cells
            .get(&cell_of(point, self.radius))
            .map(|&label| label as usize)
    }
}

/// Each value's position if the largest came first.
pub(super) fn ranking(values: &[f64]) -> Vec<usize> {
    let order = descending(0..values.len(), |&at| values[at]);
    let mut positions = vec![0; values.len()];
    (order.into_iter().enumerate()).for_each(|(position, index)| positions[index] = position);
    positions
}

/// Each point's distance to its `k`-th nearest, counting itself, in ascending order.
pub(super) fn k_distances(points: &[Point], k: usize) -> Vec<f64> {
    let k = k.clamp(1, points.len().max(1));
    let distance = |a: &Point| {
        let squared = |b: &Point| (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]);
        let mut nearest = vec![f32::INFINITY; k];
        for squared in points.iter().map(squared) {
            if squared < nearest[k - 1] {
                nearest.pop();
                nearest.insert(nearest.partition_point(|&near| near <= squared), squared);
            }
        }
        f64::from(nearest[k - 1]).sqrt()
    };
    let mut distances = vec_of(points.iter().map(distance));
    distances.sort_by(f64::total_cmp);
    distances
}

#[cfg(test)]
mod tests {
    use super::*;

    const THREE: Mass = Mass {
        points: 3,
        ticks: 100.0,
    };

    #[test]
    fn a_chain_is_one_cluster_with_a_border_and_noise() {
        // With radius 1, the points from 0.75 to 2.25 have three neighbours, themselves included.
        let xs = [0.0, 0.75, 1.5, 2.25, 3.0, 4.5];
        let grid = Grid::new(xs.iter().map(|&x| ([x, 0.0], 1)), 1.0, THREE);
        let labels = xs.map(|x| grid.cluster_of([x, 0.0]));
        assert_eq!(labels, [Some(0), Some(0), Some(0), Some(0), Some(0), None]);
    }

    #[test]
    fn one_long_burst_is_dense_and_comes_first() {
        let points = [
            ([0.0, 0.0], 1),
            ([0.0, 0.0], 1),
            ([0.0, 0.0], 1),
            ([9.0, 9.0], 100),
        ];
        let grid = Grid::new(points.into_iter(), 1.0, THREE);
        assert_eq!(
            [[9.0; 2], [0.0; 2]].map(|at| grid.cluster_of(at)),
            [Some(0), Some(1)]
        );
    }
}
