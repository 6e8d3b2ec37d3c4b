//! Turns a master's matched records into the steps of its replay on an ideal network.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::gathering::Rule;
use crate::IdealNetwork;
use crate::scan::records::{Call, Kept, Receive, Records, Send};
use crate::source::Ticks;
use crate::store::{Batch, Log, NONE, Store};
use crate::waits::Segment;

/// A message of this many bytes or more is not sent before its receive is posted.
pub(crate) const EAGER_LIMIT: u64 = 32 << 10;
/// Calls between two looks at the horizon.
const PACE: u32 = 1024;

/// One thing that a master does. [`Action`] says what the words mean.
#[derive(Clone, Copy, Debug, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Step {
    /// When, if the master had never waited.
    pub time: Ticks,
    pub(super) words: [u32; 3],
    pub(super) action: Action,
}

impl Step {
    #[inline(always)]
    pub(super) fn new(action: Action, time: Ticks, words: [u32; 3]) -> Self {
        Self {
            time,
            words,
            action,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub(super) struct Action(pub u32);

impl Action {
    /// Tell a process that its call need no longer wait for this one: process, call.
    pub const NOTIFY: Self = Self(NONE);
    /// Wait until enough have told: call, how many, node.
    pub const WAIT: Self = Self(NONE - 1);
    /// Stop if the measured time is past the horizon: the low and high half of the time to ask for.
    pub const PACE: Self = Self(NONE - 2);
    // Any other is the code of a `Rule`: come to a collective. Communicator, instance, waiting call.
}

/// What a master's calls depend on, as the matching finds it.
#[derive(Debug)]
pub(crate) struct Plan {
    pub rules: IdealNetwork,
    /// By call: how many it waits for.
    needs: Log<u32>,
    /// In the order of their calls.
    releases: Log<Release>,
    released: u32,
    steps: Log<Step>,
    /// Room for the steps of some collectives and releases, after their calls.
    others: Vec<(u32, Step)>,
}

/// Posting a receive lets a sender's call end.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Release {
    call: u32,
    peer: u32,
    target: u32,
}

impl Plan {
    pub fn new(rules: IdealNetwork, in_rounds: bool, store: &Store) -> Self {
        let (mut needs, mut releases) = (Log::new(store), Log::new(store));
        if in_rounds {
            needs.roll();
            releases.roll();
        }
        Self {
            rules,
            needs,
            releases,
            released: 0,
            steps: Log::new(store),
            others: Vec::new(),
        }
    }

    /// Takes in this many calls, and returns the rules.
    pub fn extend_to(&mut self, calls: u32) -> IdealNetwork {
        self.needs.fill_up(0, calls);
        self.rules
    }

    #[inline(always)]
    pub fn add_need(&mut self, call: u32) {
        *self.needs.get_mut(call) += 1;
    }

    /// Notes that the sender's call `target` waits for a receive to be posted.
    pub fn add_release(&mut self, receive: &Receive, target: u32) {
        let (call, peer) = (receive.post, receive.peer);
        self.releases.push(Release { call, peer, target });
    }

    pub fn park(&mut self) {
        self.needs.park();
        self.releases.park();
        self.steps.park();
    }

    pub fn take_steps(&mut self) -> Batch<Step> {
        self.steps.take_batch()
    }

    /// Appends the steps of a segment that has all its answers.
    pub fn write_steps(&mut self, records: &mut Records, segment: &Segment) {
        let Segment { from, to, .. } = segment;
        let Records {
            calls,
            sends,
            attendances,
            kept,
            ..
        } = records;
        let (mut rest, others, spare) = (*from, &mut self.others, &mut Vec::new());
        while rest.calls < to.calls {
            let first = rest.calls;
            let needs = self.needs.piece(first..to.calls.min(first + PACE));
            let calls = calls.piece(first..first + needs.len() as u32);
            rest.calls += calls.len() as u32;
            let (end, work) = (rest.calls, |call: u32| calls[(call - first) as usize].work);

            others.clear();
            let due = split_off(attendances, &mut rest.attendances, to.attendances, |it| {
                it.post < end
            });
            attendances.for_each_in(
                due,
                #[inline(always)]
                |_, own| {
                    if let Some((rule, waits)) = Rule::of(own, self.rules) {
                        let words = [own.comm, own.instance, if waits { own.call } else { NONE }];
                        others.push((
                            own.post,
                            Step::new(Action(rule.code()), work(own.post), words),
                        ));
                    }
                },
            );
            let all = self.releases.len();
            let due = split_off(&mut self.releases, &mut self.released, all, |it| {
                it.call < end
            });
            if !due.is_empty() {
                self.releases.for_each_in(due, |_, it| {
                    others.push((
                        it.call,
                        Step::new(Action::NOTIFY, work(it.call), [it.peer, it.target, 0]),
                    ));
                });
                others.sort_by_key(|it| it.0);
            }
            let due = split_off(sends, &mut rest.sends, to.sends, |it| it.call < end);
            let sends = sends.whole(due, spare);
            let (now, until) = (calls[0].enter, calls[calls.len() - 1].enter);
            let until = until.max(now);
            let due = split_off(kept, &mut rest.kept, to.kept, |it| it.call < end);
            let waits = needs[..calls.len()]
                .iter()
                .filter(|&&needs| needs > 0)
                .count();
            self.steps
                .append_with(1 + waits + sends.len() + others.len(), |steps| {
                    let start = steps.len();
                    steps.push(Step::new(
                        Action::PACE,
                        now,
                        [until as u32, (until >> 32) as u32, 0],
                    ));
                    merge(first, calls, needs, sends, others, steps);
                    add_kept(&mut steps[start..], kept.range(due));
                });
        }
        self.needs.discard_before(to.calls);
        self.releases.discard_before(self.released);
    }
}

/// The records from `next` on that are due. They come before all that are not.
fn split_off<T: Pod>(
    records: &mut Log<T>,
    next: &mut u32,
    end: u32,
    is_due: impl Fn(&T) -> bool,
) -> Range<u32> {
    let stop = match *next < end && !is_due(records.at(end - 1)) {
        true => records.partition_point(*next..end, is_due),
        false => end,
    };
    std::mem::replace(next, stop)..stop
}

/// The steps of some calls. Each first tells others, and then waits.
#[inline(never)]
fn merge(
    first: u32,
    calls: &[Call],
    needs: &[u32],
    sends: &[Send],
    others: &[(u32, Step)],
    into: &mut Vec<Step>,
) {
    // A list of its own can keep its length in a register.
    let (mut steps, needs) = (std::mem::take(into), &needs[..calls.len()]);
    let (mut sends, mut others, mut offset) = (sends.iter(), others.iter(), 0);
    while offset < calls.len() {
        // Between two waits, it does not matter in which order others are told.
        while offset + 1 < calls.len() && needs[offset] == 0 {
            offset += 1;
        }
        let index = first + offset as u32;
        while let Some(send) = sends.as_slice().first().filter(|it| it.call <= index) {
            sends.next();
            if send.target != NONE {
                let time = calls[(send.call - first) as usize].work;
                push(
                    &mut steps,
                    Step::new(Action::NOTIFY, time, [send.peer, send.target, 0]),
                );
            }
        }
        while let Some((_, step)) = others.as_slice().first().filter(|it| it.0 <= index) {
            others.next();
            push(&mut steps, *step);
        }
        if needs[offset] > 0 {
            let call = &calls[offset];
            push(
                &mut steps,
                Step::new(Action::WAIT, call.work, [index, needs[offset], call.node]),
            );
        }
        offset += 1;
    }
    *into = steps;
}

/// With room reserved, this has no way that would grow the list.
#[inline(always)]
fn push(steps: &mut Vec<Step>, step: Step) {
    assert!(steps.len() != steps.capacity());
    steps.push(step);
}

/// A call waits only once the time that it keeps has passed.
fn add_kept(steps: &mut [Step], kept: impl Iterator<Item = Kept>) {
    let mut waits = steps
        .iter_mut()
        .filter(|it| it.action == Action::WAIT)
        .peekable();
    for Kept { ticks, call } in kept {
        while waits.next_if(|wait| wait.words[0] < call).is_some() {}
        if let Some(wait) = waits.peek_mut().filter(|wait| wait.words[0] == call) {
            wait.time = wait.time.saturating_add(ticks);
        }
    }
}
