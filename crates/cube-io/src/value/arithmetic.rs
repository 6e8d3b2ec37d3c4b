//! Aggregating rows, for each type.

use super::{DataType, floats, floats_mut, scale_function};

/// `a - b`, but zero where only rounding tells them apart, as in Cube.
#[inline]
pub(crate) fn snapped_difference(a: f64, b: f64) -> f64 {
    let difference = a - b;
    if difference.abs() < 2.0 * f64::EPSILON * (a + b).abs() {
        0.0
    } else {
        difference
    }
}

/// The word of the integer nearest to `sum / count`; halves go away from zero.
pub(crate) fn nearest_quotient(sum: i128, count: u64) -> u64 {
    let half = count / 2;
    // Dividing 128 bits is slow, and hardly ever needed.
    match u64::try_from(sum + i128::from(half)) {
        Ok(raised) if sum >= 0 => raised / count,
        _ => ((sum + sum.signum() * i128::from(half)) / i128::from(count)) as u64,
    }
}

impl DataType {
    /// Fills `row` with the value that aggregating ignores.
    pub(crate) fn clear(self, row: &mut [u64]) {
        let neutral: &[f64] = match self {
            Self::MinDouble => &[f64::MAX],
            Self::MaxDouble => &[f64::MIN],
            Self::TauAtomic => &[0.0, f64::MAX, f64::MIN],
            Self::Histogram(_) => &[f64::MAX, f64::MIN],
            Self::Rate => &[0.0, 1.0],
            _ => return row.fill(0),
        };
        for value in floats_mut(row).chunks_exact_mut(self.lanes()) {
            value.fill(0.0);
            value[..neutral.len()].copy_from_slice(neutral);
        }
    }

    /// Aggregates `other` into `sum`, value by value.
    pub(crate) fn add(self, sum: &mut [u64], other: &[u64]) {
        match self {
            _ if self.is_integer() => zip(sum, other, u64::wrapping_add),
            Self::MinDouble => zip(floats_mut(sum), floats(other), f64::min),
            Self::MaxDouble => zip(floats_mut(sum), floats(other), f64::max),
            Self::TauAtomic => self.each(sum, other, add_statistics),
            Self::Histogram(_) => self.each(sum, other, add_histogram),
            Self::Rate => self.each(sum, other, |a, b| add_fraction(a, b, 1.0)),
            Self::ScaleFunction => self.each(sum, other, |a, b| scale_function::add(a, b, 1.0)),
            _ => zip(floats_mut(sum), floats(other), |a, b| a + b),
        }
    }

    /// Aggregates all values of `row` into the one value `sum`.
    pub(crate) fn fold(self, sum: &mut [u64], row: &[u64]) {
        match self {
            Self::Double => floats_mut(sum)[0] += floats(row).iter().sum::<f64>(),
            _ if self.is_integer() => {
                sum[0] = row.iter().fold(sum[0], |sum, &word| sum.wrapping_add(word))
            }
            _ => row
                .chunks_exact(self.lanes())
                .for_each(|value| self.add(sum, value)),
        }
    }

    /// Takes `other` from `rest`. Only for types that [can subtract](Self::can_subtract).
    pub(crate) fn subtract(self, rest: &mut [u64], other: &[u64]) {
        match self {
            _ if self.is_integer() => zip(rest, other, u64::wrapping_sub),
            Self::Rate => self.each(rest, other, |a, b| add_fraction(a, b, -1.0)),
            Self::ScaleFunction => self.each(rest, other, |a, b| scale_function::add(a, b, -1.0)),
            _ => zip(floats_mut(rest), floats(other), snapped_difference),
        }
    }

    /// Turns the aggregate of `count` rows into their mean. Extremes stay as they are, and
    /// integers go to the nearest.
    pub(crate) fn divide(self, row: &mut [u64], count: u64) {
        let divisor = count as f64;
        for value in row.chunks_exact_mut(self.lanes()) {
            let divided = match self {
                _ if self.is_integer() => {
                    value[0] = nearest_quotient(self.integer(value[0]), count);
                    continue;
                }
                Self::MinDouble | Self::MaxDouble => return,
                Self::ScaleFunction => {
                    scale_function::scale(floats_mut(value), 1.0 / divisor);
                    continue;
                }
                Self::TauAtomic => {
                    floats_mut(value)[0] /= divisor;
                    &mut value[3..]
                }
                Self::Histogram(_) => &mut value[2..],
                Self::Rate => &mut value[..1],
                _ => value,
            };
            floats_mut(divided)
                .iter_mut()
                .for_each(|lane| *lane /= divisor);
        }
    }

