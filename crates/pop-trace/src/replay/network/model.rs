//! The parameters of the model machine.

use std::num::NonZeroU32;

use compile_once::{SortedMap, vec_of};

use super::CollectiveCosts;
use crate::scan::records::Send;

/// Nodes without a topology. By default each rank has its own, and nothing takes time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelNetwork {
    /// For ranks on different nodes. The buses belong to the machine, the links to a node.
    pub between_nodes: Level,
    /// For ranks on one node. The buses belong to a node, the links to a rank.
    pub within_node: Level,
    /// Which ranks share a node.
    pub placement: Placement,
    /// A message of this many bytes or more waits for its receive to be posted. The default is
    /// 32 KiB.
    pub eager_limit: u64,
    /// What each collective costs.
    pub collectives: CollectiveCosts,
}

/// The network between nodes, or within one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Level {
    /// Seconds that the sender and the receiver each spend on a message.
    pub latency: f64,
    /// Bytes per second of one transfer. It may be infinite.
    pub bandwidth: f64,
    /// How many transfers can be under way at once, unless any number can.
    pub buses: Option<NonZeroU32>,
    /// How many transfers one end can take part in at once.
    pub links: Links,
}

/// The links of a node or a rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Links {
    /// As many as are needed.
    #[default]
    Unlimited,
    /// Separate links for each direction.
    FullDuplex {
        /// For receiving.
        input: NonZeroU32,
        /// For sending.
        output: NonZeroU32,
    },
    /// Links that serve either direction.
    HalfDuplex(NonZeroU32),
}

/// Which ranks share a node.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement {
    /// As in the measured run.
    Traced,
    /// This many consecutive ranks on each node.
    PerNode(NonZeroU32),
    /// Ranks are dealt out in turn to this many nodes.
    Interleaved(NonZeroU32),
    /// The number of each rank's node.
    List(Vec<u32>),
}

impl Default for ModelNetwork {
    fn default() -> Self {
        Self::uniform(0.0, f64::INFINITY)
    }
}

impl Default for Level {
    fn default() -> Self {
        Self::new(0.0, f64::INFINITY)
    }
}

impl ModelNetwork {
    /// One rank per node, with a latency in seconds, a bandwidth in bytes per second, and no
    /// contention.
    pub fn uniform(latency: f64, bandwidth: f64) -> Self {
        Self {
            between_nodes: Level::new(latency, bandwidth),
            within_node: Level::new(latency, bandwidth),
            placement: Placement::PerNode(NonZeroU32::MIN),
            eager_limit: Send::EAGER_LIMIT,
            collectives: CollectiveCosts::default(),
        }
    }

    /// Whether transfers may have to wait for a bus or a link.
    pub(super) fn has_queues(&self) -> bool {
        let has_limits = |level: &Level| level.buses.is_some() || level.links != Links::Unlimited;
        has_limits(&self.between_nodes) || has_limits(&self.within_node)
    }
}

impl Level {
    /// A latency in seconds and a bandwidth in bytes per second, without contention.
    pub fn new(latency: f64, bandwidth: f64) -> Self {
        Self {
            latency,
            bandwidth,
            buses: None,
            links: Links::Unlimited,
        }
    }

    pub(super) fn fault(&self) -> Option<&'static str> {
        if !(0.0..=1e9).contains(&self.latency) {
            Some("a latency must lie between 0 and 1e9 seconds")
        } else if self.bandwidth >= 1e-9 {
            None
        } else {
            Some("a bandwidth must be at least 1e-9 bytes per second")
        }
    }
}

impl Placement {
    /// Each rank's node, numbered from 0 without gaps.
    pub(super) fn nodes(&self, traced: &[u32]) -> Result<Vec<u32>, String> {
        let ranks = 0..traced.len() as u32;
        let names: Vec<u32> = match self {
            Self::Traced => traced.into(),
            Self::PerNode(size) => vec_of(ranks.map(|rank| rank / *size)),
            Self::Interleaved(nodes) => vec_of(ranks.map(|rank| rank % *nodes)),
            Self::List(nodes) if nodes.len() == traced.len() => nodes.clone(),
            Self::List(nodes) => {
                let (given, ranks) = (nodes.len(), traced.len());
                return Err(format!(
                    "the placement lists {given} ranks, and the trace has {ranks}"
                ));
            }
        };
        let mut numbers = SortedMap::new();
        let number = |name| {
            let next = numbers.len() as u32;
            *numbers.entry(name).or_insert(next)
        };
        Ok(vec_of(names.into_iter().map(number)))
    }
}
