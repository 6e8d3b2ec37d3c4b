//! What a collective costs on the model machine: a fan-in and a fan-out, within and between nodes.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use super::{Level, ModelNetwork};
use crate::source::Operation;

/// The collectives that have a cost of their own. Each includes its non-blocking form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Collective {
    /// `MPI_Barrier`, and the end of `MPI_Init`.
    Barrier,
    /// `MPI_Bcast`.
    Bcast,
    /// `MPI_Gather` and `MPI_Gatherv`.
    Gather,
    /// `MPI_Scatter` and `MPI_Scatterv`.
    Scatter,
    /// `MPI_Allgather` and `MPI_Allgatherv`.
    Allgather,
    /// `MPI_Alltoall`.
    Alltoall,
    /// `MPI_Alltoallv` and `MPI_Alltoallw`.
    Alltoallv,
    /// `MPI_Reduce`.
    Reduce,
    /// `MPI_Allreduce`.
    Allreduce,
    /// `MPI_Reduce_scatter` and `MPI_Reduce_scatter_block`.
    ReduceScatter,
    /// `MPI_Scan` and `MPI_Exscan`.
    Scan,
}

const COLLECTIVES: usize = Collective::Scan as usize + 1;

/// The cost of each [`Collective`], by which it is indexed. The default is that of BasicAnalysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CollectiveCosts([CollectiveCost; COLLECTIVES]);

/// The two phases of a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CollectiveCost {
    /// Towards the root.
    pub fan_in: Phase,
    /// Away from it.
    pub fan_out: Phase,
}

/// A phase takes `(latency + size / bandwidth) x steps`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Phase {
    /// How many messages follow each other.
    pub steps: Steps,
    /// How large each is.
    pub size: Size,
}

/// The steps of a phase among n ranks of a node, or among n nodes. One alone takes none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Steps {
    /// 0.
    None,
    /// 1.
    Constant,
    /// n - 1.
    Linear,
    /// The stages of a binary tree. Between nodes, a stage with more pairs than buses takes
    /// several.
    Logarithmic,
}

/// A phase's bytes, from those that the root sent and received. Without a root, the last to come
/// stands for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Size {
    /// Those sent for the fan-in, those received for the fan-out.
    Own,
    /// The smaller.
    Min,
    /// The larger.
    Max,
    /// Their mean.
    Mean,
    /// Twice the larger.
    TwiceMax,
    /// Their sum.
    Sum,
}

/// How a communicator lies on the nodes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub nodes: u32,
    /// The most members on one node.
    pub most_on_a_node: u32,
}

impl Collective {
    pub(super) fn of(operation: Operation) -> Self {
        match operation {
            Operation::Broadcast => Self::Bcast,
            Operation::Gather => Self::Gather,
            Operation::Scatter => Self::Scatter,
            Operation::Allgather => Self::Allgather,
            Operation::Alltoall => Self::Alltoall,
            Operation::AlltoallIrregular => Self::Alltoallv,
            Operation::Reduce => Self::Reduce,
            Operation::Allreduce => Self::Allreduce,
            Operation::ReduceScatter => Self::ReduceScatter,
            Operation::Scan => Self::Scan,
            _ => Self::Barrier,
        }
    }

    pub(super) fn has_root(self) -> bool {
        matches!(
            self,
            Self::Bcast | Self::Gather | Self::Scatter | Self::Reduce
        )
    }

    /// Score-P counts a buffer once for each member that gets it, also where a tree passes on only
    /// one copy. This gives the bytes sent and received without that.
    pub(super) fn without_copies(self, [sent, received]: [f64; 2], members: f64) -> [f64; 2] {
        match self {
            Self::Bcast => [sent / members, received],
            Self::Reduce => [sent, received / members],
            Self::Allreduce => [sent / members, received / members],
            Self::ReduceScatter => [sent, received / members],
            Self::Scan => [(sent + received) / (members + 1.0); 2],
            _ => [sent, received],
        }
    }
}

impl Default for CollectiveCosts {
    fn default() -> Self {
        let tree = |size| CollectiveCost::new(Phase::new(Steps::Logarithmic, size), Phase::NONE);
        let pairwise = Phase::new(Steps::Linear, Size::TwiceMax);
        let mut costs = Self([tree(Size::Max); COLLECTIVES]);
        costs[Collective::Alltoall] = CollectiveCost::new(pairwise, pairwise);
        costs[Collective::Reduce] = tree(Size::TwiceMax);
        costs
    }
}

impl Index<Collective> for CollectiveCosts {
    type Output = CollectiveCost;

    fn index(&self, collective: Collective) -> &CollectiveCost {
        &self.0[collective as usize]
    }
}

impl IndexMut<Collective> for CollectiveCosts {
    fn index_mut(&mut self, collective: Collective) -> &mut CollectiveCost {
        &mut self.0[collective as usize]
    }
}

impl CollectiveCost {
    /// A cost of these phases.
    pub fn new(fan_in: Phase, fan_out: Phase) -> Self {
        Self { fan_in, fan_out }
    }

    pub(super) fn seconds(
        &self,
        [sent, received]: [f64; 2],
        extent: Extent,
        model: &ModelNetwork,
    ) -> f64 {
        let phases = [
            (self.fan_in, sent, received),
            (self.fan_out, received, sent),
        ];
        let cost = |(phase, own, other): (Phase, f64, f64)| {
            let bytes = phase.size.of(own, other);
            let step = |level: &Level| level.latency + bytes / level.bandwidth;
            let (within, between) = (&model.within_node, &model.between_nodes);
            step(within) * phase.steps.among(extent.most_on_a_node, None)
                + step(between) * phase.steps.among(extent.nodes, between.buses)
        };
        phases.into_iter().map(cost).sum()
    }
}

impl Phase {
    /// A phase that is left out.
    pub const NONE: Self = Self::new(Steps::None, Size::Max);

    /// A phase of these steps and this size.
    pub const fn new(steps: Steps, size: Size) -> Self {
        Self { steps, size }
    }
}

impl Steps {
    fn among(self, n: u32, buses: Option<NonZeroU32>) -> f64 {
        let n = u64::from(n);
        let stage = |distance: u64| {
            let pairs = (n - distance).div_ceil(2 * distance);
            buses.map_or(1, |buses| pairs.div_ceil(buses.get().into()))
        };
        let distances = (0..).map(|stage| 1 << stage);
        let steps = match self {
            Self::None => 0,
            Self::Constant => u64::from(n > 1),
            Self::Linear => n.saturating_sub(1),
            Self::Logarithmic => distances.take_while(|&it| it < n).map(stage).sum(),
        };
        steps as f64
    }
}

impl Size {
    fn of(self, own: f64, other: f64) -> f64 {
        match self {
            Self::Own => own,
            Self::Min => own.min(other),
            Self::Max => own.max(other),
            Self::Mean => (own + other) / 2.0,
            Self::TwiceMax => 2.0 * own.max(other),
            Self::Sum => own + other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn score_p_sizes_become_those_of_the_buffer() {
        // What Score-P records on rank 0 of four, for a buffer of 16 bytes.
        let recorded = [
            (Collective::Bcast, [64.0, 16.0]),
            (Collective::Reduce, [16.0, 64.0]),
            (Collective::Allreduce, [64.0, 64.0]),
            (Collective::Scan, [64.0, 16.0]),
        ];
        for (collective, sizes) in recorded {
            assert_eq!(collective.without_copies(sizes, 4.0), [16.0; 2]);
        }
    }
}
