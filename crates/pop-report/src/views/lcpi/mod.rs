//! LCPI with ratings and remedies.

mod bars;
mod data;

use compile_once::vec_of;
use pop_metrics::Lcpi;
use pop_metrics::Message;
use pop_metrics::advice::{Category, Rating, Remedy, Section};

pub use data::{counter_plan, lcpi_data};

use crate::document::Document;
use crate::table::{Cell, Columns, Table};
use crate::text::{percent, region_name, seconds};

const LONGEST_NAME: usize = 100;

/// Each hot section with its bars and remedies, or with both runs' if there is a baseline.
pub fn lcpi(lcpi: &Lcpi) -> Document {
    let mut document = Document::default();
    document.heading("LCPI: cycles per instruction, measured overall and as upper bounds by cause");
    match &lcpi.baseline {
        Some(baseline) => {
            document.line(format!("Run 1 (baseline): {}", baseline.input));
            document.line(format!("Run 2: {}", lcpi.input));
            document.line("A bar goes on with the number of the worse run. Fewer instructions can be faster and still rate worse, so judge by the time.");
        }
        None => document.line(format!("Run: {}", lcpi.input)),
    }
    document.line(format!("Focus: {}", lcpi.focus));
    let has_values = lcpi.unavailable.len() < Category::ALL.len();
    match has_values {
        true => document.line(format!("Machine: {}", lcpi.machine.name)),
        false => document.line(format!(
            "LCPI is unavailable: {}. Any misses and other events are shown per second instead.",
            match lcpi.total.counts.contains_key("PAPI_TOT_INS") {
                true => "no category has its counters",
                false => "there are no instruction counts (PAPI_TOT_INS)",
            }
        )),
    }

    let mut shown = Vec::new();
    for (old, new) in pairs(lcpi) {
        let sections = vec_of(old.into_iter().chain(new));
        let last = sections[sections.len() - 1];
        document.heading(heading(last));
        document.line(extent(old, new, lcpi.baseline.is_some()));
        let is_rated = |it: &&Section| !it.ratings.is_empty() || !it.parts.is_empty();
        if sections.iter().any(is_rated) {
            document.table(bars::bars(&sections));
        } else if !last.rates.is_empty() {
            document.table(rates(&sections));
        }
        for (number, section) in (1..).zip(&sections) {
            let run = match sections.len() {
                1 => String::new(),
                _ => format!(" (run {number})"),
            };
            (section.warnings.iter())
                .for_each(|warning| document.line(format!("Caution{run}: {warning}")));
        }
        if last.ratings.get(&Category::Overall) == Some(&Rating::Good) {
            document.line(match lcpi.unavailable.is_empty() {
                true => "This is fine as it is.",
                false => "Its cycles per instruction are good; not all that may hold it back was measured.",
            });
        }
        // The total's remedies would repeat those of the sections that make it up.
        if !std::ptr::eq(last, &lcpi.total) || pairs(lcpi).len() == 1 {
            add_remedies(&mut document, &last.remedies, &mut shown);
        }
    }
    if !lcpi.unavailable.is_empty() {
        let heading = Message::from("Unavailable").remedy(pop_metrics::Remedy::CounterPlan);
        document.heading(heading.to_string());
        for (category, reason) in &lcpi.unavailable {
            document.line(format!("{}: {reason}", category.title()));
        }
    }
    document.with_data(lcpi_data(lcpi))
}

/// The total and the sections, each of the baseline and of the run. A lone section is the total.
fn pairs(lcpi: &Lcpi) -> Vec<(Option<&Section>, Option<&Section>)> {
    let old = lcpi.baseline.as_deref();
    let old_sections = old.map_or(&[][..], |old| &old.sections);
    let now = |old: &Section| lcpi.sections.iter().find(|it| it.name == old.name);
    let mut pairs = vec![(old.map(|old| &old.total), Some(&lcpi.total))];
    pairs.extend(old_sections.iter().map(|old| (Some(old), now(old))));
    let new = lcpi.sections.iter();
    let new = new.filter(|new| old_sections.iter().all(|old| old.name != new.name));
    pairs.extend(new.map(|new| (None, Some(new))));
    if let [_, (_, Some(only))] = pairs[..]
        && only.share > 0.9999
    {
        pairs.remove(0);
    }
    pairs
}

fn heading(section: &Section) -> String {
    let position = section.position().filter(|_| !section.name.contains(" @"));
    let position = position.map(|position| format!(" ({position})"));
    region_name(&section.name, LONGEST_NAME) + &position.unwrap_or_default()
}

fn extent(old: Option<&Section>, new: Option<&Section>, is_comparison: bool) -> String {
    let size =
        |section: &Section| format!("{} ({})", seconds(section.seconds), percent(section.share));
    let absent = || "absent".to_owned();
    let mut line = match is_comparison {
        true => format!(
            "Time on all threads: run 1 {}, run 2 {}",
            old.map_or_else(absent, size),
            new.map_or_else(absent, size)
        ),
        false => format!("Time on all threads: {}", new.map_or_else(absent, size)),
    };
    if let Some(section) = new.filter(|_| !is_comparison) {
        let mix = [
            (section.floating_point_share, "floating point"),
            (section.data_access_share, "data accesses"),
        ];
        for (share, what) in mix {
            line += &share.map_or(String::new(), |share| {
                format!("; {what} {} of instructions", percent(share))
            });
        }
    }
    line
}

fn rates(sections: &[&Section]) -> Table {
    let titles: &[&str] = match sections.len() {
        1 => &["Per second and thread"],
        _ => &["Run 1, per second and thread", "Run 2"],
    };
    let rate = |counter: &String, run: usize| {
        let rate = sections[run].rates.get(counter);
        Cell::number(rate.map_or("n/a".into(), |rate| format!("{rate:.3e}")))
    };
    let counters = Columns::of(sections[sections.len() - 1].rates.keys());
    counters.text("Counter", |it| it).each(titles, rate).table()
}

/// An example is printed only the first time that its remedy comes up.
fn add_remedies<'a>(document: &mut Document, remedies: &'a [Remedy], shown: &mut Vec<&'a str>) {
    for (number, remedy) in (1..).zip(remedies) {
        if shown.contains(&remedy.title.as_str()) {
            document.line(format!("Remedy {number}: {} (example above)", remedy.title));
            continue;
        }
        shown.push(&remedy.title);
        document.line(format!("Remedy {number}: {}", remedy.title));
        let mut table = Table::new(["Before", "After"]);
        let [before, after] =
            [&remedy.before, &remedy.after].map(|code| code.lines().collect::<Vec<_>>());
        for row in 0..before.len().max(after.len()) {
            table.row([&before, &after].map(|lines| {
                let line = lines.get(row).copied().unwrap_or_default();
                let code = line.trim_start();
                Cell::text(code).indent((line.len() - code.len()) / 2)
            }));
        }
        document.table(table);
    }
}
