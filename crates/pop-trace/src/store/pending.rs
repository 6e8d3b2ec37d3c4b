//! A map for the few things that are under way at one moment.

use rustc_hash::FxHashMap;

const SLOTS: usize = 16;

/// Keys that count up, such as request ids, mostly get a slot of their own and are never hashed.
#[derive(Debug)]
pub(crate) struct Pending<V> {
    /// A slot is free if its key belongs in another one.
    keys: [u64; SLOTS],
    values: [V; SLOTS],
    overflow: FxHashMap<u64, V>,
    /// The value that was last removed from there.
    removed: V,
}

impl<V: Copy + Default> Default for Pending<V> {
    fn default() -> Self {
        Self {
            keys: std::array::from_fn(|slot| !(slot as u64)),
            values: Default::default(),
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
    pub fn is_empty(&self) -> bool {
        self.overflow.is_empty() && (0..SLOTS).all(|slot| slot_of(self.keys[slot]) != slot)
    }

    /// The value of `key`, which is first set to the default if it has none.
    #[inline(always)]
    pub fn entry(&mut self, key: u64) -> &mut V {
        let slot = slot_of(key);
        if self.keys[slot] == key {
            return &mut self.values[slot];
        }
        if slot_of(self.keys[slot]) == slot || !self.overflow.is_empty() {
            return self.entry_in_crowd(key);
        }
        (self.keys[slot], self.values[slot]) = (key, V::default());
        &mut self.values[slot]
    }

    #[cold]
    #[inline(never)]
    fn entry_in_crowd(&mut self, key: u64) -> &mut V {
        let slot = slot_of(key);
        if slot_of(self.keys[slot]) == slot {
            return self.overflow.entry(key).or_default();
        }
        self.keys[slot] = key;
        self.values[slot] = self.overflow.remove(&key).unwrap_or_default();
        &mut self.values[slot]
    }

    #[inline(always)]
    pub fn remove(&mut self, key: u64) -> Option<&V> {
        let slot = slot_of(key);
        if self.keys[slot] == key {
            self.keys[slot] = !key;
            return Some(&self.values[slot]);
        }
        match self.overflow.is_empty() {
            true => None,
            false => self.remove_from_crowd(key),
        }
    }

    #[cold]
    #[inline(never)]
    fn remove_from_crowd(&mut self, key: u64) -> Option<&V> {
        self.removed = self.overflow.remove(&key)?;
        Some(&self.removed)
    }
}

#[test]
fn keys_that_share_a_slot_stay_apart() {
    let mut pending = Pending::default();
    (*pending.entry(1), *pending.entry(17), *pending.entry(33)) = ('a', 'b', 'c');
    assert_eq!(pending.remove(1), Some(&'a'));
    assert_eq!(*pending.entry(17), 'b');
    let removed = [17, 17, 33, 33].map(|key| pending.remove(key).copied());
    assert_eq!(removed, [Some('b'), None, Some('c'), None]);
    assert!(pending.is_empty());
}
