//! Snapshots of the views. Other tests check the numbers; these show how they are laid out.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use pop_metrics::audit::{Audit, AuditOptions};
use pop_metrics::cube_io::{Cnode, DataType, Metric, ProfileBuilder, Region};
use pop_metrics::inspect::{CallTree, FlatProfile, PairOrder, RunTable, ThreadTable};
use pop_metrics::predict::{Parameter, ReplayOptions};
use pop_metrics::{
    Findings, Focus, FoldOptions, Lcpi, Loader, Measurement, Query, Result, Series, SeriesOptions,
};
use pop_report::{Document, Notes, Report};
use tempfile::TempDir;
use test_support::{assert_snapshot, repository};

/// What a spreadsheet, a browser, Markdown or a terminal would obey.
const HOSTILE: &str = "=1,\"<b>&|*[x](y)\u{202e}";

/// The inputs of a test, in a folder whose name no snapshot holds.
struct Inputs(TempDir);

impl Inputs {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Rank 0 has twice the others' work in a function with a hostile name, and they wait for it.
    fn profile(&self, ranks: u32) -> PathBuf {
        let mut profile = ProfileBuilder::new();
        let metrics = [
            ("time", "sec"),
            ("visits", "occ"),
            ("PAPI_TOT_INS", "#"),
            ("PAPI_TOT_CYC", "#"),
            ("PAPI_L1_DCA", "#"),
        ];
        let [time, visits, counters @ ..] = metrics.map(|(name, unit)| {
            profile.add_metric_given_exclusive(Metric::new(name, DataType::Double, unit))
        });
        let mut call = |name, paradigm, caller| {
            let region = profile.add_region(Region::new(name, paradigm, "function"));
            profile.add_cnode(Cnode::new(region, caller))
        };
        let main = call("main", "compiler", None);
        let uneven = call(HOSTILE, "compiler", Some(main));
        let even = call("_ZN4heat5solveEv", "compiler", Some(main));
        let wait = call("MPI_Allreduce", "mpi", Some(main));
        (0..ranks).for_each(|rank| drop(profile.add_process(rank, 1)));
        let part = 8.0 / f64::from(ranks);
        for (path, first, others) in [
            (main, 0.25, 0.25),
            (uneven, 2.0 * part, part),
            (even, part, part),
            (wait, 0.25, 0.25 + part),
        ] {
            let times = (0..ranks).map(|rank| if rank == 0 { first } else { others });
            profile.set_row(time, path, times.clone().collect());
            profile.set_row(visits, path, vec![1.0; ranks as usize]);
            for (counter, rate) in counters.into_iter().zip([1e9, 2e9, 5e8]) {
                profile.set_row(counter, path, times.clone().map(|it| it * rate).collect());
            }
        }
        let path = self.0.path().join(format!("ranks-{ranks}.cubex"));
        profile.build().unwrap().write(&path).unwrap();
        path
    }

    fn run(&self, ranks: u32) -> Measurement {
        Measurement::open(self.profile(ranks)).unwrap()
    }

    /// A Paraver trace of 100 calls of `solve`, each sampled once. It slows down halfway.
    fn sampled(&self) -> PathBuf {
        let mut text = "#Paraver (01/01/2020 at 00:00):110000000_ns:1(1):1:1(1:1)\n".to_owned();
        let instructions = |time: u64| time + 3 * time.min(500_000);
        for call in 0..100 {
            let (start, sample) = (call * 1_100_000, 5_000 + call * 37 % 100 * 10_000);
            let (end, mut before) = (start + 1_000_000, 0);
            writeln!(text, "1:1:1:1:1:{start}:{end}:1").unwrap();
            for (time, events) in [
                (0, "60000019:3"),
                (sample, "30000000:3:30000100:3"),
                (1_000_000, "60000019:0"),
            ] {
                let done = instructions(time) - instructions(before);
                let counters = format!("42000050:{done}:42000059:{}", 2 * (time - before));
                writeln!(text, "2:1:1:1:1:{}:{events}:{counters}", start + time).unwrap();
                before = time;
            }
        }
        let labels = "EVENT_TYPE\n0 60000019 User function\n0 30000000 Sampled functions\nVALUES\n3 solve\n\n\
            EVENT_TYPE\n0 30000100 Sampled lines\nVALUES\n3 10 (solver.c, app)\n";
        let path = self.0.path().join("sampled.prv");
        std::fs::write(&path, text).unwrap();
        std::fs::write(path.with_extension("pcf"), labels).unwrap();
        path
    }

