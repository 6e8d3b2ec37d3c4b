//! An SVG that grows downwards, with the parts that all charts share.

use std::fmt::{self, Write};

use unicode_width::UnicodeWidthStr;

use crate::text::{region_name, shorten, terminal_safe};

pub(super) const INK: &str = "#1f2933";
pub(super) const FAINT: &str = "#59636e";
pub(super) const GRID: &str = "#e1e5e9";
pub(super) const MARGIN: f64 = 8.0;
/// A generous mean width of a character, as the font is the reader's.
pub(super) const CHARACTER: f64 = 6.6;
const LONGEST_NAME: usize = 44;
const LONGEST_TOOLTIP: usize = 300;

/// Text that stays text in HTML and XML, also inside a quoted attribute.
pub(crate) struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        terminal_safe(self.0).chars().try_for_each(|c| match c {
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '&' => f.write_str("&amp;"),
            '"' => f.write_str("&quot;"),
            '\u{fffe}' | '\u{ffff}' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(c),
        })
    }
}

/// Appends formatted SVG to a canvas.
macro_rules! put {
    ($canvas:expr, $($format:tt)*) => {
        $canvas.put(format_args!($($format)*))
    };
}
pub(super) use put;

/// The rectangle in which the data is drawn.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

pub(super) struct Canvas {
    pub width: f64,
    /// How far down it is filled.
    pub height: f64,
    body: String,
}

pub(super) fn text_width(text: &str) -> f64 {
    terminal_safe(text).width() as f64 * CHARACTER
}

/// A name cut to what a label has room for.
pub(super) fn label(name: &str) -> String {
    region_name(&terminal_safe(name), LONGEST_NAME)
}

pub(super) fn tooltip(text: &str) -> String {
    let text = shorten(text, LONGEST_TOOLTIP);
    format!("<title>{}</title>", Escaped(&text))
}

impl Canvas {
    pub fn new(width: f64, title: &str) -> Self {
        let mut canvas = Self {
            width,
            height: 28.0,
            body: String::new(),
        };
        let title = terminal_safe(title);
        let title = shorten(&title, (width / 7.4) as usize);
        let style = r#"font-size="14" font-weight="600""#;
        put!(
            canvas,
            r#"<text x="{MARGIN}" y="18" {style}>{}</text>"#,
            Escaped(&title)
        );
        canvas
    }

    pub fn put(&mut self, svg: fmt::Arguments<'_>) {
        // Writing to a string cannot fail.
        let _ = self.body.write_fmt(svg);
    }

    /// A command of a path with its number. A timeline has hundreds of thousands of small ones.
    pub fn put_step(&mut self, command: char, number: usize) {
        let digit = |value: usize| char::from(b'0' + value as u8);
        self.body.push(command);
        match number {
            0..10 => self.body.push(digit(number)),
            10..100 => self.body.extend([digit(number / 10), digit(number % 10)]),
            _ => self.put(format_args!("{number}")),
        }
    }

    /// Text whose `anchor` is `start`, `middle` or `end`.
    pub fn text(&mut self, x: f64, y: f64, anchor: &str, text: &str) {
        let text = Escaped(text);
        put!(
            self,
            r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{text}</text>"#
        );
    }

    pub fn rule(&mut self, (x1, y1): (f64, f64), (x2, y2): (f64, f64), color: &str) {
        put!(
            self,
            r#"<path d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}" stroke="{color}"/>"#
        );
    }

    pub fn rectangle(&mut self, area: Area, color: &str, tip: &str) {
        let Area { left, top, .. } = area;
        let (width, height) = (area.right - left, area.bottom - top);
        put!(
            self,
            r#"<rect x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}" fill="{color}">{}</rect>"#,
            tooltip(tip)
        );
    }

    /// Rows of names, each after its symbol, which is drawn around the origin.
    pub fn legend<'a>(&mut self, entries: impl IntoIterator<Item = (&'a str, String)>) {
        let mut x = MARGIN;
        for (name, symbol) in entries {
            let shown = label(name);
            let width = text_width(&shown) + 34.0;
            if x > MARGIN && x + width > self.width {
                (x, self.height) = (MARGIN, self.height + 18.0);
            }
            let (tip, y) = (tooltip(name), self.height + 8.0);
            put!(
                self,
                r#"<g transform="translate({:.1} {y})">{tip}{symbol}"#,
                x + 10.0
            );
            self.text(14.0, 4.0, "start", &shown);
            put!(self, "</g>");
            x += width;
        }
        self.height += 20.0;
    }

    /// Takes the next `height` for the data, with room for labels on its left and right.
    pub fn area(&mut self, left: f64, right: f64, height: f64) -> Area {
        let top = self.height + 8.0;
        self.height = top + height;
        Area {
            left,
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
        for (column, name) in labels.iter().enumerate().step_by(stride) {
            let x = area.left + (column as f64 + 0.5) * step;
            self.rule((x, area.bottom), (x, area.bottom + 4.0), FAINT);
            self.text(x, area.bottom + 17.0, "middle", &label(name));
        }
    }

    /// Labels the equal rows of `area`, as many as fit.
    pub fn row_labels(&mut self, area: Area, labels: &[String]) {
        let step = (area.bottom - area.top) / labels.len().max(1) as f64;
        for (row, name) in labels.iter().enumerate().step_by(stride(13.0, step)) {
            put!(self, "<g>{}", tooltip(name));
            let y = area.top + (row as f64 + 0.5) * step + 4.0;
            self.text(area.left - 6.0, y, "end", &label(name));
            put!(self, "</g>");
        }
    }

    /// Writes the titles of the axes, and ends the chart below them.
    pub fn titles(&mut self, area: Area, across: &str, upwards: &str) {
        put!(self, r#"<g fill="{FAINT}">"#);
        let (x, y) = (
            (area.left + area.right) / 2.0,
            (area.top + area.bottom) / 2.0,
        );
        self.text(x, area.bottom + 36.0, "middle", across);
        put!(self, r#"<g transform="rotate(-90)">"#);
        self.text(-y, MARGIN + 10.0, "middle", upwards);
        put!(self, "</g></g>");
        self.height = area.bottom + 44.0;
    }

    pub fn finish(self, title: &str) -> String {
        let Self { width, body, .. } = &self;
        let (height, title) = (self.height.ceil(), shorten(title, LONGEST_TOOLTIP));
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{}\" fill=\"{INK}\" \
             font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\">\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>{body}</svg>\n",
            Escaped(&title)
        )
    }
}

/// The room that the widest of these labels needs.
pub(super) fn room_for(labels: &[String]) -> f64 {
    let widths = labels.iter().map(|name| text_width(&label(name)));
    widths.fold(0.0, f64::max) + MARGIN + 6.0
}

/// A square of colour for a legend.
pub(super) fn swatch(color: &str) -> String {
    format!(r#"<rect x="-4" y="-6" width="12" height="12" fill="{color}"/>"#)
}

/// Every how many steps a label of this size fits.
fn stride(size: f64, step: f64) -> usize {
    ((size / step).ceil().clamp(1.0, 1e6) as usize).next_power_of_two()
}
