//! Changing the ids in any record, for tools that take definitions out of an archive.

use super::ids::IdKind;
use crate::Value;

/// Gets a field's name, and the kind and the value of an id in it. Returns the new id.
pub(crate) type IdMap<'a> = &'a mut dyn FnMut(&'static str, IdKind, u64) -> u64;

/// The type of a field. By default it holds no id.
pub(crate) trait MapIds {
    fn map_ids(&mut self, _field: &'static str, _map: IdMap<'_>) {}
}

impl MapIds for u8 {}
impl MapIds for u32 {}
impl MapIds for u64 {}
impl MapIds for i64 {}
impl MapIds for String {}
impl<T> MapIds for &[T] {}

impl<T: MapIds> MapIds for Vec<T> {
    fn map_ids(&mut self, field: &'static str, map: IdMap<'_>) {
        self.iter_mut().for_each(|item| item.map_ids(field, map));
    }
}

impl MapIds for (u8, Value) {
    fn map_ids(&mut self, field: &'static str, map: IdMap<'_>) {
        self.1.map_ids(field, map);
    }
}

impl MapIds for Value {
    fn map_ids(&mut self, field: &'static str, map: IdMap<'_>) {
        match self {
            Self::String(id) => id.map_ids(field, map),
            Self::Reference(mapping, id) => {
                if let Some(kind) = IdKind::of(*mapping) {
                    *id = map(field, kind, *id);
                }
            }
            _ => {}
        }
    }
}
