//! Numbers and names inside sentences.

pub(crate) mod names;
mod symbols;

use std::borrow::Cow;

use cube_io::{CnodeId, Definitions, Region, RegionClass};

pub use symbols::{abridged, demangled};

use names::{bare_name, quote};
use symbols::described;

/// A time with three significant digits and its unit.
pub(crate) fn time(seconds: f64) -> String {
    let (scaled, unit) = match seconds.abs() {
        ..1e-9 => return "0 s".into(),
        ..1e-3 => (seconds * 1e6, "us"),
        ..1.0 => (seconds * 1e3, "ms"),
        _ => (seconds, "s"),
    };
    let decimals = (2.0 - scaled.abs().log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{scaled:.decimals$} {unit}")
}

pub(crate) fn percent(fraction: f64) -> String {
    let decimals = usize::from(fraction.abs() < 0.0995);
    format!("{:.decimals$}%", fraction * 100.0)
}

/// A rounded count with its noun: "1 message", "12,000 messages".
pub(crate) fn counted(count: f64, noun: &str) -> String {
    let mut digits = format!("{count:.0}");
    let plural = if digits == "1" { "" } else { "s" };
    for place in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(place, ',');
    }
    format!("{digits} {noun}{plural}")
}

/// "a", "a and b", "a, b and c".
pub(crate) fn list(items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

/// The short name of a call path's region, between backticks.
pub(crate) fn name_of(definitions: &Definitions, id: CnodeId) -> String {
    quote(bare_name(&demangled(&definitions.region_of(id).name)))
}

/// The same, but a construct keeps the line that tells it from its like.
pub(crate) fn name_with_line(definitions: &Definitions, id: CnodeId) -> String {
    match distinct_name(definitions.region_of(id)) {
        name if name.contains(" @") => quote(&name),
        _ => name_of(definitions, id),
    }
}

/// A region's name. A construct's ends in its file and line, also where the producer's does not.
pub(crate) fn distinct_name(region: &Region) -> Cow<'_, str> {
    match source(region) {
        (file, line @ Some(_)) if region.name.starts_with("!$") && !region.name.contains('@') => {
            let position = position(file, line).unwrap_or_default();
            format!("{} @{position}", region.name).into()
        }
        // The folders are those of the machine that built the program.
        _ => match region
            .name
            .split_once(" @/")
            .zip(region.name.rsplit_once('/'))
        {
            Some(((kind, _), (_, position))) => format!("{kind} @{position}").into(),
            None => described(&region.name).into(),
        },
    }
}

/// Whether a region is a state of a Paraver trace that only says that nothing happens. It names
/// no part of the program.
pub(crate) fn is_idle_state(region: &Region) -> bool {
    matches!(region.name.as_str(), "Idle" | "Not created" | "Ended")
        && region.class() == RegionClass::NotRunning
}

/// A region's file and first line. Producers write the paradigm, or "unknown", where they know none.
pub(crate) fn source(region: &Region) -> (Option<&str>, Option<u32>) {
    let line = region.begin_line.filter(|&line| line > 0);
    let is_file = !region.file.is_empty() && (line.is_some() || region.file.contains('.'));
    (is_file.then_some(&region.file), line.filter(|_| is_file))
}

/// A file's name without its folders, and the line.
pub(crate) fn position(file: Option<&str>, line: Option<u32>) -> Option<String> {
    let name = file?.rsplit(['/', '\\']).next()?;
    Some(line.map_or_else(|| name.into(), |line| format!("{name}:{line}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_the_digits_that_matter() {
        assert_eq!(
            [172.4, 1.234, 0.0876].map(time),
            ["172 s", "1.23 s", "87.6 ms"]
        );
        assert_eq!([2.5e-5, 0.0].map(time), ["25.0 us", "0 s"]);
        assert_eq!(
            [1.2, 999.0, 12e3].map(|count| counted(count, "call")),
            ["1 call", "999 calls", "12,000 calls"]
        );
        assert_eq!([0.0234, 0.456].map(percent), ["2.3%", "46%"]);
    }
}
