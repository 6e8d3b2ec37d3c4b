//! How fields and records look as bytes, for reading and writing alike.

mod codecs;
mod cursor;
mod encoder;

pub(crate) use codecs::{Codec, Count8, Count32, FixedTime, MetricValues, Plain, PropertyValue};
pub(crate) use cursor::{Cursor, Decoded, Fault, LOW_BYTES, Scratch, compressed_size};
pub(crate) use encoder::Encoder;

pub(crate) const END_OF_CHUNK: u8 = 0;
pub(crate) const END_OF_BUFFER: u8 = 1;
pub(crate) const END_OF_FILE: u8 = 2;
pub(crate) const CHUNK_HEADER: u8 = 3;
pub(crate) const TIMESTAMP: u8 = 5;
pub(crate) const ATTRIBUTE_LIST: u8 = 6;
pub(crate) const ENTER: u8 = 12;
pub(crate) const LEAVE: u8 = 13;
pub(crate) const METRIC: u8 = 31;

pub(crate) const LITTLE_ENDIAN: u8 = 0x42;
pub(crate) const BIG_ENDIAN: u8 = 0x23;
pub(crate) const CHUNK_HEADER_BYTES: usize = 18;
/// In place of a record's length: the length follows in eight bytes.
pub(crate) const LONG_LENGTH: u8 = 0xFF;
/// In place of an integer's size: every bit of the value is set.
pub(crate) const ALL_ONES: u8 = 0xFF;

/// Whether an event is a single compressed integer with no length before it.
#[inline]
pub(crate) fn is_unframed_event(id: u8) -> bool {
    matches!(id, ENTER | LEAVE | 16 | 17 | 20 | 21 | 24 | 28..=30)
}

/// Marks a branch as seldom taken, so that the compiler lays out the other one in a straight line.
#[cold]
#[inline(always)]
pub(crate) fn rarely() {}

/// The codec that a table names for a field, else the one of the field's type.
macro_rules! codec {
    () => {
        $crate::wire::Plain
    };
    ($codec:ident) => {
        $crate::wire::$codec
    };
}
pub(crate) use codec;
