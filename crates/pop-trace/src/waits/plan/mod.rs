//! Notes by call what the matching finds, and makes the steps of a thread's replay of that.

mod gathering;
mod step;
mod teams;

use std::iter::zip;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use compile_once::vec_of;

pub(crate) use self::gathering::{Gathering, Rule};
pub(crate) use self::step::{Action, ReplayStep};
use self::teams::Point;
pub(super) use self::teams::add_teams;
use crate::IdealNetwork;
use crate::scan::Frontier;
use crate::scan::records::{Call, CollectiveRecord, Kept, Records};
use crate::source::Ticks;
use crate::store::{Batch, Lengths, Log, NONE, Store};

/// Calls between two looks at the horizon.
const PACE: u32 = 1024;

/// Which replays there are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Replays {
    pub rules: IdealNetwork,
    /// Whether any team has MPI calls in it. Then the teams are replayed too, and there is a second
    /// replay in which they keep their length, as the additive and process-thread models want.
    pub has_teams: bool,
}

/// One that was started in a call whose steps are written before its partner is known.
#[derive(Clone, Copy, Debug)]
pub(crate) enum OldRequest {
    Send(u32),
    /// By its place in the order of posting.
    Receive(u32),
}

impl OldRequest {
    pub fn code(self) -> [u32; 2] {
        match self {
            Self::Send(index) => [0, index],
            Self::Receive(posting) => [1, posting],
        }
    }
}

#[derive(Debug)]
pub(crate) struct Plan {
    replays: Replays,
    /// By call, from the first that has no steps yet.
    drafts: Log<Draft>,
    /// The actions that their call's draft has no room for, as linked lists.
    extras: Log<Extra>,
    extras_of_calls: Lengths,
    /// Where the thread meets its teams, from the first that has no steps yet.
    points: Log<Point>,
    /// By replay.
    steps: Vec<Steps>,
    /// The old requests that have found their partners, with the location and the call that their
    /// start tells, if any.
    pub passed_on: Vec<(OldRequest, Option<[u32; 2]>)>,
}

#[derive(Debug)]
struct Steps {
    log: Log<ReplayStep>,
    keeps_teams: bool,
    /// In such a team: the time in MPI before it. Its calls take as long as they did.
    kept: Option<Ticks>,
}

/// The parts of a [`ReplayStep`] that its call's record does not have.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Draft {
    needs: u32,
    action: Action,
    words: [u32; 2],
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Extra {
    action: Action,
    words: [u32; 2],
    /// The call that its step names.
    call: u32,
    next: u32,
}

impl Plan {
    pub fn new(replays: Replays, store: &Store) -> Self {
        let steps = |number| Steps {
            log: Log::new(store),
            keeps_teams: number == 1,
            kept: None,
        };
        Self {
            replays,
            drafts: Log::rolling(store),
            extras: Log::rolling(store),
            extras_of_calls: Lengths::default(),
            points: Log::rolling(store),
            steps: vec_of((0..=u8::from(replays.has_teams)).map(steps)),
            passed_on: Vec::new(),
        }
    }

    /// Takes in a thread's calls between two frontiers, and what they keep.
    pub fn begin(&mut self, records: &Records, from: &Frontier, to: &Frontier) {
        // Forks, joins and barriers take no steps by themselves.
        if !records.has_mpi_calls() && !self.replays.has_teams {
            return self.drafts.restart_at(to.calls);
        }
        self.drafts.fill_up(Draft::EMPTY, to.calls);
        for Kept { ticks, call } in records.kept.range(from.kept..to.kept) {
            self.add_action(call, Action::KEEP, ReplayStep::split(ticks), NONE);
        }
    }

    #[inline(always)]
    pub fn add_need(&mut self, call: u32) {
        self.drafts.get_mut(call).needs += 1;
    }

    /// Makes a call keep its time until [`pass_on`](Self::pass_on) says who needs that.
    pub fn remember(&mut self, call: u32, request: OldRequest) {
        self.add_action(call, Action::REMEMBER, request.code(), call);
    }

    #[cold]
    pub fn pass_on(&mut self, request: OldRequest, to: Option<[u32; 2]>) {
        self.passed_on.push((request, to));
    }

    /// Makes a call tell the call `target` at the location `peer`, which needs it.
    #[inline(always)]
    pub fn notify(&mut self, call: u32, peer: u32, target: u32) {
        self.add_action(call, Action::NOTIFY, [peer, target], call);
    }

    /// Takes a collective that has its result.
    #[inline(always)]
    pub fn take_part(&mut self, own: &CollectiveRecord) {
        if let Some((rule, waits)) = Rule::of(own, self.replays.rules) {
            let (action, words) = (Action(rule.code()), [own.comm, own.instance]);
            self.add_action(own.post, action, words, if waits { own.call } else { NONE });
            if waits {
                self.add_need(own.call);
            }
        }
    }

