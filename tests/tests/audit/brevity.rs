//! The audit is as short as its subject allows, and its files can be passed on.

use std::fs;
use std::path::{Path, PathBuf};

use end_to_end::pop_cli;
use otf2_lite::TraceBuilder;
use test_support::{corpus, files_ending};

use crate::common::{MS, audit, audit_as, drifting, heat};

/// Two ranks compute alike for 20 steps, and then one sends a single message.
fn balanced(folder: &Path) -> PathBuf {
    let mut trace = TraceBuilder::new(2);
    for rank in 0..2 {
        trace.rank(rank).enter(0, "main");
        for start in (0..20).map(|step| step * 50 * MS) {
            let end = start + 50 * MS;
            (trace.rank(rank).visit(start, end - 1000, "step")).barrier(end - 1000, end);
        }
    }
    trace
        .rank(0)
        .send(1000 * MS, 1001 * MS, 1, 0, 8)
        .leave(1001 * MS);
    trace
        .rank(1)
        .recv(1000 * MS, 1001 * MS, 0, 0, 8)
        .leave(1001 * MS);
    trace.write(folder.join("traces.otf2")).unwrap();
    folder.into()
}

#[test]
fn a_balanced_run_has_no_figure_of_its_balance_but_can_plot_one() {
    let [even, uneven] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let page = audit_as("html", &[balanced(even.path())], &["--region", "main"]);
    let other = audit_as("html", &[drifting(uneven.path(), 3, "kernel")], &[]);
    for figure in ["ranks", "load-over-time", "balance-over-time", "losses"] {
        let mark = format!("data-name=\"{figure}\"");
        assert!(!page.contains(&mark) && other.contains(&mark), "{figure}");
    }
    assert!(page.contains("one point-to-point message, with 8 B"));
    let figure = even.path().join("ranks.svg");
    pop_cli!("plot", even.path(), "--figure", "ranks", "-o", figure).succeeds();
}

#[test]
fn the_text_has_one_model_and_no_folder_of_this_machine() {
    let (folder, runs) = (tempfile::tempdir().unwrap(), heat());
    let options = ["--baseline", runs[2].to_str().unwrap()];
    let text = audit(&runs, &options, &folder.path().join("audit.md"));
    assert_eq!(text.matches("**POP metrics, ").count(), 1);
    assert!(text.contains("POP metrics, standard model [CSV]"));
    let mut files = files_ending(folder.path(), "");
    files.push(folder.path().join("audit.html"));
    audit(&runs, &options, &files[files.len() - 1]);
    let above = runs[0].parent().unwrap().to_str().unwrap();
    for file in files {
        assert!(
            !fs::read_to_string(&file).unwrap().contains(above),
            "{file:?}"
        );
    }
}

#[test]
fn the_opening_links_to_each_finding() {
    let page = audit_as("html", &heat(), &["--region", "solve", "--region", "main"]);
    let opening = page
        .split("</header>")
        .next()
        .unwrap()
        .split("<header>")
        .nth(1)
        .unwrap();
    let after = |text: &str, start: &str| {
        let parts = text.split(start).skip(1);
        Vec::from_iter(parts.map(|rest| rest.split('"').next().unwrap().to_owned()))
    };
    let cards = after(&page, "<article id=\"");
    assert!(cards.len() > 6, "{cards:?}");
    assert_eq!(after(opening, "<a href=\"#"), cards);
    assert_eq!(
        std::collections::BTreeSet::from_iter(&cards).len(),
        cards.len()
    );
}

#[test]
fn no_csv_file_holds_a_rounded_number_and_the_call_tree_keeps_its_shape() {
    let (folder, runs) = (tempfile::tempdir().unwrap(), heat());
    let options = ["--baseline", runs[2].to_str().unwrap()];
    audit(&runs, &options, &folder.path().join("audit.md"));
    let read =
        |name: &str| fs::read_to_string(folder.path().join("audit-figures").join(name)).unwrap();
    let is_rounded = |field: &str| {
        let number = ["%", " s", " ms", " us", " KiB"]
            .iter()
            .find_map(|it| field.strip_suffix(it));
        field == "n/a" || number.is_some_and(|it| it.parse::<f64>().is_ok())
    };
    let tables = files_ending(folder.path(), ".csv").into_iter();
    for file in tables.filter(|it| !it.with_extension("svg").exists()) {
        let text = fs::read_to_string(&file).unwrap();
        assert!(!text.split([',', '\n']).any(is_rounded), "{file:?}\n{text}");
    }
    assert!(read("phases-table-1.csv").starts_with("Cluster,Bursts,Time (s),Share (fraction),"));
    let tree = read("call-tree.csv");
    assert!(
        tree.lines()
            .next()
            .unwrap()
            .ends_with(",Listed callers and name,Depth")
    );
    assert!(tree.contains("/main/solve,2\n"), "{tree}");
    assert!(read("region-times.csv").starts_with("Region,2x2 (s),4x2 (s),8x2 (s)\n"));
}

