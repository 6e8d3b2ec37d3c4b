//! An MPI+OpenMP trace, laid out as Score-P does it. An iteration is: pack, an exchange with both
//! neighbours (Irecv, Isend, Waitall), some kernel calls on each thread, and an Allreduce.

use std::path::Path;

use anyhow::Result;
use otf2_lite::{
    Anchor, ArchiveWriter, CollectiveOp, CommRef, Event, EventWriter, MappingType, Paradigm,
    RegionRef, TraceBuilder,
};
use rayon::prelude::*;

use super::{Totals, hash, totals};

/// Nanoseconds.
const START: u64 = 7_000_000_000_000_000;
const CALL: u64 = 400;
const LATENCY: u64 = 2000;
const BYTES: u64 = 8192;

#[derive(Clone, Copy)]
enum Region {
    Main,
    Init,
    Finalize,
    Pack,
    Irecv,
    Isend,
    Waitall,
    Parallel,
    Barrier,
    Allreduce,
    Kernel,
}

const NAMES: [&str; 10] = [
    "main",
    "MPI_Init",
    "MPI_Finalize",
    "pack",
    "MPI_Irecv",
    "MPI_Isend",
    "MPI_Waitall",
    "!$omp parallel @ring.c:40",
    "!$omp implicit barrier @ring.c:44",
    "MPI_Allreduce",
];
const KERNELS: u64 = 8;

#[derive(Clone, Copy)]
pub struct Ring {
    ranks: u64,
    threads: u64,
    iterations: u64,
    calls: u64,
}

impl Ring {
    pub const HYBRID: Self = Self::new(16, 4, 2000, 100);
    pub const MESSAGES: Self = Self::new(64, 1, 10_000, 2);
    /// Root causes keep its records to the end.
    pub const MESSAGES_WITH_THREADS: Self = Self::new(64, 2, 10_000, 2);
    pub const LONG: Self = Self::new(2, 1, 100_000, 50);
    pub const WIDE: Self = Self::new(4096, 4, 10, 20);

    pub const fn new(ranks: u64, threads: u64, iterations: u64, calls: u64) -> Self {
        Self {
            ranks,
            threads,
            iterations,
            calls,
        }
    }

    pub fn longer(self, times: u64) -> Self {
        Self {
            iterations: self.iterations * times,
            ..self
        }
    }

    pub fn name(self) -> String {
        format!(
            "ring-{}x{}-{}x{}",
            self.ranks, self.threads, self.iterations, self.calls
        )
    }

    pub fn write(self, anchor: &Path) -> Result<Totals> {
        let mut definitions =
            TraceBuilder::with_threads(&vec![self.threads as u32; self.ranks as usize]);
        let kernels = (0..KERNELS).map(|kernel| format!("kernel_{kernel}"));
        let names: Vec<_> = NAMES.map(String::from).into_iter().chain(kernels).collect();
        // Score-P's traces always carry id mappings and clock offsets, which cost on every event.
        let global =
            |(local, name): (usize, &String)| (local as u64, definitions.region(name).0.into());
        let mapping: Vec<_> = names.iter().enumerate().rev().map(global).collect();
        let teams: Vec<_> = (0..self.ranks as u32)
            .map(|rank| definitions.team(rank, self.threads as u32))
            .collect();

        let mut begins = vec![START + LATENCY];
        for number in 0..self.iterations {
            let iteration = Iteration {
                ring: self,
                number,
                begin: begins[number as usize],
            };
            begins.push(
                (0..self.ranks)
                    .map(|rank| iteration.computed(rank) + LATENCY)
                    .max()
                    .unwrap_or(0),
            );
        }
        let end = begins[self.iterations as usize] + LATENCY;
        // Larger chunks than these would slow the baseline down, for each location.
        let mut settings = Anchor::default();
        settings.definition_chunk_bytes = (16 * self.ranks * self.threads).max(256 << 10);
        let archive = ArchiveWriter::create(anchor, settings)?;
        let write = |location: u64| {
            let (rank, thread) = (location / self.threads, location % self.threads);
            let mut events = archive.events(TraceBuilder::location(rank as u32, thread as u32))?;
            events.map_ids(MappingType::REGION, &mapping)?;
            events.clock_offset(START, 0)?;
            events.clock_offset(end, 0)?;
            let team = teams[rank as usize];
            Thread {
                events,
                rank,
                thread,
                team,
                sums: [0; 3],
            }
            .write(self, &begins)
        };
        let sums = (0..self.ranks * self.threads)
            .into_par_iter()
            .map(write)
            .collect::<Result<Vec<_>>>()?;
        archive.finish(definitions.build()?.definitions().records())?;
        let [useful, late, nxn] = [0, 1, 2].map(|index| sums.iter().map(|sums| sums[index]).sum());
        Ok(totals([
            ("runtime", end - START),
            ("useful_time", useful),
            ("mpi_latesender", late),
            ("mpi_wait_nxn", nxn),
        ]))
    }
}

