//! Loading an INPUT, with a progress bar.

use std::ops::Range;
use std::path::Path;

use clap::Args;
use clap::builder::BoolishValueParser;
use cube_io::Profile;
use pop_metrics::Loader;
use pop_metrics::input::FileKind;

use crate::Context;
use crate::quantities::split_unit;

/// Lends a loader that follows the global options, and clears its bar afterwards.
pub(crate) fn with_loader<T>(
    context: &Context,
    load: impl FnOnce(Loader) -> pop_metrics::Result<T>,
) -> anyhow::Result<T> {
    let progress = context.progress();
    let mut loader = Loader::default();
    loader.memory = context.memory;
    loader.ranks = context.ranks.clone();
    loader.progress = progress.callback();
    Ok(load(loader)?)
}

/// Any INPUT as one profile. Its warnings are printed.
pub(crate) fn profile(context: &Context, input: &Path) -> anyhow::Result<Profile> {
    let measurement = with_loader(context, |loader| loader.open(input))?;
    measurement
        .warnings()
        .iter()
        .for_each(|warning| context.warn(warning));
    Ok(measurement.profile().clone())
}

/// A Cube file as it is, which need not measure time, or else the analysis of what `input` holds.
pub(crate) fn profile_of(
    context: &Context,
    input: &Path,
    configure: impl FnOnce(Loader) -> Loader,
) -> anyhow::Result<Profile> {
    let is_cube = !input.is_dir() && matches!(FileKind::of(input)?, FileKind::Cube);
    let (profile, warnings) = with_loader(context, |loader| {
        let loader = configure(loader);
        if is_cube && loader.window.is_none() && !loader.measurement_on_only {
            let profile = Profile::open_with(input, &loader.limits)?;
            return Ok((profile.clone(), profile.warnings().to_vec()));
        }
        let measurement = loader.open(input)?;
        let warnings = measurement.warnings().iter().map(ToString::to_string);
        Ok((measurement.profile().clone(), warnings.collect()))
    })?;
    warnings.iter().for_each(|warning| context.warn(warning));
    Ok(profile)
}

/// The same, with these metrics if a trace can give them.
pub(crate) fn profile_with(
    context: &Context,
    input: &Path,
    metrics: &[String],
    trace: &TraceOptions,
) -> anyhow::Result<Profile> {
    profile_of(context, input, |mut loader| {
        loader.root_causes = needs_root_causes(metrics);
        trace.apply(loader)
    })
}

/// Root causes cost a second pass, so they are found only if a metric's name may need them.
pub(crate) fn needs_root_causes(metrics: &[String]) -> bool {
    const WORDS: &str = "critical impact delay waitstate propagating terminal direct partition";
    metrics.iter().any(|name| {
        let name = name.to_ascii_lowercase();
        name == "all" || WORDS.split(' ').any(|word| name.contains(word))
    })
}

/// A profile with sums in place of Score-P's tuples.
pub(crate) fn summed(context: &Context, profile: &Profile) -> anyhow::Result<Profile> {
    let summed = profile.sum_tuples()?;
    let new = summed.warnings().iter().skip(profile.warnings().len());
    new.for_each(|warning| context.warn(warning));
    Ok(summed)
}

#[derive(Args)]
#[command(next_help_heading = "Traces")]
pub(crate) struct TraceOptions {
    /// Count only this stretch, in seconds from the start: 2..10, 500ms.. or ..1min
    #[arg(long, value_name = "FROM..TO", value_parser = parse_window)]
    window: Option<Range<f64>>,
    /// Count only from where the program switches the measurement on to where it switches it off
    #[arg(long)]
    markers: bool,
    /// Analyse the trace of a killed run as far as it goes
    #[arg(long)]
    partial: bool,
    #[command(flatten)]
    pub clocks: ClockOptions,
}

#[derive(Args)]
pub(crate) struct ClockOptions {
    /// Whether to correct clocks by which a message arrives before it was sent [default: yes]
    #[arg(
        long,
        value_name = "yes|no",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "yes",
        value_parser = BoolishValueParser::new(),
        hide_possible_values = true
    )]
    time_correct: Option<bool>,
}

impl ClockOptions {
    /// Whether the user asked for a correction, rather than leaving it to the default.
    pub fn is_demanded(&self) -> bool {
        self.time_correct == Some(true)
    }

    pub fn apply(&self, mut loader: Loader) -> Loader {
        loader.time_correct = self.time_correct.unwrap_or(loader.time_correct);
        loader
    }
}

impl TraceOptions {
    pub fn apply(&self, mut loader: Loader) -> Loader {
        loader.window = self.window.clone();
        loader.measurement_on_only = self.markers;
        loader.partial = self.partial;
        self.clocks.apply(loader)
    }
}

fn parse_window(text: &str) -> Result<Range<f64>, String> {
    let (from, to) = text
        .split_once("..")
        .ok_or("expected FROM..TO, such as 2..10 or 500ms..")?;
    let bound = |text: &str, open| {
        if text.trim().is_empty() {
            Ok(open)
        } else {
            parse_seconds(text)
        }
    };
    // `1..2min` is more likely meant to start at 1 min than at 1 s, unlike `30..2min` or `2..7000ms`.
    if let ((start, ""), (end, unit)) = (split_unit(from), split_unit(to))
        && let (Ok(first), Ok(last)) = (start.parse::<f64>(), end.parse::<f64>())
        && (0.0 < first && first < last)
        && !(first..=last).contains(&parse_seconds(to)?)
    {
        return Err(format!(
            "only the end has a unit; write {start}{unit}..{end}{unit}, or {start}s for seconds"
        ));
    }
    let window = bound(from, 0.0)?..bound(to, f64::INFINITY)?;
    if window.is_empty() {
        Err("the window must end after it starts".into())
    } else {
        Ok(window)
    }
}

pub(crate) fn parse_seconds(text: &str) -> Result<f64, String> {
    let text = text.trim();
    let number = text.trim_end_matches(char::is_alphabetic);
    let (seconds, parts) = match text[number.len()..].to_lowercase().as_str() {
        "ns" => (1.0, 1e9),
        "us" | "µs" | "μs" => (1.0, 1e6),
        "ms" => (1.0, 1e3),
        "" | "s" => (1.0, 1.0),
        "min" => (60.0, 1.0),
        "h" => (3600.0, 1.0),
        _ => {
            return Err(format!(
                "`{text}` has none of the units ns, us, ms, s, min and h"
            ));
        }
    };
    let number = number
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|number| number.is_finite() && *number >= 0.0);
    number
        .map(|number| number * seconds / parts)
        .ok_or_else(|| format!("`{text}` is not a time"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_take_units_and_open_ends() {
        assert_eq!(parse_window("0.5..2"), Ok(0.5..2.0));
        assert_eq!(parse_window("250ms.."), Ok(0.25..f64::INFINITY));
        assert_eq!(parse_window("..2min"), Ok(0.0..120.0));
        assert_eq!(parse_window("30..2MIN"), Ok(30.0..120.0));
        assert_eq!(parse_window("1..2s"), Ok(1.0..2.0));
        for bad in [
            "1..2min",
            "2",
            "3..1",
            "1..1",
            "-1..2",
            "1..2 parsecs",
            "nan..1",
        ] {
            assert!(parse_window(bad).is_err(), "{bad}");
        }
    }
}
