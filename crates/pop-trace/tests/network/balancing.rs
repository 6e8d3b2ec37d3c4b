//! Balancing where no function marks the rounds, and what holds for every prediction.

use otf2_lite::{CollectiveOp, TraceBuilder};
use pop_trace::network::{Change, Effect, ModelNetwork, Network, Recording, Scenario, Target};
use pop_trace::{Options, Trace};
use proptest::collection::vec;
use proptest::prelude::*;
use test_support::{corpus, files_ending};

use crate::programs::{programs, run, seeded};
use crate::{in_both_formats, model, record, runtime};

const RANKS: usize = 4;
/// The work between two calls of one exchange.
const GLUE: u64 = 5;

/// Each rank's work before an exchange with its neighbours in a chain, or before a reduction.
type Phase = ([u64; RANKS], bool);

/// All work is `main`'s own, and the ends of the chain make fewer calls than its middle.
fn halo(phases: &[Phase]) -> (TraceBuilder, u64) {
    let mut t = TraceBuilder::new(RANKS as u32);
    let mut now = [0; RANKS];
    (0..RANKS as u32).for_each(|rank| _ = t.rank(rank).enter(0, "main"));
    for &(work, reduces) in phases {
        let ready: [u64; RANKS] = std::array::from_fn(|rank| now[rank] + work[rank]);
        for (index, rank) in (0..RANKS).zip(0..) {
            if reduces {
                now[index] = ready.iter().max().unwrap() + 70;
                t.rank(rank).allreduce(ready[index], now[index], 8);
                continue;
            }
            let (mut time, mut end, mut requests) = (ready[index], 0, Vec::new());
            for peer in (0..RANKS as u32).filter(|peer| peer.abs_diff(rank) == 1) {
                let request = requests.len() as u64;
                t.rank(rank).irecv(time, time, peer, 0, 8, request);
                t.rank(rank).isend(time, time, peer, 0, 8, request + 1);
                requests.extend([request, request + 1]);
                (time, end) = (time + GLUE, end.max(ready[peer as usize] + GLUE));
            }
            now[index] = time.max(end) + 50;
            t.rank(rank).wait(time, now[index], &requests);
        }
    }
    (0..RANKS).for_each(|rank| _ = t.rank(rank as u32).leave(now[rank]));
    (t, now.into_iter().max().unwrap())
}

fn balanced(network: Network) -> Scenario {
    Scenario::on(network).with(Change::balance("main"))
}

/// The prediction must be the runtime of the program with even shares, but for the glue.
#[track_caller]
fn assert_gains_what_the_fix_does(phases: &[Phase]) {
    let level = |&(work, reduces): &Phase| ([work.iter().sum::<u64>() / 4; RANKS], reduces);
    let expected = halo(&phases.iter().map(level).collect::<Vec<_>>()).1;
    let found = runtime(&record(halo(phases).0), &balanced(Network::Measured));
    let glue = 4 * GLUE * phases.len() as u64;
    assert!(found.abs_diff(expected) <= glue, "{found} for {expected}");
}

#[test]
fn an_imbalance_after_an_exchange_is_not_moved_before_it() {
    // Scaling each rank's whole step would make the light ranks late for the exchange.
    let step = [
        ([150_000; RANKS], false),
        ([90_000, 70_000, 70_000, 50_000], true),
    ];
    assert_gains_what_the_fix_does(&step.repeat(5));
}

#[test]
fn work_that_one_rank_does_before_an_exchange_is_shared_there() {
    let step = [([80_000, 0, 0, 0], false), ([40_000; RANKS], false)];
    assert_gains_what_the_fix_does(&step.repeat(5));
}

#[test]
fn a_wait_for_the_other_end_to_call_mpi_again_goes_with_the_imbalance() {
    for (slow, quick) in [(0, 1), (1, 0)] {
        let mut t = TraceBuilder::new(2);
        t.rank(0).enter(0, "main").isend(0, 0, 1, 0, 100_000, 1);
        t.rank(1).enter(0, "main").irecv(0, 0, 0, 0, 100_000, 1);
        t.rank(slow).wait(9000, 9100, &[1]).leave(9100);
        t.rank(quick).wait(1000, 9100, &[1]).leave(9100);
        for trace in in_both_formats(t) {
            let recording = Recording::new(&trace, &Options::default()).unwrap();
            assert_eq!(runtime(&recording, &Scenario::default()), 9100);
            assert_eq!(runtime(&recording, &balanced(Network::Measured)), 5100);
        }
    }
}

