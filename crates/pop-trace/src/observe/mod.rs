//! Analyses that follow the scan.

pub(crate) mod bursts;
pub(crate) mod devices;
pub(crate) mod folding;
pub(crate) mod overview;
pub(crate) mod tasks;

use self::bursts::BurstObserver;
use self::devices::StreamObserver;
use self::folding::InstanceObserver;
use self::tasks::TaskObserver;
use crate::scan::{NodeId, Observer, Transition};
use crate::source::{Layout, RegionId};

pub(crate) enum Follower<'a> {
    Nobody,
    Stream(Box<StreamObserver<'a>>),
    Bursts(Box<BurstObserver<'a>>),
    Instances(Box<InstanceObserver<'a>>),
    Tasks(Box<TaskObserver<'a>>),
}

impl Observer for Follower<'_> {
    #[inline(never)]
    fn observe(&mut self, step: &Transition) {
        match self {
            Self::Nobody => {}
            Self::Stream(observer) => observer.observe(step),
            Self::Bursts(observer) => observer.observe(step),
            Self::Instances(observer) => observer.observe(step),
            Self::Tasks(observer) => observer.observe(step),
        }
    }
}

/// What an observer works out once for each call path of its location.
#[derive(Debug)]
pub(crate) struct ByNode<T>(Vec<T>);

impl<T> Default for ByNode<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> ByNode<T> {
    /// `judge` gets no region for a call path whose own time does not count.
    #[inline(always)]
    pub fn update(&mut self, step: &Transition, judge: impl Fn(NodeId, Option<RegionId>) -> T) {
        while let Some(node) = step.tree.nodes.get(self.0.len()) {
            let region = (!node.kind.is_timeless()).then_some(node.region);
            self.0.push(judge(self.0.len() as NodeId, region));
        }
    }

    #[inline(always)]
    pub fn get(&self, node: NodeId) -> T {
        self.0[node as usize]
    }
}

/// Whether a location is a CPU thread.
pub(crate) fn is_thread(layout: &Layout, location: crate::source::LocationId) -> bool {
    layout.system[location].kind == cube_io::LocationKind::Thread
}
