//! Copies to and from accelerators, which Score-P records as one-sided operations of a stream.

use otf2_lite::{Definitions, Event as Otf2, LocationRef, LocationType, RmaWinRef};
use rustc_hash::FxHashMap;

use crate::source::{Direction, Event};

/// Translates the copies of one stream.
pub(super) struct Copies<'a> {
    definitions: &'a Definitions,
    stream: LocationRef,
    /// Whether a rank of a window is another stream.
    is_device: FxHashMap<(RmaWinRef, u32), bool>,
}

impl<'a> Copies<'a> {
    /// `None` unless `location` is a stream.
    pub fn new(definitions: &'a Definitions, location: LocationRef) -> Option<Self> {
        is_stream(definitions, location).then(|| Self {
            definitions,
            stream: location,
            is_device: FxHashMap::default(),
        })
    }

    pub fn translate(&mut self, event: Otf2) -> Option<Event> {
        let (direction, win, remote, bytes, id) = match event {
            Otf2::RmaGet {
                win,
                remote,
                bytes,
                matching_id,
            } => (Direction::ToDevice, win, remote, bytes, matching_id),
            Otf2::RmaPut {
                win,
                remote,
                bytes,
                matching_id,
            } => (Direction::ToHost, win, remote, bytes, matching_id),
            Otf2::RmaOpCompleteBlocking { matching_id, .. }
            | Otf2::RmaOpCompleteNonBlocking { matching_id, .. } => {
                return Some(Event::CopyEnd { id: matching_id });
            }
            _ => return None,
        };
        let (definitions, stream) = (self.definitions, self.stream);
        let is_device = self.is_device.entry((win, remote)).or_insert_with(|| {
            let comm = definitions.rma_win(win).map(|window| window.comm);
            let peer = comm.and_then(|comm| definitions.peer(comm, remote, stream));
            peer.is_some_and(|peer| is_stream(definitions, peer))
        });
        let direction = match is_device {
            true => Direction::BetweenDevices,
            false => direction,
        };
        Some(Event::CopyBegin {
            id,
            direction: Some(direction),
            bytes,
        })
    }
}

fn is_stream(definitions: &Definitions, location: LocationRef) -> bool {
    let location = definitions.location(location);
    location.is_some_and(|location| location.location_type == LocationType::ACCELERATOR_STREAM)
}
