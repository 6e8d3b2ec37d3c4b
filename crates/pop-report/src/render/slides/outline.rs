//! Which slides a deck has, and what is on each.

use compile_once::{Order, vec_of};

use super::flow::{self, Piece};
use super::page::{Content, Page};
use super::speaker;
use super::table::Grid;
use super::text::{Bullet, Paragraph, Style};
use crate::document::{Block, Document, Exhibit, Slide, Weight};

/// The slides of a deck: it is filled up to the first number, and only what is essential takes it
/// beyond the second.
const LENGTH: (usize, usize) = (14, 20);
/// Of the analyst's text for one section. The speaker notes have all of it.
const MOST_PAGES_OF_NOTES: usize = 12;
/// The characters up to which that text shares a slide.
const SHORT_NOTES: usize = 220;

/// The opening or a section.
struct Chapter<'a> {
    title: &'a str,
    blocks: &'a [Block],
    slides: Vec<&'a Slide>,
    /// The analyst's text, if it shares a slide.
    remarks: Vec<Paragraph>,
    /// Or else its own slides.
    notes: Vec<Page<'a>>,
}

/// The cover and all that follows it.
pub(super) fn pages(document: &Document) -> Vec<Page<'_>> {
    let opening = ("", &document.blocks, &document.slides);
    let sections = document
        .sections
        .iter()
        .map(|it| (it.title.as_str(), &it.blocks, &it.slides));
    let mut chapters =
        vec_of(([opening].into_iter().chain(sections)).map(|it| Chapter::new(it.0, it.1, it.2)));
    let title = document.title.as_deref();
    let subtitle = Paragraph::new(&document.subtitle, Style::default());
    let subtitle = [subtitle]
        .into_iter()
        .chain(std::mem::take(&mut chapters[0].remarks));
    let mut pages = Vec::from_iter(title.map(|title| Page {
        is_cover: true,
        title: Paragraph::new(title, Style::default()),
        contents: vec![Content::Text(vec_of(subtitle))],
        ..Page::default()
    }));
    // Only a document with sections marks enough of its slides.
    if document.sections.iter().all(|it| it.slides.is_empty()) {
        pages.extend(flow::pages(
            flow::of_blocks(document),
            title.unwrap_or("Report"),
            usize::MAX,
        ));
        return pages;
    }
    let taken = pages.len() + chapters.iter().map(|it| it.notes.len()).sum::<usize>();
    choose(&mut chapters, taken);
    pages.extend(chapters.into_iter().flat_map(|it| it.pages(document)));
    pages
}

