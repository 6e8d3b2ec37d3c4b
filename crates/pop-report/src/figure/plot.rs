//! Lines and scatter plots.

use std::collections::HashSet;

use super::canvas::{Canvas, FAINT, put, tooltip};
use super::exact;
use super::{Axis, Color};
use crate::table::{Cell, Table};

/// Shapes around the current point, so that series differ in more than colour.
const MARKERS: [&str; 5] = [
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-3.5-3.5h7v7h-7z",
    "m0-5l4.8 8.5h-9.6z",
    "m0-5l5 5-5 5-5-5z",
    "m0 5l4.8-8.5h-9.6z",
];
/// A series of more points than this is drawn as a cloud of dots.
const MOST_MARKERS: usize = 64;

type Point = (f64, f64);

/// Lines and points over two numeric axes.
#[derive(Clone, Debug)]
#[must_use]
pub struct Plot {
    x: Axis,
    y: Axis,
    series: Vec<Series>,
}

#[derive(Clone, Debug)]
struct Series {
    name: String,
    points: Vec<Point>,
    style: Style,
    color: Color,
    /// Its place among the series of its sort, which picks its marker or its dashes.
    number: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Line,
    Curve,
    Points,
    Guide,
}

impl Plot {
    /// A plot without series.
    pub fn new(x: Axis, y: Axis) -> Self {
        Self {
            x,
            y,
            series: Vec::new(),
        }
    }

    /// Adds marked points, joined by a line.
    pub fn line(self, name: &str, points: impl IntoIterator<Item = Point>) -> Self {
        self.add(Style::Line, name, points)
    }

    /// Adds a line without markers. A value that is not a number interrupts it.
    pub fn curve(self, name: &str, points: impl IntoIterator<Item = Point>) -> Self {
        self.add(Style::Curve, name, points)
    }

    /// Adds single points. Of those that fall on one spot, one is drawn.
    pub fn points(self, name: &str, points: impl IntoIterator<Item = Point>) -> Self {
        self.add(Style::Points, name, points)
    }

    /// Adds a dashed grey line to compare with.
    pub fn guide(self, name: &str, points: impl IntoIterator<Item = Point>) -> Self {
        self.add(Style::Guide, name, points)
    }

    /// Sets the colour of the series that was added last.
    pub fn color(mut self, color: Color) -> Self {
        if let Some(series) = self.series.last_mut() {
            series.color = color;
        }
        self
    }

    fn add(mut self, style: Style, name: &str, points: impl IntoIterator<Item = Point>) -> Self {
        let is_alike = |other: &&Series| (other.style == Style::Guide) == (style == Style::Guide);
        let number = self.series.iter().filter(is_alike).count();
        self.series.push(Series {
            name: name.into(),
            points: points.into_iter().collect(),
            style,
            color: Color::Series(number),
            number,
        });
        self
    }

    pub(super) fn draw(&self, canvas: &mut Canvas) {
        let shows = |&(x, y): &Point| self.x.shows(x) && self.y.shows(y);
        let all = self.series.iter().flat_map(|it| &it.points);
        let all = all.copied().filter(shows);
        let across = self.x.fit(all.clone().map(|point| point.0));
        let upwards = self.y.fit(all.map(|point| point.1));
        if self.series.len() > 1 {
            canvas.legend(self.series.iter().map(|it| (it.name.as_str(), it.symbol())));
        }
        let is_scatter = self.series.iter().any(|it| it.style == Style::Points);
        let area = canvas.area(upwards.room(), 24.0, if is_scatter { 320.0 } else { 210.0 });
        across.draw_across(canvas, area, area.top);
        upwards.draw_upwards(canvas, area);
        let place = |&(x, y): &Point| (across.x(area, x), upwards.y(area, y));

        for series in &self.series {
            let color = series.color.hex();
            if series.style != Style::Points {
                put!(canvas, r#"<path fill="none" {} d=""#, series.stroke());
                for stretch in series.points.split(|point| !shows(point)) {
                    for (index, (x, y)) in stretch.iter().map(place).enumerate() {
                        let command = if index == 0 { 'M' } else { 'L' };
                        put!(canvas, "{command}{x:.1} {y:.1}");
                    }
                }
                put!(canvas, r#"">{}</path>"#, tooltip(&series.name));
            }
            let points = series.points.iter().filter(|point| shows(point));
            if series.has_markers() {
                for point in points {
                    let across = self.x.quantity.readable(point.0);
                    let upwards = self.y.quantity.readable(point.1);
                    let tip = tooltip(&format!("{}: {upwards} at {across}", series.name));
                    let ((x, y), marker) = (place(point), series.marker());
                    put!(
                        canvas,
                        r#"<path d="M{x:.1} {y:.1}{marker}" fill="{color}">{tip}</path>"#
                    );
                }
            } else if series.style == Style::Points {
                put!(
                    canvas,
                    r#"<path stroke="{color}" stroke-width="4" stroke-linecap="round" d=""#
                );
                let mut taken = HashSet::new();
                for (x, y) in points.map(place) {
                    if taken.insert(((x / 2.0) as i32, (y / 2.0) as i32)) {
                        put!(canvas, "M{x:.0} {y:.0}h0");
                    }
                }
                put!(canvas, r#"">{}</path>"#, tooltip(&series.name));
            }
        }
        canvas.titles(area, &self.x.title, &self.y.title);
    }

    pub(super) fn data(&self) -> Table {
        let mut table = Table::new(["Series".into(), self.x.column(), self.y.column()]);
        for series in &self.series {
            for &(x, y) in &series.points {
                table.row([Cell::text(&series.name), exact(x), exact(y)]);
            }
        }
        table
    }
}

impl Series {
    fn has_markers(&self) -> bool {
        matches!(self.style, Style::Line | Style::Points) && self.points.len() <= MOST_MARKERS
    }

    fn marker(&self) -> &'static str {
        let number = if self.has_markers() { self.number } else { 0 };
        MARKERS[number % MARKERS.len()]
    }

    fn stroke(&self) -> String {
        let dashes = ["7 4", "2 3", "9 3 2 3"][self.number % 3];
        match self.style {
            Style::Guide => {
                format!(r#"stroke="{FAINT}" stroke-width="1.3" stroke-dasharray="{dashes}""#)
            }
            _ => format!(
                r#"stroke="{}" stroke-width="2" stroke-linejoin="round""#,
                self.color.hex()
            ),
        }
    }

    fn symbol(&self) -> String {
        let line = format!(r#"<path d="M-10 0h20" {}/>"#, self.stroke());
        let (shape, color) = (self.marker(), self.color.hex());
        let marker = format!(r#"<path d="M0 0{shape}" fill="{color}"/>"#);
        match self.style {
            Style::Line => line + &marker,
            Style::Points => marker,
            Style::Curve | Style::Guide => line,
        }
    }
}
