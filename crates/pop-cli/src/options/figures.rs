//! The output of the commands that also draw.

use std::path::{Path, PathBuf};

use clap::Args;
use compile_once::vec_of;
use pop_report::{Document, Figure};
use serde::Serialize;

use super::Format;
use crate::{Context, output};

#[derive(Args)]
pub(crate) struct FormatAndFigures {
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write the figures into this directory, as SVG
    #[arg(long, value_name = "DIR")]
    figures: Option<PathBuf>,
}

impl FormatAndFigures {
    /// `names` are those of all figures that the command can draw, without their numbers.
    pub fn print<T: Serialize>(
        &self,
        context: &Context,
        result: &T,
        view: fn(&T) -> Document,
        names: &[&str],
    ) -> anyhow::Result<()> {
        if let Some(folder) = &self.figures {
            write_figures(context, &view(result), folder, names)?;
        }
        Ok(self.format.print(context, result, view)?)
    }
}

fn write_figures(
    context: &Context,
    document: &Document,
    folder: &Path,
    names: &[&str],
) -> anyhow::Result<()> {
    let file = |figure: &Figure| (format!("{}.svg", figure.name()), figure.to_svg());
    let files = vec_of(document.figures().map(file));
    if files.is_empty() && !folder.exists() {
        return Ok(());
    }
    let is_outdated = |file: &str| {
        let Some(stem) = file.strip_suffix(".svg") else {
            return false;
        };
        let name = stem.trim_end_matches(|c: char| c.is_ascii_digit());
        names.contains(if name.ends_with('-') { &name } else { &stem })
    };
    output::save(folder, || {
        whole_file::write_into(folder, &files, is_outdated)
    })?;
    for (name, _) in &files {
        context.note(format_args!("wrote {}", folder.join(name).display()));
    }
    Ok(())
}
