//! Regions, call paths or wait states, with a column for each run.

use std::str::FromStr;

use compile_once::{Order, descending, vec_of};
use serde::Serialize;

use super::matching::Matching;
use super::values::{Over, Sums, Values};
use crate::SCHEMA;
use crate::error::{Error, ErrorKind, Result};
use crate::measurement::{Measurement, labels};
use crate::query::Focus;
use crate::words::RegionLabel;

/// A longer call path is given by its last steps, so that a deep tree gives no quadratic text.
const LONGEST_PATH: usize = 256;

/// The wait states of which none is a part of another.
#[rustfmt::skip]
const WAIT_STATES: &[(&str, &str)] = &[
    ("mpi_latesender", "Late Sender"),
    ("mpi_latereceiver", "Late Receiver"),
    ("mpi_wait_probe", "Wait in probe"),
    ("mpi_barrier_wait", "Wait at MPI barrier"),
    ("mpi_wait_nxn", "Wait at N x N"),
    ("mpi_wait_nxn_irregular", "Wait at irregular N x N"),
    ("mpi_wait_neighbourhood", "Wait for neighbours"),
    ("mpi_wait_nonblocking_collective", "Wait for non-blocking collective"),
    ("mpi_earlyreduce", "Early Reduce"),
    ("mpi_earlyscan", "Early Scan"),
    ("mpi_latebroadcast", "Late Broadcast"),
    ("mpi_finalize_wait", "Wait at Finalize"),
    ("mpi_rma_wait_at_create", "Wait at Create"),
    ("mpi_rma_wait_at_free", "Wait at Free"),
    ("mpi_rma_wait_at_fence", "Wait at Fence"),
    ("mpi_wait_window_fence", "Wait at window fence"),
    ("mpi_rma_early_wait", "Early Wait"),
    ("mpi_rma_sync_late_post", "Late Post in synchronisation"),
    ("mpi_rma_comm_late_post", "Late Post in communication"),
    ("mpi_rma_sync_lock_competition", "Window lock contention in synchronisation"),
    ("mpi_rma_comm_lock_competition", "Window lock contention in communication"),
    ("mpi_rma_sync_wait_for_progress", "Wait for Progress in synchronisation"),
    ("mpi_rma_comm_wait_for_progress", "Wait for Progress in communication"),
    ("omp_ibarrier_wait", "Wait at implicit OpenMP barrier"),
    ("omp_ebarrier_wait", "Wait at explicit OpenMP barrier"),
    ("omp_lock_contention_critical", "Contention for a critical section"),
    ("omp_lock_contention_api", "Contention for an OpenMP lock"),
    ("pthread_lock_contention_mutex_lock", "Contention for a mutex"),
    ("pthread_lock_contention_conditional", "Contention at a condition variable"),
];

/// What the rows of a [`RunTable`] are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum Rows {
    /// Regions, whoever calls them.
    #[default]
    #[serde(rename = "region")]
    Regions,
    /// Call paths.
    #[serde(rename = "call-path")]
    CallPaths,
    /// The kinds of waiting, which only a trace or its analysis has.
    #[serde(rename = "wait-state")]
    WaitStates,
}

impl Rows {
    /// The name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Regions => "region",
            Self::CallPaths => "call-path",
            Self::WaitStates => "wait-state",
        }
    }
}

impl FromStr for Rows {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [Self::Regions, Self::CallPaths, Self::WaitStates];
        crate::words::names::parse("kind of row", name, &all, |it| it.name())
    }
}

/// What a [`RunTable`] holds. The default is each region's own time.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunTableOptions {
    /// What the rows are.
    pub rows: Rows,
    /// The metric of regions and call paths, if not `time`.
    pub metric: Option<String>,
    /// Whether a region or call path includes all that it calls.
    pub inclusive: bool,
    /// Without it: the master threads for `time`, and the sum for all else.
    pub over: Option<Over>,
    /// The part of the runs.
    pub focus: Focus,
    /// A row needs this share of the total in some run.
    pub min_share: f64,
    /// Names for the runs' labels, in their order.
    pub labels: Vec<String>,
}

/// Several runs side by side. It serialises as the output of `pop-cli compare --format json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RunTable {
    /// The version of the serialised form.
    pub schema: u32,
    /// What the rows are.
    pub by: Rows,
    /// The metric's unique name. Wait states have their own.
    pub metric: Option<String>,
    /// Its unit, as in the file.
    pub unit: String,
    /// Whether a row includes all that it calls.
    pub inclusive: bool,
    /// How the threads' values became one.
    pub over: Over,
    /// The focus in words, unless it is the whole run.
    pub focus: Option<String>,
    /// The title of each run. They are ordered by their number of threads.
    pub runs: Vec<String>,
    /// Each run's value for all of the focus.
    pub totals: Vec<f64>,
    /// How many rows are left out as small.
    pub hidden_rows: usize,
    /// The others: for two runs of one size the largest change first, else the largest value.
    pub rows: Vec<RunRow>,
}

/// One region, call path or wait state in each run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RunRow {
    /// The region's demangled name in the last run that has it, or the wait state's.
    pub name: String,
    /// What to ask for to see more: a pattern for a [`Focus`], or the wait state's metric.
    pub key: String,
    /// A value for each run. `None` where a run does not have it.
    pub values: Vec<Option<f64>>,
    /// The last run's value less the first's. A region that a run lacks counts as 0 there.
    pub change: Option<f64>,
}

