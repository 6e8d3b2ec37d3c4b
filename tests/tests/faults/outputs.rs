//! Whatever stops a command, an old output stays whole.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use end_to_end::{command, copy_folder, pop_cli, program, run};
use otf2_lite::TraceBuilder;
use test_support::files_ending;

use crate::{TRACE, sample};

const PROGRAM: &str = env!("CARGO_BIN_EXE_pop-cli-under-test");

/// A command for each writer. The input goes after its first word, and the output last.
const WRITERS: [&[&str]; 9] = [
    &["analyze", "-o", "out.cubex"],
    &["analyze", "--compress", "-o", "out.cubex"],
    &["convert", "out.cube.gz"],
    &["convert", "out.otf2"],
    &["convert", "out.prv"],
    &["convert", "out.prv.gz"],
    &["convert", "out.json"],
    &["audit", "-o", "out.html"],
    &["audit", "-o", "out.md"],
];

fn writing<'a>(
    start: &'a mut Command,
    writer: &[&str],
    input: &Path,
    folder: &Path,
) -> &'a mut Command {
    start
        .arg(writer[0])
        .arg(input)
        .args(&writer[1..])
        .current_dir(folder)
}

/// Every file under `folder`, hidden ones too, and the number of its direct entries.
fn contents(folder: &Path) -> (BTreeMap<PathBuf, Vec<u8>>, usize) {
    let files = files_ending(folder, "").into_iter();
    let files = files.map(|path| (path.clone(), fs::read(path).unwrap()));
    (files.collect(), folder.read_dir().unwrap().count())
}

/// A folder with an output of `writer`, which differs from what the tests go on to write.
fn with_old_output(writer: &[&str]) -> tempfile::TempDir {
    let (folder, input) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let trace = visits(1, 1, input.path());
    run(writing(program!(), writer, &trace, folder.path())).succeeds();
    folder
}

/// A trace in which each rank visits so many different functions.
fn visits(ranks: u32, functions: u64, folder: &Path) -> PathBuf {
    let mut trace = TraceBuilder::new(ranks);
    for rank in 0..ranks {
        for time in 0..functions {
            trace
                .rank(rank)
                .visit(2 * time, 2 * time + 1, &format!("f{time}"));
        }
    }
    trace.write(folder.join("run.otf2")).unwrap().path().into()
}

#[test]
fn a_full_disk_is_an_error_that_leaves_the_folder_as_it_was() {
    // With its signal ignored, a limit on the size of files fails a write as a full disk does.
    let limited = r#"trap "" XFSZ; ulimit -f 2; exec "$@""#;
    for writer in WRITERS {
        let folder = with_old_output(writer);
        let before = contents(folder.path());
        let mut shell = command("sh");
        shell.args(["-c", limited, "sh", PROGRAM]);
        run(writing(&mut shell, writer, &sample(TRACE), folder.path()))
            .refuses(&["out", "File too large"]);
        assert!(contents(folder.path()) == before, "{writer:?}");
    }
}

#[test]
fn a_read_only_folder_is_an_error_that_names_the_output() {
    // Nothing is read-only for root, who runs the program as another user, from a place open to all.
    let open = tempfile::tempdir().unwrap();
    let allow = |folder: &Path, mode| fs::set_permissions(folder, fs::Permissions::from_mode(mode));
    copy_folder(sample(""), open.path());
    run(command("cp").arg(PROGRAM).arg(open.path().join("pop-cli"))).succeeds();
    run(command("chmod").args(["-R", "a+rX"]).arg(open.path())).succeeds();
    for writer in WRITERS {
        let folder = with_old_output(writer);
        let before = contents(folder.path());
        let mut program = command(open.path().join("pop-cli"));
        if folder.path().metadata().unwrap().uid() == 0 {
            program.uid(65534).gid(65534);
        }
        allow(folder.path(), 0o555).unwrap();
        let finished = run(writing(
            &mut program,
            writer,
            &open.path().join(TRACE),
            folder.path(),
        ));
        allow(folder.path(), 0o755).unwrap();
        finished.refuses(&[writer[writer.len() - 1], "Permission denied"]);
        assert!(contents(folder.path()) == before, "{writer:?}");
    }
}

