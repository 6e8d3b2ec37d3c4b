//! Quantities as people type them. Units may be in any letter case.
//!
//! ```
//! use pop_metrics::units;
//!
//! assert_eq!(units::seconds("250ms")?, 0.25);
//! assert_eq!(units::window("..2min")?, 0.0..120.0);
//! assert_eq!(units::bytes("1.5 GiB")?, 3 << 29);
//! assert_eq!(units::bandwidth("100Gbit/s")?, 12.5e9);
//! assert_eq!(units::share("5%")?, units::share("0.05")?);
//! assert!(units::share("5").is_err());
//! # Ok::<(), pop_metrics::Error>(())
//! ```
//!
//! Each function fails with [`ErrorKind::BadQuery`], and says what it expected.

use std::ops::{Range, RangeInclusive};

use crate::error::{Error, ErrorKind, Result};

pub(crate) fn refusal(cause: impl Into<String>) -> Error {
    ErrorKind::BadQuery.because(cause.into())
}

/// The number and the unit of `5us`. `inf` has no unit.
fn split_unit(text: &str) -> (&str, &str) {
    let text = text.trim();
    let number = text.trim_end_matches(|c: char| c.is_alphabetic() || c == '/');
    match number.is_empty() {
        true => (text, ""),
        false => (number.trim(), &text[number.len()..]),
    }
}

/// A duration in `ns`, `us`, `ms`, `s`, `min` or `h`. A bare number is seconds.
pub fn seconds(text: &str) -> Result<f64> {
    let (text, (number, unit)) = (text.trim(), split_unit(text));
    let (seconds, parts) = match unit.to_lowercase().as_str() {
        "ns" => (1.0, 1e9),
        "us" | "µs" | "μs" => (1.0, 1e6),
        "ms" => (1.0, 1e3),
        "" | "s" => (1.0, 1.0),
        "min" => (60.0, 1.0),
        "h" => (3600.0, 1.0),
        _ => {
            let cause = format!("`{text}` has none of the units ns, us, ms, s, min and h");
            return Err(refusal(cause));
        }
    };
    match number.parse::<f64>() {
        Ok(number @ 0.0..f64::INFINITY) => Ok(number * seconds / parts),
        _ => Err(refusal(format!("`{text}` is not a time"))),
    }
}

/// `FROM..TO` in [`seconds`]. Either end may be left out.
pub fn window(text: &str) -> Result<Range<f64>> {
    let (from, to) = (text.split_once(".."))
        .ok_or_else(|| refusal("expected FROM..TO, such as 2..10 or 500ms.."))?;
    // `1..2min` is more likely meant to start at 1 min than at 1 s, unlike `30..2min` or `2..7000ms`.
    if let ((start, ""), (end, unit)) = (split_unit(from), split_unit(to))
        && let (Ok(first), Ok(last)) = (start.parse::<f64>(), end.parse::<f64>())
        && (0.0 < first && first < last)
        && !(first..=last).contains(&seconds(to)?)
    {
        return Err(refusal(format!(
            "only the end has a unit; write {start}{unit}..{end}{unit}, or {start}s for seconds"
        )));
    }
    let bound = |text: &str, open| match text.trim() {
        "" => Ok(open),
        text => seconds(text),
    };
    let window = bound(from, 0.0)?..bound(to, f64::INFINITY)?;
    match window.is_empty() {
        true => Err(refusal("the window must end after it starts")),
        false => Ok(window),
    }
}

/// A size above 0. As in batch systems, `K`, `M`, `G` and `T` are powers of 1024.
pub fn bytes(text: &str) -> Result<u64> {
    let (number, unit) = split_unit(text);
    let power = match unit.to_ascii_lowercase().as_str() {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 1,
        "m" | "mb" | "mib" => 2,
        "g" | "gb" | "gib" => 3,
        "t" | "tb" | "tib" => 4,
        _ => return Err(refusal("expected a size such as 512M or 4G")),
    };
    match number.parse::<f64>().map(|it| it * 1024f64.powi(power)) {
        Ok(bytes) if (1.0..u64::MAX as f64).contains(&bytes) => Ok(bytes as u64),
        _ => Err(refusal("expected a positive size such as 512M or 4G")),
    }
}

