//! Scaling studies on real measurements.

use std::path::PathBuf;

use end_to_end::{pop_cli, program, run};
use serde_json::Value;
use test_support::{corpus, files_ending};

use crate::common::{assert_close, heat, metric, runs, warnings};

fn series(inputs: &[PathBuf], options: &[&str]) -> Value {
    run(program!()
        .args(["metrics", "--format", "json"])
        .args(inputs)
        .args(options))
    .json()
}

/// Checks the scalings of `inputs`, given smallest first, against each one's own metrics.
fn check_scalings(inputs: &[PathBuf], scaling: &str) {
    let reversed: Vec<_> = inputs.iter().rev().cloned().collect();
    let series = series(&reversed, &["--region", "solve"]);
    assert_eq!(series["scaling"], scaling);
    let alone: Vec<Value> = inputs
        .iter()
        .map(|input| runs!(input, "--region", "solve")[0].take())
        .collect();
    for (position, own) in alone.iter().enumerate() {
        let (run, base) = (&series["runs"][position], &alone[0]);
        assert_eq!(run["input"], own["input"]);
        let work = if scaling == "weak" {
            own["threads"].as_f64().unwrap() / base["threads"].as_f64().unwrap()
        } else {
            1.0
        };
        let ratio = |key| metric(own, key) / metric(base, key);
        let expected = [
            ("speedup", work / ratio("runtime")),
            ("computation_scaling", work / ratio("useful_time")),
            ("instruction_scaling", work / ratio("useful_instructions")),
            ("ipc_scaling", ratio("ipc")),
            ("frequency_scaling", ratio("frequency_ghz")),
            (
                "global_efficiency",
                metric(own, "parallel_efficiency") * work / ratio("useful_time"),
            ),
        ];
        for (key, expected) in expected {
            assert_close(metric(run, key), expected, 1e-12, key);
        }
        assert!(!warnings(run).contains("iterations"), "{}", warnings(run));
    }
}

#[test]
fn the_samples_are_a_strong_series() {
    check_scalings(&[heat(2), heat(4), heat(8)], "strong");
}

#[test]
#[ignore = "needs the corpus"]
fn the_heat_series_follow_from_their_single_runs() {
    let input = |kind: &str, layout: &str| {
        corpus(&format!(
            "measured/{kind}-{layout}/scorep_heat_{layout}_preset_pop_c2"
        ))
    };
    check_scalings(
        &["1x1", "2x2", "4x2", "8x2"].map(|layout| input("heat", layout)),
        "strong",
    );
    check_scalings(
        &["2x2", "4x2"].map(|layout| input("heat-weak", layout)),
        "weak",
    );
}

#[test]
#[ignore = "needs the corpus"]
fn lulesh_scales_well_per_iteration() {
    let inputs = files_ending(&corpus("public/lulesh-scaling"), ".cubex");
    let whole = &series(&inputs, &["--scaling", "weak", "--per-run"])["runs"][4];
    assert_eq!(whole["processes"], 343);
    assert_close(
        metric(whole, "computation_scaling"),
        0.396,
        5e-4,
        "the whole run's scaling",
    );
    assert!(warnings(whole).contains("different number of iterations"));

    for options in [&[][..], &["--scaling", "weak"], &["--per", "TimeIncrement"]] {
        let series = series(&inputs, options);
        assert_eq!(series["scaling"], "weak");
        let per_step = &series["runs"][4];
        assert_close(
            metric(per_step, "computation_scaling"),
            0.959,
            5e-4,
            "one iteration's scaling",
        );
        assert!(!warnings(per_step).contains("iterations"));
    }
}

#[test]
fn problem_sizes_are_given_in_the_order_of_the_inputs() {
    let inputs = [heat(8), heat(2)];
    let fixed = &series(&inputs, &[])["runs"][1];
    let sized = series(&inputs, &["--work", "3,2"]);
    assert_eq!(sized["scaling"], "given");
    for key in ["speedup", "computation_scaling", "instruction_scaling"] {
        let found = metric(&sized["runs"][1], key);
        assert_close(found, 1.5 * metric(fixed, key), 1e-12, key);
    }
    let [a, b] = &inputs;
    pop_cli!("metrics", a, b, "--work", "1,2,4").refuses(&["got 3 for 2"]);
    pop_cli!("metrics", a, b, "--work", "1,2", "--scaling", "weak").refuses(&["--work"]);
}

