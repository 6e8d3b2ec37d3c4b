//! Whether runs that are to be merged are of the same program and configuration.

use compile_once::vec_of;
use cube_io::{Alignment, message};
use pop_feedback::numbers;

use super::{Measurement, Source};
use crate::error::{ErrorKind, Result};
use crate::query::Focus;
use crate::reduce::{Loops, Part, Term, is_counter};
use crate::warning::{Warning, WarningKind};
use crate::words::counted;
use crate::words::names::quote;

/// With more of its useful time on call paths that the others lack, a run is of another program.
const OTHER_PROGRAM: f64 = 0.5;

pub(super) fn refuse_other_layouts(parts: &[Measurement]) -> Result<()> {
    let sizes = |part: &Measurement| -> Vec<usize> {
        let processes = &part.reducer().team.processes;
        vec_of(processes.iter().map(|it| it.columns.len()))
    };
    let describe = |part: &Measurement| {
        let (name, layout, threads) = (part.name(), part.layout(), part.threads());
        let is_condensed = part.reducer().team.is_condensed();
        let condensed = if is_condensed { ", condensed" } else { "" };
        format!("{name} has {layout} (ranks x threads; {threads} threads in all{condensed})")
    };
    let first = &parts[0];
    let differs = |it: &&Measurement| sizes(it) != sizes(first) || it.threads() != first.threads();
    match parts.iter().find(differs) {
        None => Ok(()),
        Some(other) => Err(ErrorKind::Mismatch.because(format!(
            "cannot merge runs with different ranks or threads:\n{}\n{}",
            describe(first),
            describe(other)
        ))),
    }
}

/// Refuses another program, and warns of call paths and iterations that found no partner.
pub(super) fn compare(
    parts: &[Measurement],
    sources: &[Source],
    alignment: &Alignment,
) -> Result<Vec<Warning>> {
    let matters = |source: &Source| source.gives_times || !source.counters.is_empty();
    let several_matter = sources.iter().filter(|source| matters(source)).count() > 1;
    let mut warnings = Vec::new();
    for (position, part) in parts.iter().enumerate() {
        let alone = vec_of(alignment.unmatched(position).into_iter().map(Term::own));
        if alone.is_empty() {
            continue;
        }
        let shares = Shares::of(part, &alone)?;
        if shares.useful > OTHER_PROGRAM {
            return Err(other_program(parts, position, shares.useful));
        }
        if several_matter && shares.time > 0.0 {
            let counts = shares
                .counts
                .map(|(name, share)| format!(" and {} of its {name}", percent(share)));
            warnings.push(WarningKind::RunsDiffer.caution(message!(
                "call paths of {} that found no partner in another run, such as {}, hold {} of its time{}",
                part.name(),
                quote(&part.profile().definitions().region_of(alone[0].cnode).name),
                percent(shares.time),
                counts.unwrap_or_default();
                input = part.name(), share = shares.time
            )));
        }
    }
    if several_matter {
        let first = Loops::of(parts[0].reducer(), &Focus::default())?;
        for (part, _) in parts.iter().zip(sources).skip(1).filter(|it| matters(it.1)) {
            let loops = Loops::of(part.reducer(), &Focus::default())?;
            if let Some(difference) = first.difference(&loops) {
                warnings.push(WarningKind::RunsDiffer.serious(message!(
                    "the merged runs did different work: {} is entered {} in {} and {} in {}",
                    quote(&difference.region),
                    counted(difference.own as f64, "time"),
                    parts[0].name(),
                    counted(difference.other as f64, "time"),
                    part.name();
                    region = &*difference.region, visits = difference.own as f64, other_visits = difference.other as f64
                )));
            }
        }
    }
    Ok(warnings)
}

fn percent(share: f64) -> String {
    if share > 0.0 && share < 1e-4 {
        "under 0.01%".into()
    } else {
        numbers::percent(share, 2)
    }
}

fn other_program(parts: &[Measurement], position: usize, share: f64) -> crate::error::Error {
    let mut message = format!(
        "cannot merge runs of different programs: {:.0}% of the useful time of {} is on call paths that another run lacks",
        share * 100.0,
        parts[position].name()
    );
    for part in parts {
        let is_useful = |id| part.reducer().paths[id].class.is_useful();
        let top = part.profile().preorder();
        let top = top.filter(|&(id, depth)| depth <= 2 && is_useful(id));
        let names = top.map(|(id, _)| quote(&part.definitions().region_of(id).name));
        let names = vec_of(names.take(5)).join(", ");
        message += &format!("\n{} has {names}", part.name());
    }
    ErrorKind::Mismatch.because(message)
}

/// What some call paths hold of a run.
struct Shares {
    time: f64,
    useful: f64,
    /// Of its first counter.
    counts: Option<(String, f64)>,
}

impl Shares {
    fn of(run: &Measurement, terms: &[Term]) -> Result<Self> {
        let (reducer, definitions) = (run.reducer(), run.profile().definitions());
        let all = reducer.terms_where(|_| true);
        let (some, whole) = (reducer.time_sums(terms)?, reducer.time_sums(&all)?);
        let share = |parts| some.total(&reducer.team, parts) / whole.total(&reducer.team, parts);
        let mut counts = None;
        let mut metrics = definitions.metric_ids();
        if let Some(counter) = metrics.find(|&id| is_counter(&definitions[id])) {
            let total = |terms: &[Term]| -> Result<f64> {
                let counts = reducer.thread_counts(counter, terms)?;
                Ok(counts.iter().map(|&count| count as f64).sum())
            };
            let share = total(terms)? / total(&all)?.max(1.0);
            counts = Some((definitions[counter].name.clone(), share));
        }
        Ok(Self {
            time: share(Part::ALL),
            useful: share(Part::USEFUL),
            counts,
        })
    }
}
