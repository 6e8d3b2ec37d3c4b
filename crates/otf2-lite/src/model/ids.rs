use std::fmt;

use super::renumber::{IdMap, MapIds};
use super::table::{Show, show};
use crate::wire::{Codec, Cursor, Decoded, Encoder, Plain};
use crate::{Field, MappingType, Value, ValueType};

/// Only the kinds that have a mapping type can be the value of an attribute.
fn show_id<'a>(kind: &[MappingType], id: u64, number: Field<'a>) -> Field<'a> {
    kind.first().map_or(number, |kind| {
        let value_type = ValueType(ValueType::STRING.0 + kind.0);
        Field::Value(Value::from_bits(value_type, id))
    })
}

macro_rules! ids {
    ($($name:ident($int:ty) $(mapped as $mapping:ident)?: $what:literal;)*) => {
        /// What an id refers to. Each is named as the type of such ids.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum IdKind {
            $(#[doc = concat!("The id of ", $what, ".")] $name,)*
        }

        impl IdKind {
            /// The kind of a [`Value::Reference`].
            pub fn of(mapping: MappingType) -> Option<Self> {
                match mapping {
                    $($(MappingType::$mapping => Some(Self::$name),)?)*
                    _ => None,
                }
            }
        }
    $(
        #[doc = concat!("The id of ", $what, ". The default is undefined.")]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub $int);

        impl $name {
            /// Refers to nothing.
            pub const UNDEFINED: Self = Self(<$int>::MAX);

            /// This id, unless it is undefined.
            pub fn defined(self) -> Option<Self> {
                (self != Self::UNDEFINED).then_some(self)
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::UNDEFINED
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl MapIds for $name {
            fn map_ids(&mut self, field: &'static str, map: IdMap<'_>) {
                if *self != Self::UNDEFINED {
                    self.0 = map(field, IdKind::$name, self.0.into()) as $int;
                }
            }
        }

        show! {
            $name: |id| show_id(&[$(MappingType::$mapping)?], id.0.into(), id.0.show());
        }

        impl Codec<'_, $name> for Plain {
            #[inline(always)]
            fn decode(cursor: &mut Cursor<'_>) -> Decoded<$name> {
                let id: $int = Plain::decode(cursor)?;
                $(let id = cursor.global_id(MappingType::$mapping, id.into()) as $int;)?
                Ok($name(id))
            }

            #[inline]
            fn encode(id: &$name, out: &mut Encoder) {
                Plain::encode(&id.0, out);
            }
        }
    )*};
}

ids! {
    StringRef(u32) mapped as STRING: "a string";
    AttributeRef(u32) mapped as ATTRIBUTE: "an attribute";
    LocationRef(u64) mapped as LOCATION: "a location: a thread, a stream or a source of metrics";
    RegionRef(u32) mapped as REGION: "a region of code";
    GroupRef(u32) mapped as GROUP: "a group";
    MetricRef(u32) mapped as METRIC: "a metric class or instance";
    CommRef(u32) mapped as COMM: "a communicator, inter-communicator or thread team";
    ParameterRef(u32) mapped as PARAMETER: "a parameter";
    RmaWinRef(u32) mapped as RMA_WIN: "a window for one-sided communication";
    SourceCodeLocationRef(u32) mapped as SOURCE_CODE_LOCATION: "a source line";
    CallingContextRef(u32) mapped as CALLING_CONTEXT: "a node of the sampled call tree";
    InterruptGeneratorRef(u32) mapped as INTERRUPT_GENERATOR: "a source of samples";
    IoFileRef(u32) mapped as IO_FILE: "a file or directory";
    IoHandleRef(u32) mapped as IO_HANDLE: "an open file";
    LocationGroupRef(u32) mapped as LOCATION_GROUP: "a process or an accelerator context";
    SystemTreeNodeRef(u32): "a part of the machine";
    MetricMemberRef(u32): "a counter";
    CallsiteRef(u32): "a call site";
    CallpathRef(u32): "a call path";
    CartDimensionRef(u32): "a dimension of a Cartesian topology";
    CartTopologyRef(u32): "a Cartesian topology";
    IoParadigmRef(u8): "an I/O library";
    MarkerRef(u32): "a kind of marker";
}