impl RunTable {
    /// Lays the runs side by side.
    ///
    /// # Errors
    ///
    /// If there is no run, or one lacks the metric, the focus or the wait states.
    pub fn new(runs: &[Measurement], options: &RunTableOptions) -> Result<Self> {
        let labels = labels::distinct_labels(runs, &options.labels)?;
        let mut order = vec_of(runs.iter().zip(labels));
        order.order_by_key(|it| it.0.threads());
        let (runs, labels): (Vec<_>, _) = order.into_iter().unzip();
        Self::in_order(&runs, labels, options)
    }

    pub(crate) fn in_order(
        runs: &[&Measurement],
        labels: Vec<String>,
        options: &RunTableOptions,
    ) -> Result<Self> {
        let Some(first) = runs.first() else {
            return Err(ErrorKind::BadQuery.because("a table needs a run"));
        };
        let is_time = (options.metric.as_ref()).is_none_or(|it| it.eq_ignore_ascii_case("time"));
        let is_of_code = options.rows != Rows::WaitStates;
        let over = Over::settled(options.over, runs, is_time, is_of_code);
        let mut table = Self {
            schema: SCHEMA,
            by: options.rows,
            metric: None,
            unit: "sec".into(),
            inclusive: options.inclusive,
            over,
            focus: super::in_words(&options.focus),
            runs: labels,
            totals: Vec::new(),
            hidden_rows: 0,
            rows: Vec::new(),
        };
        match options.rows {
            Rows::WaitStates => table.add_wait_states(runs, options)?,
            _ => table.add_code(runs, options)?,
        }
        let is_change = runs.len() == 2 && first.threads() == runs[1].threads();
        let size = |row: &RunRow| match row.change {
            Some(change) if is_change => change.abs(),
            _ => (row.values.iter().flatten()).fold(0.0, |most, it| it.abs().max(most)),
        };
        table.rows = descending(table.rows, size);
        Ok(table)
    }

    /// Whether a row with these values is listed. One that is 0 everywhere does not even count.
    fn lists(&mut self, values: &[Option<f64>], min_share: f64) -> bool {
        let mut sizes = (values.iter().zip(&self.totals))
            .filter_map(|(value, total)| Some((value.filter(|&it| it != 0.0)?.abs(), total.abs())))
            .peekable();
        let has_values = sizes.peek().is_some();
        let is_large = sizes.any(|(value, total)| value >= min_share * total);
        self.hidden_rows += usize::from(has_values && !is_large);
        is_large
    }

    fn add_code(&mut self, runs: &[&Measurement], options: &RunTableOptions) -> Result<()> {
        let all = Values::of_each(runs, options.metric.as_deref(), &options.focus, self.over)?;
        let about = all[0].about();
        (self.metric, self.unit) = (Some(about.name.clone()), about.unit.clone());
        let definitions = vec_of(all.iter().map(Values::definitions));
        let Matching { item_of, items } =
            Matching::new(&definitions, options.rows == Rows::CallPaths);
        let mut columns = Vec::new();
        for (values, item_of) in all.iter().zip(&item_of) {
            let own = values.own()?;
            self.totals.push(own.iter().sum());
            columns.push(values.by_group(&own, item_of, items.len()));
        }
        let value = |it: Sums| match options.inclusive {
            true => it.inclusive,
            false => it.own,
        };
        for (item, &(run, id)) in items.iter().enumerate() {
            let values = vec_of(columns.iter().map(|column| column[item].map(value)));
            if self.lists(&values, options.min_share) {
                let region = definitions[run].region_of(id);
                let [first, last] = [0, runs.len() - 1].map(|it| values[it].unwrap_or(0.0));
                self.rows.push(RunRow {
                    name: RegionLabel::of(region).readable_name,
                    key: match options.rows {
                        Rows::CallPaths => definitions[run].call_path_end(id, LONGEST_PATH),
                        _ => region.name.clone(),
                    },
                    change: (runs.len() > 1).then_some(last - first),
                    values,
                });
            }
        }
        Ok(())
    }

    fn add_wait_states(&mut self, runs: &[&Measurement], options: &RunTableOptions) -> Result<()> {
        let mut rows = vec![Vec::new(); WAIT_STATES.len()];
        for run in runs {
            if !run.reducer().metrics.is_analysis {
                let cause = "a profile has no wait states; they need a trace or its analysis";
                return Err(ErrorKind::BadQuery.because(cause).at(run.name()));
            }
            let definitions = run.definitions();
            for (values, (name, _)) in rows.iter_mut().zip(WAIT_STATES) {
                let total = |_| Values::new(run, Some(name), &options.focus, self.over)?.total();
                let metric = definitions.find_metric(name);
                values.push(metric.map(total).transpose()?);
            }
            let last = rows.iter().filter_map(|values: &Vec<_>| *values.last()?);
            self.totals.push(last.sum());
        }
        for (values, (key, name)) in rows.into_iter().zip(WAIT_STATES) {
            if self.lists(&values, options.min_share) {
                let ends = values[0]
                    .zip(values[runs.len() - 1])
                    .filter(|_| runs.len() > 1);
                self.rows.push(RunRow {
                    name: (*name).into(),
                    key: (*key).into(),
                    change: ends.map(|(first, last)| last - first),
                    values,
                });
            }
        }
        Ok(())
    }
}
