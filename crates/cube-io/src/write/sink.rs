//! Where bytes go: positioned writes, which threads can share.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use whole_file::NewFile;

use crate::read::Extent;
use crate::{Error, Result};

pub enum Sink {
    File { file: File, folder: PathBuf },
    Memory(Mutex<Vec<u8>>),
}

impl Sink {
    pub fn memory() -> Self {
        Self::Memory(Mutex::default())
    }

    /// Scratch space of the same sort. A file has no name, so nothing is ever left behind.
    pub fn scratch(&self) -> Result<Self> {
        Ok(match self {
            Self::File { folder, .. } => Self::File {
                file: tempfile::tempfile_in(folder).map_err(Error::io)?,
                folder: folder.clone(),
            },
            Self::Memory(_) => Self::memory(),
        })
    }

    /// Bytes that are skipped over are zero.
    pub fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        match self {
            Self::File { file, .. } => write_all_at(file, bytes, offset).map_err(Error::io),
            Self::Memory(memory) => {
                let mut memory = memory.lock().unwrap_or_else(PoisonError::into_inner);
                let (start, end) = (offset as usize, offset as usize + bytes.len());
                if memory.len() < end {
                    memory.resize(end, 0);
                }
                memory[start..end].copy_from_slice(bytes);
                Ok(())
            }
        }
    }

    /// A buffered stream of writes from `offset` on.
    pub fn stream(&self, offset: u64) -> impl Write + '_ {
        io::BufWriter::with_capacity(1 << 18, Stream { sink: self, offset })
    }

    pub fn into_bytes(self) -> Vec<u8> {
        match self {
            Self::Memory(memory) => memory.into_inner().unwrap_or_else(PoisonError::into_inner),
            Self::File { .. } => Vec::new(),
        }
    }

    /// The `len` bytes that were written, for reading.
    pub fn into_extent(self, len: u64) -> Extent {
        match self {
            Self::File { file, .. } => Extent::of_file(file, len),
            memory => Extent::of_bytes(memory.into_bytes()),
        }
    }
}

struct Stream<'a> {
    sink: &'a Sink,
    offset: u64,
}

impl Write for Stream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink
            .write_at(self.offset, bytes)
            .map_err(io::Error::other)?;
        self.offset += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes `path` whole or not at all.
pub fn replace_file(path: &Path, fill: impl FnOnce(&Sink) -> Result<()>) -> Result<()> {
    let new = NewFile::create(path).map_err(|cause| Error::io(cause).at("cannot write here"))?;
    fill(&Sink::File {
        file: new.as_file().try_clone().map_err(Error::io)?,
        folder: new.folder().into(),
    })?;
    new.commit().map_err(Error::io)
}

#[cfg(unix)]
fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

#[cfg(windows)]
fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match std::os::windows::fs::FileExt::seek_write(file, &bytes[done..], offset + done as u64)?
        {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            written => done += written,
        }
    }
    Ok(())
}
