//! Several runs of one configuration as one profile.
//!
//! A trace run carries no counters, which would disturb it, and a counter run has no waits.

use std::sync::Arc;

use compile_once::{Order, SortedMap, vec_of};
use cube_io::{Alignment, CounterSetPart, Metric, SensorSum, message};
use serde::Serialize;

use super::{Loaded, Measurement, partners};
use crate::error::{ErrorKind, Result};
use crate::reduce::{Reducer, is_counter};
use crate::warning::{Warning, WarningKind};

/// Runtimes further apart than this share are reported.
const RUNTIME_TOLERANCE: f64 = 0.1;

/// One of the runs that make up a merged [`Measurement`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Source {
    /// Its file.
    pub input: String,
    /// Its own runtime in seconds, if known.
    pub runtime: Option<f64>,
    /// Its own useful time in seconds, over all threads.
    pub useful_time: f64,
    /// Whether its times are used. If not, it gives only its counters.
    pub gives_times: bool,
    /// The hardware counters that it holds.
    pub counters: Vec<String>,
}

impl Source {
    fn of(part: &Measurement, gives_times: bool) -> Result<Self> {
        Ok(Self {
            input: part.name().into(),
            runtime: part.totals()?.runtime,
            useful_time: part.totals()?.useful_time,
            gives_times,
            counters: part.counter_names(),
        })
    }

    /// The range of the runtimes that are averaged, as a share of their mean.
    pub(crate) fn spread(sources: &[Self]) -> Option<f64> {
        let runtimes = averaged_runtimes(sources);
        let (least, most) = (runtimes.first()?, runtimes[1..].last()?);
        Some((most - least) / mean(&runtimes))
    }
}

