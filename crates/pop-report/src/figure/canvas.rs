//! A drawing that grows downwards, with the parts that all charts share.

use compile_once::vec_of;
use unicode_width::UnicodeWidthStr;

use super::mark::{
    Anchor, Area, Drawing, FAINT, Mark, Marker, Point, Stroke, TEXT_SIZE, TITLE_SIZE, Text,
    TextStyle,
};
use super::measure::{fitted, width};
use crate::text::{region_name, terminal_safe};

pub(super) const MARGIN: f64 = 8.0;
/// A generous mean width of a character, as the font is the reader's.
const CHARACTER: f64 = 6.6;
const LONGEST_NAME: usize = 44;
const ABOVE_DATA: f64 = 8.0;
/// For the labels and the title of an axis.
const BELOW_DATA: f64 = 44.0;
/// The most that the data is stretched to fill a given height.
const STRETCH: f64 = 1.8;
const LOWEST_DATA: f64 = 60.0;

pub(super) struct Canvas {
    pub width: f64,
    /// How far down it is filled.
    pub height: f64,
    /// The height to fill, on a slide. On a page a chart takes what it needs.
    pub room: Option<f64>,
    pub marks: Vec<Mark>,
}

/// What stands for a series, in a chart and in its legend.
#[derive(Clone, Copy)]
pub(super) struct Symbol {
    pub stroke: Option<Stroke>,
    pub marker: Option<Marker>,
}

pub(super) fn text_width(text: &str) -> f64 {
    let text = terminal_safe(text);
    (text.width() as f64 * CHARACTER).max(width(&text, false) * TEXT_SIZE)
}

/// A name cut to what a label has room for.
pub(super) fn label(name: &str) -> String {
    label_within(name, LONGEST_NAME as f64 * CHARACTER)
}

fn label_within(name: &str, room: f64) -> String {
    let name = region_name(&terminal_safe(name), LONGEST_NAME);
    // A label must fit the room that was taken for it, whatever the rounding.
    fitted(&name, (room + 0.01) / TEXT_SIZE, false).into()
}

impl Canvas {
    pub fn new(width: f64, room: Option<f64>, title: &str) -> Self {
        let mut canvas = Self {
            width,
            height: 28.0,
            room,
            marks: Vec::new(),
        };
        let title = terminal_safe(title);
        let title = fitted(&title, (width - MARGIN) / TITLE_SIZE, true);
        canvas.styled((MARGIN, 18.0), Anchor::Start, TextStyle::Title, &title);
        canvas
    }

    pub fn text(&mut self, at: Point, anchor: Anchor, text: &str) {
        self.styled(at, anchor, TextStyle::Plain, text);
    }

    pub fn styled(&mut self, at: Point, anchor: Anchor, style: TextStyle, text: &str) {
        let (text, tip) = (text.to_owned(), String::new());
        if !text.is_empty() {
            self.marks.push(Mark::Text(Text {
                at,
                anchor,
                style,
                text,
                tip,
            }));
        }
    }

    /// A label, with the whole name as its tip.
    fn name(&mut self, at: Point, anchor: Anchor, name: &str, room: f64) {
        let (style, text, tip) = (
            TextStyle::Plain,
            label_within(&label(name), room),
            name.into(),
        );
        self.marks.push(Mark::Text(Text {
            at,
            anchor,
            style,
            text,
            tip,
        }));
    }

    pub fn lines(&mut self, lines: Vec<Vec<Point>>, stroke: Stroke, tip: &str) {
        let tip = tip.into();
        self.marks.push(Mark::Lines { lines, stroke, tip });
    }

    /// Thin lines, each between two points.
    pub fn rules(&mut self, ends: impl Iterator<Item = [Point; 2]>, color: &'static str) {
        self.lines(vec_of(ends.map(Vec::from)), Stroke::solid(color, 1.0), "");
    }

    /// Short lines down from the bottom of `area`.
    pub fn ticks(&mut self, area: Area, places: impl Iterator<Item = f64>) {
        self.rules(
            places.map(|x| [(x, area.bottom), (x, area.bottom + 4.0)]),
            FAINT,
        );
    }

