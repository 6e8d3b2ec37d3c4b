//! A trace of any format.

use std::path::{Path, PathBuf};

use crate::source::otf2::Otf2Source;
use crate::source::paraver::Paraver;
use crate::{Error, Result};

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

/// Evaluates an expression with the trace's source, whose type differs by format.
macro_rules! with_source {
    ($trace:expr, |$source:ident| $body:expr) => {
        match &$trace.format {
            $crate::source::Format::Otf2(source) => {
                let $source = &**source;
                $body
            }
            $crate::source::Format::Paraver(source) => {
                let $source = &**source;
                $body
            }
        }
    };
}
pub(crate) use with_source;

impl Trace {
    /// Opens an OTF2 archive by its anchor file, or a Paraver trace. The content tells which.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        if prv_lite::is_paraver(&path) {
            return Self::from_paraver(prv_lite::Trace::open(path).map_err(Error::format)?);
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
            format: Format::Paraver(Paraver::new(trace)?.into()),
        })
    }

    /// The file that messages name.
    pub fn path(&self) -> &Path {
        &self.path
    }
}
