//! Drafts a step of the replay for each of a master's calls, which the matching then fills in.

use std::collections::VecDeque;

use bytemuck::{Pod, Zeroable};

use super::gathering::Rule;
use super::step::{Action, Step};
use crate::IdealNetwork;
use crate::scan::records::{Attendance, Call, Kept, Records};
use crate::store::{Batch, Log, NONE, Store};
use crate::waits::Segment;

/// A message of this many bytes or more is not sent before its receive is posted.
pub(crate) const EAGER_LIMIT: u64 = 32 << 10;
/// Calls between two looks at the horizon.
const PACE: u32 = 1024;

#[derive(Debug)]
pub(crate) struct Plan {
    pub rules: IdealNetwork,
    /// By call.
    drafts: Log<Step>,
    /// The actions that their call's draft has no room for, as linked lists.
    extras: Log<Extra>,
    /// For each open segment, how many of those there were when it was drafted.
    earlier_extras: VecDeque<u32>,
    steps: Log<Step>,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Extra {
    step: Step,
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
        }
    }

    /// Takes in a new segment, in which every receive is expected to find its send.
    pub fn draft(&mut self, records: &mut Records, Segment { from, to, .. }: &Segment) {
        self.earlier_extras.push_back(self.extras.len());
        let mut first = from.calls;
        while first < to.calls {
            let calls = records.calls.piece(first..to.calls.min(first + PACE));
            let drafts = calls
                .iter()
                .zip(first..first + calls.len() as u32)
                .map(draft);
            (self.drafts).append_with(calls.len(), |steps| steps.extend(drafts));
            first += calls.len() as u32;
        }
        records.receives.for_each_in(
            from.receives..to.receives,
            #[inline(always)]
            |_, receive| self.add_need(receive.call),
        );
    }

    #[inline(always)]
    pub fn add_need(&mut self, call: u32) {
        self.drafts.get_mut(call).needs += 1;
    }

    #[cold]
    pub fn remove_need(&mut self, call: u32) {
        self.drafts.get_mut(call).needs -= 1;
    }

    /// Makes a call tell the call `target` of the process `peer`, which needs it.
    #[inline(always)]
    pub fn notify(&mut self, call: u32, peer: u32, target: u32) {
        self.add_action(call, Action::NOTIFY, [peer, target], call);
    }

    /// Takes a collective that has its verdict.
    #[inline(always)]
    pub fn attend(&mut self, own: &Attendance) {
        if let Some((rule, waits)) = Rule::of(own, self.rules) {
            let (action, words) = (Action(rule.code()), [own.comm, own.instance]);
            self.add_action(own.post, action, words, if waits { own.call } else { NONE });
            if waits {
                self.add_need(own.call);
            }
        }
    }

    /// `waiter` is the call that the action's step must name.
    #[inline(always)]
    fn add_action(&mut self, call: u32, action: Action, words: [u32; 2], waiter: u32) {
        let draft = self.drafts.get_mut(call);
        match draft.action == Action::NOTHING && waiter == call {
            true => (draft.action, draft.words) = (action, words),
            false => add_extra(draft, action, words, waiter, &mut self.extras),
        }
    }

    pub fn park(&mut self) {
        self.drafts.park();
        self.extras.park();
        self.steps.park();
    }

    pub fn take_steps(&mut self) -> Batch<Step> {
        self.steps.take_batch()
    }

    /// Appends the steps of the oldest open segment, which has all its answers.
    pub fn write_steps(&mut self, records: &mut Records, Segment { from, to, .. }: &Segment) {
        // A call waits only once the time that it keeps has passed, but acts before.
        for Kept { ticks, call } in records.kept.range(from.kept..to.kept) {
            let draft = self.drafts.get_mut(call);
            list_action(draft, &mut self.extras);
            draft.time = draft.time.saturating_add(ticks);
        }
        let mut first = from.calls;
        while first < to.calls {
            let drafts = self.drafts.piece(first..to.calls.min(first + PACE));
            let end = first + drafts.len() as u32;
            let [now, until] = [first, end - 1].map(|call| records.calls.at(call).enter);
            let until = until.max(now);
            let words = [until as u32, (until >> 32) as u32];
            self.steps.push(Step::new(Action::PACE, now, words));
            write_out(drafts, &mut self.extras, &mut self.steps);
            self.drafts.discard_before(end);
            first = end;
        }
        self.earlier_extras.pop_front();
        let in_use = self.earlier_extras.front().copied();
        (self.extras).discard_before(in_use.unwrap_or(self.extras.len()));
    }
}

#[inline(always)]
fn draft((call, index): (&Call, u32)) -> Step {
    Step {
        call: index,
        node: call.node,
        ..Step::new(Action::NOTHING, call.work, [NONE; 2])
    }
}

/// Moves a draft's own action, if it has one, to its list.
fn list_action(draft: &mut Step, extras: &mut Log<Extra>) {
    if !draft.action.is_idle() {
        let (step, next) = (Step { needs: 0, ..*draft }, NONE);
        (draft.action, draft.words[0]) = (Action::LISTED, extras.push(Extra { step, next }));
    }
}

#[inline(never)]
fn add_extra(
    draft: &mut Step,
    action: Action,
    words: [u32; 2],
    call: u32,
    extras: &mut Log<Extra>,
) {
    list_action(draft, extras);
    let step = Step {
        call,
        ..Step::new(action, draft.time, words)
    };
    let next = draft.words[0];
    (draft.action, draft.words[0]) = (Action::LISTED, extras.push(Extra { step, next }));
}

/// Copies drafts, each after the steps of its list.
fn write_out(drafts: &[Step], extras: &mut Log<Extra>, steps: &mut Log<Step>) {
    let mut written = 0;
    for (index, draft) in drafts.iter().enumerate() {
        if draft.action == Action::LISTED {
            steps.extend(&drafts[std::mem::replace(&mut written, index)..index]);
            let mut next = draft.words[0];
            while next != NONE {
                let extra = extras.get(next);
                steps.push(extra.step);
                next = extra.next;
            }
        }
    }
    steps.extend(&drafts[written..]);
}