#[test]
#[ignore = "needs the corpus"]
fn epoch_gives_the_published_model_factors() {
    let folder = corpus("public/epoch-mpi");
    let series = series(&files_ending(&folder, ".prv.gz"), &["--ideal", "dimemas"]);
    assert_eq!(series["scaling"], "strong");
    let runs = series["runs"].as_array().unwrap();
    let published = std::fs::read_to_string(folder.join("modelfactors.csv")).unwrap();
    let row = |title: &str| -> Vec<f64> {
        let line = published
            .lines()
            .find_map(|line| line.strip_prefix(title)?.strip_prefix(';'))
            .expect(title);
        line.split(';')
            .map(|value| value.parse().unwrap())
            .collect()
    };
    // Each row with its key, its unit and the absolute tolerance.
    let rows = [
        ("Parallel efficiency", "parallel_efficiency", 0.01, 1e-6),
        ("Load balance", "load_balance", 0.01, 1e-6),
        (
            "Communication efficiency",
            "communication_efficiency",
            0.01,
            1e-6,
        ),
        ("Computation scalability", "computation_scaling", 0.01, 1e-6),
        ("Global efficiency", "global_efficiency", 0.01, 1e-6),
        ("IPC scalability", "ipc_scaling", 0.01, 1e-6),
        ("Instruction scalability", "instruction_scaling", 0.01, 1e-6),
        ("Frequency scalability", "frequency_scaling", 0.01, 1e-6),
        ("Speedup", "speedup", 1.0, 1e-6),
        ("Average IPC", "ipc", 1.0, 1e-6),
        ("Average frequency (GHz)", "frequency_ghz", 1.0, 1e-6),
        ("#Runtime (us)", "runtime", 1e-6, 1e-8),
        ("#Runtime (ideal)", "ideal_runtime", 1e-6, 1e-8),
        ("#Useful duration (total)", "useful_time", 1e-6, 1e-8),
        (
            "#Useful instructions (total)",
            "useful_instructions",
            1.0,
            0.0,
        ),
        ("#Useful cycles (total)", "useful_cycles", 1.0, 0.0),
    ];
    assert_eq!(runs.len(), 5);
    for (title, key, unit, tolerance) in rows {
        for (run, expected) in runs.iter().zip(row(title)) {
            let (found, expected) = (metric(run, key), expected * unit);
            assert!(
                (found - expected).abs() <= tolerance,
                "{key} of {} is {found}, not {expected}",
                run["label"]
            );
        }
    }
    // BasicAnalysis counts flushes and the staggered start as useful in these two. POP does not.
    let [useful, ideal, runtime] = [
        "#Useful duration (maximum)",
        "#Runtime (ideal)",
        "#Runtime (us)",
    ]
    .map(row);
    for (n, run) in runs.iter().enumerate() {
        assert_close(
            metric(run, "serialisation_efficiency"),
            useful[n] / ideal[n],
            1e-6,
            "serialisation",
        );
        assert_close(
            metric(run, "transfer_efficiency"),
            ideal[n] / runtime[n],
            1e-6,
            "transfer",
        );
    }
    assert_close(
        metric(&runs[4], "serialisation_efficiency"),
        0.970846,
        1e-6,
        "serialisation",
    );
    assert_close(
        metric(&runs[4], "transfer_efficiency"),
        0.987508,
        1e-6,
        "transfer",
    );
}

#[test]
fn a_baseline_is_shown_beside_the_run() {
    let text = pop_cli!("metrics", heat(4), "--baseline", heat(2), "--label", "new")
        .succeeds()
        .stdout;
    for words in ["2x2 (baseline)", "4x2 (new)", "Change", " pt", "relax"] {
        assert!(text.contains(words), "no {words} in\n{text}");
    }
}

#[test]
fn a_threshold_fails_with_1_and_one_that_cannot_be_checked_with_2() {
    // The parallel efficiencies are 0.82 and 0.52.
    pop_cli!(
        "metrics",
        heat(2),
        "--fail-below",
        "parallel_efficiency=0.8"
    )
    .succeeds();
    let failed = pop_cli!(
        "metrics",
        heat(2),
        heat(8),
        "--fail-below",
        "parallel_efficiency=80%"
    )
    .exits(1);
    assert!(
        failed.stdout.contains("Parallel efficiency")
            && failed.stderr.contains("c2: parallel_efficiency is 0.52")
    );
    let profile = crate::common::heat_profile(2);
    pop_cli!(
        "metrics",
        profile,
        "--fail-below",
        "transfer_efficiency=0.1"
    )
    .refuses(&["cannot check", "trace"]);
    pop_cli!("metrics", profile, "--fail-below", "mpi_load_balance=0.1")
        .refuses(&["additive model"]);
    pop_cli!("metrics", profile, "--fail-below", "load_balanse=0.1").refuses(&["`load_balance`"]);
    pop_cli!("metrics", profile, "--fail-below", "load_balance=80").refuses(&["fractions"]);
}

/// The series of the corpus that have four runs or more.
fn long_series() -> [Vec<std::path::PathBuf>; 2] {
    let heat = |size| {
        test_support::corpus(&format!(
            "measured/heat-{size}/scorep_heat_{size}_preset_pop_c2"
        ))
    };
    let lulesh =
        |ranks| test_support::corpus(&format!("public/lulesh-scaling/lulesh.p{ranks}.size30.r1"));
    [
        ["1x1", "2x2", "4x2", "8x2"].map(heat).into(),
        [27, 64, 125, 216, 343].map(lulesh).into(),
    ]
}

