//! What is settled is freed, so a long trace needs no more memory than a short one.

use end_to_end::{program, run};
use test_support::Ring;

/// The records of either trace would fill this memory, and there is no folder for the rest.
#[test]
fn teams_and_open_requests_need_no_temporary_file() {
    let rings = [
        Ring::REGIONS.on_ranks(2).longer(0.3),
        Ring::OPEN.on_ranks(4).longer(0.8),
    ];
    for ring in rings {
        let folder = tempfile::tempdir().unwrap();
        let [anchor, output, missing] =
            ["traces.otf2", "trace.cubex", "missing"].map(|name| folder.path().join(name));
        ring.write(&anchor).unwrap();
        run(program!()
            .args(["analyze", "--raw", "--memory", "64M", "-o"])
            .args([output, anchor])
            .env("TMPDIR", missing))
        .succeeds();
    }
}
