//! Damaged inputs, files as people bring them, and outputs that cannot be finished.

mod cancelling;
mod damage;
mod dialects;
#[cfg(target_os = "linux")]
mod memory;
#[cfg(unix)]
mod names;
mod outputs;
mod slips;
mod wording;

use std::path::PathBuf;

/// A path in the smallest sample experiment.
fn sample(relative: &str) -> PathBuf {
    test_support::example("scorep_heat_2x2_preset_pop_c2").join(relative)
}

const TRACE: &str = "scorep_heat_2x2_c1/traces.otf2";
const PROFILE: &str = "scorep_heat_2x2_c2/profile.cubex";
