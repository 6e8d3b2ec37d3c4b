//! Keeps the observers of a scan, so that the scan need not be compiled for each kind of them.

use compile_once::vec_of;

use crate::scan::Observer;
use crate::source::LocationId;

pub(super) trait Observers {
    /// Replaces them with new ones, as a scan may have to begin again.
    fn renew(&mut self, locations: &[LocationId]) -> Vec<&mut dyn Observer>;
}

/// Neighbours in a list are in use on different threads, so they must not share a cache line.
#[repr(align(128))]
struct Apart<O>(O);

pub(super) struct ObserversOf<O, F> {
    all: Vec<Apart<O>>,
    new: F,
}

impl<O: Observer, F: Fn(LocationId) -> O> ObserversOf<O, F> {
    pub fn new(new: F) -> Self {
        Self {
            all: Vec::new(),
            new,
        }
    }

    /// By location.
    pub fn into_all(self) -> Vec<O> {
        vec_of(self.all.into_iter().map(|it| it.0))
    }
}

impl<O: Observer, F: Fn(LocationId) -> O> Observers for ObserversOf<O, F> {
    fn renew(&mut self, locations: &[LocationId]) -> Vec<&mut dyn Observer> {
        self.all.clear();
        (self.all).extend(locations.iter().map(|&it| Apart((self.new)(it))));
        vec_of(self.all.iter_mut().map(|it| &mut it.0 as _))
    }
}
