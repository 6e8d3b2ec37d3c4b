use crate::wire::{Codec, Cursor, Decoded, Encoder, Plain};
use crate::{MappingType, StringRef, ValueType};

/// The value of an attribute, a property or a counter.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// An unsigned byte.
    U8(u8),
    /// An unsigned 16-bit integer.
    U16(u16),
    /// An unsigned 32-bit integer.
    U32(u32),
    /// An unsigned 64-bit integer, as most counters are.
    U64(u64),
    /// A signed byte.
    I8(i8),
    /// A signed 16-bit integer.
    I16(i16),
    /// A signed 32-bit integer.
    I32(i32),
    /// A signed 64-bit integer.
    I64(i64),
    /// A single-precision number.
    F32(f32),
    /// A double-precision number.
    F64(f64),
    /// A string.
    String(StringRef),
    /// The id of a definition of another kind.
    Reference(MappingType, u64),
    /// The raw bits of a value with no type, or one of a newer OTF2.
    Other(ValueType, u64),
}

impl Default for Value {
    fn default() -> Self {
        Self::Other(ValueType::NONE, 0)
    }
}

fn referenced_kind(value_type: ValueType) -> Option<MappingType> {
    let kind = MappingType(value_type.0.checked_sub(ValueType::STRING.0)?);
    (kind <= MappingType::LOCATION_GROUP).then_some(kind)
}

impl Value {
    /// The type as OTF2 numbers it.
    pub fn value_type(self) -> ValueType {
        match self {
            Self::U8(_) => ValueType::UINT8,
            Self::U16(_) => ValueType::UINT16,
            Self::U32(_) => ValueType::UINT32,
            Self::U64(_) => ValueType::UINT64,
            Self::I8(_) => ValueType::INT8,
            Self::I16(_) => ValueType::INT16,
            Self::I32(_) => ValueType::INT32,
            Self::I64(_) => ValueType::INT64,
            Self::F32(_) => ValueType::FLOAT,
            Self::F64(_) => ValueType::DOUBLE,
            Self::String(_) => ValueType::STRING,
            Self::Reference(kind, _) => ValueType(kind.0.saturating_add(ValueType::STRING.0)),
            Self::Other(value_type, _) => value_type,
        }
    }

    /// The value as a number, unless it is a reference. Integers above 2^53 are rounded.
    pub fn as_f64(self) -> Option<f64> {
        Some(match self {
            Self::U8(_) | Self::U16(_) | Self::U32(_) | Self::U64(_) => self.bits() as f64,
            Self::I8(_) | Self::I16(_) | Self::I32(_) | Self::I64(_) => self.bits() as i64 as f64,
            Self::F32(value) => value.into(),
            Self::F64(value) => value,
            Self::String(_) | Self::Reference(..) | Self::Other(..) => return None,
        })
    }

    /// The raw bits; signed integers are extended to 64.
    #[inline]
    pub fn bits(self) -> u64 {
        match self {
            Self::U8(value) => value.into(),
            Self::U16(value) => value.into(),
            Self::U32(value) | Self::String(StringRef(value)) => value.into(),
            Self::U64(bits) | Self::Reference(_, bits) | Self::Other(_, bits) => bits,
            Self::I8(value) => value as u64,
            Self::I16(value) => value as u64,
            Self::I32(value) => value as u64,
            Self::I64(value) => value as u64,
            Self::F32(value) => value.to_bits().into(),
            Self::F64(value) => value.to_bits(),
        }
    }

    #[inline]
    pub(crate) fn from_bits(value_type: ValueType, bits: u64) -> Self {
        match value_type {
            ValueType::UINT8 => Self::U8(bits as u8),
            ValueType::UINT16 => Self::U16(bits as u16),
            ValueType::UINT32 => Self::U32(bits as u32),
            ValueType::UINT64 => Self::U64(bits),
            ValueType::INT8 => Self::I8(bits as i8),
            ValueType::INT16 => Self::I16(bits as i16),
            ValueType::INT32 => Self::I32(bits as i32),
            ValueType::INT64 => Self::I64(bits as i64),
            ValueType::FLOAT => Self::F32(f32::from_bits(bits as u32)),
            ValueType::DOUBLE => Self::F64(f64::from_bits(bits)),
            ValueType::STRING => Self::String(StringRef(bits as u32)),
            _ => match referenced_kind(value_type) {
                Some(kind) => Self::Reference(kind, bits),
                None => Self::Other(value_type, bits),
            },
        }
    }
}

enum Layout {
    Fixed(usize),
    Compressed32,
    Compressed64,
}

fn layout(value_type: ValueType) -> Layout {
    match value_type {
        ValueType::UINT8 | ValueType::INT8 => Layout::Fixed(1),
        ValueType::UINT16 | ValueType::INT16 => Layout::Fixed(2),
        ValueType::FLOAT => Layout::Fixed(4),
        ValueType::DOUBLE => Layout::Fixed(8),
        ValueType::UINT32 | ValueType::INT32 => Layout::Compressed32,
        _ => match referenced_kind(value_type) {
            None | Some(MappingType::LOCATION) => Layout::Compressed64,
            Some(_) => Layout::Compressed32,
        },
    }
}

#[inline(always)]
fn decode_value(value_type: ValueType, cursor: &mut Cursor<'_>) -> Decoded<Value> {
    let bits = match layout(value_type) {
        Layout::Fixed(size) => cursor.fixed(size)?,
        Layout::Compressed32 => cursor.c32()?.into(),
        Layout::Compressed64 => cursor.c64()?,
    };
    let bits = referenced_kind(value_type).map_or(bits, |kind| cursor.global_id(kind, bits));
    Ok(Value::from_bits(value_type, bits))
}

impl Codec<'_, Value> for Plain {
    #[inline(always)]
    fn decode(cursor: &mut Cursor<'_>) -> Decoded<Value> {
        match ValueType(cursor.u8()?) {
            // Such as the thread's id, which Score-P repeats in every team.
            ValueType::UINT64 => Ok(Value::U64(cursor.c64()?)),
            other => decode_value(other, cursor),
        }
    }

    fn encode(value: &Value, out: &mut Encoder) {
        out.u8(value.value_type().0);
        match (*value, layout(value.value_type())) {
            (Value::I32(signed), _) => out.signed(signed.into(), 4),
            (Value::I64(signed), _) => out.signed(signed, 8),
            (_, Layout::Fixed(size)) => out.fixed(value.bits(), size),
            (_, Layout::Compressed32) => out.c32(value.bits() as u32),
            (_, Layout::Compressed64) => out.c64(value.bits()),
        }
    }
}
