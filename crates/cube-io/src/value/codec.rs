//! Between the bytes of a row in a file and its words in memory.

use super::{DataType, floats, floats_mut, scale_function};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub const NATIVE: Self = if cfg!(target_endian = "big") {
        Self::Big
    } else {
        Self::Little
    };

    /// An unsigned number of up to eight bytes.
    pub fn read(self, bytes: &[u8]) -> u64 {
        let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        match self {
            Self::Big => bytes.iter().fold(0, append),
            Self::Little => bytes.iter().rev().fold(0, append),
        }
    }

    /// Appends the low `size` bytes of `number`.
    pub fn write(self, number: u64, size: usize, out: &mut Vec<u8>) {
        match self {
            Self::Little => out.extend_from_slice(&number.to_le_bytes()[..size]),
            Self::Big => out.extend_from_slice(&number.to_be_bytes()[8 - size..]),
        }
    }
}

/// A field of a packed value.
#[derive(Clone, Copy)]
pub(super) enum Field {
    F64,
    U32,
    I32,
}

impl Field {
    /// Takes the field from the front of `bytes`, which the layout has made long enough.
    pub fn take(self, order: ByteOrder, bytes: &mut &[u8]) -> f64 {
        let (field, rest) = bytes.split_at(if matches!(self, Self::F64) { 8 } else { 4 });
        *bytes = rest;
        let bits = order.read(field);
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::U32 => bits as f64,
            Self::I32 => f64::from(bits as i32),
        }
    }

    pub fn put(self, order: ByteOrder, value: f64, out: &mut Vec<u8>) {
        match self {
            Self::F64 => order.write(value.to_bits(), 8, out),
            Self::U32 => order.write(u64::from(value.round() as u32), 4, out),
            Self::I32 => order.write(value as i32 as u64, 4, out),
        }
    }
}

const TAU_ATOMIC: [Field; 5] = [Field::U32, Field::F64, Field::F64, Field::F64, Field::F64];

impl DataType {
    /// Whether a row in a file is, byte for byte, the row in memory.
    pub(crate) fn is_stored_as_is(self, order: ByteOrder) -> bool {
        order == ByteOrder::NATIVE && self.stored_size() == 8 * self.lanes()
    }

    pub(crate) fn decode(self, order: ByteOrder, bytes: &[u8], row: &mut [u64]) -> Result<()> {
        let values = bytes
            .chunks_exact(self.stored_size())
            .zip(row.chunks_exact_mut(self.lanes()));
        for (mut stored, lanes) in values {
            match self {
                Self::TauAtomic => {
                    for (lane, field) in floats_mut(lanes).iter_mut().zip(TAU_ATOMIC) {
                        *lane = field.take(order, &mut stored);
                    }
                }
                Self::ScaleFunction => scale_function::decode(order, stored, floats_mut(lanes))?,
                _ if self.is_integer() => lanes[0] = self.widen(order.read(stored)),
                _ => {
                    for (lane, field) in lanes.iter_mut().zip(stored.chunks_exact(8)) {
                        *lane = order.read(field);
                    }
                }
            }
        }
        Ok(())
    }

    /// Appends the stored form of `row`.
    pub(crate) fn encode(self, order: ByteOrder, row: &[u64], out: &mut Vec<u8>) -> Result<()> {
        for lanes in row.chunks_exact(self.lanes()) {
            match self {
                Self::TauAtomic => {
                    for (&lane, field) in floats(lanes).iter().zip(TAU_ATOMIC) {
                        field.put(order, lane, out);
                    }
                }
                Self::ScaleFunction => scale_function::encode(order, floats(lanes), out),
                _ if !self.is_integer() => lanes.iter().for_each(|&lane| order.write(lane, 8, out)),
                _ if self.widen(lanes[0]) == lanes[0] => {
                    order.write(lanes[0], self.stored_size(), out)
                }
                _ => {
                    let value = lanes[0] as i64;
                    return Err(Error::invalid(format!("{value} does not fit in {self}")));
                }
            }
        }
        Ok(())
    }

    /// Extends the low bits that this integer type stores to a whole word.
    fn widen(self, word: u64) -> u64 {
        let spare = 64 - 8 * self.stored_size();
        if self.is_unsigned() {
            word << spare >> spare
        } else {
            ((word << spare) as i64 >> spare) as u64
        }
    }
}
