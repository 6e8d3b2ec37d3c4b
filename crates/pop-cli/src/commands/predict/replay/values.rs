//! The quantities of a replay, as they are typed and shown.

use std::num::NonZeroU32;

use pop_metrics::predict::network::{Collective, CollectiveCost, Phase, Placement, Size, Steps};
use serde_json::{Value, json};

use crate::arguments::parse_size;
use crate::quantities::{check_units, split_unit};

/// A value for reading, and as data.
pub(super) type Shown = (String, Value);

#[derive(Clone)]
pub(super) struct Speedup {
    pub region: String,
    pub factors: Vec<f64>,
}

/// Links for input and for output, unless they are unlimited.
#[derive(Clone, Copy)]
pub(super) struct LinkCount(pub Option<[NonZeroU32; 2]>);

/// Buses, unless they are unlimited.
#[derive(Clone, Copy)]
pub(super) struct BusCount(pub Option<NonZeroU32>);

fn is_unlimited(text: &str) -> bool {
    ["inf", "infinite", "unlimited"].contains(&text.trim().to_ascii_lowercase().as_str())
}

fn unlimited() -> Shown {
    ("unlimited".into(), json!("inf"))
}

pub(super) fn parse_factor(text: &str) -> Result<f64, String> {
    let factor = text.trim().trim_end_matches(['x', 'X']).parse::<f64>().ok();
    (factor.filter(|&factor| factor > 0.0))
        .ok_or_else(|| "expected a factor above 0: 2 is twice as fast, inf takes no time".into())
}

pub(super) fn show_factor(factor: f64) -> Shown {
    match factor.is_finite() {
        true => (format!("{factor}x"), json!(factor)),
        false => unlimited(),
    }
}

pub(super) fn parse_speedup(text: &str) -> Result<Speedup, String> {
    // C++ names hold `=` and `,` themselves.
    let (region, factors) = (text.rsplit_once('=').filter(|parts| !parts.0.is_empty()))
        .ok_or("expected REGION=FACTOR, such as solve=2 or solve=1.5,2,4")?;
    check_units(&Vec::from_iter(factors.split(',')))?;
    Ok(Speedup {
        region: region.into(),
        factors: (factors.split(',').map(parse_factor)).collect::<Result<_, _>>()?,
    })
}

/// Bytes per second. Prefixes are decimal unless they end in `i`, and a small `b` is a bit.
pub(super) fn parse_bandwidth(text: &str) -> Result<f64, String> {
    let bad = || "expected a bandwidth such as 10GB/s, 512MiB/s, 100Gbit/s or inf".to_owned();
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
                return Err("write GB/s for bytes, or Gbit/s for bits".into());
            }
            (prefix, if is_small { 0.125 } else { 1.0 })
        }
        _ => (unit, 1.0),
    };
    let (prefix, base) = (prefix.strip_suffix('i')).map_or((prefix, 1e3_f64), |it| (it, 1024.0));
    let mut prefixes = ["", "k", "m", "g", "t"].into_iter();
    let power = (prefixes.position(|it| it == prefix)).ok_or_else(bad)?;
    let number = number.trim().parse::<f64>().ok().filter(|&it| it > 0.0);
    Ok(number.ok_or_else(bad)? * bytes * base.powi(power as i32))
}

/// A number in the largest unit, each a thousand times the last, that keeps it from 1 on.
fn in_units(value: f64, units: &[&str]) -> String {
    let power = (((value * 1.000_001).log10() / 3.0) as usize).min(units.len() - 1);
    let number = format!("{:.3}", value / 1e3_f64.powi(power as i32));
    let number = number.trim_end_matches('0').trim_end_matches('.');
    format!("{number} {}", units[power])
}

pub(super) fn show_bandwidth(bandwidth: f64) -> Shown {
    let units = ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"];
    match bandwidth.is_finite() {
        true => (in_units(bandwidth, &units), json!(bandwidth)),
        false => unlimited(),
    }
}

pub(super) fn show_latency(seconds: f64) -> Shown {
    let text = match seconds {
        0.0 => "0 s".into(),
        _ => in_units(seconds * 1e9, &["ns", "us", "ms", "s"]),
    };
    (text, json!(seconds))
}

pub(super) fn parse_eager_limit(text: &str) -> Result<u64, String> {
    match text.trim() {
        "0" => Ok(0),
        text if is_unlimited(text) => Ok(u64::MAX),
        text => parse_size(text).map_err(|_| "expected a size such as 32K, 0 or inf".into()),
    }
}

pub(super) fn show_eager_limit(bytes: u64) -> Shown {
    match bytes {
        u64::MAX => unlimited(),
        _ => (pop_report::bytes(bytes), json!(bytes)),
    }
}

pub(super) fn parse_buses(text: &str) -> Result<BusCount, String> {
    match text.trim().parse() {
        Ok(count) => Ok(BusCount(NonZeroU32::new(count))),
        _ if is_unlimited(text) => Ok(BusCount(None)),
        _ => Err("expected a whole number, or inf".into()),
    }
}

