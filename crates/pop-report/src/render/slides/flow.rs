//! Running text on as many slides as it takes: the analyst's Markdown, or a document that marks no
//! slides.

use std::mem::take;

use compile_once::vec_of;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::layout::{Layout, Slot};
use super::page::{Content, Page};
use super::table::Grid;
use super::text::{Bullet, Paragraph, Style};
use crate::document::{Block, Document};
use crate::table::{Cell, Table};

const DEEPEST_LEVEL: usize = 2;

pub(super) enum Piece<'a> {
    Heading(String),
    Text(Paragraph),
    /// A table or a figure.
    Whole(Content<'a>),
}

pub(super) fn of_blocks<'a>(document: &'a Document) -> impl Iterator<Item = Piece<'a>> {
    document.all_blocks().flat_map(move |block| match block {
        Block::Part(text) | Block::Heading(text) => vec![Piece::Heading(text.clone())],
        Block::Details(group) | Block::Card(_, group) => vec![Piece::Heading(group.title.clone())],
        Block::Table(table) => vec![Piece::Whole(Content::Table(Grid::new(table, usize::MAX)))],
        Block::Figure(figure) => vec![Piece::Whole(Content::Figure(figure))],
        Block::Notes(markdown) => of_markdown(markdown),
        Block::Choice(_) => Vec::new(),
        _ => {
            let lines = super::speaker::lines(document, std::slice::from_ref(block));
            vec_of(
                lines
                    .iter()
                    .map(|it| Piece::Text(Paragraph::new(it, Style::default()))),
            )
        }
    })
}

/// Markup other than Markdown's stays text, and a link or a picture is its text and its address.
pub(super) fn of_markdown(markdown: &str) -> Vec<Piece<'static>> {
    let mut reader = Reader::default();
    Parser::new_ext(markdown, Options::ENABLE_TABLES).for_each(|event| reader.read(event));
    reader.pieces
}

#[derive(Default)]
struct Reader {
    pieces: Vec<Piece<'static>>,
    paragraph: Paragraph,
    style: Style,
    /// The bullet of each open list.
    lists: Vec<Bullet>,
    addresses: Vec<String>,
    cells: Vec<String>,
    table: Table,
}

impl Reader {
    fn read(&mut self, event: Event<'_>) {
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                // Only code and HTML have line breaks within them.
                for line in text.split_inclusive('\n') {
                    self.paragraph.push(
                        &line.trim_end_matches('\n').replace('\t', "    "),
                        self.style,
                    );
                    if line.ends_with('\n') {
                        self.end_paragraph();
                    }
                }
            }
            Event::Code(text) => self.paragraph.push(
                &text,
                Style {
                    is_accented: true,
                    ..self.style
                },
            ),
            Event::SoftBreak => self.paragraph.push(" ", self.style),
            Event::Start(Tag::Strong) => self.style.is_bold = true,
            Event::End(TagEnd::Strong) => self.style.is_bold = false,
            Event::Start(Tag::Emphasis) => self.style.is_italic = true,
            Event::End(TagEnd::Emphasis) => self.style.is_italic = false,
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                self.addresses.push(dest_url.into_string());
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                let address = self.addresses.pop().unwrap_or_default();
                if !self
                    .paragraph
                    .runs
                    .last()
                    .is_some_and(|it| it.0.ends_with(&address))
                {
                    self.paragraph.push(&format!(" ({address})"), self.style);
                }
            }
            Event::Start(Tag::List(start)) => {
                self.end_paragraph();
                self.lists.push(start.map_or(Bullet::Dot, Bullet::Number));
            }
            Event::End(TagEnd::List(_)) => drop(self.lists.pop()),
            Event::Start(Tag::Item) => {
                self.paragraph.bullet = self.lists.last().copied().unwrap_or_default()
            }
            Event::End(TagEnd::Heading(_)) => self
                .pieces
                .push(Piece::Heading(take(&mut self.paragraph).text())),
            Event::End(TagEnd::TableCell) => self.cells.push(take(&mut self.paragraph).text()),
            Event::End(TagEnd::TableHead) => self.table = Table::new(take(&mut self.cells)),
            Event::End(TagEnd::TableRow) => self
                .table
                .row(take(&mut self.cells).into_iter().map(Cell::text)),
            Event::End(TagEnd::Table) => self.pieces.push(Piece::Whole(Content::Table(Grid::new(
                &self.table,
                usize::MAX,
            )))),
            Event::End(_) | Event::HardBreak => self.end_paragraph(),
            _ => {}
        }
    }

    fn end_paragraph(&mut self) {
        let mut paragraph = take(&mut self.paragraph);
        // What continues an item stands below its text.
        let outer = self
            .lists
            .len()
            .saturating_sub(usize::from(paragraph.bullet != Bullet::None));
        paragraph.level = outer.min(DEEPEST_LEVEL);
        if !paragraph.runs.is_empty() {
            self.pieces.push(Piece::Text(paragraph));
        }
    }
}

