#![doc = include_str!("../README.md")]

mod one;
mod several;

use std::fs::File;
use std::io;
use std::path::Path;

pub use one::{NewFile, write, write_after};
pub use several::{NewFiles, write_into};

/// How the name of every unfinished output starts.
const PREFIX: &str = ".unfinished-";

/// The folder that holds `path`, which for a bare name is the current one.
pub fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|it| !it.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

/// A file system that cannot sync must not keep the output from being written.
fn sync(file: &File) -> io::Result<()> {
    file.sync_all().or_else(|error| match error.kind() {
        io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput => Ok(()),
        _ => Err(error),
    })
}

/// Makes the names in a folder last, where the system lets a folder be opened.
fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}
