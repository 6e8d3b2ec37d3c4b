//! A growing table of fixed-size records whose pages move to the spill file when memory is full.

mod tail;
#[cfg(test)]
mod tests;

use std::ops::Range;

use bytemuck::Pod;

use super::pages::Pages;
use super::reading::warm;
use super::{Batch, Reader, Store};

/// Records per page.
pub(super) const PAGE: usize = 256;
/// The first page starts small, as most logs of a wide trace are tiny.
const SMALL_PAGE: usize = 32;
/// A rolling log with this many records is not being discarded after all, and goes on in pages.
const LONGEST_TAIL: usize = 1 << 16;

/// Records addressed by index. An index that `push` did not return is a bug, and panics.
#[derive(Debug)]
pub(crate) struct Log<T> {
    /// The records from `tail_start` on: part of a page, or more while the log is rolling.
    tail: Vec<T>,
    tail_start: u32,
    is_rolling: bool,
    /// Full pages, from the record `origin` on. Only in a parked log is the last one the tail.
    pages: Pages,
    origin: u32,
    /// The records before this one are not to be used.
    first: u32,
}

impl<T: Pod> Log<T> {
    pub fn new(store: &Store) -> Self {
        Self {
            tail: Vec::new(),
            tail_start: 0,
            is_rolling: false,
            pages: Pages::new(store),
            origin: 0,
            first: 0,
        }
    }

    /// One whose old records will be discarded as new ones come: see [`roll`](Self::roll).
    pub fn rolling(store: &Store) -> Self {
        let mut log = Self::new(store);
        log.roll();
        log
    }

    /// Takes out all records. The log then expects about as many again, and soon.
    pub fn take_batch(&mut self) -> Batch<T> {
        if !self.is_rolling || self.tail_start > 0 || self.pages.store.is_full() {
            return std::mem::replace(self, Self::rolling(&self.pages.store)).into();
        }
        let (len, capacity) = (self.tail.len(), self.tail.capacity());
        // The budget's counter is shared by all threads, so small changes are not worth it.
        let next = match capacity > len + len / 2 + 16 {
            true => len + len / 4 + 8,
            false => capacity,
        };
        self.pages.store.refund((capacity - next) * size_of::<T>());
        Batch::Loose(std::mem::replace(&mut self.tail, Vec::with_capacity(next)))
    }

    /// Visits and drops all records. The log then expects about as many again, and soon.
    #[inline(always)]
    pub fn drain(&mut self, mut visit: impl FnMut(&T)) {
        if self.tail_start > 0 {
            return self.take_batch().consume(visit);
        }
        for record in &self.tail {
            visit(record);
        }
        self.tail.clear();
        self.roll();
    }

    /// Says that old records will be discarded as new ones come. As long as they are, the rest
    /// stays in one piece of memory, which is faster than pages.
    pub fn roll(&mut self) {
        self.is_rolling = true;
    }

