//! Options that several commands share. A name means the same in all of them.

mod clustering;
mod figures;
mod format;
mod machine;
mod query;
mod series;
mod subject;
mod trace;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

pub(crate) use clustering::ClusterOptions;
pub(crate) use figures::FormatAndFigures;
pub(crate) use format::Format;
pub(crate) use machine::MachineOption;
pub(crate) use query::{FocusOptions, QueryOptions, models};
pub(crate) use series::{SeriesArguments, scalings, split_labels, warn_of};
pub(crate) use subject::Subject;
pub(crate) use trace::{ClockOptions, TraceOptions};

/// A parser for a library's enum that shows each value with its help.
pub(crate) fn choices<T, const N: usize>(
    values: [(&'static str, &'static str); N],
) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err = pop_metrics::Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(values.map(|(name, help)| PossibleValue::new(name).help(help)))
        .try_map(|name| name.parse())
}

/// Reads the value of `--top`, where 0 stands for all.
pub(crate) fn top(text: &str) -> Result<usize, std::num::ParseIntError> {
    let most = text.trim().parse()?;
    Ok(if most == 0 { usize::MAX } else { most })
}
