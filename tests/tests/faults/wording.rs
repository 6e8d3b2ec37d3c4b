//! The libraries say what to do as a value, and only the fronts name options.

use std::collections::BTreeSet;
use std::process::Command;

use cube_io::{Remedy, Wording};
use pop_metrics::{Measurement, WarningKind};
use regex::Regex;

fn stdout_of(arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_pop-cli-under-test"));
    String::from_utf8(command.args(arguments).output().unwrap().stdout).unwrap()
}

#[test]
fn no_library_names_an_option_or_a_command() {
    // The completions list the options of all commands.
    let completions = stdout_of(&["completions", "bash"]);
    let option = Regex::new(r"--[a-z][a-z-]*").unwrap();
    let options: BTreeSet<_> = (option.find_iter(&completions).map(|it| it.as_str())).collect();
    assert!(options.contains("--skip-init") && options.contains("--partial"));
    let names_one = |line: &str| {
        let is_css =
            |it: &regex::Match| line[it.end()..].starts_with([':', ')']) && line.contains("style");
        let is_score_ps = |it: &regex::Match| line[..it.start()].ends_with("scorep ");
        let mut found = option
            .find_iter(line)
            .filter(|it| !is_css(it) && !is_score_ps(it));
        line.contains("pop-cli ") || found.any(|it| options.contains(it.as_str()))
    };
    assert!(names_one("\"use --window\"") && !names_one("\"scorep --memory\""));

    let (crates, mut found) = (test_support::repository().join("crates"), Vec::new());
    let files = test_support::files_ending(&crates, ".rs");
    let of_libraries = files.iter().filter(|file| {
        let mut steps = file.strip_prefix(&crates).unwrap().iter();
        let name = steps.next().unwrap().to_str().unwrap();
        !["pop-cli", "pop-python", "pop-view"].contains(&name) && steps.next().unwrap() == "src"
    });
    assert!(of_libraries.clone().count() > 100);
    for file in of_libraries {
        let text = std::fs::read_to_string(file).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines = code.lines().filter(|it| !it.trim_start().starts_with("//"));
        let wrong = lines.filter(|line| names_one(line));
        found.extend(wrong.map(|line| format!("{}: {}", file.display(), line.trim())));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn each_front_words_the_remedy_of_one_warning() {
    let work = tempfile::tempdir().unwrap();
    let path = work.path().join("traces.otf2");
    let mut trace = otf2_lite::TraceBuilder::new(1);
    trace.rank(0).visit(0, 250, "MPI_Init");
    trace.rank(0).visit(250, 1000, "main");
    trace.write(&path).unwrap();

    let warnings = Measurement::open(&path).unwrap().check().unwrap().warnings;
    let warning = (warnings.iter().find(|it| it.kind == WarningKind::Startup)).unwrap();
    let fact = "MPI_Init and MPI_Finalize take 25.0% of the runtime";
    assert_eq!(
        warning.to_string(),
        format!("{fact}; leave them out of the focus")
    );
    let python = Wording(|it, _| (it == Remedy::SkipStartup).then(|| "pass skip_init=True".into()));
    let json = python.during(|| serde_json::to_value(warning).unwrap());
    assert_eq!(json["message"], format!("{fact}; pass skip_init=True"));
    assert!(!warning.to_string().contains("skip_init"));

    let check = stdout_of(&["check", path.to_str().unwrap(), "--format", "json"]);
    let check: serde_json::Value = serde_json::from_str(&check).unwrap();
    let shown = &check["warnings"][0];
    assert_eq!(
        shown["message"],
        format!("{fact}; leave them out with --skip-init or --region")
    );
    assert_eq!(
        (&shown["fact"], &shown["remedy"]),
        (&fact.into(), &"skip_startup".into())
    );
    assert!((shown["figures"]["share"].as_f64().unwrap() - 0.25).abs() < 1e-12);
}

#[test]
fn an_error_keeps_its_file_and_remedy_through_the_crates() {
    let work = tempfile::tempdir().unwrap();
    let (anchor, lost) = (work.path().join("t.otf2"), work.path().join("t/1.evt"));
    let mut trace = otf2_lite::TraceBuilder::new(2);
    (0..2).for_each(|rank| _ = trace.rank(rank).visit(0, 100, "main"));
    trace.write(&anchor).unwrap();
    std::fs::remove_file(&lost).unwrap();

    let trace = pop_trace::Trace::open(&anchor).unwrap();
    let inner = pop_trace::analyze(&trace, &Default::default()).unwrap_err();
    assert_eq!(
        (inner.kind(), inner.path()),
        (pop_trace::ErrorKind::Incomplete, Some(&*lost))
    );
    let outer = Measurement::open(&anchor).unwrap_err();
    assert_eq!(
        (outer.kind(), outer.path()),
        (pop_metrics::ErrorKind::Incomplete, Some(&*lost))
    );
    assert_eq!(outer.message().remedy, Some(Remedy::Partial));
    assert_eq!(outer.to_string().matches("1.evt").count(), 1);
    assert!(std::error::Error::source(&outer).is_none());
}
