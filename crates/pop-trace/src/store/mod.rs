//! Where synchronisation records live: in memory up to a budget, and beyond it in a temporary file.

mod batch;
mod lengths;
mod lines;
mod log;
mod pages;
mod pending;
mod reading;
mod spill;
mod track;

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use batch::Batch;
pub(crate) use lengths::Lengths;
pub(crate) use lines::lengthen;
pub(crate) use log::Log;
pub(crate) use pending::{ByPartner, Pending};
pub(crate) use reading::{Queue, Reader};
use spill::SpillFile;
pub use track::{Cell, Columns, Grid, Span, Total};
pub(crate) use track::{Shape, Track, TrackWriter, longest};

pub(crate) use crate::memory::default_memory;
use crate::{Error, Result};

/// Stands for "no record" wherever a record refers to another by its index.
pub(crate) const NONE: u32 = u32::MAX;

/// What a program takes however small its budget is, beyond its usual half.
const RESERVE: u64 = 16 << 20;

/// The memory budget and the spill file that all logs of one analysis share.
#[derive(Clone, Debug)]
pub(crate) struct Store(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    budget: u64,
    /// Where pages start to leave. It falls once any have, see [`Store::note_spill`].
    limit: AtomicU64,
    resident: AtomicU64,
    file: SpillFile,
    /// Logs cannot fail on each access and stay fast, so the first failure waits here.
    failure: Mutex<Option<io::Error>>,
    has_failed: AtomicBool,
}

impl Store {
    pub fn new(budget: u64) -> Self {
        Self(Arc::new(Shared {
            budget,
            limit: AtomicU64::new(budget),
            resident: AtomicU64::new(0),
            file: SpillFile::default(),
            failure: Mutex::new(None),
            has_failed: AtomicBool::new(false),
        }))
    }

    /// Leaves room for call trees, buffers, the pages in use, and what the allocator holds back.
    pub fn within(memory: u64) -> Self {
        Self::new(memory / 2 - (memory / 4).min(RESERVE))
    }

    /// A store within one of so many equal parts of the memory, which is left with the others.
    pub fn split_off(memory: &mut Option<u64>, parts: u64) -> Self {
        let whole = memory.unwrap_or_else(default_memory);
        *memory = Some(whole - whole / parts);
        Self::within(whole / parts)
    }

    /// Fails if a log could not be written or read. Each step of an analysis ends with this.
    pub fn check(&self) -> Result<()> {
        let has_failed = self.0.has_failed.load(Ordering::Acquire);
        match has_failed.then(|| locked(&self.0.failure).take()).flatten() {
            Some(cause) => Err(Error::spill(cause)),
            None => Ok(()),
        }
    }

    fn fail(&self, error: io::Error) {
        locked(&self.0.failure).get_or_insert(error);
        self.0.has_failed.store(true, Ordering::Release);
    }

    fn charge(&self, bytes: usize) {
        self.0.resident.fetch_add(bytes as u64, Ordering::Relaxed);
    }

    fn refund(&self, bytes: usize) {
        if bytes > 0 {
            self.0.resident.fetch_sub(bytes as u64, Ordering::Relaxed);
        }
    }

    /// Books room for a new number of records of a size, in place of an old one.
    #[inline(never)]
    fn exchange(&self, old: usize, new: usize, size: usize) {
        match new > old {
            true => self.charge((new - old) * size),
            false => self.refund((old - new) * size),
        }
    }

    pub fn budget(&self) -> u64 {
        self.0.budget
    }

    pub fn is_full(&self) -> bool {
        self.0.resident.load(Ordering::Relaxed) > self.0.limit.load(Ordering::Relaxed)
    }

    /// No log can evict another's pages. So those at rest must leave most of the budget to those
    /// in use, which can be all locations' at once.
    fn note_spill(&self) {
        self.0.limit.store(self.0.budget / 4, Ordering::Relaxed);
    }

    /// The pages that a log in use keeps when memory is full. Access is nearly sequential, so a few
    /// do.
    fn working_pages(&self) -> usize {
        match self.0.resident.load(Ordering::Relaxed) > self.0.budget {
            true => 3,
            false => 8,
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
