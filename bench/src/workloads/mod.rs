//! Synthetic measurements of any size, the same on every machine.

mod bursts;
mod paraver;
mod profile;
mod stress;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use test_support::{Ring, hash};

pub use self::bursts::bursts;
pub use self::paraver::paraver;
pub use self::profile::profile;
pub use self::stress::Stress;

/// How far a total may be off if it is found with corrected clocks, which are an estimate.
const SKEWED_PERCENT: u64 = 5;

/// True values in seconds and how far they may be off, by the key of `metrics` or the name of a
/// wait state.
pub type Totals = BTreeMap<String, [f64; 2]>;

/// The workload `file` in `folder`, which is written unless an earlier run has finished it.
pub fn keep(
    folder: &Path,
    file: &str,
    write: impl Fn(&Path) -> Result<Totals>,
) -> Result<(PathBuf, Totals)> {
    let (path, note) = (folder.join(file), folder.join("true-totals.json"));
    if !note.exists() {
        eprintln!("generating {}", path.display());
        fs::create_dir_all(folder)?;
        fs::write(&note, serde_json::to_string(&write(&path)?)?)?;
    }
    Ok((path, serde_json::from_str(&fs::read_to_string(note)?)?))
}

/// Writes a ring.
pub fn ring(ring: Ring, anchor: &Path) -> Result<Totals> {
    let found = ring.write(anchor)?;
    let values = [
        ("runtime", found.runtime),
        ("useful_time", found.useful_time),
        ("mpi_latesender", found.late_sender),
        ("mpi_wait_nxn", found.wait_nxn),
    ];
    Ok(totals(values, |value| match ring.is_skewed() {
        true => value * SKEWED_PERCENT / 100,
        false => ring.rounding(&found),
    }))
}

fn totals<const N: usize>(nanoseconds: [(&str, u64); N], error: impl Fn(u64) -> u64) -> Totals {
    let seconds = |value| [value, error(value)].map(|it| it as f64 / 1e9);
    (nanoseconds.map(|(key, value)| (key.to_owned(), seconds(value)))).into()
}
