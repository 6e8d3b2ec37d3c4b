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

pub(crate) use pop_feedback::numbers::bytes;
use pop_feedback::numbers::{self, Rounding};

/// The name of a file without its folders.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/')
        .find(|step| !step.is_empty())
        .unwrap_or(path)
}

/// A time with three significant digits and its unit.
pub(crate) fn time(seconds: f64) -> String {
    numbers::duration(seconds, Rounding::Coarse)
}

pub(crate) fn percent(fraction: f64) -> String {
    numbers::percent(fraction, usize::from(fraction.abs() < 0.0995))
}

/// A rounded count with its noun: "1 message", "12,000 messages".
pub(crate) fn counted(count: f64, noun: &str) -> String {
    numbers::counted(count.round_ties_even() as u64, noun)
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
