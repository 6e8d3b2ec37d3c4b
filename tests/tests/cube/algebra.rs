use end_to_end::{pop_cli, program, run};

use crate::{sample, total};

#[test]
fn mean_diff_and_merge_of_a_profile_with_itself() {
    let work = tempfile::tempdir().unwrap();
    for command in ["mean", "merge", "diff"] {
        run(program!()
            .current_dir(&work)
            .args(["cube", command])
            .args([sample(2), sample(2)]))
        .succeeds();
    }
    for same in ["mean.cubex", "merge.cubex"] {
        assert_eq!(
            pop_cli!("cube", "cmp", sample(2), work.path().join(same))
                .succeeds()
                .stdout,
            "equal\n"
        );
    }
    assert_eq!(total(work.path().join("diff.cubex"), "time"), 0.0);
    let differences = pop_cli!(
        "cube",
        "cmp",
        sample(2),
        work.path().join("diff.cubex"),
        "--top",
        "1"
    )
    .exits(1)
    .stdout;
    assert!(
        differences.starts_with("visits at heat, rank 0 thread 0: 1 against 0\n"),
        "{differences}"
    );
}

#[test]
fn a_smaller_run_is_subtracted_thread_by_thread_with_a_warning() {
    let work = tempfile::tempdir().unwrap();
    let finished = pop_cli!(
        "cube",
        "diff",
        sample(2),
        sample(4),
        "-o",
        work.path().join("d")
    )
    .succeeds();
    assert!(finished.stderr.contains("a missing thread counts as zero"));
    assert_eq!(
        total(work.path().join("d.cubex"), "visits"),
        total(sample(2), "visits") - total(sample(4), "visits")
    );
}

#[test]
fn cut_keeps_totals_and_names_an_unknown_region() {
    let work = tempfile::tempdir().unwrap();
    let cut = work.path().join("cut.cube.gz");
    pop_cli!("cube", "cut", sample(2), "-p", "solve", "-o", cut).succeeds();
    assert_eq!(
        total(&cut, "PAPI_TOT_INS"),
        total(sample(2), "PAPI_TOT_INS")
    );
    assert!(
        pop_cli!("cube", "cmp", sample(2), cut)
            .exits(1)
            .stdout
            .contains("call path heat/main/solve: only in the first")
    );
    pop_cli!("cube", "cut", sample(2), "-r", "solv", "-o", cut).refuses(&["profile.cubex", "solv"]);
}

#[test]
fn remapping_changes_no_efficiency() {
    let work = tempfile::tempdir().unwrap();
    let remapped = work.path().join("summary.cubex");
    pop_cli!("cube", "remap", "-d", "-s", sample(2), "-o", remapped).succeeds();
    let [raw, processed] = [sample(2), remapped.clone()].map(|path| {
        pop_cli!("metrics", path, "--format", "json").json()["runs"][0]["metrics"].take()
    });
    for (key, value) in raw.as_object().unwrap() {
        match (value.as_f64(), processed[key].as_f64()) {
            (Some(a), Some(b)) => assert!((a - b).abs() <= 1e-9 * a.abs(), "{key}"),
            (a, b) => assert_eq!(a, b, "{key}"),
        }
    }
    assert!((raw["useful_time"].as_f64().unwrap() - total(remapped, "comp")).abs() < 1e-9);
}

#[test]
fn a_failure_leaves_the_old_output_and_the_inputs_whole() {
    let work = tempfile::tempdir().unwrap();
    let (output, spec) = (work.path().join("out.cubex"), work.path().join("loop.spec"));
    std::fs::copy(sample(2), &output).unwrap();
    let metric = |name, operand| {
        format!(
            "<metric type=\"POSTDERIVED\"><uniq_name>{name}</uniq_name><cubepl>metric::{operand}()</cubepl></metric>"
        )
    };
    std::fs::write(
        &spec,
        format!(
            "<metrics>{}{}</metrics>",
            metric("hen", "egg"),
            metric("egg", "hen")
        ),
    )
    .unwrap();
    pop_cli!("cube", "remap", sample(2), "-r", spec, "-o", output)
        .refuses(&["cycle", "hen -> egg -> hen"]);
    pop_cli!("cube", "mean", output, sample(2), "-o", output).refuses(&["also an input"]);
    pop_cli!("cube", "diff", sample(2), "-o", output).refuses(&["exactly two"]);
    assert_eq!(
        std::fs::read(&output).unwrap(),
        std::fs::read(sample(2)).unwrap()
    );
    assert_eq!(work.path().read_dir().unwrap().count(), 2);
}

#[test]
fn the_bytes_do_not_depend_on_the_number_of_threads() {
    let work = tempfile::tempdir().unwrap();
    let [one, two] = ["1", "2"].map(|jobs| {
        pop_cli!(
            "cube",
            "remap",
            sample(4),
            "--compress",
            "--jobs",
            jobs,
            "-o",
            work.path().join("out")
        )
        .succeeds();
        std::fs::read(work.path().join("out.cubex")).unwrap()
    });
    assert!(one == two);
}