#[test]
fn an_even_pipeline_gains_nothing() {
    let mut t = TraceBuilder::new(3);
    t.rank(0).enter(0, "main").send(1000, 1000, 1, 0, 8);
    t.rank(1).enter(0, "main").recv(0, 1000, 0, 0, 8);
    t.rank(1).send(2000, 2000, 2, 0, 8);
    t.rank(2).enter(0, "main").recv(0, 2000, 1, 0, 8);
    for (rank, done) in [(0, 1000), (1, 2000), (2, 3000)] {
        t.rank(rank).barrier(done, 3000).leave(3000);
    }
    assert_eq!(runtime(&record(t), &balanced(Network::Ideal)), 3000);
}

#[test]
fn work_that_makes_up_for_a_late_start_stays_where_it_is() {
    let mut t = TraceBuilder::new(2);
    t.rank(0).enter(0, "main").barrier(1000, 1000).leave(1000);
    t.rank(1).enter(800, "main").barrier(1000, 1000).leave(1000);
    let prediction = record(t).predict(&balanced(Network::Ideal)).unwrap();
    assert_eq!(crate::nanoseconds(prediction.runtime), 1000);
    assert!(prediction.notes[0].contains("stays where it is"));
}

#[test]
fn balancing_a_part_that_made_up_for_another_loses() {
    let mut t = TraceBuilder::new(2);
    t.rank(0).visit(0, 900, "a").visit(900, 1000, "b");
    t.rank(1).visit(0, 100, "a").visit(100, 1000, "b");
    (0..2).for_each(|rank| _ = t.rank(rank).barrier(1000, 1000));
    let scenario = Scenario::default().with(Change::balance("a"));
    assert_eq!(runtime(&record(t), &scenario), 500 + 900);
}

/// What a rank does between two collectives: serial work, file I/O, and each thread's work.
type Stretch = (u64, u64, [u64; 3]);

/// A program without messages. A collective is an all-reduce, one in each half, or a broadcast.
fn without_messages(
    starts: &[u64],
    threads: &[u32],
    steps: &[(Vec<Stretch>, u32)],
) -> TraceBuilder {
    let mut t = TraceBuilder::with_threads(threads);
    let halves = [t.communicator(&[0, 1]), t.communicator(&[2, 3])];
    let mut now = starts.to_vec();
    (0..RANKS).for_each(|rank| _ = t.rank(rank as u32).enter(now[rank], "main"));
    for (stretches, collective) in steps {
        for ((&(serial, io, team), now), rank) in stretches.iter().zip(&mut now).zip(0..) {
            let (size, fork) = (threads[rank as usize], *now + serial + io);
            t.rank(rank).visit(*now + serial, fork, "MPI_File_write");
            *now = fork + team[..size as usize].iter().max().unwrap();
            t.parallel(rank, size, fork, *now, |timeline, thread| {
                timeline.visit(fork + team[thread as usize], *now, "!$omp implicit barrier");
            });
        }
        let came = now.clone();
        for (index, rank) in (0..RANKS).zip(0..) {
            let (mut own, begin, end) = (t.rank(rank), came[index], &mut now[index]);
            match collective {
                0 => {
                    *end = came.iter().max().unwrap() + 9;
                    own.allreduce(begin, *end, 8)
                }
                1 => {
                    *end = begin.max(came[index ^ 1]) + 9;
                    own.on(halves[index / 2]).allreduce(begin, *end, 8)
                }
                _ => {
                    *end = begin.max(came[0]) + 9;
                    let sent = u64::from(rank == 0) * 8;
                    own.collective(begin, *end, CollectiveOp::BCAST, Some(0), sent, 8)
                }
            };
        }
    }
    (0..RANKS).for_each(|rank| _ = t.rank(rank as u32).leave(now[rank]));
    t
}

fn ticks() -> impl Strategy<Value = u64> {
    prop_oneof![Just(0), 1..10_000_u64]
}

fn hybrid_programs() -> impl Strategy<Value = Recording> {
    let team = (1..10_000_u64, ticks(), ticks()).prop_map(<[u64; 3]>::from);
    let stretch = (ticks(), ticks(), team);
    let steps = vec((vec(stretch, RANKS), 0..3_u32), 1..5);
    (vec(ticks(), RANKS), vec(1..4_u32, RANKS), steps)
        .prop_map(|(starts, threads, steps)| record(without_messages(&starts, &threads, &steps)))
}

