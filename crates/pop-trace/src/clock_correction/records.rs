//! The sends, receives and collectives of one thread, until they are paired.

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;

use crate::source::Ticks;
use crate::store::{Log, Store};

/// Records of one kind that a thread hands over in a round.
pub(super) const ROUND: u32 = 256;
/// A request is long-lived once so many others have started or ended after it.
const LONG_LIFE: u32 = 16 * ROUND;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Send,
    Receive,
    Collective,
}

pub(super) const KINDS: [Kind; 3] = [Kind::Send, Kind::Receive, Kind::Collective];

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Record {
    /// When it was sent, posted or begun. MPI pairs those of one kind in this order.
    pub start: Ticks,
    /// The call that starts it. The numbers of calls rise, with gaps.
    pub post: u32,
    state: u32,
    pub end: End,
}

/// What is known of a request only when it completes.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct End {
    pub time: Ticks,
    /// When the call that completes it began.
    pub entered: Ticks,
    pub call: u32,
    pub comm: u32,
    /// Of a collective: its root, and the bytes of [`Part`](super::collectives::Part).
    pub peer: u32,
    pub tag: u32,
}

impl Record {
    const OPEN: u32 = 0;
    const COMPLETE: u32 = 1;
    const VOID: u32 = 2;

    /// Whether it was cancelled or, unless it is a send, never completed.
    pub fn is_void(&self) -> bool {
        self.state == Self::VOID
    }

    fn close(&mut self, kind: Kind, outcome: Outcome) {
        self.state = match (outcome, kind) {
            (Outcome::Completed(end), _) => {
                self.end = end;
                Self::COMPLETE
            }
            (Outcome::Released, Kind::Send) => Self::COMPLETE,
            _ => Self::VOID,
        };
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Outcome {
    Completed(End),
    Cancelled,
    /// Nothing more is said of it. A send needs no more.
    Released,
}

/// A record that is yet to be closed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Open {
    pub kind: Kind,
    index: u32,
    post: u32,
}

/// What becomes of the long-lived requests, by kind and index.
pub(super) type Outcomes = FxHashMap<(Kind, u32), Outcome>;

#[derive(Debug)]
pub(super) struct Records {
    /// By kind, each in the order of its starts.
    logs: [Log<Record>; 3],
    taken: [u32; 3],
    latest: [Ticks; 3],
    /// How many have been started or closed.
    pub count: u32,
    /// Filled only while reading ahead.
    outcomes: Option<Outcomes>,
}

/// How far the records of a thread can be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Reach {
    /// All that start before this time.
    pub until: Ticks,
    /// Whether that is less than a round's worth, for want of later events.
    pub needs_events: bool,
}

impl Records {
    pub fn new(store: &Store) -> Self {
        Self {
            logs: KINDS.map(|_| Log::new(store)),
            taken: [0; 3],
            latest: [0; 3],
            count: 0,
            outcomes: None,
        }
    }

    /// Says that they will be taken as they come.
    pub fn roll(&mut self) {
        self.logs.iter_mut().for_each(Log::roll);
    }

    pub fn park(&mut self) {
        self.logs.iter_mut().for_each(Log::park);
    }

    #[inline(always)]
    pub fn push(&mut self, kind: Kind, start: Ticks, post: u32, end: End, is_open: bool) -> Open {
        let latest = &mut self.latest[kind as usize];
        *latest = start.max(*latest);
        self.count = self.count.wrapping_add(1);
        let index = self.logs[kind as usize].push(Record {
            start: *latest,
            post,
            state: match is_open {
                true => Record::OPEN,
                false => Record::COMPLETE,
            },
            end,
        });
        Open { kind, index, post }
    }

    #[inline(always)]
    pub fn close(&mut self, Open { kind, index, post }: Open, outcome: Outcome) {
        if index >= self.taken[kind as usize] {
            (self.logs[kind as usize].get_mut(index)).close(kind, outcome);
        }
        if let Some(outcomes) = &mut self.outcomes
            && self.count.wrapping_sub(post) > LONG_LIFE
        {
            outcomes.insert((kind, index), outcome);
        }
        self.count = self.count.wrapping_add(1);
    }

    /// Drops the records so far, and from now on keeps the outcomes of long-lived requests.
    pub fn skip(&mut self) -> &mut Outcomes {
        for (log, taken) in self.logs.iter_mut().zip(&mut self.taken) {
            *taken = log.len();
            log.discard_before(*taken);
        }
        self.outcomes.get_or_insert_default()
    }

    /// No record to come starts before `next`. A long-lived request would hold all later records
    /// back, so it is closed with what `foresee` knows of it.
    pub fn reach<E>(
        &mut self,
        next: Option<Ticks>,
        mut foresee: impl FnMut((Kind, u32)) -> Result<Outcome, E>,
    ) -> Result<Reach, E> {
        let reach = |until, needs_events| Reach {
            until,
            needs_events,
        };
        let mut least = reach(next.unwrap_or(Ticks::MAX), next.is_some());
        for ((log, taken), kind) in self.logs.iter_mut().zip(self.taken).zip(KINDS) {
            let mut first = None;
            for index in taken..log.len() {
                let &Record {
                    start, post, state, ..
                } = log.at(index);
                let is_later = start > *first.get_or_insert(start);
                if start > least.until || (is_later && index - taken >= ROUND) {
                    least = least.min(reach(start, false));
                    break;
                } else if state != Record::OPEN {
                    continue;
                } else if self.count.wrapping_sub(post) <= LONG_LIFE {
                    least = least.min(reach(start, true));
                    break;
                }
                log.get_mut(index).close(kind, foresee((kind, index))?);
            }
        }
        Ok(least)
    }

    /// Moves out those that start before `until`.
    pub fn take(&mut self, kind: Kind, until: Ticks, records: &mut Vec<Record>) {
        let log = &mut self.logs[kind as usize];
        let taken = &mut self.taken[kind as usize];
        while *taken < log.len() && log.at(*taken).start < until {
            let piece = log.piece(*taken..log.len());
            let count = piece.partition_point(|record| record.start < until);
            records.extend_from_slice(&piece[..count]);
            *taken += count as u32;
        }
        log.discard_before(*taken);
    }
}
