//! Speedups and balancing, against traces of programs that really have the change.

use otf2_lite::TraceBuilder;
use pop_trace::network::{Change, Effect, Recording, Scenario, Target};

use crate::{nanoseconds, record, runtime};

const RANKS: usize = 3;
const THREADS: usize = 2;

/// The work of one step. `step` calls `assemble`, exchanges a halo, runs `solve`, and reduces.
/// `solve` prepares, and then has a parallel region with `kernel`, a barrier, and `smooth`.
#[derive(Clone, Copy)]
struct Iteration {
    assemble: [u64; RANKS],
    prepare: [u64; RANKS],
    kernel: [[u64; THREADS]; RANKS],
    smooth: [[u64; THREADS]; RANKS],
}

/// The heaviest rank and thread change from step to step, so the totals hide the imbalance.
fn steps() -> Vec<Iteration> {
    let step = |step: usize| {
        let of_ranks =
            |unit: u64, turn| [0, 1, 2].map(|rank| unit * (1 + (rank + turn) % 3) as u64);
        let of_threads = |unit, turn: usize| {
            of_ranks(unit, turn)
                .map(|it| [0, 1].map(|thread| it * (1 + 2 * ((thread + step) % 2)) as u64))
        };
        Iteration {
            assemble: of_ranks(6000, step),
            prepare: of_ranks(1200, step + 1),
            kernel: of_threads(12_000, step),
            smooth: of_threads(2400, 2 * step),
        }
    };
    (0..6).map(step).collect()
}

/// The trace and its runtime. MPI and OpenMP have costs of their own.
fn run(steps: &[Iteration]) -> (TraceBuilder, u64) {
    let mut t = TraceBuilder::with_threads(&[THREADS as u32; RANKS]);
    let mut start = 0;
    (0..RANKS as u32).for_each(|rank| _ = t.rank(rank).enter(0, "main"));
    for step in steps {
        let sent = step.assemble.map(|work| start + work);
        let mut done = [0; RANKS];
        for (index, rank) in (0..RANKS).zip(0..) {
            let (mut master, mut now) = (t.rank(rank), sent[index]);
            master.enter(start, "step").visit(start, now, "assemble");
            // The ends of the chain make fewer calls than its middle.
            if index + 1 < RANKS {
                master.send(now, now + 100, rank + 1, 0, 800);
                now += 100;
            }
            if index > 0 {
                let end = now.max(sent[index - 1]) + 900;
                master.recv(now, end, rank - 1, 0, 800);
                now = end;
            }
            let fork = now + step.prepare[index];
            master.enter(now, "solve").fork(fork, THREADS as u32);
            let (kernel, smooth) = (step.kernel[index], step.smooth[index]);
            let begin = fork + 300;
            let middle = begin + kernel.iter().max().unwrap() + 200;
            let end = middle + smooth.iter().max().unwrap() + 200;
            for (thread, number) in (0..THREADS).zip(0..) {
                let (first, second) = (begin + kernel[thread], middle + smooth[thread]);
                let mut timeline = t.thread(rank, number);
                timeline.team_begin(begin - 100, THREADS as u32);
                timeline.enter(begin, "!$omp parallel");
                if kernel[thread] > 0 {
                    timeline.visit(begin, first, "kernel");
                }
                timeline.visit(first, middle, "!$omp barrier");
                timeline.visit(middle, second, "smooth");
                timeline.visit(second, end, "!$omp implicit barrier");
                timeline.leave(end).team_end(end + 50);
            }
            done[index] = end + 150;
            t.rank(rank).join(done[index]).leave(done[index]);
        }
        start = done.iter().max().unwrap() + 2000;
        for (rank, done) in (0..).zip(done) {
            t.rank(rank).allreduce(done, start, 8).leave(start);
        }
    }
    (0..RANKS as u32).for_each(|rank| _ = t.rank(rank).leave(start));
    (t, start)
}

fn level(work: &mut [u64]) {
    work.fill(work.iter().sum::<u64>() / work.len() as u64);
}

