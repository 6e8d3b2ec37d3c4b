//! Names that a spreadsheet or a terminal would obey.

use end_to_end::pop_cli;
use otf2_lite::TraceBuilder;

const NAMES: [&str; 7] = [
    "=1+1",
    "+cmd",
    "-2+3",
    "@SUM(A1)",
    " =A1",
    "f;=A1",
    "\x1b[2J\u{9b}2J\x7f\u{202e}",
];

#[test]
fn csv_guards_every_name_and_json_keeps_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut trace = TraceBuilder::new(1);
    for (time, name) in (0..).zip(NAMES) {
        trace.rank(0).visit(10 * time, 10 * time + 9, name);
    }
    let path = folder.path().join("run.otf2");
    trace.write(&path).unwrap();
    let is_obeyed = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
    for command in [&["dump"][..], &["dump", "--events"], &["regions"]] {
        let print = |format| {
            let program = end_to_end::program!()
                .args(command)
                .arg(&path)
                .args(["--format", format])
                .output();
            String::from_utf8(program.unwrap().stdout).unwrap()
        };
        let (csv, json) = (print("csv"), print("json"));
        assert!(
            !csv.contains(is_obeyed) && !json.contains(is_obeyed),
            "{command:?}"
        );
        assert!(csv.contains("SUM(A1)"), "{csv}");
        for cell in csv.split([',', ';', '\n']) {
            let cell = cell.trim_start_matches(['"', ' ']);
            assert!(
                !cell.starts_with(['=', '+', '-', '@']),
                "{command:?}: {cell}"
            );
        }
    }
    let rows = pop_cli!("dump", path, "--format", "json").json();
    for name in NAMES {
        let mut paths = rows
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["callpath"].as_str());
        assert!(paths.any(|path| path.unwrap().ends_with(name)), "{name:?}");
    }
}

#[test]
fn a_negative_value_stays_a_number() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    for (name, end) in [("a.otf2", 1), ("b.otf2", 3)] {
        let mut trace = TraceBuilder::new(1);
        trace.rank(0).visit(0, end, "f");
        trace.write(at(name)).unwrap();
    }
    pop_cli!(
        "cube",
        "diff",
        at("a.otf2"),
        at("b.otf2"),
        "-o",
        at("c.cubex")
    )
    .succeeds();
    let csv = pop_cli!("dump", at("c.cubex")).succeeds().stdout;
    let value: f64 = csv.trim().rsplit(',').next().unwrap().parse().unwrap();
    assert!(value < 0.0);
}
