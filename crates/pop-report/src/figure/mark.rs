//! What a chart is drawn with, in no format. Lengths are pixels from the top left corner.

use std::f64::consts::TAU;
use std::ops::Range;

pub(crate) const INK: &str = "#1f2933";
pub(crate) const FAINT: &str = "#59636e";
pub(crate) const GRID: &str = "#e1e5e9";
pub(crate) const PAPER: &str = "#fff";
pub(crate) const TEXT_SIZE: f64 = 12.0;
pub(crate) const TITLE_SIZE: f64 = 14.0;
/// How much of its colour a [`Mark::Band`] has.
pub(crate) const BAND_OPACITY: f64 = 0.16;

pub(crate) type Point = (f64, f64);

/// A rectangle, such as the one in which the data is drawn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Area {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

/// A chart that has been laid out. Later marks cover earlier ones.
pub(crate) struct Drawing {
    pub width: f64,
    pub height: f64,
    pub marks: Vec<Mark>,
}

/// A `tip` is what a page shows when the reader points at the mark, unless it is empty.
pub(crate) enum Mark {
    Text(Text),
    Rectangles(Edge, Vec<Rectangle>),
    /// Open lines, of which one with a single point is a dot.
    Lines {
        lines: Vec<Vec<Point>>,
        stroke: Stroke,
        tip: String,
    },
    /// A marker at each point, with its tip.
    Markers(Marker, Vec<(Point, String)>),
    /// A polygon through which all else shows.
    Band(Vec<Point>, &'static str),
    Rows(Rows),
}

pub(crate) struct Text {
    /// On the baseline.
    pub at: Point,
    pub anchor: Anchor,
    pub style: TextStyle,
    pub text: String,
    pub tip: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TextStyle {
    Plain,
    Title,
    Faint,
    /// Faint, and read from the bottom up.
    Upwards,
}

pub(crate) struct Rectangle {
    pub area: Area,
    pub color: String,
    pub tip: String,
}

/// How rectangles meet.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Edge {
    Plain,
    /// With a thin gap, which keeps them apart in grey.
    Apart,
    /// Without a seam.
    Joined,
}

#[derive(Clone, Copy)]
pub(crate) struct Stroke {
    pub color: &'static str,
    pub width: f64,
    /// The lengths of dashes and gaps in turn.
    pub dashes: &'static [u8],
}

#[derive(Clone, Copy)]
pub(crate) struct Marker {
    /// The corners of its regular polygon, the first one's part of a turn from the top, and their
    /// distance from the middle.
    pub shape: (u8, f64, f64),
    pub color: &'static str,
    pub is_hollow: bool,
}

/// The rows of a timeline, which share `area` equally.
pub(crate) struct Rows {
    pub area: Area,
    pub seconds: Range<f64>,
    pub rows: Vec<Row>,
    /// The axis of time, which a page draws anew as it zooms.
    pub ticks: Vec<Mark>,
}

pub(crate) struct Row {
    pub name: String,
    pub bins: usize,
    /// Each is an outline from the row's base to its own top, and the later ones cover it.
    pub layers: Vec<Layer>,
}

pub(crate) struct Layer {
    pub category: usize,
    pub name: String,
    pub color: &'static str,
    /// For each bin, in [`Rows::LEVELS`].
    pub tops: Vec<u8>,
}

impl Area {
    /// Clockwise from the top left.
    pub fn corners(self) -> [Point; 4] {
        let Self {
            left,
            right,
            top,
            bottom,
        } = self;
        [(left, top), (right, top), (right, bottom), (left, bottom)]
    }
}

impl Stroke {
    pub fn solid(color: &'static str, width: f64) -> Self {
        Self {
            color,
            width,
            dashes: &[],
        }
    }
}

impl Marker {
    /// The width of a hollow one's outline.
    pub const OUTLINE: f64 = 1.6;

    pub fn corners(self, (x, y): Point) -> impl Iterator<Item = Point> {
        let (corners, first, radius) = self.shape;
        (0..corners).map(move |corner| {
            let (sine, cosine) = (TAU * (first + f64::from(corner) / f64::from(corners))).sin_cos();
            (x + radius * sine, y - radius * cosine)
        })
    }
}

impl Rows {
    /// The steps in which a row's height is shared out.
    pub const LEVELS: usize = 20;
    /// The same with the gap to the next row.
    pub const PITCH: usize = Self::LEVELS + 2;
}

impl Layer {
    /// The top and the number of bins of each stretch with one top.
    pub fn steps(&self) -> impl Iterator<Item = (usize, usize)> {
        let stretches = self.tops.chunk_by(|a, b| a == b);
        stretches.map(|stretch| (stretch[0].into(), stretch.len()))
    }
}
