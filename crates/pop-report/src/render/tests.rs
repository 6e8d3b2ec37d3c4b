//! One document with every kind of block, and hostile text in each, in every format.

use test_support::assert_snapshot;

use crate::document::{Block, Document, Group, Link, Role, Section, Tile};
use crate::figure::{Axis, Bars, Figure};
use crate::table::{Cell, Quantity, Table, Tone};

/// Text that says `what` it is, among what a spreadsheet, a browser, Markdown or a terminal would obey.
fn hostile(what: &str) -> String {
    format!("={what},<b>\"&|*[\x1b\n#")
}

fn table(name: &str) -> Table {
    let mut table =
        Table::new([&hostile("column"), "Time", "Unknown", "Share"]).titled(name, hostile("table"));
    table.row([
        Cell::text(hostile("cell")).tone(Tone::Strong),
        Quantity::Seconds.cell(1.234567),
        Cell::unknown(),
        Cell::bar(0.75).tone(Tone::Good),
    ]);
    table.row([
        (Cell::text("解く").indent(1).exactly("whole::解く")).tooltip(hostile("tooltip")),
        Quantity::Seconds.cell(None),
        Cell::unknown(),
        Quantity::Share.cell(0.25).tone(Tone::Poor),
    ]);
    table.add_data_column("Only in the data", [1, 2].map(Cell::number));
    table.without_empty_columns().caption(hostile("caption"))
}

fn figure(name: &str) -> Figure {
    let bars = Bars::new(
        "Rank",
        [hostile("bar")],
        Axis::new("Time", Quantity::Seconds),
    );
    Figure::narrow(
        name,
        &hostile("figure"),
        bars.series(hostile("series"), [2.0]),
    )
    .caption(hostile("caption"))
}

fn document() -> Document {
    let body = Group::new("", |out| {
        out.push(Block::Notes("Our *own* <i>text</i>.".into()));
        out.push(Block::Part(hostile("part")));
        out.heading(hostile("heading"));
        for role in [Role::Plain, Role::Conclusion, Role::Aside, Role::Warning] {
            out.paragraph(role, hostile(&format!("{role:?}")));
        }
        out.table(table("times"));
        out.figure(figure("shown"));
        out.figure_if(false, figure("hidden"));
        let option = |name| Group::new(hostile("alternative"), |out| out.table(table(name)));
        out.push(Block::Choice(vec![option("first"), option("second")]));
        let listing = Block::Listing(format!("  {}", hostile("listing")));
        out.details(hostile("details"), |out| out.push(listing));
        let card = Group::new(hostile("card"), |out| {
            out.bullets([hostile("item"), hostile("other item")])
        });
        out.push(Block::Card("card".into(), card));
    });
    let mut document = Document {
        title: Some(hostile("title")),
        sections: vec![Section {
            title: hostile("section"),
            blocks: body.blocks,
            ..Section::default()
        }],
        marks_names: true,
        ..Document::default()
    };
    document.line("The names `_ZN4heat5solveEv` and `f<int>`.");
    document.line("A lone ` marks nothing.");
    let (value, label) = (hostile("value"), hostile("label"));
    document.push(Block::Tiles(vec![Tile { value, label }]));
    document.push(Block::Links(vec![Link {
        target: "card".into(),
        text: hostile("link"),
        after: hostile("after"),
    }]));
    document
}

#[track_caller]
fn check(name: &str, text: &str) {
    assert_snapshot(format!("tests/snapshots/render/{name}"), text);
}

#[test]
fn terminal() {
    check("plain.txt", &document().to_text(false));
    // Only escapes of our own are left to be spelled out here.
    let colored = document().to_text(true).replace('\x1b', "<ESC>");
    check("colored.txt", &colored);
}

#[test]
fn markdown() {
    let document = document();
    check("alone.md", &document.to_markdown());
    let linked = document.to_markdown_with_attachments("a folder");
    check("linked.md", &linked);
    let names = Vec::from_iter(document.attachments().map(|it| it.0)).join(" ");
    assert_eq!(names, "times.csv shown.svg shown.csv first.csv second.csv");
}

#[test]
fn csv() {
    check("tables.csv", &document().to_csv());
    let data = Table::new(["only", "this"]);
    assert_eq!(document().with_data(data).to_csv(), "only,this\n");
}

#[test]
fn html() {
    let page = (document().to_html())
        .replace(include_str!("assets/page.css"), "")
        .replace(&super::html::script(), "")
        .replace(concat!(" ", env!("CARGO_PKG_VERSION")), "");
    check("page.html", &page);
}
