//! Figures as groups of shapes, which are sharp at any size and whose text can be edited.

use compile_once::{SortedMap, vec_of};

use super::shape::{self, Frame, RECTANGLE, Shapes, emu, insets, tint};
use super::text::{LEADING, Paragraph, Style};
use crate::figure::Figure;
use crate::figure::mark::{
    Anchor, Area, BAND_OPACITY, Edge, FAINT, GRID, Mark, Marker, PAPER, Point, Rows, Stroke,
    TEXT_SIZE, TITLE_SIZE, Text, TextStyle,
};
use crate::figure::measure::width;

/// The points for a pixel, which make the type 13 points high.
const ZOOM: f64 = 13.0 / TEXT_SIZE;
/// The units of a path in a point.
const FINENESS: f64 = 100.0;
const NO_FILL: &str = "<a:noFill/>";

struct Pen<'a> {
    shapes: &'a mut Shapes,
    origin: Point,
    zoom: f64,
}

/// Adds a figure that shows this `conclusion`, and returns its height.
pub(super) fn draw(shapes: &mut Shapes, figure: &Figure, conclusion: &str, frame: Frame) -> f64 {
    let drawing = figure.draw(frame.width / ZOOM, Some(frame.height / ZOOM));
    // Only a legend of many long names makes it too high.
    let zoom = ZOOM.min(frame.height / (drawing.height - 1.0));
    let frame = Frame {
        height: frame.height.min(drawing.height * zoom),
        ..frame
    };
    let description = format!("{}. {conclusion}.", figure.title);
    let identity = shapes.identity("Figure", &description);
    let [x, y, width, height] = [frame.x, frame.y, frame.width, frame.height].map(emu);
    shapes.xml += &format!(
        r#"<p:grpSp><p:nvGrpSpPr>{identity}<p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr><a:xfrm>{frame}<a:chOff x="{x}" y="{y}"/><a:chExt cx="{width}" cy="{height}"/></a:xfrm></p:grpSpPr>"#
    );
    let mut pen = Pen {
        shapes,
        origin: (frame.x, frame.y),
        zoom,
    };
    drawing.marks.iter().for_each(|mark| pen.mark(mark));
    shapes.xml += "</p:grpSp>";
    frame.height
}

/// The axes follow the theme. The data keeps its colours, which the text names and the colour-blind
/// tell apart.
fn fill(color: &str, opacity: f64) -> String {
    match color {
        FAINT => shape::FAINT.into(),
        GRID => tint("tx1", 0.14),
        PAPER => shape::PAPER.into(),
        _ => format!(
            r#"<a:solidFill><a:srgbClr val="{}"><a:alpha val="{}"/></a:srgbClr></a:solidFill>"#,
            color.trim_start_matches('#').to_uppercase(),
            (opacity * 1e5).round()
        ),
    }
}

