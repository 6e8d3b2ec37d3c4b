//! Pairs the messages of one process as MPI does: on a channel, the k-th send with the k-th receive.

use std::collections::{BTreeMap, VecDeque};

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;

use super::latency::Channel;
use super::point::{Point, PointKind, Sorter};
use super::records::{End, Record};
use crate::exchange::{Outbox, Packet};
use crate::scan::records::Signal;
use crate::source::{ProcessId, Ticks};
use crate::store::{NONE, Store};

/// Idle queues are kept for later messages while there are only so many queues.
const FEW_QUEUES: usize = 64;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Envelope {
    time: Ticks,
    comm: u32,
    tag: u32,
    /// Among the sends of its process.
    number: u32,
    padding: u32,
}

/// The messages of one sender, communicator and tag. One of the two lists is empty.
#[derive(Debug, Default)]
struct Queue {
    sent: VecDeque<Envelope>,
    posted: VecDeque<(End, u32)>,
    /// Of those that were paired, as in [`Channel`].
    times: Option<(i128, Ticks)>,
}

pub(super) struct Messages {
    id: ProcessId,
    processes: u32,
    outbox: Outbox<Envelope>,
    /// Before their delivery those that it has sent, and after it those that it has got.
    pub packets: Vec<Packet<Envelope>>,
    sends: u32,
    receives: u32,
    queues: FxHashMap<(u32, u64), Queue>,
    busy_queues: usize,
    channels: BTreeMap<u32, Channel>,
    pub violations: u64,
    pub lacks_partners: bool,
}

impl Messages {
    pub fn new(id: ProcessId, processes: usize, store: &Store) -> Self {
        Self {
            id,
            processes: processes as u32,
            outbox: Outbox::new(id, store),
            packets: Vec::new(),
            sends: 0,
            receives: 0,
            queues: FxHashMap::default(),
            busy_queues: 0,
            channels: BTreeMap::new(),
            violations: 0,
            lacks_partners: false,
        }
    }

    pub fn send(&mut self, sends: &mut Vec<Record>, sorter: &mut Sorter) {
        for send in sends.drain(..) {
            let (time, number, end) = (send.start, self.sends, send.end);
            self.sends = number.wrapping_add(1);
            let has_peer = !send.is_void() && end.peer < self.processes;
            if has_peer {
                let envelope = Envelope {
                    time,
                    comm: end.comm,
                    tag: end.tag,
                    number,
                    padding: 0,
                };
                self.outbox.send(end.peer, envelope);
            }
            let to = if has_peer { end.peer } else { NONE };
            let point = Point::new(PointKind::Send, time, [to, number], None);
            sorter.add(point, send.post, number);
        }
        self.outbox.take(&mut self.packets);
    }

    /// Takes the envelopes that have come, and then these receives.
    pub fn receive(&mut self, receives: &mut Vec<Record>, sorter: &mut Sorter) {
        let key = |sender, comm, tag| (sender, u64::from(comm) << 32 | u64::from(tag));
        for Packet { address, records } in self.packets.drain(..) {
            records.consume(|&sent| {
                let queue =
                    (self.queues.entry(key(address.from, sent.comm, sent.tag))).or_default();
                match queue.posted.pop_front() {
                    Some((end, number)) => {
                        sorter.let_go(end.time);
                        self.violations += queue.pair(&sent, &end, number, sorter);
                    }
                    None => queue.sent.push_back(sent),
                }
            });
        }
        for Record { end, .. } in receives.drain(..).filter(|it| !it.is_void()) {
            let number = self.receives;
            self.receives = number.wrapping_add(1);
            if end.peer >= self.processes {
                self.lacks_partners = true;
                continue;
            }
            let queue = (self.queues.entry(key(end.peer, end.comm, end.tag))).or_default();
            match queue.sent.pop_front() {
                Some(sent) => self.violations += queue.pair(&sent, &end, number, sorter),
                None => {
                    sorter.hold(end.time);
                    queue.posted.push_back((end, number));
                }
            }
        }
        if self.queues.len() > 2 * self.busy_queues + FEW_QUEUES {
            self.drop_idle_queues();
        }
    }

    /// Many programs use a new tag for each message.
    fn drop_idle_queues(&mut self) {
        self.queues.retain(|&(from, _), queue| {
            if let Some((quickest, longest)) = queue.times.filter(|_| from != self.id.0) {
                let new = Channel {
                    from: from as usize,
                    to: self.id.0 as usize,
                    quickest,
                    longest,
                };
                let channel = self.channels.entry(from).or_insert(new);
                channel.quickest = channel.quickest.min(quickest);
                channel.longest = channel.longest.max(longest);
            }
            !(queue.sent.is_empty() && queue.posted.is_empty())
        });
        self.busy_queues = self.queues.len();
    }

    /// Those from other processes to this one.
    pub fn into_channels(mut self) -> impl Iterator<Item = Channel> {
        self.drop_idle_queues();
        self.channels.into_values()
    }
}

impl Queue {
    /// Returns 1 if the message came before it was sent.
    #[inline(always)]
    fn pair(&mut self, sent: &Envelope, end: &End, number: u32, sorter: &mut Sorter) -> u64 {
        let is_early = end.time < sent.time;
        // MPI need not wait for a signal, so only an order that the clocks show is kept.
        if is_early && Signal::of(end.tag).is_some() {
            return 0;
        }
        let way = i128::from(end.time) - i128::from(sent.time);
        let call = end.time - end.entered;
        let (quickest, longest) = self.times.unwrap_or((way, call));
        self.times = Some((quickest.min(way), longest.max(call)));
        let point = Point::new(PointKind::Receive, end.time, [end.peer, sent.number], None);
        sorter.add(point, end.call, number);
        is_early.into()
    }
}