fn divide(work: &mut [u64], factor: u64) {
    work.iter_mut().for_each(|work| *work /= factor);
}

/// The prediction must be the runtime of the changed program, to the nanosecond.
#[track_caller]
fn check(steps: Vec<Iteration>, changes: &[Change], change: impl Fn(&mut Iteration)) {
    let (before, measured) = run(&steps);
    let mut changed = steps;
    changed.iter_mut().for_each(change);
    let expected = run(&changed).1;
    assert_ne!(expected, measured);
    let mut scenario = Scenario::default();
    scenario.changes = changes.into();
    assert_eq!(runtime(&record(before), &scenario), expected);
}

#[test]
fn an_unchanged_hybrid_run_keeps_its_times() {
    let (t, measured) = run(&steps());
    let prediction = record(t).predict(&Scenario::default()).unwrap();
    assert_eq!(nanoseconds(prediction.runtime), measured);
    let sum = |of: fn(&Iteration) -> u64| steps().iter().map(of).sum::<u64>();
    let [master, worker] = prediction.processes[1].threads[..] else {
        panic!("two threads");
    };
    let serial = sum(|step| step.assemble[1] + step.prepare[1]);
    assert_eq!(nanoseconds(master.serial_useful), serial);
    let in_team = sum(|step| step.kernel[1][1] + step.smooth[1][1]);
    assert_eq!(nanoseconds(worker.useful), in_team);
    let rest = nanoseconds(master.in_parallel + master.mpi);
    assert_eq!(rest, measured - serial);
}

#[test]
fn speedups_apply_outside_inside_and_around_a_parallel_region() {
    let speedup = |region, factor| [Change::speedup(region, factor)];
    check(steps(), &speedup("assemble", 3.0), |step| {
        divide(&mut step.assemble, 3)
    });
    check(steps(), &speedup("kernel", 4.0), |step| {
        divide(step.kernel.as_flattened_mut(), 4)
    });
    check(steps(), &speedup("smooth", f64::INFINITY), |step| {
        step.smooth = Default::default()
    });
    check(steps(), &speedup("solve", 2.0), |step| {
        divide(&mut step.prepare, 2);
        divide(step.kernel.as_flattened_mut(), 2);
        divide(step.smooth.as_flattened_mut(), 2);
    });
}

#[test]
fn of_nested_speedups_the_inner_one_applies() {
    let changes = [
        Change::speedup("kernel", 3.0),
        Change::speedup("solve", 2.0),
    ];
    check(steps(), &changes, |step| {
        divide(&mut step.prepare, 2);
        divide(step.kernel.as_flattened_mut(), 3);
        divide(step.smooth.as_flattened_mut(), 2);
    });
}

#[test]
fn balancing_applies_outside_inside_and_around_a_parallel_region() {
    let balance = |region| [Change::balance(region)];
    check(steps(), &balance("assemble"), |step| {
        level(&mut step.assemble)
    });
    check(steps(), &balance("kernel"), |step| {
        level(step.kernel.as_flattened_mut())
    });
    let solve = |step: &mut Iteration| {
        level(&mut step.prepare);
        level(step.kernel.as_flattened_mut());
        level(step.smooth.as_flattened_mut());
    };
    check(steps(), &balance("solve"), solve);
}

#[test]
fn balancing_a_region_with_mpi_calls_comes_within_two_percent() {
    let mut balanced = steps();
    for step in &mut balanced {
        level(&mut step.assemble);
        level(&mut step.prepare);
        level(step.kernel.as_flattened_mut());
        level(step.smooth.as_flattened_mut());
    }
    let (recording, expected) = (record(run(&steps()).0), run(&balanced).1);
    for region in ["step", "main"] {
        let predicted = runtime(
            &recording,
            &Scenario::default().with(Change::balance(region)),
        );
        assert!(
            predicted.abs_diff(expected) * 50 <= expected,
            "{predicted} for {expected}"
        );
    }
}

