//! Adding up the rows of one metric, reading as few as possible.
//!
//! A call path's own value is its inclusive value less its children's. In a sum over many paths
//! most of these cancel, so of an inclusive metric only the rows are read where the kind of time
//! changes: the top of the focus, MPI calls, parallel regions and barriers.

use compile_once::Order;
use cube_io::{CnodeId, MetricId, Row, Scope};

use super::Reducer;
use crate::error::Result;
use crate::parallel::try_map;

/// Rows are split into at most this many batches, whatever the number of threads, so that sums of
/// real numbers come out the same bit for bit.
const BATCHES: usize = 8;
/// Fewer values than this are not worth another batch.
const VALUES_PER_BATCH: usize = 1 << 16;

/// The own value of `cnode`, counted as the kind of time of `counts_as`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub cnode: CnodeId,
    pub counts_as: CnodeId,
}

impl Term {
    pub fn own(cnode: CnodeId) -> Self {
        Self {
            cnode,
            counts_as: cnode,
        }
    }
}

/// Seconds or counts.
pub(crate) trait Amount: Copy + Default + Send + Sync {
    fn of_row<'a>(row: &'a Row, buffer: &'a mut Vec<Self>) -> &'a [Self];
    fn plus(self, times: i32, other: Self) -> Self;
}

impl Amount for f64 {
    fn of_row<'a>(row: &'a Row, buffer: &'a mut Vec<f64>) -> &'a [f64] {
        row.to_f64(buffer)
    }

    fn plus(self, times: i32, other: f64) -> f64 {
        self + f64::from(times) * other
    }
}

/// Counts wrap around, because real counters hold small negative differences as huge numbers.
impl Amount for i64 {
    fn of_row<'a>(row: &'a Row, buffer: &'a mut Vec<i64>) -> &'a [i64] {
        row.as_i64().unwrap_or_else(|| {
            buffer.clear();
            buffer.extend(row.values().map(|value| value.to_f64().round() as i64));
            buffer
        })
    }

    fn plus(self, times: i32, other: i64) -> i64 {
        self.wrapping_add(other.wrapping_mul(times.into()))
    }
}

/// Several sums for each location. Those that nothing was added to take no memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slots<T>(Vec<Vec<T>>);

impl<T: Amount> Slots<T> {
    pub fn get(&self, slot: usize, column: usize) -> T {
        self.0
            .get(slot)
            .and_then(|sums| sums.get(column))
            .copied()
            .unwrap_or_default()
    }

    fn add_row(&mut self, slot: usize, times: i32, values: &[T]) {
        self.0.resize(self.0.len().max(slot + 1), Vec::new());
        let sums = &mut self.0[slot];
        sums.resize(sums.len().max(values.len()), T::default());
        let pairs = sums.iter_mut().zip(values);
        // Constant factors let these loops be vectorised.
        match times {
            1 => pairs.for_each(|(sum, &value)| *sum = sum.plus(1, value)),
            -1 => pairs.for_each(|(sum, &value)| *sum = sum.plus(-1, value)),
            _ => pairs.for_each(|(sum, &value)| *sum = sum.plus(times, value)),
        }
    }

    pub fn add(&mut self, times: i32, other: &Self) {
        for (slot, values) in other.0.iter().enumerate() {
            self.add_row(slot, times, values);
        }
    }
}

impl Reducer {
    /// Adds each term to the slot that `slot_of` gives for its kind of time, if any.
    pub fn add_up<T: Amount>(
        &self,
        metric: MetricId,
        terms: &[Term],
        slot_of: &dyn Fn(CnodeId) -> Option<usize>,
    ) -> Result<Slots<T>> {
        let scope = self.profile.cheapest_scope(metric);
        let mut weights: Vec<(CnodeId, usize, i32)> = Vec::new();
        for term in terms {
            let Some(slot) = slot_of(term.counts_as) else {
                continue;
            };
            weights.push((term.cnode, slot, 1));
            if scope == Scope::Inclusive {
                let children = self.profile.children(term.cnode).iter();
                weights.extend(children.map(|&child| (child, slot, -1)));
            }
        }
        weights.order();
        weights.dedup_by(|later, earlier| {
            let same = (later.0, later.1) == (earlier.0, earlier.1);
            earlier.2 += if same { later.2 } else { 0 };
            same
        });
        weights.retain(|&(.., times)| times != 0);

        let rows: Vec<_> = weights.chunk_by(|a, b| a.0 == b.0).collect();
        let columns = self.definitions().locations.len().max(1);
        let fewest_rows = VALUES_PER_BATCH.div_ceil(columns);
        let batches = rows.chunks(rows.len().div_ceil(BATCHES).max(fewest_rows));
        let batches = try_map(batches, |rows| {
            let (mut sums, mut row, mut buffer) = (Slots::default(), Row::new(), Vec::new());
            for &weights in rows {
                let path = weights[0].0;
                if self.profile.read_row(metric, path, scope, &mut row)? {
                    let values = T::of_row(&row, &mut buffer);
                    for &(_, slot, times) in weights {
                        sums.add_row(slot, times, values);
                    }
                }
            }
            Ok(sums)
        })?;
        let mut total = Slots::default();
        batches.iter().for_each(|batch| total.add(1, batch));
        Ok(total)
    }

