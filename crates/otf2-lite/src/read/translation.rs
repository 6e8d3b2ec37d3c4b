use compile_once::Order;

use super::clock::Clock;
use super::stream::Stream;
use crate::wire::{Cursor, Decoded, Fault};
use crate::{MappingType, Result};

pub(crate) const MAPPING_TABLE: u8 = 5;
pub(crate) const CLOCK_OFFSET: u8 = 6;
const MAPPING_TYPES: usize = MappingType::LOCATION_GROUP.0 as usize + 1;

/// What turns one location's ids and times into global ones.
#[derive(Debug, Default)]
pub(crate) struct Translation {
    maps: [IdMap; MAPPING_TYPES],
    pub clock: Clock,
}

/// An id that is in neither table maps to itself.
#[derive(Debug, Default)]
pub(super) struct IdMap {
    dense: Vec<u64>,
    /// Sorted by local id.
    sparse: Vec<(u64, u64)>,
}

impl IdMap {
    #[inline]
    pub(super) fn get(&self, id: u64) -> u64 {
        match usize::try_from(id).ok().and_then(|it| self.dense.get(it)) {
            Some(&global) => global,
            None if self.sparse.is_empty() => id,
            None => self.search(id),
        }
    }

    #[cold]
    fn search(&self, id: u64) -> u64 {
        let found = self.sparse.binary_search_by_key(&id, |&(local, _)| local);
        found.map_or(id, |index| self.sparse[index].1)
    }

    fn decode(cursor: &mut Cursor<'_>) -> Decoded<Self> {
        let (count, mode) = (cursor.c64()?, cursor.u8()?);
        let mut map = Self::default();
        for _ in 0..count {
            match mode {
                0 => map.dense.push(cursor.c64()?),
                1 => map.sparse.push((cursor.c64()?, cursor.c64()?)),
                _ => {
                    return Err(Fault::Invalid(
                        "a mapping table is neither dense nor sparse",
                    ));
                }
            }
        }
        map.sparse.order_by_key(|&(local, _)| local);
        // Indexing beats searching, where the table stays in proportion to the file.
        if let Some(&(largest, _)) = map.sparse.last()
            && largest < 4 * count + 1024
        {
            map.dense = (0..=largest).collect();
            for (local, global) in map.sparse.drain(..) {
                map.dense[local as usize] = global;
            }
        }
        Ok(map)
    }
}

impl Translation {
    /// Reads a location's definitions. Only mappings and clock offsets bear on its events.
    pub(super) fn read(mut stream: Stream) -> Result<Self> {
        let mut translation = Self::default();
        stream.for_each_framed(|id, cursor| match id {
            MAPPING_TABLE => translation.add_map(cursor),
            CLOCK_OFFSET => {
                let (time, offset) = (cursor.fixed(8)?, cursor.c64()? as i64);
                let is_later = translation.clock.push(time, offset).then_some(());
                is_later.ok_or(Fault::Invalid("clock offsets are not in order of time"))
            }
            _ => Ok(()),
        })?;
        Ok(translation)
    }

    fn add_map(&mut self, cursor: &mut Cursor<'_>) -> Decoded<()> {
        if let Some(map) = self.maps.get_mut(usize::from(cursor.u8()?)) {
            if !map.dense.is_empty() || !map.sparse.is_empty() {
                return Err(Fault::Invalid("two mapping tables have the same type"));
            }
            *map = IdMap::decode(cursor)?;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn global_id(&self, kind: MappingType, id: u64) -> u64 {
        self.maps[usize::from(kind.0)].get(id)
    }
}