#[test]
fn a_thread_without_work_gets_its_share() {
    let mut steps = steps();
    (steps.iter_mut().flat_map(|step| &mut step.kernel)).for_each(|team| team[1] = 0);
    check(steps, &[Change::balance("kernel")], |step| {
        level(step.kernel.as_flattened_mut())
    });
}

#[test]
fn ranks_and_threads_can_be_balanced_apart() {
    let change = |effect| [Change::new("kernel", effect)];
    check(steps(), &change(Effect::BalanceThreads), |step| {
        step.kernel.iter_mut().for_each(|team| level(team));
    });
    // The ranks have 1, 2 and 3 units, and their threads the same ratio.
    check(steps(), &change(Effect::BalanceRanks), |step| {
        step.kernel.sort();
        step.kernel = [step.kernel[1]; RANKS];
    });
}

fn path(recording: &Recording, name: &str) -> cube_io::CnodeId {
    let definitions = recording.analysis().profile.definitions();
    let mut paths = definitions.cnode_ids();
    paths
        .find(|&id| definitions.region_of(id).name == name)
        .unwrap()
}

#[test]
fn call_nodes_are_targets_with_or_without_their_callees() {
    let solve = path(&record(run(&steps()).0), "solve");
    let own_time = [Change::speedup(Target::OwnTime(vec![solve]), 2.0)];
    check(steps(), &own_time, |step| divide(&mut step.prepare, 2));
    let kernel = path(&record(run(&steps()).0), "kernel");
    let changes = [Change::speedup(kernel, 2.0), Change::balance(kernel)];
    check(steps(), &changes, |step| {
        divide(step.kernel.as_flattened_mut(), 2);
        level(step.kernel.as_flattened_mut());
    });
}

#[test]
fn ranks_with_different_rounds_get_equal_totals_and_a_note() {
    let mut t = TraceBuilder::new(3);
    t.rank(0).visit(0, 100, "work").send(100, 100, 2, 0, 1);
    t.rank(0).visit(100, 600, "work");
    t.rank(1).visit(0, 200, "work");
    t.rank(2).recv(0, 100, 0, 0, 1);
    let prediction = record(t).predict(&Scenario::default().with(Change::balance("work")));
    let prediction = prediction.unwrap();
    assert_eq!(nanoseconds(prediction.runtime), (600 + 200) / 2);
    let notes = prediction.notes.join("\n");
    assert!(
        notes.contains("totals") && notes.contains("2 of 3 ranks"),
        "{notes}"
    );
}

#[test]
fn a_target_must_exist_and_compute() {
    let recording = record(run(&steps()).0);
    let error = |change| {
        let prediction = recording.predict(&Scenario::default().with(change));
        prediction.unwrap_err().to_string()
    };
    assert!(error(Change::balance("slove")).contains("no region `slove`"));
    assert!(error(Change::balance(cube_io::CnodeId(999))).contains("no call path 999"));
    assert!(error(Change::speedup("MPI_Recv", 2.0)).contains("holds no computation"));
    assert!(error(Change::speedup("solve", f64::NAN)).contains("a speedup must be"));
}

#[test]
fn waits_in_probes_and_small_sends_follow_a_speedup() {
    let faster = Scenario::default().with(Change::speedup("work", 10.0));
    let mut t = TraceBuilder::new(2);
    t.rank(0).visit(0, 1000, "work").send(1000, 1005, 1, 0, 8);
    t.rank(1)
        .visit(0, 1020, "MPI_Probe")
        .recv(1020, 1030, 0, 0, 8);
    assert_eq!(runtime(&record(t), &faster), 100 + 20 + 10);

    // This MPI made a small send wait for its receiver.
    let mut t = TraceBuilder::new(2);
    t.rank(0).send(0, 1040, 1, 0, 8);
    t.rank(1).visit(0, 1000, "work").recv(1000, 1030, 0, 0, 8);
    assert_eq!(runtime(&record(t), &faster), 100 + 40);
}
