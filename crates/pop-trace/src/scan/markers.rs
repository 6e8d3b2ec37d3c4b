//! The stretch of a trace between the program's switching the measurement on and off.

use super::Window;
use crate::Result;
use crate::source::{Event, EventSink, LocationId, Reading, Source, Ticks};

#[derive(Debug, Default)]
struct Markers {
    is_off: bool,
    first_on: Option<Ticks>,
    last_off: Option<Ticks>,
}

impl EventSink for Markers {
    fn event(&mut self, time: Ticks, event: Event) {
        match event {
            Event::Measurement(false) if !self.is_off => {
                (self.is_off, self.last_off) = (true, Some(time));
            }
            Event::Measurement(true) if self.is_off => {
                (self.is_off, self.last_off) = (false, None);
                self.first_on.get_or_insert(time);
            }
            _ => {}
        }
    }
}

/// From the earliest switching back on to the latest final switching off, if there is either.
pub(crate) fn measured_window(source: &impl Source, reading: &Reading) -> Result<Option<Window>> {
    let locations = 0..source.layout().system.locations.len() as u32;
    let mut sinks: Vec<_> = (locations.map(|id| (LocationId(id), Markers::default()))).collect();
    source.read(&mut sinks, reading)?;
    for (location, sink) in &mut sinks {
        if let Some(mut correct) = source.correction(*location) {
            (sink.first_on, sink.last_off) = (
                sink.first_on.map(&mut correct),
                sink.last_off.map(&mut correct),
            );
        }
    }
    let from = sinks.iter().filter_map(|(_, sink)| sink.first_on).min();
    let to = sinks.iter().filter_map(|(_, sink)| sink.last_off).max();
    Ok(from.or(to).map(|_| Window {
        from: from.unwrap_or(Window::ALL.from),
        to: to.unwrap_or(Window::ALL.to),
    }))
}
