//! Streams rows as CSV, or as a JSON array of objects.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use clap::ValueEnum;
use pop_report::{spreadsheet_safe, terminal_safe};

use crate::context::escape_controls;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    Csv,
    Json,
}

pub(super) struct Rows<'a> {
    out: &'a mut dyn Write,
    format: Format,
    columns: &'a [&'a str],
    on_terminal: bool,
    written: u64,
}

impl<'a> Rows<'a> {
    pub fn new(out: &'a mut dyn Write, format: Format, columns: &'a [&'a str]) -> Self {
        let on_terminal = io::stdout().is_terminal();
        Self {
            out,
            format,
            columns,
            on_terminal,
            written: 0,
        }
    }

    /// Text as a field that neither a spreadsheet nor a terminal obeys. JSON keeps it exact.
    pub fn text(&self, text: &str) -> String {
        if self.format == Format::Json {
            return escape_controls(serde_json::Value::from(text).to_string());
        }
        // A pipe often ends on a terminal too, so it gets only tabs and line breaks as they are.
        let is_kept = |c| !self.on_terminal && matches!(c, '\t' | '\n' | '\r');
        let parts = text.split_inclusive(is_kept).flat_map(|part| {
            let (body, end) = part.split_at(part.trim_end_matches(is_kept).len());
            [terminal_safe(body), end.into()]
        });
        let text: String = parts.collect();
        let text = spreadsheet_safe(&text);
        match text.contains([',', '"', '\n', '\r']) {
            true => format!("\"{}\"", text.replace('"', "\"\"")),
            false => text.into(),
        }
    }

    /// Named values as one field: an object in JSON, and `name=value` pairs in CSV.
    pub fn object(&self, fields: Vec<(String, serde_json::Value)>) -> String {
        if self.format == Format::Json {
            return escape_controls(serde_json::Value::from_iter(fields).to_string());
        }
        let pair = |(name, value): (String, serde_json::Value)| match value.as_str() {
            Some(text) => format!("{name}={text}"),
            None => format!("{name}={value}"),
        };
        self.text(&fields.into_iter().map(pair).collect::<Vec<_>>().join(" "))
    }

    /// JSON has no infinite or undefined numbers.
    pub fn number<'v>(&self, value: &'v dyn Display, is_finite: bool) -> &'v dyn Display {
        if is_finite || self.format == Format::Csv {
            value
        } else {
            &"null"
        }
    }

    /// Not printed before the first row, so that an early error leaves no output.
    fn head(&mut self) -> io::Result<()> {
        match self.format {
            Format::Csv => writeln!(self.out, "{}", self.columns.join(",")),
            Format::Json => write!(self.out, "["),
        }
    }

    /// Each field is a number, or comes from [`Self::text`] or [`Self::object`].
    pub fn row(&mut self, fields: &[&dyn Display]) -> io::Result<()> {
        if self.written == 0 {
            self.head()?;
        }
        for (index, (column, field)) in self.columns.iter().zip(fields).enumerate() {
            match (self.format, index, self.written) {
                (Format::Csv, 0, _) => write!(self.out, "{field}")?,
                (Format::Csv, ..) => write!(self.out, ",{field}")?,
                (Format::Json, 0, 0) => write!(self.out, "\n{{\"{column}\":{field}")?,
                (Format::Json, 0, _) => write!(self.out, ",\n{{\"{column}\":{field}")?,
                (Format::Json, ..) => write!(self.out, ",\"{column}\":{field}")?,
            }
        }
        self.written += 1;
        self.out.write_all(if self.format == Format::Csv {
            b"\n"
        } else {
            b"}"
        })
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.written == 0 {
            self.head()?;
        }
        self.out.write_all(if self.format == Format::Csv {
            b""
        } else {
            b"\n]\n"
        })
    }
}
