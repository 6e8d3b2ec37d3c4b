//! Where a trace begins and ends once its clocks are corrected.
//!
//! Paraver pads every thread to the ends of the trace, so a clock's offset shows as padding: before
//! the processes that are ahead, and after the others. It must go with the offset.

use std::ops::RangeInclusive;

use cube_io::RegionClass;

use crate::scan::{Node, Process, Thread};
use crate::source::{Layout, Ticks};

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
        let threads = || process.threads.iter();
        let padded = threads().filter_map(|it| it.span).reduce(widest)?;
        // No thread runs before its master, whose first visits lead down to the padding.
        let master = &process.threads[0];
        let is_padding = |node: &&Node| {
            !node.kind.is_timeless()
                && layout.region(node.region).class() == RegionClass::NotRunning
        };
        let nodes = (0..).zip(&master.tree.nodes[1..]);
        let first_visits =
            nodes.map_while(|(before, node)| (node.parent == before).then_some(node));
        let idle = first_visits.filter(is_padding).map(|node| node.time).next();
        // The node also holds the time of later visits.
        let first_call = master.records.calls.iter().next().map(|call| call.enter);
        let begin = padded.0.saturating_add(idle.unwrap_or(0));
        let begin = begin.min(first_call.unwrap_or(begin));
        let end = |thread: &Thread| Some(thread.span?.1 - thread.padding.map_or(0, |it| it.1));
        let running = (begin, threads().filter_map(end).max()?);
        Some(Self { padded, running })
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
