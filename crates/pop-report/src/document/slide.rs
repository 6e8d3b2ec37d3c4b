//! What of a document is presented. Only the renderer of slides reads this.

use super::{Block, Document, Tile};
use crate::table::Table;

const TOP_ROWS: usize = 7;

/// One conclusion with what shows it. The blocks from its place in the document to that of the next
/// slide are its speaker notes.
#[derive(Clone, Debug)]
pub(crate) struct Slide {
    /// The position of its first block.
    pub start: usize,
    pub weight: Weight,
    /// The conclusion, as a sentence of up to about 110 characters without a full stop.
    pub title: String,
    /// What it is about within its section, if that needs saying.
    pub topic: String,
    pub tiles: Vec<Tile>,
    /// The first two that exist are shown.
    pub exhibits: Vec<Exhibit>,
    /// A few short sentences. The last ones go if there is no room.
    pub points: Vec<String>,
}

/// Which slides a deck keeps when it has too many, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Weight {
    /// Every deck has it.
    Essential,
    /// It shows a value that is poor.
    Problem,
    /// It helps to understand the program.
    Context,
    /// It tells little, and only fills a short deck.
    Spare,
}

#[derive(Clone, Debug)]
pub(crate) enum Exhibit {
    /// A figure, hidden or not, or a table of the document up to a number of rows.
    Named(String, usize),
    /// A table that only the slide has.
    Table(Table),
    /// Items under a heading.
    List(String, Vec<String>),
}

impl Weight {
    /// A problem if the value `is_poor`, and else this.
    pub fn unless_poor(self, is_poor: bool) -> Self {
        if is_poor {
            self.min(Self::Problem)
        } else {
            self
        }
    }
}

impl Document {
    /// Starts a slide here, or at the heading that was just added. A [`Group`](super::Group) has none.
    pub(crate) fn slide(&mut self, weight: Weight, title: impl Into<String>) -> &mut Slide {
        let is_heading = |block: &&Block| matches!(block, Block::Heading(_));
        let position = self.slides.len();
        self.slides.push(Slide {
            start: self.blocks.len() - self.blocks.iter().rev().take_while(is_heading).count(),
            weight,
            title: title.into(),
            topic: String::new(),
            tiles: Vec::new(),
            exhibits: Vec::new(),
            points: Vec::new(),
        });
        &mut self.slides[position]
    }
}

impl Slide {
    pub fn topic(&mut self, topic: impl Into<String>) -> &mut Self {
        self.topic = topic.into();
        self
    }

    /// Adds a headline number, if it is known.
    pub fn tile(&mut self, value: Option<String>, label: impl Into<String>) -> &mut Self {
        let label = label.into();
        self.tiles.extend(value.map(|value| Tile { value, label }));
        self
    }

    /// Shows the figure or the table of this name, if the document comes to have it.
    pub fn show(&mut self, name: &str) -> &mut Self {
        self.exhibits.push(Exhibit::Named(name.into(), usize::MAX));
        self
    }

    /// Shows the first rows of a table that has its largest values first.
    pub fn show_top(&mut self, name: &str) -> &mut Self {
        self.exhibits.push(Exhibit::Named(name.into(), TOP_ROWS));
        self
    }

    /// Shows a table of its own, unless that has no row.
    pub fn table(&mut self, table: Table) -> &mut Self {
        if !table.rows.is_empty() {
            self.exhibits.push(Exhibit::Table(table));
        }
        self
    }

    /// Shows a list, unless it has no item.
    pub fn list(&mut self, heading: &str, items: impl IntoIterator<Item = String>) -> &mut Self {
        let items = Vec::from_iter(items);
        if !items.is_empty() {
            self.exhibits.push(Exhibit::List(heading.into(), items));
        }
        self
    }

    pub fn point(&mut self, point: impl Into<String>) -> &mut Self {
        self.points([point.into()])
    }

    pub fn points(&mut self, points: impl IntoIterator<Item = String>) -> &mut Self {
        self.points.extend(points);
        self
    }

    /// As [`Block::add_to_names`].
    pub fn add_to_names(&mut self, suffix: &str) {
        for exhibit in &mut self.exhibits {
            if let Exhibit::Named(name, _) = exhibit {
                *name += suffix;
            }
        }
    }

    /// As [`Block::edit_texts`].
    pub fn edit_texts(&mut self, edit: &impl Fn(&mut String)) {
        edit(&mut self.title);
        self.points.iter_mut().for_each(edit);
        for exhibit in &mut self.exhibits {
            match exhibit {
                Exhibit::Named(..) => {}
                Exhibit::Table(table) => table.texts_mut().for_each(edit),
                Exhibit::List(_, items) => items.iter_mut().for_each(edit),
            }
        }
    }
}
