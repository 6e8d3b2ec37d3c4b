use super::{Cursor, Decoded, Encoder};
use crate::{StringRef, Value, ValueType};

/// One way to store a field of type `T`.
pub(crate) trait Codec<'a, T> {
    fn decode(cursor: &mut Cursor<'a>) -> Decoded<T>;
    fn encode(value: &T, out: &mut Encoder);
}

/// The usual encoding of a type.
pub(crate) struct Plain;
/// A time in eight bytes, subject to clock correction.
pub(crate) struct FixedTime;
/// A list whose length is one byte.
pub(crate) struct Count8;
/// A list whose length is a compressed integer.
pub(crate) struct Count32;
/// The values of a metric event, each stored as its raw 64 bits.
pub(crate) struct MetricValues;
/// A property: a string id, followed since OTF2 2.0 by a typed value that replaces it.
pub(crate) struct PropertyValue;

macro_rules! plain {
    ($($type:ty: |$cursor:ident| $decode:expr, |$value:ident, $out:ident| $encode:expr;)*) => {$(
        impl Codec<'_, $type> for Plain {
            #[inline(always)]
            fn decode($cursor: &mut Cursor<'_>) -> Decoded<$type> {
                $decode
            }

            #[inline]
            fn encode($value: &$type, $out: &mut Encoder) {
                $encode
            }
        }
    )*};
}

plain! {
    u8: |cursor| cursor.u8(), |value, out| out.u8(*value);
    u32: |cursor| cursor.c32(), |value, out| out.c32(*value);
    u64: |cursor| cursor.c64(), |value, out| out.c64(*value);
    i64: |cursor| Ok(cursor.c64()? as i64), |value, out| out.signed(*value, 8);
    f64: |cursor| Ok(f64::from_bits(cursor.fixed(8)?)), |value, out| out.fixed(value.to_bits(), 8);
    String: |cursor| cursor.text(), |value, out| out.text(value);
}

impl<'a, A, B> Codec<'a, (A, B)> for Plain
where
    Plain: Codec<'a, A> + Codec<'a, B>,
{
    #[inline(always)]
    fn decode(cursor: &mut Cursor<'a>) -> Decoded<(A, B)> {
        Ok((Plain::decode(cursor)?, Plain::decode(cursor)?))
    }

    fn encode(pair: &(A, B), out: &mut Encoder) {
        Plain::encode(&pair.0, out);
        Plain::encode(&pair.1, out);
    }
}

impl Codec<'_, u64> for FixedTime {
    fn decode(cursor: &mut Cursor<'_>) -> Decoded<u64> {
        let time = cursor.fixed(8)?;
        Ok(cursor.global_time(time))
    }

    fn encode(time: &u64, out: &mut Encoder) {
        out.fixed(*time, 8);
    }
}

// A list grows with the entries found, never by its count, which is only a claim.
impl<'a, T> Codec<'a, Vec<T>> for Count8
where
    Plain: Codec<'a, T>,
{
    fn decode(cursor: &mut Cursor<'a>) -> Decoded<Vec<T>> {
        (0..cursor.u8()?).map(|_| Plain::decode(cursor)).collect()
    }

    fn encode(list: &Vec<T>, out: &mut Encoder) {
        out.count8(list.len());
        list.iter().for_each(|entry| Plain::encode(entry, out));
    }
}

impl<'a, T> Codec<'a, Vec<T>> for Count32
where
    Plain: Codec<'a, T>,
{
    fn decode(cursor: &mut Cursor<'a>) -> Decoded<Vec<T>> {
        (0..cursor.c32()?).map(|_| Plain::decode(cursor)).collect()
    }

    fn encode(list: &Vec<T>, out: &mut Encoder) {
        out.c32(list.len() as u32);
        list.iter().for_each(|entry| Plain::encode(entry, out));
    }
}

impl<'a> Codec<'a, &'a [StringRef]> for Count32 {
    fn decode(cursor: &mut Cursor<'a>) -> Decoded<&'a [StringRef]> {
        let strings = &mut cursor.take_scratch().strings;
        *strings = <Self as Codec<Vec<StringRef>>>::decode(cursor)?;
        Ok(strings)
    }

    fn encode(list: &&'a [StringRef], out: &mut Encoder) {
        out.c32(list.len() as u32);
        list.iter().for_each(|entry| Plain::encode(entry, out));
    }
}

impl<'a> Codec<'a, &'a [Value]> for MetricValues {
    fn decode(cursor: &mut Cursor<'a>) -> Decoded<&'a [Value]> {
        let values = &mut cursor.take_scratch().values;
        values.clear();
        for _ in 0..cursor.u8()? {
            match (ValueType(cursor.u8()?), cursor.c64()?) {
                // Hardware counters, which are most of a trace that has them.
                (ValueType::UINT64, bits) => values.push(Value::U64(bits)),
                (value_type, bits) => values.push(Value::from_bits(value_type, bits)),
            }
        }
        Ok(values)
    }

    fn encode(values: &&'a [Value], out: &mut Encoder) {
        out.count8(values.len());
        for value in *values {
            out.u8(value.value_type().0);
            out.c64(value.bits());
        }
    }
}

impl Codec<'_, Value> for PropertyValue {
    fn decode(cursor: &mut Cursor<'_>) -> Decoded<Value> {
        let string = Plain::decode(cursor)?;
        match cursor.rest() {
            [] => Ok(Value::String(string)),
            _ => Plain::decode(cursor),
        }
    }

    fn encode(value: &Value, out: &mut Encoder) {
        match value {
            Value::String(string) => out.c32(string.0),
            _ => out.c32(u32::MAX),
        }
        Plain::encode(value, out);
    }
}
