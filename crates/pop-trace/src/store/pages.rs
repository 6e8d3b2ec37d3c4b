//! The pages of a log, which go to the spill file and come back. They hold bytes, so that this is
//! compiled once for all kinds of record.

use std::borrow::Cow;
use std::collections::VecDeque;

use super::Store;
use super::spill::Slot;

#[derive(Debug)]
pub(super) struct Pages {
    pages: Vec<Page>,
    /// Those in memory, oldest first.
    resident: VecDeque<u32>,
    /// Those before this one are gone.
    discarded: usize,
    pub store: Store,
}

#[derive(Debug)]
struct Page {
    /// Words, so that records are aligned. Empty while the page is spilled.
    words: Vec<u64>,
    bytes: usize,
    slot: Option<Slot>,
    /// Whether `words` differs from what `slot` holds.
    changed: bool,
}

impl Pages {
    pub fn new(store: &Store) -> Self {
        Self {
            pages: Vec::new(),
            resident: VecDeque::new(),
            discarded: 0,
            store: store.clone(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }

    /// Adds pages of a size. The last may be shorter.
    pub fn add(&mut self, bytes: &[u8], size: usize) {
        for bytes in bytes.chunks(size) {
            let mut page = Page {
                words: Vec::new(),
                bytes: bytes.len(),
                slot: None,
                changed: true,
            };
            page.allocate(&self.store).copy_from_slice(bytes);
            self.resident.push_back(self.pages.len() as u32);
            self.pages.push(page);
        }
    }

    /// A page, unless it is spilled.
    #[inline]
    pub fn resident(&self, number: usize) -> Option<&[u8]> {
        let page = &self.pages[number];
        bytemuck::cast_slice(&page.words).get(..page.bytes)
    }

    /// Brings a page into memory. It may have padding at its end.
    #[inline]
    pub fn load(&mut self, number: usize, changes: bool) -> &mut [u8] {
        if self.pages[number].words.is_empty() {
            self.read_back(number);
        }
        let page = &mut self.pages[number];
        page.changed |= changes;
        bytemuck::cast_slice_mut(&mut page.words)
    }

    #[cold]
    fn read_back(&mut self, number: usize) {
        assert!(number >= self.discarded, "a discarded record is used");
        self.shrink_to(self.store.working_pages() - 1);
        let page = &mut self.pages[number];
        read(page.slot, page.allocate(&self.store), &self.store);
        self.resident.push_back(number as u32);
    }

    /// A page from wherever it is, and the number of its bytes.
    pub fn copy(&self, number: usize) -> (Cow<'_, [u64]>, usize) {
        assert!(number >= self.discarded, "a discarded record is used");
        let Page {
            words, bytes, slot, ..
        } = &self.pages[number];
        if !words.is_empty() {
            return (words.into(), *bytes);
        }
        let mut words = vec![0; bytes.div_ceil(size_of::<u64>())];
        read(
            *slot,
            &mut bytemuck::cast_slice_mut(&mut words)[..*bytes],
            &self.store,
        );
        (words.into(), *bytes)
    }

    /// The first that is not discarded.
    pub fn first(&self) -> Option<usize> {
        (self.discarded < self.pages.len()).then_some(self.discarded)
    }

    pub fn discard_before(&mut self, end: usize) {
        while self.discarded < end {
            self.pages[self.discarded].release(&self.store);
            self.discarded += 1;
        }
        while self.resident.front().is_some_and(|&it| (it as usize) < end) {
            self.resident.pop_front();
        }
    }

    /// Removes the pages from a number on.
    pub fn truncate(&mut self, count: usize) {
        self.discarded = self.discarded.min(count);
        self.resident.retain(|&number| (number as usize) < count);
        (self.pages.drain(count..)).for_each(|mut page| page.release(&self.store));
    }

    /// Spills pages while memory is full, until so many are left.
    pub fn shrink_to(&mut self, pages: usize) {
        while self.resident.len() > pages && self.store.is_full() {
            let page = &mut self.pages[self.resident[0] as usize];
            if page.changed {
                self.store.note_spill();
                let file = &self.store.0.file;
                match file.write(page.bytes_mut()) {
                    Ok(slot) => page.slot.replace(slot).map_or((), |old| file.free(old)),
                    Err(error) => return self.store.fail(error),
                }
                page.changed = false;
            }
            page.free_memory(&self.store);
            self.resident.pop_front();
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        self.discard_before(self.pages.len());
    }
}

impl Page {
    fn allocate(&mut self, store: &Store) -> &mut [u8] {
        self.words = vec![0; self.bytes.div_ceil(size_of::<u64>())];
        store.charge(size_of_val(&self.words[..]));
        self.bytes_mut()
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.bytes]
    }

    fn free_memory(&mut self, store: &Store) {
        store.refund(size_of_val(&std::mem::take(&mut self.words)[..]));
    }

    fn release(&mut self, store: &Store) {
        self.free_memory(store);
        self.changed = false;
        if let Some(slot) = self.slot.take() {
            store.0.file.free(slot);
        }
    }
}

fn read(slot: Option<Slot>, to: &mut [u8], store: &Store) {
    if let Some(Err(error)) = slot.map(|slot| store.0.file.read(slot, to)) {
        store.fail(error);
    }
}
