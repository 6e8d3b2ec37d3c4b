use super::{ALL_ONES, Codec, rarely};
use crate::read::Translation;
use crate::{MappingType, StringRef, Value};

/// Why a record cannot be decoded. Its reader adds the file and the offset.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    Short,
    WideInteger,
    Invalid(&'static str),
}

impl Fault {
    pub(crate) fn text(self) -> &'static str {
        match self {
            Self::Short => "a record is shorter than its fields",
            Self::WideInteger => "an integer is wider than its field",
            Self::Invalid(why) => why,
        }
    }
}

pub(crate) type Decoded<T> = Result<T, Fault>;

/// Reused room for the lists that an event borrows.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    pub values: Vec<Value>,
    pub strings: Vec<StringRef>,
}

/// The number of bytes that follow the size byte of a compressed integer.
#[inline]
pub(crate) fn compressed_size(size_byte: u8) -> usize {
    match size_byte {
        ALL_ONES => 0,
        size => size.into(),
    }
}

/// By size, the mask of that many bytes.
pub(crate) const LOW_BYTES: [u64; 9] = {
    let (mut masks, mut size) = ([0; 9], 1);
    while size <= 8 {
        masks[size] = u64::MAX >> (64 - 8 * size);
        size += 1;
    }
    masks
};

/// The integer whose size byte is more than its field allows.
#[inline(always)]
fn oversized(size: u8) -> Decoded<u64> {
    match size {
        ALL_ONES => Ok(u64::MAX),
        _ => Err(Fault::WideInteger),
    }
}

#[inline(never)]
fn fold(bytes: &[u8], big_endian: bool) -> u64 {
    let append = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
    match big_endian {
        true => bytes.iter().fold(0, append),
        false => bytes.iter().rfold(0, append),
    }
}

/// A checked position in the payload of one record.
///
/// It sees the bytes after the record too, so that it can load whole words. Whether the fields
/// stayed within the record is checked once, at the end.
pub(crate) struct Cursor<'a> {
    bytes: &'a [u8],
    /// Where in `bytes` the next field starts, and where the record ends.
    at: usize,
    end: usize,
    big_endian: bool,
    translation: Option<&'a Translation>,
    scratch: Option<&'a mut Scratch>,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8], big_endian: bool) -> Self {
        Self {
            bytes,
            at: 0,
            end: bytes.len(),
            big_endian,
            translation: None,
            scratch: None,
        }
    }

    /// Decodes the record that fills the first `length` bytes of `window`.
    #[inline(always)]
    pub(crate) fn record<T>(
        window: &'a [u8],
        length: usize,
        big_endian: bool,
        decode: impl FnOnce(&mut Self) -> Decoded<T>,
    ) -> Decoded<T> {
        let mut cursor = Self::new(window, big_endian);
        cursor.end = length;
        let decoded = decode(&mut cursor);
        match cursor.at > cursor.end {
            true => Err(Fault::Short),
            false => decoded,
        }
    }

    /// Makes ids and times global as they are read, which only events need.
    #[inline]
    pub(crate) fn translate(&mut self, by: &'a Translation, scratch: Option<&'a mut Scratch>) {
        self.translation = Some(by);
        self.scratch = scratch;
    }

    pub(crate) fn take_scratch(&mut self) -> &'a mut Scratch {
        self.scratch.take().expect("an event has at most one list")
    }

    #[inline(always)]
    pub(crate) fn global_id(&self, kind: MappingType, id: u64) -> u64 {
        match self.translation {
            Some(by) => by.global_id(kind, id),
            None => id,
        }
    }

    pub(crate) fn global_time(&self, time: u64) -> u64 {
        self.translation.map_or(time, |by| by.clock.correct(time))
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..self.end).unwrap_or_default()
    }

    /// The bytes from the next field on, past the record's end.
    #[inline(always)]
    fn ahead(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    #[inline(always)]
    pub(crate) fn u8(&mut self) -> Decoded<u8> {
        let byte = *self.bytes.get(self.at).ok_or(Fault::Short)?;
        self.at += 1;
        Ok(byte)
    }

    /// An unsigned integer of `size` bytes, at most eight.
    #[inline(always)]
    pub(crate) fn fixed(&mut self, size: usize) -> Decoded<u64> {
        let value = match self.ahead().first_chunk::<8>() {
            Some(&word) if !self.big_endian => u64::from_le_bytes(word) & LOW_BYTES[size],
            _ => fold(
                self.ahead().get(..size).ok_or(Fault::Short)?,
                self.big_endian,
            ),
        };
        self.at += size;
        Ok(value)
    }

    #[inline(always)]
    fn compressed(&mut self, width: u8) -> Decoded<u64> {
        // With room for the widest integer, one bounds check serves.
        if let Some(&[size, ref word @ ..]) = self.ahead().first_chunk::<9>()
            && !self.big_endian
        {
            // With a branch for each common size, the processor need not wait for the size byte.
            let (value, size) = if size == 1 {
                (word[0].into(), 1)
            } else if size == 0 {
                (0, 0)
            } else if size == 2 {
                (u16::from_le_bytes([word[0], word[1]]).into(), 2)
            } else if size <= width {
                let size = usize::from(size);
                (u64::from_le_bytes(*word) & LOW_BYTES[size], size)
            } else {
                rarely();
                self.at += 1;
                return oversized(size);
            };
            self.at += 1 + size;
            return Ok(value);
        }
        match self.u8()? {
            size if size <= width => self.fixed(size.into()),
            size => oversized(size),
        }
    }

    #[inline(always)]
    pub(crate) fn c32(&mut self) -> Decoded<u32> {
        Ok(self.compressed(4)? as u32)
    }

    #[inline(always)]
    pub(crate) fn c64(&mut self) -> Decoded<u64> {
        self.compressed(8)
    }

    /// Any field. Off the fast path, a decoder in every record is not worth its build time.
    #[inline(never)]
    pub(crate) fn field<C: Codec<'a, T>, T>(&mut self) -> Decoded<T> {
        C::decode(self)
    }

    /// Text up to a NUL.
    pub(crate) fn text(&mut self) -> Decoded<String> {
        let length = self.ahead().iter().position(|&byte| byte == 0);
        let bytes = &self.ahead()[..length.ok_or(Fault::Short)?];
        self.at += bytes.len() + 1;
        Ok(String::from_utf8_lossy(bytes).into())
    }
}
