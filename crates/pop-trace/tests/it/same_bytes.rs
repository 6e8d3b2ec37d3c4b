//! The result does not depend on threads, ranks or memory.

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use cube_io::{Progress, WriteOptions};
use otf2_lite::TraceBuilder;
use pop_trace::DiagnosticKind::{self, ClockViolations, ClocksCorrected};
use pop_trace::{Cluster, Diagnostic, Options, Ranks, Result, Trace, analyze, serve};
use test_support::{Ring, real_traces};

use crate::cells::{cells, everything};
use crate::programs::{faulty_program, program};
use crate::synchronising::synchronising_program;

/// A rank that is a thread of this process.
struct Thread {
    rank: usize,
    to: Vec<Sender<Vec<u8>>>,
    from: Mutex<Vec<Receiver<Vec<u8>>>>,
}

impl Cluster for Thread {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.to.len()
    }

    fn all_to_all(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        (self.to.iter().zip(outgoing)).for_each(|(to, bytes)| to.send(bytes).unwrap());
        self.from
            .lock()
            .unwrap()
            .iter()
            .map(|from| from.recv().unwrap())
            .collect()
    }
}

pub fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap()
}

pub fn result(anchor: &Path, options: &Options) -> Result<(Vec<u8>, Vec<Diagnostic>)> {
    let analysis = analyze(&Trace::open(anchor)?, options)?;
    let bytes = analysis.profile.to_bytes(&WriteOptions::default()).unwrap();
    Ok((bytes, analysis.diagnostics))
}

pub fn result_on_ranks(
    size: usize,
    anchor: &Path,
    mut options: Options,
) -> Result<(Vec<u8>, Vec<Diagnostic>)> {
    let mut to = vec![Vec::new(); size];
    let mut inbox = || {
        let (senders, receivers): (Vec<_>, _) = (0..size).map(|_| channel()).unzip();
        to.iter_mut()
            .zip(senders)
            .for_each(|(to, sender)| to.push(sender));
        Mutex::new(receivers)
    };
    let inboxes: Vec<_> = (0..size).map(|_| inbox()).collect();
    let mut ranks = (inboxes.into_iter().zip(to).enumerate()).map(|(rank, (from, to))| Thread {
        rank,
        to,
        from,
    });
    std::thread::scope(|scope| {
        options.ranks = ranks.next().map(Ranks::lead);
        for rank in ranks {
            scope.spawn(move || pool(1).install(|| serve(&rank)));
        }
        result(anchor, &std::mem::take(&mut options))
    })
}

fn assert_always_the_same(anchor: &Path, options: &Options) {
    let mut spilling = options.clone();
    spilling.memory = Some(0);
    let expected = pool(1).install(|| result(anchor, options)).unwrap();
    let others = [
        ("3 threads", pool(3).install(|| result(anchor, options))),
        ("no memory", result(anchor, &spilling)),
        ("2 ranks", result_on_ranks(2, anchor, options.clone())),
        (
            "3 ranks without memory",
            result_on_ranks(3, anchor, spilling),
        ),
    ];
    for (name, found) in others {
        assert!(found.unwrap() == expected, "{}: {name}", anchor.display());
    }
}

#[test]
fn short_programs_give_the_same_bytes() {
    for seed in 0..6 {
        let folder = tempfile::tempdir().unwrap();
        let anchor = folder.path().join("traces.otf2");
        program(seed, 300, 3).write(&anchor).unwrap();
        assert_always_the_same(&anchor, &everything());
    }
}

#[test]
fn every_way_to_synchronise_gives_the_same_bytes() {
    for seed in 0..6 {
        let folder = tempfile::tempdir().unwrap();
        let anchor = folder.path().join("traces.otf2");
        // The longer ones take several rounds.
        let steps = if [2, 4].contains(&seed) { 30_000 } else { 300 };
        synchronising_program(seed, steps).write(&anchor).unwrap();
        assert_always_the_same(&anchor, &everything());
    }
}

