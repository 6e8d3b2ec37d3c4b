//! Where a trace begins and ends once its clocks are corrected.
//!
//! Paraver pads every thread to the ends of the trace, so a clock's offset shows as padding: before
//! the processes that are ahead, and after the others. It must go with the offset.

use std::ops::RangeInclusive;

use cube_io::RegionClass;

use crate::scan::{Process, Thread};
use crate::source::{Layout, Ticks};

/// The nodes before a thread's first region: the top, and the program.
const ROOTS: usize = 2;

/// The first and the last time of one process.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    padded: (Ticks, Ticks),
    running: (Ticks, Ticks),
}

fn widest(a: (Ticks, Ticks), b: (Ticks, Ticks)) -> (Ticks, Ticks) {
    (a.0.min(b.0), a.1.max(b.1))
}

impl Extent {
    pub fn of(process: &Process, layout: &Layout) -> Option<Self> {
        let running = |(number, thread): (usize, &Thread)| {
            let (first, last) = thread.span?;
            let is_padding = |region| layout.region(region).class() == RegionClass::NotRunning;
            let start = thread.tree.nodes.get(ROOTS);
            let begin = match start.filter(|it| !it.kind.is_timeless() && is_padding(it.region)) {
                Some(node) if node.visits == 1 => first.saturating_add(node.time),
                // A worker that idles again and again begins no earlier than its master.
                Some(_) if number > 0 => last,
                _ => first,
            };
            Some((begin, last - thread.padding.map_or(0, |it| it.1)))
        };
        let threads = || process.threads.iter();
        Some(Self {
            padded: threads().filter_map(|it| it.span).reduce(widest)?,
            running: threads().enumerate().filter_map(running).reduce(widest)?,
        })
    }
}

/// The corrected times of all processes, with only the padding that all of them had.
pub(super) fn corrected_span(
    extents: &[Option<Extent>],
    correct: impl Fn(usize, Ticks) -> Ticks,
) -> Option<RangeInclusive<Ticks>> {
    let all = || (extents.iter().enumerate()).filter_map(|(id, it)| Some((id, (*it)?)));
    let padded = all().map(|(_, it)| it.padded).reduce(widest)?;
    let running = all().map(|(_, it)| it.running).reduce(widest)?;
    let moved = all().map(|(id, it)| (correct(id, it.running.0), correct(id, it.running.1)));
    let (first, last) = moved.reduce(widest)?;
    let first = first.saturating_sub(running.0 - padded.0);
    Some(first..=last.saturating_add(padded.1 - running.1).max(first))
}
