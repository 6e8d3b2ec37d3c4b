//! Files and folders that belong together.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{PREFIX, folder_of, sync, sync_folder};

/// A hidden folder whose entries replace those of their places all together, or not at all.
#[derive(Debug)]
pub struct NewFiles {
    hidden: TempDir,
}

/// Writes all of `files`, each a name and a text, into a folder that it makes if need be, or none.
///
/// The files of an earlier run, which `is_outdated` knows by name, go. Other files stay.
pub fn write_into(
    folder: &Path,
    files: &[(String, String)],
    is_outdated: impl Fn(&str) -> bool,
) -> io::Result<()> {
    let missing = Vec::from_iter(folder.ancestors().take_while(|path| !path.exists()));
    let replace = || {
        fs::create_dir_all(folder)?;
        let (new, mut names) = (NewFiles::create_in(folder)?, BTreeSet::new());
        for (name, text) in files {
            fs::write(new.path(name), text)?;
            names.insert(name.clone());
        }
        for entry in folder.read_dir()? {
            let name = entry?.file_name().into_string().ok();
            names.extend(name.filter(|name| is_outdated(name)));
        }
        let entry = |name| (new.path(name), folder.join(name));
        new.commit(&Vec::from_iter(names.iter().map(entry)))
    };
    replace().inspect_err(|_| missing.iter().for_each(|path| _ = fs::remove_dir(path)))
}

impl NewFiles {
    /// Makes the hidden folder inside `folder`, which is where the entries will go.
    pub fn create_in(folder: impl AsRef<Path>) -> io::Result<Self> {
        let hidden = TempDir::with_prefix_in(PREFIX, folder)?;
        for name in ["new", "old"] {
            fs::create_dir(hidden.path().join(name))?;
        }
        Ok(Self { hidden })
    }

    /// Where to write the entry that is to have this name.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.hidden.path().join("new").join(name)
    }

    /// Syncs the entries and moves each to its place. Where none was written, the place is cleared.
    ///
    /// Each pair is the [`path`](Self::path) of an entry, and its place. The first place is the first
    /// to be cleared and the last to be filled: if readers start from it, they never meet a mixture.
    /// After an error every place holds what it held before.
    pub fn commit(&self, entries: &[(PathBuf, PathBuf)]) -> io::Result<()> {
        let mut moves = Vec::new();
        for (number, (new, place)) in entries.iter().enumerate() {
            if let Ok(old) = place.symlink_metadata() {
                if old.is_dir() && !new.is_dir() {
                    let message = format!("{} is a folder", place.display());
                    return Err(io::Error::new(io::ErrorKind::IsADirectory, message));
                }
                let aside = self.hidden.path().join("old").join(number.to_string());
                moves.push((place.clone(), aside));
            }
        }
        for (new, place) in entries.iter().rev().filter(|(new, _)| new.exists()) {
            sync_all_of(new)?;
            if let Some(old) = fs::metadata(place).ok().filter(|old| old.is_file()) {
                fs::set_permissions(new, old.permissions())?;
            }
            moves.push((new.clone(), place.clone()));
        }
        for (done, (from, to)) in moves.iter().enumerate() {
            if let Err(error) = fs::rename(from, to) {
                for (from, to) in moves[..done].iter().rev() {
                    // The first error is the one to report.
                    let _ = fs::rename(to, from);
                }
                return Err(error);
            }
        }
        sync_folder(folder_of(self.hidden.path()));
        Ok(())
    }
}

fn sync_all_of(path: &Path) -> io::Result<()> {
    if !path.is_dir() {
        return sync(&File::options().write(true).open(path)?);
    }
    for entry in path.read_dir()? {
        sync_all_of(&entry?.path())?;
    }
    sync_folder(path);
    Ok(())
}
