//! Files as people bring them give the result of clean ones.

use std::fs;
use std::path::Path;

use end_to_end::{command, copy_folder, pop_cli, run};
use serde_json::Value;

use crate::{PROFILE, TRACE, sample};

fn metrics(input: &Path) -> Value {
    pop_cli!("metrics", input, "--format", "json").json()["runs"][0]["metrics"].take()
}

#[test]
fn names_with_spaces_accents_and_capitals_are_written_and_read() {
    let folder = tempfile::Builder::new()
        .prefix("mesures d'été ")
        .tempdir()
        .unwrap();
    for extension in ["cubex", "cube", "cube.gz", "otf2", "prv", "prv.gz"] {
        let clean = folder.path().join(format!("clean.{extension}"));
        let odd = folder
            .path()
            .join(format!("Größe 2.5 (neu).{}", extension.to_uppercase()));
        for output in [&clean, &odd] {
            pop_cli!("convert", sample(TRACE), output).succeeds();
        }
        assert!(
            fs::read(&odd).unwrap() == fs::read(&clean).unwrap(),
            "{extension}"
        );
        assert_eq!(metrics(&odd), metrics(&clean), "{extension}");
    }
}

#[test]
#[ignore = "needs GNU tar and gzip"]
fn a_profile_repacked_by_tar_itself() {
    let folder = tempfile::tempdir().unwrap();
    let [members, repacked] = ["members", "repacked.tgz"].map(|name| folder.path().join(name));
    fs::create_dir(&members).unwrap();
    run(command("tar")
        .arg("-xf")
        .arg(sample(PROFILE))
        .current_dir(&members))
    .succeeds();
    fs::write(
        members.join("._anchor.xml"),
        b"\0\x05\x16\x07\0\x02\0\0Mac OS X",
    )
    .unwrap();
    for options in [
        ["--format=gnu", "-cf"],
        ["--format=pax", "-cf"],
        ["--format=pax", "-czf"],
    ] {
        run(command("tar")
            .args(options)
            .arg(&repacked)
            .arg(".")
            .current_dir(&members))
        .succeeds();
        assert_eq!(metrics(&repacked), metrics(&sample(PROFILE)), "{options:?}");
    }
}

/// `text`, which is Latin-1, in each encoding that Notepad offers.
fn saved_on_windows(text: &str) -> [Vec<u8>; 4] {
    let text = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{text}");
    [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        text.chars().map(|letter| letter as u8).collect(),
    ]
}

/// `result` must depend on the file, and not on how it was saved.
fn reads_alike(file: &Path, text: &str, result: impl Fn() -> String) {
    let result_of = |bytes: &[u8]| {
        fs::write(file, bytes).unwrap();
        result()
    };
    let clean = result_of(text.as_bytes());
    assert!(result_of(b"") != clean);
    for (number, bytes) in saved_on_windows(text).iter().enumerate() {
        assert!(
            result_of(bytes) == clean,
            "{}: encoding {number}",
            file.display()
        );
    }
}

#[test]
fn filters_machines_and_notes_saved_on_windows() {
    let (folder, profile) = (tempfile::tempdir().unwrap(), sample(PROFILE));
    let [filter, machine, notes, audit] =
        ["a.filt", "a.toml", "notes.md", "audit.html"].map(|name| folder.path().join(name));
    let rules = "SCOREP_REGION_NAMES_BEGIN # café\n EXCLUDE relax\nSCOREP_REGION_NAMES_END\n";
    reads_alike(&filter, rules, || {
        pop_cli!("score", profile, "-f", filter).succeeds().stdout
    });
    reads_alike(&machine, "mem_lat = 180 # café\nname = 'ours'\n", || {
        pop_cli!("lcpi", profile, "--machine", machine)
            .succeeds()
            .stdout
    });
    reads_alike(&notes, "## Load balance\nThe *café* mesh.\n", || {
        pop_cli!("audit", profile, "--notes", notes, "-o", audit).succeeds();
        fs::read_to_string(&audit).unwrap()
    });
}

#[test]
fn an_experiment_that_went_through_a_mac() {
    let folder = tempfile::tempdir().unwrap();
    copy_folder(sample(""), folder.path());
    for file in test_support::files_ending(folder.path(), "") {
        let fork = format!("._{}", file.file_name().unwrap().display());
        for litter in [&fork, ".DS_Store"] {
            fs::write(file.with_file_name(litter), b"\0\x05\x16\x07").unwrap();
        }
    }
    assert_eq!(metrics(folder.path()), metrics(&sample("")));
}

#[test]
fn a_paraver_trace_in_utf16_is_refused_for_its_encoding() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("run.prv");
    let [wide, ..] = saved_on_windows("#Paraver (01/02/2025 at 10:00):100_ns:1(1):1:1(1:1),0\n");
    fs::write(&trace, wide).unwrap();
    pop_cli!("metrics", trace).refuses(&["run.prv", "UTF-8"]);
}
