//! One slide: the layout that suits its content, and its shapes.

use compile_once::vec_of;

use super::layout::{self, COVER_TITLE, FOOTER, GAP, Layout, NUMBER, SECTION, Slot, TILES, TITLE};
use super::shape::{Frame, PANEL, RECTANGLE, Shapes, insets};
use super::table::Grid;
use super::text::{Paragraph, Style};
use crate::document::Tile;
use crate::figure::Figure;
use crate::figure::measure::width;

const MOST_TILES: usize = 6;
const TILE_MARGINS: (f64, f64) = (14.0, 7.0);
/// The largest type of a tile's number, and that of its label.
const TILE_SIZES: (f64, f64) = (28.0, 13.0);

#[derive(Default)]
pub(super) struct Page<'a> {
    pub is_cover: bool,
    /// What stands above the title.
    pub section: String,
    pub title: Paragraph,
    pub tiles: &'a [Tile],
    /// Two at most.
    pub contents: Vec<Content<'a>>,
    /// Only a page with contents and no tiles has room for these.
    pub remarks: Vec<Paragraph>,
    pub notes: Vec<String>,
}

pub(super) enum Content<'a> {
    Text(Vec<Paragraph>),
    Table(Grid),
    Figure(&'a Figure),
}

impl Page<'_> {
    pub fn layout(&self) -> Layout {
        let is_two = self.contents.len() > 1;
        match &self.contents[..] {
            _ if self.is_cover => Layout::Cover,
            _ if !self.tiles.is_empty() && is_two => Layout::TilesAndTwo,
            _ if !self.tiles.is_empty() => Layout::TilesAndOne,
            _ if self.remarks.is_empty() && is_two => Layout::Two,
            _ if self.remarks.is_empty() => Layout::One,
            [only] if self.is_better_beside(only) => Layout::Beside,
            _ if is_two => Layout::TwoAbove,
            _ => Layout::OneAbove,
        }
    }

    fn is_better_beside(&self, content: &Content<'_>) -> bool {
        let below = Layout::OneAbove.panel().map(|it| it.text_box());
        let is_much = !below.is_some_and(|it| it.holds(&self.remarks, it.sizes.1));
        let [beside, above] = [Layout::Beside, Layout::OneAbove].map(|it| it.contents()[0].frame);
        match content {
            Content::Figure(figure) => !figure.needs_width() && (is_much || figure.is_narrow),
            Content::Table(grid) => {
                grid.is_narrower_than(beside) && (is_much || !grid.is_at_ease(above))
            }
            Content::Text(_) => is_much,
        }
    }

    /// Where the panel belongs if the contents end far above their frame's bottom.
    fn nearer(&self, panel: Slot, bottom: f64) -> Option<Frame> {
        let (usual, room) = (panel.frame, panel.text_box());
        let frame = match self.layout() {
            Layout::Beside => {
                let needed = room.height(&self.remarks, room.sizes.0) + 2.0 * panel.margins.1;
                Frame {
                    height: needed.max(bottom - usual.y),
                    ..usual
                }
            }
            _ => Frame {
                y: bottom + GAP,
                ..usual
            },
        };
        (frame.y + frame.height + GAP < usual.y + usual.height).then_some(frame)
    }

    /// Its shapes, and the lines of its notes, which start with what there was no room for.
    pub fn draw(&self, number: usize, footer: &str) -> (Shapes, Vec<String>) {
        let (mut shapes, mut left_out) = (Shapes::default(), Vec::new());
        let layout = self.layout();
        let title = if self.is_cover { COVER_TITLE } else { TITLE };
        text(
            &mut shapes,
            title,
            std::slice::from_ref(&self.title),
            &mut left_out,
        );
        let line = |text: &str| [Paragraph::new(text, Style::default())];
        text(&mut shapes, SECTION, &line(&self.section), &mut left_out);
        tiles(&mut shapes, &self.tiles[..self.tiles.len().min(MOST_TILES)]);
        let placed = vec_of(self.contents.iter().zip(layout.contents()));
        // Texts side by side are set in one size.
        let sizes = placed.iter().filter_map(|(content, slot)| match content {
            Content::Text(paragraphs) => Some(slot.text_box().size_for(paragraphs)),
            _ => None,
        });
        let (size, mut bottom) = (sizes.fold(f64::MAX, f64::min), 0f64);
        for (content, slot) in &placed {
            let (frame, shapes) = (slot.frame, &mut shapes);
            let height = match content {
                Content::Text(paragraphs) => {
                    fill(shapes, *slot, None, paragraphs, size, &mut left_out);
                    frame.height
                }
                Content::Table(grid) => grid.draw(shapes, slot.kind, frame, &mut left_out),
                Content::Figure(figure) => {
                    super::drawing::draw(shapes, figure, &self.title.text(), frame)
                }
            };
            bottom = bottom.max(frame.y + height);
        }
        if let Some(panel) = layout.panel() {
            let frame = self.nearer(panel, bottom);
            fill(
                &mut shapes,
                panel,
                frame,
                &self.remarks,
                f64::MAX,
                &mut left_out,
            );
        }
        if !self.is_cover {
            text(&mut shapes, FOOTER, &line(footer), &mut Vec::new());
            let field = format!(
                "<a:bodyPr/><a:lstStyle/>{}",
                layout::number(&number.to_string())
            );
            shapes.placeholder(NUMBER.name, NUMBER.kind, "", &field);
        }
        left_out.retain(|line| !self.notes.iter().any(|it| it.contains(line)));
        let lines = left_out.into_iter().chain(self.notes.iter().cloned());
        (shapes, vec_of(lines.skip_while(String::is_empty)))
    }
}

