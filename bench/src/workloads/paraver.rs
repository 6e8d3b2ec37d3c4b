//! 600 MB as Extrae writes them: 16 ranks that compute, exchange with a neighbour and reduce, with
//! eight counters and three callers on each MPI call.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;

use super::{Totals, hash, totals};

const RANKS: u64 = 16;
const CALLS: f64 = 76_000.0;
/// Nanoseconds from one call's end to the next one's.
const PERIOD: u64 = 200_000;
const COUNTERS: [u64; 8] = [50, 59, 0, 2, 8, 55, 46, 1047];

/// Writes it at so many `times` that length.
pub fn paraver(path: &Path, times: f64) -> Result<Totals> {
    let mut file = BufWriter::new(File::create(path)?);
    let list =
        |item: fn(u64) -> String, separator| Vec::from_iter((1..=RANKS).map(item)).join(separator);
    let calls = (CALLS * times).ceil() as u64;
    let (end, tasks) = (calls * PERIOD, list(|_| "1:1".into(), ","));
    writeln!(
        file,
        "#Paraver (01/01/2026 at 00:00):{end}_ns:1({RANKS}):1:{RANKS}({tasks}),1"
    )?;
    writeln!(file, "c:1:1:{RANKS}:{}", list(|task| task.to_string(), ":"))?;
    let (mut useful, mut lines) = (0, Vec::new());
    for call in 0..calls {
        let (begin, leave) = (call * PERIOD, (call + 1) * PERIOD);
        let enter = |task| begin + 100_000 + hash(task, call, 0) % 90_000;
        for task in 1..=RANKS {
            let (at, from) = (format!("{task}:1:{task}:1"), enter(task));
            let readings = |scale: u64| -> String {
                let reading = |&code| {
                    format!(
                        ":{}:{}",
                        42_000_000 + code,
                        1 + scale * (50 + hash(task, call, code) % 50) / 100
                    )
                };
                COUNTERS.iter().map(reading).collect()
            };
            let (state, kind, value, sizes) = match call % 8 {
                7 => (13, 50_000_002, 10, ":50100001:8:50100002:8:50100004:1"),
                _ => (16, 50_000_001, 41, ""),
            };
            let callers: String = (1..=3)
                .map(|depth| format!(":7000000{depth}:{depth}:8000000{depth}:{depth}"))
                .collect();
            lines.push((begin, format!("1:{at}:{begin}:{from}:1")));
            lines.push((from, format!("1:{at}:{from}:{leave}:{state}")));
            lines.push((
                from,
                format!(
                    "2:{at}:{from}:{kind}:{value}{sizes}{}{callers}",
                    readings(from - begin)
                ),
            ));
            lines.push((leave, format!("2:{at}:{leave}:{kind}:0{}", readings(100))));
            if sizes.is_empty() {
                let peer = task % RANKS + 1;
                lines.push((
                    from,
                    format!(
                        "3:{at}:{from}:{from}:{peer}:1:{peer}:1:{}:{leave}:8192:0",
                        enter(peer)
                    ),
                ));
            }
            useful += from - begin;
        }
        lines.sort_by_key(|line| line.0);
        lines
            .drain(..)
            .try_for_each(|(_, line)| writeln!(file, "{line}"))?;
    }
    file.flush()?;
    Ok(totals([("runtime", end), ("useful_time", useful)], |_| 0))
}
