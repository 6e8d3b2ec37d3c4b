//! The time that any of several intervals covers.

use std::ops::Range;

use compile_once::{Order, vec_of};

use crate::source::Ticks;

/// Disjoint intervals in order, each with the length of all before it.
pub(super) struct Union(Vec<(Range<Ticks>, Ticks)>);

impl Union {
    pub fn new(intervals: impl Iterator<Item = Range<Ticks>>) -> Self {
        let mut intervals = vec_of(intervals);
        intervals.order_by_key(|interval| interval.start);
        let mut union = Self(Vec::new());
        for interval in intervals {
            match union.0.last_mut() {
                Some((last, _)) if interval.start <= last.end => {
                    last.end = last.end.max(interval.end)
                }
                _ => union.0.push((interval, union.length())),
            }
        }
        union
    }

    pub fn parts(&self) -> impl Iterator<Item = &Range<Ticks>> {
        self.0.iter().map(|(part, _)| part)
    }

    pub fn length(&self) -> Ticks {
        self.length_before(Ticks::MAX)
    }

    pub fn overlap(&self, interval: &Range<Ticks>) -> Ticks {
        self.length_before(interval.end) - self.length_before(interval.start)
    }

    fn length_before(&self, time: Ticks) -> Ticks {
        let begun = self.0.partition_point(|(part, _)| part.start < time);
        let last = self.0[..begun].last();
        last.map_or(0, |(part, before)| {
            before + (part.end.min(time) - part.start)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..Default::default() })]
        #[test]
        fn overlap_equals_a_count_of_ticks(
            parts in prop::collection::vec((0..60u64, 0..12u64), 0..10),
            (from, length) in (0..70u64, 0..40u64),
        ) {
            let parts = parts.iter().map(|&(start, length)| start..start + length);
            let is_covered = |tick: &u64| parts.clone().any(|part| part.contains(tick));
            let covered = (from..from + length).filter(is_covered).count();
            prop_assert_eq!(Union::new(parts.clone()).overlap(&(from..from + length)), covered as u64);
        }
    }
}
