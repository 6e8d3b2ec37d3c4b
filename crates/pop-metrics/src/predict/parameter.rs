//! What a sweep varies, and the values that it takes.

use std::num::NonZeroU32;

use pop_trace::network::{Change, Links, Network, Scenario};
use serde::{Serialize, Serializer};

use crate::error::Result;
use crate::units::{self, is_unlimited, refusal};

/// What a sweep can vary. Of two, the earlier one changes more slowly.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Parameter {
    /// The time that sender and receiver each spend on a message, such as `2us`.
    Latency,
    /// The speed of one transfer, such as `10GB/s`.
    Bandwidth,
    /// The transfers between nodes that can be under way at once.
    Buses,
    /// The links of a node in each direction, or `IN:OUT`.
    Links,
    /// The latency within a node, if it is another.
    NodeLatency,
    /// The bandwidth within a node, if it is another.
    NodeBandwidth,
    /// The transfers within a node that can be under way at once.
    NodeBuses,
    /// The links of a rank within its node.
    NodeLinks,
    /// The size from which a message waits for its receive, such as `32K`.
    EagerLimit,
    /// The factor by which all computation is faster.
    CpuSpeed,
    /// The factor by which a region is faster, with all that it calls.
    Speedup(String),
}

/// The value of a [`Parameter`]. It serialises as a number, as `"inf"` or as `"IN:OUT"`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    /// Without a limit.
    Unlimited,
    /// A latency.
    Seconds(f64),
    /// A bandwidth.
    BytesPerSecond(f64),
    /// A speed.
    Factor(f64),
    /// A size.
    Bytes(u64),
    /// Buses, or the links of each direction.
    Count(NonZeroU32),
    /// Unequal numbers of links, for input and for output.
    InOut(NonZeroU32, NonZeroU32),
}

impl Parameter {
    /// Its key in JSON and CSV, such as `node_latency` or `speedup:solve`.
    pub fn key(&self) -> String {
        let key = match self {
            Self::Latency => "latency",
            Self::Bandwidth => "bandwidth",
            Self::Buses => "buses",
            Self::Links => "links",
            Self::NodeLatency => "node_latency",
            Self::NodeBandwidth => "node_bandwidth",
            Self::NodeBuses => "node_buses",
            Self::NodeLinks => "node_links",
            Self::EagerLimit => "eager_limit",
            Self::CpuSpeed => "cpu_speed",
            Self::Speedup(region) => return format!("speedup:{region}"),
        };
        key.into()
    }

    pub(super) fn is_of_program(&self) -> bool {
        matches!(self, Self::CpuSpeed | Self::Speedup(_))
    }

    pub(super) fn is_within_node(&self) -> bool {
        (Self::NodeLatency..=Self::NodeLinks).contains(self)
    }

    pub(super) fn read(&self, text: &str) -> Result<Amount> {
        let amount = match self {
            Self::Latency | Self::NodeLatency => Amount::Seconds(units::seconds(text)?),
            _ if is_unlimited(text) => Amount::Unlimited,
            Self::Bandwidth | Self::NodeBandwidth => {
                Amount::BytesPerSecond(units::bandwidth(text)?)
            }
            Self::Buses | Self::NodeBuses => count(text)?,
            Self::Links | Self::NodeLinks => links(text)?,
            Self::EagerLimit if text.trim() == "0" => Amount::Bytes(0),
            Self::EagerLimit => (units::bytes(text).map(Amount::Bytes))
                .map_err(|_| refusal("expected a size such as 32K, 0 or inf"))?,
            Self::CpuSpeed | Self::Speedup(_) => factor(text)?,
        };
        let is_finite = amount.number().is_finite();
        Ok(if is_finite { amount } else { Amount::Unlimited })
    }

    pub(super) fn set(&self, scenario: &mut Scenario, amount: Amount, half_duplex: bool) {
        let number = amount.number();
        let (buses, links) = match amount {
            Amount::Count(count) if half_duplex => (Some(count), Links::HalfDuplex(count)),
            Amount::Count(input @ output) => (Some(input), Links::FullDuplex { input, output }),
            Amount::InOut(input, output) => (None, Links::FullDuplex { input, output }),
            _ => (None, Links::Unlimited),
        };
        match (self, &mut scenario.network) {
            (Self::CpuSpeed, _) => scenario.cpu_speed = number,
            (Self::Speedup(region), _) => scenario.changes.push(Change::speedup(&**region, number)),
            (_, Network::Model(model)) => {
                let (between, within) = (&mut model.between_nodes, &mut model.within_node);
                match self {
                    Self::Latency => (between.latency, within.latency) = (number, number),
                    Self::Bandwidth => (between.bandwidth, within.bandwidth) = (number, number),
                    Self::Buses => between.buses = buses,
                    Self::Links => between.links = links,
                    // These come later, and so replace what they have from the others.
                    Self::NodeLatency => within.latency = number,
                    Self::NodeBandwidth => within.bandwidth = number,
                    Self::NodeBuses => within.buses = buses,
                    Self::NodeLinks => within.links = links,
                    Self::EagerLimit => model.eager_limit = number as u64,
                    Self::CpuSpeed | Self::Speedup(_) => {}
                }
            }
            _ => {}
        }
    }
}

impl Amount {
    fn number(self) -> f64 {
        match self {
            Self::Unlimited => f64::INFINITY,
            Self::Seconds(it) | Self::BytesPerSecond(it) | Self::Factor(it) => it,
            Self::Bytes(bytes) => bytes as f64,
            Self::Count(count) | Self::InOut(count, _) => count.get().into(),
        }
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Unlimited => "inf".serialize(serializer),
            Self::Bytes(bytes) => bytes.serialize(serializer),
            Self::Count(count) => count.serialize(serializer),
            Self::InOut(input, output) => format!("{input}:{output}").serialize(serializer),
            _ => self.number().serialize(serializer),
        }
    }
}

fn factor(text: &str) -> Result<Amount> {
    match text.trim().trim_end_matches(['x', 'X']).parse::<f64>() {
        Ok(factor) if factor > 0.0 => Ok(Amount::Factor(factor)),
        _ => Err(refusal(
            "expected a factor above 0: 2 is twice as fast, inf takes no time",
        )),
    }
}

/// As in Dimemas, 0 is unlimited.
fn count(text: &str) -> Result<Amount> {
    match text.trim().parse() {
        Ok(count) => Ok(NonZeroU32::new(count).map_or(Amount::Unlimited, Amount::Count)),
        _ if is_unlimited(text) => Ok(Amount::Unlimited),
        _ => Err(refusal("expected a whole number, or inf")),
    }
}

fn links(text: &str) -> Result<Amount> {
    let (input, output) = text.split_once(':').unwrap_or((text, text));
    match (count(input)?, count(output)?) {
        (input, output) if input == output => Ok(input),
        (Amount::Count(input), Amount::Count(output)) => Ok(Amount::InOut(input, output)),
        _ => Err(refusal(
            "both directions need links; in half duplex they share them",
        )),
    }
}