    /// Appends copies of `record` until there are `len` records.
    pub fn fill_up(&mut self, record: T, len: u32) {
        while self.len() < len && (self.tail.len() < self.tail.capacity() || self.make_room()) {
            let wanted = (len - self.tail_start) as usize;
            self.tail.resize(wanted.min(self.tail.capacity()), record);
        }
    }

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.tail_start + self.tail.len() as u32
    }

    /// The index of the first record that is not discarded.
    #[inline(always)]
    pub fn first(&self) -> u32 {
        self.first
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Appends a record and returns its index.
    #[inline(always)]
    pub fn push(&mut self, record: T) -> u32 {
        self.push_with(
            #[inline(always)]
            || record,
        )
    }

    /// Like `push`. The record is made once there is room, so that it is written straight there.
    #[inline(always)]
    pub fn push_with(&mut self, record: impl FnOnce() -> T) -> u32 {
        if self.tail.len() == self.tail.capacity() {
            self.make_room();
        }
        // Asking again tells the compiler that `push` calls nothing.
        if self.tail.len() != self.tail.capacity() {
            self.tail.push(record());
        }
        self.len() - 1
    }

    pub fn extend(&mut self, mut records: &[T]) {
        while !records.is_empty() && (self.tail.len() < self.tail.capacity() || self.make_room()) {
            let room = self.tail.capacity() - self.tail.len();
            let (fitting, rest) = records.split_at(room.min(records.len()));
            self.tail.extend_from_slice(fitting);
            records = rest;
        }
    }

    #[inline(always)]
    pub fn get(&mut self, index: u32) -> T {
        *self.at(index)
    }

    /// Like `get`, without the copy.
    #[inline(always)]
    pub fn at(&mut self, index: u32) -> &T {
        let offset = index.wrapping_sub(self.tail_start) as usize;
        match offset < self.tail.len() {
            true => &self.tail[offset],
            false => self.in_page(index, false),
        }
    }

    /// Like `at`, for an index that may be the log's length.
    #[inline]
    pub fn try_at(&mut self, index: u32) -> Option<&T> {
        (index < self.len()).then(|| self.at(index))
    }

    #[inline(always)]
    pub fn get_mut(&mut self, index: u32) -> &mut T {
        let offset = index.wrapping_sub(self.tail_start) as usize;
        match offset < self.tail.len() {
            true => &mut self.tail[offset],
            false => self.in_page(index, true),
        }
    }

    #[cold]
    #[inline(never)]
    fn in_page(&mut self, index: u32, changes: bool) -> &mut T {
        let (number, offset) = self.split(index);
        let bytes = &mut self.pages.load(number, changes)[offset * size_of::<T>()..];
        bytemuck::from_bytes_mut(&mut bytes[..size_of::<T>()])
    }

    /// The page of an index, and its place there.
    #[inline(always)]
    pub(super) fn split(&self, index: u32) -> (usize, usize) {
        let index = index.wrapping_sub(self.origin) as usize;
        (index / PAGE, index % PAGE)
    }

    /// The first records of a range that is not empty: as many as lie side by side.
    #[inline(always)]
    pub fn piece(&mut self, range: Range<u32>) -> &[T] {
        let [start, end] = [range.start, range.end].map(|it| it.wrapping_sub(self.tail_start));
        match self.tail.get(start as usize..end as usize).is_some() {
            true => &self.tail[start as usize..end as usize],
            false => self.piece_of_page(range),
        }
    }

    /// Whether [`piece`](Self::piece) gives the whole range.
    #[inline(always)]
    pub fn is_one_piece(&self, range: &Range<u32>) -> bool {
        range.start >= self.tail_start
            || (!range.is_empty()
                && range.end <= self.tail_start
                && self.split(range.start).0 == self.split(range.end - 1).0)
    }

    #[inline(never)]
    fn piece_of_page(&mut self, range: Range<u32>) -> &[T] {
        assert!(range.end <= self.len(), "a record past the end is used");
        self.at(range.start);
        self.resident_piece(range).unwrap_or_default()
    }

    /// The first index of a range whose record fails a test that all before it pass.
    pub fn partition_point(&mut self, mut range: Range<u32>, passes: impl Fn(&T) -> bool) -> u32 {
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            match passes(self.at(middle)) {
                true => range.start = middle + 1,
                false => range.end = middle,
            }
        }
        range.start
    }

    /// The index of a range's first record that fails a test, or else the range's end.
    #[inline]
    pub fn skip_while(&mut self, mut range: Range<u32>, passes: impl Fn(&T) -> bool) -> u32 {
        while !range.is_empty() {
            let piece = self.piece(range.clone());
            match piece.iter().position(|it| !passes(it)) {
                Some(offset) => return range.start + offset as u32,
                None => range.start += piece.len() as u32,
            }
        }
        range.start
    }

    /// Visits a range with its indices, as fast as a slice.
    #[inline(always)]
    pub fn for_each_in(&mut self, mut range: Range<u32>, mut visit: impl FnMut(u32, &T)) {
        while !range.is_empty() {
            for record in self.piece(range.clone()) {
                visit(range.start, record);
                range.start += 1;
            }
        }
    }

    /// Like [`piece`](Self::piece), to be changed.
    #[inline]
    pub fn piece_mut(&mut self, range: Range<u32>) -> &mut [T] {
        let piece = self.piece(range.clone());
        let (length, size) = (piece.len(), size_of_val(piece));
        if let Some(offset) = range.start.checked_sub(self.tail_start) {
            return &mut self.tail[offset as usize..][..length];
        }
        let (number, offset) = self.split(range.start);
        let bytes = &mut self.pages.load(number, true)[offset * size_of::<T>()..];
        bytemuck::cast_slice_mut(&mut bytes[..size])
    }

    /// Brings records into the cache, unless they are too many for it.
    pub fn warm(&self, mut range: Range<u32>) {
        while (1..=LONGEST_TAIL / 8).contains(&range.len())
            && let Some(piece) = self.resident_piece(range.clone())
        {
            warm(piece);
            range.start += piece.len() as u32;
        }
    }

    /// Reads in order without changing the log, so that several threads can do so at once.
    pub fn iter(&self) -> Reader<'_, T> {
        self.range(self.first..self.len())
    }

    pub fn range(&self, range: Range<u32>) -> Reader<'_, T> {
        Reader::new(self, range)
    }

    /// The records with their indices.
    pub fn indexed(&self) -> impl Iterator<Item = (u32, T)> + '_ {
        (self.first..).zip(self.iter())
    }

    /// Gives up all pages if memory is full. Called when a log will not be used for a while.
    #[inline(never)]
    pub fn park(&mut self) {
        if self.pages.store.is_full() {
            self.close_tail();
            self.pages.shrink_to(0);
        }
    }

    /// Drops all records.
    pub fn clear(&mut self) {
        *self = Self::new(&self.pages.store);
    }

    /// Drops all records. The next one has this index.
    pub fn restart_at(&mut self, index: u32) {
        if !self.pages.is_empty() {
            *self = Self::rolling(&self.pages.store);
        }
        self.tail.clear();
        (self.origin, self.tail_start, self.first) = (index, index, index);
    }

    /// Gives up its room for more records if all so far are discarded.
    pub fn shrink(&mut self) {
        if self.first == self.len() && self.tail.capacity() > 0 {
            let len = std::mem::replace(self, Self::new(&self.pages.store)).len();
            self.restart_at(len);
        }
    }

    /// Frees the records before `index`, which must not be used again. The others keep their index.
    #[inline(never)]
    pub fn discard_before(&mut self, index: u32) {
        self.first = self.first.max(index);
        let end = self.split(index.clamp(self.origin, self.tail_start)).0;
        // Moving the rest is worth it only once it is the smaller part.
        let unused = index.saturating_sub(self.tail_start) as usize;
        let moves = self.is_rolling && unused > 0 && 2 * unused >= self.tail.len();
        self.pages.discard_before(end);
        if moves {
            self.tail.copy_within(unused.., 0);
            self.tail.truncate(self.tail.len() - unused);
            (self.origin, self.tail_start) = (index, index);
            self.pages.truncate(0);
        }
    }

    /// Like [`piece`](Self::piece), unless the records are spilled.
    #[inline(always)]
    pub(super) fn resident_piece(&self, range: Range<u32>) -> Option<&[T]> {
        let records = match range.start.checked_sub(self.tail_start) {
            Some(offset) => &self.tail[offset as usize..],
            None => {
                let (number, offset) = self.split(range.start);
                &bytemuck::cast_slice(self.pages.resident(number)?)[offset..]
            }
        };
        Some(&records[..records.len().min(range.len())])
    }
}
