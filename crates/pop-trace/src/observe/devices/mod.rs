//! What accelerators do: the time in kernels and copies, with overlapping streams counted once.
//!
//! ```text
//! stream 1   |## kernel ##|      |= copy =|
//! stream 2         |## kernel ##|= copy =|
//! device     |##################|=========|....     kernel time, copy time, idle
//! ```

mod booking;
mod intervals;

use std::ops::Range;

use cube_io::{DeviceActivity, LocationKind};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub(crate) use self::booking::conclude;
use crate::observe::ByNode;
use crate::scan::{NodeId, Observer, Transition};
use crate::source::{Direction, Event, Layout, LocationId, Ticks};

pub(crate) fn has_devices(layout: &Layout) -> bool {
    (layout.system.locations.iter()).any(|location| location.kind == LocationKind::Accelerator)
}

/// Only an accelerator's stream has an observer.
pub(crate) type Stream<'a> = Option<Box<StreamObserver<'a>>>;

pub(crate) fn observer(layout: &Layout, location: LocationId) -> Stream<'_> {
    if layout.system[location].kind != LocationKind::Accelerator {
        return None;
    }
    Some(Box::new(StreamObserver {
        layout,
        location,
        activities: ByNode::default(),
        heading: None,
        kernels: Vec::new(),
        copies: Vec::new(),
        open: FxHashMap::default(),
        copy_region: None,
    }))
}

#[derive(Serialize, Deserialize)]
struct Copy {
    time: Range<Ticks>,
    direction: Option<Direction>,
    bytes: Option<u64>,
}

/// Collects the kernels and copies of one stream.
pub(crate) struct StreamObserver<'a> {
    layout: &'a Layout,
    location: LocationId,
    activities: ByNode<DeviceActivity>,
    /// The call path `KERNELS`.
    heading: Option<NodeId>,
    kernels: Vec<Range<Ticks>>,
    copies: Vec<Copy>,
    /// Copies that have begun, by their id, and whether they began inside the window.
    open: FxHashMap<u64, (Copy, bool)>,
    /// The start of the open region that stands for a copy, and whether events describe it better.
    copy_region: Option<(Ticks, bool)>,
}

impl Observer for StreamObserver<'_> {
    fn observe(&mut self, step: &Transition) {
        self.activities.update(step, |_, region| {
            region.map_or(DeviceActivity::Idle, |id| {
                self.layout.region(id).device_activity()
            })
        });
        self.heading.get_or_insert(step.during);
        let [during, after] = [step.during, step.after].map(|node| self.activities.get(node));
        if during == DeviceActivity::Kernel && step.from < step.to {
            match self.kernels.last_mut() {
                Some(last) if last.end == step.from => last.end = step.to,
                _ => self.kernels.push(step.from..step.to),
            }
        }
        match step.event {
            Event::CopyBegin {
                id,
                direction,
                bytes,
            } => {
                let copy = Copy {
                    time: step.to..step.to,
                    direction,
                    bytes: Some(bytes),
                };
                self.open.insert(id, (copy, step.is_in_window));
                self.copy_region.iter_mut().for_each(|it| it.1 = true);
            }
            Event::CopyEnd { id } => {
                if let Some((mut copy, began_inside)) = self.open.remove(&id) {
                    copy.time.end = step.to;
                    if began_inside || !copy.time.is_empty() {
                        self.copies.push(copy);
                    }
                }
            }
            _ if after == DeviceActivity::Copy => {
                _ = self.copy_region.get_or_insert((step.to, false))
            }
            _ => {
                if let Some((begin, false)) = self.copy_region.take()
                    && begin < step.to
                {
                    self.copies.push(Copy {
                        time: begin..step.to,
                        direction: None,
                        bytes: None,
                    });
                }
            }
        }
    }
}
