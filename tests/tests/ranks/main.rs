//! The program under `mpiexec`. Only with the feature `mpi`.
#![cfg(feature = "mpi")]

use std::path::Path;
use std::process::Command;

use end_to_end::{Finished, command, copy_folder, pop_cli, run};
use test_support::{example, real_traces};

fn on_ranks(ranks: u32, arguments: &[&str], input: &Path) -> Command {
    let mut mpiexec = command("mpiexec");
    mpiexec.args([
        "--oversubscribe",
        "--timeout",
        "120",
        "-n",
        &ranks.to_string(),
    ]);
    mpiexec
        .arg(env!("CARGO_BIN_EXE_pop-cli-under-test"))
        .args(arguments)
        .arg(input);
    mpiexec
}

/// The build without the feature if `POP_PLAIN` names it, else this one without `mpiexec`.
fn plain(arguments: &[&str], input: &Path) -> Finished {
    let program = std::env::var_os("POP_PLAIN");
    let program = program.unwrap_or(env!("CARGO_BIN_EXE_pop-cli-under-test").into());
    run(command(program).args(arguments).arg(input))
}

#[test]
#[ignore = "needs the corpus"]
fn one_two_and_three_ranks_write_the_bytes_of_the_plain_build() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("trace.cubex");
    let arguments = ["analyze", "--raw", "-o", output.to_str().unwrap()];
    let mut anchors = real_traces();
    anchors.retain(|trace| trace.extension().is_some_and(|it| it == "otf2"));
    for anchor in anchors {
        let printed = plain(&arguments, &anchor).succeeds().stdout;
        let written = std::fs::read(&output).unwrap();
        for ranks in 1..=3 {
            std::fs::remove_file(&output).unwrap();
            assert_eq!(
                run(&mut on_ranks(ranks, &arguments, &anchor))
                    .succeeds()
                    .stdout,
                printed
            );
            assert!(
                std::fs::read(&output).unwrap() == written,
                "{}: {ranks}",
                anchor.display()
            );
        }
    }
}

#[test]
fn the_runs_of_a_series_take_turns_at_the_ranks() {
    let [small, large] =
        ["2x2", "8x2"].map(|size| example(&format!("scorep_heat_{size}_preset_pop_c2")));
    let arguments = ["metrics", "--format", "json", small.to_str().unwrap()];
    let expected = pop_cli!(arguments[0], arguments[1], arguments[2], small, large).json();
    assert_eq!(run(&mut on_ranks(3, &arguments, &large)).json(), expected);
}

#[test]
fn an_error_on_the_last_rank_ends_all_with_one_message() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("run");
    copy_folder(
        example("scorep_heat_4x2_preset_pop_c2/scorep_heat_4x2_c1"),
        &trace,
    );
    std::fs::remove_file(trace.join("traces/3.evt")).unwrap();
    let finished = run(&mut on_ranks(3, &["metrics"], &trace)).refuses(&["3.evt"]);
    assert_eq!(
        finished.stderr.matches("3.evt").count(),
        1,
        "{}",
        finished.stderr
    );
}
