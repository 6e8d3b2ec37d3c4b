use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use compile_once::Order;

use super::source::upper_case;
use crate::{Error, Part, Result, is_anchor};

/// The anchor files directly in a folder, whatever their names, sorted.
///
/// Several links to one anchor count once.
pub fn find_anchors(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
    let folder = folder.as_ref();
    let mut anchors = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| Error::reading(error, folder))? {
        let path = entry.map_err(|error| Error::reading(error, folder))?.path();
        if starts_as_anchor(&path) {
            let target = fs::canonicalize(&path).unwrap_or_else(|_| path.clone());
            anchors.push((target, path));
        }
    }
    anchors.order();
    anchors.dedup_by(|a, b| a.0 == b.0);
    let mut anchors: Vec<_> = anchors.into_iter().map(|(_, path)| path).collect();
    anchors.order();
    Ok(anchors)
}

fn starts_as_anchor(path: &Path) -> bool {
    let mut start = [0; 7];
    // Opening a named pipe would block.
    path.is_file()
        && File::open(path).is_ok_and(|mut file| file.read_exact(&mut start).is_ok())
        && is_anchor(&start)
}

/// The path that the other files' names derive from, even if the anchor is a link or was renamed.
pub(super) fn stem_of(anchor: &Path) -> PathBuf {
    let plain = anchor.with_extension("");
    if has_definitions(&plain) {
        return plain;
    }
    let target = fs::canonicalize(anchor).unwrap_or_else(|_| anchor.into());
    [target.with_extension(""), target.clone()]
        .into_iter()
        .find(|stem| has_definitions(stem))
        .or_else(|| only_archive_beside(&target))
        .unwrap_or(plain)
}

fn has_definitions(stem: &Path) -> bool {
    let path = Part::Definitions.path(stem);
    path.is_file() || upper_case(&path).is_file()
}

/// With one anchor and one set of files in a folder, the two belong together.
fn only_archive_beside(anchor: &Path) -> Option<PathBuf> {
    let folder = anchor.parent()?;
    let paths = fs::read_dir(folder).ok()?.flatten().map(|it| it.path());
    let mut stems = paths.filter(|path| path.is_dir() && has_definitions(path));
    let stem = stems.next()?;
    (stems.next().is_none() && find_anchors(folder).ok()?.len() == 1).then_some(stem)
}
