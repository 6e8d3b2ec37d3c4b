//! Documents as aligned text.

use anstyle::{AnsiColor, Style};
use compile_once::vec_of;
use unicode_width::UnicodeWidthStr;

use super::DEEPEST_INDENT;
use crate::document::{Block, Document, Group, Role};
use crate::table::{Cell, Table, Tone};
use crate::text::terminal_safe;

impl Document {
    /// The document as plain text without its figures, with colours if `color` is set.
    pub fn to_text(&self, color: bool) -> String {
        let mut writer = Writer {
            text: String::new(),
            color,
            runs_on: true,
        };
        self.title.iter().for_each(|title| writer.heading(title));
        writer.blocks(&self.blocks);
        for (number, section) in (1..).zip(&self.sections) {
            writer.heading(&format!("{number}. {}", section.title));
            writer.blocks(&section.blocks);
        }
        writer.text
    }
}

struct Writer {
    text: String,
    color: bool,
    /// Whether a line can follow without a gap, which it cannot after a table.
    runs_on: bool,
}

impl Writer {
    fn gap(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.runs_on = true;
    }

    fn line(&mut self, line: &str) {
        if !self.runs_on {
            self.gap();
        }
        self.text += &terminal_safe(line);
        self.text.push('\n');
    }

    fn heading(&mut self, text: &str) {
        self.gap();
        let bold = Tone::Strong.style(self.color);
        self.text += &format!("{bold}{}{bold:#}\n", terminal_safe(text));
    }

    fn group(&mut self, group: &Group) {
        self.heading(&group.title);
        self.blocks(&group.blocks);
    }

    fn blocks(&mut self, blocks: &[Block]) {
        blocks.iter().for_each(|block| self.block(block));
    }

    fn block(&mut self, block: &Block) {
        match block {
            Block::Part(text) | Block::Heading(text) => self.heading(text),
            Block::Paragraph(Role::Warning, text) => self.line(&format!("Caution: {text}")),
            Block::Paragraph(_, text) => self.line(text),
            Block::List(items) => items.iter().for_each(|it| self.line(&format!("- {it}"))),
            Block::Links(links) => {
                for (number, link) in (1..).zip(links) {
                    self.line(&format!("{number}. {}{}", link.text, link.after));
                }
            }
            Block::Tiles(tiles) => {
                for tile in tiles {
                    self.line(&format!("- {}: {}", tile.label, tile.value));
                }
            }
            Block::Table(table) => {
                match table.title.is_empty() {
                    true => self.gap(),
                    false => self.heading(&table.title),
                }
                self.text += &table.to_text(self.color);
                if !table.caption.is_empty() {
                    self.line(&table.caption);
                }
                self.runs_on = false;
            }
            Block::Figure(_) | Block::HiddenFigure(_) => {}
            Block::Choice(groups) => groups.iter().for_each(|group| self.group(group)),
            Block::Details(group) | Block::Card(_, group) => self.group(group),
            Block::Listing(text) | Block::Notes(text) => text.lines().for_each(|it| self.line(it)),
        }
    }
}

impl Table {
    /// The table as aligned text, with colours if `color` is set.
    pub fn to_text(&self, color: bool) -> String {
        let table = self.shown();
        let numeric = table.numeric_columns();
        let title = |text: &String| Cell::text(text).tone(Tone::Strong);
        let header = vec_of(table.header.iter().map(title));
        let header = Some(&header).filter(|cells| !cells.is_empty());
        let rows = header.into_iter().chain(&table.rows);

        let mut widths = vec![0; numeric.len()];
        for row in rows.clone() {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = indented(cell).width().max(*width);
            }
        }
        let mut text = String::new();
        for row in rows {
            let mut line = String::new();
            for (column, cell) in row.iter().enumerate() {
                let (shown, style) = (indented(cell), cell.tone.style(color));
                let padding = " ".repeat(widths[column] - shown.width());
                line += &match numeric[column] {
                    true => format!("{padding}{style}{shown}{style:#}  "),
                    false => format!("{style}{shown}{style:#}{padding}  "),
                };
            }
            text += line.trim_end();
            text.push('\n');
        }
        text
    }
}

fn indented(cell: &Cell) -> String {
    "  ".repeat(cell.depth.min(DEEPEST_INDENT)) + &terminal_safe(&cell.text)
}

impl Tone {
    fn style(self, color: bool) -> Style {
        match self {
            _ if !color => Style::new(),
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Faint => Style::new().dimmed(),
            Self::Good => AnsiColor::Green.on_default(),
            // Bold as well, for those who cannot tell red from green.
            Self::Poor => AnsiColor::Red.on_default().bold(),
        }
    }
}
