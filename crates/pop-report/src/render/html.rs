//! Documents as one HTML file.

use std::fmt::{self, Display, Formatter};

use compile_once::vec_of;

use super::{DRAWING_SCRIPT, Span, notes, spans};
use crate::document::{Block, Document, Role, Tile};
use crate::figure::Escaped;
use crate::table::{Cell, Table, Tone};
use crate::text::shorten;

const STYLE: &str = include_str!("assets/page.css");
const SCRIPT: &str = include_str!("assets/page.js");
const DEEPEST_INDENT: usize = 16;
const LONGEST_TEXT: usize = 2000;

impl Document {
    /// One page with its figures, style and script in it, which loads nothing.
    pub fn to_html(&self) -> String {
        Page(self).to_string()
    }

    /// Its blocks alone, to be put inside a page that has its own style.
    ///
    /// A cell that holds a metric names it as `data-key`, with every digit as `data-value`.
    ///
    /// ```
    /// let mut document = pop_report::Document::default();
    /// document.line("a < b");
    /// assert_eq!(document.to_html_fragment(), "<p class=\"plain\">a &lt; b</p>\n");
    /// ```
    pub fn to_html_fragment(&self) -> String {
        Fragment(Page(self)).to_string()
    }
}

struct Fragment<'a>(Page<'a>);

impl Display for Fragment<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(page) = self;
        page.blocks(f, &page.0.blocks)?;
        page.sections(f)
    }
}

/// The two modules as one plain script, as a page that is one file can import nothing.
pub(super) fn script() -> String {
    let lines = DRAWING_SCRIPT.lines().chain(SCRIPT.lines());
    let lines = lines.filter(|line| !line.starts_with("import "));
    let lines = lines.flat_map(|line| [line.trim_start_matches("export "), "\n"]);
    String::from_iter(["\"use strict\";\n"].into_iter().chain(lines))
}

struct Page<'a>(&'a Document);

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(document) = self;
        let first_heading = document.blocks.iter().find_map(|block| match block {
            Block::Heading(text) => Some(text.as_str()),
            _ => None,
        });
        let title = document.title.as_deref().or(first_heading);
        let title = Escaped(title.unwrap_or("Report"));
        write!(
            f,
            include_str!("assets/head.html"),
            title = title,
            style = STYLE,
            version = env!("CARGO_PKG_VERSION"),
        )?;
        self.contents(f)?;
        writeln!(f, "<main>")?;
        if document.title.is_some() {
            writeln!(f, "<header>\n<h1>{title}</h1>")?;
            self.blocks(f, &document.blocks)?;
            writeln!(f, "</header>")?;
        } else {
            self.blocks(f, &document.blocks)?;
        }
        self.sections(f)?;
        let script = script();
        writeln!(f, "</main>\n<script>\n{script}</script>\n</body>\n</html>")
    }
}

