//! The LCPI of one function or loop.

use std::collections::BTreeMap;

use compile_once::{tree_of, vec_of};
use cube_io::{Warning, WarningKind, message};
use serde::Serialize;

use super::counts::SectionCounts;
use super::formulas::{self, CYCLES, Counts, INSTRUCTIONS};
use super::{Category, Machine, Rating, Remedy, remedies};
use crate::words::{list, percent, time};

/// Runs disagree if a section's size varies by more than this share of its largest value.
const VARIABLE: f64 = 0.2;
/// Counters jitter below zero by a few events. Beyond this many, one wrapped.
const JITTER: f64 = 1e3;

/// A function or loop without what it calls, on all its call paths and threads.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Section {
    /// The name of its region.
    pub name: String,
    /// Its source file, if known.
    pub file: Option<String>,
    /// Its first line, if known.
    pub line: Option<u32>,
    /// Its share of the useful cycles, or of the useful time if cycles were not counted.
    pub share: f64,
    /// Its time, summed over all threads.
    pub seconds: f64,
    /// The cycles per instruction of every category, or `None` if it is unavailable.
    pub values: BTreeMap<Category, Option<f64>>,
    /// The rating of each value that is available.
    pub ratings: BTreeMap<Category, Rating>,
    /// The terms of the categories that have several, as far as they are available.
    pub parts: Vec<CategoryPart>,
    /// Floating-point instructions as a share of all, if known.
    pub floating_point_share: Option<f64>,
    /// Data accesses as a share of all instructions, if known.
    pub data_access_share: Option<f64>,
    /// The events of each counter, in the intervals in which it was read.
    pub counts: BTreeMap<String, f64>,
    /// The events of each counter in one second of one thread.
    pub rates: BTreeMap<String, f64>,
    /// The range of its instructions over the merged runs, as a share of the most. Without two
    /// runs that count instructions, that of its time.
    pub variability: Option<f64>,
    /// What to try, the most promising first. There are none if the overall value is good.
    pub remedies: Vec<Remedy>,
    /// Reasons to read its values with care.
    #[serde(serialize_with = "Warning::as_messages")]
    pub warnings: Vec<Warning>,
}

/// One term of a [`Category`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CategoryPart {
    /// The category that it adds to.
    pub category: Category,
    /// `l1`, `l2`, `l3` or `memory`; `executed` or `mispredicted`; `fast` or `slow`.
    pub name: String,
    /// Its cycles per instruction.
    pub value: f64,
}

/// How much a section differs between runs, and in what.
pub(super) type Variability = (f64, &'static str);

impl Section {
    pub(super) fn new(name: &str, measured: &SectionCounts, share: f64, machine: &Machine) -> Self {
        let left_out = |reason| WarningKind::Counters.serious(message!("{reason}; it is left out"));
        let mut warnings = vec_of(measured.gaps.iter().map(left_out));
        let negative = measured.counts.iter().filter(|it| *it.1 < -JITTER);
        warnings.extend(negative.map(|(counter, _)| {
            let fault = message!("{counter} is negative, so it wrapped or is damaged; it is left out"; counter = counter.as_str());
WarningKind::Counters.serious(fault)
        }));
        let sound = |counts: &Counts| -> Counts {
            let sound = counts.iter().filter(|(_, count)| **count >= -JITTER);
            tree_of(sound.map(|(name, count)| (name.clone(), count.max(0.0))))
        };
        let counts = sound(&measured.comparable);
        let (mut values, mut parts) = (BTreeMap::new(), Vec::new());
        for &category in Category::ALL {
            let value = |part: &formulas::Part| (part.name, part.per_instruction(&counts, machine));
            let terms = vec_of(formulas::parts(category, &counts).map(value));
            values.insert(category, terms.iter().map(|it| it.1).sum::<Option<f64>>());
            let shown = terms.iter().filter(|_| terms.len() > 1);
            parts.extend(shown.filter_map(|&(name, value)| {
                Some(CategoryPart {
                    category,
                    name: name.into(),
                    value: value?,
                })
            }));
        }
        let [floating_point_share, data_access_share] = formulas::instruction_mix(&counts);
        let mut rates = sound(&measured.at_full_time);
        rates.retain(|_, _| measured.seconds > 0.0);
        rates.values_mut().for_each(|it| *it /= measured.seconds);
        let rating =
            |(&category, value): (&Category, &Option<f64>)| Some((category, Rating::of((*value)?)));
        let mut section = Self {
            name: name.into(),
            file: None,
            line: None,
            share,
            seconds: measured.seconds.max(0.0),
            ratings: tree_of(values.iter().filter_map(rating)),
            values,
            parts,
            floating_point_share,
            data_access_share,
            rates,
            counts: sound(&measured.counts),
            variability: None,
            remedies: Vec::new(),
            warnings,
        };
        section.remedies = remedies::rank(&section);
        section.warn_of_counts(measured, machine);
        section
    }

    /// The value of a category, if it is available.
    pub fn value(&self, category: Category) -> Option<f64> {
        *self.values.get(&category)?
    }

    /// The file's name without its folders, and the line: `heat.c:33`.
    pub fn position(&self) -> Option<String> {
        crate::words::position(self.file.as_deref(), self.line)
    }

    pub(super) fn set_variability(&mut self, (spread, of): Variability) {
        self.variability = Some(spread);
        if spread > VARIABLE {
            self.warnings.push(WarningKind::RunsDiffer.caution(message!(
                "its {of} differ by {} between the runs, so counters of different runs may not fit together",
                percent(spread);
                spread
            )));
        }
    }

    fn warn_of_counts(&mut self, measured: &SectionCounts, machine: &Machine) {
        let mut stuck = vec![INSTRUCTIONS.to_owned(), CYCLES.to_owned()];
        stuck.retain(|name| self.counts.get(name) == Some(&0.0));
        let cycles = measured.at_full_time.get(CYCLES).filter(|&&it| it > 0.0);
        let length = cycles.map_or(self.seconds, |cycles| cycles / (machine.ghz * 1e9));
        if !stuck.is_empty() {
            self.warnings.push(WarningKind::Counters.serious(
                message!("{} counted nothing in it", list(&stuck); counters = stuck.join(", ")),
            ));
        } else if length < 1.0 {
            self.warnings.push(WarningKind::Counters.caution(message!(
                "it runs for only {} on all threads together; under 1 s, counts are unreliable",
                time(length);
                time = length
            )));
        }
        if self.floating_point_share.is_some_and(|share| share > 1.0) {
            self.warnings.push(WarningKind::Counters.caution(
                "it has more floating-point instructions than instructions: this processor overcounts them",
            ));
        }
    }
}
