//! The command line, and the options that every command takes.

use std::ffi::OsString;

use clap::{Arg, Args, ColorChoice, CommandFactory, FromArgMatches, Parser};
use pop_metrics::units;

use crate::commands::Command;

/// POP efficiency metrics from Score-P, Scalasca and Extrae measurements.
#[derive(Parser)]
#[command(
    name = "pop-cli",
    bin_name = "pop-cli",
    version,
    max_term_width = 100,
    after_help = "Start with:  pop-cli metrics EXPERIMENT_DIRECTORY\n\
                  For a command's options:  pop-cli help COMMAND\n\n\
                  Exit codes: 0 success, 1 a failed check or comparison, 2 bad usage or bad input."
)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: GlobalOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct GlobalOptions {
    /// Threads to use [default: one per core]
    #[arg(long, short, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub jobs: Option<u16>,
    /// The most memory that the work on a trace takes, such as 512M or 4G; more goes to temporary files
    #[arg(long, global = true, value_name = "SIZE", value_parser = units::memory)]
    pub memory: Option<u64>,
    /// Print no warnings and no progress
    #[arg(long, short, global = true)]
    pub quiet: bool,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
}

impl Arguments {
    /// The first of `arguments` is the program's name.
    pub fn read(arguments: &[OsString]) -> Result<Self, clap::Error> {
        let mut program = with_steps(in_any_case(Self::command()));
        let matches = program.try_get_matches_from_mut(arguments)?;
        Self::from_arg_matches(&matches).map_err(|error| error.format(&mut program))
    }
}

fn in_any_case(command: clap::Command) -> clap::Command {
    let relax = |option: Arg| {
        let takes_values = option.get_action().takes_values();
        option.ignore_case(takes_values)
    };
    command.mut_args(relax).mut_subcommands(in_any_case)
}

/// Lists the commands under the steps of an analysis, as clap has only one heading for all.
fn with_steps(program: clap::Command) -> clap::Command {
    let styles = program.get_styles();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut help = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (step, names) in Command::STEPS {
        help += &format!("\n{header}{step}:{header:#}\n");
        for command in (names.iter()).filter_map(|it| program.find_subcommand(it.to_lowercase())) {
            let (name, about) = (command.get_name(), command.get_about().unwrap_or_default());
            help += &format!("  {literal}{name:11}{literal:#} {about}\n");
        }
    }
    help += &format!("\n{header}Global options:{header:#}\n{{options}}{{after-help}}");
    program.help_template(help)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn no_two_options_collide() {
        in_any_case(Arguments::command()).debug_assert();
    }

    #[test]
    fn the_help_lists_each_command_once_within_80_columns() {
        let help = with_steps(Arguments::command()).render_help().to_string();
        for command in Arguments::command().get_subcommands() {
            let start = format!("  {} ", command.get_name());
            let lines = Vec::from_iter(help.lines().filter(|line| line.starts_with(&start)));
            assert!(matches!(lines[..], [line] if line.len() <= 80), "{start}");
        }
    }

    #[test]
    fn a_name_takes_the_same_values_in_every_command() {
        let program = Arguments::command();
        let commands = program.get_subcommands();
        let commands = commands.flat_map(|it| {
            it.get_subcommands()
                .chain([it])
                .map(|to| (it.get_name(), to))
        });
        let (mut names, mut letters) = (BTreeMap::new(), BTreeMap::new());
        for (top, command) in commands {
            for option in command.get_arguments() {
                let Some(name) = option.get_long() else {
                    continue;
                };
                // `score --sort` and `pairs --sort` order different things.
                let of_type = (name != "sort").then(|| option.get_value_parser().type_id());
                let value = option.get_value_names().filter(|_| name != "output");
                let first = names.entry(name).or_insert((of_type, value));
                assert_eq!(*first, (of_type, value), "{top} --{name}");
                // These take the letters of the tools that they replace.
                let is_ours = !["square", "score", "cube"].contains(&top);
                if let Some(letter) = option.get_short().filter(|_| is_ours) {
                    assert_eq!(*letters.entry(letter).or_insert(name), name, "{top}");
                }
            }
        }
    }
}
