//! The audit as slides, as python-pptx reads them and LibreOffice renders them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use end_to_end::{command, program, run};
use serde_json::Value;
use test_support::{corpus, files_ending};

use crate::common::{drifting, heat};

#[track_caller]
fn deck(inputs: &[impl AsRef<OsStr>], options: &[&str], output: PathBuf) -> PathBuf {
    run(program!()
        .arg("audit")
        .args(inputs)
        .args(options)
        .arg("-o")
        .arg(&output))
    .succeeds();
    output
}

/// The slides of each deck, none of which has a fault in its layout.
#[track_caller]
fn read(decks: &[PathBuf]) -> Vec<Vec<Value>> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/audit/deck.py");
    let output = run(command("python3").arg(script).args(decks))
        .succeeds()
        .stdout;
    let all: Vec<Vec<Value>> = output
        .lines()
        .map(|it| serde_json::from_str(it).unwrap())
        .collect();
    assert_eq!(all.len(), decks.len());
    for (deck, slides) in decks.iter().zip(&all) {
        for (number, slide) in (1..).zip(slides) {
            assert_eq!(
                slide["faults"],
                Value::Array(Vec::new()),
                "slide {number} of {deck:?}"
            );
            if number > 1 {
                assert_eq!(slide["placeholders"]["Slide number"], number.to_string());
            }
            assert!(!slide.to_string().contains("NaN"), "{slide}");
        }
    }
    all
}

#[track_caller]
fn titled<'a>(slides: &'a [Value], words: &str) -> &'a Value {
    let titles = Vec::from_iter(slides.iter().map(|it| it["title"].as_str().unwrap()));
    let found = titles.iter().position(|it| it.contains(words));
    &slides[found.unwrap_or_else(|| panic!("no {words:?} in {titles:#?}"))]
}

#[test]
fn a_deck_has_the_same_bytes_on_every_run() {
    let folder = tempfile::tempdir().unwrap();
    let trace = [drifting(folder.path(), 3, "kernel")];
    let [one, other] = ["1", "3"].map(|jobs| {
        let path = deck(&trace, &["--jobs", jobs], folder.path().join("audit.PPTX"));
        std::fs::read(path).unwrap()
    });
    assert!(one.starts_with(b"PK") && one == other);
}

#[test]
#[ignore = "needs python-pptx and LibreOffice"]
fn a_deck_has_conclusions_tables_figures_notes_and_the_baseline() {
    let folder = tempfile::tempdir().unwrap();
    let notes = folder.path().join("notes.md");
    let text = "Case T511.\n## Load balance\nThe mesh is uneven.\n## Summary\n### Weigh the cells\n- by `depth`\n- <b>soon</b>";
    std::fs::write(&notes, text).unwrap();
    let (trace, heat) = ([drifting(folder.path(), 3, "kernel")], heat());
    let baseline = ["--baseline", heat[0].to_str().unwrap()];
    let decks = read(&[
        deck(
            &trace,
            &["--notes", notes.to_str().unwrap(), "--region", "solve"],
            folder.path().join("a.pptx"),
        ),
        deck(&heat[1..2], &baseline, folder.path().join("b.pptx")),
    ]);
    let slides = &decks[0];
    assert!((12..=20).contains(&slides.len()));
    assert!(
        slides[0]["placeholders"]["Subtitle"]
            .as_str()
            .unwrap()
            .ends_with("Case T511.")
    );
    // Rank 2 works 430 ms, and the others 330 ms of 660.
    let balance = titled(slides, "Rank 2 works 18.3% longer than the average rank");
    assert!(
        balance["placeholders"]["Remarks"]
            .as_str()
            .unwrap()
            .starts_with("Analyst: The mesh is uneven.")
    );
    assert!(
        balance["figures"][0]
            .as_str()
            .unwrap()
            .starts_with("Time of each rank")
    );
    assert!(
        balance["notes"]
            .as_str()
            .unwrap()
            .contains("Rank 2 works longest, 0.4300 s")
    );
    let efficiency = titled(slides, "Parallel efficiency is 55.1% in 3x1");
    assert_eq!(
        efficiency["tables"][0][2],
        serde_json::json!(["Load balance", "84.5%"])
    );
    assert_eq!(
        titled(slides, "Weigh the cells")["placeholders"]["Content"],
        "by depth\n<b>soon</b>"
    );

    let sections = slides[2..]
        .iter()
        .map(|it| it["placeholders"]["Section"].as_str().unwrap());
    let mut sections = Vec::from_iter(sections.map(|it| it.split("  ").next().unwrap()));
    sections.dedup();
    assert_eq!(
        sections.join(", "),
        "Background, Application structure, Region of interest, Efficiency, Load balance, Serial performance, \
         Communications, Summary and recommendations"
    );
    assert_eq!(
        titled(&decks[1], "less time than the baseline")["tables"][0][0][3],
        "Change"
    );
}

#[test]
#[ignore = "needs python-pptx and LibreOffice"]
fn hostile_names_stay_text_and_fit() {
    let template = format!(
        "ns::{}",
        "Wide<Matrix<MWMW, std::allocator<double>>, 3>::".repeat(40)
    );
    let names = [
        ("</a:t><a:t>&amp;\"]]>`", "</a:t><a:t>&amp;\"]]>"),
        (
            "a\x1b[2J\x07\u{ffff}\nb_x000A_",
            "a\\u{1b}[2J\\u{7}\u{fffd}\\nb_x000A_",
        ),
        ("\u{202e}שלום مرحبا", "\\u{202e}שלום مرحبا"),
        (&template, "Wide"),
        (&"W".repeat(3000), "WWW...WWW"),
    ];
    let folders = names.map(|_| tempfile::tempdir().unwrap());
    let write = |(number, ((name, _), folder)): (usize, (&(&str, &str), &tempfile::TempDir))| {
        let trace = [drifting(folder.path(), 3, name)];
        let output = folders[0].path().join(format!("{number}.pptx"));
        deck(&trace, &["--title", name, "--label", name], output)
    };
    let decks = Vec::from_iter(names.iter().zip(&folders).enumerate().map(write));
    for ((_, shown), slides) in names.iter().zip(read(&decks)) {
        let tables = slides
            .iter()
            .flat_map(|it| it["tables"].as_array().unwrap());
        let mut cells = tables
            .flat_map(|it| it.as_array().unwrap())
            .map(|row| row[0].as_str().unwrap());
        assert!(cells.any(|it| it.contains(shown)), "{shown}");
    }
}

#[test]
#[ignore = "needs the corpus, python-pptx and LibreOffice"]
fn decks_of_real_measurements_have_their_length_and_fit() {
    let folder = tempfile::tempdir().unwrap();
    let heat = ["1x1", "2x2", "4x2", "8x2"].map(|it| {
        corpus(&format!(
            "measured/heat-{it}/scorep_heat_{it}_preset_pop_c2"
        ))
    });
    let output = |name: &str| folder.path().join(name).with_extension("pptx");
    let decks = read(&[
        deck(&heat, &["--project", "32,64"], output("heat")),
        deck(
            &files_ending(&corpus("public/fem-cpp"), ".cubex"),
            &[],
            output("profile"),
        ),
        deck(
            &[corpus("public/jacobi-hybrid-cuda/traces.otf2")],
            &[],
            output("gpu"),
        ),
    ]);
    assert!(decks.iter().all(|slides| (12..=20).contains(&slides.len())));
    titled(&decks[0], "A projection suggests");
    titled(&decks[2], "The devices compute");
}