    /// Rows of names, each after its symbol.
    pub fn legend<'a>(&mut self, entries: impl IntoIterator<Item = (&'a str, Symbol)>) {
        let mut x = MARGIN;
        for (name, symbol) in entries {
            let width = text_width(&label(name)) + 34.0;
            if x > MARGIN && x + width > self.width {
                (x, self.height) = (MARGIN, self.height + 18.0);
            }
            let y = self.height + 8.0;
            if let Some(stroke) = symbol.stroke {
                self.lines(vec![vec![(x, y), (x + 20.0, y)]], stroke, "");
            }
            let middle = vec![((x + 10.0, y), String::new())];
            self.marks
                .extend(symbol.marker.map(|it| Mark::Markers(it, middle)));
            self.name(
                (x + 24.0, y + 4.0),
                Anchor::Start,
                name,
                self.width - x - 24.0,
            );
            x += width;
        }
        self.height += 20.0;
    }

    /// The height for data that takes `usual` on a page.
    pub fn height_for(&self, usual: f64) -> f64 {
        let left = |room: f64| room - self.height - ABOVE_DATA - BELOW_DATA;
        (self.room).map_or(usual, |room| {
            left(room).max(LOWEST_DATA).min(STRETCH * usual)
        })
    }

    /// Takes the next `height` for the data, with room for labels on its left and right.
    pub fn area(&mut self, left: f64, right: f64, height: f64) -> Area {
        let top = self.height + ABOVE_DATA;
        self.height = top + height;
        Area {
            left: left.min(self.width / 2.0),
            right: self.width - right,
            top,
            bottom: self.height,
        }
    }

    /// Labels the equal columns of `area`, as many as fit.
    pub fn column_labels(&mut self, area: Area, labels: &[String]) {
        let step = (area.right - area.left) / labels.len().max(1) as f64;
        let widths = labels.iter().map(|it| text_width(&label(it)));
        let stride = stride(widths.fold(0.0, f64::max) + 6.0, step);
        let middle = |column: usize| area.left + (column as f64 + 0.5) * step;
        self.ticks(area, (0..labels.len()).step_by(stride).map(middle));
        for (column, name) in labels.iter().enumerate().step_by(stride) {
            let x = middle(column);
            let name = label_within(name, 2.0 * x.min(self.width - x));
            self.text((x, area.bottom + 17.0), Anchor::Middle, &name);
        }
    }

    /// Labels the equal rows of `area`, as many as fit.
    pub fn row_labels(&mut self, area: Area, labels: &[String]) {
        let step = (area.bottom - area.top) / labels.len().max(1) as f64;
        for (row, name) in labels.iter().enumerate().step_by(stride(13.0, step)) {
            let y = area.top + (row as f64 + 0.5) * step + 4.0;
            self.name(
                (area.left - 6.0, y),
                Anchor::End,
                name,
                area.left - 6.0 - MARGIN,
            );
        }
    }

    /// Writes the titles of the axes, and ends the chart below them.
    pub fn titles(&mut self, area: Area, across: &str, upwards: &str) {
        let below = ((area.left + area.right) / 2.0, area.bottom + 36.0);
        self.styled(below, Anchor::Middle, TextStyle::Faint, across);
        let beside = (MARGIN + 10.0, (area.top + area.bottom) / 2.0);
        self.styled(beside, Anchor::Middle, TextStyle::Upwards, upwards);
        self.height = area.bottom + BELOW_DATA;
    }

    pub fn finish(self) -> Drawing {
        Drawing {
            width: self.width,
            height: self.height.ceil(),
            marks: self.marks,
        }
    }
}

/// The room that the widest of these labels needs.
pub(super) fn room_for(labels: &[String]) -> f64 {
    let widths = labels.iter().map(|name| text_width(&label(name)));
    widths.fold(0.0, f64::max) + MARGIN + 6.0
}

/// A square of colour for a legend.
pub(super) fn swatch(color: &'static str) -> Symbol {
    let (shape, is_hollow) = ((4, 0.125, 8.5), false);
    Symbol {
        stroke: None,
        marker: Some(Marker {
            shape,
            color,
            is_hollow,
        }),
    }
}

/// Every how many steps a label of this size fits.
fn stride(size: f64, step: f64) -> usize {
    ((size / step).ceil().clamp(1.0, 1e6) as usize).next_power_of_two()
}
