use bytemuck::{Pod, Zeroable};

use crate::source::{CounterId, RegionId, Ticks};

/// An event after cleaning: regions nest, times never go down, and tasks lie within their thread.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::convert) enum Step {
    Enter(RegionId),
    Leave(RegionId),
    /// The sending, or the receiving, of the track's exchange with this index.
    Send(u32),
    Receive(u32),
    /// The start, and the completion, of the track's exchange that is a collective.
    BeginCollective(u32),
    EndCollective(u32),
    /// The start of a non-blocking receive, or the end of a non-blocking send, by its request.
    Post(u64),
    CompleteSend(u64),
    /// The start, and the end, of the track's copy with this index.
    BeginCopy(u32),
    EndCopy(u32),
    Counter(CounterId, u64),
    Fork,
    Join,
    /// What follows only pads the thread to the end of the trace.
    Finish,
}

/// A step as it is kept in a log.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Stored {
    pub time: Ticks,
    value: u64,
    id: u32,
    kind: u32,
}

impl Stored {
    #[inline]
    pub fn new(time: Ticks, step: Step) -> Self {
        let (kind, id, value) = match step {
            Step::Enter(region) => (0, region.0, 0),
            Step::Leave(region) => (1, region.0, 0),
            Step::Send(index) => (2, index, 0),
            Step::Receive(index) => (3, index, 0),
            Step::BeginCollective(index) => (4, index, 0),
            Step::EndCollective(index) => (5, index, 0),
            Step::Post(request) => (6, 0, request),
            Step::CompleteSend(request) => (7, 0, request),
            Step::Counter(counter, bits) => (8, counter.0, bits),
            Step::Fork => (9, 0, 0),
            Step::Join => (10, 0, 0),
            Step::BeginCopy(index) => (11, index, 0),
            Step::EndCopy(index) => (12, index, 0),
            Step::Finish => (13, 0, 0),
        };
        Self {
            time,
            value,
            id,
            kind,
        }
    }

    #[inline]
    pub fn step(self) -> Step {
        match self.kind {
            0 => Step::Enter(RegionId(self.id)),
            1 => Step::Leave(RegionId(self.id)),
            2 => Step::Send(self.id),
            3 => Step::Receive(self.id),
            4 => Step::BeginCollective(self.id),
            5 => Step::EndCollective(self.id),
            6 => Step::Post(self.value),
            7 => Step::CompleteSend(self.value),
            8 => Step::Counter(CounterId(self.id), self.value),
            9 => Step::Fork,
            10 => Step::Join,
            11 => Step::BeginCopy(self.id),
            12 => Step::EndCopy(self.id),
            _ => Step::Finish,
        }
    }
}
