//! The report as one HTML file.

use std::fmt::{self, Display, Formatter};

use super::page::{Block, Blocks, Voice, stretches};
use super::sheet::Sheet;
use super::{Report, SECTIONS, notes};
use crate::figure::Escaped;
use crate::text::{region_name, shorten};
use crate::{Cell, Table, Tone};

const STYLE: &str = include_str!("assets/audit.css");
const SCRIPT: &str = include_str!("assets/audit.js");
const DEEPEST_INDENT: usize = 16;
const LONGEST_TEXT: usize = 2000;

impl Report {
    /// One page with its figures, style and script in it, which loads nothing.
    pub fn to_html(&self) -> String {
        Page(self).to_string()
    }
}

struct Page<'a>(&'a Report);

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let anchor = |title: &str| title.to_lowercase().replace(' ', "-");
        let link = |title: &str| format!("<li><a href=\"#{}\">{title}</a></li>", anchor(title));
        write!(
            f,
            include_str!("assets/head.html"),
            title = Escaped(&self.0.title),
            style = STYLE,
            contents = SECTIONS.map(link).concat(),
            version = env!("CARGO_PKG_VERSION"),
        )?;
        writeln!(f, "<header>\n<h1>{}</h1>", Escaped(&self.0.title))?;
        blocks(f, &self.0.opening)?;
        writeln!(f, "</header>")?;
        for (number, (title, section)) in (1..).zip(SECTIONS.iter().zip(&self.0.sections)) {
            writeln!(f, "<section id=\"{}\">", anchor(title))?;
            writeln!(f, "<h2><span>{number}</span> {title}</h2>")?;
            blocks(f, section)?;
            writeln!(f, "</section>")?;
        }
        writeln!(f, "</main>\n<script>\n{SCRIPT}</script>\n</body>\n</html>")
    }
}

/// A text whose names are set apart.
struct Marked<'a>(&'a str);

impl Display for Marked<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        stretches(self.0).try_for_each(|(is_name, text)| match is_name {
            true => write!(f, "<code>{}</code>", Escaped(&region_name(text, 120))),
            false => Escaped(text).fmt(f),
        })
    }
}

/// Escaped text that keeps its line breaks.
struct Lines<'a>(&'a str);

impl Display for Lines<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0
            .lines()
            .try_for_each(|line| writeln!(f, "{}", Escaped(line)))
    }
}

fn blocks(f: &mut Formatter<'_>, blocks: &Blocks) -> fmt::Result {
    let is_narrow = |block: &Block| matches!(block, Block::Figure(figure) if figure.is_narrow);
    let shown = Vec::from_iter((blocks.list.iter()).filter(|it| !matches!(it, Block::Spare(_))));
    let mut is_together = false;
    let mut rest = &shown[..];
    for group in shown.chunk_by(|a, b| is_narrow(a) && is_narrow(b)) {
        if leads_to_a_table(rest) {
            is_together = true;
            f.write_str("<div class=\"together\">\n")?;
        }
        rest = &rest[group.len()..];
        let (open, close) = if is_narrow(group[0]) {
            ("<div class=\"columns\">\n", "</div>\n")
        } else {
            ("", "")
        };
        f.write_str(open)?;
        group.iter().try_for_each(|it| block(f, it))?;
        f.write_str(close)?;
        if matches!(group[0], Block::Sheet(_)) && std::mem::take(&mut is_together) {
            f.write_str("</div>\n")?;
        }
    }
    Ok(())
}

/// Whether these start with a heading that only sentences part from a table, so that print must not.
fn leads_to_a_table(blocks: &[&Block]) -> bool {
    let [Block::Heading(_), below @ ..] = blocks else {
        return false;
    };
    let next = below.iter().find(|it| !matches!(it, Block::Text(..)));
    matches!(next, Some(Block::Sheet(_)))
}

