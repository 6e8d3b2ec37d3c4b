//! A monotone, piecewise linear map from one process's times to corrected ones.

use compile_once::vec_of;

use crate::source::Ticks;
use crate::store::{Log, Reader, Store};

/// A knot is stored as its differences from the one before. Most fit one word, with so many bits
/// for the shift. The others take [`LONG`] and four more.
const SHIFT_BITS: u32 = 10;
const LONG: u32 = 0;

#[derive(Clone, Copy, Debug, Default)]
struct Knot {
    time: Ticks,
    shift: Ticks,
}

/// The shift is linear between two knots, and constant before the first and after the last.
#[derive(Debug)]
pub(super) struct ClockMap {
    /// Knots whose times rise.
    words: Log<u32>,
    pub least: Ticks,
    pub most: Ticks,
}

impl ClockMap {
    pub fn constant(shift: Ticks, store: &Store) -> Self {
        let mut knots = Knots::new(store);
        knots.push(0, shift);
        knots.finish().0
    }
}

/// Makes a map of the shifts of a process's points.
#[derive(Debug)]
pub(super) struct Knots {
    map: ClockMap,
    written: Option<Knot>,
    /// The knot after that, which may yet move.
    last: Option<Knot>,
    has_split_instant: bool,
}

impl Knots {
    pub fn new(store: &Store) -> Self {
        Self {
            map: ClockMap {
                words: Log::new(store),
                least: Ticks::MAX,
                most: 0,
            },
            written: None,
            last: None,
            has_split_instant: false,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, time: Ticks, mut shift: Ticks) {
        match self.last {
            Some(last) if last.time == time => {
                self.has_split_instant |= shift != last.shift;
                shift = shift.max(last.shift);
            }
            Some(last)
                if last.shift != shift || self.written.is_none_or(|it| it.shift != shift) =>
            {
                self.write(last)
            }
            _ => {}
        }
        self.last = Some(Knot { time, shift });
    }

    fn write(&mut self, knot: Knot) {
        let before = self.written.replace(knot).unwrap_or_default();
        let map = &mut self.map;
        (map.least, map.most) = (map.least.min(knot.shift), map.most.max(knot.shift));
        let time = knot.time - before.time;
        let shift = knot.shift.wrapping_sub(before.shift);
        let word = (time as u32) << SHIFT_BITS | (shift as u32 & ((1 << SHIFT_BITS) - 1));
        match word != LONG && unpack(word) == [time, shift] {
            true => _ = map.words.push(word),
            false => {
                map.words.push(LONG);
                map.words.extend(bytemuck::cast_slice(&[time, shift]));
            }
        }
    }

    /// Also returns whether points of one instant had different shifts, of which the highest holds.
    pub fn finish(mut self) -> (ClockMap, bool) {
        self.write(self.last.unwrap_or_default());
        self.map.words.park();
        (self.map, self.has_split_instant)
    }
}

fn unpack(word: u32) -> [Ticks; 2] {
    let shift = (word as i32) << (32 - SHIFT_BITS) >> (32 - SHIFT_BITS);
    [(word >> SHIFT_BITS).into(), i64::from(shift) as Ticks]
}

/// Applies a map to times that rise.
#[derive(Debug)]
pub(super) struct Cursor<'a> {
    before: Knot,
    /// After the last knot, its time is the highest.
    after: Knot,
    words: Reader<'a, u32>,
}

/// For maps that are applied one after the other.
pub(super) fn cursors(maps: &[ClockMap]) -> Vec<Cursor<'_>> {
    vec_of(maps.iter().map(Cursor::new))
}

/// The corrected time, and for how many ticks from `time` on the shift stays the same.
#[inline(always)]
pub(super) fn apply(cursors: &mut [Cursor], mut time: Ticks) -> (Ticks, Ticks) {
    let mut length = Ticks::MAX;
    for cursor in cursors {
        let (shift, until) = cursor.shift_at(time);
        (length, time) = (length.min(until - time), time.saturating_add(shift));
    }
    (time, length)
}

impl<'a> Cursor<'a> {
    fn new(map: &'a ClockMap) -> Self {
        let mut cursor = Self {
            before: Knot::default(),
            after: Knot::default(),
            words: map.words.iter(),
        };
        cursor.step();
        cursor.before = cursor.after;
        cursor
    }

    #[inline(never)]
    fn step(&mut self) {
        self.before = self.after;
        let [time, shift] = match self.words.next() {
            Some(LONG) => bytemuck::cast([(); 4].map(|()| self.words.next().unwrap_or(0))),
            Some(word) => unpack(word),
            None => [Ticks::MAX, 0],
        };
        self.after = Knot {
            time: self.before.time.saturating_add(time),
            shift: self.before.shift.wrapping_add(shift),
        };
    }

    /// Also returns when it next changes, at the earliest.
    #[inline(always)]
    fn shift_at(&mut self, time: Ticks) -> (Ticks, Ticks) {
        while self.after.time <= time && self.before.time < Ticks::MAX {
            self.step();
        }
        let (a, b) = (self.before, self.after);
        let rise = a.shift.abs_diff(b.shift);
        if time < a.time || rise <= 1 {
            return (a.shift, if time < a.time { a.time } else { b.time });
        }
        let [rise, part, whole] = [rise, time - a.time, b.time - a.time].map(u128::from);
        let change = rise * part / whole;
        let until = a.time + ((change + 1) * whole).div_ceil(rise) as Ticks;
        match b.shift > a.shift {
            true => (a.shift + change as Ticks, until),
            false => (a.shift - change as Ticks, until),
        }
    }
}

#[test]
fn knots_of_any_distance_come_back() {
    let knots = [
        (0, 7),
        (10, 7),
        (20, 518),
        (30, 1030),
        (1 << 22, 518),
        (3 << 22, 5),
        (1 << 60, 1 << 50),
    ];
    let mut builder = Knots::new(&Store::new(0));
    knots
        .iter()
        .for_each(|&(time, shift)| builder.push(time, shift));
    let (map, _) = builder.finish();
    let mut cursor = Cursor::new(&map);
    assert_eq!(
        knots.map(|(time, _)| (time, cursor.shift_at(time).0)),
        knots
    );
    assert_eq!(cursor.shift_at(1 << 61), (1 << 50, Ticks::MAX));
    assert_eq!(Cursor::new(&map).shift_at(25), (518 + 256, 26));
    assert_eq!((map.least, map.most), (5, 1 << 50));
}