/// The times of one iteration, by rank.
#[derive(Clone, Copy)]
struct Iteration {
    ring: Ring,
    number: u64,
    begin: u64,
}

impl Iteration {
    fn neighbour(self, rank: u64, side: u64) -> u64 {
        (rank + [self.ring.ranks - 1, 1][side as usize]) % self.ring.ranks
    }

    fn packed(self, rank: u64) -> u64 {
        self.begin + 3000 + hash(rank, self.number, 0) % 20_000
    }

    fn exchanged(self, rank: u64) -> u64 {
        let sent = |side| self.packed(self.neighbour(rank, side)) + (3 - side) * CALL;
        (self.packed(rank) + 4 * CALL).max(sent(0)).max(sent(1)) + LATENCY
    }

    fn call_length(self, rank: u64, thread: u64) -> u64 {
        2000 + 600 * rank / self.ring.ranks + hash(rank, self.number, thread + 1) % 500
    }

    fn computed(self, rank: u64) -> u64 {
        let Ring { threads, calls, .. } = self.ring;
        let longest = (0..threads)
            .map(|thread| self.call_length(rank, thread))
            .max();
        self.exchanged(rank) + calls * longest.unwrap_or(0) + if threads > 1 { 3 * CALL } else { 0 }
    }
}

struct Thread {
    events: EventWriter,
    rank: u64,
    thread: u64,
    team: CommRef,
    /// Useful time, late senders, and waits in the Allreduce.
    sums: [u64; 3],
}

impl Thread {
    fn write(mut self, ring: Ring, begins: &[u64]) -> Result<[u64; 3]> {
        let (is_master, last) = (self.thread == 0, begins[begins.len() - 1]);
        if is_master {
            self.enter(START, Region::Main)?;
            self.visit(START, begins[0], Region::Init as u32, [])?;
        }
        for (number, times) in (0..).zip(begins.windows(2)) {
            let iteration = Iteration {
                ring,
                number,
                begin: times[0],
            };
            if is_master {
                self.exchange(iteration)?;
            }
            self.compute(iteration)?;
            if is_master {
                self.allreduce(iteration, times[1])?;
            }
        }
        if is_master {
            self.visit(last, last + LATENCY, Region::Finalize as u32, [])?;
            self.leave(last + LATENCY, Region::Main)?;
        }
        self.events.finish()?;
        Ok(self.sums)
    }

    fn enter(&mut self, time: u64, region: Region) -> Result<()> {
        Ok(self.events.write(
            time,
            Event::Enter {
                region: RegionRef(region as u32),
            },
        )?)
    }

    fn leave(&mut self, time: u64, region: Region) -> Result<()> {
        Ok(self.events.write(
            time,
            Event::Leave {
                region: RegionRef(region as u32),
            },
        )?)
    }

    fn visit<const N: usize>(
        &mut self,
        from: u64,
        to: u64,
        region: u32,
        inside: [(u64, Event); N],
    ) -> Result<()> {
        let region = RegionRef(region);
        self.events.write(from, Event::Enter { region })?;
        inside
            .into_iter()
            .try_for_each(|(time, event)| self.events.write(time, event))?;
        Ok(self.events.write(to, Event::Leave { region })?)
    }

