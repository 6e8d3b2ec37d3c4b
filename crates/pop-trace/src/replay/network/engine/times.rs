//! A time for each of several scenarios that are replayed together.

use std::ops::{Add, AddAssign, Mul, Sub};

/// Ticks by scenario. They are never NaN.
#[derive(Clone, Copy, Debug)]
pub(super) struct ScenarioTimes<const N: usize>(pub [f64; N]);

impl<const N: usize> ScenarioTimes<N> {
    pub const ZERO: Self = Self([0.0; N]);

    #[inline(always)]
    fn zip(self, other: impl Into<Self>, combine: impl Fn(f64, f64) -> f64) -> Self {
        let (mut times, other) = (self, other.into());
        for case in 0..N {
            times.0[case] = combine(self.0[case], other.0[case]);
        }
        times
    }

    /// One instruction, which [`f64::max`] is not.
    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.zip(other, |a, b| if a > b { a } else { b })
    }

    /// The scenario whose times decide who goes first, and the only one that can use the fabric.
    #[inline(always)]
    pub fn first(self) -> f64 {
        self.0[0]
    }
}

impl<const N: usize> Default for ScenarioTimes<N> {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<const N: usize> From<f64> for ScenarioTimes<N> {
    #[inline(always)]
    fn from(all: f64) -> Self {
        Self([all; N])
    }
}

macro_rules! elementwise {
    ($($operator:ident $method:ident),*) => {$(
        impl<const N: usize, T: Into<Self>> $operator<T> for ScenarioTimes<N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.zip(other, f64::$method)
            }
        }
    )*};
}

elementwise!(Add add, Sub sub, Mul mul);

impl<const N: usize, T: Into<Self>> AddAssign<T> for ScenarioTimes<N> {
    #[inline(always)]
    fn add_assign(&mut self, other: T) {
        *self = *self + other;
    }
}
