//! What a view builds and a renderer reads. It knows no result and no format.

mod slide;

pub(crate) use slide::{Exhibit, Slide, Weight};

use crate::figure::Figure;
use crate::table::Table;

/// A result laid out as text, tables and figures, which can be rendered in any format.
///
/// ```
/// use pop_report::{Cell, Document, Table};
///
/// let mut table = Table::new(["Region", "Visits"]);
/// table.row([Cell::text("<main>"), Cell::number(1)]);
/// let mut document = Document::default();
/// document.heading("Calls");
/// document.table(table);
///
/// assert_eq!(document.to_text(false), "Calls\n\nRegion  Visits\n<main>       1\n");
/// assert_eq!(document.to_csv(), "Region,Visits\n<main>,1\n");
/// assert!(document.to_markdown().contains("| &lt;main&gt; | 1 |"));
/// assert!(document.to_html().contains(">&lt;main&gt;</td>"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub(crate) title: Option<String>,
    /// For the cover of its slides.
    pub(crate) subtitle: String,
    /// What stands before the first section. A short document has nothing else.
    pub(crate) blocks: Vec<Block>,
    pub(crate) sections: Vec<Section>,
    /// Those of `blocks`.
    pub(crate) slides: Vec<Slide>,
    /// What the input cannot support, each with the reason.
    pub(crate) gaps: Vec<(String, String)>,
    /// The result as one table with every digit, if it has such a form.
    pub(crate) data: Option<Table>,
    /// Whether text between backticks is a name, to be set as code. A view that quotes its input
    /// as it is leaves this off, as the input may hold backticks.
    pub(crate) marks_names: bool,
}

/// A numbered chapter.
#[derive(Clone, Debug, Default)]
pub(crate) struct Section {
    pub title: String,
    pub slides: Vec<Slide>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub(crate) enum Block {
    /// A heading above all those that follow, up to the next of its kind.
    Part(String),
    Heading(String),
    Paragraph(Role, String),
    List(Vec<String>),
    /// A numbered list whose items lead to cards.
    Links(Vec<Link>),
    /// Headline numbers.
    Tiles(Vec<Tile>),
    Table(Table),
    Figure(Figure),
    /// A figure that would tell nothing here, and so is drawn only on request.
    HiddenFigure(Figure),
    /// Alternatives, of which the first is the default.
    Choice(Vec<Group>),
    /// What most readers can skip, and a page folds away.
    Details(Group),
    /// What belongs together, such as a finding, after the id that links use.
    Card(String, Group),
    /// Lines whose spaces matter.
    Listing(String),
    /// The analyst's Markdown.
    Notes(String),
}

/// What a paragraph is for, so that each format can give it its weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Plain,
    /// What a section or a card comes to.
    Conclusion,
    /// Help in reading, or what the input cannot support.
    Aside,
    Warning,
}

/// Blocks under a title.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub title: String,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub(crate) struct Link {
    /// The id of the card.
    pub target: String,
    pub text: String,
    /// The rest of the item, which is not part of the link.
    pub after: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Tile {
    pub value: String,
    pub label: String,
}

impl Group {
    pub fn new(title: impl Into<String>, fill: impl FnOnce(&mut Document)) -> Self {
        let mut inner = Document::default();
        fill(&mut inner);
        Self {
            title: title.into(),
            blocks: inner.blocks,
        }
    }
}

impl Document {
    /// Adds a heading.
    pub fn heading(&mut self, text: impl Into<String>) {
        self.push(Block::Heading(text.into()));
    }

    /// Adds a line of text.
    pub fn line(&mut self, text: impl Into<String>) {
        self.paragraph(Role::Plain, text);
    }

    /// Adds a table.
    pub fn table(&mut self, mut table: Table) {
        if table.name.is_empty() {
            let tables = (self.blocks.iter()).filter(|it| matches!(it, Block::Table(_)));
            table.name = format!("table-{}", tables.count() + 1);
        }
        self.push(Block::Table(table));
    }

    /// Sets the table that stands for the whole result in [CSV](Self::to_csv).
    #[must_use]
    pub fn with_data(mut self, data: Table) -> Self {
        self.data = Some(data);
        self
    }

