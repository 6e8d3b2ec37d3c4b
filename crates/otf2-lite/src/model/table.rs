//! The macros that turn a table of records into types, decoders and encoders.
//!
//! A row is `id Name { field: Type, .. }` with the fields in wire order. `as Codec` picks an
//! encoding other than the type's usual one. `= default` marks a field that older files lack.

use crate::*;

/// A field of a record, for tools that show any record without knowing its kind.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Field<'a> {
    /// A number, or the id of a definition that events can refer to.
    Value(Value),
    /// A value of an enumeration, with its name if it has one.
    Constant(u8, Option<&'static str>),
    /// Text.
    Text(&'a str),
    /// Several values.
    List(Vec<Field<'a>>),
}

pub(crate) trait Show {
    fn show(&self) -> Field<'_>;
}

macro_rules! show {
    ($($type:ty: |$value:ident| $field:expr;)*) => {$(
        impl Show for $type {
            fn show(&self) -> Field<'_> {
                let $value = self;
                $field
            }
        }
    )*};
}
pub(crate) use show;

show! {
    u8: |value| Field::Value(Value::U8(*value));
    u32: |value| Field::Value(Value::U32(*value));
    u64: |value| Field::Value(Value::U64(*value));
    i64: |value| Field::Value(Value::I64(*value));
    Value: |value| Field::Value(*value);
    String: |text| Field::Text(text);
    (u8, Value): |pair| Field::List(vec![pair.0.show(), pair.1.show()]);
}

impl<T: Show> Show for [T] {
    fn show(&self) -> Field<'_> {
        Field::List(self.iter().map(T::show).collect())
    }
}

macro_rules! events {
    (<$life:lifetime> $($(#[$doc:meta])* $id:literal $name:ident $({
        $($field:ident: $type:ty $(as $codec:ident)?),*
    })?)*) => {
        /// Something that happened on a location. Ids are global and times are corrected.
        ///
        /// Fields have the names that the OTF2 specification gives them. Ranks count within the
        /// event's communicator: see [`Definitions::peer`](crate::Definitions::peer).
        #[derive(Debug, Clone, Copy, PartialEq)]
        #[non_exhaustive]
        pub enum Event<$life> {$(
            $(#[$doc])*
            $name $({$(
                #[doc = concat!("The record's `", stringify!($field), "`.")]
                $field: $type
            ),*})?,
        )*}

        /// An [`Event`] without its fields.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum EventKind {$(
            #[doc = concat!("[`Event::", stringify!($name), "`]")]
            $name,
        )*}

        impl EventKind {
            /// The name of each kind, at the index `kind as usize`.
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];
        }

        impl<$life> Event<$life> {
            /// Which record it is.
            #[inline]
            pub fn kind(&self) -> EventKind {
                match self {
                    $(Self::$name { .. } => EventKind::$name,)*
                }
            }

            /// The name of the record, such as `MpiSend`.
            pub fn name(&self) -> &'static str {
                EventKind::NAMES[self.kind() as usize]
            }

            /// The fields by name, in the order of the file.
            pub fn fields(&self) -> Vec<(&'static str, Field<'_>)> {
                match self {
                    $(Self::$name $({ $($field),* })? => vec![
                        $($((stringify!($field), $field.show())),*)?
                    ],)*
                }
            }

            /// Replaces each defined id, except those in lists, with what `map` returns for the
            /// field's name, the id's kind and the id.
            pub fn map_ids(&mut self, mut map: impl FnMut(&'static str, IdKind, u64) -> u64) {
                use crate::model::renumber::MapIds;
                match self {
                    $(Self::$name $({ $($field),* })? => {
                        $($(MapIds::map_ids($field, stringify!($field), &mut map);)*)?
                    })*
                }
            }

            #[inline]
            pub(crate) fn is_known(id: u8) -> bool {
                const KNOWN: [bool; 256] = {
                    let mut known = [false; 256];
                    $(known[$id] = true;)*
                    known
                };
                KNOWN[usize::from(id)]
            }

            /// The decoder of one kind of record, without a call.
            #[inline(always)]
            pub(crate) fn decode_as<const ID: u8>(cursor: &mut Cursor<$life>) -> Decoded<Self> {
                Ok(match ID {
                    $($id => Self::$name $({
                        $($field: <codec!($($codec)?) as Codec<$type>>::decode(cursor)?),*
                    })?,)*
                    _ => unreachable!("only known records are asked for"),
                })
            }

            pub(crate) fn decode(id: u8, cursor: &mut Cursor<$life>) -> Decoded<Self> {
                Ok(match id {
                    $($id => Self::$name $({
                        $($field: cursor.field::<codec!($($codec)?), $type>()?),*
                    })?,)*
                    _ => unreachable!("the reader skips unknown records"),
                })
            }

            pub(crate) fn encode(&self, out: &mut Encoder) {
                match self {$(
                    Self::$name $({ $($field),* })? => {
                        let payload = |_out: &mut Encoder| {
                            $($(<codec!($($codec)?) as Codec<$type>>::encode($field, _out);)*)?
                        };
                        if is_unframed_event($id) {
                            out.u8($id);
                            payload(out);
                        } else {
                            out.framed($id, payload);
                        }
                    }
                )*}
            }
        }
    };
}
pub(crate) use events;

