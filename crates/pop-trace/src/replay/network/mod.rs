//! The replay on a model of a machine. [`crate::network`] is its public face.

mod changes;
mod collective_cost;
mod engine;
mod model;
mod prediction;
mod recording;
mod scenario;
mod script;

pub use collective_cost::{Collective, CollectiveCost, CollectiveCosts, Phase, Size, Steps};
pub use model::{Level, Links, ModelNetwork, Placement};
pub use prediction::{PredictedProcess, PredictedThread, Prediction};
pub use recording::Recording;
pub use scenario::{Change, Effect, Network, Scenario, Target};
pub(crate) use script::{Recorder, Script, connect_messages, connect_teams};
