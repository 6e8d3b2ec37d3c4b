//! How large a trace of a profiled run would be, and what a filter would save.

mod events;
mod filter;
mod pattern;
mod text;
mod usage;

use compile_once::Order;
use serde::{Deserialize, Serialize};

pub use filter::Filter;

use crate::{Error, Profile, Result};

/// Score-P's smallest trace buffer, and what it needs beside it for each thread.
const CHUNK: u64 = 2 << 20;

/// The order of the rows of a [`Score`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScoreOrder {
    /// The largest buffer first.
    #[default]
    MaxBuffer,
    /// The most time first.
    TotalTime,
    /// The shortest visits first.
    TimePerVisit,
    /// The most visits first.
    Visits,
    /// By name.
    Name,
}

impl ScoreOrder {
    const ALL: [(&str, Self); 5] = [
        ("maxbuffer", Self::MaxBuffer),
        ("totaltime", Self::TotalTime),
        ("timepervisit", Self::TimePerVisit),
        ("visits", Self::Visits),
        ("name", Self::Name),
    ];

    /// The word that `scorep-score -s` has for it, such as `totaltime`.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    fn sort(self, rows: &mut [ScoreRow]) {
        rows.order_by(|a, b| match self {
            Self::MaxBuffer => b.max_buffer_bytes.cmp(&a.max_buffer_bytes),
            Self::TotalTime => b.time.total_cmp(&a.time),
            Self::TimePerVisit => a.time_per_visit().total_cmp(&b.time_per_visit()),
            Self::Visits => b.visits.cmp(&a.visits),
            Self::Name => a.name.cmp(&b.name),
        });
    }
}

impl std::str::FromStr for ScoreOrder {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        let names = Self::ALL.map(|(name, _)| name);
        let found = names.iter().position(|it| it.eq_ignore_ascii_case(word));
        let unknown = || Error::invalid(format!("{word:?} is none of {}", names.join(", ")));
        Ok(Self::ALL[found.ok_or_else(unknown)?].1)
    }
}

/// How to score a profile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ScoreOptions {
    /// What the trace run would leave out.
    pub filter: Option<Filter>,
    /// How many hardware counters the trace run would record.
    pub counters: u32,
    /// Shows the linker's names of regions.
    pub mangled: bool,
    /// The order of the rows.
    pub order: ScoreOrder,
}

/// A region, or all regions of a type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScoreRow {
    /// The name of the region or of the type.
    pub name: String,
    /// The linker's name of the region.
    pub mangled_name: String,
    /// `MPI`, `OMP` and so on; `COM` for user code that leads to those, `USR` for other user code.
    pub group: String,
    /// Whether the filter leaves it out; `None` without a filter, or if it leaves out a part.
    pub filtered: Option<bool>,
    /// The bytes that it takes on the process where that is most.
    pub max_buffer_bytes: u64,
    /// The bytes that it takes on all processes.
    pub total_bytes: u64,
    /// Its visits on all threads.
    pub visits: u64,
    /// The samples that hit it, if the run was sampled.
    pub hits: Option<u64>,
    /// Its exclusive time on all threads, in seconds.
    pub time: f64,
}

impl ScoreRow {
    /// The mean exclusive time of a visit in seconds, or 0 without visits.
    pub fn time_per_visit(&self) -> f64 {
        if self.visits == 0 {
            0.0
        } else {
            self.time / self.visits as f64
        }
    }
}

/// The table and the estimate of `scorep-score`. It displays as that tool prints them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Score {
    /// The size of the whole trace, after filtering.
    pub trace_bytes: u64,
    /// The size of the largest trace of one process, after filtering.
    pub max_buffer_bytes: u64,
    /// The `SCOREP_TOTAL_MEMORY` with which no buffer is flushed during the run.
    pub total_memory_bytes: u64,
    /// The exclusive time of all regions, in seconds.
    pub time: f64,
    /// `ALL` and each type of region, without the filter.
    pub groups: Vec<ScoreRow>,
    /// What the filter leaves of each, and as `FLT` what it removes.
    pub filtered_groups: Vec<ScoreRow>,
    /// The regions that a trace would hold.
    pub regions: Vec<ScoreRow>,
}

impl Profile {
    /// Estimates the trace of the same run from the visits of each region.
    pub fn score(&self, options: &ScoreOptions) -> Result<Score> {
        let profile = self.expand_clusters()?;
        let mut score = usage::rows(&profile, options)?;
        let all = score.filtered_groups.first().or(score.groups.first());
        let all = all.cloned().unwrap_or_default();
        let members = profile.definitions.locations_by_group();
        let threads = members.iter().map(Vec::len).max().unwrap_or(0) as u64;
        score.time = score.groups.first().map_or(0.0, |all| all.time);
        (score.trace_bytes, score.max_buffer_bytes) = (all.total_bytes, all.max_buffer_bytes);
        let buffer = all.max_buffer_bytes.max(CHUNK);
        score.total_memory_bytes = buffer.saturating_add(CHUNK * threads);
        options.order.sort(&mut score.groups);
        options
            .order
            .sort(score.filtered_groups.get_mut(1..).unwrap_or_default());
        options.order.sort(&mut score.regions);
        for rows in [
            &mut score.groups,
            &mut score.filtered_groups,
            &mut score.regions,
        ] {
            rows.retain(|row| row.total_bytes > 0);
        }
        Ok(score)
    }
}

impl Score {
    /// A filter file that leaves out the user's regions which are shorter than `max_time_per_visit`
    /// seconds and take at least `min_buffer_share` of the largest buffer, and those already filtered.
    pub fn propose_filter(&self, max_time_per_visit: f64, min_buffer_share: f64) -> String {
        let is_wasteful = |row: &ScoreRow| {
            let is_large =
                row.max_buffer_bytes as f64 >= min_buffer_share * self.max_buffer_bytes as f64;
            row.group == "USR"
                && row.visits > 0
                && is_large
                && row.time_per_visit() < max_time_per_visit
        };
        let [begin, end] = filter::REGIONS;
        let mut text = format!(
            "# Short and frequent regions that lead to no MPI or OpenMP call.\n{begin}\n  EXCLUDE MANGLED\n"
        );
        let is_listed = |row: &&ScoreRow| row.filtered == Some(true) || is_wasteful(row);
        for row in self.regions.iter().filter(is_listed) {
            let (name, visits) = (text::printable(&row.name), row.visits);
            let microseconds = row.time_per_visit() * 1e6;
            text += &format!(
                "    {}  # {name}: {visits} visits of {microseconds:.2} us\n",
                filter::escape(&row.mangled_name)
            );
        }
        text + end + "\n"
    }
}
