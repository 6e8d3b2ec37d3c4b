//! The scanner's part for the events within MPI calls, above all those of messages.

use super::calls::Site;
use super::collectives::count_collective;
use super::kind::MpiCall;
use super::records::{Receive, Send};
use super::requests::{Posting, Started};
use super::scanner::Scanner;
use super::{Metric, NodeId, Severities};
use crate::source::{Event, Message, Ticks};
use crate::store::NONE;

impl Scanner<'_> {
    pub(super) fn mpi_event_in_any_call(&mut self, event: Event) {
        match event {
            Event::CollectiveEnd(_) if self.mpi.is_in_init_or_finalize() => {
                self.mpi.collective_begin = None;
            }
            Event::CollectiveEnd(collective) if self.mpi.open_kind() == MpiCall::Neighbourhood => {
                self.meet_neighbours(collective);
            }
            _ => self.mpi_event(
                event,
                self.clock.now,
                (self.current, self.clock.counting),
                Self::site,
            ),
        }
    }

    /// Takes a common event. It counts for a node once or not at all, and `site` logs its call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn mpi_event(
        &mut self,
        event: Event,
        now: Ticks,
        (node, counting): (NodeId, u64),
        mut site: impl FnMut(&mut Self) -> Site,
    ) {
        match event {
            Event::Send(message) => {
                let call = site(self).call;
                self.send(message, now, call);
                count_send(&mut self.thread.severities, node, message.bytes, counting);
            }
            Event::SendComplete { request } => {
                if let Some(index) = self.mpi.requests.end(request, Started::Send) {
                    let call = site(self).call;
                    self.thread.end_send(index, Some(call));
                }
            }
            Event::PostReceive { request } => {
                let site = site(self);
                self.mpi.requests.start_receive(request, site);
            }
            Event::Receive(message) => {
                let request = message.request.and_then(
                    #[inline(always)]
                    |it| self.mpi.requests.end_receive(it),
                );
                let posting = match request {
                    Some(posting) => posting,
                    _ => {
                        let site = site(self);
                        self.mpi.requests.post(site)
                    }
                };
                let site = site(self);
                self.receive(message, now, posting, site);
            }
            Event::CollectiveBegin => self.mpi.collective_begin = Some(now),
            Event::CollectiveEnd(collective) => {
                let (post, call) = (site(self), site(self).call);
                self.take_part(collective, now, post, call);
                count_collective(&mut self.thread.severities, node, collective, counting);
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn send(&mut self, message: Message, time: Ticks, call: u32) {
        let index = self.thread.records.sends.push(Send {
            time,
            bytes: message.bytes,
            call,
            done: message.request.map_or(call, |_| NONE),
            // An unknown peer must count as unmatched, not as cancelled.
            peer: message.peer.0.min(NONE - 1),
            comm: message.comm.0,
            tag: message.tag,
            target: NONE,
        });
        if let Some(request) = message.request {
            self.mpi.requests.start(request, Started::Send, index);
        }
    }

    #[inline(always)]
    pub(super) fn receive(
        &mut self,
        message: Message,
        time: Ticks,
        mut posting: Posting,
        site: Site,
    ) {
        self.mpi.requests.complete(&mut posting, message);
        self.thread.records.receives.push(Receive {
            time,
            bytes: message.bytes,
            posted: posting.posted,
            entered: site.entered,
            post: posting.post,
            call: site.call,
            node: site.node,
            order: posting.order,
            peer: message.peer.0,
            comm: message.comm.0,
            tag: message.tag,
            probe: posting.probe,
        });
    }

    pub(super) fn cancel(&mut self, request: u64) {
        // A wait that learns of this does not lack a record.
        self.call();
        if let Some(index) = self.mpi.requests.end(request, Started::Send) {
            self.thread.end_send(index, None);
        }
    }
}

#[inline(always)]
fn count_send(severities: &mut Severities, node: NodeId, bytes: u64, counting: u64) {
    if bytes == 0 {
        return severities.add(Metric::EmptySends, node, counting);
    }
    severities.add(Metric::Sends, node, counting);
    severities.add(Metric::BytesSent, node, bytes * counting);
}