impl Page<'_> {
    fn sections(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (number, section) in (1..).zip(&self.0.sections) {
            let title = Escaped(&section.title);
            writeln!(f, "<section id=\"{}\">", anchor(&section.title))?;
            writeln!(f, "<h2><span>{number}</span> {title}</h2>")?;
            self.blocks(f, &section.blocks)?;
            writeln!(f, "</section>")?;
        }
        Ok(())
    }

    fn contents(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0.sections.is_empty() {
            return Ok(());
        }
        write!(f, "<nav aria-label=\"Sections\"><ol>")?;
        for section in &self.0.sections {
            let (anchor, title) = (anchor(&section.title), Escaped(&section.title));
            write!(f, "<li><a href=\"#{anchor}\">{title}</a></li>")?;
        }
        writeln!(f, "</ol></nav>")
    }

    /// A text with its names as code.
    fn inline(&self, text: &str) -> String {
        let span = |span| match span {
            Span::Text(text) => Escaped(text).to_string(),
            Span::Name(name) => format!("<code>{}</code>", Escaped(&name)),
        };
        spans(self.0, text).map(span).collect()
    }

    /// Puts narrow figures side by side, and keeps a heading on the printed page of its table.
    fn blocks(&self, f: &mut Formatter<'_>, blocks: &[Block]) -> fmt::Result {
        let is_narrow = |block: &Block| matches!(block, Block::Figure(figure) if figure.is_narrow);
        let is_shown = |block: &&Block| !matches!(block, Block::HiddenFigure(_));
        let shown = vec_of(blocks.iter().filter(is_shown));
        let mut is_together = false;
        let mut rest = &shown[..];
        for row in shown.chunk_by(|a, b| is_narrow(a) && is_narrow(b)) {
            if leads_to_a_table(rest) {
                is_together = true;
                f.write_str("<div class=\"together\">\n")?;
            }
            rest = &rest[row.len()..];
            let (open, close) = match is_narrow(row[0]) {
                true => ("<div class=\"columns\">\n", "</div>\n"),
                false => ("", ""),
            };
            f.write_str(open)?;
            row.iter().try_for_each(|it| self.block(f, it))?;
            f.write_str(close)?;
            if matches!(row[0], Block::Table(_)) && std::mem::take(&mut is_together) {
                f.write_str("</div>\n")?;
            }
        }
        Ok(())
    }

    fn block(&self, f: &mut Formatter<'_>, block: &Block) -> fmt::Result {
        match block {
            Block::Part(text) => writeln!(f, "<h3 class=\"part\">{}</h3>", self.inline(text)),
            Block::Heading(text) => writeln!(f, "<h3>{}</h3>", self.inline(text)),
            Block::Paragraph(role, text) => {
                let class = match role {
                    Role::Plain => "plain",
                    Role::Conclusion => "verdict",
                    Role::Aside => "aside",
                    Role::Warning => "warning",
                };
                writeln!(f, "<p class=\"{class}\">{}</p>", self.inline(text))
            }
            Block::List(items) => {
                writeln!(f, "<ul>")?;
                (items.iter()).try_for_each(|it| writeln!(f, "<li>{}</li>", self.inline(it)))?;
                writeln!(f, "</ul>")
            }
            Block::Links(links) => {
                writeln!(f, "<ol>")?;
                for link in links {
                    let (text, after) = (self.inline(&link.text), self.inline(&link.after));
                    let target = Escaped(&link.target);
                    writeln!(f, "<li><a href=\"#{target}\">{text}</a>{after}</li>")?;
                }
                writeln!(f, "</ol>")
            }
            Block::Tiles(tiles) => {
                writeln!(f, "<dl class=\"tiles\">")?;
                for Tile { value, label } in tiles {
                    let (label, value) = (self.inline(label), Escaped(value));
                    writeln!(f, "<div><dt>{label}</dt><dd>{value}</dd></div>")?;
                }
                writeln!(f, "</dl>")
            }
            Block::Table(it) => {
                open_figure(f, "table", &it.name, &it.unrounded())?;
                writeln!(f, "<h4>{}</h4>", self.inline(&it.title))?;
                table(f, &it.shown())?;
                self.close_figure(f, &it.caption)
            }
            Block::Figure(figure) => {
                open_figure(f, "chart", &figure.name, &figure.data())?;
                write!(f, "<div class=\"scroll\">{}</div>", figure.to_svg())?;
                self.close_figure(f, &figure.caption)
            }
            Block::HiddenFigure(_) => Ok(()),
            Block::Choice(groups) => {
                writeln!(f, "<div class=\"choice\">")?;
                for (position, group) in groups.iter().enumerate() {
                    let hidden = if position > 0 { " hidden" } else { "" };
                    writeln!(f, "<div data-option=\"{}\"{hidden}>", Escaped(&group.title))?;
                    self.blocks(f, &group.blocks)?;
                    writeln!(f, "</div>")?;
                }
                writeln!(f, "</div>")
            }
            Block::Details(group) => {
                let title = self.inline(&group.title);
                writeln!(f, "<details><summary>{title}</summary>")?;
                self.blocks(f, &group.blocks)?;
                writeln!(f, "</details>")
            }
            Block::Card(id, group) => {
                let (id, title) = (Escaped(id), self.inline(&group.title));
                writeln!(f, "<article id=\"{id}\"><h3>{title}</h3>")?;
                self.blocks(f, &group.blocks)?;
                writeln!(f, "</article>")
            }
            Block::Listing(text) => writeln!(f, "<pre>{}</pre>", Lines(text)),
            Block::Notes(markdown) => {
                writeln!(f, "<div class=\"notes\">{}</div>", notes::to_html(markdown))
            }
        }
    }

    fn close_figure(&self, f: &mut Formatter<'_>, caption: &str) -> fmt::Result {
        if !caption.is_empty() {
            write!(f, "<figcaption>{}</figcaption>", self.inline(caption))?;
        }
        writeln!(f, "</figure>")
    }
}