macro_rules! records {
    ($(#[$family_doc:meta])* enum $family:ident; $($(#[$doc:meta])* $id:literal $name:ident {
        $($field:ident: $type:ty $(as $codec:ident)? $(= $default:expr)?),*
    })*) => {
        $(
            $(#[$doc])*
            #[derive(Debug, Clone, Default, PartialEq)]
            pub struct $name {$(
                #[doc = concat!("The record's `", stringify!($field), "`.")]
                pub $field: $type,
            )*}

            impl From<$name> for $family {
                fn from(record: $name) -> Self {
                    Self::$name(record)
                }
            }
        )*

        $(#[$family_doc])*
        #[derive(Debug, Clone, PartialEq)]
        #[non_exhaustive]
        pub enum $family {
            $($(#[$doc])* $name($name),)*
        }

        impl $family {
            /// The name of the record.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => stringify!($name),)*
                }
            }

            /// The fields by name, in the order of the file.
            pub fn fields(&self) -> Vec<(&'static str, Field<'_>)> {
                match self {
                    $(Self::$name(record) => vec![
                        $((stringify!($field), record.$field.show())),*
                    ],)*
                }
            }

            /// Replaces each defined id with what `map` returns for the field's name, the id's kind
            /// and the id. `u64::MAX` makes it undefined. Fields of plain numbers stay, such as a
            /// group's members.
            pub fn map_ids(&mut self, mut map: impl FnMut(&'static str, IdKind, u64) -> u64) {
                use crate::model::renumber::MapIds;
                match self {
                    $(Self::$name(record) => {
                        $(MapIds::map_ids(&mut record.$field, stringify!($field), &mut map);)*
                    })*
                }
            }

            /// `None` for a record of a newer OTF2.
            pub(crate) fn decode(id: u8, cursor: &mut Cursor<'_>) -> Decoded<Option<Self>> {
                Ok(Some(match id {
                    $($id => {
                        $(let $field: $type = match cursor.rest().len() {
                            $(0 => $default,)?
                            _ => cursor.field::<codec!($($codec)?), $type>()?,
                        };)*
                        Self::$name($name { $($field),* })
                    })*
                    _ => return Ok(None),
                }))
            }

            pub(crate) fn encode(&self, out: &mut Encoder) {
                match self {
                    $(Self::$name(record) => out.framed($id, |out| {
                        $(<codec!($($codec)?) as Codec<$type>>::encode(&record.$field, out);)*
                    }),)*
                }
            }
        }
    };
}
pub(crate) use records;
