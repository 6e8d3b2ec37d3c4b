//! Analyses that follow the scan of a trace, in any format.
//!
//! To write your own, implement [`Observer`] and call [`observe`]. This one finds the longest
//! visit of each thread:
//!
//! ```
//! use pop_trace::observe::{Observer, Visit, observe};
//! use pop_trace::{Options, Trace};
//!
//! #[derive(Default)]
//! struct Longest(u64, String);
//!
//! impl Observer for Longest {
//!     const WANTS_MESSAGES: bool = false;
//!
//!     fn visit(&mut self, visit: &Visit) {
//!         if visit.own_ticks > self.0 {
//!             *self = Self(visit.own_ticks, visit.region.name.clone());
//!         }
//!     }
//! }
//!
//! let mut run = otf2_lite::TraceBuilder::new(1);
//! run.rank(0).enter(0, "main").visit(2, 9, "solve").leave(10);
//! let trace = Trace::from_otf2(run.build()?)?;
//! let found = observe(&trace, &Options::default(), |_| Some(Longest::default()))?;
//! let Longest(ticks, name) = &found.locations[0].observer;
//! assert_eq!((*ticks, name.as_str()), (7, "solve"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! These come ready:
//!
//! | Call | Finds |
//! |---|---|
//! | [`bursts()`] | the stretches of computation between runtime calls, with their counts and samples |
//! | [`instances`] | the visits of one region, likewise |
//! | [`task_lengths`] | a histogram for each task construct |
//! | [`index()`] | all calls, waits and messages, at several resolutions: for a timeline, and for the worst waits |
//! | [`study()`] | in one pass: the profile, a binned timeline, the messages and waits between ranks, the bursts, and a recording for replays |
//!
//! The first three measure lengths on one thread, so they leave the clocks as they were recorded.

mod bursts;
mod custom;
pub(crate) mod devices;
mod folding;
mod index;
mod overview;
mod study;
mod tasks;

pub use self::bursts::{Sample, Site, SourceLine, Stretch, Stretches, ThreadStretches, bursts};
pub use self::custom::{
    CallPath, Location, Message, MessageEnd, Observation, Observed, Observer, Visit, observe,
};
pub use self::folding::instances;
pub use self::index::{Frame, Index, Layer, LayerWriter, WaitInstance, WaitState, index};
pub use self::overview::{KeyedSum, Overview, ThreadOverview};
pub use self::study::{Study, StudyParts, study};
pub use self::tasks::task_lengths;
pub use crate::scan::TransferKind;
pub use crate::store::{Cell, Columns, Grid, Span, Total};

use crate::scan::{NodeId, Transition};
use crate::source::{Counter, CounterMode, CounterType, Layout, RegionId};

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

/// The increase of a counter that is no hardware counter, in its unit, unless it is a level.
fn increase(counter: &Counter, bits: u64) -> Option<f64> {
    let value = match counter.value_type {
        CounterType::Unsigned => bits as f64,
        CounterType::Signed => bits as i64 as f64,
        CounterType::Real => f64::from_bits(bits),
    };
    let increase = f64::from(counter.base).powi(counter.exponent) * value;
    (increase.is_finite() && counter.mode != CounterMode::Level).then_some(increase)
}