fn text(shapes: &mut Shapes, slot: Slot, paragraphs: &[Paragraph], left_out: &mut Vec<String>) {
    fill(shapes, slot, None, paragraphs, f64::MAX, left_out);
}

/// Fills a placeholder, in the layout's frame unless there is one. An empty one would show its
/// prompt, and is left off.
fn fill(
    shapes: &mut Shapes,
    slot: Slot,
    frame: Option<Frame>,
    paragraphs: &[Paragraph],
    largest: f64,
    left_out: &mut Vec<String>,
) {
    if paragraphs.iter().any(|it| !it.runs.is_empty()) {
        let place = frame.map_or(String::new(), |it| format!("<a:xfrm>{it}</a:xfrm>"));
        let body = slot.text_box().fill(paragraphs, largest, left_out);
        shapes.placeholder(slot.name, slot.kind, &place, &body);
    }
}

fn tiles(shapes: &mut Shapes, tiles: &[Tile]) {
    let frame = |position| TILES.column(position, tiles.len().max(2), 12.0);
    let room = frame(0).inside(TILE_MARGINS).width;
    let fitting = tiles
        .iter()
        .map(|it| (room / width(&it.value, true)).floor());
    let size = fitting.fold(TILE_SIZES.0, f64::min).max(TILE_SIZES.1);
    for (position, tile) in tiles.iter().enumerate() {
        let mut value = Paragraph::new(&tile.value, Style::HEADING);
        let mut label = Paragraph::new(&tile.label, Style::default());
        value.cut(1, room, size, true);
        label.cut(2, room, TILE_SIZES.1, false);
        let left = r#"<a:pPr algn="l"><a:spcAft><a:spcPts val="300"/></a:spcAft></a:pPr>"#;
        let body = format!(
            r#"<a:bodyPr wrap="square" {} anchor="t"/><a:lstStyle/>{}{}"#,
            insets(TILE_MARGINS),
            value.xml(left, Some(size)),
            label.xml(left, Some(TILE_SIZES.1))
        );
        shapes.plain(
            "Number",
            frame(position),
            &format!("{RECTANGLE}{PANEL}"),
            &body,
        );
    }
}
