//! Bytes behind positioned reads, which threads can share.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;

use crate::{Error, Limits, Result};

enum Storage {
    File(File),
    Memory(Vec<u8>),
}

/// A range of a file or of bytes in memory.
#[derive(Clone)]
pub(crate) struct Extent {
    storage: Arc<Storage>,
    start: u64,
    len: u64,
}

impl Extent {
    pub fn of_file(file: File, len: u64) -> Self {
        Self {
            storage: Arc::new(Storage::File(file)),
            start: 0,
            len,
        }
    }

    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self {
            len: bytes.len() as u64,
            storage: Arc::new(Storage::Memory(bytes)),
            start: 0,
        }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Fails unless `len` bytes follow `offset`.
    pub fn require(&self, offset: u64, len: u64) -> Result<()> {
        let needed = offset.saturating_add(len);
        if needed <= self.len {
            return Ok(());
        }
        Err(Error::malformed(format_args!(
            "truncated: {needed} bytes are needed but {} are there",
            self.len
        )))
    }

    pub fn part(&self, offset: u64, len: u64) -> Result<Self> {
        self.require(offset, len)?;
        Ok(Self {
            storage: self.storage.clone(),
            start: self.start + offset,
            len,
        })
    }

    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.require(offset, buffer.len() as u64)?;
        let position = self.start + offset;
        match &*self.storage {
            Storage::File(file) => read_exact_at(file, buffer, position).map_err(Error::io),
            Storage::Memory(bytes) => {
                buffer.copy_from_slice(&bytes[position as usize..][..buffer.len()]);
                Ok(())
            }
        }
    }

    /// Allocates only once the bytes are known to be there.
    pub fn read_vec(&self, offset: u64, len: u64) -> Result<Vec<u8>> {
        self.require(offset, len)?;
        let mut bytes = vec![0; len as usize];
        self.read_at(offset, &mut bytes)?;
        Ok(bytes)
    }

    /// The first `len` bytes, or all if there are fewer.
    pub fn head(&self, len: u64) -> Result<Vec<u8>> {
        self.read_vec(0, len.min(self.len))
    }

    pub fn read_all(&self, limits: &Limits) -> Result<Vec<u8>> {
        if self.len > limits.inflated_bytes {
            return Err(too_large(limits));
        }
        self.read_vec(0, self.len)
    }

    pub fn reader(&self) -> impl Read + '_ {
        Sequential {
            extent: self,
            offset: 0,
        }
    }
}

fn too_large(limits: &Limits) -> Error {
    Error::limit("its size", "inflated_bytes", limits.inflated_bytes)
}

/// Reads a stream of unknown length to its end.
pub(crate) fn read_limited(
    stream: impl Read,
    limits: &Limits,
    failure: fn(io::Error) -> Error,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut limited = stream.take(limits.inflated_bytes.saturating_add(1));
    limited.read_to_end(&mut bytes).map_err(failure)?;
    if bytes.len() as u64 > limits.inflated_bytes {
        return Err(too_large(limits));
    }
    Ok(bytes)
}

struct Sequential<'a> {
    extent: &'a Extent,
    offset: u64,
}

impl Read for Sequential<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = (self.extent.len - self.offset).min(buffer.len() as u64) as usize;
        self.extent
            .read_at(self.offset, &mut buffer[..len])
            .map_err(io::Error::other)?;
        self.offset += len as u64;
        Ok(len)
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    use std::os::windows::fs::FileExt;

    let mut done = 0;
    while done < buffer.len() {
        match file.seek_read(&mut buffer[done..], offset + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => done += read,
        }
    }
    Ok(())
}
