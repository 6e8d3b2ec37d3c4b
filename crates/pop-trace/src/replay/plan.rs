//! Turns a master's matched records into the steps of its replay on an ideal network.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::gathering::Rule;
use crate::IdealNetwork;
use crate::scan::records::{Attendance, Call, Kept, Receive, Records, Send};
use crate::source::Ticks;
use crate::store::{Log, NONE, Reader, Store};
use crate::waits::Segment;

/// A message of this many bytes or more is not sent before its receive is posted.
pub(crate) const EAGER_LIMIT: u64 = 32 << 10;
/// Calls between two looks at the horizon.
const PACE: u32 = 2048;

/// One thing that a master does. [`Action`] says what the words mean.
#[derive(Clone, Copy, Debug, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Step {
    /// When, if the master had never waited.
    pub time: Ticks,
    pub(super) words: [u32; 3],
    pub(super) action: Action,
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
    }

    pub fn warm(&self, calls: Range<u32>) {
        self.needs.warm(calls);
    }

    /// Appends the steps of a segment that has all its answers.
    pub fn write_steps(&mut self, records: &mut Records, segment: &Segment, steps: &mut Log<Step>) {
        let Segment { from, to, .. } = segment;
        let Records {
            calls,
            sends,
            attendances,
            kept,
            ..
        } = records;
        let mut sends = Due::new(sends.range(from.sends..to.sends));
        let mut attendances = Due::new(attendances.range(from.attendances..to.attendances));
        let mut kept = Due::new(kept.range(from.kept..to.kept));
        let mut releases = Due::new(self.releases.range(self.released..self.releases.len()));
        let mut index = from.calls;
        while index < to.calls {
            let all_needs = self.needs.piece(index..to.calls.min(index + PACE));
            let calls = calls.piece(index..index + all_needs.len() as u32);
            let (now, until) = (calls[0].enter, calls[calls.len() - 1].enter);
            let until = until.max(now);
            push(
                steps,
                Action::PACE,
                now,
                [until as u32, (until >> 32) as u32, 0],
            );
            let (first, last) = (index, index + calls.len() as u32 - 1);
            let work = |call: u32| calls[(call - first) as usize].work;
            // Between two waits, it does not matter in which order others are told.
            let mut needs = all_needs[..calls.len()].iter();
            while index <= last {
                let waiting = needs
                    .position(|&needs| needs > 0)
                    .map(|skipped| index + skipped as u32);
                index = waiting.unwrap_or(last);
                sends.take_up_to(
                    index,
                    #[inline(always)]
                    |send| {
                        if send.target != NONE {
                            push(
                                steps,
                                Action::NOTIFY,
                                work(send.call),
                                [send.peer, send.target, 0],
                            );
                        }
                    },
                );
                releases.take_up_to(index, |it| {
                    push(
                        steps,
                        Action::NOTIFY,
                        work(it.call),
                        [it.peer, it.target, 0],
                    );
                    self.released += 1;
                });
                attendances.take_up_to(
                    index,
                    #[inline(always)]
                    |own| come_to(own, work(own.post), self.rules, steps),
                );
                if waiting.is_some() {
                    let offset = (index - first) as usize;
                    let Call {
                        work: mut time,
                        node,
                        ..
                    } = calls[offset];
                    kept.take_up_to(index, |it| {
                        time = time.saturating_add(it.ticks * u64::from(it.call == index))
                    });
                    push(steps, Action::WAIT, time, [index, all_needs[offset], node]);
                }
                index += 1;
            }
        }
        self.needs.discard_before(to.calls);
        self.releases.discard_before(self.released);
    }
}

#[inline(always)]
fn push(steps: &mut Log<Step>, action: Action, time: Ticks, words: [u32; 3]) {
    steps.push(Step {
        time,
        words,
        action,
    });
}

#[inline(always)]
fn come_to(own: &Attendance, time: Ticks, rules: IdealNetwork, steps: &mut Log<Step>) {
    if let Some((rule, waits)) = Rule::of(own, rules) {
        let waiting = if waits { own.call } else { NONE };
        push(
            steps,
            Action(rule.code()),
            time,
            [own.comm, own.instance, waiting],
        );
    }
}

/// A record that makes a step of one call.
trait OfCall: Pod {
    fn call(&self) -> u32;
}

macro_rules! of_call {
    ($($record:ty: $field:ident),*) => {$(
        impl OfCall for $record {
            #[inline(always)]
            fn call(&self) -> u32 {
                self.$field
            }
        }
    )*};
}
of_call!(Send: call, Release: call, Attendance: post, Kept: call);

/// Records in the order of their calls.
struct Due<'a, T> {
    records: Reader<'a, T>,
    /// The call of the next record.
    call: u32,
}

impl<'a, T: OfCall> Due<'a, T> {
    fn new(mut records: Reader<'a, T>) -> Self {
        let call = records.peek().map_or(NONE, T::call);
        Self { records, call }
    }

    #[inline(always)]
    fn take_up_to(&mut self, call: u32, mut take: impl FnMut(&T)) {
        while self.call <= call {
            let records = self.records.at_hand();
            let later = records.iter().position(
                #[inline(always)]
                |record| {
                    record.call() > call || {
                        take(record);
                        false
                    }
                },
            );
            let taken = later.unwrap_or(records.len());
            self.call = match later {
                Some(later) => records[later].call(),
                None => 0,
            };
            self.records.skip_at_hand(taken);
            if later.is_none() {
                self.look_ahead();
            }
        }
    }

    #[cold]
    fn look_ahead(&mut self) {
        self.call = self.records.peek().map_or(NONE, T::call);
    }
}
