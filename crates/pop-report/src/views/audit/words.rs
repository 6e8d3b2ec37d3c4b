//! Phrases that several sections use.

use compile_once::vec_of;
use pop_metrics::audit::{FocusName, RegionAudit};
use pop_metrics::words::demangled;
use pop_metrics::{Assessment, Key, Series};

use crate::figure::Axis;
use crate::table::Quantity::Seconds;
use crate::text::{region_name, run_label, shorten};

const LISTED_NUMBERS: usize = 8;

/// A name from the program, to stand in a sentence.
pub(super) fn code(name: &str) -> String {
    format!("`{}`", region_name(name, 80).replace('`', "'"))
}

/// A region of interest, which may be described in words instead of named.
pub(super) fn region(region: &RegionAudit) -> String {
    let FocusName { regions, rest } = &region.parts_of_name;
    let rest = shorten(&demangled(rest), 200).replace('`', "'");
    regions.as_deref().map(code).unwrap_or_default() + &rest
}

pub(super) fn label(run: &Assessment) -> String {
    run_label(&run.label)
}

pub(super) fn largest(series: &Series) -> &Assessment {
    &series.runs[series.runs.len() - 1]
}

/// The series of every model, the default one first.
pub(super) fn models(region: &RegionAudit) -> impl Iterator<Item = &Series> {
    [&region.series].into_iter().chain(&region.other_models)
}

/// A run's speedup over its ideal one.
pub(super) fn scaling_efficiency(series: &Series, run: &Assessment) -> Option<f64> {
    Some(run.metrics.get(Key::Speedup)? / growth(series, run))
}

/// A run's threads over the reference's.
pub(super) fn growth(series: &Series, run: &Assessment) -> f64 {
    let mut each = series.runs.iter().zip(&series.ideal_speedups);
    each.find(|it| std::ptr::eq(it.0, run))
        .map_or(1.0, |it| *it.1)
}

/// Whether the runs have different numbers of threads.
pub(super) fn is_scaled(series: &Series) -> bool {
    series.ideal_speedups.iter().any(|&growth| growth != 1.0)
}

pub(super) fn counted(number: usize, thing: &str) -> String {
    crate::text::counted(number as u64, thing)
}

/// Such as "rank 3" or "ranks 3, 5 and 8".
pub(super) fn numbered(thing: &str, numbers: &[u64]) -> String {
    let mut items = vec_of(numbers.iter().take(LISTED_NUMBERS).map(u64::to_string));
    if numbers.len() > LISTED_NUMBERS {
        items.push(counted(numbers.len() - LISTED_NUMBERS, "other"));
    }
    let plural = if numbers.len() == 1 { "" } else { "s" };
    format!("{thing}{plural} {}", listed(&items))
}

pub(super) fn listed(items: &[String]) -> String {
    match items {
        [before @ .., last] if !before.is_empty() => format!("{} and {last}", before.join(", ")),
        _ => items.concat(),
    }
}

pub(super) fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    let first = characters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(characters).collect()
}

pub(super) fn time_axis() -> Axis {
    Axis::new("Time since the start", Seconds).tight()
}

/// A value for each stretch between `edges`, as the corners of a staircase.
pub(super) fn steps(edges: &[f64], values: impl IntoIterator<Item = f64>) -> Vec<(f64, f64)> {
    let stretches = edges.windows(2).zip(values);
    vec_of(stretches.flat_map(|(edges, value)| [(edges[0].max(0.0), value), (edges[1], value)]))
}