pub(super) fn show_buses(BusCount(count): BusCount) -> Shown {
    count.map_or_else(unlimited, |count| (count.to_string(), json!(count)))
}

pub(super) fn parse_links(text: &str) -> Result<LinkCount, String> {
    let (input, output) = text.split_once(':').unwrap_or((text, text));
    match (parse_buses(input)?.0, parse_buses(output)?.0) {
        (Some(input), Some(output)) => Ok(LinkCount(Some([input, output]))),
        (None, None) => Ok(LinkCount(None)),
        _ => Err("both directions need links; --half-duplex lets them share".into()),
    }
}

pub(super) fn show_links(LinkCount(links): LinkCount) -> Shown {
    match links {
        Some([input, output]) if input != output => {
            let text = format!("{input}:{output}");
            (text.clone(), json!(text))
        }
        _ => show_buses(BusCount(links.map(|links| links[0]))),
    }
}

pub(super) fn parse_placement(text: &str) -> Result<Placement, String> {
    let text = text.trim().to_ascii_lowercase();
    let placement = match text.split_once(':') {
        None if text == "traced" => Some(Placement::Traced),
        None => text.parse().ok().map(Placement::PerNode),
        Some(("interleave", nodes)) => nodes.parse().ok().map(Placement::Interleaved),
        Some(("list", nodes)) => {
            let nodes = nodes.split(',').map(|node| node.trim().parse().ok());
            nodes.collect::<Option<_>>().map(Placement::List)
        }
        _ => None,
    };
    let expected = "expected traced, the ranks per node, interleave:NODES or list:0,0,1,1";
    placement.ok_or_else(|| expected.into())
}

/// `NAME=STEPS:SIZE`, and after a `+` the same for the fan-out.
pub(super) fn parse_collective(text: &str) -> Result<(Collective, CollectiveCost), String> {
    use Collective::*;
    let text = text.to_ascii_lowercase();
    let (name, phases) = (text.split_once('='))
        .ok_or("expected NAME=STEPS:SIZE[+STEPS:SIZE], such as allreduce=log:max+log:max")?;
    let collectives = [
        ("barrier", Barrier),
        ("bcast", Bcast),
        ("gather", Gather),
        ("scatter", Scatter),
        ("allgather", Allgather),
        ("alltoall", Alltoall),
        ("alltoallv", Alltoallv),
        ("reduce", Reduce),
        ("allreduce", Allreduce),
        ("reduce_scatter", ReduceScatter),
        ("scan", Scan),
    ];
    let collective = choose(name.trim_start_matches("mpi_"), &collectives)?;
    let (fan_in, fan_out) = phases.split_once('+').unwrap_or((phases, "none"));
    let cost = CollectiveCost::new(parse_phase(fan_in)?, parse_phase(fan_out)?);
    Ok((collective, cost))
}

fn parse_phase(text: &str) -> Result<Phase, String> {
    let (steps, size) = text.split_once(':').unwrap_or((text, "max"));
    let all_steps = [
        ("none", Steps::None),
        ("const", Steps::Constant),
        ("lin", Steps::Linear),
        ("log", Steps::Logarithmic),
    ];
    let sizes = [
        ("own", Size::Own),
        ("min", Size::Min),
        ("max", Size::Max),
        ("mean", Size::Mean),
        ("2max", Size::TwiceMax),
        ("sum", Size::Sum),
    ];
    Ok(Phase::new(
        choose(steps, &all_steps)?,
        choose(size, &sizes)?,
    ))
}

fn choose<T: Copy>(given: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let found = choices.iter().find(|choice| choice.0 == given.trim());
    found.map(|choice| choice.1).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        format!("`{given}` is none of {}", names.join(", "))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bandwidths_take_bytes_and_bits() {
        assert_eq!(parse_bandwidth("10GB/s"), Ok(1e10));
        assert_eq!(parse_bandwidth("2 MiB/s"), Ok(2_097_152.0));
        assert_eq!(parse_bandwidth("100Gbit/s"), Ok(12.5e9));
        assert_eq!(parse_bandwidth("8Gbps"), Ok(1e9));
        assert_eq!(parse_bandwidth("8GBIT/S"), Ok(1e9));
        assert_eq!(parse_bandwidth("2MIB/S"), Ok(2_097_152.0));
        assert_eq!(parse_bandwidth("1e9"), Ok(1e9));
        assert_eq!(parse_bandwidth("inf"), Ok(f64::INFINITY));
        for bad in [
            "", "GB/s", "-1GB/s", "0GB/s", "10gb/s", "512mib/s", "100GBPS", "3us", "nan",
        ] {
            assert!(parse_bandwidth(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn quantities_are_shown_as_they_are_typed() {
        assert_eq!(show_bandwidth(12.5e9).0, "12.5 GB/s");
        assert_eq!(show_bandwidth(1e8).0, "100 MB/s");
        assert_eq!(show_latency(1e-6).0, "1 us");
        assert_eq!(show_latency(5e-10).0, "0.5 ns");
    }
}
