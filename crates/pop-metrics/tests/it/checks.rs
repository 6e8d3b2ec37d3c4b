//! Doubts that follow from the values of a profile.

use pop_metrics::advice::Category;
use pop_metrics::{Focus, Key, Lcpi, LcpiOptions, Measurement, Query, WarningKind};

use crate::made::{Made, assess, reason, warned};

fn sound() -> Made {
    Made::new(&[1, 1])
        .time("main > MPI_Barrier", &[0.0, 0.0])
        .time("main", &[10.0, 10.0])
        .set("visits", "main", &[1.0, 1.0])
        .set("PAPI_TOT_INS", "main", &[3e10, 3e10])
        .set("PAPI_TOT_CYC", "main", &[2e10, 2e10])
}

#[track_caller]
fn assert_finds(made: Made, kind: WarningKind, words: &str, trusted: bool) {
    let run = made.measurement();
    let messages = warned(&assess(&run, Focus::default()), kind);
    assert!(messages.contains(words), "no {words:?} in {messages:?}");
    assert_eq!(run.check().unwrap().trusted, trusted);
}

#[test]
fn a_sound_profile_has_no_warning() {
    assert_eq!(sound().measurement().check().unwrap().warnings, []);
}

#[test]
fn absurd_stuck_and_wrapped_counters_are_found() {
    let counters = WarningKind::Counters;
    assert_finds(
        sound().set("PAPI_TOT_INS", "main", &[3e10, 34e10]),
        counters,
        "IPC of 17.0",
        false,
    );
    assert_finds(
        sound().set("PAPI_TOT_CYC", "main", &[2e10, 0.0]),
        counters,
        "stuck: it counted nothing on 1 of 2",
        false,
    );
    assert_finds(
        sound().set("PAPI_L3_TCM", "main", &[1e18, 5.0]),
        counters,
        "PAPI_L3_TCM is absurd",
        false,
    );
    assert_finds(
        sound().set("PAPI_L2_DCM", "main > f", &[-4e9, 5.0]),
        counters,
        "PAPI_L2_DCM wrapped",
        false,
    );
    assert_finds(
        sound().set("PAPI_L2_DCM", "main > f", &[-9.0, 5.0]),
        counters,
        "down to -9",
        true,
    );
}

#[test]
fn counters_that_give_no_ipc_are_unavailable() {
    let ipc = |instructions| {
        assess(
            &sound()
                .set("PAPI_TOT_INS", "main", instructions)
                .measurement(),
            Focus::default(),
        )
        .metrics
    };
    assert!(reason(&ipc(&[0.0, 0.0]), Key::Ipc).contains("counted nothing"));
    assert!(reason(&ipc(&[3e10, -4e9]), Key::Ipc).contains("wrapped"));
}

#[test]
fn tiny_functions_that_dominate_the_visits_are_found() {
    let called = |seconds| {
        sound()
            .time("main > get", &[seconds; 2])
            .set("visits", "main > get", &[1e8; 2])
    };
    assert_finds(called(10.0), WarningKind::TinyFunctions, "`get`", false);
    // Visits of 5 ns did not take 100 ns to record: 0.5 s of 10.5 s is all that it can be.
    assert_finds(
        called(0.5),
        WarningKind::TinyFunctions,
        "about 4.8% of",
        true,
    );
    // 4 ms of 10 s is not nothing.
    assert_finds(
        called(0.004),
        WarningKind::TinyFunctions,
        "about 0.04% of",
        true,
    );
    // At 10 microseconds a visit, the function is not tiny.
    assert_eq!(called(1000.0).measurement().check().unwrap().warnings, []);
}

#[test]
fn start_up_and_flushes_warn_above_their_shares() {
    let with = |path, seconds| sound().time(path, &[seconds, 0.0]);
    assert_finds(
        with("main > MPI_Init", 0.6),
        WarningKind::Startup,
        "5.7%",
        true,
    );
    assert_finds(
        with("main > TRACE BUFFER FLUSH", 0.2),
        WarningKind::Flushes,
        "2.0%",
        false,
    );
    for below in [
        with("main > MPI_Init", 0.5),
        with("main > TRACE BUFFER FLUSH", 0.1),
    ] {
        assert_eq!(below.measurement().check().unwrap().warnings, []);
    }
    assert_eq!(
        assess(
            &with("main > MPI_Init", 0.6).measurement(),
            Focus::default().skip_init()
        )
        .warnings,
        []
    );
}

