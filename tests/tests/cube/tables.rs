//! `tree`, `dump`, `ranks`, `compare` and `pairs` on runs whose values are plain arithmetic.

use std::path::{Path, PathBuf};

use cube_io::{Cnode, DataType, Metric, MetricKind, ProfileBuilder, Region};
use end_to_end::pop_cli;
use otf2_lite::TraceBuilder;
use serde_json::{Value, json};

const MS: u64 = 1_000_000;

/// Each call path has its depth, its region and its own time on each thread. Every thread visits it
/// once, and completes 1000 instructions a second.
fn profile(file: PathBuf, threads: u32, paths: &[(usize, &str, &[f64])]) -> PathBuf {
    let mut builder = ProfileBuilder::new();
    let time = Metric::new("time", DataType::Double, "sec").with_kind(MetricKind::Inclusive);
    let time = builder.add_metric_given_exclusive(time);
    let visits = builder.add_metric(Metric::new("visits", DataType::Uint64, "occ"));
    let counter = builder.add_metric(Metric::new("PAPI_TOT_INS", DataType::Uint64, "#"));
    for rank in 0..paths[0].2.len() as u32 / threads {
        builder.add_process(rank, threads);
    }
    let (mut callers, mut regions) = (Vec::new(), std::collections::HashMap::new());
    for &(depth, name, times) in paths {
        let (paradigm, role) = match name {
            "MPI_Barrier" => ("mpi", "barrier"),
            _ if name.starts_with("!$omp") => ("openmp", "loop"),
            _ => ("compiler", "function"),
        };
        let new = || builder.add_region(Region::new(name, paradigm, role));
        let region = *regions.entry(name).or_insert_with(new);
        callers.truncate(depth);
        let cnode = builder.add_cnode(Cnode::new(region, callers.last().copied()));
        callers.push(cnode);
        builder.set_row(time, cnode, times.to_vec());
        builder.set_row(visits, cnode, vec![1u64; times.len()]);
        builder.set_row(
            counter,
            cnode,
            Vec::from_iter(times.iter().map(|it| (it * 1e3) as u64)),
        );
    }
    builder.build().unwrap().write(&file).unwrap();
    file
}

/// Two ranks. `relax` is called from two places, in one of them recursively.
fn solver(folder: &Path) -> PathBuf {
    let paths: &[(usize, &str, &[f64])] = &[
        (0, "main", &[1.0, 1.0]),
        (1, "relax", &[2.0, 0.0]),
        (1, "__heat_MOD_solve", &[0.5, 0.5]),
        (2, "relax", &[8.0, 4.0]),
        (3, "relax", &[1.0, 1.0]),
        (2, "MPI_Barrier", &[0.25, 6.25]),
    ];
    profile(folder.join("solver.cubex"), 1, paths)
}

/// These keys of each item of a list.
fn pick(list: &Value, keys: &[&str]) -> Value {
    let items = list.as_array().unwrap().iter();
    Value::from_iter(items.map(|item| Value::from_iter(keys.iter().map(|key| item[key].clone()))))
}

#[test]
fn the_tree_keeps_what_is_long_on_one_rank_of_many() {
    let folder = tempfile::tempdir().unwrap();
    let on_one =
        |value, others| Vec::from_iter((0..200).map(|it| if it == 7 { value } else { others }));
    let (output, log) = (on_one(25.0, 0.0), on_one(0.5, 0.0));
    let paths = [
        (0, "main", &on_one(74.5, 100.0)[..]),
        (1, "output", &output),
        (1, "log", &log),
    ];
    let file = profile(folder.path().join("p.cubex"), 1, &paths);
    let keys = ["region", "maximum", "maximum_on"];
    let tree = pop_cli!("tree", file, "--format", "json").json();
    assert_eq!(
        pick(&tree["call_paths"], &keys),
        json!([["main", 100.0, [0, 0]], ["output", 25.0, [7, 0]]])
    );
    let flat = pop_cli!("tree", file, "--flat", "--format", "json").json();
    assert_eq!(
        pick(&flat["regions"], &keys)[1],
        json!(["output", 25.0, [7, 0]])
    );
    assert_eq!(flat["hidden_regions"], 1);
}

