//! Rows of activities over time.
//!
//! A bin with several activities is split from bottom to top by their shares. Showing only the
//! longest would hide, say, the fifth of each iteration that is spent in MPI.

use std::ops::Range;

use super::Color;
use super::axis::{Scale, round_step};
use super::canvas::{Canvas, Escaped, label, put, room_for, swatch};
use super::exact;
use crate::table::{Cell, Quantity, Table};

/// The bins into which spans are put.
const BINS: usize = 2048;
/// The steps in which a row's height is shared out.
const LEVELS: i32 = 20;
const ROW_GAP: i32 = 2;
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
            categories: categories.collect(),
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
        let height = (30.0 * rows as f64).min(448.0);
        let area = canvas.area(room_for(&self.labels), 24.0, height);
        let Range { start, end } = self.seconds;
        let (x, y, width) = (area.left, area.top, area.right - area.left);
        let pitch = LEVELS + ROW_GAP;
        put!(
            canvas,
            r#"<svg class="timeline" x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" viewBox="0 0 1 {}" preserveAspectRatio="none" shape-rendering="crispEdges" data-from="{start}" data-to="{end}" data-levels="{LEVELS}">"#,
            rows as i32 * pitch
        );
        for (number, (row, name)) in (0..).zip(self.rows.iter().zip(&self.labels)) {
            let (base, bins) = (number * pitch + LEVELS, self.bins(row).len().max(1));
            put!(
                canvas,
                r#"<g transform="matrix({} 0 0 -1 0 {base})" data-bins="{bins}" data-name="{}">"#,
                1.0 / bins as f64,
                Escaped(&label(name))
            );
            self.draw_row(canvas, row);
            put!(canvas, "</g>");
        }
        put!(canvas, r#"</svg><g class="ticks">"#);
        if end > start {
            let step = round_step(end - start, Quantity::Seconds);
            let scale = Scale::linear(start, end, step, Quantity::Seconds);
            scale.draw_across(canvas, area, area.bottom);
        }
        put!(canvas, "</g>");
        canvas.row_labels(area, &self.labels);
        canvas.titles(area, "Time since the start", "");
    }

    /// Each category is an outline from the row's base to its own top, and the lower ones cover it.
    fn draw_row(&self, canvas: &mut Canvas, row: &[f32]) {
        // Adding a half is exact in an `f64`, and much faster than `round`.
        let level = |share: f32| (f64::from(share.clamp(0.0, 1.0) * LEVELS as f32) + 0.5) as u8;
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
        for ((name, color), tops) in self.categories.iter().zip(tops).rev() {
            if tops.iter().all(|&top| top == 0) {
                continue;
            }
            let (name, color) = (label(name), color.hex());
            let name = Escaped(&name);
            put!(canvas, r#"<path fill="{color}" data-name="{name}" d="M0 0"#);
            for stretch in tops.chunk_by(|a, b| a == b) {
                canvas.put_step('V', stretch[0].into());
                canvas.put_step('h', stretch.len());
            }
            put!(canvas, r#"V0"/>"#);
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
                let share = |category| {
                    stretch.iter().map(|bin| bin[category]).sum::<f32>() / stretch.len() as f32
                };
                table.row([Cell::text(name), exact(from), exact(to)]);
                table.append((0..self.categories.len()).map(|it: usize| Cell::number(share(it))));
                from = to;
            }
        }
        table
    }
}
