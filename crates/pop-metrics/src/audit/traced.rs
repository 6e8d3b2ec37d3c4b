//! The part of a trace's overview that lies in a focus.

use std::ops::Range;

use compile_once::vec_of;
use pop_trace::observe::{KeyedSum, Overview, ThreadOverview};

use super::view::View;
use crate::error::Result;
use crate::measurement::Measurement;
use crate::query::Focus;

/// The stretches into which a focus is cut to show change. Each should hold several iterations.
const STRETCHES: usize = 20;
const MOST_ROWS: usize = 64;

/// A trace's outline, with the analysis whose call paths it names.
pub(super) struct Outline {
    pub measurement: Measurement,
    pub overview: Overview,
}

pub(super) struct Traced<'a> {
    pub view: View<'a>,
    pub overview: &'a Overview,
    /// Each rank of the focus, with its threads.
    pub ranks: Vec<(u64, Vec<&'a ThreadOverview>)>,
    /// The bins from the focus's first moment to its last.
    bins: Range<usize>,
    in_focus: Vec<bool>,
}

impl<'a> Traced<'a> {
    pub fn new(outline: &'a Outline, focus: &Focus) -> Result<Self> {
        let (view, overview) = (View::new(&outline.measurement, focus)?, &outline.overview);
        let in_focus = view.reducer.flags(view.terms.iter().map(|it| it.counts_as));
        let threads = &overview.threads;
        let thread = |&column: &usize| {
            let place = threads.binary_search_by_key(&column, |it| it.location.index());
            place.ok().map(|place| &threads[place])
        };
        let ranks = vec_of(
            (view.team.processes.iter())
                .map(|it| (it.rank, vec_of(it.columns.iter().filter_map(thread)))),
        );
        let threads = ranks.iter().flat_map(|rank| &rank.1);
        let cells = threads.flat_map(|it| &it.time_by_bin);
        let bins = (cells.filter(|cell| in_focus[cell.cnode.index()]))
            .map(|cell| cell.key as usize..cell.key as usize + 1)
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        Ok(Self {
            view,
            overview,
            ranks,
            bins: bins.unwrap_or(0..1),
            in_focus,
        })
    }

    pub fn within<'t, K>(
        &self,
        tallies: &'t [KeyedSum<K>],
    ) -> impl Iterator<Item = &'t KeyedSum<K>> {
        tallies.iter().filter(|it| self.in_focus[it.cnode.index()])
    }

    pub fn bin_seconds(&self) -> f64 {
        (self.overview.seconds.end - self.overview.seconds.start) / self.overview.bins as f64
    }

    fn stretches(&self) -> usize {
        STRETCHES.min(self.bins.len())
    }

    /// The times at which the stretches begin, and at which the last one ends.
    pub fn edges(&self) -> Vec<f64> {
        let bin = |stretch: usize| {
            self.bins.start + (stretch * self.bins.len()).div_ceil(self.stretches())
        };
        let time = |stretch| self.overview.seconds.start + bin(stretch) as f64 * self.bin_seconds();
        vec_of((0..=self.stretches()).map(time))
    }

    /// For each stretch, the values per second.
    pub fn rates(&self, values: impl Iterator<Item = (u32, f64)>) -> Vec<f64> {
        let mut sums = vec![0.0; self.stretches()];
        for (bin, value) in values.filter(|it| self.bins.contains(&(it.0 as usize))) {
            sums[(bin as usize - self.bins.start) * self.stretches() / self.bins.len()] += value;
        }
        let edges = self.edges();
        let pairs = sums.into_iter().zip(edges.windows(2));
        vec_of(pairs.map(|(sum, it)| sum / (it[1] - it[0])))
    }

    /// The rows of a figure, each with its label and its threads.
    pub fn rows(&self) -> impl Iterator<Item = (String, Vec<&'a ThreadOverview>)> {
        self.rows_up_to(MOST_ROWS)
    }

    /// Rows that mix many threads must be tall enough to show their shares.
    pub fn rows_of_timeline(&self) -> impl Iterator<Item = (String, Vec<&'a ThreadOverview>)> {
        let is_mixed = self.ranks.len() > MOST_ROWS;
        self.rows_up_to(if is_mixed { MOST_ROWS / 4 } else { MOST_ROWS })
    }

    fn rows_up_to(&self, most: usize) -> impl Iterator<Item = (String, Vec<&'a ThreadOverview>)> {
        let ranks_per_row = self.ranks.len().div_ceil(most).max(1);
        self.ranks.chunks(ranks_per_row).map(|ranks| {
            let threads = ranks.iter().flat_map(|rank| rank.1.iter().copied());
            let label = range_label(ranks[0].0, ranks[ranks.len() - 1].0);
            (label, vec_of(threads))
        })
    }

    /// A row for each thread, unless they are too many.
    pub fn rows_of_threads(&self) -> Option<Vec<(String, Vec<&'a ThreadOverview>)>> {
        let rows = self.ranks.iter().flat_map(|(rank, threads)| {
            let numbered = threads.iter().enumerate();
            numbered.map(move |(number, &thread)| (format!("{rank}.{number}"), vec![thread]))
        });
        let threads = self.view.threads.len();
        (threads <= MOST_ROWS && threads > self.ranks.len()).then(|| vec_of(rows))
    }
}

pub(super) fn range_label(first: u64, last: u64) -> String {
    match first == last {
        true => first.to_string(),
        false => format!("{first}-{last}"),
    }
}