    fn exchange(&mut self, iteration: Iteration) -> Result<()> {
        let (rank, communicator, msg_length) = (self.rank, TraceBuilder::WORLD, BYTES);
        let (packed, done) = (iteration.packed(rank), iteration.exchanged(rank));
        self.visit(iteration.begin, packed, Region::Pack as u32, [])?;
        let calls = [0, 1, 2, 3].map(|call| {
            let (request_id, side) = (4 * iteration.number + call, call % 2);
            let (peer, msg_tag) = (iteration.neighbour(rank, side) as u32, side as u32);
            match call {
                0 | 1 => (
                    Region::Irecv,
                    Event::MpiIrecvRequest { request_id },
                    Event::MpiIrecv {
                        sender: peer,
                        communicator,
                        msg_tag: 1 - msg_tag,
                        msg_length,
                        request_id,
                    },
                ),
                _ => (
                    Region::Isend,
                    Event::MpiIsend {
                        receiver: peer,
                        communicator,
                        msg_tag,
                        msg_length,
                        request_id,
                    },
                    Event::MpiIsendComplete { request_id },
                ),
            }
        });
        for (from, (region, start, _)) in (packed..).step_by(CALL as usize).zip(calls) {
            self.visit(from, from + CALL, region as u32, [(from + 90, start)])?;
        }
        let completions = [0, 1, 2, 3].map(|call| (done - 50 + call as u64, calls[call].2));
        self.sums[0] += packed - iteration.begin;
        self.sums[1] += done - LATENCY - (packed + 4 * CALL);
        self.visit(packed + 4 * CALL, done, Region::Waitall as u32, completions)
    }

    fn compute(&mut self, iteration: Iteration) -> Result<()> {
        let (fork, join) = (
            iteration.exchanged(self.rank),
            iteration.computed(self.rank),
        );
        let (model, thread_team, threads) = (Paradigm::OPENMP, self.team, iteration.ring.threads);
        if threads == 1 {
            return self.kernels(iteration, fork).map(drop);
        }
        if self.thread == 0 {
            let number_of_requested_threads = threads as u32;
            self.events.write(
                fork,
                Event::ThreadFork {
                    model,
                    number_of_requested_threads,
                },
            )?;
        }
        self.events
            .write(fork + CALL, Event::ThreadTeamBegin { thread_team })?;
        self.enter(fork + CALL, Region::Parallel)?;
        let done = self.kernels(iteration, fork + CALL)?;
        self.visit(done, join - CALL, Region::Barrier as u32, [])?;
        self.leave(join - CALL, Region::Parallel)?;
        self.events
            .write(join - CALL, Event::ThreadTeamEnd { thread_team })?;
        if self.thread == 0 {
            self.events.write(join, Event::ThreadJoin { model })?;
        }
        Ok(())
    }

    /// Returns when they end.
    fn kernels(&mut self, iteration: Iteration, start: u64) -> Result<u64> {
        let (length, Ring { threads, calls, .. }) = (
            iteration.call_length(self.rank, self.thread),
            iteration.ring,
        );
        for call in 0..calls {
            let noise = hash(
                self.rank * threads + self.thread,
                iteration.number,
                call + 99,
            );
            let (from, kernel) = (
                start + call * length,
                Region::Kernel as u32 + (call % KERNELS) as u32,
            );
            self.visit(
                from + noise % 100,
                from + length - 1 - noise / 100 % 100,
                kernel,
                [],
            )?;
        }
        self.sums[0] += calls * length;
        Ok(start + calls * length)
    }

    fn allreduce(&mut self, iteration: Iteration, end: u64) -> Result<()> {
        let (begin, size) = (iteration.computed(self.rank), 8 * iteration.ring.ranks);
        let done = Event::MpiCollectiveEnd {
            collective_op: CollectiveOp::ALLREDUCE,
            communicator: TraceBuilder::WORLD,
            root: u32::MAX,
            size_sent: size,
            size_received: size,
        };
        self.sums[2] += end - LATENCY - begin;
        self.visit(
            begin,
            end,
            Region::Allreduce as u32,
            [(begin, Event::MpiCollectiveBegin), (end, done)],
        )
    }
}
