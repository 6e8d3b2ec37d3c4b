//! Limits on memory, address space and threads are kept, or refused with what is needed.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use end_to_end::{command, pop_cli, program, run};
use test_support::Ring;

use crate::{TRACE, sample};

fn written(ring: Ring, folder: &Path) -> PathBuf {
    let anchor = folder.join("traces.otf2");
    ring.write(&anchor).unwrap();
    anchor
}

/// The audit's data, and the most MiB that it was seen to hold.
fn audit(trace: &Path, options: &[&str]) -> (Vec<u8>, u64) {
    let output = trace.with_file_name("audit.json");
    let mut child = (program!().arg("audit").arg(trace).arg("-o").arg(&output))
        .args(options)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let (status, mut peak) = (format!("/proc/{}/status", child.id()), 0);
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(&status).unwrap_or_default();
        let line = status.lines().find_map(|it| it.strip_prefix("VmHWM:"));
        let kibibytes = line.and_then(|it| it.split_whitespace().next()?.parse().ok());
        peak = peak.max(kibibytes.unwrap_or(0));
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(child.wait().unwrap().success());
    (std::fs::read(output).unwrap(), peak >> 10)
}

#[test]
fn an_audit_stays_within_its_memory_and_gives_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let trace = written(Ring::REGIONS.longer(0.2), folder.path());
    let (expected, unlimited) = audit(&trace, &[]);
    let (found, limited) = audit(&trace, &["--memory", "160M"]);
    assert!(found == expected);
    assert!(limited <= 176 && unlimited > 176, "{limited} {unlimited}");
}

#[test]
fn too_little_memory_is_refused_with_what_is_needed() {
    let folder = tempfile::tempdir().unwrap();
    // Each rank and iteration has two sends, two receives and a collective.
    let trace = written(Ring::MESSAGES.longer(0.01), folder.path());
    let output = folder.path().join("converted.prv");
    let parts = format!("pairing {} ", 64 * 100 * 5);
    pop_cli!("convert", trace, output, "--memory", "50M").refuses(&[&parts, "needs 55 MiB"]);
    assert!(!output.exists());
    pop_cli!("convert", trace, output, "--memory", "55M").succeeds();

    let page = folder.path().join("audit.html");
    pop_cli!("audit", trace, "-o", page, "--memory", "100M").refuses(&["needs 128 MiB"]);
    let least = pop_cli!("metrics", trace, "--memory", "1M").succeeds();
    assert!(least.stderr.contains("needs 48 MiB"), "{}", least.stderr);
}

#[test]
fn a_small_address_space_means_fewer_threads() {
    let trace = sample(TRACE);
    let expected = pop_cli!("metrics", trace, "--format", "json").json();
    // The limit, and stacks that are larger than any address space.
    for setting in [
        "ulimit -v 400000",
        "export RUST_MIN_STACK=1000000000000000000",
    ] {
        let script = format!("{setting}; exec \"$0\" metrics \"$1\" --format json --jobs 500");
        let program = env!("CARGO_BIN_EXE_pop-cli-under-test");
        let limited = run(command("sh").args(["-c", &script, program]).arg(&trace));
        assert_eq!(limited.json(), expected, "{setting}");
    }
}
