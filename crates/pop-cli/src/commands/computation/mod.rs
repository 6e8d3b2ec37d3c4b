//! Commands that look inside the computation.

mod clustering;
mod fold;
mod parts;
mod phases;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use pop_report::{Document, Figure};
use serde::Serialize;

pub(crate) use clustering::ClusterOptions;

use super::assess::options::Format;
use crate::{Context, Outcome, output};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Find a program's phases by clustering its computation bursts, and follow them in a series
    Phases(phases::Phases),
    /// Show the counter rates inside a region, from the sparse samples of all its instances
    Fold(fold::Fold),
    /// Print the efficiencies, kernels and transfers of GPUs
    Devices(parts::Part),
    /// Print the number, lengths and overheads of OpenMP tasks
    Tasks(parts::Part),
}

impl Command {
    pub fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        match self {
            Self::Phases(command) => command.run(context),
            Self::Fold(command) => command.run(context),
            Self::Devices(command) => command.devices(context),
            Self::Tasks(command) => command.tasks(context),
        }
        .map(|()| Outcome::Success)
    }
}

#[derive(Args)]
struct Output {
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write the figures into this directory, as SVG
    #[arg(long, value_name = "DIR")]
    figures: Option<PathBuf>,
}

impl Output {
    /// `names` are those of all figures that the command can draw, without their numbers.
    fn print<T: Serialize>(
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
    let files = Vec::from_iter(document.figures().map(file));
    if files.is_empty() && !folder.exists() {
        return Ok(());
    }
    output::write_figures(folder, &files, |file| {
        let Some(stem) = file.strip_suffix(".svg") else {
            return false;
        };
        let name = stem.trim_end_matches(|c: char| c.is_ascii_digit());
        names.contains(if name.ends_with('-') { &name } else { &stem })
    })?;
    for (name, _) in &files {
        context.note(format_args!("wrote {}", folder.join(name).display()));
    }
    Ok(())
}
