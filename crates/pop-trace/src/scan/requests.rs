//! What a thread has started in MPI and not yet completed.

use rustc_hash::FxHashMap;

use super::calls::Site;
use crate::source::{Message, Ticks};
use crate::store::{NONE, Pending};

#[derive(Debug, Default)]
pub(super) struct Requests {
    pub pending: Pending<Request>,
    /// Those that have been set aside, as they stay open for long.
    pub old: FxHashMap<u64, Request>,
    /// A blocking probe whose message is taken to be the next one received.
    pub last_probe: Option<u32>,
    /// Blocking probes that named their message, by its sender, communicator and tag.
    probes: FxHashMap<[u32; 3], u32>,
    /// How many receives have been posted.
    pub posted: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Started {
    #[default]
    Send,
    Receive,
    Collective,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Request {
    pub started: Started,
    /// That of a receive. For a send or a collective, `post` is its index.
    pub posting: Posting,
}

/// The fields of a [`Receive`](super::records::Receive) that are known at its start.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, packed(4))]
pub(super) struct Posting {
    pub posted: Ticks,
    pub post: u32,
    pub order: u32,
    pub probe: u32,
}

impl Requests {
    /// Whether none is open but old ones.
    pub fn is_empty(&self) -> bool {
        self.pending.iter().next().is_none()
    }

    pub fn has_probes(&self) -> bool {
        self.last_probe.is_some() || !self.probes.is_empty()
    }

    #[inline(always)]
    pub fn start(&mut self, request: u64, started: Started, index: u32) {
        let request = self.pending.place(request);
        (request.started, request.posting.post) = (started, index);
    }

    #[inline(always)]
    pub fn start_receive(&mut self, request: u64, site: Site) {
        let (started, posting) = (Started::Receive, self.post(site));
        *self.pending.place(request) = Request { started, posting };
    }

    /// Ends a send or a collective, and returns its index if it is of the expected kind.
    #[inline(always)]
    pub fn end(&mut self, request: u64, expected: Started) -> Option<u32> {
        Some(self.take(request, expected)?.posting.post)
    }

    #[inline(always)]
    pub fn end_receive(&mut self, request: u64) -> Option<Posting> {
        Some(self.take(request, Started::Receive)?.posting)
    }

    #[inline(always)]
    fn take(&mut self, request: u64, expected: Started) -> Option<Request> {
        let request = match self.pending.remove(request) {
            Some(&young) => young,
            None => self.old.remove(&request)?,
        };
        (request.started == expected).then_some(request)
    }

    #[inline(always)]
    pub fn post(&mut self, site: Site) -> Posting {
        let order = self.posted;
        self.posted = order.wrapping_add(1);
        Posting {
            posted: site.entered,
            post: site.call,
            order,
            probe: self.last_probe.take().unwrap_or(NONE),
        }
    }

    /// Posts so many signals, whose postings then differ only in their order.
    pub fn post_signals(&mut self, site: Site, count: u32) -> Posting {
        let order = self.posted;
        self.posted = order.wrapping_add(count);
        Posting {
            posted: site.entered,
            post: site.call,
            order,
            probe: NONE,
        }
    }

    pub fn has_open_sends(&self) -> bool {
        let young = self.pending.iter().map(|it| it.1);
        (young.chain(self.old.values().copied())).any(|it| it.started == Started::Send)
    }

    /// Gives a posting the probe that named its message.
    #[inline(always)]
    pub fn complete(&mut self, posting: &mut Posting, message: Message) {
        if !self.probes.is_empty() {
            posting.probe = take_probe(&mut self.probes, channel(message)).unwrap_or(posting.probe);
        }
    }

    /// Says which message the latest probe found.
    pub fn name_probed(&mut self, message: Message) {
        if let Some(probe) = self.last_probe.take() {
            self.probes.entry(channel(message)).or_insert(probe);
        }
    }
}

#[cold]
fn take_probe(probes: &mut FxHashMap<[u32; 3], u32>, channel: [u32; 3]) -> Option<u32> {
    probes.remove(&channel)
}

fn channel(message: Message) -> [u32; 3] {
    [message.peer.0, message.comm.0, message.tag]
}
