//! Section 7, continued: what holds the hottest code back, by LCPI.

use pop_metrics::Lcpi;
use pop_metrics::Message;
use pop_metrics::advice::{Category, Rating, Remedy, Section};
use pop_metrics::audit::RegionAudit;

use super::cells;
use super::words::{code, listed};
use crate::document::{Block, Document, Role};
use crate::table::{Cell, Quantity, Table, Tone};

pub(super) fn write(out: &mut Document, region: &RegionAudit) {
    out.heading("What holds the hottest code back? (LCPI)");
    let Some(lcpi) = out.available("LCPI", &region.lcpi) else {
        return;
    };
    let is_known = |category: &Category| !lcpi.unavailable.contains_key(category);
    let (known, unknown): (Vec<Category>, Vec<Category>) =
        Category::ALL.iter().copied().partition(is_known);
    if known.is_empty() {
        return out.missing(
            "LCPI",
            plan("it needs the counts of instructions and of other events"),
        );
    }
    let mut sections: Vec<&Section> = [&lcpi.total].into_iter().chain(&lcpi.sections).collect();
    if matches!(&lcpi.sections[..], [only] if only.share > 0.9999) {
        sections.pop();
    }
    out.table_if_any(table(lcpi, &sections, &known));
    if !unknown.is_empty() {
        let titles: Vec<String> = unknown.iter().map(|it| it.title().into()).collect();
        out.paragraph(
            Role::Aside,
            plan(format!(
                "Without their counters, these bounds are not available: {}",
                listed(&titles)
            )) + ".",
        );
    }
    for section in &sections {
        for warning in &section.warnings {
            out.paragraph(Role::Aside, format!("{}: {warning}.", code(&section.name)));
        }
    }
    // The total's remedies would repeat those of the sections that make it up.
    for section in sections
        .iter()
        .skip(usize::from(sections.len() > 1))
        .filter(|it| !it.remedies.is_empty())
    {
        out.details(
            match std::ptr::eq(*section, &lcpi.total) {
                true => "Remedies".into(),
                false => format!("Remedies for {}", code(&section.name)),
            },
            |out| {
                (1..)
                    .zip(&section.remedies)
                    .for_each(|(number, it)| remedy(out, number, it));
            },
        );
    }
}

fn table(lcpi: &Lcpi, sections: &[&Section], categories: &[Category]) -> Table {
    let header = ["Code", "Share"]
        .into_iter()
        .chain(categories.iter().map(|it| it.title()));
    let bounds = match categories {
        [Category::Overall] => String::new(),
        _ => format!(
            " The other columns are upper bounds on what each cause adds, from the latencies of {}; they overlap, and need not add up.",
            lcpi.machine.name
        ),
    };
    let caption = format!(
        "Less is better. The overall value is measured, and is the inverse of IPC.{bounds}"
    );
    let mut table = Table::titled("lcpi", "Cycles per instruction", header).caption(caption);
    for section in sections {
        let rated = |&category: &Category| {
            let Some(value) = section.value(category) else {
                return Cell::unknown();
            };
            let rating = Rating::of(value);
            let mut cell = Cell::number(format!("{value:.2} {}", rating.name()));
            cell.bar = Some(value / (Rating::WIDTH * Rating::ALL.len() as f64));
            if matches!(rating, Rating::Poor | Rating::Bad) {
                cell.tone = Tone::Strong;
            }
            cell.measuring(Quantity::Number, value)
        };
        let first = [
            cells::name(&section.name),
            Quantity::Share.cell(section.share),
        ];
        table.row(first.into_iter().chain(categories.iter().map(rated)));
    }
    table
}

fn remedy(out: &mut Document, number: usize, remedy: &Remedy) {
    out.line(format!("Remedy {number}: {}", remedy.title));
    let (before, after) = (remedy.before.trim_end(), remedy.after.trim_end());
    out.push(Block::Listing(format!(
        "// Before\n{before}\n\n// After\n{after}"
    )));
}

fn plan(fact: impl Into<Message>) -> String {
    fact.into()
        .remedy(pop_metrics::Remedy::CounterPlan)
        .to_string()
}
