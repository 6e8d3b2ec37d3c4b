use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use whole_file::{NewFiles, folder_of};

use crate::wire::{BIG_ENDIAN, CHUNK_HEADER, LITTLE_ENDIAN};
use crate::{Archive, Error, ErrorKind, Limits, Part, Result};

/// Where the parts of a new archive go.
#[derive(Debug)]
pub(super) enum Destination {
    Disk(Staging),
    Memory(Mutex<BTreeMap<Part, Vec<u8>>>),
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Destination {
    pub(super) fn unwritable(&self, part: Part, why: impl Into<String>) -> Error {
        let stem = match self {
            Self::Disk(staging) => &staging.stem,
            Self::Memory(_) => Path::new("memory"),
        };
        Error::new(ErrorKind::Unwritable(why.into()), &part.path(stem))
    }

    pub(super) fn append(&self, part: Part, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Disk(staging) => staging.append(part, bytes),
            Self::Memory(parts) => {
                lock(parts).entry(part).or_default().extend(bytes);
                Ok(())
            }
        }
    }

    pub(super) fn commit(&self) -> Result<Archive> {
        match self {
            Self::Disk(staging) => staging.commit(),
            Self::Memory(parts) => {
                Archive::from_parts(std::mem::take(&mut *lock(parts)), &Limits::default())
            }
        }
    }
}

/// The name of the archive until it is complete.
const STEM: &str = "archive";

/// A temporary folder beside the final place, removed if the archive is never completed.
#[derive(Debug)]
pub(crate) struct Staging {
    files: NewFiles,
    anchor: PathBuf,
    stem: PathBuf,
}

fn failed(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::new(ErrorKind::Io(error), path)
}

impl Staging {
    pub(crate) fn new(anchor: &Path) -> Result<Self> {
        let refuse = |why: &str, path| Err(Error::new(ErrorKind::Unwritable(why.into()), path));
        let stem = anchor.with_extension("");
        let others = [Part::Definitions, Part::Markers].map(|part| part.path(&stem));
        if stem == anchor || others.iter().any(|other| other == anchor) {
            return refuse("the name of an anchor should end in .otf2", anchor);
        }
        if anchor.is_dir() {
            return refuse("it is a folder", anchor);
        }
        // The caller named only the anchor, so nothing else is replaced unless it is an archive's.
        let in_the_way = "the archive needs this name, and it holds something else";
        if let Some(other) = others
            .iter()
            .find(|path| path.exists() && !is_chunked(path))
        {
            return refuse(in_the_way, other);
        }
        if stem.exists() && !holds_only_location_files(&stem) {
            return refuse(in_the_way, &stem);
        }
        let files = NewFiles::create_in(folder_of(anchor)).map_err(failed(anchor))?;
        fs::create_dir(files.path(STEM)).map_err(failed(anchor))?;
        Ok(Self {
            files,
            anchor: anchor.into(),
            stem,
        })
    }

    pub(crate) fn append(&self, part: Part, bytes: &[u8]) -> Result<()> {
        let path = part.path(&self.files.path(STEM));
        let file = File::options().create(true).append(true).open(path);
        let written = file.and_then(|mut file| file.write_all(bytes));
        written.map_err(|error| failed(&part.path(&self.stem))(error))
    }

    /// The old anchor goes first and the new one comes last, so no mixture can ever be opened.
    pub(crate) fn commit(&self) -> Result<Archive> {
        let entries = |stem: PathBuf| {
            let [anchor, definitions, markers] =
                [Part::Anchor, Part::Definitions, Part::Markers].map(|part| part.path(&stem));
            [anchor, definitions, markers, stem]
        };
        let mut places = entries(self.stem.clone());
        places[0] = self.anchor.clone();
        let moves = Vec::from_iter(entries(self.files.path(STEM)).into_iter().zip(places));
        self.files.commit(&moves).map_err(failed(&self.anchor))?;
        Archive::open(&self.anchor)
    }
}

fn is_chunked(path: &Path) -> bool {
    let mut start = [0; 2];
    path.is_file()
        && File::open(path).is_ok_and(|mut file| file.read_exact(&mut start).is_ok())
        && matches!(start, [CHUNK_HEADER, LITTLE_ENDIAN | BIG_ENDIAN])
}

fn holds_only_location_files(folder: &Path) -> bool {
    let is_location_file = |entry: fs::DirEntry| {
        let name = entry.file_name();
        let name = name.to_str().and_then(|name| name.split_once('.'));
        matches!(name, Some((id, "evt" | "def" | "snap")) if id.parse::<u64>().is_ok())
    };
    fs::read_dir(folder).is_ok_and(|mut all| all.all(|entry| entry.is_ok_and(is_location_file)))
}