    /// Keeps the text, the titles of the figures and the data of a view in one file.
    #[track_caller]
    fn check(&self, name: &str, document: Document) {
        let mut text = document.to_text(false);
        for figure in document.figures() {
            write!(text, "\n==== {}.svg: {}", figure.name(), figure.title()).unwrap();
        }
        write!(text, "\n==== CSV\n{}", document.to_csv()).unwrap();
        for folder in [self.0.path(), &case("")] {
            text = text.replace(folder.join("").to_str().unwrap(), "");
        }
        assert_snapshot(format!("tests/snapshots/views/{name}.txt"), &text);
    }
}

fn case(name: &str) -> PathBuf {
    repository().join("tests/cases").join(name)
}

fn audit(paths: &[PathBuf], notes: &str) -> Result<Report> {
    let (loader, options) = (Loader::default(), AuditOptions::default());
    let audit = Audit::open(paths, &loader, &Query::default(), &options)?;
    Ok(Report::new(&audit, &Notes::parse(notes.as_bytes())))
}

#[test]
fn a_series() -> Result<()> {
    let (inputs, query) = (Inputs::new(), Query::default());
    let (runs, mut options) = ([inputs.run(2), inputs.run(4)], SeriesOptions::default());
    let series = Series::new(&runs, &query, &options)?;
    inputs.check("series", pop_report::series(&series));
    let findings = Findings::new(&runs, &query, &options, &Default::default())?;
    inputs.check("findings", pop_report::findings(&findings));
    let table = RunTable::new(&runs, &Default::default())?;
    inputs.check("run-table", pop_report::run_table(&table));
    options.baseline = Some(runs[0].clone());
    let series = Series::new(&runs[1..], &query, &options)?;
    inputs.check("series-with-baseline", pop_report::series(&series));
    Ok(())
}

#[test]
fn one_profile() -> Result<()> {
    let (inputs, focus) = (Inputs::new(), Focus::default());
    let run = inputs.run(2);
    let regions = run.regions(&Query::default(), 0.01)?;
    inputs.check("regions", pop_report::regions(&regions));
    let lcpi = Lcpi::new(&run, &Default::default())?;
    inputs.check("lcpi", pop_report::lcpi(&lcpi));
    let tree = CallTree::new(run.profile(), None, &focus, 0.0, None)?;
    inputs.check("call-tree", pop_report::call_tree(&tree));
    let flat = FlatProfile::new(&run, None, &focus, 0.0)?;
    inputs.check("flat-profile", pop_report::flat_profile(&flat));
    let ranks = ThreadTable::new(run.profile(), &[], &focus, true, false)?;
    inputs.check("thread-table", pop_report::thread_table(&ranks));
    Ok(())
}

#[test]
fn traces() -> Result<()> {
    let (inputs, loader) = (Inputs::new(), Loader::default());
    let open = |name| loader.open(case(name));
    let check = open("counter-steps-back")?.check()?;
    inputs.check("check", pop_report::check(&check));
    let devices = open("ranks-share-a-gpu")?.devices()?;
    inputs.check("devices", pop_report::devices(&devices));
    let tasks = loader.tasks(&open("extrae-tasks")?)?;
    inputs.check("tasks", pop_report::tasks(&tasks));
    let hybrid = [case("extrae-hybrid/hyb.prv")];
    let pairs = loader.pairs(&hybrid[0], &Focus::default(), PairOrder::Bytes, 20)?;
    inputs.check("rank-pairs", pop_report::rank_pairs(&pairs));
    let phases = loader.phases(&hybrid, &Default::default())?;
    inputs.check("phases", pop_report::phases(&phases));
    let mut options = ReplayOptions::default();
    options.vary(Parameter::Latency, "500ns,12.5us,1ms")?;
    let replay = loader.replay(case("wait-in-recv-control"), &options)?;
    inputs.check("replay", pop_report::replay(&replay));
    let info = loader.info(case("wait-in-recv-control"))?;
    inputs.check("info", pop_report::info(&info));
    let folding = loader.fold(inputs.sampled(), &FoldOptions::region("solve"))?;
    inputs.check("folding", pop_report::folding(&folding));
    Ok(())
}

#[test]
fn audits() -> Result<()> {
    let (inputs, folder) = (Inputs::new(), Path::new("tests/snapshots/views"));
    let series = [inputs.profile(2), inputs.profile(4)];
    let report = audit(&series, "A draft.\n## Load balance\nThe mesh is uneven.")?;
    assert_snapshot(
        folder.join("audit-of-profiles.md"),
        &report.to_markdown("figures"),
    );
    let report = audit(&[case("wait-in-recv-control")], "")?;
    assert_snapshot(folder.join("audit-of-a-trace.txt"), &report.to_text(false));
    Ok(())
}