    /// Every figure in its order, with those that there is no need to show. Their names are distinct.
    pub fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.all_blocks().filter_map(|block| match block {
            Block::Figure(figure) | Block::HiddenFigure(figure) => Some(figure),
            _ => None,
        })
    }

    pub(crate) fn headed(heading: impl Into<String>) -> Self {
        let mut document = Self::default();
        document.heading(heading);
        document
    }

    pub(crate) fn conclusion(&mut self, text: impl Into<String>) {
        self.paragraph(Role::Conclusion, text);
    }

    pub(crate) fn aside(&mut self, text: impl Into<String>) {
        self.paragraph(Role::Aside, text);
    }

    pub(crate) fn with_figures(mut self, figures: Vec<Figure>) -> Self {
        self.blocks.extend(figures.into_iter().map(Block::Figure));
        self
    }

    pub(crate) fn push(&mut self, block: Block) {
        self.blocks.push(block);
    }

    pub(crate) fn paragraph(&mut self, role: Role, text: impl Into<String>) {
        self.push(Block::Paragraph(role, text.into()));
    }

    /// Adds a list, unless it has no item.
    pub(crate) fn bullets(&mut self, items: impl IntoIterator<Item = String>) {
        let items = Vec::from_iter(items);
        if !items.is_empty() {
            self.push(Block::List(items));
        }
    }

    /// Adds a table, unless it has no row.
    pub(crate) fn table_if_any(&mut self, table: Table) {
        if !table.rows.is_empty() {
            self.table(table);
        }
    }

    pub(crate) fn figure(&mut self, figure: Figure) {
        self.figure_if(true, figure);
    }

    /// Adds a figure, which is hidden unless it `is_informative`.
    pub(crate) fn figure_if(&mut self, is_informative: bool, figure: Figure) {
        self.push(match is_informative {
            true => Block::Figure(figure),
            false => Block::HiddenFigure(figure),
        });
    }

    pub(crate) fn details(&mut self, title: impl Into<String>, fill: impl FnOnce(&mut Self)) {
        self.push(Block::Details(Group::new(title, fill)));
    }

    /// Adds the blocks of another view. The names of its tables then start with `name`.
    pub(crate) fn embed(&mut self, name: &str, other: Self) {
        for block in other.blocks {
            match block {
                Block::Table(mut table) => {
                    table.name = format!("{name}-{}", table.name);
                    self.table_if_any(table);
                }
                other => self.push(other),
            }
        }
    }

    /// The blocks in reading order, with those inside others.
    pub(crate) fn all_blocks(&self) -> impl Iterator<Item = &Block> {
        fn collect<'a>(blocks: &'a [Block], all: &mut Vec<&'a Block>) {
            for block in blocks {
                all.push(block);
                (block.groups().iter()).for_each(|group| collect(&group.blocks, all));
            }
        }
        let mut all = Vec::new();
        collect(&self.blocks, &mut all);
        (self.sections.iter()).for_each(|section| collect(&section.blocks, &mut all));
        all.into_iter()
    }
}

impl Block {
    fn groups(&self) -> &[Group] {
        match self {
            Self::Choice(groups) => groups,
            Self::Details(group) | Self::Card(_, group) => std::slice::from_ref(group),
            _ => &[],
        }
    }

    fn groups_mut(&mut self) -> &mut [Group] {
        match self {
            Self::Choice(groups) => groups,
            Self::Details(group) | Self::Card(_, group) => std::slice::from_mut(group),
            _ => &mut [],
        }
    }

    /// Ends the name of each table, figure and card in it, to keep it apart from a like one.
    pub fn add_to_names(&mut self, suffix: &str) {
        match self {
            Self::Table(table) => table.name += suffix,
            Self::Figure(figure) | Self::HiddenFigure(figure) => figure.name += suffix,
            Self::Card(id, _) => *id += suffix,
            Self::Links(links) => links.iter_mut().for_each(|link| link.target += suffix),
            _ => {}
        }
        let inner = self.groups_mut().iter_mut().flat_map(|it| &mut it.blocks);
        inner.for_each(|block| block.add_to_names(suffix));
    }

    /// Edits each text in it that can quote the input.
    pub fn edit_texts(&mut self, edit: &impl Fn(&mut String)) {
        match self {
            Self::Part(text) | Self::Heading(text) | Self::Paragraph(_, text) => edit(text),
            Self::List(items) => items.iter_mut().for_each(edit),
            Self::Links(links) => (links.iter_mut())
                .flat_map(|link| [&mut link.text, &mut link.after])
                .for_each(edit),
            Self::Table(table) => table.texts_mut().for_each(edit),
            Self::Figure(figure) | Self::HiddenFigure(figure) => {
                edit(&mut figure.title);
                edit(&mut figure.caption);
            }
            _ => {}
        }
        for group in self.groups_mut() {
            edit(&mut group.title);
            (group.blocks.iter_mut()).for_each(|block| block.edit_texts(edit));
        }
    }
}
