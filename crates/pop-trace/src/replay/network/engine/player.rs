//! One thread in a replay: where it stands in its script, and its clock.

use std::array::from_fn;

use bytemuck::Zeroable;
use compile_once::vec_of;
use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::{Case, Moment, ScenarioTimes};
use crate::replay::network::changes::Adjustment;
use crate::replay::network::script::{
    Call, Incoming, Meeting, Outgoing, Progress, Script, Stop, StopKind,
};
use crate::replay::network::{Network, Recording};
use crate::scan::NodeId;
use crate::scan::records::{CollectiveRecord, Kept};
use crate::source::Ticks;
use crate::store::NONE;

/// What a call waits for. A message can arrive before its receive is posted, so `missing` can be
/// negative until the call has begun.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Gate<const N: usize> {
    pub ready: Moment<N>,
    pub missing: i64,
    /// The latencies of the messages that it receives.
    pub overhead: ScenarioTimes<N>,
}

/// A thread at a stop.
#[derive(Clone, Copy, Debug, Zeroable)]
pub(super) struct Visit {
    pub stop: Stop,
    /// When it came and when it left in the trace.
    pub enter: f64,
    leave: f64,
    /// Time in it that is not MPI's.
    kept: f64,
    /// The number of the call, or the segment of the team.
    pub number: u32,
    pub team_size: u32,
    pub node: NodeId,
}

/// The sums behind a [`PredictedThread`](crate::replay::network::PredictedThread).
#[derive(Default)]
pub(super) struct Times<const N: usize> {
    pub useful: ScenarioTimes<N>,
    pub serial_useful: ScenarioTimes<N>,
    pub in_parallel: ScenarioTimes<N>,
    pub mpi: ScenarioTimes<N>,
    pub mpi_in_parallel: ScenarioTimes<N>,
}

pub(super) struct Player<'a, const N: usize> {
    pub script: &'a Script,
    /// Whether the master passes its teams alone, as long as they took, and the workers sit out.
    pub skips_teams: bool,
    /// It stands still during a stop.
    pub clock: ScenarioTimes<N>,
    /// The latest stop, and whether it waits there.
    pub visit: Visit,
    pub is_blocked: bool,
    /// The latencies of the messages that it sends there.
    pub overhead: ScenarioTimes<N>,
    /// By call.
    pub gates: FxHashMap<u32, Gate<N>>,
    /// Who began to wait for the same meeting before it.
    pub waits_behind: Option<u32>,
    /// When the meeting of its team is over.
    pub release: Option<Moment<N>>,
    pub times: Times<N>,
    pub sends: Cursor<'a, Outgoing>,
    pub receives: Cursor<'a, Incoming>,
    pub probes: Cursor<'a, u32>,
    pub progress: Cursor<'a, Progress>,
    pub collectives: Cursor<'a, CollectiveRecord>,
    stops: Cursor<'a, Stop>,
    calls: Cursor<'a, Call>,
    meetings: Cursor<'a, Meeting>,
    kept: Cursor<'a, Kept>,
    /// Each with its case.
    adjustments: Vec<(usize, Cursor<'a, Adjustment>)>,
    /// When it left the previous stop in the trace, and its time in MPI until then.
    left: (Ticks, Ticks),
    origin: Ticks,
    slowness: ScenarioTimes<N>,
    keeps_mpi_time: bool,
}

impl<'a, const N: usize> Player<'a, N> {
    pub fn new(
        recording: &'a Recording,
        location: usize,
        cases: &'a [Case],
        may_skip_teams: bool,
    ) -> Self {
        let script = &recording.scripts[location];
        let layers = cases.iter().enumerate().flat_map(|(case, (_, changes))| {
            let logs = changes.layers.iter().map(move |layer| &layer[location]);
            logs.filter(|log| !log.is_empty())
                .map(move |log| (case, Cursor::new(log)))
        });
        Self {
            script,
            skips_teams: may_skip_teams && script.has_fixed_teams,
            clock: (script.first.saturating_sub(recording.origin) as f64).into(),
            visit: Visit::zeroed(),
            is_blocked: false,
            overhead: ScenarioTimes::ZERO,
            gates: FxHashMap::default(),
            waits_behind: None,
            release: None,
            times: Times::default(),
            sends: Cursor::new(&script.sends),
            receives: Cursor::new(&script.receives),
            probes: Cursor::new(&script.probes),
            progress: Cursor::new(&script.progress),
            collectives: Cursor::new(&script.collectives),
            stops: Cursor::new(&script.stops),
            calls: Cursor::new(&script.calls),
            meetings: Cursor::new(&script.meetings),
            kept: Cursor::new(&script.kept),
            adjustments: vec_of(layers),
            left: (script.first, 0),
            origin: recording.origin,
            slowness: ScenarioTimes(from_fn(|case| 1.0 / cases[case % cases.len()].0.cpu_speed)),
            keeps_mpi_time: cases[0].0.network == Network::Measured,
        }
    }

    #[inline]
    pub fn waits_in(&self, call: u32) -> bool {
        self.is_blocked && self.visit.number == call && self.visit.stop.kind() == StopKind::Call
    }

