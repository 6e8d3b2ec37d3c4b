//! A place in one of a script's logs.

use bytemuck::Pod;

use crate::store::{Log, Reader};

/// Records that are fetched into the cache at once.
const AHEAD: u32 = 64;

/// A reader that prefetches. A replay switches between more logs than the hardware's prefetcher
/// can follow.
pub(super) struct Cursor<'a, T> {
    reader: Reader<'a, T>,
    log: &'a Log<T>,
    /// The number of records that have been taken.
    pub taken: u32,
}

impl<'a, T: Pod> Cursor<'a, T> {
    pub fn new(log: &'a Log<T>) -> Self {
        Self {
            reader: log.iter(),
            log,
            taken: 0,
        }
    }

    #[inline(always)]
    pub fn next_if(&mut self, is_due: impl FnOnce(&T) -> bool) -> Option<T> {
        let record = *self.reader.peek()?;
        is_due(&record).then(|| {
            self.reader.next();
            self.taken += 1;
            if self.taken.is_multiple_of(AHEAD) {
                self.warm();
            }
            record
        })
    }

    #[inline(always)]
    pub fn next(&mut self) -> Option<T> {
        self.next_if(|_| true)
    }

    #[inline(never)]
    fn warm(&self) {
        (self.log).warm(self.taken..self.log.len().min(self.taken + AHEAD));
    }
}
