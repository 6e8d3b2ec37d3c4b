//! Documents as GitHub's Markdown, alone or with their figures and data in files beside them.

use compile_once::vec_of;

use super::{DEEPEST_INDENT, Span, spans};
use crate::document::{Block, Document, Group, Link, Role, Tile};
use crate::table::{Cell, Table, Tone};
use crate::text::{shorten, terminal_safe};

/// The level of a heading within a section.
const HEADING_LEVEL: usize = 3;

impl Document {
    /// The document in GitHub's Markdown, without its figures.
    pub fn to_markdown(&self) -> String {
        Writer::write(self, None)
    }

    /// The same with the figures, and with a link to the data of each figure and table. It expects
    /// the [`attachments`](Self::attachments) in `folder`, which is relative to it.
    pub fn to_markdown_with_attachments(&self, folder: &str) -> String {
        Writer::write(self, Some(folder.bytes().map(url_byte).collect()))
    }

    /// The name and the content of an SVG for each figure, and of a CSV for each figure and table.
    pub fn attachments(&self) -> impl Iterator<Item = (String, String)> {
        let csv = |name: &str, data: Table| (format!("{name}.csv"), data.to_csv());
        self.all_blocks().flat_map(move |block| match block {
            Block::Figure(figure) => vec![
                (format!("{}.svg", figure.name), figure.to_svg()),
                csv(&figure.name, figure.data()),
            ],
            Block::Table(table) => vec![csv(&table.name, table.unrounded())],
            _ => Vec::new(),
        })
    }
}

/// The name of the figure or table whose caption this line is.
pub(crate) fn linked_data(line: &str) -> Option<&str> {
    let (_, link) = line.strip_suffix(".csv)")?.rsplit_once("[CSV](")?;
    link.rsplit('/').next()
}

fn url_byte(byte: u8) -> String {
    match byte.is_ascii_alphanumeric() || b"-_./".contains(&byte) {
        true => char::from(byte).into(),
        false => format!("%{byte:02X}"),
    }
}

struct Writer<'a> {
    document: &'a Document,
    /// Where the attachments lie, as part of a URL.
    folder: Option<String>,
    /// That of the next heading.
    level: usize,
    text: String,
}

impl<'a> Writer<'a> {
    fn write(document: &'a Document, folder: Option<String>) -> String {
        let mut writer = Self {
            document,
            folder,
            level: HEADING_LEVEL,
            text: String::new(),
        };
        if let Some(title) = &document.title {
            writer.put(format!("# {}", escape(title)));
        }
        writer.blocks(&document.blocks);
        for (number, section) in (1..).zip(&document.sections) {
            writer.put(format!("## {number}. {}", escape(&section.title)));
            writer.level = HEADING_LEVEL;
            writer.blocks(&section.blocks);
        }
        writer.text
    }

    /// Adds a paragraph, unless it is empty.
    fn put(&mut self, paragraph: String) {
        if !paragraph.is_empty() {
            let gap = if self.text.is_empty() { "" } else { "\n" };
            self.text.extend([gap, &paragraph, "\n"]);
        }
    }

    /// A text with its names as code, unless a careless viewer could take them for HTML.
    fn inline(&self, text: &str) -> String {
        let span = |span| match span {
            Span::Text(text) => escape(text),
            Span::Name(name) if name.contains(['<', '>']) || name.is_empty() => escape(&name),
            Span::Name(name) => format!("`{}`", terminal_safe(&name)),
        };
        spans(self.document, text).map(span).collect()
    }

    fn heading(&mut self, text: &str) {
        let marks = "#".repeat(self.level.min(6));
        self.put(format!("{marks} {}", self.inline(text)));
    }

    fn group(&mut self, group: &Group) {
        self.heading(&group.title);
        self.level += 1;
        self.blocks(&group.blocks);
        self.level -= 1;
    }

    /// A caption with the link to the data of `name`.
    fn caption(&self, caption: &str, name: &str) -> String {
        let link = (self.folder.as_ref()).map(|folder| format!(" [CSV]({folder}/{name}.csv)"));
        let line = self.inline(caption) + &link.unwrap_or_default();
        line.trim_start().into()
    }

