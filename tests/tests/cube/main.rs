//! The commands that work on Cube profiles.

mod algebra;
mod reference;
mod score;
mod square;
mod tables;
mod tree;

use std::path::PathBuf;

use cube_io::{Profile, Query};

/// The counter profile of the sample with this many ranks.
fn sample(ranks: u32) -> PathBuf {
    test_support::example(&format!(
        "scorep_heat_{ranks}x2_preset_pop_c2/scorep_heat_{ranks}x2_c2/profile.cubex"
    ))
}

fn total(path: impl AsRef<std::path::Path>, metric: &str) -> f64 {
    let profile = Profile::open(path).unwrap();
    profile
        .value(&Query::new(profile.metric(metric).unwrap()))
        .unwrap()
        .to_f64()
}
