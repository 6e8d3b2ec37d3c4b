//! Local cycles per instruction, after PerfExpert: what holds the hottest code back.

mod category;
mod counts;
mod formulas;
mod machine;
mod plan;
mod remedies;
mod section;

use std::collections::BTreeMap;

use compile_once::{Order, descending, tree_of, vec_of};
use cube_io::{Profile, Warning, WarningKind, message};
use serde::Serialize;

pub use category::{Category, Rating};
pub use machine::Machine;
pub use plan::{CounterPlan, CounterRun, MemoryRun};
pub use remedies::Remedy;
pub use section::{CategoryPart, Section};

use crate::SCHEMA;
use crate::error::{ErrorKind, Result};
use crate::measurement::Measurement;
use crate::query::{Focus, Query};
use crate::words::{list, percent, source};
use counts::{RunCounts, SectionCounts};
use formulas::{CYCLES, INSTRUCTIONS};
use section::Variability;

/// If no section reaches the threshold, this many are shown all the same.
const FALLBACK_SECTIONS: usize = 3;

/// The cycles per instruction of the hottest functions and loops, and upper bounds on what
/// memory, branches and arithmetic add to them.
///
/// It serialises as the output of `pop-cli lcpi --format json`.
///
/// ```no_run
/// use pop_metrics::advice::Category;
/// use pop_metrics::{Lcpi, LcpiOptions, Measurement};
///
/// let runs = Measurement::merge(["scorep_cycles", "scorep_caches"])?;
/// for section in Lcpi::new(&runs, &LcpiOptions::default())?.sections {
///     println!("{}: {:?}", section.name, section.value(Category::DataAccesses));
/// }
/// # Ok::<(), pop_metrics::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Lcpi {
    /// The version of the serialised form.
    pub schema: u32,
    /// The input as it was named.
    pub input: String,
    /// The part of the run, in words.
    pub focus: String,
    /// The latencies that were used.
    pub machine: Machine,
    /// All useful computation of the focus.
    pub total: Section,
    /// The hottest functions and loops, the hottest first.
    pub sections: Vec<Section>,
    /// The categories that lack their counters, each with the reason.
    pub unavailable: BTreeMap<Category, String>,
    /// Doubts about the whole. Each section has its own too.
    #[serde(serialize_with = "Warning::as_messages")]
    pub warnings: Vec<Warning>,
    /// The same for the version to compare with. A section that is hot in one is listed in both.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Box<Lcpi>>,
}

/// Which sections are rated, and for what machine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LcpiOptions {
    /// The latencies.
    pub machine: Machine,
    /// The part of the run.
    pub focus: Focus,
    /// The share of the cycles from which a section is hot, above 0 and up to 1; 0.1 by default.
    pub threshold: f64,
    /// The most hot sections of a run; ten by default.
    pub most: usize,
    /// Another version of the code, to compare with.
    pub baseline: Option<Measurement>,
}

impl Default for LcpiOptions {
    fn default() -> Self {
        Self {
            machine: Machine::default(),
            focus: Focus::default(),
            threshold: 0.1,
            most: 10,
            baseline: None,
        }
    }
}

impl Lcpi {
    /// Rates a measurement, which may be merged from any number of counter runs.
    ///
    /// # Errors
    ///
    /// If the threshold is out of range, the focus names what does not exist or holds no
    /// computation, or a profile cannot be read.
    pub fn new(measurement: &Measurement, options: &LcpiOptions) -> Result<Self> {
        if !(options.threshold > 0.0 && options.threshold <= 1.0) {
            return Err(ErrorKind::BadQuery.because("the threshold must be above 0 and at most 1"));
        }
        let run = Run::new(measurement, options)?;
        let baseline = options.baseline.as_ref().map(|old| Run::new(old, options));
        let baseline = baseline.transpose()?;
        let mut names = run.hottest();
        names.extend(baseline.iter().flat_map(Run::hottest));
        names.order();
        names.dedup();
        Ok(Self {
            baseline: baseline.as_ref().map(|old| Box::new(old.rate(&names))),
            ..run.rate(&names)
        })
    }
}

struct Run<'a> {
    measurement: &'a Measurement,
    options: &'a LcpiOptions,
    /// In words.
    focus: String,
    run: RunCounts,
    /// The time and instructions in each of the profiles that were merged.
    repetitions: Vec<RunCounts>,
}

impl<'a> Run<'a> {
    fn new(measurement: &'a Measurement, options: &'a LcpiOptions) -> Result<Self> {
        let focus = &options.focus;
        let run = counts::of_focus(measurement.reducer(), focus, &|_| true);
        let run = run.map_err(|error| error.at(measurement.name()))?;
        let described = measurement.describe(&Query::default().focus(focus.clone()));
        if !(run.total.seconds > 0.0 && run.total.seconds.is_finite()) {
            let cause = format!("there is no computation in {described}");
            return Err(ErrorKind::BadQuery.because(cause).at(measurement.name()));
        }
        let mut repetitions = Vec::new();
        let profiles = &measurement.input().profiles;
        for path in profiles.iter().filter(|_| profiles.len() > 1) {
            let profile = Profile::open(path)?.with_progress(measurement.progress());
            let part = Measurement::from_profile(profile)?;
            // A run that never entered the focus has nothing to compare.
            let counted = counts::of_focus(part.reducer(), focus, &|name| name == INSTRUCTIONS);
            repetitions.extend(counted);
        }
        Ok(Self {
            measurement,
            options,
            focus: described,
            run,
            repetitions,
        })
    }

