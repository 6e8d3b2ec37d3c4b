use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;

use crate::{Error, ErrorKind, Part, Result};

/// Reopening a file costs half as much as reading a window, but many systems allow only 256 open
/// files. So this many may stay open between reads, over all archives.
const KEPT_OPEN: usize = 80;
static KEPT: AtomicUsize = AtomicUsize::new(0);

/// Where the parts of an archive are.
#[derive(Debug, Clone)]
pub(super) enum Store {
    Disk { stem: PathBuf },
    Memory(FxHashMap<Part, Arc<Vec<u8>>>),
}

impl Store {
    pub(super) fn path(&self, part: Part) -> PathBuf {
        match self {
            Self::Disk { stem } => part.path(stem),
            Self::Memory(_) => part.path(Path::new("memory")),
        }
    }

    pub(super) fn open(&self, part: Part) -> Result<Source> {
        let path = self.path(part);
        match self {
            Self::Disk { .. } => Source::file(path).or_else(|error| match error.kind() {
                ErrorKind::Missing => (error.path().map(upper_case))
                    .and_then(|path| Source::file(path).ok())
                    .ok_or(error),
                _ => Err(error),
            }),
            Self::Memory(parts) => match parts.get(&part) {
                Some(bytes) => Ok(Source {
                    path,
                    size: bytes.len() as u64,
                    bytes: Bytes::Memory(bytes.clone()),
                }),
                None => Err(Error::new(ErrorKind::Missing, &path)),
            },
        }
    }
}

/// Some file systems and archivers turn extensions to upper case.
pub(super) fn upper_case(path: &Path) -> PathBuf {
    path.with_extension(path.extension().unwrap_or_default().to_ascii_uppercase())
}

/// One part, read by offset.
#[derive(Debug)]
pub(super) struct Source {
    pub path: PathBuf,
    pub size: u64,
    bytes: Bytes,
}

#[derive(Debug)]
enum Bytes {
    /// With the offset that it stands at.
    Open(File, u64, Option<Permit>),
    Closed,
    Memory(Arc<Vec<u8>>),
}

/// The right to keep a file open.
#[derive(Debug)]
struct Permit;

impl Permit {
    fn new() -> Option<Self> {
        let take = |kept| (kept < KEPT_OPEN).then_some(kept + 1);
        let taken = KEPT.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take);
        taken.is_ok().then(|| Self)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        KEPT.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Source {
    pub(super) fn file(path: PathBuf) -> Result<Self> {
        let opened = File::open(&path).and_then(|file| Ok((file.metadata()?.len(), file)));
        let (size, file) = opened.map_err(|error| Error::reading(error, &path))?;
        Ok(Self {
            path,
            size,
            bytes: Bytes::Open(file, 0, None),
        })
    }

    /// Fills `into`, which must end within [`Self::size`].
    pub(super) fn read(&mut self, offset: u64, into: &mut [u8]) -> Result<()> {
        if let Bytes::Memory(bytes) = &self.bytes {
            into.copy_from_slice(&bytes[offset as usize..][..into.len()]);
            return Ok(());
        }
        (self.read_file(offset, into)).map_err(|error| Error::reading(error, &self.path).at(offset))
    }

    fn read_file(&mut self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        let (mut file, position, permit) = match std::mem::replace(&mut self.bytes, Bytes::Closed) {
            Bytes::Open(file, position, permit) => (file, position, permit),
            _ => (File::open(&self.path)?, 0, None),
        };
        if position != offset {
            file.seek(SeekFrom::Start(offset))?;
        }
        file.read_exact(into)?;
        let end = offset + into.len() as u64;
        if end < self.size
            && let Some(permit) = permit.or_else(Permit::new)
        {
            self.bytes = Bytes::Open(file, end, Some(permit));
        }
        Ok(())
    }
}
