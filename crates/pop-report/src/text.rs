//! Numbers and names as people read them.

use std::borrow::Cow;

pub(crate) use pop_feedback::numbers::counted;
use pop_feedback::numbers::{self, Rounding};
pub use pop_feedback::numbers::{bytes, count};

/// Replaces what a terminal would obey, such as escapes and line breaks, by a visible `\u{..}`.
///
/// ```
/// assert_eq!(pop_report::terminal_safe("a\x1b[2Jb"), r"a\u{1b}[2Jb");
/// ```
pub fn terminal_safe(text: &str) -> Cow<'_, str> {
    let changes_direction = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_obeyed = |c: char| c.is_control() || changes_direction(c);
    if !text.contains(is_obeyed) {
        return text.into();
    }
    let mut safe = String::new();
    for c in text.chars() {
        match is_obeyed(c) {
            true => safe.extend(c.escape_default()),
            false => safe.push(c),
        }
    }
    safe.into()
}

/// Cuts the middle out of a name of more than `limit` characters.
///
/// ```
/// assert_eq!(pop_report::shorten("solver::assemble", 11), "solv...mble");
/// ```
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    let length = text.chars().count();
    if length <= limit {
        return text.into();
    }
    let kept = limit.saturating_sub(3);
    let start: String = text.chars().take(kept - kept / 2).collect();
    let end: String = text.chars().skip(length - kept / 2).collect();
    format!("{start}...{end}").into()
}

/// A region's name in at most `limit` characters: demangled, and if need be without
/// its parameters and folders.
///
/// ```
/// assert_eq!(pop_report::region_name("_ZN4heat5solveER4Grid", 12), "heat::solve");
/// assert_eq!(pop_report::region_name("!$omp for @src/solver/heat.c:36", 24), "!$omp for @heat.c:36");
/// ```
pub fn region_name(name: &str, limit: usize) -> String {
    let name = pop_metrics::words::abridged(name, limit);
    let is_too_long = name.chars().count() > limit;
    match name.split_once(" @").filter(|_| is_too_long) {
        // A construct is known by its kind and its line, so those stay.
        Some((kind, position)) => {
            let position = position.rsplit('/').next().unwrap_or(position);
            let room = limit.saturating_sub(kind.chars().count() + 2).max(24);
            format!("{} @{}", shorten(kind, limit), shorten(position, room))
        }
        None => shorten(&name, limit).into(),
    }
}

/// The name at the end of `path`, after as many of its callers as there is room for.
pub(crate) fn call_path(path: &str, name: &str, limit: usize) -> String {
    let mut steps = steps(path);
    steps.pop();
    let mut text = region_name(name, limit);
    while let Some(caller) = steps.pop() {
        let longer = format!("{}/{text}", region_name(caller, limit / 2));
        let gap = if steps.is_empty() { 0 } else { ".../".len() };
        if longer.chars().count() + gap > limit {
            return format!(".../{text}");
        }
        text = longer;
    }
    text
}

/// The last `most` names of a call path, of which those that do not fit `limit` are left out.
pub(crate) fn last_steps(path: &str, most: usize, limit: usize) -> String {
    let steps = steps(path);
    let last = &steps[steps.len().saturating_sub(most.max(1))..];
    call_path(&last.join("/"), last[last.len() - 1], limit)
}

/// The names in a call path. A slash in `operator/` or in the file of a construct belongs to its name.
pub(crate) fn steps(path: &str) -> Vec<&str> {
    let (mut steps, mut start) = (Vec::new(), 0);
    for (at, _) in path.match_indices('/') {
        let step = &path[start..at];
        let lacks_line = step
            .split_once(" @")
            .is_some_and(|it| !it.1.contains([':', '.']) && !it.1.starts_with("0x"));
        if !step.ends_with("operator") && !lacks_line {
            steps.push(step);
            start = at + 1;
        }
    }
    steps.push(&path[start..]);
    steps
}

/// The title of a run's column.
pub(crate) fn run_label(label: &str) -> String {
    shorten(label, 40).into()
}

/// A fraction as a percentage with one decimal.
///
/// ```
/// assert_eq!(pop_report::percent(0.6149), "61.5%");
/// ```
pub fn percent(fraction: f64) -> String {
    numbers::percent(fraction, 1)
}

/// A time with four significant digits and its unit.
///
/// ```
/// assert_eq!(pop_report::seconds(1.23456), "1.235 s");
/// assert_eq!(pop_report::seconds(0.0123456), "12.35 ms");
/// ```
pub fn seconds(value: f64) -> String {
    numbers::duration(value, Rounding::Fine)
}
