//! The audit, with a module for each section or part of one.

mod background;
mod balance;
mod baseline;
mod causes;
mod cells;
mod communication;
mod drift;
mod efficiency;
mod finding;
mod formulas;
mod inside;
mod interest;
mod lcpi;
mod network;
mod notes;
mod paths;
mod resources;
mod scalability;
mod serial;
mod structure;
mod summary;
mod topics;
mod traffic;
mod words;

use compile_once::vec_of;
use pop_metrics::audit::{Audit, Part, RegionAudit};

pub use notes::Notes;
pub use scalability::scaling_charts;
pub use topics::topic_of_figure;

use crate::document::{Block, Document, Role, Section, Weight};
use crate::table::{Cell, Columns, Tone};
use crate::text::shorten;

/// The sections of POP's guide to audits, in its order. One that stays empty is left out.
const SECTIONS: [&str; 11] = [
    "Background",
    "Application structure",
    "Region of interest",
    "Scalability",
    "Efficiency",
    "Load balance",
    "Serial performance",
    "Communications",
    "Input and output",
    "Heap and energy",
    "Summary and recommendations",
];

/// The opening and the sections, each after the analyst's text for it.
pub(crate) fn audit(audit: &Audit, notes: &Notes) -> Document {
    let folders = paths::Folders::of(audit);
    let finish = |Document {
                      mut blocks,
                      mut slides,
                      ..
                  },
                  title: &str,
                  markdown: &str| {
        let edit = |text: &mut String| folders.remove_from(text);
        blocks.iter_mut().for_each(|it| it.edit_texts(&edit));
        slides.iter_mut().for_each(|it| it.edit_texts(&edit));
        if !markdown.trim().is_empty() {
            blocks.insert(0, Block::Notes(markdown.trim_matches('\n').into()));
            slides.iter_mut().for_each(|it| it.start += 1);
        }
        let title = title.into();
        Section {
            title,
            blocks,
            slides,
        }
    };
    let sections = sections(audit)
        .into_iter()
        .zip(&notes.sections)
        .zip(SECTIONS);
    let sections = sections.map(|((body, notes), title)| finish(body, title, notes));
    let opening = finish(
        for_each_region(audit, summary::at_a_glance),
        "",
        &notes.opening,
    );
    Document {
        title: Some(title(audit)),
        blocks: opening.blocks,
        slides: opening.slides,
        sections: vec_of(sections.filter(|it| !it.blocks.is_empty())),
        marks_names: true,
        ..Document::default()
    }
}

fn title(audit: &Audit) -> String {
    let program = audit.runs.iter().find_map(|run| run.program.as_deref());
    match program.and_then(|path| path.rsplit('/').next()) {
        Some(program) => format!("Performance audit of {}", shorten(program, 80)),
        None => "Performance audit".into(),
    }
}

/// In the order of [`SECTIONS`].
fn sections(audit: &Audit) -> [Document; SECTIONS.len()] {
    let once = |write: fn(&mut Document, &Audit)| {
        let mut out = Document::default();
        write(&mut out, audit);
        out
    };
    let of_whole_run = |out: &mut Document| {
        if audit.regions.len() > 1 {
            out.push(Block::Part("The whole run".into()));
        }
    };
    let mut serial = for_each_region(audit, serial::write);
    of_whole_run(&mut serial);
    inside::write(&mut serial, &audit.inside);
    let mut communications = for_each_region(audit, communication::write);
    let has_traffic = |region: &RegionAudit| {
        (region.communication.get()).is_ok_and(|it| it.traffic.get().is_ok())
    };
    if audit.regions.iter().any(has_traffic) {
        of_whole_run(&mut communications);
        network::write(&mut communications, audit);
    }
    let mut sections = [
        once(background::write),
        once(structure::write),
        for_each_region(audit, interest::write),
        for_each_region(audit, scalability::write),
        for_each_region(audit, efficiency::write),
        for_each_region(audit, balance::write),
        serial,
        communications,
        once(resources::io),
        once(resources::heap_and_energy),
        for_each_region(audit, summary::write),
    ];
    let gaps = vec_of(
        sections
            .iter_mut()
            .flat_map(|it| std::mem::take(&mut it.gaps)),
    );
    if let Some(summary) = sections.last_mut() {
        gaps_slide(summary, &gaps);
    }
    sections
}

/// What the sections could not say, with the gaps that have one reason in one row.
fn gaps_slide(out: &mut Document, gaps: &[(String, String)]) {
    let mut rows: Vec<(Vec<&str>, &str)> = Vec::new();
    for (what, reason) in gaps {
        match rows.iter_mut().find(|row| row.1 == reason) {
            Some(row) if row.0.contains(&what.as_str()) => {}
            Some(row) => row.0.push(what),
            None => rows.push((vec![what], reason)),
        }
    }
    let table = Columns::of(&rows)
        .column("Not available", |row| {
            Cell::text(row.0.join("; ")).tone(Tone::Strong)
        })
        .text("Why, and what to measure", |row| {
            words::capitalised(row.1).replace('`', "")
        })
        .table();
    if !rows.is_empty() {
        let title = "Further measurements would answer what this audit leaves open";
        let weight = if rows.len() > 1 {
            Weight::Context
        } else {
            Weight::Spare
        };
        out.slide(weight, title)
            .topic("Open questions")
            .table(table);
    }
}

/// Several regions of interest get a part each, and from the second on their number ends each name.
fn for_each_region(audit: &Audit, write: fn(&mut Document, &Audit, &RegionAudit)) -> Document {
    let mut out = Document::default();
    for (number, region) in (1..).zip(&audit.regions) {
        if audit.regions.len() > 1 {
            out.push(Block::Part(words::region(region)));
        }
        let (start, first_slide) = (out.blocks.len(), out.slides.len());
        write(&mut out, audit, region);
        if number > 1 {
            let suffix = format!("-{number}");
            (out.blocks[start..].iter_mut()).for_each(|block| block.add_to_names(&suffix));
            (out.slides[first_slide..].iter_mut()).for_each(|slide| slide.add_to_names(&suffix));
        }
    }
    out
}

impl Document {
    /// Says in one line why `what` is missing.
    fn missing(&mut self, what: &str, reason: impl std::fmt::Display) {
        self.paragraph(Role::Aside, format!("{what} is not available: {reason}."));
        self.gaps
            .push((what.trim_end_matches(',').into(), reason.to_string()));
    }

    /// The result of a part, or else a line on why there is none.
    fn available<'a, T>(&mut self, what: &str, part: &'a Part<T>) -> Option<&'a T> {
        part.get().map_err(|reason| self.missing(what, reason)).ok()
    }
}
