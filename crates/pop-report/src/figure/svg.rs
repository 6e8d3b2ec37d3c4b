//! Drawings as SVG.

use std::fmt::{self, Display, Formatter, Write};

use compile_once::vec_of;

use super::mark::{
    Anchor, BAND_OPACITY, Drawing, Edge, FAINT, INK, Mark, Marker, PAPER, Point, Rectangle, Rows,
    Stroke, TEXT_SIZE, TITLE_SIZE, Text, TextStyle,
};
use crate::text::{shorten, terminal_safe};

const LONGEST_TOOLTIP: usize = 300;

/// Text that stays text in HTML and XML, also inside a quoted attribute.
pub(crate) struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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

/// A drawing with its title.
pub(super) struct Svg<'a>(pub &'a Drawing, pub &'a str);

impl Display for Svg<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(
            Drawing {
                width,
                height,
                marks,
            },
            title,
        ) = self;
        write!(
            f,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{}\" fill=\"{INK}\" \
             font-family=\"Helvetica, Arial, sans-serif\" font-size=\"{TEXT_SIZE}\">\
             <rect width=\"{width}\" height=\"{height}\" fill=\"{PAPER}\"/>",
            Escaped(&shorten(title, LONGEST_TOOLTIP))
        )?;
        marks.iter().try_for_each(|it| mark(f, it))?;
        writeln!(f, "</svg>")
    }
}

struct Tooltip<'a>(&'a str);

impl Display for Tooltip<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            "" => Ok(()),
            tip => write!(
                f,
                "<title>{}</title>",
                Escaped(&shorten(tip, LONGEST_TOOLTIP))
            ),
        }
    }
}

fn mark(f: &mut Formatter<'_>, mark: &Mark) -> fmt::Result {
    match mark {
        Mark::Text(it) => text(f, it),
        Mark::Rectangles(edge, all) => rectangles(f, *edge, all),
        Mark::Lines { lines, stroke, tip } => {
            let Stroke {
                color,
                width,
                dashes,
            } = stroke;
            write!(
                f,
                r#"<path fill="none" stroke="{color}" stroke-width="{width}""#
            )?;
            match vec_of(dashes.iter().map(u8::to_string)).join(" ") {
                none if none.is_empty() => f.write_str(r#" stroke-linecap="round""#)?,
                dashes => write!(f, r#" stroke-dasharray="{dashes}""#)?,
            }
            f.write_str(r#" stroke-linejoin="round" d=""#)?;
            for points in lines {
                line(f, points)?;
                f.write_str(if points.len() == 1 { "h0" } else { "" })?;
            }
            write!(f, r#"">{}</path>"#, Tooltip(tip))
        }
        Mark::Markers(marker, points) => points.iter().try_for_each(|(point, tip)| {
            let (color, width) = (marker.color, Marker::OUTLINE);
            match marker.is_hollow {
                true => write!(
                    f,
                    r#"<path fill="{PAPER}" stroke="{color}" stroke-width="{width}" d=""#
                )?,
                false => write!(f, r#"<path fill="{color}" d=""#)?,
            }
            line(f, &vec_of(marker.corners(*point)))?;
            write!(f, r#"z">{}</path>"#, Tooltip(tip))
        }),
        Mark::Band(corners, color) => {
            write!(
                f,
                r#"<path fill="{color}" fill-opacity="{BAND_OPACITY}" d=""#
            )?;
            line(f, corners)?;
            f.write_str(r#"z"/>"#)
        }
        Mark::Rows(it) => rows(f, it),
    }
}

fn line(f: &mut Formatter<'_>, points: &[Point]) -> fmt::Result {
    let commands = ['M'].into_iter().chain(std::iter::repeat('L'));
    (commands.zip(points)).try_for_each(|(command, (x, y))| write!(f, "{command}{x:.1} {y:.1}"))
}

fn text(f: &mut Formatter<'_>, text: &Text) -> fmt::Result {
    let (x, y) = text.at;
    let anchor = match text.anchor {
        Anchor::Start => "start",
        Anchor::Middle => "middle",
        Anchor::End => "end",
    };
    write!(f, r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}""#)?;
    match text.style {
        TextStyle::Plain => {}
        TextStyle::Title => write!(f, r#" font-size="{TITLE_SIZE}" font-weight="600""#)?,
        TextStyle::Faint => write!(f, r#" fill="{FAINT}""#)?,
        TextStyle::Upwards => write!(
            f,
            r#" fill="{FAINT}" transform="rotate(-90 {x:.1} {y:.1})""#
        )?,
    }
    write!(f, ">{}{}</text>", Escaped(&text.text), Tooltip(&text.tip))
}

fn rectangles(f: &mut Formatter<'_>, edge: Edge, rectangles: &[Rectangle]) -> fmt::Result {
    match edge {
        Edge::Plain => f.write_str("<g>")?,
        Edge::Apart => write!(f, r#"<g stroke="{PAPER}" stroke-width="0.5">"#)?,
        Edge::Joined => f.write_str(r#"<g shape-rendering="crispEdges">"#)?,
    }
    // Rounding would leave seams.
    let overlap = if edge == Edge::Joined { 0.2 } else { 0.0 };
    for Rectangle { area, color, tip } in rectangles {
        let (x, y) = (area.left, area.top);
        let (width, height) = (area.right - x + overlap, area.bottom - y + overlap);
        write!(
            f,
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{color}">{}</rect>"#,
            Tooltip(tip)
        )?;
    }
    f.write_str("</g>")
}

/// The page's script zooms and reads this by its classes and its data.
fn rows(f: &mut Formatter<'_>, timeline: &Rows) -> fmt::Result {
    let Rows {
        area,
        seconds,
        rows,
        ticks,
    } = timeline;
    let (x, y, start, end) = (area.left, area.top, seconds.start, seconds.end);
    write!(
        f,
        r#"<svg class="timeline" x="{x:.1}" y="{y:.1}" width="{:.1}" height="{:.1}" viewBox="0 0 1 {}" preserveAspectRatio="none" shape-rendering="crispEdges" data-from="{start}" data-to="{end}" data-levels="{}">"#,
        area.right - x,
        area.bottom - y,
        rows.len().max(1) * Rows::PITCH,
        Rows::LEVELS
    )?;
    for (number, row) in rows.iter().enumerate() {
        let (base, bins) = (number * Rows::PITCH + Rows::LEVELS, row.bins);
        write!(
            f,
            r#"<g transform="matrix({} 0 0 -1 0 {base})" data-bins="{bins}" data-name="{}">"#,
            1.0 / bins as f64,
            Escaped(&row.name)
        )?;
        for layer in &row.layers {
            let mut steps = String::new();
            for (top, bins) in layer.steps() {
                put_step(&mut steps, 'V', top);
                put_step(&mut steps, 'h', bins);
            }
            let (color, name) = (layer.color, Escaped(&layer.name));
            write!(
                f,
                r#"<path fill="{color}" data-name="{name}" d="M0 0{steps}V0"/>"#
            )?;
        }
        f.write_str("</g>")?;
    }
    f.write_str(r#"</svg><g class="ticks">"#)?;
    ticks.iter().try_for_each(|it| mark(f, it))?;
    f.write_str("</g>")
}

/// A command of a path with its number. A timeline has hundreds of thousands of small ones.
fn put_step(path: &mut String, command: char, number: usize) {
    let digit = |value: usize| char::from(b'0' + value as u8);
    path.push(command);
    match number {
        0..10 => path.push(digit(number)),
        10..100 => path.extend([digit(number / 10), digit(number % 10)]),
        _ => *path += &number.to_string(),
    }
}
