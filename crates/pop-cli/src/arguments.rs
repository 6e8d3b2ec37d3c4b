//! The command line, and the options that every command takes.

use std::ops::RangeInclusive;
use std::str::FromStr;

use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Args, ColorChoice, CommandFactory, FromArgMatches, Parser};

use crate::commands::Command;
use crate::quantities::check_units;

/// POP efficiency metrics from Score-P, Scalasca and Extrae measurements.
#[derive(Parser)]
#[command(
    name = "pop-cli",
    bin_name = "pop-cli",
    version,
    max_term_width = 100,
    after_help = "Start with:  pop-cli metrics EXPERIMENT_DIRECTORY\n\n\
                  Exit codes: 0 success, 1 a failed comparison or threshold, 2 bad usage or bad input."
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
    /// Memory for a trace analysis, such as 512M or 4G; more goes to temporary files
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_memory)]
    pub memory: Option<u64>,
    /// Print no warnings and no progress
    #[arg(long, short, global = true)]
    pub quiet: bool,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
}

impl Arguments {
    /// Reads the arguments of this process.
    pub fn read() -> Result<Self, clap::Error> {
        let mut program = in_any_case(Self::command());
        let matches = program.try_get_matches_from_mut(std::env::args_os())?;
        check_lists(&mut program, &matches)?;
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

/// Each value of a list is parsed alone, so only here can they be held against each other.
fn check_lists(command: &mut clap::Command, matches: &ArgMatches) -> Result<(), clap::Error> {
    let is_list = |option: &&Arg| {
        let names = option.get_value_names().unwrap_or_default();
        option.get_value_delimiter().is_some() && names.iter().any(|name| name.ends_with(",..."))
    };
    let slip = command.get_arguments().filter(is_list).find_map(|option| {
        let values = matches.get_raw(option.get_id().as_str())?;
        let values = Vec::from_iter(values.filter_map(|value| value.to_str()));
        let (cause, list) = (check_units(&values).err()?, values.join(","));
        Some(format!("invalid value '{list}' for '{option}': {cause}"))
    });
    if let Some(message) = slip {
        return Err(command.error(ErrorKind::ValueValidation, message));
    }
    let below = matches.subcommand();
    match below.and_then(|(name, matches)| Some((command.find_subcommand_mut(name)?, matches))) {
        Some((command, matches)) => check_lists(command, matches),
        None => Ok(()),
    }
}

/// Batch systems take a bare number for megabytes, so a tiny size is most likely meant that way.
fn parse_memory(text: &str) -> Result<u64, String> {
    match parse_size(text)? {
        bytes if bytes < 1 << 20 => Err(format!(
            "{bytes} bytes are too little to work in; give 1M or more, with a unit such as 4096M or 4G"
        )),
        bytes => Ok(bytes),
    }
}

/// Reads a number of bytes. As in batch systems, K, M, G and T are powers of 1024.
pub(crate) fn parse_size(text: &str) -> Result<u64, String> {
    let text = text.trim();
    let number = text.trim_end_matches(char::is_alphabetic);
    let power = match text[number.len()..].to_ascii_lowercase().as_str() {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 1,
        "m" | "mb" | "mib" => 2,
        "g" | "gb" | "gib" => 3,
        "t" | "tb" | "tib" => 4,
        _ => return Err("expected a size such as 512M or 4G".into()),
    };
    match number
        .trim()
        .parse::<f64>()
        .map(|n| n * 1024f64.powi(power))
    {
        Ok(bytes) if (1.0..u64::MAX as f64).contains(&bytes) => Ok(bytes as u64),
        _ => Err("expected a positive size such as 512M or 4G".into()),
    }
}

/// Reads one rank, or a range such as `0-3`.
pub(crate) fn parse_ranks<T: FromStr + Ord>(text: &str) -> Result<RangeInclusive<T>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("expected ranks such as 0-3,8"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_options_collide() {
        in_any_case(Arguments::command()).debug_assert();
    }

    #[test]
    fn sizes_take_binary_units() {
        assert_eq!(parse_size("512M"), Ok(512 << 20));
        assert_eq!(parse_size("1.5 GiB"), Ok(3 << 29));
        assert_eq!(parse_size("4096"), Ok(4096));
        for bad in ["", "M", "-1G", "0", "3X", "1e30T", "nan"] {
            assert!(parse_size(bad).is_err(), "{bad}");
        }
    }
}
