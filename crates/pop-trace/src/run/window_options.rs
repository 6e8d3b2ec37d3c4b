//! The window that the options ask for.

use std::path::Path;

use crate::exchange::Exchange;
use crate::scan::{Window, measured_window};
use crate::source::{Reading, Source};
use crate::{Error, Options, Result};

pub(super) fn window_of(
    source: &dyn Source,
    path: &Path,
    options: &Options,
    reading: &Reading,
    exchange: &Exchange,
) -> Result<Window> {
    let mut window = Window::ALL;
    if options.measurement_on_only {
        let cause = "the program never switches the measurement on or off";
        window = measured_window(source, reading, exchange)?
            .ok_or_else(|| Error::invalid(path, cause))?;
    }
    if let Some(seconds) = &options.window {
        let start = source.start()?;
        let at = |seconds| start.saturating_add(source.layout().ticks(seconds));
        if seconds.start > 0.0 {
            window.from = window.from.max(at(seconds.start));
        }
        window.to = window.to.min(at(seconds.end));
    }
    match window.from < window.to {
        true => Ok(window),
        false => Err(Error::invalid(path, "the time window is empty")),
    }
}

pub(super) fn describe_window(options: &Options) -> Option<String> {
    let times = options.window.as_ref().map(|window| match window.end {
        f64::INFINITY => format!("{} s to the end", window.start),
        end => format!("{} s to {end} s", window.start),
    });
    match (times, options.measurement_on_only) {
        (Some(times), true) => Some(format!("{times}, measurement on")),
        (None, true) => Some("measurement on".into()),
        (times, false) => times,
    }
}