/// Sends a signal while a temporary file exists. Returns false if the output was finished first.
fn stop_while_writing(writer: &[&str], input: &Path, signal: i32) -> bool {
    let folder = with_old_output(writer);
    let (old_files, entries) = contents(folder.path());
    let mut child = writing(program!(), writer, input, folder.path())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let is_writing = || folder.path().read_dir().unwrap().count() > entries;
    while !is_writing() {
        if let Some(status) = child.try_wait().unwrap() {
            assert!(status.success(), "{writer:?}");
            return false;
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    run(command("sh").args(["-c", &format!("kill -{signal} {}", child.id())])).succeeds();
    let status = child.wait().unwrap();
    let stopped = contents(folder.path());
    if old_files
        .iter()
        .any(|(path, old)| stopped.0.get(path) != Some(old))
    {
        run(writing(program!(), writer, input, folder.path())).succeeds();
        assert!(
            contents(folder.path()) == stopped,
            "{writer:?} left neither output whole"
        );
        return false;
    }
    assert_eq!(status.signal(), Some(signal), "{writer:?}");
    assert!(
        signal == SIGKILL || !is_writing(),
        "{writer:?} left a temporary file"
    );
    true
}

const SIGHUP: i32 = 1;
const SIGINT: i32 = 2;
const SIGKILL: i32 = 9;
const SIGTERM: i32 = 15;

#[test]
fn a_signal_leaves_the_old_output_and_only_a_kill_leaves_more() {
    let folder = tempfile::tempdir().unwrap();
    let input = visits(32, 1000, folder.path());
    // The audit is written in one go, too quickly to be caught.
    for (writer, catchable) in WRITERS[..7]
        .iter()
        .zip([SIGINT, SIGTERM, SIGHUP].iter().cycle())
    {
        for signal in [*catchable, SIGKILL] {
            let was_stopped = (0..20).any(|_| stop_while_writing(writer, &input, signal));
            assert!(
                was_stopped,
                "{writer:?} always finished despite signal {signal}"
            );
        }
    }
}

#[test]
fn under_nohup_a_hangup_stops_nothing() {
    let [folder, source] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let input = visits(32, 1000, source.path());
    let mut shell = command("sh");
    shell.args(["-c", r#"trap "" HUP; exec "$@""#, "sh", PROGRAM]);
    let shell = writing(&mut shell, &["convert", "out.prv"], &input, folder.path());
    let mut child = shell.stderr(Stdio::null()).spawn().unwrap();
    let hang_up = format!("kill -{SIGHUP} {}", child.id());
    while child.try_wait().unwrap().is_none() {
        if folder.path().read_dir().unwrap().count() > 0 {
            run(command("sh").args(["-c", &hang_up]));
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    assert!(child.wait().unwrap().success());
    assert!(folder.path().join("out.prv").exists());
}

#[test]
fn an_audit_replaces_its_figures_whole_and_spares_the_users_files() {
    let [folder, fresh, source] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let audit = |input: &Path, folder: &Path| {
        run(writing(
            program!(),
            &["audit", "-o", "a b.md"],
            input,
            folder,
        ))
    };
    let (small, figures) = (
        visits(1, 1, source.path()),
        folder.path().join("a b-figures"),
    );
    audit(&sample(TRACE), folder.path()).succeeds();
    fs::write(figures.join("mine.svg"), "mine").unwrap();
    assert!(figures.join("matrix.svg").exists());

    fs::remove_file(figures.join("timeline.svg")).unwrap();
    fs::create_dir(figures.join("timeline.svg")).unwrap();
    let before = contents(folder.path());
    audit(&small, folder.path()).refuses(&["timeline.svg is a folder"]);
    assert!(contents(folder.path()) == before);

    fs::remove_dir(figures.join("timeline.svg")).unwrap();
    audit(&small, folder.path()).succeeds();
    audit(&small, fresh.path()).succeeds();
    fs::remove_file(figures.join("mine.svg")).unwrap();
    let texts = |folder: &Path| Vec::from_iter(contents(folder).0.into_values());
    assert!(texts(folder.path()) == texts(fresh.path()));
}

#[test]
fn a_command_replaces_only_its_own_figures() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["phase-scaling.svg", "kernels.svg", "clusters2.svg"] {
        fs::write(folder.path().join(name), "old").unwrap();
    }
    pop_cli!("phases", sample(TRACE), "--figures", folder.path()).succeeds();
    let names = contents(folder.path()).0.into_keys();
    let names = Vec::from_iter(names.map(|path| path.file_name().unwrap().to_owned()));
    assert_eq!(
        names,
        [
            "cluster-timeline.svg",
            "clusters.svg",
            "clusters2.svg",
            "kernels.svg"
        ]
    );
}

#[test]
fn no_writer_replaces_its_input() {
    let folder = tempfile::tempdir().unwrap();
    let [otf2, prv, cubex, link] =
        ["a.otf2", "b.prv", "c.cubex", "link.cubex"].map(|name| folder.path().join(name));
    for copy in [&otf2, &prv, &cubex] {
        pop_cli!("convert", sample(TRACE), copy).succeeds();
    }
    std::os::unix::fs::symlink(&cubex, &link).unwrap();
    let before = contents(folder.path());
    for (input, output) in [
        (&otf2, &otf2),
        (&prv, &prv),
        (&cubex, &cubex),
        (&cubex, &link),
    ] {
        pop_cli!("convert", input, output).refuses(&["also an input"]);
    }
    pop_cli!("cube", "mean", cubex, cubex, "-o", link).refuses(&["also an input"]);
    pop_cli!("score", cubex, format!("--propose={}", link.display())).refuses(&["also an input"]);
    pop_cli!("analyze", prv, "-o", prv.with_extension("pcf")).refuses(&["also an input"]);
    assert!(contents(folder.path()) == before);
}

#[test]
fn a_closed_pipe_ends_every_printer_quietly() {
    for arguments in [
        &["info"][..],
        &["tree"],
        &["score"],
        &["regions"],
        &["replay"],
        &["dump", "--metric", "time"],
        &["dump", "--metric", "time", "--format", "json"],
        &["dump", "--events"],
        &["dump", "--events", "--format", "json"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let finished = run(program!()
            .args(arguments)
            .arg("--quiet")
            .arg(sample(TRACE))
            .stdout(writer));
        assert_eq!(finished.succeeds().stderr, "", "{arguments:?}");
    }
}
