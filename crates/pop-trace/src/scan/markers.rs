//! The stretch of a trace between the program's switching the measurement on and off.

use compile_once::vec_of;

use super::Window;
use crate::Result;
use crate::exchange::Exchange;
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
pub(crate) fn measured_window(
    source: &dyn Source,
    reading: &Reading,
    exchange: &Exchange,
) -> Result<Option<Window>> {
    let locations = exchange
        .own_processes()
        .flat_map(|id| source.layout().processes[id as usize].locations.clone());
    let mut sinks = vec_of(locations.map(|id| (LocationId(id), Markers::default())));
    exchange.agree(source.read(&mut sinks, reading))?;
    let times = |(location, sink): (_, Markers)| {
        let mut correction = source.correction(location);
        [sink.first_on, sink.last_off].map(|time| time.map(|it| correction.apply(it)))
    };
    let widest = |a: [Option<Ticks>; 2], b: [Option<Ticks>; 2]| {
        [a[0].into_iter().chain(b[0]).min(), a[1].max(b[1])]
    };
    let own = sinks.into_iter().map(times).fold([None; 2], widest);
    let [from, to] = exchange.share(own)?.into_iter().fold(own, widest);
    Ok(from.or(to).map(|_| Window {
        from: from.unwrap_or(Window::ALL.from),
        to: to.unwrap_or(Window::ALL.to),
    }))
}