#[test]
#[ignore = "needs the corpus"]
fn no_placeholder_stands_for_a_name_and_no_name_is_cut_in_two() {
    for input in ["public/compss-qr", "public/cloverleaf-openacc"] {
        let text = audit_as("md", &[corpus(input)], &[]);
        let is_cut = |word: &str| {
            word.split_once("...").is_some_and(|(start, end)| {
                start.ends_with(char::is_alphabetic) && end.starts_with(char::is_alphabetic)
            })
        };
        assert_eq!(text.split(' ').find(|word| is_cut(word)), None);
        assert!(!text.contains("Not created") && !text.contains("NOT_Found"));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_fold_of_many_counters_has_one_table_and_two_figures() {
    let text = audit_as("md", &[corpus("public/bt-sampled")], &[]);
    assert!(text.matches(" per second |").count() > 1);
    assert!(text.contains("![PAPI\\_TOT\\_INS, folded]"));
    assert_eq!(
        text.matches("/folded-").count() + text.matches("/rate-").count(),
        4,
        "an SVG and a CSV each"
    );
}

#[test]
fn the_analysis_of_a_trace_is_not_told_to_measure_one() {
    let folder = tempfile::tempdir().unwrap();
    let analysis = folder.path().join("scout.cubex");
    pop_cli!(
        "analyze",
        drifting(folder.path(), 3, "kernel"),
        "-o",
        analysis
    )
    .succeeds();
    let mut texts = vec![audit_as("html", &[&analysis], &[])];
    texts.extend(["replay", "phases"].map(|command| pop_cli!(command, analysis).exits(2).stderr));
    for text in &texts {
        assert!(!text.contains("SCOREP_ENABLE_TRACING"), "{text}");
    }
    assert!(texts[0].contains("it needs the trace itself"));
}

#[test]
fn a_run_of_one_thread_is_not_called_good() {
    let folder = tempfile::tempdir().unwrap();
    let mut trace = TraceBuilder::new(1);
    trace.rank(0).visit(0, 1000 * MS, "main");
    trace.write(folder.path().join("traces.otf2")).unwrap();
    let text = audit_as("md", &[folder.path()], &[]);
    assert!(text.contains("says little, as there is only one"), "{text}");
    for wrong in [
        "which is good",
        "fine as it is",
        "MPI's start-up",
        "1 ranks",
        "1 threads",
    ] {
        assert!(!text.contains(wrong), "{wrong}");
    }
}

#[test]
fn a_second_figure_for_the_balance_is_explained() {
    let text = audit_as("md", &heat()[2..], &[]);
    let row = text
        .lines()
        .find(|it| it.contains("Load balance |"))
        .unwrap();
    let in_table = row.split(" | ").nth(1).unwrap();
    assert!(!text.contains(&format!("the mean is {in_table} of")));
    assert!(text.contains(&format!(
        "The load balance in the efficiency table is {in_table}, as"
    )));
}

#[test]
fn a_heading_and_its_table_are_one_block_in_print() {
    let page = audit_as("html", &heat()[..1], &[]);
    let before = page.split("<h3>Phases of scorep").next().unwrap();
    assert!(before.ends_with("<div class=\"together\">\n"));
    let block = page[before.len()..]
        .split("</figure>\n</div>")
        .next()
        .unwrap();
    assert_eq!(block.matches("<table>").count(), 1);
}

#[test]
#[ignore = "needs the corpus"]
fn the_opening_has_the_figures_that_its_findings_rest_on() {
    let opening = |inputs: &[PathBuf]| {
        let text = audit_as("md", inputs, &[]);
        text.split_once("\n## ").unwrap().0.to_owned()
    };
    assert!(opening(&[corpus("public/kripke-papi")]).contains("judge by this: **65."));
    assert!(opening(&[corpus("public/cloverleaf-openacc")]).contains("The same for the devices"));
    let series = opening(&files_ending(&corpus("public/mapflow-scaling"), ".cubex"));
    assert!(series.contains("on 40x1 (10m) and"), "{series}");
}
