//! Section 7, continued: what holds the hottest code back, by LCPI.

use compile_once::vec_of;
use pop_metrics::Lcpi;
use pop_metrics::Message;
use pop_metrics::advice::{Category, Rating, Remedy, Section};
use pop_metrics::audit::RegionAudit;

use super::cells;
use super::words::{code, listed};
use crate::document::{Block, Document, Weight};
use crate::table::Quantity::{Number, Share};
use crate::table::{Cell, Columns, Table, Tone};

pub(super) fn write(out: &mut Document, region: &RegionAudit) {
    out.heading("What holds the hottest code back? (LCPI)");
    let Some(lcpi) = out.available("LCPI", &region.lcpi) else {
        return;
    };
    let is_known = |category: &Category| !lcpi.unavailable.contains_key(category);
    let (known, unknown): (Vec<Category>, Vec<Category>) =
        Category::ALL.iter().copied().partition(is_known);
    if known.is_empty() {
        let reason = plan("it needs the counts of instructions and of other events");
        return out.missing("LCPI", reason);
    }
    let mut sections = vec_of([&lcpi.total].into_iter().chain(&lcpi.sections));
    if matches!(&lcpi.sections[..], [only] if only.share > 0.9999) {
        sections.pop();
    }
    let causes = known.iter().filter(|&&it| it != Category::Overall);
    let bounds = causes.filter_map(|&it| Some((it, lcpi.total.value(it)?)));
    if let Some((cause, bound)) = bounds.max_by(|a, b| a.1.total_cmp(&b.1)) {
        let cause = cause.title();
        let title = format!(
            "Of the causes that were counted, \u{201c}{cause}\u{201d} can cost most: {bound:.2} cycles per instruction"
        );
        let weight = if known.len() > 2 {
            Weight::Context
        } else {
            Weight::Spare
        };
        let is_poor = matches!(Rating::of(bound), Rating::Poor | Rating::Bad);
        (out.slide(weight.unless_poor(is_poor), title).show_top("lcpi"))
            .point("Cycles per instruction; less is better. The overall value is measured, and the others are upper bounds that overlap.");
    }
    out.table_if_any(table(lcpi, &sections, &known));
    if !unknown.is_empty() {
        let titles = vec_of(unknown.iter().map(|it| it.title().into()));
        let titles = listed(&titles);
        let fact = format!("Without their counters, these bounds are not available: {titles}");
        out.aside(plan(fact) + ".");
    }
    for section in &sections {
        for warning in &section.warnings {
            out.aside(format!("{}: {warning}.", code(&section.name)));
        }
    }
    // The total's remedies would repeat those of the sections that make it up.
    let own = sections.iter().skip(usize::from(sections.len() > 1));
    for section in own.filter(|it| !it.remedies.is_empty()) {
        let title = match std::ptr::eq(*section, &lcpi.total) {
            true => "Remedies".into(),
            false => format!("Remedies for {}", code(&section.name)),
        };
        out.details(title, |out| {
            for (number, it) in (1..).zip(&section.remedies) {
                remedy(out, number, it);
            }
        });
    }
}

fn table(lcpi: &Lcpi, sections: &[&Section], categories: &[Category]) -> Table {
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
    let rated = |section: &Section, at: usize| {
        let Some(value) = section.value(categories[at]) else {
            return Cell::unknown();
        };
        let rating = Rating::of(value);
        let mut cell = Cell::number(format!("{value:.2} {}", rating.name()));
        cell.bar = Some(value / (Rating::WIDTH * Rating::ALL.len() as f64));
        if matches!(rating, Rating::Poor | Rating::Bad) {
            cell.tone = Tone::Strong;
        }
        cell.measuring(Number, value)
    };
    Columns::of(sections.iter().copied())
        .column("Code", |it| cells::name(&it.name))
        .rounded("Share", Share, |it| it.share)
        .each(categories.iter().map(|it| it.title()), rated)
        .titled("lcpi", "Cycles per instruction")
        .caption(caption)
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