fn averaged_runtimes(sources: &[Source]) -> Vec<f64> {
    let timed = sources.iter().filter(|source| source.gives_times);
    let mut runtimes = vec_of(timed.filter_map(|source| source.runtime));
    runtimes.order_by(f64::total_cmp);
    runtimes
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The first `traces` of `parts` are analyses of traces.
pub(super) fn combine(mut parts: Vec<Measurement>, traces: usize) -> Result<Loaded> {
    let is_analysis = |(position, part): (usize, &Measurement)| {
        position < traces || part.reducer().metrics.is_analysis
    };
    let mut gives_times = vec_of(parts.iter().enumerate().map(is_analysis));
    if !gives_times.contains(&true) {
        gives_times.fill(true);
    }
    let mut warnings = drop_whole_run_profiles(&mut parts, &mut gives_times);
    if parts.len() == 1 {
        let only = parts.remove(0);
        warnings.extend_from_slice(only.warnings());
        let reducer = match Arc::try_unwrap(only.0) {
            Ok(loaded) => loaded.reducer,
            Err(shared) => Reducer::new(shared.reducer.profile.clone())?,
        };
        return Ok(Loaded::new(reducer, warnings));
    }
    refuse_mixed_forms(&parts, &gives_times)?;
    partners::refuse_other_layouts(&parts)?;

    let profiles = vec_of(parts.iter().map(|part| part.profile().clone()));
    let alignment = Alignment::new(&profiles)?;
    let sources = parts.iter().zip(&gives_times);
    let sources: Vec<_> = Result::from_iter(sources.map(|(part, &gives)| Source::of(part, gives)))?;
    for part in &parts {
        // The warnings of a file name it already.
        let of_file = part.profile().warnings();
        let is_alone = gives_times.iter().filter(|&&gives| gives).count() == 1;
        let named = |warning: &Warning| match is_alone || of_file.contains(warning) {
            true => warning.clone(),
            false => warning.clone().about(part.name()),
        };
        warnings.extend(part.warnings().iter().map(named));
    }
    warnings.extend(unused_counters(&parts));
    warnings.extend(partners::compare(&parts, &sources, &alignment)?);
    warnings.extend(compare_runtimes(&sources));

    let merged =
        alignment.merge_with(|name, holders| contributors(name, holders, &parts, &gives_times))?;
    let merged = merged.with_name(parts[0].name()).annotated(|it| {
        it.partial = parts.iter().any(Measurement::is_partial);
        it.sensors = mean_sensors(&parts);
        it.warnings.clone_from(&warnings);
        it.warnings.retain(|it| it.kind != WarningKind::Files);
    });
    let defects = parts.iter().flat_map(Measurement::harmless_defects);
    Ok(Loaded {
        sources,
        harmless_defects: vec_of(defects.cloned()),
        ..Loaded::new(Reducer::new(merged)?, warnings)
    })
}

/// Each sensor's mean over the traces that have it, as their times are averaged too.
fn mean_sensors(parts: &[Measurement]) -> Vec<SensorSum> {
    let mut all = SortedMap::<_, Vec<&SensorSum>>::new();
    for sum in parts.iter().flat_map(Measurement::sensors) {
        all.entry((sum.rank, &sum.name)).or_default().push(sum);
    }
    let of_one = |sums: Vec<&SensorSum>| {
        let of = |field: fn(&&SensorSum) -> f64| mean(&vec_of(sums.iter().map(field)));
        SensorSum {
            seconds: of(|it| it.seconds),
            amount: of(|it| it.amount),
            last: of(|it| it.last),
            ..sums[0].clone()
        }
    };
    vec_of(all.into_values().map(of_one))
}

/// A profile counts the whole run, so it does not fit a window or a trace that is cut off.
fn drop_whole_run_profiles(
    parts: &mut Vec<Measurement>,
    gives_times: &mut Vec<bool>,
) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let is_cut = |part: &Measurement| part.is_partial() || part.window().is_some();
    if parts.iter().any(is_cut) {
        for position in (0..parts.len()).rev() {
            if !gives_times[position] {
                gives_times.remove(position);
                let profile = parts.remove(position);
                if !profile.counter_names().is_empty() {
                    warnings.push(WarningKind::Focus.caution(message!(
                        "the counters of {} are left out: they cover the whole run, and the trace only a part",
                        profile.name();
                        input = profile.name()
                    )));
                }
            }
        }
    }
    warnings
}

/// A post-processed `time` holds idle time and a raw one does not, so their mean is neither.
fn refuse_mixed_forms(parts: &[Measurement], gives_times: &[bool]) -> Result<()> {
    let timed = parts.iter().zip(gives_times).filter(|(_, gives)| **gives);
    let of_form = |processed| {
        let mut timed = timed.clone().map(|(part, _)| part);
        timed.find(|part| part.reducer().metrics.is_post_processed == processed)
    };
    match of_form(true).zip(of_form(false)) {
        None => Ok(()),
        Some((processed, raw)) => Err(ErrorKind::Mismatch.because(format!(
            "cannot average the times of {}, which is post-processed, with those of {}, which is not",
            processed.name(),
            raw.name()
        ))),
    }
}

