//! What the threads did over time.

use std::ops::Range;

use compile_once::vec_of;
use cube_io::RegionClass;
use serde::Serialize;

use super::traced::Traced;
use super::view::largest;
use crate::error::Result;

const NAMED_REGIONS: usize = 5;
/// The bins of all rows together, which bounds the size of a picture.
const MOST_CELLS: usize = 100_000;

/// The whole run, in rows of equal bins.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Activities {
    /// What the bins cover, in seconds from the first event.
    pub seconds: Range<f64>,
    /// The number of bins.
    pub bins: usize,
    /// What a thread can be doing.
    pub activities: Vec<Activity>,
    /// The most threads that share a row.
    pub threads_per_row: usize,
    /// Whether the rows are the threads of ranks that have several.
    pub rows_are_threads: bool,
    /// The label of each row: a rank, `rank.thread`, or a range of ranks.
    pub labels: Vec<String>,
    /// For each row, bin by bin, the share of each activity. It is too bulky to be serialised.
    #[serde(skip)]
    pub shares: Vec<Vec<f32>>,
}

/// What a thread can be doing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Activity {
    /// Computing in this region's own code.
    Region(String),
    /// Computing anywhere else.
    Computation,
    /// An MPI call.
    Mpi,
    /// Synchronising or managing threads.
    Threading,
    /// Other runtimes, the measurement, or not running.
    Other,
    /// Nothing, like a worker between parallel regions.
    Idle,
}

impl Activities {
    pub(super) fn of(traced: &Traced) -> Result<Self> {
        let (view, overview) = (&traced.view, traced.overview);
        let times = view.by_region(&view.useful_times()?);
        let mut named = largest(&times, NAMED_REGIONS);
        let whole: f64 = times.iter().sum();
        named.retain(|&region| (0.005..0.999).contains(&(times[region] / whole)));
        let regions = named.iter().map(|&it| view.region(it).name);
        let others = [
            Activity::Computation,
            Activity::Threading,
            Activity::Mpi,
            Activity::Other,
            Activity::Idle,
        ];
        let activities = vec_of(regions.map(Activity::Region).chain(others));
        let activity_of = |(path, region)| match view.class(path) {
            RegionClass::Useful(_) => named.iter().take_while(|&&it| it != region).count(),
            RegionClass::OpenMp(_) | RegionClass::Pthread(_) => named.len() + 1,
            RegionClass::Mpi(_) => named.len() + 2,
            _ => named.len() + 3,
        };
        let paths = view.regions_of_paths().into_iter().enumerate();
        let by_path = vec_of(paths.map(activity_of));

        let of_threads = traced.rows_of_threads();
        let rows_are_threads = of_threads.is_some();
        let rows = of_threads.unwrap_or_else(|| vec_of(traced.rows_of_timeline()));
        let merged = (rows.len() * overview.bins).div_ceil(MOST_CELLS).max(1);
        let bins = overview.bins.div_ceil(merged);
        let width = traced.bin_seconds() * merged as f64;
        let mut shares = vec![vec![0f32; bins * activities.len()]; rows.len()];
        for ((_, threads), shares) in rows.iter().zip(&mut shares) {
            for cell in threads.iter().flat_map(|thread| &thread.time_by_bin) {
                let place =
                    cell.key as usize / merged * activities.len() + by_path[cell.cnode.index()];
                shares[place] += (cell.amount / width / threads.len() as f64) as f32;
            }
            for bin in shares.chunks_exact_mut(activities.len()) {
                bin[activities.len() - 1] = (1.0 - bin.iter().sum::<f32>()).max(0.0);
            }
        }
        let start = overview.seconds.start;
        let timeline = Self {
            seconds: start..start + bins as f64 * width,
            bins,
            activities,
            threads_per_row: rows.iter().map(|row| row.1.len()).max().unwrap_or(1),
            rows_are_threads,
            labels: vec_of(rows.into_iter().map(|row| row.0)),
            shares,
        };
        Ok(timeline.without_unused())
    }

    fn without_unused(mut self) -> Self {
        let count = self.activities.len();
        let occurs = |activity: usize| {
            let rows = self.shares.iter();
            let mut shares = rows.flat_map(|row| row.iter().skip(activity).step_by(count));
            shares.any(|&share| share > 1e-4)
        };
        let used = vec_of((0..count).map(occurs));
        for row in &mut self.shares {
            let mut is_used = used.iter().cycle();
            row.retain(|_| is_used.next() == Some(&true));
        }
        let mut is_used = used.iter();
        self.activities.retain(|_| is_used.next() == Some(&true));
        self
    }
}
