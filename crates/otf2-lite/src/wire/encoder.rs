use super::{ALL_ONES, BIG_ENDIAN, CHUNK_HEADER, LITTLE_ENDIAN, LONG_LENGTH};

/// Appends fields and records to a buffer.
#[derive(Debug, Default)]
pub(crate) struct Encoder {
    pub bytes: Vec<u8>,
    pub big_endian: bool,
    /// Set when a value did not fit the format, which spoils the record.
    pub fault: Option<&'static str>,
}

impl Encoder {
    pub(crate) fn new(big_endian: bool) -> Self {
        Self {
            big_endian,
            ..Self::default()
        }
    }

    #[inline]
    pub(crate) fn u8(&mut self, value: u8) {
        self.bytes.push(value);
    }

    /// The `size` least significant bytes of a value.
    #[inline]
    pub(crate) fn fixed(&mut self, value: u64, size: usize) {
        let end = self.bytes.len() + size;
        // Appending a whole word and cutting it is faster than a copy of varying length.
        self.bytes.extend_from_slice(&match self.big_endian {
            true => value.unbounded_shl(64 - 8 * size as u32).to_be_bytes(),
            false => value.to_le_bytes(),
        });
        self.bytes.truncate(end);
    }

    #[inline]
    pub(crate) fn c32(&mut self, value: u32) {
        self.c64(match value {
            u32::MAX => u64::MAX,
            _ => value.into(),
        });
    }

    #[inline(never)]
    pub(crate) fn c64(&mut self, value: u64) {
        if value == u64::MAX {
            return self.u8(ALL_ONES);
        }
        let size = 8 - value.leading_zeros() as usize / 8;
        self.u8(size as u8);
        self.fixed(value, size);
    }

    /// A negative value takes its full width, even -1, as in libotf2.
    pub(crate) fn signed(&mut self, value: i64, width: usize) {
        if value >= 0 {
            return self.c64(value as u64);
        }
        self.u8(width as u8);
        self.fixed(value as u64, width);
    }

    pub(crate) fn text(&mut self, text: &str) {
        if text.contains('\0') {
            self.fault = Some("a string contains a NUL character");
        }
        self.bytes.extend_from_slice(text.as_bytes());
        self.u8(0);
    }

    /// The two bytes that open a chunk or an anchor.
    pub(crate) fn start_chunk(&mut self) {
        self.u8(CHUNK_HEADER);
        self.u8(if self.big_endian {
            BIG_ENDIAN
        } else {
            LITTLE_ENDIAN
        });
    }

    pub(crate) fn count8(&mut self, count: usize) {
        if count > u8::MAX.into() {
            self.fault = Some("a list has more than 255 entries");
        }
        self.u8(count as u8);
    }

    /// A record with its id and length.
    #[inline]
    pub(crate) fn framed(&mut self, id: u8, payload: impl FnOnce(&mut Self)) {
        let start = self.begin_frame(id);
        payload(self);
        self.end_frame(start);
    }

    #[inline(never)]
    fn begin_frame(&mut self, id: u8) -> usize {
        self.bytes.extend_from_slice(&[id, LONG_LENGTH]);
        self.bytes.len()
    }

    #[inline(never)]
    fn end_frame(&mut self, start: usize) {
        let length = self.bytes.len() - start;
        if length < LONG_LENGTH.into() {
            self.bytes[start - 1] = length as u8;
        } else {
            self.fixed(length as u64, 8);
            self.bytes[start..].rotate_right(8);
        }
    }
}
