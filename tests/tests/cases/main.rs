//! The small inputs in `tests/cases`, each with the values that its `claims.json` demands.

mod ways_to_wait;

use std::path::Path;

use end_to_end::{Finished, copy_folder, program, run};
use regex::Regex;
use serde_json::Value;
use test_support::repository;

/// Room for the microseconds that the cases' MPI calls cost.
const RELATIVE: f64 = 1e-3;
const ABSOLUTE: f64 = 3e-5;

macro_rules! cases {
    ($($name:ident)*) => {
        $(#[test]
        fn $name() {
            check(&stringify!($name).replace('_', "-"));
        })*

        #[test]
        fn every_folder_has_its_test() {
            let folders = repository().join("tests/cases").read_dir().unwrap();
            let folders = folders.filter(|it| it.as_ref().unwrap().path().is_dir());
            assert_eq!(folders.count(), [$(stringify!($name)),*].len());
        }
    };
}

cases! {
    absurd_ipc_on_one_thread
    bad_nesting
    broadcast_sizes_as_paraver
    counter_sets_change
    counter_steps_back
    depth_limit_hides_mpi
    extrae_burst_mode
    extrae_hybrid
    extrae_mpi_io
    extrae_new_openmp_numbers
    extrae_opencl
    extrae_polling
    extrae_posix_io
    extrae_tasks
    formula_as_a_region_name
    hip_calls_in_a_profile
    master_calls_mpi_in_a_team
    metric_modes
    native_counter_names
    neighbourhood_collective
    neighbourhood_collective_without_records
    no_communication_recorded
    nvtx_range_is_useful
    one_rank_is_always_critical
    openmp_target_in_a_profile
    polling_half_in_the_loop
    ranks_share_a_gpu
    receive_without_its_record
    receiver_clock_behind
    receives_completed_in_reverse
    stale_scout_file
    stamp_near_the_top
    taskgroup_is_no_barrier
    threads_tie_at_a_barrier
    tree_shows_large_maximum
    wait_in_fence
    wait_in_probe
    wait_in_recv_control
    wait_in_win_wait
    weak_series_without_counters
    worker_calls_mpi
}

fn check(name: &str) {
    let folder = tempfile::tempdir().unwrap();
    copy_folder(repository().join("tests/cases").join(name), folder.path());
    let case: Value =
        serde_json::from_slice(&std::fs::read(folder.path().join("claims.json")).unwrap()).unwrap();
    for command in case["setup"].as_array().unwrap() {
        execute(command, folder.path()).succeeds();
    }
    for claim in case["claims"].as_array().unwrap() {
        let (found, expected) = (
            view(execute(&claim["command"], folder.path()), claim),
            &claim["expected"],
        );
        let holds = match found.as_f64().zip(expected.as_f64()) {
            Some((found, expected)) => {
                let within = claim["within"].as_f64().unwrap_or(RELATIVE);
                (found - expected).abs() <= ABSOLUTE.max(within * found.abs().max(expected.abs()))
            }
            None => found == *expected || (found.is_null() && claim["or_unknown"] == true),
        };
        assert!(holds, "{}: {found} for {expected}", claim["what"]);
    }
}

fn execute(command: &Value, folder: &Path) -> Finished {
    run(program!()
        .args(text(command).split_whitespace())
        .current_dir(folder))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn view(result: Finished, claim: &Value) -> Value {
    let regex = |pattern: &str| Regex::new(pattern).unwrap();
    match text(&claim["view"]) {
        "exit" => result.code.into(),
        "text" => regex(text(&claim["pattern"]))
            .is_match(&(result.stderr + &result.stdout))
            .into(),
        "json" => follow(&result.json(), text(&claim["path"])).clone(),
        "cells" => {
            let is_claimed = |row: &&Value| {
                let region = text(&claim["region"]);
                row["metric"] == claim["metric"]
                    && (region.is_empty()
                        || text(&row["callpath"]).rsplit('/').next() == Some(region))
            };
            items(&result.json())
                .filter(is_claimed)
                .map(|row| row["value"].as_f64().unwrap())
                .sum::<f64>()
                .into()
        }
        "findings" => {
            let line = |finding: &Value| {
                let place = |place: &Value| format!("{}@{}", text(&place["name"]), place["file"]);
                format!(
                    "{}:{}",
                    text(&finding["kind"]),
                    Vec::from_iter(items(&finding["places"]).map(place)).join(",")
                )
            };
            let pattern = regex(&format!("^({})", text(&claim["pattern"])));
            (items(&result.json()["runs"]).flat_map(|run| items(&run["findings"])))
                .any(|it| pattern.is_match(&line(it)))
                .into()
        }
        "formulas" => regex("(?m)(^|,)\"?=")
            .find_iter(&result.succeeds().stdout)
            .count()
            .into(),
        other => panic!("no view {other}"),
    }
}

/// Follows a dotted path, in which KEY=VALUE picks an element of a list.
fn follow<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |value, step| {
        let next = match (step.split_once('='), step.parse::<usize>()) {
            (Some((key, wanted)), _) => items(value).find(|item| item[key] == wanted),
            (None, Ok(index)) => value.get(index),
            (None, Err(_)) => value.get(step),
        };
        next.unwrap_or_else(|| panic!("no {step} in {value}"))
    })
}
