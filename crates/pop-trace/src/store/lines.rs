//! Small tables that one thread writes all the time.

/// Processors fetch cache lines in pairs.
const LINES: usize = 128;

/// Like `resize`, but takes memory in whole cache lines, which other threads then do not fight for.
pub(crate) fn lengthen<T: Clone + Default>(table: &mut Vec<T>, length: usize) {
    let room = length.next_multiple_of(LINES.div_ceil(size_of::<T>()));
    table.reserve(room.saturating_sub(table.len()));
    table.resize(length, T::default());
}
