//! The fast path: common events that lie wholly in the buffer, decoded without the reader's state.
//! Whatever is long, rare or damaged is left to [`EventReader::next_record`].

use std::ops::ControlFlow;

use super::{EventReader, State, read_attributes};
use crate::read::Translation;
use crate::read::clock::Instant;
use crate::wire::{
    ATTRIBUTE_LIST, Cursor, Decoded, ENTER, LEAVE, LOW_BYTES, METRIC, TIMESTAMP, is_unframed_event,
    rarely,
};
use crate::{Event, MappingType, MetricRef, RegionRef, Result, ValueType};

const TIMESTAMP_BYTES: usize = 9;
/// More than the fields of any common event take, but for a metric's.
const RECORD_BYTES: usize = 48;

/// A location's next events, as far as they are in memory and of a common kind.
///
/// The caller asks for the event that it expects. Whatever the cursor does not hand out is left to
/// the [`EventReader`] that lent it, which also reports all faults.
#[derive(Clone, Copy, Debug)]
pub struct FastCursor<'a> {
    rest: &'a [u8],
    now: Instant,
    /// A local time, not after `now.end`: see [`limit`](Self::limit).
    limit: u64,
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
    /// Calls `visit` with the time and contents of each remaining event. This is the fast way.
    ///
    /// Returns what `visit` breaks with, or `None` at the end. After a break, another call goes
    /// on with the next event. Each common kind of event has a call of its own, so a small closure
    /// marked `#[inline(always)]` has its `match` on the event resolved at compile time.
    pub fn for_each<B>(
        &mut self,
        mut visit: impl FnMut(u64, Event<'_>) -> ControlFlow<B>,
    ) -> Result<Option<B>> {
        loop {
            let mut flow = ControlFlow::Continue(());
            self.lend(|mut cursor| {
                while flow.is_continue() && cursor.advance() {
                    let time = cursor.time();
                    if !cursor.take(
                        #[inline(always)]
                        |event| flow = visit(time, event),
                    ) {
                        break;
                    }
                    if flow.is_continue() && cursor.may_be_at_call() {
                        flow = cursor.visit_calls(&mut visit);
                    }
                }
                cursor
            });
            if flow.is_continue() {
                let Some(record) = self.next_record()? else {
                    return Ok(None);
                };
                flow = visit(record.time, record.event);
            }
            if let ControlFlow::Break(value) = flow {
                return Ok(Some(value));
            }
        }
    }

    /// Lends the next events to `read`, which may take any number of them, and gives the cursor back.
    #[inline]
    pub fn lend(&mut self, read: impl FnOnce(FastCursor<'_>) -> FastCursor<'_>) {
        let (State::After(skip), false) = (self.state, self.stream.big_endian) else {
            return;
        };
        let window = self.stream.unread();
        let cursor = read(FastCursor {
            rest: &window[skip..],
            now: self.now,
            limit: 0,
            translation: &self.translation,
        });
        self.state = State::After(window.len() - cursor.rest.len());
        self.now = cursor.now;
    }
}

/// Hands over a cursor's next event if it has one of these ids, and returns whether it has. Each
/// kind of event has the call written out, so that an inlined `match` on the event folds away.
macro_rules! take_one_of {
    ($cursor:ident, $rest:expr, $take:ident, $($id:literal)*) => {
        match $rest.first() {
            $(Some($id) => match decode($id, $rest, $cursor.translation, #[inline(always)] |it| Event::decode_as::<$id>(it)) {
                Some((event, rest)) => {
                    $cursor.rest = rest;
                    $take(event);
                    true
                }
                None => false,
            })*
            _ => false,
        }
    };
}

impl FastCursor<'_> {
    /// The time of the event that was taken last or, after [`advance`](Self::advance), of the next.
    #[inline(always)]
    pub fn time(&self) -> u64 {
        self.now.global()
    }

    /// Moves to the time of the next event, which must be done before that is taken. Returns
    /// `false` at the end of the cursor.
    #[inline(always)]
    pub fn advance(&mut self) -> bool {
        let Some(ahead) = self
            .rest
            .first_chunk::<{ TIMESTAMP_BYTES + RECORD_BYTES }>()
        else {
            return false;
        };
        if ahead[0] == TIMESTAMP {
            (self.now).move_to(number(ahead, 1, 8), &self.translation.clock);
            (self.rest, self.limit) = (&self.rest[TIMESTAMP_BYTES..], 0);
        }
        true
    }

    /// Lets [`advance_within_limit`](Self::advance_within_limit) and [`take_calls`](Self::take_calls)
    /// go less than so many ticks ahead, until the next `advance`. They may stop earlier.
    #[inline(always)]
    pub fn limit(&mut self, ticks: u64) {
        self.limit = self.now.end.min(self.now.local.saturating_add(ticks));
    }

    /// A quicker `advance`, which also fails at the limit and where time goes back.
    #[inline(always)]
    pub fn advance_within_limit(&mut self) -> bool {
        let Some(ahead) = self
            .rest
            .first_chunk::<{ TIMESTAMP_BYTES + RECORD_BYTES }>()
        else {
            return false;
        };
        if ahead[0] != TIMESTAMP {
            rarely();
            return true;
        }
        let local = number(ahead, 1, 8);
        if local < self.now.local || local >= self.limit {
            rarely();
            return false;
        }
        (self.now.local, self.rest) = (local, &self.rest[TIMESTAMP_BYTES..]);
        true
    }

    /// Goes to where a copy has come within the limit.
    #[inline(always)]
    pub fn catch_up(&mut self, copy: &Self) {
        (self.rest, self.now.local) = (copy.rest, copy.now.local);
    }

    /// Takes the next event if it is of any common kind: an enter or leave, one of MPI's messages,
    /// tests and collectives, or one of OpenMP's teams, locks and tasks.
    #[inline(always)]
    pub fn take(&mut self, mut take: impl FnMut(Event<'_>)) -> bool {
        self.take_region(&mut take)
            || self.take_mpi(&mut take)
            || self.take_team(&mut take)
            || take_one_of!(self, self.rest, take, 20 57 58 59 60 61)
    }

    /// Takes the next event if it is an enter or a leave.
    #[inline(always)]
    pub fn take_region(&mut self, mut take: impl FnMut(Event<'_>)) -> bool {
        if let Some(key) = self.take_enter() {
            let region = self.region(key);
            take(Event::Enter { region });
        } else if let Some((key, length)) = region_record(self.rest, LEAVE) {
            self.rest = &self.rest[length..];
            let region = self.region(RegionKey(key));
            take(Event::Leave { region });
        } else {
            return false;
        }
        true
    }

    /// Takes the next event if it forks, joins, begins or ends a team. Its attributes are skipped.
    #[inline(always)]
    pub fn take_team(&mut self, mut take: impl FnMut(Event<'_>)) -> bool {
        let mut rest = self.rest;
        if rest.first() == Some(&ATTRIBUTE_LIST) {
            let skipped = decode(
                ATTRIBUTE_LIST,
                rest,
                self.translation,
                #[inline(always)]
                |it| read_attributes(it, drop),
            );
            rest = skipped.map_or(rest, |it| it.1);
        }
        take_one_of!(self, rest, take, 53 54 55 56)
    }

    /// Takes the next event if it is one of MPI's sends, receives, requests and collectives.
    #[inline(always)]
    pub fn take_mpi(&mut self, mut take: impl FnMut(Event<'_>)) -> bool {
        take_one_of!(self, self.rest, take, 14 15 16 17 18 19 22 23)
    }

    /// Skips the next event if it is an [`Event::MpiRequestTest`].
    #[inline(always)]
    pub fn skip_failed_test(&mut self) -> bool {
        let skip = |_| {};
        take_one_of!(self, self.rest, skip, 20)
    }

    /// The next event's region if it is an enter, and the cursor after it.
    #[inline(always)]
    pub fn peek_enter(&self) -> Option<(RegionKey, Self)> {
        let (record, length) = region_record(self.rest, ENTER)?;
        let rest = &self.rest[length..];
        Some((RegionKey(record), Self { rest, ..*self }))
    }

    /// Takes the next event if it is an enter.
    #[inline(always)]
    pub fn take_enter(&mut self) -> Option<RegionKey> {
        let key;
        (key, *self) = self.peek_enter()?;
        Some(key)
    }

    /// Takes the next event if it leaves the region whose key has these [bits](RegionKey::bits).
    #[inline(always)]
    pub fn take_leave(&mut self, key: u32) -> bool {
        let Some(record @ [LEAVE, ..]) = self.rest.first_chunk::<8>() else {
            return false;
        };
        // The key holds the size of its id, so the processor need not wait for the record's.
        let length = 2 + (key >> 8 & 3) as usize;
        let is_left = number(record, 0, length) == u64::from(key ^ u32::from(ENTER ^ LEAVE));
        if is_left {
            self.rest = &self.rest[length..];
        }
        is_left
    }

    /// Takes the next event if it is a metric whose values have 64 bits and room in `values`, and
    /// if `accept` has an answer to it and the number of its values.
    #[inline(always)]
    pub fn take_metric<T>(
        &mut self,
        values: &mut [u64],
        accept: impl FnOnce(MetricRef, usize) -> Option<T>,
    ) -> Option<T> {
        let &[METRIC, length, 0 | 1, ref fields @ ..] = self.rest else {
            return None;
        };
        let (local, fields) = match self.rest[2] {
            0 => (0, fields),
            _ => fields.split_first().map(|(&id, rest)| (id, rest))?,
        };
        let (&count, mut fields) = fields.split_first()?;
        let values = values.get_mut(..count.into())?;
        for value in values.iter_mut() {
            let ahead: &[u8; 10] = fields.first_chunk()?;
            let size = usize::from(ahead[1]);
            let is_wide = ValueType(ahead[0]) == ValueType::UINT64 || is_signed_or_real(ahead[0]);
            if size > 8 || !is_wide {
                return None;
            }
            (*value, fields) = (number(ahead, 2, size), &fields[2 + size..]);
        }
        if self.rest.len() - fields.len() != 2 + usize::from(length) || length == u8::MAX {
            return None;
        }
        let metric = self
            .translation
            .global_id(MappingType::METRIC, local.into());
        let answer = accept(MetricRef(metric as u32), count.into())?;
        self.rest = fields;
        Some(answer)
    }

    /// A quick test, without which [`take_calls`](Self::take_calls) takes nothing.
    #[inline(always)]
    pub fn may_be_at_call(&self) -> bool {
        matches!(
            self.rest,
            [TIMESTAMP, _, _, _, _, _, _, _, _, ENTER | LEAVE, ..]
        )
    }

    /// Takes enters and leaves as long as `accept` agrees, and their times neither go back nor reach
    /// the limit. It gets the time of an enter, of a leave, or of both if one follows the other.
    /// The key is always that of the enter. This needs no [`advance`](Self::advance).
    #[inline(always)]
    pub fn take_calls(
        &mut self,
        mut accept: impl FnMut(RegionKey, Option<u64>, Option<u64>) -> bool,
    ) {
        let mut own = *self;
        while match own.rest.get(TIMESTAMP_BYTES + 1) {
            Some(1) => own.take_calls_of::<1>(&mut accept),
            Some(2) => own.take_calls_of::<2>(&mut accept),
            _ => false,
        } {}
        self.catch_up(&own);
    }

    /// Those whose ids have `SIZE` bytes, so that the processor need not wait for that byte. Returns
    /// whether it has stopped at another size.
    #[inline(always)]
    fn take_calls_of<const SIZE: usize>(
        &mut self,
        accept: &mut impl FnMut(RegionKey, Option<u64>, Option<u64>) -> bool,
    ) -> bool {
        let (length, shift) = (TIMESTAMP_BYTES + 2 + SIZE, self.now.shift);
        let global = |local: u64| Some(local.wrapping_add(shift));
        let starts = |record: u32, id| record as u16 == u16::from_le_bytes([id, SIZE as u8]);
        // Two events, and room to load whole words.
        while let Some(ahead @ [TIMESTAMP, ..]) = self.rest.first_chunk::<32>()
            && let next = number(ahead, 1, 8)
            && self.now.local <= next
        {
            let record = |start| number(ahead, start + TIMESTAMP_BYTES, 2 + SIZE) as u32;
            let (first, leave) = (record(0), number(ahead, length + 1, 8));
            let (key, to_leave) = (RegionKey(first), u32::from(LEAVE - ENTER));
            let is_accepted = if starts(first, ENTER) {
                if record(length) == first + to_leave && ahead[length] == TIMESTAMP {
                    if !(next..self.limit).contains(&leave)
                        || !accept(key, global(next), global(leave))
                    {
                        rarely();
                        break;
                    }
                    (self.now.local, self.rest) = (leave, &self.rest[2 * length..]);
                    continue;
                }
                next < self.limit && accept(key, global(next), None)
            } else if starts(first, LEAVE) {
                next < self.limit && accept(RegionKey(first - to_leave), None, global(next))
            } else {
                return usize::from(ahead[TIMESTAMP_BYTES + 1]) != SIZE;
            };
            if !is_accepted {
                break;
            }
            (self.now.local, self.rest) = (next, &self.rest[length..]);
        }
        false
    }

    /// Visits the enters and leaves that follow, up to a break.
    #[inline(never)]
    fn visit_calls<B>(
        &mut self,
        visit: &mut impl FnMut(u64, Event<'_>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let (before, mut flow, mut lone_enter) = (*self, ControlFlow::Continue(()), None);
        self.limit(u64::MAX);
        self.take_calls(
            #[inline(always)]
            |key, enter, leave| {
                if flow.is_break() {
                    return false;
                }
                let region = before.region(key);
                if let Some(time) = enter {
                    flow = visit(time, Event::Enter { region });
                }
                match leave {
                    Some(_) if flow.is_break() => lone_enter = enter,
                    Some(time) => flow = visit(time, Event::Leave { region }),
                    None => {}
                }
                lone_enter.is_none()
            },
        );
        // Of a pair that was declined, the enter has been visited.
        if let Some(time) = lone_enter {
            self.now.local = time.wrapping_sub(self.now.shift);
            self.rest = &self.rest[TIMESTAMP_BYTES..];
            self.take_enter();
        }
        flow
    }

    /// The region that a key of this location stands for.
    #[inline(always)]
    pub fn region(&self, key: RegionKey) -> RegionRef {
        let local = u64::from(key.0 >> 16);
        RegionRef(self.translation.global_id(MappingType::REGION, local) as u32)
    }
}

#[cold]
fn is_signed_or_real(value_type: u8) -> bool {
    matches!(ValueType(value_type), ValueType::INT64 | ValueType::DOUBLE)
}

/// The bytes of an enter or leave whose id has at most two, and their number.
#[inline(always)]
fn region_record(bytes: &[u8], id: u8) -> Option<(u32, usize)> {
    let word = u32::from_le_bytes(*bytes.first_chunk()?);
    // With a branch for each size, the processor need not wait for the size byte.
    let starts = |size| word as u16 == u16::from_le_bytes([id, size]);
    if word as u8 != id {
        None
    } else if starts(2) {
        Some((word, 4))
    } else if starts(1) {
        Some((word & 0xFF_FFFF, 3))
    } else {
        rarely();
        starts(0).then_some((word & 0xFFFF, 2))
    }
}

/// The `size` bytes from `start` on, as a number. A fixed length spares the bounds checks.
#[inline(always)]
fn number<const N: usize>(ahead: &[u8; N], start: usize, size: usize) -> u64 {
    let word = ahead[start..].first_chunk().copied().unwrap_or_default();
    u64::from_le_bytes(word) & LOW_BYTES[size]
}

/// What `read` makes of the record that `bytes` start with, and the bytes after the record.
#[inline(always)]
fn decode<'a, T>(
    id: u8,
    bytes: &'a [u8],
    by: &'a Translation,
    read: impl FnOnce(&mut Cursor<'a>) -> Decoded<T>,
) -> Option<(T, &'a [u8])> {
    let record: &[u8; RECORD_BYTES] = bytes.first_chunk()?;
    let (start, length) = match is_unframed_event(id) {
        true if record[1] > 8 => return None,
        true => (1, 1 + usize::from(record[1])),
        false => (2, record[1].into()),
    };
    if start + length > RECORD_BYTES {
        return None;
    }
    let decoded = Cursor::record(
        &record[start..],
        length,
        false,
        #[inline(always)]
        |cursor| {
            cursor.translate(by, None);
            read(cursor)
        },
    );
    Some((decoded.ok()?, &bytes[start + length..]))
}
