//! A trace that is indexed for the timeline, with the layers that have been asked for so far.

use std::ops::Range;
use std::sync::OnceLock;

use compile_once::{parallel, vec_of};
use cube_io::{CnodeId, LocationId, LocationKind, RegionClass, UsefulKind};
use pop_metrics::computation::{BurstLayers, RunPhases, Timeline};
use pop_trace::observe::{Index, Layer};

use crate::error::{ErrorKind, Result};

/// More threads would not make a picture come sooner.
const MOST_THREADS: usize = 8;

pub(crate) struct Indexed {
    pub timeline: Timeline,
    /// By region.
    pub activities: Vec<Activity>,
    /// The threads and the streams.
    pub rows: Vec<LocationId>,
    /// By process: its number for people.
    pub ranks: Vec<u32>,
    pub bursts: OnceLock<Result<BurstLayers>>,
    pub phases: OnceLock<Result<(Layer, RunPhases)>>,
    pub critical_path: OnceLock<Result<Layer>>,
    /// Its own, so that a zoom does not queue behind an analysis.
    pool: rayon::ThreadPool,
}

/// What a location can be doing, in the order in which a column stacks them. The page has the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Activity {
    Computation,
    Files,
    Copy,
    Runtime,
    Threading,
    WaitingForThreads,
    Mpi,
    WaitingInMpi,
    Measurement,
    NotRunning,
}

pub(crate) const ACTIVITIES: usize = Activity::NotRunning as usize + 1;

type ActivityOfKey = fn(&Indexed, u32) -> Activity;

impl Activity {
    fn of(class: RegionClass) -> Self {
        match class {
            RegionClass::Useful(UsefulKind::FileIo) => Self::Files,
            RegionClass::Useful(_) => Self::Computation,
            RegionClass::Mpi(_) => Self::Mpi,
            RegionClass::OpenMp(_) | RegionClass::Pthread(_) => Self::Threading,
            RegionClass::Overhead => Self::Measurement,
            RegionClass::AcceleratorIdle | RegionClass::NotRunning => Self::NotRunning,
            _ => Self::Runtime,
        }
    }
}

/// Makes parts of `all` ticks that exclude each other. `sums` are by activity, and hold the waits
/// and the copies also in the calls that they lie in: some tracers put a region around each copy.
#[inline(always)]
pub(crate) fn set_apart(sums: &[u64], all: u64) -> [u64; ACTIVITIES] {
    use Activity::*;
    #[inline(always)]
    fn take(sums: &mut [u64; ACTIVITIES], part: Activity, whole: Activity) {
        let rest = sums[whole as usize].saturating_sub(sums[part as usize]);
        (sums[part as usize], sums[whole as usize]) = (sums[whole as usize] - rest, rest);
    }
    let mut sums = *sums.first_chunk().unwrap_or(&[0; ACTIVITIES]);
    take(&mut sums, WaitingInMpi, Mpi);
    take(&mut sums, WaitingForThreads, Threading);
    if let copies @ 1.. = sums[Copy as usize] {
        sums[Runtime as usize] = sums[Runtime as usize].saturating_sub(copies);
        sums[Copy as usize] = 0;
        sums[Copy as usize] = copies.min(all.saturating_sub(sums.iter().sum()));
    }
    sums
}

impl Indexed {
    pub fn new(timeline: Timeline) -> Result<Self> {
        let index = timeline.index();
        let (definitions, mut rows, mut ranks) = (&index.definitions, Vec::new(), Vec::new());
        for (id, location) in (0..).map(LocationId).zip(&definitions.locations) {
            rows.extend((location.kind != LocationKind::Metric).then_some(id));
            if index.rank_of(id) as usize == ranks.len() {
                ranks.push(definitions[location.group].rank);
            }
        }
        let classes = definitions.regions.iter().map(|it| it.class());
        let threads = rayon::current_num_threads().min(MOST_THREADS);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        Ok(Self {
            activities: vec_of(classes.map(Activity::of)),
            rows,
            ranks,
            bursts: OnceLock::new(),
            phases: OnceLock::new(),
            critical_path: OnceLock::new(),
            pool: pool.map_err(|error| ErrorKind::Io.because(error.to_string()))?,
            timeline,
        })
    }

    pub fn index(&self) -> &Index {
        self.timeline.index()
    }

    /// The region of a key of the calls.
    pub fn region_of(&self, cnode: u32) -> u32 {
        self.index().definitions[CnodeId(cnode)].region.0
    }

    pub fn activity_of(&self, cnode: u32) -> Activity {
        self.activities[self.region_of(cnode) as usize]
    }

    /// The layers that tell of activities, the calls first, with the activity of each key.
    pub fn layers(&self) -> [(&Layer, ActivityOfKey); 3] {
        let waiting = |this: &Self, key: u32| match this
            .activity_of(this.index().wait_states[key as usize].cnode.0)
        {
            Activity::Mpi => Activity::WaitingInMpi,
            _ => Activity::WaitingForThreads,
        };
        [
            (&self.index().calls, Self::activity_of),
            (&self.index().waits, waiting),
            (&self.index().transfers, |_, _| Activity::Copy),
        ]
    }

    /// The time so many seconds after the first event.
    pub fn time(&self, seconds: f64) -> u64 {
        let index = self.index();
        (index.origin).saturating_add((seconds * index.ticks_per_second as f64).round() as u64)
    }

    /// The inverse. A picture's first column can begin before the first event.
    pub fn moment(&self, time: u64) -> f64 {
        let index = self.index();
        time.wrapping_sub(index.origin) as i64 as f64 / index.ticks_per_second as f64
    }

    pub fn moments(&self, ticks: &Range<u64>) -> [f64; 2] {
        [ticks.start, ticks.end].map(|time| self.moment(time))
    }

    pub fn seconds(&self, ticks: u64) -> f64 {
        ticks as f64 / self.index().ticks_per_second as f64
    }

    /// All of the trace, with the instant of its last event.
    pub fn whole(&self) -> Range<u64> {
        let ticks = &self.index().ticks;
        ticks.start..ticks.end.saturating_add(1)
    }

    /// Works on some locations in parallel.
    pub fn map<T: Send>(
        &self,
        locations: &[LocationId],
        work: &(dyn Fn(LocationId) -> Result<T> + Sync),
    ) -> Result<Vec<T>> {
        let count = self.index().definitions.locations.len();
        if locations.iter().any(|it| it.index() >= count) {
            return Err(ErrorKind::BadRequest.because("there is no such thread"));
        }
        self.pool
            .install(|| parallel::try_map(locations, |&it| work(it)))
    }
}