/// Long enough for several rounds, and for many pages in each log.
#[test]
fn a_long_program_gives_the_same_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let anchor = folder.path().join("traces.otf2");
    program(3, 60_000, 2).write(&anchor).unwrap();
    let mut options = everything();
    assert_always_the_same(&anchor, &options);
    options.root_causes = false;
    let in_rounds = result(&anchor, &options).unwrap();
    options.memory = Some(0);
    assert!(result(&anchor, &options).unwrap() == in_rounds);
}

/// Without threads, root causes are settled from divide to divide, unless there is no memory for
/// rounds. The budget also sets the length of a round, and so which divides are used.
#[test]
fn root_causes_do_not_depend_on_where_a_trace_is_divided() {
    for seed in 0..4 {
        let folder = tempfile::tempdir().unwrap();
        let anchor = folder.path().join("traces.otf2");
        let one_in = [u32::MAX, 200, 20, 4][seed as usize % 4];
        faulty_program(seed, 30_000, one_in).write(&anchor).unwrap();
        let within = |memory| {
            let mut options = everything();
            options.memory = Some(memory);
            options
        };
        let whole = result(&anchor, &within(0)).unwrap();
        assert!(
            result(&anchor, &within(7 << 20)).unwrap() == whole,
            "{seed}"
        );
        let on_ranks = result_on_ranks(2, &anchor, within(5 << 20));
        assert!(on_ranks.unwrap() == whole, "{seed} on two ranks");
    }
}

#[test]
fn a_device_that_processes_share_gives_the_same_bytes() {
    let mut trace = TraceBuilder::new(4);
    for rank in 0..4 {
        trace.rank(rank).visit(0, 100, "main");
        let (stream, from) = (trace.stream(rank, 0), u64::from(rank) * 10);
        trace.thread(rank, stream).visit(from, from + 35, "kernel");
        trace.place_device((rank, 0), &(rank % 2).to_string(), &[]);
    }
    let folder = tempfile::tempdir().unwrap();
    let anchor = folder.path().join("traces.otf2");
    trace.write(&anchor).unwrap();
    assert_always_the_same(&anchor, &everything());
}

#[test]
fn skewed_clocks_are_corrected_on_any_number_of_ranks() {
    let folder = tempfile::tempdir().unwrap();
    let anchor = folder.path().join("traces.otf2");
    let mut trace = TraceBuilder::new(2);
    trace.rank(0).send(5010, 5011, 1, 0, 8).barrier(5020, 5030);
    trace.rank(1).recv(8, 12, 0, 0, 8).barrier(25, 30);
    trace.write(&anchor).unwrap();
    assert_always_the_same(&anchor, &Options::default());
    let (_, diagnostics) = result_on_ranks(2, &anchor, Options::default()).unwrap();
    let kinds: Vec<_> = diagnostics.iter().map(|it| it.kind).collect();
    assert_eq!(kinds, [ClocksCorrected]);
}

/// The small copies are long enough for several rounds.
#[test]
fn the_shapes_of_real_traces_give_the_same_bytes() {
    let mut options = everything();
    options.time_correct = true;
    for ring in Ring::REAL.map(|ring| ring.longer(0.01)) {
        let folder = tempfile::tempdir().unwrap();
        let anchor = folder.path().join(format!("{}.otf2", ring.name));
        let totals = ring.write(&anchor).unwrap();
        assert_always_the_same(&anchor, &options);

        let analysis = analyze(&Trace::open(&anchor).unwrap(), &options).unwrap();
        let kinds = Vec::from_iter(analysis.diagnostics.iter().map(|it| it.kind));
        if ring.is_skewed() {
            assert_eq!(kinds, [ClocksCorrected]);
            continue;
        }
        assert_eq!(kinds, [], "{}", ring.name);
        let waits = [
            ("mpi_latesender", totals.late_sender),
            ("mpi_wait_nxn", totals.wait_nxn),
        ];
        for (metric, expected) in waits {
            let found = cells(&analysis.profile, metric).values().sum::<f64>() * 1e9;
            assert!(
                (found.round() as u64).abs_diff(expected) <= ring.rounding(&totals),
                "{}, {metric}: {found} for {expected}",
                ring.name
            );
        }
    }
}

fn count(diagnostics: &[Diagnostic], kind: DiagnosticKind) -> Option<u64> {
    (diagnostics.iter().find(|it| it.kind == kind)).map(|it| it.count)
}

