//! How stores share the memory of an analysis.

use super::Store;
pub(crate) use crate::memory::default_memory;

impl Store {
    /// A store within one of so many equal parts of the memory, which is left with the others.
    pub fn split_off(memory: &mut Option<u64>, parts: u64) -> Self {
        let whole = memory.unwrap_or_else(default_memory);
        *memory = Some(whole - whole / parts);
        Self::within(whole / parts)
    }
}