impl Pen<'_> {
    fn place(&self, (x, y): Point) -> Point {
        (self.origin.0 + x * self.zoom, self.origin.1 + y * self.zoom)
    }

    fn mark(&mut self, mark: &Mark) {
        match mark {
            Mark::Text(text) => self.text(text),
            Mark::Rectangles(edge, rectangles) => {
                let mut by_color = SortedMap::<&str, Vec<Vec<Point>>>::new();
                for it in rectangles {
                    by_color
                        .entry(&it.color)
                        .or_default()
                        .push(it.area.corners().into());
                }
                for (color, outlines) in by_color {
                    let edge = match edge {
                        Edge::Plain => None,
                        Edge::Apart => Some(self.line(PAPER, 0.5, &[])),
                        Edge::Joined => Some(self.line(color, 0.5, &[])),
                    };
                    self.path("Data", &outlines, Some(fill(color, 1.0)), edge);
                }
            }
            Mark::Lines { lines, stroke, .. } => {
                let Stroke {
                    color,
                    width,
                    dashes,
                } = *stroke;
                self.path("Lines", lines, None, Some(self.line(color, width, dashes)));
            }
            Mark::Markers(marker, points) => {
                let outlines = vec_of(points.iter().map(|it| vec_of(marker.corners(it.0))));
                let (color, stroke) = match marker.is_hollow {
                    true => (PAPER, Some(self.line(marker.color, Marker::OUTLINE, &[]))),
                    false => (marker.color, None),
                };
                self.path("Markers", &outlines, Some(fill(color, 1.0)), stroke);
            }
            Mark::Band(corners, color) => {
                self.path(
                    "Range",
                    std::slice::from_ref(corners),
                    Some(fill(color, BAND_OPACITY)),
                    None,
                );
            }
            Mark::Rows(rows) => self.rows(rows),
        }
    }

    /// One shape for each category, across all rows.
    fn rows(&mut self, timeline: &Rows) {
        let Area {
            left,
            right,
            top,
            bottom,
        } = timeline.area;
        let level = (bottom - top) / (timeline.rows.len().max(1) * Rows::PITCH) as f64;
        let mut by_category = SortedMap::<_, Vec<Vec<Point>>>::new();
        for (number, row) in timeline.rows.iter().enumerate() {
            let base = top + level * (number * Rows::PITCH + Rows::LEVELS) as f64;
            let x = |bin: usize| left + (right - left) * bin as f64 / row.bins as f64;
            for layer in &row.layers {
                let outlines = by_category
                    .entry((layer.category, layer.color))
                    .or_default();
                let (mut bin, mut outline) = (0, Vec::new());
                // An outline along the base would show as a hairline.
                for (top, bins) in layer.steps().chain([(0, 0)]) {
                    let y = base - level * top as f64;
                    if top > 0 {
                        outline.extend(outline.is_empty().then_some((x(bin), base)));
                        outline.extend([(x(bin), y), (x(bin + bins), y)]);
                    } else if !outline.is_empty() {
                        outline.push((x(bin), base));
                        outlines.push(std::mem::take(&mut outline));
                    }
                    bin += bins;
                }
            }
        }
        for ((_, color), outlines) in by_category.into_iter().rev() {
            self.path("Data", &outlines, Some(fill(color, 1.0)), None);
        }
        timeline.ticks.iter().for_each(|mark| self.mark(mark));
    }

    /// Outlines that are closed if they have a `fill`.
    fn path(
        &mut self,
        name: &str,
        outlines: &[Vec<Point>],
        fill: Option<String>,
        line: Option<String>,
    ) {
        let points = outlines.iter().flatten().map(|&it| self.place(it));
        let ends = points.map(|it| (it, it)).reduce(|(low, high), (it, _)| {
            (
                (low.0.min(it.0), low.1.min(it.1)),
                (high.0.max(it.0), high.1.max(it.1)),
            )
        });
        let Some(((left, top), (right, bottom))) = ends else {
            return;
        };
        let units = |length: f64| (length * FINENESS).round() as i64;
        // One more unit, so that neither a straight line nor a dot has a side of nothing.
        let (width, height) = (units(right - left) + 1, units(bottom - top) + 1);
        let mut steps = String::new();
        for outline in outlines {
            let mut step = |command: &str, point: Point, further: i64| {
                let (x, y) = self.place(point);
                let (x, y) = (units(x - left) + further, units(y - top));
                steps += &format!(r#"<a:{command}><a:pt x="{x}" y="{y}"/></a:{command}>"#);
            };
            for (position, &point) in outline.iter().enumerate() {
                step(if position == 0 { "moveTo" } else { "lnTo" }, point, 0);
            }
            if let [dot] = outline[..] {
                step("lnTo", dot, 1);
            }
            steps += if fill.is_some() { "<a:close/>" } else { "" };
        }
        let open = if fill.is_some() {
            ""
        } else {
            r#" fill="none""#
        };
        let looks = format!(
            r#"<a:custGeom><a:avLst/><a:gdLst/><a:ahLst/><a:cxnLst/><a:rect l="0" t="0" r="r" b="b"/><a:pathLst><a:path w="{width}" h="{height}"{open}>{steps}</a:path></a:pathLst></a:custGeom>{}{}"#,
            fill.as_deref().unwrap_or(NO_FILL),
            line.unwrap_or_else(|| format!("<a:ln>{NO_FILL}</a:ln>"))
        );
        let frame = Frame::new(left, top, width as f64 / FINENESS, height as f64 / FINENESS);
        self.shapes.plain(name, frame, &looks, "");
    }

    fn line(&self, color: &str, width: f64, dashes: &[u8]) -> String {
        let share = |length: u8| (f64::from(length) / width * 1e5).round();
        let dash = |it: &[u8]| format!(r#"<a:ds d="{}" sp="{}"/>"#, share(it[0]), share(it[1]));
        let (cap, dashes) = match String::from_iter(dashes.chunks_exact(2).map(dash)) {
            none if none.is_empty() => ("rnd", none),
            dashes => ("flat", format!("<a:custDash>{dashes}</a:custDash>")),
        };
        let (width, color) = (emu(width * self.zoom), fill(color, 1.0));
        format!(r#"<a:ln w="{width}" cap="{cap}">{color}{dashes}<a:round/></a:ln>"#)
    }

    fn text(&mut self, text: &Text) {
        let (style, size) = match text.style {
            TextStyle::Plain => (Style::default(), TEXT_SIZE),
            TextStyle::Title => (Style::BOLD, TITLE_SIZE),
            TextStyle::Faint | TextStyle::Upwards => (Style::FAINT, TEXT_SIZE),
        };
        let (size, (x, y)) = ((size * self.zoom).round(), self.place(text.at));
        let (length, height) = (width(&text.text, style.is_bold) * size, LEADING * size);
        let (before, alignment) = match text.anchor {
            Anchor::Start => (0.0, "l"),
            Anchor::Middle => (length / 2.0, "ctr"),
            Anchor::End => (length, "r"),
        };
        let above = 0.95 * size;
        let (frame, direction) = match text.style {
            TextStyle::Upwards => (Frame::new(x - above, y - before, height, length), "vert270"),
            _ => (Frame::new(x - before, y - above, length, height), "horz"),
        };
        let paragraph = Paragraph::new(&text.text, style)
            .xml(&format!(r#"<a:pPr algn="{alignment}"/>"#), Some(size));
        let body = format!(
            r#"<a:bodyPr vert="{direction}" wrap="none" {} anchor="ctr"/><a:lstStyle/>{paragraph}"#,
            insets((0.0, 0.0))
        );
        self.shapes
            .plain("Label", frame, &format!("{RECTANGLE}{NO_FILL}"), &body);
    }
}