    /// The number that a word of this integer type stands for.
    #[inline]
    pub(crate) fn integer(self, word: u64) -> i128 {
        if self == Self::Uint64 && word >> 62 == 0b10 {
            i128::from(word)
        } else {
            i128::from(word as i64)
        }
    }

    /// The word for a number, in a type with one lane. An integer type cuts off the fraction.
    #[inline]
    pub(crate) fn word(self, number: f64) -> u64 {
        match self.is_integer() {
            true => number as i64 as u64,
            false => number.to_bits(),
        }
    }

    /// The one number that Cube shows for a value.
    #[inline]
    pub(crate) fn scalar(self, value: &[u64]) -> f64 {
        let parts = floats(value);
        match self {
            Self::Double => parts[0],
            Self::Uint64 if value[0] >> 62 == 0b10 => value[0] as f64,
            Self::MinDouble | Self::MaxDouble if parts[0].abs() == f64::MAX => 0.0,
            Self::MinDouble | Self::MaxDouble => parts[0],
            Self::TauAtomic if parts[0] == 0.0 => 0.0,
            Self::TauAtomic => parts[3] / parts[0],
            Self::Rate if parts[1] == 0.0 => f64::NAN,
            Self::Rate => parts[0] / parts[1],
            Self::Complex => parts[0].hypot(parts[1]),
            Self::Doubles(_) => parts.iter().sum(),
            Self::Histogram(_) => parts[2..].iter().sum(),
            Self::ScaleFunction => scale_function::scalar(parts),
            _ => value[0] as i64 as f64,
        }
    }

    fn each(self, sum: &mut [u64], other: &[u64], combine: impl Fn(&mut [f64], &[f64])) {
        let sums = floats_mut(sum).chunks_exact_mut(self.lanes());
        sums.zip(floats(other).chunks_exact(self.lanes()))
            .for_each(|(a, b)| combine(a, b));
    }
}

#[inline]
fn zip<T: Copy>(left: &mut [T], right: &[T], combine: impl Fn(T, T) -> T) {
    for (a, &b) in left.iter_mut().zip(right) {
        *a = combine(*a, b);
    }
}

fn add_statistics(sum: &mut [f64], other: &[f64]) {
    // Writers leave zeros as the extremes of no samples.
    if other[0] == 0.0 && other[3] == 0.0 {
        return;
    }
    if sum[0] == 0.0 && sum[3] == 0.0 {
        return sum.copy_from_slice(other);
    }
    let merged = [
        sum[0] + other[0],
        sum[1].min(other[1]),
        sum[2].max(other[2]),
        sum[3] + other[3],
        sum[4] + other[4],
    ];
    sum.copy_from_slice(&merged);
}

fn add_fraction(sum: &mut [f64], other: &[f64], sign: f64) {
    if sum[1] == other[1] {
        sum[0] += sign * other[0];
        return;
    }
    sum[0] = sum[0] * other[1] + sign * other[0] * sum[1];
    sum[1] *= other[1];
    // The product of many denominators would leave the range of a double.
    if sum[1] != 0.0 && !(1e-100..1e100).contains(&sum[1].abs()) {
        sum[0] /= sum[1];
        sum[1] = 1.0;
    }
}

/// Widens the range to hold both, and shares each old bin among the new ones that it overlaps.
fn add_histogram(sum: &mut [f64], other: &[f64]) {
    let is_empty = |h: &[f64]| h[0] == f64::MAX || h.iter().all(|&lane| lane == 0.0);
    if is_empty(other) {
        return;
    }
    if is_empty(sum) {
        return sum.copy_from_slice(other);
    }
    if sum[..2] == other[..2] {
        return zip(&mut sum[2..], &other[2..], |a, b| a + b);
    }
    let own = sum.to_vec();
    let (low, high, count) = (own[0].min(other[0]), own[1].max(other[1]), own.len() - 2);
    sum.fill(0.0);
    (sum[0], sum[1]) = (low, high);
    for old in [&own[..], other] {
        // The edges of the old bins, in units of the new ones. An old bin is at most one wide.
        let edge = |bin: usize| {
            ((old[0] - low) * count as f64 + (old[1] - old[0]) * bin as f64) / (high - low)
        };
        for (bin, &content) in old[2..].iter().enumerate() {
            let (start, end) = (edge(bin), edge(bin + 1));
            let first = (start as usize).min(count - 1);
            let border = (first + 1) as f64;
            let spilled = if end > border && first + 1 < count {
                content * (end - border) / (end - start)
            } else {
                0.0
            };
            sum[2 + first] += content - spilled;
            sum[2 + (first + 1).min(count - 1)] += spilled;
        }
    }
}
