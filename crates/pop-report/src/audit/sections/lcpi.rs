//! Section 7, continued: what holds the hottest code back, by LCPI.

use pop_metrics::Lcpi;
use pop_metrics::advice::{Category, Rating, Remedy, Section};
use pop_metrics::audit::RegionAudit;

use super::words::{code, listed};
use crate::audit::page::{Block, Blocks, Voice};
use crate::audit::sheet::{Entry, Sheet};
use crate::{Cell, Quantity, Tone};

const PLAN: &str = "`pop-cli lcpi --plan` prints the counter runs to add";

pub(super) fn write(out: &mut Blocks, region: &RegionAudit) {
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
            &format!("it needs the counts of instructions and of other events; {PLAN}"),
        );
    }
    let mut sections: Vec<&Section> = [&lcpi.total].into_iter().chain(&lcpi.sections).collect();
    if matches!(&lcpi.sections[..], [only] if only.share > 0.9999) {
        sections.pop();
    }
    out.sheet(table(lcpi, &sections, &known));
    if !unknown.is_empty() {
        let titles: Vec<String> = unknown.iter().map(|it| it.title().into()).collect();
        out.say(
            Voice::Aside,
            format!(
                "Without their counters, these bounds are not available: {}; {PLAN}.",
                listed(&titles)
            ),
        );
    }
    for section in &sections {
        for warning in &section.warnings {
            out.say(Voice::Aside, format!("{}: {warning}.", code(&section.name)));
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

fn table(lcpi: &Lcpi, sections: &[&Section], categories: &[Category]) -> Sheet {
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
    let mut sheet = Sheet::new("lcpi", "Cycles per instruction", header).caption(caption);
    for section in sections {
        let rated = |&category: &Category| {
            let mut entry = Entry::number(Quantity::Number, section.value(category));
            if let Some(value) = section.value(category) {
                let rating = Rating::of(value);
                let tone = if matches!(rating, Rating::Poor | Rating::Bad) {
                    Tone::Strong
                } else {
                    Tone::Plain
                };
                entry.shown = Cell::number(format!("{value:.2} {}", rating.name())).tone(tone);
                entry.extra.bar = Some(value / (Rating::WIDTH * Rating::ALL.len() as f64));
            }
            entry
        };
        let first = [
            Entry::name(&section.name),
            Entry::number(Quantity::Share, section.share),
        ];
        sheet.row(first.into_iter().chain(categories.iter().map(rated)));
    }
    sheet
}

fn remedy(out: &mut Blocks, number: usize, remedy: &Remedy) {
    out.say(Voice::Plain, format!("Remedy {number}: {}", remedy.title));
    let (before, after) = (remedy.before.trim_end(), remedy.after.trim_end());
    out.list.push(Block::Listing(format!(
        "// Before\n{before}\n\n// After\n{after}"
    )));
}
