//! One factor against the number of threads, by least squares.
//!
//! The curves are BasicAnalysis's, with x as the threads over those of the smallest run. Each is a
//! scale times a shape that starts at 1 and falls by a `rate` from 0 to 1:
//!
//! | Curve | Shape | In BasicAnalysis's terms |
//! |---|---|---|
//! | Amdahl | 1 / (1 + rate (x - 1)) | f = 1 - rate |
//! | pipeline | x / (1 + (1 + rate) (x - 1)) | f = (1 + rate) / 2 |
//! | line | 1 - rate (x - 1) | |
//!
//! A line reaches zero, which is a run that never ends. So it bounds the range and never gives the
//! value.

use compile_once::vec_of;
use serde::Serialize;

/// What a measured efficiency is taken to stray by at least.
const NOISE: f64 = 0.005;
/// A curve that misses the runs by up to this multiple of the best one's misfit is plausible too.
const PLAUSIBLE: f64 = 2.0;
/// The power of ten of the least rate.
const LEAST_POWER: f64 = -12.0;

/// How a factor of a [`Projection`](super::Projection) is continued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Curve {
    /// The loss grows in step with the threads.
    Amdahl,
    /// The loss levels off.
    Pipeline,
    /// The factor does not fall in the series, and keeps its value in the largest run.
    Constant,
}

/// The threads over those of the smallest run, and a factor's value.
pub(super) type Point = (f64, f64);
type Shape = fn(f64, f64) -> f64;

const AMDAHL: Shape = |rate, x| 1.0 / (1.0 + rate * (x - 1.0));
const PIPELINE: Shape = |rate, x| x / (1.0 + (1.0 + rate) * (x - 1.0));
const LINE: Shape = |rate, x| (1.0 - rate * (x - 1.0)).max(0.0);

/// A value that was not measured, within its range.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    pub const ONE: Self = Self::exactly(1.0);

    pub const fn exactly(value: f64) -> Self {
        Self {
            value,
            low: value,
            high: value,
        }
    }

    /// Applies a function that is monotonic in each argument.
    pub fn with(self, other: Self, combine: fn(f64, f64) -> f64) -> Self {
        let corners =
            [self.low, self.high].map(|it| [other.low, other.high].map(|other| combine(it, other)));
        Self::spanning(combine(self.value, other.value), corners.concat())
    }

    pub fn times(self, other: Self) -> Self {
        self.with(other, |a, b| a * b)
    }

    fn spanning(value: f64, others: Vec<f64>) -> Self {
        Self {
            value,
            low: others.iter().copied().fold(value, f64::min),
            high: others.iter().copied().fold(value, f64::max),
        }
    }
}

struct Fit {
    shape: Shape,
    rate: f64,
    scale: f64,
    /// The root of the mean squared difference from the points.
    misfit: f64,
}

impl Fit {
    /// The best scale follows from the rate, so only that is searched, on ever finer grids.
    fn best(shape: Shape, points: &[Point]) -> Self {
        let at = |power: f64| Self::with_rate(shape, 10f64.powf(power.min(0.0)), points);
        let (mut middle, mut step) = (LEAST_POWER / 2.0, -LEAST_POWER / 40.0);
        while step > 1e-11 {
            let powers = (-20..=20).map(|it| middle + f64::from(it) * step);
            let tried = powers
                .filter(|&it| it < 1e-12)
                .map(|it| (at(it).misfit, it));
            middle = tried
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map_or(middle, |it| it.1);
            step /= 20.0;
        }
        at(middle)
    }

    fn with_rate(shape: Shape, rate: f64, points: &[Point]) -> Self {
        let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            points.iter().map(|&(x, y)| term(shape(rate, x), y)).sum()
        };
        let scale = sum(&|unit, y| unit * y) / sum(&|unit, _| unit * unit).max(f64::MIN_POSITIVE);
        let squares = sum(&|unit, y| (scale * unit - y).powi(2));
        Self {
            shape,
            rate,
            scale,
            misfit: (squares / points.len() as f64).sqrt(),
        }
    }

    fn at(&self, x: f64) -> f64 {
        self.scale * (self.shape)(self.rate, x)
    }
}

/// The curve of a factor, and its estimate at each target. The points are positive, in the order of
/// x, and have three values of x or more.
///
/// The range holds each plausible curve, fitted to all points and to all but any one, and is widened
/// by how far the points stray.
pub(super) fn continued(points: &[Point], targets: &[f64]) -> (Curve, Vec<Estimate>) {
    let values = vec_of(points.iter().map(|it| it.1));
    let measured = Estimate::spanning(values[values.len() - 1], values);
    if !falls(points) {
        return (Curve::Constant, vec![measured; targets.len()]);
    }
    let fits = [AMDAHL, PIPELINE, LINE].map(|shape| Fit::best(shape, points));
    let (curve, chosen) = match fits[1].misfit < fits[0].misfit {
        true => (Curve::Pipeline, &fits[1]),
        false => (Curve::Amdahl, &fits[0]),
    };
    let tolerated = (PLAUSIBLE * chosen.misfit).max(NOISE);
    let mut others = Vec::new();
    for fit in fits.iter().filter(|it| it.misfit <= tolerated) {
        // The last turn leaves no point out.
        for left_out in 0..=points.len() {
            let rest = [
                &points[..left_out],
                points.get(left_out + 1..).unwrap_or(&[]),
            ];
            others.push(Fit::best(fit.shape, &rest.concat()));
        }
    }
    let strays = points.iter().map(|&(x, y)| (chosen.at(x) / y - 1.0).abs());
    let margin = 1.0 + strays.fold(NOISE, f64::max);
    let ceiling = measured.high.max(1.0);
    let estimate = |&x: &f64| {
        let ends = (others.iter()).flat_map(|it| [it.at(x) / margin, it.at(x) * margin]);
        let ends = ends.map(|it| it.min(ceiling));
        Estimate::spanning(chosen.at(x).min(ceiling), vec_of(ends))
    };
    (curve, vec_of(targets.iter().map(estimate)))
}

/// Whether the line through the points slopes downwards by more than rounding does.
fn falls(points: &[Point]) -> bool {
    let mean = points.iter().map(|it| it.0).sum::<f64>() / points.len() as f64;
    let first = points[0].1;
    let slope: f64 = points
        .iter()
        .map(|it| (it.0 / mean - 1.0) * (it.1 - first))
        .sum();
    slope < -1e-9
}
