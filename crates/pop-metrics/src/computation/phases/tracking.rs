//! Follows the clusters of a series from run to run.
//!
//! Clusters of neighbouring runs are paired by the calls around them, then by their share of the
//! work, their IPC and their number of bursts. One that stays alone joins a cluster at the same
//! calls, since phases split and merge as ranks are added.

use compile_once::{SortedMap, descending, vec_of};
use serde::Serialize;

use super::sets::Sets;
use super::{Cluster, RunPhases};

/// A phase loses IPC if its last run has less than this share of the first run's.
const IPC_KEPT: f64 = 0.95;
/// Clusters with less of the useful time are not followed.
const LEAST_SHARE: f64 = 0.001;

/// A cluster, followed through a series.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Track {
    /// Its number. Phase 1 has the most time.
    pub id: usize,
    /// What it is in each run, in the order of the series; `None` where it was not found.
    pub runs: Vec<Option<TrackPoint>>,
    /// Whether its IPC falls by over 5 % from the first run that has it to the last.
    pub loses_ipc: bool,
    /// The seconds that each thread of that last run spends in it beyond ideal scaling.
    pub lost_time: Option<f64>,
}

/// A phase in one run. Scalings are relative to the first run that has it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TrackPoint {
    /// The ids of its clusters in that run.
    pub clusters: Vec<usize>,
    /// Its bursts on all threads. Where they do not keep pace with the threads, the phase has
    /// gained or lost a part, and its scalings say little.
    pub bursts: u64,
    /// Its seconds on all threads.
    pub time: f64,
    /// Its share of the useful time.
    pub share: f64,
    /// Its instructions on all threads.
    pub instructions: Option<u64>,
    /// Its instructions per cycle.
    pub ipc: Option<f64>,
    /// Falls as the same work takes more time. It is unknown unless the runs' work is known.
    pub computation_scaling: Option<f64>,
    /// Falls as the same work takes more instructions.
    pub instruction_scaling: Option<f64>,
    /// Falls with the IPC.
    pub ipc_scaling: Option<f64>,
}

/// `work_of_runs` is each run's in any unit, if it is known.
pub(super) fn follow(runs: &[RunPhases], work_of_runs: &[Option<f64>]) -> Vec<Track> {
    let mut all: Vec<(usize, &Cluster)> = Vec::new();
    for (position, run) in runs.iter().enumerate() {
        let followed = run
            .clusters
            .iter()
            .filter(|it| it.part.share >= LEAST_SHARE);
        all.extend(followed.map(|cluster| (position, cluster)));
    }
    let calls = vec_of(all.iter().map(|(_, cluster)| calls_around(cluster)));
    let in_run = |run: usize| vec_of((0..all.len()).filter(|&at| all[at].0 == run));
    let mut sets = Sets::new(all.len());
    for run in 1..runs.len() {
        let (earlier, later) = (in_run(run - 1), in_run(run));
        let mut pairs = Vec::new();
        let all_pairs = earlier
            .iter()
            .flat_map(|a| later.iter().map(move |b| (a, b)));
        for (&a, &b) in all_pairs {
            let shared = calls[a]
                .iter()
                .filter_map(|(call, share)| Some(share.min(*calls[b].get(call)?)));
            let overlap: f64 = shared.sum();
            if overlap >= 0.25 {
                let apart = distance((all[a].1, &runs[run - 1]), (all[b].1, &runs[run]));
                pairs.push((4.0 * (1.0 - overlap) + apart, overlap, a, b));
            }
        }
        let pairs = descending(pairs, |pair| -pair.0);
        let mut is_paired = vec![false; all.len()];
        for &(cost, _, a, b) in &pairs {
            if !is_paired[a] && !is_paired[b] && cost < 4.0 {
                (is_paired[a], is_paired[b]) = (true, true);
                sets.join(a, b);
            }
        }
        for &(_, overlap, a, b) in &pairs {
            let size = |at: usize| {
                work(all[at].1, &runs[all[at].0]) / frequency(all[at].1, &runs[all[at].0])
            };
            let is_same_size = (size(a) / size(b)).ln().abs() < 0.4;
            if !(is_paired[a] && is_paired[b]) && overlap >= 0.4 && is_same_size {
                (is_paired[a], is_paired[b]) = (true, true);
                sets.join(a, b);
            }
        }
    }
    let mut members: SortedMap<usize, Vec<Vec<&Cluster>>> = SortedMap::new();
    for (at, &(run, cluster)) in all.iter().enumerate() {
        let own = members.entry(sets.find(at));
        own.or_insert_with(|| vec![Vec::new(); runs.len()])[run].push(cluster);
    }
    let tracks = members.values().map(|it| track(it, runs, work_of_runs));
    let weight = |track: &Track| track.runs.iter().flatten().map(|it| it.share).sum::<f64>();
    let mut tracks = descending(tracks, weight);
    (1..).zip(&mut tracks).for_each(|(id, track)| track.id = id);
    tracks
}

