/// The piecewise linear map from a location's clock to the global one.
#[derive(Debug, Default)]
pub(crate) struct Clock {
    segments: Vec<Segment>,
    last_point: Option<(u64, i64)>,
}

/// The line through two neighbouring offsets. It holds for local times up to `last`.
#[derive(Debug, Clone, Copy)]
struct Segment {
    last: u64,
    origin: u64,
    offset: i64,
    slope: f64,
}

/// A local time, and the stretch after it in which the correction, being whole ticks, stays the same.
///
/// Clocks drift by about a millionth, so most events need one addition and no floating point.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Instant {
    pub local: u64,
    pub shift: u64,
    /// The first local time after the stretch. No global time wraps around before it.
    pub end: u64,
}

impl Instant {
    #[inline(always)]
    pub(super) fn global(&self) -> u64 {
        self.local.wrapping_add(self.shift)
    }

    #[inline(always)]
    pub(super) fn move_to(&mut self, local: u64, clock: &Clock) {
        match self.local <= local && local < self.end {
            true => self.local = local,
            false => *self = clock.instant(local),
        }
    }
}

impl Clock {
    /// Adds a measured offset. False if it is not later than the one before.
    pub(super) fn push(&mut self, time: u64, offset: i64) -> bool {
        let Some((origin, origin_offset)) = self.last_point.replace((time, offset)) else {
            return true;
        };
        if time <= origin {
            return false;
        }
        // The outer segments extrapolate: most events lie before the first offset or after the last.
        if let Some(previous) = self.segments.last_mut() {
            previous.last = origin;
        }
        self.segments.push(Segment {
            last: u64::MAX,
            origin,
            offset: origin_offset,
            slope: offset.wrapping_sub(origin_offset) as f64 / (time - origin) as f64,
        });
        true
    }

    #[cold]
    #[inline(never)]
    fn instant(&self, local: u64) -> Instant {
        let (shift, ticks) = self.shift_from(local);
        let room = u64::MAX - local.max(local.wrapping_add(shift));
        Instant {
            local,
            shift,
            end: local + ticks.saturating_add(1).min(room),
        }
    }

    /// The shift at a local time, and for how many more ticks it holds.
    fn shift_from(&self, first: u64) -> (u64, u64) {
        let index = self
            .segments
            .partition_point(|segment| segment.last < first);
        let Some(segment) = self.segments.get(index) else {
            return (0, u64::MAX);
        };
        let (slope, since) = (segment.slope, first.wrapping_sub(segment.origin) as i64);
        let drift = |since: i64| (slope * since as f64).round_ties_even();
        let rounded = drift(since);
        let next_tie = rounded + 0.5f64.copysign(slope);
        let estimate = ((next_tie - slope * since as f64) / slope - 1.0) as u64;
        let length = estimate
            .min(segment.last - first)
            .min(i64::MAX.abs_diff(since));
        // The drift is monotonic, so equal ends prove the estimate right.
        let holds = drift(since.wrapping_add_unsigned(length)) == rounded;
        let shift = segment.offset.wrapping_add(rounded as i64);
        (shift as u64, if holds { length } else { 0 })
    }

    pub(crate) fn correct(&self, time: u64) -> u64 {
        self.instant(time).global()
    }
}
