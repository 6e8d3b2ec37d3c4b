//! Runs two commands in turns, and judges the ratio of their times.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// A command of which only a part counts leaves that part's seconds in this file of the scratch folder.
pub const OWN_TIME: &str = "seconds.txt";

/// A program and its arguments.
pub type Words = Vec<OsString>;

macro_rules! words {
    ($($word:expr),* $(,)?) => { vec![$(std::ffi::OsString::from(&$word)),*] };
}
pub(crate) use words;

/// Medians over the pairs of runs.
pub struct Comparison {
    ours: f64,
    baseline: f64,
    /// Our time over the baseline's.
    ratio: f64,
    /// The most resident memory of any process, in MB: ours, and the baseline's.
    peaks: [f64; 2],
}

#[derive(Clone, Copy)]
pub enum Limit {
    TimesFaster(f64),
    TimesAsLong(f64),
    Seconds(f64),
    ShareOfPeak(f64),
}

#[derive(Clone, Copy)]
pub struct Target {
    pub limit: Limit,
    pub megabytes: Option<f64>,
}

impl Target {
    pub fn is_met(self, found: &Comparison) -> bool {
        let fits = self.megabytes.is_none_or(|most| found.peaks[0] < most);
        fits && match self.limit {
            Limit::TimesFaster(factor) => found.ratio * factor <= 1.0,
            Limit::TimesAsLong(factor) => found.ratio <= factor,
            Limit::Seconds(most) => found.ours < most,
            Limit::ShareOfPeak(share) => found.peaks[0] < share * found.peaks[1],
        }
    }

    /// The cells of a Markdown row.
    pub fn row(self, found: &Comparison) -> String {
        let Comparison {
            ours,
            baseline,
            ratio,
            peaks: [peak, baseline_peak],
        } = *found;
        let (ratio, limit) = match self.limit {
            Limit::TimesFaster(factor) => {
                (format!("{:.1}x faster", 1.0 / ratio), format!("{factor}x"))
            }
            Limit::TimesAsLong(factor) => (format!("{ratio:.2}x as long"), format!("{factor}x")),
            Limit::Seconds(most) => (String::new(), format!("{most} s")),
            Limit::ShareOfPeak(share) => (
                format!("{:.2} of the peak", peak / baseline_peak),
                share.to_string(),
            ),
        };
        let memory = self
            .megabytes
            .map(|most| format!(", {most:.0} MB"))
            .unwrap_or_default();
        let met = if self.is_met(found) { "yes" } else { "no" };
        format!("{ours:.3} s | {baseline:.3} s | {ratio} | {peak:.0} MB | {limit}{memory} | {met}")
    }
}

/// A first pair that is not counted brings the files into the page cache.
pub fn compare(ours: &Words, baseline: &Words, pairs: u16, scratch: &Path) -> Result<Comparison> {
    let pair = |_| Ok([run(ours, scratch)?, run(baseline, scratch)?]);
    let runs = (0..=pairs)
        .map(pair)
        .collect::<Result<Vec<_>>>()?
        .split_off(1);
    let median = |value: fn(&[(f64, f64); 2]) -> f64| {
        let mut values: Vec<_> = runs.iter().map(value).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    Ok(Comparison {
        ours: median(|pair| pair[0].0),
        baseline: median(|pair| pair[1].0),
        ratio: median(|pair| pair[0].0 / pair[1].0),
        peaks: [median(|pair| pair[0].1), median(|pair| pair[1].1)],
    })
}

/// Wall-clock seconds and peak MB.
fn run(words: &Words, scratch: &Path) -> Result<(f64, f64)> {
    let (report, own_time) = (scratch.join("peak.txt"), scratch.join(OWN_TIME));
    let _ = std::fs::remove_file(&own_time);
    let mut command = Command::new("time");
    command
        .args(["-f", "%M", "-o"])
        .arg(&report)
        .args(words)
        .stdout(Stdio::null());
    let start = Instant::now();
    let output = command
        .stderr(Stdio::piped())
        .output()
        .context("cannot run GNU time")?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(
        output.status.success(),
        "{words:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    let seconds = std::fs::read_to_string(own_time).map_or(Ok(seconds), |it| it.parse())?;
    let kibibytes: f64 = std::fs::read_to_string(report)?.trim().parse()?;
    Ok((seconds, kibibytes * 1024.0 / 1e6))
}
