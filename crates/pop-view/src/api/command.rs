//! The command that prints what the page shows.

use std::path::Path;

use compile_once::vec_of;
use pop_metrics::Query;

use crate::options::Options;

/// `pop-cli metrics` for one input, ready for a shell. `window` stands in for the loader's.
pub(super) fn metrics(
    input: &Path,
    query: &Query,
    options: &Options,
    window: Option<&str>,
) -> String {
    let (loader, machine) = (&options.loader, options.machine.as_ref());
    let input = input.to_string_lossy();
    let here = if input.starts_with('-') { "./" } else { "" };
    let mut line = format!("pop-cli metrics {here}{}", quoted(&input));
    let mut option = |name: &str, value: &str| {
        let joint = if value.starts_with('-') { '=' } else { ' ' };
        line += &format!(" --{name}{joint}{}", quoted(value));
    };
    let focus = &query.focus;
    focus.regions.iter().for_each(|it| option("region", it));
    focus.excluded.iter().for_each(|it| option("exclude", it));
    let ranks = vec_of(focus.ranks.iter().map(|it| match (it.start(), it.end()) {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}-{last}"),
    }));
    let loaders_window = loader.window.as_ref().map(|it| match it.end.is_finite() {
        true => format!("{}..{}", it.start, it.end),
        false => format!("{}..", it.start),
    });
    for (name, value) in [
        ("ranks", (!ranks.is_empty()).then(|| ranks.join(","))),
        ("window", window.map(Into::into).or(loaders_window)),
        ("model", query.model.map(|it| it.name().into())),
        ("ideal", query.ideal.map(|it| it.name().into())),
        ("machine", machine.map(|it| it.display().to_string())),
    ] {
        value.inspect(|value| option(name, value));
    }
    for (flag, is_set) in [
        (" --skip-init", focus.skip_init),
        (" --markers", loader.measurement_on_only),
        (" --partial", loader.partial),
        (" --time-correct=no", !loader.time_correct),
    ] {
        line += if is_set { flag } else { "" };
    }
    line
}

/// One word of a shell. A terminal would obey a control character even between quotes.
fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./,:+@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    let escaped = word.chars().map(|c| match c {
        '\'' => r"'\''".into(),
        _ if c.is_control() => {
            let bytes = c.to_string().into_bytes().into_iter();
            format!(
                "'$'{}''",
                String::from_iter(bytes.map(|it| format!(r"\x{it:02x}")))
            )
        }
        _ => c.to_string(),
    });
    format!("'{}'", String::from_iter(escaped))
}

#[cfg(test)]
mod tests {
    use pop_metrics::Focus;

    use super::*;

    #[test]
    fn names_stay_one_word_each() {
        let focus = Focus::default()
            .region("/a/!$omp for @b.c:3")
            .region("it's\x03");
        let query = Query::default().focus(focus.exclude("-x").ranks(0..=3).ranks(8..=8));
        let mut options = Options::default();
        (options.loader.window, options.loader.partial) = (Some(0.5..f64::INFINITY), true);
        assert_eq!(
            metrics(Path::new("-my run"), &query, &options, None),
            r"pop-cli metrics ./'-my run' --region '/a/!$omp for @b.c:3' --region 'it'\''s'$'\x03''' --exclude=-x --ranks 0-3,8 --window 0.5.. --partial"
        );
    }
}
