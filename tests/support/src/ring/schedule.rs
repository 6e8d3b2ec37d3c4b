//! When each rank does what, in nanoseconds of the true clock, and what its own clock makes of that.

use super::Ring;
use crate::hash;

pub const START: u64 = 7_000_000_000_000_000;
/// From one call that does not wait to the next, and between events that follow at once.
pub const CALL: u64 = 400;
pub const GAP: u64 = 50;
pub const LATENCY: u64 = 2000;

pub struct Schedule {
    pub ring: Ring,
    /// By iteration, then by rank.
    begins: Vec<u64>,
    pub end: u64,
}

impl Schedule {
    pub fn new(ring: Ring) -> Self {
        let mut schedule = Self {
            ring,
            begins: vec![START + LATENCY; ring.ranks as usize],
            end: 0,
        };
        for iteration in 0..ring.iterations {
            let computed = |rank| schedule.computed(rank, iteration);
            let mut next = Vec::from_iter((0..ring.ranks).map(computed));
            if schedule.reduces(iteration) {
                let last = next.iter().copied().max().unwrap_or(0);
                next.fill(last + LATENCY);
            }
            schedule.begins.extend(next);
        }
        schedule.end = schedule.begin(0, ring.iterations) + LATENCY;
        schedule
    }

    /// The one below on side 0, the one above on side 1.
    pub fn neighbour(&self, rank: u64, side: u64) -> u64 {
        (rank + [self.ring.ranks - 1, 1][side as usize]) % self.ring.ranks
    }

    pub fn reduces(&self, iteration: u64) -> bool {
        let done = iteration + 1;
        done.is_multiple_of(self.ring.iterations_per_allreduce) || done == self.ring.iterations
    }

    pub fn begin(&self, rank: u64, iteration: u64) -> u64 {
        self.begins[(iteration * self.ring.ranks + rank) as usize]
    }

    pub fn packed(&self, rank: u64, iteration: u64) -> u64 {
        self.begin(rank, iteration) + 3000 + hash(rank, iteration, 0) % 20_000
    }

    /// When the neighbour on one side enters the call that sends to this rank.
    pub fn sent_to(&self, rank: u64, iteration: u64, side: u64) -> u64 {
        self.packed(self.neighbour(rank, side), iteration) + (3 - side) * CALL + GAP
    }

    pub fn exchanged(&self, rank: u64, iteration: u64) -> u64 {
        let sent = |side| self.sent_to(rank, iteration, side);
        let posted = self.packed(rank, iteration) + 4 * CALL + GAP;
        posted.max(sent(0)).max(sent(1)) + LATENCY
    }

    pub fn call_length(&self, rank: u64, thread: u64, iteration: u64) -> u64 {
        2000 + 600 * rank / self.ring.ranks + hash(rank, iteration, thread + 1) % 500
    }

    pub fn region_length(&self, rank: u64, iteration: u64) -> u64 {
        let Ring { threads, calls, .. } = self.ring;
        let lengths = (0..threads).map(|thread| self.call_length(rank, thread, iteration));
        calls * lengths.max().unwrap_or(0) + if threads > 1 { 12 * GAP } else { 0 }
    }

    pub fn computed(&self, rank: u64, iteration: u64) -> u64 {
        let regions = self.ring.regions * self.region_length(rank, iteration);
        self.exchanged(rank, iteration) + regions + GAP
    }

    /// How far a rank's clock is behind, as its offset records say.
    pub fn offset(&self, rank: u64, time: u64) -> u64 {
        if !self.ring.drifts || rank == 0 {
            return 0;
        }
        let drift = (time - START) as f64 * ((hash(rank, 0, 8) % 101) as f64 - 50.0) / 1e7;
        ((hash(rank, 0, 7) % 10_000_000_000) as f64 + drift) as u64
    }

    /// What a rank's clock shows. Its skew is a parabola that is zero at both ends of the run.
    pub fn stamp(&self, rank: u64, time: u64) -> u64 {
        let progress = (time - START) as f64 / (self.end - START) as f64;
        let height = self.ring.skew as f64 * ((hash(rank, 0, 9) % 201) as f64 - 100.0) / 25.0;
        let skew = (height * progress * (1.0 - progress)) as i64;
        time.wrapping_add_signed(skew) - self.offset(rank, time)
    }
}