#[test]
fn tree_and_dump_take_a_focus() {
    let folder = tempfile::tempdir().unwrap();
    let file = solver(folder.path());
    let tree = pop_cli!(
        "tree",
        file,
        "--region",
        "heat::solve",
        "--exclude",
        "MPI_*",
        "--ranks",
        "1",
        "--format",
        "json"
    );
    assert_eq!(
        pick(
            &tree.json()["call_paths"],
            &["cnode", "depth", "readable_name", "inclusive"]
        ),
        json!([
            [2, 0, "heat::solve", 5.5],
            [3, 1, "relax", 5.0],
            [4, 2, "relax", 1.0]
        ])
    );
    let dump = pop_cli!(
        "dump",
        file,
        "--region",
        "solve/relax",
        "--ranks",
        "1",
        "--inclusive",
        "--zeros"
    );
    assert_eq!(
        dump.succeeds().stdout,
        "metric,cnode,callpath,location,rank,thread,value\n\
         time,3,main/__heat_MOD_solve/relax,1,1,0,5\n\
         time,4,main/__heat_MOD_solve/relax/relax,1,1,0,1\n"
    );
    pop_cli!("tree", file, "--region", "slove").refuses(&["solver.cubex", "`heat::solve`"]);
    pop_cli!("tree", file, "--exclude", "main").refuses(&["nothing is left"]);
    pop_cli!("dump", file, "--ranks", "2").refuses(&["no rank 2"]);
}

#[test]
fn a_raw_file_offers_the_derived_metrics() {
    let folder = tempfile::tempdir().unwrap();
    let file = solver(folder.path());
    assert_eq!(
        pop_cli!("tree", file, "-m", "mpi", "--format", "json").json()["total"],
        6.5
    );
    let dump = pop_cli!(
        "dump",
        file,
        "-m",
        "comp",
        "--region",
        "solve",
        "--inclusive",
        "--format",
        "json"
    );
    assert_eq!(pick(&dump.json(), &["cnode", "value"])[0], json!([2, 9.5]));
    pop_cli!("tree", file, "-m", "bytes").refuses(&["no metric \"bytes\""]);
    pop_cli!("tree", file, "-m", "mpi_time").refuses(&["it has time", "from these come", "comp"]);
}

#[test]
fn the_flat_view_joins_call_paths_and_counts_recursion_once() {
    let folder = tempfile::tempdir().unwrap();
    let flat = pop_cli!("tree", solver(folder.path()), "--flat", "--format", "json").json();
    assert_eq!(
        pick(
            &flat["regions"],
            &[
                "readable_name",
                "exclusive",
                "inclusive",
                "maximum",
                "visits"
            ]
        ),
        json!([
            ["relax", 16.0, 16.0, 11.0, 6.0],
            ["MPI_Barrier", 6.5, 6.5, 6.25, 2.0],
            ["main", 2.0, 25.5, 1.0, 2.0],
            ["heat::solve", 1.0, 21.5, 0.5, 2.0]
        ])
    );
}

