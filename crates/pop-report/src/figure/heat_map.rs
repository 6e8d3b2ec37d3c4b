//! A matrix of colours.

use compile_once::vec_of;

use super::Axis;
use super::canvas::{Canvas, MARGIN, label, room_for, text_width};
use super::color::ramp;
use super::exact;
use super::mark::{Anchor, Area, Edge, GRID, Mark, Rectangle, TextStyle};
use crate::table::{Columns, Table};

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
        columns: (&str, Vec<String>),
        rows: (&str, Vec<String>),
        axis: Axis,
        values: impl IntoIterator<Item = f64>,
    ) -> Self {
        let mut values = vec_of(values);
        values.resize(columns.1.len() * rows.1.len(), f64::NAN);
        Self {
            columns: (columns.0.into(), columns.1),
            rows: (rows.0.into(), rows.1),
            axis,
            values,
        }
    }

    /// The same with a row for each rank or range of ranks.
    pub fn of_ranks(columns: (&str, Vec<String>), rows: &[(String, Vec<f64>)], axis: Axis) -> Self {
        let labels = vec_of(rows.iter().map(|row| row.0.clone()));
        let values = rows.iter().flat_map(|row| &row.1).copied();
        Self::new(columns, ("Rank", labels), axis, values)
    }

    pub(super) fn draw(&self, canvas: &mut Canvas) {
        let ((across, columns), (upwards, rows)) = (&self.columns, &self.rows);
        let is_drawn = |value: &f64| value.is_finite() && *value > 0.0;
        let drawn = self.values.iter().copied().filter(is_drawn);
        let largest = drawn.fold(0.0, f64::max);
        self.draw_key(canvas, largest);
        let left = room_for(rows) + 18.0;
        let side = (canvas.width - left - 24.0).min(canvas.height_for(480.0));
        // On a slide it is as high as the plot beside it.
        let lowest = canvas.room.map_or(54.0, |_| 120.0);
        let (height, right) = match columns == rows {
            true => (side, canvas.width - left - side),
            false => (
                canvas.height_for((18.0 * rows.len() as f64).clamp(lowest, 320.0)),
                24.0,
            ),
        };
        let area = canvas.area(left, right, height);
        let width = (area.right - area.left) / columns.len().max(1) as f64;
        let height = height / rows.len().max(1) as f64;
        // On a slide each colour is a shape, so there are only those of the key.
        let steps = canvas.room.map(|_| f64::from(KEY_STEPS));
        let rounded = |fraction: f64| steps.map_or(fraction, |it| (fraction * it).round() / it);
        let mut cells = Vec::new();
        for (index, value) in self.values.iter().enumerate().filter(|it| is_drawn(it.1)) {
            let (row, column) = (index / columns.len(), index % columns.len());
            let left = area.left + column as f64 * width;
            let top = area.top + row as f64 * height;
            let area = Area {
                left,
                right: left + width,
                top,
                bottom: top + height,
            };
            let amount = self.axis.quantity.readable(*value);
            let (row, column) = (label(&rows[row]), label(&columns[column]));
            let across = across.to_lowercase();
            let tip = format!("{upwards} {row}, {across} {column}: {amount}");
            let color = ramp(rounded(value / largest));
            cells.push(Rectangle { area, color, tip });
        }
        canvas.marks.push(Mark::Rectangles(Edge::Joined, cells));
        let corners = area.corners();
        canvas.rules((0..4).map(|it| [corners[it], corners[(it + 1) % 4]]), GRID);
        canvas.column_labels(area, columns);
        canvas.row_labels(area, rows);
        canvas.titles(area, across, upwards);
    }

    fn draw_key(&self, canvas: &mut Canvas, largest: f64) {
        let (title, top) = (format!("{}: 0", self.axis.title), canvas.height + 2.0);
        let mut left = text_width(&title) + MARGIN;
        canvas.styled((left, top + 10.0), Anchor::End, TextStyle::Faint, &title);
        let mut steps = Vec::new();
        for step in 0..=KEY_STEPS {
            left += KEY_STEP_WIDTH;
            let fraction = f64::from(step) / f64::from(KEY_STEPS);
            let area = Area {
                left,
                right: left + KEY_STEP_WIDTH,
                top,
                bottom: top + 12.0,
            };
            let (color, tip) = (
                ramp(fraction),
                self.axis.quantity.readable(fraction * largest),
            );
            steps.push(Rectangle { area, color, tip });
        }
        canvas.marks.push(Mark::Rectangles(Edge::Joined, steps));
        let most = self.axis.quantity.readable(largest);
        canvas.styled(
            (left + 12.0, top + 10.0),
            Anchor::Start,
            TextStyle::Faint,
            &most,
        );
        canvas.height += 18.0;
    }

    pub(super) fn data(&self) -> Table {
        let ((across, columns), (upwards, rows)) = (&self.columns, &self.rows);
        Columns::of((0..self.values.len()).filter(|&at| self.values[at] != 0.0))
            .text(upwards, |at| &rows[at / columns.len()])
            .text(across, |at| &columns[at % columns.len()])
            .column(&self.axis.column(), |at| exact(self.values[at]))
            .table()
    }
}
