//! A matrix of colours.

use super::Axis;
use super::canvas::{Area, Canvas, FAINT, GRID, label, put, room_for, text_width};
use super::color::ramp;
use super::exact;
use crate::table::{Cell, Table};

const KEY_STEPS: u32 = 20;
const KEY_STEP_WIDTH: f64 = 6.0;

/// A value for each row and column, as a colour from zero to the largest. Zero stays white.
#[derive(Clone, Debug)]
pub struct HeatMap {
    columns: (String, Vec<String>),
    rows: (String, Vec<String>),
    axis: Axis,
    values: Vec<f64>,
}

impl HeatMap {
    /// Takes the title and the labels of the columns and of the rows, and the values row by row.
    pub fn new(
        columns: (impl Into<String>, Vec<String>),
        rows: (impl Into<String>, Vec<String>),
        axis: Axis,
        values: impl IntoIterator<Item = f64>,
    ) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.resize(columns.1.len() * rows.1.len(), f64::NAN);
        Self {
            columns: (columns.0.into(), columns.1),
            rows: (rows.0.into(), rows.1),
            axis,
            values,
        }
    }

    pub(super) fn draw(&self, canvas: &mut Canvas) {
        let ((across, columns), (upwards, rows)) = (&self.columns, &self.rows);
        let is_drawn = |value: &f64| value.is_finite() && *value > 0.0;
        let largest = self
            .values
            .iter()
            .copied()
            .filter(is_drawn)
            .fold(0.0, f64::max);
        self.draw_key(canvas, largest);
        let left = room_for(rows) + 18.0;
        let height = match columns == rows {
            true => (canvas.width - left - 24.0).min(480.0),
            false => (18.0 * rows.len() as f64).clamp(54.0, 320.0),
        };
        let right = if columns == rows {
            canvas.width - left - height
        } else {
            24.0
        };
        let area = canvas.area(left, right, height);
        let width = (area.right - area.left) / columns.len().max(1) as f64;
        let height = height / rows.len().max(1) as f64;
        put!(canvas, r#"<g shape-rendering="crispEdges">"#);
        for (index, value) in self.values.iter().enumerate().filter(|it| is_drawn(it.1)) {
            let (row, column) = (index / columns.len(), index % columns.len());
            let (left, top) = (
                area.left + column as f64 * width,
                area.top + row as f64 * height,
            );
            let cell = Area {
                left,
                right: left + width + 0.2,
                top,
                bottom: top + height + 0.2,
            };
            let amount = self.axis.quantity.readable(*value);
            let (row, column) = (label(&rows[row]), label(&columns[column]));
            let tip = format!(
                "{upwards} {row}, {} {column}: {amount}",
                across.to_lowercase()
            );
            canvas.rectangle(cell, &ramp(value / largest), &tip);
        }
        let Area {
            left,
            right,
            top,
            bottom,
        } = area;
        put!(
            canvas,
            r#"<path d="M{left:.1} {top:.1}H{right:.1}V{bottom:.1}H{left:.1}z" fill="none" stroke="{GRID}"/></g>"#
        );
        canvas.column_labels(area, columns);
        canvas.row_labels(area, rows);
        canvas.titles(area, across, upwards);
    }

    fn draw_key(&self, canvas: &mut Canvas, largest: f64) {
        let (title, top) = (format!("{}: 0", self.axis.title), canvas.height + 2.0);
        let mut left = text_width(&title) + 8.0;
        put!(canvas, r#"<g fill="{FAINT}" shape-rendering="crispEdges">"#);
        canvas.text(left, top + 10.0, "end", &title);
        for step in 0..=KEY_STEPS {
            left += KEY_STEP_WIDTH;
            let fraction = f64::from(step) / f64::from(KEY_STEPS);
            let area = Area {
                left,
                right: left + KEY_STEP_WIDTH,
                top,
                bottom: top + 12.0,
            };
            canvas.rectangle(
                area,
                &ramp(fraction),
                &self.axis.quantity.readable(fraction * largest),
            );
        }
        canvas.text(
            left + 12.0,
            top + 10.0,
            "start",
            &self.axis.quantity.readable(largest),
        );
        put!(canvas, "</g>");
        canvas.height += 18.0;
    }

    pub(super) fn data(&self) -> Table {
        let ((across, columns), (upwards, rows)) = (&self.columns, &self.rows);
        let mut table = Table::new([upwards.clone(), across.clone(), self.axis.column()]);
        for (index, &value) in self.values.iter().enumerate().filter(|it| *it.1 != 0.0) {
            let (row, column) = (
                &rows[index / columns.len()],
                &columns[index % columns.len()],
            );
            table.row([Cell::text(row), Cell::text(column), exact(value)]);
        }
        table
    }
}
