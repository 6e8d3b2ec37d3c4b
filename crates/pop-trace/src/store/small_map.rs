//! A map for the innermost loops, whose keys are such as a process's neighbours.

/// Open addressing, which finds a key in half the steps that the standard map takes.
#[derive(Debug)]
pub(crate) struct SmallMap<V> {
    /// A power of two, of which at most half are in use.
    slots: Vec<Option<(u64, V)>>,
    len: usize,
    shift: u32,
}

impl<V> Default for SmallMap<V> {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            len: 0,
            shift: 0,
        }
    }
}

impl<V> SmallMap<V> {
    #[inline(always)]
    pub fn get(&mut self, key: u64) -> Option<&mut V> {
        let place = self.place(key);
        Some(&mut self.slots.get_mut(place)?.as_mut()?.1)
    }

    /// The value of `key`, which is first set to `new()` if it has none.
    #[inline(always)]
    pub fn get_or(&mut self, key: u64, new: impl FnOnce() -> V) -> &mut V {
        let place = self.home(key);
        if !matches!(self.slots.get(place), Some(Some((held, _))) if *held == key) {
            return self.search_or_add(key, new);
        }
        match &mut self.slots[place] {
            Some((_, value)) => value,
            None => unreachable!("the slot was just seen in use"),
        }
    }

    #[inline(always)]
    fn home(&self, key: u64) -> usize {
        // Multiplying by the golden ratio spreads keys of any stride.
        (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> self.shift) as usize
    }

    /// The slot that has the key, or else the free one for it.
    #[inline(always)]
    fn place(&self, key: u64) -> usize {
        let mut place = self.home(key);
        while matches!(self.slots.get(place), Some(Some((held, _))) if *held != key) {
            place = (place + 1) & (self.slots.len() - 1);
        }
        place
    }

    #[cold]
    #[inline(never)]
    fn search_or_add(&mut self, key: u64, new: impl FnOnce() -> V) -> &mut V {
        if self.get(key).is_none() {
            self.len += 1;
            if 2 * self.len > self.slots.len() {
                self.grow();
            }
        }
        let place = self.place(key);
        &mut self.slots[place].get_or_insert_with(|| (key, new())).1
    }

    fn grow(&mut self) {
        let size = (2 * self.len).next_power_of_two();
        let old = std::mem::replace(&mut self.slots, (0..size).map(|_| None).collect());
        self.shift = 64 - size.ilog2();
        for entry in old.into_iter().flatten() {
            let place = self.place(entry.0);
            self.slots[place] = Some(entry);
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (u64, &mut V)> {
        self.slots
            .iter_mut()
            .flatten()
            .map(|entry| (entry.0, &mut entry.1))
    }

    pub fn into_values(self) -> impl Iterator<Item = V> {
        self.slots.into_iter().flatten().map(|entry| entry.1)
    }
}

#[test]
fn keys_stay_apart_as_it_grows() {
    let mut map = SmallMap::default();
    assert_eq!(map.get(0), None);
    for key in (0..100).chain((0..100).rev()) {
        *map.get_or(key << 7, || key) += 1;
    }
    assert!((0..100).all(|key| map.get(key << 7) == Some(&mut (key + 2))));
    assert_eq!((map.get(1).copied(), map.len()), (None, 100));
}
