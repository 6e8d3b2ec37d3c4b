//! What a deck holds. Other programs read and render whole decks in the end-to-end tests.

use super::outline::pages;
use super::page::Content;
use super::text::{Paragraph, Style};
use crate::document::{Block, Document, Section, Weight};

fn with_slides(notes: Option<&str>, weights: &[Weight]) -> Document {
    let mut body = Document::default();
    body.blocks.extend(notes.map(|it| Block::Notes(it.into())));
    for (number, &weight) in weights.iter().enumerate() {
        body.slide(weight, number.to_string()).point("point");
        body.line(format!("detail {number}"));
    }
    let (title, blocks, slides) = ("Section".into(), body.blocks, body.slides);
    Document {
        sections: vec![Section {
            title,
            blocks,
            slides,
        }],
        ..Document::default()
    }
}

fn titles(document: &Document) -> Vec<String> {
    pages(document)
        .iter()
        .map(|page| page.title.text())
        .collect()
}

#[test]
fn a_deck_keeps_its_weightiest_slides_in_their_order_and_all_detail() {
    use Weight::*;
    let document = with_slides(
        None,
        &[&[Spare, Context, Context, Problem][..], &[Essential; 18]].concat(),
    );
    let expected = [1, 3].into_iter().chain(4..22).map(|it| it.to_string());
    assert_eq!(titles(&document), Vec::from_iter(expected));
    assert_eq!(
        pages(&document)[0].notes,
        ["detail 0", "detail 1", "detail 2"]
    );
    assert_eq!(titles(&with_slides(None, &[Spare; 30])).len(), 14);
    assert_eq!(titles(&with_slides(None, &[Essential; 30])).len(), 30);
}

#[test]
fn long_notes_take_slides_of_their_own_and_lose_no_word() {
    let words = Vec::from_iter((0..1500).map(|it| format!("w{it}"))).join(" ");
    let document = with_slides(
        Some(&format!("### Our view\n{words}")),
        &[Weight::Essential],
    );
    let pages = pages(&document);
    let [notes @ .., _] = &pages[..] else {
        panic!()
    };
    assert!(notes.len() > 2 && notes.iter().all(|it| it.title.text() == "Our view"));
    let shown = notes.iter().flat_map(|page| match &page.contents[..] {
        [Content::Text(text)] => text.iter().map(Paragraph::text),
        _ => panic!(),
    });
    assert_eq!(String::from_iter(shown), words);
    assert_eq!(
        titles(&with_slides(Some("Short."), &[Weight::Essential])),
        ["0"]
    );
}

#[test]
fn a_document_without_slides_is_spread_over_some() {
    let mut table = crate::Table::new(["Region"]);
    table.row([crate::Cell::text("main")]);
    let mut document = Document::headed("Calls");
    document.table(table);
    document.heading("More");
    document.line("A line.");
    assert_eq!(titles(&document), ["Calls", "More"]);
    assert!(document.to_pptx().starts_with(b"PK"));
}

#[test]
fn lines_break_between_words_and_within_one_that_is_too_long() {
    // A digit is 0.57 wide and a space 0.29, so a line of 50 points holds eight digits of size 10.
    let lines = |text| Paragraph::new(text, Style::default()).lines(50.0, 10.0, false);
    let texts = [
        "",
        "12345678",
        "1234 5678",
        "12345 6789",
        "12345678901234567",
    ];
    assert_eq!(texts.map(lines), [1, 1, 1, 2, 3]);
}

#[test]
fn what_powerpoint_would_decode_is_split_between_runs() {
    let xml = Paragraph::new("a_x000A_<b>\u{1b}", Style::default()).xml("", None);
    assert!(xml.contains(">a_</a:t>") && xml.contains(r">x000A_&lt;b&gt;\u{1b}</a:t>"));
}
