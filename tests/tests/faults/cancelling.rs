//! Every long call of the libraries stops when it is told to, whenever that is.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use cube_io::{Profile, Progress, Query};
use pop_metrics::audit::Audit;
use pop_metrics::square::Square;
use pop_metrics::{ErrorKind, Loader, Result};

use crate::{PROFILE, TRACE, sample};

/// Cancels `work` at its first report, at the first and last of each stage, and at some in between.
/// Returns the stages. One thread keeps the reports in the same order.
fn stops(work: impl Fn(Loader) -> Result<()> + Sync) -> BTreeSet<String> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    let (pool, mut loader) = (pool.unwrap(), Loader::default());
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    loader.progress = Progress::new(move |stage, done, total| {
        assert!(total == 0 || done <= total, "{stage}: {done} of {total}");
        log.lock().unwrap().push(stage.to_owned());
        true
    });
    pool.install(|| work(loader.clone())).unwrap();
    let stages = std::mem::take(&mut *heard.lock().unwrap());
    let mut moments = BTreeSet::from_iter((0..stages.len()).step_by(stages.len().div_ceil(8)));
    for stage in &stages {
        moments.extend(stages.iter().position(|it| it == stage));
        moments.extend(stages.iter().rposition(|it| it == stage));
    }
    for moment in moments {
        let reports = AtomicU64::new(0);
        loader.progress =
            Progress::new(move |_, _, _| reports.fetch_add(1, SeqCst) < moment as u64);
        let outcome = pool
            .install(|| work(loader.clone()))
            .map_err(|it| it.kind());
        assert_eq!(
            outcome,
            Err(ErrorKind::Cancelled),
            "report {moment}: {}",
            stages[moment]
        );
    }
    stages.into_iter().collect()
}

fn total_time(profile: &Profile) -> Result<()> {
    Ok(profile
        .value(&Query::new(profile.metric("time")?))
        .map(drop)?)
}

#[test]
fn reading_and_reducing_a_profile() {
    let stages = stops(|loader| loader.open(sample(PROFILE))?.check().map(drop));
    assert!(stages.contains("reading values") && stages.contains("computing metrics"));
}

#[test]
fn merging_and_remapping() {
    let open = |loader: &Loader| loader.open_cube(sample(PROFILE));
    for stages in [
        stops(|it| total_time(&cube_io::mean(&[open(&it)?, open(&it)?])?)),
        stops(|it| total_time(&open(&it)?.remap(&Default::default())?)),
        stops(|it| it.merge([sample(TRACE), sample(PROFILE)]).map(drop)),
    ] {
        assert!(stages.contains("reading values"));
    }
}

#[test]
fn square_stops_and_sets_nothing_aside() {
    let stages = stops(|loader| {
        let work = tempfile::tempdir().unwrap();
        let mut trace = otf2_lite::TraceBuilder::new(2);
        (0..2).for_each(|rank| _ = trace.rank(rank).visit(0, 100, "main"));
        trace.write(work.path().join("traces.otf2")).unwrap();
        let mut square = Square::default();
        square.run(work.path()).unwrap();
        (square.loader, square.force) = (loader, true);
        let outcome = square.run(work.path());
        assert!(!work.path().join("stale-scout.cubex").exists());
        outcome.map(drop)
    });
    assert!(stages.contains("reading values"));
}

#[test]
fn an_audit_stops_to_its_end() {
    let (query, options) = Default::default();
    let stages = stops(|loader| Audit::open(&[sample("")], &loader, &query, &options).map(drop));
    assert!(stages.contains("auditing"));
}
