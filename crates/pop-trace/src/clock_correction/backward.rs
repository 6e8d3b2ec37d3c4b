//! The backward amortisation, which spreads each jump over the time before it.
//!
//! A point takes the shift of the next one, less the slope, as far as its limit allows. The future
//! and some limits are unknown, so each shift is worked out for both extremes. Where they agree, it
//! is settled. Receives only get later by all this, so the senders' limits stay valid.

use bytemuck::{Pod, Zeroable};

use super::map::{ClockMap, Knots};
use crate::source::Ticks;
use crate::store::{Log, Store};

/// The share by which the time before a jump is stretched.
const SLOPE: f64 = 0.01;
/// A limit that is yet to come.
const UNKNOWN: Ticks = Ticks::MAX - 1;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Moved {
    time: Ticks,
    /// How much later it is to be, at least.
    shift: Ticks,
    /// The latest that it may become: the corrected time of the first that depends on it.
    limit: Ticks,
}

/// The points of one process that the forward pass has moved.
#[derive(Debug)]
pub(super) struct Backward {
    points: Log<Moved>,
    /// Those before this one are in the knots.
    settled: u32,
    /// How many were left when that was last tried.
    unsettled: u32,
    knots: Knots,
}

impl Backward {
    pub fn new(store: &Store) -> Self {
        Self {
            points: Log::rolling(store),
            settled: 0,
            unsettled: 0,
            knots: Knots::new(store),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, time: Ticks, shift: Ticks, is_awaited: bool) {
        let limit = if is_awaited { UNKNOWN } else { Ticks::MAX };
        self.points.push(Moved { time, shift, limit });
    }

    #[inline(always)]
    pub fn limit(&mut self, index: u32, limit: Ticks) {
        if index >= self.settled {
            self.points.get_mut(index).limit = limit;
        }
    }

    /// Frees what is settled, unless too little has come since the last try.
    pub fn settle(&mut self) {
        if self.points.len() - self.settled > self.unsettled.saturating_mul(2) {
            self.spread(false);
        }
    }

    /// Also returns whether points of one instant were meant to move apart, which they cannot.
    pub fn finish(mut self) -> (ClockMap, bool) {
        self.spread(true);
        self.knots.finish()
    }

    fn spread(&mut self, is_last: bool) {
        let (mut next, mut end) = (None::<[Ticks; 3]>, self.points.len());
        for index in (self.settled..end).rev() {
            let point = self.points.get_mut(index);
            let (least, most) = match next {
                Some([time, least, most]) => {
                    let fall = share(time - point.time, SLOPE);
                    (least.saturating_sub(fall), most.saturating_sub(fall))
                }
                None => (0, if is_last { 0 } else { Ticks::MAX }),
            };
            let allowed = point.limit.saturating_sub(point.time);
            if point.limit != UNKNOWN || is_last {
                point.shift = point.shift.max(least.min(allowed));
            }
            let most = point.shift.max(most.min(allowed));
            end = if most > point.shift { index } else { end };
            next = Some([point.time, point.shift, most]);
        }
        let add = |_, point: &Moved| self.knots.push(point.time, point.shift);
        self.points.for_each_in(self.settled..end, add);
        (self.settled, self.unsettled) = (end, self.points.len() - end);
        self.points.discard_before(end);
        self.points.park();
    }
}

#[inline(always)]
pub(super) fn share(ticks: Ticks, slope: f64) -> Ticks {
    // Signed numbers convert faster.
    (ticks.min(i64::MAX as Ticks) as i64 as f64 * slope) as i64 as Ticks
}
