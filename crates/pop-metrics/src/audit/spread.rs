//! How a load is spread: evenly, with outliers, or widely.

use compile_once::{Order, descending, vec_of};
use serde::Serialize;

use super::view::{mean, ratio};

/// A mean of at least this share of the maximum is even.
const EVEN: f64 = 0.98;
/// Outliers lie beyond a gap of this share of the range.
const GAP: f64 = 0.6;

/// A quantity over ranks, threads or nodes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Spread {
    /// The least.
    pub min: f64,
    /// The mean.
    pub mean: f64,
    /// The most.
    pub max: f64,
    /// The mean over the most.
    pub balance: f64,
    /// The number of the one that has the most.
    pub busiest: u64,
    /// The shape.
    pub shape: Shape,
    /// The numbers of the few that stand apart, if any do.
    pub outliers: Vec<u64>,
}

/// The shape of a [`Spread`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shape {
    /// The mean is within 2 % of the most.
    Even,
    /// One, or at most a tenth, have clearly more than all others.
    FewAbove,
    /// One, or at most a tenth, have clearly less than all others.
    FewBelow,
    /// No few stand apart.
    Wide,
}

impl Spread {
    pub(super) fn of(values: impl IntoIterator<Item = (u64, f64)>) -> Self {
        let values = descending(values, |it| it.1);
        let (busiest, max) = values.first().copied().unwrap_or_default();
        let min = values.last().map_or(0.0, |last| last.1);
        let mean = mean(values.iter().map(|it| it.1));
        let balance = ratio(mean, max).unwrap_or(1.0);
        let few = match values.len() {
            ..3 => 0,
            count => (count / 10).max(1),
        };
        let is_gap = |pair: &[(u64, f64)]| pair[0].1 - pair[1].1 >= GAP * (max - min);
        let gap = values.windows(2).position(is_gap);
        let (shape, outliers) = match gap.map(|last_above| values.split_at(last_above + 1)) {
            _ if balance >= EVEN => (Shape::Even, &[][..]),
            Some((above, _)) if above.len() <= few => (Shape::FewAbove, above),
            Some((_, below)) if below.len() <= few => (Shape::FewBelow, below),
            _ => (Shape::Wide, &[][..]),
        };
        let mut outliers = vec_of(outliers.iter().map(|it| it.0));
        outliers.order();
        Self {
            min,
            mean,
            max,
            balance,
            busiest,
            shape,
            outliers,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outliers_are_told_from_a_slope() {
        let shape = |values: &[f64]| {
            let spread = Spread::of((0..).zip(values.iter().copied()));
            (spread.shape, spread.outliers)
        };
        assert_eq!(shape(&[1.0, 1.01, 1.0, 1.0]), (Shape::Even, vec![]));
        assert_eq!(shape(&[1.0, 1.1, 2.0, 1.0]), (Shape::FewAbove, vec![2]));
        assert_eq!(shape(&[0.1, 1.1, 1.0, 1.0]), (Shape::FewBelow, vec![0]));
        assert_eq!(shape(&[1.0, 2.0, 3.0, 4.0]), (Shape::Wide, vec![]));
        assert_eq!(shape(&[1.0, 1.0, 2.0, 2.0]), (Shape::Wide, vec![]));
        assert_eq!(shape(&[1.0, 2.0]), (Shape::Wide, vec![]));
    }
}