    fn share(&self, measured: &SectionCounts) -> f64 {
        let total = &self.run.total;
        match (total.at_full_time.get(CYCLES)).zip(measured.at_full_time.get(CYCLES)) {
            Some((&all, own)) if all > 0.0 => own / all,
            _ => measured.seconds / total.seconds,
        }
    }

    fn by_share(&self) -> Vec<(&str, f64)> {
        let regions = self.run.regions.iter();
        let shares = regions.map(|(name, own)| (name.as_str(), self.share(own)));
        descending(shares, |it| it.1)
    }

    fn hottest(&self) -> Vec<&str> {
        let shares = self.by_share();
        let count = match shares.partition_point(|(_, share)| *share >= self.options.threshold) {
            0 => FALLBACK_SECTIONS,
            hot => hot,
        };
        let hot = shares.into_iter().take(count.min(self.options.most));
        vec_of(hot.filter(|it| it.1 > 0.0).map(|it| it.0))
    }

    /// `names` are sorted.
    fn rate(&self, names: &[&str]) -> Lcpi {
        let shares = self.by_share();
        let sections = shares
            .iter()
            .filter(|it| names.binary_search(&it.0).is_ok());
        let sections = sections.map(|&(name, _)| {
            self.section(name, &self.run.regions[name], |run| run.regions.get(name))
        });
        let total = self.section("All computation", &self.run.total, |run| Some(&run.total));

        let has_instructions = total.counts.get(INSTRUCTIONS) > Some(&0.0);
        let reason = |&category: &Category| {
            let mut missing = formulas::missing(category, &self.run.total.comparable);
            if !has_instructions {
                missing.insert(0, INSTRUCTIONS);
            }
            let missing = vec_of(missing.into_iter().map(Into::into));
            let present = counts::present(self.measurement.reducer());
            let reason = match missing.is_empty() {
                true => format!("{CYCLES} counted nothing"),
                false if missing.iter().any(|name| present.contains_key(name)) => {
                    format!("no sound counts of {}", list(&missing))
                }
                false => format!("no counts of {}", list(&missing)),
            };
            let is_missing = total.value(category).is_none();
            is_missing.then_some((category, reason))
        };
        let mut warnings = self.measurement.warnings().to_vec();
        if !has_instructions {
            let shown = match total.rates.is_empty() {
                true => "there are no other counters either",
                false => "the other counters are shown per second instead",
            };
            warnings.push(WarningKind::Counters.caution(message!(
                "there are no instruction counts ({INSTRUCTIONS}), so LCPI is unavailable; {shown}"
            )));
        }
        if shares
            .first()
            .is_some_and(|it| it.1 < self.options.threshold)
        {
            let threshold = percent(self.options.threshold);
            warnings.push(WarningKind::Focus.caution(message!(
                "no section reaches {threshold}; the hottest are shown all the same";
                threshold = self.options.threshold
            )));
        }
        Lcpi {
            schema: SCHEMA,
            input: self.measurement.name().into(),
            focus: self.focus.clone(),
            machine: self.options.machine.clone(),
            sections: vec_of(sections),
            unavailable: tree_of(Category::ALL.iter().filter_map(reason)),
            total,
            warnings,
            baseline: None,
        }
    }

    /// `pick` finds the section in a repetition.
    fn section(
        &self,
        name: &str,
        measured: &SectionCounts,
        pick: impl Fn(&RunCounts) -> Option<&SectionCounts>,
    ) -> Section {
        let mut section = Section::new(name, measured, self.share(measured), &self.options.machine);
        if let Some(region) = measured.region {
            let (file, line) = source(&self.measurement.definitions()[region]);
            (section.file, section.line) = (file.map(Into::into), line);
        }
        let runs = || self.repetitions.iter();
        let counted = runs().filter(|run| run.total.counts.contains_key(INSTRUCTIONS));
        let instructions = counted.filter_map(|run| {
            pick(run).map_or(Some(0.0), |own| own.counts.get(INSTRUCTIONS).copied())
        });
        let times = runs().map(|run| pick(run).map_or(0.0, |own| own.seconds));
        let variability = spread(instructions, "instruction counts").or(spread(times, "times"));
        if let Some(variability) = variability {
            section.set_variability(variability);
        }
        section
    }
}

/// The range of at least two values, as a share of the largest.
fn spread(values: impl Iterator<Item = f64>, of: &'static str) -> Option<Variability> {
    let mut values = vec_of(values);
    values.order_by(f64::total_cmp);
    match values[..] {
        [least, .., most] if most > 0.0 => Some(((most - least) / most, of)),
        _ => None,
    }
}
