//! Traces that are large in one way each, to show that nothing is quadratic in it.

use std::path::Path;

use anyhow::Result;
use otf2_lite::TraceBuilder;
use test_support::Ring;

use super::Totals;

#[derive(Clone, Copy)]
pub enum Stress {
    Locations,
    CallPaths,
    Communicators,
    PendingRequests,
    Depth,
}

impl Stress {
    pub const ALL: [Self; 5] = [
        Self::Locations,
        Self::CallPaths,
        Self::Communicators,
        Self::PendingRequests,
        Self::Depth,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Locations => "locations",
            Self::CallPaths => "call paths",
            Self::Communicators => "communicators",
            Self::PendingRequests => "pending requests",
            Self::Depth => "tree depth",
        }
    }

    /// Writes 10,000 of them, or 1,600 locations, so many `times`.
    pub fn write(self, anchor: &Path, times: f64) -> Result<Totals> {
        if let Self::Locations = self {
            return super::ring(Ring::WIDE.on_ranks((400.0 * times).ceil() as u64), anchor);
        }
        let (count, mut trace) = ((10_000.0 * times).ceil() as u64, TraceBuilder::new(2));
        let end = 10 * count;
        for (index, start) in (0..count).zip((0..).step_by(10)) {
            let comm = match self {
                Self::Communicators => trace.communicator(&[0, 1]),
                _ => TraceBuilder::WORLD,
            };
            for (rank, late) in [(0, 2), (1, 5)] {
                let mut thread = trace.rank(rank);
                let (from, to, tag) = (start + late, start + 8, index as u32);
                match (self, rank) {
                    (Self::PendingRequests, 0) => {
                        thread.irecv(from, to, 1, count as u32 - 1 - tag, 8, index)
                    }
                    (Self::PendingRequests, _) => thread.isend(from, to, 0, tag, 8, index),
                    (Self::CallPaths, _) => thread
                        .enter(start, &format!("f{index}"))
                        .barrier(from, to)
                        .leave(to),
                    (Self::Depth, _) => thread.enter(start, "f").barrier(from, to),
                    _ => thread.on(comm).barrier(from, to),
                };
            }
        }
        for rank in 0..2 {
            let mut thread = trace.rank(rank);
            for index in 0..count {
                match self {
                    Self::PendingRequests => thread.wait(end + index, end + index + 1, &[index]),
                    Self::Depth => thread.leave(end + index),
                    _ => break,
                };
            }
            thread.visit(2 * end, 2 * end + 1, "end");
        }
        trace.write(anchor)?;
        Ok(Totals::new())
    }
}
