//! An accelerator's stream as events: a kernel is state 1, and a copy is a memory transfer.

use prv_lite::{Item, ThreadSink};

use super::Paraver;
use super::buffer::Buffer;
use super::codes::{IDLE, MEMORY_TRANSFER, RUNNING};
use super::regions::{Key, Named, Regions};
use super::stretch::events;
use super::types::Meaning;
use crate::source::{Direction, Event, RegionId, Ticks};

/// A stream makes one copy at a time.
const COPY: u64 = 0;

pub(super) struct Stream<'a> {
    source: &'a Paraver,
    pub events: Buffer,
    regions: Regions<'a>,
    state: u32,
    state_end: Ticks,
    /// With whether it is a copy of known size.
    open: Option<(RegionId, bool)>,
}

/// What the events of an instant say about the work that begins.
#[derive(Default)]
struct Work {
    kernel: Option<Named>,
    command: Option<Named>,
    bytes: Option<u64>,
}

/// Which way a copy goes, as far as its name tells.
fn direction(name: &str) -> Option<Direction> {
    const WORDS: [(&[&str], Direction); 3] = [
        (
            &["dtod", "devicetodevice", "copybuffer"],
            Direction::BetweenDevices,
        ),
        (
            &["htod", "todevice", "tosymbol", "writebuffer"],
            Direction::ToDevice,
        ),
        (
            &["dtoh", "tohost", "fromsymbol", "readbuffer"],
            Direction::ToHost,
        ),
    ];
    let name = name.to_lowercase().replace([' ', '_', '-'], "");
    let found = (WORDS.iter()).find(|(words, _)| words.iter().any(|word| name.contains(word)));
    found.map(|&(_, direction)| direction)
}

impl<'a> Stream<'a> {
    pub fn new(source: &'a Paraver) -> Self {
        Self {
            source,
            events: Buffer::default(),
            regions: source.regions(),
            state: IDLE,
            state_end: 0,
            open: None,
        }
    }

    fn close(&mut self, latest: Ticks) {
        if let Some((region, is_sized)) = self.open.take() {
            let time = self.state_end.min(latest);
            if is_sized {
                self.events.add(time, Event::CopyEnd { id: COPY });
            }
            self.events.add(time, Event::Leave(region));
        }
    }

    pub fn finish(&mut self) {
        self.close(self.source.end);
    }

    fn work(&self, items: &[Item<'_>]) -> Work {
        let mut work = Work::default();
        for (of_type, value) in events(items).filter(|event| event.1 > 0) {
            let named = Some(Named::without_line(of_type, value));
            match self.source.types.get(of_type) {
                Some(Meaning::Kernel(_)) => work.kernel = named,
                // Earlier releases name a stream's copy as they name the host's call.
                Some(Meaning::Command(_) | Meaning::Call(_)) => work.command = named,
                Some(Meaning::Bytes) => work.bytes = Some(value),
                _ => {}
            }
        }
        work
    }

    fn begin(&mut self, time: Ticks, work: Work) {
        let command = work.command.unwrap_or_default();
        let direction = self.regions.label(command).and_then(direction);
        let (key, bytes) = match self.state {
            RUNNING => (Key::Kernel(work.kernel.unwrap_or_default()), None),
            // OpenCL's asynchronous copies have the state of scheduling.
            state if state == MEMORY_TRANSFER || direction.is_some() => {
                (Key::Copy(command), work.bytes)
            }
            _ => return,
        };
        let region = self.regions.get(key).id;
        self.events.add(time, Event::Enter(region));
        if let Some(bytes) = bytes {
            let begin = Event::CopyBegin {
                id: COPY,
                direction,
                bytes,
            };
            self.events.add(time, begin);
        }
        self.open = Some((region, bytes.is_some()));
    }
}

impl ThreadSink for Stream<'_> {
    fn instant(&mut self, time: Ticks, items: &[Item<'_>]) {
        let state = items.iter().rev().find_map(|item| match item {
            Item::State(state) if state.end > time => Some((state.state, state.end)),
            _ => None,
        });
        let work = self.work(items);
        // Kernels or copies that touch can share one state.
        let is_next = time < self.state_end && work.kernel.or(work.command).is_some();
        let state = state.or(is_next.then_some((self.state, self.state_end)));
        if let Some(state) = state.filter(|_| time < self.source.end) {
            self.close(time);
            (self.state, self.state_end) = state;
            self.begin(time, work);
        }
    }
}
