//! `pop-cli info`.

use std::path::PathBuf;

use clap::Args;

use crate::Context;
use crate::options::Format;

#[derive(Args)]
pub(crate) struct Info {
    /// An experiment directory, a profile or a trace
    input: PathBuf,
    /// How to print the result
    #[arg(long, default_value = "table", value_parser = Format::among(&[Format::Table, Format::Json, Format::Markdown]))]
    format: Format,
}

impl Info {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let info = context.load(|loader| loader.info(&self.input))?;
        context.warn_all(&info.warnings);
        context.warn_all(info.files.iter().flat_map(|file| &file.warnings));
        Ok((self.format).print(context, &info, pop_report::info)?)
    }
}
