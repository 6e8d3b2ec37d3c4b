//! Rows of activities over time.
//!
//! A bin with several activities is split from bottom to top by their shares. Showing only the
//! longest would hide, say, the fifth of each iteration that is spent in MPI.

use std::ops::Range;

use compile_once::vec_of;

use super::Color;
use super::axis::{Scale, round_step};
use super::canvas::{Canvas, label, room_for, swatch};
use super::exact;
use super::mark::{Layer, Mark, Row, Rows};
use crate::table::{Cell, Quantity, Table};

/// The bins into which spans are put.
const BINS: usize = 2048;
/// The bins of all rows together on a slide, where each step of an outline takes two elements.
const BINS_ON_A_SLIDE: usize = 16_000;
/// The stretches of time for which the data of a figure gives sums.
const DATA_COLUMNS: usize = 32;

/// What each row, such as a thread, did over time.
#[derive(Clone, Debug)]
pub struct Timeline {
    seconds: Range<f64>,
    categories: Vec<(String, Color)>,
    labels: Vec<String>,
    /// For each row, bin by bin, the share of each category.
    rows: Vec<Vec<f32>>,
}

impl Timeline {
    /// A timeline without rows.
    pub fn new(
        seconds: Range<f64>,
        categories: impl IntoIterator<Item = (impl Into<String>, Color)>,
    ) -> Self {
        let categories = categories.into_iter().map(|it| (it.0.into(), it.1));
        Self {
            seconds,
            categories: vec_of(categories),
            labels: Vec::new(),
            rows: Vec::new(),
        }
    }

    /// Adds a row from stretches of time, each with the number of its category.
    #[must_use]
    pub fn spans(
        self,
        label: impl Into<String>,
        spans: impl IntoIterator<Item = (Range<f64>, usize)>,
    ) -> Self {
        let categories = self.categories.len();
        let Range { start, end } = self.seconds;
        let place = |time: f64| ((time - start) / (end - start)).clamp(0.0, 1.0) * BINS as f64;
        let mut shares = vec![0.0; BINS * categories];
        for (span, category) in spans.into_iter().filter(|span| span.1 < categories) {
            let (from, to) = (place(span.start), place(span.end));
            for bin in from as usize..to.ceil() as usize {
                let overlap = to.min(bin as f64 + 1.0) - from.max(bin as f64);
                shares[bin * categories + category] += overlap.max(0.0) as f32;
            }
        }
        self.shares(label, shares)
    }

    /// Adds a row of equal bins, given bin by bin as the share of each category.
    #[must_use]
    pub fn shares(mut self, label: impl Into<String>, shares: Vec<f32>) -> Self {
        self.labels.push(label.into());
        self.rows.push(shares);
        self
    }

    fn bins<'a>(&self, row: &'a [f32]) -> std::slice::ChunksExact<'a, f32> {
        row.chunks_exact(self.categories.len().max(1))
    }

    pub(super) fn draw(&self, canvas: &mut Canvas) {
        canvas.legend(
            self.categories
                .iter()
                .map(|it| (&*it.0, swatch(it.1.hex()))),
        );
        let rows = self.rows.len().max(1);
        let height = canvas.height_for((30.0 * rows as f64).min(448.0));
        let area = canvas.area(room_for(&self.labels), 24.0, height);
        let (Range { start, end }, before) = (self.seconds.clone(), canvas.marks.len());
        if end > start {
            let step = round_step(end - start, Quantity::Seconds);
            let scale = Scale::linear(start, end, step, Quantity::Seconds);
            scale.draw_across(canvas, area, area.bottom);
        }
        let ticks = canvas.marks.split_off(before);
        let most_bins = (BINS_ON_A_SLIDE / rows).min((area.right - area.left) as usize);
        let row = |(row, name): (&Vec<f32>, &String)| match canvas.room {
            Some(_) => self.row(name, &self.coarser(row, most_bins)),
            None => self.row(name, row),
        };
        let rows = vec_of(self.rows.iter().zip(&self.labels).map(row));
        let seconds = start..end;
        canvas.marks.push(Mark::Rows(Rows {
            area,
            seconds,
            rows,
            ticks,
        }));
        canvas.row_labels(area, &self.labels);
        canvas.titles(area, "Time since the start", "");
    }

    /// A row in at most this many bins.
    fn coarser(&self, row: &[f32], most: usize) -> Vec<f32> {
        let bins = Vec::from_iter(self.bins(row));
        let fewer = bins.len().min(most);
        let stretches =
            (0..fewer).map(|it| &bins[it * bins.len() / fewer..(it + 1) * bins.len() / fewer]);
        vec_of(stretches.flat_map(|it| self.mean(it)))
    }

    /// Each category's share of a stretch of bins.
    fn mean(&self, bins: &[&[f32]]) -> impl Iterator<Item = f32> {
        let sum = |category: usize| bins.iter().map(|bin| bin[category]).sum::<f32>();
        (0..self.categories.len()).map(move |it| sum(it) / bins.len() as f32)
    }

    fn row(&self, name: &str, row: &[f32]) -> Row {
        // Adding a half is exact in an `f64`, and much faster than `round`.
        let level =
            |share: f32| (f64::from(share.clamp(0.0, 1.0) * Rows::LEVELS as f32) + 0.5) as u8;
        let mut tops = vec![vec![0; self.bins(row).len()]; self.categories.len()];
        for (bin, shares) in self.bins(row).enumerate() {
            let (mut sum, mut below) = (0.0, 0);
            for (tops, share) in tops.iter_mut().zip(shares) {
                sum += share;
                let top = level(sum);
                tops[bin] = if top > below { top } else { 0 };
                below = top;
            }
        }
        let layers = self.categories.iter().zip(tops).enumerate().rev();
        let layers = layers.map(|(category, ((name, color), tops))| Layer {
            category,
            name: label(name),
            color: color.hex(),
            tops,
        });
        Row {
            name: label(name),
            bins: self.bins(row).len().max(1),
            layers: vec_of(layers.filter(|it| it.tops.iter().any(|&top| top > 0))),
        }
    }

    pub(super) fn data(&self) -> Table {
        let categories = self.categories.iter().map(|it| it.0.as_str());
        let mut table = Table::new(["Row", "From (s)", "To (s)"].into_iter().chain(categories));
        for (row, name) in self.rows.iter().zip(&self.labels) {
            let bins: Vec<&[f32]> = self.bins(row).collect();
            let width = (self.seconds.end - self.seconds.start) / bins.len() as f64;
            let mut from = self.seconds.start;
            for stretch in bins.chunks(bins.len().div_ceil(DATA_COLUMNS).max(1)) {
                let to = from + width * stretch.len() as f64;
                table.row([Cell::text(name), exact(from), exact(to)]);
                table.append(self.mean(stretch).map(Cell::number));
                from = to;
            }
        }
        table
    }
}
