//! Lays the samples of many instances over one.
//!
//! ```text
//! instances   |--x-------|   |-------x--|   |----------|   |----x-----|
//! folded      |--x-x--x--|      time and counts as shares of each instance's own
//! ```

use std::collections::BTreeMap;

use pop_trace::observe::{Sample, Stretches, ThreadStretches};

use super::fit::{Cloud, STEPS, find_corners};
use super::{FoldedCounter, Folding, SampledLine, Segment};
use crate::computation::phases::find_counter;
use crate::model::Counter;
use crate::warning::WarningKind;

const NO_SAMPLES: &str = "no sample fell into it; measure with SCOREP_ENABLE_UNWINDING=true and \
    SCOREP_SAMPLING_EVENTS=perf_cycles@10000000";
const NO_EXTRAE_SAMPLES: &str = "no sample fell into it; enable <sampling> in extrae.xml";
const NO_COUNTERS: &str = "no counter was read both at its samples and at its ends; measure with \
    SCOREP_METRIC_PAPI=PAPI_TOT_INS,PAPI_TOT_CYC";
const NO_EXTRAE_COUNTERS: &str = "no counter was read both at its samples and at its ends; put \
    PAPI_TOT_INS,PAPI_TOT_CYC into each counter set in extrae.xml";
const FEWEST_SAMPLES: usize = 10;
const SHOWN_POINTS: usize = 1000;
const SHOWN_LINES: usize = 5;

/// The lengths within three standard deviations of the median, judged by the median deviation.
fn usual_lengths(mut lengths: Vec<f64>) -> std::ops::RangeInclusive<f64> {
    let median = |values: &mut [f64]| {
        *values
            .select_nth_unstable_by(values.len() / 2, f64::total_cmp)
            .1
    };
    let middle = median(&mut lengths);
    lengths
        .iter_mut()
        .for_each(|length| *length = (*length - middle).abs());
    // Where all are nearly equal, a difference of 5 % is still no outlier.
    let margin = (3.0 * 1.4826 * median(&mut lengths)).max(0.05 * middle);
    middle - margin..=middle + margin
}

