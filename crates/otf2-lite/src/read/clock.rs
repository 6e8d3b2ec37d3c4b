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

/// A stretch of local time in which the correction, being whole ticks, stays the same.
///
/// Clocks drift by about a millionth, so most events need one addition and no floating point.
#[derive(Debug, Clone, Copy)]
pub(super) struct ConstantShift {
    first: u64,
    length: u64,
    shift: i64,
}

impl ConstantShift {
    /// The global time, if `time` lies in this stretch.
    #[inline(always)]
    pub(super) fn apply(&self, time: u64) -> Option<u64> {
        (time.wrapping_sub(self.first) <= self.length).then(|| time.wrapping_add_signed(self.shift))
    }

    /// If a global time lies in this stretch: the shift, and the last global time that does.
    #[inline(always)]
    pub(super) fn rest_from(&self, time: u64) -> Option<(u64, u64)> {
        let local = time.wrapping_sub(self.shift as u64);
        let ahead = self.length.checked_sub(local.wrapping_sub(self.first))?;
        Some((self.shift as u64, time + ahead.min(!time).min(!local)))
    }

    #[inline(always)]
    pub(super) fn correct(&mut self, time: u64, clock: &Clock) -> u64 {
        if self.apply(time).is_none() {
            *self = clock.step_from(time);
        }
        time.wrapping_add_signed(self.shift)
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
    pub(super) fn step_from(&self, first: u64) -> ConstantShift {
        let index = self
            .segments
            .partition_point(|segment| segment.last < first);
        let Some(segment) = self.segments.get(index) else {
            return ConstantShift {
                first,
                length: u64::MAX,
                shift: 0,
            };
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
        ConstantShift {
            first,
            length: if holds { length } else { 0 },
            shift: segment.offset.wrapping_add(rounded as i64),
        }
    }

    pub(crate) fn correct(&self, time: u64) -> u64 {
        time.wrapping_add_signed(self.step_from(time).shift)
    }
}