/// At most `most` pages. A heading at the top of one is its title, and that of those that follow.
pub(super) fn pages<'a>(
    pieces: impl IntoIterator<Item = Piece<'a>>,
    title: &str,
    most: usize,
) -> Vec<Page<'a>> {
    let mut flow = Flow {
        title: title.into(),
        text: Vec::new(),
        pages: Vec::new(),
    };
    let room = Layout::One.contents()[0].text_box();
    let (width, size) = (room.frame.width, room.sizes.0);
    for piece in pieces {
        let mut next = match piece {
            _ if flow.pages.len() >= most => break,
            Piece::Heading(heading) if flow.text.is_empty() => {
                flow.title = heading;
                continue;
            }
            Piece::Heading(heading) => Some(Paragraph::new(&heading, Style::HEADING)),
            Piece::Text(paragraph) => Some(paragraph),
            Piece::Whole(content) => {
                flow.add_whole(content);
                continue;
            }
        };
        while let Some(mut paragraph) = next.filter(|_| flow.pages.len() < most) {
            next = paragraph.split_off(room.lines(size), width, size, false);
            flow.text.push(paragraph);
            if !room.holds(&flow.text, size) {
                let last = flow.text.pop();
                flow.end_text();
                flow.text.extend(last);
            }
        }
    }
    flow.end_text();
    flow.pages.truncate(most);
    flow.pages
}

struct Flow<'a> {
    title: String,
    /// Of the page that is being filled.
    text: Vec<Paragraph>,
    pages: Vec<Page<'a>>,
}

impl<'a> Flow<'a> {
    fn add(&mut self, contents: Vec<Content<'a>>, remarks: Vec<Paragraph>) {
        let title = Paragraph::new(&self.title, Style::default());
        self.pages.push(Page {
            title,
            contents,
            remarks,
            ..Page::default()
        });
    }

    /// A heading at the end goes on to the next page.
    fn end_text(&mut self) {
        let heading = self.text.pop_if(|it| it.is_heading());
        if !self.text.is_empty() {
            let text = take(&mut self.text);
            self.add(vec![Content::Text(text)], Vec::new());
        }
        self.title = heading.map_or(take(&mut self.title), |it| it.text());
    }

    /// A little text before a table or a figure shares its page.
    fn add_whole(&mut self, content: Content<'a>) {
        let holds = |slot: Slot| slot.text_box().holds(&self.text, slot.text_box().sizes.0);
        let is_prose = (self.text.iter()).all(|it| it.bullet == Bullet::None && !it.is_heading());
        let half = Layout::Two.contents()[0];
        if is_prose && Layout::OneAbove.panel().is_some_and(holds) {
            let remarks = take(&mut self.text);
            self.add(vec![content], remarks);
        } else if holds(half) && matches!(&content, Content::Table(it) if it.is_at_ease(half.frame))
        {
            let text = Content::Text(take(&mut self.text));
            self.add(vec![text, content], Vec::new());
        } else {
            self.end_text();
            self.add(vec![content], Vec::new());
        }
    }
}
