//! Tables that fit their frame.

use compile_once::vec_of;

use super::shape::{Frame, Shapes, emu, tint};
use super::text::{LEADING, Paragraph, Style};
use crate::figure::measure::{fitted, width};
use crate::table::{Cell, Table, Tone};
use crate::text::counted;

/// The id in `parts/table-styles.xml`.
const STYLE: &str = "{8B1F4D6A-52C7-4E39-B0A8-7C3D9E215F40}";
/// From the largest to the least.
const SIZES: [f64; 5] = [18.0, 16.0, USUAL, 13.0, 12.0];
const USUAL: f64 = 14.0;
/// The rows up to which a table is set in the largest size, and its text may be wrapped in the next.
const FEW_ROWS: usize = 4;
const MARGINS: (f64, f64) = (8.0, 3.5);
/// The most that a row is made higher to fill the frame.
const AIR: f64 = 20.0;
/// Of a column whose text is wrapped, and of each level of a tree, in type of size 1.
const NARROWEST: f64 = 12.0;
const INDENT: f64 = 0.9;
const DEEPEST_INDENT: usize = 10;
const MOST_LINES: usize = 4;

/// A table with its header as the first row, if it has one.
pub(super) struct Grid {
    rows: Vec<Vec<Cell>>,
    numeric: Vec<bool>,
    has_header: bool,
    description: String,
}

/// The size of the type, and the widths and heights of the columns and rows that there is room for.
struct Fit {
    size: f64,
    widths: Vec<f64>,
    heights: Vec<f64>,
}

fn is_bold(cell: &Cell) -> bool {
    matches!(cell.tone, Tone::Strong | Tone::Poor)
}

fn indent(cell: &Cell, size: f64) -> f64 {
    cell.depth.min(DEEPEST_INDENT) as f64 * INDENT * size
}

/// The text of a cell in a column of this width, and its number of lines.
fn content(cell: &Cell, column: f64, size: f64) -> (Paragraph, usize) {
    let style = match cell.tone {
        _ if is_bold(cell) => Style::BOLD,
        Tone::Faint => Style::FAINT,
        _ => Style::default(),
    };
    let room = (column - 2.0 * MARGINS.0 - indent(cell, size)).max(2.0 * size);
    let mut paragraph = Paragraph::new(&cell.text, style);
    // A name reads badly on two lines.
    if !cell.text.contains(' ') {
        paragraph = Paragraph::new(
            &fitted(&paragraph.text(), room / size, style.is_bold),
            style,
        );
    }
    paragraph.cut(MOST_LINES, room, size, false);
    let lines = paragraph.lines(room, size, false);
    (paragraph, lines)
}

impl Grid {
    /// A table without its columns of detail, and with at most so many rows.
    pub fn new(table: &Table, most: usize) -> Self {
        let mut brief = table.brief();
        brief.rows.truncate(most);
        let numeric = brief.numeric_columns();
        let header = vec_of(
            brief
                .header
                .iter()
                .map(|it| Cell::text(it).tone(Tone::Strong)),
        );
        let description = match table.title.as_str() {
            "" => format!("A table of {}", brief.header.join(", ")),
            title => title.into(),
        };
        let has_header = !header.is_empty();
        let mut rows = vec_of(has_header.then_some(header).into_iter().chain(brief.rows));
        rows.iter_mut()
            .for_each(|row| row.resize(numeric.len(), Cell::default()));
        // Text would otherwise cling to the number before it.
        for column in (1..numeric.len()).filter(|&it| numeric[it - 1] && !numeric[it]) {
            rows.iter_mut().for_each(|row| row[column].depth += 1);
        }
        Self {
            rows,
            numeric,
            has_header,
            description,
        }
    }

    /// Whether it fits the frame in the usual type, with air between its rows and no text wrapped.
    pub fn is_at_ease(&self, frame: Frame) -> bool {
        let tighter = Frame {
            height: 0.9 * frame.height,
            ..frame
        };
        self.is_narrower_than(frame) && self.fit(tighter, USUAL).heights.len() == self.rows.len()
    }

    pub fn is_narrower_than(&self, frame: Frame) -> bool {
        self.natural(USUAL, true).iter().sum::<f64>() <= frame.width
    }

    /// The width of each column if at most its title is wrapped.
    fn natural(&self, size: f64, wraps_titles: bool) -> Vec<f64> {
        let column = |column: usize| {
            let of = |(position, row): (usize, &Vec<Cell>)| {
                let cell = &row[column];
                let text = crate::text::terminal_safe(&cell.text);
                let mut needed = width(&text, is_bold(cell));
                if wraps_titles && self.has_header && position == 0 {
                    needed =
                        (text.split(' ').map(|it| width(it, true))).fold(0.6 * needed, f64::max);
                }
                needed * size + indent(cell, size)
            };
            self.rows.iter().enumerate().map(of).fold(0.0, f64::max) + 2.0 * MARGINS.0 + 1.0
        };
        vec_of((0..self.numeric.len()).map(column))
    }

    /// The widest texts give way first. If that is not enough, the last columns go.
    fn widths(&self, room: f64, size: f64) -> Vec<f64> {
        let wraps_titles = self.natural(size, false).iter().sum::<f64>() > room;
        let mut widths = self.natural(size, wraps_titles);
        let capped = |widths: &[f64], cap: f64| -> Vec<f64> {
            let each = widths.iter().zip(&self.numeric);
            vec_of(each.map(|(&it, &is_numeric)| {
                if is_numeric {
                    it.min(room / 3.0)
                } else {
                    it.min(cap)
                }
            }))
        };
        let sum = |widths: &[f64]| widths.iter().sum::<f64>();
        while widths.len() > 1 && sum(&capped(&widths, NARROWEST * size)) > room {
            widths.pop();
        }
        let mut cap = room;
        while cap > NARROWEST * size && sum(&capped(&widths, cap)) > room {
            cap = (cap - 2.0).max(NARROWEST * size);
        }
        let widths = capped(&widths, cap);
        let spare = (room - sum(&widths)) / widths.len() as f64;
        vec_of(
            widths
                .iter()
                .map(|it| it + spare * (0.5 + 0.5 * it * widths.len() as f64 / sum(&widths))),
        )
    }

