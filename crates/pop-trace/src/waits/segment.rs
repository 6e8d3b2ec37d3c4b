//! The stretches in which a master's records are matched.

use std::ops::Range;

use super::PENDING;
use crate::scan::records::{Records, Send};
use crate::scan::{Settings, Thread};
use crate::store::NONE;

/// A place in each of a master's logs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Marks {
    pub calls: u32,
    pub kept: u32,
    pub sends: u32,
    pub receives: u32,
    pub collectives: u32,
    pub waits: u32,
}

/// How many of a master's calls are matched, and how many waits belong to those alone.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Closed {
    pub calls: u32,
    pub waits: u32,
}

/// A stretch of the master's records. Other threads come only in the last round, and whole.
#[derive(Debug)]
pub(super) struct Segment {
    pub from: Marks,
    pub to: Marks,
    /// How far it has been received, and how far it has its answers.
    pub done: Marks,
    pub is_received: bool,
}

impl Marks {
    pub(super) fn at_end(records: &Records) -> Self {
        Self {
            calls: records.calls.len(),
            kept: records.kept.len(),
            sends: records.sends.len(),
            receives: records.receives.len(),
            collectives: records.collectives.len(),
            waits: records.waits.len(),
        }
    }
}

impl Segment {
    /// Where it begins and ends on the thread with this number.
    pub fn on(&self, number: usize, thread: &Thread) -> [Marks; 2] {
        match number {
            0 => [self.from, self.to],
            _ => [Marks::default(), Marks::at_end(&thread.records)],
        }
    }

    /// Likewise in one log.
    pub fn range(&self, number: usize, thread: &Thread, log: fn(Marks) -> u32) -> Range<u32> {
        let [from, to] = self.on(number, thread);
        log(from)..log(to)
    }

    pub fn has_all_answers(&mut self, records: &Records, settings: &Settings) -> bool {
        let Self { done, to, .. } = self;
        let sends = records.sends.range(done.sends..to.sends);
        let processes = settings.layout.processes.len();
        let is_done = |send: &Send| send.target != NONE || send.peer as usize >= processes;
        done.sends += sends.take_while(is_done).count() as u32;
        let collectives = records.collectives.range(done.collectives..to.collectives);
        done.collectives += collectives.take_while(|it| it.instance != PENDING).count() as u32;
        (done.sends, done.collectives) == (to.sends, to.collectives)
    }
}
