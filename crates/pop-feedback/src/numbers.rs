//! Numbers as people read them, for the sentences, tables and figures of all crates.

/// How a [`duration`] is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// Four significant digits, to compare measured times: `0.8711 s`, `12.30 ms`.
    Fine,
    /// Three, for estimates: `871 ms`, `12.3 ms`.
    Coarse,
    /// As [`significant`], for settings and the marks of an axis: `1 us`, `2.5 ms`.
    Trimmed,
}

/// The units of time, each with its length in seconds.
pub const TIME_UNITS: [(f64, &str); 4] = [(1e-9, "ns"), (1e-6, "us"), (1e-3, "ms"), (1.0, "s")];

/// A time with its unit.
///
/// ```
/// use pop_feedback::numbers::{Rounding, duration};
///
/// assert_eq!(duration(0.87114, Rounding::Fine), "0.8711 s");
/// assert_eq!(duration(0.87114, Rounding::Coarse), "871 ms");
/// assert_eq!(duration(2.5e-7, Rounding::Fine), "0.2500 us");
/// assert_eq!(duration(2.5e-7, Rounding::Trimmed), "250 ns");
/// assert_eq!(duration(0.0, Rounding::Coarse), "0 s");
/// ```
pub fn duration(seconds: f64, rounding: Rounding) -> String {
    // The units to choose from, and the least number that each is used for.
    let (units, least) = match rounding {
        Rounding::Fine => (&TIME_UNITS[1..], 0.1),
        Rounding::Coarse => (&TIME_UNITS[..], 1.0),
        Rounding::Trimmed => (&TIME_UNITS[..], 0.99999),
    };
    let fits = |unit: &&(f64, &str)| seconds.abs() >= least * unit.0;
    let &(length, unit) = units.iter().rfind(fits).unwrap_or(&units[0]);
    let value = seconds * (1.0 / length).round();
    match rounding {
        _ if value == 0.0 => "0 s".into(),
        Rounding::Coarse if seconds.abs() < 1e-9 => "0 s".into(),
        Rounding::Coarse if unit == "ns" => format!("{value:.0} ns"),
        Rounding::Coarse => format!("{value:.*} {unit}", decimals(value, 3, 0..=3)),
        Rounding::Fine => format!("{value:.*} {unit}", decimals(value, 4, 0..=4)),
        Rounding::Trimmed => format!("{} {unit}", significant(value)),
    }
}

/// A fraction as a percentage. What rounds to zero has no sign.
///
/// ```
/// use pop_feedback::numbers::percent;
///
/// assert_eq!(percent(0.6149, 1), "61.5%");
/// assert_eq!(percent(-0.0001, 0), "0%");
/// assert_eq!(percent(-0.05, 0), "-5%");
/// ```
pub fn percent(fraction: f64, decimals: usize) -> String {
    let size = format!("{:.decimals$}", fraction.abs() * 100.0);
    let is_negative = fraction < 0.0 && size.contains(|c| !matches!(c, '0' | '.'));
    format!("{}{size}%", if is_negative { "-" } else { "" })
}

/// A count with its thousands apart.
///
/// ```
/// assert_eq!(pop_feedback::numbers::count(1234567), "1,234,567");
/// ```
pub fn count(value: u64) -> String {
    let mut text = value.to_string();
    for place in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(place, ',');
    }
    text
}

/// A count with its noun: "1 message", "12,000 messages".
pub fn counted(number: u64, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", count(number))
}

/// A size in binary units.
///
/// ```
/// assert_eq!(pop_feedback::numbers::bytes(1536), "1.5 KiB");
/// ```
pub fn bytes(value: u64) -> String {
    match value.checked_ilog(1024).unwrap_or(0) {
        0 => format!("{value} B"),
        power => {
            let unit = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power as usize - 1];
            format!("{:.1} {unit}", value as f64 / 1024f64.powi(power as i32))
        }
    }
}

/// An amount of some `unit` with a decimal prefix, as data sheets give bandwidth, energy and power.
///
/// ```
/// use pop_feedback::numbers::decimal;
///
/// assert_eq!([decimal(614.4e9, "B/s"), decimal(0.25, "J")], ["614.4 GB/s", "0.25 J"]);
/// ```
pub fn decimal(value: f64, unit: &str) -> String {
    let prefixes = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let fits = |prefix: &(f64, &str)| value.abs() >= 0.99995 * prefix.0;
    let (size, prefix) = prefixes.into_iter().find(fits).unwrap_or((1.0, ""));
    format!("{} {prefix}{unit}", significant(value / size))
}

/// About four significant digits, without trailing zeros.
///
/// ```
/// assert_eq!([2.5, 1.23456, 3e9].map(pop_feedback::numbers::significant), ["2.5", "1.235", "3e9"]);
/// ```
pub fn significant(value: f64) -> String {
    if value != 0.0 && !(1e-4..1e7).contains(&value.abs()) {
        return format!("{value:.1e}").replace(".0e", "e");
    }
    let text = format!("{value:.*}", decimals(value, 4, 1..=7));
    text.trim_end_matches('0').trim_end_matches('.').into()
}

/// The number of decimals, within `limits`, that shows so many significant `digits` of `value`.
fn decimals(value: f64, digits: u8, limits: std::ops::RangeInclusive<usize>) -> usize {
    let wanted = f64::from(digits - 1) - value.abs().log10().floor();
    (wanted as usize).clamp(*limits.start(), *limits.end())
}
