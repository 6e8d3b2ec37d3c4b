//! A map in the order of its keys.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::ops::Index;

use crate::order::arrange;

/// A block of positions is halved at this length, which bounds what an insertion moves.
const LONGEST_BLOCK: usize = 512;

/// Like a `BTreeMap` from which nothing is removed.
#[derive(Clone, Debug)]
pub struct SortedMap<K, V> {
    entries: Vec<(K, V)>,
    positions: Positions,
}

/// A key, and the map that may hold it.
#[derive(Debug)]
pub struct Entry<'a, K, V>(&'a mut SortedMap<K, V>, K);

impl<K, V> Default for SortedMap<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K, V> SortedMap<K, V> {
    /// An empty one.
    pub const fn new() -> Self {
        Self {
            entries: Vec::new(),
            positions: Positions(Vec::new()),
        }
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether it has no key.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The keys and values, in order.
    pub fn iter(&self) -> Iter<'_, K, V> {
        Iter(&self.entries, self.positions.in_order().into_iter())
    }

    /// The keys, in order.
    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.iter().map(|it| it.0)
    }

    /// The values, in the order of their keys.
    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.iter().map(|it| it.1)
    }

    /// The keys and values, in order.
    pub fn into_vec(mut self) -> Vec<(K, V)> {
        arrange(&mut self.entries, self.positions.in_order());
        self.entries
    }

    /// The values, in the order of their keys.
    pub fn into_values(self) -> impl Iterator<Item = V> {
        self.into_iter().map(|it| it.1)
    }
}

impl<K: Ord, V> SortedMap<K, V> {
    /// The value of a key.
    pub fn get<Q: Ord + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        Some(&self.entries[self.search(key).ok()?].1)
    }

    /// Likewise, to be changed.
    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        let at = self.search(key).ok()?;
        Some(&mut self.entries[at].1)
    }

    /// Whether a key has a value.
    pub fn contains_key(&self, key: &K) -> bool {
        self.search(key).is_ok()
    }

    /// Gives a key a value, in place of any that it had.
    pub fn insert(&mut self, key: K, value: V) {
        match self.search(&key) {
            Ok(at) => self.entries[at].1 = value,
            Err(gap) => _ = self.add(gap, key, value),
        }
    }

    /// The place of a key.
    pub fn entry(&mut self, key: K) -> Entry<'_, K, V> {
        Entry(self, key)
    }

    fn search<Q: Ord + ?Sized>(&self, key: &Q) -> Result<usize, Gap>
    where
        K: Borrow<Q>,
    {
        (self.positions).search(&|at| self.entries[at].0.borrow().cmp(key))
    }

    fn add(&mut self, gap: Gap, key: K, value: V) -> usize {
        self.positions.insert(gap, self.entries.len());
        self.entries.push((key, value));
        self.entries.len() - 1
    }
}

impl<'a, K: Ord, V> Entry<'a, K, V> {
    /// The key's value, which is made if there is none.
    pub fn or_insert_with(self, new: impl FnOnce() -> V) -> &'a mut V {
        let Self(map, key) = self;
        let at = match map.search(&key) {
            Ok(at) => at,
            Err(gap) => map.add(gap, key, new()),
        };
        &mut map.entries[at].1
    }

    /// Likewise with a value at hand.
    pub fn or_insert(self, value: V) -> &'a mut V {
        self.or_insert_with(|| value)
    }

    /// Likewise with the default.
    pub fn or_default(self) -> &'a mut V
    where
        V: Default,
    {
        self.or_insert_with(V::default)
    }
}

impl<K: Ord + Borrow<Q>, Q: Ord + ?Sized, V> Index<&Q> for SortedMap<K, V> {
    type Output = V;

    fn index(&self, key: &Q) -> &V {
        self.get(key).expect("the map has the key")
    }
}

impl<K, V> IntoIterator for SortedMap<K, V> {
    type Item = (K, V);
    type IntoIter = std::vec::IntoIter<(K, V)>;

    fn into_iter(self) -> Self::IntoIter {
        self.into_vec().into_iter()
    }
}

impl<'a, K, V> IntoIterator for &'a SortedMap<K, V> {
    type Item = (&'a K, &'a V);
    type IntoIter = Iter<'a, K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// The keys and values of a map, in order.
#[derive(Debug)]
pub struct Iter<'a, K, V>(&'a [(K, V)], std::vec::IntoIter<usize>);

impl<'a, K, V> Iterator for Iter<'a, K, V> {
    type Item = (&'a K, &'a V);

    fn next(&mut self) -> Option<Self::Item> {
        let (key, value) = &self.0[self.1.next()?];
        Some((key, value))
    }
}

impl<K: Ord, V> FromIterator<(K, V)> for SortedMap<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::new();
        for (key, value) in entries {
            map.insert(key, value);
        }
        map
    }
}

/// Where the entries are, by their keys, in blocks that are not empty.
#[derive(Clone, Debug)]
struct Positions(Vec<Vec<usize>>);

/// A block, and the place in it at which a key belongs.
type Gap = (usize, usize);

impl Positions {
    fn search(&self, compare: &dyn Fn(usize) -> Ordering) -> Result<usize, Gap> {
        let later = self.0.get(1..).ok_or((0, 0))?;
        let block = later.partition_point(|it| compare(it[0]).is_le());
        match self.0[block].binary_search_by(|&at| compare(at)) {
            Ok(place) => Ok(self.0[block][place]),
            Err(place) => Err((block, place)),
        }
    }

    fn insert(&mut self, (block, place): Gap, position: usize) {
        let Some(positions) = self.0.get_mut(block) else {
            return self.0.push(vec![position]);
        };
        positions.insert(place, position);
        if positions.len() == LONGEST_BLOCK {
            let half = positions.split_off(LONGEST_BLOCK / 2);
            self.0.insert(block + 1, half);
        }
    }

    fn in_order(&self) -> Vec<usize> {
        self.0.concat()
    }
}

#[test]
fn it_agrees_with_a_b_tree() {
    let (mut map, mut tree) = (SortedMap::new(), std::collections::BTreeMap::new());
    for step in 0..20 * LONGEST_BLOCK {
        let key = step * step * 7919 % 10_007;
        assert_eq!(map.get(&key), tree.get(&key));
        if step % 3 == 0 {
            map.insert(key, step);
            tree.insert(key, step);
        } else {
            *map.entry(key).or_default() += step;
            *tree.entry(key).or_default() += step;
        }
    }
    assert!(map.len() > 4 * LONGEST_BLOCK);
    assert!(map.iter().eq(&tree) && map.keys().eq(tree.keys()) && map.values().eq(tree.values()));
    assert!(map.into_iter().eq(tree));
}
