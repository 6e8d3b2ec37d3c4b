//! Inside the useful time: phases, the course of a region by folding, OpenMP tasks, and the timeline.

#[cfg(feature = "trace")]
pub(crate) mod folding;
#[cfg(feature = "trace")]
pub(crate) mod phases;
pub(crate) mod tasks;
#[cfg(feature = "trace")]
mod timeline;

#[cfg(feature = "trace")]
pub use folding::{FoldedCounter, Folding, SampledLine, Segment};
#[cfg(feature = "trace")]
pub use phases::{
    Burst, BurstPlace, Bursts, Cluster, Clustering, CounterSum, Dot, Features, Lane, Period,
    Phases, RunPhases, Track, TrackPoint,
};
pub use tasks::{Granularity, LengthClass, TaskConstruct, TaskFinding, Tasks};
#[cfg(feature = "trace")]
pub use timeline::{BurstLayers, Timeline};
