//! The repeated main phase, in call trees of the usual shapes.

use pop_metrics::{Key, MainPhase, Measurement};

use crate::made::{Made, assess};

/// Two ranks that agree. Each row is a call path, its own time and its visits.
fn run(rows: &[(&str, f64, f64)]) -> Measurement {
    let add = |made: Made, &(path, time, visits): &(&str, f64, f64)| {
        made.time(path, &[time; 2])
            .set("visits", path, &[visits; 2])
    };
    rows.iter().fold(Made::new(&[1, 1]), add).measurement()
}

/// The name of the main phase of the first run, and its runtime.
fn phase(runs: &[Measurement]) -> (String, f64) {
    let phase = MainPhase::find(runs).unwrap();
    let runtime = assess(&runs[0], phase.focus).metrics.get(Key::Runtime);
    (phase.name, runtime.unwrap())
}

const START: [(&str, f64, f64); 3] = [
    ("app", 0.0, 1.0),
    ("app > main", 0.0, 1.0),
    ("app > main > MPI_Init", 8.0, 1.0),
];

fn after_start(rows: &[(&str, f64, f64)]) -> Measurement {
    run(&[&START, rows].concat())
}

#[test]
fn a_longer_start_up_with_a_loop_of_its_own_is_left_out() {
    let run = after_start(&[
        ("app > main > setup", 60.0, 1.0),
        ("app > main > setup > distance", 40.0, 1e6),
        ("app > main > setup > MPI_Bcast", 0.0, 1.0),
        ("app > main > step", 18.0, 10.0),
        ("app > main > step > MPI_Allreduce", 2.0, 10.0),
    ]);
    let found = MainPhase::find(std::slice::from_ref(&run)).unwrap();
    assert_eq!((found.repeated, found.iterations), (true, Some(10)));
    // 100 s of the 120 s outside MPI_Init.
    assert!(found.reason.contains("`setup` (83%)"), "{}", found.reason);
    assert_eq!(phase(&[run]), ("step".into(), 20.0));
}

#[test]
fn a_function_that_holds_only_the_loop_stands_for_it() {
    let run = after_start(&[
        ("app > main > solve", 1.0, 1.0),
        ("app > main > solve > sweep", 6.0, 50.0),
        ("app > main > solve > MPI_Allreduce", 1.0, 50.0),
        ("app > main > report", 2.0, 1.0),
    ]);
    assert_eq!(phase(&[run]), ("solve".into(), 8.0));
}

#[test]
fn a_loop_in_main_keeps_all_its_parts_and_loses_what_runs_once() {
    let run = after_start(&[
        ("app > main > read", 30.0, 1.0),
        ("app > main > push", 6.0, 50.0),
        ("app > main > field", 4.0, 50.0),
        ("app > main > MPI_Allreduce", 2.0, 50.0),
        ("app > main > write", 3.0, 1.0),
    ]);
    assert_eq!(
        phase(&[run]),
        ("main without read, write and MPI's start-up".into(), 12.0)
    );
}

#[test]
fn a_small_loop_before_the_real_work_is_no_main_phase() {
    let run = after_start(&[
        ("app > main > read_line", 2.0, 100.0),
        ("app > main > read_line > MPI_Bcast", 0.0, 100.0),
        ("app > main > factorise", 10.0, 1.0),
    ]);
    assert!(
        !MainPhase::find(std::slice::from_ref(&run))
            .unwrap()
            .repeated
    );
    assert_eq!(phase(&[run]).1, 12.0);
}

#[test]
fn a_namesake_in_the_start_up_is_not_selected() {
    let run = after_start(&[
        ("app > main > setup", 5.0, 1.0),
        ("app > main > setup > step", 1.0, 1.0),
        ("app > main > step", 9.0, 10.0),
        ("app > main > step > MPI_Barrier", 1.0, 10.0),
    ]);
    assert_eq!(phase(&[run]), ("main/step".into(), 10.0));
}

#[test]
fn runs_that_share_no_loop_are_compared_whole() {
    let with = |name: &str| {
        let (step, call) = (
            format!("app > main > {name}"),
            format!("app > main > {name} > MPI_Barrier"),
        );
        after_start(&[
            ("app > main > setup", 5.0, 1.0),
            (&step, 9.0, 10.0),
            (&call, 1.0, 10.0),
        ])
    };
    assert_eq!(phase(&[with("step"), with("step")]).1, 10.0);
    assert_eq!(phase(&[with("step"), with("advance")]).1, 15.0);
    assert!(MainPhase::find(&[]).is_err());
}

/// One process without MPI.
fn serial(rows: &[(&str, f64, f64)]) -> Measurement {
    let add = |made: Made, &(path, time, visits): &(&str, f64, f64)| {
        made.time(path, &[time]).set("visits", path, &[visits])
    };
    rows.iter().fold(Made::new(&[1]), add).measurement()
}

#[test]
fn a_loop_that_fills_the_matrices_does_not_displace_their_product() {
    for (own, fill, calls) in [(40.0, 45.0, 2.0), (0.0, 85.0, 3.0), (0.0, 85.0, 1000.0)] {
        let run = serial(&[
            ("main", own, 1.0),
            ("main > fill", fill, calls),
            ("main > multiply", 15.0, 1.0),
        ]);
        assert_eq!(phase(&[run]), ("the whole run".into(), 100.0));
    }
}

#[test]
fn a_loop_that_checks_the_result_is_no_main_phase() {
    let run = serial(&[
        ("main", 0.0, 1.0),
        ("main > multiply", 90.0, 1.0),
        ("main > compare", 10.0, 1000.0),
    ]);
    assert_eq!(phase(&[run]), ("the whole run".into(), 100.0));
}

#[test]
fn a_serial_time_step_is_found_between_its_input_and_output() {
    let run = serial(&[
        ("main", 0.0, 1.0),
        ("main > read", 55.0, 1.0),
        ("main > step", 42.0, 100.0),
        ("main > write", 3.0, 1.0),
    ]);
    assert_eq!(phase(&[run]), ("step".into(), 42.0));
}

#[test]
fn a_loop_that_distributes_the_input_does_not_displace_the_work_on_it() {
    let run = after_start(&[
        ("app > main > read_block", 12.0, 100.0),
        ("app > main > read_block > MPI_Bcast", 0.0, 100.0),
        ("app > main > factorise", 10.0, 1.0),
    ]);
    assert_eq!(phase(&[run]).1, 22.0);
}

#[test]
fn a_loop_over_the_mesh_in_the_start_up_does_not_join_the_time_steps() {
    let run = serial(&[
        ("main", 0.0, 1.0),
        ("main > build", 0.0, 1.0),
        ("main > build > add_node", 40.0, 1e7),
        ("main > step", 60.0, 100.0),
    ]);
    assert_eq!(phase(&[run]), ("step".into(), 60.0));
}
