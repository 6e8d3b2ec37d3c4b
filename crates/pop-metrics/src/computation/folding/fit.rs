//! Fits rising lines with common corners to several clouds of points, from (0, 0) to (1, 1).
//!
//! Corners lie on a grid. With the running sums of the points' moments at each step of it, a
//! least-squares fit costs the same however many points there are, so all places can be tried.

use compile_once::vec_of;

/// The steps of the grid.
pub(super) const STEPS: usize = 500;
/// The shortest segment, in steps, and the fewest points in one.
const SHORTEST: usize = 10;
const FEWEST: f64 = 5.0;
/// A corner must lower the squared error by this many variances, which chance does not.
const SIGNIFICANT: f64 = 25.0;
/// And it must move the curve by this share of the whole count, in the root mean square.
const VISIBLE: f64 = 0.002;
/// Keeps points without any scatter from weighing infinitely.
const LEAST_VARIANCE: f64 = 1e-7;

/// With u falling and v rising from 0 to 1 along a segment: the sums of uu, uv, vv, uy, vy, yy.
type Products = [f64; 6];

/// The sums of 1, x, x², y, xy and y² over the points before each step.
pub(super) struct Cloud(Vec<[f64; 6]>);

impl Cloud {
    pub fn new(points: impl Iterator<Item = (f64, f64)>) -> Self {
        let mut sums = vec![[0.0; 6]; STEPS + 1];
        let add = |sum: &mut [f64; 6], terms: [f64; 6]| {
            *sum = std::array::from_fn(|at| sum[at] + terms[at])
        };
        for (x, y) in points {
            let step = ((x * STEPS as f64) as usize).min(STEPS - 1);
            add(&mut sums[step + 1], [1.0, x, x * x, y, x * y, y * y]);
        }
        for step in 1..=STEPS {
            let before = sums[step - 1];
            add(&mut sums[step], before);
        }
        Self(sums)
    }

    fn points(&self, from: usize, to: usize) -> f64 {
        self.0[to][0] - self.0[from][0]
    }

    fn products(&self, from: usize, to: usize) -> Products {
        let [n, x, xx, y, xy, yy] = std::array::from_fn(|at| self.0[to][at] - self.0[from][at]);
        let [start, width] = [from, to - from].map(|steps| steps as f64 / STEPS as f64);
        let v = (x - start * n) / width;
        let vv = (xx - 2.0 * start * x + start * start * n) / (width * width);
        let vy = (xy - start * y) / width;
        [n - 2.0 * v + vv, v - vv, vv, y - vy, vy, yy]
    }

    fn segments(&self, corners: &[usize]) -> Vec<Products> {
        vec_of(corners.windows(2).map(|two| self.products(two[0], two[1])))
    }

    /// The least squared error with these corners, which start with 0 and end with [`STEPS`].
    fn error(&self, corners: &[usize]) -> f64 {
        let segments = self.segments(corners);
        errors(&segments, &heights(corners, &segments)).sum()
    }

    /// The heights at `corners`, and the squared error.
    ///
    /// Points scatter most where a count rises fast. So each segment is weighted by its own
    /// scatter, or a steep one would bend its flat neighbour.
    pub fn fit(&self, corners: &[usize]) -> (Vec<f64>, f64) {
        const ROUNDS: usize = 3;
        let segments = self.segments(corners);
        let mut fitted = heights(corners, &segments);
        for _ in 0..ROUNDS {
            let weigh = |((sums, error), ends): ((&Products, f64), &[usize])| {
                let variance = error / self.points(ends[0], ends[1]).max(1.0);
                sums.map(|sum| sum / (variance + LEAST_VARIANCE))
            };
            let with_errors = segments.iter().zip(errors(&segments, &fitted));
            let weighted = vec_of(with_errors.zip(corners.windows(2)).map(weigh));
            fitted = heights(corners, &weighted);
        }
        let error = errors(&segments, &fitted).sum();
        (fitted, error)
    }
}

fn heights(corners: &[usize], segments: &[Products]) -> Vec<f64> {
    // The normal equations are tridiagonal: height[i] = offset - factor * height[i + 1].
    let mut rows = vec![(0.0, 0.0)];
    for (corner, two) in corners[1..].iter().zip(segments.windows(2)) {
        let (left, right, (offset, factor)) = (two[0], two[1], rows[rows.len() - 1]);
        // A slight pull to the diagonal settles a corner that has no points near it.
        let (pull, diagonal) = (1e-6, *corner as f64 / STEPS as f64);
        let pivot = left[2] + right[0] + pull - left[1] * factor;
        rows.push((
            (left[4] + right[3] + pull * diagonal - left[1] * offset) / pivot,
            right[1] / pivot,
        ));
    }
    let mut heights = vec![1.0; corners.len()];
    for (at, (offset, factor)) in rows.into_iter().enumerate().rev() {
        heights[at] = offset - factor * heights[at + 1];
    }
    make_rising(&mut heights);
    heights
}