/// Fills in `result` from the stretches for which `is_meant(thread, stretch)` holds.
pub(super) fn fold(
    all: &Stretches,
    is_meant: impl Fn(usize, usize) -> bool,
    most_segments: usize,
    result: &mut Folding,
) {
    let meant =
        |position: usize| (0..all.threads[position].lengths.len()).map(move |at| (position, at));
    let meant = || {
        (0..all.threads.len())
            .flat_map(meant)
            .filter(|&(thread, at)| is_meant(thread, at))
    };
    let length = |(thread, at): (usize, usize)| all.threads[thread].lengths[at] as f64;
    let lengths: Vec<f64> = meant().map(length).collect();
    let count = lengths.len() as u64;
    if count == 0 {
        result.missing = Some(
            "the trace has no whole instance of it; a region that is only sampled \
                               has no known ends, so instrument it or fold a cluster"
                .into(),
        );
        return;
    }
    let usual = usual_lengths(lengths);
    let kept = || meant().filter(|&instance| usual.contains(&length(instance)));
    let seconds = |ticks: f64| ticks / all.ticks_per_second as f64;
    result.instances = kept().count() as u64;
    result.outliers = count - result.instances;
    let duration = seconds(kept().map(length).sum()) / result.instances as f64;
    result.mean_duration = Some(duration);

    let mut samples: Vec<(f64, &Sample, &ThreadStretches)> = Vec::new();
    for (position, thread) in all.threads.iter().enumerate() {
        for sample in thread
            .samples
            .iter()
            .filter(|sample| is_meant(position, sample.stretch))
        {
            let length = length((position, sample.stretch));
            if usual.contains(&length) && (sample.offset as f64) < length {
                samples.push((sample.offset as f64 / length, sample, thread));
            }
        }
    }
    samples.sort_by(|a, b| a.0.total_cmp(&b.0));
    result.samples = samples.len() as u64;

    let pair = [Counter::Instructions, Counter::Cycles].map(|it| find_counter(&all.counters, it));
    let has_both = |thread: &ThreadStretches, at| {
        (pair.iter()).all(|counter| counter.and_then(|it| thread.count(it, at)).is_some())
    };
    let is_paired = kept().any(|(thread, at)| has_both(&all.threads[thread], at));
    let mut fitted = Vec::new();
    for (counter, name) in all.counters.iter().enumerate() {
        // An IPC needs instructions and cycles of the same instances.
        let needs_both = is_paired && pair.contains(&Some(counter));
        let count = |thread: &ThreadStretches, at| {
            (thread.count(counter, at)).filter(|_| !needs_both || has_both(thread, at))
        };
        let point = |&(x, sample, thread): &(f64, &Sample, &ThreadStretches)| {
            let y = sample.counts[counter] / count(thread, sample.stretch)?;
            (0.0..=1.0).contains(&y).then_some((x, y))
        };
        let points: Vec<_> = samples.iter().filter_map(point).collect();
        if points.len() >= FEWEST_SAMPLES {
            let counted = |(thread, at): (usize, usize)| {
                Some((count(&all.threads[thread], at)?, length((thread, at))))
            };
            let (total, ticks) = kept()
                .filter_map(counted)
                .fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
            let cloud = Cloud::new(points.iter().copied());
            let folded = FoldedCounter {
                name: name.clone(),
                samples: points.len() as u64,
                per_second: total / seconds(ticks),
                curve: Vec::new(),
                residual: 0.0,
                points: points
                    .iter()
                    .copied()
                    .step_by(points.len().div_ceil(SHOWN_POINTS))
                    .collect(),
            };
            fitted.push((folded, cloud));
        }
    }
    if fitted.is_empty() {
        result.missing = Some(match samples.len() {
            0 if all.from_paraver => NO_EXTRAE_SAMPLES.into(),
            0 => NO_SAMPLES.into(),
            few @ ..FEWEST_SAMPLES => {
                let few = crate::words::counted(few as f64, "sample");
                format!("only {few} fell into it; run longer or sample more often")
            }
            _ if all.from_paraver => NO_EXTRAE_COUNTERS.into(),
            _ => NO_COUNTERS.into(),
        });
        return;
    }
    let corners = find_corners(
        &fitted.iter().map(|it| &it.1).collect::<Vec<_>>(),
        most_segments,
    );
    let places: Vec<f64> = corners
        .iter()
        .map(|&corner| corner as f64 / STEPS as f64)
        .collect();
    for (mut counter, cloud) in fitted {
        let (heights, error) = cloud.fit(&corners);
        counter.curve = places.iter().copied().zip(heights).collect();
        counter.residual = (error / counter.samples as f64).sqrt();
        result.counters.push(counter);
    }
    for (at, ends) in places.windows(2).enumerate() {
        let [first, end] =
            [ends[0], ends[1]].map(|x| samples.partition_point(|sample| sample.0 < x));
        let lines = samples[first..end]
            .iter()
            .filter_map(|sample| sample.1.line);
        let mut segment = segment(&result.counters, at, ends, duration);
        (segment.samples, segment.lines) = ((end - first) as u64, sampled_lines(all, lines));
        segment.ipc = segment.ipc.filter(|_| is_paired);
        result.segments.push(segment);
    }
    let xs: Vec<f64> = [0.0]
        .into_iter()
        .chain(samples.iter().map(|it| it.0))
        .chain([1.0])
        .collect();
    if let Some(gap) = xs.windows(2).find(|two| two[1] - two[0] > 0.1) {
        result.warnings.push(WarningKind::Trace.caution(format!(
            "no sample lies between {:.0}% and {:.0}% of it, so the rates there are a mean; run \
             longer, or let the sampling period vary",
            gap[0] * 100.0,
            gap[1] * 100.0
        )));
    }
}

fn segment(counters: &[FoldedCounter], at: usize, ends: &[f64], duration: f64) -> Segment {
    let width = ends[1] - ends[0];
    let rate = |counter: &FoldedCounter| {
        counter.per_second * (counter.curve[at + 1].1 - counter.curve[at].1) / width
    };
    let names: Vec<String> = counters
        .iter()
        .map(|counter| counter.name.clone())
        .collect();
    let [instructions, cycles] = [Counter::Instructions, Counter::Cycles]
        .map(|it| find_counter(&names, it).map(|at| rate(&counters[at])));
    Segment {
        from: ends[0],
        to: ends[1],
        time: width * duration,
        samples: 0,
        mips: instructions.map(|rate| rate / 1e6),
        ipc: instructions
            .zip(cycles.filter(|&rate| rate > 0.0))
            .map(|(done, cycles)| done / cycles),
        rates: names.into_iter().zip(counters.iter().map(rate)).collect(),
        lines: Vec::new(),
    }
}

fn sampled_lines(all: &Stretches, lines: impl Iterator<Item = u32>) -> Vec<SampledLine> {
    let mut counts: BTreeMap<_, u64> = BTreeMap::new();
    for line in lines.map(|line| &all.lines[line as usize]) {
        *counts
            .entry((&line.function, &line.file, line.line))
            .or_default() += 1;
    }
    let whole: u64 = counts.values().sum();
    let line = |((function, file, line), count): ((&String, &String, _), u64)| SampledLine {
        function: function.clone(),
        file: (!file.is_empty()).then(|| file.clone()),
        line,
        share: count as f64 / whole as f64,
    };
    let mut lines: Vec<_> = counts.into_iter().map(line).collect();
    lines.sort_by(|a, b| b.share.total_cmp(&a.share));
    lines.truncate(SHOWN_LINES);
    lines
}
