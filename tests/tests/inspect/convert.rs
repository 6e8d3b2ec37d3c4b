use std::fs;

use end_to_end::pop_cli;
use serde_json::{Value, json};
use test_support::example;

use crate::{ODD_NAME, total, write_trace};

#[test]
fn every_format_keeps_the_times_and_the_waits() {
    let folder = tempfile::tempdir().unwrap();
    let trace = write_trace(folder.path());
    for name in [
        "a.cubex",
        "b.cube",
        "c.CUBE.GZ",
        "d.otf2",
        "e.prv",
        "f.prv.gz",
    ] {
        let output = folder.path().join(name);
        assert_eq!(pop_cli!("convert", trace, output).succeeds().stdout, "");
        assert_eq!(total(&output, "time", ODD_NAME), 10.0, "{name}");
        // From 25 to 30, from 40 to 50, and from 53 to 60.
        assert!(
            (total(&output, "mpi_latesender", "") - 22.0).abs() < 1e-9,
            "{name}"
        );
    }
}

#[test]
fn chrome_json_has_nested_slices_and_a_flow_for_each_message() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("run.json");
    pop_cli!("convert", write_trace(folder.path()), output).succeeds();
    let file: Value = serde_json::from_slice(&fs::read(output).unwrap()).unwrap();
    let events = file["traceEvents"].as_array().unwrap();
    let of = |phase: &'static str| events.iter().filter(move |event| event["ph"] == phase);
    assert_eq!((of("B").count(), of("E").count()), (16, 16));
    assert_eq!(
        of("E").find(|event| event["name"] == ODD_NAME).unwrap()["ts"],
        json!(10e6)
    );
    let flows = of("s").map(|start| {
        let end = of("f").find(|end| end["id"] == start["id"]).unwrap();
        [&start["pid"], &start["ts"], &end["pid"], &end["ts"]]
            .map(|number| number.as_f64().unwrap())
    });
    let expected = [
        [0.0, 10e6, 2.0, 25e6],
        [0.0, 50e6, 2.0, 52e6],
        [1.0, 30e6, 2.0, 32e6],
        [1.0, 60e6, 2.0, 62e6],
    ];
    assert_eq!(flows.collect::<Vec<_>>(), expected);
}

#[test]
fn the_bytes_do_not_depend_on_threads_or_memory() {
    let (folder, run) = (
        tempfile::tempdir().unwrap(),
        example("scorep_heat_4x2_preset_pop_c2"),
    );
    for extension in ["prv", "json"] {
        let [a, b] = ["a", "b"].map(|stem| folder.path().join(format!("{stem}.{extension}")));
        pop_cli!("convert", run, a, "--jobs", "1").succeeds();
        pop_cli!("convert", run, b, "--jobs", "2", "--memory", "1M").succeeds();
        assert!(fs::read(&a).unwrap() == fs::read(&b).unwrap());
        // So small a trace spills only with less memory than the command line accepts.
        let mut options = pop_trace::ConvertOptions::default();
        options.memory = Some(1024);
        let trace = pop_trace::Trace::open(run.join("scorep_heat_4x2_c1/traces.otf2")).unwrap();
        let format = pop_trace::TraceFormat::from_extension(&b).unwrap();
        pop_trace::convert(&trace, &b, format, &options).unwrap();
        assert!(fs::read(a).unwrap() == fs::read(b).unwrap());
    }
}

#[test]
fn a_refused_conversion_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (trace, at) = (write_trace(folder.path()), |name| folder.path().join(name));
    pop_cli!("convert", trace, trace).refuses(&["also an input"]);
    pop_cli!("convert", trace, at("out.txt")).refuses(&["out.txt", ".prv"]);
    pop_cli!("convert", trace, at("out.otf2"), "--ranks", "1-3").refuses(&["no rank 3"]);
    let profile = example("scorep_heat_2x2_preset_pop_c2/scorep_heat_2x2_c2/profile.cubex");
    pop_cli!("convert", profile, at("out.prv")).refuses(&["needs a trace"]);
    let events = fs::read(at("run/2.evt")).unwrap();
    for name in ["out.otf2", "out.prv", "out.json"] {
        pop_cli!("convert", trace, at(name), "--window", "200..").refuses(&["outside the trace"]);
    }
    fs::write(at("run/2.evt"), &events[..events.len() / 2]).unwrap();
    for name in ["out.otf2", "out.prv", "out.json"] {
        pop_cli!("convert", trace, at(name)).refuses(&["2.evt", "truncated", "--partial"]);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
    let partial = pop_cli!("convert", trace, at("out.otf2"), "--partial").succeeds();
    assert!(partial.stderr.contains("cut off: 1"));
}
