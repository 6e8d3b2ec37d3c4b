//! Options as people type them: a likely slip is refused, and another spelling changes nothing.

use end_to_end::{Finished, program, run};

use crate::{TRACE, sample};

/// Runs a command line on the sample trace, in a folder that must stay empty if it fails.
fn typed(line: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let (name, options) = line.split_once(' ').unwrap();
    let finished = run(program!()
        .current_dir(folder.path())
        .args(name.split('_'))
        .arg(sample(TRACE))
        .args(options.split(' ')));
    let is_empty = folder.path().read_dir().unwrap().count() == 0;
    assert!(finished.code == Some(0) || is_empty, "{line}");
    finished
}

#[test]
fn likely_slips_are_refused() {
    for (line, cause) in [
        ("replay --latency 1,5us", "such as 1us"),
        ("replay --latency 5us --latency 1", "only some values"),
        ("replay --node-latency 5us,1", "only some values"),
        ("replay --bandwidth 1,10GB/s", "such as 1GB/s"),
        ("replay --node-bandwidth 2,5Gbit/s", "only some values"),
        ("replay --eager-limit 32,64K", "such as 32K"),
        ("replay --cpu-speed 1,5x", "decimals with a point"),
        ("replay --speedup relax=1,5x", "decimals with a point"),
        ("metrics --window 1..20ms", "1ms..20ms"),
        ("metrics --memory 4096", "4096M"),
        ("metrics --memory 512000", "too little"),
        ("analyze -o x.json", ".cubex"),
        ("analyze -o x.OTF2", "convert"),
        ("analyze -o x.cubex.gz", ".cubex"),
        ("merge -o x.csv", ".cubex"),
        ("cube_remap -o x.html", ".cubex"),
        ("tree --threshold 1", "write 1%"),
        ("regions --threshold 1", "write 1%"),
        ("regions --min-share 1.0", "write 1%"),
        ("lcpi --threshold 1", "write 1%"),
        ("compare --threshold 5", "write 5%"),
        ("cube_cmp other.cubex --tolerance 1", "write 1%"),
        ("metrics --fail-below stalled_cycles=2", "write 2%"),
        ("score -g --buffer-share 2", "write 2%"),
        ("score -g --buffer-share 200%", "0% to 100%"),
        ("dump --format table", "csv, json"),
        ("score --format csv", "table, json"),
        ("score -g --shorter-than nan", "nan"),
    ] {
        typed(line).refuses(&[cause]);
    }
}

#[test]
fn other_spellings_give_the_same_result() {
    for (plain, other) in [
        (
            "metrics --model process-thread --ideal waits --format json --window 1ms..1min",
            "metrics --model Process-Thread --ideal WAITS --format JSON --window 1MS..1Min --color NEVER",
        ),
        ("findings --top 0", "findings --top 1000"),
        ("pairs --top 0", "pairs --top 1000"),
        ("metrics --memory 1G", "metrics --memory 1073741824"),
        (
            "regions --min-share 0.05 --format md",
            "regions --threshold 5% --format MD",
        ),
        (
            "dump --metric visits --format csv",
            "dump --metric Visits --format CSV",
        ),
        ("tree --threshold 0.05", "tree --threshold 5% --metric TIME"),
        (
            "score -s visits -g --buffer-share 0.02 --shorter-than 500",
            "score -s VISITS -g --buffer-share 2% --shorter-than 0.5ms",
        ),
        (
            "replay --latency 0,0.5 --bandwidth 1e9,inf --cpu-speed 2 --placement traced --network model",
            "replay --latency 0,500MS --bandwidth 1GB/S,INF --cpu-speed 2X --placement Traced --network Model",
        ),
    ] {
        let [a, b] = [plain, other].map(|line| typed(line).succeeds());
        assert_eq!((a.stdout, a.stderr), (b.stdout, b.stderr), "{other}");
    }
}