/// Returns whether all violations were mended.
fn assert_corrected_alike(trace: TraceBuilder) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let anchor = folder.path().join("traces.otf2");
    trace.write(&anchor).unwrap();
    let mut options = everything();
    let found = count(&result(&anchor, &options).unwrap().1, ClockViolations);
    options.time_correct = true;
    assert_always_the_same(&anchor, &options);
    let (_, diagnostics) = result(&anchor, &options).unwrap();
    assert!(found.is_some());
    let mended = count(&diagnostics, ClocksCorrected);
    assert!(
        mended.is_none() || mended == found,
        "{mended:?} of {found:?}"
    );
    mended.is_some() && count(&diagnostics, ClockViolations).is_none()
}

#[test]
fn random_programs_are_corrected_alike() {
    for seed in 0..6 {
        let mut drifting = program(seed, 1000 * (1 + seed as u32), 1);
        let mut clock = drifting.rank(1);
        clock.clock_offset(0, 300);
        clock.clock_offset(10_000, 300 + 100 * (seed as i64 % 3));
        assert!(assert_corrected_alike(drifting), "{seed}");
        // These have messages in a circle, and some without a partner.
        assert_corrected_alike(faulty_program(seed, 2000, 50));
    }
}

/// The first receive takes the first message, and so decides which the others take.
#[test]
fn a_receive_that_stays_open_is_foreseen() {
    let mut trace = TraceBuilder::new(2);
    trace.rank(0).send(0, 1, 1, 0, 8);
    trace
        .rank(1)
        .irecv(0, 1, 0, 0, 8, 1)
        .irecv(1, 2, 0, 0, 8, 2);
    let end = 600_000;
    for now in (100..end).step_by(100) {
        let late = now + now / 1000;
        trace
            .rank(0)
            .send(late, late, 1, 0, 8)
            .barrier(late + 20, late + 30);
        trace
            .rank(1)
            .recv(now, now + 10, 0, 0, 8)
            .barrier(now + 20, now + 30);
    }
    // The second never completes.
    trace.rank(1).wait(end, end + 1, &[1]);
    assert!(assert_corrected_alike(trace));
}

#[test]
fn points_that_do_not_fit_are_read_again() {
    let folder = tempfile::tempdir().unwrap();
    let anchor = folder.path().join("traces.otf2");
    Ring::SKEW.on_ranks(4).longer(0.4).write(&anchor).unwrap();
    let readings = Arc::new(AtomicU32::new(0));
    let within = |memory| {
        let (mut options, readings) = (Options::default(), readings.clone());
        options.memory = Some(memory);
        options.progress = Progress::new(move |stage, done, total| {
            let is_through = stage == "reading events" && done == total;
            readings.fetch_add(is_through.into(), Ordering::Relaxed);
            true
        });
        options
    };
    let kept = result(&anchor, &within(1 << 30)).unwrap();
    assert!(count(&kept.1, ClocksCorrected).is_some());
    let with_kept_points = readings.swap(0, Ordering::Relaxed);
    assert!(result(&anchor, &within(8 << 20)).unwrap() == kept);
    assert!(readings.load(Ordering::Relaxed) > with_kept_points);
    assert!(result_on_ranks(2, &anchor, within(4 << 20)).unwrap() == kept);
}

#[test]
fn a_failure_on_another_rank_is_the_failure_of_all() {
    let folder = tempfile::tempdir().unwrap();
    let anchor = folder.path().join("traces.otf2");
    program(0, 50, 1).write(&anchor).unwrap();
    std::fs::remove_file(folder.path().join("traces/1.evt")).unwrap();
    let error = result_on_ranks(5, &anchor, everything()).unwrap_err();
    assert!(error.to_string().contains("1.evt"), "{error}");
}

#[test]
#[ignore = "needs the corpus"]
fn real_traces_give_the_same_bytes() {
    let mut anchors = real_traces();
    anchors.retain(|trace| trace.extension().is_some_and(|it| it == "otf2"));
    for anchor in anchors {
        assert_always_the_same(&anchor, &everything());
    }
}
