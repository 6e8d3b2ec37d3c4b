//! Output that is kept in a file, so that a person reviews each change to it.

use std::fs;
use std::path::Path;

/// Panics unless `file` holds `text`. With `POP_UPDATE_SNAPSHOTS` set, it writes the file instead.
#[track_caller]
pub fn assert_snapshot(file: impl AsRef<Path>, text: &str) {
    let file = file.as_ref();
    if std::env::var_os("POP_UPDATE_SNAPSHOTS").is_some() {
        return fs::write(file, text).expect("a snapshot that can be written");
    }
    let kept = fs::read_to_string(file).unwrap_or_default();
    let same = (kept.lines().zip(text.lines())).take_while(|(kept, given)| kept == given);
    let line = same.count();
    assert!(
        kept == text,
        "{} differs in line {}:\n- {}\n+ {}\nIf that is meant, run the test with POP_UPDATE_SNAPSHOTS=1 and read the diff.",
        file.display(),
        line + 1,
        kept.lines().nth(line).unwrap_or_default(),
        text.lines().nth(line).unwrap_or_default(),
    );
}
