//! A trace's description, events, values, trees and replays, as a program gets them.
#![cfg(feature = "trace")]

use std::path::PathBuf;

use otf2_lite::TraceBuilder;
use pop_metrics::cube_io::{
    Cnode, CnodeId, DataType, LocationId, Metric, ProfileBuilder, Progress, Region, Scope,
};
use pop_metrics::inspect::{Content, Dump, Explorer, PairedTree, Scoped, TreeSelection};
use pop_metrics::predict::{Amount, Parameter, ReplayOptions};
use pop_metrics::{Error, ErrorKind, Focus, Key, Loader, Measurement};
use serde_json::json;
use tempfile::TempDir;

/// Rank 0 computes for 30 ms and rank 1 for 10, and then the first sends 1 MB to the second.
fn pair() -> (TempDir, PathBuf) {
    let ms = |time: u64| time * 1_000_000;
    let mut t = TraceBuilder::new(2);
    (t.rank(0).visit(0, ms(30), "solve")).send(ms(30), ms(31), 1, 0, 1_000_000);
    (t.rank(1).visit(0, ms(10), "solve")).recv(ms(10), ms(31), 0, 0, 1_000_000);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("traces.otf2");
    t.write(&path).unwrap();
    (folder, path)
}

#[test]
fn info_counts_the_events_and_can_be_cancelled() {
    let ((_folder, path), mut loader) = (pair(), Loader::default());
    let Content::Otf2(info) = loader.info(&path).unwrap().files.remove(0).content else {
        panic!("not OTF2");
    };
    assert_eq!((info.processes, info.duration), (2, Some(0.031)));
    let enters = info.event_counts.iter().find(|it| it.event == "Enter");
    assert_eq!(enters.unwrap().count, 4);
    loader.progress = Progress::new(|_, _, _| false);
    assert_eq!(loader.info(&path).unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn rows_serialise_with_the_columns_of_a_dump() {
    let ((_folder, path), mut loader, mut rows) = (pair(), Loader::default(), Vec::new());
    let metrics = ["visits".to_owned()];
    let profile = loader.profile(&path, &metrics).unwrap().profile;
    let dump = Dump::new(&profile, &metrics, &Focus::default()).unwrap();
    let keep = |row: pop_metrics::inspect::ValueRow| {
        rows.extend(row.callpath.ends_with("MPI_Recv").then(|| json!(row)));
        Ok::<(), Error>(())
    };
    dump.for_each(keep).unwrap();
    assert_eq!(json!([rows[0]["rank"], rows[0]["value"]]), json!([1, 1]));

    loader.window = Some(0.009..0.011);
    let keep = |row| {
        rows.push(json!(row));
        Ok::<(), Error>(())
    };
    loader.events(&path, keep).unwrap();
    let leave = json!({"time": 10_000_000, "seconds": 0.01, "location": 1, "event": "Leave", "fields": {"region": "solve"}});
    assert_eq!((rows.len(), &rows[1]), (3, &leave));
}

#[test]
fn a_sweep_varies_the_network_more_slowly_than_the_program() {
    let ((_folder, path), mut options) = (pair(), ReplayOptions::default());
    let solve = || Parameter::Speedup("solve".into());
    options.vary(solve(), "2").unwrap();
    options.vary(Parameter::Bandwidth, "100MB/s,inf").unwrap();
    options.vary(solve(), "3").unwrap();
    let scenarios = Loader::default().replay(path, &options).unwrap().scenarios;
    let milliseconds = |it: &pop_metrics::predict::Predicted| {
        [it.metrics.get(Key::Runtime), it.unchanged_runtime].map(|it| (it.unwrap() * 1e3).round())
    };
    assert_eq!(
        Vec::from_iter(scenarios.iter().map(milliseconds)),
        [[25.0, 40.0], [20.0, 40.0], [15.0, 30.0], [10.0, 30.0]]
    );
    assert_eq!(scenarios[2].parameters[0].1, Amount::Unlimited);
}

/// On two ranks, `main` takes 1 s and 2 s itself and calls `f0` to `f99`. Each of those takes `scale`
/// times its number on rank 0 and twice that on rank 1, and calls `MPI_Barrier` for 1 s.
fn wide_run(scale: f64) -> Measurement {
    let mut builder = ProfileBuilder::new();
    let time = builder.add_metric(Metric::new("time", DataType::Double, "sec"));
    let longest = builder.add_metric(Metric::new("max_time", DataType::MaxDouble, "sec"));
    (0..2).for_each(|rank| _ = builder.add_process(rank, 1));
    let barrier = builder.add_region(Region::new("MPI_Barrier", "mpi", "barrier"));
    let main = builder.add_region(Region::new("main", "compiler", "function"));
    let main = builder.add_cnode(Cnode::new(main, None));
    builder.set_row(time, main, vec![1.0, 2.0]);
    for number in 0..100 {
        let region = builder.add_region(Region::new(format!("f{number}"), "compiler", "function"));
        let function = builder.add_cnode(Cnode::new(region, main));
        let call = builder.add_cnode(Cnode::new(barrier, function));
        let own = scale * f64::from(number);
        builder.set_row(time, function, vec![own, 2.0 * own]);
        builder.set_row(longest, function, vec![own, 2.0 * own]);
        builder.set_row(time, call, vec![1.0, 1.0]);
    }
    Measurement::from_profile(builder.build().unwrap()).unwrap()
}

#[test]
fn the_explorer_adds_up_what_is_selected_in_each_tree() {
    use Scope::{Exclusive, Inclusive};
    let explorer = Explorer::new(&wide_run(1.0)).unwrap();
    let place = |name| explorer.metrics().iter().position(|it| it.name == name);
    let [time, execution, mpi, longest] =
        ["time", "execution", "mpi", "max_time"].map(|it| place(it).unwrap());
    let select = |metrics: &[_], call_paths: &[(u32, Scope)]| {
        let mut selection = TreeSelection::default();
        selection.metrics = metrics.to_vec();
        selection.call_paths = call_paths.iter().map(|it| (CnodeId(it.0), it.1)).collect();
        selection
    };
    let on_ranks = |selection| explorer.by_system(&selection).unwrap().groups;

    // The numbers from 0 to 99 add up to 4950.
    let (first, second) = (1.0 + 4950.0 + 100.0, 2.0 + 9900.0 + 100.0);
    assert_eq!(
        explorer.total(time, &[]).unwrap(),
        Scoped(first + second, 0.0)
    );
    assert_eq!(explorer.total(mpi, &[LocationId(1)]).unwrap().0, 100.0);
    assert_eq!(
        on_ranks(select(&[(time, Inclusive)], &[(0, Inclusive)])),
        [first, second]
    );
    // Call path 21 is `f10`. What is selected twice counts once.
    let overlapping = [(0, Exclusive), (21, Inclusive), (22, Inclusive)];
    let metrics = [(execution, Inclusive), (mpi, Inclusive)];
    assert_eq!(on_ranks(select(&metrics, &overlapping)), [12.0, 23.0]);
    assert_eq!(
        on_ranks(select(&[(longest, Inclusive)], &[])),
        [99.0, 198.0]
    );

    let mut on_rank_1 = select(&[(time, Inclusive)], &[]);
    on_rank_1.locations = vec![LocationId(1)];
    assert_eq!(
        explorer.by_call_path(&on_rank_1).unwrap()[21],
        Scoped(21.0, 20.0)
    );
    let regions = explorer.by_region(&on_rank_1).unwrap();
    assert!(regions.contains(&(CnodeId(2), Scoped(100.0, 100.0))));
    for senseless in [
        select(&[(time, Inclusive), (longest, Inclusive)], &[]),
        select(&[], &[]),
    ] {
        let error = explorer.by_system(&senseless).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::BadQuery);
    }
}

#[test]
fn a_paired_tree_holds_both_runs() {
    let runs = [wide_run(1.0), wide_run(0.5)];
    let tree = PairedTree::new([&runs[0], &runs[1]], None, None, &Focus::default()).unwrap();
    let f10 = tree.call_paths.iter().find(|it| it.readable_name == "f10");
    let f10 = f10.unwrap();
    // Times are the mean of the ranks.
    assert_eq!(f10.exclusive, [Some(15.0), Some(7.5)]);
    assert_eq!(f10.inclusive, [Some(16.0), Some(8.5)]);
    assert_eq!((f10.parent, tree.call_paths.len()), (Some(0), 201));
}
