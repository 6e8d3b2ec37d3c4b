//! Lines and scatter plots.

use std::collections::HashSet;

use compile_once::vec_of;

use super::canvas::{Canvas, Symbol};
use super::exact;
use super::mark::{FAINT, Mark, Marker, Point, Stroke};
use super::{Axis, Color};
use crate::table::{Cell, Table};

/// A circle, a square, a triangle, a diamond and a triangle on its tip, so that series differ in
/// more than colour.
const MARKERS: [(u8, f64, f64); 5] = [
    (16, 0.0, 4.1),
    (4, 0.125, 5.0),
    (3, 0.0, 5.6),
    (4, 0.0, 5.0),
    (3, 0.5, 5.6),
];
const DASHES: [&[u8]; 3] = [&[7, 4], &[2, 3], &[9, 3, 2, 3]];
/// A series of more points than this is drawn as a cloud of dots.
const MOST_MARKERS: usize = 64;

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
    /// For a projection, the least and the most at each point.
    ranges: Vec<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Line,
    Curve,
    Points,
    Guide,
    /// Continues the series before it.
    Projection,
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

    /// Continues the series that was added last with values that were not measured, each with its
    /// range. They get a dashed line, hollow markers and a band.
    pub fn projection(
        mut self,
        name: &str,
        points: impl IntoIterator<Item = (Point, [f64; 2])>,
    ) -> Self {
        if let Some(measured) = self.series.last() {
            let (points, ranges) = points.into_iter().unzip();
            self.series.push(Series {
                name: name.into(),
                points,
                style: Style::Projection,
                ranges,
                ..*measured
            });
        }
        self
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
        let own = self
            .series
            .iter()
            .filter(|it| it.style != Style::Projection);
        let number = own.filter(is_alike).count();
        self.series.push(Series {
            name: name.into(),
            points: vec_of(points),
            style,
            color: Color::Series(number),
            number,
            ranges: Vec::new(),
        });
        self
    }

    pub(super) fn draw(&self, canvas: &mut Canvas) {
        let shows = |&(x, y): &Point| self.x.shows(x) && self.y.shows(y);
        let all = self.series.iter().flat_map(|it| &it.points);
        let all = all.copied().filter(shows);
        let across = self.x.fit(all.clone().map(|point| point.0));
        let ranges = self.series.iter().flat_map(|it| it.ranges.concat());
        let upwards = self.y.fit(all.map(|point| point.1).chain(ranges));
        if self.series.len() > 1 {
            canvas.legend(self.series.iter().map(|it| (it.name.as_str(), it.symbol())));
        }
        let is_scatter = self.series.iter().any(|it| it.style == Style::Points);
        let height = canvas.height_for(if is_scatter { 320.0 } else { 210.0 });
        let area = canvas.area(upwards.room(), 24.0, height);
        across.draw_across(canvas, area, area.top);
        upwards.draw_upwards(canvas, area);
        let place = |&(x, y): &Point| (across.x(area, x), upwards.y(area, y));

        let mut before: &[Point] = &[];
        for series in &self.series {
            let Symbol { stroke, marker } = series.symbol();
            let start = before.last().filter(|_| series.style == Style::Projection);
            before = &series.points;
            if let Some(start) = start {
                let each = series.points.iter().zip(&series.ranges);
                let edge = |end: usize| {
                    each.clone()
                        .map(move |(point, range)| (point.0, range[end]))
                };
                let corners = [*start].into_iter().chain(edge(0)).chain(edge(1).rev());
                let corners = vec_of(corners.map(|it| place(&it)));
                canvas.marks.push(Mark::Band(corners, series.color.hex()));
            }
            if let Some(stroke) = stroke {
                let points = vec_of(start.into_iter().chain(&series.points).copied());
                let stretches = points.split(|it| !shows(it)).filter(|it| it.len() > 1);
                let lines = stretches.map(|it| vec_of(it.iter().map(place)));
                canvas.lines(vec_of(lines), stroke, &series.name);
            }
            let points = series.points.iter().filter(|point| shows(point));
            if let Some(marker) = marker.filter(|_| series.has_markers()) {
                let tipped = |point: &Point| {
                    let across = self.x.quantity.readable(point.0);
                    let upwards = self.y.quantity.readable(point.1);
                    (
                        place(point),
                        format!("{}: {upwards} at {across}", series.name),
                    )
                };
                canvas
                    .marks
                    .push(Mark::Markers(marker, vec_of(points.map(tipped))));
            } else if series.style == Style::Points {
                let mut taken = HashSet::new();
                let is_new = |&(x, y): &Point| taken.insert(((x / 2.0) as i32, (y / 2.0) as i32));
                let dots = points.map(place).filter(is_new).map(|it| vec![it]);
                canvas.lines(
                    vec_of(dots),
                    Stroke::solid(series.color.hex(), 4.0),
                    &series.name,
                );
            }
        }
        canvas.titles(area, &self.x.title, &self.y.title);
    }

    pub(super) fn data(&self) -> Table {
        let has_ranges = self.series.iter().any(|it| !it.ranges.is_empty());
        let ends = ["Low", "High"].into_iter().filter(|_| has_ranges);
        let mut table = Table::new(["Series".into(), self.x.column(), self.y.column()])
            .and(ends.map(|it| self.y.quantity.column(it)));
        for series in &self.series {
            for (at, &(x, y)) in series.points.iter().enumerate() {
                table.row([Cell::text(&series.name), exact(x), exact(y)]);
                table.append(
                    series
                        .ranges
                        .get(at)
                        .into_iter()
                        .flat_map(|it| it.map(exact)),
                );
            }
        }
        table
    }
}

impl Series {
    fn has_markers(&self) -> bool {
        !matches!(self.style, Style::Curve | Style::Guide) && self.points.len() <= MOST_MARKERS
    }

    fn symbol(&self) -> Symbol {
        let color = self.color.hex();
        let dashed = |color, width, dashes| {
            Some(Stroke {
                color,
                width,
                dashes,
            })
        };
        let stroke = match self.style {
            Style::Points => None,
            Style::Guide => dashed(FAINT, 1.3, DASHES[self.number % DASHES.len()]),
            Style::Projection => dashed(color, 2.0, &[4, 4]),
            Style::Line | Style::Curve => Some(Stroke::solid(color, 2.0)),
        };
        let number = if self.has_markers() { self.number } else { 0 };
        let marker = Marker {
            shape: MARKERS[number % MARKERS.len()],
            color,
            is_hollow: self.style == Style::Projection,
        };
        Symbol {
            stroke,
            marker: Some(marker).filter(|_| !matches!(self.style, Style::Curve | Style::Guide)),
        }
    }
}