/// On every network without queues, no change of the target gains more than deleting it.
#[track_caller]
fn assert_deleting_gains_most(recording: &Recording, target: &Target, context: &str) {
    use Effect::*;
    let effects = [
        Speedup(f64::INFINITY),
        Speedup(3.0),
        Balance,
        BalanceRanks,
        BalanceThreads,
    ];
    let mut eager: ModelNetwork = model();
    eager.eager_limit = u64::MAX;
    for network in [Network::Measured, Network::Ideal, Network::Model(eager)] {
        let change =
            |effect| Scenario::on(network.clone()).with(Change::new(target.clone(), effect));
        let predictions = recording.predict_all(&effects.map(change));
        let Ok(deleted) = &predictions[0] else {
            // The target does not compute, or the model's barriers wait for each other.
            assert!(predictions.iter().all(Result::is_err), "{context}");
            continue;
        };
        for (prediction, effect) in predictions.iter().zip(effects) {
            let (found, least) = (prediction.as_ref().unwrap().runtime, deleted.runtime);
            assert!(
                found >= least - 1e-12,
                "{context}, {effect:?}: {found} < {least}"
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn balancing_gains_what_the_fixed_program_does(
        phases in vec((prop::array::uniform4(20_000..200_000_u64), prop::bool::weighted(0.3)), 1..12),
    ) {
        assert_gains_what_the_fix_does(&phases);
    }

    #[test]
    fn no_change_gains_more_than_deleting(program in programs(), hybrid in hybrid_programs()) {
        assert_deleting_gains_most(&record(run(&program, |_, time| time).0), &"work".into(), "MPI");
        for region in ["main", "!$omp parallel"] {
            assert_deleting_gains_most(&hybrid, &region.into(), region);
        }
    }

    #[test]
    fn balancing_all_work_between_collectives_never_loses(recording in hybrid_programs()) {
        let unchanged = runtime(&recording, &Scenario::on(Network::Ideal));
        for effect in [Effect::Balance, Effect::BalanceRanks, Effect::BalanceThreads] {
            let scenario = Scenario::on(Network::Ideal).with(Change::new("main", effect));
            prop_assert!(runtime(&recording, &scenario) <= unchanged + 1, "{effect:?}");
        }
    }

    #[test]
    fn between_reductions_each_rank_gets_the_mean(steps in vec(vec(ticks(), RANKS), 1..8)) {
        let first = ([4; RANKS], true);
        let phase = |work: &Vec<u64>| (std::array::from_fn(|rank| 4 * work[rank]), true);
        let phases: Vec<_> = std::iter::once(first).chain(steps.iter().map(phase)).collect();
        let found = runtime(&record(halo(&phases).0), &balanced(Network::Ideal));
        prop_assert_eq!(found, 4 + steps.iter().flatten().sum::<u64>());
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_invariants_hold_on_every_real_trace() {
    let mut replayed = 0;
    for file in &test_support::real_traces() {
        let name = file.display().to_string();
        let recording = match Recording::new(&Trace::open(file).unwrap(), &Options::default()) {
            Err(error) if error.to_string().contains("cannot be replayed") => continue,
            recording => recording.unwrap(),
        };
        let definitions = recording.analysis().profile.definitions();
        let all = Target::CallPaths(definitions.cnode_ids().collect());
        assert_deleting_gains_most(&recording, &all, &name);
        for id in (definitions.cnode_ids()).step_by(definitions.cnodes.len().div_ceil(4)) {
            assert_deleting_gains_most(&recording, &Target::OwnTime(vec![id]), &name);
        }
        let unchanged = Scenario::on(Network::Ideal);
        if let Ok(even) = recording.predict(&unchanged.clone().with(Change::balance(all))) {
            let before = recording.predict(&unchanged).unwrap().runtime;
            assert!(even.runtime <= before + 1e-9, "{name}");
            replayed += 1;
        }
    }
    assert!(replayed >= 40, "{replayed}");
}

#[test]
#[ignore = "needs the corpus"]
fn balancing_lulesh_gains_its_imbalance() {
    let file = &files_ending(&corpus("public/lulesh-uncore"), ".prv")[0];
    let recording = Recording::new(&Trace::open(file).unwrap(), &Options::default()).unwrap();
    let all = Target::CallPaths(
        recording
            .analysis()
            .profile
            .definitions()
            .cnode_ids()
            .collect(),
    );
    let before = recording.predict(&Scenario::default()).unwrap();
    let after = recording.predict(&Scenario::default().with(Change::balance(all)));
    // With even shares nobody waits, and the run is as long as the mean work and a little MPI.
    let useful: Vec<_> = (before.processes.iter().map(|it| it.threads[0].useful)).collect();
    let mean = useful.iter().sum::<f64>() / useful.len() as f64;
    let imbalance = useful.iter().fold(0.0, |most, &it| it.max(most)) - mean;
    let gain = before.runtime - after.unwrap().runtime;
    assert!(imbalance > 0.12, "{imbalance}");
    assert!(
        (0.95 * imbalance..before.runtime - mean).contains(&gain),
        "{gain} of {imbalance}"
    );
}
