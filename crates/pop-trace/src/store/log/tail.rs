//! How a log's tail grows, and how it turns into pages and back.

use std::io;

use bytemuck::Pod;

use super::{LONGEST_TAIL, Log, PAGE, SMALL_PAGE};
use crate::store::{NONE, Store};

impl<T: Pod> Log<T> {
    #[inline(never)]
    pub(in crate::store) fn copy_page(&self, number: usize) -> Vec<T> {
        let (words, bytes) = self.pages.copy(number);
        bytemuck::cast_slice(&bytemuck::cast_slice::<u64, u8>(&words)[..bytes]).to_vec()
    }

    /// Takes out the first page that is left, or at last the tail.
    pub(in crate::store) fn take_page(&mut self) -> Option<Vec<T>> {
        let Some(number) = self.pages.first() else {
            let tail = self.replace_tail(Vec::new());
            return if tail.is_empty() { None } else { Some(tail) };
        };
        let records = self.copy_page(number);
        self.pages.discard_before(number + 1);
        Some(records)
    }

    /// Turns the tail into pages.
    #[inline(never)]
    pub(super) fn close_tail(&mut self) {
        const { assert!(align_of::<T>() <= align_of::<u64>()) };
        self.tail_start = self.len();
        let tail = self.replace_tail(Vec::new());
        (self.pages).add(bytemuck::cast_slice(&tail), PAGE * size_of::<T>());
    }

    /// Lets the tail take one more record, unless the log is as long as an index can tell.
    #[cold]
    #[inline(never)]
    pub(super) fn make_room(&mut self) -> bool {
        if is_too_long(self.len(), &self.pages.store) {
            return false;
        }
        let (number, offset) = self.split(self.len());
        self.is_rolling &= self.tail.len() < LONGEST_TAIL;
        if offset == 0 && (!self.is_rolling || self.pages.store.is_full()) {
            self.close_tail();
            self.pages.shrink_to(self.pages.store.working_pages());
        } else if offset > 0 && self.tail.is_empty() {
            self.replace_tail(self.copy_page(number));
            self.tail_start = self.origin + (number * PAGE) as u32;
            self.pages.truncate(number);
        }
        let (capacity, before) = (
            next_capacity(self.tail.len(), self.len()),
            self.tail.capacity(),
        );
        self.tail.reserve_exact(capacity - self.tail.len());
        (self.pages.store).charge((self.tail.capacity() - before) * size_of::<T>());
        true
    }

    fn replace_tail(&mut self, tail: Vec<T>) -> Vec<T> {
        (self.pages.store).exchange(self.tail.capacity(), tail.capacity(), size_of::<T>());
        std::mem::replace(&mut self.tail, tail)
    }
}

impl<T> Drop for Log<T> {
    fn drop(&mut self) {
        (self.pages.store).exchange(self.tail.capacity(), 0, size_of::<T>());
    }
}

fn is_too_long(records: u32, store: &Store) -> bool {
    let is_too_long = records as usize + 2 * LONGEST_TAIL > NONE as usize;
    if is_too_long {
        let cause = "a thread has over 4 billion synchronisation records";
        store.fail(io::Error::other(cause));
    }
    is_too_long
}

fn next_capacity(tail: usize, records: u32) -> usize {
    match tail {
        0 if records == 0 => SMALL_PAGE,
        0..PAGE => PAGE,
        _ => (tail + tail / 2).next_multiple_of(PAGE),
    }
}
