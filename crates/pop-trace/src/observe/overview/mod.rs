//! What a report shows of a trace beyond its profile: when things happened, and between whom.
//!
//! Everything is kept by call path, so that a focus can be chosen afterwards. Time is binned and
//! ranks are grouped, so the size does not depend on the number of events.

mod binner;
mod bins;
mod traffic;

use std::ops::Range;

use compile_once::{parallel, vec_of};
use cube_io::{CnodeId, LocationId};

use crate::run::Run;
use crate::source::{Layout, Ticks};
pub(crate) use binner::TimelineBinner;
pub(crate) use bins::TIMELINE_BYTES;
use bins::{Grid, Resolution};

/// A trace in outline. Call paths and locations are those of the analysis that came with it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Overview {
    /// What the bins cover, in seconds from the first event. The outer ones reach a little beyond.
    pub seconds: Range<f64>,
    /// The number of equal bins.
    pub bins: usize,
    /// How many neighbouring processes form a group: one, unless there would be too many groups.
    pub processes_per_group: usize,
    /// The CPU threads, process by process.
    pub threads: Vec<ThreadOverview>,
    /// Point-to-point messages by the groups of their sender and receiver.
    pub messages_by_pair: Vec<KeyedSum<(u32, u32)>>,
    /// The same by the largest power of two up to their size, or 0.
    pub messages_by_size: Vec<KeyedSum<u64>>,
    /// The same by the bin in which they were sent.
    pub messages_by_bin: Vec<KeyedSum<u32>>,
    /// Waiting in MPI, by the group that waited and the group that came late.
    pub waits_by_pair: Vec<KeyedSum<(u32, u32)>>,
    /// The same by bin. A wait counts in each bin that it touches.
    pub waits_by_bin: Vec<KeyedSum<u32>>,
}

/// One thread in outline.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ThreadOverview {
    /// The thread.
    pub location: LocationId,
    /// Its own time in each call path, by bin. A bin's remaining time is idle.
    pub time_by_bin: Vec<KeyedSum<u32>>,
    /// Its unbroken stretches of computation, by the call path in which they end and by their
    /// place in [`Overview::burst_classes`].
    pub bursts: Vec<KeyedSum<u32>>,
}

/// A sum for one call path and one key.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct KeyedSum<K> {
    /// The call path.
    pub cnode: CnodeId,
    /// What the list is by.
    pub key: K,
    /// The number of messages, waits or bursts. Time by bin has none.
    pub count: u64,
    /// Their bytes or seconds.
    pub amount: f64,
}

impl Overview {
    /// The shortest length in seconds of each class of bursts: 0, then ten steps for each
    /// power of ten.
    pub fn burst_classes() -> Vec<f64> {
        let factors = [1.0, 1.25, 1.6, 2.0, 2.5, 3.2, 4.0, 5.0, 6.4, 8.0];
        let decade = |power| factors.map(|factor| factor * 10f64.powi(power));
        vec_of([0.0].into_iter().chain((-7..5).flat_map(decade)))
    }
}

/// How finely a trace is outlined.
pub(crate) struct Scales {
    resolution: Resolution,
    /// The shortest length of each class of bursts.
    classes: Vec<Ticks>,
    /// The class of each power of two, which spares a search.
    class_of_power: [usize; 65],
}

impl Scales {
    pub fn new(layout: &Layout) -> Self {
        let seconds = Overview::burst_classes().into_iter();
        let classes = vec_of(seconds.map(|it| layout.ticks(it)));
        let class = |power| classes.partition_point(|&it| u128::from(it) <= 1_u128 << power) - 1;
        Self {
            resolution: Resolution::for_threads(layout.system.locations.len()),
            class_of_power: std::array::from_fn(class),
            classes,
        }
    }

    /// The class of a length above zero.
    fn class_of(&self, ticks: Ticks) -> usize {
        let [least, most] = [0, 1].map(|next| self.class_of_power[ticks.ilog2() as usize + next]);
        let above = self.classes[least + 1..most + 1].iter();
        least + above.filter(|&&shortest| shortest <= ticks).count()
    }
}

/// The outline of a run that has been matched with root causes in view. `binners` are by location.
pub(crate) fn collect(
    run: &mut Run,
    binners: Vec<TimelineBinner>,
    scales: &Scales,
    most_groups: usize,
) -> Overview {
    let layout = run.settings.layout;
    let coarsest = binners.iter().map(TimelineBinner::shift).max().unwrap_or(0);
    let grid = Grid::new(run.span, coarsest, scales.resolution);
    let threads = vec_of(run.processes.iter().flat_map(|it| &it.threads));
    let origin = threads.iter().filter_map(|it| Some(it.span?.0)).min();
    let since_origin =
        |ticks: i128| layout.seconds((ticks - i128::from(origin.unwrap_or(0))) as f64);
    let mut overview = Overview {
        seconds: since_origin(grid.start().into())..since_origin(grid.end()),
        bins: grid.bins,
        processes_per_group: run.processes.len().div_ceil(most_groups).max(1),
        threads: vec_of(
            parallel::map(binners.into_iter().zip(threads), |(binner, thread)| {
                binner.finish(thread, grid, &run.settings)
            })
            .into_iter()
            .flatten(),
        ),
        ..Overview::default()
    };
    traffic::collect(&mut run.processes, grid, &run.settings, &mut overview);
    overview
}
