//! MPI+OpenMP traces of any size, in the shapes of those that Score-P measures.
//!
//! An iteration is: pack, an exchange with both neighbours (Irecv, Isend, Waitall), parallel
//! regions with kernel calls, and an Allreduce. As in Score-P, most regions are never used, each
//! rank has region ids of its own, and every location has clock offsets.

mod schedule;
mod thread;

use std::path::Path;

use otf2_lite::definition::Attribute;
use otf2_lite::{
    Anchor, Archive, ArchiveWriter, AttributeRef, MetricMode, Result, TraceBuilder, ValueType,
};
use rayon::prelude::*;

use self::schedule::Schedule;
use self::thread::{THREAD_ID, Thread, region_names};

/// The size and the shape of a trace.
#[derive(Clone, Copy, Debug)]
pub struct Ring {
    /// What the benchmark calls it.
    pub name: &'static str,
    ranks: u64,
    threads: u64,
    iterations: u64,
    /// Parallel regions per iteration, and kernel calls per thread in each.
    regions: u64,
    calls: u64,
    iterations_per_allreduce: u64,
    /// Whether the clocks are seconds apart and drift by up to 5 ppm, which their offsets mend.
    drifts: bool,
    /// Nanoseconds by which a clock is wrong halfway through the run, at most. Nothing mends that.
    skew: u64,
    /// Whether a kernel calls up to two helpers, in no fixed order.
    has_helpers: bool,
    /// Whether three counters are read at every enter and leave.
    has_counters: bool,
    /// Whether the first message of an exchange is awaited by a loop of `MPI_Test`.
    polls: bool,
    /// Whether a receive stays open from `MPI_Init` to `MPI_Finalize`.
    has_open_request: bool,
}

/// What a trace was written with, in nanoseconds of the true clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    /// From the first event to the last.
    pub runtime: u64,
    /// Of all threads, outside MPI and OpenMP.
    pub useful_time: u64,
    /// Waiting for messages.
    pub late_sender: u64,
    /// Waiting in the Allreduce.
    pub wait_nxn: u64,
}

impl Ring {
    /// Mostly short function calls.
    pub const HYBRID: Self = Self::new("hybrid", [16, 4], 2000, 100);
    /// Few ranks and many iterations.
    pub const LONG: Self = Self::new("long", [2, 1], 100_000, 50);
    /// Mostly MPI calls.
    pub const MESSAGES: Self = Self::new("messages", [64, 1], 10_000, 2);
    /// Likewise, with a parallel region between the exchanges.
    pub const TEAMS: Self = Self::new("teams", [64, 2], 10_000, 2);
    /// Many locations.
    pub const WIDE: Self = Self::new("wide", [4096, 4], 10, 20);

    /// Function calls in no fixed order.
    pub const DRIFT: Self = Self {
        has_helpers: true,
        ..Self::drifting("drift", [16, 4], 700, 100)
    };
    /// Three counters at every enter and leave.
    pub const COUNTERS: Self = Self {
        has_helpers: true,
        has_counters: true,
        ..Self::drifting("counters", [16, 4], 350, 100)
    };
    /// Many short parallel regions, as in a filtered hybrid run.
    pub const REGIONS: Self = Self {
        regions: 50,
        ..Self::drifting("regions", [8, 8], 450, 1)
    };
    /// Loops of `MPI_Test`.
    pub const POLL: Self = Self {
        polls: true,
        ..Self::drifting("poll", [64, 1], 2000, 2)
    };
    /// A receive that stays open for the whole run.
    pub const OPEN: Self = Self {
        has_open_request: true,
        ..Self::drifting("open", [64, 1], 10_000, 2)
    };
    /// Clocks that are wrong by up to 5 µs, and need correcting.
    pub const SKEW: Self = Self {
        skew: 5000,
        iterations_per_allreduce: 10,
        ..Self::drifting("skew", [64, 1], 12_000, 2)
    };
    /// Those that are shaped like real traces, each of 18 to 20 million events.
    pub const REAL: [Self; 6] = [
        Self::DRIFT,
        Self::COUNTERS,
        Self::REGIONS,
        Self::POLL,
        Self::OPEN,
        Self::SKEW,
    ];

