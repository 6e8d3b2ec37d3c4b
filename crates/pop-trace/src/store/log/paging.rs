//! How a log grows, and how its pages go to the spill file and come back.

use std::io;

use bytemuck::Pod;

use super::{LONGEST_TAIL, Log, PAGE, SMALL_PAGE};
use crate::store::spill::Slot;
use crate::store::{NONE, Store};

#[derive(Debug)]
pub(super) struct Page<T> {
    /// Empty while the page is spilled.
    pub records: Vec<T>,
    slot: Option<Slot>,
    /// Whether `records` differs from what `slot` holds.
    pub changed: bool,
}

impl<T: Pod> Log<T> {
    pub(in crate::store) fn read_spilled(&self, number: usize) -> Vec<T> {
        assert!(number >= self.discarded, "a discarded record is used");
        let mut records =
            vec![T::zeroed(); PAGE.min((self.len() - self.origin) as usize - number * PAGE)];
        let bytes = bytemuck::cast_slice_mut(&mut records);
        let slot = self.pages[number].slot;
        if let Some(Err(error)) = slot.map(|slot| self.store.0.file.read(slot, bytes)) {
            self.store.fail(error);
        }
        records
    }

    /// Takes out the first page that is left, or at last the tail.
    pub(in crate::store) fn take_page(&mut self) -> Option<Vec<T>> {
        let number = self.discarded;
        let Some(page) = self.pages.get_mut(number) else {
            self.store.refund(bytes_of(&self.tail));
            return Some(std::mem::take(&mut self.tail)).filter(|tail| !tail.is_empty());
        };
        let mut records = std::mem::take(&mut page.records);
        self.store.refund(bytes_of(&records));
        if records.is_empty() {
            records = self.read_spilled(number);
        }
        self.pages[number].release(&self.store);
        self.discarded += 1;
        Some(records)
    }

    /// Turns the tail into pages.
    pub(super) fn close_tail(&mut self) {
        if self.tail.is_empty() {
            self.store.refund(bytes_of(&std::mem::take(&mut self.tail)));
            return;
        }
        self.tail_start = self.len();
        let tail = std::mem::take(&mut self.tail);
        if tail.capacity() <= PAGE {
            return self.add_page(tail);
        }
        self.store.refund(bytes_of(&tail));
        for records in tail.chunks(PAGE).map(Vec::from) {
            self.store.charge(bytes_of(&records));
            self.add_page(records);
        }
    }

    fn add_page(&mut self, records: Vec<T>) {
        (self.resident).push_back(self.pages.len() as u32);
        self.pages.push(Page {
            records,
            slot: None,
            changed: true,
        });
    }

    /// Lets the tail take one more record, unless the log is as long as an index can tell.
    #[cold]
    pub(super) fn make_room(&mut self) -> bool {
        if self.len() as usize + 2 * LONGEST_TAIL > NONE as usize {
            let cause = "a thread has over 4 billion synchronisation records";
            self.store.fail(io::Error::other(cause));
            return false;
        }
        let (number, offset) = self.split(self.len());
        self.is_rolling &= self.tail.len() < LONGEST_TAIL;
        if offset == 0 && (!self.is_rolling || self.store.is_full()) {
            self.close_tail();
            self.shrink_to(self.store.working_pages());
        } else if offset > 0 && self.tail.is_empty() {
            self.reopen_tail(number);
        }
        let capacity = match self.tail.len() {
            0 if self.is_empty() => SMALL_PAGE,
            0..PAGE => PAGE,
            length => (length + length / 2).next_multiple_of(PAGE),
        };

        let before = bytes_of(&self.tail);
        self.tail.reserve_exact(capacity - self.tail.len());
        self.store.charge(bytes_of(&self.tail) - before);
        true
    }

    fn reopen_tail(&mut self, number: usize) {
        if self.pages[number].records.is_empty() {
            self.load(number);
        }
        self.resident
            .retain(|&resident| resident as usize != number);
        self.tail = std::mem::take(&mut self.pages[number].records);
        self.tail_start = self.origin + (number * PAGE) as u32;
        (self.pages.pop().iter_mut()).for_each(|page| page.release(&self.store));
    }

    #[cold]
    pub(super) fn load(&mut self, number: usize) {
        self.shrink_to(self.store.working_pages() - 1);
        let records = self.read_spilled(number);
        self.store.charge(bytes_of(&records));
        self.pages[number].records = records;
        self.resident.push_back(number as u32);
    }

    pub(super) fn shrink_to(&mut self, pages: usize) {
        while self.resident.len() > pages && self.store.is_full() {
            let page = &mut self.pages[self.resident[0] as usize];
            if page.changed {
                self.store.note_spill();
                let file = &self.store.0.file;
                match file.write(bytemuck::cast_slice(&page.records)) {
                    Ok(slot) => page.slot.replace(slot).map_or((), |old| file.free(old)),
                    Err(error) => return self.store.fail(error),
                }
                page.changed = false;
            }
            self.store
                .refund(bytes_of(&std::mem::take(&mut page.records)));
            self.resident.pop_front();
        }
    }
}

impl<T> Page<T> {
    pub fn release(&mut self, store: &Store) {
        store.refund(bytes_of(&std::mem::take(&mut self.records)));
        (self.slot.take().into_iter()).for_each(|slot| store.0.file.free(slot));
    }
}

impl<T> Drop for Log<T> {
    fn drop(&mut self) {
        self.store.refund(bytes_of(&self.tail));
        let kept = &mut self.pages[self.discarded..];
        kept.iter_mut().for_each(|page| page.release(&self.store));
    }
}

fn bytes_of<T>(records: &Vec<T>) -> usize {
    records.capacity() * size_of::<T>()
}
