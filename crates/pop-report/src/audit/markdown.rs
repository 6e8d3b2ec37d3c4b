//! The report as Markdown, with its figures in files beside it.

use super::page::{Block, Blocks, Voice, stretches};
use super::{Report, SECTIONS};
use crate::table::escape_markdown;
use crate::text::{region_name, shorten, terminal_safe};

/// The name of the figure or table whose caption this line is.
pub(super) fn linked_data(line: &str) -> Option<&str> {
    let (_, link) = line.strip_suffix(".csv)")?.rsplit_once("[CSV](")?;
    link.rsplit('/').next()
}

impl Report {
    /// The report in GitHub's Markdown. It expects its [`attachments`](Self::attachments) in
    /// `folder`, which is relative to it.
    pub fn to_markdown(&self, folder: &str) -> String {
        let mut writer = Writer {
            paragraphs: vec![format!("# {}", escape_markdown(&self.title))],
            folder: folder.bytes().map(url_byte).collect(),
            level: 3,
        };
        writer.blocks(&self.opening);
        for (number, (title, section)) in (1..).zip(SECTIONS.iter().zip(&self.sections)) {
            writer.paragraphs.push(format!("## {number}. {title}"));
            writer.level = 3;
            writer.blocks(section);
        }
        writer.paragraphs.retain(|paragraph| !paragraph.is_empty());
        writer.paragraphs.join("\n\n") + "\n"
    }
}

fn url_byte(byte: u8) -> String {
    match byte.is_ascii_alphanumeric() || b"-_./".contains(&byte) {
        true => char::from(byte).into(),
        false => format!("%{byte:02X}"),
    }
}

/// A text with its names as code, unless a careless viewer could take them for HTML.
fn marked(text: &str) -> String {
    let stretch = |(is_name, text): (bool, &str)| match is_name {
        true if text.contains(['<', '>']) || text.is_empty() => {
            escape_markdown(&region_name(text, 120))
        }
        true => format!("`{}`", terminal_safe(&region_name(text, 120))),
        false => escape_markdown(text),
    };
    stretches(text).map(stretch).collect()
}

struct Writer {
    paragraphs: Vec<String>,
    folder: String,
    /// That of the next heading.
    level: usize,
}

impl Writer {
    fn blocks(&mut self, blocks: &Blocks) {
        blocks.list.iter().for_each(|block| self.block(block));
    }

    fn heading(&mut self, text: &str) {
        self.paragraphs.push(format!(
            "{} {}",
            "#".repeat(self.level.min(6)),
            marked(text)
        ));
    }

    fn titled(&mut self, title: &str, inner: &Blocks) {
        self.heading(title);
        self.level += 1;
        self.blocks(inner);
        self.level -= 1;
    }

    fn captioned(&self, caption: &str, name: &str) -> String {
        let line = format!("{} [CSV]({}/{name}.csv)", marked(caption), self.folder);
        line.trim_start().into()
    }

    fn caption(&mut self, caption: &str, name: &str) {
        self.paragraphs.push(self.captioned(caption, name));
    }

    fn block(&mut self, block: &Block) {
        let bullets = |items: Vec<String>| {
            items
                .iter()
                .map(|it| format!("- {it}"))
                .collect::<Vec<_>>()
                .join("\n")
        };
        match block {
            Block::Part(text) => {
                self.level = 3;
                self.heading(text);
                self.level = 4;
            }
            Block::Heading(text) => self.heading(text),
            Block::Text(Voice::Verdict, text) => {
                self.paragraphs.push(format!("> {}", marked(text)))
            }
            Block::Text(Voice::Warning, text) => self
                .paragraphs
                .push(format!("> **Caution:** {}", marked(text))),
            Block::Text(_, text) => self.paragraphs.push(marked(text)),
            Block::List(items) => self
                .paragraphs
                .push(bullets(items.iter().map(|it| marked(it)).collect())),
            Block::Tiles(tiles) => {
                let tile = |(value, what): &(String, String)| {
                    format!("{}: **{}**", marked(what), marked(value))
                };
                self.paragraphs
                    .push(bullets(tiles.iter().map(tile).collect()));
            }
            Block::Sheet(sheet) => {
                let title = Some(&sheet.title).filter(|title| !title.is_empty());
                self.paragraphs
                    .extend(title.map(|title| format!("**{}**", marked(title))));
                self.paragraphs
                    .push(sheet.shown.to_markdown().trim_end().into());
                self.caption(&sheet.caption, &sheet.name);
            }
            Block::Figure(figure) => {
                let title = escape_markdown(&shorten(&figure.title, 120));
                self.paragraphs
                    .push(format!("![{title}]({}/{}.svg)", self.folder, figure.name));
                self.caption(&figure.caption, &figure.name);
            }
            Block::Spare(_) => {}
            Block::Links(items) => {
                let item = |(number, [id, text, rest]): (usize, &[String; 3])| {
                    format!("{number}. [{}](#{id}){}", marked(text), marked(rest))
                };
                let items = Vec::from_iter((1..).zip(items).map(item));
                self.paragraphs.push(items.join("\n"));
            }
            Block::Choice(options) => {
                // Text has no switch, so the other options are only linked.
                options.iter().take(1).for_each(|it| self.blocks(&it.1));
                for (title, inner) in options.iter().skip(1) {
                    let links = inner.list.iter().filter_map(|block| match block {
                        Block::Sheet(sheet) => Some(self.captioned(&sheet.title, &sheet.name)),
                        _ => None,
                    });
                    let links = bullets(links.collect());
                    self.paragraphs
                        .push(format!("{}, as data:\n{links}", marked(title)));
                }
            }
            Block::Details(title, inner) => self.titled(title, inner),
            Block::Card(id, title, inner) => {
                self.paragraphs.push(format!("<a id=\"{id}\"></a>"));
                self.titled(title, inner);
            }
            Block::Listing(text) => {
                let lines = text
                    .lines()
                    .map(|line| format!("    {}", terminal_safe(line)));
                self.paragraphs.push(lines.collect::<Vec<_>>().join("\n"));
            }
            Block::Notes(markdown) => self.paragraphs.push(markdown.clone()),
        }
    }
}
