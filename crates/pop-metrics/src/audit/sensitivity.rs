//! How much the runtime depends on the network.

use compile_once::vec_of;
use serde::Serialize;

use crate::error::Result;
use crate::predict::Replayer;
use crate::predict::network::{ModelNetwork, Network, Scenario};

/// From a fast interconnect to a plain Ethernet, in seconds and in bytes per second.
const LATENCIES: [f64; 4] = [1e-6, 1e-5, 1e-4, 1e-3];
const BANDWIDTHS: [f64; 4] = [1e8, 1e9, 1e10, 1e11];

/// Runtimes of the whole largest run, in seconds, from replays on a model network.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sensitivity {
    /// The runtime as it was measured.
    pub measured: f64,
    /// The runtime without latency and with unlimited bandwidth.
    pub ideal: f64,
    /// Latencies in seconds, each with the runtime at unlimited bandwidth.
    pub latency: Vec<(f64, f64)>,
    /// Bandwidths in bytes per second, each with the runtime without latency.
    pub bandwidth: Vec<(f64, f64)>,
}

impl Sensitivity {
    /// The runtimes on the ideal network, with each latency, and with each bandwidth.
    pub(super) fn sweep(replayer: &Replayer) -> Result<Vec<f64>> {
        let model = |latency, bandwidth| Network::Model(ModelNetwork::uniform(latency, bandwidth));
        let networks = [model(0.0, f64::INFINITY)]
            .into_iter()
            .chain(LATENCIES.map(|latency| model(latency, f64::INFINITY)))
            .chain(BANDWIDTHS.map(|bandwidth| model(0.0, bandwidth)));
        let scenarios = vec_of(networks.map(Scenario::on));
        replayer.runtimes(&scenarios).into_iter().collect()
    }

    /// `measured` is replayed here unless it is known.
    pub(super) fn of(
        replayer: &Replayer,
        measured: Option<f64>,
        sweep: Result<Vec<f64>>,
    ) -> Result<Self> {
        let measured = match measured {
            Some(measured) => measured,
            None => replayer.replay(&Scenario::default())?.runtime,
        };
        let runtimes = sweep?;
        let swept = |values: [f64; 4], first: usize| {
            vec_of(values.into_iter().zip(runtimes[first..].iter().copied()))
        };
        Ok(Self {
            measured,
            ideal: runtimes[0],
            latency: swept(LATENCIES, 1),
            bandwidth: swept(BANDWIDTHS, 1 + LATENCIES.len()),
        })
    }
}
