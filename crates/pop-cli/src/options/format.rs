//! `--format`.

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pop_report::Document;
use serde::Serialize;

use crate::Context;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

impl Format {
    /// The parser of a command that has only some of the formats.
    pub fn among(formats: &[Self]) -> impl TypedValueParser<Value = Self> + use<> {
        PossibleValuesParser::new(formats.iter().filter_map(Self::to_possible_value))
            .try_map(|name| Self::from_str(&name, true))
    }

    /// Prints one result, as a document to read or as data.
    pub fn print<T: Serialize>(
        self,
        context: &Context,
        result: &T,
        document: fn(&T) -> Document,
    ) -> std::io::Result<()> {
        match self {
            Self::Table => context.print(document(result).to_text(context.color())),
            Self::Markdown => context.print(document(result).to_markdown()),
            Self::Csv => context.print(document(result).to_csv()),
            Self::Json => context.print_json(result),
        }
    }
}
