//! The cost that a thread's waits inherit from the later waits that they helped to cause.

use std::collections::BinaryHeap;

use super::costs::{Account, Costs};
use super::history::{Point, is_message};
use crate::scan::Metric;
use crate::store::NONE;

/// The kinds of delay cost: the short-term and the long-term metric of each.
pub(super) const COSTS: [(Metric, Metric); 13] = [
    (Metric::DelayLateSender, Metric::DelayLateSenderLater),
    (Metric::DelayLateReceiver, Metric::DelayLateReceiverLater),
    (Metric::DelayBarrier, Metric::DelayBarrierLater),
    (Metric::DelayNxN, Metric::DelayNxNLater),
    (Metric::DelayBroadcast, Metric::DelayBroadcastLater),
    (Metric::DelayReduce, Metric::DelayReduceLater),
    (Metric::DelayTeamBarrier, Metric::DelayTeamBarrierLater),
    (Metric::DelayIdle, Metric::DelayIdleLater),
    (Metric::DelayProbe, Metric::DelayProbeLater),
    (
        Metric::DelayOtherCollective,
        Metric::DelayOtherCollectiveLater,
    ),
    (Metric::DelayOneSided, Metric::DelayOneSidedLater),
    (Metric::DelayFinalize, Metric::DelayFinalizeLater),
    (Metric::DelayLock, Metric::DelayLockLater),
];
/// The waits that each of [`COSTS`] is for.
const WAITS: [&[Metric]; COSTS.len()] = {
    use Metric::*;
    [
        &[LateSender],
        &[LateReceiver],
        &[BarrierWait],
        &[WaitNxN],
        &[LateBroadcast],
        &[EarlyReduce],
        &[ExplicitBarrier, ImplicitBarrier],
        &[],
        &[ProbeWait],
        &[EarlyScan, IrregularWait, NeighbourWait, NonBlockingWait],
        &[
            WindowCreate,
            WindowFree,
            WindowFence,
            SyncLatePost,
            AccessLatePost,
            EarlyWait,
            SyncLock,
            AccessLock,
        ],
        &[FinalizeWait],
        &[
            CriticalContention,
            LockContention,
            MutexContention,
            ConditionContention,
        ],
    ]
};
const IDLE: usize = 7;
pub(super) const LOCK: usize = 12;

/// One number for each of [`COSTS`].
pub(super) type ByKind = [f64; COSTS.len()];

/// The place in [`COSTS`] of a wait's metric, given by its code, if it has delay costs.
#[inline(always)]
pub(super) fn kind_of(metric: u8) -> Option<usize> {
    const KINDS: [u8; 256] = {
        let (mut kinds, mut kind) = ([u8::MAX; 256], 0);
        while kind < WAITS.len() {
            let mut waits = WAITS[kind];
            while let [wait, rest @ ..] = waits {
                (kinds[*wait as usize], waits) = (kind as u8, rest);
            }
            kind += 1;
        }
        kinds
    };
    Some(usize::from(KINDS[usize::from(metric)])).filter(|&kind| kind < COSTS.len())
}

/// Factors that apply from the present point back to some earlier one. The walk goes backwards.
#[derive(Debug, Default)]
pub(super) struct Inheritance {
    /// Each factor's earliest point, with its kind and its bits.
    factors: BinaryHeap<(u32, u32, u64)>,
    total: ByKind,
    /// How many of `factors` have a part in each total, so that it returns to exactly zero.
    parts: [u32; COSTS.len()],
    /// The factors of point-to-point waits, as bits, with their earliest points.
    propagating: BinaryHeap<(u64, u32)>,
}

impl Inheritance {
    /// Drops the factors that do not reach back to `point`.
    #[inline(always)]
    pub fn move_to(&mut self, point: u32) {
        while let Some(&(_, kind, bits)) = self.factors.peek().filter(|it| it.0 > point) {
            self.factors.pop();
            let kind = kind as usize % COSTS.len();
            self.parts[kind] -= 1;
            self.total[kind] = match self.parts[kind] {
                0 => 0.0,
                _ => (self.total[kind] - f64::from_bits(bits)).max(0.0),
            };
        }
        while self.propagating.peek().is_some_and(|it| it.1 > point) {
            self.propagating.pop();
        }
    }

    #[inline(always)]
    pub fn add(&mut self, from: u32, factors: &ByKind) {
        for (kind, &factor) in factors.iter().enumerate() {
            if factor != 0.0 {
                self.factors.push((from, kind as u32, factor.to_bits()));
                self.parts[kind] += 1;
                self.total[kind] += factor;
            }
        }
    }

    #[inline]
    pub fn add_propagating(&mut self, from: u32, factor: f64, now: u32) {
        if self.propagating.len() > 4 * self.factors.len() + 16 {
            self.propagating.retain(|&(_, from)| from <= now);
        }
        self.propagating.push((factor.to_bits(), from));
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.factors.is_empty() && self.propagating.is_empty()
    }

    /// Lists the long-term costs of the present point's wait, during which so many threads were
    /// `idle`, and books how much of it went on to cause other point-to-point waits.
    pub fn pass_on(
        &self,
        point: &Point,
        kind: usize,
        idle: u32,
        costs: &mut Costs,
        inherited: &mut Vec<(u8, f64)>,
    ) {
        let wait = point.wait as i64 as f64;
        if let Some(&(largest, _)) = self.propagating.peek()
            && is_message(point.metric)
            && point.node != NONE
        {
            costs.add(
                Account::Propagating(kind),
                point.node,
                f64::from_bits(largest) * wait,
            );
        }
        let mut factors = self.total;
        factors[IDLE] += f64::from(idle);
        for (kind, factor) in (0..).zip(factors).filter(|it| it.1 > 0.0) {
            inherited.push((kind, factor * wait));
        }
    }
}
