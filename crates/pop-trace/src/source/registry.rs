//! Definitions that may still be found while events are read.

use std::hash::Hash;
use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;

/// Numbers distinct values, from any thread. The numbers then depend on timing, so no result may
/// be ordered by them.
#[derive(Debug)]
pub(crate) struct Registry<T>(RwLock<Entries<T>>);

#[derive(Debug)]
struct Entries<T> {
    values: Vec<Arc<T>>,
    numbers: FxHashMap<Arc<T>, u32>,
    declared: u32,
}

impl<T> Default for Registry<T> {
    fn default() -> Self {
        Self(RwLock::new(Entries {
            values: Vec::new(),
            numbers: FxHashMap::default(),
            declared: 0,
        }))
    }
}

impl<T: Eq + Hash> Registry<T> {
    /// The number of `value`, which is added if it is new.
    pub fn intern(&self, value: T) -> u32 {
        let mut entries = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(&number) = entries.numbers.get(&value) {
            return number;
        }
        let (value, number) = (Arc::new(value), entries.values.len() as u32);
        entries.values.push(value.clone());
        entries.numbers.insert(value, number);
        number
    }

    /// Says that the values so far are the trace's own list, whose order is fixed.
    pub fn end_declarations(&mut self) {
        let entries = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        entries.declared = entries.values.len() as u32;
    }

    /// The numbers in the trace's own list.
    pub fn declared(&self) -> std::ops::Range<u32> {
        0..self
            .0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .declared
    }

    pub fn any(&self, matches: impl Fn(&T) -> bool) -> bool {
        let entries = self.0.read().unwrap_or_else(PoisonError::into_inner);
        entries.values.iter().any(|value| matches(value))
    }

    /// The value of a number that `intern` gave.
    pub fn get(&self, number: u32) -> Arc<T> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).values[number as usize].clone()
    }
}
