//! Rows that are written as they come, as CSV or as a JSON array of objects.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use compile_once::vec_of;
use pop_metrics::inspect::{EventRow, ValueRow};
use serde_json::Value;

use super::csv::spreadsheet_safe;
use crate::text::terminal_safe;

/// How a [`RowWriter`] spells its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowFormat {
    /// CSV that neither a spreadsheet nor a terminal obeys. Tabs and line breaks in names stay.
    Csv,
    /// The same with those spelled out too.
    TerminalCsv,
    /// JSON, which keeps every name exact.
    Json,
}

/// Writes the rows of a dump. It writes nothing before the first, so that an early error leaves no output.
///
/// ```no_run
/// use pop_report::{RowFormat, RowWriter};
///
/// let mut rows = RowWriter::of_events(std::io::stdout(), RowFormat::Csv);
/// let write = |row| Ok::<_, pop_metrics::Error>(rows.event(&row)?);
/// pop_metrics::Loader::default().events("traces.otf2", write)?;
/// rows.finish()?;
/// # Ok::<(), pop_metrics::Error>(())
/// ```
#[derive(Debug)]
pub struct RowWriter<W: Write> {
    out: Output<W>,
    format: RowFormat,
    columns: &'static [&'static str],
    has_rows: bool,
    /// Each column's last text and how it was spelled, as rows repeat their long call paths.
    last: Vec<(String, String)>,
}

#[derive(Debug)]
enum Output<W: Write> {
    Csv(Box<csv::Writer<W>>),
    Json(W),
}

enum Field<'a> {
    Text(&'a str),
    /// A number, or JSON.
    Literal(&'a dyn Display),
}

impl<W: Write> RowWriter<W> {
    /// A writer for [`value`](Self::value).
    pub fn of_values(out: W, format: RowFormat) -> Self {
        let columns = &[
            "metric", "cnode", "callpath", "location", "rank", "thread", "value",
        ];
        Self::new(out, format, columns)
    }

    /// A writer for [`event`](Self::event).
    pub fn of_events(out: W, format: RowFormat) -> Self {
        let columns = &["time", "seconds", "location", "event", "fields"];
        Self::new(out, format, columns)
    }

    fn new(out: W, format: RowFormat, columns: &'static [&'static str]) -> Self {
        Self {
            out: match format {
                RowFormat::Json => Output::Json(out),
                _ => Output::Csv(csv::Writer::from_writer(out).into()),
            },
            format,
            columns,
            has_rows: false,
            last: vec![(String::new(), spelled("", format)); columns.len()],
        }
    }

    /// Writes one value of a profile.
    pub fn value(&mut self, row: &ValueRow<'_>) -> io::Result<()> {
        self.row(&[
            Field::Text(row.metric),
            Field::Literal(&row.cnode),
            Field::Text(row.callpath),
            Field::Literal(&row.location),
            Field::Literal(&row.rank),
            Field::Literal(&row.thread),
            self.real(&row.value, row.value.to_f64()),
        ])
    }

    /// Writes one record of a trace. In CSV its fields are `name=value` pairs.
    pub fn event(&mut self, row: &EventRow) -> io::Result<()> {
        let (fields, is_json) = (row.fields.iter(), self.format == RowFormat::Json);
        let pair = |(name, value): &(Cow<str>, Value)| match value.as_str() {
            Some(text) => format!("{name}={text}"),
            None => format!("{name}={value}"),
        };
        let fields = match is_json {
            true => terminal_safe_json(Value::from_iter(fields.cloned()).to_string()),
            false => vec_of(fields.map(pair)).join(" "),
        };
        self.row(&[
            Field::Literal(&row.time),
            self.real(&row.seconds, row.seconds),
            (row.location.as_str()).map_or(Field::Literal(&row.location), Field::Text),
            Field::Text(row.event),
            match is_json {
                true => Field::Literal(&fields),
                false => Field::Text(&fields),
            },
        ])
    }

    /// Ends the output, and flushes it.
    pub fn finish(mut self) -> io::Result<()> {
        self.begin()?;
        match &mut self.out {
            Output::Csv(csv) => csv.flush(),
            Output::Json(out) => out.write_all(b"\n]\n").and_then(|()| out.flush()),
        }
    }

    /// JSON has no infinite or undefined numbers.
    fn real<'a>(&self, shown: &'a dyn Display, number: f64) -> Field<'a> {
        let is_null = self.format == RowFormat::Json && !number.is_finite();
        Field::Literal(if is_null { &"null" } else { shown })
    }

    fn begin(&mut self) -> io::Result<()> {
        match &mut self.out {
            _ if std::mem::replace(&mut self.has_rows, true) => Ok(()),
            Output::Csv(csv) => csv.write_record(self.columns).map_err(as_it_was),
            Output::Json(out) => out.write_all(b"["),
        }
    }

    fn row(&mut self, fields: &[Field]) -> io::Result<()> {
        let mut before = if self.has_rows { ",\n{" } else { "\n{" };
        self.begin()?;
        for ((column, field), (text, shown)) in self.columns.iter().zip(fields).zip(&mut self.last)
        {
            match *field {
                Field::Text(same) if same == text => {}
                Field::Text(new) => (*text, *shown) = (new.into(), spelled(new, self.format)),
                Field::Literal(literal) => {
                    shown.clear();
                    write!(shown, "{literal}").map_err(io::Error::other)?;
                }
            }
            match &mut self.out {
                Output::Csv(csv) => csv.write_field(&shown).map_err(as_it_was)?,
                Output::Json(out) => write!(out, "{before}\"{column}\":{shown}")?,
            }
            before = ",";
        }
        match &mut self.out {
            Output::Csv(csv) => csv.write_record(None::<&str>).map_err(as_it_was),
            Output::Json(out) => out.write_all(b"}"),
        }
    }
}

/// The library's own conversion would hide that a pipe was closed.
fn as_it_was(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

fn spelled(text: &str, format: RowFormat) -> String {
    if format == RowFormat::Json {
        return terminal_safe_json(Value::from(text).to_string());
    }
    // A pipe often ends on a terminal too, so it gets only tabs and line breaks as they are.
    let is_kept = |c| format == RowFormat::Csv && matches!(c, '\t' | '\n' | '\r');
    let parts = text.split_inclusive(is_kept).flat_map(|part| {
        let (body, end) = part.split_at(part.trim_end_matches(is_kept).len());
        [terminal_safe(body), end.into()]
    });
    spreadsheet_safe(&String::from_iter(parts)).into()
}

/// The same JSON, with an escape for each character that JSON allows raw and a terminal obeys.
pub fn terminal_safe_json(json: String) -> String {
    if json.bytes().all(|byte| byte < 0x7f) {
        return json;
    }
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        match c >= '\x7f' && matches!(terminal_safe(c.encode_utf8(&mut [0; 4])), Cow::Owned(_)) {
            true => safe += &format!("\\u{:04x}", u32::from(c)),
            false => safe.push(c),
        }
    }
    safe
}
