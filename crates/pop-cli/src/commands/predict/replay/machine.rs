//! The options that describe the machine.

use clap::{Args, ValueEnum};
use pop_metrics::predict::network::{
    Collective, CollectiveCost, Level, Links, ModelNetwork, Network, Placement, Scenario,
};

use super::sweep::Axis;
use super::values::*;
use crate::load::parse_seconds;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum NetworkKind {
    /// the machine of the options below, by the rules of Dimemas; without any, --ideal dimemas
    Model,
    /// MPI calls cost what they did in the trace, beyond their waiting
    Measured,
    /// MPI calls cost only their waiting, as with --ideal replay
    Ideal,
}

#[derive(Args)]
#[command(next_help_heading = "Machine")]
pub(super) struct MachineOptions {
    /// What MPI calls cost [default: measured for a what-if without the options below, else model]
    #[arg(long, value_enum)]
    network: Option<NetworkKind>,
    /// Time that sender and receiver each spend on a message, such as 2us [default: 0]
    #[arg(long, value_name = "TIME,...", value_delimiter = ',', value_parser = parse_seconds)]
    latency: Vec<f64>,
    /// Speed of one transfer, such as 10GB/s or 100Gbit/s [default: inf]
    #[arg(long, value_name = "RATE,...", value_delimiter = ',', value_parser = parse_bandwidth)]
    bandwidth: Vec<f64>,
    /// Transfers between nodes that can be under way at once [default: inf]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = parse_buses)]
    buses: Vec<BusCount>,
    /// Links of a node in each direction, or IN:OUT [default: inf]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = parse_links)]
    links: Vec<LinkCount>,
    /// Let a link serve one direction at a time
    #[arg(long)]
    half_duplex: bool,
    /// Messages from this size on wait for their receive [default: 32K]
    #[arg(long, value_name = "SIZE,...", value_delimiter = ',', value_parser = parse_eager_limit)]
    eager_limit: Vec<u64>,
    /// Which ranks share a node: traced, N (per node), interleave:NODES or list:0,0,1,1
    /// [default: traced with a --node-* option, else 1]
    #[arg(long, visible_alias = "ranks-per-node", value_name = "HOW", value_parser = parse_placement)]
    placement: Option<Placement>,
    /// Latency within a node [default: as between nodes]
    #[arg(long, value_name = "TIME,...", value_delimiter = ',', value_parser = parse_seconds)]
    node_latency: Vec<f64>,
    /// Bandwidth within a node [default: as between nodes]
    #[arg(long, value_name = "RATE,...", value_delimiter = ',', value_parser = parse_bandwidth)]
    node_bandwidth: Vec<f64>,
    /// Transfers within a node that can be under way at once [default: inf]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = parse_buses)]
    node_buses: Vec<BusCount>,
    /// Links of a rank within its node [default: inf]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = parse_links)]
    node_links: Vec<LinkCount>,
    /// Fan-in and fan-out of a collective, such as allreduce=log:max+log:max; repeatable
    #[arg(long, value_name = "NAME=COST", value_parser = parse_collective)]
    collective: Vec<(Collective, CollectiveCost)>,
}

/// Picks the levels of a model that an option sets.
type Levels = fn(&mut ModelNetwork) -> Vec<&mut Level>;

fn set<T: Copy>(
    levels: Levels,
    set: impl Fn(&mut Level, T) + Clone,
) -> impl Fn(&mut Scenario, T) + Clone {
    move |scenario, value| {
        if let Network::Model(model) = &mut scenario.network {
            (levels(model).into_iter()).for_each(|level| set(level, value));
        }
    }
}

impl MachineOptions {
    /// The network before any of the [`axes`](Self::axes) is applied.
    pub fn network(&self, changes_the_program: bool) -> anyhow::Result<Network> {
        let mut links = self.links.iter().chain(&self.node_links);
        anyhow::ensure!(
            !self.half_duplex || links.clone().count() > 0,
            "--half-duplex needs --links or --node-links"
        );
        anyhow::ensure!(
            !self.half_duplex || links.all(|links| links.0.is_none_or(|it| it[0] == it[1])),
            "with --half-duplex both directions share the links, so give one number"
        );
        let has_parameters = !self.axes().iter().all(Axis::is_empty)
            || self.placement.is_some()
            || !self.collective.is_empty();
        match self.network {
            Some(NetworkKind::Measured | NetworkKind::Ideal) if has_parameters => {
                anyhow::bail!("only --network model has a latency, a bandwidth or other parameters")
            }
            Some(NetworkKind::Ideal) => Ok(Network::Ideal),
            Some(NetworkKind::Measured) => Ok(Network::Measured),
            None if changes_the_program && !has_parameters => Ok(Network::Measured),
            _ => Ok(Network::Model(self.model())),
        }
    }