/// The cluster's time by the calls before it, around it and after it. The shares add up to 1.
fn calls_around(cluster: &Cluster) -> SortedMap<(u8, &str), f64> {
    let mut calls = SortedMap::new();
    for place in &cluster.places {
        let named = [(0, &place.after), (1, &place.before), (2, &place.within)];
        let named = &named[..if place.within.is_empty() { 2 } else { 3 }];
        for &(side, call) in named {
            *calls.entry((side, call.as_str())).or_default() += place.share / named.len() as f64;
        }
    }
    calls
}

/// Its share of the run's instructions, or else of its time: what strong and weak scaling keep.
fn work(cluster: &Cluster, run: &RunPhases) -> f64 {
    match cluster.part.instructions.zip(run.useful.instructions) {
        Some((own @ 1.., all)) => own as f64 / all as f64,
        _ => cluster.part.share,
    }
}

fn frequency(cluster: &Cluster, run: &RunPhases) -> f64 {
    cluster.part.bursts as f64 / run.threads as f64
}

fn distance(a: (&Cluster, &RunPhases), b: (&Cluster, &RunPhases)) -> f64 {
    let apart = |a: f64, b: f64| (a / b).ln().abs();
    let ipcs = a.0.part.ipc.zip(b.0.part.ipc);
    let ipc = ipcs.map_or(0.0, |(a, b)| apart(a, b));
    apart(work(a.0, a.1), work(b.0, b.1))
        + 0.5 * apart(frequency(a.0, a.1), frequency(b.0, b.1))
        + 0.5 * ipc
}

fn track(members: &[Vec<&Cluster>], runs: &[RunPhases], work_of_runs: &[Option<f64>]) -> Track {
    let mut track = Track {
        id: 0,
        runs: Vec::new(),
        loses_ipc: false,
        lost_time: None,
    };
    let mut reference = None;
    for ((clusters, run), &work) in members.iter().zip(runs).zip(work_of_runs) {
        let parts = clusters.iter().map(|it| it.part.clone());
        let Some(sum) = parts.reduce(|a, b| a.plus(&b)) else {
            track.runs.push(None);
            continue;
        };
        let (time, instructions, ipc) = (sum.time, sum.instructions, sum.ipc);
        let counted = instructions.filter(|&it| it > 0).map(|it| it as f64);
        let first = *reference.get_or_insert((work, time, counted, ipc));
        let work = work.zip(first.0).map(|(own, first)| own / first);
        let ipc_scaling = ipc.zip(first.3).map(|(own, first)| own / first);
        track.loses_ipc = ipc_scaling.is_some_and(|scaling| scaling < IPC_KEPT);
        track.lost_time = work.map(|work| (time - work * first.1) / run.threads as f64);
        track.runs.push(Some(TrackPoint {
            clusters: vec_of(clusters.iter().map(|cluster| cluster.id)),
            bursts: sum.bursts,
            time,
            share: sum.share,
            instructions,
            ipc,
            computation_scaling: work.map(|work| work * first.1 / time),
            instruction_scaling: (counted.zip(first.2).zip(work))
                .map(|((own, first), work)| work * first / own),
            ipc_scaling,
        }));
    }
    track
}