fn anchor(title: &str) -> String {
    Escaped(&title.to_lowercase().replace(' ', "-")).to_string()
}

/// Escaped text that keeps its line breaks.
struct Lines<'a>(&'a str);

impl Display for Lines<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        (self.0.lines()).try_for_each(|line| writeln!(f, "{}", Escaped(line)))
    }
}

/// Whether these start with a heading, any number of paragraphs, and a table.
fn leads_to_a_table(blocks: &[&Block]) -> bool {
    let [Block::Heading(_), below @ ..] = blocks else {
        return false;
    };
    let next = below.iter().find(|it| !matches!(it, Block::Paragraph(..)));
    matches!(next, Some(Block::Table(_)))
}

/// The script offers `data` as a download.
fn open_figure(f: &mut Formatter<'_>, class: &str, name: &str, data: &Table) -> fmt::Result {
    let (name, csv) = (Escaped(name), data.to_csv());
    writeln!(
        f,
        "<figure class=\"{class}\" data-name=\"{name}\" data-csv=\"{}\">",
        Lines(&csv)
    )
}

fn table(f: &mut Formatter<'_>, table: &Table) -> fmt::Result {
    let numeric = table.numeric_columns();
    let alignments = || numeric.iter().map(|&it| if it { "number" } else { "text" });
    write!(f, "<div class=\"scroll\"><table>")?;
    if !table.header.is_empty() {
        write!(f, "<thead><tr>")?;
        for (title, alignment) in table.header.iter().zip(alignments()) {
            write!(f, "<th class=\"{alignment}\">{}</th>", Escaped(title))?;
        }
        writeln!(f, "</tr></thead>")?;
    }
    for row in &table.rows {
        write!(f, "<tr>")?;
        (row.iter().zip(alignments())).try_for_each(|(it, alignment)| cell(f, it, alignment))?;
        writeln!(f, "</tr>")?;
    }
    writeln!(f, "</table></div>")
}

fn cell(f: &mut Formatter<'_>, cell: &Cell, alignment: &str) -> fmt::Result {
    let tone = match cell.tone {
        Tone::Plain => "",
        Tone::Strong => " strong",
        Tone::Faint => " faint",
        Tone::Good => " good",
        Tone::Poor => " poor",
    };
    write!(f, "<td class=\"{alignment}{tone}\"")?;
    if let Some(key) = cell.key {
        let value = cell.unrounded().text;
        write!(f, " data-key=\"{key}\" data-value=\"{}\"", Escaped(&value))?;
    }
    if !cell.tooltip.is_empty() {
        let tooltip = shorten(&cell.tooltip, LONGEST_TEXT);
        write!(f, " title=\"{}\"", Escaped(&tooltip))?;
    }
    if let Some(bar) = cell.bar {
        write!(f, " style=\"--bar:{:.0}%\"", bar.clamp(0.0, 1.0) * 100.0)?;
    } else if cell.depth > 0 {
        write!(f, " style=\"--depth:{}\"", cell.depth.min(DEEPEST_INDENT))?;
    }
    write!(f, ">{}</td>", Escaped(&shorten(&cell.text, LONGEST_TEXT)))
}