#[test]
fn one_call_path_is_shown_by_rank_and_by_thread() {
    let folder = tempfile::tempdir().unwrap();
    let paths: &[(usize, &str, &[f64])] = &[
        (0, "main", &[9.0; 4]),
        (1, "solve", &[1.0, 2.0, 3.0, 4.0]),
        (2, "relax", &[10.0, 0.0, 0.0, 20.0]),
    ];
    let file = profile(folder.path().join("p.cubex"), 2, paths);
    let ranks = pop_cli!(
        "ranks",
        file,
        "--region",
        "main/solve",
        "-m",
        "time,papi_tot_ins",
        "--format",
        "json"
    )
    .json();
    assert_eq!(
        pick(&ranks["rows"], &["rank", "values"]),
        json!([[0, [13.0, 13000.0]], [1, [27.0, 27000.0]]])
    );
    assert_eq!(ranks["metrics"][0]["mean"], 20.0);
    let threads = pop_cli!(
        "ranks",
        file,
        "--region",
        "solve",
        "--threads",
        "--exclusive",
        "--ranks",
        "1",
        "--format",
        "json"
    );
    assert_eq!(
        pick(&threads.json()["rows"], &["rank", "thread", "values"]),
        json!([[1, 0, [3.0]], [1, 1, [4.0]]])
    );
}

#[test]
fn a_series_has_a_column_for_each_run_in_the_order_of_their_sizes() {
    let folder = tempfile::tempdir().unwrap();
    let small = solver(folder.path());
    let paths: &[(usize, &str, &[f64])] =
        &[(0, "main", &[1.0; 4]), (1, "relax", &[2.0, 4.0, 4.0, 6.0])];
    let large = profile(folder.path().join("large.cubex"), 1, paths);
    let table = pop_cli!("compare", large, small, "--format", "json").json();
    assert_eq!(
        pick(&json!([table]), &["runs", "totals"]),
        json!([[["2x1", "4x1"], [12.75, 5.0]]])
    );
    let rows = pick(&table["rows"], &["name", "values"]);
    assert_eq!(
        [&rows[0], &rows[1]],
        [
            &json!(["relax", [8.0, 4.0]]),
            &json!(["MPI_Barrier", [3.25, null]])
        ]
    );
    let paths = pop_cli!(
        "compare",
        small,
        large,
        "--rows",
        "call-path",
        "--inclusive",
        "-m",
        "PAPI_TOT_INS",
        "--format",
        "csv"
    );
    let text = paths.succeeds().stdout;
    assert!(
        text.contains("\nrelax,main/relax,2000,16000,14000\n"),
        "{text}"
    );
    pop_cli!("compare", small, large, "--rows", "wait-state")
        .refuses(&["solver.cubex", "need a trace"]);
}

#[test]
fn loops_of_one_file_stay_apart_and_are_followed_when_their_lines_move() {
    let folder = tempfile::tempdir().unwrap();
    let version = |name: &str, loops: [(&str, f64); 2]| {
        let [first, second] = loops.map(|it| [it.1]);
        let paths = [
            (0, "main", &[1.0][..]),
            (1, loops[0].0, &first),
            (1, loops[1].0, &second),
        ];
        profile(folder.path().join(name), 1, &paths)
    };
    let old = version(
        "old.cubex",
        [("!$omp for @a.c:10", 4.0), ("!$omp for @a.c:20", 4.0)],
    );
    for (first, second) in [(10, 20), (20, 33)] {
        let [first, second] = [first, second].map(|line| format!("!$omp for @a.c:{line}"));
        let new = version("new.cubex", [(&first, 1.0), (&second, 6.0)]);
        let series = pop_cli!("metrics", new, "--baseline", old, "--format", "json").json();
        assert_eq!(
            pick(
                &series["runs"][0]["comparison"]["regions"],
                &["name", "before", "after"]
            ),
            json!([[first, 4.0, 1.0], [second, 4.0, 6.0]])
        );
    }
}

/// Each rank but 0 sends it `100 * rank` bytes. Rank 1 does so after `late` ms, and the others at once.
fn gathering(folder: &Path, name: &str, ranks: u32, late: u64) -> PathBuf {
    let mut trace = TraceBuilder::new(ranks);
    trace.rank(0).enter(0, "main");
    for rank in 1..ranks {
        let (size, received) = (100 * u64::from(rank), (late + u64::from(rank)) * MS);
        let [sent, posted] = if rank == 1 {
            [late * MS, 0]
        } else {
            [0, received - MS]
        };
        (trace
            .rank(rank)
            .enter(0, "main")
            .send(sent, sent + 1, 0, 0, size))
        .leave(500 * MS);
        trace.rank(0).recv(posted, received, rank, 0, size);
    }
    trace.rank(0).leave(500 * MS);
    let anchor = folder.join(name).with_extension("otf2");
    trace.write(&anchor).unwrap();
    anchor
}

