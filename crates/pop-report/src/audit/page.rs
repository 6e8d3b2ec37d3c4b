//! What a report is made of, whatever its format.
//!
//! In all texts, what stands between backticks is a name from the program.

use pop_metrics::audit::Part;

use super::sheet::Sheet;
use crate::Figure;
use crate::document::{self, Document};

#[derive(Clone, Debug)]
pub(super) enum Block {
    /// The name of a region of interest, where there are several.
    Part(String),
    Heading(String),
    Text(Voice, String),
    List(Vec<String>),
    /// A list whose items lead to cards: each card's id, the linked text, and what follows it.
    Links(Vec<[String; 3]>),
    /// Headline numbers, each with what it is.
    Tiles(Vec<(String, String)>),
    Sheet(Sheet),
    Figure(Figure),
    /// A figure that would tell nothing here, and so is drawn only on request.
    Spare(Figure),
    /// Alternatives with their titles, of which the first is shown.
    Choice(Vec<(String, Blocks)>),
    /// What is folded away under a title.
    Details(String, Blocks),
    /// What belongs together under a title, like a finding, after its id.
    Card(String, String, Blocks),
    /// Lines whose spaces matter.
    Listing(String),
    /// The analyst's Markdown.
    Notes(String),
}

/// What a paragraph is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Voice {
    Plain,
    /// What a section comes to.
    Verdict,
    /// Help in reading, or what the input cannot support.
    Aside,
    Warning,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Blocks {
    pub list: Vec<Block>,
    /// Ends the name of each figure and table, to tell regions of interest apart.
    pub suffix: String,
}

impl Blocks {
    pub fn heading(&mut self, text: impl Into<String>) {
        self.list.push(Block::Heading(text.into()));
    }

    pub fn say(&mut self, voice: Voice, text: impl Into<String>) {
        self.list.push(Block::Text(voice, text.into()));
    }

    pub fn bullets(&mut self, items: impl IntoIterator<Item = String>) {
        let items: Vec<String> = items.into_iter().collect();
        self.list
            .extend((!items.is_empty()).then_some(Block::List(items)));
    }

    pub fn figure(&mut self, figure: Figure) {
        self.figure_if(true, figure);
    }

    /// Shows a figure only if it tells something.
    pub fn figure_if(&mut self, tells: bool, mut figure: Figure) {
        figure.name += &self.suffix;
        self.list.push(match tells {
            true => Block::Figure(figure),
            false => Block::Spare(figure),
        });
    }

    /// Adds a table, unless it has no row.
    pub fn sheet(&mut self, mut sheet: Sheet) {
        sheet.name += &self.suffix;
        self.list
            .extend((!sheet.shown.rows.is_empty()).then_some(Block::Sheet(sheet)));
    }

    /// Blocks to be put inside one of these.
    pub fn nested(&self, fill: impl FnOnce(&mut Self)) -> Self {
        let mut blocks = Self {
            list: Vec::new(),
            suffix: self.suffix.clone(),
        };
        fill(&mut blocks);
        blocks
    }

    pub fn details(&mut self, title: impl Into<String>, fill: impl FnOnce(&mut Self)) {
        self.list
            .push(Block::Details(title.into(), self.nested(fill)));
    }

    /// Says in one line why `what` is missing.
    pub fn missing(&mut self, what: &str, reason: &str) {
        let reason = reason.trim_end_matches('.');
        self.say(Voice::Aside, format!("{what} is not available: {reason}."));
    }

    /// The result of a part, or else a line on why there is none.
    pub fn available<'a, T>(&mut self, what: &str, part: &'a Part<T>) -> Option<&'a T> {
        part.get().map_err(|reason| self.missing(what, reason)).ok()
    }

    /// Adds what a command would print. Its tables are named after `name`.
    pub fn document(&mut self, name: &str, document: Document) {
        let mut tables = 0;
        for block in document.0 {
            match block {
                document::Block::Heading(text) => self.heading(text),
                document::Block::Line(text) => self.say(Voice::Plain, text),
                document::Block::Table(table) => {
                    tables += 1;
                    self.sheet(Sheet::of_table(format!("{name}-table-{tables}"), table));
                }
            }
        }
    }

    pub fn add_notes(&mut self, markdown: &str) {
        if !markdown.trim().is_empty() {
            self.list
                .insert(0, Block::Notes(markdown.trim_matches('\n').into()));
        }
    }

    pub fn edit_texts(&mut self, edit: &impl Fn(&mut String)) {
        for block in &mut self.list {
            match block {
                Block::Part(text) | Block::Heading(text) | Block::Text(_, text) => edit(text),
                Block::List(items) => items.iter_mut().for_each(edit),
                Block::Links(items) => items.iter_mut().flatten().for_each(edit),
                Block::Sheet(sheet) => sheet.texts_mut().for_each(edit),
                Block::Figure(figure) | Block::Spare(figure) => {
                    [&mut figure.title, &mut figure.caption]
                        .into_iter()
                        .for_each(edit);
                }
                Block::Choice(options) => options.iter_mut().for_each(|it| it.1.edit_texts(edit)),
                Block::Details(title, inner) | Block::Card(_, title, inner) => {
                    edit(title);
                    inner.edit_texts(edit);
                }
                Block::Tiles(_) | Block::Listing(_) | Block::Notes(_) => {}
            }
        }
    }

    /// All blocks, with those inside others.
    pub fn flattened(&self) -> Vec<&Block> {
        let mut all = Vec::new();
        for block in &self.list {
            all.push(block);
            match block {
                Block::Choice(options) => {
                    all.extend(options.iter().flat_map(|it| it.1.flattened()))
                }
                Block::Details(_, inner) | Block::Card(_, _, inner) => {
                    all.extend(inner.flattened())
                }
                _ => {}
            }
        }
        all
    }
}

/// The stretches of a text, each with whether it is a name.
pub(super) fn stretches(text: &str) -> impl Iterator<Item = (bool, &str)> {
    let is_paired = text.matches('`').count().is_multiple_of(2);
    let parts = text.split(move |c| c == '`' && is_paired);
    [false, true].into_iter().cycle().zip(parts)
}
