//! What a replay is asked to assume.

use cube_io::CnodeId;

use super::ModelNetwork;

/// A machine, and changes to the program. The default is the run as it was measured.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scenario {
    /// What MPI calls cost and wait for.
    pub network: Network,
    /// How many times faster all useful computation runs.
    pub cpu_speed: f64,
    /// Where targets of one kind of change nest, the inner one applies. Speedups come before
    /// balancing.
    pub changes: Vec<Change>,
}

/// What MPI calls cost and wait for.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Network {
    /// A call waits for those that it waited for in the real run, and then takes as long as it did
    /// there. Without changes, this gives the measured runtime.
    #[default]
    Measured,
    /// A call costs only its wait, as under [`IdealNetwork::Replay`](crate::IdealNetwork::Replay).
    Ideal,
    /// The machine model of Dimemas. Its default is that of
    /// [`IdealNetwork::Dimemas`](crate::IdealNetwork::Dimemas).
    Model(ModelNetwork),
}

/// A change to the useful time of some call paths and of all below them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// Where.
    pub target: Target,
    /// What.
    pub effect: Effect,
}

/// What happens to a target's useful time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Effect {
    /// It is divided by this factor. An infinite one removes it.
    Speedup(f64),
    /// Each time the ranks run it, they share its work evenly, as do the threads of their teams.
    Balance,
    /// Only the ranks do: each keeps the ratio between its threads.
    BalanceRanks,
    /// Only the threads of each team do: each rank keeps its total.
    BalanceThreads,
}

/// The call paths that a change applies to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// All call paths that end in a region of this name.
    Region(String),
    /// Call nodes of the trace's analysis.
    CallPaths(Vec<CnodeId>),
    /// Such call nodes without what lies below them.
    OwnTime(Vec<CnodeId>),
}

impl Default for Scenario {
    fn default() -> Self {
        Self::on(Network::default())
    }
}

impl Scenario {
    /// The unchanged program on a network.
    pub fn on(network: Network) -> Self {
        Self {
            network,
            cpu_speed: 1.0,
            changes: Vec::new(),
        }
    }

    /// Adds a change.
    #[must_use]
    pub fn with(mut self, change: Change) -> Self {
        self.changes.push(change);
        self
    }

    /// The same with a network that takes no time: its runtime is this scenario's ideal runtime.
    #[must_use]
    pub fn idealised(&self) -> Self {
        let network = match &self.network {
            Network::Measured | Network::Ideal => Network::Ideal,
            Network::Model(model) => Network::Model(ModelNetwork {
                eager_limit: model.eager_limit,
                ..ModelNetwork::default()
            }),
        };
        Self {
            network,
            ..self.clone()
        }
    }

    /// What is impossible about it, if anything.
    pub(super) fn fault(&self) -> Option<&'static str> {
        // Far below this, predicted times would overflow.
        let is_factor = |factor: f64| factor >= 1e-9;
        let is_sound = |change: &Change| match change.effect {
            Effect::Speedup(factor) => is_factor(factor),
            _ => true,
        };
        match &self.network {
            _ if !is_factor(self.cpu_speed) => Some("the CPU speed must be at least 1e-9"),
            _ if !self.changes.iter().all(is_sound) => Some("a speedup must be at least 1e-9"),
            Network::Model(model) => (model.between_nodes.fault()).or(model.within_node.fault()),
            _ => None,
        }
    }
}

impl Change {
    /// Any effect on `target`.
    pub fn new(target: impl Into<Target>, effect: Effect) -> Self {
        let target = target.into();
        Self { target, effect }
    }

    /// Makes `target` run `factor` times as fast.
    pub fn speedup(target: impl Into<Target>, factor: f64) -> Self {
        Self::new(target, Effect::Speedup(factor))
    }

    /// Spreads the work of `target` evenly over the ranks that run it, and over their teams.
    pub fn balance(target: impl Into<Target>) -> Self {
        Self::new(target, Effect::Balance)
    }
}

impl From<&str> for Target {
    fn from(name: &str) -> Self {
        Self::Region(name.into())
    }
}

impl From<CnodeId> for Target {
    fn from(path: CnodeId) -> Self {
        Self::CallPaths(vec![path])
    }
}
