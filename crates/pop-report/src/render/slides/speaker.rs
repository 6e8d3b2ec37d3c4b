//! Blocks as the lines of speaker notes.

use compile_once::vec_of;

use super::text::Paragraph;
use crate::document::{Block, Document, Group, Role};
use crate::table::Cell;

pub(super) fn row(cells: &[Cell]) -> String {
    let indent = "  ".repeat(
        cells
            .first()
            .map_or(0, |it| it.depth.min(crate::render::DEEPEST_INDENT)),
    );
    indent + &vec_of(cells.iter().map(|it| it.text.as_str())).join(" | ")
}

/// All that these blocks say. The analyst's text is left out, as it has its own place.
pub(super) fn lines(document: &Document, blocks: &[Block]) -> Vec<String> {
    let plain = |text: &str| Paragraph::sentence(document, text).text();
    let group = |it: &Group| {
        [
            vec![String::new(), plain(&it.title)],
            lines(document, &it.blocks),
        ]
        .concat()
    };
    let mut all = Vec::new();
    for block in blocks {
        match block {
            Block::Part(text) | Block::Heading(text) => all.extend([String::new(), plain(text)]),
            Block::Paragraph(Role::Warning, text) => all.push(format!("Caution: {}", plain(text))),
            Block::Paragraph(_, text) => all.push(plain(text)),
            Block::List(items) => all.extend(items.iter().map(|it| format!("- {}", plain(it)))),
            Block::Links(links) => {
                let numbered = (1..).zip(links);
                all.extend(numbered.map(|(number, it)| {
                    format!("{number}. {}{}", plain(&it.text), plain(&it.after))
                }));
            }
            Block::Tiles(tiles) => all.extend(
                tiles
                    .iter()
                    .map(|it| format!("{}: {}", plain(&it.label), it.value)),
            ),
            Block::Table(table) => {
                let shown = table.shown();
                let head = [plain(&table.title), shown.header.join(" | ")].into_iter();
                let rows = head
                    .chain(shown.rows.iter().map(|it| row(it)))
                    .chain([plain(&table.caption)]);
                all.extend(
                    [String::new()]
                        .into_iter()
                        .chain(rows.filter(|it| !it.is_empty())),
                );
            }
            Block::Choice(groups) => all.extend(groups.iter().take(1).flat_map(group)),
            Block::Details(it) | Block::Card(_, it) => all.extend(group(it)),
            Block::Listing(text) => all.extend(text.lines().map(String::from)),
            Block::Figure(it) if !it.caption.is_empty() => {
                all.push(format!("{}: {}", it.title, plain(&it.caption)))
            }
            Block::Figure(_) | Block::HiddenFigure(_) | Block::Notes(_) => {}
        }
    }
    all
}
