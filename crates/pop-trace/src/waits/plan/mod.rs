//! Notes by call what the matching finds, and makes the steps of a thread's replay of that.

mod gathering;
mod step;

use std::collections::VecDeque;
use std::iter::zip;

use bytemuck::{Pod, Zeroable};

pub(crate) use self::gathering::{Gathering, Rule};
pub(crate) use self::step::{Action, ReplayStep};
use crate::IdealNetwork;
use crate::scan::records::{Call, CollectiveRecord, Kept, Records};
use crate::source::Ticks;
use crate::store::{Batch, Log, NONE, Store};
use crate::waits::Marks;

/// A message of this many bytes or more is not sent before its receive is posted.
pub(crate) const EAGER_LIMIT: u64 = 32 << 10;
/// Calls between two looks at the horizon.
const PACE: u32 = 1024;

#[derive(Debug)]
pub(crate) struct Plan {
    pub rules: IdealNetwork,
    /// By call.
    drafts: Log<Draft>,
    /// The actions that their call's draft has no room for, as linked lists.
    extras: Log<Extra>,
    /// For each open segment, how many of those there were when it began.
    earlier_extras: VecDeque<u32>,
    pub(crate) steps: Log<ReplayStep>,
    /// How many calls have their steps.
    pub(crate) written: u32,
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
    pub fn new(rules: IdealNetwork, in_rounds: bool, store: &Store) -> Self {
        let (mut drafts, mut extras) = (Log::new(store), Log::new(store));
        if in_rounds {
            drafts.roll();
            extras.roll();
        }
        Self {
            rules,
            drafts,
            extras,
            earlier_extras: VecDeque::new(),
            steps: Log::new(store),
            written: 0,
        }
    }

    /// Takes in a new segment, in which every receive is expected to find its send.
    pub fn begin(&mut self, [from, to]: [Marks; 2], records: &mut Records) {
        self.earlier_extras.push_back(self.extras.len());
        self.drafts.fill_up(Draft::EMPTY, to.calls);
        records.receives.for_each_in(
            from.receives..to.receives,
            #[inline(always)]
            |_, receive| self.add_need(receive.call),
        );
        for Kept { ticks, call } in records.kept.range(from.kept..to.kept) {
            self.add_action(call, Action::KEEP, ReplayStep::split(ticks), NONE);
        }
    }

    #[inline(always)]
    pub fn add_need(&mut self, call: u32) {
        self.drafts.get_mut(call).needs += 1;
    }

    #[cold]
    pub fn remove_need(&mut self, call: u32) {
        self.drafts.get_mut(call).needs -= 1;
    }

    /// Makes a call tell the call `target` at the location `peer`, which needs it.
    #[inline(always)]
    pub fn notify(&mut self, call: u32, peer: u32, target: u32) {
        self.add_action(call, Action::NOTIFY, [peer, target], call);
    }

    /// Takes a collective that has its result.
    #[inline(always)]
    pub fn take_part(&mut self, own: &CollectiveRecord) {
        if let Some((rule, waits)) = Rule::of(own, self.rules) {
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
        self.steps.park();
    }

    pub fn take_steps(&mut self) -> Batch<ReplayStep> {
        self.steps.take_batch()
    }

    /// Appends the steps of the calls up to `end`. With `kept`, the time in MPI before their team,
    /// the calls take as long as they did.
    pub(crate) fn write(&mut self, calls: &mut Log<Call>, end: u32, kept: Option<Ticks>) {
        while self.written < end {
            let first = self.written;
            let drafts = self.drafts.piece(first..end.min(first + PACE));
            let calls = calls.piece(first..first + drafts.len() as u32);
            write(
                first,
                calls,
                drafts,
                kept,
                &mut self.extras,
                &mut self.steps,
            );
            self.written += calls.len() as u32;
        }
    }

    /// Appends the steps of the oldest open segment, which has all its answers, and frees it.
    pub fn write_segment(&mut self, calls: &mut Log<Call>, end: u32) {
        self.write(calls, end, None);
        self.drafts.discard_before(end);
        self.earlier_extras.pop_front();
        let in_use = self.earlier_extras.front().copied();
        (self.extras).discard_before(in_use.unwrap_or(self.extras.len()));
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
    steps.push(ReplayStep::new(
        Action::PACE,
        now,
        ReplayStep::split(until.max(now)),
    ));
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
