//! What the times of a location go through if its clock is corrected.

use super::Ticks;

/// Turns one location's times, in their order, into corrected ones. Most need one addition, as the
/// shift is whole ticks and changes slowly.
pub(crate) struct Correction<'a> {
    /// For `length` ticks from this time on, the shift is the same.
    from: Ticks,
    length: Ticks,
    shift: Ticks,
    map: Box<dyn FnMut(Ticks) -> (Ticks, Ticks) + Send + 'a>,
}

/// It changes no time.
impl Default for Correction<'_> {
    fn default() -> Self {
        Self::new(|time| (time, Ticks::MAX))
    }
}

impl<'a> Correction<'a> {
    /// `map` gives the corrected time, and for how many ticks its shift holds.
    pub fn new(map: impl FnMut(Ticks) -> (Ticks, Ticks) + Send + 'a) -> Self {
        Self {
            from: 0,
            length: 0,
            shift: 0,
            map: Box::new(map),
        }
    }

    #[inline(always)]
    pub fn apply(&mut self, time: Ticks) -> Ticks {
        if time.wrapping_sub(self.from) >= self.length {
            self.look_up(time);
        }
        self.apply_latest(time)
    }

    /// Like `apply`, for a time that is known to have the shift of the latest.
    #[inline(always)]
    pub fn apply_latest(&self, time: Ticks) -> Ticks {
        time.wrapping_add(self.shift)
    }

    /// For how many ticks the shift stays the same after the latest time.
    pub fn rest_after(&self, latest: Ticks) -> Ticks {
        self.length.saturating_sub(latest.wrapping_sub(self.from))
    }

    #[inline(never)]
    fn look_up(&mut self, time: Ticks) {
        let (corrected, length) = (self.map)(time);
        (self.from, self.length, self.shift) = (time, length, corrected.wrapping_sub(time));
    }
}
