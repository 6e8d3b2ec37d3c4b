//! The fastest way through a location: the caller asks for the event that it expects.

use super::bytes::{LOOKAHEAD, leaf_at, may_be_leaf, split_time};
use super::{EventReader, State};
use crate::read::Translation;
use crate::wire::{ENTER, LEAVE, rarely};
use crate::{Event, MappingType, RegionRef};

/// A location's next events, as far as they are in memory, common, and in order of time.
///
/// It is small enough to stay in the processor's registers. Whatever it does not hand out is left
/// to the [`EventReader`] that lent it, which also reports all faults.
#[derive(Clone, Copy, Debug)]
pub struct Lane<'a> {
    pub(super) rest: &'a [u8],
    pub(super) time: u64,
    /// The last time that it goes to. Up to there, each is `shift` after the location's own.
    last: u64,
    shift: u64,
    pub(super) translation: &'a Translation,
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
        self.lend_within(usize::MAX, read);
    }

    /// Lends those that start within so many bytes.
    #[inline(always)]
    pub(super) fn lend_within(&mut self, bytes: usize, read: impl FnOnce(Lane<'_>) -> Lane<'_>) {
        let (State::After(skip), false) = (self.state, self.stream.big_endian) else {
            return;
        };
        let Some((shift, last)) = self.step.rest_from(self.time) else {
            return;
        };
        let window = self.stream.unread();
        let window = &window[..window.len().min(bytes.saturating_add(skip + LOOKAHEAD - 1))];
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
    let bytes: &[u8; 4] = bytes.first_chunk()?;
    if bytes[0] != id {
        return None;
    }
    let key =
        |size: u8, region: u16| u32::from(u16::from_le_bytes([id, size])) | u32::from(region) << 16;
    // With a constant for each size, the processor runs ahead without waiting for the size byte.
    if bytes[1] == 1 {
        return Some((key(1, bytes[2].into()), 3));
    }
    rarely();
    match bytes[1] {
        0 => Some((key(0, 0), 2)),
        2 => Some((key(2, u16::from_le_bytes([bytes[2], bytes[3]])), 4)),
        _ => None,
    }
}

/// Takes a lane's next event if it has one of these ids, and evaluates an expression with it. Each
/// kind of event has that written out, so an inlined `match` on the event folds away.
macro_rules! decode_one_of {
    ($lane:expr, [$($id:literal)*], guesses_sizes: $guesses:literal, |$event:ident| $take:expr) => {
        $lane.rest.first_chunk().and_then(
            #[inline(always)]
            |record: &super::bytes::Bytes| match record[0] {
                $($id => {
                    let ($event, length) =
                        super::bytes::decode::<$id>(record, $lane.translation, $guesses)?;
                    $lane.rest = &$lane.rest[length..];
                    Some($take)
                })*
                _ => None,
            },
        )
    };
}
pub(super) use decode_one_of;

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
        match region_record(self.rest, LEAVE) {
            Some((record, length)) if record == key ^ u32::from(ENTER ^ LEAVE) => {
                self.rest = &self.rest[length..];
                true
            }
            _ => false,
        }
    }

    /// Takes enters that their leaves follow, as long as `accept` agrees, given the times of
    /// the two. Such pairs are most of a typical trace. This needs no [`advance`](Self::advance).
    #[inline(always)]
    pub fn take_leaves(&mut self, mut accept: impl FnMut(RegionKey, u64, u64) -> bool) {
        let shift = self.shift;
        let global = |time: u64| time.wrapping_add(shift);
        let [mut time, last] = [self.time, self.last].map(|it| it.wrapping_sub(self.shift));
        while let Some(bytes) = self.rest.first_chunk()
            && let (Some(enter), start, record) = split_time(bytes)
        {
            macro_rules! take {
                ($size:literal) => {
                    if let Some(leaf) = leaf_at(record, $size) {
                        let leave = leaf.leave;
                        let is_in_order = time <= enter && enter <= leave && leave <= last;
                        if is_in_order
                            && accept(RegionKey(leaf.enter), global(enter), global(leave))
                        {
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
        self.time = global(time);
    }

    /// Takes the next event if it is one of MPI's sends, receives, requests and collectives. Each
    /// kind has a call of its own, in which an inlined `match` on the event folds away.
    #[inline(always)]
    pub fn take_mpi(&mut self, mut take: impl FnMut(Event<'_>)) -> bool {
        decode_one_of!(self, [14 15 16 17 18 19 22 23], guesses_sizes: true, |event| take(event))
            .is_some()
    }

    /// Takes the next event if it is this one of an enter and a leave.
    #[inline(always)]
    pub(super) fn take_region(&mut self, id: u8) -> Option<RegionKey> {
        let (record, length) = region_record(self.rest, id)?;
        self.rest = &self.rest[length..];
        Some(RegionKey(record))
    }

    /// A quick test, without which `take_leaves` takes nothing.
    #[inline(always)]
    pub(super) fn may_be_at_leaf(&self) -> bool {
        (self.rest.first_chunk()).is_some_and(may_be_leaf)
    }

    /// The region that a key of this location stands for.
    #[inline(always)]
    pub fn region(&self, key: RegionKey) -> RegionRef {
        let local = u64::from(key.0 >> 16);
        RegionRef(self.translation.global_id(MappingType::REGION, local) as u32)
    }
}