    fn model(&self) -> ModelNetwork {
        let mut model = ModelNetwork::default();
        if let Some(placement) = &self.placement {
            model.placement = placement.clone();
        } else if !self.node_axes().iter().all(Axis::is_empty) {
            model.placement = Placement::Traced;
        }
        for &(collective, cost) in &self.collective {
            model.collectives[collective] = cost;
        }
        model
    }

    pub fn axes(&self) -> Vec<Axis> {
        let both: Levels = |model| vec![&mut model.between_nodes, &mut model.within_node];
        let between: Levels = |model| vec![&mut model.between_nodes];
        let lists = (&self.latency, &self.bandwidth, &self.buses, &self.links);
        let mut axes = self.level_axes("", lists, both, between);
        // These come later, and so replace what they have from the others.
        axes.extend(self.node_axes());
        let set_limit = |scenario: &mut Scenario, limit| {
            if let Network::Model(model) = &mut scenario.network {
                model.eager_limit = limit;
            }
        };
        let (limits, show) = (&self.eager_limit, show_eager_limit);
        axes.push(Axis::new(
            "eager_limit",
            "Eager limit",
            limits,
            show,
            set_limit,
        ));
        axes
    }

    fn node_axes(&self) -> Vec<Axis> {
        let within: Levels = |model| vec![&mut model.within_node];
        let (latency, bandwidth) = (&self.node_latency, &self.node_bandwidth);
        let lists = (latency, bandwidth, &self.node_buses, &self.node_links);
        self.level_axes("node_", lists, within, within)
    }

    fn level_axes(
        &self,
        prefix: &str,
        (latency, bandwidth, buses, links): (&Vec<f64>, &Vec<f64>, &Vec<BusCount>, &Vec<LinkCount>),
        speeds: Levels,
        resources: Levels,
    ) -> Vec<Axis> {
        let is_half_duplex = self.half_duplex;
        let set_links = move |level: &mut Level, LinkCount(links)| {
            level.links = match links {
                None => Links::Unlimited,
                Some([count, _]) if is_half_duplex => Links::HalfDuplex(count),
                Some([input, output]) => Links::FullDuplex { input, output },
            };
        };
        let set_links = set(resources, set_links);
        let set_latency = set(speeds, |level: &mut Level, it| level.latency = it);
        let set_bandwidth = set(speeds, |level: &mut Level, it| level.bandwidth = it);
        let set_buses = set(resources, |level: &mut Level, BusCount(it)| {
            level.buses = it
        });
        let keys = ["latency", "bandwidth", "buses", "links"].map(|key| format!("{prefix}{key}"));
        let title = |key: &str| key[..1].to_uppercase() + &key[1..].replace('_', " ");
        let [a, b, c, d] = &keys;
        vec![
            Axis::new(a, &title(a), latency, show_latency, set_latency),
            Axis::new(b, &title(b), bandwidth, show_bandwidth, set_bandwidth),
            Axis::new(c, &title(c), buses, show_buses, set_buses),
            Axis::new(d, &title(d), links, show_links, set_links),
        ]
    }

    /// The network in words, without what the axes set.
    pub fn describe(&self, network: &Network) -> String {
        let Network::Model(model) = network else {
            return match network {
                Network::Measured => "as measured".into(),
                _ => "ideal, as with --ideal replay".into(),
            };
        };
        let mut parts = vec![match &model.placement {
            Placement::PerNode(ranks) if ranks.get() == 1 => "model, one rank per node".into(),
            Placement::PerNode(ranks) => format!("model, {ranks} ranks per node"),
            Placement::Interleaved(nodes) if nodes.get() == 1 => {
                "model, all ranks on one node".into()
            }
            Placement::Interleaved(nodes) => format!("model, ranks interleaved on {nodes} nodes"),
            Placement::Traced => "model, nodes as traced".into(),
            _ => "model, nodes as listed".into(),
        }];
        let defaults = [
            (self.latency.is_empty(), "no latency"),
            (self.bandwidth.is_empty(), "unlimited bandwidth"),
            (self.half_duplex, "half duplex"),
        ];
        parts.extend(defaults.iter().filter(|it| it.0).map(|it| it.1.to_owned()));
        parts.join(", ")
    }
}
