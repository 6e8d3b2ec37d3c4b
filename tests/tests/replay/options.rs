//! What each option does to the prediction, and what is refused.

use otf2_lite::TraceBuilder;
use test_support::example;

use crate::{assert_close, metric, pair, predicted, replay, replayed, write};

#[test]
fn options_reach_the_model_in_their_units() {
    let folder = tempfile::tempdir().unwrap();
    let trace = pair(folder.path());
    let expected = [
        ("", 30.0),
        ("--latency 2ms --bandwidth 100MB/s", 30.0 + 2.0 + 10.0),
        (
            "--bandwidth 1Gbit/s --buses 1 --links 1 --half-duplex",
            38.0,
        ),
        ("--latency 2ms --placement 2 --node-latency 500us", 30.5),
        ("--latency 2ms --placement 1 --node-latency 500us", 32.0),
        ("--bandwidth 100MB/s --cpu-speed 3", 10.0 + 10.0),
        // A what-if alone keeps the measured millisecond of the message.
        ("--speedup solve=2", 15.0 + 1.0),
        ("--speedup main/s*=inf", 1.0),
        ("--balance solve", 20.0 + 1.0),
        ("--balance solve --network ideal", 20.0),
    ];
    for (options, milliseconds) in expected {
        let runtime = predicted(&replayed(&trace, options), "runtime");
        assert!(
            (runtime * 1e3 - milliseconds).abs() < 1e-9,
            "{options}: {runtime}"
        );
    }
}

#[test]
fn efficiencies_follow_from_the_predicted_times() {
    let folder = tempfile::tempdir().unwrap();
    let json = replayed(pair(folder.path()), "--bandwidth 100MB/s");
    // Useful times of 30 and 10 ms, in 40 ms, or 30 on an ideal network.
    let expected = [
        ("parallel_efficiency", 20.0 / 40.0),
        ("load_balance", 20.0 / 30.0),
        ("serialisation_efficiency", 1.0),
        ("transfer_efficiency", 30.0 / 40.0),
    ];
    for (key, value) in expected {
        assert_close(predicted(&json, key), value, 1e-12);
    }
}

#[test]
fn a_collective_can_be_given_another_cost() {
    let folder = tempfile::tempdir().unwrap();
    let mut t = TraceBuilder::new(4);
    (0..4).for_each(|rank| _ = t.rank(rank).allreduce(0, 10, 8));
    let trace = write(t, folder.path());
    let runtime = |options| predicted(&replayed(&trace, options), "runtime");
    assert_close(runtime("--latency 1s"), 2.0, 1e-9);
    assert_close(
        runtime("--latency 1s --collective allreduce=lin+const:min"),
        4.0,
        1e-9,
    );
}

#[test]
fn without_costs_it_gives_the_ideal_runtimes_of_metrics() {
    let trace = example("scorep_heat_4x2_preset_pop_c2");
    for (options, ideal) in [("", "dimemas"), ("--network ideal", "replay")] {
        let expected = metric(&trace, ideal, "ideal_runtime");
        let json = replayed(&trace, options);
        assert_close(predicted(&json, "runtime"), expected, 1e-9);
        assert_eq!(json["measured"]["metrics"]["ideal_runtime"], expected);
    }
    let unchanged = replayed(&trace, "--network measured");
    for (key, measured) in unchanged["measured"]["metrics"].as_object().unwrap() {
        assert_close(predicted(&unchanged, key), measured.as_f64().unwrap(), 1e-9);
    }
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    let folder = tempfile::tempdir().unwrap();
    let trace = pair(folder.path());
    let refusals: [(&str, &[&str]); 9] = [
        ("--balance slove", &["slove", "nearest", "`solve`"]),
        ("--speedup MPI_Send=2", &["MPI_Send", "no computation"]),
        ("--speedup solve", &["REGION=FACTOR"]),
        ("--speedup solve=0", &["above 0"]),
        ("--latency 2parsec", &["units"]),
        ("--bandwidth fast", &["10GB/s"]),
        (
            "--network ideal --latency 1us",
            &["ideal network has no latency"],
        ),
        ("--placement list:0,0,1", &["3 ranks", "has 2"]),
        ("--collective gossip=log", &["gossip", "allreduce"]),
    ];
    for (options, words) in refusals {
        replay(&trace, options).refuses(words);
    }
    let examples = example("scorep_heat_2x2_preset_pop_c2");
    let profile = &test_support::files_ending(&examples, ".cubex")[0];
    replay(profile, "").refuses(&["needs a trace"]);
}

#[test]
fn a_deadlock_names_who_is_blocked_and_a_higher_eager_limit_ends_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut t = TraceBuilder::new(2);
    for (rank, peer) in [(0, 1), (1, 0)] {
        t.rank(rank)
            .send(0, 10, peer, 0, 50_000)
            .recv(10, 20, peer, 0, 50_000);
    }
    let trace = write(t, folder.path());
    replay(&trace, "--latency 1us").refuses(&["rank 0 in MPI_Send", "rank 1 in MPI_Send"]);
    let json = replayed(&trace, "--latency 1us --eager-limit 64K");
    assert_close(predicted(&json, "runtime"), 2e-6, 1e-12);
}

#[test]
fn a_hybrid_paraver_trace_predicts_as_its_otf2_original() {
    let folder = tempfile::tempdir().unwrap();
    let (otf2, paraver) = (
        example("scorep_heat_2x2_preset_pop_c2"),
        folder.path().join("heat.prv"),
    );
    end_to_end::pop_cli!("convert", otf2, paraver).succeeds();
    for options in ["--balance relax", "--speedup relax=2", "--latency 1ms"] {
        let [found, expected] =
            [&paraver, &otf2].map(|it| predicted(&replayed(it, options), "runtime"));
        assert_close(found, expected, 0.002 * expected);
    }
}
