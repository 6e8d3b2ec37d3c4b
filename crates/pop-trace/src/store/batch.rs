//! Records that are written once, and then used up from first to last.

use bytemuck::Pod;

use super::reading::warm;
use super::{Log, Store};

#[derive(Debug)]
pub(crate) enum Batch<T> {
    /// One round's records, which are gone before the budget need know of them.
    Loose(Vec<T>),
    Logged(Box<Log<T>>),
}

impl<T> Default for Batch<T> {
    fn default() -> Self {
        Self::Loose(Vec::new())
    }
}

impl<T: Pod> From<Log<T>> for Batch<T> {
    fn from(mut log: Log<T>) -> Self {
        log.park();
        Self::Logged(Box::new(log))
    }
}

impl<T: Pod> Batch<T> {
    #[inline]
    pub fn len(&self) -> u32 {
        match self {
            Self::Loose(records) => records.len() as u32,
            Self::Logged(log) => log.len(),
        }
    }

    pub fn append(&mut self, more: Vec<T>) {
        match self {
            Self::Loose(records) if records.is_empty() => *records = more,
            Self::Loose(records) => records.extend(more),
            Self::Logged(log) => log.extend(&more),
        }
    }

    /// Makes it count against the budget, and gives up its memory if that is full.
    pub fn park(&mut self, store: &Store) {
        if let Self::Loose(records) = self {
            let mut log = Log::new(store);
            log.extend(records);
            *self = Self::Logged(Box::new(log));
        }
        if let Self::Logged(log) = self {
            log.park();
        }
    }

    /// Takes out the first records that are left.
    #[inline]
    pub fn take_page(&mut self) -> Option<Vec<T>> {
        match self {
            Self::Loose(records) => Some(std::mem::take(records)).filter(|it| !it.is_empty()),
            Self::Logged(log) => log.take_page().inspect(|page| warm(page)),
        }
    }

    #[inline(always)]
    pub fn consume(mut self, mut visit: impl FnMut(&T)) {
        while let Some(page) = self.take_page() {
            for record in &page {
                visit(record);
            }
        }
    }
}
