//! When a thread's calls are closed: once all records that were logged with them are matched.

use std::collections::VecDeque;

use crate::scan::records::Records;
use crate::scan::{Frontier, Settings, Thread};
use crate::source::Ticks;
use crate::store::Lengths;

/// How many of a thread's calls have their waits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Closed {
    pub calls: u32,
    /// No other call begins to wait for a message or a lock before this.
    pub time: Ticks,
}

/// How many of a thread's records of each kind are matched.
pub(super) struct Matched {
    pub sends: u32,
    pub receives: u32,
    pub collectives: u32,
    pub locks: u32,
}

/// A segment is what a thread has logged from one frontier to the next.
#[derive(Debug, Default)]
pub(super) struct Segments {
    /// The ends of the open ones, oldest first.
    open: VecDeque<Frontier>,
    pub latest: Frontier,
    pub closed: Closed,
    waits: Lengths,
}

impl Segments {
    pub fn add(&mut self, end: Frontier) {
        if std::mem::replace(&mut self.latest, end) != end {
            self.open.push_back(end);
        }
    }

    /// Closes those that are matched, or all if that is `None`, and returns the end of the last.
    pub fn close(&mut self, matched: Option<Matched>, thread: &mut Thread) -> Option<Frontier> {
        let count = matched.map_or(self.open.len(), |matched| {
            let is_matched = |end: &&Frontier| {
                (end.sends <= matched.sends && end.receives <= matched.receives)
                    && (end.collectives <= matched.collectives && end.locks <= matched.locks)
            };
            self.open.iter().take_while(is_matched).count()
        });
        let end = self.open.drain(..count).next_back()?;
        self.closed = Closed {
            calls: end.open_call,
            time: match end.open_call < end.calls {
                true => thread.records.calls.at(end.open_call).enter,
                false => end.time,
            },
        };
        Some(end)
    }

    /// Frees the records up to the end of a closed segment. Root causes still need the calls.
    pub fn discard(&mut self, end: &Frontier, thread: &mut Thread, settings: &Settings) {
        let records = &mut thread.records;
        if thread.keeps_calls {
            return;
        }
        discard_matched(records, end);
        if !settings.root_causes {
            let calls = end.open_call..records.calls.len();
            self.waits.discard(&mut records.waits, calls);
            records.calls.discard_before(end.open_call);
        }
    }

    /// Frees all records up to the thread's frontier, which nobody wants.
    pub fn skip(&mut self, thread: &mut Thread) {
        self.latest = thread.frontier();
        let (end, records) = (&self.latest, &mut thread.records);
        discard_matched(records, end);
        records.calls.discard_before(end.open_call);
        records.memberships.discard_before(end.memberships);
        records.barriers.discard_before(end.barriers);
        records.locks.discard_before(end.locks);
        // The scan still adds to the stretches after its latest cut.
        if records.cuts.first() < records.cuts.len() {
            let latest = records.cuts.len() - 1;
            records.timeline.discard_before(records.cuts.get(latest));
            records.cuts.discard_before(latest);
        }
        thread.old_requests.receives.clear();
        thread.old_requests.ended_sends.clear();
    }
}

/// Frees those that only the matching needs.
fn discard_matched(records: &mut Records, end: &Frontier) {
    records.kept.discard_before(end.kept);
    records.sends.discard_before(end.sends);
    records.receives.discard_before(end.receives);
    records.collectives.discard_before(end.collectives);
    records.team_calls.discard_before(records.team_calls.len());
    let polls = records.polls.first()..records.polls.len();
    let polls = (records.polls).partition_point(polls, |&call| call < end.open_call);
    records.polls.discard_before(polls);
}