/// Of the parts that hold a metric, those whose mean becomes its value.
fn contributors(
    name: &str,
    holders: &[usize],
    parts: &[Measurement],
    gives_times: &[bool],
) -> Vec<usize> {
    let metric = |part: usize| {
        let definitions = parts[part].definitions();
        definitions.find_metric(name).map(|id| &definitions[id])
    };
    let is_taken_from_profiles =
        |metric: &Metric| is_counter(metric) || matches!(name, "min_time" | "max_time");
    // The sets of a trace's counter say nothing about the same counter from a profile.
    if let Some(counter) = CounterSetPart::parse(name).and_then(|part| part.counter) {
        let holders = vec_of((0..parts.len()).filter(|&it| holds(&parts[it], counter)));
        if !(contributors(counter, &holders, parts, gives_times).iter()).any(|&it| gives_times[it])
        {
            return Vec::new();
        }
    }
    // A mean would hide a wrong count.
    let is_sound = |&part: &usize| !is_faulty(&parts[part], name);
    let sound = vec_of(holders.iter().copied().filter(is_sound));
    let holders = if sound.is_empty() {
        &holders[..holders.len().min(1)]
    } else {
        &sound
    };
    let (timed, mut others): (Vec<usize>, Vec<usize>) =
        holders.iter().partition(|&&part| gives_times[part]);
    others.retain(|&part| {
        // The metrics that post-processing derives from a profile's time would not fit the trace's.
        let is_raw = !parts[part].reducer().metrics.is_post_processed;
        metric(part).is_some_and(is_taken_from_profiles) || (timed.is_empty() && is_raw)
    });
    // The waits of a replay that failed in one repetition would not fit the mean of all.
    let in_every_repetition = timed.len() == gives_times.iter().filter(|&&gives| gives).count();
    match others.is_empty() {
        true if name.starts_with("ideal_wait") && !in_every_repetition => Vec::new(),
        true => timed,
        false => others,
    }
}

fn holds(part: &Measurement, metric: &str) -> bool {
    part.definitions().find_metric(metric).is_some()
}

fn is_faulty(part: &Measurement, counter: &str) -> bool {
    let id = part.definitions().find_metric(counter);
    id.is_some_and(|id| part.reducer().counters.is_faulty(id))
}

/// The wrong counters that another run stands in for.
fn unused_counters(parts: &[Measurement]) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for part in parts {
        for fault in &part.reducer().counters.screened.faults {
            let name = &part.definitions()[fault.counter].name;
            if (parts.iter()).any(|other| holds(other, name) && !is_faulty(other, name)) {
                warnings.push(WarningKind::Counters.caution(message!(
                "{}: {}; it is taken from the other runs", part.name(), fault.message;
                input = part.name(), counter = name.as_str()
                )));
            }
        }
    }
    warnings
}

fn compare_runtimes(sources: &[Source]) -> Vec<Warning> {
    let runtimes = averaged_runtimes(sources);
    let mut warnings = Vec::new();
    if let Some(spread) = Source::spread(sources).filter(|&spread| spread > RUNTIME_TOLERANCE) {
        warnings.push(WarningKind::RunsDiffer.caution(message!(
            "the runtimes of the {} averaged runs differ by {:.0}%, from {:.3} s to {:.3} s",
            runtimes.len(),
            spread * 100.0,
            runtimes[0],
            runtimes[runtimes.len() - 1];
            spread, shortest = runtimes[0], longest = runtimes[runtimes.len() - 1]
        )));
    }
    warnings.extend(compare_with_counter_runs(sources));
    warnings
}

/// Start-up and waiting can hide a difference in useful time, which the frequency depends on.
fn compare_with_counter_runs(sources: &[Source]) -> Option<Warning> {
    let means = |time: fn(&Source) -> Option<f64>| {
        [true, false].map(|traced| {
            let side = sources.iter().filter(|source| source.gives_times == traced);
            let used = side.filter(|source| traced || !source.counters.is_empty());
            mean(&vec_of(used.filter_map(time)))
        })
    };
    let difference = |[a, b]: [f64; 2]| (a - b).abs() / a.min(b);
    let (runtimes, useful) = (means(|run| run.runtime), means(|run| Some(run.useful_time)));
    (difference(runtimes).max(difference(useful)) > RUNTIME_TOLERANCE).then(|| {
        WarningKind::RunsDiffer.caution(message!(
            "the trace and the counter run differ by {:.0}% in runtime ({:.3} s and {:.3} s) and by {:.0}% \
             in useful time; the frequency divides one run's cycles by the other's useful time",
            difference(runtimes) * 100.0,
            runtimes[0],
            runtimes[1],
            difference(useful) * 100.0;
            runtime_difference = difference(runtimes), useful_difference = difference(useful)
        ))
    })
}