/// The squared error of each segment.
fn errors(segments: &[Products], heights: &[f64]) -> impl Iterator<Item = f64> {
    let with_ends = segments.iter().zip(heights.windows(2));
    with_ends.map(|(&[uu, uv, vv, uy, vy, yy], two)| {
        let (a, b) = (two[0], two[1]);
        (yy - 2.0 * (a * uy + b * vy) + a * a * uu + 2.0 * a * b * uv + b * b * vv).max(0.0)
    })
}

/// Replaces each falling run by its mean, as a count cannot go down.
fn make_rising(heights: &mut [f64]) {
    let last = heights.len() - 1;
    for end in 2..last {
        let (mut start, mut mean) = (end, heights[end]);
        while start > 1 && heights[start - 1] > mean {
            start -= 1;
            mean += (heights[start] - mean) / (end + 1 - start) as f64;
        }
        heights[start..=end].fill(mean);
    }
    heights.iter_mut().for_each(|it| *it = it.clamp(0.0, 1.0));
}

/// The corners, with 0 and [`STEPS`], of the fewest segments that more would not clearly improve.
pub(super) fn find_corners(clouds: &[&Cloud], most_segments: usize) -> Vec<usize> {
    let mut candidates = vec![vec![0, STEPS]];
    while candidates.len() < most_segments
        && let Some((_, mut corners)) = with_best_corner(clouds, &candidates[candidates.len() - 1])
    {
        refine(clouds, &mut corners);
        candidates.push(corners);
    }
    let improves = |few: &[usize], many: &[usize]| {
        clouds.iter().any(|cloud| {
            let (points, after) = (cloud.points(0, STEPS), cloud.error(many));
            let gain = (cloud.error(few) - after) / (many.len() - few.len()) as f64;
            gain > SIGNIFICANT * after / (points - 2.0 * many.len() as f64).max(1.0)
                && gain > VISIBLE * VISIBLE * points
        })
    };
    let suffices = |&at: &usize| {
        let (few, later) = (&candidates[at], &candidates[at + 1..]);
        !later.iter().any(|many| improves(few, many))
    };
    let chosen = (0..candidates.len()).find(suffices).unwrap_or(0);
    candidates.swap_remove(chosen)
}

/// The negative log-likelihood, with each cloud's own noise, so that a noisy counter weighs less.
fn misfit(clouds: &[&Cloud], corners: &[usize]) -> f64 {
    let of = |cloud: &&Cloud| {
        let points = cloud.points(0, STEPS);
        points * (cloud.error(corners) / points + LEAST_VARIANCE).ln()
    };
    clouds.iter().map(of).sum()
}

fn with_best_corner(clouds: &[&Cloud], corners: &[usize]) -> Option<(f64, Vec<usize>)> {
    let is_filled = |from, to| clouds.iter().any(|cloud| cloud.points(from, to) >= FEWEST);
    let mut best: Option<(f64, Vec<usize>)> = None;
    for (at, two) in corners.windows(2).enumerate() {
        let mut tried = corners.to_vec();
        tried.insert(at + 1, 0);
        for corner in two[0] + SHORTEST..=two[1].saturating_sub(SHORTEST) {
            if is_filled(two[0], corner) && is_filled(corner, two[1]) {
                tried[at + 1] = corner;
                let misfit = misfit(clouds, &tried);
                if best.as_ref().is_none_or(|best| misfit < best.0) {
                    best = Some((misfit, tried.clone()));
                }
            }
        }
    }
    best
}

/// Moves each corner to its best place, until none moves.
fn refine(clouds: &[&Cloud], corners: &mut Vec<usize>) {
    const ROUNDS: usize = 8;
    for _ in 0..ROUNDS {
        let before = corners.clone();
        for at in 1..corners.len() - 1 {
            let others = [&corners[..at], &corners[at + 1..]].concat();
            if let Some((_, better)) = with_best_corner(clouds, &others) {
                *corners = better;
            }
        }
        if *corners == before {
            break;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cloud(curve: impl Fn(f64) -> f64) -> Cloud {
        Cloud::new(
            (1..400)
                .map(|step| f64::from(step) / 400.0)
                .map(|x| (x, curve(x))),
        )
    }

    #[test]
    fn exact_points_give_their_corner() {
        // Slope 2 up to x = 0.3, where y = 0.6; then 0.4 / 0.7.
        let cloud = cloud(|x| f64::min(2.0 * x, 0.6 + (x - 0.3) * 0.4 / 0.7));
        let corners = find_corners(&[&cloud], 4);
        assert_eq!(corners, [0, 150, STEPS]);
        assert!((cloud.fit(&corners).0[1] - 0.6).abs() < 1e-6);
    }

    #[test]
    fn a_dip_in_the_points_is_no_dip_in_the_curve() {
        let heights = cloud(|x| x + 0.4 * (6.3 * x).sin())
            .fit(&[0, 125, 250, 375, STEPS])
            .0;
        assert!(
            heights.is_sorted() && heights[0] == 0.0 && heights[4] == 1.0,
            "{heights:?}"
        );
    }
}
