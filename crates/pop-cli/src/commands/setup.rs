//! Commands that describe the program to a shell and to `man`.

use std::io::Write;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use crate::Context;
use crate::arguments::Arguments;

#[derive(Args)]
pub(crate) struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let mut program = Arguments::command().disable_help_subcommand(true);
        let mut text = Vec::new();
        clap_complete::generate(self.shell, &mut program, "pop-cli", &mut text);
        Ok(context.stream(|out| out.write_all(&text))?)
    }
}

#[derive(Args)]
pub(crate) struct ManPage {}

impl ManPage {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let program = Arguments::command().disable_help_subcommand(true);
        let mut text = Vec::new();
        write_man_page(program, &mut text)?;
        Ok(context.stream(|out| out.write_all(&text))?)
    }
}

/// One page, with a section for each command.
fn write_man_page(program: clap::Command, out: &mut Vec<u8>) -> std::io::Result<()> {
    let page = Man::new(program.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_options_section(out)?;
    page.render_extra_section(out)?;
    write_man_sections(&program, "pop-cli", out)
}

fn write_man_sections(
    parent: &clap::Command,
    path: &str,
    out: &mut Vec<u8>,
) -> std::io::Result<()> {
    for command in parent.get_subcommands() {
        let path = format!("{path} {}", command.get_name());
        let page = Man::new(command.clone().bin_name(&path).disable_help_flag(true));
        let mut section = Vec::new();
        page.render_synopsis_section(&mut section)?;
        page.render_description_section(&mut section)?;
        page.render_options_section(&mut section)?;
        let subsections = String::from_utf8_lossy(&section).replace("\n.SH ", "\n.SS ");
        writeln!(out, ".SH \"{}\"\n{subsections}", path.to_uppercase())?;
        write_man_sections(command, &path, out)?;
    }
    Ok(())
}
