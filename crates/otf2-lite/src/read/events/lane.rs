//! The fastest way through a location: the caller asks for the event that it expects.

use super::bytes::{LOOKAHEAD, decode, leaf_at, split_time};
use super::{EventReader, State};
use crate::read::Translation;
use crate::wire::{ENTER, LEAVE};
use crate::{Event, MappingType, RegionRef};

/// A location's next events, as far as they are in memory, common, and in order of time.
///
/// It is small enough to stay in the processor's registers. Whatever it does not hand out is left
/// to the [`EventReader`] that lent it, which also reports all faults.
#[derive(Clone, Copy, Debug)]
pub struct Lane<'a> {
    rest: &'a [u8],
    time: u64,
    /// The last time that it goes to. Up to there, each is `shift` after the location's own.
    last: u64,
    shift: u64,
    translation: &'a Translation,
}

/// A region as one location names it, which saves translating it at each visit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegionKey(u32);

impl RegionKey {
    /// A number that no other key of this location has, and that is never zero. Its upper half
    /// tends to count up from zero.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0
    }
}

impl EventReader {
    /// Lends the next events to `read`, which may take any number of them, and gives the lane back.
    #[inline(always)]
    pub fn lend(&mut self, read: impl FnOnce(Lane<'_>) -> Lane<'_>) {
        let (State::After(skip), false) = (self.state, self.stream.big_endian) else {
            return;
        };
        let Some((shift, last)) = self.step.rest_from(self.time) else {
            return;
        };
        let window = self.stream.unread();
        let lane = read(Lane {
            rest: &window[skip..],
            time: self.time,
            last,
            shift,
            translation: &self.translation,
        });
        (self.state, self.time) = (State::After(window.len() - lane.rest.len()), lane.time());
    }
}

/// The bytes of an enter or leave whose id has at most two, and their number.
#[inline(always)]
fn region_record(bytes: &[u8], id: u8) -> Option<(u32, usize)> {
    let word = u32::from_le_bytes(*bytes.first_chunk()?);
    // With a constant for each size, the processor runs ahead without waiting for the size byte.
    let has_size = |size| word as u16 == u16::from_le_bytes([id, size]);
    if has_size(1) {
        Some((word & 0xFF_FFFF, 3))
    } else {
        cold();
        let (record, length) = if has_size(2) {
            (word, 4)
        } else {
            (word & 0xFFFF, 2)
        };
        (has_size(2) || has_size(0)).then_some((record, length))
    }
}

#[cold]
fn cold() {}

impl Lane<'_> {
    /// The time of the event that was taken last or, after [`advance`](Self::advance), of the next.
    #[inline(always)]
    pub fn time(&self) -> u64 {
        self.time
    }

    /// Makes the lane end before the first timestamp that is later than `time`.
    #[inline(always)]
    pub fn end_after(&mut self, time: u64) {
        self.last = self.last.min(time).max(self.time);
    }

    /// Moves to the time of the next event, which must be done before that is taken. Returns
    /// `false` at the end of the lane.
    #[inline(always)]
    pub fn advance(&mut self) -> bool {
        let Some(bytes) = self.rest.first_chunk::<LOOKAHEAD>() else {
            return false;
        };
        if let (Some(local), start, _) = split_time(bytes) {
            let time = local.wrapping_add(self.shift);
            if time < self.time || time > self.last {
                return false;
            }
            (self.time, self.rest) = (time, &self.rest[start..]);
        }
        true
    }

    /// Takes the next event if it is an enter that `accept` has an answer to.
    #[inline(always)]
    pub fn take_enter<T>(&mut self, accept: impl FnOnce(RegionKey) -> Option<T>) -> Option<T> {
        let (record, length) = region_record(self.rest, ENTER)?;
        let answer = accept(RegionKey(record))?;
        self.rest = &self.rest[length..];
        Some(answer)
    }

    /// Takes the next event if it leaves the region whose key has these [bits](RegionKey::bits).
    #[inline(always)]
    pub fn take_leave(&mut self, key: u32) -> bool {
        if self.rest.first() != Some(&LEAVE) {
            return false;
        }
        match region_record(self.rest, LEAVE) {
            Some((record, length)) if record == key ^ u32::from(ENTER ^ LEAVE) => {
                self.rest = &self.rest[length..];
                true
            }
            _ => false,
        }
    }

    /// Takes enters that their leaves follow, as long as `accept` agrees, given the time between
    /// the two. Such pairs are most of a typical trace. This needs no [`advance`](Self::advance).
    #[inline(always)]
    pub fn take_leaves(&mut self, mut accept: impl FnMut(RegionKey, u64) -> bool) {
        let [mut time, last] = [self.time, self.last].map(|it| it.wrapping_sub(self.shift));
        while let Some(bytes) = self.rest.first_chunk()
            && let (Some(enter), start, record) = split_time(bytes)
        {
            macro_rules! take {
                ($size:literal) => {
                    if let Some(leaf) = leaf_at(record, $size) {
                        let leave = leaf.leave;
                        let is_in_order = time <= enter && enter <= leave && leave <= last;
                        if is_in_order && accept(RegionKey(leaf.enter), leave - enter) {
                            (time, self.rest) = (leave, &self.rest[start + leaf.length..]);
                            continue;
                        }
                    }
                };
            }
            take!(1);
            take!(2);
            break;
        }
        self.time = time.wrapping_add(self.shift);
    }

    /// Takes the next event if it is one of MPI's sends, receives, requests and collectives. Each
    /// kind has a call of its own, in which an inlined `match` on the event folds away.
    #[inline(always)]
    pub fn take_mpi(&mut self, mut take: impl FnMut(Event<'_>)) -> bool {
        let Some(record) = self.rest.first_chunk() else {
            return false;
        };
        macro_rules! take_one_of {
            ($($id:literal)*) => {
                match record[0] {
                    $($id => match decode::<$id>(record, self.translation) {
                        Some((event, length)) => {
                            self.rest = &self.rest[length..];
                            take(event);
                            true
                        }
                        None => false,
                    },)*
                    _ => false,
                }
            };
        }
        take_one_of!(14 15 16 17 18 19 22 23)
    }

    /// The region that a key of this location stands for.
    #[inline(always)]
    pub fn region(&self, key: RegionKey) -> RegionRef {
        let local = u64::from(key.0 >> 16);
        RegionRef(self.translation.global_id(MappingType::REGION, local) as u32)
    }
}
