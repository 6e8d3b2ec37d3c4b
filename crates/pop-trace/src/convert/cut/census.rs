//! A first pass, which finds the events of each message, collective and team.

use otf2_lite::{CommRef, Event, LocationRef};
use rustc_hash::FxHashMap;

use super::Cut;
use crate::Result;
use crate::convert::pairing::{Channel, Part, RECEIVER, SENDER};
use crate::source::Ticks;

/// One location's parts.
#[derive(Default)]
pub(super) struct Found {
    pub parts: Vec<Part>,
    /// The ordinal and the part of each event that has one.
    pub events: Vec<(u64, usize)>,
    /// For each part, whether a fork began it.
    pub leading: Vec<bool>,
}

pub(super) fn take(cut: &Cut, location: LocationRef) -> Result<Found> {
    let definition = cut.archive.definitions().location(location);
    let mut census = Census {
        cut,
        location,
        process: definition.map_or(u32::MAX, |it| it.location_group.0),
        now: (0, 0),
        found: Found::default(),
        open: FxHashMap::default(),
    };
    cut.read(location, &mut |ordinal, record| {
        census.now = (record.time, ordinal);
        census.event(record.event);
        Ok(())
    })?;
    Ok(census.found)
}

/// Of an event that is one end of a message: its side, the other end's rank, the communicator
/// and the tag.
pub(super) fn envelope<'e>(event: &'e mut Event<'_>) -> Option<(u64, &'e mut u32, CommRef, u32)> {
    match event {
        Event::MpiSend {
            receiver,
            communicator,
            msg_tag,
            ..
        }
        | Event::MpiIsend {
            receiver,
            communicator,
            msg_tag,
            ..
        } => Some((SENDER, receiver, *communicator, *msg_tag)),
        Event::MpiRecv {
            sender,
            communicator,
            msg_tag: tag,
            ..
        }
        | Event::MpiIrecv {
            sender,
            communicator,
            msg_tag: tag,
            ..
        }
        | Event::MpiProbe {
            sender,
            communicator,
            tag,
            ..
        } => Some((RECEIVER, sender, *communicator, *tag)),
        _ => None,
    }
}

/// What later events find an open part by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Handle {
    Request(u64),
    Probed(u64),
    Collective,
    WindowCollective,
    Fork,
    Team(u32),
    Join,
}

struct Census<'a> {
    cut: &'a Cut<'a>,
    location: LocationRef,
    process: u32,
    /// The current event's time and ordinal.
    now: (Ticks, u64),
    found: Found,
    open: FxHashMap<Handle, usize>,
}

