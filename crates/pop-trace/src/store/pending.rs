//! A map for the few things that are under way at one moment.

use rustc_hash::FxHashMap;

const SLOTS: usize = 16;

/// Keys that count up, such as request ids, mostly get a slot of their own and are never hashed.
#[derive(Debug)]
pub(crate) struct Pending<V> {
    /// A slot is free if its key belongs in another one.
    slots: [(u64, V); SLOTS],
    overflow: FxHashMap<u64, V>,
    /// The value that was last removed from there.
    removed: V,
}

impl<V: Copy + Default> Default for Pending<V> {
    fn default() -> Self {
        Self {
            slots: std::array::from_fn(|slot| (!(slot as u64), V::default())),
            overflow: FxHashMap::default(),
            removed: V::default(),
        }
    }
}

#[inline(always)]
fn slot_of(key: u64) -> usize {
    key as usize % SLOTS
}

impl<V: Copy + Default> Pending<V> {
    pub fn iter(&self) -> impl Iterator<Item = (u64, V)> {
        let used = (self.slots.iter().enumerate()).filter(|(slot, it)| slot_of(it.0) == *slot);
        let overflow = self.overflow.iter().map(|(&key, &value)| (key, value));
        overflow.chain(used.map(|it| *it.1))
    }

    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<V> {
        match self.slots[slot_of(key)] {
            (known, value) if known == key => Some(value),
            _ => self.overflow.get(&key).copied(),
        }
    }

    /// The value of `key`, which is first set to the default if it has none.
    #[inline(always)]
    pub fn entry(&mut self, key: u64) -> &mut V {
        let slot = slot_of(key);
        if self.slots[slot].0 != key {
            if !self.has_room_for(key) {
                return self.entry_with_overflow(key);
            }
            self.slots[slot] = (key, V::default());
        }
        &mut self.slots[slot].1
    }

    /// Likewise, for a caller who overwrites the value.
    #[inline(always)]
    pub fn place(&mut self, key: u64) -> &mut V {
        if !self.has_room_for(key) {
            return self.entry_with_overflow(key);
        }
        let slot = &mut self.slots[slot_of(key)];
        slot.0 = key;
        &mut slot.1
    }

    #[inline(always)]
    fn has_room_for(&self, key: u64) -> bool {
        slot_of(self.slots[slot_of(key)].0 ^ key) != 0 && self.overflow.is_empty()
    }

    #[cold]
    #[inline(never)]
    fn entry_with_overflow(&mut self, key: u64) -> &mut V {
        let slot = &mut self.slots[slot_of(key)];
        if slot_of(slot.0) != slot_of(key) {
            *slot = (key, self.overflow.remove(&key).unwrap_or_default());
        }
        match slot.0 == key {
            true => &mut slot.1,
            false => self.overflow.entry(key).or_default(),
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, key: u64) -> Option<&V> {
        let slot = slot_of(key);
        if self.slots[slot].0 == key {
            self.slots[slot].0 = !key;
            return Some(&self.slots[slot].1);
        }
        match self.overflow.is_empty() {
            true => None,
            false => self.remove_from_overflow(key),
        }
    }

    #[cold]
    #[inline(never)]
    fn remove_from_overflow(&mut self, key: u64) -> Option<&V> {
        self.removed = self.overflow.remove(&key)?;
        Some(&self.removed)
    }
}

/// Values in the order in which their keys came, for the few partners that a process mostly has.
#[derive(Debug)]
pub(crate) struct ByPartner<V> {
    /// One more than the place of each key.
    places: Pending<u32>,
    pub values: Vec<(u64, V)>,
}

impl<V> Default for ByPartner<V> {
    fn default() -> Self {
        Self {
            places: Pending::default(),
            values: Vec::new(),
        }
    }
}

impl<V> ByPartner<V> {
    #[inline(always)]
    pub fn entry(&mut self, key: u64, new: impl FnOnce() -> V) -> &mut V {
        let place = self.places.entry(key);
        if *place == 0 {
            *place = add(&mut self.values, key, new);
        }
        &mut self.values[*place as usize - 1].1
    }
}

#[cold]
#[inline(never)]
fn add<V>(values: &mut Vec<(u64, V)>, key: u64, new: impl FnOnce() -> V) -> u32 {
    values.push((key, new()));
    values.len() as u32
}

#[test]
fn keys_that_share_a_slot_stay_apart() {
    let mut pending = Pending::default();
    (*pending.entry(1), *pending.entry(17), *pending.entry(33)) = ('a', 'b', 'c');
    assert_eq!(pending.remove(1), Some(&'a'));
    assert_eq!(*pending.entry(17), 'b');
    let removed = [17, 17, 33, 33].map(|key| pending.remove(key).copied());
    assert_eq!(removed, [Some('b'), None, Some('c'), None]);
    assert_eq!(pending.iter().count(), 0);
    (*pending.place(2), *pending.place(18), *pending.place(2)) = ('a', 'b', 'c');
    assert_eq!(pending.remove(2), Some(&'c'));
    *pending.place(18) = 'd';
    assert_eq!(
        [18, 18].map(|key| pending.remove(key).copied()),
        [Some('d'), None]
    );
}