    /// Each location's sum over `terms`.
    pub fn by_column<T: Amount>(&self, metric: MetricId, terms: &[Term]) -> Result<Vec<T>> {
        let sums = self.add_up(metric, terms, &|_| Some(0))?;
        let columns = 0..self.definitions().locations.len();
        Ok(columns.map(|column| sums.get(0, column)).collect())
    }

    /// `summarise` of each call path's row. Paths with nothing stored get the default.
    pub fn per_path<T: Amount, S: Clone + Default + Send>(
        &self,
        metric: MetricId,
        scope: Scope,
        summarise: impl Fn(&[T]) -> S + Sync,
    ) -> Result<Vec<S>> {
        let (profile, paths) = (
            &self.profile,
            Vec::from_iter(self.definitions().cnode_ids()),
        );
        if scope != profile.cheapest_scope(metric) {
            let (mut summaries, mut buffer) = (vec![S::default(); paths.len()], Vec::new());
            profile.for_each_row(metric, scope, |cnode, row| -> Result<()> {
                summaries[cnode.index()] = summarise(T::of_row(row, &mut buffer));
                Ok(())
            })?;
            return Ok(summaries);
        }
        let batches = paths.chunks(paths.len().div_ceil(BATCHES).max(1));
        let batches = try_map(batches, |paths| {
            let (mut summaries, mut row, mut buffer) = (Vec::new(), Row::new(), Vec::new());
            for &path in paths {
                summaries.push(match profile.read_row(metric, path, scope, &mut row)? {
                    true => summarise(T::of_row(&row, &mut buffer)),
                    false => S::default(),
                });
            }
            Ok(summaries)
        })?;
        Ok(batches.concat())
    }

    /// For each call path, its own value summed over all CPU threads.
    pub fn on_threads(&self, metric: MetricId) -> Result<Vec<f64>> {
        self.per_path(metric, Scope::Exclusive, |row| self.team.sum(row))
    }

    /// Likewise its own time, in which no thread idles.
    pub fn times_on_threads(&self) -> Result<Vec<f64>> {
        let mut times = self.on_threads(self.time()?)?;
        if let Some(idle) = self.metrics.idle {
            (times.iter_mut().zip(self.on_threads(idle)?)).for_each(|(time, idle)| *time -= idle);
        }
        Ok(times)
    }

    /// For each call path, its own value summed over the threads of `team`.
    pub fn team_sums(&self, metric: MetricId, team: &super::Team) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; self.definitions().cnodes.len()];
        self.profile.for_each_exclusive_f64(metric, |id, row| {
            sums[id.index()] = team.sum(row);
        })?;
        Ok(sums)
    }

    /// Adds to each call path's own value those of all below it.
    pub fn inclusive(&self, mut values: Vec<f64>) -> Vec<f64> {
        for (index, cnode) in self.definitions().cnodes.iter().enumerate().rev() {
            if let Some(parent) = cnode.parent {
                values[parent.index()] += values[index];
            }
        }
        values
    }

    /// For each call path, its own time averaged over the master threads of `team`.
    pub fn master_times(&self, team: &super::Team) -> Result<Vec<f64>> {
        let mean = |row: &[f64]| {
            team.masters().map(|column| row[column]).sum::<f64>() / team.processes.len() as f64
        };
        let (time, cnodes) = (self.time()?, &self.definitions().cnodes);
        let scope = self.profile.cheapest_scope(time);
        let mut times = self.per_path(time, scope, mean)?;
        // Parents come first, so each child still holds its inclusive time when it is subtracted.
        for (index, cnode) in cnodes.iter().enumerate() {
            if let (Some(parent), Scope::Inclusive) = (cnode.parent, scope) {
                times[parent.index()] -= times[index];
            }
        }
        Ok(times)
    }
}
