//! Going through logs from first to last.

use std::collections::VecDeque;
use std::ops::Range;

use bytemuck::Pod;

use super::log::PAGE;
use super::{Batch, Log, Store};

/// A queue with more batches than this is not being used up in time.
const LOOSE_BATCHES: usize = 2;

/// A range of a log's records.
#[derive(Debug)]
pub(crate) struct Reader<'a, T> {
    resident: std::slice::Iter<'a, T>,
    spilled: std::vec::IntoIter<T>,
    /// What follows those.
    rest: Range<u32>,
    log: &'a Log<T>,
}

impl<'a, T: Pod> Reader<'a, T> {
    pub(super) fn new(log: &'a Log<T>, rest: Range<u32>) -> Self {
        Self {
            resident: [].iter(),
            spilled: Vec::new().into_iter(),
            rest,
            log,
        }
    }

    /// The next record, which stays the next.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<&T> {
        if self.resident.len() == 0 {
            self.turn_page();
        }
        (self.resident.as_slice().first()).or_else(|| self.spilled.as_slice().first())
    }

    #[inline(always)]
    pub fn next_if(&mut self, is_due: impl FnOnce(&T) -> bool) -> Option<T> {
        self.peek().is_some_and(is_due).then(|| self.next())?
    }

    /// Moves to the next page if the present one is used up.
    #[inline]
    fn turn_page(&mut self) {
        if self.spilled.len() == 0 && !self.rest.is_empty() {
            self.fetch();
        }
    }

    #[inline(never)]
    fn next_off_page(&mut self) -> Option<T> {
        self.turn_page();
        (self.resident.next().copied()).or_else(|| self.spilled.next())
    }

    #[cold]
    fn fetch(&mut self) {
        if let Some(records) = self.log.resident_piece(self.rest.clone()) {
            self.rest.start += records.len() as u32;
            self.resident = records.iter();
            return;
        }
        let (number, start) = self.log.split(self.rest.start);
        let end = PAGE.min(start + self.rest.len());
        self.rest.start += (end - start) as u32;
        self.spilled = self.log.copy_page(number)[start..end].to_vec().into_iter();
    }
}

impl<T: Pod> Iterator for Reader<'_, T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        match self.resident.next() {
            Some(record) => Some(*record),
            None => self.next_off_page(),
        }
    }

    /// Page by page, which makes `for_each` as fast as on a slice.
    #[inline(always)]
    fn fold<B, F: FnMut(B, T) -> B>(mut self, mut result: B, mut visit: F) -> B {
        loop {
            let page = match self.resident.len() {
                0 => self.spilled.as_slice(),
                _ => self.resident.as_slice(),
            };
            for &record in page {
                result = visit(result, record);
            }
            if self.rest.is_empty() {
                return result;
            }
            (self.resident, self.spilled) = Default::default();
            self.fetch();
        }
    }
}

/// Batches that are used up one after another. Each page is freed as soon as it has been read.
#[derive(Debug)]
pub(crate) struct Queue<T> {
    page: Vec<T>,
    /// The next record of `page`.
    at: usize,
    batches: VecDeque<Batch<T>>,
    len: u64,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self {
            page: Vec::new(),
            at: 0,
            batches: VecDeque::new(),
            len: 0,
        }
    }
}

impl<T: Pod> Queue<T> {
    pub fn append(&mut self, mut batch: Batch<T>, store: &Store) {
        if self.remaining() == 0 && matches!(batch, Batch::Loose(_)) {
            (self.page, self.at) = (batch.take_page().unwrap_or_default(), 0);
        } else if batch.len() > 0 {
            if self.batches.len() >= LOOSE_BATCHES {
                batch.park(store);
            }
            self.len += u64::from(batch.len());
            self.batches.push_back(batch);
        }
    }

    pub fn remaining(&self) -> u64 {
        self.len + (self.page.len() - self.at) as u64
    }

    #[inline(always)]
    pub fn peek(&mut self) -> Option<&T> {
        if self.at >= self.page.len() {
            self.turn_page();
        }
        self.page.get(self.at)
    }

    /// The next records, as many as lie side by side.
    #[inline(always)]
    pub fn at_hand(&mut self) -> &[T] {
        self.peek();
        &self.page[self.at..]
    }

    /// Brings those into the cache.
    pub fn warm(&mut self) {
        warm(self.at_hand());
    }

    /// Drops some of those.
    #[inline(always)]
    pub fn skip_at_hand(&mut self, count: usize) {
        self.at += count;
    }

    /// Like `next`, without the copy.
    #[inline(always)]
    pub fn take_one(&mut self) -> Option<&T> {
        self.peek()?;
        self.at += 1;
        self.page.get(self.at - 1)
    }

    #[cold]
    fn turn_page(&mut self) {
        (self.page, self.at) = (Vec::new(), 0);
        while let Some(batch) = self.batches.front_mut() {
            if let Some(page) = batch.take_page() {
                self.len -= page.len() as u64;
                self.page = page;
                return;
            }
            self.batches.pop_front();
        }
    }
}

impl<T: Pod> Iterator for Queue<T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        self.take_one().copied()
    }
}

/// Brings records into the cache. Cache misses overlap in this loop, but not in one that has work
/// to do on each record.
pub(super) fn warm<T: Pod>(records: &[T]) {
    let lines = bytemuck::cast_slice::<T, u8>(records).chunks_exact(64);
    std::hint::black_box(lines.fold(0, |sum, line| sum ^ line[0]));
}
