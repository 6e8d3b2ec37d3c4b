//! Traces written out by hand, for tests and generated workloads.

mod definitions;
mod mpi;
mod names;
mod timeline;

use std::path::Path;

use compile_once::Order;
use rustc_hash::FxHashMap;

use crate::definition::{ClockProperties, Location};
use crate::write::Staging;
use crate::*;
pub use timeline::Timeline;

/// Builds a trace shaped like Score-P's from ranks, names and times.
///
/// A tick is a nanosecond unless set otherwise. Thread `t` of rank `r` is location `t << 32 | r`.
/// Events keep the order of the calls. Naming a rank or thread that does not exist, or leaving a
/// region that was not entered, is a mistake in the calling code and panics.
///
/// ```
/// use otf2_lite::TraceBuilder;
///
/// // Rank 1 waits from 10 to 60 for a late sender.
/// let mut trace = TraceBuilder::new(2);
/// trace.rank(0).enter(0, "main").visit(0, 60, "work").send(60, 61, 1, 0, 1024).leave(70);
/// trace.rank(1).enter(0, "main").recv(10, 65, 0, 0, 1024).leave(70);
/// let archive = trace.build()?;
/// assert_eq!(archive.definitions().clock().unwrap().trace_length, 70);
/// # Ok::<(), otf2_lite::Error>(())
/// ```
#[derive(Debug)]
pub struct TraceBuilder {
    writer: ArchiveWriter,
    ticks_per_second: u64,
    definitions: Vec<Definition>,
    names: definitions::Names,
    /// By rank, then thread.
    threads: Vec<Vec<Thread>>,
    span: Option<(u64, u64)>,
    error: Option<Error>,
}

#[derive(Debug)]
struct Thread {
    events: EventWriter,
    open_regions: Vec<RegionRef>,
    open_teams: Vec<CommRef>,
    /// For each pending request, the event that completes it.
    requests: FxHashMap<u64, Event<'static>>,
}

impl TraceBuilder {
    /// `MPI_COMM_WORLD`.
    pub const WORLD: CommRef = CommRef(0);

    /// A run of so many MPI ranks with one thread each.
    pub fn new(ranks: u32) -> Self {
        Self::with_threads(&vec![1; ranks as usize])
    }

    /// A run with the given number of threads on each rank.
    pub fn with_threads(threads: &[u32]) -> Self {
        let anchor = Anchor {
            creator: "otf2-lite".into(),
            ..Anchor::default()
        };
        let mut builder = Self {
            writer: ArchiveWriter::in_memory(anchor).expect("the default anchor is valid"),
            ticks_per_second: 1_000_000_000,
            definitions: Vec::new(),
            names: definitions::Names::default(),
            threads: threads.iter().map(|_| Vec::new()).collect(),
            span: None,
            error: None,
        };
        builder.define_system(threads);
        builder
    }

    /// Sets the resolution of the clock.
    pub fn ticks_per_second(&mut self, ticks: u64) -> &mut Self {
        self.ticks_per_second = ticks;
        self
    }

    /// The id of a thread's location.
    pub fn location(rank: u32, thread: u32) -> LocationRef {
        LocationRef(u64::from(thread) << 32 | u64::from(rank))
    }

    /// The master thread of a rank.
    pub fn rank(&mut self, rank: u32) -> Timeline<'_> {
        self.thread(rank, 0)
    }

    /// One thread of a rank.
    pub fn thread(&mut self, rank: u32, thread: u32) -> Timeline<'_> {
        Timeline::new(self, rank, thread)
    }

    /// An OpenMP parallel region with `threads` threads that all begin at `from` and end at `to`.
    ///
    /// `body` adds what each thread, whose number it gets, does inside.
    pub fn parallel(
        &mut self,
        rank: u32,
        threads: u32,
        from: u64,
        to: u64,
        mut body: impl FnMut(&mut Timeline<'_>, u32),
    ) -> &mut Self {
        self.rank(rank).fork(from, threads);
        for thread in 0..threads {
            let mut timeline = self.thread(rank, thread);
            timeline
                .team_begin(from, threads)
                .enter(from, "!$omp parallel");
            body(&mut timeline, thread);
            timeline.leave(to).team_end(to);
        }
        self.rank(rank).join(to);
        self
    }

    /// Adds a location to a rank and returns its thread number.
    fn add_location(
        &mut self,
        rank: u32,
        name: &str,
        location_type: LocationType,
        location_group: LocationGroupRef,
    ) -> u32 {
        let thread = self.threads[rank as usize].len() as u32;
        let (id, name) = (Self::location(rank, thread), self.string(name));
        self.define(Location {
            id,
            name,
            location_type,
            number_of_events: 0,
            location_group,
        });
        self.threads[rank as usize].push(Thread {
            events: self.writer.events(id).expect("each location is new"),
            open_regions: Vec::new(),
            open_teams: Vec::new(),
            requests: FxHashMap::default(),
        });
        thread
    }

    /// The trace as an archive in memory.
    pub fn build(mut self) -> Result<Archive> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let is_clock = |it: &Definition| matches!(it, Definition::ClockProperties(_));
        if !self.definitions.iter().any(is_clock) {
            let (first, last) = self.span.unwrap_or_default();
            self.define(ClockProperties {
                timer_resolution: self.ticks_per_second,
                global_offset: first,
                trace_length: last - first,
                realtime_timestamp: u64::MAX,
            });
        }
        for thread in self.threads.into_iter().flatten() {
            thread.events.finish()?;
        }
        // libotf2 wants each definition before its first use.
        self.definitions
            .order_by_key(|definition| match definition {
                Definition::ClockProperties(_) => 0,
                Definition::StringDef(_) => 1,
                Definition::SystemTreeNode(_) => 2,
                Definition::LocationGroup(_) => 3,
                Definition::Location(_) => 4,
                _ => 5,
            });
        self.writer.finish(&self.definitions)
    }

    /// Writes the trace to disk with `anchor` as its anchor file, and opens it.
    pub fn write(self, anchor: impl AsRef<Path>) -> Result<Archive> {
        let staging = Staging::new(anchor.as_ref())?;
        for (part, bytes) in self.build()?.to_parts()? {
            staging.append(part, &bytes)?;
        }
        staging.commit()
    }
}
