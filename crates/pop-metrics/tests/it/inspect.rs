//! A trace's description, events, values and replays, as a program gets them.
#![cfg(feature = "trace")]

use std::path::PathBuf;

use otf2_lite::TraceBuilder;
use pop_metrics::cube_io::Progress;
use pop_metrics::inspect::{Content, Dump};
use pop_metrics::predict::{Amount, Parameter, ReplayOptions};
use pop_metrics::{Error, ErrorKind, Focus, Key, Loader};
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
