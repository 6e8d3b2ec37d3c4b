//! The scanner's part for windows and neighbourhood collectives, in which a process waits for some
//! others. Each such dependency is logged as a [`Signal`].

use rustc_hash::FxHashMap;

use super::Assumption;
use super::collectives::count_collective;
use super::kind::{MpiCall, WindowCall};
use super::records::{LockEpoch, Send, Signal};
use super::requests::Posting;
use super::scanner::Scanner;
use crate::source::{Collective, CommId, Message, ProcessId};
use crate::store::NONE;

#[derive(Debug, Default)]
pub(super) struct Signals {
    /// The open epochs by window, target and the signal that they wait for: its posting, and
    /// whether a lock is exclusive.
    epochs: FxHashMap<(CommId, ProcessId, Signal), (Posting, bool)>,
    /// Non-blocking neighbourhood collectives by request: the first of their sends, and a posting.
    started: FxHashMap<u64, (u32, Posting)>,
    /// In any grid of the trace, once that is needed.
    most_neighbours: Option<u32>,
    /// Whether the tracer says anything of windows.
    pub records_windows: bool,
}

impl Signals {
    pub fn is_in_epoch(&self) -> bool {
        !self.epochs.is_empty()
    }

    pub fn is_at_rest(&self) -> bool {
        self.epochs.is_empty() && self.started.is_empty()
    }
}

impl Scanner<'_> {
    /// Returns the index of the send, which is to nobody if `peer` is unknown.
    fn send_signal(&mut self, signal: Signal, comm: CommId, peer: ProcessId, bytes: u64) -> u32 {
        let site = self.site();
        self.thread.records.sends.push(Send {
            time: site.entered,
            bytes,
            call: site.call,
            done: NONE,
            peer: peer.0,
            comm: comm.0,
            tag: signal.tag(),
            target: NONE,
        })
    }

    fn post_signals(&mut self, count: u32) -> Posting {
        let site = self.site();
        self.mpi.requests.post_signals(site, count)
    }

    fn receive_signal(
        &mut self,
        signal: Signal,
        comm: CommId,
        peer: ProcessId,
        posting: Option<Posting>,
    ) {
        let (posting, site) = (posting.unwrap_or_else(|| self.post_signals(1)), self.site());
        let message = Message {
            peer,
            comm,
            tag: signal.tag(),
            bytes: 0,
            request: None,
        };
        self.receive(message, self.clock.now, posting, site);
    }

    pub(super) fn synchronise_group(&mut self, window: CommId, peer: ProcessId, has_level: bool) {
        self.mpi.signals.records_windows = true;
        let key = (window, peer, Signal::Post);
        match self.mpi.open_kind() {
            MpiCall::Window(WindowCall::Post) => {
                _ = self.send_signal(Signal::Post, window, peer, 0)
            }
            MpiCall::Window(WindowCall::Start) => {
                let posting = self.post_signals(1);
                self.mpi.signals.epochs.insert(key, (posting, false));
            }
            MpiCall::Window(WindowCall::Complete) => {
                let epoch = self.mpi.signals.epochs.remove(&key);
                self.receive_signal(Signal::Post, window, peer, epoch.map(|epoch| epoch.0));
                self.send_signal(Signal::Complete, window, peer, 0);
            }
            MpiCall::Test | MpiCall::Polling if !has_level => {}
            MpiCall::Window(_) | MpiCall::Test | MpiCall::Polling => {
                self.receive_signal(Signal::Complete, window, peer, None)
            }
            _ => {}
        }
    }

    pub(super) fn lock_window(&mut self, window: CommId, target: ProcessId, is_exclusive: bool) {
        if !matches!(self.mpi.open_kind(), MpiCall::Window(_)) {
            return;
        }
        self.mpi.signals.records_windows = true;
        // Shared locks alone make nobody wait.
        if is_exclusive {
            self.settings.assumptions.refute(Assumption::Rounds);
        }
        if !self.settings.assumptions.has(Assumption::Rounds) {
            let epoch = (self.post_signals(1), is_exclusive);
            self.mpi
                .signals
                .epochs
                .insert((window, target, Signal::Unlock), epoch);
        }
    }

    pub(super) fn unlock_window(&mut self, window: CommId, target: ProcessId) {
        let epoch = self
            .mpi
            .signals
            .epochs
            .remove(&(window, target, Signal::Unlock));
        if let Some((posting, is_exclusive)) = epoch {
            let (receive, call) = (self.thread.records.receives.len(), self.call());
            self.receive_signal(Signal::Unlock, window, ProcessId::UNKNOWN, Some(posting));
            self.thread.records.epochs.push(LockEpoch {
                requested: posting.posted,
                released: self.clock.now,
                window: window.0,
                target: target.0,
                location: self.thread.severities.location.0,
                receive,
                call,
                is_exclusive: is_exclusive.into(),
            });
        }
    }

    /// The neighbours, and the bytes for each. Only a Cartesian topology is in the trace.
    fn neighbours(&mut self, collective: Collective) -> (Vec<ProcessId>, u64) {
        let own = self.layout.process_of(self.thread.severities.location);
        let neighbours = self
            .layout
            .comm(collective.comm)
            .and_then(|comm| comm.neighbours_of(own));
        self.mpi.unrecorded.lacks_partners |= neighbours.is_none();
        let neighbours = neighbours.unwrap_or_default();
        let bytes = collective.sent / neighbours.len().max(1) as u64;
        (neighbours, bytes)
    }

    #[cold]
    pub(super) fn meet_neighbours(&mut self, collective: Collective) {
        self.mpi.collective_begin = None;
        count_collective(
            &mut self.thread.severities,
            self.current,
            collective,
            self.clock.counting,
        );
        let (neighbours, bytes) = self.neighbours(collective);
        for peer in neighbours {
            self.send_signal(Signal::Neighbour, collective.comm, peer, bytes);
            self.receive_signal(Signal::Neighbour, collective.comm, peer, None);
        }
    }

    /// Only the completion names the communicator, so this leaves room for the signals of any.
    pub(super) fn start_neighbourhood(&mut self, request: u64) {
        let dimensions = self.layout.comms.iter().map(|comm| comm.grid.len() as u32);
        let most = *(self.mpi.signals.most_neighbours)
            .get_or_insert_with(|| 2 * dimensions.max().unwrap_or(0));
        let started = (self.thread.records.sends.len(), self.post_signals(most));
        for _ in 0..most {
            self.send_signal(Signal::Neighbour, CommId::UNKNOWN, ProcessId::UNKNOWN, 0);
        }
        self.mpi.signals.started.insert(request, started);
    }

    /// Returns whether the request is that of a neighbourhood collective.
    pub(super) fn complete_neighbourhood(&mut self, request: u64, collective: Collective) -> bool {
        let Some((first, mut posting)) = self.mpi.signals.started.remove(&request) else {
            return false;
        };
        let (neighbours, bytes) = self.neighbours(collective);
        for (index, peer) in (first..).zip(neighbours) {
            let send = self.thread.records.sends.get_mut(index);
            (send.peer, send.comm, send.bytes) = (peer.0, collective.comm.0, bytes);
            self.receive_signal(Signal::Neighbour, collective.comm, peer, Some(posting));
            posting.order = posting.order.wrapping_add(1);
        }
        true
    }
}
