//! Lays the samples of many instances over one.
//!
//! ```text
//! instances   |--x-------|   |-------x--|   |----------|   |----x-----|
//! folded      |--x-x--x--|      time and counts as shares of each instance's own
//! ```

use compile_once::{SortedMap, descending, tree_of, vec_of};
use cube_io::message;
use pop_trace::observe::{Stretch, Stretches};

use super::fit::{Cloud, STEPS, find_corners};
use super::{FoldedCounter, Folding, SampledLine, Segment};
use crate::computation::phases::find_counter;
use crate::error::Result;
use crate::measurement::Loader;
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
        let half = values.len() / 2;
        *values.select_nth_unstable_by(half, f64::total_cmp).1
    };
    let middle = median(&mut lengths);
    lengths.iter_mut().for_each(|it| *it = (*it - middle).abs());
    // Where all are nearly equal, a difference of 5 % is still no outlier.
    let margin = (3.0 * 1.4826 * median(&mut lengths)).max(0.05 * middle);
    middle - margin..=middle + margin
}

/// A sample, as shares of its instance.
struct Folded {
    x: f64,
    line: Option<u32>,
    /// By counter, or NaN.
    ys: Box<[f64]>,
    has_pair: bool,
}

/// What the usual instances add up to.
#[derive(Default)]
struct Kept {
    instances: u64,
    ticks: f64,
    /// By counter: the count and the ticks of the instances that have it, and of those among them
    /// that have both instructions and cycles.
    counted: Vec<[(f64, f64); 2]>,
    is_paired: bool,
    samples: Vec<Folded>,
}

/// Adds up the instances that pass `is_kept`, and folds their samples.
fn keep(
    all: &Stretches,
    is_kept: &dyn Fn(usize, usize, &Stretch) -> bool,
    pair: [Option<usize>; 2],
) -> Kept {
    let (mut kept, mut counts) = (Kept::default(), Vec::new());
    kept.counted.resize(all.counters.len(), Default::default());
    for (position, thread) in all.threads.iter().enumerate() {
        let mut columns = vec_of((0..all.counters.len()).map(|it| thread.counts(Some(it))));
        let mut samples = thread.samples().peekable();
        for (at, instance) in thread.iter().enumerate() {
            counts.clear();
            counts.extend(columns.iter_mut().map(|it| it.next().flatten()));
            if !is_kept(position, at, &instance) {
                continue;
            }
            let length = instance.length as f64;
            let has_pair = pair
                .iter()
                .all(|it| it.is_some_and(|it| counts[it].is_some()));
            (kept.instances, kept.ticks) = (kept.instances + 1, kept.ticks + length);
            kept.is_paired |= has_pair;
            for (sums, count) in kept.counted.iter_mut().zip(&counts) {
                let Some(count) = count else { continue };
                for sum in &mut sums[..=usize::from(has_pair)] {
                    *sum = (sum.0 + count, sum.1 + length);
                }
            }
            let share = |(part, whole): (&Option<f64>, &Option<f64>)| {
                part.zip(*whole).map_or(f64::NAN, |it| it.0 / it.1)
            };
            while let Some(sample) = samples.next_if(|it| it.stretch <= at) {
                if sample.stretch == at && sample.offset < instance.length {
                    kept.samples.push(Folded {
                        x: sample.offset as f64 / length,
                        line: sample.line,
                        ys: sample.counts.iter().zip(&counts).map(share).collect(),
                        has_pair,
                    });
                }
            }
        }
    }
    kept.samples.sort_by(|a, b| a.x.total_cmp(&b.x));
    kept
}

