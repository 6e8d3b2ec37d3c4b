//! The processes and CPU threads of a profile. GPU streams and metric locations are neither.

use std::ops::RangeInclusive;

use compile_once::{Order, vec_of};
use cube_io::{GroupKind, LocationKind, Profile};

use super::Wanted;
use crate::error::{ErrorKind, Result};

/// A condensed profile that claims more threads than this is taken to be damaged.
const MOST_CONDENSED_THREADS: usize = 1 << 22;

#[derive(Clone, Debug)]
pub(crate) struct Team {
    /// In the order of their ranks.
    pub processes: Vec<Process>,
}

#[derive(Clone, Debug)]
pub(crate) struct Process {
    pub rank: u64,
    /// The positions of its threads in a row, the master first. Never empty.
    pub columns: Vec<usize>,
    /// More than the columns if the profile is condensed.
    pub threads: usize,
}

impl Process {
    pub fn master(&self) -> usize {
        self.columns[0]
    }

    /// The values of its threads in `row`, added up.
    pub fn sum(&self, row: &[f64]) -> f64 {
        self.columns.iter().map(|&at| row[at]).sum()
    }
}

impl Team {
    pub fn of(profile: &Profile, metrics: &Wanted) -> Result<Self> {
        let definitions = profile.definitions();
        let mut threads_in = vec![1usize; definitions.locations.len()];
        if let Some(metric) = metrics.threads {
            profile.for_each_exclusive_i64(metric, |_, row| {
                for (most, &threads) in threads_in.iter_mut().zip(row) {
                    *most = (*most).max(threads.clamp(0, i32::MAX.into()) as usize);
                }
            })?;
        }
        let mut members = vec![Vec::new(); definitions.groups.len()];
        for (column, location) in definitions.locations.iter().enumerate() {
            if location.kind == LocationKind::Thread {
                members[location.group.index()].push(column);
            }
        }
        let mut processes = Vec::new();
        for (group, mut columns) in definitions.groups.iter().zip(members) {
            // Cube pads a system tree with processes named VOID.
            let is_process = group.kind == GroupKind::Process && !group.name.contains("VOID");
            if is_process && !columns.is_empty() {
                columns.order_by_key(|&column| definitions.locations[column].rank);
                let threads = columns.iter().map(|&column| threads_in[column]);
                processes.push(Process {
                    rank: group.rank.into(),
                    threads: threads.fold(0, usize::saturating_add),
                    columns,
                });
            }
        }
        processes.order_by_key(|process| process.rank);
        let team = Self { processes };
        if team.is_condensed() && team.threads() > MOST_CONDENSED_THREADS {
            return Err(ErrorKind::Profile.because(format!(
                "its metric `num_threads` claims more than {MOST_CONDENSED_THREADS} threads"
            )));
        }
        Ok(team)
    }

    pub fn threads(&self) -> usize {
        let threads = self.processes.iter().map(|process| process.threads);
        threads.fold(0, usize::saturating_add)
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> + Clone {
        self.processes.iter().flat_map(|it| &it.columns).copied()
    }

    /// The values of its threads in `row`, added up.
    pub fn sum(&self, row: &[f64]) -> f64 {
        self.columns().map(|at| row[at]).sum()
    }

    pub fn has_rank(&self, rank: u64) -> bool {
        let found = self.processes.binary_search_by_key(&rank, |it| it.rank);
        found.is_ok()
    }

    pub fn masters(&self) -> impl Iterator<Item = usize> + Clone {
        self.processes.iter().map(Process::master)
    }

    pub fn is_condensed(&self) -> bool {
        self.processes
            .iter()
            .any(|it| it.threads > it.columns.len())
    }

    /// Ranks x threads, such as `4x2`, or `3x1-3` if the processes differ.
    pub fn layout(&self) -> String {
        layout(self.processes.iter().map(|process| process.threads))
    }

    /// The processes with these ranks, or all for none.
    pub fn restricted(&self, ranks: &[RangeInclusive<u64>]) -> Result<Self> {
        let mut ends = ranks.iter().flat_map(|it| [*it.start(), *it.end()]);
        if let Some(missing) = ends.find(|&rank| !self.has_rank(rank)) {
            let [first, last] =
                [self.processes.first(), self.processes.last()].map(|p| p.map_or(0, |p| p.rank));
            return Err(ErrorKind::BadQuery.because(format!(
                "there is no rank {missing}; the ranks are {first} to {last}"
            )));
        }
        if let Some(range) = ranks.iter().find(|range| range.is_empty()) {
            let cause = format!("the ranks {}-{} run backwards", range.start(), range.end());
            return Err(ErrorKind::BadQuery.because(cause));
        }
        let is_wanted = |process: &&Process| {
            ranks.is_empty() || ranks.iter().any(|range| range.contains(&process.rank))
        };
        Ok(Self {
            processes: vec_of(self.processes.iter().filter(is_wanted).cloned()),
        })
    }
}

/// The title of a run whose processes have these numbers of threads.
pub(crate) fn layout(sizes: impl Iterator<Item = usize> + Clone) -> String {
    let processes = sizes.clone().count();
    match (sizes.clone().min().unwrap_or(0), sizes.max().unwrap_or(0)) {
        (least, most) if least == most => format!("{processes}x{most}"),
        (least, most) => format!("{processes}x{least}-{most}"),
    }
}
