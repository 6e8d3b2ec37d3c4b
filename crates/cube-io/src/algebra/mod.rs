//! Profiles computed from other profiles. Nothing is computed until a row is read.

mod alignment;
mod call_paths;
mod clusters;
mod combination;
mod compare;
mod cut;
mod regrouped;
mod system;
mod tuples;

pub use alignment::Alignment;
pub use compare::{CompareOptions, Comparison};
pub(crate) use tuples::TICKS;

use crate::{Profile, Result};

/// The mean of profiles with the same threads. See [`Alignment::mean`].
pub fn mean(inputs: &[Profile]) -> Result<Profile> {
    Alignment::new(inputs)?.mean()
}

/// All metrics of profiles with the same threads. See [`Alignment::merge`].
pub fn merge(inputs: &[Profile]) -> Result<Profile> {
    Alignment::new(inputs)?.merge()
}

/// `a - b`, for profiles with the same threads. See [`Alignment::diff`].
pub fn diff(a: &Profile, b: &Profile) -> Result<Profile> {
    Alignment::new(&[a.clone(), b.clone()])?.diff()
}
