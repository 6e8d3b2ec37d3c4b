//! Clocks that disagree, in every command.

use std::path::{Path, PathBuf};

use end_to_end::pop_cli;
use otf2_lite::TraceBuilder;
use serde_json::Value;

use crate::{MILLISECOND, assert_close, predicted, replay, replayed, write};

/// Four round trips of 30 ms: rank 0 works for 20 ms and rank 1 for 6, and a message takes 2.
fn ping_pong(offsets: [u64; 2], folder: &Path) -> PathBuf {
    let mut t = TraceBuilder::new(2);
    let [a, b] = offsets.map(|offset| move |time| (offset + time) * MILLISECOND);
    t.rank(0).enter(a(0), "main");
    t.rank(1).enter(b(0), "main");
    for now in [0, 30, 60, 90] {
        t.rank(0).send(a(now + 20), a(now + 20), 1, 0, 8);
        t.rank(0).recv(a(now + 20), a(now + 30), 1, 0, 8);
        t.rank(1).recv(b(now), b(now + 22), 0, 0, 8);
        t.rank(1).send(b(now + 28), b(now + 30), 0, 0, 8);
    }
    t.rank(0).leave(a(120));
    t.rank(1).leave(b(120));
    write(t, folder)
}

#[test]
fn an_offset_changes_no_efficiency_in_either_format() {
    let metrics = |offsets, ideal| {
        let folder = tempfile::tempdir().unwrap();
        let (otf2, paraver) = (
            ping_pong(offsets, folder.path()),
            folder.path().join("a.prv"),
        );
        pop_cli!("convert", otf2, paraver).succeeds();
        [otf2, paraver].map(|trace| {
            let json = pop_cli!("metrics", trace, "--ideal", ideal, "--format", "json").json();
            json["runs"][0]["metrics"].clone()
        })
    };
    for ideal in ["replay", "waits"] {
        let [truth, _] = metrics([0, 0], ideal);
        for found in [[11, 0], [0, 500]]
            .into_iter()
            .flat_map(|it| metrics(it, ideal))
        {
            for key in ["parallel", "serialisation", "transfer"] {
                let of = |all: &Value| all[format!("{key}_efficiency")].as_f64().unwrap();
                assert_close(of(&found), of(&truth), 1e-6);
            }
        }
    }
}

#[test]
fn the_correction_is_the_default_and_says_how_far_it_went() {
    let folder = tempfile::tempdir().unwrap();
    let trace = ping_pong([11, 0], folder.path());
    for option in ["", "--time-correct", "--time-correct=yes"] {
        let said = replay(&trace, option).succeeds().stderr;
        assert!(said.contains("moved by up to 11.000 ms (rank 1)"), "{said}");
        assert_close(predicted(&replayed(&trace, option), "runtime"), 0.104, 1e-9);
    }
    let said = replay(&trace, "--time-correct=no").succeeds().stderr;
    assert!(
        said.contains("clock violations") && !said.contains("moved"),
        "{said}"
    );
    // The bare flag takes no value, so an input may follow it.
    pop_cli!("metrics", "--time-correct", trace).succeeds();
    pop_cli!("metrics", trace, "--time-correct=perhaps").refuses(&["perhaps"]);
}

#[test]
fn commands_that_move_no_clock_work_by_default() {
    let folder = tempfile::tempdir().unwrap();
    let trace = ping_pong([11, 0], folder.path());
    pop_cli!("phases", trace).succeeds();
    pop_cli!("dump", trace, "--events").succeeds();
    pop_cli!("dump", trace, "--events", "--time-correct").refuses(&["as it is"]);
    let report = folder.path().join("audit.html");
    pop_cli!("audit", trace, "-o", report).succeeds();
    let page = std::fs::read_to_string(report).unwrap();
    assert!(
        page.contains("the clocks were corrected") || page.contains("The clocks were corrected")
    );
}