    fn blocks(&mut self, blocks: &[Block]) {
        blocks.iter().for_each(|block| self.block(block));
    }

    fn block(&mut self, block: &Block) {
        match block {
            Block::Part(text) => {
                self.level = HEADING_LEVEL;
                self.heading(text);
                self.level += 1;
            }
            Block::Heading(text) => self.heading(text),
            Block::Paragraph(role, text) => {
                let start = match role {
                    Role::Plain | Role::Aside => "",
                    Role::Conclusion => "> ",
                    Role::Warning => "> **Caution:** ",
                };
                self.put(format!("{start}{}", self.inline(text)));
            }
            Block::List(items) => self.put(bullets(items.iter().map(|it| self.inline(it)))),
            Block::Links(links) => {
                let item = |(number, link): (usize, &Link)| {
                    let (text, after) = (self.inline(&link.text), self.inline(&link.after));
                    format!("{number}. [{text}](#{}){after}", link.target)
                };
                self.put(lines((1..).zip(links).map(item)));
            }
            Block::Tiles(tiles) => {
                let item = |Tile { value, label }: &Tile| {
                    format!("{}: **{}**", self.inline(label), escape(value))
                };
                self.put(bullets(tiles.iter().map(item)));
            }
            Block::Table(table) => {
                if !table.title.is_empty() {
                    self.put(format!("**{}**", self.inline(&table.title)));
                }
                self.put(table.to_markdown().trim_end().into());
                self.put(self.caption(&table.caption, &table.name));
            }
            Block::Figure(figure) => {
                if let Some(folder) = &self.folder {
                    let title = escape(&shorten(&figure.title, 120));
                    self.put(format!("![{title}]({folder}/{}.svg)", figure.name));
                    self.put(self.caption(&figure.caption, &figure.name));
                }
            }
            Block::HiddenFigure(_) => {}
            Block::Choice(groups) => self.choice(groups),
            Block::Details(group) => self.group(group),
            Block::Card(id, group) => {
                self.put(format!("<a id=\"{id}\"></a>"));
                self.group(group);
            }
            Block::Listing(text) => {
                let indented = |line| format!("    {}", terminal_safe(line));
                self.put(lines(text.lines().map(indented)));
            }
            Block::Notes(markdown) => self.put(markdown.clone()),
        }
    }

    /// Text has no switch, so all but the first alternative are only linked, where they can be.
    fn choice(&mut self, groups: &[Group]) {
        let (Some(_), [first, others @ ..]) = (&self.folder, groups) else {
            return groups.iter().for_each(|group| self.group(group));
        };
        self.blocks(&first.blocks);
        for group in others {
            let links = group.blocks.iter().filter_map(|block| match block {
                Block::Table(table) => Some(self.caption(&table.title, &table.name)),
                _ => None,
            });
            let (title, links) = (self.inline(&group.title), bullets(links));
            self.put(format!("{title}, as data:\n{links}"));
        }
    }
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    vec_of(lines).join("\n")
}

fn bullets(items: impl Iterator<Item = String>) -> String {
    lines(items.map(|item| format!("- {item}")))
}

impl Table {
    /// The table in GitHub's Markdown. Strong and poor cells are bold.
    pub fn to_markdown(&self) -> String {
        let table = self.shown();
        let numeric = table.numeric_columns();
        let line = |mut cells: Vec<String>| {
            cells.resize(numeric.len(), String::new());
            format!("| {} |\n", cells.join(" | "))
        };
        let rule = |&numeric: &bool| if numeric { "---:" } else { "---" }.to_owned();
        let mut text = line(vec_of(table.header.iter().map(|title| escape(title))));
        text += &line(vec_of(numeric.iter().map(rule)));
        for row in &table.rows {
            text += &line(vec_of(row.iter().map(cell)));
        }
        text
    }
}

fn cell(cell: &Cell) -> String {
    let indent = "&emsp;".repeat(cell.depth.min(DEEPEST_INDENT));
    let text = escape(&cell.text);
    match cell.tone {
        Tone::Strong | Tone::Poor if !text.is_empty() => format!("{indent}**{text}**"),
        _ => indent + &text,
    }
}

/// Makes text stay text inside a line of Markdown.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in terminal_safe(text).chars() {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