    fn fit(&self, frame: Frame, size: f64) -> Fit {
        let widths = self.widths(frame.width, size);
        let height = |row: &Vec<Cell>| {
            let lines = row
                .iter()
                .zip(&widths)
                .map(|(cell, &width)| content(cell, width, size).1);
            lines.max().unwrap_or(1) as f64 * LEADING * size + 2.0 * MARGINS.1
        };
        let mut used = 0.0;
        let has_room = |height: &f64| {
            used += height;
            used <= frame.height
        };
        let heights = vec_of(self.rows.iter().map(height).take_while(has_room));
        Fit {
            size,
            widths,
            heights,
        }
    }

    fn best_fit(&self, frame: Frame) -> Fit {
        let is_short = self.rows.len() <= FEW_ROWS;
        let is_wrapped = |size| self.natural(size, true).iter().sum::<f64>() > frame.width;
        let suits = |&size: &f64| match size {
            _ if size == SIZES[0] => is_short && !is_wrapped(size),
            _ => size <= USUAL || is_short || !is_wrapped(size),
        };
        let mut fits = SIZES
            .into_iter()
            .filter(suits)
            .map(|size| self.fit(frame, size));
        let is_whole =
            |it: &Fit| it.heights.len() == self.rows.len() && it.widths.len() == self.numeric.len();
        fits.find(is_whole)
            .unwrap_or_else(|| self.fit(frame, SIZES[SIZES.len() - 1]))
    }

    /// Adds it in the placeholder of this `kind`, and returns its height. What there is no room for
    /// goes to `left_out`.
    pub fn draw(
        &self,
        shapes: &mut Shapes,
        kind: &str,
        frame: Frame,
        left_out: &mut Vec<String>,
    ) -> f64 {
        let Fit {
            size,
            widths,
            mut heights,
        } = self.best_fit(frame);
        let mut rows = self.rows[..heights.len()].to_vec();
        if rows.len() < self.rows.len() || widths.len() < self.numeric.len() {
            left_out.extend(self.rows.iter().map(|row| super::speaker::row(row)));
        }
        if let Some(last) = rows.last_mut().filter(|_| heights.len() < self.rows.len()) {
            let more = counted((self.rows.len() - heights.len() + 1) as u64, "more row");
            last.fill(Cell::default());
            let widest = (0..widths.len()).max_by(|&a, &b| widths[a].total_cmp(&widths[b]));
            last[widest.unwrap_or(0)] =
                Cell::text(format!("{more} in the notes")).tone(Tone::Faint);
        }
        if rows.is_empty() || widths.is_empty() {
            return 0.0;
        }
        let air = ((frame.height - heights.iter().sum::<f64>()) / rows.len() as f64).min(AIR);
        heights.iter_mut().for_each(|height| *height += air);
        let frame = Frame {
            height: heights.iter().sum(),
            ..frame
        };
        let (identity, header) = (
            shapes.identity("Table", &self.description),
            u8::from(self.has_header),
        );
        let column = |&width: &f64| format!(r#"<a:gridCol w="{}"/>"#, emu(width));
        let columns = String::from_iter(widths.iter().map(column));
        shapes.xml += &format!(
            r#"<p:graphicFrame><p:nvGraphicFramePr>{identity}<p:cNvGraphicFramePr><a:graphicFrameLocks noGrp="1"/></p:cNvGraphicFramePr><p:nvPr><p:ph {kind}/></p:nvPr></p:nvGraphicFramePr><p:xfrm>{frame}</p:xfrm><a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/table"><a:tbl><a:tblPr firstRow="{header}"><a:tableStyleId>{STYLE}</a:tableStyleId></a:tblPr><a:tblGrid>{columns}</a:tblGrid>"#
        );
        for (row, height) in rows.iter().zip(heights) {
            let cells = row.iter().zip(&widths).zip(&self.numeric);
            let cells = cells.map(|((it, &width), &is_numeric)| cell(it, width, size, is_numeric));
            shapes.xml += &format!(
                r#"<a:tr h="{}">{}</a:tr>"#,
                emu(height),
                String::from_iter(cells)
            );
        }
        shapes.xml += "</a:tbl></a:graphicData></a:graphic></p:graphicFrame>";
        frame.height
    }
}

fn cell(cell: &Cell, width: f64, size: f64, is_numeric: bool) -> String {
    let alignment = if is_numeric { "r" } else { "l" };
    let properties = format!(
        r#"<a:pPr marL="{}" algn="{alignment}"/>"#,
        emu(indent(cell, size))
    );
    let text = content(cell, width, size).0.xml(&properties, Some(size));
    let fill = match (cell.bar, cell.tone) {
        (Some(share), _) => tint("accent1", 0.45 * share.clamp(0.0, 1.0).sqrt()),
        (_, Tone::Poor) => tint("accent2", 0.35),
        (_, Tone::Good) => tint("accent3", 0.12),
        _ => String::new(),
    };
    let (across, down) = (emu(MARGINS.0), emu(MARGINS.1));
    format!(
        r#"<a:tc><a:txBody><a:bodyPr/><a:lstStyle/>{text}</a:txBody><a:tcPr marL="{across}" marR="{across}" marT="{down}" marB="{down}" anchor="ctr">{fill}</a:tcPr></a:tc>"#
    )
}
