//! Where the tests of every crate find their data, and traces of any size.
//!
//! A test that needs the corpus or an outside reader is marked `#[ignore]`, so that a fresh clone
//! passes. `cargo test -- --ignored` runs those tests, and they fail if what they need is missing.

mod ring;
mod snapshot;

use std::path::{Path, PathBuf};

pub use ring::{Ring, Totals};
pub use snapshot::assert_snapshot;

/// The top folder of the repository.
pub fn repository() -> PathBuf {
    let support = Path::new(env!("CARGO_MANIFEST_DIR"));
    support.ancestors().nth(2).expect("tests/support").into()
}

/// A path under `examples/`.
pub fn example(relative: &str) -> PathBuf {
    repository().join("examples").join(relative)
}

/// A path in the corpus of real measurements, whose folder `POP_CORPUS` names.
pub fn corpus(relative: &str) -> PathBuf {
    let root = std::env::var_os("POP_CORPUS").expect("set POP_CORPUS to the corpus folder");
    let path = Path::new(&root).join(relative);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// Every file under `folder` whose name ends in `suffix`, in sorted order.
pub fn files_ending(folder: &Path, suffix: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in folder.read_dir().expect("a readable folder") {
        let path = entry.expect("a readable entry").path();
        if path.is_dir() {
            found.extend(files_ending(&path, suffix));
        } else if path.to_string_lossy().ends_with(suffix) {
            found.push(path);
        }
    }
    found.sort();
    found
}

/// Every trace in the corpus, but for the format's own test data, which lack a clock or definitions.
pub fn real_traces() -> Vec<PathBuf> {
    let each = [".otf2", ".prv", ".prv.gz"].map(|suffix| files_ending(&corpus(""), suffix));
    let mut paths = each.concat();
    paths.retain(|path| !path.to_string_lossy().contains("public/otf2-"));
    assert!(paths.len() >= 40);
    paths
}

/// Noise that depends only on its arguments.
pub fn hash(a: u64, b: u64, c: u64) -> u64 {
    let x = (a.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(b))
        .wrapping_mul(0xBF58_476D_1CE4_E5B9)
        .wrapping_add(c);
    let x = (x ^ x >> 31).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ x >> 29
}
