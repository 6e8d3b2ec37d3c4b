//! Where a trace begins and ends once its clocks are corrected.
//!
//! Paraver pads every thread to the ends of the trace, so a clock's offset shows as padding: before
//! the processes that are ahead, and after the others. It must go with the offset.

use std::ops::RangeInclusive;

use crate::Result;
use crate::exchange::Exchange;
use crate::source::Ticks;

/// The first and the last time of a thread or a process.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub padded: (Ticks, Ticks),
    pub running: (Ticks, Ticks),
}

fn widest(a: (Ticks, Ticks), b: (Ticks, Ticks)) -> (Ticks, Ticks) {
    (a.0.min(b.0), a.1.max(b.1))
}

impl Extent {
    /// Takes those of its threads. None runs before the first, its master.
    pub fn of_process(threads: impl Iterator<Item = Option<Self>>) -> Option<Self> {
        threads.flatten().reduce(|master, other| Self {
            padded: widest(master.padded, other.padded),
            running: (master.running.0, master.running.1.max(other.running.1)),
        })
    }
}

/// The corrected times of all processes, with only the padding that all of them had. `correct`
/// gets the index of one of this rank's `extents`.
pub(super) fn corrected_span(
    extents: &[Option<Extent>],
    correct: impl Fn(usize, Ticks) -> Ticks,
    exchange: &Exchange,
) -> Result<RangeInclusive<Ticks>> {
    let spans = |(index, extent): (usize, &Option<Extent>)| {
        let Extent { padded, running } = (*extent)?;
        let moved = (correct(index, running.0), correct(index, running.1));
        Some([padded, running, moved])
    };
    let join = |a: [_; 3], b: [_; 3]| [0, 1, 2].map(|index| widest(a[index], b[index]));
    let own = extents.iter().enumerate().filter_map(spans).reduce(join);
    let Some([padded, running, moved]) = exchange.share(own)?.into_iter().flatten().reduce(join)
    else {
        return Ok(0..=Ticks::MAX);
    };
    let first = moved.0.saturating_sub(running.0 - padded.0);
    Ok(first..=moved.1.saturating_add(padded.1 - running.1).max(first))
}
