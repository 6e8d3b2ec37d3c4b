//! One file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{PREFIX, folder_of, sync, sync_folder};

/// A file that takes its name, and the place of an older one, only at [`commit`](Self::commit).
#[derive(Debug)]
pub struct NewFile {
    hidden: NamedTempFile,
    target: PathBuf,
}

impl NewFile {
    /// Starts the file. A symbolic link stays a link, and an older file passes on its permissions.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let target = fs::canonicalize(&path).unwrap_or_else(|_| path.as_ref().into());
        let old = fs::metadata(&target).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Err(io::Error::other("exists and is not a regular file"));
        }
        // The library's own way to create it would hide the file from the user's group.
        let hidden = tempfile::Builder::new()
            .prefix(PREFIX)
            .make_in(folder_of(&target), |path| File::create_new(path))?;
        if let Some(old) = old {
            hidden.as_file().set_permissions(old.permissions())?;
        }
        Ok(Self { hidden, target })
    }

    /// The open file, for positioned writes.
    pub fn as_file(&self) -> &File {
        self.hidden.as_file()
    }

    /// The folder that it is written in.
    pub fn folder(&self) -> &Path {
        folder_of(&self.target)
    }

    /// Waits until the disk has all that was written. Some file systems report a full disk only here.
    pub fn sync(&self) -> io::Result<()> {
        sync(self.as_file())
    }

    /// Syncs the file and gives it its name.
    pub fn commit(self) -> io::Result<()> {
        self.sync()?;
        self.hidden.persist(&self.target)?;
        sync_folder(folder_of(&self.target));
        Ok(())
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.as_file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Like [`fs::write`], but whole or not at all.
pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> io::Result<()> {
    let mut file = NewFile::create(path)?;
    file.write_all(content.as_ref())?;
    file.commit()
}

/// Like [`write()`], but the file takes its place only once `first` has succeeded, and that runs only
/// if the file fits on the disk. A device or a pipe, such as `/dev/stdout`, is simply written to.
pub fn write_after(
    path: &Path,
    content: impl AsRef<[u8]>,
    first: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|file| !file.is_file()) {
        return first().and_then(|()| fs::write(path, content));
    }
    let mut file = NewFile::create(path)?;
    file.write_all(content.as_ref())?;
    file.sync()?;
    first()?;
    file.commit()
}
