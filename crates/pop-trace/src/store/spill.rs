//! The temporary file that holds pages which do not fit in memory.

use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use self::positioned::{read_at, write_at};
use super::locked;

/// A file of reusable slots. It has no name, so the system removes it however the program ends.
#[derive(Debug, Default)]
pub(super) struct SpillFile(Mutex<Slots>);

#[derive(Debug, Default)]
struct Slots {
    file: Option<Arc<File>>,
    end: u64,
    free_by_size: FxHashMap<usize, Vec<u64>>,
}

/// A place in the spill file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub offset: u64,
    size: usize,
}

impl SpillFile {
    /// Stores `bytes` in a new slot.
    pub fn write(&self, bytes: &[u8]) -> io::Result<Slot> {
        let mut slots = locked(&self.0);
        let size = bytes.len().next_multiple_of(1024);
        let reused = slots.free_by_size.get_mut(&size).and_then(Vec::pop);
        let offset = reused.unwrap_or(slots.end);
        slots.end = slots.end.max(offset + size as u64);
        let file = slots.file()?;
        // Other threads need not wait for the copying.
        drop(slots);
        write_at(&file, bytes, offset)?;
        Ok(Slot { offset, size })
    }

    pub fn read(&self, slot: Slot, bytes: &mut [u8]) -> io::Result<()> {
        self.read_at(slot.offset, bytes)
    }

    pub fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let file = locked(&self.0).file()?;
        read_at(&file, bytes, offset)
    }

    pub fn free(&self, slot: Slot) {
        let mut slots = locked(&self.0);
        let free = slots.free_by_size.entry(slot.size).or_default();
        free.push(slot.offset);
    }
}

impl Slots {
    fn file(&mut self) -> io::Result<Arc<File>> {
        match &mut self.file {
            Some(file) => Ok(file.clone()),
            empty => Ok(empty.insert(tempfile::tempfile()?.into()).clone()),
        }
    }
}

#[cfg(unix)]
mod positioned {
    use std::os::unix::fs::FileExt;

    use super::{File, io};

    pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
        file.write_all_at(bytes, offset)
    }

    pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        file.read_exact_at(bytes, offset)
    }
}

/// Elsewhere the threads take turns at a file's one position.
#[cfg(not(unix))]
mod positioned {
    use std::io::{Read, Seek, SeekFrom, Write};

    use super::{File, Mutex, io, locked};

    static TURN: Mutex<()> = Mutex::new(());

    pub fn write_at(mut file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
        let _turn = locked(&TURN);
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(bytes)
    }

    pub fn read_at(mut file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        let _turn = locked(&TURN);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(bytes)
    }
}
