//! The calls that read, write and manage files.

use super::{RegionClass, UsefulKind};
use crate::Region;

/// What a call of POSIX, C or MPI does with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileCall {
    /// It reads data.
    Read,
    /// It writes data.
    Write,
    /// Anything else: it opens, closes, seeks, locks or synchronises.
    Manage,
}

impl Region {
    /// What a region of this `class` does with a file, if it is such a call.
    ///
    /// ```
    /// use cube_io::{FileCall, Region};
    ///
    /// let call = Region::new("fsync", "io", "file io");
    /// assert_eq!(call.file_call(call.class()), Some(FileCall::Manage));
    /// ```
    pub fn file_call(&self, class: RegionClass) -> Option<FileCall> {
        match class {
            RegionClass::Useful(UsefulKind::FileIo) => {}
            RegionClass::Mpi(kind) if kind.uses_files() => {}
            RegionClass::NotRunning if self.role.starts_with("file io") => {}
            _ => return None,
        }
        let name = self.function_name().to_ascii_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        Some(match () {
            _ if has(&["ungetc", "readdir", "readlink"]) => FileCall::Manage,
            _ if has(&["read", "getc", "gets", "scanf"]) => FileCall::Read,
            _ if has(&["write", "putc", "puts", "printf"]) => FileCall::Write,
            _ => FileCall::Manage,
        })
    }
}