    /// `named` is the call that the action's step must name.
    #[inline(always)]
    fn add_action(&mut self, call: u32, action: Action, words: [u32; 2], named: u32) {
        let draft = self.drafts.get_mut(call);
        if draft.action == Action::NOTHING && named == call {
            return (draft.action, draft.words) = (action, words);
        }
        if !draft.action.is_idle() {
            draft.list(draft.action, draft.words, call, &mut self.extras);
        }
        draft.list(action, words, named, &mut self.extras);
    }

    pub fn park(&mut self) {
        self.drafts.park();
        self.extras.park();
        self.points.park();
        self.steps.iter_mut().for_each(|it| it.log.park());
    }

    /// The steps of a replay that have been written since the last call.
    pub fn take_steps(&mut self, replay: usize) -> Batch<ReplayStep> {
        self.steps[replay].log.take_batch()
    }

    /// Writes the steps up to a call. Those before it must have all their answers.
    pub fn write(&mut self, calls: &mut Log<Call>, end: u32) {
        let (mut call, mut next) = (self.drafts.first(), self.points.first());
        while let Some(&point) = self.points.try_at(next).filter(|it| it.calls <= end) {
            call = self.write_calls(calls, call..point.calls);
            self.steps.iter_mut().for_each(|it| it.add_point(&point));
            next += 1;
        }
        self.write_calls(calls, call..end);
        self.points.discard_before(next);
        (self.extras_of_calls).discard(&mut self.extras, end..self.drafts.len());
        self.drafts.discard_before(end);
    }

    /// Returns the first call that is left.
    fn write_calls(&mut self, calls: &mut Log<Call>, mut rest: Range<u32>) -> u32 {
        while !rest.is_empty() {
            let first = rest.start;
            let drafts = self.drafts.piece(first..rest.end.min(first + PACE));
            let calls = calls.piece(first..first + drafts.len() as u32);
            for Steps { log, kept, .. } in &mut self.steps {
                write(first, calls, drafts, *kept, &mut self.extras, log);
            }
            rest.start += calls.len() as u32;
        }
        rest.start
    }
}

impl Draft {
    const EMPTY: Self = Self {
        needs: 0,
        action: Action::NOTHING,
        words: [NONE; 2],
    };

    #[inline(never)]
    fn list(&mut self, action: Action, words: [u32; 2], call: u32, extras: &mut Log<Extra>) {
        let next = match std::mem::replace(&mut self.action, Action::LISTED) {
            Action::LISTED => self.words[0],
            _ => NONE,
        };
        self.words[0] = extras.push(Extra {
            action,
            words,
            call,
            next,
        });
    }
}

#[inline(never)]
fn write(
    first: u32,
    calls: &[Call],
    drafts: &[Draft],
    kept: Option<Ticks>,
    extras: &mut Log<Extra>,
    steps: &mut Log<ReplayStep>,
) {
    let (now, until) = (calls[0].enter, calls[calls.len() - 1].enter);
    let horizon = ReplayStep::split(until.max(now));
    steps.push(ReplayStep::new(Action::PACE, now, horizon));
    for (offset, (call, draft)) in zip(calls, drafts).enumerate() {
        let (start, node) = kept.map_or((call.work, call.node), |mpi| (call.enter - mpi, NONE));
        let time = match draft.action {
            Action::NOTHING if draft.needs == 0 => continue,
            Action::LISTED => write_list(draft.words[0], start, extras, steps),
            _ => start,
        };
        steps.push_with(
            #[inline(always)]
            || ReplayStep {
                time,
                call: first + offset as u32,
                node,
                needs: draft.needs,
                action: draft.action,
                words: draft.words,
            },
        );
    }
}

/// Returns when the call begins to wait, which is only once the time that it keeps has passed.
#[cold]
#[inline(never)]
fn write_list(
    mut next: u32,
    time: Ticks,
    extras: &mut Log<Extra>,
    steps: &mut Log<ReplayStep>,
) -> Ticks {
    // Links only go back, so even a page that could not be read makes no circle.
    let (mut kept, mut previous) = (0, NONE);
    while next < previous {
        let extra = extras.get(next);
        match extra.action {
            Action::KEEP => kept += ReplayStep::join(extra.words),
            action => {
                steps.push(ReplayStep {
                    call: extra.call,
                    ..ReplayStep::new(action, time, extra.words)
                });
            }
        }
        (previous, next) = (next, extra.next);
    }
    time.saturating_add(kept)
}
