//! Which analyses `square` trusts.

#![cfg(feature = "trace")]

use std::path::Path;

use cube_io::{Profile, Query};
use pop_metrics::square::{Square, Squared};

fn square(directory: impl AsRef<Path>) -> Squared {
    Square::default().run(directory).unwrap()
}

fn warnings_of(directory: &Path) -> String {
    square(directory)
        .warnings
        .iter()
        .map(|it| format!("{it}\n"))
        .collect()
}

fn total_time(path: impl AsRef<Path>) -> f64 {
    let profile = Profile::open(path).unwrap();
    let time = Query::new(profile.metric("time").unwrap());
    profile.value(&time).unwrap().to_f64()
}

/// Ranks that each run for so many ticks.
fn write_trace(run: &Path, ranks: u32, ticks: u64) {
    let mut trace = otf2_lite::TraceBuilder::new(ranks);
    for rank in 0..ranks {
        trace.rank(rank).visit(0, ticks, "main");
    }
    std::fs::create_dir_all(run).unwrap();
    trace.write(run.join("traces.otf2")).unwrap();
}

/// Gives a file the newest date, as a copy would.
fn touch(path: &Path) {
    let file = std::fs::File::options().write(true).open(path).unwrap();
    let tomorrow = std::time::SystemTime::now() + std::time::Duration::from_secs(86_400);
    file.set_modified(tomorrow).unwrap();
}

#[test]
fn the_analysis_of_another_run_is_set_aside_whatever_its_date() {
    let work = tempfile::tempdir().unwrap();
    let at = |name: &str| work.path().join(name);
    write_trace(work.path(), 2, 1000);
    square(work.path());
    let tick = total_time(at("trace.cubex")) / 2000.0;
    for (ranks, ticks, prefix) in [(2, 1001, "stale-"), (3, 1001, "stale-2-")] {
        let names = ["scout.cubex", "trace.cubex"];
        let old = names.map(|name| std::fs::read(at(name)).unwrap());
        write_trace(work.path(), ranks, ticks);
        names.iter().for_each(|name| touch(&at(name)));
        let warnings = warnings_of(work.path());
        assert!(
            warnings.contains(&format!("{prefix}scout.cubex")),
            "{warnings}"
        );
        assert!(names.map(|name| std::fs::read(at(&format!("{prefix}{name}"))).unwrap()) == old);
        let expected = f64::from(ranks) * ticks as f64;
        assert_eq!((total_time(at("trace.cubex")) / tick).round(), expected);
    }
    // A right `scout.cubex` does not vouch for the report beside it.
    std::fs::copy(at("stale-trace.cubex"), at("trace.cubex")).unwrap();
    touch(&at("trace.cubex"));
    let warnings = warnings_of(work.path());
    assert!(!warnings.contains("scout.cubex"), "{warnings}");
    assert_eq!((total_time(at("trace.cubex")) / tick).round(), 3003.0);
}

#[test]
fn the_aggregates_of_other_runs_are_made_anew() {
    let work = tempfile::tempdir().unwrap();
    let at = |name: &str| work.path().join(name);
    std::fs::write(at("scalasca_run.cfg"), "").unwrap();
    write_trace(&at("a_r1"), 2, 1000);
    write_trace(&at("a_r2"), 2, 3000);
    square(work.path());
    assert!(square(work.path()).written.is_empty());
    let before = total_time(at("trace_aggr.cubex"));
    for (run, ticks) in [("a_r1", 5000), ("a_r2", 7000)] {
        write_trace(&at(run), 2, ticks);
        square(at(run));
    }
    for name in ["scout_aggr.cubex", "trace_aggr.cubex"] {
        touch(&at(name));
    }
    square(work.path());
    assert!((total_time(at("trace_aggr.cubex")) / before - 3.0).abs() < 1e-9);
}

#[test]
fn an_analysis_stays_in_use_when_its_trace_has_lost_events() {
    let work = tempfile::tempdir().unwrap();
    write_trace(work.path(), 2, 1000);
    square(work.path());
    std::fs::remove_file(work.path().join("traces/1.evt")).unwrap();
    let scout = work.path().join("scout.cubex");
    let before = std::fs::read(&scout).unwrap();
    let warnings = warnings_of(work.path());
    assert!(warnings.contains("has lost events"), "{warnings}");
    assert!(std::fs::read(&scout).unwrap() == before);
}
