//! The scanner's sense of time: it never goes back, and it stands still outside the window.

use crate::source::Ticks;

/// No thread's events span more ticks than this, so sums of durations cannot overflow. At 5 GHz
/// it is seven years; a larger step is a timestamp that wrapped around.
pub(crate) const LONGEST_SPAN: Ticks = 1 << 60;

/// The stretch of a trace that counts. Times outside are moved to its edges, so every duration
/// and wait becomes the part of it that lies inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Window {
    pub from: Ticks,
    pub to: Ticks,
}

impl Window {
    pub const ALL: Self = Self {
        from: 0,
        to: Ticks::MAX,
    };

    /// Whether a time that has been through the window can have been inside.
    pub fn held(self, time: Ticks) -> bool {
        self.inside().contains(&time)
    }

    /// All such times.
    pub fn inside(self) -> std::ops::Range<Ticks> {
        self.from.saturating_add((self.from > 0).into())..self.to
    }
}

#[derive(Debug)]
pub(crate) struct Clock {
    /// Within the window.
    pub now: Ticks,
    /// A time from the latest on and before this needs no attention, and is on the same side of the
    /// window's edges.
    pub alarm: Ticks,
    /// 1 inside the window, else 0.
    pub counting: u64,
    pub first: Option<Ticks>,
    /// The latest event's own time, if that lay outside the window.
    outside: Ticks,
    window: Window,
}

impl Clock {
    pub fn new(window: Window) -> Self {
        Self {
            now: Ticks::MAX,
            alarm: 0,
            counting: 0,
            first: None,
            outside: 0,
            window,
        }
    }

    /// `time`, or else the previous event's time and how far `time` lies before it.
    pub fn checked(&mut self, time: Ticks) -> Result<Ticks, (Ticks, Ticks)> {
        let first = *self.first.get_or_insert_with(|| {
            self.now = time.clamp(self.window.from, self.window.to);
            self.outside = time;
            time
        });
        let previous = self.latest();
        match time >= previous && time - first <= LONGEST_SPAN {
            true => Ok(time),
            false => Err((previous, previous.wrapping_sub(time))),
        }
    }

    /// The time within the window that is nearest to `time`.
    pub fn clamp(&self, time: Ticks) -> Ticks {
        time.clamp(self.window.from, self.window.to)
    }

    /// The latest event's own time.
    pub fn latest(&self) -> Ticks {
        match self.counting {
            0 => self.outside,
            _ => self.now,
        }
    }

    #[inline(always)]
    pub fn is_ordinary(&self, time: Ticks) -> bool {
        self.latest() <= time && time < self.alarm
    }

    /// Notes that the next event has an ordinary time, and returns what `now` will then be.
    #[inline(always)]
    pub fn expect(&mut self, time: Ticks) -> Ticks {
        if self.counting == 0 {
            self.outside = time;
            return self.now;
        }
        time
    }

    /// Makes any time after this one need attention.
    pub fn set_alarm_after(&mut self, time: Ticks) {
        self.alarm = self.alarm.min(time.saturating_add(1));
    }

    /// Moves on to a checked time, and returns how much of the way lay inside the window.
    pub fn move_to(&mut self, time: Ticks) -> Ticks {
        let Window { from, to } = self.window;
        let before = std::mem::replace(&mut self.now, time.clamp(from, to));
        let farthest = self.first.unwrap_or(time).saturating_add(LONGEST_SPAN);
        self.counting = u64::from((from..to).contains(&time));
        self.outside = time;
        let next_edge = [from, to].into_iter().find(|&edge| time < edge);
        self.alarm = next_edge.unwrap_or(Ticks::MAX);
        self.set_alarm_after(farthest);
        self.now - before
    }
}
