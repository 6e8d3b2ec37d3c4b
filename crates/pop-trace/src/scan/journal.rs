//! What one location did when, as the scan and the matching find it. Only an index asks for it.

use std::ops::Range;

use cube_io::RegionClass;
use rustc_hash::FxHashMap;

use super::records::Signal;
use super::{Frontier, LocalTree, Metric, NodeId, Settings, Thread};
use crate::source::{Direction, Event, Layout, Ticks, Transfer};
use crate::store::{NONE, Shape, Store, Track, TrackWriter};

/// How data moves, other than by a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TransferKind {
    /// What a member gives to a collective.
    CollectiveSent,
    /// What it gets.
    CollectiveReceived,
    /// A one-sided write.
    Put,
    /// A one-sided read.
    Get,
    /// From a file.
    FileRead,
    /// To a file.
    FileWrite,
    /// A stream's copy to its accelerator.
    CopyToDevice,
    /// One from it.
    CopyToHost,
    /// One between accelerators, or whose direction is not known.
    Copy,
}

impl TransferKind {
    /// In the order of their keys.
    pub const ALL: [Self; 9] = [
        Self::CollectiveSent,
        Self::CollectiveReceived,
        Self::Put,
        Self::Get,
        Self::FileRead,
        Self::FileWrite,
        Self::CopyToDevice,
        Self::CopyToHost,
        Self::Copy,
    ];
}

#[derive(Debug)]
pub(crate) struct Journal {
    /// By node: the stretches in which it is the innermost open one, also those of no length.
    calls: TrackWriter,
    /// That node, or `NONE` before the first event, and since when.
    open: (NodeId, Ticks),
    /// The groups of the calls.
    classes: Vec<Option<RegionClass>>,
    /// With the location that came late.
    waits: TrackWriter,
    wait_keys: FxHashMap<(u8, NodeId), u32>,
    /// By the receiving process.
    sends: TrackWriter,
    /// Those received, from the send on, with the sending location.
    messages: TrackWriter,
    /// By [`TransferKind`], with the root of a collective.
    transfers: TrackWriter,
    copies: FxHashMap<u64, (Ticks, TransferKind, u64)>,
    /// How many of the thread's calls and sends have been looked at.
    closed: (u32, u32),
}

/// A finished [`Journal`].
pub(crate) struct Tracks {
    pub calls: Track,
    pub waits: Track,
    /// By key.
    pub wait_keys: Vec<(Metric, NodeId)>,
    pub sends: Track,
    pub messages: Track,
    pub transfers: Track,
}

impl Journal {
    pub fn new(store: &Store) -> Box<Self> {
        let track = |has_partner, has_bytes, has_bins| {
            let shape = Shape {
                has_partner,
                has_bytes,
                has_bins,
            };
            TrackWriter::new(shape, store)
        };
        let mut transfers = track(true, true, true);
        (TransferKind::ALL.into_iter()).for_each(|kind| _ = transfers.add_key(kind as u32));
        Box::new(Self {
            calls: TrackWriter::new(Shape::PLAIN, store),
            open: (NONE, 0),
            classes: Vec::new(),
            waits: track(true, false, true),
            wait_keys: FxHashMap::default(),
            sends: track(false, true, false),
            messages: track(true, true, false),
            transfers,
            copies: FxHashMap::default(),
            closed: (0, 0),
        })
    }

    /// Notes which node is open from now on. `counts` if that is inside the window.
    #[inline(always)]
    pub(super) fn move_to(
        &mut self,
        (node, now): (NodeId, Ticks),
        counts: bool,
        tree: &LocalTree,
        layout: &Layout,
    ) {
        if node >= self.calls.keys() {
            self.add_nodes(tree, layout);
        }
        let (open, since) = self.open;
        if node != open {
            if open != NONE && (counts || since < now) {
                self.calls.add(since..now, open);
            }
            self.open = (node, now);
        }
    }

    #[cold]
    fn add_nodes(&mut self, tree: &LocalTree, layout: &Layout) {
        for node in &tree.nodes[self.calls.keys() as usize..] {
            let class = (!node.kind.is_timeless()).then(|| layout.region(node.region).class());
            let known = self.classes.iter().position(|&it| it == class);
            let group = known.unwrap_or(self.classes.len());
            self.classes.extend(known.is_none().then_some(class));
            self.calls.add_key(group as u32);
        }
    }