/// Fills in `result` from the stretches that are meant, by their thread and their position there.
pub(super) fn fold(
    all: &Stretches,
    is_meant: &dyn Fn(usize, usize, &Stretch) -> bool,
    most_segments: usize,
    loader: &Loader,
    result: &mut Folding,
) -> Result<()> {
    let threads = || all.threads.iter();
    let meant = threads().enumerate().flat_map(|(position, thread)| {
        let (own, is_meant) = (thread.iter().enumerate(), &is_meant);
        own.filter(move |(at, it)| is_meant(position, *at, it))
    });
    let stretches: u64 = threads().map(|it| it.count() as u64).sum();
    let samples: u64 = threads().map(|it| it.samples().count() as u64).sum();
    let bytes = (8 * stretches).max((96 + 8 * all.counters.len() as u64) * samples);
    loader.afford(
        bytes,
        format_args!("folding {samples} samples of {stretches} instances"),
    )?;
    let lengths = vec_of(meant.map(|(_, it)| it.length as f64));
    let count = lengths.len() as u64;
    if count == 0 {
        result.missing = Some(
            "the trace has no whole instance of it; a region that is only sampled \
                               has no known ends, so instrument it or fold a cluster"
                .into(),
        );
        return Ok(());
    }
    let usual = usual_lengths(lengths);
    let is_kept =
        |thread, at, it: &Stretch| is_meant(thread, at, it) && usual.contains(&(it.length as f64));
    let pair = [Counter::Instructions, Counter::Cycles].map(|it| find_counter(&all.counters, it));
    let kept = keep(all, &is_kept, pair);
    all.check()?;
    let (samples, is_paired) = (kept.samples, kept.is_paired);
    let seconds = |ticks: f64| ticks / all.ticks_per_second as f64;
    (result.instances, result.outliers) = (kept.instances, count - kept.instances);
    let duration = seconds(kept.ticks) / kept.instances as f64;
    (result.mean_duration, result.samples) = (Some(duration), samples.len() as u64);

    let mut fitted = Vec::new();
    for (counter, name) in all.counters.iter().enumerate() {
        // An IPC needs instructions and cycles of the same instances.
        let needs_both = is_paired && pair.contains(&Some(counter));
        let usable = samples.iter().filter(|it| it.has_pair || !needs_both);
        let points = usable.map(|it| (it.x, it.ys[counter]));
        let points = vec_of(points.filter(|it| (0.0..=1.0).contains(&it.1)));
        if points.len() >= FEWEST_SAMPLES {
            let (total, ticks) = kept.counted[counter][usize::from(needs_both)];
            let cloud = Cloud::new(points.iter().copied());
            let stride = points.len().div_ceil(SHOWN_POINTS);
            let folded = FoldedCounter {
                name: name.clone(),
                samples: points.len() as u64,
                per_second: total / seconds(ticks),
                curve: Vec::new(),
                residual: 0.0,
                points: points.iter().copied().step_by(stride).collect(),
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
        return Ok(());
    }
    let clouds = vec_of(fitted.iter().map(|it| &it.1));
    let corners = find_corners(&clouds, most_segments);
    let places = vec_of(corners.iter().map(|&corner| corner as f64 / STEPS as f64));
    for (mut counter, cloud) in fitted {
        let (heights, error) = cloud.fit(&corners);
        counter.curve = vec_of(places.iter().copied().zip(heights));
        counter.residual = (error / counter.samples as f64).sqrt();
        result.counters.push(counter);
    }
    for (at, ends) in places.windows(2).enumerate() {
        let [first, end] =
            [ends[0], ends[1]].map(|x| samples.partition_point(|sample| sample.x < x));
        let lines = samples[first..end].iter().filter_map(|sample| sample.line);
        let mut segment = segment(&result.counters, at, ends, duration);
        (segment.samples, segment.lines) = ((end - first) as u64, sampled_lines(all, lines));
        segment.ipc = segment.ipc.filter(|_| is_paired);
        result.segments.push(segment);
    }
    let mut xs = vec![0.0];
    xs.extend(samples.iter().map(|it| it.x).chain([1.0]));
    if let Some(gap) = xs.windows(2).find(|two| two[1] - two[0] > 0.1) {
        result.warnings.push(WarningKind::Trace.caution(message!(
            "no sample lies between {:.0}% and {:.0}% of it, so the rates there are a mean; run \
             longer, or let the sampling period vary",
            gap[0] * 100.0,
            gap[1] * 100.0;
            from = gap[0], to = gap[1]
        )));
    }
    Ok(())
}

fn segment(counters: &[FoldedCounter], at: usize, ends: &[f64], duration: f64) -> Segment {
    let width = ends[1] - ends[0];
    let rate = |counter: &FoldedCounter| {
        counter.per_second * (counter.curve[at + 1].1 - counter.curve[at].1) / width
    };
    let names = vec_of(counters.iter().map(|counter| counter.name.clone()));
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
        rates: tree_of(names.into_iter().zip(counters.iter().map(rate))),
        lines: Vec::new(),
    }
}

fn sampled_lines(all: &Stretches, lines: impl Iterator<Item = u32>) -> Vec<SampledLine> {
    let mut counts: SortedMap<_, u64> = SortedMap::new();
    for line in lines.map(|line| &all.lines[line as usize]) {
        let key = (&line.function, &line.file, line.line);
        *counts.entry(key).or_default() += 1;
    }
    let whole: u64 = counts.values().sum();
    let line = |((function, file, line), count): ((&String, &String, _), u64)| SampledLine {
        function: function.clone(),
        file: (!file.is_empty()).then(|| file.clone()),
        line,
        share: count as f64 / whole as f64,
    };
    let mut lines = descending(counts.into_iter().map(line), |it| it.share);
    lines.truncate(SHOWN_LINES);
    lines
}
