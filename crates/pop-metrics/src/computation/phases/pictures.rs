//! As much of the bursts as a figure can show.

use compile_once::{Order, vec_of};

use super::Features;
use super::labels::{Label, SHORT, is_sampled};
use super::space::Space;

const DOTS: u64 = 4000;
const ROWS: usize = 64;
const COLUMNS: usize = 600;

/// One burst in a scatter plot.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dot {
    /// Its IPC, or without counters the second at which it begins.
    pub x: f64,
    /// Its instructions, or without counters its seconds.
    pub y: f64,
    /// Its cluster's id, or `None` for noise.
    pub cluster: Option<usize>,
}

/// One thread's timeline.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Lane {
    /// The rank of its process.
    pub rank: u32,
    /// Its number in the process.
    pub thread: u32,
    /// The run in equal slices, each with the id of the cluster that has most of it. That is 0 for
    /// bursts outside any cluster, and `None` for time outside bursts.
    pub slices: Vec<Option<usize>>,
}

pub(super) fn id_of(label: Label) -> Option<usize> {
    (label < SHORT).then(|| usize::from(label) + 1)
}

/// A sample of each cluster, so that one of few bursts is not lost.
pub(super) fn dots(space: &Space, labels: &[Vec<Label>], clusters: usize) -> Vec<Dot> {
    let slot = |label: Label| usize::from(label).min(clusters);
    let mut sizes = vec![0; clusters + 1];
    (labels.iter().flatten().filter(|&&label| label != SHORT))
        .for_each(|&label| sizes[slot(label)] += 1);
    let wanted = (DOTS / sizes.len() as u64).max(1);
    let (mut dots, mut position) = (Vec::new(), 0);
    for (thread, own) in space.bursts.threads.iter().zip(labels) {
        for (burst, &label) in space.of(thread).zip(own).filter(|it| *it.1 != SHORT) {
            position += 1;
            if !is_sampled(position, wanted, sizes[slot(label)]) {
                continue;
            }
            let begin = burst.begin.saturating_sub(space.bursts.span.0);
            let seconds = |ticks: u64| space.seconds(ticks as f64);
            let at = match space.features {
                Features::Counters => burst.counts().map(|(done, cycles)| (done / cycles, done)),
                Features::Duration => Some((seconds(begin), seconds(burst.length))),
            };
            dots.extend(at.map(|(x, y)| Dot {
                x,
                y,
                cluster: id_of(label),
            }));
        }
    }
    dots
}

/// All threads if they are few, else evenly spaced masters.
pub(super) fn lanes(space: &Space, labels: &[Vec<Label>]) -> Vec<Lane> {
    let (threads, (first, last)) = (&space.bursts.threads, space.bursts.span);
    let all = threads.iter().zip(labels);
    let shown = all.filter(|(it, _)| threads.len() <= ROWS || it.thread == 0);
    let stride = shown.clone().count().div_ceil(ROWS).max(1);
    let slice_of = |time: u64| {
        time.saturating_sub(first) as f64 / (last - first).max(1) as f64 * COLUMNS as f64
    };
    let lane = |(thread, own): (&pop_trace::observe::ThreadStretches, &Vec<Label>)| {
        let mut slices = vec![None; COLUMNS];
        // The slice that is being filled, and each cluster's share of it.
        let (mut open, mut shares) = (0, Vec::<(usize, f64)>::new());
        let mut close = |open: usize, shares: &mut Vec<(usize, f64)>| {
            shares.order_by_key(|it| it.0);
            let is_busy = shares.iter().map(|it| it.1).sum::<f64>() >= 0.5;
            let largest = shares.drain(..).max_by(|a, b| a.1.total_cmp(&b.1));
            slices[open] = largest.filter(|_| is_busy).map(|it| it.0);
        };
        for (burst, &label) in thread.iter().zip(own) {
            let (from, to) = (slice_of(burst.begin), slice_of(burst.begin + burst.length));
            let id = id_of(label).unwrap_or(0);
            for slice in (from as usize..COLUMNS).take_while(|&it| (it as f64) < to) {
                if slice != open {
                    close(std::mem::replace(&mut open, slice), &mut shares);
                }
                let share = to.min(slice as f64 + 1.0) - from.max(slice as f64);
                match shares.iter_mut().find(|it| it.0 == id) {
                    Some((_, sum)) => *sum += share,
                    None => shares.push((id, share)),
                }
            }
        }
        close(open, &mut shares);
        Lane {
            rank: thread.rank,
            thread: thread.thread,
            slices,
        }
    };
    vec_of(shown.step_by(stride).map(lane))
}
