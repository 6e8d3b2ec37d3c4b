//! Work on several items at once, with this crate's error.

use crate::error::Result;

/// The results in the order of the items, or the error of the first item that fails.
pub(crate) fn try_map<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    compile_once::parallel::try_map(items, work)
}