/// Keeps the weightiest slides, and of equal ones the first of each chapter before any second.
fn choose(chapters: &mut [Chapter<'_>], taken: usize) {
    let mut all = Vec::new();
    for (number, chapter) in chapters.iter().enumerate() {
        for (position, slide) in chapter.slides.iter().enumerate() {
            let equals = chapter.slides[..position]
                .iter()
                .filter(|it| it.weight == slide.weight);
            all.push((slide.weight, equals.count(), number, position));
        }
    }
    all.order();
    let has_room = |&(length, &(weight, ..)): &(usize, &(Weight, _, _, _))| match weight {
        Weight::Essential => true,
        Weight::Spare => length < LENGTH.0,
        _ => length < LENGTH.1,
    };
    let kept = vec_of(
        (taken..)
            .zip(&all)
            .filter(has_room)
            .map(|(_, it)| (it.2, it.3)),
    );
    for (number, chapter) in chapters.iter_mut().enumerate() {
        let slides = chapter.slides.iter().enumerate();
        chapter.slides = vec_of(
            slides
                .filter(|it| kept.contains(&(number, it.0)))
                .map(|it| *it.1),
        );
    }
}

impl<'a> Chapter<'a> {
    fn new(title: &'a str, blocks: &'a [Block], slides: &'a [Slide]) -> Self {
        let mut chapter = Self {
            title,
            blocks,
            slides: slides.iter().collect(),
            remarks: Vec::new(),
            notes: Vec::new(),
        };
        let Some(Block::Notes(markdown)) = blocks.first() else {
            return chapter;
        };
        let pieces = flow::of_markdown(markdown);
        let prose = pieces.iter().map(|piece| match piece {
            Piece::Text(it) if it.bullet == Bullet::None => Some(it.clone()),
            _ => None,
        });
        let is_short =
            |all: &Vec<Paragraph>| all.len() <= 2 && markdown.chars().count() <= SHORT_NOTES;
        // The opening's goes on the cover, and a section's on a slide that is sure to be there.
        let has_place = title.is_empty() || slides.iter().any(|it| it.weight == Weight::Essential);
        match prose
            .collect::<Option<_>>()
            .filter(|it| has_place && is_short(it))
        {
            Some(remarks) => chapter.remarks = remarks,
            None => {
                chapter.notes = flow::pages(pieces, "The analyst's notes", MOST_PAGES_OF_NOTES);
                chapter
                    .notes
                    .iter_mut()
                    .for_each(|page| page.section = title.into());
                if let Some(last) = chapter.notes.last_mut() {
                    last.notes = vec_of(markdown.lines().map(String::from));
                }
            }
        }
        chapter
    }

    fn pages(mut self, document: &'a Document) -> Vec<Page<'a>> {
        let mut pages = std::mem::take(&mut self.notes);
        for (position, slide) in self.slides.iter().enumerate() {
            let start = if position == 0 { 0 } else { slide.start };
            let end = self
                .slides
                .get(position + 1)
                .map_or(self.blocks.len(), |next| next.start);
            let part = self.blocks[..slide.start]
                .iter()
                .rev()
                .find_map(|block| match block {
                    Block::Part(part) => Some(Paragraph::sentence(document, part).text()),
                    _ => None,
                });
            let section = [self.title, &part.unwrap_or_default(), &slide.topic].map(String::from);
            let section = vec_of(section.into_iter().filter(|it| !it.is_empty()));
            let mut page = page(document, slide, std::mem::take(&mut self.remarks));
            page.section = section.join("  \u{b7}  ");
            page.notes = speaker::lines(document, &self.blocks[start..end.max(start)]);
            if page.notes.iter().all(String::is_empty) {
                page.notes = own_words(document, slide);
            }
            pages.push(page);
        }
        pages
    }
}

/// The notes of a slide that has no blocks.
fn own_words(document: &Document, slide: &Slide) -> Vec<String> {
    let sentences = [&slide.title].into_iter().chain(&slide.points);
    let mut blocks = vec_of(sentences.map(|it| Block::Heading(it.clone())));
    blocks.extend(slide.exhibits.iter().filter_map(|exhibit| match exhibit {
        Exhibit::Table(table) => Some(Block::Table(table.clone())),
        Exhibit::List(_, items) => Some(Block::List(items.clone())),
        Exhibit::Named(..) => None,
    }));
    speaker::lines(document, &blocks)
}

/// A slide, with the analyst's `remarks` before its own.
fn page<'a>(document: &'a Document, slide: &'a Slide, mut remarks: Vec<Paragraph>) -> Page<'a> {
    let sentence = |text: &String| Paragraph::sentence(document, text);
    let content = |exhibit: &Exhibit| match exhibit {
        Exhibit::Named(name, rows) => document.all_blocks().find_map(|block| match block {
            Block::Figure(it) | Block::HiddenFigure(it) if it.name == *name => {
                Some(Content::Figure(it))
            }
            Block::Table(it) if it.name == *name => Some(Content::Table(Grid::new(it, *rows))),
            _ => None,
        }),
        Exhibit::Table(table) => Some(Content::Table(Grid::new(table, usize::MAX))),
        Exhibit::List(heading, items) => {
            let items = items.iter().map(|it| sentence(it).bulleted());
            Some(Content::Text(vec_of(
                [Paragraph::new(heading, Style::HEADING)]
                    .into_iter()
                    .chain(items),
            )))
        }
    };
    let mut contents = vec_of(slide.exhibits.iter().filter_map(content).take(2));
    if let Some(first) = remarks.first_mut() {
        first.runs.insert(0, ("Analyst: ".into(), Style::BOLD));
    }
    remarks.extend(slide.points.iter().map(sentence));
    if !remarks.is_empty() && (contents.is_empty() || !slide.tiles.is_empty()) {
        let text = vec_of(remarks.drain(..).map(Paragraph::bulleted));
        match &mut contents[..] {
            [_, Content::Text(list)] => drop(list.splice(1..1, text)),
            [_, second] => *second = Content::Text(text),
            _ => contents.push(Content::Text(text)),
        }
    }
    Page {
        title: sentence(&slide.title),
        tiles: &slide.tiles,
        contents,
        remarks,
        ..Page::default()
    }
}
