//! The program's source files, in the one folder that the user has opened to the page.
//!
//! The name that is looked for comes from a measurement, and so may be anything.

use std::collections::VecDeque;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use compile_once::vec_of;

use crate::error::{Error, ErrorKind, Result};

const LONGEST_FILE: u64 = 8 << 20;
/// The search below the folder ends after so many entries.
const MOST_ENTRIES: usize = 200_000;

pub(crate) struct Sources {
    /// Without symbolic links.
    folder: PathBuf,
    /// The files below it, found when a name is first not where it should be.
    files: OnceLock<Vec<PathBuf>>,
}

impl Sources {
    pub fn new(folder: &Path) -> Result<Self> {
        let real = folder.read_dir().and_then(|_| folder.canonicalize());
        Ok(Self {
            folder: real.map_err(|error| Error::from(error).in_path(folder))?,
            files: OnceLock::new(),
        })
    }

    /// The file that a measurement calls `name`: its path below the folder, and its text.
    pub fn read(&self, name: &str) -> Result<(PathBuf, String)> {
        let is_plain = |step: &&str| {
            matches!(
                Vec::from_iter(Path::new(step).components())[..],
                [Component::Normal(_)]
            )
        };
        let steps = vec_of(name.split(['/', '\\']).filter(is_plain));
        // The program was built elsewhere, so only the end of its path can be here.
        let mut ends = (0..steps.len()).map(|first| PathBuf::from_iter(&steps[first..]));
        let found = match ends.clone().find(|end| self.inside(end).is_some()) {
            Some(end) => Some(end),
            None => ends.find_map(|end| self.search(&end)).transpose()?,
        };
        let found = found.and_then(|path| Some((self.inside(&path)?, path)));
        let (real, path) = found.ok_or_else(|| {
            let cause = format!("no file in it is {name}");
            ErrorKind::Io.because(cause).in_path(&self.folder)
        })?;
        let mut bytes = Vec::new();
        let read = std::fs::File::open(real)
            .and_then(|file| file.take(LONGEST_FILE + 1).read_to_end(&mut bytes));
        if read.map_err(|error| Error::from(error).in_path(&path))? as u64 > LONGEST_FILE {
            let cause = format!("it is longer than {} MiB", LONGEST_FILE >> 20);
            return Err(ErrorKind::Io.because(cause).in_path(&path));
        }
        Ok((path, String::from_utf8_lossy(&bytes).into()))
    }

    /// The real path of a plain file, unless a link leads out of the folder.
    fn inside(&self, path: &Path) -> Option<PathBuf> {
        let real = self.folder.join(path).canonicalize().ok()?;
        (real.starts_with(&self.folder) && real.is_file()).then_some(real)
    }

    /// The one file at any depth whose path has this end, if there are any.
    fn search(&self, end: &Path) -> Option<Result<PathBuf>> {
        let files = self.files.get_or_init(|| files_below(&self.folder));
        let mut found = files.iter().filter(|it| it.ends_with(end));
        let first = found.next()?;
        Some(match found.next() {
            None => Ok(first.clone()),
            Some(second) => {
                let (first, second) = (first.display(), second.display());
                let cause = format!("both {first} and {second} may be the file");
                Err(ErrorKind::Io.because(cause).in_path(&self.folder))
            }
        })
    }
}

/// The nearest first. It enters no hidden folder and follows no link.
fn files_below(root: &Path) -> Vec<PathBuf> {
    let (mut files, mut folders) = (Vec::new(), VecDeque::from([PathBuf::new()]));
    let mut entries_left = MOST_ENTRIES;
    while let Some(folder) = folders.pop_front() {
        let entries = root
            .join(&folder)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        for entry in entries.take(entries_left) {
            entries_left -= 1;
            let name = entry.file_name();
            match entry.file_type().is_ok_and(|it| it.is_dir()) {
                true if name.as_encoded_bytes().starts_with(b".") => {}
                true => folders.push_back(folder.join(name)),
                false => files.push(folder.join(name)),
            }
        }
    }
    files
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_name_finds_its_file_by_its_end_and_none_outside() {
        let top = tempfile::tempdir().unwrap();
        let (top, folder) = (top.path(), top.path().join("code"));
        for file in [
            "secret.c",
            "code/io/util.c",
            "code/deep/solver/util.c",
            "code/main.c",
        ] {
            fs::create_dir_all(top.join(file).parent().unwrap()).unwrap();
            fs::write(top.join(file), file).unwrap();
        }
        symlink(top.join("secret.c"), folder.join("link.c")).unwrap();
        symlink(top, folder.join("up")).unwrap();
        symlink("main.c", folder.join("alias.c")).unwrap();
        let sources = Sources::new(&folder).unwrap();
        let text = |name: &str| {
            sources
                .read(name)
                .map(|it| it.1)
                .map_err(|it| it.to_string())
        };

        assert_eq!(text("/home/a/io/util.c").unwrap(), "code/io/util.c");
        assert_eq!(text("../solver/util.c").unwrap(), "code/deep/solver/util.c");
        assert_eq!(text("alias.c").unwrap(), "code/main.c");
        assert!(text("util.c").unwrap_err().contains("may be the file"));
        let absolute = top.join("secret.c").display().to_string();
        for name in [
            "../secret.c",
            &absolute,
            "link.c",
            "up/secret.c",
            "io",
            "..",
            "",
        ] {
            assert!(text(name).unwrap_err().contains("no file in it"), "{name}");
        }
    }
}
