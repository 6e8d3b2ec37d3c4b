//! A Paraver trace of many stretches gives the same in rounds as in one go.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cube_io::Progress;
use pop_trace::{Options, Trace, analyze};
use test_support::hash;

use crate::cells::{by_rank, cells, everything};
use crate::same_bytes::{pool, result};

const RANKS: u64 = 3;
const ITERATIONS: u64 = 1500;
const PERIOD: u64 = 1000;

const PCF: &str = "EVENT_TYPE\n0 60000019 User function\nVALUES\n1 even\n2 odd\n3 tiny\n\
                   EVENT_TYPE\n0 60000018 Executed OpenMP parallel function\nVALUES\n1 body\n";

/// How late a rank comes to the reduction of an iteration.
fn delay(rank: u64, iteration: u64) -> u64 {
    hash(rank, iteration, 0) % 100
}

/// Ranks of two threads fork from two functions in turn, pass a message around and reduce. In one
/// parallel region, the first worker calls a function so many times while its master is silent.
fn write(tiny_calls: u64) -> tempfile::TempDir {
    let mut lines = Vec::new();
    for (iteration, rank) in (0..ITERATIONS).flat_map(|it| (1..=RANKS).map(move |rank| (it, rank)))
    {
        let (start, late) = (iteration * PERIOD, delay(rank, iteration));
        let mut add = |kind: u8, thread: u8, time: u64, rest: String| {
            let time = start + time;
            lines.push((time, format!("{kind}:1:1:{rank}:{thread}:{time}:{rest}\n")));
        };
        let states = [
            (1, 0, 500, 1),
            (2, 120, 300, 1),
            (1, 500, 600, 16),
            (1, 600, 700 + late, 1),
            (1, 700 + late, PERIOD, 13),
        ];
        for (thread, from, to, state) in states {
            add(1, thread, from, format!("{}:{state}", start + to));
        }
        add(2, 1, 10, format!("60000019:{}", 1 + iteration % 2));
        let events = [
            (1, 100, "60000001:3"),
            (1, 110, "60000018:1"),
            (2, 120, "60000018:1"),
            (2, 300, "60000018:0"),
            (1, 350, "60000018:0"),
            (1, 400, "60000001:0:60000019:0"),
            (1, 500, "50000001:41"),
            (1, 600, "50000001:0"),
            (1, 700 + late, "50000002:10:50100001:8:50100002:8"),
            (1, PERIOD, "50000002:0"),
        ];
        for (thread, time, pairs) in events {
            add(2, thread, time, pairs.into());
        }
        let (sent, next) = (start + 500, rank % RANKS + 1);
        add(
            3,
            1,
            500,
            format!("{sent}:1:1:{next}:1:{sent}:{}:8:0", start + 600),
        );
        // Comments make the file long, and cost little.
        add(2, 1, 450, format!("1:1\n#{}", "-".repeat(800)));
        for time in (150..250).filter(|_| (iteration, rank) == (700, 1)) {
            let calls = ":60000019:3:60000019:0".repeat(tiny_calls as usize / 100);
            add(2, 2, time, format!("1:1{calls}"));
        }
    }
    lines.sort_by_key(|line| line.0);
    let end = ITERATIONS * PERIOD;
    let mut text = format!("#Paraver (01/01/2026 at 00:00):{end}_ns:1(1):1:3(2:1,2:1,2:1),0\n");
    text.extend(lines.into_iter().map(|line| line.1));
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("run.prv"), text).unwrap();
    std::fs::write(folder.path().join("run.pcf"), PCF).unwrap();
    folder
}

/// Returns how often the analysis began again.
fn check(tiny_calls: u64, options: &Options) -> u64 {
    let folder = write(tiny_calls);
    let path = folder.path().join("run.prv");
    let [latest, restarts] = [0; 2].map(|it| Arc::new(AtomicU64::new(it)));
    let (mut watched, counted) = (options.clone(), restarts.clone());
    watched.progress = Progress::new(move |stage, done, _| {
        let goes_back = stage == "reading events" && done < latest.swap(done, Ordering::Relaxed);
        counted.fetch_add(goes_back.into(), Ordering::Relaxed);
        true
    });
    let analysis = pool(1).install(|| analyze(&Trace::open(&path).unwrap(), &watched).unwrap());
    assert_eq!(analysis.diagnostics, []);

    let visits = cells(&analysis.profile, "visits");
    let of_worker = |caller: &str, function: &str| -> f64 {
        let is_it = |path: &str| path.contains(caller) && path.ends_with(function);
        let own = (visits.iter()).filter(|(key, _)| is_it(&key.0) && (key.1, key.2) == (0, 1));
        own.map(|(_, visits)| visits).sum()
    };
    assert_eq!(of_worker("/even/", "/body"), ITERATIONS as f64 / 2.0);
    assert_eq!(of_worker("/odd/", "/body"), ITERATIONS as f64 / 2.0);
    assert_eq!(of_worker("/even/", "/tiny"), tiny_calls as f64);
    let waits = by_rank(&analysis.profile, "mpi_wait_nxn", "MPI_Allreduce");
    for (rank, seconds) in (1..).zip(waits) {
        let last = |iteration| (1..=RANKS).map(|it| delay(it, iteration)).max().unwrap();
        let ticks: u64 = (0..ITERATIONS).map(|it| last(it) - delay(rank, it)).sum();
        assert_eq!((seconds * 1e9).round(), ticks as f64);
    }

    let mut spilling = options.clone();
    spilling.memory = Some(0);
    let in_one_go = pool(2).install(|| result(&path, &spilling)).unwrap();
    for threads in [1, 3] {
        assert!(pool(threads).install(|| result(&path, options)).unwrap() == in_one_go);
    }
    restarts.load(Ordering::Relaxed)
}

#[test]
fn teams_and_messages_stream() {
    assert_eq!(check(0, &everything()), 0);
}

#[test]
fn a_busy_worker_of_a_silent_master_loses_nothing() {
    check(250_000, &everything());
}