#[test]
#[ignore = "needs the corpus"]
fn a_projection_of_real_runs_holds_the_run_that_it_was_not_shown() {
    for inputs in long_series() {
        let metrics = |inputs: &[_], options: &[&str]| {
            end_to_end::run(
                end_to_end::program!()
                    .arg("metrics")
                    .args(inputs)
                    .args(options),
            )
        };
        let series = metrics(
            &inputs,
            &["--skip-init", "--project=4096,1024", "--format=json"],
        )
        .json();
        let (fit, largest) = (&series["projection_fit"], &series["runs"][inputs.len() - 1]);
        let number = |value: &serde_json::Value| value.as_f64().unwrap();
        let holds = |projection: &serde_json::Value, key: &str, value: f64| {
            let [low, high] = [0, 1].map(|end| number(&projection["range"][key][end]));
            assert!(
                0.0 <= low && (low..=high).contains(&value),
                "{key}: {projection}"
            );
        };
        let mut before = number(&largest["metrics"]["global_efficiency"]);
        holds(&fit["check"], "global_efficiency", before);
        for (position, threads) in [1024, 4096].into_iter().enumerate() {
            let projection = &series["projections"][position];
            let keys = [
                "global_efficiency",
                "parallel_efficiency",
                "computation_scaling",
            ];
            let values @ [global, parallel, computation] =
                keys.map(|key| number(&projection["metrics"][key]));
            (keys.iter().zip(values)).for_each(|(key, value)| holds(projection, key, value));
            assert_eq!(projection["threads"], threads);
            assert!((global / (parallel * computation) - 1.0).abs() < 1e-9 && global < before);
            before = global;
        }
    }
}

#[test]
fn a_projection_is_told_from_a_measurement_in_every_format() {
    // The ranks share 64 s of work and then wait for 1 s, so the efficiency is 64 / (64 + ranks).
    let folder = tempfile::tempdir().unwrap();
    let inputs = [2u32, 4, 8, 16].map(|ranks| {
        let (mut trace, work) = (
            otf2_lite::TraceBuilder::new(ranks as _),
            64_000_000_000 / u64::from(ranks),
        );
        for rank in 0..ranks {
            let end = work + 1_000_000_000;
            (trace
                .rank(rank as _)
                .enter(0, "main")
                .visit(0, work, "solve"))
            .barrier(work, end)
            .leave(end);
        }
        let anchor = folder.path().join(format!("run{ranks}.otf2"));
        trace.write(&anchor).unwrap();
        anchor
    });
    let command = |name: &str, inputs: &[_], options: &[&str]| {
        let options = [&["--project", "192"], options].concat();
        end_to_end::run(
            end_to_end::program!()
                .arg(name)
                .args(inputs)
                .args(options)
                .current_dir(&folder),
        )
    };
    let projection = &command("metrics", &inputs, &["--format=json"]).json()["projections"][0];
    assert!((projection["metrics"]["global_efficiency"].as_f64().unwrap() - 0.25).abs() < 1e-6);
    assert_eq!(projection["limiting_factor"], "transfer_efficiency");

    command("audit", &inputs, &["-o", "audit.md"]).succeeds();
    let audit = std::fs::read_to_string(folder.path().join("audit.md")).unwrap();
    assert!(audit.contains("(audit-figures/projection.svg)"));
    let printed = ["table", "markdown"].map(|it| {
        command("metrics", &inputs, &["--format", it])
            .succeeds()
            .stdout
    });
    for text in printed.into_iter().chain([audit]) {
        for words in [
            "estimated, not measured",
            "of about 25% (range:",
            "~25%",
            "predict about 80% for 16x1",
        ] {
            assert!(text.contains(words), "no {words:?} in {text}");
        }
    }
    let csv = command("metrics", &inputs, &["--format=csv"])
        .succeeds()
        .stdout;
    let rows = Vec::from_iter(csv.lines().map(|line| Vec::from_iter(line.split(','))));
    let column = |name| rows[0].iter().position(|it| *it == name).unwrap();
    let bases = Vec::from_iter(rows[4..].iter().map(|row| row[column("basis")]));
    assert_eq!(
        bases,
        ["measured", "projected", "projected_low", "projected_high"]
    );
    assert_eq!(
        (rows[5][column("threads")], rows[5][column("runtime")]),
        ("192", "")
    );
    assert!((rows[5][column("speedup")].parse::<f64>().unwrap() - 33.0 / (4.0 / 3.0)).abs() < 1e-4);

    command("metrics", &inputs[..3], &[]).refuses(&["four different numbers of threads"]);
}