/// The [`bytes`] to work in. Less than 1 MiB is refused, as batch systems take `4096` for megabytes.
pub fn memory(text: &str) -> Result<u64> {
    match bytes(text)? {
        bytes if bytes < 1 << 20 => Err(refusal(format!(
            "{bytes} bytes are too little to work in; give 1M or more, with a unit such as 4096M or 4G"
        ))),
        bytes => Ok(bytes),
    }
}

pub(crate) fn is_unlimited(text: &str) -> bool {
    ["inf", "infinite", "unlimited"].contains(&text.trim().to_ascii_lowercase().as_str())
}

/// Bytes per second. Prefixes are decimal unless they end in `i`, and a small `b` is a bit.
///
/// `inf` is infinite, and as in Dimemas so is `0`.
pub fn bandwidth(text: &str) -> Result<f64> {
    let bad = || refusal("expected a bandwidth such as 10GB/s, 512MiB/s, 100Gbit/s or inf");
    if is_unlimited(text) || text.trim() == "0" {
        return Ok(f64::INFINITY);
    }
    let (number, given) = split_unit(text);
    let lower = given.to_ascii_lowercase();
    let unit = (lower.strip_suffix("/s").or(lower.strip_suffix("ps"))).unwrap_or(&lower);
    let (prefix, bytes) = match (unit.strip_suffix("bit"), unit.strip_suffix('b')) {
        (Some(prefix), _) => (prefix, 0.125),
        (_, Some(prefix)) => {
            // Typed in one case throughout, `gb/s` and `GBPS` may be bits as well as bytes.
            let is_small = given[prefix.len()..].starts_with('b');
            let is_unclear = match is_small {
                true => given.starts_with(prefix) && !["", "k"].contains(&prefix),
                false => given.ends_with("PS"),
            };
            if is_unclear {
                return Err(refusal("write GB/s for bytes, or Gbit/s for bits"));
            }
            (prefix, if is_small { 0.125 } else { 1.0 })
        }
        _ => (unit, 1.0),
    };
    let (prefix, base) = (prefix.strip_suffix('i')).map_or((prefix, 1e3_f64), |it| (it, 1024.0));
    let mut prefixes = ["", "k", "m", "g", "t"].into_iter();
    let power = (prefixes.position(|it| it == prefix)).ok_or_else(bad)?;
    let number = number.parse::<f64>().ok().filter(|&it| it > 0.0);
    Ok(number.ok_or_else(bad)? * bytes * base.powi(power as i32))
}

/// Any finite number, of which one that ends in `%` counts in hundredths.
pub(crate) fn fraction(text: &str) -> Option<f64> {
    let (number, divisor) = (text.trim().strip_suffix('%')).map_or((text, 1.0), |it| (it, 100.0));
    let number = number.trim().parse::<f64>().ok()?;
    number.is_finite().then_some(number / divisor)
}

/// A share from 0 to 1, written `0.05` or `5%`. A bare 1 or more is refused, as it may mean percent.
pub fn share(text: &str) -> Result<f64> {
    let hint = match fraction(text) {
        Some(share @ 1.0..=100.0) if !text.contains('%') => {
            format!("; for {share} percent write {share}%")
        }
        Some(share @ 0.0..=1.0) => return Ok(share),
        _ => ", from 0% to 100%: such as 0.05 or 5%".into(),
    };
    let rule = "a share is a fraction below 1 or ends in %";
    Err(refusal(format!("{rule}{hint}")))
}

/// One rank, or a range such as `0-3`.
pub fn ranks(text: &str) -> Result<RangeInclusive<u32>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err(refusal("expected ranks such as 0-3,8")),
    }
}

/// Values between commas, each read by `value`.
///
/// It refuses `1,5us`, which may mean 1.5 us, or 1 us and 5 us, but hardly 1 s and 5 us. Zero and
/// infinity are the same in every unit.
pub fn list<T>(text: &str, value: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
    let values = text.split(',').map(value).collect::<Result<_>>()?;
    let parts = || text.split(',').map(split_unit);
    let needs_unit =
        |(number, unit): &(&str, &str)| unit.is_empty() && number.parse().is_ok_and(f64::is_normal);
    let with_unit = parts().find(|(_, unit)| !unit.is_empty());
    match parts().find(needs_unit).zip(with_unit) {
        Some(((bare, _), (_, unit))) => Err(refusal(format!(
            "only some values have a unit; give each its own, such as {bare}{unit}, and write decimals with a point"
        ))),
        None => Ok(values),
    }
}