    const fn new(
        name: &'static str,
        [ranks, threads]: [u64; 2],
        iterations: u64,
        calls: u64,
    ) -> Self {
        Self {
            name,
            ranks,
            threads,
            iterations,
            regions: 1,
            calls,
            iterations_per_allreduce: 1,
            drifts: false,
            skew: 0,
            has_helpers: false,
            has_counters: false,
            polls: false,
            has_open_request: false,
        }
    }

    const fn drifting(name: &'static str, size: [u64; 2], iterations: u64, calls: u64) -> Self {
        Self {
            drifts: true,
            ..Self::new(name, size, iterations, calls)
        }
    }

    /// The same on so many ranks.
    pub fn on_ranks(self, ranks: u64) -> Self {
        Self { ranks, ..self }
    }

    /// The same at so many times its length, and at least one iteration.
    pub fn longer(self, times: f64) -> Self {
        let iterations = ((self.iterations as f64 * times).round() as u64).max(1);
        Self { iterations, ..self }
    }

    /// A name that differs for each size.
    pub fn label(self) -> String {
        format!("{}-{}x{}", self.name, self.ranks, self.iterations)
    }

    /// Whether its clocks contradict its messages, so that an analysis can only estimate its totals.
    pub fn is_skewed(self) -> bool {
        self.skew > 0
    }

    /// Nanoseconds by which a total may be off because drifting clocks are rounded: one for each
    /// wait, and two for each that a thread's clock drifts.
    pub fn rounding(self, totals: &Totals) -> u64 {
        let drift = totals.runtime.div_ceil(200_000);
        u64::from(self.drifts) * self.ranks * (self.iterations + 2 * self.threads * drift)
    }

    /// Writes it to disk, with `anchor` as its anchor file.
    pub fn write(self, anchor: &Path) -> Result<Totals> {
        Ok(self.fill(ArchiveWriter::create(anchor, self.anchor())?)?.1)
    }

    /// Writes it to memory.
    pub fn build(self) -> Result<(Archive, Totals)> {
        self.fill(ArchiveWriter::in_memory(self.anchor())?)
    }

    fn anchor(self) -> Anchor {
        // Larger chunks than these would slow libotf2 down, for each location.
        let mut anchor = Anchor::default();
        anchor.definition_chunk_bytes = (16 * self.ranks * self.threads).max(256 << 10);
        anchor
    }

    fn fill(self, archive: ArchiveWriter) -> Result<(Archive, Totals)> {
        let (ranks, threads) = (self.ranks as u32, self.threads as u32);
        let mut definitions = TraceBuilder::with_threads(&vec![threads; ranks as usize]);
        region_names().for_each(|name| _ = definitions.region(&name));
        let teams = Vec::from_iter((0..ranks).map(|rank| definitions.team(rank, threads)));
        if self.has_counters {
            let counters = ["PAPI_RES_STL", "PAPI_TOT_CYC", "PAPI_TOT_INS"];
            definitions.metric_class(&counters, MetricMode::ACCUMULATED_START);
        }
        let thread_id = Attribute {
            id: AttributeRef(THREAD_ID),
            name: definitions.string("ThreadId"),
            description: definitions.string(""),
            value_type: ValueType::UINT64,
        };
        definitions.define(thread_id);

        let schedule = Schedule::new(self);
        let write = |location: u32| {
            let (rank, thread) = (location / threads, location % threads);
            let events = archive.events(TraceBuilder::location(rank, thread))?;
            let place = [rank, thread].map(u64::from);
            Thread::new(events, &schedule, place, teams[rank as usize]).write()
        };
        let each: Vec<_> = (0..ranks * threads)
            .into_par_iter()
            .map(write)
            .collect::<Result<_>>()?;
        let sum = |of: fn(&Totals) -> u64| each.iter().map(of).sum();
        let totals = Totals {
            runtime: schedule.end - schedule::START,
            useful_time: sum(|it| it.useful_time),
            late_sender: sum(|it| it.late_sender),
            wait_nxn: sum(|it| it.wait_nxn),
        };
        let archive = archive.finish(definitions.build()?.definitions().records())?;
        Ok((archive, totals))
    }
}
