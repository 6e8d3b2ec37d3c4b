//! `pop-cli info`

mod cube;
mod otf2;
mod paraver;

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use pop_metrics::input::{FileKind, Input};
use pop_report::{Cell, Document, Table, count, seconds, shorten};
use serde_json::{Map, Value, json};

use crate::Context;

#[derive(Args)]
pub(crate) struct Info {
    /// A profile, a trace or an experiment directory
    input: PathBuf,
    /// How to print it
    #[arg(long, default_value = "table")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Json,
}

impl Info {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let input = Input::find(&self.input)?;
        input
            .warnings
            .iter()
            .for_each(|warning| context.warn(warning));
        let (mut document, mut files) = (Document::default(), Vec::new());
        for path in input.files() {
            let mut summary = Summary::new(path);
            match FileKind::of(path)? {
                FileKind::Otf2 => otf2::describe(path, &mut summary)?,
                FileKind::Paraver => paraver::describe(path, &mut summary)?,
                _ => cube::describe(path, &mut summary)?,
            }
            summary
                .warnings
                .iter()
                .for_each(|warning| context.warn(warning));
            document.heading(path.display().to_string());
            document.table(summary.facts);
            summary
                .lists
                .into_iter()
                .for_each(|list| document.table(list));
            summary
                .data
                .insert("warnings".into(), summary.warnings.into());
            files.push(summary.data);
        }
        match self.format {
            Format::Table => context.print(document.to_text(context.color()))?,
            Format::Json => context.print_json(&json!({"schema": 1, "files": files}))?,
        }
        Ok(())
    }
}

/// What one file holds, for people and as data. A key is its label in lower case.
struct Summary {
    facts: Table,
    lists: Vec<Table>,
    data: Map<String, Value>,
    warnings: Vec<String>,
}

fn key(label: &str) -> String {
    label.to_lowercase().replace(' ', "_")
}

const LONGEST_TEXT: usize = 80;

impl Summary {
    fn new(path: &Path) -> Self {
        Self {
            facts: Table::default(),
            lists: Vec::new(),
            data: Map::from_iter([("path".into(), path.to_string_lossy().into())]),
            warnings: Vec::new(),
        }
    }

    fn fact(&mut self, label: &str, value: impl Into<Value>, shown: &str) {
        if !shown.is_empty() {
            self.facts
                .row([Cell::text(label), Cell::text(shorten(shown, LONGEST_TEXT))]);
        }
        self.data.insert(key(label), value.into());
    }

    fn text(&mut self, label: &str, text: &str) {
        self.fact(label, Some(text).filter(|text| !text.is_empty()), text);
    }

    fn count(&mut self, label: &str, number: impl TryInto<u64>) {
        let number = number.try_into().unwrap_or(u64::MAX);
        self.fact(label, number, &count(number));
    }

    /// A count that is worth a line only if it is not 0.
    fn count_if_any(&mut self, label: &str, number: usize) {
        let shown = if number > 0 {
            count(number as u64)
        } else {
            String::new()
        };
        self.fact(label, number, &shown);
    }

    fn seconds(&mut self, label: &str, value: Option<f64>) {
        self.fact(label, value, &value.map_or("unknown".into(), seconds));
    }

    fn bytes(&mut self, size: u64) {
        self.fact("Size", size, &pop_report::bytes(size));
    }

    /// A table under the key `name`. Its first column is indented by the depth given with each row.
    fn list(
        &mut self,
        name: &str,
        columns: &[&str],
        rows: impl IntoIterator<Item = (usize, Vec<Value>)>,
    ) {
        let (mut table, mut data) = (Table::new(columns.iter().copied()), Vec::new());
        for (depth, row) in rows {
            let cell = |(index, value): (usize, &Value)| match value.as_u64() {
                Some(number) => Cell::number(count(number)),
                None => {
                    let text = shorten(value.as_str().unwrap_or_default(), LONGEST_TEXT);
                    Cell::text(text).indent(if index == 0 { depth } else { 0 })
                }
            };
            table.row(row.iter().enumerate().map(cell));
            data.push(Value::from_iter(
                columns.iter().map(|column| key(column)).zip(row),
            ));
        }
        self.lists.extend((!data.is_empty()).then_some(table));
        self.data.insert(name.into(), data.into());
    }
}
