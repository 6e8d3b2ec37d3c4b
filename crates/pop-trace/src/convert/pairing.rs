//! Which messages, collectives and teams survive a cut whole.
//!
//! The k-th send of a channel pairs with its k-th receive, and likewise for the members of a
//! collective. Keeping one part without the others would shift every later pair.

use compile_once::{Order, vec_of};

use super::{ConvertOptions, Selection};
use crate::Result;
use crate::memory::{check_memory, default_memory};
use crate::source::{Event, EventSink, LocationId, Reading, Source, Ticks};

/// What a part takes, with its place in the sorting and what the writers keep of it.
const PART_BYTES: u64 = 200;
/// With this much memory by default, no time is spent on counting the parts first.
const AMPLE_MEMORY: u64 = 4 << 30;

/// The parts on one channel are counted off against each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Channel {
    /// The sender and the receiver, the communicator and the tag.
    Messages([u32; 2], u32, u32),
    Collectives {
        comm: u32,
    },
    Window {
        window: u32,
    },
    Team {
        team: u32,
    },
}

impl Channel {
    /// That of a message, as the process `own` sees it from its `side`.
    pub fn of_message(side: u64, [own, peer]: [u32; 2], comm: u32, tag: u32) -> Self {
        match side {
            SENDER => Self::Messages([own, peer], comm, tag),
            _ => Self::Messages([peer, own], comm, tag),
        }
    }
}

pub(super) const SENDER: u64 = 0;
pub(super) const RECEIVER: u64 = 1;

/// One side's part in a message, a collective or a team.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub channel: Channel,
    /// [`SENDER`], [`RECEIVER`], or whatever tells members apart.
    pub side: u64,
    /// When it was started or posted, and a number that orders equal times.
    pub order: (Ticks, u64),
    pub is_inside: bool,
}

/// Whether an instance lies wholly inside the cut. A message also needs both its ends.
pub(super) fn is_whole(parts: &[Part], instance: &[usize]) -> bool {
    let is_message = matches!(parts[instance[0]].channel, Channel::Messages(..));
    instance.iter().all(|&part| parts[part].is_inside) && (!is_message || instance.len() == 2)
}

/// Calls `visit` with the indices of the parts of each instance, ordered by side.
pub(super) fn for_each_instance(parts: &[Part], visit: &mut dyn FnMut(&[usize])) {
    let mut indices: Vec<usize> = (0..parts.len()).collect();
    indices.order_by_key(|&i| (parts[i].channel, parts[i].side, parts[i].order));
    let mut ordinals = vec![0; parts.len()];
    for channel in indices.chunk_by_mut(|&a, &b| parts[a].channel == parts[b].channel) {
        for side in channel.chunk_by(|&a, &b| parts[a].side == parts[b].side) {
            for (ordinal, &index) in side.iter().enumerate() {
                ordinals[index] = ordinal;
            }
        }
        channel.order_by_key(|&index| ordinals[index]);
        for instance in channel.chunk_by(|&a, &b| ordinals[a] == ordinals[b]) {
            visit(instance);
        }
    }
}

/// The memory that pairing leaves, or an error that tells what it needs. `is_copy` is for OTF2 to
/// OTF2, which also pairs teams, and pairs nothing unless it cuts.
pub(super) fn memory_left(
    source: &dyn Source,
    selection: &Selection,
    is_copy: bool,
    options: &ConvertOptions,
) -> Result<u64> {
    struct Count(u64, bool);
    impl EventSink for Count {
        fn event(&mut self, _: Ticks, event: Event) {
            self.0 += u64::from(match event {
                Event::Send(_) | Event::Receive(_) => true,
                Event::CollectiveEnd(_) | Event::CompleteCollective { .. } => true,
                Event::TeamBegin(_) => self.1,
                _ => false,
            });
        }
    }
    let memory = options.memory.unwrap_or_else(default_memory);
    if (is_copy && selection.is_whole) || (options.memory.is_none() && memory >= AMPLE_MEMORY) {
        return Ok(memory);
    }
    let locations = selection.locations(source.layout());
    let mut counts = vec_of(locations.map(|id| (LocationId(id), Count(0, is_copy))));
    source.read(
        &mut counts,
        &Reading::new(options.partial, &options.progress),
    )?;
    let parts: u64 = counts.iter().map(|(_, count)| count.0).sum();
    let purpose = format!("pairing {parts} sends, receives and other synchronisations");
    check_memory(parts * PART_BYTES, memory, purpose)?;
    Ok(memory.saturating_sub(parts * PART_BYTES))
}
