//! Numbers and names inside sentences.

#[cfg(feature = "profile")]
mod label;
pub(crate) mod names;
#[cfg(feature = "profile")]
mod symbols;

#[cfg(feature = "profile")]
pub(crate) use label::{distinct_name, is_idle_state, name_of, name_with_line, position, source};
#[cfg(feature = "profile")]
pub use {label::RegionLabel, symbols::abridged, symbols::demangled};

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
