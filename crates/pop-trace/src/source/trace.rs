//! A trace of any format.

use std::path::{Path, PathBuf};

use cube_io::Progress;

use crate::Result;
use crate::memory::check_memory;
use crate::source::Source;
use crate::source::otf2::Otf2Source;
use crate::source::paraver::Paraver;

/// For a small call tree, the state of its scan, and its part of the profile.
const LOCATION_BYTES: u64 = 24 << 10;

/// An open trace. Opening reads no events of an OTF2 archive, and skims a Paraver trace once.
#[derive(Debug)]
pub struct Trace {
    path: PathBuf,
    pub(crate) format: Format,
}

#[derive(Debug)]
pub(crate) enum Format {
    Otf2(Box<Otf2Source>),
    Paraver(Box<Paraver>),
}

impl Trace {
    /// Opens an OTF2 archive by its anchor file, or a Paraver trace. The content tells which.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &Progress::default())
    }

    /// The same with progress, as a Paraver trace is read through once when it is opened.
    pub fn open_with(path: impl AsRef<Path>, progress: &Progress) -> Result<Self> {
        let path = path.as_ref().to_owned();
        if prv_lite::is_paraver(&path) {
            let format =
                Format::Paraver(Paraver::new(prv_lite::Trace::open(&path)?, progress)?.into());
            return Ok(Self { path, format });
        }
        let format = Format::Otf2(Otf2Source::open(&path)?.into());
        Ok(Self { path, format })
    }

    /// Takes an archive that is open already: one in memory, or one with limits of its own.
    pub fn from_otf2(archive: otf2_lite::Archive) -> Result<Self> {
        Ok(Self {
            path: archive.path().to_owned(),
            format: Format::Otf2(Otf2Source::new(archive)?.into()),
        })
    }

    /// Takes a Paraver trace that is open already: one in memory, or one with limits of its own.
    pub fn from_paraver(trace: prv_lite::Trace) -> Result<Self> {
        Ok(Self {
            path: trace.path().to_owned(),
            format: Format::Paraver(Paraver::new(trace, &Progress::default())?.into()),
        })
    }

    /// Checks that an analysis can stay within so many bytes, since each location needs some that
    /// cannot go to a file. An analysis does not check this itself: it then takes the least it can.
    ///
    /// # Errors
    ///
    /// If it cannot. The message tells what is needed.
    pub fn check_memory(&self, memory: u64) -> Result<()> {
        let count = self.source().layout().system.locations.len() as u64;
        let purpose = format!("a trace of {count} locations");
        check_memory(count * LOCATION_BYTES, memory, purpose)
    }

    pub(crate) fn source(&self) -> &dyn Source {
        match &self.format {
            Format::Otf2(source) => &**source,
            Format::Paraver(source) => &**source,
        }
    }

    /// The file that messages name.
    pub fn path(&self) -> &Path {
        &self.path
    }
}
