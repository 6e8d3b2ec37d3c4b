//! Charts, each with the numbers behind it. A chart is laid out as marks, which `svg` writes for a
//! page and the renderer of slides as shapes.

mod axis;
mod bars;
mod canvas;
mod color;
mod heat_map;
pub(crate) mod mark;
pub(crate) mod measure;
mod plot;
mod svg;
mod timeline;

pub use axis::Axis;
pub use bars::Bars;
pub use color::Color;
pub use heat_map::HeatMap;
pub use plot::Plot;
pub(crate) use svg::Escaped;
pub use timeline::Timeline;

use crate::table::{Cell, Table};
use canvas::Canvas;
use mark::Drawing;

const WIDE: f64 = 900.0;
const NARROW: f64 = 440.0;

/// A chart with its title, and the numbers behind it.
#[derive(Clone, Debug)]
pub struct Figure {
    pub(crate) name: String,
    pub(crate) title: String,
    pub(crate) caption: String,
    pub(crate) is_narrow: bool,
    chart: Chart,
}

/// Any of the charts that a [`Figure`] can hold.
#[derive(Clone, Debug)]
pub(crate) enum Chart {
    /// Lines and points.
    Plot(Plot),
    /// Stacked bars, or a histogram.
    Bars(Bars),
    /// A matrix of colours.
    HeatMap(HeatMap),
    /// Rows of activities over time.
    Timeline(Timeline),
}

macro_rules! charts {
    ($($kind:ident)*) => {
        $(impl From<$kind> for Chart {
            fn from(chart: $kind) -> Self {
                Self::$kind(chart)
            }
        })*

        impl Chart {
            fn draw(&self, canvas: &mut Canvas) {
                match self { $(Self::$kind(chart) => chart.draw(canvas),)* }
            }

            fn data(&self) -> Table {
                match self { $(Self::$kind(chart) => chart.data(),)* }
            }
        }
    };
}
charts!(Plot Bars HeatMap Timeline);

impl Figure {
    /// A figure whose `name` is fit for a file, such as `load-balance`.
    pub(crate) fn new(
        name: impl Into<String>,
        title: impl Into<String>,
        chart: impl Into<Chart>,
    ) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            caption: String::new(),
            is_narrow: false,
            chart: chart.into(),
        }
    }

    /// Adds a few sentences on how to read it, which a report shows below it.
    #[must_use]
    pub(crate) fn caption(mut self, caption: impl Into<String>) -> Self {
        self.caption = caption.into();
        self
    }

    /// A figure of half the width, so that two fit side by side.
    pub(crate) fn narrow(name: &str, title: &str, chart: impl Into<Chart>) -> Self {
        Self {
            is_narrow: true,
            ..Self::new(name, title, chart)
        }
    }

    /// The name for its file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The title.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// An SVG document that needs no other file, and can also be put inside HTML.
    pub fn to_svg(&self) -> String {
        let drawing = self.draw(if self.is_narrow { NARROW } else { WIDE }, None);
        svg::Svg(&drawing, &self.title).to_string()
    }

    /// Lays it out, in the height of `room` as far as it can, or else in the one that it needs.
    pub(crate) fn draw(&self, width: f64, room: Option<f64>) -> Drawing {
        let mut canvas = Canvas::new(width, room, &self.title);
        self.chart.draw(&mut canvas);
        canvas.finish()
    }

    /// Whether it loses much in less than the whole width.
    pub(crate) fn needs_width(&self) -> bool {
        matches!(self.chart, Chart::Timeline(_))
    }

    /// The numbers that it shows, unrounded, in seconds, bytes and fractions.
    pub fn data(&self) -> Table {
        self.chart.data()
    }
}

/// A value with every digit, or an empty cell if it is unknown.
fn exact(value: f64) -> Cell {
    Cell::optional(value.is_finite().then_some(value))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::Quantity;

    #[test]
    fn a_figure_gives_a_picture_and_its_numbers() {
        let threads = Axis::new("Threads", Quantity::Count);
        let plot = Plot::new(threads, Axis::new("Runtime", Quantity::Seconds));
        let figure = Figure::new(
            "runtime",
            "Runtime",
            plot.line("solve", [(1.0, 8.0), (2.0, 4.5)]),
        );
        assert!(figure.to_svg().starts_with("<svg"));
        assert_eq!(
            figure.data().to_csv(),
            "Series,Threads,Runtime (s)\nsolve,1,8\nsolve,2,4.5\n"
        );
    }
}
