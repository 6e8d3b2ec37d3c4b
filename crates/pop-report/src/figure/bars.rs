//! Stacked bars and histograms.

use compile_once::vec_of;

use super::canvas::{Canvas, label, room_for, swatch};
use super::exact;
use super::mark::{Area, Edge, Mark, Rectangle};
use super::{Axis, Color};
use crate::table::{Columns, Quantity, Table};

const WIDEST_BAR: f64 = 64.0;

/// A bar for each label, with the series stacked in it.
#[derive(Clone, Debug)]
pub struct Bars {
    title: String,
    labels: Vec<String>,
    axis: Axis,
    series: Vec<(String, Vec<f64>, Color)>,
    is_horizontal: bool,
}

impl Bars {
    /// Upright bars over `labels`, which are what `title` says.
    pub fn new(
        title: impl Into<String>,
        labels: impl IntoIterator<Item = impl Into<String>>,
        axis: Axis,
    ) -> Self {
        Self {
            title: title.into(),
            labels: vec_of(labels.into_iter().map(Into::into)),
            axis,
            series: Vec::new(),
            is_horizontal: false,
        }
    }

    /// Bars of a single series, which is named like its axis.
    pub fn single(
        title: &str,
        labels: impl IntoIterator<Item = impl Into<String>>,
        (name, quantity): (&str, Quantity),
        values: impl IntoIterator<Item = f64>,
    ) -> Self {
        Self::new(title, labels, Axis::new(name, quantity)).series(name, values)
    }

    /// Adds a value to each bar. Only values above zero are drawn.
    #[must_use]
    pub fn series(
        mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = f64>,
    ) -> Self {
        let mut values = vec_of(values);
        values.resize(self.labels.len(), f64::NAN);
        let color = Color::Series(self.series.len());
        self.series.push((name.into(), values, color));
        self
    }

    /// Sets the colour of the series that was added last.
    #[must_use]
    pub fn color(mut self, color: Color) -> Self {
        if let Some(series) = self.series.last_mut() {
            series.2 = color;
        }
        self
    }

    /// Lays the bars on their side, which leaves room for long labels.
    #[must_use]
    pub fn horizontal(mut self) -> Self {
        self.is_horizontal = true;
        self
    }

    /// The parts of a bar that are drawn.
    fn parts(&self, bar: usize) -> impl Iterator<Item = (&str, f64, Color)> {
        let parts = self.series.iter();
        parts
            .map(move |(name, values, color)| (name.as_str(), values[bar], *color))
            .filter(|part| part.1 > 0.0 && self.axis.shows(part.1))
    }

    pub(super) fn draw(&self, canvas: &mut Canvas) {
        let bars = self.labels.len();
        let totals = (0..bars).map(|bar| self.parts(bar).map(|part| part.1).sum());
        let scale = self.axis.fit(totals);
        if self.series.len() > 1 {
            canvas.legend(self.series.iter().map(|it| (&*it.0, swatch(it.2.hex()))));
        }
        let (area, length);
        if self.is_horizontal {
            // On a slide, a few bars are thicker.
            let pitch = canvas.room.map_or(22.0, |_| 40.0);
            area = canvas.area(
                room_for(&self.labels),
                30.0,
                canvas.height_for(pitch * bars as f64),
            );
            length = area.bottom - area.top;
            scale.draw_across(canvas, area, area.top);
            canvas.row_labels(area, &self.labels);
            canvas.titles(area, &self.axis.title, "");
        } else {
            area = canvas.area(scale.room(), 24.0, canvas.height_for(190.0));
            length = area.right - area.left;
            scale.draw_upwards(canvas, area);
            canvas.column_labels(area, &self.labels);
            canvas.titles(area, &self.title, &self.axis.title);
        }
        let step = length / bars.max(1) as f64;
        let half = (step * 0.8).min(WIDEST_BAR) / 2.0;
        let mut parts = Vec::new();
        for (bar, name) in self.labels.iter().enumerate() {
            let (middle, mut below) = ((bar as f64 + 0.5) * step, 0.0);
            for (series, value, color) in self.parts(bar) {
                let area = match self.is_horizontal {
                    true => Area {
                        left: scale.x(area, below),
                        right: scale.x(area, below + value),
                        top: area.top + middle - half,
                        bottom: area.top + middle + half,
                    },
                    false => Area {
                        left: area.left + middle - half,
                        right: area.left + middle + half,
                        top: scale.y(area, below + value),
                        bottom: scale.y(area, below),
                    },
                };
                let (title, amount) = (&self.title, self.axis.quantity.readable(value));
                let tip = format!("{title} {}, {}: {amount}", label(name), label(series));
                let color = color.hex().into();
                parts.push(Rectangle { area, color, tip });
                below += value;
            }
        }
        let edge = if step > 12.0 {
            Edge::Apart
        } else {
            Edge::Plain
        };
        canvas.marks.push(Mark::Rectangles(edge, parts));
    }

    pub(super) fn data(&self) -> Table {
        let titles = self
            .series
            .iter()
            .map(|it| self.axis.quantity.column(&it.0));
        Columns::of(0..self.labels.len())
            .text(&self.title, |bar| &self.labels[bar])
            .each(titles, |bar, series| exact(self.series[series].1[bar]))
            .table()
    }
}
