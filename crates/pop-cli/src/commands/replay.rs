//! `pop-cli replay`: runtime and efficiencies on another machine, or after a fix.

use std::path::PathBuf;

use anyhow::Context as _;
use clap::Args;
use pop_metrics::Model;
use pop_metrics::predict::network::{Collective, CollectiveCost, Placement};
use pop_metrics::predict::{
    NetworkKind, Parameter, ReplayOptions, parse_collective, parse_placement,
};

use crate::Context;
use crate::options::{Format, TraceOptions, choices, models};

#[derive(Args)]
#[command(
    after_help = "A list of values makes a sweep over all combinations, from one scan:

  pop-cli replay TRACE --latency 1us,10us --bandwidth 1GB/s,10GB/s --format csv
  pop-cli replay TRACE --balance solve --speedup assemble=2,4"
)]
pub(crate) struct Replay {
    /// A trace, or an experiment directory with one
    trace: PathBuf,
    /// How parallel efficiency is split [default: offload with devices, else standard with one thread per process, else additive]
    #[arg(long, value_parser = models())]
    model: Option<Model>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Divide the computation of a region and all that it calls by a factor; inf removes it; repeatable
    #[arg(long, value_name = "REGION=FACTOR,...", value_parser = parse_speedup, help_heading = "What if")]
    speedup: Vec<(String, String)>,
    /// Spread the computation of a region evenly over the ranks and threads; repeatable
    #[arg(long, value_name = "REGION", help_heading = "What if")]
    balance: Vec<String>,
    /// Divide all computation by this factor
    #[arg(long, value_name = "FACTOR,...", help_heading = "What if")]
    cpu_speed: Vec<String>,
    #[command(flatten)]
    machine: MachineOptions,
    #[command(flatten)]
    options: TraceOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Machine")]
struct MachineOptions {
    /// What MPI calls cost [default: measured for a what-if without the options below, else model]
    #[arg(long, value_parser = choices::<NetworkKind, 3>([
        (NetworkKind::Model.name(), "the machine of the options below, by the rules of Dimemas"),
        (NetworkKind::Measured.name(), "MPI calls cost what they did in the trace, beyond their waiting"),
        (NetworkKind::Ideal.name(), "MPI calls cost only their waiting, as in `metrics --ideal replay`"),
    ]))]
    network: Option<NetworkKind>,
    /// Time that sender and receiver each spend on a message, such as 2us [default: 0]
    #[arg(long, value_name = "TIME,...")]
    latency: Vec<String>,
    /// Speed of one transfer, such as 10GB/s or 100Gbit/s [default: inf]
    #[arg(long, value_name = "RATE,...")]
    bandwidth: Vec<String>,
    /// Transfers between nodes that can be under way at once [default: inf]
    #[arg(long, value_name = "N,...")]
    buses: Vec<String>,
    /// Links of a node in each direction, or IN:OUT [default: inf]
    #[arg(long, value_name = "N,...")]
    links: Vec<String>,
    /// Let a link serve one direction at a time
    #[arg(long)]
    half_duplex: bool,
    /// Messages from this size on wait for their receive [default: 32K]
    #[arg(long, value_name = "SIZE,...")]
    eager_limit: Vec<String>,
    /// Which ranks share a node: traced, N (per node), interleave:NODES or list:0,0,1,1
    /// [default: traced with a --node-* option, else 1]
    #[arg(long, visible_alias = "ranks-per-node", value_name = "HOW", value_parser = parse_placement)]
    placement: Option<Placement>,
    /// Latency within a node [default: as between nodes]
    #[arg(long, value_name = "TIME,...")]
    node_latency: Vec<String>,
    /// Bandwidth within a node [default: as between nodes]
    #[arg(long, value_name = "RATE,...")]
    node_bandwidth: Vec<String>,
    /// Transfers within a node that can be under way at once [default: inf]
    #[arg(long, value_name = "N,...")]
    node_buses: Vec<String>,
    /// Links of a rank within its node [default: inf]
    #[arg(long, value_name = "N,...")]
    node_links: Vec<String>,
    /// Fan-in and fan-out of a collective, such as allreduce=log:max+log:max; repeatable
    #[arg(long, value_name = "NAME=COST", value_parser = parse_collective)]
    collective: Vec<(Collective, CollectiveCost)>,
}

fn parse_speedup(text: &str) -> Result<(String, String), &'static str> {
    // C++ names hold `=` and `,` themselves.
    let (region, factors) = (text.rsplit_once('=').filter(|parts| !parts.0.is_empty()))
        .ok_or("expected REGION=FACTOR, such as solve=2 or solve=1.5,2,4")?;
    Ok((region.into(), factors.into()))
}

impl Replay {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let (mut options, machine) = (ReplayOptions::default(), self.machine);
        (options.model, options.balanced) = (self.model, self.balance);
        (options.network, options.placement) = (machine.network, machine.placement);
        (options.half_duplex, options.collectives) = (machine.half_duplex, machine.collective);
        for (parameter, values) in [
            (Parameter::Latency, machine.latency),
            (Parameter::Bandwidth, machine.bandwidth),
            (Parameter::Buses, machine.buses),
            (Parameter::Links, machine.links),
            (Parameter::NodeLatency, machine.node_latency),
            (Parameter::NodeBandwidth, machine.node_bandwidth),
            (Parameter::NodeBuses, machine.node_buses),
            (Parameter::NodeLinks, machine.node_links),
            (Parameter::EagerLimit, machine.eager_limit),
            (Parameter::CpuSpeed, self.cpu_speed),
        ] {
            if !values.is_empty() {
                let (name, list) = (parameter.key().replace('_', "-"), values.join(","));
                (options.vary(parameter, &list))
                    .with_context(|| format!("invalid value '{list}' for '--{name}'"))?;
            }
        }
        for (region, list) in self.speedup {
            (options.vary(Parameter::Speedup(region.clone()), &list))
                .with_context(|| format!("invalid value '{region}={list}' for '--speedup'"))?;
        }
        let replay = self
            .options
            .load(context, |it| it.replay(&self.trace, &options))?;
        context.warn_all(&replay.warnings);
        Ok((self.format).print(context, &replay, pop_report::replay)?)
    }
}