#[test]
fn before_and_after_are_compared_by_wait_state() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = [("old", 250), ("new", 125)].map(|it| gathering(folder.path(), it.0, 3, it.1));
    let table = pop_cli!(
        "compare",
        old,
        new,
        "--rows",
        "wait-state",
        "--format",
        "json"
    )
    .json();
    assert_eq!(
        pick(&table["rows"], &["key", "values", "change"]),
        json!([["mpi_latesender", [0.25, 0.125], -0.125]])
    );
    let places = pop_cli!(
        "compare",
        old,
        new,
        "--rows",
        "call-path",
        "-m",
        "mpi_latesender",
        "--format",
        "json"
    );
    assert_eq!(
        pick(&places.json()["rows"], &["name", "change"]),
        json!([["MPI_Recv", -0.125]])
    );
    let text = pop_cli!("metrics", new, "--baseline", old)
        .succeeds()
        .stdout;
    assert!(
        text.contains("Late Sender") && text.contains("-0.1250 s"),
        "{text}"
    );
}

#[test]
fn the_busiest_pairs_are_single_ranks_however_many_there_are() {
    let folder = tempfile::tempdir().unwrap();
    let trace = gathering(folder.path(), "traces", 130, 250);
    let keys = ["from", "to", "messages", "bytes", "waiting"];
    let pairs = pop_cli!("pairs", trace, "--top", "2", "--format", "json").json();
    assert_eq!(
        pick(&pairs["pairs"], &keys),
        json!([[129, 0, 1, 12900.0, 0.0], [128, 0, 1, 12800.0, 0.0]])
    );
    assert_eq!([&pairs["hidden_pairs"], &pairs["messages"]], [127, 129]);
    let pairs = pop_cli!(
        "pairs", trace, "--sort", "waiting", "--ranks", "1-2", "--format", "json"
    )
    .json();
    assert_eq!(
        pick(&pairs["pairs"], &keys),
        json!([[1, 0, 1, 100.0, 0.25], [2, 0, 1, 200.0, 0.0]])
    );
    pop_cli!("pairs", solver(folder.path())).refuses(&["needs a trace"]);
}

#[test]
fn a_long_file_name_gives_a_label_of_the_words_that_differ() {
    let folder = tempfile::tempdir().unwrap();
    let [a, b] = ["5m", "10m"].map(|size| {
        let name = format!("profile-{size}-nproc40-nsteps10.cubex");
        profile(folder.path().join(name), 1, &[(0, "main", &[1.0])])
    });
    let table = pop_cli!("compare", a, b, "--format", "json").json();
    assert_eq!(table["runs"], json!(["1x1 (5m)", "1x1 (10m)"]));
}

#[test]
#[ignore = "needs the corpus"]
fn tasks_count_once_in_every_table() {
    let run = test_support::corpus("measured/omp-tasks-1x4/run/profile.cubex");
    let number = |value: &Value| value.as_f64().unwrap();
    let total = super::total(&run, "time");
    let flat = pop_cli!("tree", run, "--flat", "-t", "0", "--format", "json").json();
    let own = flat["regions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| number(&it["exclusive"]));
    assert!(own.clone().all(|own| own > -1e-9), "{flat:#}");
    let ranks = pop_cli!("ranks", run, "--ranks", "0", "--format", "json").json();
    for found in [own.sum(), number(&ranks["rows"][0]["values"][0])] {
        assert!((found - total).abs() < 1e-9, "{found} is not {total}");
    }
}
