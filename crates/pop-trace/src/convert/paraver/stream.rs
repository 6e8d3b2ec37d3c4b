//! An accelerator's stream as states and events. It shows one kernel or one copy at a time.

use cube_io::DeviceActivity;

use super::accelerators::Api;
use super::lines::Line;
use super::vocabulary::Vocabulary;
use crate::convert::recording::{Recorded, Recording, Track};
use crate::source::paraver::codes::{MEMORY_TRANSFER, RUNNING};
use crate::store::Log;

#[derive(Clone, Copy, PartialEq)]
enum Work {
    /// The number of its region, and that of its visit.
    Kernel(usize, u64),
    /// The index of the copy in the track.
    Copy(u32),
    /// A visit of a region that stands for a copy.
    Transfer(u64),
}

struct Stream<'a> {
    track: &'a Track,
    api: &'static Api,
    lines: Log<Line>,
    /// What is shown, with its event type and the line of its state.
    shown: Option<(Work, u64, u32)>,
}

pub(super) fn of(recording: &Recording, vocabulary: &Vocabulary, track: &Track) -> Log<Line> {
    let mut stream = Stream {
        track,
        api: vocabulary.streams[&track.location],
        lines: Log::new(&recording.store),
        shown: None,
    };
    let (mut regions, mut copies, mut now) = (Vec::new(), Vec::new(), 0);
    for (visit, (time, step)) in (0..).zip(track.steps()) {
        let time = recording.nanoseconds(time);
        if time > now {
            let copy = copies.last().copied().map(Work::Copy);
            let work = match regions.last().copied().flatten() {
                kernel @ Some(Work::Kernel(..)) => kernel,
                transfer => copy.or(transfer),
            };
            stream.show(std::mem::replace(&mut now, time), work);
        }
        match step {
            Recorded::Enter(region) => {
                let number = recording.region_number(region);
                regions.push(match vocabulary.activities[number] {
                    DeviceActivity::Kernel => Some(Work::Kernel(number, visit)),
                    DeviceActivity::Copy => Some(Work::Transfer(visit)),
                    _ => None,
                });
            }
            Recorded::Leave(_) => _ = regions.pop(),
            Recorded::BeginCopy(index) => copies.push(index),
            Recorded::EndCopy(index) => copies.retain(|&open| open != index),
            _ => {}
        }
    }
    stream.show(now, None);
    stream.lines.park();
    stream.lines
}

impl Stream<'_> {
    fn push(&mut self, time: u64, kind: u32, id: u32, value: u64) -> u32 {
        self.lines.push(Line::new(time, kind, id, value))
    }

    fn show(&mut self, time: u64, work: Option<Work>) {
        if self.shown.map(|shown| shown.0) == work {
            return;
        }
        if let Some((_, of_type, state)) = self.shown.take() {
            self.lines.get_mut(state).value = time;
            self.push(time, of_type as u32, 0, 0);
        }
        let (Some(work), api) = (work, self.api) else {
            return;
        };
        let copy = match work {
            Work::Copy(index) => Some(self.track.copies[index as usize]),
            _ => None,
        };
        let (state, of_type, value) = match work {
            Work::Kernel(number, _) => (RUNNING, api.kernel.0, Vocabulary::own_value(number)),
            _ => {
                let direction = copy.and_then(|copy| copy.direction);
                (MEMORY_TRANSFER, api.copy.0, api.copy_value(direction).0)
            }
        };
        self.shown = Some((work, of_type, self.push(time, Line::STATE, state, 0)));
        self.push(time, of_type as u32, 0, value);
        if let Some(copy) = copy {
            self.push(time, api.bytes.0 as u32, 0, copy.bytes);
        }
    }
}
