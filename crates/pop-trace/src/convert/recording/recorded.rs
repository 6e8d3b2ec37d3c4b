use bytemuck::{Pod, Zeroable};

use crate::source::{CounterId, RegionId, Ticks};

/// An event after cleaning: regions nest, times never go down, and tasks lie within their thread.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::convert) enum Recorded {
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
    pub fn new(time: Ticks, step: Recorded) -> Self {
        let (kind, id, value) = match step {
            Recorded::Enter(region) => (0, region.0, 0),
            Recorded::Leave(region) => (1, region.0, 0),
            Recorded::Send(index) => (2, index, 0),
            Recorded::Receive(index) => (3, index, 0),
            Recorded::BeginCollective(index) => (4, index, 0),
            Recorded::EndCollective(index) => (5, index, 0),
            Recorded::Post(request) => (6, 0, request),
            Recorded::CompleteSend(request) => (7, 0, request),
            Recorded::Counter(counter, bits) => (8, counter.0, bits),
            Recorded::Fork => (9, 0, 0),
            Recorded::Join => (10, 0, 0),
            Recorded::BeginCopy(index) => (11, index, 0),
            Recorded::EndCopy(index) => (12, index, 0),
            Recorded::Finish => (13, 0, 0),
        };
        Self {
            time,
            value,
            id,
            kind,
        }
    }

    #[inline]
    pub fn step(self) -> Recorded {
        match self.kind {
            0 => Recorded::Enter(RegionId(self.id)),
            1 => Recorded::Leave(RegionId(self.id)),
            2 => Recorded::Send(self.id),
            3 => Recorded::Receive(self.id),
            4 => Recorded::BeginCollective(self.id),
            5 => Recorded::EndCollective(self.id),
            6 => Recorded::Post(self.value),
            7 => Recorded::CompleteSend(self.value),
            8 => Recorded::Counter(CounterId(self.id), self.value),
            9 => Recorded::Fork,
            10 => Recorded::Join,
            11 => Recorded::BeginCopy(self.id),
            12 => Recorded::EndCopy(self.id),
            _ => Recorded::Finish,
        }
    }
}
