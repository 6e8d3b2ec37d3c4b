//! The audit, with a module for each section or part of one.

mod background;
mod balance;
mod baseline;
mod causes;
mod cells;
mod communication;
mod drift;
mod efficiency;
mod formulas;
mod inside;
mod interest;
mod lcpi;
mod network;
mod notes;
mod paths;
mod scalability;
mod serial;
mod structure;
mod summary;
mod topics;
mod traffic;
mod words;

use pop_metrics::audit::{Audit, Part, RegionAudit};

pub use notes::Notes;
pub use topics::topic_of_figure;

use crate::document::{Block, Document, Role, Section};
use crate::text::shorten;

/// The sections of POP's guide to audits, in its order.
const SECTIONS: [&str; 9] = [
    "Background",
    "Application structure",
    "Region of interest",
    "Scalability",
    "Efficiency",
    "Load balance",
    "Serial performance",
    "Communications",
    "Summary and recommendations",
];

/// The opening and the sections, each after the analyst's text for it.
pub(crate) fn audit(audit: &Audit, notes: &Notes) -> Document {
    let folders = paths::Folders::of(audit);
    let finish = |Document { mut blocks, .. }, markdown: &str| {
        (blocks.iter_mut()).for_each(|it| it.edit_texts(&|text| folders.remove_from(text)));
        if !markdown.trim().is_empty() {
            blocks.insert(0, Block::Notes(markdown.trim_matches('\n').into()));
        }
        blocks
    };
    let sections = sections(audit).into_iter().zip(&notes.sections);
    let sections = sections
        .zip(SECTIONS)
        .map(|((body, notes), title)| Section {
            title: title.into(),
            blocks: finish(body, notes),
        });
    Document {
        title: Some(title(audit)),
        blocks: finish(for_each_region(audit, summary::at_a_glance), &notes.opening),
        sections: sections.collect(),
        data: None,
        marks_names: true,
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
fn sections(audit: &Audit) -> [Document; 9] {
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
    [
        once(background::write),
        once(structure::write),
        for_each_region(audit, interest::write),
        for_each_region(audit, scalability::write),
        for_each_region(audit, efficiency::write),
        for_each_region(audit, balance::write),
        serial,
        communications,
        for_each_region(audit, summary::write),
    ]
}

/// Several regions of interest get a part each, and from the second on their number ends each name.
fn for_each_region(audit: &Audit, write: fn(&mut Document, &Audit, &RegionAudit)) -> Document {
    let mut out = Document::default();
    for (number, region) in (1..).zip(&audit.regions) {
        if audit.regions.len() > 1 {
            out.push(Block::Part(words::region(region)));
        }
        let start = out.blocks.len();
        write(&mut out, audit, region);
        if number > 1 {
            let suffix = format!("-{number}");
            (out.blocks[start..].iter_mut()).for_each(|block| block.add_to_names(&suffix));
        }
    }
    out
}

impl Document {
    /// Says in one line why `what` is missing.
    fn missing(&mut self, what: &str, reason: impl std::fmt::Display) {
        self.paragraph(Role::Aside, format!("{what} is not available: {reason}."));
    }

    /// The result of a part, or else a line on why there is none.
    fn available<'a, T>(&mut self, what: &str, part: &'a Part<T>) -> Option<&'a T> {
        part.get().map_err(|reason| self.missing(what, reason)).ok()
    }
}