fn block(f: &mut Formatter<'_>, block: &Block) -> fmt::Result {
    match block {
        Block::Part(text) => writeln!(f, "<h3 class=\"part\">{}</h3>", Marked(text)),
        Block::Heading(text) => writeln!(f, "<h3>{}</h3>", Marked(text)),
        Block::Text(voice, text) => {
            let class = match voice {
                Voice::Plain => "plain",
                Voice::Verdict => "verdict",
                Voice::Aside => "aside",
                Voice::Warning => "warning",
            };
            writeln!(f, "<p class=\"{class}\">{}</p>", Marked(text))
        }
        Block::List(items) => {
            writeln!(f, "<ul>")?;
            (items.iter()).try_for_each(|item| writeln!(f, "<li>{}</li>", Marked(item)))?;
            writeln!(f, "</ul>")
        }
        Block::Links(items) => {
            writeln!(f, "<ol>")?;
            for [id, text, rest] in items {
                let (id, text, rest) = (Escaped(id), Marked(text), Marked(rest));
                writeln!(f, "<li><a href=\"#{id}\">{text}</a>{rest}</li>")?;
            }
            writeln!(f, "</ol>")
        }
        Block::Spare(_) => Ok(()),
        Block::Tiles(tiles) => {
            writeln!(f, "<dl class=\"tiles\">")?;
            for (value, what) in tiles {
                writeln!(
                    f,
                    "<div><dt>{}</dt><dd>{}</dd></div>",
                    Marked(what),
                    Escaped(value)
                )?;
            }
            writeln!(f, "</dl>")
        }
        Block::Sheet(sheet) => {
            open_figure(f, "table", &sheet.name, &sheet.data())?;
            writeln!(f, "<h4>{}</h4>", Marked(&sheet.title))?;
            table(f, sheet)?;
            close_figure(f, &sheet.caption)
        }
        Block::Figure(figure) => {
            open_figure(f, "chart", &figure.name, &figure.data())?;
            f.write_str(&figure.to_svg())?;
            close_figure(f, &figure.caption)
        }
        Block::Choice(options) => {
            writeln!(f, "<div class=\"choice\">")?;
            for (position, (title, inner)) in options.iter().enumerate() {
                let hidden = if position > 0 { " hidden" } else { "" };
                writeln!(f, "<div data-option=\"{}\"{hidden}>", Escaped(title))?;
                blocks(f, inner)?;
                writeln!(f, "</div>")?;
            }
            writeln!(f, "</div>")
        }
        Block::Details(title, inner) => {
            writeln!(f, "<details><summary>{}</summary>", Marked(title))?;
            blocks(f, inner)?;
            writeln!(f, "</details>")
        }
        Block::Card(id, title, inner) => {
            writeln!(
                f,
                "<article id=\"{}\"><h3>{}</h3>",
                Escaped(id),
                Marked(title)
            )?;
            blocks(f, inner)?;
            writeln!(f, "</article>")
        }
        Block::Listing(text) => writeln!(f, "<pre>{}</pre>", Lines(text)),
        Block::Notes(markdown) => {
            writeln!(f, "<div class=\"notes\">{}</div>", notes::to_html(markdown))
        }
    }
}

fn open_figure(f: &mut Formatter<'_>, class: &str, name: &str, data: &Table) -> fmt::Result {
    let (name, csv) = (Escaped(name), data.to_csv());
    writeln!(
        f,
        "<figure class=\"{class}\" data-name=\"{name}\" data-csv=\"{}\">",
        Lines(&csv)
    )
}

fn close_figure(f: &mut Formatter<'_>, caption: &str) -> fmt::Result {
    if !caption.is_empty() {
        write!(f, "<figcaption>{}</figcaption>", Marked(caption))?;
    }
    writeln!(f, "</figure>")
}

fn table(f: &mut Formatter<'_>, sheet: &Sheet) -> fmt::Result {
    let numeric = sheet.shown.numeric_columns();
    let alignment = |column: usize| if numeric[column] { "number" } else { "text" };
    write!(f, "<div class=\"scroll\"><table>")?;
    if !sheet.shown.header.is_empty() {
        write!(f, "<thead><tr>")?;
        for (column, title) in sheet.shown.header.iter().enumerate() {
            write!(
                f,
                "<th class=\"{}\">{}</th>",
                alignment(column),
                Escaped(title)
            )?;
        }
        writeln!(f, "</tr></thead>")?;
    }
    for (row, cells) in sheet.shown.rows.iter().enumerate() {
        write!(f, "<tr>")?;
        for (column, cell) in cells.iter().enumerate() {
            write!(f, "<td class=\"{}{}\"", alignment(column), tone(cell))?;
            let extra = sheet
                .extras
                .get(&(row, column))
                .cloned()
                .unwrap_or_default();
            if !extra.tooltip.is_empty() {
                write!(
                    f,
                    " title=\"{}\"",
                    Escaped(&shorten(&extra.tooltip, LONGEST_TEXT))
                )?;
            }
            if let Some(bar) = extra.bar {
                write!(f, " style=\"--bar:{:.0}%\"", bar.clamp(0.0, 1.0) * 100.0)?;
            } else if cell.depth > 0 {
                write!(f, " style=\"--depth:{}\"", cell.depth.min(DEEPEST_INDENT))?;
            }
            write!(f, ">{}</td>", Escaped(&shorten(&cell.text, LONGEST_TEXT)))?;
        }
        writeln!(f, "</tr>")?;
    }
    writeln!(f, "</table></div>")
}

fn tone(cell: &Cell) -> &'static str {
    match cell.tone {
        Tone::Plain => "",
        Tone::Strong => " strong",
        Tone::Faint => " faint",
        Tone::Good => " good",
        Tone::Poor => " poor",
    }
}