    /// Notes the data that an event moves.
    #[inline]
    pub(super) fn take(&mut self, event: Event, now: Ticks, counts: bool, layout: &Layout) {
        use TransferKind::*;
        let mut add = |since: Ticks, kind: TransferKind, partner, bytes| {
            if (counts && bytes > 0) || since < now {
                (self.transfers).add_with(since..now, kind as u32, partner, bytes);
            }
        };
        match event {
            Event::CollectiveEnd(collective) | Event::CompleteCollective { collective, .. } => {
                let root = layout.processes.get(collective.root.0 as usize);
                let root = root.map_or(NONE, |it| it.locations.start);
                add(now, CollectiveSent, root, collective.sent);
                add(now, CollectiveReceived, root, collective.received);
            }
            Event::Transfer { kind, bytes } => {
                let kind = match kind {
                    Transfer::Put => Put,
                    Transfer::Get => Get,
                    Transfer::FileRead => FileRead,
                    Transfer::FileWrite => FileWrite,
                };
                add(now, kind, NONE, bytes);
            }
            Event::CopyBegin {
                id,
                direction,
                bytes,
            } => {
                let kind = match direction {
                    Some(Direction::ToDevice) => CopyToDevice,
                    Some(Direction::ToHost) => CopyToHost,
                    Some(Direction::BetweenDevices) | None => Copy,
                };
                self.copies.insert(id, (now, kind, bytes));
            }
            Event::CopyEnd { id } => {
                if let Some((since, kind, bytes)) = self.copies.remove(&id) {
                    add(since, kind, NONE, bytes);
                }
            }
            _ => {}
        }
    }

    /// Notes a message that the location has received from another.
    #[inline(never)]
    pub fn add_message(&mut self, ticks: Range<Ticks>, sender: u32, bytes: u64) {
        self.messages.add_with(ticks, 0, sender, bytes);
    }

    #[inline(never)]
    fn add_wait(&mut self, metric: Metric, node: NodeId, ticks: Range<Ticks>, delayer: u32) {
        if !ticks.is_empty() {
            let key = self.wait_keys.entry((metric as u8, node));
            let key = *key.or_insert_with(|| self.waits.add_key(metric as u32));
            self.waits.add_with(ticks, key, delayer, 0);
        }
    }

    /// `end` is the time of the location's last event, within the window.
    pub fn finish(mut self, end: Ticks) -> Tracks {
        let (open, since) = self.open;
        if open != NONE {
            self.calls.add(since..end, open);
        }
        let mut wait_keys = vec![(Metric::Time, NONE); self.wait_keys.len()];
        for ((metric, node), key) in self.wait_keys {
            wait_keys[key as usize] = (Metric::from_code(metric), node);
        }
        Tracks {
            calls: self.calls.finish(),
            waits: self.waits.finish(),
            wait_keys,
            sends: self.sends.finish(),
            messages: self.messages.finish(),
            transfers: self.transfers.finish(),
        }
    }
}

impl Thread {
    /// Tells its journal, if it has one, of a wait that is booked and that no call keeps.
    #[inline(always)]
    pub fn note_wait(&mut self, metric: Metric, node: NodeId, ticks: Range<Ticks>, delayer: u32) {
        if let Some(journal) = &mut self.journal {
            journal.add_wait(metric, node, ticks, delayer);
        }
    }

    /// Tells its journal of the sends before a frontier, and of the waits that the calls have kept.
    /// They must be matched, and not yet discarded.
    pub fn note_closed(&mut self, end: &Frontier, settings: &Settings) {
        let (Some(journal), records) = (&mut self.journal, &mut self.records) else {
            return;
        };
        let (calls, sends) = journal.closed;
        journal.closed = (calls.max(end.open_call), sends.max(end.sends));
        for call in records.calls.range(calls..journal.closed.0) {
            if call.wait != NONE {
                let wait = records.waits.at(call.wait);
                let [own, beyond] = [wait.ticks, wait.beyond].map(|it| call.enter + it);
                journal.add_wait(wait.metric(), call.node, call.enter..own, wait.delayer);
                let delayer = wait.beyond_delayer[0];
                journal.add_wait(Metric::NonBlockingWait, call.node, own..beyond, delayer);
            }
        }
        for send in records.sends.range(sends..journal.closed.1) {
            let has_peer = (send.peer as usize) < settings.layout.processes.len();
            if has_peer && Signal::of(send.tag).is_none() && settings.window.held(send.time) {
                (journal.sends).add_with(send.time..send.time, send.peer, NONE, send.bytes);
            }
        }
    }
}