    /// When it came to its stop.
    #[inline]
    pub fn start(&self) -> Moment<N> {
        Moment {
            predicted: self.clock,
            measured: self.visit.enter,
        }
    }

    /// Notes that a call will wait for one more thing.
    #[inline]
    pub fn expect(&mut self, call: u32) -> &mut Gate<N> {
        let gate = self.gates.entry(call).or_default();
        gate.missing += 1;
        gate
    }

    /// Returns `false` at the end of the script.
    #[inline]
    pub fn work_until_next_stop(&mut self) -> bool {
        self.next_visit().map(|visit| self.visit = visit).is_some()
    }

    #[inline(always)]
    fn next_visit(&mut self) -> Option<Visit> {
        let stop = self.stops.next()?;
        let (mut kept, mut node) = (0, NONE);
        let meeting = if stop.kind() == StopKind::Call {
            let call = self.calls.next()?;
            let number = call.number;
            kept = (self.kept.next_if(|kept| kept.call <= number)).map_or(0, |kept| kept.ticks);
            node = call.node;
            Meeting {
                enter: call.enter,
                leave: call.leave,
                mpi: call.mpi,
                segment: number,
                size: 0,
            }
        } else {
            self.meetings.next()?
        };
        let enter = meeting.enter.max(self.left.0);
        let leave = meeting.leave.max(enter);
        let (gap, mpi) = (enter - self.left.0, meeting.mpi.max(self.left.1));
        self.work(&stop, real(gap), real((mpi - self.left.1).min(gap)));
        let own = match stop.kind() {
            StopKind::Call => (meeting.leave - meeting.enter).saturating_sub(kept),
            _ => 0,
        };
        self.left = (leave, mpi + own);
        let since_origin = |time: Ticks| real(time.saturating_sub(self.origin));
        Some(Visit {
            stop,
            enter: since_origin(enter),
            leave: since_origin(leave),
            kept: real(kept),
            number: meeting.segment,
            team_size: meeting.size,
            node,
        })
    }

    /// Passes a `gap` of the trace, `mpi` of which lies in calls that meet nobody.
    #[inline]
    fn work(&mut self, stop: &Stop, gap: f64, mpi: f64) {
        let mut useful = ScenarioTimes::from(real(stop.useful));
        for (case, layer) in &mut self.adjustments {
            if let Some(due) = layer.next_if(|adjustment| adjustment.stop < self.stops.taken) {
                useful.0[*case] += due.ticks;
            }
        }
        let useful = useful.max(0.0) * self.slowness;
        let kept_mpi = if self.keeps_mpi_time { mpi } else { 0.0 };
        let ticks = ((useful - real(stop.useful)) + (gap - mpi + kept_mpi)).max(0.0);
        self.clock += ticks;
        self.times.useful += useful;
        self.times.mpi += kept_mpi;
        if stop.in_team() {
            self.times.in_parallel += ticks;
            self.times.mpi_in_parallel += kept_mpi;
        } else {
            self.times.serial_useful += useful;
        }
    }

    /// Leaves a stop if all has happened that it waits for, and else blocks there.
    #[inline]
    pub fn try_to_leave(&mut self) -> bool {
        let (start, visit @ Visit { leave, .. }) = (self.start(), self.visit);
        // As long after the last of its partners as in the trace.
        let after = |ready: Moment<N>| {
            let ready = ready.max(start);
            (ready.predicted + (leave - ready.measured)).max(start.predicted)
        };
        let kind = visit.stop.kind();
        let end = match kind {
            StopKind::Call => self.open_gate(visit.number).map(|gate| {
                let busy = start.predicted
                    + visit.kept
                    + std::mem::take(&mut self.overhead)
                    + gate.overhead;
                match self.keeps_mpi_time {
                    true => after(gate.ready),
                    false => busy.max(gate.ready.predicted),
                }
            }),
            StopKind::Barrier | StopKind::Join => self.release.take().map(after),
            // A worker idles until then, so its own clock does not matter.
            StopKind::Start => (self.release.take())
                .map(|fork| (fork.predicted + (leave - fork.measured)).max(0.0)),
            StopKind::Fork | StopKind::Retire | StopKind::Alone => Some(after(start)),
        };
        self.is_blocked = end.is_none();
        let Some(end) = end else {
            return false;
        };
        self.clock = end;
        let ticks = end - start.predicted;
        let mpi = match kind {
            StopKind::Call => (ticks - visit.kept).max(0.0),
            _ => ScenarioTimes::ZERO,
        };
        self.times.mpi += mpi;
        if (visit.stop.in_team() && kind != StopKind::Start) || kind == StopKind::Fork {
            self.times.in_parallel += ticks;
            self.times.mpi_in_parallel += mpi;
        }
        true
    }

    #[inline]
    fn open_gate(&mut self, call: u32) -> Option<Gate<N>> {
        match self.gates.get(&call) {
            Some(gate) if gate.missing > 0 => None,
            Some(_) => self.gates.remove(&call),
            None => Some(Gate::default()),
        }
    }
}

/// Times in a recording are far below 2^63, and converting a signed number is one instruction.
#[inline(always)]
fn real(ticks: Ticks) -> f64 {
    ticks as i64 as f64
}
