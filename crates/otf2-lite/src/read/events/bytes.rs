//! Decodes common events from a fixed number of little-endian bytes, which needs no bounds checks.
//! Whatever is long, rare or damaged gives `None`, and is left to the general path.

use crate::Event;
use crate::read::Translation;
use crate::wire::{Cursor, ENTER, LEAVE, LOW_BYTES, TIMESTAMP, is_unframed_event};

pub(super) const TIMESTAMP_BYTES: usize = 9;
/// More than the fields of any common event take.
const RECORD_BYTES: usize = 48;
pub(super) const LOOKAHEAD: usize = TIMESTAMP_BYTES + RECORD_BYTES;

/// A record and what follows it.
pub(super) type Bytes = [u8; RECORD_BYTES];

/// The time that stands before a record, if any; where the record starts; and the record.
#[inline(always)]
pub(super) fn split_time(bytes: &[u8; LOOKAHEAD]) -> (Option<u64>, usize, &Bytes) {
    let ([record @ .., _, _, _, _, _, _, _, _, _], [_, _, _, _, _, _, _, _, _, later @ ..]) =
        (bytes, bytes);
    match bytes[0] {
        TIMESTAMP => (Some(number(record, 1, 8)), TIMESTAMP_BYTES, later),
        _ => (None, 0, record),
    }
}

/// A quick test, which every timestamp with a [`Leaf`] after it passes.
#[inline(always)]
pub(super) fn may_be_leaf(bytes: &[u8; LOOKAHEAD]) -> bool {
    let size = usize::from(bytes[TIMESTAMP_BYTES + 1] & 3);
    bytes[2 * TIMESTAMP_BYTES + 2 + size] == LEAVE
}

/// An enter that its leave follows.
pub(super) struct Leaf {
    /// The bytes of the enter.
    pub enter: u32,
    pub leave: u64,
    /// Of both records.
    pub length: usize,
}

/// The leaf that starts here, if its region's id has this size.
#[inline(always)]
pub(super) fn leaf_at(record: &Bytes, size: usize) -> Option<Leaf> {
    let (length, enter) = (2 + size, number(record, 0, 2 + size));
    let second = length + TIMESTAMP_BYTES;
    let is_leaf = enter as u16 == u16::from_le_bytes([ENTER, size as u8])
        && record[length] == TIMESTAMP
        && number(record, second, length) == enter + u64::from(LEAVE - ENTER);
    is_leaf.then(|| Leaf {
        enter: enter as u32,
        leave: number(record, length + 1, 8),
        length: second + length,
    })
}

/// The `size` bytes from `start` on, as a number.
#[inline(always)]
fn number(record: &Bytes, start: usize, size: usize) -> u64 {
    let word = record[start..].first_chunk().copied().unwrap_or_default();
    u64::from_le_bytes(word) & LOW_BYTES[size]
}

/// The event with this id, and the record's length.
#[inline(always)]
pub(super) fn decode<'a, const ID: u8>(
    record: &'a Bytes,
    by: &'a Translation,
    guesses_sizes: bool,
) -> Option<(Event<'a>, usize)> {
    let (start, length) = match is_unframed_event(ID) {
        true if record[1] > 8 => return None,
        true => (1, 1 + usize::from(record[1])),
        false => (2, record[1].into()),
    };
    if start + length > RECORD_BYTES {
        return None;
    }
    let event = Cursor::record(
        &record[start..],
        length,
        false,
        #[inline(always)]
        |cursor| {
            cursor.translate(by, None);
            cursor.guesses_sizes = guesses_sizes;
            Event::decode(ID, cursor)
        },
    );
    Some((event.ok()?, start + length))
}