#[test]
fn impossible_times_never_pass_unflagged() {
    assert_finds(
        sound().time("main > MPI_Send", &[-3.0, 0.0]),
        WarningKind::Times,
        "negative",
        false,
    );
    let error = |made: Made| {
        made.measurement()
            .assess(&Query::default())
            .unwrap_err()
            .to_string()
    };
    assert!(error(sound().time("main", &[f64::NAN, 1.0])).contains("not finite"));
    assert!(error(sound().set("mpi_latesender", "main", &[f64::NAN, 0.0])).contains("not finite"));
    assert!(error(sound().time("main", &[0.0, 0.0])).contains("no CPU thread has any time"));
}

#[test]
fn a_wrong_count_is_in_no_result_and_spoils_no_other_focus() {
    // On the second rank, `f` has an IPC of 40, but the thread as a whole one of 1.7.
    let run = sound()
        .time("main > f", &[0.1, 0.1])
        .set("PAPI_TOT_INS", "main > f", &[2e8, 4e9])
        .set("PAPI_TOT_CYC", "main > f", &[1e8, 1e8])
        .time("main > g", &[1.0, 1.0])
        .set("PAPI_TOT_INS", "main > g", &[3e9, 3e9])
        .set("PAPI_TOT_CYC", "main > g", &[1e9, 1e9])
        .measurement();
    let whole = assess(&run, Focus::default()).metrics;
    for key in [Key::Ipc, Key::UsefulInstructions, Key::FrequencyGhz] {
        assert!(reason(&whole, key).contains("rank 1, thread 0 in `f`, with an IPC of 40.0"));
    }
    let ipc = |focus| assess(&run, focus).metrics.get(Key::Ipc);
    assert_eq!(ipc(Focus::default().region("g")), Some(3.0));
    let mut first_rank = Focus::default().region("f");
    first_rank.ranks = vec![0..=0];
    assert_eq!(ipc(first_rank), Some(2.0));

    let mut options = LcpiOptions::default();
    options.threshold = 0.001;
    let sections = Lcpi::new(&run, &options).unwrap().sections;
    let cpi = |name| {
        let section = sections.iter().find(|section| section.name == name);
        section.unwrap().value(Category::Overall)
    };
    assert_eq!([cpi("f"), cpi("g")], [None, Some(1.0 / 3.0)]);
}

#[test]
fn a_mean_of_runs_leaves_out_the_run_with_a_wrong_count() {
    let folder = tempfile::tempdir().unwrap();
    let paths = [3e10, 40e10, 3e10]
        .iter()
        .zip(["a", "b", "c"])
        .map(|(&count, name)| {
            let path = folder.path().join(format!("{name}.cubex"));
            let run = sound().set("PAPI_TOT_INS", "main", &[3e10, count]);
            run.profile().write(&path).unwrap();
            path
        });
    let run = assess(&Measurement::merge(paths).unwrap(), Focus::default());
    assert_eq!(run.metrics.get(Key::Ipc), Some(1.5));
    assert!(warned(&run, WarningKind::Counters).contains("b.cubex: PAPI_TOT_INS is absurd"));
}

#[test]
fn what_hides_mpi_time_is_found() {
    let hidden = WarningKind::Incomplete;
    let collapsed = |seconds| sound().time("main > solve > COLLAPSE", &[0.0, seconds]);
    assert_finds(collapsed(10.0), hidden, "`solve`, with up to 50%", false);
    assert_finds(collapsed(0.01), hidden, "depth limit", true);
    let with = |call| {
        Made::new(&[1, 1])
            .time("main", &[1.0; 2])
            .time(call, &[0.0; 2])
    };
    assert_finds(with("main > MPI_Init"), hidden, "no communication", true);
    assert_finds(with("main > MPI_Irecv"), hidden, "no MPI_Wait", true);
    let warnings = |made: Made| made.measurement().check().unwrap().warnings.len();
    assert_eq!(warnings(with("main > f")), 1);
    assert_eq!(
        warnings(with("main > MPI_Irecv").time("main > MPI_Waitall", &[0.0; 2])),
        0
    );
}
