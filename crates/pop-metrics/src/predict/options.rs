//! From lists of values to the scenarios of all their combinations.

use std::str::FromStr;

use compile_once::{Order, vec_of};
use pop_trace::network::{
    Change, Collective, CollectiveCost, ModelNetwork, Network, Placement, Scenario,
};
use serde::Serialize;

use super::parameter::{Amount, Parameter};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::query::Ideal;
use crate::units::{self, refusal};

const MOST_SCENARIOS: usize = 10_000;

/// What MPI calls cost in a replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum NetworkKind {
    /// What they do on the model machine, by the rules of Dimemas.
    Model,
    /// What they did in the trace, beyond their waiting.
    Measured,
    /// Only their waiting.
    Ideal,
}

impl NetworkKind {
    /// The name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Measured => "measured",
            Self::Ideal => "ideal",
        }
    }

    /// The rules by which the measured run's ideal runtime compares with the predicted ones.
    pub(super) fn ideal(self) -> Ideal {
        match self {
            Self::Model => Ideal::Dimemas,
            _ => Ideal::Replay,
        }
    }
}

impl FromStr for NetworkKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [Self::Model, Self::Measured, Self::Ideal];
        crate::words::names::parse("network", name, &all, |it| it.name())
    }
}

/// The machines and the changes to the program that a [`Replay`](super::Replay) predicts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReplayOptions {
    /// How parallel efficiency is split. Without one, as for the measured run.
    pub model: Option<Model>,
    /// Without one, the measured network if only the program changes, else the model.
    pub network: Option<NetworkKind>,
    /// Without one, as traced if a parameter is for within a node, else one rank per node.
    pub placement: Option<Placement>,
    /// Whether a link serves one direction at a time.
    pub half_duplex: bool,
    /// The collectives that do not cost what they do in BasicAnalysis.
    pub collectives: Vec<(Collective, CollectiveCost)>,
    /// The regions whose computation is spread evenly over the ranks and threads.
    pub balanced: Vec<String>,
    axes: Vec<(Parameter, Vec<Amount>)>,
}

/// The value of each parameter that was given.
pub(super) type Settings = Vec<(Parameter, Amount)>;

impl ReplayOptions {
    /// Adds values for a parameter, such as `1us,10us`. Every combination is a scenario.
    ///
    /// # Errors
    ///
    /// If `values` is no [list](units::list) of what the parameter takes.
    pub fn vary(&mut self, parameter: Parameter, values: &str) -> Result<()> {
        let amounts = units::list(values, |text| parameter.read(text))?;
        match self.axes.iter_mut().find(|axis| axis.0 == parameter) {
            Some(axis) => axis.1.extend(amounts),
            None => self.axes.push((parameter, amounts)),
        }
        // Speedups keep the order in which they were given.
        let place = |it: &Parameter| it.clone().min(Parameter::Speedup(String::new()));
        self.axes.order_by_key(|axis| place(&axis.0));
        Ok(())
    }

    fn varies(&self, is_meant: impl Fn(&Parameter) -> bool) -> bool {
        self.axes.iter().any(|axis| is_meant(&axis.0))
    }

    pub(super) fn changes_the_program(&self) -> bool {
        !self.balanced.is_empty() || self.varies(Parameter::is_of_program)
    }

    pub(super) fn network_kind(&self) -> Result<NetworkKind> {
        let is_of_links = |it: &Parameter| matches!(it, Parameter::Links | Parameter::NodeLinks);
        let mut amounts = self.axes.iter().flat_map(|axis| &axis.1);
        let has_machine = self.varies(|it| !it.is_of_program())
            || self.placement.is_some()
            || !self.collectives.is_empty();
        match self.network {
            _ if self.half_duplex && !self.varies(is_of_links) => {
                Err(refusal("half duplex needs a number of links"))
            }
            _ if self.half_duplex && amounts.any(|it| matches!(it, Amount::InOut(..))) => Err(
                refusal("in half duplex both directions share the links, so give one number"),
            ),
            Some(kind) if has_machine && kind != NetworkKind::Model => Err(refusal(format!(
                "the {} network has no latency, bandwidth or other parameters; only the model has",
                kind.name()
            ))),
            Some(kind) => Ok(kind),
            None if self.changes_the_program() && !has_machine => Ok(NetworkKind::Measured),
            None => Ok(NetworkKind::Model),
        }
    }

    fn model_network(&self) -> ModelNetwork {
        let mut model = ModelNetwork::default();
        let traced = (self.varies(Parameter::is_within_node)).then_some(Placement::Traced);
        model.placement = (self.placement.clone().or(traced)).unwrap_or(model.placement);
        for &(collective, cost) in &self.collectives {
            model.collectives[collective] = cost;
        }
        model
    }

    pub(super) fn scenarios(&self) -> Result<Vec<(Scenario, Settings)>> {
        let mut base = Scenario::on(match self.network_kind()? {
            NetworkKind::Model => Network::Model(self.model_network()),
            NetworkKind::Measured => Network::Measured,
            NetworkKind::Ideal => Network::Ideal,
        });
        base.changes = vec_of(self.balanced.iter().map(|it| Change::balance(&**it)));
        let mut all = vec![(base, Settings::new())];
        for (parameter, amounts) in &self.axes {
            if all.len() * amounts.len() > MOST_SCENARIOS {
                return Err(refusal(format!(
                    "the lists make more than {MOST_SCENARIOS} scenarios; shorten them"
                )));
            }
            for fewer in std::mem::take(&mut all) {
                for &amount in amounts {
                    let (mut scenario, mut settings) = fewer.clone();
                    parameter.set(&mut scenario, amount, self.half_duplex);
                    settings.push((parameter.clone(), amount));
                    all.push((scenario, settings));
                }
            }
        }
        Ok(all)
    }

    /// The network in words, without what is varied.
    pub(super) fn describe(&self, network: NetworkKind) -> String {
        let mut parts = vec![match (network, self.model_network().placement) {
            (NetworkKind::Measured, _) => return "as measured".into(),
            (NetworkKind::Ideal, _) => return "ideal, where a call costs only its wait".into(),
            (_, Placement::PerNode(ranks)) if ranks.get() == 1 => "one rank per node".into(),
            (_, Placement::PerNode(ranks)) => format!("{ranks} ranks per node"),
            (_, Placement::Interleaved(nodes)) if nodes.get() == 1 => {
                "all ranks on one node".into()
            }
            (_, Placement::Interleaved(nodes)) => format!("ranks interleaved on {nodes} nodes"),
            (_, Placement::Traced) => "nodes as traced".into(),
            _ => "nodes as listed".into(),
        }];
        let lacks = |parameter| !self.varies(|it| *it == parameter);
        parts.extend(lacks(Parameter::Latency).then(|| "no latency".into()));
        parts.extend(lacks(Parameter::Bandwidth).then(|| "unlimited bandwidth".into()));
        parts.extend(self.half_duplex.then(|| "half duplex".into()));
        format!("model, {}", parts.join(", "))
    }
}