impl Census<'_> {
    fn is_inside(&self) -> bool {
        self.cut.selection.window.contains(&self.now.0)
    }

    /// Adds the current event to the open part with this handle, or else to a new one, which
    /// stays outside the cut until its channel is known.
    fn join(&mut self, handle: Option<Handle>) -> usize {
        let open = handle.and_then(|handle| self.open.remove(&handle));
        let index = open.unwrap_or_else(|| {
            self.found.leading.push(false);
            self.found.parts.push(Part {
                channel: Channel::Collectives { comm: u32::MAX },
                side: self.process.into(),
                order: self.now,
                is_inside: false,
            });
            self.found.parts.len() - 1
        });
        self.found.events.push((self.now.1, index));
        index
    }

    fn start(&mut self, handle: Handle) {
        let index = self.join(None);
        self.found.leading[index] = handle == Handle::Fork;
        self.open.insert(handle, index);
    }

    fn settle(&mut self, handle: Option<Handle>, channel: Channel, side: u64) -> usize {
        let index = self.join(handle);
        let (window, part) = (&self.cut.selection.window, &mut self.found.parts[index]);
        (part.channel, part.side) = (channel, side);
        part.is_inside = window.contains(&part.order.0) && window.contains(&self.now.0);
        index
    }

    fn message(&mut self, mut event: Event<'_>) -> Option<()> {
        use Handle::{Probed, Request};
        let (ends, opens) = match event {
            Event::MpiIsend { request_id, .. } => (None, Some(Request(request_id))),
            Event::MpiIrecv { request_id, .. } => (Some(Request(request_id)), None),
            // Only a matching probe takes the message.
            Event::MpiProbe { message_id, .. } if message_id == u64::MAX => return None,
            Event::MpiProbe { message_id, .. } => (None, Some(Probed(message_id))),
            _ => (None, None),
        };
        let (side, rank, comm, tag) = envelope(&mut event)?;
        let definitions = self.cut.archive.definitions();
        let peer = definitions.peer(comm, *rank, self.location);
        let peer = peer.and_then(|id| definitions.location(id));
        let peer = peer.map_or(u32::MAX, |peer| peer.location_group.0);
        let channel = Channel::of_message(side, [self.process, peer], comm.0, tag);
        let index = self.settle(ends, channel, side);
        self.open.extend(opens.map(|handle| (handle, index)));
        Some(())
    }

    fn collective(&mut self, handle: Handle, channel: Channel, has_root: bool) {
        let index = self.settle(Some(handle), channel, self.process.into());
        self.found.parts[index].is_inside &= has_root;
    }

    fn collective_on(&mut self, handle: Handle, comm: CommRef, root: u32) {
        let has_root = self.cut.ranks.keeps(comm, root, self.location);
        self.collective(handle, Channel::Collectives { comm: comm.0 }, has_root);
    }

    /// Passes an open part on to another handle. `matters` if it must lie inside the cut too.
    fn follow(&mut self, from: Handle, to: Option<Handle>, matters: bool) -> Option<usize> {
        self.open.get(&from)?;
        let index = self.join(Some(from));
        let is_inside = !matters || self.is_inside();
        self.found.parts[index].is_inside &= is_inside;
        self.open.extend(to.map(|to| (to, index)));
        Some(index)
    }

    fn event(&mut self, event: Event<'_>) {
        use Handle::{Probed, Request};
        if self.message(event).is_some() {
            return;
        }
        match event {
            Event::MpiIrecvRequest { request_id }
            | Event::NonBlockingCollectiveRequest { request_id } => {
                self.start(Request(request_id));
            }
            Event::MpiIsendComplete { request_id } | Event::MpiRequestCancelled { request_id } => {
                self.follow(Request(request_id), None, false);
            }
            Event::MpiRequestTest { request_id } => {
                _ = self.follow(Request(request_id), Some(Request(request_id)), false)
            }
            Event::MpiMrecv { message_id, .. } => _ = self.follow(Probed(message_id), None, true),
            Event::MpiImrecvRequest {
                message_id,
                request_id,
            } => {
                self.follow(Probed(message_id), Some(Request(request_id)), true);
            }
            Event::MpiImrecv { request_id, .. } => _ = self.follow(Request(request_id), None, true),
            Event::MpiCollectiveBegin => self.start(Handle::Collective),
            Event::MpiCollectiveEnd {
                communicator, root, ..
            } => self.collective_on(Handle::Collective, communicator, root),
            Event::NonBlockingCollectiveComplete {
                communicator,
                root,
                request_id,
                ..
            } => self.collective_on(Request(request_id), communicator, root),
            Event::RmaCollectiveBegin => self.start(Handle::WindowCollective),
            Event::RmaCollectiveEnd { win, .. } => {
                let channel = Channel::Window { window: win.0 };
                self.collective(Handle::WindowCollective, channel, true);
            }
            other => self.team_event(other),
        }
    }

    /// A member is inside if its time in the team touches the window, where it is then cut.
    fn team_event(&mut self, event: Event<'_>) {
        let window = &self.cut.selection.window;
        match event {
            Event::ThreadFork { .. } => self.start(Handle::Fork),
            Event::ThreadTeamBegin { thread_team } => {
                let team = thread_team.0;
                let index =
                    self.settle(Some(Handle::Fork), Channel::Team { team }, self.location.0);
                self.found.parts[index].is_inside = self.now.0 <= *window.end();
                self.open.insert(Handle::Team(team), index);
            }
            Event::ThreadTeamEnd { thread_team } => {
                if let Some(index) =
                    self.follow(Handle::Team(thread_team.0), Some(Handle::Join), false)
                {
                    self.found.parts[index].is_inside &= self.now.0 >= *window.start();
                }
            }
            Event::ThreadJoin { .. } => _ = self.follow(Handle::Join, None, false),
            _ => {}
        }
    }
}
