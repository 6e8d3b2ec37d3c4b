//! Where the tests of every crate find their data.
//!
//! A test that needs the corpus or an outside reader is marked `#[ignore]`, so that a fresh clone
//! passes. `cargo test -- --ignored` runs those tests, and they fail if what they need is missing.

use std::path::{Path, PathBuf};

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
